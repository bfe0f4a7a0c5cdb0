"""Tracks for detections without ids: a Kalman filter for each person, and the likeliest pairing of each frame."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from config.jit import kernel
from config.outlines import Outlines, covers, outlines
from config.venue import Venue
from detection import kalman
from detection.crowd import Crowd
from detection.kalman import EXISTS, GAP, HITS, LAST_X, MEAN_VX, NUMBER, PP, SEEN, STEP_X, VV, VX, State, X, Y
from detection.matching import assign, neighbours
from detection.packing import Floats, Ints
from detection.quality import CLEAN, Quality, jitter_of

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


def staying_area(venue: Venue, view: BaseGeometry) -> BaseGeometry:
    """Where someone who goes undetected is probably still there: in view, and in no exit."""
    near = view.buffer(2 * WALL_MARGIN).envelope
    floor, exits = venue.floor & near, [place.area for place in venue.exits if near.intersects(place.area)]
    return (view & floor).buffer(WALL_MARGIN, quad_segs=2) - shapely.union_all([floor - view, *exits])


class Tracker:
    """Every detection is a person at once; those missed for a moment coast. Tracks are numbered from 0."""

    def __init__(self, staying: BaseGeometry) -> None:
        self.quality = Quality()
        self._staying = outlines([staying])
        self._state = np.empty((0, NUMBER + 1))
        self._time = -np.inf
        self._track_count = 0

    def inherit(self, old: "Tracker") -> None:
        self.quality, self._state, self._time, self._track_count = old.quality, old._state, old._time, old._track_count

    def update(self, time: float, xy: Floats) -> Crowd:
        """Take the next frame; times rise."""
        quality, time, xy = self.quality, float(time), np.ascontiguousarray(xy, float)
        state = _predicted(self._state, time, self._time, quality.noise >= CLEAN)
        partner = _pair(state, xy, self._variance, quality.miss_rate)
        variances, returned = _evidence(state, partner, xy, time, self._time)
        quality.jitter(variances)
        quality.count(time, len(xy), returned, len(variances))
        if not quality.clean:
            _pair_strays(state, partner, xy)
        kalman.correct(state, partner, xy, self._variance, time)
        _doubt(state, partner, self._staying, quality.miss_rate)

        self._state, self._time = _with_newcomers(state, partner, xy, self._variance, time, self._track_count), time
        self._track_count += len(self._state) - len(state)
        likeliest_first = (-self._state[:, EXISTS]).argsort(kind="stable")
        return Crowd(time, *_shown(self._state, likeliest_first, time, quality.most_missing(), quality.clean))

    def forget(self) -> None:
        """End every track."""
        self._state = self._state[:0]

    @property
    def _variance(self) -> float:
        return self.quality.noise**2 + SWAY**2


@kernel
def _predicted(state: State, time: float, before: float, jittery: bool) -> State:
    """The tracks that are still awaited, moved on from the frame `before`. It uses `state` up."""
    count = 0
    for n in range(len(state)):
        waited = time - state[n, SEEN] > (LONGEST_GAP if state[n, SEEN] < before else LONGEST_FRAME)
        if not waited and state[n, EXISTS] > FORGOTTEN:
            for column in range(state.shape[1]):
                state[count, column] = state[n, column]
            count += 1
    state = state[:count]
    if jittery:
        xy = _positions(state, np.arange(count))
        companions, squares = neighbours(xy, xy, np.full(count, kalman.COMPANY))
        kalman.follow_companions(state, companions, squares, time - before)
    kalman.predict(state, time - before)
    return state


@kernel
def _pair(state: State, xy: Floats, variance: float, miss_rate: float) -> Ints:
    """Each track's detection, or -1. A pair gains the log of how much likelier it is than a miss and a newcomer."""
    most, reach = np.empty(len(state)), np.empty(len(state))
    for n in range(len(state)):
        spread, detected = state[n, PP] + variance, state[n, EXISTS] * SURVIVAL * (1 - miss_rate)
        most[n] = max(np.log(detected / (1 - detected) / (2 * np.pi * spread * BIRTHS)), 1)
        reach[n] = min(max(np.sqrt(2 * spread * most[n]), 0.4), FARTHEST)
    return _closest(_positions(state, np.arange(len(state))), xy, reach, most)


@kernel
def _pair_strays(state: State, partner: Ints, xy: Floats) -> None:
    """A detector now and then misplaces someone by far more than its jitter, as when their feet are hidden.

    That leaves a lone track beside a lone detection. In a crowd the two are likelier a miss and a newcomer.
    """
    lost, fresh = np.nonzero(partner < 0)[0], _unpaired(partner, len(xy))
    strays = _positions(xy, fresh)
    found = _closest(_positions(state, lost), strays, np.full(len(lost), STRAY), np.full(len(lost), STRAY**2))
    company = neighbours(strays, xy, np.full(len(fresh), STRAY))[0]
    for n in range(len(lost)):
        if found[n] >= 0 and company[found[n], FEW] < 0:
            row, detection = lost[n], fresh[found[n]]
            partner[row] = detection
            # A jump, which says nothing of velocity.
            state[row, PP] += (xy[detection, 0] - state[row, X]) ** 2 + (xy[detection, 1] - state[row, Y]) ** 2


@kernel
def _closest(these: Floats, those: Floats, reach: Floats, most: Floats) -> Ints:
    """The best pairing, where a pair's gain falls from `most` to nothing at the end of its reach."""
    candidates, gain = neighbours(these, those, reach)
    for n in range(len(these)):
        for k in range(gain.shape[1]):
            gain[n, k] = most[n] * (1 - gain[n, k] / reach[n] ** 2)
    return assign(candidates, gain, len(those))


@kernel
def _evidence(state: State, partner: Ints, xy: Floats, time: float, before: float) -> tuple[Floats, int]:
    """From a sample of the settled tracks that were paired: the jitter of each, and how many had been missing."""
    rows, count = np.empty(len(state), np.int64), 0
    for n in range(len(state)):
        rows[count] = n
        count += partner[n] >= 0 and state[n, HITS] >= 2
    rows = rows[: count : count // SAMPLE + 1]
    variances, returned = np.empty(len(rows)), 0
    for n, row in enumerate(rows):
        first, second, change = state[row, GAP], time - state[row, SEEN], 0.0
        for axis in range(2):
            step = xy[partner[row], axis] - state[row, LAST_X + axis]
            change += (step / second - state[row, STEP_X + axis] / first) ** 2
        variances[n] = jitter_of(change, first, second)
        returned += state[row, SEEN] < before
    return variances, returned


@kernel
def _doubt(state: State, partner: Ints, staying: Outlines, miss_rate: float) -> None:
    """Bayes' rule for each track that found no detection."""
    for n in range(len(state)):
        if partner[n] < 0:
            there = state[n, EXISTS] * (SURVIVAL if covers(staying, 0, state[n, X], state[n, Y]) else SURVIVAL_AT_EDGE)
            state[n, EXISTS] = there * miss_rate / (1 - there * (1 - miss_rate))


@kernel
def _with_newcomers(state: State, partner: Ints, xy: Floats, variance: float, time: float, number: int) -> State:
    fresh = _unpaired(partner, len(xy))
    grown = np.zeros((len(state) + len(fresh), state.shape[1]))
    for n in range(len(state)):
        for column in range(state.shape[1]):
            grown[n, column] = state[n, column]
    for n in range(len(fresh)):
        new = grown[len(state) + n]
        for axis in range(2):
            new[X + axis] = new[LAST_X + axis] = xy[fresh[n], axis]
        new[PP], new[VV], new[SEEN] = variance, NEW_SPEED**2, time
        new[EXISTS], new[HITS], new[NUMBER] = NEWCOMER, 1, number + n
    return grown


@kernel
def _shown(state: State, order: Ints, time: float, missing: int, clean: bool) -> tuple[Ints, Floats, Floats]:
    """The numbers, positions and velocities of those detected, and of the first few in `order` of those missed."""
    shown = np.empty(len(state), np.bool_)
    for n in order:
        waited = time - state[n, SEEN]
        coasts = 0 < waited <= LONGEST_COAST and state[n, EXISTS] > LIKELY and missing > 0
        shown[n], missing = coasts or waited == 0, missing - coasts
    rows = np.nonzero(shown)[0]
    tracks, xy, velocity = np.empty(len(rows), np.int64), np.empty((len(rows), 2)), np.empty((len(rows), 2))
    for n, row in enumerate(rows):
        tracks[n] = state[row, NUMBER]
        for axis in range(2):
            xy[n, axis] = state[row, (LAST_X if clean and state[row, SEEN] == time else X) + axis]
            velocity[n, axis] = np.nan if state[row, HITS] == 1 else state[row, (MEAN_VX if clean else VX) + axis]
    return tracks, xy, velocity


@kernel
def _unpaired(partner: Ints, detections: int) -> Ints:
    alone = np.ones(detections + 1, np.bool_)
    for detection in partner:
        alone[detection] = False
    return np.nonzero(alone[:detections])[0]


@kernel
def _positions(table: Floats, rows: Ints) -> Floats:
    """The first two columns of these rows."""
    xy = np.empty((len(rows), 2))
    for n, row in enumerate(rows):
        xy[n, 0], xy[n, 1] = table[row, X], table[row, Y]
    return xy
