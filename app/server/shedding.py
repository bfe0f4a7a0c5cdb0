"""How much forecasting and planning the machine has time for. It has no clock, and is told how long things took."""

import math
from dataclasses import dataclass, replace

from control.foresight import thinned
from control.planner import CONFIRM, SEARCH
from control.plans import Effort
from prediction.results import Forecast

FEWEST_MEMBERS = 2
SHORTEST_HORIZON = 30.0  # s
# A forecast stays in use until the next is made, and the plan for it takes about as long again.
ALLOWED = 1 / 3  # of the age at which a forecast is stale
ROOMY = 0.8  # of the time allowed, that a new effort is chosen to take
FAR_OVER = 1.5  # times the time allowed: the most with which one forecast still follows another before that is stale
SLOW, QUICK = 2, 3  # forecasts in a row after which it sheds, and recovers
PROBE_EVERY = 60.0  # s
PLANNING = 0.8  # of the time allowed
WORTH_TRYING = 5  # trials that a search should have time for
ROUTING = 2  # members that cost as much as the routes that all of a run's members share
BEYOND = 45.0  # s past the trouble that a shortened trial still covers
SHARES = 1.0, 0.5, 0.25  # of a trial's usual members


class Shedding:
    """A ladder of efforts, each about half the one before: first of its members, then of its horizon."""

    def __init__(self, wanted: Effort) -> None:
        self._ladder = ladder = [wanted]
        while ladder[-1].members > FEWEST_MEMBERS:
            ladder.append(replace(ladder[-1], members=math.ceil(ladder[-1].members / 2)))
        while ladder[-1].horizon > SHORTEST_HORIZON:
            ladder.append(replace(ladder[-1], horizon=max(ladder[-1].horizon // 2, SHORTEST_HORIZON)))
        self.effort = wanted
        self._slow = self._quick = 0
        self._since = 0.0  # s of forecasts at this effort

    @property
    def can_shed(self) -> bool:
        return self.effort != self._ladder[-1]

    def learn(self, took: float, stale_after: float, interval: float = 0.0) -> None:
        """A forecast at `effort` took this long, infinite if it was given up. The next starts `interval` after it."""
        load, rung = took / (ALLOWED * stale_after), self._ladder.index(self.effort)
        loads = [load * effort.work / self.effort.work for effort in self._ladder]
        fitting = next((n for n, each in enumerate(loads) if each <= ROOMY), len(loads) - 1)
        self._slow = self._slow + 1 if load > 1 else 0
        self._quick = self._quick + 1 if fitting < rung else 0
        self._since += max(took, interval)
        if load > FAR_OVER or self._slow >= SLOW or self._quick >= QUICK:
            self._take(fitting)
        elif rung and self._since >= PROBE_EVERY and loads[rung - 1] <= FAR_OVER:
            self._take(rung - 1)  # part of the time does not grow with the effort, so more may fit than it seems

    def _take(self, rung: int) -> None:
        self.effort, self._slow, self._quick, self._since = self._ladder[rung], 0, 0, 0.0


@dataclass(frozen=True)
class Budget:
    """For one round of planning. Times count from its start, and leave room for the trials that must follow."""

    share: float  # of each trial's usual members
    horizon: float  # s that stand for the venue's in a trial's length
    enough: float  # s after which a search that has found something ends
    most: float  # s after which any search ends


def plan_budget(
    forecast_seconds: float, made: Effort, shed: bool, cores: int, stale_after: float, trouble: float | None = None
) -> Budget:
    """The largest trials with which a short search fits, on the half of the cores that the forecast leaves it.

    Their cost is judged from the CPU-seconds of a forecast that was `made`. If even the thinnest are too slow, they end
    soon after the `trouble`: the lead by which every zone that turns critical has done so.
    """
    within, unit = PLANNING * ALLOWED * stale_after, forecast_seconds / (made.members + ROUTING)
    for share in SHARES[-1:] if shed else SHARES:
        sizes = thinned(SEARCH, share), thinned(CONFIRM, share)
        search, check = (unit * horizons * math.ceil((n + ROUTING) / max(cores // 2, 1)) for n, horizons in sizes)
        checks = 0 if sizes[0] == sizes[1] else 2 * check
        if WORTH_TRYING * search + checks <= within:
            return Budget(share, made.horizon, within - checks - search, 2 * within - checks - search)
    part = 1.0 if trouble is None else min((trouble + BEYOND) / (CONFIRM[1] * made.horizon), 1)
    return Budget(share, part * made.horizon, within - part * search, 2 * within - part * search)


def last_trouble(forecast: Forecast) -> float | None:
    leads = (zone.time_to_critical for zone in forecast.zones.values())
    return max((lead for lead in leads if lead is not None), default=None)
