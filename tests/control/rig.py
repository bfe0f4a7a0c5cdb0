"""A controller in simulated time, fed with made-up readings, forecasts and trials."""

import json

import numpy as np

from config.venue import Venue
from control.controller import Controller
from control.faults import Sight
from control.memory import Memory
from control.plans import Advice, Basis, Outlook, Plan
from control.rules import Wiring
from control.states import Device, Moment, Order, Report
from prediction.results import Forecast, Reading, Trial, ZoneForecast, ZoneReading


def box(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


HALL = {
    "id": "hall",
    "walkable": box(0, 0, 30, 10),
    "exits": [{"id": "east", "area": box(29, 0, 30, 10)}, {"id": "north", "area": box(18, 9, 22, 10)}],
    "zones": [{"id": "a", "area": box(0, 0, 15, 10)}, {"id": "b", "area": box(15, 0, 30, 10)}],
    "gates": [
        {"id": "entry", "line": [[3, 0], [3, 10]], "passes": "in", "inside": [5, 5], "max_rate": 4}
        | {"escape_route": False, "automatic": True},
        {"id": "shutter", "line": [[6, 0], [6, 10]], "escape_route": False, "automatic": True, "can_meter": False},
        {"id": "steward", "line": [[9, 0], [9, 10]], "escape_route": False},
        {"id": "escape", "line": [[26, 0], [26, 10]], "automatic": True},
    ],
    "signs": [{"id": "fork", "area": box(12, 0, 16, 10), "routes": ["east", "north"]}],
    "cameras": [{"id": "left", "covers": box(0, 0, 15, 10)}, {"id": "right", "covers": box(15, 0, 30, 10)}],
    "timetable": [{"id": "doors", "at": 5000, "entrance": "west", "people": 100}],
}
ENTRY, SHUTTER, STEWARD, ESCAPE = (Device("gate", gate["id"]) for gate in HALL["gates"])
FORK = Device("sign", "fork")
EPOCH = 1_800_000_000


def trial(harm=0.0, **fields):
    usual = {"strain": harm, "lingering": 0, "delay": 0, "unseen_queue": 0, "lost_floor": 0, "peaks": {"a": 4, "b": 4}}
    return Trial(harm=harm, **usual | {"harms": {"a": harm, "b": 0}} | fields)


class Rig:
    def __init__(self, venue=HALL):
        self.venue, self.time = Venue.model_validate(venue), 0.0
        self.peaks, self.patches = {}, {}
        self.cameras, self.broker, self.outside = {"left": "live", "right": "live"}, True, 0
        self.outlook = self.advice = None
        self.sent, self.entries, self.memory = [], [], Memory()
        self.restart()

    @property
    def now(self):
        return Moment(self.time, EPOCH + self.time)

    @property
    def basis(self):
        return Basis(self.time, frozenset(name for name, status in self.cameras.items() if status == "live"))

    def restart(self):
        memory = Memory.from_json(json.loads(json.dumps(self.memory.as_json())))
        self.outlook = self.advice = None
        self.control = Controller(self.venue, Wiring(), memory, len(self.entries) + 1, self.now)
        self.tick()

    def tick(self, step=0.25):
        self.collect()
        self.time += step
        zones = {}
        for name, camera in (("a", "left"), ("b", "right")):
            peak = self.peaks.get(name, 0.0)
            seen = ZoneReading(1.0, peak / 2, peak, peak, (1.0, 1.0), self.patches.get(name))
            zones[name] = seen if self.cameras[camera] == "live" else ZoneReading(0.0, None, None, None, None, None)
        reading = Reading(self.now.wall, 10, self.outside, zones)
        sight = Sight(reading, dict(self.cameras), self.broker, frozenset(self.cameras))
        self.control.watch(sight, self.outlook, self.advice, self.now)
        self.collect()

    def collect(self):
        outbox = self.control.outbox(self.now)
        self.sent += [(self.time, command) for command in outbox.commands]
        self.entries += outbox.entries
        self.memory = outbox.memory or self.memory

    def run(self, seconds, step=0.25):
        for _ in range(round(seconds / step)):
            self.tick(step)

    def foresee(self, seconds=2, warning=None, critical=None, chance=0.0, horizon=120):
        """A forecast each second, which gives zone a these times to its levels, or else this chance of each."""
        for _ in range(seconds):
            self.tick()
            flat = np.zeros(2)
            chances = (np.array([0, chance if lead is None else 1]) for lead in (warning, critical))
            zones = {"a": ZoneForecast(flat, flat, flat, flat, *chances, warning, critical, (4.0, 5.0), None)}
            zones["b"] = ZoneForecast(*[flat] * 6, None, None, (20.0, 5.0), None)
            forecast = Forecast(self.now.wall, 10, 0, 0, "grid", 8, np.array([0.0, horizon]), zones, 0, 0, np.arange(0))
            self.outlook = Outlook(self.basis, forecast)
            self.run(0.75)

    def plan(self, changes, result=None, without=None, age=0.0):
        self.tick()
        basis = Basis(self.time - age, self.basis.cameras)
        self.advice = Advice(basis, Plan(basis, changes, without or trial(500), result or trial(0), "a test"))
        self.tick()

    def order(self, device, state, **fields):
        self.control.order(device, Order(state, "ana", self.now.wall, **fields), self.now)
        self.collect()

    def report(self, device, state=None, command=None):
        """By default, a confirmation."""
        current = self.control.leases[device].command
        self.control.hear(
            device, Report(command, state) if state else Report(current.id, current.state.state), self.now
        )

    def desired(self, device):
        return self.control.leases[device].desired

    def commands(self, device=None):
        """Each command once, in order."""
        return list({c.id: c for _, c in self.sent if device in (None, c.device)}.values())

    def alerts(self, *kinds):
        causes = (alert.cause for alert in self.control.alerts.open())
        return [(cause.kind, cause.subject, cause.level) for cause in causes if cause.kind in kinds]
