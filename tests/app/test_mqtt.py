"""The contract's topics on both brokers, and what is particular to each."""

import json
import os
import signal
import time
from contextlib import closing
from pathlib import Path

import pytest
from paho.mqtt import publish

from tests.app.corridor import CRUSH, VENUE
from tests.app.running import Mosquitto, Mqtt, wait_for

COMMAND, REPORT = "gates/entry/command", "gates/entry/state"


@pytest.fixture(scope="module")
def embedded(serve_for_module):
    return serve_for_module(VENUE)


@pytest.fixture(scope="module")
def outside(serve_for_module, tmp_path_factory):
    with closing(Mosquitto(tmp_path_factory.mktemp("mosquitto")).start()) as broker:
        for role, name, topic, message in (
            ("device", "escape", "gates/escape/state", {"command": None, "state": "closed"}),
            ("camera", "spare", "cameras/spare/detections", {"people": [{"x": 1, "y": 1}]}),
        ):
            with closing(Mqtt(broker.port, "crowdward/corridor/", name, broker.token(role, name))) as earlier:
                earlier.publish(topic, message, retain=True)
        server = serve_for_module(VENUE, "--broker", broker.url)
        server.mosquitto, server.first_state = broker, server.get("/state")
        yield server


@pytest.fixture(params=["embedded", "outside"])
def server(request):
    return request.getfixturevalue(request.param)


def gate(server):
    return server.get("/state")["gates"]["entry"]


def order(server, state, **more):
    return server.http.put("/gates/entry", json={"state": state, **more}).raise_for_status().json()["command"]


def test_retained_frames_and_reports_are_ignored_and_the_password_is_never_shown(outside):
    assert outside.first_state["gates"]["escape"]["reported"] is None
    assert outside.first_state["cameras"]["spare"]["status"] == "silent"
    assert outside.mosquitto.login[1] not in outside.log


def test_an_order_is_a_lease_that_repeats_until_the_gate_confirms_it(server):
    device = server.mqtt("device", "entry")
    number = order(server, "metered", rate=1.5, reason="testing")
    wait_for(lambda: len(device.heard(COMMAND, id=number)) >= 2, "a repeat")
    command = device.expect(COMMAND, id=number)
    assert command == {"id": number, "state": "metered", "rate": 1.5, "ttl": 30, "reason": "testing"} | {
        "fallback": {"state": "metered", "rate": 1.0},
        "time": pytest.approx(time.time(), abs=100),
    }
    for rubbish in (b"\xff", b"[" * 5000, {"state": "ajar"}, {"state": "open", "command": [1]}):
        device.publish(REPORT, rubbish)
    device.publish(REPORT, {"command": number, "state": "metered"})
    wait_for(lambda: gate(server)["status"] == "confirmed")
    assert server.get("/commands")[0]["confirmed"] >= command["time"]
    late = server.mqtt("viewer")
    late.expect("status", online=True)
    assert not any(message.retain and "command" in message.topic for message in late.messages)


def test_frames_raise_an_alert_that_is_published_and_outlasts_the_camera(server):
    camera, viewer = server.mqtt("camera", "top", subscribe="status"), server.mqtt("viewer")

    def film():
        jitter = time.monotonic() % 1 / 100
        camera.publish("cameras/top/detections", {"people": [{"x": x + jitter, "y": y} for x, y in CRUSH]})
        time.sleep(0.1)
        return viewer.heard("alerts", kind="density", zone="door", level="critical")

    [alert] = wait_for(film, "the alert")
    viewer.expect("alerts", kind="camera", subject="top", open=True)
    viewer.wait_for_heartbeats(2)
    assert [open_alert["id"] for open_alert in server.alerts("density")] == [alert["id"]]
    unseen = {"density": None, "peak": None, "own_peak": None, "seen": 0}
    assert server.get("/state")["zones"]["door"] == {"status": "critical"} | unseen


def test_a_device_that_was_away_gets_no_backlog(server):
    server.mqtt("device", "entry", client_id="gate", clean=False).close()
    order(server, "closed")
    current = order(server, "open")
    device = server.mqtt("device", "entry", client_id="gate", clean=False)
    device.expect(COMMAND)
    assert {command["id"] for command in device.heard(COMMAND)} == {current}


def test_the_panel_sets_the_emergency_and_only_an_operator_resets_it(server):
    panel, viewer = server.mqtt("panel", subscribe="status"), server.mqtt("viewer")
    panel.publish("emergency", {"active": True})
    assert viewer.expect("signs/fork/command", state="evacuate", target="east")["fallback"]["state"] == "evacuate"
    viewer.expect(COMMAND, state="closed", fallback={"state": "closed"})
    assert server.http.put("/emergency", json={"active": False}).json()["rule"] == 6
    panel.publish("emergency", {"active": False})
    wait_for(lambda: not server.get("/state")["panel"])
    assert server.get("/state")["emergency"]
    server.http.put("/emergency", json={"active": False}).raise_for_status()
    assert not server.get("/state")["emergency"]


def test_after_the_broker_restarts_the_gate_gets_only_the_current_command(server):
    order(server, "open")
    if server.mosquitto:
        server.mosquitto.close()
        wait_for(lambda: server.alerts("broker"))
        assert server.http.get(f"{server.url}/readyz").status_code == 503
        order(server, "closed")
        current = order(server, "metered")
        server.mosquitto.start()
    else:
        tasks = Path(f"/proc/{server.process.pid}/task")
        [broker] = [pid for children in tasks.glob("*/children") for pid in children.read_text().split()]
        os.kill(int(broker), signal.SIGKILL)
        wait_for(lambda: "started again" in server.log)
        current = order(server, "metered")
    device = server.mqtt("device", "entry")
    device.expect(COMMAND)
    assert {command["id"] for command in device.heard(COMMAND)} == {current}
    device.publish(REPORT, {"command": current, "state": "metered"})
    wait_for(lambda: gate(server)["status"] == "confirmed", "the renewed subscription")


def test_the_embedded_broker_admits_only_a_tokens_own_name(embedded):
    keeper = embedded.mqtt("viewer", client_id="shared")
    dropped = []
    keeper.client.on_disconnect = lambda *_: dropped.append(True)
    for login in ((None, None), ("viewer", "wrong"), ("admin", embedded.token("viewer")), ("crowdward", "")):
        with closing(Mqtt(embedded.mqtt_port, embedded.prefix, *login, client_id="shared")) as stranger:
            assert stranger.refusal == "Not authorized"
    embedded.mqtt("operator", client_id="shared")
    keeper.wait_for_heartbeats(1)
    assert not dropped


def test_a_client_that_leaves_at_once_loses_no_message_and_leaves_no_will(embedded):
    viewer, topic = embedded.mqtt("viewer"), embedded.prefix + REPORT
    reports = [(topic, json.dumps({"state": "open", "number": number})) for number in range(30)]
    login = {"username": "entry", "password": embedded.token("device", "entry")}
    will = {"topic": topic, "payload": json.dumps({"state": "fault"})}
    # With no keep-alive, amqtt reads ahead on Python 3.11 as it always does on later ones.
    publish.multiple(reports, "127.0.0.1", embedded.mqtt_port, keepalive=0, will=will, auth=login)
    viewer.wait_for_heartbeats(2)
    assert [report.get("number") for report in viewer.heard(REPORT)] == list(range(30))
