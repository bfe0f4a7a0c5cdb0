"""People whom no camera sees: those on blind floor, and those whom an attraction has taken off the plan."""

import numpy as np
from scipy.spatial import KDTree

from prediction.arrays import Flags, Records
from prediction.floor.lines import NONE
from prediction.floor.sight import HEADING
from prediction.learning.counterparts import Counterparts
from prediction.learning.intent import REACHED, reached
from prediction.learning.sighting import Sighting, sectors_of
from prediction.member import GONE, HELD, PERSON, STANDING, STAYING, WAITING, WALKING, new_people
from prediction.potential import angles
from prediction.site import Site

LOOK_AHEAD = np.array([0.0, 0.5, 1.0, 1.5])  # s of a track's course in which it must leave the view, to have left it
MATCH = 2.0  # m within which a new track is someone carried on, plus
MATCH_GROWTH = 0.5  # m for each second that they were out of view
GRACE = 5.0  # s for which someone may fail to reappear where the model has them, plus
GRACE_GROWTH = 0.5  # s for each second that they were out of view
SETTLING = 3.0  # s that a detector may take to find the people who were there when its camera came live


class Blind:
    """`people` have their times counted from the last beat."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.people = np.zeros(0, PERSON)
        self._clocks = np.zeros((0, 2))  # s out of view, and s overdue
        self._seen = site.grid.walkable
        self._settled_at = np.full(site.grid.size, -np.inf)

    def inherit(self, old: "Blind", counterparts: Counterparts) -> None:
        """Whoever has lost their target, or their seat, makes for the nearest exit."""
        people, site = old.people.copy(), self._site
        people["cell"], people["target"] = counterparts.cells(people["cell"]), counterparts.targets[people["target"]]
        kept = people["cell"] != NONE
        people, self._clocks = people[kept], old._clocks[kept]
        unseated = (people["state"] == HELD) & (site.ground.targets["holds"][people["target"]] == 0)
        astray = (people["target"] == NONE) | unseated
        people["target"][astray] = site.nearest_exit(people["cell"][astray]).clip(0)
        people["state"][astray], people["due"][astray], people["until"][astray] = WALKING, 0, 0
        people["route"], people["told"] = people["target"], NONE
        self.people, self._seen = people, site.grid.walkable.copy()
        hidden = counterparts.cells(np.flatnonzero(old._site.grid.walkable & ~old._seen))
        self._seen[hidden[hidden != NONE]] = False

    def take_over(self, sighting: Sighting, free_speed: float, pause: float) -> Flags:
        """Carry on the tracks that ended by walking out of view, or with their camera. Returns which those are."""
        ended, grid, targets = sighting.ended, self._site.grid, self._site.ground.targets
        bearing = np.nan_to_num(angles(sighting.routes.ways[ended["target"], ended["cell"]]))
        onward = ended["course"] + 0.4 * np.column_stack([np.cos(bearing), np.sin(bearing)])
        track = grid.locate((ended["xy"][:, None] + onward[:, None] * LOOK_AHEAD[:, None]).reshape(-1, 2))[0]
        track = track.reshape(-1, len(LOOK_AHEAD))
        hidden = (track != NONE) & ~sighting.view.scales.seen[track]
        goal = reached(self._site, ended)
        seated = (goal != NONE) & (goal == ended["target"]) & (targets["holds"][goal] > 0)
        left = (goal != NONE) & targets["is_exit"][goal] & ~sighting.view.lost[ended["cell"]]
        carried = (hidden.any(axis=1) & ~left & ((ended["age"] >= 1) | sighting.view.lost[ended["cell"]])) | seated

        gone, first = ended[carried], hidden[carried].argmax(axis=1)
        speeds = (gone["speed_sum"] + free_speed) / (gone["speed_weight"] + 1)
        people = new_people(track[carried][np.arange(len(gone)), first], gone["target"], speeds)
        people["sector"] = sectors_of(gone["course"])
        people["state"][gone["standing"]], people["due"][gone["standing"]] = STANDING, pause
        people["state"][gone["stayed"] > 0], people["due"][gone["stayed"] > 0] = STAYING, 0
        people["state"][seated[carried]], people["due"][seated[carried]] = HELD, np.inf
        staying = np.isin(people["state"], (STAYING, HELD))
        people["until"][staying] = (targets["dwell"][gone["target"]] - gone["stayed"])[staying]
        self.people = np.concatenate([self.people, people], dtype=PERSON)
        self._clocks = np.concatenate([self._clocks, np.zeros((len(people), 2))])
        return carried  # type: ignore[no-any-return]

    def hand_back(self, sighting: Sighting) -> Flags:
        """Drop those who have reappeared. Returns which of the people seen are not new to the venue."""
        seen, was_seen, self._seen = sighting.view.scales.seen, self._seen, sighting.view.scales.seen
        uncovered = seen & ~was_seen  # a camera is back
        on_floor = self.people["state"] <= STAYING
        self._settled_at[uncovered] = sighting.time + SETTLING
        known = sighting.new & (sighting.time <= self._settled_at[sighting.cells])
        kept = ~(on_floor & uncovered[self.people["cell"]])

        for target in np.flatnonzero(self._site.ground.targets["holds"]):
            out = sighting.new & (self._site.router.open.potential[target, sighting.cells] < REACHED)
            held = np.flatnonzero((self.people["state"] == HELD) & (self.people["target"] == target))
            kept[held[: np.count_nonzero(out)]] = False

        new, candidates = np.flatnonzero(sighting.new & ~known), np.flatnonzero(kept & on_floor)
        if len(new) and len(candidates):
            tree = KDTree(self._site.grid.xy[self.people["cell"][candidates]])
            distance, nearest = map(np.asarray, tree.query(sighting.xy[new], 8))
            for row, column in zip(
                *np.unravel_index(np.argsort(distance, axis=None, kind="stable"), distance.shape), strict=True
            ):
                if np.isinf(distance[row, column]):
                    break
                person, other = new[row], candidates[nearest[row, column]]
                near = distance[row, column] < MATCH + MATCH_GROWTH * min(self._clocks[other, 0], 40)
                same_way = sighting.velocity[person] @ HEADING[self.people["sector"][other]] > -0.1
                if near and same_way and kept[other] and not known[person]:
                    kept[other], known[person] = False, True
                    sighting.memory["evidence"][person, self.people["target"][other]] += 1
        self.people, self._clocks = self.people[kept], self._clocks[kept]
        return known

    def move(self, after: Records, elapsed: float, seen: Flags) -> None:
        """Take the model's word for where they are now. `after` lists them first, then any who have just come in.

        Whoever the model brings into view is not there, or a camera would say so: they wait at the edge, for a while.
        """
        count = len(self.people)
        in_view = (after["state"] != HELD) & (after["state"] != GONE) & seen[after["cell"]]
        late = np.flatnonzero(in_view[:count])
        after[late] = self.people[late]
        clocks = np.concatenate([self._clocks, np.zeros((len(after) - count, 2))])
        clocks[:, 0] += elapsed
        clocks[late[after["state"][late] != HELD], 1] += elapsed
        kept = (after["state"] != GONE) & (clocks[:, 1] <= GRACE + GRACE_GROWTH * (clocks[:, 0] - clocks[:, 1]))
        kept[count:] &= ~in_view[count:] & ((after["state"][count:] != WAITING) | (after["until"][count:] < elapsed))
        self.people, self._clocks = after[kept], clocks[kept]
        # A walker starts again half a step from the next cell, which stands for what was left of this step.
        self.people["due"] = np.where(self.people["state"] == WALKING, 0, np.maximum(0, self.people["due"] - elapsed))
        self.people["until"] -= elapsed
