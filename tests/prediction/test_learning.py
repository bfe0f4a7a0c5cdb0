"""What is learnt from the tracks, each against a crowd whose truth the script fixes."""

import pickle

import numpy as np
import pytest
from shapely import box

from detection.crowd import Crowd
from prediction.controls import Controls
from prediction.crew import Crew
from prediction.forecaster import Forecaster
from prediction.hindsight import Hindsight
from prediction.learning import rates
from prediction.member import STANDING
from tests.prediction.venues import site_of
from tests.prediction.watching import SPEED, before_a_door, corridor, forecast_of, patient_queue, walkers, watch


def rate_at(counts, quantile=0.5):
    """`counts` are of each second, oldest first."""
    counts = np.array(counts, float)[None, ::-1]
    return rates.quantile(rates.beliefs(counts, np.ones_like(counts))[0], quantile)


@pytest.mark.parametrize("rate", [0.3, 2, 40])
def test_the_range_for_a_steady_rate_holds_it(rate):
    samples = np.random.default_rng(0).poisson(rate, (30, 90))
    assert np.median([rate_at(counts) for counts in samples]) == pytest.approx(rate, rel=0.12)
    assert np.mean([rate_at(counts, 0.1) < rate < rate_at(counts, 0.9) for counts in samples]) >= 0.7


@pytest.mark.parametrize(("before", "after"), [(1, 6), (6, 2), (4, 0), (0, 3)])
def test_a_rate_that_jumps_is_followed_within_seconds(before, after):
    assert rate_at([before] * 60 + [after] * 6) == pytest.approx(after, rel=0.2, abs=0.05)


def test_a_trend_is_found_in_a_rising_rate_and_not_in_chance():
    rng, ones = np.random.default_rng(0), np.ones(60)
    assert rates.trend(rng.poisson(np.linspace(2, 14, 60))[::-1], ones) == pytest.approx(0.2, rel=0.3)
    assert sum(rates.trend(rng.poisson(4, 60), ones) != 0 for _ in range(100)) <= 2


@pytest.mark.parametrize("speed", [0.9, 1.6])
def test_arrivals_go_on_at_their_rate_and_speed(speed):
    site = corridor(30, 5, zones=[{"id": "middle", "area": box(10, 0, 20, 5)}])
    forecaster = watch(site, walkers(np.arange(200) / 2, 29.5, 5, speed), 40)
    assert forecaster.situation().traits.free_speed == pytest.approx(speed, rel=0.06)
    density = forecast_of(forecaster, horizon=60).zones["middle"].density
    assert density[30:].mean() == pytest.approx(2 / (5 * speed), rel=0.15)


def test_people_who_leave_the_view_at_the_exit_do_not_use_up_the_arrivals():
    site = corridor(12, 4, cameras=[{"id": "c", "covers": box(0.8, 0, 11.2, 4)}])
    situation = watch(site, walkers(np.arange(300) / 3, 11.9, 4, speed=0.7), 80).situation()
    assert [source.rate(0.5) for source in situation.sources] == [pytest.approx(3, rel=0.08)]
    assert len(situation.people) == len(situation.xy)


def test_each_person_keeps_their_own_speed_and_whoever_stands_stays_a_while():
    speeds = np.array([0, 0.6, 1.2, 1.9])
    forecaster = watch(corridor(60, 12), lambda time: np.column_stack([5 + speeds * time, [1, 4, 7, 10]]), 8)
    assert (forecaster.situation().people["state"] == STANDING).tolist() == [True, False, False, False]
    paths = forecast_of(forecaster, horizon=8, paths=True).paths
    assert (paths[1:, 8, 0] - paths[1:, 0, 0]) / 8 == pytest.approx(speeds[1:], rel=0.15)
    assert paths[0, 3, 0] - 5 < 0.5


def fork():
    floor = box(0, -2, 20, 2) | box(20, -15, 24, 15)
    exits = {"left": box(20, 14, 24, 15), "right": box(20, -15, 24, -14)}
    return site_of(floor, exits, entrances=[{"id": "in", "area": box(0, -2, 1, 2)}])


@pytest.mark.parametrize(("side", "target"), [(1, 0), (-1, 1)])
def test_people_before_a_fork_are_expected_to_turn_as_others_did(side, target):
    def script(time):
        walked = SPEED * (time - np.arange(100.0))
        xy = np.column_stack([np.minimum(walked, 22), side * np.maximum(walked - 22, 0)])
        return np.where(((walked >= 0) & (walked < 36.5))[:, None], xy, np.nan)

    for seconds, least, most in ((8, 0.3, 0.7), (60, 0.9, 1)):
        situation = watch(fork(), script, seconds).situation()
        assert least < situation.chances[situation.xy[:, 0] < 10, target].mean() <= most


def test_a_path_goes_round_the_corner_that_a_straight_line_would_miss():
    site = site_of(box(0, -1, 10, 1) | box(8, -1, 10, 20), {"out": box(8, 19, 10, 20)})
    path = forecast_of(watch(site, lambda t: np.array([[1 + SPEED * t, 0]]), 4), horizon=25, paths=True).paths[0]
    assert path[10, 1] > 7 and np.isnan(path[25]).all()
    assert (site.grid.locate(path[:15])[1] == path[:15]).all()


@pytest.mark.parametrize(("density", "served"), [(2.5, 0.9), (4, 1.9), (7, 1.3)])
def test_a_door_s_capacity_and_its_queue_s_density_are_learnt(density, served):
    site = before_a_door(16)
    forecaster = watch(site, patient_queue(16, density, served, served, waiting=round(25 * density)), 40)
    door = np.abs(site.doors.width - 1).argmin()
    assert forecaster.situation().traits.rate[door] == pytest.approx(served, rel=0.1)
    assert forecast_of(forecaster, horizon=20).zones["queue"].density[5:] == pytest.approx(density, rel=0.18)


def learnt_rate(site, width, script, controls=None, broken=False):
    """Of the door of that width. If tracks are `broken`, people have a new one from x = 0 on."""
    forecaster = Forecaster(site)
    for time in range(40):
        xy = script(time)
        here = np.flatnonzero(np.isfinite(xy[:, 0]))
        tracks = here + 1000 * broken * (xy[here, 0] > 0)
        forecaster.observe(Crowd(float(time), tracks, xy[here], (xy - script(time - 1))[here]), controls)
    return forecaster.situation().traits.rate[np.abs(site.doors.width - width).argmin()]


def test_people_whose_tracks_break_at_a_door_count_as_having_passed_it():
    queue = patient_queue(16, 4.0, 1.5, 1.5, waiting=100)
    assert learnt_rate(before_a_door(16), 1, queue, broken=True) == pytest.approx(1.5, rel=0.1)


def test_the_queue_at_a_metered_gate_says_nothing_of_the_door_just_behind_it():
    gate = {"id": "gate", "line": [[-1, -8], [-1, 8]], "escape_route": False}
    site, queue = before_a_door(16, door=4, gates=[gate]), patient_queue(16, 4.0, 0.8, 0.8, waiting=100)
    assert learnt_rate(site, 4, lambda time: queue(time) - (1, 0), Controls(gates={"gate": 0.8})) > 4


def test_what_the_venue_file_fixes_is_not_learnt():
    site = before_a_door(16, crowd={"capacity": 1.5, "queue_density": 6, "free_speed": 1.1})
    traits = watch(site, patient_queue(16, 2.5, 0.9, 0.9), 20).situation().traits
    assert (traits.free_speed, traits.tightest) == (1.1, 0)
    assert traits.rate == pytest.approx(1.5 * site.doors.width) and np.ptp(traits.jam) == 0


def test_a_lasting_error_of_the_model_is_found_until_the_devices_change():
    """These people walk in a narrow file, where the model would spread out."""
    site, script = corridor(30, 8, zones=[{"id": "file", "area": box(15, 0, 25, 1.5)}]), walkers(range(-99, 99), 29, 1)
    crowded = walkers(np.arange(-200, 400) / 4, 29.5, 1.5, speed=1.0)
    fair, wrong = watch(site, script, 40), watch(site, crowded, 40)
    assert abs(Hindsight(1).recent_error(Crew(site, None), fair.situation(), "grid")()[0, 0]) < 0.1
    assert Hindsight(1).recent_error(Crew(site, None), wrong.situation(), "grid")()[0, 0] > 0.2

    crowd = wrong.situation().crowd
    wrong.observe(type(crowd)(41.0, crowd.tracks, crowd.xy, crowd.velocity), Controls(emergency=True))
    assert not Hindsight(1).recent_error(Crew(site, None), wrong.situation(), "grid")().any()


def two_cameras():
    cameras = [{"id": "west", "covers": box(0, 0, 15, 4)}, {"id": "east", "covers": box(35, 0, 50, 4)}]
    zones = [{"id": name, "area": box(x, 0, x + 10, 4)} for name, x in (("west", 4), ("blind", 20), ("east", 37))]
    return corridor(50, 4, cameras=cameras, zones=zones)


def test_people_on_blind_floor_are_carried_on_until_they_reappear():
    site, group = two_cameras(), walkers(np.arange(20) / 4, 49.5, 4)
    forecaster = watch(site, group, 21)
    forecast = forecast_of(forecaster, horizon=20)
    assert (forecast.people, forecast.unseen) == (0, 20)
    assert forecast.zones["blind"].density[0] == pytest.approx(0.5, abs=0.15)
    assert forecast.zones["east"].density[14] > 0.3
    later = forecast_of(watch(site, group, 35, start=22, forecaster=forecaster), horizon=1)
    assert (later.people, later.unseen) == (20, 0)


def test_a_stream_is_counted_once_on_its_way_through_blind_floor():
    forecast = forecast_of(watch(two_cameras(), walkers(np.arange(300) / 2, 49.5, 4), 70), horizon=60)
    for name in ("blind", "east"):
        assert forecast.zones[name].density[20:].mean() == pytest.approx(2 / (4 * SPEED), rel=0.2)


def test_the_floor_of_a_lost_camera_does_not_empty():
    def live(time):
        return frozenset({"west", "east"} if time < 30 else {"east"})

    forecast = forecast_of(watch(two_cameras(), walkers(np.arange(300) / 2, 49.5, 4), 70, live), horizon=30)
    assert forecast.zones["west"].density == pytest.approx(2 / (4 * SPEED), rel=0.35)


def test_what_is_remembered_does_not_grow_over_an_event():
    site, script = corridor(10, 3), walkers(np.arange(1500) / 2, 9.5, 3)

    def size(forecaster):
        return len(pickle.dumps(forecaster.situation().past)) + sum(
            len(pickle.dumps(value))
            for part in (forecaster._learner, *vars(forecaster._learner).values())
            for value in getattr(part, "__dict__", {}).values()
            if isinstance(value, np.ndarray) or hasattr(value, "maxlen")
        )

    forecaster = watch(site, script, 100)
    early = size(forecaster)
    assert size(watch(site, script, 500, start=101, forecaster=forecaster)) < 1.05 * early


def test_tracks_that_break_off_in_an_audience_are_no_arrivals():
    """Every second, a tenth of the audience change places, and a tenth are lost and found as someone else."""
    stage = box(0, 0, 10, 10)
    site = site_of(box(0, 0, 30, 10), {"out": box(29, 4, 30, 6)}, attractions=[{"id": "stage", "area": stage}])
    places, number = np.mgrid[0.3:10:0.6, 0.3:10:0.6].reshape(2, -1).T, np.arange(289)

    def script(time):
        xy, life = np.full((12 * 289, 2), np.nan), (time + 10 + number) // 10 - number // 10
        xy[289 * life + number] = places[np.where((time + number) % 10 > 4, (number + 50) % 289, number)]
        return xy

    assert watch(site, script, 60).situation().sources == []


def test_people_whom_a_returning_camera_finds_one_by_one_are_no_arrivals():
    site = corridor(30, 8, cameras=[{"id": "only", "covers": box(0, 0, 30, 8)}])
    standing = np.column_stack([np.full(9, 1.5), 0.5 + 0.8 * np.arange(9)])

    def script(time):
        return np.where(np.arange(9)[:, None] < 3 * (time - 4), standing, np.nan)

    forecaster = watch(site, script, 8, cameras=lambda time: frozenset(["only"] * (time >= 5)))
    assert len(forecaster.situation().xy) == 9
    assert not forecaster.situation().sources
