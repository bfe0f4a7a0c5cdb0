"""How a crowd moves on each patch of floor: the speed that it keeps there, and the density at which it stops."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter

from prediction.arrays import Flags, Floats, Records
from prediction.floor.doors import spread
from prediction.floor.grid import Grid
from prediction.floor.hexagons import ROW
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.pace import Pace
from prediction.learning.sighting import Sighting, blend, ways_ahead
from prediction.member import STALLED, STREAM
from prediction.site import Site

CROWDED = 1.0  # persons/m2 around people from which they are learnt from
RECALL = 8.0  # s over which the past fades
BLUR = 1.1  # patches
DOUBT = 0.8  # person-seconds that the venue's speed law is worth, on one patch
QUEUE_DOUBT = 250.0  # the same for the usual queue density before one door, times the density squared
SLOWED = 0.85  # share of the free speed under which a crowd begins to show how densely it queues
CLOSES_UP = 0.25  # a crowd that stops gets denser by this share for each m/s that it had
SLACK, PACKED = 0.55, 6.5  # and by this many persons/m2 if it is loose, falling to none at this density
BRISKER = 1.25  # the model's people walk this much faster between their stops than a real crowd does on average
UNEVEN = 0.3  # persons/m2 more that they have ahead of them, as they are less evenly spaced
LEAST_SPEED = 0.55  # m/s at 1 person/m2: a crowd that was held up still walks when it is let go
HEADROOM = 1.4  # the most that a patch passes, over its flow of late or the venue's capacity
JAMS = 2.0, 11.0  # persons/m2
CORRIDOR, HALL = 3.0, 5.0  # m of width
IN_A_CORRIDOR = 0.6  # the usual queue density there, over that of a funnel in a hall


class Local(NamedTuple):
    streams: Records
    jam: Floats  # persons/m2
    known: Floats  # how far that rests on what was seen there, from 0 to 1


class Patches:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._sums = np.zeros((3, site.grid.patches), np.float32)  # person-seconds, their density and their progress
        self._queues = np.zeros((2, site.doors.count + 1))  # s with a queue at each door, and its person-seconds
        self._usual = np.interp(_widths(site.grid), (CORRIDOR, HALL), (IN_A_CORRIDOR, 1))

    @property
    def queues(self) -> Floats:
        """The size of the queue at each door over the time that its density was learnt in."""
        return self._queues[1] / (self._queues[0] + 1e-9)  # type: ignore[no-any-return]

    def learn(self, sighting: Sighting, ahead: Floats, local: Floats, under_way: Flags, free_speed: float) -> None:
        """`ahead` is the density that each person senses, and `local` that around them."""
        site, elapsed = self._site, min(sighting.elapsed, 2.0)
        patches, progress = site.grid.patch[sighting.cells], (sighting.velocity * ways_ahead(sighting)).sum(axis=1)
        crowded = under_way & (local >= CROWDED)
        weights = (None, ahead[crowded], progress[crowded])
        blend(self._sums, elapsed, RECALL, [np.bincount(patches[crowded], w, site.grid.patches) for w in weights])
        stalled = under_way & (progress < STALLED * free_speed)
        sizes = np.bincount(site.ground.basin[patches[stalled]], minlength=self._queues.shape[1])
        blend(self._queues, elapsed, RECALL, [sizes > 0, sizes])

    def inherit(self, old: "Patches", counterparts: Counterparts) -> None:
        before, now = pairs(counterparts.doors)
        self._queues[:, now] = old._queues[:, before]
        if counterparts.same_patches:
            self._sums = old._sums.copy()

    def local(self, pace: Pace) -> Local:
        site, fixed = self._site, self._site.venue.crowd
        near = gaussian_filter(self._sums.reshape(3, *site.grid.patch_shape), (0, BLUR, BLUR)).reshape(3, -1)
        density, speed = np.maximum(0, near[1:] / (near[0] + 1e-9))
        streams = np.zeros(site.grid.patches, STREAM)
        streams["trust"] = np.where(near[0] > 0.02 * DOUBT, near[0] / (near[0] + DOUBT), 0)
        streams["speed"] = np.maximum(BRISKER * speed * np.sqrt(density + UNEVEN), LEAST_SPEED) / pace.free_speed
        flow = fixed.capacity or HEADROOM * np.maximum(speed * (density + UNEVEN), pace.capacity)
        streams["flow"] = flow / pace.free_speed
        if fixed.queue_density:
            return Local(streams, np.full(len(streams), pace.jam), np.ones(len(streams)))

        own = np.clip(density * (1 + CLOSES_UP * speed) + SLACK * (1 - density / PACKED), *JAMS)
        queued = np.clip(4 * (SLOWED - speed / pace.free_speed), 0, 1)
        # The floor that a queue grows onto takes after that queue. It says nothing of the queues at other doors.
        basin, weight = site.ground.basin, near[0] * density**2 * queued
        seen, total = np.bincount(basin, weight)[basin], np.bincount(basin, weight * own)[basin]
        expected = (total + QUEUE_DOUBT * pace.jam * self._usual) / (seen + QUEUE_DOUBT)
        known = streams["trust"] * queued
        return Local(streams, known * own + (1 - known) * np.maximum(expected, streams["trust"] * own), known)


def _widths(grid: Grid) -> Floats:
    """The width of the widest floor within two patches of each patch."""
    at_walls = np.flatnonzero(grid.walkable & (grid.links != 63))
    steps = spread(grid.width, grid.links, at_walls, at_walls)[1]
    widths = np.zeros(grid.patches)
    np.maximum.at(widths, grid.patch[grid.walkable], ROW * (1 + 2 * steps[grid.walkable]))
    return maximum_filter(widths.reshape(grid.patch_shape), 5).ravel()
