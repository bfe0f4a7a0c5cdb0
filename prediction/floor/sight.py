"""What a person in a cell senses: the 37 cells within three steps, as the bits of one word.

Bit `8 (r + 3) + q + 3` stands for the cell at (q, r). Counting the people ahead is then a mask and a bit count.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from config.jit import inner, kernel
from prediction.arrays import Floats, Ints, Records
from prediction.floor.doors import Doors
from prediction.floor.flights import Flights
from prediction.floor.grid import Grid
from prediction.floor.hexagons import CELL_AREA, SPACING, STEP_Q, STEP_R, neighbour, offsets
from prediction.floor.lines import NONE

SECTORS = 12  # headings, 30 degrees apart
LEAST_AREA = 0.6  # m2: with less floor ahead than this, one person there would read as a crowd
Q, R, XY = offsets(3 * SPACING + 0.01)
BIT = 8 * (R + 3) + Q + 3
OWN_BIT = 27
EVERY_OTHER_ROW = 0x007F_007F_007F_007F


def mask(chosen: np.ndarray) -> int:
    return int((1 << BIT[chosen & (BIT != OWN_BIT)]).sum())


HEADING = np.column_stack([f(np.arange(SECTORS) * 2 * np.pi / SECTORS) for f in (np.cos, np.sin)])
AHEAD = np.array([mask(XY @ heading > 0.01) for heading in HEADING])
ALL = mask(BIT >= 0)
STEP_BIT = OWN_BIT + 8 * STEP_R + STEP_Q

# One record for each cell near a wall or a door, or on a flight. All other cells share record 0.
SURROUNDINGS = np.dtype(
    [
        ("visible", "i8"),  # the cells that no wall hides
        ("area", "f4", SECTORS),  # m2 of visible floor ahead
        ("clearance", "f4", 6),  # m from each neighbour to the nearest wall
        ("passage", "i4", 6),  # the door passage that each step goes through, or NONE
        ("approach", "i4"),  # the door that is a step or two away, or NONE
        ("flight", "i4"),  # the flight that the cell is on, or NONE
    ],
    align=True,
)


def surroundings(grid: Grid, doors: Doors, flights: Flights) -> tuple[Ints, Records]:
    """The number of each cell's record, and the records."""
    visible = _visible(grid.width, grid.links)
    cells = np.flatnonzero(grid.walkable & ((visible != ALL) | (doors.approach != NONE) | (flights.at != NONE)))
    number = np.zeros(grid.size, np.int32)
    number[cells] = np.arange(1, len(cells) + 1)
    records = np.zeros(len(cells) + 1, SURROUNDINGS)
    records["visible"] = np.append(ALL, visible[cells])
    areas = np.vstack([np.full(len(BIT), CELL_AREA), grid.area[cells[:, None] + Q + R * grid.width]])
    areas *= records["visible"][:, None] >> BIT & 1
    records["area"] = np.maximum(LEAST_AREA, areas @ (AHEAD >> BIT[:, None] & 1))
    records["clearance"] = np.vstack([np.ones(6), grid.clearance[cells[:, None] + STEP_Q + STEP_R * grid.width]])
    records["passage"] = NONE
    records["passage"][number[doors.cell], doors.direction] = doors.passage
    records["approach"] = np.append(NONE, doors.approach[cells])
    records["flight"] = np.append(NONE, flights.at[cells])
    return number, records


@kernel
def _visible(width: int, links: Ints) -> Ints:
    """A cell is visible if a walk of the least possible number of steps leads to it."""
    visible = np.zeros(len(links), np.int64)
    for cell in range(len(links)):
        if links[cell]:
            seen = 1 << OWN_BIT
            for n in range(19):  # the cell and two rings; each reveals its outward neighbours
                if seen >> BIT[n] & 1:
                    ring = max(abs(Q[n]), abs(R[n]), abs(Q[n] + R[n]))
                    open_steps = links[cell + Q[n] + R[n] * width]
                    for direction in range(6):
                        q, r = Q[n] + STEP_Q[direction], R[n] + STEP_R[direction]
                        if open_steps >> direction & 1 and max(abs(q), abs(r), abs(q + r)) > ring:
                            seen |= 1 << (8 * (r + 3) + q + 3)
            visible[cell] = seen & ALL
    return visible


def no_one(cells: int) -> Ints:
    """Empty occupancy. Word w holds the 16 cells from 8 w on, so any run of seven lies within one word."""
    return np.zeros(cells // 8 + 2, np.uint16)


@inner
def toggle(occupied: Ints, cell: int) -> None:
    word, bit = np.uint64(cell) >> np.uint64(3), cell & 7
    occupied[word] ^= 1 << bit
    occupied[word - np.uint64(1)] ^= 1 << (bit + 8)


@inner
def is_set(occupied: Ints, cell: int) -> bool:
    return bool(occupied[cell >> 3] >> (cell & 7) & 1)


@inner
def window(occupied: Ints, width: int, cell: int) -> int:
    start, even, odd = cell - 3 - 3 * width, 0, 0
    for row in range(0, 7, 2):
        even |= occupied[np.uint64((start >> 3) + row * (width >> 3))] << (8 * row)
    for row in range(1, 7, 2):
        odd |= occupied[np.uint64((start >> 3) + row * (width >> 3))] << (8 * row - 8)
    return (even >> (start & 7) & EVERY_OTHER_ROW) | (odd >> (start & 7) & EVERY_OTHER_ROW) << 8


@inner
def cell_of_bit(width: int, cell: int, bit: int) -> int:
    return cell + (bit & 7) - 3 + ((bit >> 3) - 3) * width


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inner
def lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)  # type: ignore[no-any-return]


@kernel
def density_ahead(width: int, number: Ints, records: Records, cells: Ints, sectors: Ints) -> Floats:
    """What each person of a crowd senses ahead. Cells may be shared."""
    count = np.zeros(len(number), np.int32)
    for cell in cells:
        count[cell] += 1
    density = np.zeros(len(cells), np.float32)
    for n in range(len(cells)):
        around = records[number[cells[n]]]
        ahead, people = around.visible & AHEAD[sectors[n]], 0
        while ahead:
            people += count[cell_of_bit(width, cells[n], lowest_bit(ahead))]
            ahead &= ahead - 1
        density[n] = people / around.area[sectors[n]]
    return density


@kernel
def nearest_free(width: int, links: Ints, occupied: Ints, wanted: Ints) -> Ints:
    """Give each person a cell of their own, the fewest steps from the one they want; NONE if their room is full."""
    cells = np.full(len(wanted), NONE, np.int32)
    for n in range(len(wanted)):
        if not is_set(occupied, wanted[n]):
            toggle(occupied, wanted[n])
            cells[n] = wanted[n]
    visited = np.zeros(len(links), np.int32)
    queue = np.empty(len(links), np.int32)
    home = search = head = tail = NONE
    for n in range(len(wanted)):
        if cells[n] != NONE:
            continue
        if wanted[n] != home:  # people on one spot share one search
            home, search, head, tail = wanted[n], n + 1, 0, 1
            queue[0], visited[home] = home, search
        while head < tail and cells[n] == NONE:
            cell = queue[head]
            head += 1
            if not is_set(occupied, cell):
                toggle(occupied, cell)
                cells[n] = cell
            for turn in range(6):
                direction = (home + turn) % 6  # so that a dense crowd is not shifted one way
                other = neighbour(width, cell, direction)
                if links[cell] >> direction & 1 and visited[other] != search:
                    visited[other], queue[tail] = search, other
                    tail += 1
    return cells
