"""Who is going where: from how each person moves, where they came in, and where others went from the same place."""

from typing import NamedTuple

import numpy as np

from config.jit import kernel, part
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.floor.lines import NONE
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.sighting import Sighting, directions, fading
from prediction.site import Site

SHARPNESS = 8.0  # log-likelihood lost for each metre walked without getting nearer
WORST = 0.8  # the most that one metre can count against a target
RECALL = 2.5  # s over which a person's past moves fade
HABIT = 900.0  # s over which the crowd's past choices fade
NEAR, FAR = 4.0, 60.0  # m of extra walk that make a target e times less likely: for most people, and for the rest
THE_REST = 0.3
UNUSUAL = 0.02  # the prior weight of an emergency exit, and of the exit that one came in by
DOUBT = 2.0  # finished tracks that the prior is worth
SQUARE = 3  # patches along the side of the squares on which choices are counted
HEADINGS = 8
REACHED = 2.5  # m from a target within which a track that ends has gone there


class Moves(NamedTuple):
    cells: Ints
    velocity: Floats
    timed: Flags
    elapsed: Floats  # s


class Paths(NamedTuple):
    distance: Floats  # (route, cell), m with every gate open
    ways: Ints  # (route, cell), as the gates stand
    directions: Floats  # of each way


class Habits(NamedTuple):
    weight: Floats  # of each target
    from_source: Floats
    from_square: Floats
    situations: Ints  # each person's row of `from_square`


class Intent:
    def __init__(self, site: Site, sources: int) -> None:
        self._site = site
        targets = len(site.goals)
        rows, columns = site.grid.patch_shape
        row, column = np.divmod(np.arange(rows * columns), columns)
        self._square = row // SQUARE * (columns // SQUARE + 1) + column // SQUARE
        self._from_source = np.zeros((sources + 1, targets), np.float32)  # the last row is for those of no known source
        self._from_square = np.zeros(((self._square.max() + 1) * (HEADINGS + 1), targets), np.float32)
        self._weight = np.where(site.ground.targets["is_exit"] & ~site.ground.targets["usual"], UNUSUAL, 1)
        self.onward = np.zeros((targets, targets))  # where people went after staying at a target

    def weigh(self, sighting: Sighting) -> Floats:
        """Add the latest moves to each person's evidence, and return their chances for each target."""
        memory, site = sighting.memory, self._site
        chances = _weigh(
            memory,
            Moves(
                sighting.cells,
                sighting.velocity,
                sighting.timed,
                np.where(sighting.new, 1.0, min(sighting.elapsed, 3.0)),
            ),
            Paths(site.router.open.potential, sighting.routes.ways, directions()),
            Habits(self._weight, self._from_source, self._from_square, self._situations(sighting)),
            site.ground.targets,
        )
        memory["target"] = chances.argmax(axis=1)
        return chances

    def learn(self, sighting: Sighting) -> None:
        """Note where everyone is, and credit the past of each track that has reached a target."""
        memory, situations = sighting.memory, self._situations(sighting)
        moved = situations != memory["trail"][:, 0]
        memory["trail"][moved] = np.column_stack([situations[moved], memory["trail"][moved, :-1]])
        for counts in (self._from_source, self._from_square):
            counts *= fading(sighting.elapsed, HABIT)

        at_goal = self._site.router.open.potential[memory["target"], sighting.cells] < 0.5
        staying = at_goal & ~self._site.ground.targets["is_exit"][memory["target"]] & (memory["still"] > 1)
        settled = memory.compress(staying & (memory["stayed"] == 0))
        self._credit(settled, settled["target"])
        memory["stayed"] = np.where(
            staying | (at_goal & (memory["stayed"] > 0)), memory["stayed"] + sighting.elapsed, 0
        )
        memory["source"][staying], memory["trail"][staying], memory["evidence"][staying] = NONE, NONE, 0
        memory["first_cell"][staying] = sighting.cells[staying]

        ended, targets = sighting.ended, reached(self._site, sighting.ended)
        done = (targets != NONE) & (ended["age"] >= 2)
        self._credit(ended[done], targets[done])

    def inherit(self, old: "Intent", counterparts: Counterparts, sources: Ints) -> None:
        (before, now), (sources_before, sources_now) = pairs(counterparts.targets), pairs(sources)
        self._from_source[np.ix_(sources_now, now)] = old._from_source[np.ix_(sources_before, before)]
        self.onward[np.ix_(now, now)] = old.onward[np.ix_(before, before)]
        if counterparts.same_patches:
            self._from_square[:, now] = old._from_square[:, before]

    def of_sources(self, sighting: Sighting, chances: Floats, sources: Ints) -> Floats:
        """The chances of someone who comes in at each of these sources: as earlier arrivals did, or seem to do."""
        recent, rows = np.zeros(self._from_source.shape), sighting.memory["source"] % len(self._from_source)
        wanted = np.isin(rows, sources)
        np.add.at(recent, rows[wanted], chances[wanted])
        earlier = self._from_source[sources]
        return _shares(
            recent[sources] + earlier * np.minimum(1, 30 / (earlier.sum(axis=1, keepdims=True) + 1e-9)) + 1e-9
        )

    def _credit(self, memories: Records, targets: Ints) -> None:
        np.add.at(self._from_source, (memories["source"], targets), 1)
        person, step = np.nonzero(memories["trail"] != NONE)
        np.add.at(self._from_square, (memories["trail"][person, step], targets[person]), 1)
        start = self._site.router.open.potential[: len(self._weight), memories["first_cell"]].T < 0.5
        person, left = np.nonzero(start & ~self._site.ground.targets["is_exit"])
        np.add.at(self.onward, (left, targets[person]), left != targets[person])

    def _situations(self, sighting: Sighting) -> Ints:
        """A number for each person's square and heading."""
        heading = np.rint(np.arctan2(*sighting.velocity.T[::-1]) * HEADINGS / (2 * np.pi)).astype(int) % HEADINGS
        heading[np.hypot(*sighting.velocity.T) < 0.2] = HEADINGS
        return self._square[self._site.grid.patch[sighting.cells]] * (HEADINGS + 1) + heading  # type: ignore[no-any-return]


def reached(site: Site, ended: Records) -> Ints:
    """The target at which each of these tracks ended, or NONE."""
    distance = site.router.open.potential[: len(site.goals), ended["cell"]].T
    likelier = distance - 0.5 * (np.arange(len(site.goals)) == ended["target"][:, None])
    return np.where(distance.min(axis=1) < REACHED, likelier.argmin(axis=1), NONE)


@kernel
def _weigh(memory: Records, moves: Moves, paths: Paths, habits: Habits, targets: Records) -> Floats:
    count = len(targets)
    chances, distance, came_in_by = (
        np.empty((len(memory), count)),
        np.empty((len(memory), count), np.float32),
        np.empty(count, np.bool_),
    )
    ways = np.empty(distance.shape, paths.ways.dtype)
    for target in range(count):  # one target's cells fit in the processor's cache; those of all do not
        for n in range(len(memory)):
            distance[n, target], ways[n, target] = (
                paths.distance[target, moves.cells[n]],
                paths.ways[target, moves.cells[n]],
            )
    for n in range(len(memory)):
        person, chance, far = memory[n], chances[n], distance[n]
        vx, vy, known = moves.velocity[n, 0], moves.velocity[n, 1], person.source != NONE
        speed, elapsed = np.hypot(vx, vy), moves.elapsed[n]
        kept, nearest, best, resting = np.exp(-elapsed * min(1, 0.1 + speed) / RECALL), 1e9, -1e9, 0
        for target in range(count):
            came_in_by[target] = known and paths.distance[target, person.first_cell] < 1
            way = ways[n, target]
            wasted = speed - vx * paths.directions[way, 0] - vy * paths.directions[way, 1]
            wasted = speed * came_in_by[target] if far[target] <= 0 else wasted
            person.evidence[target] = person.evidence[target] * kept - SHARPNESS * min(wasted, WORST * speed) * elapsed
            if np.isfinite(far[target]):
                best = max(best, person.evidence[target])
                nearest = nearest if came_in_by[target] or habits.weight[target] < 1 else min(nearest, far[target])
            # Someone who has stopped at an attraction is there for it.
            chance[target] = 1e-30 + (far[target] < 0.5 and not targets[target].is_exit and person.still > 1)
            resting += chance[target] > 0.5
        if not resting:
            rest = 1.0 if known else THE_REST * moves.timed[n] * min(1, 2 * speed)
            for target in range(count):
                extra = np.float32(max(0, min(far[target], 1e9) - nearest))
                prior = (1 - rest) * np.exp(-extra / np.float32(NEAR)) + (rest + 1e-4) * np.exp(
                    -extra / np.float32(FAR)
                )
                chance[target] = prior * habits.weight[target] * (UNUSUAL if came_in_by[target] else 1) + 1e-12
            _update(chance, DOUBT, habits.from_source[person.source], known)
            _update(chance, 2 * DOUBT, habits.from_square[habits.situations[n]], True)
            scale = 1 / _sum(chance)
            for target in range(count):
                evidence = person.evidence[target] if np.isfinite(far[target]) else -1e9
                chance[target] = chance[target] * scale * np.exp(np.float32(evidence - best)) + 1e-30
        scale = 1 / _sum(chance)
        for target in range(count):
            chance[target] *= scale
    return chances


@part
def _update(prior: Floats, worth: float, counts: Floats, counted: bool) -> None:
    """Make the prior worth so many cases, and add those that were seen."""
    scale = worth / _sum(prior)
    for target in range(len(prior)):
        prior[target] = prior[target] * scale + counts[target] * counted


@part
def _sum(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
