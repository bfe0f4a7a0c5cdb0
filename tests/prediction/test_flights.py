"""Stairs, ramps and escalators: RiMEA's cases 2 and 3, their flow, the routes over them, and what is learnt on them."""

import math

import numpy as np
import pytest
from shapely import box, union_all

from config.venue import FREE_SPEED, MODELS
from prediction.controls import Controls
from prediction.simulation import Simulation
from tests.prediction.cases import flight_flow, flight_time
from tests.prediction.venues import (
    crowd_in,
    flight,
    leaving_times,
    paths_of,
    placements,
    room_with_flight,
    scatter,
    site_of,
    stays_on_the_floor,
)
from tests.prediction.watching import SPEED, forecast_of, spread_evenly, watch

every_model = pytest.mark.parametrize("model", MODELS)
TILTED = placements(2, seed=4)[1]
ESCALATOR = {"kind": "escalator", "runs": "up"}
EMERGENCY = Controls(emergency=True)
ON_PLAN = math.cos(math.radians(30))


@every_model
@pytest.mark.parametrize("place", placements(2))
@pytest.mark.parametrize(("way", "speed"), [("up", 0.6), ("down", 0.9)], ids=["RiMEA 2", "RiMEA 3"])
def test_ten_metres_of_stairs_are_walked_at_the_set_speed(model, place, way, speed):
    assert flight_time(model, place, way, speed_up=0.6, speed_down=0.9) == pytest.approx(10 / speed, rel=0.04)


@every_model
@pytest.mark.parametrize(
    ("keys", "speed"), [({}, 0.7 / FREE_SPEED * 2), ({"kind": "ramp"}, 1.2 / FREE_SPEED * 2), (ESCALATOR, 0.5)]
)
def test_a_brisk_walker_climbs_faster_but_rides_no_faster(model, keys, speed):
    assert flight_time(model, TILTED, "up", 2.0, **keys) == pytest.approx(10 / speed, rel=0.05)


@every_model
@pytest.mark.parametrize(
    ("width", "way", "keys", "rate"),
    [
        (1.2, "up", {}, 1.2 * 0.85),
        (2, "down", {}, 2 * 0.98),
        (2, "up", {"capacity_up": 0.5}, 1),
        (1, "up", ESCALATOR, 1.25),
        (1, "up", ESCALATOR | {"max_rate": 1.67}, 1.67),
    ],
)
def test_a_flight_passes_its_capacity(model, width, way, keys, rate):
    assert flight_flow(model, width, way, TILTED, **keys) == pytest.approx(rate, rel=0.1)


@every_model
def test_a_full_escalator_keeps_its_speed_and_the_queue_is_at_its_foot(model):
    site = room_with_flight(1, "up", **ESCALATOR)
    x = paths_of(crowd_in(site, box(-4, -6, 0, 6), 100, model), 60, 1)[30:, :, 0]
    riding = (x[:-1] > 1) & (x[:-1] < 7.5)
    assert np.diff(x, axis=0)[riding].mean() == pytest.approx(0.5 * ON_PLAN, rel=0.1)
    assert riding.sum(axis=1).mean() / 6.5 == pytest.approx(1.25 / (0.5 * ON_PLAN), rel=0.15)


@every_model
def test_stairs_are_shared_by_both_directions_and_clear(model):
    steps = box(0, -1.5, 6, 1.5)
    floor = box(-9, -6, 0, 6) | steps | box(6, -6, 15, 6)
    site = site_of(floor, {"low": box(-9, -6, -8.5, 6), "high": box(14.5, -6, 15, 6)}, stairs=[flight(steps, "up")])
    simulation = crowd_in(site, box(-7, -6, 0, 6), 60, model, targets=["high"] * 60)
    simulation.add(scatter(box(6, -6, 13, 6), 60), ["low"] * 60)
    assert stays_on_the_floor(site, paths_of(simulation, 300, 0.25))
    assert simulation.remaining == 0 and simulation.time > 60 / (3 * 0.85) + 60 / (3 * 0.98)


def two_ways(detour, **keys):
    """From the west to the exit: straight over a flight, or by a level way that is about `detour` metres longer."""
    steps, side = box(0, -0.6, 10, 0.6), detour / 2 + 1
    floor = union_all([box(-3, -2, 0, side + 2), steps, box(0, side, 10, side + 2), box(10, -2, 13, side + 2)])
    gates = [{"id": "over", "line": [(10, -0.6), (10, 0.6)]}]
    return site_of(floor, {"out": box(10.5, -2, 13, -1.5)}, gates=gates, stairs=[flight(steps, **keys)])


@pytest.mark.parametrize(
    ("detour", "keys", "controls", "taken"),
    [
        (4, {"way": "up"}, None, False),
        (20, {"way": "up"}, None, True),
        (12, {"way": "up", "speed_up": 0.5, "speed_down": 1.2}, None, False),
        (12, {"way": "down", "speed_up": 0.5, "speed_down": 1.2}, None, True),
        (40, {"way": "up", **ESCALATOR}, None, True),
        (40, {"way": "down", **ESCALATOR}, None, False),
        (40, {"way": "down", **ESCALATOR}, EMERGENCY, True),
        (40, {"way": "down", **ESCALATOR, "in_emergency": "runs"}, EMERGENCY, False),
    ],
)
def test_people_take_a_flight_if_it_is_quicker_and_goes_their_way(detour, keys, controls, taken):
    simulation = Simulation(two_ways(detour, **keys))
    simulation.add(np.array([[-1.5, 0]]))
    leaving_times(simulation, 120, 5, controls)
    assert (simulation.remaining, simulation.passed["over"]) == (0, taken)


@every_model
def test_an_escalator_that_an_emergency_stops_is_walked_down_as_stairs(model):
    assert flight_flow(model, 1, "down", TILTED, controls=EMERGENCY, **ESCALATOR) == pytest.approx(0.98, rel=0.1)


def climbers(starts, on_the_flight, width):
    """People who cross the floor of `room_with_flight` at SPEED, and its flight at another."""
    x = np.array([-12, 0, 10 * ON_PLAN, 10 * ON_PLAN + 4.5])
    times = np.append(0, np.cumsum(np.diff(x) / (SPEED, on_the_flight, SPEED)))
    y = (width - 0.5) * (spread_evenly(len(starts)) - 0.5)
    return lambda time: np.column_stack([np.interp(time - starts, times, x, np.nan, np.nan), y])


@pytest.mark.parametrize(
    ("width", "keys", "speed", "rate"),
    [(2, {}, 0.7 * ON_PLAN, 0.4), (2, {"speed_up": 0.6}, 0.6 * ON_PLAN, 1.5), (1, ESCALATOR, 0.5 * ON_PLAN, 1.1)],
)
def test_slow_going_on_a_flight_is_not_learnt_as_a_slow_crowd_nor_counted_twice(width, keys, speed, rate):
    site, script = room_with_flight(width, "up", **keys), climbers(np.arange(200) / rate, speed, width)
    forecaster = watch(site, script, 60)
    situation = forecaster.situation()
    assert situation.traits.free_speed == pytest.approx(SPEED, rel=0.04)
    assert situation.people["speed"] == pytest.approx(SPEED, rel=0.15)
    assert (situation.traits.rate > 0.9 * site.doors.rates(1.2)).all()
    x = situation.xy[:, 0]
    paths = forecast_of(forecaster, horizon=10, paths=True).paths[(x > 0.5) & (x < 4), :, 0]
    assert (paths[:, 6] - paths[:, 0]).mean() / 6 == pytest.approx(speed, rel=0.15)


@pytest.mark.parametrize(("keys", "learnt"), [({}, 0.5), ({"capacity_up": 0.85}, 0.85)])
def test_what_stairs_really_pass_is_learnt_unless_the_file_fixes_it(keys, learnt):
    real = crowd_in(room_with_flight(2, "up", capacity_up=0.5), box(-6, -6, 0, 6), 160)
    paths = paths_of(real, 62, 1)
    site = room_with_flight(2, "up", **keys)
    traits, foot = watch(site, lambda time: paths[time + 1], 60).situation().traits, site.doors.first_flight
    assert traits.rate[foot] * site.doors.ease(False)[2 * foot + 1] == pytest.approx(2 * learnt, rel=0.12)
    assert traits.rate[site.doors.first_target] > 12


def test_a_trial_sees_the_crush_that_stairs_cause_and_that_metering_prevents():
    def harm(controls, stairs):
        steps, gate = box(0, -1, 9, 1), {"id": "entry", "line": [(-30, -6), (-30, 6)]}
        floor, places = box(-60, -6, 0, 6) | steps | box(9, -6, 14, 6), {"out": box(13, -6, 14, 6)}
        zones = [{"id": "foot", "area": box(-5, -6, 0, 6)}, {"id": "all", "area": floor, "warning": 20}]
        site = site_of(
            floor,
            places,
            gates=[gate | {"max_rate": 1.7}],
            zones=zones,
            stairs=[flight(steps, "up", capacity_up=0.5)] * stairs,
        )
        waiting = scatter(box(-60, -6, -31, 6), 300)
        forecaster = watch(site, lambda time: waiting, 0)
        return forecaster.trial(forecaster.situation(), controls, 150).harm

    assert harm(Controls(), True) > 500 + 10 * max(harm(Controls(), False), harm(Controls({"entry": 0.7}), True))
