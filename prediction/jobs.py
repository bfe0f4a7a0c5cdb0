"""The runs that a forecaster asks for. Each is whole in itself and gives back little, so it can be done anywhere."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prediction import ensemble, logbook
from prediction.arrays import Floats
from prediction.controls import Controls
from prediction.estimate import reach_of_blur
from prediction.gauge import OWN_PEAK
from prediction.guide import Spread
from prediction.pictures import Densities, Paths
from prediction.results import DensityMap, Trial
from prediction.site import Site
from prediction.situation import Situation


class Foreseen(NamedTuple):
    figures: Floats  # (member, second, zone, figure)
    spots: list[tuple[float, float]]  # of each zone, like `groups`
    groups: list[int | None]
    paths: Floats | None
    map: DensityMap | None
    person_seconds: float


@dataclass(frozen=True)
class _Members:
    controls: Controls
    horizon: float
    models: tuple[str, ...]  # one for each member
    seed: int


@dataclass(frozen=True)
class LookAhead(_Members):
    path_leads: Floats | None
    density_map: bool

    def __call__(self, site: Site, spread: Spread, situation: Situation) -> Foreseen:
        members, end = len(self.models), self.horizon + reach_of_blur(self.horizon)
        densities = Densities(site, members, self.horizon)
        paths = None if self.path_leads is None else Paths(site, situation, members, self.path_leads)
        outcome = ensemble.play(
            site, spread, situation, self.controls, end, self.models, self.seed, densities=densities, paths=paths
        )
        return Foreseen(
            outcome.figures,
            *site.gauge.hot_spots(densities.highest()),
            paths=paths.result() if paths else None,
            map=densities.result() if self.density_map else None,
            person_seconds=float(
                np.trapezoid(outcome.tallies[:, : math.ceil(self.horizon) + 1, logbook.PRESENT]).sum()
            ),
        )


@dataclass(frozen=True)
class Replay(_Members):
    until: int | None = None  # s at which it stops short of the horizon that the members were drawn for

    def __call__(self, site: Site, spread: Spread, situation: Situation) -> Floats:
        """The members' mean figures, by second, zone and figure."""
        outcome = ensemble.play(
            site, spread, situation, self.controls, self.horizon, self.models, self.seed, until=self.until
        )
        return outcome.figures.mean(axis=0)  # type: ignore[no-any-return]


class Try(_Members):
    def __call__(self, site: Site, spread: Spread, situation: Situation) -> Trial:
        outcome = ensemble.play(site, spread, situation, self.controls, self.horizon, self.models, self.seed, harm=True)
        tallies = outcome.tallies.mean(axis=0)
        totals, peaks = tallies[1:].sum(axis=0).tolist(), outcome.figures[..., OWN_PEAK].mean(axis=0).max(axis=0)
        zones, harms = [zone.id for zone in site.gauge.zones], outcome.harms.mean(axis=0)[1:].sum(axis=0)
        return Trial(
            harm=totals[logbook.CRITICAL],
            strain=totals[logbook.WARNED],
            lingering=float(tallies[-1, logbook.CRITICAL]),
            delay=totals[logbook.UNDER_WAY],
            unseen_queue=totals[logbook.UNSEEN_QUEUE],
            lost_floor=totals[logbook.ON_LOST_FLOOR],
            peaks=dict(zip(zones, peaks.tolist(), strict=True)),
            harms=dict(zip(zones, harms.tolist(), strict=True)),
        )
