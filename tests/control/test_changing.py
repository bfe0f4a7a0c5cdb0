"""A venue that is edited under a running controller."""

import copy

import pytest

from config.venue import Venue
from control.changing import check_change
from control.rules import Refusal, Rules, Wiring
from control.states import State, route
from tests.control.rig import ENTRY, FORK, HALL, Rig, box


def edit(rig, change):
    document = copy.deepcopy(HALL)
    change(document)
    venue = Venue.model_validate(document)
    check_change(rig.venue, venue, rig.control, rig.now)
    rig.control.move_to(venue, Rules(venue, Wiring()), rig.now)
    rig.venue, rig.outlook, rig.advice = venue, None, None


def refused(rig, change):
    with pytest.raises(Refusal) as refusal:
        edit(rig, change)
    return refusal.value.rule


def crowded():
    rig = Rig()
    rig.peaks["a"] = 4.5  # at (1, 1)
    rig.run(3)
    return rig


def test_an_edit_moves_nothing_and_keeps_holds_orders_and_alerts():
    rig = crowded()
    rig.foresee(critical=20)
    rig.plan({ENTRY: State("closed")})
    rig.order(FORK, route("north"))
    rig.report(ENTRY)

    def standing():
        return [command.id for command in rig.commands()], rig.control.alerts.open(), rig.control.standing(rig.now).held

    before = standing()
    edit(rig, lambda hall: hall["gates"].insert(0, {"id": "new", "line": [[20, 0], [20, 10]]}))
    rig.run(6)
    assert standing() == before
    assert rig.sent[-1][0] > rig.time - 5
    assert rig.control.leases[ENTRY].status(rig.time) == "confirmed"
    assert FORK in rig.control.orders


@pytest.mark.parametrize(
    "change",
    [
        lambda hall: hall["gates"].pop(0),
        lambda hall: hall["gates"][0].update(id="renamed"),
        lambda hall: hall["gates"][0].update(escape_route=True),
        lambda hall: hall["gates"][0].update(fallback="open"),
        lambda hall: hall["gates"][0].update(device={"protocol": "shelly", "topic": "box", "relay_on": "open"}),
        lambda hall: hall["cameras"].pop(),
    ],
)
@pytest.mark.parametrize("restarted", [False, True])
def test_what_a_hold_depends_on_can_be_edited_only_once_it_is_over(change, restarted):
    rig = crowded()
    rig.plan({ENTRY: State("closed")})
    if restarted:
        rig.restart()
    assert refused(rig, change) in (1, 4)
    rig.order(ENTRY, State("open"))
    rig.control.release(ENTRY, "ana", rig.now)
    edit(rig, change)


@pytest.mark.parametrize("restarted", [False, True])
def test_a_gate_that_an_edit_makes_an_escape_route_is_no_longer_told_to_close(restarted):
    rig = Rig(HALL | {"gates": [HALL["gates"][0] | {"normal": "closed"}, *HALL["gates"][1:]]})
    rig.order(ENTRY, State("closed"))
    rig.report(ENTRY)
    rig.control.release(ENTRY, "ana", rig.now)
    rig.tick()
    if restarted:
        rig.restart()
    edit(rig, lambda hall: hall["gates"][0].update(escape_route=True))
    rig.sent.clear()
    rig.run(12)
    assert not rig.sent
    assert rig.alerts("escape_route") == [("escape_route", str(ENTRY), "critical")]


def test_the_id_a_signs_target_and_an_emergency_stand_against_an_edit():
    rig = Rig()
    assert refused(rig, lambda hall: hall.update(id="other")) == 4
    rig.order(FORK, route("north"))
    assert refused(rig, lambda hall: hall["exits"].pop()) == 5
    rig.control.declare("ana", rig.now)
    assert refused(rig, lambda hall: hall.update(name="Hall")) == 6


def test_no_edit_clears_an_alert_by_hiding_its_crowd():
    rig = crowded()
    assert refused(rig, lambda hall: hall["zones"][0].update(id="renamed")) == 1
    assert refused(rig, lambda hall: hall["cameras"].pop(0)) == 1
    rig.cameras["left"] = "silent"
    rig.run(1)
    assert refused(rig, lambda hall: hall["zones"][0].update(area=box(5, 0, 15, 10))) == 1
    edit(rig, lambda hall: hall["cameras"][0].update(id="replacement"))
    rig.run(20)
    assert rig.alerts("density") == [("density", "a", "critical")]


def test_a_limit_that_was_set_too_low_can_be_raised_and_its_alert_then_clears():
    rig = crowded()
    edit(rig, lambda hall: hall["zones"][0].update(warning=5, critical=6))
    rig.run(1)
    assert rig.alerts("density")
    rig.run(4)
    assert not rig.alerts("density")
