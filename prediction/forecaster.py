"""The forecaster: it watches crowds, and says where they will be."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from config.venue import MODELS
from detection.crowd import Crowd
from prediction import ensemble
from prediction.arrays import Floats
from prediction.controls import Controls
from prediction.estimate import Estimate, reach_of_blur
from prediction.gauge import DENSITY, OWN_PEAK, PEAK
from prediction.hindsight import recent_error
from prediction.learning.learner import Learner
from prediction.member import STAYING
from prediction.pictures import Densities, Paths
from prediction.results import Forecast, Trial, ZoneForecast
from prediction.simulation import DEFAULT_SEED, Simulation
from prediction.site import Site
from prediction.situation import Situation

WORTH_THREADS = 300  # people: with fewer, handing work to a thread costs more than it saves


class Forecaster:
    def __init__(self, site: Site, seed: int = DEFAULT_SEED, executor: Executor | None = None) -> None:
        self._site, self._seed, self._executor = site, seed, executor
        self._learner = Learner(site, seed)
        self._lock = threading.Lock()

    def observe(self, crowd: Crowd, controls: Controls | None = None) -> None:
        """Learn from the next crowd, seen while the devices stood as `controls`."""
        with self._lock:
            self._learner.observe(crowd, controls or Controls())

    def inherit(self, old: "Forecaster") -> None:
        with old._lock:
            self._learner.inherit(old._learner)

    def situation(self) -> Situation | None:
        with self._lock:
            return self._learner.situation()

    def forecast(
        self,
        situation: Situation,
        controls: Controls | None = None,
        horizon: float | None = None,
        step: float = 1.0,
        members: int | None = None,
        model: str | None = None,
        paths: bool = False,
        density_map: bool = False,
    ) -> Forecast:
        site, usual = self._site, self._site.venue.forecast
        horizon, members, model = horizon or usual.horizon, members or usual.members, model or usual.model
        clock = _CpuClock(self._executor if len(situation.people) >= WORTH_THREADS else None)
        leads = (np.arange(int(horizon / step + 1e-9) + 1) * float(step)).round(9)
        densities = Densities(site, members, horizon)
        tracing = Paths(site, situation, members, leads) if paths else None
        watchers = (densities.watch, tracing.watch) if tracing else (densities.watch,)
        end = horizon + reach_of_blur(horizon)
        outcome = ensemble.play(
            site, situation, controls or Controls(), end, [model] * members, self._seed, clock.map, watchers
        )
        present = outcome.tallies[:, : math.ceil(horizon) + 1, ensemble.PRESENT]
        error = recent_error(site, situation, model, self._seed, clock.map)
        seen = len(situation.xy)
        return Forecast(
            time=situation.time,
            people=len(situation.crowd),
            unseen=int(np.count_nonzero(situation.people["state"][seen:] <= STAYING)),
            outside=len(situation.crowd) - seen,
            model=model,
            members=members,
            lead=leads,
            zones=self._zones(Estimate(outcome.figures, situation, error), leads, densities.highest()),
            tracks=situation.crowd.tracks,
            paths=tracing.result() if tracing else None,
            map=densities.result() if density_map else None,
            person_seconds=float(np.trapezoid(present).sum()),
            cpu_seconds=clock.read(),
        )

    def trial(self, situation: Situation, controls: Controls, horizon: float | None = None, members: int = 2) -> Trial:
        """How things turn out under these controls. Every trial of a situation uses the same random numbers."""
        usual = self._site.venue.forecast
        spread = _CpuClock(self._executor if len(situation.people) >= WORTH_THREADS else None).map
        outcome = ensemble.play(
            self._site, situation, controls, horizon or usual.horizon, [usual.model] * members, self._seed, spread
        )
        tallies = outcome.tallies.mean(axis=0)
        totals, peaks = tallies[1:].sum(axis=0).tolist(), outcome.figures[..., OWN_PEAK].mean(axis=0).max(axis=0)
        return Trial(
            harm=totals[ensemble.CRITICAL],
            strain=totals[ensemble.WARNED],
            lingering=float(tallies[-1, ensemble.CRITICAL]),
            delay=totals[ensemble.UNDER_WAY],
            unseen_queue=totals[ensemble.UNSEEN_QUEUE],
            lost_floor=totals[ensemble.ON_LOST_FLOOR],
            peaks={zone.id: peak for zone, peak in zip(self._site.gauge.zones, peaks.tolist(), strict=True)},
        )

    def _zones(self, estimate: Estimate, leads: Floats, highest: Floats) -> dict[str, ZoneForecast]:
        gauge, best = self._site.gauge, estimate.best
        chances = map(estimate.chance_of, (gauge.warning, gauge.critical))
        series = np.stack([best[..., DENSITY], best[..., PEAK], estimate.low, estimate.high, *chances])
        before, after, part = np.floor(leads).astype(int), np.ceil(leads).astype(int), (leads % 1)[:, None]
        series = series[:, before] + part * (series[:, after] - series[:, before])
        spots, groups = gauge.hot_spots(highest)
        zones = {}
        for number, zone in enumerate(gauge.zones):
            lines = series[:, :, number]
            warned, critical = (float(leads[(p >= 0.5).argmax()]) if p[-1] >= 0.5 else None for p in lines[4:])
            zones[zone.id] = ZoneForecast(*lines[:6], warned, critical, spots[number], groups[number])  # type: ignore[call-arg]
        return zones


class _CpuClock:
    """Spreads work over an executor, and adds up the CPU time that it takes in all threads."""

    def __init__(self, executor: Executor | None) -> None:
        self._executor, self._elsewhere, self._start = executor, 0.0, time.thread_time()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        def timed(item: Any) -> tuple[Any, float]:
            start = time.thread_time()
            return function(item), time.thread_time() - start

        if self._executor is None:
            return [function(item) for item in items]
        results = list(self._executor.map(timed, items))
        self._elsewhere += sum(seconds for _, seconds in results)
        return [result for result, _ in results]

    def read(self) -> float:
        return round(time.thread_time() - self._start + self._elsewhere, 6)


def warm_up(site: Site, model: str | None = None) -> None:
    """Compile or load every kernel, by forecasting two people who stand still."""
    simulation = Simulation(site, model=model)
    simulation.add(site.grid.xy[np.flatnonzero(site.grid.walkable)[[0, -1]]])
    crowd, forecaster = simulation.crowd(), Forecaster(site)
    site.read(crowd)
    for second in range(4):
        forecaster.observe(Crowd(second, crowd.tracks, crowd.xy, 0 * crowd.velocity))
    if situation := forecaster.situation():
        forecaster.forecast(situation, horizon=1, members=len(MODELS), model=model, paths=True)
