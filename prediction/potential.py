"""Target potentials by fast marching, and the direction of the shortest path that follows from them."""

import math
from typing import Any

import numpy as np

from config.jit import inner, kernel
from prediction.arrays import Floats, Ints
from prediction.floor.hexagons import SPACING, neighbour
from prediction.floor.sight import lowest_bit

BUCKETS = 1024
STRETCH = 128  # cells that are skipped together if none was reached
LEAST_MARCHED = 15_000  # cells, or 1,400 m2: a march that may stop early does so no sooner
BEYOND = 1.5  # times the cells that it took to reach those who are wanted, so that they have room to go round
_SHUT = np.array([np.inf, 0], np.float32)  # by whether a step is open
_INFINITY = np.float32(np.inf).view(np.int32)

# A way packs what a walker needs from a potential into 16 bits:
#   bits 0-2  the direction of the neighbour of least potential
#   bits 3-4  whether the steps to its right and to its left also lead downhill
#   bits 5-11 the angle of the shortest path from that direction, in TURN units from STRAIGHT
RIGHT, LEFT = 8, 16
STRAIGHT = 64
TURN = math.radians(0.5)
GOAL = 0xFFFF
NOWHERE = 0xFFFE


@kernel
def march(
    width: int, links: Ints, cost: Floats, seeds: Ints, values: Floats, wanted: Ints, spared: int
) -> tuple[Floats, float]:
    """Solve |grad U| = cost, with U fixed at the seeds. Cells that cannot reach a seed stay infinite.

    It stops some way past all but `spared` of the `wanted` cells, or never if `spared` is negative. Returns U, and the
    value up to which that is final. Past it lie one row of cells with upper bounds, and then infinity.

    On equilateral triangles a cell's value lies at least half a step above those it is computed from, so the front
    needs no heap: buckets half a step wide are worked through in turn. If the costs are too far apart for that, the
    buckets are wider and a cell may be visited again.
    """
    size = len(links)
    least, most = _extremes(cost, links)
    per_metre = 2 / (SPACING * max(least, 4 * most / BUCKETS))
    potential = np.full(size, np.inf, np.float32)
    open_steps, ring = links.copy(), np.empty(8, np.float32)
    # Each bucket is a ring through `after` and `before`, closed by a node of its own beyond the cells.
    after = np.empty(size + BUCKETS, np.uint32)
    for node in range(len(after)):
        after[node] = node
    before = after.copy()
    waiting = 0
    for n in range(len(seeds)):
        potential[seeds[n]], open_steps[seeds[n]] = values[n], 0  # with no steps of its own, a seed keeps its value
        waiting += _file(after, before, seeds[n], size + int(max(values[n], 0) * per_metre) % BUCKETS)

    heads, missing = np.zeros(size, np.uint8), len(wanted)
    for cell in wanted:
        heads[cell] += 1

    bucket, marched, enough = 0, 0, np.inf
    while waiting:
        cell = after[size + bucket % BUCKETS]
        if cell >= size:
            bucket += 1
            if missing <= spared:
                enough = min(enough, max(LEAST_MARCHED, BEYOND * marched))
            if marched >= enough:
                return potential, bucket / per_metre
            continue
        _unlink(after, before, cell)
        waiting, marched, missing, heads[cell] = waiting - 1, marched + 1, missing - heads[cell], 0
        here, uphill = potential[cell], 0
        for direction in range(6):
            other = np.uint64(neighbour(width, cell, direction))
            ring[direction + 1] = potential[other]
            uphill |= ((potential[other] > here) & (open_steps[other] >> (direction + 3) % 6 & 1)) << direction
        ring[0], ring[7] = ring[6], ring[1]
        while uphill:
            direction = lowest_bit(uphill)
            uphill &= uphill - 1
            other = np.uint64(neighbour(width, cell, direction))
            sides = (65 * open_steps[other]) >> direction  # its steps, counted from this one's direction
            beside = min(ring[direction + 2] + _SHUT[sides >> 2 & 1], ring[direction] + _SHUT[sides >> 4 & 1])
            # At a gap of half a step this gives the plain step from here.
            step = SPACING * cost[other]
            gap = max(here - beside, -step / 2)
            value = here - gap / 2 + math.sqrt(0.75 * (step * step - gap * gap)) if gap < step / 2 else here + step
            value = np.float32(max(value, here * (1 + 2e-7)))
            if value < potential[other]:
                potential[other] = ring[direction + 1] = value
                waiting += _file(after, before, other, size + max(bucket, int(value * per_metre)) % BUCKETS)
    return potential, np.inf


@inner
def _extremes(cost: Floats, links: Ints) -> tuple[float, float]:
    """Over the floor. Positive floats sort as their bit patterns do, and a loop over integers is vectorised."""
    bits, least, most = cost.view(np.int32), _INFINITY, np.int32(0)
    for cell in range(len(bits)):
        value = bits[cell]
        least, most = min(least, value if links[cell] else _INFINITY), max(most, value if links[cell] else np.int32(0))
    return float(np.int32(least).view(np.float32)), float(np.int32(most).view(np.float32))


@inner
def _unlink(after: Ints, before: Ints, cell: int) -> None:
    after[before[cell]], before[after[cell]] = after[cell], before[cell]
    after[cell] = before[cell] = cell


@inner
def _file(after: Ints, before: Ints, cell: Any, bucket: Any) -> int:
    """Move a cell to the end of a bucket. Returns 1 if it was in none."""
    cell, bucket = np.uint32(cell), np.uint32(bucket)
    new = after[cell] == cell
    _unlink(after, before, cell)
    after[before[bucket]], before[cell] = cell, before[bucket]
    after[cell], before[bucket] = bucket, cell
    return int(new)


@kernel
def ways_down(width: int, links: Ints, potential: Floats) -> Ints:
    """The way from each cell. A potential of zero or less marks the goal."""
    ways, end = np.full(len(links), NOWHERE, np.uint16), len(links) - width
    for start in range(width, end, STRETCH):
        here, reached = potential[start : min(start + STRETCH, end)], False
        for n in range(len(here)):
            reached |= here[n] < np.inf
        if reached:
            _fill_ways(width, links[start:], potential[start - width :], ways[start : start + len(here)])
    return ways


@inner
def _fill_ways(width: int, links: Ints, potential: Floats, ways: Ints) -> None:
    """`potential` starts a row before the others. All is worked out and then chosen, so that it is vectorised."""
    for cell in range(len(ways)):
        here, steps = potential[np.uint64(width + cell)], links[cell]
        drops = (
            _drop(width, potential, cell, steps, 0),
            _drop(width, potential, cell, steps, 1),
            _drop(width, potential, cell, steps, 2),
            _drop(width, potential, cell, steps, 3),
            _drop(width, potential, cell, steps, 4),
            _drop(width, potential, cell, steps, 5),
        )
        best, ahead, left, right, behind = np.int32(0), drops[0], drops[1], drops[5], drops[2] - drops[4]
        for direction in range(1, 6):
            drops = drops[1], drops[2], drops[3], drops[4], drops[5], drops[0]
            steeper = drops[0] > ahead
            best, ahead = np.int32(direction) if steeper else best, drops[0] if steeper else ahead
            left, right = drops[1] if steeper else left, drops[5] if steeper else right
            behind = drops[2] - drops[4] if steeper else behind
        # Where the potential is smooth, a centred difference bows less.
        centred = (left - right + behind) / 2 if abs(behind - (left - right)) < ahead / 2 else np.float64(left - right)
        # On a plane, left + right = ahead; that stands in for a side that a wall hides.
        one_sided = max(0, 2 * left - ahead) - max(0, 2 * right - ahead)
        sideways = centred if min(left, right) > -np.inf else one_sided
        slope = min(0.6, max(-0.6, sideways / (math.sqrt(3) * ahead)))
        angle = slope / (1 + slope * slope * 0.31)  # the arctangent, to 0.1 degrees
        way = best | RIGHT * (right > 0) | LEFT * (left > 0) | np.int32(angle / TURN + STRAIGHT + 0.5) << 5
        ways[cell] = GOAL if here <= 0 else way if (here < np.inf) & (ahead > 0) else NOWHERE


@inner
def _drop(width: int, potential: Floats, cell: int, steps: int, direction: int) -> Any:
    fall = potential[np.uint64(width + cell)] - potential[np.uint64(neighbour(width, width + cell, direction))]
    return fall if steps >> direction & 1 else np.float32(-np.inf)


def angles(ways: Ints) -> Floats:
    """The direction of the shortest path in radians; NaN at the goal, or where there is no path."""
    return np.where(ways < NOWHERE, (ways & 7) * (math.pi / 3) + ((ways >> 5).astype(int) - STRAIGHT) * TURN, np.nan)


def ways_along(angle: Floats) -> Ints:
    """The ways of people who simply keep a heading."""
    direction = np.rint(angle / (math.pi / 3)).astype(int)
    turn = np.rint((angle - direction * math.pi / 3) / TURN).astype(int) + STRAIGHT
    return np.asarray(direction % 6 | RIGHT | LEFT | turn << 5, np.uint16)


@inner
def sector_of(way: int) -> int:
    """The nearest of twelve headings."""
    turn = (way >> 5) - STRAIGHT
    sector = 2 * (way & 7) + (turn > 30) - (turn < -30)
    return sector if sector >= 0 else 11
