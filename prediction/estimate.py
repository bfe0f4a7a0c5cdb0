"""From the members' densities to the forecast's best estimates, bands and chances."""

import numpy as np
from scipy.special import ndtr, ndtri

from prediction.arrays import Floats, Ints
from prediction.gauge import OWN_PEAK, PEAK
from prediction.situation import Situation

BLUR, MOST_BLUR = 0.25, 6  # s either side over which the members are averaged: for each s of lead, and at most
START_LASTS = 2.5  # s over which the estimate goes over from the measured figure to the model's
ERROR_KEPT = 0.7  # the share of the model's recent error that it is taken to go on making
ERROR_LASTS = 90.0  # s
# A crowd that is already dense tightens more slowly than the model's, as people hold back.
DENSE = 3.0  # persons/m2 at which that takes half its full effect
HELD_BACK, MOST_HELD_BACK = 1.0, 1.5  # the share of a rise that it delays, and the most persons/m2
HOLDS_FOR = 20.0  # s
# On thinly used floor, the last half minute says more of chance comings and goings than a few members do.
USUAL_OVER = 30.0  # s
USUAL_WEIGHT, MOST_USUAL = 0.55, 0.3  # its weight on an empty floor, and the most persons/m2 of difference that count
CAUTION = 0.3  # deviations of the members that are added in a dense crowd: too low is worse than too high
SPREAD = 0.08, 0.06  # the deviation that no member shows: persons/m2, and a share of the density
BAND = 0.1, 0.9


class Estimate:
    """`figures` is (member, second, zone, figure). `best` is (second, zone, figure), and the rest (second, zone)."""

    def __init__(self, figures: Floats, situation: Situation, error: Floats) -> None:
        seconds = np.arange(figures.shape[1])
        lead, mean = seconds[:, None, None], figures.mean(axis=0)
        settled = -np.expm1(-lead / START_LASTS)
        reach = np.array([reach_of_blur(second) for second in seconds.tolist()])
        smooth = _blurred(mean, reach)

        # A zone that is not well seen has no measured figure, and is left to the model.
        measured = np.isfinite(situation.past[-1])
        now = np.where(measured, situation.past[-1], mean[0])
        shift = (now - mean[0]) * (1 - settled) + ERROR_KEPT * error * settled * np.exp(-lead / ERROR_LASTS)
        shift -= _held_back(smooth + shift, situation, lead, measured * settled)
        shift += _towards_usual(smooth, shift, situation, measured * settled)
        caution = CAUTION * settled * _blurred(figures.std(axis=0), reach) * smooth / (smooth + DENSE)
        self.best = np.maximum(0, smooth + shift + caution)
        self.best[..., PEAK] = self.best.max(axis=2)

        outcomes = _blurred(figures.swapaxes(0, 1), np.minimum(seconds, 1)).swapaxes(0, 1) + shift
        self._outcomes = outcomes[..., OWN_PEAK]
        self._deviation = np.maximum(1e-6, (SPREAD[0] + SPREAD[1] * self.best) * settled)
        self.low, self.high = _band(self.best[..., PEAK], outcomes[..., PEAK], self._deviation[..., PEAK])

    def chance_of(self, limits: Floats) -> Floats:
        """The chance that each zone has reached its limit by each second."""
        over = (self._outcomes - limits + 1e-4) / self._deviation[..., OWN_PEAK]
        return ndtr(np.maximum.accumulate(over, axis=1)).mean(axis=0)  # type: ignore[no-any-return]


def reach_of_blur(lead: float) -> int:
    """The seconds either side of a lead that go into its estimate. Members must run that far past the horizon."""
    return min(round(BLUR * lead), MOST_BLUR)


def _held_back(expected: Floats, situation: Situation, lead: Ints, weight: Floats) -> Floats:
    """The part of an expected rise that a dense crowd delays."""
    level = np.maximum(_mean_of_late(situation, USUAL_OVER), _mean_of_late(situation, 1))
    delayed = MOST_HELD_BACK * np.tanh(HELD_BACK / MOST_HELD_BACK * np.maximum(0, expected - level))
    return weight * delayed * level / (level + DENSE) * np.exp(-lead / HOLDS_FOR)


def _towards_usual(smooth: Floats, shift: Floats, situation: Situation, weight: Floats) -> Floats:
    """The pull of thinly used floor towards its density of late."""
    usual = _mean_of_late(situation, USUAL_OVER)
    trust = USUAL_WEIGHT * np.exp(-usual) * min(1, float(np.ptp(situation.past_times)) / (2 * USUAL_OVER))
    return weight * trust * np.clip(usual - smooth - shift, -MOST_USUAL, MOST_USUAL)


def _band(peak: Floats, outcomes: Floats, deviation: Floats) -> tuple[Floats, Floats]:
    """Round the peak: the members' spread, widened by the deviation that none of them shows."""
    unknown = ndtri(BAND[1]) * deviation
    low, high = np.quantile(outcomes, BAND, axis=0, method="hazen") - peak
    return np.maximum(0, peak - np.hypot(np.minimum(low, 0), unknown)), peak + np.hypot(np.maximum(high, 0), unknown)


def _mean_of_late(situation: Situation, recall: float) -> Floats:
    """The mean of the measured figures, with the past fading over `recall` seconds."""
    weights = np.exp((situation.past_times - situation.time) / recall)[:, None, None] * np.isfinite(situation.past)
    return (np.nan_to_num(situation.past) * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-12)  # type: ignore[no-any-return]


def _blurred(series: Floats, reach: Ints) -> Floats:
    """Each second's mean over the `reach` seconds either side of it."""
    seconds = np.arange(len(series))
    first, last = np.maximum(seconds - reach, 0), np.minimum(seconds + reach + 1, len(series))
    running = np.concatenate([np.zeros_like(series[:1]), series.cumsum(axis=0)])
    return (running[last] - running[first]) / (last - first).reshape(-1, *[1] * (series.ndim - 1))  # type: ignore[no-any-return]
