"""The floor on which kernels are tried, and plain ways to walk its cells."""

from functools import cache

import numpy as np
import shapely
from scipy.sparse import csgraph, csr_array
from shapely import LineString, Point, box

from prediction.floor.hexagons import SPACING, STEP_Q, STEP_R
from prediction.member import GONE, new_people
from tests.prediction.venues import Placement, site_of

PLACE = Placement(23, (-7.3, 11.9))


@cache
def untidy_site():
    """Two rooms with a thin wall, a doorway, a gate, pillars and a cupboard that nobody can enter."""
    thin_wall = box(6, 0, 6.05, 5) | box(6, 6, 6.05, 7)
    cupboard = box(0, 7, 2, 9) - box(0, 7.1, 1.9, 9)
    obstacles = [thin_wall, cupboard, Point(3, 3).buffer(0.6, 3), box(8, 2, 9.5, 2.4)]
    return site_of(
        PLACE(box(0, 0, 12, 9)),
        {"east": PLACE(box(11, 3, 12, 5)), "west": PLACE(box(0, 0, 1, 1))},
        obstacles=[PLACE(shape) for shape in obstacles],
        gates=[{"id": "gate", "line": PLACE(LineString([(6.02, 7), (6.02, 9)]))}],
        zones=[{"id": "left", "area": PLACE(box(0, 0, 7, 9))}, {"id": "door", "area": PLACE(box(4, 4, 6, 7))}],
    )


def steps(grid, links=None):
    """Every open step, as arrays of the cell, the direction and the cell that it leads to."""
    cell, direction = np.nonzero((grid.links if links is None else links)[:, None] >> np.arange(6) & 1)
    return cell, direction, cell + STEP_Q[direction] + STEP_R[direction] * grid.width


def graph(grid, links=None):
    cell, _, other = steps(grid, links)
    return csr_array((np.ones(len(cell)), (cell, other)), (grid.size, grid.size))


def lines_between(grid, cells, others):
    return shapely.linestrings(np.stack([grid.xy[cells], grid.xy[others]], axis=1))


def floor_cells(grid, rng, count):
    return rng.choice(np.flatnonzero(grid.walkable), count).astype(np.int32)


def mixed_people(grid, rng, count):
    people = new_people(floor_cells(grid, rng, count), rng.integers(2, size=count), rng.uniform(1, 1.6, count))
    people["state"], people["pace"] = rng.integers(GONE + 1, size=count), rng.uniform(0, 1.2, count)
    people["sector"] = rng.integers(12, size=count)
    return people


def cells_in_sight(grid, walks, cell):
    """Those up to three steps away, to which walls add no step."""
    step_count = np.ceil(np.hypot(*(grid.xy - grid.xy[cell]).T) / SPACING - 0.01)
    return np.flatnonzero((step_count > 0) & (csgraph.dijkstra(walks, indices=cell, limit=3) == step_count))
