"""Plays a tracks file to a forecaster, as the cameras would have."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from detection.crowd import Crowd
from detection.tracks_file import Tracks

SHORTEST_GAP = 2.0  # s without a row from which the floor is empty, as a file has no row for an empty frame
LONGEST_GAP = 60  # s of an empty floor that are played; after that there is no more to learn from it


def crowds_until(tracks: Tracks, end: float = math.inf) -> Iterator[Crowd]:
    """The file's crowds up to `end`, with an empty one for each second in which it has clearly skipped frames."""
    crowds, times = tracks.crowds(), tracks.times.tolist()
    for number, (time, following) in enumerate(zip(times, [*times[1:], end if end < math.inf else 0], strict=True)):
        if time > end:
            return
        yield next(crowds)
        if number:
            start = time + max(SHORTEST_GAP, 2.5 * (time - times[number - 1]))
            for empty in np.arange(start, min(following, end, start + LONGEST_GAP) + 1e-9).tolist():
                if empty < following or following == end > times[-1]:
                    yield Crowd(empty, np.zeros(0, np.int64), np.zeros((0, 2)), np.zeros((0, 2)))


def threads(workers: int | None) -> AbstractContextManager[Executor | None]:
    workers = workers or os.cpu_count() or 1
    return ThreadPoolExecutor(workers) if workers > 1 else nullcontext()
