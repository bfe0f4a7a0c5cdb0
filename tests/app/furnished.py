"""A small venue and a scenario that have one of everything, for the tests that spoil input."""

from tests.detection.messages import CAMERA
from tests.detection.scenes import box

TEMPLATE = {"protocol": "template", "topic": "sign/set", "alive_topic": "sign/alive"}
VENUE = {
    "id": "hall",
    "name": "Hall",
    "walkable": "POLYGON ((0 0, 20 0, 20 12, 0 12, 0 0))",
    "obstacles": [box(12, 0, 12.2, 8)],
    "stairs": [{"id": "up", "area": box(14, 2, 17, 4), "top": [17, 3], "slope": 30, "speed_up": 0.7}],
    "exits": [{"id": "east", "area": box(19, 0, 20, 12)}, {"id": "fire", "area": "POLYGON ((9 0, 11 0, 10 1, 9 0))"}],
    "attractions": [{"id": "bar", "area": box(6, 11, 9, 12), "dwell": 2, "holds": 50}],
    "entrances": [{"id": "west", "area": box(0, 4, 1, 8)}],
    "zones": [{"id": "gap", "area": box(9, 8, 12, 12), "kind": "moving", "warning": 2.5, "critical": 3}],
    "gates": [
        {"id": "entry", "line": [[3, 0], [3, 12]], "passes": "in", "inside": [5, 5], "max_rate": 4}
        | {"escape_route": False, "fallback": "metered", "fallback_rate": 1}
    ],
    "signs": [
        {"id": "fork", "area": box(4, 0, 6, 12), "routes": ["east", "fire"]}
        | {"device": TEMPLATE | {"payloads": {"normal": "", "route": {"text": "$text"}, "evacuate": "OUT"}}}
    ],
    "cameras": [
        CAMERA | {"lens": {"focal": 800, "distortion": [-0.1]}},
        {"id": "pen", "covers": box(0, 0, 3, 12), "sender": {"format": "xovis", "origin": [1, 1], "turn": 90}},
    ],
    "timetable": [
        {"id": "doors", "at": 100, "over": 20, "entrance": "west", "people": 40, "to": ["bar"]},
        {"id": "end", "at": 101, "over": 5, "leave": "bar"},
    ],
    "crowd": {"free_speed": 1.3, "capacity": 1.3, "queue_density": 5, "obedience": 0.6},
    "forecast": {"model": "mixed", "horizon": 10, "members": 3},
    "models": {"sigma": {"dt": 0.25, "directions": 16}, "fenix": {"diameter": 0.3}},
}
SCENARIO = {
    "duration": 5,
    "clock": 100,
    "people": [{"count": 9, "area": box(4, 4, 7, 7), "to": "east", "speed": 1.2}, {"count": 5, "attraction": "bar"}],
    "arrivals": [{"entrance": "west", "rate": 2, "at": 0, "over": 4}],
    "timetable": [{"id": "end", "at": 101, "over": 2, "leave": "bar", "people": 3}],
    "crowd": {"free_speed": 1.1},
    "gates": {"entry": 1.5},
    "signs": {"fork": "fire"},
    "emergency": False,
}
