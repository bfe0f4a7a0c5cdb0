"""Noticing that a detector is drowning: its count falls while people keep walking in.

Nobody vanishes from the middle of a view. The count there must follow the people who cross its rim, and what it lacks
is hidden in the crowd.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from config.outlines import covered, outlines
from config.venue import Venue
from detection.crowd import Crowd
from detection.matching import find

RIM = 1.0  # m inside the view, and round each way in or out, where people may come and go
SPAN = 30.0  # s over which a fall is sought
STEP = 1.0  # s of frames whose middle figures are taken, so that one poor frame is no fall
FEWEST, SHARE = 8, 0.2  # people, and share of the count, by which it must fall
WALKED_IN = 3  # people more than walked out, during the fall
FREE_WALK = 0.6  # m/s: where most people are quicker, there is no jam to hide anyone
CALM = 30.0  # s of free walking, or of an empty floor, after which those lost are taken to have left unseen


class _Tally(NamedTuple):
    time: float
    people: float  # in the middle of the view
    crossed: float  # so far, those who walked into it less those who walked out

    @property
    def balance(self) -> float:
        """Steady, unless people vanish."""
        return self.people - self.crossed


class Losses:
    def __init__(self, venue: Venue, view: BaseGeometry) -> None:
        rim = min(RIM, view.area / view.length / 2)
        places = (*venue.exits, *venue.entrances, *(place for place in venue.attractions if place.holds))
        places = tuple(place for place in places if view.dwithin(place.area, rim + RIM))
        middle = view.buffer(-rim) - shapely.union_all([place.area.buffer(rim) for place in places])
        ways_out = [place.area.buffer(rim + RIM) for place in places if place not in venue.entrances]
        self._middle, self._threshold = outlines([middle]), outlines([middle & shapely.union_all(ways_out)])
        self._tracks, self._inside, self._crossed = np.empty(0, np.int64), np.empty(0, bool), 0
        self._on_threshold, self._slipped = np.empty(0, bool), 0
        self._frames: list[_Tally] = []
        self._steps: deque[_Tally] = deque()
        self._owed: float | None = None  # while people are hidden, the balance from which most of them are back
        self._jammed = -np.inf

    @property
    def hiding(self) -> bool:
        return self._owed is not None

    def inherit(self, old: "Losses") -> None:
        """Counts over other floor would show a fall that is none. But people who are hidden stay so."""
        if old.hiding or np.array_equal(old._middle.edges, self._middle.edges):
            vars(self).update(vars(old), _middle=self._middle, _threshold=self._threshold)
            self._on_threshold = np.zeros(len(self._tracks), bool)

    def update(self, crowd: Crowd) -> None:
        inside = covered(self._middle, 0, crowd.xy)
        before = find(self._tracks, crowd.tracks)
        self._crossed += int(inside[before >= 0].sum() - self._inside[before[before >= 0]].sum())
        if len(self._threshold.edges):
            self._count_slips(crowd, before)
        self._tracks, self._inside = crowd.tracks, inside
        self._frames.append(_Tally(crowd.time, int(inside.sum()), self._crossed))
        if crowd.time - self._frames[0].time >= STEP:
            speeds = np.hypot(*crowd.velocity[inside].T)
            if (speeds < FREE_WALK).sum() > max((speeds >= FREE_WALK).sum(), WALKED_IN):
                self._jammed = crowd.time
            self._judge(_Tally(*map(median, zip(*self._frames, strict=True))))
            self._frames = []

    def _count_slips(self, crowd: Crowd, before: NDArray[np.int64]) -> None:
        """A track often breaks as its person spurts from a queue through a door. One that ends there has walked out.

        Only what ends beyond what begins there is counted, so a flickering detector earns no credit.
        """
        now = covered(self._threshold, 0, crowd.xy)
        ended = self._on_threshold.sum() - self._on_threshold[before[before >= 0]].sum()
        self._slipped += int(ended - now[before < 0].sum())
        self._crossed -= max(self._slipped, 0)
        self._on_threshold, self._slipped = now, min(max(self._slipped, -WALKED_IN), 0)

    def _judge(self, now: _Tally) -> None:
        if self._owed is not None:
            if now.balance < self._steps[0].balance - FEWEST:  # they are still vanishing
                self._jammed = now.time
            if now.balance >= self._owed or now.time - self._jammed > CALM:
                self._owed = None
                self._steps.clear()
        self._steps.append(now)
        while now.time - self._steps[0].time > SPAN:
            self._steps.popleft()
        for then in self._steps if self._owed is None else ():
            least = max(FEWEST, SHARE * then.people)
            if then.people - now.people >= least and now.crossed - then.crossed >= WALKED_IN:
                self._owed, self._jammed = then.balance - least / 2, now.time
                break
