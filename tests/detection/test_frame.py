import json

import pytest

from config.errors import InputError
from detection.frame import LARGEST_FRAME, MOST_PEOPLE, encode_frame, parse_frame


def test_only_the_listed_fields_survive():
    people = [{"id": 31, "x": 12.5, "y": 4, "name": "Ann"}, {"box": [600, 300, 680, 500], "face": [1, 2]}]
    frame = parse_frame(json.dumps({"time": "2027-05-14T21:02:11.25+02:00", "people": people, "jpeg": "A"}).encode())
    assert json.loads(encode_frame(frame)) == {
        "time": 1810321331.25,
        "status": "ok",
        "people": [{"id": "31", "x": 12.5, "y": 4}, {"box": [600, 300, 680, 500]}],
    }


def test_a_blind_camera_need_not_list_people():
    frame = parse_frame(b'{"status": "blind"}')
    assert (len(frame), frame.status, frame.time) == (0, "blind", None)


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b"", "Invalid JSON"),
        (b"\xff", "Invalid JSON"),
        (b"[]", "object"),
        (b"{}", 'needs "people"'),
        (b'{"people": 3}', "frame.people"),
        (b'{"people": [{"x": 1, "y": 1}, {"x": NaN, "y": 1}]}', r"people\[1\].x"),
        (b'{"people": [{"x": 1e999, "y": 1}]}', r"people\[0\].x"),
        (b'{"people": [{"x": 1e30, "y": 1}]}', r"people\[0\].x"),
        (b'{"people": [{"x": "secret", "y": 1}]}', r"people\[0\].x"),
        (b'{"people": [{"x": 1, "y": true}]}', r"people\[0\].y"),
        (b'{"people": [{"x": 1}]}', 'needs "x" and "y"'),
        (b'{"people": [{"x": 1, "y": 1, "id": ["secret"]}]}', r"people\[0\].id"),
        (b'{"people": [{"box": [1, 2, 3]}]}', "box"),
        (b'{"people": [{"box": [600, 300, 80, 200]}]}', "corners"),
        (b'{"people": [], "time": "secret"}', "time"),
        (b'{"people": [], "time": Infinity}', "time"),
        (b'{"people": [], "status": "secret"}', "status"),
        pytest.param(b'{"a":' + b"[" * 100_000, "Invalid JSON", id="deep"),
        pytest.param(b" " * (LARGEST_FRAME + 1), "larger than", id="large"),
        pytest.param(
            json.dumps({"people": [{"x": 1, "y": 1}] * (MOST_PEOPLE + 1)}).encode(), "people: .* <= 100000", id="many"
        ),
    ],
)
def test_a_bad_frame_is_refused_without_quoting_it(payload, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_frame(payload)
    assert "secret" not in str(caught.value)


def test_nan_in_a_field_that_is_dropped_does_no_harm():
    frame = parse_frame(b'{"people": [{"id": 340282366920938463463374607431768211455, "x": 1, "y": 2, "score": NaN}]}')
    assert (frame.xy.tolist(), frame.ids) == ([[1, 2]], [str(2**128 - 1)])
