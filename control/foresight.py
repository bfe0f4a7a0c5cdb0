"""The slow loop's steps. None changes an alert or a device: they only hand the quick loop something to weigh."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from control.obedience import Obedience
from control.planner import CONFIRM, Move, Planner, clearly_better
from control.plans import Advice, Basis, Brief, Effort, Outlook, outcome
from control.rules import Rules
from control.states import States, controls_of
from detection.crowd import Crowd
from prediction.controls import Controls
from prediction.forecaster import Forecaster
from prediction.results import Trial
from prediction.site import Site
from prediction.situation import Situation

MOST_PATHS = 5000  # people; beyond that their paths cost more memory than they are worth on a screen
MARGIN = 0.85  # of a door's capacity, that plans rely on


@dataclass
class Foresight:
    """`observe` and `situation` need one lock between them. The rest may run in any threads, `advise` in one."""

    site: Site
    forecaster: Forecaster
    rules: Rules
    obedience: Obedience = field(init=False)
    _fruitless: set[Move] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.obedience = Obedience(self.site)

    def inherit(self, old: "Foresight") -> None:
        self.forecaster.inherit(old.forecaster)
        self.obedience.inherit(old.obedience)

    def observe(self, crowd: Crowd, controls: Controls) -> None:
        self.forecaster.observe(crowd, controls)
        self.obedience.observe(crowd, controls)

    def situation(self) -> Situation | None:
        situation, follow = self.forecaster.situation(), self.site.venue.crowd.obedience or self.obedience.share
        return situation and replace(situation, traits=replace(situation.traits, follow=follow))

    @property
    def wanted(self) -> Effort:
        return Effort(self.site.venue.forecast.members, self.site.venue.forecast.horizon)

    def foresee(
        self,
        situation: Situation,
        as_of: float,
        brief: Brief,
        pictures: bool = True,
        effort: Effort | None = None,
        deadline: float = math.inf,
    ) -> Outlook:
        """`as_of` is when the situation's crowd was seen, on the steady clock. The brief must be no older."""
        crowd, effort = situation.crowd, effort or self.wanted
        paths = pictures and len(crowd) <= MOST_PATHS
        forecast = self.forecaster.forecast(
            situation,
            brief.controls,
            effort.horizon,
            members=effort.members,
            paths=paths,
            density_map=pictures,
            deadline=deadline,
        )
        return Outlook(Basis(as_of, crowd.cameras or frozenset(), len(crowd)), forecast)

    def advise(
        self,
        situation: Situation,
        outlook: Outlook,
        brief: Brief,
        out_of_time: Callable[[], bool],
        in_a_hurry: Callable[[], bool] = lambda: False,
        share: float = 1.0,
        horizon: float | None = None,
    ) -> Advice:
        """Once `in_a_hurry`, the search ends as soon as anything helps.

        Trials have this share of their usual members. With less than the venue's horizon, they release nothing.
        """
        situation, length = _with_margin(situation), horizon or self.wanted.horizon
        tried: list[tuple[tuple[Controls, int, float], Trial]] = []

        def trial(controls: Controls, *size: Any) -> Trial:
            _, members, horizons = key = controls, *thinned(size, share)
            if key not in (keys := [each for each, _ in tried]):
                tried.append((key, self.forecaster.trial(situation, controls, horizons * length, members)))
                return tried[-1][1]
            return tried[keys.index(key)][1]

        def done() -> bool:  # the planner starts with the trial of doing nothing
            alike = (result for key, result in tried if key[1:] == tried[0][0][1:])
            return out_of_time() or (in_a_hurry() and any(clearly_better(result, tried[0][1]) for result in alike))

        advice = Planner(self.rules, brief, outlook, trial, done, self._fruitless).advise()
        releases = advice.plan is not None and advice.plan.zone is None
        return replace(advice, plan=None, withheld=True) if releases and length < self.wanted.horizon else advice

    def what_if(self, situation: Situation, brief: Brief, changes: States, evacuate: bool) -> dict[str, Any]:
        """An operator's own idea against leaving things as they are, with the same random numbers."""
        without = controls_of(brief.expected, brief.controls.emergency, brief.controls.shifts)
        changed = controls_of({**brief.expected, **changes}, without.emergency or evacuate, without.shifts)
        members, horizons = CONFIRM
        return {"time": situation.time} | {
            name: outcome(self.forecaster.trial(situation, controls, horizons * self.wanted.horizon, members))
            | {"forecast": self.forecaster.forecast(situation, controls).as_json()}
            for name, controls in (("without", without), ("with", changed))
        }


def thinned(size: tuple[int, float], share: float) -> tuple[int, float]:
    """A trial's members and horizons. Where even a check has only one member, the search's trials serve as theirs."""
    members, horizons = size
    return (1, CONFIRM[1]) if share * CONFIRM[0] <= 1 else (math.ceil(share * members), horizons)


def _with_margin(situation: Situation) -> Situation:
    """The fastest safe rate is the one that just fills the next door, and any door that is overrated then jams."""
    return replace(situation, traits=replace(situation.traits, rate=MARGIN * situation.traits.rate))
