"""How much later than the others each camera's frames come. No clock can tell, but the people in an overlap do.

Where two views overlap, one camera's people now stand where the other's stood a moment ago. That moment is the lag.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.sparse import csc_array, eye_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from config.jit import kernel
from config.outlines import covered, outlines, within
from detection.matching import neighbours
from detection.packing import Floats, Ints, Packed, pack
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
        views = np.array([sighting.view for sighting in sightings], object)
        a, b = shapely.STRtree(views).query(views, "intersects")
        sharing = (a < b) & ~shapely.touches(views[a], views[b])
        self._overlaps = [_Overlap(sightings, *pair) for pair in sorted(np.column_stack([a, b])[sharing].tolist())]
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
        if changed and (any(self.seconds.values()) or any(overlap.lag for overlap in self._overlaps)):
            self._solve()

    def _solve(self) -> None:
        """Least squares over the overlaps, which need not agree round a ring of cameras."""
        known, count = [overlap for overlap in self._overlaps if overlap.lag is not None], len(self._cameras)
        entries = np.arange(len(known)).repeat(2), np.ravel([overlap.places for overlap in known])
        equations = csc_array((np.tile([1.0, -1.0], len(known)), entries), (len(known), count))
        linked = equations.T @ equations
        lags = spsolve(linked + 1e-9 * eye_array(count), equations.T @ np.array([each.lag for each in known], float))
        groups, group = connected_components(linked, directed=False)
        least = np.full(groups, np.inf)
        np.minimum.at(least, group, lags)
        lags = (lags - least[group]).round(6)
        self.seconds = dict(zip(self._cameras, lags.clip(0, LONGEST_LAG).round(2).tolist(), strict=True))


class _Overlap:
    def __init__(self, sightings: Sequence[Sighting], a: int, b: int) -> None:
        self.places, self._pair = (a, b), (sightings[a], sightings[b])
        self.lag: float | None = None  # s by which the first camera is behind the second
        self._area = outlines([sightings[a].view & sightings[b].view])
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
        xy = ours.crowd.xy.compress(covered(self._area, 0, ours.crowd.xy), 0)
        xy = xy[:: len(xy) // SAMPLE + 1].copy()
        if not len(xy):
            return
        self._fit *= MEMORY
        self._weight *= MEMORY
        past = pack(theirs.past)
        places = len(TRIED) // 2 + np.rint(sign * (ours.time - past.times) / STEP).astype(np.int64)
        _agree(xy, past, places, self._area.boxes, self._fit, self._weight)


@kernel
def _agree(xy: Floats, past: Packed, places: Ints, box: Floats, fit: Floats, weight: Floats) -> None:
    """Add how well these people agree with each of the past crowds, at its place among the lags tried."""
    near, reach = np.empty((len(past.xy), 2)), np.full(len(xy), 2 * SPREAD)
    for crowd in range(len(places)):
        if not 0 <= places[crowd] < len(fit):
            continue
        count = 0
        for row in range(past.starts[crowd], past.starts[crowd + 1]):
            near[count, 0], near[count, 1] = past.xy[row, 0], past.xy[row, 1]
            count += within(box, 0, past.xy[row, 0], past.xy[row, 1])
        found, squares = neighbours(xy, near[:count], reach)
        for n in range(len(xy)):
            fit[places[crowd]] += np.exp(-squares[n, 0] / SPREAD**2) if found[n, 0] >= 0 else 0.0
        weight[places[crowd]] += len(xy)
