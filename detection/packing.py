"""Several crowds laid end to end, so that one call of a kernel can go through them all."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detection.crowd import Crowd

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_NO_TRACKS, _NO_POINTS = np.empty(0, np.int64), np.empty((0, 2))


class Packed(NamedTuple):
    times: Floats  # of each crowd
    starts: Ints  # crowd n has the rows starts[n]:starts[n + 1]
    tracks: Ints
    xy: Floats


def starts_of(lengths: Sequence[int]) -> Ints:
    return np.array([0, *accumulate(lengths)], np.int64)


def pack(crowds: Sequence[tuple[float, Crowd]]) -> Packed:
    tracks = [crowd.tracks for _, crowd in crowds]
    return Packed(
        np.array([time for time, _ in crowds], float),
        starts_of(list(map(len, tracks))),
        np.concatenate([_NO_TRACKS, *tracks]),
        np.concatenate([_NO_POINTS, *(crowd.xy for _, crowd in crowds)]),
    )
