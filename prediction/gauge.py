"""Zone densities and peaks, of a measured crowd or a simulated one."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from config.jit import inner, kernel
from config.outlines import Outlines, covered, covers, outlines
from config.venue import Venue
from detection.crowd import Crowd
from prediction.arrays import Flags, Floats, Ints
from prediction.floor.grid import Grid
from prediction.floor.hexagons import neighbour
from prediction.floor.lines import NONE
from prediction.floor.local import Discs, disc_areas, discs, sum_discs
from prediction.results import Reading, ZoneReading

LEAST_DISC = 1.0  # m2: on a sliver of floor, one person is not a crowd
WELL_SEEN = 0.8  # the share of a zone from which its seen part stands for the whole
DENSITY, PEAK, OWN_PEAK = range(3)


class Scales(NamedTuple):
    """What turns people in cells into densities, while a certain part of the floor is seen."""

    discs: Discs
    seen: Flags
    all_seen: bool
    per_area: Floats  # 1 / m2 of each disc: of its seen floor if its centre is seen, else of all its floor
    runs: Ints  # (n, 5): a zone, the start and end of a run of its cells, whether it owns them, and counts them
    zone_area: Floats  # m2 of the counted cells


class View(NamedTuple):
    scales: Scales
    shares: Floats  # of each zone that is seen
    parts: Outlines  # the seen floor of each zone
    areas: Floats  # m2 of each part
    lost: Flags  # cells that a camera should cover, but no live one does


class Gauge:
    def __init__(self, venue: Venue, grid: Grid) -> None:
        self._venue, self._grid = venue, grid
        self.zones = venue.watched
        self._floors = [venue.floor_in(zone.area) for zone in self.zones]
        self.cells = [grid.cells_in(zone.area) for zone in self.zones]
        self.owner = np.full(grid.size, len(self.zones) - 1, np.int32)
        for number in np.argsort([-floor.area for floor in self._floors[: len(venue.zones)]], kind="stable"):
            self.owner[self.cells[number]] = number
        self.warning = np.array([zone.warning for zone in self.zones])
        self.critical = np.array([zone.critical for zone in self.zones])
        self.limits = np.column_stack([self.warning, self.critical]).astype(np.float32)[self.owner]  # of each cell
        self.discs = discs(grid)
        self.disc_area = disc_areas(self.discs, grid.area, grid.walkable)
        self._covered = self._cells_of(venue.seen_by(None))
        self._round_cameras = {each.id: grid.cells_near(each.view) for each in venue.cameras}
        self.view = lru_cache(maxsize=4)(self._view)

    def read(self, crowd: Crowd) -> Reading:
        """A saturated camera's floor is measured, so that it can alert, but does not count as seen."""
        view = live = self.view(crowd.cameras)
        if crowd.saturated:
            view = self.view(crowd.saturated.union(crowd.cameras or ()))
        cells, xy = self._grid.locate(crowd.xy)
        placed = cells != NONE
        figures, local = self.measure(view, cells[placed], xy[placed])
        spots, groups = self.hot_spots(local)
        zones = {}
        for number, zone in enumerate(self.zones):
            density, peak, own_peak = figures[number].tolist()
            seen, more = float(live.shares[number]), bool(view.shares[number] > live.shares[number])
            zones[zone.id] = (
                ZoneReading(seen, density, peak, own_peak, spots[number], groups[number], more)
                if view.shares[number] > 0
                else ZoneReading(0.0, None, None, None, None, None)
            )
        return Reading(crowd.time, len(crowd), int((~placed).sum()), zones)

    def measure(self, view: View, cells: Ints, xy: Floats) -> tuple[Floats, Floats]:
        """DENSITY, PEAK and OWN_PEAK for each zone, and the local density of each cell.

        A zone's density comes from the exact positions, over the floor that is seen.
        """
        figures, local = np.zeros((len(self.zones), 3)), np.zeros(self._grid.size, np.float32)
        gauge_cells(view.scales, cells.astype(np.int32), np.int32, local, figures)
        counts = _count(view.parts, xy.take(np.argsort(xy[:, 0]), 0))
        np.divide(counts, view.areas, out=figures[:, DENSITY], where=view.shares > 0)
        return np.maximum(figures, figures[:, :1]), local

    def hot_spots(self, local: Floats) -> tuple[list[tuple[float, float]], list[int | None]]:
        """Each zone's densest own point, and a number shared by those that lie in one patch above the warning level."""
        tops = []
        for number, cells in enumerate(self.cells):
            own = np.where(self.owner[cells] == number, local[cells], -1)
            tops.append(cells[own.argmax()] if len(cells) else 0)
        groups = _patches(self._grid.width, self._grid.links, local, self.warning, self.owner, np.array(tops, np.int64))
        spots = [(x, y) for x, y in self._grid.xy[tops].tolist()]
        return spots, [None if group == NONE else group for group in groups.tolist()]

    def _cells_of(self, area: BaseGeometry) -> Flags:
        inside = np.zeros(self._grid.size, bool)
        if not area.is_empty:
            inside[self._grid.cells_in(area)] = True
        return inside

    def _still_seen(self, live: frozenset[str], floor: BaseGeometry) -> Flags:
        """Only the cells round the other cameras' views are looked at again: the quick loop waits for this."""
        seen, doubtful = self._covered.copy(), np.zeros(self._grid.size, bool)
        for name, cells in self._round_cameras.items():
            doubtful[cells] |= name not in live
        cells = np.flatnonzero(doubtful & seen)
        seen[cells] = covered(outlines([floor]), 0, self._grid.xy.take(cells, 0))
        return seen

    def _view(self, cameras: frozenset[str] | None) -> View:
        grid = self._grid
        floor = self._venue.seen_by(cameras)
        seen = self._covered if cameras is None else self._still_seen(cameras, floor)
        parts = [whole & floor for whole in self._floors]
        shares = (shapely.area(parts) / shapely.area(self._floors)).round(4)
        disc_area = np.where(seen, disc_areas(self.discs, grid.area, seen), self.disc_area)
        runs, zone_area = [], np.zeros(len(self.zones))
        for number, cells in enumerate(self.cells):
            counted = seen[cells] | (shares[number] < WELL_SEEN)
            zone_area[number] = max(grid.area[cells[counted]].sum(), 1e-3)
            owned = self.owner[cells] == number
            starts = np.flatnonzero((np.diff(cells, prepend=-2) != 1) | (np.diff(2 * owned + counted, prepend=0) != 0))
            first, ends = cells[starts], cells[starts] + np.diff(starts, append=len(cells))
            runs.append(np.column_stack([np.full(len(starts), number), first, ends, owned[starts], counted[starts]]))
        per_area = (grid.walkable / np.maximum(disc_area, LEAST_DISC)).astype(np.float32)
        all_seen = bool((seen == grid.walkable).all())
        scales = Scales(self.discs, seen, all_seen, per_area, np.concatenate(runs), zone_area)
        return View(scales, shares, outlines(parts), shapely.area(parts), self._covered & ~seen)


@kernel
def gauge_cells(scales: Scales, cells: Ints, counter: Any, local: Floats, figures: Floats) -> None:
    """Fill in the local densities, and each zone's density and highest local densities, for people in these cells.

    `counter` is an integer type that holds the people in any disc or row of cells. The narrower, the quicker.
    """
    seen, per_area = scales.seen, scales.per_area
    running, everyone = np.zeros(len(local) + 1, counter), np.zeros(len(local), counter)
    for cell in cells:
        running[np.uint64(cell + 1)] += 1
    sum_discs(scales.discs, running, everyone)
    if not scales.all_seen:
        running_in_view, in_view = np.zeros_like(running), np.zeros_like(everyone)
        for cell in cells:
            running_in_view[cell + 1] += seen[cell]
        sum_discs(scales.discs, running_in_view, in_view)
        for cell in range(len(local)):
            everyone[cell] = in_view[cell] if seen[cell] else everyone[cell]
    for cell in range(len(local)):
        local[cell] = np.float32(everyone[cell]) * per_area[cell]

    figures[:] = 0
    for n in range(len(scales.runs)):
        zone, start, end = scales.runs[n, 0], scales.runs[n, 1], scales.runs[n, 2]
        highest = _highest(local[start:end])
        figures[zone, DENSITY] += scales.runs[n, 4] * counter(running[end] - running[start]) / scales.zone_area[zone]
        figures[zone, PEAK] = max(figures[zone, PEAK], highest)
        figures[zone, OWN_PEAK] = max(figures[zone, OWN_PEAK], highest * scales.runs[n, 3])


@kernel
def _count(areas: Outlines, xy: Floats) -> Ints:
    """The people in each area. They come in the order of their x."""
    counts = np.zeros(len(areas.boxes), np.int64)
    for number in range(len(counts)):
        for n in range(np.searchsorted(xy[:, 0], areas.boxes[number, 0]), len(xy)):
            if xy[n, 0] > areas.boxes[number, 2]:
                break
            counts[number] += covers(areas, number, xy[n, 0], xy[n, 1])
    return counts


@inner
def _highest(values: Floats) -> float:
    """Non-negative floats sort as their bit patterns do, and a maximum over integers is vectorised."""
    bits, top = values.view(np.int32), np.int32(0)
    for n in range(len(bits)):
        top = max(top, bits[n])
    return np.int32(top).view(np.float32)  # type: ignore[return-value]


@kernel
def _patches(width: int, links: Ints, local: Floats, limits: Floats, owner: Ints, tops: Ints) -> Ints:
    """Flood from each top over the cells above their limit. A dip of a tenth does not part a patch."""
    patch = np.full(len(links), NONE, np.int32)
    queue = np.empty(len(links), np.int32)
    for number in range(len(tops)):
        top = tops[number]
        if patch[top] != NONE or local[top] < 0.9 * limits[number]:
            continue
        patch[top], queue[0], head, tail = number, top, 0, 1
        while head < tail:
            cell = queue[head]
            head += 1
            for direction in range(6):
                other = neighbour(width, cell, direction)
                if links[cell] >> direction & 1 and patch[other] == NONE and local[other] >= 0.9 * limits[owner[other]]:
                    patch[other], queue[tail] = number, other
                    tail += 1
    return patch[tops]
