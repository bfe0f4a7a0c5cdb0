"""Everything that is worked out once for a venue, and then shared by all threads."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from config.places import Exit
from config.venue import Venue
from detection.crowd import Crowd
from prediction.arrays import Ints, Records
from prediction.floor.doors import Doors
from prediction.floor.flights import Flights
from prediction.floor.grid import Grid
from prediction.floor.hexagons import Lattice
from prediction.floor.lines import NONE
from prediction.floor.sight import surroundings
from prediction.gauge import Gauge
from prediction.results import Reading
from prediction.routes import Router
from prediction.speed_law import FASTEST

TARGET = np.dtype(
    [
        ("is_exit", "?"),
        ("usual", "?"),  # an exit that people take unbidden
        ("holds", "i4"),  # 0 if it takes nobody off the plan
        ("dwell", "f8"),  # s; infinite if none is set
        ("door", "i4"),
        ("first", "i4"),  # its cells are goal_cells[first:last]
        ("last", "i4"),
    ],
    align=True,
)


class Ground(NamedTuple):
    """The site as kernels see it."""

    lattice: Lattice
    links: Ints
    patch: Ints  # of each cell
    basin: Ints  # of each patch: the nearest door, whose queue the people there are in; one past the doors if none
    record: Ints  # of each cell, in `surroundings`
    surroundings: Records
    targets: Records
    goal_cells: Ints


class Site:
    def __init__(self, venue: Venue) -> None:
        self.venue = venue
        self.grid = grid = Grid(venue)
        self.goals = [grid.cells_in(target.area) for target in venue.targets]
        self.entrances = [grid.cells_in(entrance.area) for entrance in venue.entrances]
        self.flights = Flights(venue, grid)
        self.doors = doors = Doors(venue, grid, self.goals, self.flights)
        self.router = Router(venue, grid, doors, self.goals, self.flights)
        self.gauge = Gauge(venue, grid)
        self.signs = [grid.cells_in(_widened(sign.area)) for sign in venue.signs]
        self.within_gates = doors.links_without(grid.links, np.arange(2 * doors.count) < 2 * doors.first_target)

        targets = np.zeros(len(venue.targets), TARGET)
        ends = np.cumsum([0, *map(len, self.goals)])
        for n, target in enumerate(venue.targets):
            kind = (
                (True, not target.emergency_only, 0, np.inf)
                if isinstance(target, Exit)
                else (False, False, target.holds or 0, target.dwell or np.inf)
            )
            targets[n] = (*kind, doors.first_target + n, ends[n], ends[n + 1])
        basin = np.full(grid.patches, doors.count, np.int32)
        served = doors.nearest != NONE
        basin[grid.patch[served]] = doors.nearest[served]
        self.ground = Ground(
            grid.lattice,
            grid.links,
            grid.patch,
            basin,
            *surroundings(grid, doors, self.flights),
            targets,
            np.concatenate(self.goals, dtype=np.int64),
        )

    def read(self, crowd: Crowd) -> Reading:
        """The densities that the cameras measure now."""
        return self.gauge.read(crowd)

    def target_number(self, name: str) -> int:
        return self.router.names.index(name)

    def nearest_exit(self, cells: Ints) -> Ints:
        """The usual exit that is nearest to each cell, or NONE if the venue has none."""
        return self._nearest_exits[cells]

    @cached_property
    def _nearest_exits(self) -> Ints:
        nearest, least = np.full(self.grid.size, NONE), np.full(self.grid.size, np.inf)
        for target in np.flatnonzero(self.ground.targets["usual"]):
            distance = self.router.open.potential[target]
            nearest[(distance < least) | (nearest == NONE)] = target
            least = np.minimum(least, distance)
        return nearest


def _widened(area: Polygon | MultiPolygon) -> BaseGeometry:
    """Signs are read once a second, so a thin area is widened until nobody can step over it."""
    return area.buffer(max(0, FASTEST / 2 - shapely.maximum_inscribed_circle(area).length))
