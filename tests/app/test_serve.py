"""The server as a process: starting, stopping, restarting, and the whole path from frames to a command."""

import json
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import Future
from contextlib import closing
from unittest import mock

import pytest

from app.journal import Journal
from app.server.rivals import Rivals
from control.memory import Memory
from control.states import Device, Order, State
from tests.app.corridor import FEW, VENUE
from tests.app.killing import kill_at_random
from tests.app.running import PATIENCE, Server, wait_for


def refusal(command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 2, result.stderr
    return result.stderr


def test_whenever_it_is_killed_all_that_was_acknowledged_comes_back(serve):
    assert kill_at_random(serve(VENUE, ready=False), kills=2, seed=1) > 0


def test_a_second_server_on_its_broker_is_refused_and_sigterm_releases_no_hold(serve, mosquitto, tmp_path):
    server = serve(VENUE, "--broker", mosquitto.url)
    device = server.mqtt("device", "entry", broker=mosquitto)
    server.http.put("/gates/entry", json={"state": "closed"}).raise_for_status()
    with closing(Server(tmp_path, VENUE, "--broker", mosquitto.url)) as second:
        with closing(Journal(second.data, "corridor")) as journal:  # it would open the gate at once
            journal.start(0)
            journal.write([], Memory(orders={Device("gate", "entry"): Order(State("open"), "bo", 0)}))
        assert 'another server is running the venue "corridor" on mqtt' in refusal(second.command)
    assert not device.heard("status", online=False)
    assert not server.alerts("server")
    assert server.stop() == 0
    device.expect("status", online=False)
    assert {command["state"] for command in device.heard("gates/entry/command")} == {"closed"}
    assert "Traceback" not in server.log


@pytest.mark.parametrize(("after", "theirs", "gives_way"), [(5, 99, True), (5, 101, False), (60, 99, False)])
def test_of_two_servers_that_meet_only_a_younger_newcomer_gives_way(after, theirs, gives_way):
    desk, refusal = mock.Mock(started=100), Future()
    rivals = Rivals(desk, refusal)
    for now in (0, after):
        with mock.patch("time.monotonic", return_value=now):
            rivals.watch()
            desk.link.overhear("", json.dumps({"started": theirs if now else 100}).encode())
            rivals.watch()
    assert refusal.done() == desk.link.silent == gives_way
    assert (desk.trouble.call_args.args[1] is None) == gives_way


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


def test_a_port_a_data_folder_or_a_venue_file_in_use_is_named(serve, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        second = Server(tmp_path, VENUE)
        second.mqtt_port = taken.getsockname()[1]
        assert f"port {second.mqtt_port} on 127.0.0.1 is in use" in refusal(second.command)
    first = serve(VENUE, ready=False)
    second.mqtt_port, second.data = 0, first.data
    assert "another server is using this data folder" in refusal(second.command)
    second.venue_file.replace(first.venue_file)  # as a text editor saves
    second.data, second.venue_file = tmp_path / "data", first.venue_file
    assert "another server is running this venue" in refusal(second.command)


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
