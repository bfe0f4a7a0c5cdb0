"""`grid`: a potential-field automaton on hexagonal cells, with direction correction (Hartmann, US 9,058,570).

A person looks at the neighbour of least target potential and the two beside it, and steps to the free one with the
least sum of target, obstacle and particle potentials and of `|N + n|`, where n is the step's deviation at right angles
to the shortest path and N the sum of past deviations. With nobody in sight, the deviation alone decides.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from config.jit import inner, part, prefetch
from prediction.arrays import Floats, Ints, Records, joined
from prediction.behaviour import RETRY, arrive, go_through, may_pass
from prediction.floor.hexagons import SPACING, neighbour
from prediction.floor.lines import NONE
from prediction.floor.sight import (
    AHEAD,
    ALL,
    BIT,
    HEADING,
    STEP_BIT,
    XY,
    cell_of_bit,
    count_bits,
    lowest_bit,
    mask,
    nearest_free,
    no_one,
    toggle,
    window,
)
from prediction.guide import Guide
from prediction.logbook import Logbook
from prediction.member import STAYING, WAITING, WALKING, Member, draw
from prediction.models.walking import (
    CREEP,
    RELIEF,
    leave_wake,
    may_come_in,
    oncoming,
    queues_with,
    roomier,
    second_by_second,
    sense,
    veer,
)
from prediction.models.walking import velocity as walking_speed
from prediction.potential import GOAL, LEFT, NOWHERE, RIGHT, STRAIGHT, TURN, sector_of
from prediction.site import Ground, Site

TICK = 0.25  # s that one person may run ahead of another
BATCH = 512  # people who are dealt with together, to stay in the cache
CACHED_CELLS = 120_000  # of a floor that the processor's cache holds
FORESIGHT = 6  # turns that it takes for something to come from memory
LONGEST_WAIT = 0.5  # s after which a slow person looks again
# Most of a great queue stands for tens of seconds between steps, and would otherwise take most of the time.
DOZES_AFTER = 4.0  # s without a step, after which someone in a jam looks less and less often:
DOZE, LONGEST_DOZE = 0.25, 3.0  # the wait for each further second, and at most
MOST_DRIFT = SPACING  # m: a detour round a crowd is not paid back later
PATIENCE = 3  # waits after which they squeeze past those who are not in their queue
SQUEEZE = 1.0  # s that such a step takes

# Potentials, in metres of deviation.
PULL = 0.1  # for each metre of target potential
TOUCHING = 0.4  # for each person next to the cell
IN_THE_WAY = 0.16  # for each person in the two steps beyond it
WALL = 0.27  # at a wall, fading to none at WALL_REACH
WALL_REACH = 0.35  # m
ONCOMING = 1.1  # on the track of people going the other way
FORGIVEN = 0.3  # share of the sum of deviations that each step in a crowd drops

_STEP = SPACING * HEADING[::2]
_NEXT_TO = np.array([mask(np.abs(np.hypot(*(XY - step).T) - SPACING) < 0.01) for step in _STEP])
_BEYOND = np.array([mask((np.hypot(*(XY - 2 * step).T) < 1.1 * SPACING) & (np.hypot(*XY.T) > 0.4)) for step in _STEP])
# By a way's angle and a choice of right, straight on or left: the step's angle from the shortest path.
_ANGLE = np.arange(-1, 2) * math.pi / 3 - (np.arange(128)[:, None] - STRAIGHT) * TURN
_PROGRESS = (SPACING * np.cos(_ANGLE)).astype(np.float32)
_DEVIATION = (SPACING * np.sin(_ANGLE)).astype(np.float32)
_DIRECTION = (np.arange(8)[:, None] + np.arange(-1, 2)) % 6
_CHOICE = ((np.arange(6) - np.arange(8)[:, None] + 1) % 6).astype(np.uint8)  # the other way round; over 2 for none
_BEARING = np.arange(8)[:, None] * math.pi / 3 + (np.arange(128) - STRAIGHT) * TURN
_FORWARD = np.stack([np.cos(_BEARING), np.sin(_BEARING)], -1).astype(np.float32)
_SIDE = np.array([RIGHT, 0, LEFT])

GAIT = np.dtype(
    [
        ("owed", "f4"),  # m of the last step still to be walked at `due`
        ("stride", "f4"),  # m, its progress along the shortest path
        ("velocity", "f4"),  # m/s at which it is being walked
        ("drift", "f4"),  # m, the sum of past deviations
        ("behind", "i4"),  # the cell that it came from
        ("stuck", "i4"),  # waits in a row
        ("still", "f4"),  # s waited since the last step
    ]
)


class Cells(NamedTuple):
    occupied: Ints
    who: Ints  # the person in each occupied cell
    gaits: Records  # of each person
    turns: Ints  # room to list a batch of people


class Walkers:
    def __init__(self, site: Site, member: Member, xy: Floats) -> None:
        self._site = site
        size = site.grid.size
        self._cells = Cells(no_one(size), np.zeros(size, np.int32), np.zeros(0, GAIT), np.empty(BATCH, np.uint32))
        self.regroup(member, np.zeros(0, int), xy)

    def regroup(self, member: Member, kept: Ints, xy: Floats) -> None:
        grid, people, gaits = self._site.grid, member.people[len(kept) :], np.zeros(len(xy), GAIT)
        new = np.flatnonzero(people["state"] <= STAYING)
        found = nearest_free(grid.width, self._site.within_gates, self._cells.occupied, people["cell"][new])
        people["state"][new[found == NONE]] = WAITING
        people["cell"][new[found != NONE]] = found[found != NONE]
        gaits["behind"] = people["cell"]
        # A person crosses into the next cell half a step from this one's centre.
        routes, undecided = people["route"].copy(), people["route"] < 0
        routes[undecided] = self._site.nearest_exit(people["cell"][undecided])
        ways = self._site.router.open.ways[routes, people["cell"]]
        (dx, dy), (cos, sin) = (xy - grid.xy.take(people["cell"], 0)).T, _FORWARD[ways & 7, ways >> 5 & 127].T
        gaits["owed"] = np.clip(SPACING / 2 - dx * cos - dy * sin, 0, SPACING)
        gaits["drift"] = np.clip(dx * sin - dy * cos, -MOST_DRIFT, MOST_DRIFT)
        self._member, self._cells = member, self._cells._replace(gaits=joined(self._cells.gaits.take(kept), gaits))
        present = np.flatnonzero(member.people["state"] <= STAYING)
        self._cells.who[member.people["cell"][present]] = present

    def walk(self, guide: Guide, start: float, end: float, logbook: Logbook) -> None:
        _walk_seconds(self._site.ground, guide, self._member, self._cells, start, end, logbook)

    def positions(self, people: Ints, now: float) -> Floats:
        person, gait, xy = self._member.people[people], self._cells.gaits[people], self._site.grid.xy
        to_go = gait["owed"] + gait["velocity"] * np.clip(person["due"] - now, 0, SQUEEZE)
        back = np.minimum(1, to_go / np.maximum(gait["stride"], 0.01))[:, None]
        return xy[person["cell"]] * (1 - back) + xy[gait["behind"]] * back  # type: ignore[no-any-return]


@inner
def _walk_seconds(
    ground: Ground, guide: Guide, member: Member, cells: Cells, start: float, end: float, logbook: Logbook
) -> None:
    second_by_second(_walk, ground, guide, member, cells, start, end, logbook)


@part
def _walk(ground: Ground, guide: Guide, member: Member, cells: Cells, start: float, end: float) -> None:
    """Those who are due are listed in `turns` without a branch, as the processor would often guess one wrongly."""
    turns, large = cells.turns, ground.lattice.cells > CACHED_CELLS
    while start < end:
        start = min(start + TICK, end)
        for first in range(0, len(member.people), len(turns)):
            count = 0
            for number in range(first, min(first + len(turns), len(member.people))):
                turns[np.uint64(count)] = number
                count += member.people[np.uint64(number)].due < start
            while count:
                listed, count = count, 0
                for turn in range(listed):
                    if large:
                        _fetch(ground, guide, member, cells, turns[np.uint64(min(turn + FORESIGHT, listed - 1))])
                    number = turns[turn]
                    person = member.people[number]
                    if person.state == WALKING:
                        _stride(ground, guide, member, cells, number)
                    elif person.state == WAITING:
                        _come_in(ground, guide, member, cells, number)
                    elif person.state == STAYING:
                        _settle(ground, guide, member, cells, number)
                    else:
                        person.state = WALKING
                    turns[np.uint64(count)] = number
                    count += person.due < start


@part
def _fetch(ground: Ground, guide: Guide, member: Member, cells: Cells, number: int) -> None:
    """A large floor does not fit the cache, and waiting for memory would take longer than the walking."""
    person, width = member.people[number], ground.lattice.width
    prefetch(cells.gaits, number)
    prefetch(ground.record, person.cell)
    prefetch(ground.patch, person.cell)
    for cell in (person.cell - width, person.cell + 0, person.cell + width):
        prefetch(guide.ways[np.uint64(person.route)], cell)
        prefetch(member.wake, cell)
        prefetch(cells.who, cell)


@inner
def _stride(ground: Ground, guide: Guide, member: Member, cells: Cells, number: int) -> None:
    """Sense the crowd ahead, take a step if the last one is walked, and walk on."""
    person, gait = member.people[number], cells.gaits[number]
    cell, now, width = np.uint64(person.cell), person.due, ground.lattice.width
    way: Any = np.int64(guide.ways[np.uint64(person.route), cell])
    if way == GOAL:
        arrive(ground, member, person)
        if person.state > STAYING:
            toggle(cells.occupied, person.cell)
        return
    around = ground.surroundings[np.uint64(ground.record[cell])]
    if now < person.until:
        if ground.links[cell] == 63:
            way = np.int64(person.way)
        else:
            person.until = 0
    if way == NOWHERE:
        person.due += LONGEST_WAIT
        person.pace = 0
        return

    sector = np.uint64(sector_of(way))
    near = window(cells.occupied, width, person.cell) & around.visible
    density = count_bits(near & AHEAD[sector]) / around.area[sector]
    person.sector = sector
    sense(person, density)
    velocity = walking_speed(ground, member, person, around, density, person.crowding)
    wait = RETRY if velocity else min(max(LONGEST_WAIT, DOZE * (gait.still - DOZES_AFTER)), LONGEST_DOZE)

    if velocity > 0 and gait.owed <= 0:
        if near:
            x, y = _FORWARD[way & 7, way >> 5, 0], _FORWARD[way & 7, way >> 5, 1]
            gait.drift -= FORGIVEN * min(1, person.crowding) * gait.drift + SPACING * veer(member, person, x, y)
        choice = _choose(ground, member, cells, number, way, near, around)
        if choice == NONE:
            velocity = 0.0
        else:
            _step(ground, member, cells, number, way, choice, around)
            if now >= person.until:
                onward = guide.ways[np.uint64(person.route), np.uint64(person.cell)]
                _charge_the_bend(gait, _DIRECTION[way & 7, np.uint64(choice)], onward)
    if velocity > 0:
        wait = min(gait.owed / velocity, LONGEST_WAIT)
        gait.owed = gait.owed - velocity * wait if wait == LONGEST_WAIT else 0
    gait.velocity = velocity
    person.due = now + wait
    person.pace += min(1, 0.5 * wait) * (velocity - person.pace)
    gait.still += wait
    gait.stuck = gait.stuck + 1 if velocity < CREEP else 0
    if gait.stuck >= PATIENCE and np.uint64(person.cell) == cell:
        gait.stuck = 0
        _squeeze(ground, guide, member, cells, number, way, near, around)


@inner
def _choose(ground: Ground, member: Member, cells: Cells, number: int, way: int, near: int, around: Any) -> int:
    """The step of least total potential: 0, 1 or 2 for right, straight on or left; NONE if all are barred."""
    person, drift, angle = member.people[number], cells.gaits[number].drift, np.uint64(way >> 5)
    pull = PULL if near else 0.0
    hemmed = around.visible != ALL or around.approach != NONE
    best, least = NONE, np.inf
    for choice in range(3):
        direction: Any = np.uint64(_DIRECTION[way & 7, choice])
        beyond = neighbour(ground.lattice.width, person.cell, direction)
        total = (
            abs(drift + _DEVIATION[angle, choice])
            - pull * _PROGRESS[angle, choice]
            + TOUCHING * count_bits(near & _NEXT_TO[direction])
            + IN_THE_WAY * count_bits(near & _BEYOND[direction])
            + ONCOMING * oncoming(member, person, beyond)
        )
        barred = (near >> STEP_BIT[direction] & 1) | (way & _SIDE[choice] != _SIDE[choice])
        if hemmed:
            total += WALL * max(0, 1 - around.clearance[direction] * (1 / WALL_REACH))
            if around.passage[direction] != NONE and not may_pass(member, around.passage[direction], person.due):
                barred = 1
        total += 1e9 * barred
        best = choice if total < least else best
        least = min(total, least)
    return best if least < 1e8 else NONE


@inner
def _step(ground: Ground, member: Member, cells: Cells, number: int, way: int, choice: int, around: Any) -> None:
    """Take a step. It is charged by its progress along the shortest path, so a zigzag costs no speed."""
    person, gait, angle = member.people[number], cells.gaits[number], np.uint64(way >> 5)
    direction: Any = np.uint64(_DIRECTION[way & 7, np.uint64(choice)])
    if around.passage[direction] != NONE:
        go_through(member, around.passage[direction], person.due)
    leave_wake(member, person, _FORWARD[way & 7, angle, 0], _FORWARD[way & 7, angle, 1])
    _move(cells, person, number, neighbour(ground.lattice.width, person.cell, direction))
    gait.drift = min(MOST_DRIFT, max(-MOST_DRIFT, gait.drift + _DEVIATION[angle, np.uint64(choice)]))
    gait.owed = gait.stride = max(_PROGRESS[angle, np.uint64(choice)], 0.3 * SPACING)


@inner
def _charge_the_bend(gait: Any, direction: int, onward: int) -> None:
    """Paths converge on a small target and between walls, so a step is charged by the ways at both its ends."""
    choice = _CHOICE[onward & 7, np.uint64(direction)]
    if onward < NOWHERE and choice < 3:
        gait.owed = gait.stride = (gait.stride + max(_PROGRESS[onward >> 5, choice], 0.3 * SPACING)) / 2


@inner
def _move(cells: Cells, person: Any, number: int, cell: int) -> None:
    toggle(cells.occupied, person.cell)
    toggle(cells.occupied, cell)
    cells.gaits[number].behind, cells.gaits[number].still = person.cell, 0
    cells.who[np.uint64(cell)] = number
    person.cell = cell


@inner
def _squeeze(
    ground: Ground, guide: Guide, member: Member, cells: Cells, number: int, way: int, near: int, around: Any
) -> None:
    """Someone held up mostly by people who stand or go another way edges past them, or changes places with one."""
    person, gait, width = member.people[number], cells.gaits[number], ground.lattice.width
    ahead, queue = near & AHEAD[person.sector], 0
    everyone = count_bits(ahead)
    while 3 * queue < 2 * everyone and ahead:
        other = cells.who[np.uint64(cell_of_bit(width, person.cell, lowest_bit(ahead)))]
        queue += queues_with(guide, person, member.people[np.uint64(other)])
        ahead &= ahead - 1
    if 3 * queue >= 2 * everyone:
        gait.stuck = -2 * PATIENCE  # a queue seldom turns into anything else, and looking is slow
        return
    choice = _choose(ground, member, cells, number, way, near, around)
    if choice != NONE:
        _step(ground, member, cells, number, way, choice, around)
    else:
        direction, here = way & 7, person.cell
        passage, there = around.passage[direction], neighbour(width, here, direction)
        if not near >> STEP_BIT[direction] & 1 or queues_with(guide, person, member.people[cells.who[there]]):
            return
        if passage != NONE:
            if not (may_pass(member, passage, person.due) and may_pass(member, passage ^ 1, person.due)):
                return
            go_through(member, passage, person.due)
        other = cells.who[there]
        _move(cells, member.people[other], other, here)
        _move(cells, person, number, there)
        cells.gaits[other].owed = cells.gaits[other].velocity = 0
        gait.stride = SPACING
    gait.owed, gait.velocity = 0, gait.stride / SQUEEZE
    person.due += SQUEEZE - LONGEST_WAIT


@inner
def _come_in(ground: Ground, guide: Guide, member: Member, cells: Cells, number: int) -> None:
    """Step onto the floor in or beside one's cell, if the crowd there leaves room."""
    person, width = member.people[number], ground.lattice.width
    home = person.cell
    around, way = ground.surroundings[ground.record[home]], int(guide.ways[person.route, home])
    person.sector = sector_of(way) if way < NOWHERE else 0
    near = window(cells.occupied, width, home)
    density = count_bits(near & around.visible & AHEAD[person.sector]) / around.area[person.sector]
    if may_come_in(ground, member, person, density):
        for direction in range(-1, 6):
            beside = direction >= 0 and ground.links[home] >> direction & 1 and around.passage[direction] == NONE
            if (beside or direction < 0) and not near >> (STEP_BIT[direction] if beside else BIT[0]) & 1:
                person.cell = cells.gaits[number].behind = neighbour(width, home, direction) if beside else home
                person.state, person.crowding, person.until = WALKING, density, 0
                cells.gaits[number].owed, cells.gaits[number].velocity = SPACING / 2, 0
                cells.who[person.cell] = number
                toggle(cells.occupied, person.cell)
                return
    person.due += 2 * RETRY


@inner
def _settle(ground: Ground, guide: Guide, member: Member, cells: Cells, number: int) -> None:
    """People at an attraction spread over it, so that those who come later find a place."""
    person, gait = member.people[number], cells.gaits[number]
    best = roomier(ground, guide, person, window(cells.occupied, ground.lattice.width, person.cell), RELIEF)
    pause = 0.5 + draw(member)
    gait.owed = gait.velocity = person.pace = 0
    if best != NONE:
        _move(cells, person, number, best)
        gait.stride, gait.velocity = SPACING, SPACING / pause
    person.due += pause if best != NONE else 3 * pause
