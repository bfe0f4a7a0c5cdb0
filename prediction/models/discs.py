"""What `sigma` and `fenix` have in common: everything in a step but the choice of a direction.

All people step at the same moments. Between `open_step` and `close_step`, a model has each one `look` and moves them.
"""

import math
from typing import Any

import numpy as np

from config.jit import kernel, part
from config.models import DiscSettings
from prediction.arrays import Floats, Ints, Records
from prediction.behaviour import RETRY, arrive
from prediction.floor.hexagons import SPACING, cell_at, centre, neighbour
from prediction.floor.lines import NONE, crossing
from prediction.floor.sight import AHEAD, ALL, OWN_BIT, XY, mask, nearest_free, no_one, window
from prediction.guide import Guide
from prediction.logbook import Logbook
from prediction.member import STANDING, STAYING, WAITING, WALKING, Member, draw
from prediction.models.bodies import (
    BODY,
    CIRCLE,
    LONGEST_STEP,
    MOST_NEAR,
    NEAR,
    STRIP_STEP,
    UNIT,
    Discs,
    apart,
    around_step,
    between,
    change_places,
    clears_walls,
    collides,
    file,
    gather,
    step,
    turned,
    unfile,
    wall_room,
)
from prediction.models.walking import (
    CREEP,
    RELIEF,
    may_come_in,
    oncoming,
    queues_with,
    roomier,
    second_by_second,
    sense,
    veer,
    velocity,
)
from prediction.potential import GOAL, NOWHERE, STRAIGHT, sector_of
from prediction.site import Ground, Site

MOST_IN_A_CELL = 2  # at the start; further people on one spot are put in the nearest empty cells
MOST_OWED = 2.0  # steps' worth of way that someone who was hindered may make good at once
BRISK = 1.2  # times their free speed, at most, while they do
SLANT = 0.7  # the cosine up to which a slanting step is lengthened, so that it costs no speed
RECALL = 0.5  # s over which a person's headway is averaged
WITHIN_REACH = 0.7  # m within which two people can change places
SQUEEZING = 1.5  # s for which someone who is stuck turns sideways
SQUEEZE = 0.3  # m/s at which they then move at least
GIVE_WAY = 50  # half degrees by which people turn off the track of those going the other way
GO_ALONG = 80  # half degrees by which they turn with their own stream, for each unit of `veer`
RETURN = 260  # half degrees by which people aim back to their line, for each metre off it
MOST_DRIFT = 0.2  # m
LET_IN = -1.5  # persons/m2 of relief: to let someone in, people also move to where it is a little fuller
SHUFFLE = 0.5  # m/s at which people at an attraction make room

_EDGING = np.array([0, 70, -70, 130, -130])
_TOUCHING = mask(np.hypot(*XY.T) < 1.8 * SPACING) | 1 << OWN_BIT


class DiscWalkers:
    """A model adds `move`, which takes everyone through some steps."""

    def __init__(self, site: Site, member: Member, xy: Floats, settings: DiscSettings) -> None:
        grid = site.grid
        self._site, self._longest = site, settings.dt
        self._clock = self._dt = 0.0  # when the last step ends, and its length
        self._discs = Discs(
            bodies=np.zeros(0, BODY),
            first=np.full(grid.size, NONE, np.int32),
            heads=np.zeros(grid.size, np.uint8),
            occupied=no_one(grid.size),
            near=np.zeros(MOST_NEAR, NEAR),
            walls=grid.walls,
            doors=site.doors.index,
            sides=grid.sides,
            diameter=float(settings.diameter),
            strip_cells=round(settings.visibility / STRIP_STEP),
        )
        self.regroup(member, np.zeros(0, int), xy)

    def regroup(self, member: Member, kept: Ints, xy: Floats) -> None:
        grid, people, bodies = self._site.grid, member.people, np.zeros(len(xy), BODY)
        new = people[len(kept) :]
        bodies["x"], bodies["y"] = bodies["from_x"], bodies["from_y"] = xy.T
        bodies["headway"] = np.maximum(new["pace"], 2 * CREEP)
        bodies["facing"] = new["sector"].astype(int) * (CIRCLE // 12)
        self._member, self._discs = (
            member,
            self._discs._replace(bodies=np.concatenate([self._discs.bodies[kept], bodies])),
        )
        crowded = _file_all(self._discs, people, len(kept))
        if len(crowded):
            occupied = self._discs.occupied.copy()
            found = nearest_free(grid.width, self._site.within_gates, occupied, people["cell"][crowded])
            shut_out, moved, cells = crowded[found == NONE], crowded[found != NONE], found[found != NONE]
            people["state"][shut_out], people["cell"][moved] = WAITING, cells
            for name, axis in (("x", 0), ("y", 1), ("from_x", 0), ("from_y", 1)):
                self._discs.bodies[name][moved] = grid.xy[cells, axis]
            _file_all(self._discs, people, len(people))
        fastest = float(people["speed"].max(initial=0))
        self._per_second = math.ceil(max(1 / self._longest, fastest / LONGEST_STEP) - 1e-9)

    def move(self, guide: Guide, start: float, dt: float, steps: int) -> None:
        raise NotImplementedError

    def walk(self, guide: Guide, start: float, end: float, logbook: Logbook) -> None:
        second_by_second(self._step, self._site.ground, guide, self._member, self._discs, start, end, logbook)

    def _step(self, ground: Ground, guide: Guide, member: Member, discs: Discs, start: float, end: float) -> None:
        steps = math.ceil((end - self._clock) * self._per_second - 1e-6)
        if steps > 0:
            self._dt = 1 / self._per_second
            self.move(guide, self._clock, self._dt, steps)
            self._clock += steps * self._dt

    def positions(self, people: Ints, now: float) -> Floats:
        body = self._discs.bodies[people]
        back = (self._clock - now) / self._dt if self._dt else 0
        return np.column_stack([body[axis] + back * (body[f"from_{axis}"] - body[axis]) for axis in "xy"])


@kernel
def _file_all(discs: Discs, people: Records, settled: int) -> Ints:
    """List everyone in their cell. Returns those past the first `settled` whose cell is full."""
    discs.first[:], discs.heads[:], discs.occupied[:] = NONE, 0, 0
    crowded = np.zeros(len(people), np.bool_)
    for number in range(len(people)):
        if people[number].state <= STAYING:
            crowded[number] = number >= settled and discs.heads[people[number].cell] >= MOST_IN_A_CELL
            if not crowded[number]:
                file(discs, number, people[number].cell)
    return np.flatnonzero(crowded)


@part
def open_step(ground: Ground, guide: Guide, member: Member, discs: Discs, now: float, dt: float) -> None:
    """All who do not walk a route act first: they come in, leave, stand or make room."""
    for number in range(len(member.people)):
        person, body = member.people[number], discs.bodies[number]
        body.from_x, body.from_y, body.dx, body.dy = body.x, body.y, 0, 0
        if person.due >= now + dt / 2:
            continue
        person.due = now
        if person.state == STANDING:
            person.state = WALKING
        elif person.state == WAITING:
            _come_in(ground, guide, member, discs, number)
        elif person.state == STAYING:
            _make_room(ground, guide, member, discs, number, dt)
        if person.state == WALKING and guide.ways[np.uint64(person.route), np.uint64(person.cell)] == GOAL:
            arrive(ground, member, person)
            if person.state > STAYING:
                unfile(discs, number, person.cell)


@part
def look(
    ground: Ground, guide: Guide, member: Member, discs: Discs, number: int, now: float, dt: float
) -> tuple[int, float]:
    """A walker finds their way, and their neighbours in `near`.

    Returns how many those are and the density ahead; or NONE for someone who has no step to choose.
    """
    person, body = member.people[np.uint64(number)], discs.bodies[np.uint64(number)]
    if person.state != WALKING or person.due > now:
        return NONE, 0.0
    cell = np.uint64(person.cell)
    way = int(guide.ways[np.uint64(person.route), cell])
    if now < person.until:
        if ground.links[cell] == 63:
            way = int(person.way)
        else:
            person.until = 0
    if way >= NOWHERE:
        return NONE, 0.0
    person.sector = sector = sector_of(way)
    around = ground.surroundings[np.uint64(ground.record[cell])]
    bits = window(discs.occupied, ground.lattice.width, person.cell) & (around.visible | 1 << OWN_BIT)
    found = gather(ground, discs, number, person.cell, bits & AHEAD[sector], 0)
    if found or around.visible != ALL:
        body.drift /= 2  # a detour round people or along a wall is not paid back
    _aim(ground, guide, member, person, body, way)
    density = found / around.area[sector]
    sense(person, density)
    ahead, found = found, gather(ground, discs, number, person.cell, bits & _TOUCHING & ~AHEAD[sector], found)
    if around.flight != NONE and _ride(ground, guide, member, discs, number, density, found, dt):
        return NONE, 0.0
    if body.headway < CREEP and now >= body.sideways and _push_past(ground, guide, member, discs, number, ahead, found):
        return NONE, 0.0
    if now < body.sideways:
        for n in range(found):
            discs.near[n].apart = apart(guide, member, discs, number, discs.near[n].number)
    return found, density


@part
def _ride(
    ground: Ground, guide: Guide, member: Member, discs: Discs, number: int, density: float, found: int, dt: float
) -> bool:
    """A belt carries its riders straight on, unless something is in their way. Returns whether it did."""
    person, body = member.people[number], discs.bodies[number]
    flight = member.flights[ground.surroundings[ground.record[person.cell]].flight]
    along = flight.upward[0] * UNIT[body.way, 0] + flight.upward[1] * UNIT[body.way, 1]
    if not flight.belt or abs(along) < SLANT:
        return False
    length = math.copysign(stride(ground, member, person, body, density, density, dt), along)
    dx, dy = length * flight.upward[0], length * flight.upward[1]
    return bool(
        length
        and clears_walls(discs, body, dx, dy, wall_room(discs, person, body))
        and not collides(guide, member, discs, number, dx, dy, found, around_step(ground, discs, number, dx, dy, found))
        and step(ground, member, discs, number, dx, dy)
    )


@part
def _push_past(ground: Ground, guide: Guide, member: Member, discs: Discs, number: int, ahead: int, found: int) -> bool:
    """Someone stuck, and not mostly behind their own queue, changes places with the nearest in their way who stands or
    goes elsewhere. With no such person, they turn sideways. Returns whether that takes up this step.
    """
    person, body, queue = member.people[number], discs.bodies[number], 0
    full = not may_come_in(ground, member, person, person.crowding)  # until then, those who have arrived are no queue
    for n in range(ahead):
        other = member.people[discs.near[n].number]
        queue += queues_with(guide, person, other) and (full or other.state != STAYING)
    if ahead and 3 * queue >= 2 * ahead:
        return False
    partner, least = NONE, WITHIN_REACH
    for n in range(found):
        near, other = discs.near[n], member.people[discs.near[n].number]
        distance = math.hypot(near.dx, near.dy)
        in_the_way = distance < least and near.dx * UNIT[body.way, 0] + near.dy * UNIT[body.way, 1] > distance / 2
        if (
            in_the_way
            and (other.state != WALKING or other.route != person.route)
            and not queues_with(guide, person, other)
        ):
            partner, least = near.number, distance
    when = np.inf if partner == NONE else change_places(member, discs, number, partner)
    if when <= person.due:
        member.people[partner].due = max(member.people[partner].due, person.due + 1e-6)  # this was their step
    elif when == np.inf:
        body.sideways = person.due + SQUEEZING
    return when < np.inf


@part
def _aim(ground: Ground, guide: Guide, member: Member, person: Any, body: Any, way: int) -> None:
    ways, width, direction = guide.ways[np.uint64(person.route)], ground.lattice.width, way & 7
    beyond = neighbour(width, person.cell, direction)
    onward, turn = int(ways[np.uint64(beyond)]), -int(RETURN * body.drift)
    body.way, body.longest = _angle_of(way), LONGEST_STEP
    if onward == GOAL != ways[neighbour(width, beyond, direction)]:  # a thin target is easily overshot
        x, y = centre(ground.lattice, beyond)
        body.way = body.angle = turned(0, round(math.atan2(y - body.y, x - body.x) * (CIRCLE / math.tau)))
        body.longest = min(LONGEST_STEP, math.hypot(x - body.x, y - body.y))
        return
    if onward < NOWHERE and person.due >= person.until:  # from cell to cell, the way zigzags down a narrow passage
        body.way = turned(body.way, int(between(body.way, _angle_of(onward)) / 2))
    if ground.links[np.uint64(person.cell)] == 63:
        right, left = (
            neighbour(width, person.cell, (direction + 5) % 6),
            neighbour(width, person.cell, (direction + 1) % 6),
        )
        turn += int(GIVE_WAY * (oncoming(member, person, right) - oncoming(member, person, left)))
    turn += int(GO_ALONG * veer(member, person, UNIT[body.way, 0], UNIT[body.way, 1]))
    body.angle = turned(body.way, turn)


@part
def _angle_of(way: int) -> int:
    return turned((way & 7) * (CIRCLE // 6), (way >> 5) - STRAIGHT)


@part
def stride(ground: Ground, member: Member, person: Any, body: Any, density: float, felt: float, dt: float) -> float:
    """The length of a step at the speed for the density `felt`."""
    around = ground.surroundings[np.uint64(ground.record[np.uint64(person.cell)])]
    speed = velocity(ground, member, person, around, density, felt)
    return min(body.longest, dt * max(speed, min(SQUEEZE, person.speed) if person.due < body.sideways else 0.0))


@part
def earn(body: Any, length: float) -> None:
    body.owed = min(body.owed + length, MOST_OWED * length)


@part
def lengthened(person: Any, body: Any, length: float, angle: int, dt: float) -> float:
    """A step forwards makes good what is owed, within limits. One aside or back is plain."""
    cosine = UNIT[turned(angle, -body.way), 0]
    if cosine < 0.5:
        return length
    return min(body.longest, max(length, min(body.owed, BRISK * person.speed * dt)) / max(cosine, SLANT))


@part
def close_step(member: Member, discs: Discs, dt: float) -> None:
    for number in range(len(member.people)):
        person, body = member.people[number], discs.bodies[number]
        if person.state == WALKING:
            dx, dy, ex, ey = body.x - body.from_x, body.y - body.from_y, UNIT[body.way, 0], UNIT[body.way, 1]
            progress = dx * ex + dy * ey
            body.drift = min(MOST_DRIFT, max(-MOST_DRIFT, body.drift + dy * ex - dx * ey))
            body.headway += (progress - dt * body.headway) * (1 / RECALL)
            person.pace += 0.5 * (progress - dt * person.pace)
            person.pace = max(0, person.pace)


@part
def _come_in(ground: Ground, guide: Guide, member: Member, discs: Discs, number: int) -> None:
    """Step onto the floor in or beside one's cell, if the crowd there leaves room."""
    person, body, width = member.people[number], discs.bodies[number], ground.lattice.width
    home = person.cell
    around, way = ground.surroundings[ground.record[home]], int(guide.ways[person.route, home])
    person.sector = sector_of(way) if way < NOWHERE else 0
    ahead = window(discs.occupied, width, home) & around.visible & AHEAD[person.sector]
    density = gather(ground, discs, number, home, ahead, 0) / around.area[person.sector]
    if may_come_in(ground, member, person, density):
        for direction in range(-1, 6):
            if direction >= 0 and not (ground.links[home] >> direction & 1 and around.passage[direction] == NONE):
                continue
            cell = home if direction < 0 else neighbour(width, home, direction)
            x, y = centre(ground.lattice, cell)
            if direction >= 0 or math.hypot(body.x - x, body.y - y) > SPACING:
                body.x, body.y = x, y
            if _is_vacant(ground, discs, number):
                body.from_x, body.from_y, body.facing = body.x, body.y, person.sector * (CIRCLE // 12)
                body.owed, body.drift, body.headway = 0, 0, person.speed
                person.cell, person.state, person.crowding, person.until = cell, WALKING, density, 0
                file(discs, number, cell)
                return
        body.x, body.y = centre(ground.lattice, home)
    person.due += 2 * RETRY


@part
def _is_vacant(ground: Ground, discs: Discs, number: int) -> bool:
    body = discs.bodies[number]
    for n in range(around_step(ground, discs, number, 0.0, 0.0, 0)):
        other = discs.bodies[discs.near[n].number]
        if math.hypot(other.x - body.x, other.y - body.y) < discs.diameter:
            return False
    return True


@part
def _make_room(ground: Ground, guide: Guide, member: Member, discs: Discs, number: int, dt: float) -> None:
    """People at an attraction spread over it, so that those who come later find a place."""
    person, body = member.people[number], discs.bodies[number]
    person.pace = 0
    near, relief = window(discs.occupied, ground.lattice.width, person.cell), RELIEF
    for n in range(gather(ground, discs, number, person.cell, near & ALL, 0)):
        other = member.people[discs.near[n].number]
        if other.state == WALKING and other.target == person.target:
            relief = LET_IN
    cell = roomier(ground, guide, person, near, relief)
    if cell != NONE:
        x, y = centre(ground.lattice, cell)
        angle, room = round(math.atan2(y - body.y, x - body.x) * (CIRCLE / math.tau)), wall_room(discs, person, body)
        for turn in _EDGING:
            heading = UNIT[turned(angle, turn)]
            dx, dy = SHUFFLE * dt * heading[0], SHUFFLE * dt * heading[1]
            if (
                (turn == 0 or guide.ways[person.target, cell_at(ground.lattice, body.x + dx, body.y + dy)] == GOAL)
                and crossing(discs.doors, body.x, body.y, body.x + dx, body.y + dy, 0) == NONE
                and clears_walls(discs, body, dx, dy, room)
                and not collides(guide, member, discs, number, dx, dy, 0, around_step(ground, discs, number, dx, dy, 0))
            ):
                step(ground, member, discs, number, dx, dy)
                return
    person.due += 0.25 + draw(member)
