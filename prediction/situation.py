"""All that a forecast starts from, frozen at one moment, and the members that are drawn from it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from config.jit import kernel
from detection.crowd import Crowd
from prediction import timetable
from prediction.arrays import Flags, Floats, Ints, Records, joined
from prediction.controls import Controls
from prediction.gauge import View
from prediction.learning.arrivals import TREND_LASTS, Source
from prediction.member import HELD, STANDING, STAYING, WALKING, Member
from prediction.run import Traits, new_member
from prediction.site import Site
from prediction.speed_law import SPEED_SPREAD, free_speeds

# How far members differ: the deviation of the logarithm, where nothing was measured and where much was.
CAPACITY_DOUBT = 0.15, 0.05
JAM_DOUBT = 0.15, 0.05
SPEED_DOUBT = 0.04
DWELL_DOUBT = 0.2
FOLLOW_DOUBT = 0.15
EVENT_DOUBT = 0.1  # of an event's size, and of its start as a share of its length
RATE_DRIFT = 0.15  # of an arrival rate, after a minute
FLEXIBLE = 0.5  # the share of those making for their nearest exit who would take another
KEEP_HEADING = 4.0  # s, on average, for which someone on open floor keeps to their own course
BACKED_UP = 1.5  # persons/m2 ahead of slow arrivals from which more are taken to wait behind them


@dataclass(frozen=True)
class Situation:
    crowd: Crowd
    view: View
    people: Records  # those seen, each with their likeliest target, then those carried on out of view
    xy: Floats  # of those seen
    chances: Floats  # (seen person, target)
    unsure: Floats  # how little is known of each one's free speed, from 0 to 1
    strolling: Flags  # who may keep to their own course
    nearest: Ints  # each one's nearest exit
    pause: float  # s for which people stand, on average
    traits: Traits
    rate_known: Floats  # of each door, from 0 to 1
    jam_known: Floats  # of each patch
    sources: list[Source]
    source_chances: Floats  # (source, target)
    onward: Floats
    past: Floats  # (beat, zone, figure): the measured figures, now last; NaN where the zone was not well seen
    past_times: Floats
    earlier: tuple[tuple["Situation", Controls], ...] = ()  # of the last few seconds, under the same controls

    @property
    def time(self) -> float:
        return self.crowd.time


class Draw:
    """Member `number` of `count`. Between them the members cover each uncertain figure evenly, in shuffled order."""

    def __init__(self, site: Site, situation: Situation, seed: int, number: int, count: int) -> None:
        self._site, self._situation, self._number, self._count = site, situation, number, count
        self._shared = np.random.default_rng([seed, 0])  # the same numbers in every member
        self._own = np.random.default_rng([seed, 1, number])

    def member(self, controls: Controls, horizon: float) -> tuple[Member, Floats]:
        """The member, and where its people are."""
        site, situation = self._site, self._situation
        traits = self._traits()
        timed = [
            (event, start + EVENT_DOUBT * min(event.over, max(start, 0)) * self._normal())
            for event, start in timetable.starts(site, controls.shifts, situation.time)
            if start < horizon
        ]
        groups = [self._present(traits.free_speed / situation.traits.free_speed)]
        groups += [timetable.unrecorded(site, event, start, traits, self._own) for event, start in timed if event.leave]
        if not controls.emergency:
            for event, start in timed:
                if event.entrance:
                    size = np.exp(EVENT_DOUBT * self._normal())
                    groups.append(timetable.arrivals(site, event, start, horizon, traits.free_speed, self._own, size))
            quantile, drift = self._quantile(), self._normal()
            for source, chances in zip(situation.sources, situation.source_chances, strict=True):
                rate = source.rate(quantile) - timetable.expected_now(site, timed, source.entrance, source.spots)
                groups.append(self._arrivals(source, chances, rate, drift, traits.free_speed, horizon))
        people = joined(*groups)
        xy = np.concatenate([situation.xy, site.grid.xy[people["cell"][len(situation.xy) :]]])
        return new_member(site, people, traits, timetable.departures(site, timed), self._own), xy

    def _quantile(self) -> float:
        return float(self._shared.permutation(self._count)[self._number] + 0.5) / self._count

    def _normal(self) -> float:
        return float(ndtri(self._quantile()))

    def _quantiles(self, size: int) -> Floats:
        """One for each person."""
        quantiles = self._shared.random(size) + self._number / self._count
        return quantiles - (quantiles >= 1)

    def _traits(self) -> Traits:
        situation, traits = self._situation, self._situation.traits
        capacity = np.exp(self._normal() * np.interp(situation.rate_known, (0, 1), CAPACITY_DOUBT))
        jam = np.exp(self._normal() * (JAM_DOUBT[0] + situation.jam_known * (JAM_DOUBT[1] - JAM_DOUBT[0])))
        return replace(
            traits,
            free_speed=traits.free_speed * np.exp(SPEED_DOUBT * self._normal()),
            gamma=traits.gamma * float(capacity.mean()),
            rate=traits.rate * capacity,
            jam=traits.jam * jam,
            held=traits.held.copy(),
            follow=min(1, traits.follow * np.exp(FOLLOW_DOUBT * self._normal())),
            linger=traits.linger * np.exp(DWELL_DOUBT * self._normal()),
        )

    def _present(self, briskness: float) -> Records:
        situation = self._situation
        people = joined(situation.people)
        people["speed"] *= briskness
        seen, count = people[: len(situation.xy)], len(situation.xy)
        seen["speed"] *= 1 + SPEED_SPREAD * situation.unsure * ndtri(0.02 + 0.96 * self._quantiles(count))
        walking = (seen["state"] != STAYING) & (seen["state"] != HELD)
        targets = _pick(situation.chances, self._quantiles(count))
        seen["target"] = seen["route"] = np.where(walking, targets, seen["target"])
        seen["flexible"] = (seen["target"] == situation.nearest) & (self._quantiles(count) < FLEXIBLE)
        lasting = -np.log1p(-self._quantiles(count))
        seen["due"] = np.where(seen["state"] == STANDING, situation.pause * lasting, 0)
        seen["until"] = np.where(
            situation.strolling & (seen["state"] == WALKING), KEEP_HEADING * lasting, seen["until"]
        )
        return people

    def _arrivals(
        self, source: Source, chances: Floats, rate: float, drift: float, speed: float, horizon: float
    ) -> Records:
        """Arrivals come evenly. Their randomness is in the forecast's band, where it adds no noise to the estimate."""
        backed_up = source.crowding > BACKED_UP and source.speed < 0.5 * speed
        times = np.arange(np.ceil(horizon) + 1)
        rates = max(rate, 0) * np.exp(RATE_DRIFT * drift * np.sqrt(times / 60))
        if rate > 0 and not backed_up:  # a queue that reaches out of view keeps feeding
            rates = np.maximum(0, rates + source.trend * TREND_LASTS * -np.expm1(-times / TREND_LASTS))
        total = np.append(0, rates[:-1].cumsum())
        due = np.interp(np.arange(self._quantiles(1)[0], total[-1]), total, times)
        if not self._situation.view.lost[source.spots].any():
            due += 0.5  # new tracks are first noted half a beat after they come in, at the spots that are used here
        golden = (self._quantiles(1) + np.arange(len(due)) * 0.618034) % 1
        cells = np.resize(self._own.permutation(source.spots), len(due))
        people = timetable.newcomers(cells, _pick(chances[None], golden), free_speeds(self._own, len(due), speed), due)
        people["flexible"] = (people["target"] == self._site.nearest_exit(cells)) & (
            self._own.random(len(due)) < FLEXIBLE
        )
        return people


@kernel
def _pick(chances: Floats, quantiles: Floats) -> Ints:
    """The target at each quantile of its own row of chances, or of the only row."""
    targets = np.zeros(len(quantiles), np.int64)
    for n in range(len(quantiles)):
        row, total = chances[min(n, len(chances) - 1)], chances.dtype.type(0)
        for chance in row[:-1]:
            total += chance
            targets[n] += total < quantiles[n]
    return targets
