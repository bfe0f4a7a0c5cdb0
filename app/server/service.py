"""The server's life with its venue: waiting for the first, going live on it, and taking each edit while it runs."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

from app.access import Access
from app.history.archive import Archive
from app.history.recorder import Recorder
from app.history.retention import Retention
from app.journal import Journal
from app.logs import event
from app.mqtt.catalogue import topics_of
from app.mqtt.embedded import EmbeddedBroker
from app.mqtt.link import Link
from app.notifying import Notifier
from app.server.desk import Desk
from app.server.loops import Loops
from app.server.metrics import Metrics
from app.server.rivals import Rivals
from app.server.views import venue_version
from app.server.vitals import LOG_EVERY, Vitals
from app.server.watchdog import Watchdog
from app.server.workers import Workers
from app.venue_source import NotSaved, VenueSource
from app.video import Videos
from app.web.parts import Basics, Parts
from config.saving import Document
from config.settings import BrokerAddress, Settings
from config.venue import Venue
from control.rules import Wiring
from control.states import States

log = logging.getLogger(__name__)

WATCH_EVERY = 0.25  # s
BROKER_PATIENCE = 20.0  # s
FORECAST_PATIENCE = 60.0  # s


class Service:
    def __init__(
        self,
        settings: Settings,
        wiring: Wiring,
        address: BrokerAddress,
        embedded: EmbeddedBroker | None,
        access: Access,
        source: VenueSource | None,
    ) -> None:
        self._wiring, self._address, self._embedded = wiring, address, embedded
        self._notifier = Notifier(settings)
        self.parts = Basics(settings, access, Metrics(), self._checks, source, self._save)
        self.refusal: Future[str] = Future()  # why it must not run after all
        self._loops: Loops | None = None
        self._videos = Videos(
            lambda *frame: self._live.intake.frames.take(*frame), lambda *fault: self._live.scene.explain(*fault)
        )
        self._stack, self._changing, self._closed = ExitStack(), threading.Lock(), False

    def take(self, venue: Venue, commit: Callable[[], None] = lambda: None, by: str | None = None) -> None:
        """Put a venue in force. If anything refuses it, `commit` too, all stays as it was."""
        loops = Loops(venue, self.parts.metrics, self.parts.settings.scheduler)
        with self._changing:
            if self._closed:
                raise NotSaved("the server is stopping")
            if self._loops is None:
                self._begin(loops, commit)
            else:
                self._change(loops, commit)
            self.parts.note("venue", version=venue_version(venue), by=by)
            if self._embedded is not None:
                self._embedded.change(topics_of(venue))
            self._videos.follow(venue.floor, [camera for camera in venue.cameras if camera.is_read_by_server])
        if not venue.cameras:
            log.warning("The venue has no cameras, so nothing will be seen")

    def close(self) -> None:
        with self._changing, closing(self._notifier), self._stack:
            self._closed = True
            self._videos.stop()
            if self._loops is not None:
                self._loops.close()

    @property
    def _live(self) -> Loops:
        assert self._loops is not None
        return self._loops

    def _checks(self) -> dict[str, bool]:
        return {"venue": False} if self._loops is None else self._loops.quick.checks()

    def _accuracy(self) -> Any:
        return self._live.slow.accuracy()

    def _what_if(self, changes: States, evacuate: bool) -> dict[str, Any] | None:
        return self._live.slow.what_if(changes, evacuate)

    def _save(self, document: Document, version: str | None, by: str) -> None:
        self.parts.source.save(document, version, by, partial(self.take, by=by))
        log.info("The venue was saved by %r", by, extra=event("save", by=by))

    def _begin(self, loops: Loops, commit: Callable[[], None]) -> None:
        venue, settings, metrics = loops.venue, self.parts.settings, self.parts.metrics
        with ExitStack() as stack:
            journal = stack.enter_context(closing(Journal(settings.data, venue.id)))
            link = stack.enter_context(closing(Link(self._address, topics_of(venue))))
            desk = Desk(venue, self._wiring, journal, link, metrics, self._notifier)
            archive = stack.enter_context(closing(Archive(settings.data, venue.id)))
            recorder = stack.enter_context(closing(Recorder(settings, desk, self._accuracy)))
            retention = stack.enter_context(closing(Retention(settings, venue.id, desk.clock)))
            workers = stack.enter_context(closing(Workers(metrics)))
            commit()
            self._stack = stack.pop_all()
        watches = self._watches(desk)
        loops.start(desk)
        self._loops = loops
        # An open WebSocket keeps its parts, and must not keep the loops of a venue that has been replaced.
        self.parts = Parts(
            **vars(self.parts),
            venue=venue,
            desk=desk,
            intake=loops.intake,
            accuracy=self._accuracy,
            what_if=self._what_if,
            archive=archive,
        )
        recorder.start(workers)
        retention.start(workers)
        for name, watch in watches.items():
            workers.repeat(f"watch {name}", watch, WATCH_EVERY)
        metrics.registry.register(vitals := Vitals(desk, lambda: self._live, metrics, settings.data))
        workers.repeat("vitals", vitals.log, LOG_EVERY, after=LOG_EVERY)

    def _watches(self, desk: Desk) -> dict[str, Callable[[], None]]:
        last = None

        def forecasts() -> bool:
            """Late ones count: a machine that is too slow would be no better for starting afresh."""
            nonlocal last
            before, last = last, self._live.slow.latest
            return last is not before or not self._checks()["compiled"]

        metrics, source = self.parts.metrics, self.parts.editable
        watches = {
            "clock": lambda: desk.trouble("clock", desk.clock.trouble()),
            "forecast": Watchdog("forecast", forecasts, self._restart_loops, FORECAST_PATIENCE, metrics).watch,
        }
        if source is not None:
            watches["file"] = source.claim
        if self._embedded is None:
            return watches | {"rivals": Rivals(desk, self.refusal).watch}
        broker = Watchdog("broker", lambda: desk.link.connected, self._embedded.replace, BROKER_PATIENCE, metrics)
        return watches | {"broker": broker.watch}

    def _restart_loops(self) -> None:
        """What was learnt is dropped, as that may be what each forecast fails on."""
        with self._changing:
            if not self._closed:
                loops = Loops(self._live.venue, self.parts.metrics, self.parts.settings.scheduler)
                self._change(loops, lambda: None, afresh=True)

    def _change(self, loops: Loops, commit: Callable[[], None], afresh: bool = False) -> None:
        assert isinstance(self.parts, Parts)
        before, desk = self._live, self.parts.desk
        with before.workers.between("tick"):
            desk.move_to(loops.venue, commit)
            before.workers.stop()
        loops.start(desk, before, afresh)
        self._loops, self.parts = loops, replace(self.parts, venue=loops.venue, intake=loops.intake)
        before.close()
