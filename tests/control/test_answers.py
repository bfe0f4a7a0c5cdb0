"""What operators can do about alerts and automation, and what of it outlasts a restart."""

import pytest

from control.alerts import NotAllowed
from control.rules import LONGEST_HOLD
from control.states import State
from tests.control.rig import ENTRY, Rig


def crowded(peak):
    rig = Rig()
    rig.peaks["a"] = peak
    rig.run(3)
    return rig


def only(rig, kind="density"):
    [alert] = [alert for alert in rig.control.alerts.open() if alert.cause.kind == kind]
    return alert


def test_an_unanswered_alert_escalates_each_minute_until_it_is_acknowledged_and_then_stays_open():
    rig = crowded(4.5)
    rig.run(125, 1)
    assert [entry.data["escalation"] for entry in rig.entries] == [0, 1, 2]
    rig.control.acknowledge(only(rig).id, "ana", rig.now)
    rig.run(200, 1)
    assert (only(rig).escalation, only(rig).acknowledged.by) == (2, "ana")


@pytest.mark.parametrize("shelve", [False, True])
def test_a_warning_that_turns_critical_calls_again_however_it_was_answered(shelve):
    rig = crowded(3.5)
    first = rig.control.acknowledge(only(rig).id, "ana", rig.now)
    if shelve:
        rig.control.shelve(first.id, 600, "", "ana", rig.now)
    rig.peaks["a"] = 4.5
    rig.run(3)
    assert (only(rig).id, only(rig).acknowledged, only(rig).shelved) == (first.id, None, None)
    assert only(rig).called > first.called
    with pytest.raises(NotAllowed):
        rig.control.shelve(first.id, 600, "", "ana", rig.now)


def test_a_shelf_covers_a_cause_that_comes_and_goes_and_ends_by_itself():
    rig = crowded(3.5)
    rig.control.shelve(only(rig).id, 400, "a known queue", "ana", rig.now)
    for rig.peaks["a"] in (0, 3.5):
        rig.run(195, 1)
    assert (only(rig).shelved.reason, only(rig).escalation) == ("a known queue", 0)
    rig.run(11, 1)
    assert only(rig).shelved is None
    assert rig.now.wall - only(rig).called < 3


def test_a_second_report_on_a_zone_escalates_the_first_and_only_reports_are_closed_by_hand():
    rig = crowded(3.5)
    first = rig.control.report("b", "critical", "pushing", "ana", rig.now)
    rig.control.acknowledge(first.id, "bo", rig.now)
    rig.run(30)
    again = rig.control.report("b", "warning", "someone fell", "cy", rig.now)
    assert (again.id, again.escalation, again.acknowledged, again.cause.level) == (first.id, 1, None, "critical")
    with pytest.raises(NotAllowed):
        rig.control.withdraw(only(rig).id, "ana", rig.now)
    rig.control.withdraw(first.id, "ana", rig.now)
    assert not rig.alerts("report")


def test_alerts_outlast_a_restart_with_their_answers_and_clear_only_once_the_floor_is_seen_calm():
    rig = crowded(4.5)
    rig.control.report(None, "warning", "a smell of smoke", "ana", rig.now)
    before = rig.control.acknowledge(only(rig).id, "ana", rig.now)
    rig.tick()
    rig.peaks["a"], rig.cameras["left"] = 0, "silent"
    rig.restart()
    rig.run(40)
    assert only(rig) == before
    rig.cameras["left"] = "live"
    rig.run(5)
    assert rig.alerts("density", "report") == [("report", "venue", "warning")]


def test_a_pause_turns_every_plan_into_a_proposal_and_outlasts_a_restart():
    rig = Rig()
    rig.control.pause(True, "ana", rig.now)
    rig.tick()
    rig.restart()
    rig.plan({ENTRY: State("closed")})
    assert not rig.sent
    rig.control.approve(rig.control.proposal.id, "ana", rig.now)
    rig.tick(LONGEST_HOLD + 1)
    assert rig.alerts("hold")
    assert rig.desired(ENTRY) == State("closed")
    rig.control.pause(False, "ana", rig.now)
    rig.tick()
    assert rig.desired(ENTRY).state == "metered"


def test_a_restart_sends_an_order_again_without_journalling_it_as_a_new_act():
    rig = Rig()
    rig.order(ENTRY, State("closed"))
    rig.restart()
    assert [entry.kind for entry in rig.entries].count("order") == 1
    assert [command.reason for command in rig.commands(ENTRY)][1] == "Ordered by ana (sent again after a restart)"
