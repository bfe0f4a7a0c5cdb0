"""A large crowd is reordered and spread over threads, and none of that may show."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from shapely import box

from prediction.ensemble import WORTH_SORTING
from prediction.forecaster import Forecaster
from tests.prediction.venues import crowd_in, site_of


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
