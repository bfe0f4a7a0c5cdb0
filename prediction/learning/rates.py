"""What counts of arrivals say about the rate now: a filter over rates that drift, jump and stop."""

from functools import cache

import numpy as np
from scipy.linalg import expm

from prediction.arrays import Floats

STEP = 0.1  # between the logarithms of neighbouring rates
RATES = np.append(0, np.exp(np.arange(-5, 5.5, STEP)))  # persons/s
DRIFTS = 0.02, 0.12  # of the rate's logarithm in a second: while it is steady, and while it changes
SWITCH = 0.03  # the chance each second of going from one of those to the other
JUMP = 0.01  # the chance each second that the rate jumps to any other
STOP = 0.001  # or to zero
BLOCK = 3  # beats over which counts are added up to judge how regular they are
REGULAR_DOUBT = 15.0  # arrivals that the guess of USUAL_DISPERSION is worth
USUAL_DISPERSION = 0.7
MOST_REGULAR = 0.25


def beliefs(counts: Floats, seconds: Floats) -> Floats:
    """The chance of each of RATES at each source. The arguments are (source, beat), newest first."""
    weight = 1 / _dispersions(counts, seconds)[:, None]
    rates = np.tile(RATES, len(DRIFTS))
    logs, moves = np.log(rates + 1e-12), _moves()
    belief = np.ones((len(counts), len(rates)))
    for beat in np.flatnonzero(seconds.any(axis=0))[::-1]:
        fit = weight * (counts[:, beat, None] * logs - seconds[:, beat, None] * rates)
        belief = belief @ moves * np.exp(fit - fit.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
    return belief.reshape(len(counts), len(DRIFTS), len(RATES)).sum(axis=1)  # type: ignore[no-any-return]


def quantile(belief: Floats, share: float) -> float:
    ends = belief.cumsum()
    number = min(int(np.searchsorted(ends, share)), len(RATES) - 1)
    return float(RATES[number] * np.exp(STEP * (0.5 - (ends[number] - share) / belief[number])))


def trend(counts: Floats, seconds: Floats) -> float:
    """The slope of the rate, if both halves of the last minute show it and together show it clearly."""
    counts, seconds = counts[seconds > 0][:60], seconds[seconds > 0][:60]
    if len(counts) < 20:
        return 0.0
    times, rates, half = -seconds.cumsum(), counts / seconds, len(counts) // 2
    newer, older, whole = (_slope(times[part], rates[part]) for part in (slice(half), slice(half, None), slice(None)))
    noise = np.sqrt(rates.mean() / (times.var() * len(times)))
    steady = min(newer * np.sign(whole), older * np.sign(whole)) > abs(whole) / 4
    return float(whole) if steady and abs(whole) > 3 * noise else 0.0


def _slope(x: Floats, y: Floats) -> float:
    x = x - x.mean()
    return float(x @ y / (x @ x))


def _dispersions(counts: Floats, seconds: Floats) -> Floats:
    """Variance over mean: 1 for chance arrivals, less for a stream through a door, more for groups.

    Second differences of the counts leave out any steady change of the rate.
    """
    people, spans = (np.lib.stride_tricks.sliding_window_view(a, BLOCK, axis=1).sum(axis=2) for a in (counts, seconds))
    rates, usable = people / (spans + 1e-9), seconds[:, 3 * BLOCK - 1 :] > 0
    newer, middle, older = rates[:, : -2 * BLOCK], rates[:, BLOCK:-BLOCK], rates[:, 2 * BLOCK :]
    variance = (usable * (newer - 2 * middle + older) ** 2 * spans[:, BLOCK:-BLOCK]).sum(axis=1)
    mean = (usable * (newer + 4 * middle + older)).sum(axis=1)
    dispersions = (variance + 6 * REGULAR_DOUBT * USUAL_DISPERSION) / (mean + 6 * REGULAR_DOUBT)
    return np.clip(dispersions, MOST_REGULAR, 10)  # type: ignore[no-any-return]


@cache
def _moves() -> Floats:
    """The chance of going from one state to another in a beat. A state is a drift and a rate."""
    count, kinds = len(RATES), len(DRIFTS)
    beside = np.eye(count, k=1) + np.eye(count, k=-1)
    beside[0] = beside[:, 0] = 0
    jumps = np.tile(np.append(STOP, np.full(count - 1, JUMP / (count - 1))), (count, 1))
    flows = np.kron(np.diag(np.square(DRIFTS) / (2 * STEP**2)), beside) + np.kron(np.eye(kinds), jumps)
    flows += np.kron(SWITCH * (1 - np.eye(kinds)), np.eye(count))
    return np.maximum(expm(flows - np.diag(flows.sum(axis=1))), 1e-30)
