"""Joining the cameras' tracks, so that someone in two views counts once and keeps their number from view to view."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from config.venue import Venue
from detection.crowd import Crowd
from detection.id_tracker import LONGEST_GAP
from detection.lags import Lags
from detection.matching import assign, find, neighbours
from detection.sighting import Sighting

# m between two sightings of one person, by how many of them lie in the other's view. Where views only touch,
# neighbours on either side of the seam must stay two people.
REACH = np.array([0.25, 0.6, 1.0])
LOYALTY = 0.2  # m2 off the squared distance of a pair that has been one person before
SLIP = 0.3  # m more of reach for each second by which two sightings are apart
WALKING = 1.5  # m/s
UNKNOWN = np.iinfo(np.int64).max  # the number of a track that is new


class Fusion:
    def __init__(self, venue: Venue, sightings: Sequence[Sighting]) -> None:
        self.lags = Lags(sightings)
        self._floor, self._seen = venue.floor, venue.seen_by([sighting.camera for sighting in sightings])
        self._exits = shapely.MultiPolygon() | shapely.union_all([place.area for place in venue.exits])
        shapely.prepare([self._seen, self._exits])
        self._memory: dict[str, _Memory] = {}
        self._count = 0

    def inherit(self, old: "Fusion") -> None:
        self._memory, self._count = old._memory, old._count
        self.lags.inherit(old.lags)

    def new_numbers(self, count: int) -> NDArray[np.int64]:
        self._count += count
        return np.arange(self._count - count, self._count)

    def join(self, sightings: Sequence[Sighting], time: float) -> Crowd:
        """One crowd. Each person is where the quickest camera that sees them has them."""
        if not sightings:
            return Crowd(time, np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)))
        self.lags.learn()
        sightings = sorted(sightings, key=lambda sighting: self.lags.seconds[sighting.camera])
        lags = np.array([self.lags.seconds[sighting.camera] for sighting in sightings])
        memories = [self._memory.setdefault(sighting.camera, _Memory()) for sighting in sightings]
        before = np.concatenate([m.recall(s.crowd.tracks) for m, s in zip(memories, sightings, strict=True)])
        first = _first_sightings(sightings, lags, before)
        people = np.flatnonzero(first == np.arange(len(first)))

        # A person keeps the oldest of their numbers that nobody else has. Of two with the same, one gets a new one.
        oldest = before.copy()
        others = np.flatnonzero(first != np.arange(len(first)))
        spare = others[~np.isin(before[others], before[people])] if len(others) else others
        np.minimum.at(oldest, first[spare], before[spare])
        people = people[np.argsort(oldest[people], kind="stable")]
        numbers = oldest[people]
        fresh = (numbers == UNKNOWN) | (np.diff(numbers, prepend=-1) == 0)
        people = np.concatenate([people[~fresh], people[fresh]])
        oldest[people] = np.concatenate([numbers[~fresh], self.new_numbers(int(fresh.sum()))])

        ends = np.cumsum([len(sighting.crowd) for sighting in sightings])
        for memory, sighting, ours in zip(memories, sightings, np.split(oldest[first], ends[:-1]), strict=True):
            memory.keep(sighting.crowd, ours)
        xy = np.concatenate([sighting.crowd.xy for sighting in sightings])
        velocity = np.concatenate([sighting.crowd.velocity for sighting in sightings])
        unknown = others[np.isnan(velocity[first[others], 0])]
        velocity[first[unknown]] = velocity[unknown]
        crowd = Crowd(time, oldest[people], xy[people], velocity[people])
        return self._caught_up(crowd, np.repeat(lags - lags[0], np.diff(ends, prepend=0))[people])

    def _caught_up(self, crowd: Crowd, lags: NDArray[np.float64]) -> Crowd:
        """Those whom only a late camera sees have walked on since, but not through a wall. Some have left."""
        late = np.flatnonzero((lags > 0) & np.isfinite(crowd.velocity[:, 0]))
        if not len(late):
            return crowd
        ahead = crowd.xy[late] + crowd.velocity[late] * lags[late, None]
        paths = shapely.linestrings(np.stack([crowd.xy[late], ahead], 1))
        free = shapely.covers(self._floor, paths)
        leaving = shapely.intersects_xy(self._seen, *crowd.xy[late].T) & ~shapely.intersects_xy(self._seen, *ahead.T)
        xy, here = crowd.xy.copy(), np.ones(len(crowd), bool)
        xy[late[free]], here[late] = ahead[free], ~(leaving & (free | shapely.intersects(self._exits, paths)))
        return Crowd(crowd.time, crowd.tracks[here], xy[here], crowd.velocity[here])


class _Memory:
    """Our number for each of a camera's tracks, kept over a gap."""

    def __init__(self) -> None:
        self._tracks = self._numbers = np.empty(0, np.int64)
        self._seen = np.empty(0)

    def recall(self, tracks: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.append(self._numbers, UNKNOWN)[find(self._tracks, tracks)]

    def keep(self, crowd: Crowd, numbers: NDArray[np.int64]) -> None:
        away = (find(crowd.tracks, self._tracks) < 0) & (crowd.time - self._seen <= LONGEST_GAP)
        tracks = np.concatenate([crowd.tracks, self._tracks[away]])
        order = np.argsort(tracks, kind="stable")
        self._tracks, self._numbers = tracks[order], np.concatenate([numbers, self._numbers[away]])[order]
        self._seen = np.concatenate([np.full(len(crowd), crowd.time), self._seen[away]])[order]


def _first_sightings(
    sightings: Sequence[Sighting], lags: NDArray[np.float64], before: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each row of all the cameras' crowds, the first row that is the same person.

    Each camera is compared with those before it, as they saw the floor at the moment of its own frame.
    """
    first = np.arange(len(before))
    if len(sightings) == 1:
        return first
    rows = np.split(first.copy(), np.cumsum([len(sighting.crowd) for sighting in sightings])[:-1])
    taken = np.array([sighting.time for sighting in sightings]) - lags
    margin = REACH[-1] + (WALKING + SLIP) * np.ptp(taken)
    low = np.array([sighting.crowd.xy.min(0, initial=np.inf) for sighting in sightings]) - margin
    high = np.array([sighting.crowd.xy.max(0, initial=-np.inf) for sighting in sightings]) + margin
    xy, shared, slip = np.empty((len(first), 2)), np.zeros(len(first), np.int8), np.zeros(len(first))

    for later, sighting in enumerate(sightings):
        these, those = [], []
        xy[rows[later]], shared[rows[later]] = sighting.crowd.xy, 0
        for earlier in np.flatnonzero(((low[:later] < high[later]) & (high[:later] > low[later])).all(1)).tolist():
            other = sightings[earlier]
            near = _within(other.crowd.xy, low[later], high[later]) & (first[rows[earlier]] == rows[earlier])
            theirs = rows[earlier][near]
            xy[theirs], guessed = other.at(taken[later] + lags[earlier], near)
            slip[theirs] = SLIP * guessed
            shared[theirs] = sighting.sees(xy[theirs]) | ~other.sees(xy[theirs])
            ours = rows[later][_within(sighting.crowd.xy, low[earlier], high[earlier])]
            shared[ours] |= other.sees(xy[ours]) | ~sighting.sees(xy[ours])
            these.append(ours)
            those.append(theirs)
        if not these:
            continue
        ours, theirs = np.unique(np.concatenate(these)), np.concatenate(those)
        if not len(ours) or not len(theirs):
            continue
        candidates, squares = neighbours(xy[ours], xy[theirs], np.full(len(ours), REACH[-1] + slip[theirs].max()))
        gain = (REACH[shared[ours, None] + shared[theirs][candidates]] + slip[theirs][candidates]) ** 2 - squares
        loyal = (before[ours, None] == before[theirs][candidates]) & (before[ours, None] != UNKNOWN)
        partner = assign(candidates, gain + LOYALTY * loyal, len(theirs))
        first[ours[partner >= 0]] = theirs[partner[partner >= 0]]
    return first


def _within(xy: NDArray[np.float64], low: NDArray[np.float64], high: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray((xy[:, 0] >= low[0]) & (xy[:, 0] <= high[0]) & (xy[:, 1] >= low[1]) & (xy[:, 1] <= high[1]))
