"""Where the members' people are and which way they go, blurred; and what that adds to the cost of a route.

A load is (3, cell): persons/m2, and the same times the two parts of their velocity over their free speed.
"""

import math

import numpy as np

from config.jit import inner, kernel
from prediction.arrays import Floats, Ints, Records
from prediction.floor.hexagons import SPACING, neighbour
from prediction.floor.sight import HEADING
from prediction.member import STALLED, STAYING, WALKING
from prediction.potential import NOWHERE, sector_of

CROWD_COST = 0.2  # extra cost of a metre for each person/m2 there
STALL_COST = 0.6  # and again for each who stands; twice that for each who comes the other way
PASSED = 0.15  # the cost that is overlooked, as a lone person is passed, not walked round


@kernel
def weigh(people: Records, load: Floats, users: Floats) -> tuple[int, int]:
    """Add each person to their cell's load, and count the walkers on each route.

    Returns how many are on the floor, and how many of them are held up.
    """
    present = stalled = 0
    for person in people:
        if person.state <= STAYING:
            cell, sector, share = np.uint64(person.cell), np.uint64(person.sector), min(1, person.pace / person.speed)
            load[0, cell] += 1
            load[1, cell] += share * HEADING[sector, 0]
            load[2, cell] += share * HEADING[sector, 1]
            held_up = (person.state == WALKING) & (share < STALLED)
            users[person.route] += (person.state == WALKING) + 4 * held_up
            present, stalled = present + 1, stalled + held_up
    return present, stalled


def carried_for(deviation: float) -> np.float32:
    """The share c that each sweep of the blur carries on, from deviation^2 = 3 SPACING^2 c / (1 - c)^2."""
    half = 1.5 * (SPACING / deviation) ** 2
    return np.float32(1 + half - math.sqrt(half * (2 + half)))


@kernel
def blur(width: int, links: Ints, load: Floats, carried: np.float32) -> None:
    """Smooth to and fro along the three axes, never through a wall.

    The weights must fall steadily with distance. Under a sum over a disc, floor in the middle of a narrow stream is no
    dearer than floor beside it, and a crowd draws itself together into files.
    """
    floor = np.ones(len(links), np.float32)  # blurred alike, to make up for what the walls cut off
    layers = floor, load[0], load[1], load[2]
    for direction in range(6):
        if direction % 3:
            for layer in layers:
                _sweep_across_rows(width, links, layer, direction, carried)
        else:
            _sweep_along_rows(links, layers, direction, carried)
    for part in range(3):
        for cell in range(len(links)):
            load[part, cell] /= floor[cell]


@inner
def _mixed(own: np.float32, before: np.float32, steps: int, bit: np.uint8, carried: np.float32) -> np.float32:
    """Chosen by weights and not by branches, so that it is vectorised. Off the floor, it is `own`."""
    kept = np.float32(1) - carried * np.float32(steps != 0)
    return kept * own + carried * np.float32(np.uint8(steps & bit) != 0) * before


@inner
def _sweep_across_rows(width: int, links: Ints, layer: Floats, direction: int, carried: np.float32) -> None:
    """A row takes only from the row before, so its cells are done together."""
    back, length, bit = neighbour(width, 0, direction), width - 1, np.uint8(1 << direction)
    rows = len(links) // length
    for n in range(2, rows - 2):
        start = length * (n if direction >= 3 else rows - 1 - n)
        row, before, steps = layer[start : start + length], layer[start + back :], links[start:]
        for cell in range(len(row)):
            row[cell] = _mixed(row[cell], before[cell], steps[cell], bit, carried)


@inner
def _sweep_along_rows(links: Ints, layers: tuple[Floats, ...], direction: int, carried: np.float32) -> None:
    """Each cell waits for the one before, so the four layers are done together."""
    a = b = c = d = np.float32(0)
    bit = np.uint8(1 << direction)
    for n in range(len(links)):
        cell = np.uint64(n if direction >= 3 else len(links) - 1 - n)
        steps = links[cell]
        layers[0][cell] = a = _mixed(layers[0][cell], a, steps, bit, carried)
        layers[1][cell] = b = _mixed(layers[1][cell], b, steps, bit, carried)
        layers[2][cell] = c = _mixed(layers[2][cell], c, steps, bit, carried)
        layers[3][cell] = d = _mixed(layers[3][cell], d, steps, bit, carried)


@inner
def blend(usual: Floats, counts: Floats, area: np.float32, weight: np.float32) -> float:
    """Move `usual` by `weight` of the way to `counts / area`. Returns the largest change."""
    largest = np.int32(0)  # as a bit pattern, which sorts alike and is vectorised
    for n in range(len(usual)):
        change = (counts[n] / area - usual[n]) * weight
        usual[n] += change
        largest = max(largest, np.float32(abs(change)).view(np.int32))
    return np.int32(largest).view(np.float32)  # type: ignore[return-value]


@kernel
def cost_under(load: Floats, ways: Ints, empty: Floats) -> Floats:
    """People who go the route's own way at full speed add least, those who stand more, and oncoming ones most."""
    cost = empty.copy()
    for cell in range(len(cost)):
        people, along = load[0, cell], 0.0
        if (CROWD_COST + 2 * STALL_COST) * people > PASSED:
            if ways[cell] < NOWHERE:
                sector = np.uint64(sector_of(ways[cell]))
                along = load[1, cell] * HEADING[sector, 0] + load[2, cell] * HEADING[sector, 1]
            cost[cell] += max(0, CROWD_COST * people + STALL_COST * (people - along) - PASSED)
    return cost
