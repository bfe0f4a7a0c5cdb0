"""The kernels of the cells, the doors, sight and local density."""

import numpy as np
import pytest
import shapely
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from shapely import box

from detection.crowd import Crowd
from prediction.floor import sight
from prediction.floor.hexagons import SPACING
from prediction.floor.lines import NONE, REACH
from prediction.floor.local import RADIUS
from tests.prediction.kernels.untidy import PLACE, cells_in_sight, floor_cells, graph, lines_between, steps
from tests.prediction.venues import scatter


def disc(grid, walks, cell):
    """The cells within the radius that can be reached without leaving it."""
    near = np.flatnonzero(np.hypot(*(grid.xy - grid.xy[cell]).T) <= RADIUS)
    return near[csgraph.breadth_first_order(walks[near][:, near], np.searchsorted(near, cell))[0]]


def test_neighbouring_cells_are_linked_unless_a_wall_parts_them(grid):
    pairs = KDTree(grid.xy).query_pairs(1.01 * SPACING, output_type="ndarray")
    pairs = pairs[grid.walkable[pairs].all(axis=1)]
    clear = pairs[shapely.contains(grid.floor, lines_between(grid, *pairs.T))].tolist()
    cell, _, other = steps(grid)
    assert set(zip(cell, other, strict=True)) == {(a, b) for a, b in clear} | {(b, a) for a, b in clear}
    assert len(clear) < len(pairs)


def test_clearance_is_the_distance_to_the_nearest_wall(grid):
    distance = shapely.distance(grid.floor.boundary, shapely.points(grid.xy))
    np.testing.assert_allclose(grid.clearance, np.minimum(distance, REACH), atol=1e-5)


def test_the_cell_under_a_position_has_the_nearest_centre(grid):
    xy = scatter(grid.floor.envelope, 3000)
    assert (grid.cell_under(xy) == KDTree(grid.xy).query(xy)[1]).all()


def test_a_position_belongs_to_the_nearest_cell_on_its_own_side(grid):
    barriers = shapely.union_all([grid.floor.boundary, *grid.gate_lines])
    xy = scatter(grid.floor.buffer(-0.01) & barriers.buffer(0.4), 600)
    walkable = np.flatnonzero(grid.walkable)
    near = walkable[KDTree(grid.xy[walkable]).query(xy, 12)[1]]
    sight_lines = shapely.linestrings(np.stack(np.broadcast_arrays(xy[:, None], grid.xy[near]), 2).reshape(-1, 2, 2))
    clear = ~shapely.intersects(barriers, sight_lines).reshape(near.shape)
    assert (grid.locate(xy)[0] == near[np.arange(len(xy)), clear.argmax(axis=1)]).all()
    assert not clear[:, 0].all()


def test_the_cells_areas_add_up_to_the_floor(grid):
    assert grid.area.sum() == pytest.approx(grid.floor.area, rel=0.005)


def test_a_doors_passages_are_the_steps_that_cross_its_line(site, grid):
    cell, direction, other = steps(grid)
    expected = {}
    for door, line in reversed(list(enumerate(site.doors.lines))):
        for n in np.flatnonzero(shapely.intersects(line, lines_between(grid, cell, other))):
            ends_left = shapely.is_ccw(shapely.linearrings([line.coords[0], line.coords[-1], grid.xy[other[n]]]))
            expected.setdefault((cell[n], direction[n]), set()).add(2 * door + ends_left)
    found = dict(zip(zip(site.doors.cell, site.doors.direction, strict=True), site.doors.passage, strict=True))
    assert found.keys() == expected.keys()
    assert all(passage in expected[step] for step, passage in found.items())


def test_each_cell_knows_the_door_that_is_the_fewest_steps_away(site, grid):
    doors = site.doors
    seeds = [doors.cells_beside(door) for door in range(doors.count)]
    seeds[doors.first_target : doors.first_narrowing] = site.goals
    away = np.array([csgraph.dijkstra(graph(grid), indices=cells, min_only=True) for cells in seeds])
    np.testing.assert_allclose(doors.distance, away.min(axis=0) * SPACING, rtol=1e-6)
    served = np.flatnonzero(doors.nearest != NONE)
    assert (away[doors.nearest[served], served] == away.min(axis=0)[served]).all()


def test_the_density_ahead_counts_those_in_sight_in_front(site, grid, rng):
    cells, sectors, walks = floor_cells(grid, rng, 300), rng.integers(12, size=300).astype(np.int8), graph(grid)
    expected = []
    for cell, sector in zip(cells, sectors, strict=True):
        seen = cells_in_sight(grid, walks, cell)
        ahead = seen[(grid.xy[seen] - grid.xy[cell]) @ sight.HEADING[sector] > 0.01]
        expected.append(np.isin(cells, ahead).sum() / max(sight.LEAST_AREA, grid.area[ahead].sum()))
    found = sight.density_ahead(grid.width, site.ground.record, site.ground.surroundings, cells, sectors)
    np.testing.assert_allclose(found, expected, rtol=0.06)  # three steps from a wall, every cell counts as a whole one


def test_a_window_shows_the_occupied_cells_round_a_cell(grid, rng):
    cells, occupied = np.unique(floor_cells(grid, rng, 500)), sight.no_one(grid.size)
    sight.nearest_free(grid.width, grid.links, occupied, cells)
    for cell in floor_cells(grid, rng, 200):
        near = np.isin(cell + sight.Q + sight.R * grid.width, cells)
        assert sight.window(occupied, grid.width, cell) & sight.ALL == sight.mask(near)


def test_people_who_share_a_cell_get_the_nearest_free_ones(site, grid, rng):
    cupboard = grid.locate(PLACE.points([1, 8]))[0]
    wanted = np.concatenate([rng.choice(floor_cells(grid, rng, 30), 240), np.repeat(cupboard, 60)])
    found = sight.nearest_free(grid.width, site.within_gates, sight.no_one(grid.size), wanted)
    walks, free = graph(grid, site.within_gates), grid.walkable.copy()
    free[wanted] = False
    for n, (home, cell) in enumerate(zip(wanted, found, strict=True)):
        away = csgraph.dijkstra(walks, indices=home)
        if home not in wanted[:n]:
            assert cell == home
        elif cell == NONE:
            assert away[free].min() == np.inf
        else:
            assert free[cell] and away[cell] == away[free].min()
            free[cell] = False
    assert NONE in found


def test_local_density_is_the_people_within_reach_over_the_floor_there(site, grid, rng):
    cells, walks = floor_cells(grid, rng, 400), graph(grid)
    figures, local = site.gauge.measure(site.gauge.view(None), cells, grid.xy[cells])
    for cell in floor_cells(grid, rng, 200):
        near = disc(grid, walks, cell)
        assert site.gauge.disc_area[cell] == pytest.approx(grid.area[near].sum(), rel=1e-4)
        assert local[cell] == pytest.approx(np.isin(cells, near).sum() / grid.area[near].sum(), rel=1e-4)
    smallest_zone = {"left": PLACE(box(0, 0, 7, 9) - box(4, 4, 6, 7))}
    for zone, row in zip(site.venue.watched, figures, strict=True):
        inside = shapely.contains_xy(zone.area, *grid.xy.T)
        own = shapely.contains_xy(smallest_zone.get(zone.id, zone.area), *grid.xy.T)
        density = inside[cells].sum() / (zone.area & grid.floor).area
        np.testing.assert_allclose(row, np.maximum(density, [0, local[inside].max(), local[own].max()]), rtol=1e-5)


@pytest.mark.parametrize(("crowded", "shared"), [(box(3.5, 4, 9, 7), True), (box(4, 0, 8, 2), False)])
def test_zones_share_a_hot_spot_only_if_dense_floor_joins_them(site, crowded, shared):
    xy = scatter(PLACE(crowded) & site.grid.floor, int(7 * crowded.area))
    zones = site.read(Crowd(0, np.arange(len(xy)), xy, 0 * xy)).zones
    xy = PLACE.undo(np.array([zones["left"].spot, zones["elsewhere"].spot]))
    parted_by_the_wall = not shared and xy[0, 0] < 6 < xy[1, 0]
    assert zones["left"].hot_spot is not None
    assert (zones["left"].hot_spot == zones["elsewhere"].hot_spot) != parted_by_the_wall
