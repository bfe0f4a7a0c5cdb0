"""The kernels that draw, move and watch people."""

import numpy as np
import pytest
import shapely
from shapely import LineString

from config.venue import MODELS
from prediction import behaviour, guide, logbook, speed_law
from prediction.behaviour import choose_exits
from prediction.controls import Controls
from prediction.floor import sight
from prediction.floor.hexagons import SPACING, STEP_Q, STEP_R
from prediction.floor.lines import NONE
from prediction.forecaster import Forecaster
from prediction.learning.capacity import _count_crossings
from prediction.learning.standing import _follow_queues
from prediction.member import HELD, NEAREST_EXIT, STALLED, STANDING, STAYING, WAITING, WALKING, new_people
from prediction.models import grid as automaton
from prediction.models import walking
from prediction.potential import NOWHERE, angles, sector_of
from prediction.run import new_member, usual_traits
from prediction.situation import _pick
from prediction.timetable import departures
from tests.prediction.kernels.untidy import PLACE, cells_in_sight, floor_cells, graph, mixed_people
from tests.prediction.venues import crowd_in, scatter


def test_the_tabled_speed_law_is_the_formula(rng):
    for density, gamma, jam in rng.uniform((0, 0.5, 3), (9, 6, 9), (500, 3)):
        formula = max(0, 1 - np.exp(-gamma * (1 / density - 1 / jam)))
        assert speed_law.quick_share(density, gamma, 1 / jam) == pytest.approx(formula, abs=0.008)
        assert speed_law.share(density, gamma, jam) == pytest.approx(formula)


@pytest.mark.parametrize("rows", [1, 500])
def test_a_target_is_picked_by_its_quantile(rng, rows):
    chances, quantiles = rng.dirichlet(np.ones(5), rows) * 0.99, rng.random(500)
    assert (_pick(chances, quantiles) == np.minimum((quantiles > chances.cumsum(axis=1).T).sum(axis=0), 4)).all()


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
