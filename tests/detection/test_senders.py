"""Each maker's messages, with one person whose feet are at pixel (640, 500) of a 1280 x 720 picture."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from config.errors import InputError
from detection.frame import Frame
from detection.scene import Scene
from detection.senders import reader_for
from detection.senders.reader import ForAnother
from tests.detection.messages import (
    CAMERA,
    FEET,
    axis,
    axis_object,
    deepstream_frame,
    deepstream_object,
    frigate,
    onvif,
    stamp,
)
from tests.detection.scenes import box, hall
from tests.fuzzing import payloads, tries


class Rig:
    """A reader in front of a scene, as in the server."""

    def __init__(self, sender, others=(), **more):
        venue = hall(cameras=[CAMERA | {"sender": sender} | more, *others])
        self.scene, self.reader, self.now = Scene(venue), reader_for(venue.cameras[0]), 100.0

    def send(self, message, topic=None):
        payload = message if isinstance(message, bytes) else json.dumps(message).encode()
        for frame in self.reader.read(payload, self.now, topic):
            self.scene.accept("north", frame, self.now)
        return self

    def after(self, seconds):
        for _ in range(round(seconds / 0.5)):
            self.now += 0.5
            for frame in self.reader.due(self.now):
                self.scene.accept("north", frame, self.now)
        return self.scene.crowd_at(self.now, self.now)

    @property
    def status(self):
        return self.scene.statuses(self.now)["north"]


def scenescape(objects, time=0):
    return {"id": "north", "timestamp": stamp(time), "objects": objects}


def pixel_box(x):
    return {"x": x, "y": 300, "width": 80, "height": 200}


def xovis(*objects):
    return {"live_data": {"frames": [{"time": 1810321331250, "tracked_objects": objects}]}}


SAMPLES = {
    "frigate": ("frigate", frigate("a")),
    "frigate, detecting at half the size": (
        {"format": "frigate", "resolution": [640, 360]},
        frigate("a", box=[300, 150, 340, 250]),
    ),
    "deepstream, minimal": (
        "deepstream",
        deepstream_frame("7|600|300|680|500|Person|#||0||||0.7", "8|0|0|300|400|Vehicle"),
    ),
    "deepstream, full": ("deepstream", deepstream_object("7")),
    "axis": ("axis", axis(axis_object("a", "Human"), axis_object("b", "Car", [100, 300, 200, 600]))),
    "axis, beta": (
        "axis",
        {
            "frame": {
                "timestamp": stamp(0),
                "observations": [
                    {"track_id": "5", "bounding_box": axis_object("", "")["bounding_box"], "class": {"type": "Human"}}
                ],
            }
        },
    ),
    "onvif, transformed from pixels with y up": ("onvif", onvif([600, 420, 680, 220], (-1, -1), (1 / 640, 1 / 360))),
    "onvif, transformed from pixels with y down": ("onvif", onvif([600, 300, 680, 500], (-1, 1), (1 / 640, -1 / 360))),
    "onvif, untransformed": ("onvif", onvif([-1 / 16, 1 / 6, 1 / 16, -7 / 18])),
    "scenescape, pixels": ("scenescape", scenescape({"person": [{"bounding_box_px": pixel_box(600)}], "car": [{}]})),
    "scenescape, focal lengths": (
        "scenescape",
        scenescape([{"category": "person", "bounding_box": {"x": -0.05, "y": -0.075, "width": 0.1, "height": 0.25}}]),
    ),
    "scenescape, a scene in metres": (
        {"format": "scenescape", "origin": [2, 0]},
        scenescape([{"id": "a", "category": "person", "translation": [FEET[0] - 2, FEET[1], 0]}]),
    ),
    "meraki, corners reversed": (
        "meraki",
        {"ts": 1e12, "objects": [{"oid": 3, "x0": 680 / 1280, "y0": 500 / 720, "x1": 600 / 1280, "y1": 300 / 720}]},
    ),
    "xovis, turned, with a group beside its member": (
        {"format": "xovis", "origin": [FEET[0] - 1, FEET[1] - 2], "turn": 90},
        xovis(*({"track_id": n, "type": kind, "position": [2, -1, 1.7]} for n, kind in enumerate(["PERSON", "GROUP"]))),
    ),
}


@pytest.mark.parametrize(("sender", "message"), SAMPLES.values(), ids=SAMPLES)
def test_each_format_gives_one_person_where_their_feet_are(sender, message):
    rig = Rig(sender, lens={"focal": 800}).send(message)
    assert rig.after(0.5).xy == pytest.approx(np.array([FEET]), abs=1e-3)
    assert rig.status == "live"


def test_frigate_keeps_a_silent_person_until_their_end():
    rig = Rig("frigate").send(frigate("a")).send(frigate("b", box=[200, 300, 280, 500])).send(frigate("c", label="dog"))
    before = rig.after(0.5)
    assert (rig.after(65).tracks.tolist(), rig.status) == (before.tracks.tolist(), "live")
    assert len(before) == 2
    assert len(rig.send(frigate("b", "end")).after(0.5)) == 1


def test_frigate_going_offline_ends_its_tracks_and_is_not_an_empty_floor():
    rig = (
        Rig("frigate")
        .send(frigate("a"))
        .send(b"offline", "frigate/available")
        .send(b"ON", "frigate/north/detect/state")
    )
    assert (len(rig.after(1)), rig.status) == (0, "blind")
    assert (len(rig.send(b"online", "frigate/available").after(1)), rig.status) == (0, "live")
    rig.after(80)
    assert rig.status == "silent"


@pytest.mark.parametrize(
    ("topic", "wrong", "right"),
    [
        ("frigate/north/status/detect", b"offline", b"online"),
        ("frigate/north/detect/state", b"OFF", b"ON"),
        ("frigate/stats", {"cameras": {"north": {"camera_fps": 0}}}, {"cameras": {"north": {"camera_fps": 5}}}),
    ],
)
def test_a_camera_that_frigate_has_lost_is_blind(topic, wrong, right):
    rig = Rig("frigate").send(frigate("a"))
    assert (len(rig.send(wrong, topic).after(1)), rig.status) == (0, "blind")
    assert (len(rig.send(right, topic).after(1)), rig.status) == (1, "live")


def test_frigate_counting_more_people_than_its_events_show_is_a_lower_bound():
    rig = Rig("frigate").send(frigate("a")).send(b"5", "frigate/north/person")
    assert (len(rig.after(1)), rig.status) == (1, "live")
    assert (len(rig.after(3)), rig.status) == (1, "saturated")


def test_a_frigate_track_whose_end_was_lost_does_not_stay_for_good():
    rig = Rig("frigate").send(frigate("a"))
    for _ in range(6):
        crowd = rig.send({"cameras": {"north": {"camera_fps": 5}}}, "frigate/stats").after(60)
    assert (len(crowd), rig.status) == (0, "live")


def test_a_message_for_another_camera_on_a_shared_topic_is_told_apart():
    with pytest.raises(ForAnother):
        Rig("frigate").send(frigate("a", camera="south"))
    with pytest.raises(ForAnother):
        Rig({"format": "deepstream", "topic": "site", "name": "7"}).send(deepstream_frame())


@pytest.mark.parametrize("full", [True, False])
def test_fifty_untracked_deepstream_objects_are_fifty_people(full):
    rig, boxes = Rig("deepstream"), [[100 + 20 * n, 300, 140 + 20 * n, 500] for n in range(50)]
    for frame in range(3):
        if full:
            for n, corners in enumerate(boxes):
                rig.send(deepstream_object("18446744073709551615", corners, frame / 2 + n / 1000))
        else:
            lines = [f"18446744073709551615|{'|'.join(map(str, corners))}|Person" for corners in boxes]
            rig.send(deepstream_frame(*lines, time=frame / 2))
        assert len(rig.after(0.5)) == 50


def test_deepstream_objects_add_up_to_a_frame_and_the_next_frame_replaces_it():
    rig = Rig("deepstream")
    for name in "1", "2", "2", "3":
        rig.send(deepstream_object(name, [200 * int(name), 300, 200 * int(name) + 80, 500]))
    assert len(rig.send(deepstream_object("1", time=0.2)).after(0)) == 3
    assert len(rig.after(0.5)) == 1


HEAD = [626, 300, 654, 329]


@pytest.mark.parametrize(
    "objects",
    [
        [("a", "Human"), ("b", "Head", HEAD)],
        [("a", None), ("b", "Head", HEAD)],
        [("a", "Human"), ("b", None, [605, 310, 675, 490])],
        [("a", "Human"), ("c", None, [128, 344, 154, 366])],
        [("b", "Head", HEAD)],
    ],
    ids=["with her head", "no class", "reported twice", "beside a scrap", "only her head"],
)
def test_an_axis_person_counts_once(objects):
    crowd = Rig("axis").send(axis(*(axis_object(*each) for each in objects))).after(0)
    assert crowd.xy == pytest.approx(np.array([FEET]), abs=0.7)


def test_a_second_axis_head_behind_a_body_is_a_second_person():
    objects = axis_object("a", "Human"), axis_object("b", "Head", HEAD), axis_object("c", "Head", [650, 305, 676, 333])
    assert len(Rig("axis").send(axis(*objects)).after(0)) == 2


def test_an_axis_track_keeps_its_class_when_that_goes_missing():
    rig, wide = Rig("axis"), [560, 400, 720, 500]
    rig.send(axis(axis_object("a", "Human", wide), axis_object("b", "Bike", [200, 300, 280, 500]))).after(0.5)
    rig.send(axis(axis_object("a", None, wide), axis_object("b", None, [200, 300, 280, 500]), time=0.5))
    assert rig.after(0).xy == pytest.approx(np.array([FEET]), abs=1e-3)


def test_an_empty_axis_scene_stays_live_on_its_heartbeat_and_is_silent_without():
    rig = Rig("axis").send({"channel_id": 1, "timestamp": stamp(0)})
    assert (len(rig.after(4)), rig.status) == (0, "live")
    rig.after(1)
    assert rig.status == "silent"


def test_the_ids_of_a_scenescape_camera_are_not_taken_for_tracks():
    rig, seen = Rig("scenescape"), []
    for step, places in enumerate([(500, 600), (600, 500), (500, 600)]):
        people = [{"id": n + 1, "bounding_box_px": pixel_box(x)} for n, x in enumerate(places)]
        seen.append(rig.send(scenescape({"person": people}, step / 2)).after(0.5).xy)
    assert seen[1] == pytest.approx(seen[0])


def test_scenescape_focal_lengths_are_refused_without_the_lens():
    with pytest.raises(InputError, match='needs its "lens"'):
        Rig("scenescape").send(SAMPLES["scenescape, focal lengths"][1])


def test_a_count_is_spread_evenly_and_its_people_stay_put():
    rig = Rig("count", covers=box(0, 0, 10, 5))
    before, crowd = rig.send(b"90").after(10), rig.send({"count": 100}).after(10)
    assert (len(crowd), rig.status) == (100, "live")
    assert (crowd.tracks[:90] == before.tracks).all() and (crowd.xy[:90] == before.xy).all()
    assert np.histogram2d(*crowd.xy.T, [2, 2], [[0, 10], [0, 5]])[0] == pytest.approx(25, abs=3)
    assert (len(rig.after(13)), rig.status) == (0, "silent")


def test_a_count_adds_only_those_whom_no_camera_sees():
    rig = Rig("count", [{"id": "west", "covers": box(0, 0, 4, 5)}], covers=box(0, 0, 10, 5))
    rig.scene.accept("west", Frame(np.array([[1.0, 1], [2, 2], [3, 3]])), rig.now)
    crowd = rig.send(b"20").after(0)
    assert (len(crowd), (crowd.xy[:, 0] < 4).sum()) == (20, 3)


def test_turnstile_totals_survive_repeats_lanes_and_a_reset():
    rig = Rig("turnstile", covers=box(0, 0, 10, 5))
    totals = [("a", 50, 10), ("a", 50, 10), ("b", 20, 0), ("a", 49, 10), ("a", 2, 0), ("b", 20, 15)]
    counts = [len(rig.send({"lane": lane, "in": a, "out": b}).after(0.5)) for lane, a, b in totals]
    assert counts == [40, 40, 60, 60, 62, 47]
    for _ in range(3):
        rig.after(10)
        rig.send({"lane": "b", "in": 20, "out": 15})
    assert rig.status == "saturated"  # lane a has fallen silent


@pytest.mark.parametrize(
    ("sender", "message", "reason"),
    [
        ("frigate", frigate("a", box=["secret", 1, 2, 3]), r"frigate message.after.box\[0\]"),
        ("deepstream", deepstream_frame("secret"), r"objects\[0\].*id\|left"),
        ("deepstream", {"@timestamp": stamp(0)}, 'needs "objects"'),
        ("axis", {"timestamp": "secret"}, "timestamp"),
        ("axis", {"timestamp": stamp(0), "people": []}, "plain frame"),
        ("onvif", onvif([600, 300, 680, 500]), "is it in pixels"),
        ("count", {"count": -1}, "count"),
        ("turnstile", {"in": 10**6}, "reset them"),
    ],
)
def test_an_unsound_message_is_refused_with_its_place_but_not_its_content(sender, message, reason):
    with pytest.raises(InputError, match=reason) as caught:
        Rig(sender).send(message)
    assert "secret" not in str(caught.value)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@tries(200)
@given(st.sampled_from([*SAMPLES.values(), ("count", {"count": 4}), ("turnstile", {"in": 9, "out": 2})]), st.data())
def test_a_spoilt_message_is_read_or_refused_and_never_crashes(sample, data):
    rig = Rig(sample[0])
    with suppress(InputError):
        assert np.isfinite(rig.send(data.draw(payloads(sample[1]))).after(0.5).xy).all()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sender": "axis", "resolution": None}, 'needs "resolution"'),
        ({"sender": "frigate", "calibration": None, "covers": box(0, 0, 5, 5)}, 'needs "calibration"'),
        ({"sender": "frigate", "source": 0}, "keep one"),
        ({"sender": "acme"}, "frigate"),
        ({"detector": "onnx"}, 'needs a "model"'),
    ],
)
def test_a_sender_or_detector_that_cannot_work_is_refused_with_the_venue(changes, reason):
    with pytest.raises(ValidationError, match=reason):
        hall(cameras=[CAMERA | changes])
