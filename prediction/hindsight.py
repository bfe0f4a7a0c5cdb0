"""The model's recent error: forecasts made from a few seconds ago, set against what the cameras have measured since."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prediction.arrays import Floats
from prediction.crew import Crew
from prediction.jobs import Replay
from prediction.learning.learner import KEPT, KEPT_EVERY
from prediction.situation import Situation

SETTLED = 3  # s before which a run still shows the measured crowd, and not the model
DOUBT = 8.0  # compared seconds at which the error counts half
FEW = 300  # people: with fewer, one run is too much a matter of chance
MANY = 2000  # people: from here on, a run is drawn for its whole life, so that later forecasts can use it too
LIFE = KEPT * KEPT_EVERY  # s


class _Kept(NamedTuple):
    then: Situation
    job: Replay  # to the end of its horizon
    figures: Floats  # as far as it was run


class Hindsight:
    """It keeps its last runs. A short run is the start of the longer one, so what it has kept changes no result."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._kept: list[_Kept] = []

    def recent_error(self, crew: Crew, situation: Situation, model: str) -> Callable[[], Floats]:
        """Start the runs, and return what waits for the error: measured less forecast, for each zone and figure.

        It is 0 where there is nothing to compare.
        """
        people, runs = len(situation.people), []
        models = (model,) * (3 if people < FEW else 1)
        for then, controls in situation.earlier:
            leads = np.rint(situation.past_times - then.time).astype(int)
            if (lead := int(leads[-1])) >= SETTLED:
                job = Replay(controls, lead if people < MANY else max(lead, LIFE), models, self._seed)
                runs.append((leads, then, job, self._figures(crew, then, job, lead)))

        def error() -> Floats:
            total, seconds = np.zeros((2, *situation.past.shape[1:]))
            kept = []
            for leads, then, job, figures in runs:
                kept.append(_Kept(then, job, figures()))
                errors = situation.past[leads >= SETTLED] - kept[-1].figures[leads[leads >= SETTLED]]
                total += np.nansum(errors, axis=0)
                seconds += np.isfinite(errors).sum(axis=0)
            self._kept = kept
            return total / (seconds + DOUBT)  # type: ignore[no-any-return]

        return error

    def _figures(self, crew: Crew, then: Situation, job: Replay, lead: int) -> Callable[[], Floats]:
        """A moment that is asked for a second time will be again, so it is then run to the end."""
        kept = next((kept for kept in self._kept if kept.then is then and kept.job == job), None)
        if kept and len(kept.figures) > lead:
            return lambda: kept.figures
        return crew.begin(job if kept else replace(job, until=lead), then)
