"""The kernels of the potentials, the ways, and the congestion that weighs them."""

import numpy as np
import pytest
import shapely
import skfmm
from shapely import Point, box

from prediction import congestion, guide
from prediction.floor import sight
from prediction.floor.hexagons import SPACING, STEP_Q, STEP_R
from prediction.member import STALLED, STAYING, WALKING
from prediction.potential import GOAL, LEAST_MARCHED, LEFT, NOWHERE, RIGHT, angles, march, ways_down
from prediction.routes import Closures, Routes
from tests.prediction.kernels.untidy import PLACE, mixed_people
from tests.prediction.venues import scatter, site_of

EVERYWHERE = np.zeros(0, np.int32), -1  # how far a march goes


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


def test_oncoming_people_cost_a_route_more_than_those_who_go_its_way(site, grid, rng):
    load, ways = rng.uniform((1, -1, -1), (3, 1, 1), (grid.size, 3)).astype(np.float32), site.router.open.ways[0]
    load *= rng.choice(np.float32([0.02, 0.1, 1]), (grid.size, 1))
    degrees = np.degrees(angles(ways))
    angle, clear_cut = np.radians(30 * np.rint(degrees / 30)), ~np.isclose(degrees % 30, 15)
    along = np.nan_to_num(load[:, 1] * np.cos(angle) + load[:, 2] * np.sin(angle))
    extra = congestion.CROWD_COST * load[:, 0] + congestion.STALL_COST * (load[:, 0] - along) - congestion.PASSED
    found = congestion.cost_under(load.T.copy(), ways, site.router.cost)
    np.testing.assert_allclose(found[clear_cut], (site.router.cost + np.maximum(0, extra))[clear_cut], rtol=1e-5)
