"""Causes of alert other than crowding: cameras, devices, holds, and the server's own sight."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from config.venue import Venue
from control.alerts import Cause, Latch
from control.leases import FAILED, Lease
from control.plans import Standing
from control.rules import LONGEST_HOLD, Rules
from control.states import Device
from detection.feed import Report
from prediction.results import Reading, ZoneReading

GRACE = 10.0  # s after the start in which cameras and the broker may still be connecting
MENDED = 2.0  # s for which a fault must be gone
STRAY = 3.0  # s for which people must be off the floor, or none of them
MINOR_PARTS = ("notifications", "cluster", "clock")  # of the server: control goes on when they fail
DEVICE_FAULTS = {
    "unconfirmed": "has not confirmed its command",
    "silent": "has stopped reporting",
    "fault": "reports a fault",
    "manual": "is being worked by hand",
}


@dataclass(frozen=True)
class Sight:
    """What the server perceives at one tick."""

    reading: Reading
    cameras: Mapping[str, str]  # "live", or what is wrong
    broker: bool = True  # connected
    via_broker: frozenset[str] = frozenset()  # the cameras whose frames come that way
    troubles: Mapping[str, str] = field(default_factory=dict)  # what is wrong with each failing part of the server
    reports: Mapping[str, Report] = field(default_factory=dict)  # of the cameras

    @property
    def live(self) -> frozenset[str]:
        return frozenset(name for name, status in self.cameras.items() if status == "live")

    @property
    def saturated(self) -> frozenset[str]:
        return frozenset(name for name, status in self.cameras.items() if status == "saturated")


def blindness(venue: Venue, time: float) -> Reading:
    """The reading of a server that sees nothing."""
    return Reading(time, 0, 0, {zone.id: ZoneReading(0.0, None, None, None, None, None) for zone in venue.watched})


class Faults:
    def __init__(self, rules: Rules, started: float) -> None:
        self._rules = rules
        self._started = started
        self._worked: set[tuple[str, str]] = set()
        self._latches: defaultdict[tuple[str, str], Latch] = defaultdict(Latch)
        self._last: dict[tuple[str, str], Cause] = {}

    def move_to(self, rules: Rules, now: float) -> None:
        """A camera that is new to the venue gets time to start."""
        self._rules, self._started = rules, now

    def of_sight(self, sight: Sight, stale: bool, now: float) -> Iterator[Cause]:
        """While the broker is down, that is the one alert for all who have fallen silent with it."""
        down = Cause("broker", "broker", "critical", "The MQTT broker is out of reach: no command gets through")
        yield from self._steady(down, not sight.broker, now)
        for name, status in sight.cameras.items():
            effect = "more people are there than it counts" if status == "saturated" else "its floor is not watched"
            cause = Cause("camera", name, "warning", f"Camera {name} is {status}: {effect}")
            explained = status == "silent" and not sight.broker and name in sight.via_broker
            if not explained or self._latches["camera", name].on:
                yield from self._steady(cause, status != "live", now, patient=status != "saturated")
        late = Cause("stale", "forecast", "warning", "Forecasts are late: only measured density is watched")
        yield from self._steady(late, stale, now)
        for part, message in sight.troubles.items():
            yield Cause("server", part, "warning" if part in MINOR_PARTS else "critical", message)
        stray = sight.reading.outside > 0
        if self._latches["off_floor", ""].update(stray, not stray, now, STRAY, STRAY):
            message = "People are detected far off the floor: check the cameras' calibration and the plan"
            yield Cause("off_floor", "floor", "warning", message)

    def of_devices(self, leases: Mapping[Device, Lease], standing: Standing, broker: bool) -> Iterator[Cause]:
        for device, lease in leases.items():
            status = lease.status(standing.now)
            message = f"The {device} {DEVICE_FAULTS.get(status)}"
            cause = Cause("device", str(device), "critical" if standing.emergency else "warning", message)
            if broker or status in ("fault", "manual") or self._latches["device", str(device)].on:
                yield from self._steady(cause, status in FAILED, standing.now, patient=False)
        reported = {device: lease.actual for device, lease in leases.items()}
        barred = self._rules.barred_escapes(standing.desired) + self._rules.barred_escapes(reported)
        for device in dict.fromkeys(barred):
            yield Cause("escape_route", str(device), "critical", f"The {device} is an escape route, and is not open")
        for device in self._rules.overdue(standing):
            message = f"The {device} has held people for over {LONGEST_HOLD / 60:g} minutes: look at its queue"
            yield Cause("hold", str(device), "warning", message)

    def _steady(self, cause: Cause, wrong: bool, now: float, patient: bool = True) -> Iterator[Cause]:
        """The cause, while it is wrong and a little longer. What has never yet worked gets time to start."""
        key = cause.kind, cause.subject
        if wrong:
            self._last[key] = cause
        else:
            self._worked.add(key)
        starting = patient and key not in self._worked and now - self._started < GRACE
        if self._latches[key].update(wrong and not starting, not wrong, now, 0, MENDED):
            yield self._last[key]
