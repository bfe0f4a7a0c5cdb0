"""What is deleted from the record, and when. A hold keeps everything of its period."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import inf

from app.history.archive import Archive
from app.server.clock import Clock
from app.server.workers import Workers
from config.settings import Settings

EXPIRE_EVERY = 10.0  # s, for positions
TRIM_EVERY = 600.0  # s, for the journal
BREATHER = 0.02  # s between two deletions, in which the recording can write
CONTEXT = 900.0  # s before and after a critical alert that an inquiry needs to replay
HOUR, DAY = 3600, 86400  # s
EACH_SECOND = ("state", "summary", "alerts", "commands", "accuracy")
ON_CHANGE = ("venue", "timetable")

Period = tuple[float, float]


class Retention:
    def __init__(self, settings: Settings, venue: str, clock: Clock) -> None:
        self._settings, self._clock, self._archive = settings, clock, Archive(settings.data, venue)
        self._stopping: Callable[[], bool] = lambda: False

    def start(self, workers: Workers) -> None:
        self._stopping = lambda: workers.stopping
        workers.repeat("expire", self.expire, EXPIRE_EVERY)
        workers.repeat("trim", self.trim, TRIM_EVERY)

    def close(self) -> None:
        self._archive.close()

    def expire(self) -> None:
        self._all(partial(self._archive.expire, self._clock.ago(HOUR * self._settings.keep_positions)))

    def trim(self) -> None:
        archive, settings = self._archive, self._settings
        recent, old = (self._clock.ago(DAY * days) for days in (settings.keep_replay, settings.keep_journal))
        held = [(hold.start, hold.end) for hold in archive.holds()]
        incidents = [(start - CONTEXT, end + CONTEXT) for start, end in archive.critical_periods()]
        for period in _outside([*held, *incidents], recent):
            for kind in EACH_SECOND:
                self._all(partial(archive.drop_views, kind, *period))
        for period in _outside(held, old):
            self._all(partial(archive.drop_entries, *period))
            for kind in EACH_SECOND + ON_CHANGE:
                self._all(partial(archive.drop_views, kind, *period))

    def _all(self, delete_some: Callable[[], bool]) -> None:
        while not self._stopping() and delete_some():
            time.sleep(BREATHER)


def _outside(kept: Iterable[Period], before: float) -> Iterator[Period]:
    """The time up to `before` that none of these periods touches."""
    free = -inf
    for start, end in sorted([*kept, (before, inf)]):
        if start > free:
            yield free, start
        free = max(free, end)
