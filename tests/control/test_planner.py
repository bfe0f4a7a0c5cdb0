"""The planner's choices, where each test says how the trials turn out."""

import pytest

from control.planner import Planner
from control.plans import Advice, Basis, Plan
from control.states import State, route
from tests.control.rig import ENTRY, ESCAPE, FORK, HALL, SHUTTER, STEWARD, Rig, trial


def advise(rig, outcome, critical=30.0, **options):
    rig.foresee(2, warning=critical, critical=critical)
    brief = rig.control.brief(rig.now)
    rig.advice = Planner(rig.control.rules, brief, rig.outlook, lambda c, *_: outcome(c), **options).advise()
    rig.tick()
    return rig.advice


def inflow_matters(controls):
    rate = min(controls.gates["entry"], 4)
    return trial(max(0, rate - 1.3) * 300, delay=1000 - 100 * rate)


def test_of_the_plans_that_prevent_the_crush_it_commands_the_one_that_delays_least_and_says_why():
    rig = Rig()
    advise(rig, inflow_matters)
    [command] = rig.commands()
    assert (command.device, command.state) == (ENTRY, State("metered", 1.3))
    assert "a is forecast to turn critical in 30 s" in command.reason
    assert "from 810 to 0 person-seconds" in command.reason
    why = command.as_json()["why"]
    assert (why["zone"], why["time_to_critical"], why["without"]["harm"], why["with"]["harm"]) == ("a", 30, 810, 0)


def test_it_combines_changes_where_one_is_not_enough():
    rig = Rig()
    advise(rig, lambda c: trial(300 * (c.gates["entry"] > 2) + 400 * (c.signs.get("fork") != "north")))
    assert rig.desired(FORK) == route("north")
    assert rig.desired(ENTRY).state == "metered"


def test_it_finds_a_sign_and_a_gate_that_only_help_together():
    rig = Rig(HALL | {"gates": [*HALL["gates"][:3], HALL["gates"][3] | {"normal": "closed"}]})
    advise(rig, lambda c: trial(0 if c.signs.get("fork") == "east" and c.gates["escape"] else 500))
    assert {command.device: command.state for command in rig.commands()} == {FORK: route("east"), ESCAPE: State("open")}


def test_of_two_plans_that_are_as_safe_and_as_quick_it_takes_the_one_with_fewer_changes():
    def outcome(controls):
        return trial(0 if controls.gates["shutter"] == 0 else 300 if controls.signs else 900, delay=1000)

    rig = Rig()
    advise(rig, outcome)
    assert [command.device for command in rig.commands()] == [SHUTTER]


def test_a_plan_whose_harm_shows_only_in_a_longer_trial_is_dropped():
    rig = Rig()
    rig.foresee(1, critical=30.0)

    def outcome(controls, members, horizons):
        return trial(0 if controls.signs and horizons == 1 else 500)

    assert Planner(rig.control.rules, rig.control.brief(rig.now), rig.outlook, outcome).advise().plan is None


def test_a_slight_gain_moves_nothing_and_calls_the_operator():
    rig = Rig()
    assert advise(rig, lambda controls: trial(900 if controls.signs else 1000)).helpless
    assert not rig.sent


def test_a_plan_that_only_pushes_the_harm_past_the_horizon_is_no_gain():
    assert advise(Rig(), lambda controls: trial(0, lingering=50) if controls.signs else trial(1000)).helpless


def test_a_winner_that_was_only_lucky_is_dropped():
    rig = Rig()
    rig.foresee(1, critical=30.0)

    def outcome(controls, members, horizons):
        return trial(0 if controls.signs and members == 2 else 500)

    assert Planner(rig.control.rules, rig.control.brief(rig.now), rig.outlook, outcome).advise().plan is None


def test_a_plan_waits_until_a_second_forecast_agrees():
    rig = Rig()
    rig.foresee(1, critical=30.0)
    brief = rig.control.brief(rig.now)
    rig.advice = Planner(rig.control.rules, brief, rig.outlook, lambda c, *_: inflow_matters(c)).advise()
    rig.tick()
    assert not rig.sent
    rig.foresee(1, critical=30.0)
    assert rig.desired(ENTRY).state == "metered"


def test_a_calm_forecast_costs_no_trials():
    assert advise(Rig(), lambda controls: 1 / 0, critical=None).plan is None


def test_it_never_tries_to_bar_an_escape_route():
    assert advise(Rig(), lambda controls: trial(500 * (controls.gates["escape"] > 99))).helpless


def test_it_plans_around_a_faulty_gate():
    rig = Rig()
    rig.report(ENTRY, "fault")
    advise(rig, lambda controls: trial(0 if controls.gates["entry"] < 9 else 100 if controls.signs else 500))
    assert [command.device for command in rig.commands()] == [FORK]


def test_a_proposal_keeps_its_id_while_it_holds_and_is_not_made_again_once_rejected():
    def outcome(controls):
        return trial(500 * (controls.gates["steward"] > 0))

    rig = Rig()
    advise(rig, outcome)
    first = rig.control.proposal
    assert (first.plan.changes, first.needs_approval) == ({STEWARD: State("closed")}, "gate steward is not automatic")
    advise(rig, outcome)
    rig.control.reject(first.id, "ana", rig.now)
    assert advise(rig, outcome).helpless
    assert not rig.sent


def test_it_returns_to_normal_step_by_step_as_trials_allow():
    rig = Rig()
    rig.plan({ENTRY: State("closed")})
    states = []
    for bearable in (0, 0.5, 0.6, 3, 3, 3, 4):
        rig.tick(20)
        rig.report(ENTRY)
        advise(rig, lambda c, most=bearable: trial(strain=500 * (min(c.gates["entry"], 4) > most)), critical=None)
        states.append(rig.desired(ENTRY).flow)
    assert states == [0, 0.43, 0.54, 1, 2, 2.6, float("inf")]


def test_a_sign_stays_on_while_it_saves_people_much_time():
    rig = Rig()
    rig.plan({FORK: route("north")})
    for saving, state in ((300, "route"), (50, "normal")):
        rig.tick(20)
        rig.report(FORK)
        advise(rig, lambda c, saving=saving: trial(delay=1000 - saving * len(c.signs)), critical=None)
        assert rig.desired(FORK).state == state


def test_out_of_time_it_acts_on_what_it_has_found():
    rig, tried = Rig(), []
    advise(rig, lambda controls: tried.append(controls) or inflow_matters(controls), out_of_time=lambda: True)
    assert rig.desired(ENTRY) == State("metered", 2.0)
    assert len(tried) == 4


def test_rounds_that_run_out_of_time_take_up_where_the_last_left_off():
    def outcome(controls):
        return trial(500 * (controls.gates["steward"] > 0))

    rig, fruitless, plans = Rig(), set(), []
    while not any(plans) and len(plans) < 30:
        plans.append(advise(rig, outcome, out_of_time=lambda: True, fruitless=fruitless).plan)
    assert plans[-1].changes == {STEWARD: State("closed")}
    assert len(plans) > 5 and not fruitless


@pytest.mark.parametrize(("elsewhere", "acts"), [(9000, True), (9400, False)])
def test_a_small_crush_is_prevented_beside_a_hopeless_one_unless_it_only_moves_there(elsewhere, acts):
    def outcome(controls):
        harms = {"a": 0, "b": elsewhere} if controls.signs else {"a": 400, "b": 9000}
        return trial(sum(harms.values()), harms=harms)

    rig = Rig()
    assert advise(rig, outcome).helpless != acts
    assert [command.device for command in rig.commands()] == [FORK] * acts


def test_tuning_a_rate_beside_a_hopeless_crush_does_not_give_the_gain_away():
    def outcome(controls):
        alone = inflow_matters(controls)
        return trial(alone.harm + 9000, harms={"a": alone.harm, "b": 9000}, delay=alone.delay)

    plan = advise(Rig(), outcome).plan
    assert plan.changes[ENTRY].state == "metered"
    assert plan.trial.harms["a"] <= plan.without.harms["a"] / 4


@pytest.mark.parametrize(("people", "acts"), [(10_000, False), (50_000, True)])
def test_a_plan_for_a_large_crowd_may_be_older(people, acts):
    rig = Rig()
    rig.run(30, step=1)
    basis = Basis(rig.time - 25, rig.basis.cameras, people)
    rig.advice = Advice(basis, Plan(basis, {FORK: route("north")}, trial(500), trial(0), "a test"))
    rig.tick()
    assert bool(rig.sent) == acts
