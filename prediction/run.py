"""Members walked in step, so that they can share routes that follow the congestion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from config.venue import CAPACITY, FREE_SPEED, QUEUE_DENSITY
from prediction.arrays import Floats, Ints, Records, joined
from prediction.behaviour import choose_exits
from prediction.controls import CLOSED, OPEN, Controls
from prediction.guide import Guidance, Spread
from prediction.logbook import Logbook, new_logbook
from prediction.member import GONE, STREAM, Member
from prediction.models import model_of, walkers
from prediction.site import Site
from prediction.speed_law import JAM_PER_QUEUE, gamma_for

FOLLOW = 0.7  # the share of people who follow a sign, until it is measured
HEAD_START = 3  # s of budget for the routes before anyone moves


@dataclass
class Traits:
    """What a crowd is like. The arrays are those of Member."""

    free_speed: float
    gamma: float
    jam: Floats
    streams: Records
    rate: Floats
    queue: Floats
    held: Ints
    wake: Floats = field(repr=False)
    tightest: float = 0.0
    follow: float = FOLLOW
    linger: float = 1.0


def usual_traits(site: Site) -> Traits:
    """The crowd that the venue file describes."""
    crowd, doors = site.venue.crowd, site.doors
    speed, capacity = crowd.free_speed or FREE_SPEED, crowd.capacity or CAPACITY
    jam = JAM_PER_QUEUE * (crowd.queue_density or QUEUE_DENSITY)
    return Traits(
        free_speed=speed,
        gamma=gamma_for(capacity, speed, jam),
        jam=np.full(site.grid.patches, jam, np.float32),
        streams=np.zeros(site.grid.patches, STREAM),
        rate=doors.rates(capacity),
        queue=np.zeros(doors.count + 1),
        held=np.zeros(len(site.goals), np.int64),
        wake=np.zeros((site.grid.size, 2), np.float32),
        follow=crowd.obedience or FOLLOW,
    )


def new_member(site: Site, people: Records, traits: Traits, events: Records, rng: np.random.Generator) -> Member:
    jam, rate = traits.jam.astype(np.float32), traits.rate.copy()
    for number, gate in enumerate(site.venue.gates):
        rate[number] = gate.max_rate or rate[number]
    return Member(
        people=people,
        gamma=float(traits.gamma),
        follow=float(traits.follow),
        linger=float(traits.linger),
        tightest=float(traits.tightest),
        jam=jam,
        queue=traits.queue,
        room=1 / jam,
        streams=traits.streams,
        rate=rate,
        gap=np.zeros(2 * len(rate)),
        free_at=np.zeros(len(rate)),
        passed=np.zeros(len(rate), np.int64),
        flights=site.flights.records(False).copy(),
        held=traits.held.copy(),
        events=events,
        wake=traits.wake.copy(),
        random=rng.integers(2**63, size=1, dtype=np.uint64),
    )


def gate_rates(site: Site, controls: Controls) -> Floats:
    normal = {"open": OPEN, "closed": CLOSED}
    return np.array([controls.gates.get(gate.id, normal[gate.normal]) for gate in site.venue.gates], float)


class Run:
    def __init__(self, site: Site, onward: Floats | None = None, spread: Spread = map) -> None:
        self._site, self._spread = site, spread
        self._guidance = Guidance(site, onward)
        self.time = 0.0
        self._reweighed, self._reweigh_at = -HEAD_START, 0

    def cast(
        self,
        members: Sequence[Member],
        models: Sequence[str],
        xy: Sequence[Floats],
        controls: Controls,
        logbooks: Sequence[Logbook] = (),
    ) -> None:
        """Say who walks, by which model, from where, and what is noted of them."""
        self.members = members
        self._logbooks = logbooks or [new_logbook(self._site, self._site.gauge.view(None), 0)] * len(members)
        starts = zip(members, map(model_of, models, range(len(models))), xy, strict=True)
        self.walkers = list(self._spread(lambda one: walkers(one[1])(self._site, one[0], one[2]), starts))
        self.obey(controls)
        for member in members:
            choose_exits(self._site.ground, self._guidance.guide, member.people)

    def join(self, people: Records, xy: Floats) -> None:
        """Add people to a run of one member, and forget those who have left."""
        member = self.members[0]
        kept = np.flatnonzero(member.people["state"] != GONE)
        self.members = [member._replace(people=joined(member.people.take(kept), people))]
        self.walkers[0].regroup(self.members[0], kept, xy)
        choose_exits(self._site.ground, self._guidance.guide, self.members[0].people)

    def obey(self, controls: Controls) -> None:
        allowed = gate_rates(self._site, controls)
        self._guidance.obey(controls, allowed)
        for member in self.members:
            rate = member.rate.copy()
            rate[: len(allowed)] = np.minimum(rate[: len(allowed)], allowed)
            with np.errstate(divide="ignore"):
                member.gap[:] = 1 / (np.repeat(rate, 2) * self._site.doors.ease(controls.emergency))
            member.flights[:] = self._site.flights.records(controls.emergency)
            np.minimum(member.free_at, self.time + np.minimum(member.gap[::2], member.gap[1::2]), out=member.free_at)

    def advance(
        self, end: float, pauses: Sequence[int] = (), look: Callable[[int, int], None] = lambda member, second: None
    ) -> None:
        """Walk until `end`. At the seconds in `pauses`, `look(member, second)` is called in the member's thread."""

        def walk(number: int) -> None:
            now = self.time
            for until in (*(second for second in pauses if self.time < second < stop), stop):
                self.walkers[number].walk(self._guidance.guide, now, float(until), self._logbooks[number])
                now = float(until)
                if until in pauses:
                    look(number, int(until))

        while self.time < end:
            if self.time >= self._reweigh_at:
                self._reweigh()
            stop = min(end, self._reweigh_at)
            list(self._spread(walk, range(len(self.members))))
            self.time = float(stop)

    def _reweigh(self) -> None:
        crowds = [member.people for member in self.members]
        interval = self._guidance.reweigh(crowds, self._reweigh_at - self._reweighed, self._spread)
        self._reweighed = self._reweigh_at
        self._reweigh_at += interval
