"""Each compiled kernel against a slow, plain twin."""

from functools import cache

import numpy as np
import pytest
import shapely
import skfmm
from scipy.sparse import csgraph, csr_array
from scipy.spatial import KDTree
from shapely import LineString, Point, box

from config.venue import MODELS
from detection.crowd import Crowd
from prediction import behaviour, congestion, guide, logbook, speed_law
from prediction.behaviour import choose_exits
from prediction.controls import Controls
from prediction.floor import sight
from prediction.floor.hexagons import SPACING, STEP_Q, STEP_R
from prediction.floor.lines import NONE, REACH
from prediction.floor.local import RADIUS
from prediction.forecaster import Forecaster
from prediction.learning.capacity import _count_crossings
from prediction.learning.standing import _follow_queues
from prediction.member import GONE, HELD, NEAREST_EXIT, STALLED, STANDING, STAYING, WAITING, WALKING, new_people
from prediction.models import grid as automaton
from prediction.models import walking
from prediction.potential import GOAL, LEAST_MARCHED, LEFT, NOWHERE, RIGHT, angles, march, sector_of, ways_down
from prediction.routes import Closures, Routes
from prediction.run import new_member, usual_traits
from prediction.situation import _pick
from prediction.timetable import departures
from tests.prediction.venues import Placement, crowd_in, scatter, site_of

PLACE = Placement(23, (-7.3, 11.9))
EVERYWHERE = np.zeros(0, np.int32), -1  # how far a march goes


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


@pytest.fixture
def site():
    return untidy_site()


@pytest.fixture
def grid(site):
    return site.grid


@pytest.fixture
def rng():
    return np.random.default_rng(4)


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


def cells_in_sight(grid, walks, cell):
    """Those up to three steps away, to which walls add no step."""
    step_count = np.ceil(np.hypot(*(grid.xy - grid.xy[cell]).T) / SPACING - 0.01)
    return np.flatnonzero((step_count > 0) & (csgraph.dijkstra(walks, indices=cell, limit=3) == step_count))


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


def relaxed(grid, links, cost, seeds):
    """The potential by brute force: every cell takes its best way out through any point of an edge round it."""
    potential = np.full(grid.size, 1e9)
    potential[seeds] = 0
    cells = np.flatnonzero(links)
    around = cells[:, None] + STEP_Q + STEP_R * grid.width
    is_open, part = links[cells, None] >> np.arange(6) & 1, np.linspace(0, 1, 21)[:, None, None]
    length = SPACING * cost[cells, None] * np.sqrt(1 - part + part**2)
    while True:
        one = np.where(is_open, potential[around], 1e9)
        best = (length + (1 - part) * one + part * np.roll(one, 1, axis=1)).min(axis=(0, 2))
        if (best >= potential[cells] - 1e-6).all():
            return np.where(potential < 1e6, potential, np.inf)
        potential[cells] = np.minimum(potential[cells], best)


@pytest.mark.parametrize("dearest", [1, 5, 3000])
def test_marching_finds_the_cheapest_way_under_any_weighting(site, grid, rng, dearest):
    cost = (dearest ** rng.random(grid.size) ** 4).astype(np.float32)
    seeds = site.goals[0].astype(np.int64)
    found, _ = march(grid.width, grid.links, cost, seeds, np.zeros(len(seeds)), *EVERYWHERE)
    np.testing.assert_allclose(found, relaxed(grid, grid.links, cost, seeds), rtol=0.002)
    assert np.isinf(found[grid.locate(PLACE.points([1, 8]))[0]])


@pytest.mark.parametrize("weight", [lambda x, y: 1 + 0 * x, lambda x, y: 1 + 3 * np.exp(-((x - 22) ** 2 + y**2) / 30)])
@pytest.mark.parametrize("obstacles", [[], [box(10, -10, 11, 4), box(17, 2, 25, 5)]], ids=["open", "walls"])
def test_potentials_agree_with_scikit_fmm(weight, obstacles):
    grid = site_of(box(0, -10, 30, 10), {"out": Point(3, 0).buffer(1)}, obstacles=obstacles).grid
    x, y = np.meshgrid(np.arange(0.025, 30, 0.05), np.arange(-9.975, 10, 0.05))
    outside = np.ma.MaskedArray(np.hypot(x - 3, y) - 1, ~shapely.contains_xy(grid.floor, x, y))
    oracle = skfmm.travel_time(outside, 1 / weight(x, y), 0.05)

    to_goal = np.hypot(*(grid.xy - (3, 0)).T) - 1
    seeds = np.flatnonzero(to_goal < SPACING)
    cost = weight(*grid.xy.T).astype(np.float32)
    found, _ = march(grid.width, grid.links, cost, seeds, np.maximum(to_goal[seeds], 0), *EVERYWHERE)
    cells = np.flatnonzero(grid.walkable & (to_goal > SPACING))
    column, row = ((grid.xy[cells] - (0, -10)) // 0.05).astype(int).T
    expected = np.ma.filled(oracle[row, column], np.nan)
    # A path keeps to cell centres, so it swings up to a cell wide of each of the four corners that it may round.
    np.testing.assert_allclose(found[cells], expected, rtol=0.02, atol=0.1 + 4 * SPACING * bool(obstacles))
    assert np.abs(found[cells] / expected - 1).mean() < 0.025


def test_a_route_solved_for_its_walkers_is_exact_for_them_and_leads_everyone_else_there(rng):
    site = site_of(box(0, 0, 100, 50), {"out": box(0, 24, 1, 26)}, obstacles=[box(15, 10, 16, 40), box(60, 0, 61, 45)])
    grid, router = site.grid, site.router
    cost = (router.cost + 4 * np.exp(-((grid.xy - (5, 25)) ** 2).sum(axis=1) / 60)).astype(np.float32)
    near, stragglers = (
        grid.locate(scatter(area & grid.floor, 300))[0] for area in (box(0, 0, 30, 50), box(90, 0, 99, 9))
    )
    whole, part = (Routes(np.empty(grid.size, np.float32), np.empty(grid.size, np.uint16)) for _ in range(2))
    walkers = np.concatenate([near, stragglers[:10]])
    assert router.solve_for(walkers, 0, 0, Closures(), cost, whole) == 0
    assert LEAST_MARCHED < router.solve_for(walkers, 10, 0, Closures(), cost, part) < 0.6 * grid.walkable.sum()
    assert (part.potential[near] == whole.potential[near]).all() and (part.ways[near] == whole.ways[near]).all()
    np.testing.assert_allclose(part.potential[stragglers], whole.potential[stragglers], rtol=0.02)
    cells = np.flatnonzero(grid.walkable)
    for _ in range(600):
        direction = part.ways[cells] & 7
        cells = np.unique(
            (cells + STEP_Q[direction % 6] + STEP_R[direction % 6] * grid.width)[part.ways[cells] != GOAL]
        )
    assert not len(cells)


def test_a_way_leads_to_the_lowest_neighbour_and_knows_which_sides_lead_down(site, grid):
    potential = site.router.open.potential[0]
    ways = ways_down(grid.width, grid.links, potential)
    assert (ways[site.goals[0]] == GOAL).all()
    assert ((ways == NOWHERE) == np.isinf(potential)).all()
    for cell in np.flatnonzero(ways < NOWHERE):
        around = np.where(grid.links[cell] >> np.arange(6) & 1, potential[cell + STEP_Q + STEP_R * grid.width], np.inf)
        best = int(ways[cell] & 7)
        assert around[best] == pytest.approx(around.min(), abs=1e-5)
        assert bool(ways[cell] & LEFT) == (around[(best + 1) % 6] < potential[cell])
        assert bool(ways[cell] & RIGHT) == (around[(best - 1) % 6] < potential[cell])


def test_on_a_slope_the_way_points_straight_down(grid):
    for angle in np.radians(np.arange(0, 360, 7)):
        potential = np.where(grid.walkable, 100 - grid.xy @ (np.cos(angle), np.sin(angle)), np.inf).astype(np.float32)
        found = angles(ways_down(grid.width, grid.links, potential))[grid.links == 63]
        assert np.degrees(np.abs(np.angle(np.exp(1j * (found - angle))))).max() < 0.5


def test_the_tabled_speed_law_is_the_formula(rng):
    for density, gamma, jam in rng.uniform((0, 0.5, 3), (9, 6, 9), (500, 3)):
        formula = max(0, 1 - np.exp(-gamma * (1 / density - 1 / jam)))
        assert speed_law.quick_share(density, gamma, 1 / jam) == pytest.approx(formula, abs=0.008)
        assert speed_law.share(density, gamma, jam) == pytest.approx(formula)


def mixed_people(grid, rng, count):
    people = new_people(floor_cells(grid, rng, count), rng.integers(2, size=count), rng.uniform(1, 1.6, count))
    people["state"], people["pace"] = rng.integers(GONE + 1, size=count), rng.uniform(0, 1.2, count)
    people["sector"] = rng.integers(12, size=count)
    return people


def test_the_load_of_a_cell_is_its_people_and_their_velocities(grid, rng):
    people, load, users = mixed_people(grid, rng, 500), np.zeros((3, grid.size), np.float32), np.zeros(2)
    here = people[people["state"] <= STAYING]
    share, expected = np.minimum(1, here["pace"] / here["speed"]), np.zeros((grid.size, 3))
    np.add.at(expected, here["cell"], np.column_stack([share * 0 + 1, share[:, None] * sight.HEADING[here["sector"]]]))
    held_up = (here["state"] == WALKING) & (share < STALLED)
    assert congestion.weigh(people, load, users) == (len(here), held_up.sum())
    np.testing.assert_allclose(load.T, expected, atol=1e-6)
    assert (users == np.bincount(here["route"], (here["state"] == WALKING) + 4 * held_up)).all()
    assert (guide._walkers_on(1, people) == here["cell"][(here["state"] == WALKING) & (here["route"] == 1)]).all()


def test_the_blur_carries_a_share_along_each_open_step(grid, rng):
    load = rng.random((3, grid.size), np.float32)
    expected, cells = np.column_stack([load.T, np.ones(grid.size)]), np.flatnonzero(grid.links)
    for direction in range(6):
        for cell in cells if direction >= 3 else cells[::-1]:
            before = expected[cell + STEP_Q[direction] + STEP_R[direction] * grid.width]
            expected[cell] = 0.55 * expected[cell] + 0.45 * before * (grid.links[cell] >> direction & 1)
    congestion.blur(grid.width, grid.links, load, np.float32(0.45))
    np.testing.assert_allclose(load.T, expected[:, :3] / expected[:, 3:], rtol=1e-5)


@pytest.mark.parametrize("deviation", [0.7, 1.1])
def test_the_blur_spreads_a_person_by_the_deviation_asked_for(deviation):
    grid = site_of(box(0, 0, 24, 24), {"out": box(0, 0, 1, 1)}).grid
    load, middle = np.zeros((3, grid.size), np.float32), grid.cell_under(np.array([[12.0, 12.0]]))
    load[:, middle] = 1
    congestion.blur(grid.width, grid.links, load, congestion.carried_for(deviation))
    assert load[0].sum() == pytest.approx(1, rel=0.001)
    assert np.sqrt(load[0] @ (grid.xy - grid.xy[middle]) ** 2) == pytest.approx([deviation] * 2, abs=0.01)


def test_a_new_load_is_blended_into_the_usual_one(rng):
    usual, counts = rng.normal(size=(2, 999)).astype(np.float32)
    change = 0.5 * (counts / 0.75 - usual)
    expected = usual + change
    assert congestion.blend(usual, counts, np.float32(0.75), np.float32(0.5)) == np.abs(change).max()
    assert (usual == expected).all()


@pytest.mark.parametrize("rows", [1, 500])
def test_a_target_is_picked_by_its_quantile(rng, rows):
    chances, quantiles = rng.dirichlet(np.ones(5), rows) * 0.99, rng.random(500)
    assert (_pick(chances, quantiles) == np.minimum((quantiles > chances.cumsum(axis=1).T).sum(axis=0), 4)).all()


def test_oncoming_people_cost_a_route_more_than_those_who_go_its_way(site, grid, rng):
    load, ways = rng.uniform((1, -1, -1), (3, 1, 1), (grid.size, 3)).astype(np.float32), site.router.open.ways[0]
    load *= rng.choice(np.float32([0.02, 0.1, 1]), (grid.size, 1))
    degrees = np.degrees(angles(ways))
    angle, clear_cut = np.radians(30 * np.rint(degrees / 30)), ~np.isclose(degrees % 30, 15)
    along = np.nan_to_num(load[:, 1] * np.cos(angle) + load[:, 2] * np.sin(angle))
    extra = congestion.CROWD_COST * load[:, 0] + congestion.STALL_COST * (load[:, 0] - along) - congestion.PASSED
    found = congestion.cost_under(load.T.copy(), ways, site.router.cost)
    np.testing.assert_allclose(found[clear_cut], (site.router.cost + np.maximum(0, extra))[clear_cut], rtol=1e-5)


def empty_floor_guide(site):
    guidance = guide.Guidance(site)
    guidance.obey(Controls(), np.array([np.inf]))
    return guidance.guide


def test_those_without_a_target_take_the_exit_of_least_potential(site, grid, rng):
    people = mixed_people(grid, rng, 300)
    people["target"][::2] = NEAREST_EXIT
    nearest = site.router.open.potential[:, people["cell"]].argmin(axis=0)
    expected = np.where(people["target"] == NEAREST_EXIT, nearest, people["target"])
    choose_exits(site.ground, empty_floor_guide(site), people)
    assert (people["target"] == expected).all()


def plain_decisions(site, guide, member, now):
    """The people and the room on each patch after a second's decisions, where every sign is obeyed."""
    people, ground, queues = member.people.copy(), site.ground, np.zeros(len(member.queue))
    state = (int(member.random[0]) * 6364136223846793005 + 1442695040888963407) % 2**64
    turns = np.diff(np.floor((state >> 11) / 2**53 + behaviour.RETHINK * np.arange(len(people) + 1)))
    for person, rethinks in zip(people, turns, strict=True):
        costs, walks = guide.potential[:, person["cell"]], person["state"] == WALKING
        if person["state"] in (STAYING, HELD) and person["until"] <= now:
            person["state"], person["until"], person["flexible"] = WALKING, 0, True
            person["target"] = person["route"] = costs.argmin()
        if (
            walks
            and rethinks
            and person["flexible"]
            and costs.min() < behaviour.WORTH_TURNING * costs[person["target"]]
        ):
            person["target"] = person["route"] = costs.argmin()
        if walks and guide.sign_at[person["cell"]] != NONE:
            person["target"] = person["route"] = person["told"] = guide.sign_route[0]
            person["flexible"], person["until"] = False, 0
        kept_out = person["state"] == WAITING and person["until"] < now - 1
        queues[ground.basin[ground.patch[person["cell"]]]] += kept_out or (
            walks and person["pace"] < STALLED * person["speed"]
        )
    enough = np.append(np.minimum(behaviour.PATIENCE * member.rate, behaviour.CRUSH), behaviour.CRUSH)
    size, learnt, enough = queues[ground.basin], member.queue[ground.basin], enough[ground.basin]
    tighter = member.jam + (1 - np.exp(-(((size - learnt) / enough) ** 2))) * np.maximum(
        0, member.tightest - member.jam
    )
    looser = member.jam - (1 - ((size + 3) / (learnt + 3)) ** behaviour.LOOSENS) * np.maximum(
        0, member.jam - behaviour.LOOSE
    )
    return people, 1 / np.where(size >= learnt, tighter, looser)


def test_each_second_people_leave_rethink_and_read_signs_and_queues_tighten(site, grid, rng):
    people, traits = mixed_people(grid, rng, 2000), usual_traits(site)
    people = people[np.isfinite(site.router.open.potential[0, people["cell"]])]
    people["flexible"], people["until"] = rng.random(len(people)) < 0.7, rng.uniform(0, 20, len(people))
    people["until"][people["state"] == HELD] = np.inf
    traits.follow, traits.tightest = 1, 7.0
    traits.jam[:], traits.queue[:] = rng.uniform(3, 8, grid.patches), rng.uniform(0, 80, len(traits.queue))
    member = new_member(site, people, traits, departures(site, []), rng)
    signed = empty_floor_guide(site)._replace(
        sign_at=np.where(rng.random(grid.size) < 0.2, 0, NONE).astype(np.int16),
        sign_route=np.int16([1]),
        concerns=np.ones((1, 2), bool),
    )
    before, (expected, room) = people.copy(), plain_decisions(site, signed, member, 10.0)
    behaviour.decide(site.ground, signed, member, 10.0)
    assert (people == expected).all()
    assert ((people["target"] != before["target"]) & (people["told"] == NONE) & (before["state"] == WALKING)).sum() > 10
    np.testing.assert_allclose(member.room, room, rtol=1e-5)
    assert (member.room < 1 / member.jam).any() and (member.room > 1 / member.jam).any()


def plain_step(site, walks, member, drift):
    """The cell that the member's first person steps to, from the geometry alone."""
    grid, person, potential = site.grid, member.people[0], site.router.open.potential[0]
    cell, way = person["cell"], site.router.open.ways[0, person["cell"]]
    angle = float(angles(way))
    forward, left = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    heading = sight.HEADING[sector_of(way)]
    seen = cells_in_sight(grid, walks, cell)
    others = grid.xy[np.intersect1d(seen, member.people["cell"])] - grid.xy[cell]
    if len(others):
        ahead = seen[(grid.xy[seen] - grid.xy[cell]) @ heading > 0.01]
        crowded = min(
            1, walking.MEMORY * (others @ heading > 0.01).sum() / max(sight.LEAST_AREA, grid.area[ahead].sum())
        )
        carried = walking.CARRIED * SPACING * (member.wake[cell] @ left) * (member.wake[cell] @ forward > 0)
        drift -= crowded * (automaton.FORGIVEN * drift + carried)

    totals = {}
    for direction in (int(way & 7) + np.arange(-1, 2)) % 6:
        there = cell + STEP_Q[direction] + STEP_R[direction] * grid.width
        if (
            grid.links[cell] >> direction & 1
            and potential[there] < potential[cell]
            and there not in member.people["cell"]
        ):
            step = grid.xy[there] - grid.xy[cell]
            beyond = (np.hypot(*(others - 2 * step).T) < 1.1 * SPACING) & (np.hypot(*others.T) > 1.1 * SPACING)
            totals[there] = (
                abs(drift + step @ left)
                - automaton.PULL * (step @ forward) * bool(len(others))
                + automaton.TOUCHING * (np.hypot(*(others - step).T) < 1.1 * SPACING).sum()
                + automaton.IN_THE_WAY * beyond.sum()
                + automaton.WALL * max(0, 1 - grid.clearance[there] / automaton.WALL_REACH)
                + automaton.ONCOMING * max(0, -member.wake[there] @ heading)
            )
    return totals or {cell: 0}


def test_the_grid_steps_to_the_free_cell_of_least_total_potential(site, grid, rng):
    walks, rivals = graph(grid), 0
    for cell in rng.choice(np.flatnonzero(site.router.open.ways[0] < NOWHERE), 400):
        cells = np.append(cell, np.setdiff1d(floor_cells(grid, rng, rng.integers(300)), cell))
        people, traits = new_people(cells, 0 * cells, np.ones(len(cells))), usual_traits(site)
        people["state"][1:], people["due"][1:], traits.jam[:] = STANDING, np.inf, 100
        people["due"][0] = 0.5
        traits.wake[:] = rng.uniform(-0.3, 0.3, traits.wake.shape)
        member = new_member(site, people, traits, departures(site, []), rng)
        walkers, drift = automaton.Walkers(site, member, grid.xy[cells]), rng.uniform(-0.3, 0.3)
        walkers._cells.gaits[["owed", "drift"]][0] = 0, drift
        totals = plain_step(site, walks, member, drift)
        walkers.walk(empty_floor_guide(site), 0.5, 0.501, logbook.new_logbook(site, site.gauge.view(None), 0))
        assert totals[people["cell"][0]] < min(totals.values()) + 0.005
        rivals += len(totals) > 1
    assert rivals > 250


def test_the_logbook_notes_densities_trails_and_who_is_crowded_held_up_or_kept_out(site, grid, rng):
    people, view = mixed_people(grid, rng, 800), site.gauge.view(None)
    people["until"] = rng.uniform(0, 30, 800)
    seen, lost = rng.random((2, grid.size)) < 0.5
    view = view._replace(scales=view.scales._replace(seen=seen), lost=lost)
    book = logbook.new_logbook(site, view, 21)._replace(
        limits=np.tile(np.float32([3, 4]), (grid.size, 1)),
        followed=np.arange(800)[::-1].copy(),
        followed_at=np.array([5, 20]),
        trails=np.zeros((2, 800), np.int32),
    )
    logbook.note(book, people, 20)
    here, waiting = people[people["state"] <= STAYING], people[people["state"] == WAITING]
    cells, walks, kept_out = here["cell"], here["state"] == WALKING, (waiting["until"] < 20 - logbook.KEPT_OUT).sum()
    figures, local = site.gauge.measure(view, cells, grid.xy[cells])
    assert (book.local == local).all()
    np.testing.assert_allclose(book.figures[20].max(axis=1), figures.max(axis=1))
    assert (book.trails[1, ::-1] == np.where(people["state"] <= STAYING, people["cell"], NONE)).all()
    assert not book.trails[0].any() and not book.figures[:20].any()
    assert dict(enumerate(book.tallies[20])) == {
        logbook.PRESENT: len(here),
        logbook.CRITICAL: (local[cells] >= 4).sum() + kept_out,
        logbook.WARNED: (local[cells] >= 3).sum() + kept_out,
        logbook.UNDER_WAY: walks.sum() + (waiting["until"] <= 20).sum(),
        logbook.UNSEEN_QUEUE: (walks & ~seen[cells] & (here["pace"] < STALLED * here["speed"])).sum(),
        logbook.ON_LOST_FLOOR: (lost[cells] & ~seen[cells]).sum(),
    }
    harmed = np.append(cells[local[cells] >= 4], waiting["cell"][waiting["until"] < 20 - logbook.KEPT_OUT])
    assert (book.harms[20] == np.bincount(site.gauge.owner[harmed], minlength=len(site.gauge.zones))).all()


def test_narrow_counters_gauge_more_people_than_they_can_count(site, grid, rng):
    people, view = new_people(floor_cells(grid, rng, 150_000), 0, 1.0), site.gauge.view(None)
    book = logbook.new_logbook(site, view, 1)
    logbook.note(book, people, 0)
    figures, local = site.gauge.measure(view, people["cell"], grid.xy[people["cell"]])
    assert (book.local == local).all()
    np.testing.assert_allclose(book.figures[0], figures, rtol=0.03)


def test_crossings_of_a_line_count_forwards_less_backwards(grid, rng):
    lines = [PLACE(LineString([(x, 1), (x, 8)])) for x in (3, 9)]
    before, (move, way) = scatter(grid.floor, 2000), rng.uniform(-1.5, 1.5, (2, 2000, 2))
    crosses = shapely.intersects(np.array(lines)[:, None], shapely.linestrings(np.stack([before, before + move], 1)))
    found = _count_crossings(grid.index(lines), before, before + move, way, 2).reshape(-1, 2).sum(axis=1)
    assert (found == crosses @ np.sign((move * way).sum(axis=1))).all()


def test_a_queue_runs_back_through_those_with_enough_of_it_ahead(site, grid, rng):
    cells, walks = np.unique(floor_cells(grid, rng, 400)), graph(grid)
    sectors, distance = rng.integers(12, size=len(cells)).astype(np.int8), site.router.open.potential[0, cells]
    found = rng.random(len(cells)) < 0.1
    expected, order = found.copy(), np.argsort(distance)
    for n in order:
        ahead = (grid.xy[cells] - grid.xy[cells[n]]) @ sight.HEADING[sectors[n]] > 0.01
        ahead &= np.isin(cells, cells_in_sight(grid, walks, cells[n])) & (expected | (distance < distance[n]))
        expected[n] = ahead.any() and expected[ahead].mean() >= 1 / 3
    _follow_queues(site.ground, cells, sectors, order, found, distance)
    assert (found == expected).all() and 0.1 < found.mean() < 0.9


@pytest.mark.parametrize("model", MODELS)
def test_a_packed_floor_is_walked_and_forecast_to_its_very_edges(site, model):
    """With every index checked, this is what shows that no kernel reads past an array."""
    simulation = crowd_in(site, site.grid.floor, 500, model, targets=["east", "west"] * 250)
    forecaster = Forecaster(site)
    for second in range(12):
        simulation.advance(1, Controls({"gate": second // 6}))
        forecaster.observe(simulation.crowd())
    forecast = forecaster.forecast(
        forecaster.situation(), Controls(emergency=True), 10, members=2, model=model, paths=True
    )
    assert forecast.people == len(simulation.crowd()) > 400
    assert shapely.intersects_xy(site.venue.floor.buffer(0.01), *simulation.crowd().xy.T).all()
