"""The nine safety rules. Every command starts as a `Permit` made here, an operator's too.

1. Unseen is not empty.                      6. The emergency is latched.
2. The controller leaves escape routes open. 7. Nothing stale acts.
3. A plan is judged on the whole floor.      8. Nothing flaps.
4. No fault releases a crowd at once.        9. A rehearsal moves no real device.
5. People outrank the controller.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from config.errors import InputError
from config.venue import Venue
from control.layout import Layout
from control.plans import Basis, Plan, Standing, danger
from control.states import SETTLED, Command, Device, Devices, Order, Permit, Source, State, States

FRESH = 15.0  # s: the oldest crowd on which a forecast may still act
LARGE_CROWD, FRESH_FOR_LARGE = (10_000, 50_000), 35.0  # people between which that rises, to so many s
LEAST_TIME = 15.0  # s from any change of a device to the controller's next
LONGEST_HOLD = 300.0  # s
PANEL_SILENCE = 60.0  # s after which an operator may overrule a panel that never reported the end
DEAD_BAND = 0.3  # persons/m2 by which a density must fall below a limit to clear it
NOISE = 2.0  # person-seconds by which two trials may differ for no reason
BLIND_NOISE = 0.05  # the same as a share, for time spent on unseen floor


class Refusal(Exception):
    def __init__(self, rule: int, message: str) -> None:
        super().__init__(message)
        self.rule = rule


@dataclass(frozen=True)
class Wiring:
    """How commands leave the server."""

    rehearsal: bool = False
    outside_broker: bool = False  # one that real devices may be using
    on_network: bool = False  # the embedded broker listens beyond this machine
    live_tokens: bool = False  # it admits the tokens of a live server


def check_wiring(wiring: Wiring) -> None:
    """Rule 9."""
    for reaches, what in (
        (wiring.outside_broker, "use an outside broker"),
        (wiring.on_network, "open its broker to the network"),
        (wiring.live_tokens, "share a live server's data folder"),
    ):
        if wiring.rehearsal and reaches:
            raise Refusal(9, f"a rehearsal cannot {what}, as it could then move real devices")


def stale_after(people: int) -> float:
    """Rule 7, in seconds. A large crowd takes longer to forecast and to plan for."""
    return float(np.interp(people, LARGE_CROWD, (FRESH, FRESH_FOR_LARGE)))


def is_stale(basis: Basis, now: float) -> bool:
    return now - basis.as_of > stale_after(basis.people)


class Rules:
    def __init__(self, venue: Venue, wiring: Wiring) -> None:
        check_wiring(wiring)
        self.devices = Devices(venue)
        self.layout = Layout(venue)
        self._cameras = frozenset(camera.id for camera in venue.cameras)

    # Alerts

    def is_fresh(self, basis: Basis, standing: Standing) -> bool:
        """Rule 7: whether a forecast may command or clear anything."""
        return standing.last_order < basis.as_of and not is_stale(basis, standing.now)

    def may_clear(self, zone: str, witnesses: frozenset[str], live: frozenset[str]) -> bool:
        """Rule 1: an alert clears only while all the floor that was in view during it still is."""
        return zone not in self.layout.zones_lost(witnesses, live)

    # The controller's plans

    def check_changes(self, changes: States, standing: Standing) -> None:
        """Refuse what the controller may not even propose."""
        if standing.emergency:
            raise Refusal(6, "automation is paused during an emergency")
        for device, state in changes.items():
            self._check_possible(device, state)
            if device in standing.ordered:
                raise Refusal(5, f"{device} is under an operator's order")
            if state.state == "evacuate":
                raise Refusal(6, "only people start an evacuation")
            if self._bars_escape(device, state):
                raise Refusal(2, f"{device} is an escape route")
            if state.state == "closed" and device in self.overdue(standing):
                raise Refusal(3, f"{device} has already held people for {LONGEST_HOLD / 60:g} minutes")
            if device in standing.changed and standing.now - standing.changed[device] < LEAST_TIME:
                raise Refusal(8, f"{device} was changed less than {LEAST_TIME:g} s ago")
        self._check_signs(changes, standing)

    def needs_approval(self, plan: Plan, standing: Standing) -> str | None:
        """Why a plan can only be a proposal, if so: rules 5 and 1."""
        if standing.paused:
            return "automation is paused"
        lost = self.layout.zones_lost(self._cameras, standing.cameras & plan.basis.cameras)
        for device, state in plan.changes.items():
            if not self.devices.all[device].automatic:
                return f"{device} is not automatic"
            if lost and (state.state == "normal" or state.flow > standing.desired[device].flow):
                return f"it lets people on while a camera is lost in {', '.join(sorted(lost))}"
        if plan.trial.lost_floor > plan.without.lost_floor * (1 + BLIND_NOISE) + NOISE:
            return "it sends people towards floor whose camera is lost"
        if plan.trial.unseen_queue > plan.without.unseen_queue * (1 + BLIND_NOISE) + NOISE:
            return "it forms a queue where no camera sees"
        return None

    def permit_plan(self, plan: Plan, standing: Standing, approver: str | None = None) -> list[Permit]:
        self.check_plan(plan, standing)
        if approver is None and (why := self.needs_approval(plan, standing)):
            raise Refusal(5 if why.endswith(("automatic", "paused")) else 1, why)
        source: Source = "controller" if approver is None else "approved"
        permits = (self._permit(device, state, source, approver, plan.reason) for device, state in plan.changes.items())
        return [replace(permit, why=plan.why()) for permit in permits]

    def check_plan(self, plan: Plan, standing: Standing) -> None:
        self.check_changes(plan.changes, standing)
        if not self.is_fresh(plan.basis, standing) or any(at >= plan.basis.as_of for at in standing.changed.values()):
            raise Refusal(7, "the plan is older than the last change, or its forecast is stale; wait for the next")
        if self.layout.zones_lost(plan.basis.cameras, standing.cameras):
            raise Refusal(1, "a camera was lost after the plan was made")
        if danger(plan.trial) > danger(plan.without) + NOISE:
            raise Refusal(3, "over the whole floor, the plan does more harm than doing nothing")

    # Operators

    def permit_order(self, device: Device, order: Order, standing: Standing) -> Permit:
        self._check_possible(device, order.state)
        if self._bars_escape(device, order.state):
            if standing.emergency:
                raise Refusal(2, f"{device} is an escape route, and stays open during an emergency")
            if not (order.override and order.reason.strip()):
                raise Refusal(2, f'{device} is an escape route: closing or metering it needs "override" and a "reason"')
        self._check_signs({device: order.state}, standing)
        reason = order.reason or f"Ordered by {order.by}"
        if order.from_emergency:
            return Permit(device, order.state, order.state, "emergency", order.by, reason)
        return self._permit(device, order.state, "operator", order.by, reason)

    def objection(self, changes: States, standing: Standing) -> Refusal | None:
        """What the rules would say if an operator ordered these changes. InputError if a device cannot make one."""
        for device, state in changes.items():
            self._check_possible(device, state)
        after = replace(standing, desired={**standing.desired, **changes})
        try:
            for device, state in changes.items():
                self.permit_order(device, Order(state, "", 0.0), after)
        except Refusal as refusal:
            return refusal
        return None

    def permit_release(self, device: Device, by: str, standing: Standing) -> list[Permit]:
        """What the end of an order moves. Any other gate stays, until a trial shows that it can return to normal."""
        reason, state = f"Order released by {by}", standing.desired[device]
        if standing.emergency:
            return [permit for permit in self.permit_emergency(by) if permit.device == device]
        if device.kind == "sign" and state != self.devices.normal[device]:
            return [self._permit(device, self.devices.normal[device], "operator", by, reason)]
        if self._bars_escape(device, state) and state != self.devices.normal[device]:
            return [self._permit(device, State("open"), "operator", by, reason)]
        return []

    # The emergency

    def permit_emergency(self, by: str) -> list[Permit]:
        """Rule 6. A gate closes only if it does nothing but let people in, and is no escape route."""
        gates = self.devices.gates
        closed = frozenset(gate.id for gate in gates.values() if gate.passes == "in" and not gate.escape_route)
        states = {device: State("closed" if device.id in closed else "open") for device in gates}
        for device, sign in self.devices.signs.items():
            target = self.layout.way_out(sign, closed)
            text = f"Emergency: leave by {target or 'the nearest exit'}"
            states[device] = State("evacuate", target=target, text=text)
        reason = f"Emergency, declared by {by}"
        return [Permit(device, state, state, "emergency", by, reason) for device, state in states.items()]

    def check_reset(self, panel_age: float | None, overruled: bool) -> None:
        """Rule 6. `panel_age` is the time since the panel reported the emergency, None once it has reported the end."""
        if panel_age is not None and not (overruled and panel_age >= PANEL_SILENCE):
            raise Refusal(6, "the fire panel still reports the emergency")

    # What the rules do by themselves

    def overdue(self, standing: Standing) -> list[Device]:
        """Rule 3: the gates that have held people for too long. Entry that an emergency has stopped is no hold."""
        held = {} if standing.emergency else standing.held
        return [device for device, since in held.items() if standing.now - since >= LONGEST_HOLD]

    def barred_escapes(self, states: States) -> list[Device]:
        """Rule 2: the escape routes that are closed or metered, other than doors that are normally shut."""
        return [
            device
            for device, state in states.items()
            if self._bars_escape(device, state) and state != self.devices.normal[device]
        ]

    def permit_due(self, standing: Standing) -> Iterator[Permit]:
        for device in self.overdue(standing):
            gate = self.devices.gates[device]
            ours = gate.automatic and not gate.escape_route and device not in standing.ordered
            if ours and not standing.paused and gate.can_meter and standing.desired[device].state == "closed":
                reason = f"Held for {LONGEST_HOLD / 60:g} minutes, so it now lets people through gently"
                yield self._permit(device, self.devices.gentle(device), "rule", None, reason)
        for device in self._misleading(standing.desired, standing):
            reason = f"The way to {standing.desired[device].target} is closed"
            state = State("normal")
            if standing.desired[device].state == "evacuate":
                state = State("evacuate", text="Emergency: leave by the nearest open exit")
            yield Permit(device, state, state, "rule", None, reason)

    def permit_resumed(self, command: Command) -> Permit | None:
        """Rule 4: a plan's command from before a restart, unless the venue file now forbids it."""
        try:
            self._check_possible(command.device, command.state)
        except InputError:
            return None
        if self._bars_escape(command.device, command.state):
            return None
        permit = self._permit(command.device, command.state, command.source, command.by, command.reason)
        return replace(permit, why=command.why)

    def _permit(self, device: Device, state: State, source: Source, by: str | None, reason: str) -> Permit:
        return Permit(device, state, self._fallback(device, state), source, by, reason)

    def _fallback(self, device: Device, state: State) -> State:
        """Rule 4: where a device goes when it stops hearing from the server."""
        if device.kind == "sign":
            return state if state.state == "evacuate" else State("normal")
        gate = self.devices.gates[device]
        if state.state in ("open", gate.normal):
            return state
        if gate.fallback in ("open", "closed"):
            return State(gate.fallback)
        gentle = self.devices.gentle(device)
        return state if not gate.can_meter or 0 < state.flow < gentle.flow else gentle

    def _bars_escape(self, device: Device, state: State) -> bool:
        return device.kind == "gate" and self.devices.gates[device].escape_route and state.state != "open"

    def _misleading(self, signs: States, standing: Standing, changes: States | None = None) -> list[Device]:
        """Rule 2: those of `signs` that point to or through a closed escape route. An emergency opens them all."""
        states = {} if standing.emergency else {**standing.desired, **(changes or {})}
        shut = (device for device, state in states.items() if state.state == "closed")
        cut_off = self.layout.cut_off(frozenset(gate.id for gate in shut if self.devices.gates[gate].escape_route))
        return [device for device, state in signs.items() if (device.id, state.target) in cut_off]

    def _check_signs(self, changes: States, standing: Standing) -> None:
        for device in self._misleading(changes, standing, changes):
            raise Refusal(2, f"{device} cannot point to {changes[device].target}: that escape route is closed")

    def _check_possible(self, device: Device, state: State) -> None:
        """Not a matter of safety: the device could not do this at all."""
        if device not in self.devices.all:
            raise InputError(f"the venue has no {device}")
        if state.state not in SETTLED[device.kind]:
            raise InputError(f"the state of a {device.kind} is one of {', '.join(SETTLED[device.kind])}")
        if state.state == "metered" and not self.devices.gates[device].can_meter:
            raise InputError(f"{device} cannot meter")
        if (state.rate is not None) != (state.state == "metered") or (state.rate is not None and not state.rate > 0):
            raise InputError('a "rate" above 0 goes with the state "metered", and with no other')
        if state.state == "route" and state.target is None:
            raise InputError('the state "route" needs a "target"')
        if state.target is not None and state.state not in ("route", "evacuate"):
            raise InputError(f'the state "{state.state}" takes no "target"')
        if state.target is not None and state.target not in self.layout.places:
            raise InputError(f'"{state.target}" is no exit, attraction or gate')
