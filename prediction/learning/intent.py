"""Who is going where: from how each person moves, where they came in, and where others went from the same place."""

import numpy as np

from prediction.arrays import Floats, Ints, Records
from prediction.floor.lines import NONE
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.sighting import Sighting, fading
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
        memory, elapsed = sighting.memory, np.where(sighting.new, 1.0, min(sighting.elapsed, 3.0))[:, None]
        potential = self._site.router.open.potential[: len(self._weight)]
        distance, came_in_by = potential[:, sighting.cells].T, potential[:, memory["first_cell"]].T < 1
        came_in_by &= (memory["source"] != NONE)[:, None]
        speed, heading = np.hypot(*sighting.velocity.T)[:, None], np.arctan2(*sighting.velocity.T[::-1])[:, None]
        astray = np.where(distance <= 0, came_in_by, np.nan_to_num(1 - np.cos(heading - sighting.bearings), nan=1))
        loss = SHARPNESS * np.minimum(astray, WORST) * speed * elapsed
        memory["evidence"] = memory["evidence"] * np.exp(-elapsed * np.minimum(1, 0.1 + speed) / RECALL) - loss

        reachable = np.isfinite(distance)
        extra = np.where(reachable, distance, 1e9)
        extra = np.maximum(0, extra - np.where(came_in_by | (self._weight < 1), 1e9, extra).min(axis=1, keepdims=True))
        rest = np.where(memory["source"] != NONE, 1, THE_REST * sighting.timed * np.minimum(1, 2 * speed[:, 0]))[
            :, None
        ]
        prior = (1 - rest) * np.exp(-extra / NEAR) + (rest + 1e-4) * np.exp(-extra / FAR)
        prior = _shares(prior * self._weight * np.where(came_in_by, UNUSUAL, 1) + 1e-12)
        known = memory["source"] != NONE
        prior = _shares(self._from_source[memory["source"]] * known[:, None] + DOUBT * prior)
        prior = _shares(self._from_square[self._situations(sighting)] + 2 * DOUBT * prior)
        evidence = np.where(reachable, memory["evidence"], -1e9)
        chances = _shares(prior * np.exp(evidence - evidence.max(axis=1, keepdims=True)) + 1e-30)
        # Someone who has stopped at an attraction is there for it.
        resting = (distance < 0.5) & ~self._site.ground.targets["is_exit"] & (memory["still"] > 1)[:, None]
        chances = np.where(resting.any(axis=1, keepdims=True), _shares(resting + 1e-30), chances)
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
        settled = memory[staying & (memory["stayed"] == 0)]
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
        recent = np.zeros_like(self._from_source)
        np.add.at(recent, sighting.memory["source"], chances)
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


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
