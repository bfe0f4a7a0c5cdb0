"""The forecaster: it watches crowds, and says where they will be."""

import math
import threading
from concurrent.futures import Executor

import numpy as np

from config.venue import MODELS
from detection.crowd import Crowd
from prediction.arrays import Floats
from prediction.controls import Controls
from prediction.crew import Crew, Elsewhere
from prediction.estimate import Estimate
from prediction.gauge import DENSITY, PEAK
from prediction.guide import Guidance
from prediction.hindsight import Hindsight
from prediction.jobs import Foreseen, LookAhead, Try
from prediction.learning.learner import Learner
from prediction.member import STAYING, new_people
from prediction.results import Forecast, Trial, ZoneForecast
from prediction.run import gate_rates
from prediction.simulation import DEFAULT_SEED, Simulation
from prediction.site import Site
from prediction.situation import Situation


class Forecaster:
    def __init__(
        self,
        site: Site,
        seed: int = DEFAULT_SEED,
        executor: Executor | None = None,
        cluster: Elsewhere | None = None,
        trials: Executor | None = None,
    ) -> None:
        """Trials can have an executor of their own, so that their few members do not queue behind a forecast's many."""
        self._trials = trials or executor
        self._site, self._seed, self._executor, self._cluster = site, seed, executor, cluster
        self._learner, self._hindsight = Learner(site, seed), Hindsight(seed)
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
        deadline: float = math.inf,
    ) -> Forecast:
        """Overdue if the monotonic clock passes `deadline` first."""
        usual, crew = self._site.venue.forecast, Crew(self._site, self._executor, self._cluster, deadline)
        horizon, members, model = horizon or usual.horizon, members or usual.members, model or usual.model
        leads = (np.arange(int(horizon / step + 1e-9) + 1) * float(step)).round(9)
        error = self._hindsight.recent_error(crew, situation, model)
        job = LookAhead(
            controls or Controls(), horizon, (model,) * members, self._seed, leads if paths else None, density_map
        )
        foreseen = crew.run(job, situation)
        seen = len(situation.xy)
        return Forecast(
            time=situation.time,
            people=len(situation.crowd),
            unseen=int(np.count_nonzero(situation.people["state"][seen:] <= STAYING)),
            outside=len(situation.crowd) - seen,
            model=model,
            members=members,
            lead=leads,
            zones=self._zones(Estimate(foreseen.figures, situation, error()), leads, foreseen),
            tracks=situation.crowd.tracks,
            paths=foreseen.paths,
            map=foreseen.map,
            person_seconds=foreseen.person_seconds,
            cpu_seconds=crew.cpu_seconds(),
        )

    def trial(self, situation: Situation, controls: Controls, horizon: float | None = None, members: int = 2) -> Trial:
        """How things turn out under these controls. Every trial of a situation uses the same random numbers."""
        usual = self._site.venue.forecast
        job = Try(controls, horizon or usual.horizon, (usual.model,) * members, self._seed)
        return Crew(self._site, self._trials, self._cluster).run(job, situation)

    def _zones(self, estimate: Estimate, leads: Floats, foreseen: Foreseen) -> dict[str, ZoneForecast]:
        gauge, best = self._site.gauge, estimate.best
        chances = map(estimate.chance_of, (gauge.warning, gauge.critical))
        series = np.stack([best[..., DENSITY], best[..., PEAK], estimate.low, estimate.high, *chances])
        before, after, part = np.floor(leads).astype(int), np.ceil(leads).astype(int), (leads % 1)[:, None]
        series = series[:, before] + part * (series[:, after] - series[:, before])
        spots, groups = foreseen.spots, foreseen.groups
        zones = {}
        for number, zone in enumerate(gauge.zones):
            lines = series[:, :, number]
            warned, critical = (float(leads[(p >= 0.5).argmax()]) if p[-1] >= 0.5 else None for p in lines[4:])
            zones[zone.id] = ZoneForecast(*lines[:6], warned, critical, spots[number], groups[number])  # type: ignore[call-arg]
        return zones


def warm_up(site: Site, model: str | None = None) -> None:
    """Compile or load every kernel, by forecasting two people who stand still, and routing one who walks."""
    simulation = Simulation(site, model=model)
    cells = np.flatnonzero(site.grid.walkable)[[0, -1]]
    simulation.add(site.grid.xy[cells])
    crowd, forecaster = simulation.crowd(), Forecaster(site)
    site.read(crowd)
    for second in range(4):
        forecaster.observe(Crowd(second, crowd.tracks, crowd.xy, 0 * crowd.velocity))
    if situation := forecaster.situation():
        forecaster.forecast(situation, horizon=1, members=len(MODELS), model=model, paths=True)
    guidance = Guidance(site)
    guidance.obey(Controls(), gate_rates(site, Controls()))
    guidance.reweigh([new_people(cells[:1], np.zeros(1, int), np.ones(1))], math.inf, map)
