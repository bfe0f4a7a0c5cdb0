from control.plans import Advice
from control.states import State
from tests.control.rig import ENTRY, Rig


def test_a_peak_alerts_only_once_it_has_lasted_two_seconds():
    rig = Rig()
    for peak, seconds in ((4.5, 1.75), (2.0, 0.5), (4.5, 1.75)):
        rig.peaks["a"] = peak
        rig.run(seconds)
    assert not rig.entries
    rig.run(0.5)
    assert rig.alerts("density") == [("density", "a", "critical")]


def test_an_alert_keeps_its_id_as_its_level_rises_and_falls():
    rig = Rig()
    for peak in (3.2, 4.2, 3.8, 3.2, 2.8, 2.0):
        rig.peaks["a"] = peak
        rig.run(6)
    told = [(entry.data["level"], entry.data["open"]) for entry in rig.entries]
    assert told == [("warning", True), ("critical", True), ("warning", True), ("warning", False)]
    assert len({entry.data["id"] for entry in rig.entries}) == 1


def test_one_hot_spot_across_two_zones_raises_one_alert_that_stays_put():
    rig = Rig()
    for a, b, patch in ((3.6, 3.2, 0), (3.2, 3.6, 0), (2.9, 2.9, None)):
        rig.peaks, rig.patches = {"a": a, "b": b}, {"a": patch, "b": patch}
        rig.run(10)
    assert rig.alerts("density") == [("density", "a", "warning")]
    assert len(rig.entries) == 1
    assert rig.control.crowding.status("b", 1.0) == "warning"


def test_a_hot_spot_that_splits_raises_a_second_alert():
    rig = Rig()
    rig.peaks, rig.patches = {"a": 3.6, "b": 3.2}, {"a": 0, "b": 0}
    rig.run(3)
    rig.patches["b"] = 1
    rig.run(6)
    assert len(rig.alerts("density")) == 2


def test_a_poorly_seen_zone_is_unknown_unless_it_is_crowded():
    rig = Rig()
    rig.peaks["a"] = 3.5
    rig.run(3)
    status = rig.control.crowding.status
    assert (status("a", 0.5), status("b", 0.79), status("b", 0.8)) == ("warning", "unknown", "ok")


def test_a_forecast_alerts_at_each_level_and_says_when():
    rig = Rig()
    rig.foresee(warning=40.0)
    assert rig.alerts("forecast") == [("forecast", "a", "warning")]
    rig.foresee(warning=30.0, critical=60.0)
    assert rig.alerts("forecast") == [("forecast", "a", "critical")]
    assert rig.control.alerts.open()[0].cause.due == rig.outlook.forecast.time + 60


def test_a_forecast_alert_clears_only_once_the_level_has_become_unlikely():
    rig = Rig()
    rig.foresee(warning=40.0)
    rig.foresee(20, chance=0.4)
    assert rig.alerts("forecast")
    rig.foresee(7, chance=0.1)
    assert not rig.alerts("forecast")


def test_a_forecast_that_was_cut_short_clears_nothing_that_is_due_after_its_end():
    rig = Rig()
    rig.foresee(warning=60.0)
    rig.foresee(28, horizon=30)
    assert rig.alerts("forecast")
    rig.foresee(9, horizon=30)
    assert not rig.alerts("forecast")


def test_a_brief_spike_raises_nothing_by_way_of_the_forecast():
    rig = Rig()
    rig.foresee(2, warning=0.0, critical=0.0)
    rig.foresee(2)
    assert not rig.entries


def test_the_measured_alert_takes_over_from_the_forecast_of_the_same_level():
    rig = Rig()
    rig.foresee(warning=5.0, critical=20.0)
    rig.peaks["a"] = 3.2
    rig.run(3)
    assert len(rig.alerts("forecast", "density")) == 2
    rig.peaks["a"] = 4.2
    rig.run(3)
    assert rig.alerts("forecast", "density") == [("density", "a", "critical")]


def test_where_nothing_helps_the_critical_alert_calls_the_operator():
    rig = Rig()
    rig.foresee(warning=5.0, critical=20.0)
    for _ in range(4):
        rig.advice = Advice(rig.basis, helpless=True)
        rig.tick(1)
    assert "needs an operator" in rig.entries[-1].data["advice"]


def test_a_planner_that_cannot_keep_up_says_so():
    rig = Rig()
    rig.advice = Advice(rig.basis)
    rig.foresee(17, warning=5.0, critical=20.0)
    assert "cannot keep up" in rig.entries[-1].data["advice"]


def test_late_forecasts_raise_an_alert():
    rig = Rig()
    rig.foresee()
    rig.run(16)
    assert rig.alerts("stale")


def test_a_lost_camera_alerts_until_it_has_been_back_a_while():
    rig = Rig()
    rig.cameras["left"] = "frozen"
    rig.tick()
    rig.cameras["left"] = "live"
    rig.run(1)
    assert rig.alerts("camera") == [("camera", "left", "warning")]
    rig.run(2)
    assert not rig.alerts("camera")


def test_cameras_get_time_to_connect_after_a_start():
    rig = Rig()
    rig.cameras["left"] = "silent"
    rig.restart()
    rig.run(9)
    assert not rig.alerts("camera")
    rig.run(2)
    assert rig.alerts("camera")


def test_a_lost_broker_raises_one_alert_and_not_one_for_each_client():
    rig = Rig()
    rig.order(ENTRY, State("closed"))
    rig.broker, rig.cameras = False, {"left": "silent", "right": "silent"}
    rig.run(30)
    assert rig.alerts("broker", "camera", "device") == [("broker", "broker", "critical")]


def test_people_far_off_the_floor_are_reported():
    rig = Rig()
    rig.outside = 3
    rig.run(4)
    assert rig.alerts("off_floor")
