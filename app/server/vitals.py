"""What an operator asks of the server itself: as Prometheus metrics at each scrape, and as a line of the log."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from math import inf, isfinite
from pathlib import Path

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.logs import event
from app.server.desk import Desk
from app.server.loops import Loops
from app.server.metrics import Metrics

log = logging.getLogger(__name__)

LOG_EVERY = 60.0  # s


class Vitals(Collector):
    """A camera or device that a save has removed leaves no series behind."""

    def __init__(self, desk: Desk, loops: Callable[[], Loops], metrics: Metrics, data: Path) -> None:
        self._desk, self._loops, self._metrics, self._data = desk, loops, metrics, data
        self._totals: dict[str, float] = {}  # at the last line of the log

    def collect(self) -> Iterator[Metric]:
        desk, loops, now = self._desk, self._loops(), time.monotonic()
        live = {name: status == "live" for name, status in desk.sight.cameras.items()}
        yield _each("camera_age_seconds", "Since each camera's newest usable frame", "camera", loops.scene.ages(now))
        yield _each("camera_live", "Whether each camera is live", "camera", live)
        yield _each("command_wait_seconds", "For how long each device has not confirmed", "device", self._waits())
        for name, meaning, value in (
            ("commands_unconfirmed", "Devices that have not confirmed their command", self._unconfirmed()),
            ("journal_backlog", "Entries that wait for the disk", desk.journal.backlog),
            ("disk_free_bytes", "Room in the data folder", shutil.disk_usage(self._data).free),
            ("clock_ahead_seconds", "Of the server's time over a system clock that went back", desk.clock.ahead),
        ):
            yield GaugeMetricFamily(f"crowdward_{name}", meaning, value)
        yield CounterMetricFamily(
            "crowdward_journal_lost", "Entries that the backlog had no room for", desk.journal.lost
        )

    def log(self) -> None:
        """Counts are since the last line."""
        loops, now, before = self._loops(), time.monotonic(), self._totals
        self._totals = {
            ".".join([sample.name.removeprefix("crowdward_"), *sample.labels.values()]): sample.value
            for metric in (self._metrics.frames, self._metrics.seconds)
            for family in metric.collect()
            for sample in family.samples
        }

        def since(key: str) -> float:
            return self._totals.get(key, 0.0) - before.get(key, 0.0)

        def mean(step: str) -> float:
            count = since(f"step_seconds_count.{step}")
            return since(f"step_seconds_sum.{step}") / count if count else inf

        outlook, sight = loops.slow.outlook, self._desk.sight
        seconds = {
            "data_age": max((age for name, age in loops.scene.ages(now).items() if name in sight.live), default=inf),
            "forecast_age": now - outlook.basis.as_of if outlook else inf,
            "tick_time": mean("tick"),
            "forecast_time": mean("forecast"),
        }
        figures = {
            "failing": [check for check, passed in loops.quick.checks().items() if not passed],
            "cameras_lost": len(sight.cameras) - len(sight.live),
            **{name: round(value, 3) if isfinite(value) else None for name, value in seconds.items()},
            **{f"frames_{what}": int(since(f"frames_total.{what}")) for what in ("accepted", "dropped", "refused")},
            "unconfirmed": self._unconfirmed(),
        }
        text = " ".join(f"{name}={value}" for name, value in figures.items())
        log.info("Vitals: %s", text, extra=event("vitals", **figures))

    def _waits(self) -> dict[str, float]:
        with self._desk.turn(post=False) as (controller, now):
            waiting = {f"{device.kind}s/{device.id}": lease.waiting for device, lease in controller.leases.items()}
        return {name: 0.0 if since is None else now.steady - since for name, since in waiting.items()}

    def _unconfirmed(self) -> int:
        return sum(wait > 0 for wait in self._waits().values())


def _each(name: str, meaning: str, label: str, values: dict[str, float] | dict[str, bool]) -> Metric:
    family = GaugeMetricFamily(f"crowdward_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
