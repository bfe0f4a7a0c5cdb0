"""What each door can pass: its flow while a queue presses on it and the way beyond is clear."""

import numpy as np
import shapely

from config.jit import kernel
from prediction.arrays import Flags, Floats
from prediction.controls import OPEN, Controls
from prediction.floor.lines import NONE, REACH, Lines, crossing
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.intent import reached
from prediction.learning.sighting import Sighting, fading, unit_vectors, ways_ahead
from prediction.potential import angles
from prediction.run import gate_rates
from prediction.site import Site

NEAR = 2.0  # m from a door within which people count as its queue
RECALL = 25.0  # s at capacity over which the past fades
FLOW_RECALL = 6.0  # s, for the flow of a door that is not at capacity
DOOR_DOUBT = 3.0  # s at capacity that the venue's figure is worth, for one door
VENUE_DOUBT = 4.0  # metre-seconds that the speed law's figure is worth, for the venue
HEADROOM = 1.4  # a door with no queue can pass at least this many times what it does
SLOW = 0.55  # share of the free speed under which the people before a door are its queue
CLEAR = 1.3  # the speed beyond a door over that before it, from which the door itself is what holds people up
BREAK = 1.2  # m before a door within which a track that ends is taken to have gone through
FLICKER = 3  # tracks that may begin there, each to be set against one that ends later
NARROWER = 0.7  # of a door's width: the queue for a door so much narrower, and near, is not this one's
LEAST = 0.25  # of the venue's figure: a door that stood blocked is not learnt as a wall


class Capacity:
    def __init__(self, site: Site) -> None:
        self._site = site
        count = site.doors.count
        self._pressed = np.zeros((2, count))  # s at capacity, and the people who passed in them
        self._recent = np.zeros((2, count))  # the same for all the last few seconds
        ends = [
            shapely.get_coordinates(line)[[0, -1]] if not line.is_empty else np.zeros((2, 2))
            for line in site.doors.lines
        ]
        self._start, across = np.array(ends)[:, 0], np.diff(ends, axis=1)[:, 0, ::-1] * (1, -1)
        self._normal = across / (np.hypot(*across.T)[:, None] + 1e-9)
        self._tree = shapely.STRtree(site.doors.lines)
        self._neighbours = self._tree.query(site.doors.lines, "dwithin", NEAR)
        self._broken = np.zeros(count)

    def learn(self, sighting: Sighting, walking: Flags, free_speed: float, controls: Controls) -> None:
        doors, elapsed = self._site.doors, sighting.elapsed
        if not 0 < elapsed < 3:
            return
        ways = ways_ahead(sighting)
        ease = doors.ease(controls.emergency)
        passed = self._crossings(sighting.memory["xy"], sighting.xy, ways, ease)
        passed += self._passed_untracked(sighting, ways, ease)
        targets = reached(self._site, sighting.ended[sighting.ended["age"] >= 1])
        passed += np.bincount(doors.first_target + targets[targets != NONE], minlength=doors.count)

        near = np.flatnonzero(walking & sighting.timed & (doors.distance[sighting.cells] < NEAR))
        person, door = self._tree.query(shapely.points(sighting.xy[near]), "dwithin", NEAR)
        at_target = near[np.isin(doors.nearest[sighting.cells[near]], range(doors.first_target, doors.first_narrowing))]
        near, door = np.append(near[person], at_target), np.append(door, doors.nearest[sighting.cells[at_target]])
        normal = self._normal[door]
        side, through = (
            ((sighting.xy[near] - self._start[door]) * normal).sum(axis=1),
            (ways[near] * normal).sum(axis=1),
        )
        crossing = (np.abs(through) > 0.5) | ~normal.any(axis=1)
        # Those who come off a flight speed up as if a door had held them.
        crossing &= (side * through > 0) | (self._site.flights.at[sighting.cells[near]] == NONE)
        near, door, beyond = near[crossing], door[crossing], (side * through > 0)[crossing]
        people, metres = (
            np.bincount(2 * door + beyond, weights, 2 * doors.count).reshape(-1, 2).T
            for weights in (None, (sighting.velocity * ways).sum(axis=1)[near])
        )
        before, after = (metres + 0.1 * free_speed) / (people + 0.1)
        queued = (people[0] >= 2 + doors.width) & (before < SLOW * free_speed)
        pressed = queued & (after > CLEAR * before)
        restricted = gate_rates(self._site, controls) != OPEN  # the flow of such a gate says nothing of its capacity
        held, (door, other) = np.pad(restricted, (0, doors.count - len(restricted))), self._neighbours
        pressed[door[held[other] | (queued[other] & (doors.width[other] < NARROWER * doors.width[door]))]] = False
        pressed &= np.bincount(doors.passage // 2, ~sighting.view.scales.seen[doors.cell], doors.count) == 0
        pressed[doors.first_target : doors.first_narrowing] &= [
            sighting.view.scales.seen[goal].mean() > 0.5 for goal in self._site.goals
        ]
        fresh = np.array([np.full(doors.count, elapsed), passed])
        self._pressed = np.where(pressed, self._pressed * fading(elapsed, RECALL) + fresh, self._pressed)
        self._recent = self._recent * fading(elapsed, FLOW_RECALL) + fresh

    def _crossings(self, before: Floats, now: Floats, ways: Floats, ease: Floats) -> Floats:
        """Through each door, in the units of its rate."""
        crossings = _count_crossings(self._site.doors.index, before, now, ways, self._site.doors.count)
        return np.asarray((crossings / np.where(ease > 0, ease, 1)).reshape(-1, 2).sum(axis=1))

    def _passed_untracked(self, sighting: Sighting, ways: Floats, ease: Floats) -> Floats:
        """A track often breaks as its person spurts from the queue through the door, and so never crosses it."""
        ended, new = sighting.ended, sighting.new
        onward = unit_vectors(angles(sighting.routes.ways[ended["target"], ended["cell"]]))
        for xy, way, sign in (ended["xy"].copy(), onward, 1), (sighting.xy[new], ways[new], -1):
            self._broken += sign * self._crossings(xy, xy + BREAK * way, way, ease)
        passed, self._broken = np.maximum(self._broken, 0), np.clip(self._broken, -FLICKER, 0)
        return passed

    def inherit(self, old: "Capacity", counterparts: Counterparts) -> None:
        before, now = pairs(counterparts.doors)
        self._pressed[:, now], self._recent[:, now] = old._pressed[:, before], old._recent[:, before]

    def rates(self, law: float) -> tuple[Floats, Floats]:
        """Persons per second for each door, and how far that rests on its own flow, from 0 to 1.

        `law` is the capacity that the speed law gives, in persons per metre per second.
        """
        doors, fixed = self._site.doors, self._site.venue.crowd.capacity
        if fixed:
            return doors.rates(fixed), np.ones(doors.count)
        seconds, passed = self._pressed
        level = slice(doors.first_flight)  # what a flight passes says nothing of other doors
        width = doors.width[level]
        venue = (passed[level].sum() + VENUE_DOUBT * law) / (seconds[level] @ width + VENUE_DOUBT)
        venue = np.clip(venue, 0.7 * law, 1.5 * law)
        known = seconds / (seconds + DOOR_DOUBT)
        flow = self._recent[1] / (self._recent[0] + 0.5)
        # What one door passes, with or without a queue, this crowd can pass through others.
        venue = max(venue, (self._recent[1, level] / (self._recent[0, level] * width + VENUE_DOUBT / 2)).max())
        usual = doors.rates(venue)
        unpressed = np.maximum(usual, HEADROOM * flow)
        rate = known * passed / (seconds + 1e-9) + (1 - known) * unpressed
        rate = np.maximum(rate, np.maximum(LEAST * usual, 0.9 * flow))
        stated = doors.first_flight + np.flatnonzero(self._site.flights.stated)
        rate[stated], known[stated] = usual[stated], 1
        return rate, known


@kernel
def _count_crossings(lines: Lines, before: Floats, now: Floats, ways: Floats, doors: int) -> Floats:
    """Crossings of each passage, less those taken back, as a jittering position does."""
    passed = np.zeros(2 * doors)
    for person in range(len(now)):
        x, y = before[person, 0], before[person, 1]
        dx, dy = now[person, 0] - x, now[person, 1] - y
        pieces = int(np.hypot(dx, dy) / REACH) + 1
        for n in range(pieces if pieces < 8 else 0):
            a, b = n / pieces, (n + 1) / pieces
            passage = crossing(lines, x + a * dx, y + a * dy, x + b * dx, y + b * dy)
            if passage != NONE:
                backwards = int(dx * ways[person, 0] + dy * ways[person, 1] < 0)
                passed[passage ^ backwards] += 1 - 2 * backwards
    return passed
