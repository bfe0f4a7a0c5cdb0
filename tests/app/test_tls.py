"""TLS under a private authority: the server, both brokers, and the project's own clients."""

import json
import subprocess
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
import trustme

from tests.app.clips import film
from tests.app.corridor import VENUE
from tests.app.in_process import crowdward
from tests.app.running import COMPILING, CROWDWARD, PATIENCE, Mosquitto, live, wait_for

PAIRS = [{"pixel": [64 * x, 48 * y], "floor": [5 * x, 6 - 6 * y]} for x in (0, 1) for y in (0, 1)]
FILMED = VENUE.replace("{id: spare,", f"{{id: spare, edge: true, source: clip.mp4, calibration: {PAIRS},")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    files = SimpleNamespace(**{name: folder / f"{name}.pem" for name in ("ca", "other", "cert", "key")}, folder=folder)
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(files.ca)
    trustme.CA().cert_pem.write_to_path(files.other)
    issued.cert_chain_pems[0].write_to_path(files.cert)
    issued.private_key_pem.write_to_path(files.key)
    files.options = ["--tls-cert", files.cert, "--tls-key", files.key]
    (folder / "venue.yaml").write_text(FILMED)
    (folder / "tracks.csv").write_text("time,id,x,y\n0,a,2,3\n0.2,a,2.1,3\n")
    film(folder / "clip.mp4")
    return files


@pytest.fixture(scope="module")
def server(serve_for_module, files):
    return serve_for_module(files.folder / "venue.yaml", *files.options, ca=files.ca)


@pytest.fixture(scope="module")
def mosquitto(files):
    with closing(Mosquitto(files.folder, *files.options).start()) as broker:
        yield broker


def running(*arguments):
    process = subprocess.Popen([*CROWDWARD, *map(str, arguments)])
    return closing(SimpleNamespace(process=process, close=lambda: (process.kill(), process.wait())))


def test_pages_the_api_and_the_feed_come_only_over_tls_with_a_secure_cookie(server):
    assert server.url.startswith("https://") and "Broker:    mqtts://" in server.log
    browser = server.client()
    answer = browser.post(f"{server.url}/signin", json={"token": server.token("operator")})
    assert "Secure" in answer.headers["set-cookie"].split("; ")
    plain = server.url.replace("https", "http")
    for origin, status in ((server.url, 200), (plain, 403)):
        assert browser.delete("/gates/escape", headers={"Origin": origin}).status_code == status
    with live(server, ssl=server.trust) as feed:
        assert json.loads(feed.recv(PATIENCE))["type"] == "state"
    with pytest.raises(httpx.TransportError):
        browser.get(f"{plain}/healthz")


@pytest.mark.parametrize("scheme", ["https", "mqtts"])
def test_replay_trusts_the_given_authority_and_no_other(server, files, scheme):
    def replay(host, *trust):
        url = f"{scheme}://{host}:{server.port if scheme == 'https' else server.mqtt_port}"
        options = ["--camera", "top", "--url", url, "--token", server.token("camera", "top"), *trust]
        return crowdward("replay", server.venue_file, files.folder / "tracks.csv", *options)

    admin = server.mqtt("admin")
    for host, trust in (("127.0.0.1", []), ("127.0.0.1", ["--ca", files.other]), ("localhost", ["--ca", files.ca])):
        code, _, message = replay(host, *trust)
        assert code == 2 and "is not trusted" in message
    assert replay("127.0.0.1", "--ca", files.ca)[0] == 0
    wait_for(lambda: admin.heard("cameras/top/detections") or (scheme == "https" and server.get("/state")["people"]))


def test_edge_sends_over_tls(server, files):
    url, token = f"mqtts://127.0.0.1:{server.mqtt_port}", server.token("camera", "spare")
    with running("edge", server.venue_file, "spare", "--url", url, "--token", token, "--ca", files.ca):
        wait_for(lambda: server.get("/state")["cameras"]["spare"]["status"] != "silent", "a frame", COMPILING)


@pytest.mark.parametrize("broker", ["embedded", "mosquitto"])
def test_a_gate_obeys_over_tls(request, serve, files, tmp_path, broker):
    if broker == "embedded":
        server = tokens = request.getfixturevalue("server")
    else:
        tokens = request.getfixturevalue("mosquitto")
        server = serve(VENUE, "--broker", tokens.url, "--ca", files.ca, ready=False)
    login = ["--broker", f"mqtts://127.0.0.1:{server.mqtt_port}", "--token", tokens.token("device", "entry")]
    with running("device", server.venue_file, "entry", *login, "--ca", files.ca, "--memory", tmp_path / "flash"):
        server.http.put("/gates/entry", json={"state": "closed"}).raise_for_status()
        wait_for(lambda: server.get("/state")["gates"]["entry"]["status"] == "confirmed", "the gate")


def test_the_server_says_why_it_does_not_trust_a_broker(serve, mosquitto):
    server = serve(VENUE, "--broker", mosquitto.url, ready=False)
    wait_for(lambda: "is not trusted" in server.log)
    assert not server.get("/readiness")["checks"]["broker"]


def test_a_bad_certificate_key_or_authority_is_named(files, tmp_path):
    for options, words in (
        (["--tls-key", files.key], "--tls-key needs --tls-cert"),
        (["--tls-cert", files.cert], "whose key is in the same file"),
        (["--tls-cert", files.other, "--tls-key", files.key], "whose key is in --tls-key"),
        (["--tls-cert", tmp_path / "none"], "No such file"),
        (["--broker", "mqtts://127.0.0.1:1", "--ca", files.key], "holds no PEM certificate"),
    ):
        ports = ["--port", 0, "--mqtt-port", 0, "--data", tmp_path]
        code, _, message = crowdward("serve", files.folder / "venue.yaml", *ports, *options)
        assert code == 2 and words in message
