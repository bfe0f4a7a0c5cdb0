"""What passes between the quick loop and the slow one: a brief goes out, an outlook and advice come back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from control.states import Device, States
from prediction.controls import Controls
from prediction.results import Forecast, Trial

AFTERMATH = 30.0  # s for which people who are still in danger when a trial ends are taken to stay so


def danger(trial: Trial) -> float:
    """Person-seconds above the critical level, with what lies just past the horizon."""
    return trial.harm + AFTERMATH * trial.lingering


def outcome(trial: Trial) -> dict[str, Any]:
    """A trial's public form."""
    totals = {key: round(getattr(trial, key), 1) for key in ("harm", "strain", "lingering", "delay")}
    return totals | {"peaks": {zone: round(peak, 2) for zone, peak in trial.peaks.items()}}


@dataclass(frozen=True)
class Standing:
    """All that the safety rules look at."""

    now: float
    desired: States
    ordered: frozenset[Device]  # under an operator's order
    changed: Mapping[Device, float]  # when each device was last changed
    held: Mapping[Device, float]  # when each gate was closed that has not been fully open since
    emergency: bool
    cameras: frozenset[str]  # the live ones
    last_order: float  # when a person last ordered, released, declared or shifted anything
    paused: bool


@dataclass(frozen=True)
class Brief:
    """What the forecast and the planner are told about the devices."""

    standing: Standing
    controls: Controls  # as the devices report
    expected: States  # the same, but with the commands that are still on their way
    failed: frozenset[Device]  # to be planned around
    rejected: frozenset[tuple[Device, str]]  # states that an operator has just turned down
    proposed: States | None  # the changes that wait for approval


@dataclass(frozen=True)
class Basis:
    """What a forecast or a plan was made from."""

    as_of: float  # when its crowd was seen
    cameras: frozenset[str]  # that were live then
    people: int = 0


@dataclass(frozen=True)
class Effort:
    """How large a forecast is."""

    members: int
    horizon: float  # s

    @property
    def work(self) -> float:
        return self.members * self.horizon


@dataclass(frozen=True)
class Outlook:
    basis: Basis
    forecast: Forecast


@dataclass(frozen=True)
class Plan:
    basis: Basis
    changes: States
    without: Trial
    trial: Trial
    reason: str
    zone: str | None = None  # the first that is forecast to turn critical; None for a return to normal
    lead: float | None = None  # s until it does

    def why(self) -> dict[str, Any]:
        outcomes = {"without": outcome(self.without), "with": outcome(self.trial)}
        return {"zone": self.zone, "time_to_critical": self.lead} | outcomes


@dataclass(frozen=True)
class Advice:
    """The planner's answer to one outlook."""

    basis: Basis
    plan: Plan | None = None
    helpless: bool = False  # the forecast is critical, and nothing that was tried gives a clear gain
    withheld: bool = False  # a return to normal looked safe, but in trials too short to rely on


@dataclass(frozen=True)
class Proposal:
    id: int
    time: float
    plan: Plan  # from the newest trial that bore it out
    needs_approval: str

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": self.time,
            "reason": self.plan.reason,
            "needs_approval": self.needs_approval,
            "changes": [
                {"kind": device.kind, "device": device.id, "rate": None} | state.as_json()
                for device, state in self.plan.changes.items()
            ],
            "harm_without": round(self.plan.without.harm, 1),
            "harm_with": round(self.plan.trial.harm, 1),
            "why": self.plan.why(),
        }
