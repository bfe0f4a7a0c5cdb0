"""What the server does when the machine cannot keep up. No test here depends on how quick this machine is."""

import itertools
import json
import math
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.server import slow_loop
from app.server.board import Board
from app.server.metrics import Metrics
from app.server.shedding import ALLOWED, Shedding, plan_budget
from app.server.workers import Workers
from control.foresight import Foresight
from control.plans import Effort
from control.rules import FRESH
from control.states import State
from detection.crowd import Crowd
from prediction.controls import Controls
from prediction.forecaster import Forecaster, warm_up
from prediction.scorecard import Scorecard
from prediction.site import Site
from tests.app.running import wait_for
from tests.control.rig import ENTRY, Rig, trial

FULL = Effort(8, 120)
LIMIT = ALLOWED * FRESH


def efforts(shedding, whole, count, fixed=0.0):
    """Those of some forecasts in a row, on a machine where an unshed one takes `fixed` plus `whole` seconds."""
    used = []
    for _ in range(count):
        used.append(shedding.effort)
        shedding.learn(fixed + whole * shedding.effort.work / FULL.work, FRESH, 1)
    return used


def test_a_slowing_machine_sheds_members_and_only_then_horizon():
    shedding = Shedding(FULL)
    steps = [efforts(shedding, load * LIMIT, 3)[-1] for load in (0.9, 1.2, 2.4, 4.8, 9.6, 1000)]
    assert steps == [FULL, Effort(4, 120), Effort(2, 120), Effort(2, 60), Effort(2, 30), Effort(2, 30)]
    assert not shedding.can_shed


def test_one_slowish_forecast_sheds_nothing_but_a_very_slow_one_does_at_once():
    shedding = Shedding(FULL)
    assert {efforts(shedding, load * LIMIT, 1)[0] for load in (1.3, 0.5, 1.3, 0.5, 3)} == {FULL}
    assert shedding.effort == Effort(2, 120)


def test_after_a_forecast_was_given_up_the_smallest_is_made_and_it_recovers_by_itself():
    shedding = Shedding(FULL)
    shedding.learn(math.inf, FRESH)
    assert efforts(shedding, 0.5 * LIMIT, 5) == [Effort(2, 30)] * 3 + [FULL] * 2


def test_it_recovers_even_where_shedding_saves_less_than_it_seems():
    shedding = Shedding(FULL)
    efforts(shedding, 1.2 * LIMIT, 2)
    used = efforts(shedding, 0.5 * LIMIT, 40, fixed=0.4 * LIMIT)
    assert (used[0], set(used[-10:])) == (Effort(4, 120), {FULL})


@settings(derandomize=True)
@given(st.floats(0.01, 15), st.integers(1, 256), st.floats(1, 3600))
def test_a_steady_machine_settles_on_forecasts_that_never_go_stale(load, members, horizon):
    shedding = Shedding(Effort(members, horizon))
    used = efforts(shedding, load * LIMIT, 200)[10:]
    assert all(effort.members <= members and effort.horizon <= horizon for effort in used)
    assert all(effort.horizon == horizon or effort.members <= 2 for effort in used)
    assert max(2 * load * LIMIT * effort.work / FULL.work for effort in used) <= FRESH
    assert len(set(used)) <= 2


def test_trials_are_thinned_only_where_a_search_would_not_fit():
    budgets = [plan_budget(seconds, FULL, False, 2, FRESH) for seconds in (0.1, 1.2, 3)]
    assert [budget.share for budget in budgets] == [1, 0.5, 0.25]
    assert all(0 < budget.enough < budget.most < FRESH - LIMIT for budget in budgets)
    assert plan_budget(3, FULL, False, 16, FRESH).share == 1
    assert plan_budget(0.1, Effort(4, 120), True, 2, FRESH).share == 0.25


def test_trials_are_shortened_only_as_a_last_resort_and_never_to_before_the_trouble():
    cases = (1.2, 30), (25, None), (25, 115), (25, 30)
    assert [plan_budget(seconds, FULL, False, 2, FRESH, lead).horizon for seconds, lead in cases] == [120, 120, 120, 60]


@pytest.fixture(scope="module")
def site():
    site = Site(Rig().venue.model_copy(update={"timetable": ()}))
    warm_up(site)
    return site


@pytest.mark.parametrize("people", [0, 360])
def test_the_slow_loop_gives_up_a_stale_forecast_sheds_says_so_and_recovers(site, monkeypatch, people):
    rig, workers, clock = Rig(), Workers(Metrics()), itertools.count()
    desk = SimpleNamespace(rules=rig.control.rules, brief=lambda: rig.control.brief(rig.now), board=Board())
    xy = np.mgrid[10:25:0.5, 1:9:0.7].reshape(2, -1).T[:people].copy()
    monkeypatch.setattr(slow_loop, "FORECAST_EVERY", 0.0)
    posted, post_later = [], desk.board.post_later
    desk.board.post_later = lambda *post: (posted.append(slow.latest.horizon), post_later(*post))
    slow = slow_loop.SlowLoop(site, Scorecard(site.venue), desk, workers)

    def published(limit, shed):
        monkeypatch.setattr(slow_loop, "stale_after", lambda people: limit)
        crowd = Crowd(next(clock), np.arange(len(xy)), xy, 0 * xy)
        slow.offer(crowd, site.read(crowd), time.monotonic())
        forecast = (post := desk.board.get("forecast")) and json.loads(post.json)
        return forecast and forecast["shed"] == shed and (forecast["members"], forecast["lead"][-1], slow.latest.shed)

    with closing(slow), closing(workers):
        slow.start()
        assert wait_for(lambda: published(1e-9, True)) == (2, 30, True)
        assert set(posted) == {30}
        assert wait_for(lambda: published(1e9, False)) == (8, 120, False)


@pytest.mark.parametrize(("horizon", "released"), [(120, True), (60, False)])
def test_shortened_trials_release_no_hold(site, horizon, released):
    rig = Rig()
    rig.foresee(critical=30.0)
    rig.plan({ENTRY: State("metered", 1.0)})
    rig.report(ENTRY)
    rig.foresee(30)
    rig.report(ENTRY)
    foresight = Foresight(site, Forecaster(site), rig.control.rules)
    foresight.observe(Crowd(0.0, np.arange(1), np.array([[20.0, 5.0]]), np.zeros((1, 2))), Controls())
    brief = rig.control.brief(rig.now)
    advice = foresight.advise(foresight.situation(), rig.outlook, brief, lambda: False, share=0.25, horizon=horizon)
    assert (advice.plan is not None, advice.withheld) == (released, not released)


def test_a_hurried_search_goes_on_until_something_helps_and_repeats_no_trial(site):
    rig, rates = Rig(), []
    rig.foresee(critical=30.0)
    foresight = Foresight(site, Forecaster(site), rig.control.rules)
    foresight.observe(Crowd(0.0, np.arange(1), np.array([[20.0, 5.0]]), np.zeros((1, 2))), Controls())

    def outcome(situation, controls, horizon, members):
        rates.append((min(controls.gates["entry"], 4), horizon, members))
        return trial(500 * (controls.gates["entry"] > 1.5))

    foresight.forecaster.trial, brief = outcome, rig.control.brief(rig.now)
    advice = foresight.advise(foresight.situation(), rig.outlook, brief, lambda: False, lambda: True, 0.25)
    assert advice.plan.changes == {ENTRY: State("metered", 1.0)}
    assert rates == [(4, 150, 1), (2, 150, 1), (1, 150, 1)]
