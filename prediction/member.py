"""One member of an ensemble: its people, and its own guess at what the crowd is like."""

from typing import NamedTuple

import numpy as np

from config.jit import inner
from prediction.arrays import Floats, Ints, Records
from prediction.floor.lines import NONE

# The first three are on the floor.
WALKING, STANDING, STAYING, WAITING, HELD, GONE = range(6)
NEAREST_EXIT = -1
STALLED = 0.35  # share of their free speed under which a person is queueing

PERSON = np.dtype(
    [
        ("due", "f8"),  # s: when the person next acts
        ("cell", "i4"),  # where they are, or will come in
        ("speed", "f4"),  # m/s when unhindered
        ("pace", "f4"),  # m/s of late
        ("crowding", "f4"),  # persons/m2 ahead of late
        ("until", "f4"),  # s: the end of a stay, or of keeping to `way`
        ("number", "i4"),  # their place in the list that the run began with, or NONE
        ("target", "i2"),
        ("route", "i2"),  # the target, or a gate that a sign sent them to first
        ("told", "i2"),  # the route on the last sign that they read
        ("way", "u2"),  # a heading of their own
        ("state", "i1"),
        ("sector", "i1"),  # their heading, of twelve
        ("flexible", "?"),  # any exit will do
    ],
    align=True,
)

# How a crowd has been seen to move on a patch of floor. Speeds are shares of the free speed.
STREAM = np.dtype(
    [
        ("trust", "f4"),  # the weight of these figures against the venue's speed law
        ("speed", "f4"),  # at 1 person/m2; it falls with the square root of the density
        ("flow", "f4"),  # the most that speed times density comes to
    ]
)


class Member(NamedTuple):
    people: Records
    gamma: float  # of the speed law
    follow: float  # the share of people who follow a sign
    linger: float  # how long people dwell, over the time that the venue file gives
    tightest: float  # the jam density that a growing queue tends to; 0 keeps it fixed
    jam: Floats  # persons/m2 on each patch, as learnt
    queue: Floats  # the people queueing at each door when `jam` was learnt
    room: Floats  # 1 / jam density on each patch now
    streams: Records  # of each patch
    rate: Floats  # persons/s that each door can pass
    gap: Floats  # s between two people in each passage now; infinite while it is shut
    free_at: Floats  # s: when each door takes its next person
    passed: Ints  # people through each door so far
    flights: Records  # as they run now
    held: Ints  # people off the plan at each target
    events: Records
    wake: Floats  # (cell, 2): the usual heading of the people who have passed
    random: Ints  # the state of this member's generator


def new_people(cells: Ints, targets: Ints, speeds: Floats) -> Records:
    people = np.zeros(len(cells), PERSON)
    people["cell"], people["speed"], people["pace"] = cells, speeds, speeds
    people["target"] = people["route"] = targets
    people["flexible"] = people["target"] == NEAREST_EXIT
    people["number"] = people["told"] = NONE
    return people


@inner
def draw(member: Member) -> float:
    """The next uniform number in [0, 1) of a 64-bit congruential generator (Knuth's constants)."""
    member.random[0] = member.random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (member.random[0] >> np.uint64(11)) / 2.0**53  # type: ignore[no-any-return]
