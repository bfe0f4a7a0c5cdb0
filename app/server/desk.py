"""The one way to the controller: a thread takes its turn, and what that caused is sent, journalled and posted."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from app.devices.switchboard import Switchboard
from app.journal import Journal
from app.logs import event
from app.mqtt.catalogue import topics_of
from app.mqtt.link import Link
from app.notifying import Notifier
from app.server.board import Board
from app.server.clock import Clock
from app.server.metrics import Metrics
from app.server.views import state_view, venue_version, venue_view
from config.venue import Venue
from control.changing import check_change
from control.controller import Controller, Entry
from control.faults import Sight, blindness
from control.plans import Brief
from control.rules import Rules, Wiring
from control.states import Moment

log = logging.getLogger(__name__)

MOST_COMMANDS = 1000  # kept at hand; the journal has them all
POSTED_COMMANDS = 50
LOGGED = ("id", "kind", "subject", "open", "device", "state", "source", "by")


class Desk:
    def __init__(
        self, venue: Venue, wiring: Wiring, journal: Journal, link: Link, metrics: Metrics, notifier: Notifier
    ) -> None:
        self.clock, self.board, self.journal, self.link, self._metrics = Clock(), Board(), journal, link, metrics
        self.notifier, self._wiring = notifier, wiring
        now = self.clock.now()
        self.started = now.wall
        self._commands, memory = journal.commands(MOST_COMMANDS), journal.memory()
        self._controller = Controller(venue, wiring, memory, journal.start(now.wall), now)
        self._lock = threading.RLock()
        self._take(venue)
        self.sight = Sight(blindness(venue, now.wall), {camera.id: "silent" for camera in venue.cameras})
        self.ready = False
        self.forecast: dict[str, Any] | None = None  # the newest one's age and size
        self.troubles: dict[str, str] = {}  # of the server's other parts; each opens an alert
        self._post(now)

    @contextmanager
    def turn(self, post: bool = True) -> Iterator[tuple[Controller, Moment]]:
        """Commands leave inside the turn, so a device never receives an older one after a newer."""
        with self._lock:
            now = self.clock.now()
            try:
                yield self._controller, now
            finally:
                self._dispatch(now)
                if post:
                    self._post(now)

    def move_to(self, venue: Venue, commit: Callable[[], None]) -> None:
        """Check, commit and change within one turn, so that no order or emergency comes between them."""
        rules = Rules(venue, self._wiring)
        with self.turn() as (controller, now):
            if venue is not self.venue:
                check_change(self.venue, venue, controller, now)
            commit()
            controller.move_to(venue, rules, now)
            self.link.change(topics_of(venue))
            self._take(venue)
            seen, unseen = self.sight, blindness(venue, now.wall).zones
            zones = {name: seen.reading.zones.get(name, unseen[name]) for name in unseen}
            cameras = {camera.id: seen.cameras.get(camera.id, "silent") for camera in venue.cameras}
            self.sight = replace(seen, reading=replace(seen.reading, zones=zones), cameras=cameras)

    def trouble(self, part: str, message: str | None) -> None:
        """Open an alert about a part of the server, or end it."""
        if message:
            self.troubles[part] = message
        else:
            self.troubles.pop(part, None)

    def brief(self) -> Brief:
        with self._lock:
            return self._controller.brief(self.clock.now())

    def commands(self, most: int) -> list[dict[str, Any]]:
        with self._lock:
            return list(itertools.islice(reversed(self._commands.values()), most))

    def _take(self, venue: Venue) -> None:
        self.venue, self.rules, self._version = venue, self._controller.rules, venue_version(venue)
        self._switchboard = Switchboard(venue, self.link, lambda: self.turn(post=False))
        self.notifier.venue_name = venue.name or venue.id
        self.board.post_later("venue", lambda: venue_view(venue))

    def _dispatch(self, now: Moment) -> None:
        outbox = self._controller.outbox(now)
        self.journal.write(outbox.entries, outbox.memory)
        mark = {"rehearsal": True} if self._controller.rehearsal else {}
        for command in outbox.commands:
            self._switchboard.send(command, mark)
            self._metrics.sent.inc(self.link.connected)
        self._switchboard.poll(now.steady)
        self.notifier.take(outbox.entries)
        for entry in outbox.entries:
            _log(entry)
            if entry.kind == "alert":
                self.link.publish("alerts", entry.data | mark)
            elif entry.kind == "command" or (entry.kind == "confirmation" and entry.data["id"] in self._commands):
                self._commands[entry.data["id"]] = entry.data
        while len(self._commands) > MOST_COMMANDS:
            del self._commands[next(iter(self._commands))]

    def _post(self, now: Moment) -> None:
        state = state_view(self._controller, self.sight, self.ready, now)
        self.board.post("state", state | {"venue": self._version, "forecast": self.forecast})
        self.board.post("alerts", [alert.as_json() for alert in self._controller.alerts.open()])
        self.board.post("commands", self.commands(POSTED_COMMANDS))


def _log(entry: Entry) -> None:
    """Free text is quoted, so that it cannot pass for a line of the log."""
    data = entry.data
    extra = event(entry.kind, **{key: data[key] for key in LOGGED if key in data})
    if entry.kind == "alert":
        extra["fields"]["severity"] = data["level"]
        log.info(
            "Alert %d %s: %r", data["id"], data["level"] if data["open"] else "cleared", data["message"], extra=extra
        )
    elif entry.kind == "command":
        words = (data[key] for key in ("id", "kind", "device", "state", "reason"))
        log.info("Command %d, %s %s %s: %r", *words, extra=extra)
    elif entry.kind == "confirmation":
        extra["fields"]["after"] = after = round(data["confirmed"] - data["time"], 3)
        log.info("Command %d confirmed after %.1f s", data["id"], after, extra=extra)
