import copy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config.errors import InputError
from config.saving import MASK, confine, content_of, document_of, masked, unmasked

PATH = Path("hall.yaml")
HALL = """\
# The hall, as of May.
---
Name:   "Main hall"      # on the signs
walkable: >-
  POLYGON ((0 0, 40 0,
  40 20, 0 20, 0 0))

obstacles:
- [[1, 1], [2, 1],   # the kiosk
   [2, 2.50]]
attractions:
entrances: []            # none yet
exits:
    # To the street
    - {id: east,  area: &door [[39, 8], [40, 8], [40, 12]]}   # wide
    # Locked by day
    - {id: north, area: *door, emergency_only: True}
    - id: 'south'
      area: [[1, 0], [2, 0], [2, 1]]

# Ask the fire officer first
zones:
    - &usual {id: bar, area: *door, critical: 4.50}
    - {<<: *usual, id: stage}
timetable:
    - {id: doors, at: 2027-05-01T19:30:00+02:00}
"""


def saved(text, change):
    document = copy.deepcopy(document_of(PATH, text.encode()))
    change(document)
    return content_of(document, PATH, text.encode()).decode()


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda d: d.update(name=d.pop("Name")), "", ""),
        (lambda d: d.update(Name="Hall: #2"), '"Main hall"', '"Hall: #2"'),
        (lambda d: d["obstacles"][0][1].__setitem__(0, 3.25), "[2, 1],  ", "[3.25, 1],  "),
        (lambda d: d["exits"][2].update(id="west"), "'south'", "west"),
        (lambda d: d["exits"][2].update(emergency_only=True), "[2, 1]]\n", "[2, 1]]\n      emergency_only: true\n"),
        (lambda d: d["exits"].append({"id": "null"}), "[2, 1]]\n", '[2, 1]]\n    - {id: "null"}\n'),
        (lambda d: d["exits"].pop(1), "    - {id: north, area: *door, emergency_only: True}\n", ""),
        (
            lambda d: d["entrances"].append({"id": "a"}),
            " []            # none yet",
            "            # none yet\n  - {id: a}",
        ),
        (lambda d: d.update(attractions=[{"id": "a"}]), "attractions:", "attractions:\n  - {id: a}"),
        (lambda d: d.update(crowd={"capacity": 1.0}), "02:00}\n", "02:00}\ncrowd: {capacity: 1}\n"),
    ],
)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_save_rewrites_only_what_has_changed(change, old, new, mark, line_end):
    before, after = (mark + text.replace("\n", line_end) for text in (HALL, HALL.replace(old, new, 1)))
    assert saved(before, change) == after


def test_changing_an_anchored_shape_changes_it_in_that_one_place():
    text = saved(HALL, lambda document: document["exits"][0]["area"].append([39, 12]))
    document = document_of(PATH, text.encode())
    assert [len(item["area"]) for item in document["exits"][:2] + document["zones"]] == [4, 3, 3, 3]
    assert text.count("#") == HALL.count("#")


keys = st.text("abc #:-", min_size=1, max_size=3)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=5)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_after_any_changes_the_file_holds_the_document_and_its_first_comment(data):
    content = HALL.encode()
    for _ in range(2):
        place = document = document_of(PATH, content)
        while True:
            key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
            if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 3))):
                break
            place = place[key]
        if data.draw(st.booleans()):
            place[key] = data.draw(values)
        else:
            del place[key]
        content = content_of(document, PATH, content)
        assert document_of(PATH, content) == document
        assert content.startswith(b"# The hall")


def with_camera(**keys):
    return {"Cameras": [{"id": "north", **keys}]}


@pytest.mark.parametrize(
    "keys",
    [
        {"source": "secret.mp4"},
        {"SOURCE": "media/../secret.mp4"},
        {"source": "media/link/secret.mp4"},
        {"source": "media-old/secret.mp4"},
        {"source": "file:///secret.mp4"},
        {"source": "concat:secret.mp4|rtsp://camera.example"},
        {"source": "media/\0"},
        {"source": 0},
        {"detector": {"kind": "count", "model": "models/taught"}},
        {"detector": {"kind": "onnx", "model": "models/local"}},
        {"detector": {"kind": "onnx", "model": "media/net", "file": "../../secret.onnx"}},
        {"detector": {"kind": "onnx", "model": "owner/name", "File": "/secret.onnx"}},
    ],
)
def test_a_document_names_no_file_of_the_server_that_the_venue_did_not_name(tmp_path, keys):
    (tmp_path / "media").mkdir()
    (tmp_path / "media" / "link").symlink_to(tmp_path)
    (tmp_path / "models" / "local").mkdir(parents=True)
    with pytest.raises(InputError, match='of camera "north" may be'):
        confine(with_camera(**keys), None, tmp_path / "venue.yaml")
    confine(with_camera(**keys), with_camera(**keys), tmp_path / "venue.yaml")


@pytest.mark.parametrize(
    "keys",
    [
        {"source": "media/door.mp4", "detector": {"kind": "count", "model": "media/taught.npz"}},
        {"source": "rtsp://camera.example/1", "detector": {"kind": "onnx", "model": "owner/name", "file": "a/b.onnx"}},
        {"source": None, "detector": "motion"},
    ],
)
def test_a_document_may_name_uploads_streams_and_models_on_the_hub(tmp_path, keys):
    assert confine(with_camera(**keys), None, tmp_path / "venue.yaml") is None


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@camera.example:554/main",
        "rtsp://admin:hun/ter2@hunter2#@camera.example/main",
        "http://camera.example:88/main?user=admin&Password=hunter2&channel=1",
        "rtsp://camera.example/user=admin_password=hunter2_channel=1.main",
    ],
)
def test_a_mask_stands_for_the_stored_password_at_the_same_host_only(address):
    stored = with_camera(source=address)
    shown = masked(stored)["Cameras"][0]["source"]
    assert "ter2" not in shown
    assert unmasked(with_camera(source=shown), stored) == stored
    assert unmasked(with_camera(id="renamed", source=shown), stored)["Cameras"][0]["source"] == address
    typed = with_camera(source=shown.replace(MASK, "new"))
    assert unmasked(typed, stored) == typed
    with pytest.raises(InputError, match="typed again"):
        unmasked(with_camera(source=shown.replace("camera.example", "other.example")), stored)
