"""Local density: the people within 1.5 m of each cell over the floor there, not looking through walls."""

from typing import NamedTuple

import numpy as np

from config.jit import inner, kernel
from prediction.arrays import Flags, Floats, Ints
from prediction.floor.grid import Grid
from prediction.floor.hexagons import STEP_Q, STEP_R, offsets

RADIUS = 1.5  # m
Q, R, _ = offsets(RADIUS)
ROWS = np.unique(R)
WEST = np.array([Q[row == R].min() for row in ROWS])
EAST = np.array([Q[row == R].max() for row in ROWS])
_PLACE = {(q, r): n for n, (q, r) in enumerate(zip(Q.tolist(), R.tolist(), strict=True))}
NEXT = np.array([[_PLACE.get((q + a, r + b), -1) for a, b in zip(STEP_Q, STEP_R, strict=True)] for q, r in _PLACE])
IN_ORDER = np.lexsort((Q, R))
BLOCK = 1024  # cells summed at a time, to stay in the first-level cache
STRETCH = 64  # cells that are skipped together if all are empty


class Discs(NamedTuple):
    """A disc is eleven runs of cells, less the runs that are walled off from its centre."""

    width: int
    hidden: Ints  # (n, 3): a disc's centre, and the start and end of a run that it cannot see


def discs(grid: Grid) -> Discs:
    return Discs(grid.width, _hidden_runs(grid.width, grid.links))


@kernel
def _hidden_runs(width: int, links: Ints) -> Ints:
    runs = []
    reached, queue = np.empty(len(Q), np.bool_), np.empty(len(Q), np.int64)
    walled = np.zeros(len(links) + 1, np.int32)
    for cell in range(len(links)):
        walled[cell + 1] = walled[cell] + (links[cell] != 63)
    for cell in range(len(links)):
        near_wall = 0
        for row in range(len(ROWS) if links[cell] else 0):
            middle = cell + ROWS[row] * width
            near_wall += walled[middle + EAST[row] + 1] - walled[middle + WEST[row]]
        if not near_wall:
            continue
        reached[:] = False
        reached[0], queue[0], head, tail = True, 0, 0, 1
        while head < tail:
            place = queue[head]
            head += 1
            for direction in range(6):
                other = NEXT[place, direction]
                if other >= 0 and not reached[other] and links[cell + Q[place] + R[place] * width] >> direction & 1:
                    reached[other], queue[tail] = True, other
                    tail += 1
        start = end = 0
        for place in IN_ORDER:
            other = cell + Q[place] + R[place] * width
            if links[other] and not reached[place]:
                if other != end:
                    if end:
                        runs.append((cell, start, end))
                    start = other
                end = other + 1
        if end:
            runs.append((cell, start, end))
    table = np.empty((len(runs), 3), np.int32)
    for n in range(len(runs)):
        table[n, 0], table[n, 1], table[n, 2] = runs[n]
    return table


@inner
def sum_discs(discs: Discs, running: Ints, sums: Ints) -> None:
    """Sum whole numbers over every disc. `running[cell + 1]` comes in as the cell's number, and is used up.

    Its running sum may wrap round, as long as each disc's sum fits the type.
    """
    _accumulate(running)
    edge = 6 * discs.width
    for start in range(edge, len(sums) - edge, BLOCK):
        block = sums[start : min(start + BLOCK, len(sums) - edge)]
        block[:] = 0
        for row in range(len(ROWS)):
            middle = start + ROWS[row] * discs.width
            east, west = running[middle + EAST[row] + 1 :], running[middle + WEST[row] :]
            if east[len(block) - 1] != west[0]:
                for n in range(len(block)):
                    block[n] += east[n] - west[n]
    for n in range(len(discs.hidden)):
        sums[discs.hidden[n, 0]] -= running[discs.hidden[n, 2]] - running[discs.hidden[n, 1]]


@inner
def _accumulate(values: Ints) -> None:
    """A running sum cannot be vectorised, but skipping empty floor can."""
    total = 0
    for start in range(0, len(values), STRETCH):
        stretch, used = values[start : start + STRETCH], False
        for n in range(len(stretch)):
            used |= stretch[n] != 0
        if used:
            for n in range(len(stretch)):
                total += stretch[n]
                stretch[n] = total
        else:
            stretch[:] = total


@kernel
def disc_areas(discs: Discs, area: Floats, counted: Flags) -> Floats:
    """The m2 of counted floor in each disc."""
    running, sums = np.zeros(len(area) + 1, np.int64), np.zeros(len(area), np.int64)
    for cell in range(len(area)):
        running[cell + 1] = int(area[cell] * 1e6) * counted[cell]
    sum_discs(discs, running, sums)
    return sums / 1e6
