"""The server as a process: starting, stopping, restarting, and the whole path from frames to a command."""

import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing

from tests.app.corridor import FEW, VENUE
from tests.app.running import PATIENCE, Server, wait_for


def refusal(command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 2, result.stderr
    return result.stderr


def test_orders_the_emergency_and_shifts_survive_a_kill_and_ids_keep_rising(serve):
    server = serve(VENUE, ready=False)
    server.http.put("/emergency", json={"active": True}).raise_for_status()
    server.http.put("/timetable/train", json={"shift": 90}).raise_for_status()
    before = server.http.put("/gates/entry", json={"state": "metered", "rate": 2}).json()
    server.stop(signal.SIGKILL)
    server.start(ready=False)
    state = server.get("/state")
    assert state["emergency"]
    assert state["gates"]["entry"]["order"] == before["order"]
    assert server.get("/timetable")[0]["shift"] == 90
    assert server.mqtt("viewer").expect("gates/entry/command", state="metered", rate=2)["id"] > before["command"]
    ids = [command["id"] for command in server.get("/commands")]
    assert ids == sorted(set(ids), reverse=True)
    assert before["command"] in ids


def test_sigterm_stops_it_cleanly_and_releases_no_hold(serve, mosquitto):
    server = serve(VENUE, "--broker", mosquitto.url)
    device = server.mqtt("device", "entry", broker=mosquitto)
    server.http.put("/gates/entry", json={"state": "closed"}).raise_for_status()
    assert server.stop() == 0
    device.expect("status", online=False)
    assert {command["state"] for command in device.heard("gates/entry/command")} == {"closed"}
    assert "Traceback" not in server.log


def test_while_the_journal_cannot_be_written_an_order_acts_and_the_operator_is_told(serve):
    server = serve(VENUE)
    device = server.mqtt("device", "entry")
    with closing(sqlite3.connect(server.data / "journal-corridor.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert server.http.put("/gates/entry", json={"state": "closed"}).status_code == 507
        assert len(device.heard("gates/entry/command", state="closed")) > 1
        wait_for(lambda: server.alerts("server"))
        other.rollback()
        wait_for(lambda: other.execute("SELECT 1 FROM entries WHERE kind = 'order'").fetchall())


def test_a_port_or_a_data_folder_in_use_is_named(serve, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        second = Server(tmp_path, VENUE)
        second.mqtt_port = taken.getsockname()[1]
        assert f"port {second.mqtt_port} on 127.0.0.1 is in use" in refusal(second.command)
    second.mqtt_port, second.data = 0, serve(VENUE, ready=False).data
    assert "another server is using this data folder" in refusal(second.command)


def test_a_rehearsal_is_marked_and_kept_apart_from_everything_live(serve, tmp_path):
    server = serve(VENUE, "--rehearsal", ready=False)
    assert server.get("/state")["rehearsal"]
    viewer = server.mqtt("viewer")
    server.http.put("/gates/entry", json={"state": "closed"})
    viewer.expect("gates/entry/command", rehearsal=True)
    assert server.stop() == 0
    assert "holds a rehearsal" in refusal(server.command[:-1])
    assert "outside broker" in refusal([*server.command, "--broker", f"mqtt://127.0.0.1:{server.mqtt_port}"])


def test_the_server_forecasts_with_the_model_that_it_is_given(serve):
    server = serve(VENUE, "--model", "mixed")
    with server.filming("top", lambda: FEW):
        wait_for(lambda: server.http.get("/forecast").json().get("people") == len(FEW), "a forecast")
    assert server.get("/forecast")["model"] == "mixed"


def test_a_crowd_heading_for_a_narrow_door_is_foreseen_and_the_approved_plan_is_commanded(serve):
    server = serve(VENUE)
    device, start = server.mqtt("device", "entry"), time.monotonic()

    def walking():
        front = min(8 + 1.2 * (time.monotonic() - start), 21.5)
        places = [(front - 0.9 * rank, 0.6 + 0.8 * file) for rank in range(30) for file in range(7)]
        return [(x, y) for x, y in places if x > 0.3]

    def approved():
        proposal = server.get("/state")["proposal"]
        return proposal and server.http.post(f"/proposals/{proposal['id']}/approve").is_success and proposal

    with server.filming("top", walking):
        wait_for(lambda: any(alert["level"] == "critical" for alert in server.alerts("forecast")), "the forecast alert")
        assert not device.heard("gates/entry/command")
        proposal = wait_for(approved, "a proposal")
    assert proposal["harm_with"] < proposal["harm_without"]
    command = device.expect("gates/entry/command", state=proposal["changes"][0]["state"])
    assert "forecast to turn critical" in command["reason"]
