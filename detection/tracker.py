"""Tracks for detections without ids: a Kalman filter for each person, and the likeliest pairing of each frame."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from config.venue import Venue
from detection import kalman
from detection.crowd import Crowd
from detection.kalman import EXISTS, GAP, HITS, NUMBER, PP, SEEN, VV, State
from detection.matching import assign, neighbours
from detection.quality import CLEAN, Quality

SWAY = 0.02  # m that a head strays from a smooth path
NEW_SPEED = 0.9  # m/s: the spread of a newcomer's velocity along each axis
BIRTHS = 0.02  # new people per m2 and frame
SURVIVAL = 0.999  # the chance that a person well in view is still there at the next frame
SURVIVAL_AT_EDGE = 0.6  # the same, in an exit or out of view
NEWCOMER = 0.95  # the chance that a first detection is a person
LIKELY = 0.4  # the chance from which an undetected person is counted
FORGOTTEN = 0.02  # a track less likely than this to exist is ended
LONGEST_COAST = 0.9  # s that an undetected person still counts
LONGEST_GAP = 2.0  # s that their track waits for them
LONGEST_FRAME = 5.5  # s between two frames, after which nobody can be recognised
FARTHEST = 6.0  # m that a detection may lie from where it was expected
STRAY = 1.5  # m that a detection may be misplaced
FEW = 3  # detections within that distance, up to which this can be told
WALL_MARGIN = 0.4  # m that noise may put a person beyond a wall
SAMPLE = 2000  # tracks that the source's quality is measured on

XY, VELOCITY, LAST, STEP, MEAN_VELOCITY = (
    slice(x, x + 2) for x in (kalman.X, kalman.VX, kalman.LAST_X, kalman.STEP_X, kalman.MEAN_VX)
)


def staying_area(venue: Venue, view: BaseGeometry) -> BaseGeometry:
    """Where someone who goes undetected is probably still there: in view, and in no exit."""
    leaving = shapely.union_all([venue.floor - view, *(place.area for place in venue.exits)])
    area = (view & venue.floor).buffer(WALL_MARGIN, quad_segs=2) - leaving
    shapely.prepare(area)
    return area


def _unpaired(partner: NDArray[np.int64], detections: int) -> NDArray[np.int64]:
    return np.flatnonzero(np.bincount(partner[partner >= 0], minlength=detections) == 0)


class Tracker:
    """Every detection is a person at once; those missed for a moment coast. Tracks are numbered from 0."""

    def __init__(self, staying: BaseGeometry) -> None:
        self.quality = Quality()
        self._staying = staying
        self._state = np.empty((0, NUMBER + 1))
        self._time = -np.inf
        self._track_count = 0

    def inherit(self, old: "Tracker") -> None:
        self.quality, self._state, self._time, self._track_count = old.quality, old._state, old._time, old._track_count

    def update(self, time: float, xy: NDArray[np.float64]) -> Crowd:
        """Take the next frame; times rise."""
        state, xy = self._state, np.ascontiguousarray(xy)
        waited = time - state[:, SEEN] > np.where(state[:, SEEN] < self._time, LONGEST_GAP, LONGEST_FRAME)
        state = state[~waited & (state[:, EXISTS] > FORGOTTEN)]
        if len(state):
            self._predict(state, time - self._time)
        partner = self._pair(state, xy)
        self._learn(state, partner, xy, time)
        if not self.quality.clean:
            self._pair_strays(state, partner, xy)
        kalman.correct(state, partner, xy, self._variance, time)
        self._doubt(state, np.flatnonzero(partner < 0))

        fresh = _unpaired(partner, len(xy))
        self._state, self._time = np.concatenate([state, self._newcomers(xy[fresh], time)]), time
        return self._crowd(self._state, time)

    @property
    def _variance(self) -> float:
        return self.quality.noise**2 + SWAY**2

    def _predict(self, state: State, dt: float) -> None:
        if self.quality.noise >= CLEAN:
            xy = state[:, XY].copy()
            kalman.follow_companions(state, *neighbours(xy, xy, np.full(len(xy), kalman.COMPANY)), dt)
        kalman.predict(state, dt)

    def _pair(self, state: State, xy: NDArray[np.float64]) -> NDArray[np.int64]:
        """A pair gains the log of how much likelier it is than a miss and a newcomer."""
        spread = state[:, PP] + self._variance
        detected = state[:, EXISTS] * SURVIVAL * (1 - self.quality.miss_rate)
        most = np.log(detected / (1 - detected) / (2 * np.pi * spread * BIRTHS)).clip(1)
        reach = np.sqrt(2 * spread * most).clip(0.4, FARTHEST)
        candidates, squares = neighbours(state[:, XY].copy(), xy, reach)
        return assign(candidates, most[:, None] * (1 - squares / reach[:, None] ** 2), len(xy))

    def _pair_strays(self, state: State, partner: NDArray[np.int64], xy: NDArray[np.float64]) -> None:
        """A detector now and then misplaces someone by far more than its jitter, as when their feet are hidden.

        That leaves a lone track beside a lone detection. In a crowd the two are likelier a miss and a newcomer.
        """
        lost, fresh = np.flatnonzero(partner < 0), _unpaired(partner, len(xy))
        if not len(lost) or not len(fresh):
            return
        candidates, squares = neighbours(state[lost, XY].copy(), xy[fresh], np.full(len(lost), STRAY))
        found = assign(candidates, STRAY**2 - squares, len(fresh))
        lost, fresh = lost[found >= 0], fresh[found[found >= 0]]
        if len(lost):
            company = (neighbours(xy[fresh], xy, np.full(len(fresh), STRAY))[0] >= 0).sum(1)
            lost, fresh = lost[company <= FEW], fresh[company <= FEW]
            partner[lost] = fresh
            state[lost, PP] += ((xy[fresh] - state[lost, XY]) ** 2).sum(1)  # a jump, which says nothing of velocity

    def _learn(self, state: State, partner: NDArray[np.int64], xy: NDArray[np.float64], time: float) -> None:
        rows = np.flatnonzero((partner >= 0) & (state[:, HITS] >= 2))
        rows = rows[:: len(rows) // SAMPLE + 1]
        track = state[rows]
        self.quality.jitter(track[:, STEP], track[:, GAP], xy[partner[rows]] - track[:, LAST], time - track[:, SEEN])
        self.quality.count(time, len(xy), int((track[:, SEEN] < self._time).sum()), len(rows))

    def _doubt(self, state: State, missed: NDArray[np.int64]) -> None:
        """Bayes' rule for a track that found no detection."""
        staying = shapely.contains_xy(self._staying, state[missed, 0], state[missed, 1])
        there = state[missed, EXISTS] * np.where(staying, SURVIVAL, SURVIVAL_AT_EDGE)
        state[missed, EXISTS] = there * self.quality.miss_rate / (1 - there * (1 - self.quality.miss_rate))

    def _newcomers(self, xy: NDArray[np.float64], time: float) -> NDArray[np.float64]:
        new = np.zeros((len(xy), NUMBER + 1))
        new[:, XY] = new[:, LAST] = xy
        new[:, PP], new[:, VV], new[:, SEEN] = self._variance, NEW_SPEED**2, time
        new[:, EXISTS], new[:, HITS], new[:, NUMBER] = NEWCOMER, 1, self._track_count + np.arange(len(xy))
        self._track_count += len(xy)
        return new

    def _crowd(self, state: State, time: float) -> Crowd:
        shown = state[:, SEEN] == time
        missed = np.flatnonzero(~shown & (state[:, EXISTS] > LIKELY) & (time - state[:, SEEN] <= LONGEST_COAST))
        shown[missed[np.argsort(-state[missed, EXISTS], kind="stable")[: self.quality.most_missing()]]] = True
        xy, velocity = state[shown, XY], state[shown, MEAN_VELOCITY if self.quality.clean else VELOCITY]
        if self.quality.clean:
            xy = np.where(state[shown, SEEN, None] == time, state[shown, LAST], xy)
        velocity[state[shown, HITS] == 1] = np.nan
        return Crowd(time, state[shown, NUMBER].astype(np.int64), xy, velocity)
