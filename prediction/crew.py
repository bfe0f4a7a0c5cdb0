"""Who does the work of one forecast or trial: this thread, a pool of threads, or a cluster."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, Protocol, TypeVar

from prediction.guide import Spread
from prediction.site import Site
from prediction.situation import Situation

WORTH_THREADS = 300  # people: with fewer, handing work to a thread costs more than it saves

Result = TypeVar("Result")
Job = Callable[[Site, Spread, Situation], Result]  # it and its result can be pickled, and it changes nothing


class Elsewhere(Protocol):
    def run(self, job: Job[Result], situation: Situation) -> tuple[Result, float] | None:
        """The job's result and its CPU-seconds, or None if it has to be done here after all."""


class Overdue(Exception):
    """The work was given up at its deadline."""


class Crew:
    """It adds up the CPU time that its jobs take, wherever they run. Only the thread that made it may use it."""

    def __init__(
        self, site: Site, executor: Executor | None, cluster: Elsewhere | None = None, deadline: float = math.inf
    ) -> None:
        """`deadline` is on the monotonic clock."""
        self._site, self._executor, self._cluster, self._deadline = site, executor, cluster, deadline
        self._others, self._start = 0.0, time.thread_time()

    def run(self, job: Job[Result], situation: Situation) -> Result:
        """Do a job, with its members spread over the threads."""
        if self._cluster and (done := self._cluster.run(job, situation)):
            return self._counted(*done)
        threaded = self._executor and len(situation.people) >= WORTH_THREADS
        spread = self._spread if threaded else map
        return job(self._site, lambda function, items: spread(partial(self._in_time, function), items), situation)

    def begin(self, job: Job[Result], situation: Situation) -> Callable[[], Result]:
        """Start a job in one thread, beside whatever is run next. Returns what waits for its result."""

        def alone() -> tuple[Result, float]:
            crew = Crew(self._site, None, self._cluster, self._deadline)
            return crew.run(job, situation), crew.cpu_seconds()

        if not (self._executor and (self._cluster or len(situation.people) >= WORTH_THREADS)):
            return partial(self.run, job, situation)
        future = self._executor.submit(alone)
        return lambda: self._counted(*future.result())

    def cpu_seconds(self) -> float:
        return round(time.thread_time() - self._start + self._others, 6)

    def _in_time(self, function: Callable[[Any], Any], item: Any) -> Any:
        if time.monotonic() > self._deadline:
            raise Overdue
        return function(item)

    def _spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        def timed(item: Any) -> tuple[Any, float]:
            start = time.thread_time()
            return function(item), time.thread_time() - start

        assert self._executor
        return [self._counted(*done) for done in self._executor.map(timed, items)]

    def _counted(self, result: Result, seconds: float) -> Result:
        self._others += seconds
        return result
