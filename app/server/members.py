"""The threads that run members. They give way to the rest of the server, so no forecast delays a measured alert."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

NICENESS = 3


class Overdue(Exception):
    """A forecast was given up, as it would have been stale on arrival."""


class Members(Executor):
    """Forecasts and trials have threads of their own, or a trial's few members would queue behind a forecast's many."""

    def __init__(self) -> None:
        self.cores = os.cpu_count() or 1
        self._forecasts, self._trials = (
            ThreadPoolExecutor(self.cores, name, _give_way) for name in ("member", "trial")
        )
        self._caller = threading.local()

    @contextmanager
    def forecasting(self, deadline: float = math.inf) -> Iterator[None]:
        """What this thread submits meanwhile is a forecast. After the deadline, submitting raises Overdue."""
        self._caller.deadline = deadline
        try:
            yield
        finally:
            del self._caller.deadline

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        deadline = getattr(self._caller, "deadline", None)
        if deadline is not None and time.monotonic() > deadline:
            raise Overdue
        return (self._trials if deadline is None else self._forecasts).submit(job, *arguments, **options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for pool in (self._forecasts, self._trials):
            pool.shutdown(wait, cancel_futures=cancel_futures)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere, niceness belongs to the whole process
        os.nice(NICENESS)
