"""The whole server in simulated time, but for HTTP and the broker: its threads' steps are taken in turn, in one thread.

Waves of people, simulated once, are played again and again under new ids. They do not obey the gate.
"""

import json
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from unittest import mock

import numpy as np
import shapely

from app.devices.reference import Lease, ReferenceDevice
from app.server.service import Service
from app.server.workers import Workers
from config.venue import Venue
from control.rules import Wiring
from control.states import State
from detection.frame import Frame
from prediction.simulation import Simulation
from prediction.site import Site
from tests.control.rig import box

WAVE = 240  # s
CALM, CRUSH = (70, 150), (120, 35)  # people, and the seconds over which they come
BLACKOUT = range(100, 110)  # s of each wave in which a camera is lost
PACE = {"learn": 2.0, "forecast": 12.0}  # s between steps; all else runs at its own period, or each second
EPOCH = 1_800_000_000
FLOOR = shapely.box(0, 0, 30, 6) | shapely.box(30, 2.6, 31, 3.4) | shapely.box(31, 0, 34, 6)
VENUE = Venue.model_validate(
    {
        "walkable": FLOOR,
        "exits": [{"id": "east", "area": box(33, 0, 34, 6)}],
        "attractions": [{"id": "bar", "area": box(6, 5, 10, 6), "dwell": 20}],
        "entrances": [{"id": "west", "area": box(0, 0, 1, 6)}],
        "zones": [{"id": "door", "area": box(25, 0, 30, 6), "warning": 2.5, "critical": 3}],
        "gates": [{"id": "entry", "line": [[22, 0], [22, 6]], "escape_route": False, "automatic": True}],
        "cameras": [
            {"id": "with ids", "covers": box(0, 0, 12, 6)},
            {"id": "overlapping", "covers": box(10, 0, 16, 6)},
            {"id": "past a blind spot", "covers": box(20, 0, 34, 6)},
        ],
        "forecast": {"horizon": 30, "members": 2},
    }
)


@cache
def wave(people, over):
    """For each second, what each camera sees: track numbers and positions."""
    rng, simulation = np.random.default_rng(people), Simulation(Site(VENUE))
    targets = rng.choice(["east", "bar"], people, p=[0.8, 0.2]).tolist()
    simulation.add(rng.uniform((0.2, 0.5), (0.8, 5.5), (people, 2)), targets, starts=np.linspace(0, over, people))
    seconds = []
    for _ in range(WAVE):
        simulation.advance(1.0)
        crowd = simulation.crowd()
        in_view = (shapely.intersects_xy(camera.view, *crowd.xy.T) for camera in VENUE.cameras)
        seconds.append([(crowd.tracks[rows], crowd.xy[rows]) for rows in in_view])
    return seconds


class Soak:
    def __init__(self, settings):
        self.time, self.steps, self.cpu, self.calls = 0.0, [], Counter(), Counter()
        self._settings, self._gate, self._rng = settings, ReferenceDevice(State("open"), 2), np.random.default_rng(1)

    @contextmanager
    def running(self):
        link = mock.NonCallableMock(connected=True)
        link.start, link.publish = lambda receive: setattr(self, "_receive", receive), self._publish
        link.change = lambda _: None
        with ExitStack() as stack:
            for name, value in {
                "time.monotonic": lambda: 1000 + self.time,
                "time.time": lambda: EPOCH + self.time,
                "app.server.workers.POLL": 0,
                "app.history.retention.BREATHER": 0,
                "app.server.service.Link": lambda *_: link,
                "app.server.service.Workers": lambda metrics: Stepped(metrics, self),
                "app.server.loops.Workers": lambda metrics: Stepped(metrics, self),
            }.items():
                stack.enter_context(mock.patch(name, value))
            self.service = Service(self._settings, Wiring(), None, mock.NonCallableMock(), None, None)
            stack.callback(self.service.close)
            self.service.take(VENUE)
            yield self

    def play(self, size, seconds=WAVE):
        first = round(self.time)  # so that no id comes twice
        for second, views in enumerate(wave(*size)[:seconds]):
            self.time += 1
            for camera, (tracks, xy) in zip(VENUE.cameras, views, strict=True):
                if camera.id != "overlapping" or second not in BLACKOUT:
                    ids = [f"{first}-{track}" for track in tracks] if camera.id == "with ids" else None
                    frame = Frame(xy + self._rng.normal(0, 0.02, xy.shape), ids)
                    self.service.parts.intake.frames.take(camera.id, frame)
            if report := self._gate.report(self.time):
                self._receive(["gates", "entry", "state"], json.dumps(report).encode())
            for step in list(self.steps):
                step.take()
        assert self.service.parts.desk.journal.flush()

    def _publish(self, topic, payload):
        if topic == "gates/entry/command":
            self._gate.obey(Lease(**payload), self.time)


class Step:
    def __init__(self, workers, soak, name, work, period):
        self.workers, self._soak, self._name, self._work = workers, soak, name, work
        self._period, self._due = PACE.get(name, period), 0.0

    def take(self):
        soak = self._soak
        if soak.time >= self._due:
            self._due, start = soak.time + self._period, time.thread_time()
            if self._work() is True:
                soak.steps.remove(self)
            soak.cpu[self._name] += time.thread_time() - start
            soak.calls[self._name] += 1


class Stepped(Workers):
    """An error in a step is not caught."""

    def __init__(self, metrics, soak):
        super().__init__(metrics)
        self._soak = soak

    def repeat(self, name, step, period, after=0.0):
        self._soak.steps.append(Step(self, self._soak, name, step, period))

    def consume(self, name, queue, use, period=0.0):
        self.repeat(name, lambda: (item := queue.take()) is not None and use(item), period)

    def attempt(self, name, step):
        return step()

    def between(self, name):
        return nullcontext()

    def stop(self):
        super().stop()
        self._soak.steps = [step for step in self._soak.steps if step.workers is not self]
