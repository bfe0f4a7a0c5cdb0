"""The model's recent error: forecasts made from a few seconds ago, set against what the cameras have measured since."""

from collections.abc import Callable

import numpy as np

from prediction.arrays import Floats
from prediction.crew import Crew
from prediction.jobs import Replay
from prediction.situation import Situation

SETTLED = 3  # s before which a run still shows the measured crowd, and not the model
DOUBT = 8.0  # compared seconds at which the error counts half
FEW = 300  # people: with fewer, one run is too much a matter of chance


def recent_error(crew: Crew, situation: Situation, model: str, seed: int) -> Callable[[], Floats]:
    """Start the runs, and return what waits for the error: measured less forecast, for each zone and figure.

    It is 0 where there is nothing to compare.
    """
    models, runs = (model,) * (3 if len(situation.people) < FEW else 1), []
    for then, controls in situation.earlier:
        leads = np.rint(situation.past_times - then.time).astype(int)
        if leads[-1] >= SETTLED:
            runs.append((leads, crew.begin(Replay(controls, leads[-1], models, seed), then)))

    def error() -> Floats:
        total, seconds = np.zeros((2, *situation.past.shape[1:]))
        for leads, figures in runs:
            errors = situation.past[leads >= SETTLED] - figures()[leads[leads >= SETTLED]]
            total += np.nansum(errors, axis=0)
            seconds += np.isfinite(errors).sum(axis=0)
        return total / (seconds + DOUBT)  # type: ignore[no-any-return]

    return error
