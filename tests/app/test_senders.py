"""Other makers' messages, through a real server and real brokers."""

from contextlib import closing

import pytest
import yaml

from tests.app.running import Mqtt, wait_for
from tests.detection.messages import CAMERA, axis, axis_object, deepstream_object, frigate
from tests.detection.scenes import box, plan

CAMERAS = [
    CAMERA | {"sender": "frigate"},
    CAMERA | {"id": "typo", "sender": {"format": "frigate", "name": "nort"}},
    CAMERA | {"id": "jetson", "sender": {"format": "deepstream", "topic": "site/boxes", "name": "north"}},
    CAMERA | {"id": "dome", "sender": "axis"},
    {"id": "pen", "covers": box(0, 0, 3, 12), "sender": "count"},
]
VENUE = yaml.safe_dump(plan(cameras=CAMERAS, zones=[{"id": "pen", "area": box(0, 0, 3, 12)}]))


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(VENUE)


def camera(server, name):
    return server.get("/state")["cameras"][name]


def people(server, count):
    wait_for(lambda: server.get("/state")["people"] == count, f"{count} people")


def login(server, name, **options):
    client = server.mqtt("camera", name, **options)
    client.wait_for_heartbeats(1)
    client.prefix = ""
    return client


def test_a_burst_of_frigate_events_loses_nobody_and_a_wrong_name_is_pointed_out(server):
    client = login(server, "north")
    for n in range(40):
        client.publish("frigate/events", frigate(str(n), box=[100 + 25 * n, 300, 140 + 25 * n, 480]))
    people(server, 40)
    assert camera(server, "north") == {"status": "live"}
    assert 'another camera than "nort"' in camera(server, "typo")["fault"]
    client.publish("frigate/available", b"offline")
    people(server, 0)
    assert camera(server, "north")["status"] != "live"


def test_only_a_cameras_own_token_may_use_its_senders_topic(server):
    stranger, owner = login(server, "dome"), login(server, "jetson")
    stranger.publish("site/boxes", b"nonsense")
    owner.publish("site/boxes", deepstream_object("1"))
    wait_for(lambda: "clock" in camera(server, "jetson"), "the frame")
    assert "refusal" not in camera(server, "jetson")
    owner.publish("site/boxes", b"nonsense")
    assert "Invalid JSON" in wait_for(lambda: camera(server, "jetson").get("refusal"))


def test_over_http_the_status_says_why_the_last_message_was_refused(server):
    client, route = server.client("camera", "dome"), "/cameras/dome/detections"
    assert client.post(route, json=axis(axis_object("a", "Human"))).status_code == 202
    assert client.post(route, json=axis({"object_track_id": "a"})).status_code == 422
    assert "detections[0].bounding_box" in wait_for(lambda: camera(server, "dome").get("refusal"))


def test_a_saturated_count_is_a_lower_bound_that_alerts_and_never_clears(server):
    def send(count):
        server.http.post("/cameras/pen/detections", json={"count": count, "status": "saturated"}).raise_for_status()
        return server.get("/state")["zones"]["pen"]

    zone = wait_for(lambda: (zone := send(180))["status"] == "critical" and zone, "the alert")
    assert (zone["density"], zone["lower_bound"], zone["seen"]) == (5, True, 0)
    assert any("more people are there" in alert["message"] for alert in server.alerts("camera"))
    wait_for(lambda: send(18)["density"] == 0.5, "the lower figure")
    server.mqtt("viewer").wait_for_heartbeats(3)
    assert send(18)["status"] == "critical"


def test_frigates_retained_state_is_believed_and_its_people_go_with_the_broker(serve, mosquitto):
    mosquitto.configure(VENUE)
    client = Mqtt(mosquitto.port, "frigate/", "north", mosquitto.token("camera", "north"))
    with closing(client):
        client.publish("available", b"online", retain=True)
        client.publish("events", frigate("old"), retain=True)
        server = serve(VENUE, "--broker", mosquitto.url)
        wait_for(lambda: camera(server, "north")["status"] == "live", "Frigate")
        client.publish("events", frigate("a", box=[200, 300, 280, 480]))
        people(server, 1)
    mosquitto.close()
    wait_for(lambda: camera(server, "north")["status"] == "silent", "silence")
