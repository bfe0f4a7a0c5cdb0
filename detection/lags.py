"""How much later than the others each camera's frames come. No clock can tell, but the people in an overlap do.

Where two views overlap, one camera's people now stand where the other's stood a moment ago. That moment is the lag.
"""

from collections import deque
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import shapely

from detection.matching import neighbours
from detection.sighting import LONGEST_LAG, Sighting

STEP = 0.1  # s between the lags that are tried
SPREAD = 0.25  # m within which two sightings agree
EVIDENCE = 15.0  # sightings that must have been compared at a lag
ADVANTAGE = 1.1  # how much better than no lag it must fit; a crowd that stands fits any
MEMORY = 0.995  # the weight that the past keeps at each comparison
AT_ONCE = 6  # overlaps compared in one turn
SAMPLE = 100  # people of one overlap
TRIED = np.arange(-round(LONGEST_LAG / STEP), round(LONGEST_LAG / STEP) + 1) * STEP


class Lags:
    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._cameras = [sighting.camera for sighting in sightings]
        self._overlaps = [
            _Overlap(sightings, a, b)
            for a, b in combinations(range(len(sightings)), 2)
            if sightings[a].view.overlaps(sightings[b].view)
            or sightings[a].view.covers(sightings[b].view)
            or sightings[b].view.covers(sightings[a].view)
        ]
        self._turns = deque(self._overlaps)
        self.seconds = dict.fromkeys(self._cameras, 0.0)  # behind the quickest camera that it is linked to

    def inherit(self, old: "Lags") -> None:
        known = {tuple(old._cameras[place] for place in overlap.places): overlap for overlap in old._overlaps}
        for overlap in self._overlaps:
            if before := known.get(tuple(self._cameras[place] for place in overlap.places)):
                overlap.lag, overlap._fit, overlap._weight = before.lag, before._fit, before._weight
        self.seconds = {name: old.seconds.get(name, 0.0) for name in self._cameras}

    def learn(self) -> None:
        changed = False
        for _ in range(min(AT_ONCE, len(self._turns))):
            self._turns.rotate()
            changed |= self._turns[0].compare()
        if changed:
            self._solve()

    def _solve(self) -> None:
        """Least squares over the overlaps, which need not agree round a ring of cameras."""
        known = [overlap for overlap in self._overlaps if overlap.lag is not None]
        equations, group = np.zeros((len(known), len(self._cameras))), np.arange(len(self._cameras))
        for row, overlap in enumerate(known):
            equations[row, list(overlap.places)] = 1, -1
            group[group == group[overlap.places[0]]] = group[overlap.places[1]]
        lags = np.linalg.lstsq(equations, np.array([overlap.lag for overlap in known], float))[0]
        for number in np.unique(group):
            lags[group == number] -= lags[group == number].min()
        self.seconds = dict(zip(self._cameras, lags.clip(0, LONGEST_LAG).round(2).tolist(), strict=True))


class _Overlap:
    def __init__(self, sightings: Sequence[Sighting], a: int, b: int) -> None:
        self.places, self._pair = (a, b), (sightings[a], sightings[b])
        self.lag: float | None = None  # s by which the first camera is behind the second
        self._area = sightings[a].view & sightings[b].view
        shapely.prepare(self._area)
        self._bounds = np.reshape(self._area.bounds, (2, 2))
        self._fit, self._weight = np.zeros(len(TRIED)), np.zeros(len(TRIED))
        self._compared = [-np.inf, -np.inf]

    def compare(self) -> bool:
        """Take in the cameras' newest frames. Returns whether the lag has changed."""
        for side, sign in enumerate((1, -1)):
            ours, theirs = self._pair[::sign]
            if ours.time > self._compared[side] and ours.time - theirs.time < LONGEST_LAG:
                self._compared[side] = ours.time
                self._score(ours, theirs, sign)
        tried = self._weight >= EVIDENCE
        if not tried.any():
            return False
        fit = np.where(tried, self._fit / np.maximum(self._weight, 1), 0)
        best, none = fit.argmax(), np.where(tried, np.abs(TRIED), np.inf).argmin()
        lag = float(TRIED[best]) if fit[best] > ADVANTAGE * fit[none] else 0.0
        changed, self.lag = lag != self.lag, lag
        return changed

    def _score(self, ours: Sighting, theirs: Sighting, sign: int) -> None:
        xy = ours.crowd.xy[shapely.contains_xy(self._area, *ours.crowd.xy.T)]
        xy = xy[:: len(xy) // SAMPLE + 1]
        if not len(xy):
            return
        self._fit *= MEMORY
        self._weight *= MEMORY
        for time, crowd in theirs.past:
            place = len(TRIED) // 2 + round(sign * (ours.time - time) / STEP)
            if 0 <= place < len(TRIED):
                near = crowd.xy[((crowd.xy >= self._bounds[0]) & (crowd.xy <= self._bounds[1])).all(1)]
                found, squares = neighbours(xy, near, np.full(len(xy), 2 * SPREAD))
                self._fit[place] += np.exp(-squares[found[:, 0] >= 0, 0] / SPREAD**2).sum()
                self._weight[place] += len(xy)
