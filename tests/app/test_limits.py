"""Past each limit there is a clear refusal, in a process whose memory and CPU time are capped."""

import json
import resource
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from amqtt.mqtt.publish import PublishPacket
from websockets.exceptions import ConnectionClosed

from app.allowance import BURST, MOST_BYTES, MOST_MESSAGES, Allowance
from app.connections import MOST_CONNECTIONS, MOST_OF_A_MACHINE
from tests.app.corridor import VENUE
from tests.app.running import CROWDWARD, PATIENCE, live, wait_for

MEMORY, CPU = 1_500_000_000, 10  # bytes and seconds, for a command; and for a server, on top of what it has used
HALL = "walkable: [[0, 0], [40, 0], [40, 20], [0, 20]]\nexits: [{id: out, area: [[39, 0], [40, 0], [40, 20]]}]\n"
WIDE = "walkable: [[0, 0], [1000, 0], [1000, 1000], [0, 1000]]\n"
ACCEPTED, UNAVAILABLE = b"\x20\x02\x00\x00", b"\x20\x02\x00\x03"  # MQTT's answers to a log-in
TRIANGLE = "POLYGON ((1 1, 2 1, 2 2, 1 1))"


def places(name, count):
    return f"{name}:\n" + "".join(f"- {{id: p{n}, area: '{TRIANGLE}'}}\n" for n in range(count))


VENUES = {
    "is larger than 10 MB": lambda: HALL + "#" * 10_000_000,
    "with its aliases written out": lambda: HALL + f"name: [&a {'x' * 10_000}{', *a' * 2000}]",
    "has over 1,000,000 values": lambda: HALL + f"name: [{'1,' * 1_000_000}]",
    "nests deeper than 16 levels": lambda: HALL + "name: " + "[" * 100_000,
    "more than 200,000 vertices": lambda: HALL + f"obstacles: [&a 'POLYGON (({'1 1,' * 9999}1 1))'{', *a' * 99_999}]",
    "must be a plain POLYGON": lambda: HALL + f"obstacles: ['{'GEOMETRYCOLLECTION (' * 100_000}POINT (1 1)']",
    "a list of over 5,000 items": lambda: HALL + places("zones", 5001),
    "at most 3000 m a side": lambda: HALL.replace("40", "4e7"),
    "a plan of this size can have 30": lambda: WIDE + places("exits", 31),
    "product can be at most": lambda: HALL + places("zones", 60) + "forecast: {horizon: 3600, members: 256}",
}


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU, CPU))

    result = subprocess.run([*CROWDWARD, *map(str, arguments)], capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode == 2, result.stderr
    return result.stderr


@pytest.mark.parametrize("words", VENUES)
def test_a_venue_past_a_limit_is_refused(tmp_path, words):
    (tmp_path / "hall.yaml").write_text(VENUES[words]())
    assert words in refusal("check", tmp_path / "hall.yaml")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--horizon", 3601], "--horizon"),
        (["--horizon", "nan"], "--horizon"),
        (["--members", 257], "--members"),
        (["--members", 256, "--horizon", 3600], "product can be at most"),
    ],
)
def test_a_forecast_past_a_limit_is_refused(tmp_path, options, words):
    (tmp_path / "hall.yaml").write_text(HALL + places("zones", 60))
    assert words in refusal("forecast", tmp_path / "hall.yaml", tmp_path / "none.csv", *options)


def capped(server):
    """The server and its broker."""
    children = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    for pid in [server.process.pid, *map(int, " ".join(each.read_text() for each in children).split())]:
        times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        data = int(Path(f"/proc/{pid}/statm").read_text().split()[5]) * resource.getpagesize()
        resource.prlimit(pid, resource.RLIMIT_DATA, (data + MEMORY,) * 2)
        resource.prlimit(pid, resource.RLIMIT_CPU, (sum(map(int, times)) // 100 + 6 * CPU,) * 2)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (1024, 1024))
    return server


@pytest.fixture(scope="module")
def server(serve_for_module):
    return capped(serve_for_module(VENUE))


@pytest.fixture(scope="module")
def outside(brokered):
    return capped(brokered)


def frame(count):
    jitter = time.monotonic() % 1 / 100
    return json.dumps({"people": [{"id": n, "x": 7 + n % 14 + jitter, "y": 3} for n in range(count)]}).encode()


def http(server, method, path, role, name, body=b""):
    head = f"{method} /api/v1{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {server.token(role, name)}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def test_a_frame_past_a_limit_is_refused(server):
    for body, status, words in (
        (b" " * 16_000_001, 413, "16,000,000 bytes"),
        (frame(100_001), 422, "100000"),
        (b'{"time": NaN, "people": [' + b"{}," * 5_000_000 + b"{}]}", 422, "objects"),
        (b'{"people": [], "x": ' + b"[" * 100_000, 422, "JSON"),
    ):
        answer = server.http.post("/cameras/top/detections", content=body)
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text


def test_a_saved_venue_past_a_limit_is_refused(server):
    source = server.get("/venue/source")
    document = source["document"] | {"obstacles": [[[1, 1]] * 200_001]}
    answer = server.http.put("/venue/source", json={"version": source["version"], "document": document})
    assert answer.status_code == 422 and "more than 200,000 vertices" in answer.text


def test_any_other_body_past_its_limit_is_refused_whether_or_not_it_gives_its_length(server):
    large = b" " * 70_000
    for path, body in (("/gates/entry", large), ("/gates/entry", iter([large])), ("/gates/detections", large)):
        assert server.http.put(path, content=body).status_code == 413
    assert server.client("operator").put("/venue/source", content=large).status_code == 413
    assert server.http.put("/venue/source", content=iter([large] * 150)).status_code == 413
    with live(server) as feed, pytest.raises(ConnectionClosed, match="1009"):
        feed.send("x" * 5000)
        wait_for(lambda: not feed.recv(PATIENCE))


@pytest.mark.parametrize("broker", ["server", "outside"])
def test_a_message_past_the_limit_costs_only_its_senders_connection(request, broker):
    server = request.getfixturevalue(broker)
    camera, ended = server.mqtt("camera", "top"), threading.Event()
    camera.client.on_disconnect = lambda *_: ended.set()
    for _ in range(3):  # within it, and more than any viewer may leave unread
        camera.publish("cameras/top/detections", b" " * 5_000_000 + frame(0))
    assert not ended.is_set()
    camera.client.publish(server.prefix + "cameras/top/detections", b" " * 16_100_000)
    assert ended.wait(PATIENCE)
    server.mqtt("viewer").wait_for_heartbeats(1)
    assert "dropped the connection" not in server.log


@pytest.mark.parametrize("port", ["port", "mqtt_port"])
def test_strangers_who_fill_every_place_keep_nobody_out(server, port):
    viewer = server.mqtt("viewer")
    viewer.client.on_disconnect = lambda *_: setattr(viewer, "refusal", "dropped")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack, live(server, max_queue=None) as feed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
        address = "127.0.0.1", getattr(server, port)
        strangers = [stack.enter_context(socket.create_connection(address)) for _ in range(MOST_CONNECTIONS + 200)]
        strangers[0].settimeout(PATIENCE)
        assert strangers[0].recv(1) == b""
        assert server.client("camera", "top").post("/cameras/top/detections", content=frame(0)).status_code == 202
        with socket.create_connection(("127.0.0.1", server.mqtt_port), PATIENCE) as newcomer:
            newcomer.sendall(connect(server, "spare"))
            assert newcomer.recv(4) == ACCEPTED
        assert feed.ping().wait(PATIENCE) and viewer.refusal is None
    assert "Too many open files" not in server.log


def connect(server, name, role="camera"):
    """An MQTT CONNECT packet, for a client that paho would hold back."""
    texts = ["MQTT", "", name, (server.mosquitto or server).token(role, name)]
    protocol, *login = (len(text).to_bytes(2) + text.encode() for text in texts)
    body = protocol + b"\x04\xc2\x00\x00" + b"".join(login)
    return bytes([0x10, len(body)]) + body


def test_one_token_has_only_its_share_of_the_connections(server):
    def answers(port, first):
        with ExitStack() as stack:
            for _ in range(MOST_OF_A_MACHINE + 1):
                line = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
                line.sendall(first)
                yield line.recv(12)

    asking = http(server, "GET", "/me", "device", "escape")
    assert list(answers(server.port, asking)) == [b"HTTP/1.1 200"] * MOST_OF_A_MACHINE + [b"HTTP/1.1 503"]
    joining = connect(server, "escape", "device")
    assert list(answers(server.mqtt_port, joining)) == [ACCEPTED] * MOST_OF_A_MACHINE + [UNAVAILABLE]
    wait_for(lambda: server.client("device", "escape").get("/me").is_success, "room once they have gone")


@contextmanager
def flooding(port, hello, message):
    """As fast as the socket takes it, and again whenever it is dropped. Yields the start of each answer."""
    done, answers = threading.Event(), set()

    def flood():
        while not done.wait(0.2):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1) as line:
                line.sendall(hello)
                while not done.is_set():
                    line.sendall(message)
                    if not hello:
                        answers.add(line.recv(4096)[:12])

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        yield answers
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("road", ["http", "embedded", "mosquitto"])
def test_a_flooding_camera_starves_no_other_and_delays_no_gate(request, road):
    server = request.getfixturevalue("outside" if road == "mosquitto" else "server")
    camera, gate = server.mqtt("camera", "top"), server.mqtt("device", "entry")
    if road == "http":
        posting = http(server, "POST", "/cameras/spare/detections", "camera", "spare", frame(0))
        flood = flooding(server.port, b"", posting * 20)
    else:
        packet = PublishPacket.build(server.prefix + "cameras/spare/detections", frame(0), None, False, 0, False)
        flood = flooding(server.mqtt_port, connect(server, "spare"), bytes(packet.to_bytes()) * 1000)

    def seen(count):
        if road == "http":
            server.http.post("/cameras/top/detections", content=frame(count)).raise_for_status()
        else:
            camera.publish("cameras/top/detections", frame(count))
        time.sleep(0.2)
        return server.get("/state")["people"] == count

    with flood as answers:
        wait_for(lambda: b"HTTP/1.1 429" in answers or "200 messages or 40 MB" in server.log, "the refusal")
        wait_for(lambda: seen(len(road)), "the other camera's people")
        number = server.http.put("/gates/entry", json={"state": "metered", "rate": len(road) / 4}).json()["command"]
        gate.expect("gates/entry/command", id=number)
        gate.publish("gates/entry/state", {"command": number, "state": "metered"})
        wait_for(lambda: server.get("/state")["gates"]["entry"]["status"] == "confirmed", "the gate")
        wait_for(lambda: server.get("/state")["cameras"]["spare"]["status"] == "live", "some of the flood")
    assert "dropped the connection" not in server.log and "Traceback" not in server.log


def test_an_allowance_takes_a_burst_then_its_rate_and_counts_bytes_too(monkeypatch):
    now = 0.0
    monkeypatch.setattr("app.allowance.time", type("Clock", (), {"monotonic": lambda: now}))
    small, large = Allowance(), Allowance(2)
    assert sum(small.take(100) for _ in range(5000)) == pytest.approx(BURST * MOST_MESSAGES, abs=1)
    assert sum(large.take(MOST_BYTES) for _ in range(100)) == 2 * BURST
    now += 1
    assert sum(small.take(100) for _ in range(5000)) == pytest.approx(MOST_MESSAGES, abs=1)
    assert sum(large.take(MOST_BYTES) for _ in range(100)) == 2
