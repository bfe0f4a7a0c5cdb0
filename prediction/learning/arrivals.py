"""Where people come into view, at what rate, and whether that rate has just changed or is drifting."""

from dataclasses import dataclass

import numpy as np
import shapely

from prediction.arrays import Flags, Floats, Ints
from prediction.floor.lines import NONE
from prediction.learning import rates
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.intent import reached
from prediction.learning.sighting import Sighting
from prediction.site import Site

WINDOW = 90  # beats of about a second that are remembered
SPOTS = 24  # places at which the latest people came in, for each source
MARGIN = 2.0  # m round an entrance within which a new track came in by it
SQUARE = 5  # patches along the side of the squares that are sources elsewhere
TREND_LASTS = 30.0  # s over which a drift is carried on, fading


@dataclass(frozen=True)
class Source:
    number: int
    entrance: str | None
    spots: Ints  # cells
    crowding: float  # persons/m2 that the latest arrivals had ahead of them
    speed: float  # m/s, their mean
    belief: Floats  # the chance of each of the possible rates
    trend: float  # persons/s each second, or 0 if none is clear

    def rate(self, quantile: float) -> float:
        """Persons per second now, at this quantile of what the counts allow."""
        return rates.quantile(self.belief, quantile)


class Arrivals:
    def __init__(self, site: Site) -> None:
        self._site = site
        grid, entrances = site.grid, site.venue.entrances
        row, column = np.divmod(grid.patch, grid.patch_shape[1])
        self.source_of = len(entrances) + row // SQUARE * (grid.patch_shape[1] // SQUARE + 1) + column // SQUARE
        self.count = int(self.source_of.max()) + 1
        least = np.full(grid.size, np.inf)
        for number, entrance in enumerate(entrances):
            cells = grid.cells_in(entrance.area.buffer(MARGIN))
            distance = shapely.distance(shapely.points(grid.xy[cells]), entrance.area)
            self.source_of[cells[distance < least[cells]]] = number
            least[cells] = np.minimum(least[cells], distance)
        self._born, self._lost, self._seconds = np.zeros((3, self.count, WINDOW), np.float32)  # newest first
        self._spots = np.full((self.count, SPOTS), NONE, np.int32)
        self._spotted = np.zeros(self.count, int)
        self._state = np.zeros((3, self.count))  # a fading count of arrivals, and its sums of crowding and speed

    def learn(self, sighting: Sighting, born: Flags, carried: Flags, ahead: Floats) -> None:
        """Count the tracks that `born` marks as arrivals, less those that ended where nobody can leave.

        `carried` marks the ended tracks that walked out of view.
        """
        if not sighting.elapsed:
            return
        sources, ended = self.source_of[sighting.cells[born]], sighting.ended
        died_at = self.source_of[ended["cell"]]
        went_nowhere = (ended["source"] == died_at) & (
            np.hypot(*(ended["xy"] - self._site.grid.xy[ended["first_cell"]]).T) < 1
        )
        goal, targets = reached(self._site, ended), self._site.ground.targets
        left = (goal != NONE) & (targets["is_exit"] | (targets["holds"] > 0))[goal]
        lost = went_nowhere | ~(left | carried)
        # A source that a lost camera hides keeps its figures: unseen is not empty.
        watched = ~(sighting.view.lost[self._spots] & (self._spots != NONE)).any(axis=1)
        fresh = (
            np.bincount(sources, minlength=self.count),
            np.bincount(died_at[lost], minlength=self.count),
            np.full(self.count, sighting.elapsed),
        )
        for history, value in zip((self._born, self._lost, self._seconds), fresh, strict=True):
            history[watched, 1:] = history[watched, :-1]
            history[watched, 0] = value[watched]

        order = np.argsort(sources, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(sources[order], sources[order])
        self._spots[sources[order], (self._spotted[sources[order]] + rank) % SPOTS] = sighting.cells[born][order]
        self._spotted += fresh[0]
        self._state *= np.exp(-fresh[0] / 10)
        for row, values in enumerate((None, ahead[born], np.hypot(*sighting.velocity[born].T))):
            self._state[row] += np.bincount(sources, values, self.count)

    def inherit(self, old: "Arrivals", counterparts: Counterparts) -> Ints:
        """Returns the new number of each old source, as `Counterparts` do."""
        entrances, squares = counterparts.entrances[:-1], np.arange(len(self._site.venue.entrances), self.count)
        numbers = np.append(entrances, np.full(old.count + 1 - len(entrances), NONE))
        if counterparts.same_patches:
            numbers[len(entrances) : -1] = squares
        spots = counterparts.cells(old._spots)
        before, now = pairs(np.where((spots != NONE).any(axis=1), numbers[:-1], NONE))
        self._born[now], self._lost[now], self._seconds[now] = (
            old._born[before],
            old._lost[before],
            old._seconds[before],
        )
        self._spots[now], self._spotted[now], self._state[:, now] = (
            spots[before],
            old._spotted[before],
            old._state[:, before],
        )
        return numbers

    def sources(self) -> list[Source]:
        """The entrances in use, and the other places where clearly more tracks start than are lost."""
        born, lost, entrances = self._born.sum(axis=1), self._lost.sum(axis=1), self._site.venue.entrances
        needed = np.where(np.arange(self.count) < len(entrances), 0, 2 + 2 * np.sqrt(lost) + lost / 2)
        used = np.flatnonzero(born - lost > needed)
        counts, seconds = self._born[used].astype(float), self._seconds[used].astype(float)
        counts *= (1 - lost[used] / born[used])[:, None]
        beliefs = rates.beliefs(counts, seconds)
        return [
            Source(
                number,
                entrances[number].id if number < len(entrances) else None,
                self._spots[number][self._spots[number] != NONE],
                self._state[1, number] / self._state[0, number],
                self._state[2, number] / self._state[0, number],
                beliefs[row],
                rates.trend(counts[row], seconds[row]),
            )
            for row, number in enumerate(used.tolist())
        ]
