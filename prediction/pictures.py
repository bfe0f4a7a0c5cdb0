"""Where the members go: each person's best-estimate path, and the map of expected density."""

import threading

import numpy as np

from config.jit import inner
from prediction.arrays import Floats, Ints, Records
from prediction.floor.hexagons import SPACING
from prediction.floor.lines import NONE
from prediction.logbook import Logbook
from prediction.results import DensityMap
from prediction.site import Site
from prediction.situation import Situation

MOST_PATHS = 30_000  # members times people: in a larger crowd, fewer members are averaged
OWN_COURSE = 3.5  # s of lead at which a person's present velocity counts as much as the model's path
FRAMES = 13  # of the density map
MOST_PIXELS = 60_000


class Paths:
    """The mean position over the members in which a person has their likeliest target."""

    def __init__(self, site: Site, situation: Situation, members: int, leads: Floats) -> None:
        self._site, self._situation, self._leads = site, situation, leads
        self._seconds = np.unique(np.append(0, [np.floor(leads), np.ceil(leads)])).astype(np.int64)
        count = len(situation.xy)
        members = max(1, min(members, MOST_PATHS // max(count, 1)))
        self._cells = np.full((members, len(self._seconds), count), NONE, np.int32)
        self._weights = np.zeros((members, count))

    def follow(self, member: int, people: Records, order: Ints, logbook: Logbook) -> Logbook:
        """The logbook that notes a member's paths, once its people have been put in this order."""
        if member >= len(self._cells):
            return logbook
        chances, seen = self._situation.chances, np.arange(len(self._situation.xy))
        self._weights[member] = (chances[seen, people["target"][seen]] / chances.max(axis=1)) ** 2 + 1e-6
        return logbook._replace(followed=np.argsort(order)[seen], followed_at=self._seconds, trails=self._cells[member])

    def result(self) -> Floats:
        """(track, lead, 2), for the whole crowd: those off the floor stay where they were seen."""
        situation, grid = self._situation, self._site.grid
        everyone = np.arange(len(situation.xy))
        frames = np.empty((len(self._seconds), len(everyone), 2))
        inside, last = np.ones(len(everyone), bool), self._cells[:, 0].copy()
        shift = situation.xy - grid.xy[last[0]]
        velocity = situation.crowd.velocity[situation.people["number"][everyone]]
        for frame, cells in enumerate(self._cells.swapaxes(0, 1)):
            last = np.where(cells != NONE, cells, last)
            present = self._weights * (cells != NONE)
            inside &= present.sum(axis=0) >= 0.5 * self._weights.sum(axis=0)
            xy = grid.xy[last]
            mean = np.einsum("mp,mpk->pk", self._weights, xy) / self._weights.sum(axis=0)[:, None] + shift
            # Members that pass either side of an obstacle have their mean inside it.
            typical = xy[np.linalg.norm(xy - mean, axis=2).argmin(axis=0), everyone]
            second = self._seconds[frame]
            straight = situation.xy + second * velocity
            blend = np.where(np.isnan(straight), mean, mean + (straight - mean) / (1 + (second / OWN_COURSE) ** 2))
            best = self._if_beside(blend, self._if_beside(mean, typical))
            frames[frame] = np.where(inside[:, None], best, np.nan)
        frames[0] = situation.crowd.xy[situation.people["number"][everyone]]
        before = np.searchsorted(self._seconds, np.floor(self._leads))
        after, part = np.searchsorted(self._seconds, np.ceil(self._leads)), (self._leads % 1)[:, None, None]
        paths = np.repeat(situation.crowd.xy[:, None], len(self._leads), axis=1)
        paths[situation.people["number"][everyone]] = (frames[before] * (1 - part) + frames[after] * part).swapaxes(
            0, 1
        )
        return paths

    def _if_beside(self, wanted: Floats, safe: Floats) -> Floats:
        """Each wanted position that is on the floor, with no wall between it and the safe one; else the safe one."""
        grid, potential = self._site.grid, self._site.router.open.potential
        wanted = np.clip(wanted, grid.floor.bounds[:2], grid.floor.bounds[2:])
        cell, targets = grid.cell_under(wanted), self._situation.people["target"][: len(wanted)]
        clear = grid.walkable[cell] & (np.hypot(*(wanted - grid.xy[cell]).T) < grid.clearance[cell])
        with np.errstate(invalid="ignore"):
            detour = np.abs(potential[targets, cell] - potential[targets, grid.cell_under(safe)])
        clear &= detour < 1.5 * np.hypot(*(wanted - safe).T) + 2 * SPACING
        return np.where(clear[:, None], wanted, safe)


class Densities:
    """The members' mean local density at a few seconds."""

    def __init__(self, site: Site, members: int, horizon: float) -> None:
        self._site, self._members = site, members
        self.seconds: list[int] = np.unique(np.linspace(0, horizon, FRAMES).round()).astype(int).tolist()
        # Whole numbers add up to the same in any order, so the threads cannot change the result.
        self._sums = np.zeros((len(self.seconds), site.grid.size), np.int32)
        self._lock = threading.Lock()

    def add(self, second: int, local: Floats) -> None:
        """One member's densities at one of `seconds`."""
        with self._lock:
            _add_hundredths(self._sums[self.seconds.index(second)], local)

    def highest(self) -> Floats:
        return (self._sums.max(axis=0) / (100 * self._members)).astype(np.float32)  # type: ignore[no-any-return]

    def result(self) -> DensityMap:
        grid = self._site.grid
        x0, y0, x1, y1 = grid.floor.bounds
        pixel = max(SPACING, float(np.sqrt((x1 - x0) * (y1 - y0) / MOST_PIXELS)))
        x, y = np.meshgrid(np.arange(x0, x1, pixel) + pixel / 2, np.arange(y0, y1, pixel) + pixel / 2)
        cells = grid.cell_under(np.column_stack([np.minimum(x.ravel(), x1), np.minimum(y.ravel(), y1)]))
        # A pixel that straddles a wall shows the floor beside it.
        beside = np.stack([cells, cells - 1, cells + 1, cells - grid.width, cells + grid.width])
        cells = beside[grid.walkable[beside].argmax(axis=0), np.arange(len(cells))]
        density = (self._sums[:, cells] / (100 * self._members)).astype(np.float32).reshape(-1, *x.shape)
        return DensityMap((x0, y0), pixel, np.array(self.seconds, float), density)


@inner
def _add_hundredths(sums: Ints, local: Floats) -> None:
    for cell in range(len(sums)):
        sums[cell] += np.int32(local[cell] * np.float32(100))
