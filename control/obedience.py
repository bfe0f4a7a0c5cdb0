"""How many people really follow a sign.

The share of its readers who take a route while it points there is set against the share who take that route anyway.
"""

from dataclasses import dataclass, field

import numpy as np

from detection.crowd import Crowd
from prediction.arrays import Floats, Ints
from prediction.controls import Controls
from prediction.floor.lines import NONE
from prediction.run import FOLLOW
from prediction.site import Site

EVERY = 1.0  # s
CHOSEN = 2.5  # m that someone has gained on one way over all others, once they have chosen it
DOUBT = 10.0  # readers that the usual share is worth
MEMORY = 900.0  # s over which counts fade
LEAST = 0.05  # so that a sign is still worth trying, and can be measured again


@dataclass
class Readers:
    """The people in view who have read one sign."""

    tracks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    start: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # their cell then; NONE once they are counted
    shown: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # the route that it showed them, or NONE


class Obedience:
    def __init__(self, site: Site) -> None:
        self._site, self._time = site, -np.inf
        self._readers = [Readers() for _ in site.signs]
        routes = len(site.router.names)
        self._went = np.zeros((len(site.signs), routes + 1, routes))  # (sign, route shown or none, route taken)

    @property
    def share(self) -> float:
        """Of the readers who would have gone another way, over all signs."""
        unbidden = self._went[:, NONE]
        anyway = unbidden / (unbidden.sum(axis=1, keepdims=True) + 1)
        bidden = self._went[:, :NONE]
        readers, went = bidden.sum(axis=2), np.diagonal(bidden, axis1=1, axis2=2)
        won, to_win = (went - anyway * readers).sum(), ((1 - anyway) * readers).sum()
        return float(np.clip((won + DOUBT * FOLLOW) / (to_win + DOUBT), LEAST, 1))

    def inherit(self, old: "Obedience") -> None:
        """The counts of the signs and routes that an edit of the venue has kept."""
        signs, routes = (
            np.intersect1d(np.array(before, str), np.array(now, str), return_indices=True)[1:]
            for before, now in (
                ([sign.id for sign in old._site.venue.signs], [sign.id for sign in self._site.venue.signs]),
                (old._site.router.names, self._site.router.names),
            )
        )
        before, now = (np.ix_(sign, np.append(route, NONE), route) for sign, route in zip(signs, routes, strict=True))
        self._went[now] = old._went[before]

    def observe(self, crowd: Crowd, controls: Controls) -> None:
        if not self._readers or 0 <= crowd.time - self._time < EVERY:
            return
        self._went *= np.exp(-min(abs(crowd.time - self._time), MEMORY) / MEMORY)
        self._time, names = crowd.time, self._site.router.names
        cells = self._site.grid.locate(crowd.xy)[0]
        tracks, cells = crowd.tracks[cells != NONE], cells[cells != NONE]
        for number, sign in enumerate(self._site.venue.signs):
            shown = controls.signs.get(sign.id)
            self._follow(number, tracks, cells, names.index(shown) if shown in names else NONE)

    def _follow(self, sign: int, tracks: Ints, cells: Ints, shown: int) -> None:
        old, reading = self._readers[sign], np.isin(cells, self._site.signs[sign])
        _, before, now = np.intersect1d(old.tracks, tracks, assume_unique=True, return_indices=True)
        known, start, saw = np.zeros(len(tracks), bool), cells.astype(np.int64), np.full(len(tracks), shown)
        known[now], start[now] = True, old.start[before]
        saw[now] = np.where(reading[now] & (shown != NONE), shown, old.shown[before])
        start = np.where(reading & (start != NONE), cells, start)  # the choice counts from where they last read it
        open_ = np.flatnonzero(known & (start != NONE))
        chosen = self._chosen(sign, start[open_], cells[open_])
        done = open_[chosen != NONE]
        np.add.at(self._went[sign], (saw[done], chosen[chosen != NONE]), 1)
        start[done] = NONE
        kept = known | reading
        self._readers[sign] = Readers(tracks[kept], start[kept], saw[kept])

    def _chosen(self, sign: int, start: Ints, now: Ints) -> Ints:
        """The route on which each has clearly gained most, or that they have reached; else NONE."""
        site = self._site
        ways = np.isin(site.router.names, site.venue.signs[sign].routes)
        ways[: len(site.goals)] = True
        potential = np.minimum(site.router.open.potential[:, np.append(start, now)], 1e6).T
        left: Floats = potential[len(start) :]
        gain = np.where(ways, potential[: len(start)] - left, -np.inf)
        gain = np.column_stack([gain + 2 * CHOSEN * ((left < CHOSEN) & (gain > 0)), np.zeros(len(start))])
        second, best = np.sort(gain, axis=1)[:, -2:].T
        return np.where((best - second >= CHOSEN) & (best > 0), gain.argmax(axis=1), NONE)
