import json
import socket
import subprocess
import threading

import pytest

from app.allowance import MOST_MESSAGES
from app.clients import MqttSender, Unreachable
from app.replay import schedule
from config.errors import InputError
from detection.frame import Frame
from detection.tracks_file import read_tracks
from tests.app.running import CROWDWARD, PATIENCE, Mqtt, free_port, wait_for
from tests.detection.scenes import box, hall, write_hall

CAMERAS = [{"id": "http", "covers": box(0, 0, 10, 12)}, {"id": "mqtt", "covers": box(10, 0, 20, 12)}]


@pytest.fixture
def files(tmp_path):
    people = {"a": 2, "b": 4, "c": 14}
    rows = [f"{500 + t / 5},{name},{x + t / 50},6\n" for t in range(20) for name, x in people.items()]
    (tmp_path / "tracks.csv").write_text("time,id,x,y\n" + "".join(rows))
    return write_hall(tmp_path, cameras=CAMERAS), tmp_path / "tracks.csv"


def replay(files, camera, url, *options):
    command = [*CROWDWARD, "replay", *files, "--camera", camera, "--url", url, "--json", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_two_cameras_replay_their_own_people_at_a_real_server(files, serve):
    server = serve(files[0])
    urls = {"http": server.url, "mqtt": f"mqtt://127.0.0.1:{server.mqtt_port}"}
    runs = {name: replay(files, name, url, "--token", server.token("camera", name)) for name, url in urls.items()}
    wait_for(lambda: server.get("/state")["people"] == 3, "three people")
    for name, run in runs.items():
        assert json.loads(run.communicate(timeout=PATIENCE)[0]) == {"camera": name, "sent": 20, "lost": 0}

    for name, run in {name: replay(files, name, url, "--token", "hunter2") for name, url in urls.items()}.items():
        message = run.communicate(timeout=PATIENCE)[1]
        assert run.returncode == 2
        assert ("401" if name == "http" else "check the port and the token") in message
        assert "hunter2" not in message


def test_a_broker_gets_frames_and_its_loss_is_reported(mosquitto):
    with pytest.raises(InputError, match="did not let") as caught:
        MqttSender(f"mqtt://127.0.0.1:{mosquitto.port}", "corridor", "top", "wrong")
    assert not isinstance(caught.value, Unreachable)
    listener = Mqtt(mosquitto.port, "crowdward/corridor/", *mosquitto.login)
    token = mosquitto.token("camera", "top")
    with MqttSender(f"mqtt://top:{token}@127.0.0.1:{mosquitto.port}", "corridor", "top", None) as sender:
        sender.send(Frame(time=5))
        assert listener.expect("cameras/top/detections") == {"status": "ok", "people": [], "time": 5}
        listener.close()
        mosquitto.close()
        with pytest.raises(Unreachable) as caught:
            wait_for(lambda: sender.send(Frame()), "a failure")
    assert token not in str(caught.value)


@pytest.mark.parametrize("answer", [b"", b"\x20\x02\x00\x03"], ids=["hangs up", "server unavailable"])
def test_a_broker_that_is_not_ready_is_waited_for_and_not_taken_for_a_refusal(answer):
    def answer_once():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_once, daemon=True).start()
        with pytest.raises(Unreachable):
            MqttSender(f"mqtt://127.0.0.1:{listener.getsockname()[1]}", "corridor", "top", "token")


def test_a_server_that_is_not_there_is_an_error(files):
    run = replay(files, "http", f"http://me:hunter2@127.0.0.1:{free_port()}", "--token", "t")
    message = run.communicate(timeout=PATIENCE)[1]
    assert (run.returncode, "cannot be reached" in message, "hunter2" in message) == (2, True, False)


def test_a_quick_replay_stays_within_a_cameras_allowance(files):
    times = [due for due, _ in schedule(read_tracks(files[1], hall()), None, 100)]
    assert 1 < len(times) - 1 <= times[-1] * MOST_MESSAGES


@pytest.mark.parametrize("speed", [0.25, 1, 2])
def test_a_gap_in_the_file_is_an_empty_floor_and_not_a_silent_camera(tmp_path, speed):
    (tmp_path / "t.csv").write_text("time,x,y\n10,1,1\n10.2,1,1\n30,2,2\n")
    times, frames = zip(*schedule(read_tracks(tmp_path / "t.csv", hall()), None, speed), strict=True)
    assert (times[0], times[-1]) == (0, 20 / speed)
    assert all(0 < later - times[n] < 1 for n, later in enumerate(times[1:]))
    assert [len(frame) for frame in (*frames[:2], *frames[-2:])] == [1, 1, 0, 1]
