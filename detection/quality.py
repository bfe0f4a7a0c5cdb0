"""How good a source of detections is, learnt from its frames so far: its jitter, and how many people it misses."""

from collections import deque
from itertools import pairwise
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from config.jit import part

FIRST_NOISE = 0.12  # m, assumed until measured
CLEAN = 0.03  # m: positions with less jitter than this are passed on as they are
FIRST_MISS_RATE = 0.1
MISS_RATES = (0.01, 0.4)
MEMORY = 0.98  # the weight that the past keeps at each frame
TURNING = 0.15  # m2/s3: how fast the variance of a walker's velocity grows
COUNT_SPAN = 2.0  # s


@part
def jitter_of(change: float, a: float, b: float) -> float:
    """The variance that a walker's turning leaves unexplained, at the median over many.

    `change` is the square of the change of velocity between two steps, which took `a` and `b` seconds. The median of a
    chi-square with two degrees of freedom is 2 ln 2.
    """
    return (change / (2 * log(2)) - TURNING * (a + b) / 3) / (1 / a**2 + (1 / a + 1 / b) ** 2 + 1 / b**2)


class Quality:
    def __init__(self) -> None:
        self.noise = FIRST_NOISE  # m: the standard deviation along each axis
        self.miss_rate = FIRST_MISS_RATE
        self._jitter = np.zeros(2)  # a weighted sum, and its weight
        self._misses = np.array([FIRST_MISS_RATE, 1]) * 20
        self._dips = self._misses * 10
        self._counts: deque[tuple[float, int]] = deque(maxlen=60)

    @property
    def clean(self) -> bool:
        return self.noise < CLEAN or not self._jitter[1]

    def jitter(self, variances: NDArray[np.float64]) -> None:
        """Learn from the `jitter_of` each of several tracks. Their median shrugs off wrong pairings."""
        if count := len(variances):
            variances = np.sort(variances)
            median = (variances[count // 2] + variances[(count - 1) // 2]) / 2
            self._jitter = MEMORY * self._jitter + (median * count, count)
            self.noise = sqrt(max(self._jitter[0] / self._jitter[1], 0))

    def count(self, time: float, detections: int, returned: int, tracked: int) -> None:
        """Learn from a frame, where of `tracked` known people `returned` had been missing from the frame before.

        In a dense crowd that share reads low, as a neighbour's detection fills in. So it is averaged with a figure
        that needs no pairing: misses make dips in the count, whose successive changes then have a covariance of
        minus the number missed.
        """
        if tracked:
            self._misses = MEMORY * self._misses + (returned, tracked)
        if len(self._counts) >= 2 and detections:
            (_, before), (_, last) = self._counts[-2], self._counts[-1]
            self._dips = MEMORY * self._dips + ((last - before) * (last - detections), detections)
        paired, dipped = self._misses[0] / self._misses[1], self._dips[0] / self._dips[1]
        self.miss_rate = min(max((paired + min(max(dipped, paired), 3 * paired)) / 2, MISS_RATES[0]), MISS_RATES[1])
        self._counts.append((time, detections))
        while time - self._counts[0][0] > COUNT_SPAN:
            self._counts.popleft()

    def most_missing(self) -> int:
        """The most people that the last frame can have missed, judged by the counts alone.

        A source that misses people has a count that flickers. Where it is steady, a lost track has only jumped.
        """
        counts = [count for _, count in self._counts]
        flicker = sum((b - a) ** 2 for a, b in pairwise(counts)) / max(len(counts) - 1, 1)
        return int(max(counts) - counts[-1] + min(flicker, 1.5 * self.miss_rate * max(counts)))
