"""`fenix`: discs that try their directions best first, after Fenix+ 3.

A direction's score is the product of four factors from 0 to 1. Their formulas are this project's own:

    exp(-k_way (1 - cos a))            a: the angle from the shortest way
    1 / (1 + k_heading (1 - cos b))    b: the angle from the person's heading
    1 - k_people (1 - p/r)^2           p: the distance to the first person, of the r that can be seen
    1 - k_obstacles (1 - o/r)^2        o: the distance to the first obstacle

A direction that would hit a wall is bent along it. A person takes the best one that meets nobody; if all do, they stay
and turn towards the best.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from config.jit import inner, part
from config.models import FenixSettings
from prediction.arrays import Floats, Ints
from prediction.floor.lines import NONE, REACH, nearest
from prediction.guide import Guide
from prediction.member import Member
from prediction.models.bodies import (
    CIRCLE,
    STRIP_STEP,
    UNIT,
    Discs,
    around_step,
    between,
    clears_walls,
    collides,
    free_way,
    has_lines,
    step,
    strip,
    turned,
    wall_ahead,
    wall_room,
)
from prediction.models.discs import DiscWalkers, close_step, earn, lengthened, look, open_step, stride
from prediction.site import Ground, Site

TURNING = CIRCLE / 2  # half degrees a second that someone turns on the spot
KEEP_RIGHT = 0.99  # of the score of a direction to the left, so that two who meet head on part the same way
SHORTEST = 0.4  # the share of a step under which a person in the way is a collision, and not a reason to close up


class Rules(NamedTuple):
    turns: Ints  # of each direction from the shortest way, the straightest first
    straightness: Floats  # the first factor
    k_heading: float
    k_people: float
    k_obstacles: float
    scores: Floats  # of one person's directions; 0 once tried
    free: Floats  # m to the first touch in each


def rules_of(settings: FenixSettings) -> Rules:
    side = settings.directions // 2
    turns = np.rint((np.arange(settings.directions) - side) * CIRCLE / 4 / side).astype(np.int64)
    turns = turns[np.argsort(np.abs(turns), kind="stable")]
    straightness = np.exp(-settings.k_way * (1 - UNIT[turns, 0])) * np.where(turns > 0, KEEP_RIGHT, 1)
    return Rules(
        turns, straightness, settings.k_heading, settings.k_people, settings.k_obstacles, *np.zeros((2, len(turns)))
    )


class Walkers(DiscWalkers):
    def __init__(self, site: Site, member: Member, xy: Floats) -> None:
        self._rules = rules_of(site.venue.models.fenix)
        super().__init__(site, member, xy, site.venue.models.fenix)

    def move(self, guide: Guide, start: float, dt: float, steps: int) -> None:
        _walk(self._site.ground, guide, self._member, self._discs, self._rules, start, dt, steps)


@inner
def _walk(
    ground: Ground, guide: Guide, member: Member, discs: Discs, rules: Rules, start: float, dt: float, steps: int
) -> None:
    for n in range(steps):
        open_step(ground, guide, member, discs, start + n * dt, dt)
        _move(ground, guide, member, discs, rules, start + n * dt, dt)
        close_step(member, discs, dt)


@part
def _move(ground: Ground, guide: Guide, member: Member, discs: Discs, rules: Rules, now: float, dt: float) -> None:
    for number in range(len(member.people)):
        found, density = look(ground, guide, member, discs, number, now, dt)
        if found != NONE:
            person, body = member.people[number], discs.bodies[number]
            length = stride(ground, member, person, body, density, person.crowding, dt)
            earn(body, length)
            if length:
                _try_in_order(ground, guide, member, discs, rules, number, found, length, dt)


@part
def _try_in_order(
    ground: Ground,
    guide: Guide,
    member: Member,
    discs: Discs,
    rules: Rules,
    number: int,
    found: int,
    usual: float,
    dt: float,
) -> None:
    """No score is above its first factor, so a direction is scored only once that could beat the best so far."""
    person, body = member.people[number], discs.bodies[number]
    by_wall = has_lines(discs.walls, body)
    room = wall_room(discs, person, body) if by_wall else 0.0
    first, scored = NONE, 0
    for _ in range(len(rules.turns)):
        best, highest = 0, 0.0
        for n in range(len(rules.turns)):
            if n == scored:
                if rules.straightness[n] <= highest:
                    break
                angle = turned(body.angle, rules.turns[n])
                rules.free[n] = free = free_way(discs, found, angle)
                rules.scores[n] = rules.straightness[n] * _factors(
                    ground, discs, rules, person, body, angle, free, by_wall
                )
                scored += 1
            best, highest = n if rules.scores[n] > highest else best, max(highest, rules.scores[n])
        if not highest:
            break
        angle = turned(body.angle, rules.turns[best])
        rules.scores[best], first = 0, best if first == NONE else first
        length = min(rules.free[best], lengthened(person, body, usual, angle, dt))
        if length < SHORTEST * usual:
            continue
        dx, dy = length * UNIT[angle, 0], length * UNIT[angle, 1]
        if by_wall and not clears_walls(discs, body, dx, dy, room):
            dx, dy = _bent(discs, body, angle, length, room)
            if not ((dx or dy) and clears_walls(discs, body, dx, dy, room)):
                continue
        if not collides(guide, member, discs, number, dx, dy, found, around_step(ground, discs, number, dx, dy, found)):
            if step(ground, member, discs, number, dx, dy):
                body.facing = angle
                return
            break
    if first != NONE:
        turn = between(body.facing, turned(body.angle, rules.turns[first]))
        body.facing = turned(body.facing, int(max(-TURNING * dt, min(TURNING * dt, turn))))


@part
def _factors(
    ground: Ground, discs: Discs, rules: Rules, person: Any, body: Any, angle: int, free: float, by_wall: bool
) -> float:
    """The product of the factors for the heading, for people and for obstacles."""
    obstacle, _, other = strip(ground, discs, person.cell, angle)
    wall = wall_ahead(discs.walls, body, angle) if by_wall else REACH
    obstacle = wall if wall < REACH else max(obstacle, REACH)
    other = min(free, max(other, 2 * STRIP_STEP))  # nearer than that, the cells are too coarse
    per_sight = 1 / (discs.strip_cells * STRIP_STEP)
    people = 1 - rules.k_people * (1 - other * per_sight) ** 2
    obstacles = 1 - rules.k_obstacles * (1 - obstacle * per_sight) ** 2
    return people * obstacles / (1 + rules.k_heading * (1 - UNIT[turned(angle, -body.facing), 0]))  # type: ignore[no-any-return]


@part
def _bent(discs: Discs, body: Any, angle: int, length: float, room: float) -> tuple[float, float]:
    """A step that would come too near a wall, turned to run along it, or cut short if it meets it square on."""
    ex, ey = UNIT[angle, 0], UNIT[angle, 1]
    ahead = min(length, wall_ahead(discs.walls, body, angle) / 2)
    x, y = body.x + ahead * ex, body.y + ahead * ey
    distance, wall_x, wall_y = nearest(discs.walls, x, y)
    if not 0 < distance < REACH:
        return 0.0, 0.0
    out_x, out_y = (x - wall_x) / distance, (y - wall_y) / distance
    along = ey * out_x - ex * out_y
    if abs(along) < 0.2:
        ahead = min(length, distance + ahead - room - 0.01)
        return (ahead * ex, ahead * ey) if ahead > SHORTEST * length else (0.0, 0.0)
    outwards = max(-length / 2, min(length / 2, room + 0.005 - (body.x - wall_x) * out_x - (body.y - wall_y) * out_y))
    along = math.copysign(math.sqrt(length * length - outwards * outwards), along)
    return outwards * out_x - along * out_y, outwards * out_y + along * out_x
