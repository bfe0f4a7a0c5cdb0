"""Speed against density, for all models: v = v0 (1 - exp(-gamma (1/rho - 1/jam))), after Weidmann 1993.

His figures are gamma 1.913 and jam 5.4. Here gamma follows from the crowd's capacity, and jam from its queue density.
"""

from functools import lru_cache

import numpy as np

from config.jit import inner
from config.venue import FREE_SPEED
from prediction.arrays import Floats

SPEED_SPREAD = 0.26 / FREE_SPEED  # deviation of free speeds over their mean, Weidmann 1993
SLOWEST, FASTEST = 0.5, 2.2  # m/s, for a mean of FREE_SPEED
JAM_PER_QUEUE = 1.08  # the density at which nobody moves, over that at which a queue stands
GAMMAS = np.geomspace(0.3, 30, 200)
_STEPS = 64  # table entries for each unit of the exponent
_SHARE = (1 - np.exp(-(np.arange(8 * _STEPS) + 0.5) / _STEPS)).astype(np.float32)


def share(density: Floats | float, gamma: Floats | float, jam: Floats | float) -> Floats:
    """The share of their free speed that people keep."""
    return np.asarray(np.maximum(0, 1 - np.exp(-np.minimum(50, gamma * (1 / np.maximum(density, 1e-6) - 1 / jam)))))


@inner
def quick_share(density: float, gamma: float, room: float) -> float:
    """`share` from a table, where `room` is 1 / jam."""
    exponent = gamma * (1 / (density + 1e-6) - room)
    return _SHARE[np.uint32(min(exponent * _STEPS, len(_SHARE) - 1))] if exponent > 0 else 0.0


def gamma_for(capacity: float, free_speed: float, jam: float) -> float:
    """The gamma at which the highest flow, in persons per metre per second, is `capacity`."""
    return float(np.interp(capacity / free_speed, _flows(jam), GAMMAS))


def highest_flow(gamma: float, free_speed: float, jam: float) -> float:
    return free_speed * float(np.interp(gamma, GAMMAS, _flows(jam)))


@lru_cache(maxsize=16)
def _flows(jam: float) -> Floats:
    """The highest flow for each of GAMMAS, at a free speed of 1."""
    density = np.linspace(0.1, jam, 60)[:, None]
    return (density * share(density, GAMMAS, jam)).max(axis=0)  # type: ignore[no-any-return]


def free_speeds(rng: np.random.Generator, count: int, mean: float) -> Floats:
    return np.clip(rng.normal(1, SPEED_SPREAD, count), SLOWEST / FREE_SPEED, FASTEST / FREE_SPEED) * mean
