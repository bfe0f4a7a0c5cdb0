"""One run of a crowd that is given, not watched."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from config.errors import InputError
from config.timetable import Event
from detection.crowd import Crowd
from prediction import timetable
from prediction.arrays import Floats, Ints, Records
from prediction.controls import Controls
from prediction.floor.lines import NONE
from prediction.logbook import KEPT_OUT
from prediction.member import GONE, HELD, NEAREST_EXIT, PERSON, STAYING, WAITING, WALKING, new_people
from prediction.models import model_of
from prediction.run import Run, new_member, usual_traits
from prediction.site import Site
from prediction.speed_law import free_speeds

DEFAULT_SEED = 1


class Simulation:
    """Its clock starts at 0, which the venue's timetable reads as `clock`."""

    def __init__(self, site: Site, seed: int = DEFAULT_SEED, model: str | None = None, clock: float = 0.0) -> None:
        self._site, self.model = site, model_of(model or site.venue.forecast.model, seed - DEFAULT_SEED)
        self._rng = np.random.default_rng(seed)
        self._traits = usual_traits(site)
        self._run = Run(site)
        self._controls = Controls()
        self.numbered = 0  # track numbers given out so far
        timed = timetable.starts(site, {}, clock)
        member = new_member(site, np.zeros(0, PERSON), self._traits, timetable.departures(site, timed), self._rng)
        self._run.cast([member], [self.model], [np.zeros((0, 2))], self._controls)
        self.clock = clock
        self._expected: list[tuple[str, Records]] = []  # an event, and whom it has still to bring, before any shift
        for event, start in timed:
            if event.entrance:
                self.expect(event, start)

    @property
    def time(self) -> float:
        return self._run.time

    @property
    def through_doors(self) -> list[int]:
        """How many people have gone through each of the site's doors."""
        return self._run.members[0].passed.tolist()  # type: ignore[no-any-return]

    @property
    def passed(self) -> dict[str, int]:
        """How many people have gone through each gate, or left the floor at each target."""
        names = [item.id for item in (*self._site.venue.gates, *self._site.venue.targets)]
        return dict(zip(names, self.through_doors, strict=False))

    @property
    def remaining(self) -> int:
        """People who have not left: on the floor, off the plan, or still to come."""
        return int(np.count_nonzero(self._run.members[0].people["state"] != GONE)) + self.people - self.numbered

    @property
    def kept_out(self) -> int:
        """Arrivals who have long been waiting for room to come in."""
        people = self._run.members[0].people
        return int(np.count_nonzero((people["state"] == WAITING) & (people["until"] < self.time - KEPT_OUT)))

    @property
    def people(self) -> int:
        """Everyone so far, and those who are still to come."""
        return self.numbered + sum(len(people) for _, people in self._expected)

    def add(
        self,
        xy: Floats,
        targets: Sequence[str | None] | None = None,
        speeds: Floats | None = None,
        starts: Floats | None = None,
    ) -> Ints:
        """Add people and return their track numbers.

        A target of None is whichever exit costs least, a speed of NaN is drawn, and a start in the past is now.
        """
        cells, xy = self._site.grid.locate(np.reshape(xy, (-1, 2)))
        if (cells == NONE).any():
            x, y = xy[np.argmax(cells == NONE)]
            raise InputError(f"{(cells == NONE).sum()} people are not on the floor, the first at ({x:g}, {y:g})")
        drawn = free_speeds(self._rng, len(xy), self._traits.free_speed)
        numbers = {None: NEAREST_EXIT} | {target.id: n for n, target in enumerate(self._site.venue.targets)}
        people = timetable.newcomers(
            cells,
            np.array([numbers[name] for name in ([None] * len(xy) if targets is None else targets)], int),
            drawn if speeds is None else np.where(np.isnan(speeds), drawn, speeds),
            np.maximum(self.time, np.zeros(len(xy)) if starts is None else starts),
        )
        here = people["due"] <= self.time
        people["state"][here], people["until"][here] = WALKING, 0
        return self._join(people, xy)

    def seat(self, attraction: str, speeds: Floats) -> Ints:
        """Add people whom an attraction holds off the plan, and return their track numbers."""
        site, count = self._site, len(speeds)
        target = site.target_number(attraction)
        speeds = np.where(np.isnan(speeds), free_speeds(self._rng, count, self._traits.free_speed), speeds)
        people = new_people(np.full(count, site.goals[target][0]), np.full(count, target), speeds)
        people["state"], people["due"] = HELD, np.inf
        people["until"] = self.time + site.ground.targets["dwell"][target] * (1 - self._rng.random(count))
        self._run.members[0].held[target] += count
        return self._join(people, site.grid.xy[people["cell"]])

    def expect(self, arrivals: Event, start: float) -> None:
        """Bring in people who are not on the venue's timetable, from `start` on this clock."""
        people = timetable.arrivals(self._site, arrivals, start, np.inf, self._traits.free_speed, self._rng)
        self._expected.append((arrivals.id, people))

    def advance(self, seconds: float, controls: Controls | None = None) -> None:
        end = round(self.time + seconds, 9)
        controls = controls or Controls()
        if controls != self._controls:
            self._controls = deepcopy(controls)
            events = timetable.departures(self._site, timetable.starts(self._site, controls.shifts, self.clock))
            self._run.members = [self._run.members[0]._replace(events=events)]
            self._run.obey(controls)
        while self.time < end:
            if self.time.is_integer():
                self._admit()
            self._run.advance(min(end, math.floor(self.time) + 1))

    def crowd(self) -> Crowd:
        people = self._run.members[0].people
        present = np.flatnonzero(people["state"] <= STAYING)
        angle = people["sector"][present] * (np.pi / 6)
        velocity = np.column_stack([np.cos(angle), np.sin(angle)]) * people["pace"][present, None]
        xy = self._run.walkers[0].positions(present, self.time)
        return Crowd(self.time, people["number"][present].astype(np.int64), xy, velocity)

    def _admit(self) -> None:
        """Bring in those who are due within a second. An emergency turns them away."""
        for number, (event, expected) in enumerate(self._expected):
            shift = self._controls.shifts.get(event, 0)
            count = bisect_left(expected["due"], self.time + 1 - shift)
            people, self._expected[number] = expected[:count], (event, expected[count:])
            if count and not self._controls.emergency:
                people["due"] = people["until"] = np.maximum(self.time, people["due"] + shift)
                self._join(people, self._site.grid.xy[people["cell"]])

    def _join(self, people: Records, xy: Floats) -> Ints:
        people["number"] = numbers = self.numbered + np.arange(len(people))
        self.numbered += len(people)
        self._run.join(people, xy)
        return numbers
