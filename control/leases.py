"""Each device's lease: what it was told, what it reports, and when to tell it again."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import inf

from control.states import SETTLED, Command, Device, Devices, Moment, Permit, Report, State

REPEAT = 1.0  # s between repeats of a command until it is confirmed
RENEW = 5.0  # s between repeats after that: five in a row may be lost within the time to live
CONFIRM_WITHIN = 10.0  # s
MOVE_WITHIN = 30.0  # s, for a device that says it is moving
SILENT_AFTER = 16.0  # s: three missed reports
FAILED = ("unconfirmed", "silent", "fault", "manual")


@dataclass
class Lease:
    device: Device
    devices: Devices
    actual: State  # the last settled state that it reported; until then, its normal one
    command: Command | None = None  # without one the server says nothing, and follows the device
    report: Report | None = None
    heard: float = -inf
    sent: float = -inf
    waiting: float | None = None  # since when the command has gone unconfirmed
    changed: float | None = None
    held: float | None = None  # when it was closed, if it has not been fully open since

    @property
    def desired(self) -> State:
        return self.command.state if self.command else self.actual

    def grant(self, permit: Permit, number: int, now: Moment) -> Command:
        if permit.state != self.desired:
            self.changed = now.steady
        self.command = Command(**vars(permit), id=number, time=now.wall)
        self.sent, self.waiting = -inf, now.steady
        self._time_hold(now.steady)
        return self.command

    def withdraw(self) -> None:
        """Say no more, and follow the device."""
        self.command = self.waiting = None

    def hear(self, report: Report, now: Moment) -> Command | None:
        """Take in a report. Returns the command if this is its first confirmation."""
        before, self.report, self.heard = self.desired, report, now.steady
        if report.state in SETTLED[self.device.kind]:
            self.actual = self._understand(report)
        if self.command is None:
            if self.desired != before:
                self.changed = now.steady
            self._time_hold(now.steady)
        elif (report.command, report.state) != (self.command.id, self.command.state.state):
            self.waiting = now.steady if self.waiting is None else self.waiting
        else:
            self.waiting = None
            if self.command.confirmed is None and not report.assumed:
                self.command = replace(self.command, confirmed=now.wall)
                return self.command
        return None

    def move_to(self, devices: Devices, places: Collection[str], now: float) -> None:
        self.devices = devices
        if self.actual.target not in (None, *places):
            self.actual = replace(self.actual, target=None)
        self._time_hold(now)

    def due(self, now: float) -> Command | None:
        """The command, if it is time to send it; it then counts as sent."""
        if self.command is None or now - self.sent < (RENEW if self.waiting is None else REPEAT):
            return None
        self.sent = now
        return self.command

    def status(self, now: float) -> str:
        word = self.report.state if self.report else None
        if word is not None and now - self.heard > SILENT_AFTER:
            return "silent"
        if word in ("fault", "manual"):
            return word
        if self.waiting is not None:
            slow = word == "moving" or (self.report is not None and self.report.assumed)
            return "unconfirmed" if now - self.waiting > (MOVE_WITHIN if slow else CONFIRM_WITHIN) else "pending"
        return "unheard" if self.report is None else "assumed" if self.report.assumed else "confirmed"

    def _understand(self, report: Report) -> State:
        """A report need not give its rate or target: they are those of the command or fallback that it names."""
        command = self.command
        if command and (report.command, report.state) == (command.id, command.state.state):
            known = command.state
        elif command and (report.command, report.state) == (None, command.fallback.state):
            known = command.fallback
        elif report.state == self.actual.state:
            known = self.actual
        else:
            known = self.devices.gentle(self.device) if report.state == "metered" else State(report.state)
        if report.state == "metered":
            return replace(known, rate=report.rate or known.rate)
        return replace(known, target=report.target or known.target) if report.state == "route" else known

    def _time_hold(self, now: float) -> None:
        if self.desired.state in ("open", self.devices.normal[self.device].state):
            self.held = None
        elif self.desired.state == "closed" and self.held is None:
            self.held = now
