"""The made-up event: who arrives when, and how they walk under the gates and signs that they meet."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from config import timetable
from config.venue import Venue
from detection.crowd import Crowd
from prediction.controls import Controls
from prediction.simulation import Simulation
from prediction.site import Site

SQUARE = Path(timetable.__file__).parent / "examples" / "square.yaml"
STEP = 0.2  # s
HEADWAY = 80.0  # s between two trains at one platform; the two platforms take turns
FIRST_TRAIN = 6.0  # s
FULL = 300  # people on the floor at which the police stop the trains, as when a gate is ordered shut for good


@dataclass(frozen=True)
class Stream:
    """`people` arrive evenly over `over` seconds, first at `start` and then again `every` so many seconds."""

    entrance: str
    target: str
    people: int
    over: float
    start: float
    every: float = float("inf")

    def arrived(self, time: float) -> int:
        if time < self.start:
            return 0
        rounds, since = divmod(time - self.start, self.every)
        return int(self.people * (rounds + min(since / self.over, 1)))


STREAMS = {
    "west trains": Stream("west-platform", "west-stand", 140, 20, FIRST_TRAIN, HEADWAY),
    "east trains": Stream("east-platform", "east-stand", 140, 20, FIRST_TRAIN + HEADWAY / 2, HEADWAY),
    "walkers": Stream("street", "main-stairs", 1, 2.5, 0, 2.5),
}


def coaches(now: float) -> tuple[timetable.Event, ...]:
    """The first hour's timetable. The trains are left out of it, so the forecast has to see them for itself."""
    first = (now // 60 + 3) * 60
    return tuple(
        timetable.Event(
            id=f"Coach {n + 1}", at=first + 600 * n, over=45, entrance="street", people=25, to=("main-stairs",)
        )
        for n in range(6)
    )


class Event:
    def __init__(self, venue: Venue, seed: int = 1) -> None:
        # Its arrivals all come from streams, the timetabled ones too, as those can be shifted while it runs.
        self._simulation = Simulation(Site(venue.model_copy(update={"timetable": ()})), seed=seed)
        self._entrances = {entrance.id: entrance.area.buffer(-0.3) for entrance in venue.entrances}
        self._random = np.random.default_rng(seed)
        self._arrived: Counter[str] = Counter()
        self.crowd: Crowd = self._simulation.crowd()

    def step(self, controls: Controls, streams: Mapping[str, Stream] = STREAMS) -> None:
        for name, stream in streams.items():
            due = max(0, stream.arrived(self._simulation.time) - self._arrived[name])
            self._arrived[name] += due
            if due and not controls.emergency and len(self.crowd) < FULL:
                low, high = np.reshape(shapely.bounds(self._entrances[stream.entrance]), (2, 2))
                self._simulation.add(self._random.uniform(low, high, (due, 2)), [stream.target] * due)
        self._simulation.advance(STEP, controls)
        self.crowd = self._simulation.crowd()
