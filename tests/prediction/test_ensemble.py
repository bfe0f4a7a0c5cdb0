"""A large crowd is reordered, spread over threads and its runs are kept, and none of that may show."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from shapely import box

from prediction.controls import Controls
from prediction.crew import Crew
from prediction.ensemble import WORTH_SORTING
from prediction.forecaster import Forecaster
from prediction.hindsight import LIFE, MANY, Hindsight
from prediction.simulation import Simulation
from tests.prediction.venues import crowd_in, scatter, site_of


def test_a_large_crowd_keeps_its_own_paths_and_gives_the_same_bits_in_threads():
    site = site_of(box(0, 0, 80, 40), {"west": box(0, 18, 1, 22), "east": box(79, 18, 80, 22)})
    simulation, watcher = crowd_in(site, box(10, 1, 70, 39), WORTH_SORTING + 200, "grid"), Forecaster(site)
    for _ in range(8):
        simulation.advance(1)
        watcher.observe(simulation.crowd())
    situation = watcher.situation()
    with ThreadPoolExecutor(3) as threads:
        alone, together = (
            Forecaster(site, executor=executor).forecast(situation, horizon=10, members=4, paths=True, density_map=True)
            for executor in (None, threads)
        )
    assert alone.paths.tobytes() == together.paths.tobytes()
    assert (alone.map.density == together.map.density).all()
    assert (alone.zones["elsewhere"].peak == together.zones["elsewhere"].peak).all()

    simulation.advance(5)
    later = simulation.crowd()
    misses = np.hypot(*(alone.paths[np.searchsorted(alone.tracks, later.tracks), 5] - later.xy).T)
    assert np.nanmedian(misses) < 1.5


def test_the_recent_error_is_the_same_from_kept_runs_and_takes_under_half_as_many():
    train = {"id": "train", "at": 0, "entrance": "door", "people": 300, "over": 60}
    entrances = [{"id": "door", "area": box(0, 0, 1, 20)}]
    site = site_of(box(0, 0, 80, 20), {"east": box(79, 9, 80, 11)}, entrances=entrances, timetable=[train])
    simulation, watcher, keeping, runs = Simulation(site), Forecaster(site), Hindsight(1), {"kept": 0, "fresh": 0}
    simulation.add(scatter(box(2, 1, 70, 19), MANY + 100))

    class Counting(Crew):
        def __init__(self, way):
            super().__init__(site, None)
            self.way = way

        def run(self, job, situation):
            runs[self.way] += 1
            return super().run(job, situation)

    for _ in range(LIFE + 6):
        simulation.advance(1)
        watcher.observe(simulation.crowd())
        kept = keeping.recent_error(Counting("kept"), watcher.situation(), "grid")()
        assert (kept == Hindsight(1).recent_error(Counting("fresh"), watcher.situation(), "grid")()).all()
    assert kept.any() and runs["kept"] < runs["fresh"] / 2


def test_a_trial_says_in_which_zone_its_harm_is():
    zones = [{"id": "pen", "area": box(0, 0, 6, 6)}, {"id": "yard", "area": box(12, 0, 20, 6)}]
    gates = [{"id": "gate", "line": [[6, 0], [6, 6]], "escape_route": False}]
    site = site_of(box(0, 0, 20, 6), {"out": box(19, 0, 20, 6)}, zones=zones, gates=gates)
    simulation, forecaster = crowd_in(site, box(1, 0, 5.8, 6), 150, "grid"), Forecaster(site)
    for _ in range(3):
        forecaster.observe(simulation.crowd())
        simulation.advance(1, Controls({"gate": 0.5}))
    trial = forecaster.trial(forecaster.situation(), Controls({"gate": 0.5}), 30)
    assert trial.harms["pen"] > 0.9 * trial.harm > 100
    assert (trial.harms["yard"], sum(trial.harms.values())) == (0, trial.harm)
