"""The rules of walking that hold in every model: how fast, who waits for whom, lanes, and room to come in."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from config.jit import part
from prediction.behaviour import decide, is_idle
from prediction.floor.flights import speed_on
from prediction.floor.hexagons import neighbour
from prediction.floor.lines import NONE
from prediction.floor.sight import AHEAD, HEADING, STEP_BIT, count_bits
from prediction.guide import Guide
from prediction.logbook import Logbook, note
from prediction.member import STANDING, STAYING, Member
from prediction.potential import GOAL
from prediction.site import Ground
from prediction.speed_law import quick_share

MEMORY = 0.5  # the weight of the newest look in the density that sets a person's speed
HURRY = 0.7  # share of their free speed that people keep in a door that stands idle
CREEP = 0.08  # m/s under which a person counts as stuck
RELIEF = 1.0  # persons/m2 less ahead than behind that are worth a step to someone who is staying
WAKE = 0.1  # the weight of the newest passer in a cell's usual heading
CARRIED = 1.4  # how strongly a crowd turns a person towards that heading


@part
def second_by_second(
    walk: Callable[[Ground, Guide, Member, Any, float, float], None],
    ground: Ground,
    guide: Guide,
    member: Member,
    bodies: Any,
    start: float,
    end: float,
    logbook: Logbook,
) -> None:
    """People decide before each second, `walk` moves the model's `bodies`, and the logbook notes the result.

    Called from a kernel, this holds no GIL from `start` to `end`, and so never waits for the server's other threads.
    """
    while start < end:
        second = math.floor(start) + 1
        if start == second - 1:
            decide(ground, guide, member, start)
        stop = min(float(second), end)
        walk(ground, guide, member, bodies, start, stop)
        if stop == second:
            note(logbook, member.people, second)
        start = stop


@part
def sense(person: Any, density: float) -> None:
    person.crowding += MEMORY * (density - person.crowding)


@part
def velocity(ground: Ground, member: Member, person: Any, around: Any, density: float, felt: float) -> float:
    """The speed law at the density `felt`. Nobody walks into a `density` ahead that is past the jam density."""
    patch = np.uint64(ground.patch[np.uint64(person.cell)])
    room = member.room[patch]
    if density * room >= 1:
        return 0.0
    share = quick_share(felt, member.gamma, room)
    stream = member.streams[patch]
    if stream.trust:
        space = 1 / (felt + 1e-3)
        share += stream.trust * (min(1.0, stream.speed * math.sqrt(space), stream.flow * space) - share)
    if around.approach != NONE and is_idle(member, around.approach, person.due):
        share = max(share, HURRY)
    if around.flight != NONE:
        return speed_on(member.flights[np.uint64(around.flight)], HEADING[person.sector], person.speed, share)
    return person.speed * share  # type: ignore[no-any-return]


@part
def may_come_in(ground: Ground, member: Member, person: Any, density: float) -> bool:
    return bool(density * member.room[ground.patch[person.cell]] < 1)


@part
def roomier(ground: Ground, guide: Guide, person: Any, near: int, least: float) -> int:
    """The free cell of their attraction that someone would move to, so that later comers find a place; or NONE.

    It lies towards at least `least` persons/m2 less than they leave behind.
    """
    around, width = ground.surroundings[ground.record[person.cell]], ground.lattice.width
    near &= around.visible
    best, gain = NONE, least
    for direction in range(6):
        cell = neighbour(width, person.cell, direction)
        free = ground.links[person.cell] >> direction & 1 and not near >> STEP_BIT[direction] & 1
        if free and guide.ways[person.target, cell] == GOAL and around.passage[direction] == NONE:
            on, back = 2 * direction, (2 * direction + 6) % 12
            relief = count_bits(near & AHEAD[back]) / around.area[back] - count_bits(near & AHEAD[on]) / around.area[on]
            if relief > gain:
                best, gain = cell, relief
    return best


@part
def leave_wake(member: Member, person: Any, x: float, y: float) -> None:
    """Note in a person's cell that they left it heading along the unit vector (x, y)."""
    wake = member.wake[np.uint64(person.cell)]
    wake[0] += WAKE * (x - wake[0])
    wake[1] += WAKE * (y - wake[1])


@part
def veer(member: Member, person: Any, x: float, y: float) -> float:
    """In a crowd, people go with those who go their way: the metres to the left for each metre along (x, y)."""
    wake = member.wake[np.uint64(person.cell)]
    return CARRIED * min(1.0, person.crowding) * (x * wake[1] - y * wake[0]) * (x * wake[0] + y * wake[1] > 0)  # type: ignore[no-any-return]


@part
def oncoming(member: Member, person: Any, cell: int) -> float:
    """How far those who pass through a cell go against a person's heading, from 0 to 1."""
    wake, heading = member.wake[np.uint64(cell)], HEADING[np.uint64(person.sector)]
    return max(0.0, -wake[0] * heading[0] - wake[1] * heading[1])


@part
def queues_with(guide: Guide, person: Any, other: Any) -> bool:
    """Whether `other` is ahead in the same queue. This is an order, so no two people can wait for each other."""
    if other.state == STANDING or (other.state == STAYING and other.target != person.target):
        return False
    if other.route != person.route and (other.sector - person.sector + 1) % 12 > 2:
        return False
    potential = guide.potential[np.uint64(person.route)]
    return bool(potential[np.uint64(other.cell)] < potential[np.uint64(person.cell)])
