"""Choosing what to change: each candidate is tried in simulation, against doing nothing, on the whole floor."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely

from control.moves import STRIDE, Moves
from control.plans import Advice, Brief, Outlook, Plan, danger
from control.rules import LEAST_TIME, NOISE, Refusal, Rules
from control.states import Device, State, States, controls_of
from prediction.controls import Controls
from prediction.results import Trial

MOST_PASSES = 3  # each adds a change, or a set of them, to the plan
MOST_DEVICES = 12  # the nearest to each hot spot
SEARCH = 2, 1.0  # a trial's members, and its length in horizons
CONFIRM = 4, 1.25  # the best of many noisy trials flatters itself, and may only have put the harm off
CLEAR_SHARE = 0.15  # of the danger of doing nothing, which a plan must save...
CLEAR_GAIN = 10.0  # ...and at least this many person-seconds
LOCAL_SHARE = 0.5  # or this share of one zone's harm
NEAR_MISS = 0.05  # the weight of time above the warning level: a slight error in the forecast makes it harm
TIE = 0.01, 0.1  # of the risk of doing nothing, and of the least risk: plans this close are equally safe
MOST_FORGONE = 0.25  # of the best plan's gain, that a tie may cost: much of the risk may be beyond help
SAME_DELAY = 0.01
SLIGHTLY = 1.1  # by which a return to normal may multiply the delay, and the time spent above the warning level

Move = frozenset[tuple[Device, State]]
RunTrial = Callable[[Controls, int, float], Trial]  # the controls, how many members, and for how many horizons


def risk(trial: Trial) -> float:
    return danger(trial) + NEAR_MISS * trial.strain


def clearly_better(trial: Trial, than: Trial) -> bool:
    """On the whole floor; or in one zone and no less on the whole floor, as other harm may be beyond help."""
    gain = danger(than) - danger(trial)
    local = ((harm, min(gain, harm - trial.harms[zone])) for zone, harm in than.harms.items())
    return gain >= max(CLEAR_GAIN, CLEAR_SHARE * danger(than)) or any(
        saved >= max(CLEAR_GAIN, LOCAL_SHARE * harm) for harm, saved in local
    )


def no_worse(trial: Trial, than: Trial) -> bool:
    """Judged at the warning level too. Acting is judged at the critical one, so a dead band lies between them."""
    pairs = (trial.strain, than.strain), (trial.delay, than.delay)
    return danger(trial) <= danger(than) + NOISE and all(new <= SLIGHTLY * old + CLEAR_GAIN for new, old in pairs)


@dataclass
class Planner:
    """One round of planning, on one outlook. Once `out_of_time`, it goes on with the best that it has found.

    If that is nothing, it leaves what it has tried in `fruitless`, so that the next round takes up the other moves.
    """

    rules: Rules
    brief: Brief
    outlook: Outlook
    run_trial: RunTrial
    out_of_time: Callable[[], bool] = lambda: False
    fruitless: set[Move] = field(default_factory=set)
    _trials: dict[tuple[Move, tuple[int, float]], Trial] = field(default_factory=dict)
    _tried: set[Move] = field(default_factory=set)
    _cut_short: bool = False

    def __post_init__(self) -> None:
        self._moves = Moves(self.rules, self.brief.standing.desired)

    def advise(self) -> Advice:
        standing, basis = self.brief.standing, self.outlook.basis
        if standing.emergency:
            return Advice(basis)
        zones = self.outlook.forecast.zones
        leads = {name: zone.time_to_critical for name, zone in zones.items() if zone.time_to_critical is not None}
        plan = self._prevent(dict(sorted(leads.items(), key=lambda item: item[1])))
        self.fruitless |= self._tried
        if plan or not self._cut_short:
            self.fruitless.clear()
        if plan or not leads:
            return Advice(basis, plan or self._return_to_normal())
        settling = any(standing.now - at < LEAST_TIME for at in standing.changed.values())
        return Advice(basis, self._return_to_normal(), helpless=not settling)

    def _prevent(self, leads: dict[str, float]) -> Plan | None:
        """A plan that needs nobody comes first, as it acts soonest; then the standing proposal; then any other."""
        devices = self._nearest([shapely.Point(self.outlook.forecast.zones[zone].spot) for zone in leads])
        if not devices or danger(self._try({})) < CLEAR_GAIN:
            return None
        automatic = [device for device in devices if self.rules.devices.all[device].automatic]
        ways: tuple[Callable[[], States | None], ...] = (
            lambda: self._search(automatic, unattended=True),
            lambda: self.brief.proposed,
            lambda: self._search(devices, unattended=False),
        )
        for find in ways:
            changes = find()
            if changes and self._allowed(changes):
                without, trial = self._try({}, CONFIRM), self._try(changes, CONFIRM)
                if clearly_better(trial, without):
                    zone = max(leads, key=lambda name: without.harms[name] - trial.harms[name])
                    lead = leads[zone]
                    when = f"is forecast to turn critical in {lead:.0f} s" if lead else "is at its critical density"
                    reason = (
                        f"{zone} {when}. With {_words(changes)}, its peak goes from {without.peaks[zone]:.1f} to "
                        f"{trial.peaks[zone]:.1f} persons/m2, and its time above critical from "
                        f"{without.harms[zone]:.0f} to {trial.harms[zone]:.0f} person-seconds "
                        f"(on the whole floor, from {without.harm:.0f} to {trial.harm:.0f})"
                    )
                    return Plan(self.outlook.basis, changes, without, trial, reason, zone, lead)
        return None

    def _search(self, devices: list[Device], unattended: bool) -> States:
        """Add coarse moves while each is a clear gain, then tune the rates, and drop what makes no difference."""
        chosen: States = {}
        for _ in range(MOST_PASSES):
            moves = (move for move in self._moves.coarse(devices) if not move.keys() & chosen.keys())
            moves = (move for move in moves if chosen or frozenset(move.items()) not in self.fruitless)
            gains = self._usable(({**chosen, **move} for move in moves), unattended)
            self._tried.update(frozenset(move.items()) for move in gains)
            gains = [changes for changes in gains if clearly_better(self._try(changes), self._try(chosen))]
            chosen = self._best(gains or [chosen])
            if not gains or danger(self._try(chosen)) < CLEAR_GAIN:
                break
        for gate in [device for device, state in chosen.items() if state.state == "metered"]:
            chosen = self._tune(chosen, gate, unattended)
        lesser = ({device: to for device, to in chosen.items() if device != dropped} for dropped in chosen)
        return self._best([chosen, *self._usable(lesser, unattended)])

    def _tune(self, start: States, gate: Device, unattended: bool) -> States:
        """Walk the gate's rate up, or else down, for as long as each step is the best so far."""
        tried = [start]
        for slower in (-1, 1):
            changes = start
            while self._best(tried) is changes and changes[gate].state == "metered":
                changes = {**changes, gate: self._moves.step(gate, changes[gate], slower)}
                tried += [changes] if self._usable([changes], unattended) == [changes] else []
        return self._best(tried)

    def _best(self, candidates: list[States]) -> States:
        """The least risk; among those about as safe, the least delay; and then the fewest changes."""
        least = min(risk(self._try(changes)) for changes in candidates)
        without = risk(self._try({}))
        limit = least + NOISE + min(TIE[0] * without + TIE[1] * least, MOST_FORGONE * max(0, without - least))
        safe = [changes for changes in candidates if risk(self._try(changes)) <= limit]
        limit = (1 + SAME_DELAY) * min(self._try(changes).delay for changes in safe)
        quick = [changes for changes in safe if self._try(changes).delay <= limit]
        return min(quick, key=lambda changes: (len(changes), risk(self._try(changes))))

    def _usable(self, candidates: Iterable[States], unattended: bool) -> list[States]:
        """Those that the rules allow, and that there is time to try. There is always time for one."""
        usable = []
        for changes in filter(self._allowed, self._changes(candidates)):
            if unattended and not all(self.rules.devices.all[device].automatic for device in changes):
                continue
            if len(self._trials) > 1 and self.out_of_time():
                self._cut_short = True
                break
            plan = Plan(self.outlook.basis, changes, self._try({}), self._try(changes), "")
            if not (unattended and self.rules.needs_approval(plan, self.brief.standing)):
                usable.append(changes)
        return usable

    def _changes(self, candidates: Iterable[States]) -> Iterator[States]:
        """Each without the devices that already stand so, unless that leaves none."""
        desired = self.brief.standing.desired
        changes = ({device: to for device, to in each.items() if to != desired[device]} for each in candidates)
        return filter(None, changes)

    def _nearest(self, troubles: list[shapely.Point]) -> list[Device]:
        """The nearest to each trouble, then the second nearest to each, and so on."""
        if not troubles:
            return []
        devices = self.rules.devices
        shapes = {device: gate.line for device, gate in devices.gates.items()}
        places = {**shapes, **{device: sign.area for device, sign in devices.signs.items()}}
        free = [device for device in places if any(map(self._allowed, self._changes(self._moves.coarse([device]))))]
        distances = shapely.distance([[places[device]] for device in free], troubles) if free else np.empty((0, 1))
        ranks = distances.argsort(axis=0, kind="stable")[:MOST_DEVICES]
        return list(dict.fromkeys(free[number] for number in ranks.flat))

    def _return_to_normal(self) -> Plan | None:
        """One device at a time: straight back if that is safe, or else a held gate some steps faster."""
        devices, desired = self.rules.devices, self.brief.standing.desired
        away = [device for device, state in desired.items() if state != devices.normal[device]]
        proposed = self.brief.proposed or {}
        away.sort(key=lambda device: (not devices.all[device].automatic, device not in proposed))
        for tried, device in enumerate(away):
            if tried and self.out_of_time():
                break
            steps = [devices.normal[device]]
            if steps[0].state == "open":
                steps += [self._moves.step(device, desired[device], -faster) for faster in (STRIDE, 1)]
            for changes in ({device: state} for state in dict.fromkeys(steps)):
                if self._allowed(changes) and all(
                    no_worse(self._try(changes, effort, desired), self._try({}, effort, desired))
                    for effort in (SEARCH, CONFIRM)
                ):
                    without, trial = (self._try(each, CONFIRM, desired) for each in ({}, changes))
                    reason = f"A trial with {_words(changes)} shows no more crowding than now"
                    return Plan(self.outlook.basis, changes, without, trial, reason)
        return None

    def _allowed(self, changes: States) -> bool:
        standing = self.brief.standing
        for device, state in changes.items():
            if state == standing.desired[device] or device in self.brief.failed:
                return False
            if (device, state.state) in self.brief.rejected:
                return False
        try:
            self.rules.check_changes(changes, standing)
        except Refusal:
            return False
        return True

    def _try(self, changes: States, effort: tuple[int, float] = SEARCH, start: States | None = None) -> Trial:
        states = {**(start or self.brief.expected), **changes}
        key = frozenset(states.items()), effort
        if key not in self._trials:
            self._trials[key] = self.run_trial(controls_of(states, False, self.brief.controls.shifts), *effort)
        return self._trials[key]


def _words(changes: States) -> str:
    return " and ".join(
        f"{device} " + (f"pointing to {state.target}" if state.target else str(state))
        for device, state in changes.items()
    )
