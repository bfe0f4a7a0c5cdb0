"""Nothing in the server grows with the number of people who have come and gone, or of saves."""

import gc
import weakref
from collections import Counter, deque

import numpy as np

from config.settings import Settings
from tests.app.soaking import CRUSH, VENUE, WAVE, Soak

OURS = ("app", "config", "control", "detection", "prediction")


def sizes(root):
    """The items in every container that the project's own objects hold, by the attribute that holds them."""
    found, seen, waiting = Counter(), set(), [("", root)]
    while waiting:
        name, thing = waiting.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, np.ndarray):
            found[name] += thing.size
        elif isinstance(thing, dict | list | set | frozenset | tuple | deque) and not getattr(thing, "maxlen", None):
            found[name] += len(thing)
            waiting += [(name, item) for item in (thing.values() if isinstance(thing, dict) else thing)]
        elif type(thing).__module__.split(".")[0] in OURS:
            waiting += [(f"{type(thing).__name__}.{key}", item) for key, item in getattr(thing, "__dict__", {}).items()]
    return found


def test_no_container_and_no_file_of_positions_keeps_growing(tmp_path, monkeypatch):
    monkeypatch.setattr("app.server.desk.MOST_COMMANDS", 1)
    with Soak(Settings(data=tmp_path, keep_positions=WAVE / 3600)).running() as soak:
        counts = []
        for _ in range(4):
            soak.play(CRUSH)
            archive = soak.service.parts.archive
            counts.append(sizes(soak.service))
            counts[-1]["positions"] = len(list(archive.views("crowd", 0, np.inf)))
        assert {"alert", "command", "confirmation"} <= {entry.kind for entry in archive.entries(0, np.inf)}
        assert {"Blind.people", "Scorecard._claims", "Tracker._state", "Desk._commands"} <= counts[-1].keys()
        assert [name for name in counts[-1] if all(np.diff([count[name] for count in counts]) > 0)] == []

        kept_by_a_viewer, before = soak.service.parts, weakref.ref(soak.service._live.slow)
        soak.service.take(VENUE.model_copy(update={"name": "Saved"}))
        soak.play(CRUSH, seconds=3)
        gc.collect()
        assert before() is None
        assert kept_by_a_viewer.desk.venue.name == "Saved"
