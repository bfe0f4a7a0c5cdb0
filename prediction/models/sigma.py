"""`sigma`: stochastic discs, after SigMA.DC (Kirik and others).

Each step, everyone draws one of q directions with the weight

    exp(k_S dS) exp(-k_P F) exp(-k_W (1 - r*/r) [dS > 0]) [r* - d/2 > w]

where dS is the gain towards the target, r* the distance to the first obstacle in a strip of length r, and F the share
of that strip which people cover. Then all move at once.
"""

import math
from typing import NamedTuple

import numpy as np

from config.jit import inner, part
from config.models import SigmaSettings
from prediction.arrays import Floats, Ints
from prediction.floor.lines import NONE, REACH
from prediction.guide import Guide
from prediction.member import Member, draw
from prediction.models.bodies import (
    CIRCLE,
    STRIP_STEP,
    UNIT,
    Discs,
    around_step,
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

PROBE = 0.33  # m over which dS is taken: a free step, so that slow people are no less purposeful
NEGLIGIBLE = 0.02  # a direction that cannot weigh more than this share of the others is not looked at
BLOCKED = 0.4  # a direction is barred if a person leaves less than this share of a step
STRIP_WEIGHT = 0.25  # the strip's share of the floor from which a person takes the density for their speed


class Rules(NamedTuple):
    turns: Ints  # of each direction from the shortest way, the straightest first
    pull: Floats  # exp(k_S dS), over that of the first
    k_w: float
    k_p: float
    margin: float
    friction: float
    options: Floats  # (direction, 3): a person's running sum of weights, the room to step, and the strip's density


def rules_of(settings: SigmaSettings) -> Rules:
    turns = np.rint(np.arange(settings.directions) * CIRCLE / settings.directions).astype(np.int64)
    turns[turns > CIRCLE // 2] -= CIRCLE
    turns = turns[np.argsort(np.abs(turns), kind="stable")]
    pull = np.exp(settings.k_s * PROBE * (UNIT[turns, 0] - 1))
    return Rules(
        turns, pull, settings.k_w, settings.k_p, settings.wall_margin, settings.friction, np.zeros((len(turns), 3))
    )


class Walkers(DiscWalkers):
    def __init__(self, site: Site, member: Member, xy: Floats) -> None:
        self._rules = rules_of(site.venue.models.sigma)
        super().__init__(site, member, xy, site.venue.models.sigma)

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
            _choose(ground, member, discs, rules, number, found, density, dt)
    for number in range(len(member.people)):
        body = discs.bodies[number]
        if body.dx or body.dy:
            found = around_step(ground, discs, number, body.dx, body.dy, 0)
            if _prevails(member, discs, rules, number, found) and not collides(
                guide, member, discs, number, body.dx, body.dy, 0, found
            ):
                step(ground, member, discs, number, body.dx, body.dy)
            body.dx = body.dy = 0


@part
def _choose(
    ground: Ground, member: Member, discs: Discs, rules: Rules, number: int, found: int, density: float, dt: float
) -> None:
    """Draw a direction, and set the step that the person means to take. If every weight is zero, they stay."""
    person, body = member.people[number], discs.bodies[number]
    usual = stride(ground, member, person, body, density, person.crowding, dt)
    if not usual:
        body.owed = 0
        return
    by_wall, radius, length = has_lines(discs.walls, body), discs.diameter / 2, discs.strip_cells * STRIP_STEP
    room = wall_room(discs, person, body) if by_wall else radius
    total, weighed = 0.0, 0
    while weighed < len(rules.turns) and rules.pull[weighed] > NEGLIGIBLE * total:
        angle, option = turned(body.angle, rules.turns[weighed]), rules.options[weighed]
        free = free_way(discs, found, angle)
        barred, wall = free < BLOCKED * usual, REACH
        if by_wall and not barred:
            wall = wall_ahead(discs.walls, body, angle)
            if wall < REACH:
                free = min(free, wall - room - (0 if person.due < body.sideways else rules.margin))
            trial = min(free, usual)
            barred = free <= 0.01 or not clears_walls(discs, body, trial * UNIT[angle, 0], trial * UNIT[angle, 1], room)
        if not barred:
            obstacle, option[2], _ = strip(ground, discs, person.cell, angle)
            obstacle = wall if wall < REACH else max(obstacle, REACH)
            exponent = rules.k_p * min(1.0, option[2] * math.pi * radius * radius)
            if 4 * abs(rules.turns[weighed]) < CIRCLE:
                exponent += rules.k_w * (1 - obstacle / length)
            total += rules.pull[weighed] * (math.exp(-exponent) if exponent else 1.0)
        option[0], option[1] = total, free
        weighed += 1
    if not total:
        earn(body, usual)
        return

    lot, chosen = draw(member) * total, 0
    while chosen < weighed - 1 and rules.options[chosen, 0] <= lot:
        chosen += 1
    angle, option = turned(body.angle, rules.turns[chosen]), rules.options[chosen]
    felt = person.crowding + STRIP_WEIGHT * (option[2] - person.crowding)
    length = stride(ground, member, person, body, density, felt, dt)
    earn(body, length)
    length = min(option[1], lengthened(person, body, length, angle, dt))
    if by_wall and not clears_walls(discs, body, length * UNIT[angle, 0], length * UNIT[angle, 1], room):
        length = min(option[1], usual)
    body.dx, body.dy = length * UNIT[angle, 0], length * UNIT[angle, 1]


@part
def _prevails(member: Member, discs: Discs, rules: Rules, number: int, found: int) -> bool:
    """Settle it with all who want the same place: with the chance `friction` neither moves, and otherwise one does."""
    body = discs.bodies[number]
    for n in range(found):
        near = discs.near[n]
        rival = discs.bodies[near.number]
        after = (near.dx + rival.dx - body.dx) ** 2 + (near.dy + rival.dy - body.dy) ** 2
        if after < min(near.apart, near.dx**2 + near.dy**2) and (rival.dx or rival.dy):
            lot = draw(member)
            if lot < rules.friction or lot >= (1 + rules.friction) / 2:
                rival.dx = rival.dy = 0
            if lot < (1 + rules.friction) / 2:
                return False
    return True
