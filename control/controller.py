"""The controller: the tick that joins alerts, plans, rules and leases, and what operators and devices tell it.

It has no clock, thread or socket. Its caller passes the time in, calls it from one thread at a time, and carries
away what `outbox` yields.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from config.errors import InputError
from config.venue import Venue
from control.alerts import Alert, Alerts, Cause, Latch, Level, Shelf
from control.crowding import Crowding
from control.faults import Faults, Sight
from control.leases import FAILED, Lease
from control.memory import Memory
from control.plans import Advice, Brief, Outlook, Plan, Proposal, Standing
from control.rules import Refusal, Rules, Wiring, is_stale
from control.states import SETTLED, Command, Device, Moment, Order, Permit, Report, controls_of

LISTEN = 7.0  # s after a restart in which devices, which report every 5 s, say how they stand
REJECTED_FOR = 120.0  # s for which a rejected change is not planned again
HELPLESS = "No gate or sign change would clearly help: this needs an operator and stewards now"
TOO_SLOW = "Planning cannot keep up, so no gate or sign will be changed: this needs an operator"
DOUBT = 2.0  # s for which the planner must find that nothing helps, or no longer find it


@dataclass(frozen=True)
class Entry:
    """One thing that happened, for the journal."""

    time: float
    kind: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Outbox:
    commands: list[Command]  # to be sent now, or never
    entries: list[Entry]
    memory: Memory | None  # if it has changed


class Controller:
    def __init__(self, venue: Venue, wiring: Wiring, memory: Memory, first_id: int, now: Moment) -> None:
        self.rules = Rules(venue, wiring)
        self.rehearsal = wiring.rehearsal
        self._ids = itertools.count(first_id)
        self.alerts = Alerts(self._ids, memory.alerts, now.wall)
        self.crowding = Crowding(venue, self.rules)
        self.crowding.restore((alert.cause for alert in memory.alerts), frozenset(memory.witnesses))
        self._faults = Faults(self.rules, now.steady)
        devices = self.rules.devices
        self.leases = {device: Lease(device, devices, normal) for device, normal in devices.normal.items()}
        self.orders: dict[Device, Order] = {}
        self.emergency = memory.emergency  # who declared it
        self.paused = memory.paused  # who paused automation
        self.panel = now.steady if memory.panel else None  # when it last reported an emergency, until it reports none
        self.shifts = {event.id: memory.shifts.get(event.id, 0.0) for event in venue.timetable}
        self.proposal: Proposal | None = None
        self.advice: str | None = None
        self._helpless = Latch()
        self._rejected: dict[tuple[Device, str], float] = {}
        self._cameras: frozenset[str] = frozenset()
        self._last_order = -inf
        self._outlook: Outlook | None = None
        self._advice: Advice | None = None
        self._entries: list[Entry] = []
        self._remember = False
        self._resuming: dict[Device, Permit] = {}
        self._listening: float | None = None  # since when the broker has been connected
        self._restore(memory, now)

    # The quick loop

    def watch(self, sight: Sight, outlook: Outlook | None, advice: Advice | None, now: Moment) -> None:
        """Several times a second, with the newest outlook and advice that there are."""
        self._cameras = sight.live
        self._resume(sight.broker, now)
        self.crowding.measure(sight.reading, self._cameras, sight.saturated, now.steady)
        if outlook is not None and outlook is not self._outlook:
            self._outlook = outlook
            self.crowding.foresee(outlook, self.rules.is_fresh(outlook.basis, self.standing(now)), self._cameras)
        self._consider(advice, now)
        self._enforce(now)
        self.alerts.update(self._causes(sight, now), now.wall)

    def outbox(self, now: Moment) -> Outbox:
        for alert in self.alerts.changes():
            self._note("alert", now, **alert.as_json())
        commands = [command for lease in self.leases.values() if (command := lease.due(now.steady))]
        outbox = Outbox(commands, self._entries, self._memory(now) if self._remember else None)
        self._entries, self._remember = [], False
        return outbox

    def standing(self, now: Moment) -> Standing:
        leases = self.leases.items()
        return Standing(
            now=now.steady,
            desired={device: lease.desired for device, lease in leases},
            ordered=frozenset(self.orders),
            changed={device: lease.changed for device, lease in leases if lease.changed is not None},
            held={device: lease.held for device, lease in leases if lease.held is not None},
            emergency=self.emergency is not None,
            cameras=self._cameras,
            last_order=self._last_order,
            paused=self.paused is not None,
        )

    def brief(self, now: Moment) -> Brief:
        """A snapshot for the slow loop."""
        statuses = {device: lease.status(now.steady) for device, lease in self.leases.items()}
        reported = {device: lease.actual for device, lease in self.leases.items()}
        pending = {device: self.leases[device].desired for device, status in statuses.items() if status == "pending"}
        return Brief(
            standing=self.standing(now),
            controls=controls_of(reported, self.emergency is not None, self.shifts),
            expected=reported | pending,
            failed=frozenset(device for device, status in statuses.items() if status in FAILED),
            rejected=frozenset(key for key, at in self._rejected.items() if now.steady - at < REJECTED_FOR),
            proposed=self.proposal.plan.changes if self.proposal else None,
        )

    # Devices

    def told(self, device: Device) -> Command | None:
        """Its current command, or the one from before a restart."""
        resumed = self._resuming.get(device)
        return Command(**vars(resumed), id=0, time=0.0) if resumed else self.leases[device].command

    def hear(self, device: Device, report: Report, now: Moment) -> None:
        lease = self.leases[device]
        if report.target not in self.rules.layout.places:
            report = replace(report, target=None)
        before, resumed = lease.desired, self._resuming.get(device)
        if resumed and (report.command, report.state) == (None, resumed.fallback.state):
            lease.actual = resumed.fallback  # its lease ran out while the server was away
        if confirmed := lease.hear(report, now):
            self._entries.append(Entry(now.wall, "confirmation", confirmed.as_json()))
        if resumed and report.state in SETTLED[device.kind]:
            del self._resuming[device]
            if report.state == resumed.state.state and report.command is not None:
                self._grant([resumed], now)
        if lease.desired != before or (resumed and device not in self._resuming):
            self._note("adoption", now, kind=device.kind, device=device.id, **lease.desired.as_json())

    def hear_panel(self, active: bool, now: Moment) -> None:
        """The panel can set the emergency. Its all-clear only lets an operator reset it."""
        if active != (self.panel is not None):
            self._note("panel", now, active=active)
        self.panel = now.steady if active else None
        if active:
            self.declare("the fire panel", now)

    # Operators

    def order(self, device: Device, order: Order, now: Moment) -> None:
        permit = self.rules.permit_order(device, order, self.standing(now))
        what = {"kind": device.kind, "device": device.id} | order.state.as_json()
        self._act("order", order.by, now, **what, reason=order.reason, override=order.override)
        self._carry_out(order, permit, now)

    def _carry_out(self, order: Order, permit: Permit, now: Moment) -> None:
        self.orders[permit.device] = order
        self._grant([permit], now)
        self._enforce(now)

    def release(self, device: Device, by: str, now: Moment) -> None:
        if self.orders.pop(device, None):
            self._act("release", by, now, kind=device.kind, device=device.id)
            self.leases[device].changed = None  # the operator has asked for the controller's next move
            self._grant(self.rules.permit_release(device, by, self.standing(now)), now)

    def approve(self, number: int, by: str, now: Moment) -> None:
        permits = self.rules.permit_plan(self._proposed(number), self.standing(now), approver=by)
        self._act("approval", by, now, proposal=number)
        self._grant(permits, now)

    def reject(self, number: int, by: str, now: Moment) -> None:
        self._rejected |= {(device, to.state): now.steady for device, to in self._proposed(number).changes.items()}
        self._act("rejection", by, now, proposal=number)

    def declare(self, by: str, now: Moment) -> None:
        if self.emergency is None:
            self.emergency, self.orders = by, {}
            self._act("emergency", by, now, active=True)
            self._grant(self.rules.permit_emergency(by), now)

    def reset(self, by: str, now: Moment, override: bool = False, reason: str = "") -> None:
        """Nothing may move, so what the emergency set becomes this operator's orders, to be released one by one."""
        if self.emergency is None:
            return
        panel_age = None if self.panel is None else now.steady - self.panel
        self.rules.check_reset(panel_age, override and bool(reason.strip()))
        self.emergency = self.panel = None
        for device, lease in self.leases.items():
            if lease.held is not None:
                lease.held = now.steady
            if device not in self.orders and lease.desired != self.rules.devices.normal[device]:
                self.orders[device] = Order(lease.desired, by, now.wall, "Left by the emergency", from_emergency=True)
        self._act("emergency", by, now, active=False, reason=reason)

    def shift(self, event: str, seconds: float, by: str, now: Moment) -> None:
        self.shifts[event] = seconds
        self._act("shift", by, now, event=event, shift=seconds)

    def pause(self, active: bool, by: str, now: Moment) -> None:
        """Nothing moves, either way. While it lasts, every plan is a proposal."""
        if active != (self.paused is not None):
            self.paused = by if active else None
            self._act("pause", by, now, active=active)

    def acknowledge(self, number: int, by: str, now: Moment) -> Alert:
        return self._answer("acknowledgement", self.alerts.acknowledge(number, by, now.wall), by, now)

    def shelve(self, number: int, seconds: float, reason: str, by: str, now: Moment) -> Alert:
        return self._answer("shelving", self.alerts.shelve(number, Shelf(by, now.wall + seconds, reason)), by, now)

    def unshelve(self, number: int, by: str, now: Moment) -> Alert:
        return self._answer("unshelving", self.alerts.unshelve(number, now.wall), by, now)

    def report(self, zone: str | None, level: Level, message: str, by: str, now: Moment) -> Alert:
        return self._answer("report", self.alerts.report(zone, level, f"{by} reports: {message}", now.wall), by, now)

    def withdraw(self, number: int, by: str, now: Moment) -> None:
        self.alerts.withdraw(number)
        self._note("withdrawal", now, by=by, alert=number)

    def _answer(self, what: str, alert: Alert, by: str, now: Moment) -> Alert:
        self._note(what, now, by=by, alert=alert.id, message=alert.cause.message)
        return alert

    # The steps of a tick

    def _consider(self, advice: Advice | None, now: Moment) -> None:
        standing = self.standing(now)
        if advice is None or not self.rules.is_fresh(advice.basis, standing):
            self.proposal = None
            if standing.emergency:
                self.advice = None
            elif advice is not None and is_stale(advice.basis, now.steady):
                self.advice = TOO_SLOW
        elif advice.plan and advice.plan.zone and not self.crowding.is_critical():
            self.proposal = None  # one stray forecast raises no alert, and moves nothing: the plan waits for the next
        elif advice is not self._advice:
            doubt = 0 if advice.plan else DOUBT
            helpless = self._helpless.update(advice.helpless, not advice.helpless, now.steady, DOUBT, doubt)
            self._advice, self.advice = advice, HELPLESS if helpless else None
            before, self.proposal = self.proposal, None
            if advice.plan is not None and not self._resuming:
                with suppress(Refusal):  # things have moved on since it was made; the next round starts from them
                    self._follow(advice.plan, before, standing, now)

    def _follow(self, plan: Plan, before: Proposal | None, standing: Standing, now: Moment) -> None:
        self.rules.check_plan(plan, standing)
        why = self.rules.needs_approval(plan, standing)
        if why is None:
            self._grant(self.rules.permit_plan(plan, standing), now)
        elif before is not None and before.plan.changes == plan.changes:
            self.proposal = replace(before, plan=plan, needs_approval=why)
        else:
            self.proposal = Proposal(next(self._ids), now.wall, plan, why)
            self._entries.append(Entry(now.wall, "proposal", self.proposal.as_json()))

    def _enforce(self, now: Moment) -> None:
        for permit in list(self.rules.permit_due(self.standing(now))):
            if permit.device not in self._resuming:
                self.orders.pop(permit.device, None)
                self._grant([permit], now)

    def _causes(self, sight: Sight, now: Moment) -> Iterator[Cause]:
        stale = self._outlook is not None and is_stale(self._outlook.basis, now.steady)
        yield from self.crowding.causes(self.advice)
        yield from self._faults.of_sight(sight, stale, now.steady)
        yield from self._faults.of_devices(self.leases, self.standing(now), sight.broker)
        if self.emergency is not None:
            yield Cause("emergency", "venue", "critical", f"Emergency, declared by {self.emergency}")
        if any(order.from_emergency for order in self.orders.values()):
            message = "Devices still stand as the emergency left them: release their orders to resume automation"
            yield Cause("orders", "venue", "warning", message)

    def _proposed(self, number: int) -> Plan:
        if self.proposal is None or self.proposal.id != number:
            raise Refusal(7, f"proposal {number} has lapsed")
        return self.proposal.plan

    def _grant(self, permits: Iterable[Permit], now: Moment) -> None:
        for permit in permits:
            self._resuming.pop(permit.device, None)
            self._note("command", now, **self.leases[permit.device].grant(permit, next(self._ids), now).as_json())

    def _act(self, what: str, by: str, now: Moment, /, **data: Any) -> None:
        """A person has acted, so every earlier forecast and plan is out of date."""
        self._last_order, self.proposal = now.steady, None
        self._note(what, now, by=by, **data)

    def _note(self, what: str, now: Moment, /, **data: Any) -> None:
        self._entries.append(Entry(now.wall, what, data))
        self._remember = True

    # Edits of the venue

    def move_to(self, venue: Venue, rules: Rules, now: Moment) -> None:
        """Carry on in a venue that `check_change` has allowed. Nothing moves, and every forecast and plan lapses."""
        before, devices, crowding = self.rules.devices, rules.devices, Crowding(venue, rules)
        crowding.inherit(self.crowding, venue)
        leases = {device: Lease(device, devices, normal) for device, normal in devices.normal.items()}
        for device in leases.keys() & self.leases.keys():
            known = self.told(device) or self.leases[device].report
            if known and before.all[device].device == devices.all[device].device:
                leases[device] = self.leases[device]
                leases[device].move_to(devices, rules.layout.places, now.steady)
            else:
                self._resuming.pop(device, None)
        self.rules, self.crowding, self.leases = rules, crowding, leases
        self._resuming = {device: permit for device, permit in self._resuming.items() if device in leases}
        for gate in set(rules.barred_escapes(self.standing(now).desired)) - self.orders.keys():
            self._resuming.pop(gate, None)  # it has only now become an escape route: no command may keep it shut
            leases[gate].withdraw()
        self._faults.move_to(rules, now.steady)
        self.shifts = {event.id: self.shifts.get(event.id, 0.0) for event in venue.timetable}
        self.proposal = self._advice = None
        self._last_order, self._remember = now.steady, True

    # Restarts

    def _memory(self, now: Moment) -> Memory:
        held = {device: since + now.wall - now.steady for device, since in self.standing(now).held.items()}
        return Memory(
            orders=dict(self.orders),
            commands=[command for device in self.leases if (command := self.told(device))],
            held=held,
            emergency=self.emergency,
            panel=self.panel is not None,
            shifts=dict(self.shifts),
            paused=self.paused,
            alerts=self.alerts.open(),
            witnesses=sorted(self.crowding.witnesses()),
        )

    def _restore(self, memory: Memory, now: Moment) -> None:
        """The emergency and orders are sent again at once. A plan's command waits for the device's own word."""
        if self.emergency is not None:
            self._grant(self.rules.permit_emergency(self.emergency), now)
        for device, order in sorted(memory.orders.items()):  # gates first, as they decide where signs may point
            try:
                permit = self.rules.permit_order(device, order, self.standing(now))
                self._carry_out(order, replace(permit, reason=f"{permit.reason} (sent again after a restart)"), now)
            except (Refusal, InputError) as error:  # the venue file has changed
                self._note("release", now, by=None, kind=device.kind, device=device.id, reason=str(error))
        for command in memory.commands:
            resumed = self.rules.permit_resumed(command)
            if resumed is not None and self.leases[resumed.device].command is None:
                self._resuming[resumed.device], self.leases[resumed.device].actual = resumed, resumed.state
        for device, since in memory.held.items():
            if device in self.leases and self.leases[device].desired.state != "open":
                self.leases[device].held = now.steady - max(0.0, now.wall - since)

    def _resume(self, broker: bool, now: Moment) -> None:
        """A device that stays silent is sent what it was last told, since that is all that is known of it."""
        if not broker or self._listening is None:
            self._listening = now.steady
        if now.steady - self._listening >= LISTEN:
            self._grant(list(self._resuming.values()), now)
