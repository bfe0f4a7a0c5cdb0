"""Spoilt input for brief, seeded property tests. CROWDWARD_FUZZ=20 makes them random and 20 times longer."""

import copy
import json
import math
import os

from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st

LENGTH = int(os.environ.get("CROWDWARD_FUZZ", 0))
NUMBERS = [0, -0.0, -1, 1e-300, 1e-9, 0.5, 3, 9e7, 1e9, 1e39, 1e300, -1e300, 2**63, 10**30, 10**400, math.nan, math.inf]
WORDS = ["", " ", "x", "nan", "-inf", "1e999", "0", "#", "a/b", "\0", "\ud800", "é" * 101, "9999-12-31T23:59:59-23:00"]
OTHERS = [None, True, [], {}, [[]], [None], {"": 1}, [0, 0], "POLYGON EMPTY", "POINT (1 1)", "0001-01-01T00:00:00Z"]

numbers = st.sampled_from(NUMBERS) | st.floats() | st.floats(-50, 50)
junk = numbers | st.sampled_from(WORDS + OTHERS) | st.text(max_size=8)


def tries(count):
    return settings(
        max_examples=count * (LENGTH or 1),
        derandomize=not LENGTH,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # a case is one or two changes to a sound sample, so there is little to shrink
    )


def _places(node, path=()):
    yield path, node
    for key, part in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from _places(part, (*path, key))


@st.composite
def spoilt(draw, sample):
    """Data that JSON can hold, with a value or two swapped for junk or for another of its own, or left out."""
    whole, random = [json.loads(json.dumps(sample))], draw(st.randoms(use_true_random=True))
    for _ in range(random.choice([1, 1, 2])):
        places = list(_places(whole))[1:]
        (*path, key), old = random.choice(places)
        parent = whole
        for step in path:
            parent = parent[step]
        if (chance := random.random()) < 0.1 and path:
            del parent[key]
        elif chance < 0.2:
            parent[key] = copy.deepcopy(random.choice(places)[1])
        else:
            parent[key] = copy.deepcopy(draw(numbers if isinstance(old, int | float) and chance < 0.8 else junk))
        note(f"{[*path, key][1:]}: {'left out' if chance < 0.1 and path else parent[key]!r}")
    return whole[0]


@st.composite
def damaged(draw, content):
    """Bytes with a stretch cut out, or replaced by others."""
    start = draw(st.integers(0, len(content)))
    marks = st.sampled_from([b"\n", b'"', b",", b"\xff", b"\0", b"[", b": ", b"&a ", b"*a", b"!!set ", b"? ", b"<<: "])
    content = content[:start] + draw(marks | st.binary(max_size=3)) + content[start + draw(st.integers(0, 12)) :]
    note(content[max(start - 60, 0) : start + 60])
    return content


def payloads(sample):
    """A JSON message, spoilt as data or as bytes."""
    as_data = spoilt(sample).map(lambda data: json.dumps(data).encode())
    return st.one_of(as_data, as_data, as_data, damaged(json.dumps(sample).encode()))
