"""Learning, forecasting and planning: a thread each, always on the newest crowd, and none waits for the next."""

import logging
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from app.server.desk import Desk
from app.server.shedding import ALLOWED, Shedding, last_trouble, plan_budget
from app.server.views import map_view, summary_view
from app.server.workers import Newest, Workers
from control.foresight import Foresight
from control.plans import Advice, Effort, Outlook
from control.rules import FRESH, stale_after
from control.states import States
from detection.crowd import Crowd
from prediction.crew import Elsewhere, Overdue
from prediction.forecaster import Forecaster
from prediction.results import Reading
from prediction.scorecard import Scorecard
from prediction.site import Site
from prediction.situation import Situation

log = logging.getLogger(__name__)

FORECAST_EVERY = 1.0  # s, at the most
CORES = os.cpu_count() or 1
NICENESS = 8  # not the most: while such a thread holds the GIL, all others wait for its turn


@dataclass(frozen=True)
class Latest:
    """What the state says of the newest forecast."""

    time: float  # when its crowd was seen
    took: float  # s from then until it was made
    members: int
    horizon: float
    shed: bool  # whether those two are less than the venue asks for


class SlowLoop:
    def __init__(
        self, site: Site, scorecard: Scorecard, desk: Desk, workers: Workers, cluster: Elsewhere | None = None
    ) -> None:
        self.outlook: Outlook | None = None
        self.latest: Latest | None = None
        self.advice: Advice | None = None
        self._desk, self._workers = desk, workers
        self._pools = members, trials = [ThreadPoolExecutor(CORES, name, _give_way) for name in ("member", "trial")]
        self._foresight = Foresight(
            site, Forecaster(site, executor=members, cluster=cluster, trials=trials), desk.rules
        )
        self._shedding = Shedding(self._foresight.wanted)
        self._learning, self._learnt = threading.Lock(), 0.0  # when the last crowd that it learnt from was seen
        self._scorecard, self._scoring = scorecard, threading.Lock()
        self._scored: Outlook | None = None
        self._before: SlowLoop | None = None
        self._asked = threading.Lock()
        self._to_learn: Newest[tuple[Crowd, Reading, float]] = Newest()
        self._to_forecast: Newest[float] = Newest()
        self._to_plan: Newest[tuple[Situation, Outlook, Latest]] = Newest()

    def start(self) -> None:
        if (old := self._before) is not None:
            self._workers.attempt("inherit", lambda: self._take_over(old))
            self._before = None
        self._workers.consume("learn", self._to_learn, self._learn)
        self._workers.consume("forecast", self._to_forecast, self._forecast, FORECAST_EVERY)
        self._workers.consume("plan", self._to_plan, self._plan)

    def inherit(self, old: "SlowLoop") -> None:
        """At `start`, take over what the loop for the venue's last version has learnt."""
        self._before = old._before or old

    def offer(self, crowd: Crowd, reading: Reading, as_of: float) -> None:
        self._to_learn.put((crowd, reading, as_of))

    def accuracy(self) -> Any:
        with self._scoring:
            return self._scorecard.as_json()

    def what_if(self, changes: States, evacuate: bool) -> dict[str, Any] | None:
        """None without a fresh crowd. One at a time, so that questions cannot starve the forecast."""
        with self._asked:
            with self._learning:
                situation, as_of = self._foresight.situation(), self._learnt
            if situation is None or time.monotonic() - as_of > FRESH:
                return None
            return self._foresight.what_if(situation, self._desk.brief(), changes, evacuate)

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(wait=False, cancel_futures=True)

    def _take_over(self, old: "SlowLoop") -> None:
        with old._learning, self._learning:
            self._foresight.inherit(old._foresight)
        with old._scoring, self._scoring:
            self._scorecard.inherit(old._scorecard)
        if self._foresight.wanted == old._foresight.wanted:
            self._shedding = old._shedding

    def _learn(self, item: tuple[Crowd, Reading, float]) -> None:
        crowd, reading, as_of = item
        controls = self._desk.brief().controls
        with self._learning:
            self._foresight.observe(crowd, controls)
            self._learnt = as_of
        self._to_forecast.put(as_of)
        outlook = self.outlook
        with self._scoring:
            if outlook is not None and outlook is not self._scored:
                self._scored = outlook
                self._scorecard.expect(outlook.forecast)
            self._scorecard.observe(reading)

    def _forecast(self, _: float) -> None:
        with self._learning:
            situation, as_of = self._foresight.situation(), self._learnt
        if situation is None:
            return
        effort, limit = self._shedding.effort, stale_after(len(situation.crowd))
        deadline = as_of + limit if self._shedding.can_shed else inf
        try:
            outlook = self._foresight.foresee(situation, as_of, self._desk.brief(), effort=effort, deadline=deadline)
        except Overdue:
            self._pace(inf, limit)
            return
        took, forecast, shed = time.monotonic() - as_of, outlook.forecast, effort != self._foresight.wanted
        self.outlook, self.latest = outlook, Latest(forecast.time, round(took, 2), effort.members, effort.horizon, shed)
        self._to_plan.put((situation, outlook, self.latest))
        notes = {"obedience": round(situation.traits.follow, 2), "shed": shed}
        self._desk.board.post_later("forecast", lambda: replace(forecast, paths=None).as_json() | notes)
        self._desk.board.post_later("summary", lambda: summary_view(forecast))
        self._desk.board.post_later("map", lambda: map_view(forecast))
        self._pace(took, limit)

    def _pace(self, took: float, limit: float) -> None:
        before = self._shedding.effort
        self._shedding.learn(took, limit, FORECAST_EVERY)
        if (effort := self._shedding.effort) != before:
            level, why = (logging.WARNING, "too slow") if effort.work < before.work else (logging.INFO, "quick enough")
            log.log(level, "Forecasts are %s, and now have %d members and %g s", why, effort.members, effort.horizon)

    def _plan(self, item: tuple[Situation, Outlook, Latest]) -> None:
        situation, outlook, made = item
        size, limit = Effort(made.members, made.horizon), stale_after(outlook.basis.people)
        trouble = None if self.advice and self.advice.withheld else last_trouble(outlook.forecast)
        budget = plan_budget(outlook.forecast.cpu_seconds, size, made.shed, CORES, limit, trouble)
        start = time.monotonic()
        # A round that waited for the last has less time before its plan is stale.
        end = min(start, outlook.basis.as_of + ALLOWED * limit) + budget.most
        self.advice = self._foresight.advise(
            situation,
            outlook,
            self._desk.brief(),
            out_of_time=lambda: time.monotonic() > end,
            in_a_hurry=lambda: time.monotonic() > start + budget.enough,
            share=budget.share,
            horizon=budget.horizon,
        )


def _give_way() -> None:
    """This thread yields to the rest of the server, so that no forecast delays a measured alert."""
    if sys.platform == "linux":  # elsewhere, niceness belongs to the whole process
        os.nice(NICENESS)
