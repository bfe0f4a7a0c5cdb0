"""Several times a second: look, let the controller watch, and pass the crowd on. It never waits for a forecast."""

import logging
import time
from dataclasses import asdict
from math import inf

from app.server.desk import Desk
from app.server.intake import Intake
from app.server.metrics import Metrics
from app.server.slow_loop import SlowLoop
from app.server.views import people_view
from app.server.workers import Workers
from config.venue import Venue
from control.faults import Sight, blindness
from control.leases import FAILED
from control.rules import FRESH, is_stale
from control.states import Moment
from detection.scene import Scene
from detection.scene import warm_up as warm_up_scene
from prediction.forecaster import warm_up
from prediction.results import Reading
from prediction.site import Site

log = logging.getLogger(__name__)

TICK = 0.2  # s
STALLED = 5.0  # s without a whole tick
HEARTBEAT = 2.0  # s


class QuickLoop:
    """It ticks from the start, blind until the kernels are compiled, so that leases and orders never wait for them."""

    def __init__(
        self,
        venue: Venue,
        site: Site,
        scene: Scene,
        intake: Intake,
        slow: SlowLoop,
        desk: Desk,
        workers: Workers,
        metrics: Metrics,
    ) -> None:
        self._venue, self._site, self._scene, self._intake = venue, site, scene, intake
        self._slow, self._desk, self._workers, self._metrics = slow, desk, workers, metrics
        self._can_look = False
        self._compiled: float | None = None
        self._looked = self._beat = -inf
        for check in self.checks():
            metrics.checks.labels(check).set_function(lambda check=check: self.checks()[check])  # type: ignore[misc]
        metrics.forecast_age.set_function(self._forecast_age)

    def inherit(self, old: "QuickLoop") -> None:
        self._can_look, self._looked = old._can_look, old._looked

    def start(self) -> None:
        self._workers.repeat("tick", self._tick, TICK)
        self._workers.repeat("compile", self._compile, STALLED)

    def checks(self) -> dict[str, bool]:
        outlook = self._slow.outlook
        return {
            "compiled": self._compiled is not None,
            "broker": self._desk.link.connected,
            "ticking": time.monotonic() - self._looked < STALLED,
            "forecasting": outlook is not None and not is_stale(outlook.basis, time.monotonic()),
            "journal": self._desk.journal.healthy,
        }

    def _compile(self) -> bool:
        if not self._can_look:
            warm_up_scene()
            self._site.read(self._scene.crowd_at(*self._desk.clock.now()))
            self._can_look = True
        warm_up(self._site)
        self._slow.start()
        self._compiled = time.monotonic()
        log.info("The forecast is running")
        return True

    def _tick(self) -> None:
        with self._metrics.seconds.labels("tick").time():
            seen = self._desk.clock.now()
            reading = self._workers.attempt("look", lambda: self._look(seen)) if self._can_look else None
            cameras = self._scene.statuses(seen.steady)
            if reading is None:  # a camera whose frames cannot be used must not count as live
                cameras = {name: "unread" if status == "live" else status for name, status in cameras.items()}
                reading = blindness(self._venue, seen.wall)
            via_broker, reports = self._intake.frames.via_broker, self._scene.reports(*seen)
            sight = Sight(reading, cameras, self._desk.link.connected, via_broker, self._troubles(), reports)
            with self._desk.turn() as (controller, now):
                self._desk.sight, self._desk.ready = sight, all(self.checks().values())
                self._desk.forecast = asdict(latest) if (latest := self._slow.latest) else None
                controller.watch(sight, self._slow.outlook, self._slow.advice, now)
                failed = sum(lease.status(now.steady) in FAILED for lease in controller.leases.values())
                status = {"emergency": controller.emergency is not None, "rehearsal": controller.rehearsal}
            self._metrics.devices_failed.set(failed)
            self._metrics.cameras_lost.set(len(cameras) - len(sight.live))
            if latest:
                self._metrics.forecast_members.set(latest.members)
                self._metrics.forecast_horizon.set(latest.horizon)
                self._metrics.forecast_shed.set(latest.shed)
            if now.steady - self._beat >= HEARTBEAT:
                self._beat = now.steady
                self._desk.link.publish(
                    "status",
                    {"online": True, "time": now.wall, "started": self._desk.started, "ready": self._desk.ready}
                    | status,
                )

    def _look(self, now: Moment) -> Reading:
        crowd = self._scene.crowd_at(*now)
        reading = self._site.read(crowd)
        self._looked = now.steady
        self._slow.offer(crowd, reading, now.steady)
        self._desk.board.crowd = crowd
        self._desk.board.post_later("people", lambda: people_view(crowd))
        return reading

    def _forecast_age(self) -> float:
        outlook = self._slow.outlook
        return inf if outlook is None else time.monotonic() - outlook.basis.as_of

    def _troubles(self) -> dict[str, str]:
        troubles = self._desk.troubles.copy()
        if not self._desk.journal.healthy:
            troubles["journal"] = "The journal cannot be written: a restart would lose orders"
        if self._compiled is not None and self._slow.outlook is None and time.monotonic() - self._compiled > FRESH:
            troubles["forecast"] = "No forecast has been made: only measured density is watched"
        if undelivered := self._desk.notifier.trouble():
            troubles["notifications"] = undelivered
        return troubles
