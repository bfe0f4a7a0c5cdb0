"""Replaces a part of the server that has stopped working without ending."""

import logging
import time
from collections.abc import Callable

from app.logs import event
from app.server.metrics import Metrics

log = logging.getLogger(__name__)


class Watchdog:
    """It waits twice as long after each try in a row, since a slow machine looks just the same."""

    def __init__(
        self, part: str, works: Callable[[], bool], replace: Callable[[], None], patience: float, metrics: Metrics
    ) -> None:
        self._part, self._works, self._replace, self._patience = part, works, replace, patience
        self._since, self._tries, self._replaced = time.monotonic(), 0, metrics.replaced.labels(part)

    def watch(self) -> None:
        now = time.monotonic()
        if self._works():
            self._since, self._tries = now, 0
        elif (waited := now - self._since) >= self._patience * 2**self._tries:
            self._since, self._tries = now, self._tries + 1
            message = "The %s has not worked for %.0f s, and is replaced"
            log.error(message, self._part, waited, extra=event("replacement", part=self._part))
            self._replaced.inc()
            self._replace()
