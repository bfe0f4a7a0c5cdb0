"""Joining the cameras' tracks, so that someone in two views counts once and keeps their number from view to view."""

from collections.abc import Sequence

import numpy as np
import shapely

from config.outlines import covered, outlines
from config.venue import Venue
from detection.crowd import Crowd
from detection.id_tracker import LONGEST_GAP
from detection.lags import Lags
from detection.matching import find
from detection.packing import Floats, Ints, pack
from detection.sighting import Sighting
from detection.twins import UNKNOWN, first_sightings

STRIDES = (0.5, 1.0, 2.0, 4.0)  # m: whoever is farther than their stride from any edge needs no closer look
TRACK_BITS = 44  # of a key, below its camera's place


class Fusion:
    def __init__(self, venue: Venue, sightings: Sequence[Sighting]) -> None:
        self.lags = Lags(sightings)
        self._floor, self._seen = venue.floor, venue.seen_by([sighting.camera for sighting in sightings])
        self._exits = shapely.MultiPolygon() | shapely.union_all([place.area for place in venue.exits])
        shapely.prepare([self._seen, self._exits])
        self._inland = outlines([self._seen.buffer(-stride, join_style="mitre") for stride in STRIDES])
        self._places = {sighting.camera: place for place, sighting in enumerate(sightings)}
        self._views = outlines([sighting.view for sighting in sightings])
        self._memory = _Memory(len(sightings))
        self._count = 0

    def inherit(self, old: "Fusion") -> None:
        self._memory.inherit(old._memory, np.array([self._places.get(name, -1) for name in old._places], np.int64))
        self._count = old._count
        self.lags.inherit(old.lags)

    def new_numbers(self, count: int) -> Ints:
        self._count += count
        return np.arange(self._count - count, self._count)

    def join(self, sightings: Sequence[Sighting], time: float) -> Crowd:
        """One crowd. Each person is where the quickest camera that sees them has them."""
        if not sightings:
            return Crowd(time, np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)))
        self.lags.learn()
        sightings = sorted(sightings, key=lambda sighting: self.lags.seconds[sighting.camera])
        lags = np.array([self.lags.seconds[sighting.camera] for sighting in sightings])
        places = np.array([self._places[sighting.camera] for sighting in sightings])
        now = pack([(sighting.time, sighting.crowd) for sighting in sightings])
        velocity, counts = np.concatenate([sighting.crowd.velocity for sighting in sightings]), np.diff(now.starts)
        keys = np.repeat(places << TRACK_BITS, counts) | now.tracks
        before = self._memory.recall(keys)
        first = first_sightings(sightings, now, velocity, lags, self._views.chosen(places), before)

        leading = first == np.arange(len(first))
        others = np.flatnonzero(~leading)
        people, numbers = self._number(np.flatnonzero(leading), others, first, before)
        self._memory.keep(keys, numbers[first], places, np.array([sighting.crowd.time for sighting in sightings]))
        unknown = others[np.isnan(velocity[first[others], 0])]
        velocity[first[unknown]] = velocity[unknown]
        crowd = Crowd(time, numbers[people], now.xy.take(people, 0), velocity.take(people, 0))
        return self._caught_up(crowd, np.repeat(lags - lags[0], counts)[people]) if lags[-1] > lags[0] else crowd

    def _number(self, people: Ints, others: Ints, first: Ints, before: Ints) -> tuple[Ints, Ints]:
        """The people's rows in the order of their numbers, and the number at each of those rows.

        A person keeps the oldest of their numbers that nobody else has. Of two with the same, one gets a new one.
        """
        oldest, older = before.copy(), others[before[others] < before[first[others]]]
        spare = older[find(np.sort(before[people]), before[older]) < 0]
        np.minimum.at(oldest, first[spare], before[spare])
        people = people[np.argsort(oldest[people], kind="stable")]
        numbers = oldest[people]
        fresh = (numbers == UNKNOWN) | (np.diff(numbers, prepend=-1) == 0)
        oldest[people[fresh]] = self.new_numbers(int(fresh.sum()))
        return np.concatenate([people[~fresh], people[fresh]]), oldest

    def _caught_up(self, crowd: Crowd, lags: Floats) -> Crowd:
        """Those whom only a late camera sees have walked on since, but not through a wall. Some have left."""
        late = np.flatnonzero((lags > 0) & np.isfinite(crowd.velocity[:, 0]))
        start, step = crowd.xy.take(late, 0), crowd.velocity.take(late, 0) * lags[late, None]
        strides, doubtful = (
            np.searchsorted(STRIDES, np.sqrt(step[:, 0] ** 2 + step[:, 1] ** 2)),
            np.ones(len(late), bool),
        )
        for number in range(len(STRIDES)):
            rows = np.flatnonzero(strides == number)
            doubtful[rows] = ~covered(self._inland, number, start.take(rows, 0))
        xy, here = crowd.xy.copy(), np.ones(len(crowd), bool)
        xy[late] = ahead = start + step
        late, start, ahead = late[doubtful], start[doubtful], ahead[doubtful]
        paths = np.asarray(shapely.linestrings(np.stack([start, ahead], 1)))
        free = shapely.covers(self._floor, paths)
        leaving = shapely.intersects_xy(self._seen, *start.T) & ~shapely.intersects_xy(self._seen, *ahead.T)
        xy[late[~free]], here[late] = start[~free], ~(leaving & (free | shapely.intersects(self._exits, paths)))
        return Crowd(crowd.time, crowd.tracks[here], xy.compress(here, 0), crowd.velocity.compress(here, 0))


class _Memory:
    """Our number for each camera's tracks, kept over a gap. A key is the camera's place and the track."""

    def __init__(self, cameras: int) -> None:
        self._keys = self._numbers = self._recalled = np.empty(0, np.int64)
        self._seen, self._clocks = np.empty(0), np.zeros(cameras)  # on each camera's own clock

    def inherit(self, old: "_Memory", places: Ints) -> None:
        """`places` has the place that each of the old cameras has now, or -1."""
        self._clocks[places[places >= 0]] = old._clocks[places >= 0]
        keys = places[old._keys >> TRACK_BITS] << TRACK_BITS | old._keys & (1 << TRACK_BITS) - 1
        kept = np.argsort(keys)[np.count_nonzero(keys < 0) :]
        self._keys, self._numbers, self._seen = keys[kept], old._numbers[kept], old._seen[kept]

    def recall(self, keys: Ints) -> Ints:
        self._recalled = find(self._keys, keys)
        return np.append(self._numbers, UNKNOWN)[self._recalled]

    def keep(self, keys: Ints, numbers: Ints, places: Ints, clocks: Floats) -> None:
        """The keys are those that were last recalled."""
        self._clocks[places] = clocks
        missing = np.ones(len(self._keys) + 1, bool)
        missing[self._recalled] = False
        away = np.flatnonzero(missing[:-1])
        away = away[self._clocks[self._keys[away] >> TRACK_BITS] - self._seen[away] <= LONGEST_GAP]
        seen, keys = self._clocks[keys >> TRACK_BITS], np.concatenate([keys, self._keys[away]])
        order = np.argsort(keys, kind="stable")
        self._keys, self._numbers = keys[order], np.concatenate([numbers, self._numbers[away]])[order]
        self._seen = np.concatenate([seen, self._seen[away]])[order]
