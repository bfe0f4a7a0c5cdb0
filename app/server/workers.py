"""Threads that outlive their own errors, and the mailbox through which they are handed work."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from app.logs import event
from app.server.metrics import Metrics

log = logging.getLogger(__name__)

T = TypeVar("T")
POLL = 0.2  # s between looks at whether to stop
LOG_EVERY = 30.0  # s between log lines about a fault that repeats


class Newest(Generic[T]):
    """A queue that keeps only the newest item of each key, and serves the keys in turn."""

    def __init__(self) -> None:
        self._items: dict[Hashable, T] = {}
        self._filled = threading.Condition()

    def put(self, item: T, key: Hashable = None) -> bool:
        """Returns whether an older item was dropped."""
        with self._filled:
            dropped, self._items[key] = key in self._items, item
            self._filled.notify()
        return dropped

    def take(self) -> T | None:
        with self._filled:
            return (
                self._items.pop(next(iter(self._items))) if self._filled.wait_for(lambda: self._items, POLL) else None
            )


class Seldom:
    """Says yes for each key at most once in a while, so that a fault that repeats does not flood the log."""

    def __init__(self) -> None:
        self._last: dict[str, float] = {}

    def __call__(self, key: str) -> bool:
        now = time.monotonic()
        if key in self._last and now - self._last[key] < LOG_EVERY:
            return False
        self._last[key] = now
        return True


class Workers:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._steps: dict[str, tuple[threading.Lock, threading.Lock]] = {}
        self._seldom = Seldom()

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def repeat(self, name: str, step: Callable[[], object], period: float, after: float = 0.0) -> None:
        """Run `step` at most once a period, until it returns True or the server stops."""

        turnstile, stepping = self._steps[name] = threading.Lock(), threading.Lock()

        def run() -> None:
            self._stopping.wait(after)
            while True:
                started = time.monotonic()
                with turnstile:  # or steps that follow each other without a pause would keep `between` waiting
                    pass
                with stepping:
                    if self.stopping or self.attempt(name, step) is True:
                        return
                self._stopping.wait(started + period - time.monotonic())

        thread = threading.Thread(target=run, name=name, daemon=True)
        thread.start()
        self._threads.append(thread)

    def consume(self, name: str, queue: Newest[T], use: Callable[[T], None], period: float = 0.0) -> None:
        """Hand each newest item to `use`, at most once a period."""

        def step() -> None:
            if (item := queue.take()) is not None:
                started = time.monotonic()
                with self._metrics.seconds.labels(name).time():
                    self.attempt(name, lambda: use(item))
                self._stopping.wait(started + period - time.monotonic())

        self.repeat(name, step, 0.0)

    @contextmanager
    def between(self, name: str) -> Iterator[None]:
        """Wait until that step has ended, and hold back the next."""
        turnstile, stepping = self._steps[name]
        with turnstile, stepping:
            yield

    def attempt(self, name: str, step: Callable[[], T]) -> T | None:
        try:
            return step()
        except Exception:
            if not self.stopping:
                self._metrics.errors.labels(name).inc()
                if self._seldom(name):
                    log.exception(
                        "The %s step failed, and will be tried again", name, extra=event("failure", step=name)
                    )
            return None

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        """A thread that is deep in a forecast or a compilation is left behind: it can change nothing."""
        self.stop()
        deadline = time.monotonic() + 1
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
