"""Two servers on one outside broker would fight over the gates, and no lock on a file can keep them apart."""

import time
from concurrent.futures import Future
from math import inf

from pydantic import BaseModel, ValidationError

from app.server.desk import Desk
from app.server.quick_loop import HEARTBEAT

LISTEN = 1.75 * HEARTBEAT  # s without another's heartbeat, after which this server may speak
NEWCOMER = 10.0  # s after that in which it still gives way to an older one, which may have been listening too
GONE = 3 * HEARTBEAT  # s


class Heartbeat(BaseModel):
    started: float


class Rivals:
    """Only a newcomer gives way. No message can stop a server that has settled in: that one raises an alert."""

    def __init__(self, desk: Desk, refusal: Future[str]) -> None:
        """Before the link starts."""
        self._desk, self._link, self._refusal = desk, desk.link, refusal
        self._speaks = inf  # from when
        self._heard = -inf
        desk.link.silent, desk.link.overhear = True, self._hear

    def watch(self) -> None:
        """Several times a second."""
        link, now = self._link, time.monotonic()
        if link.silent and not self._refusal.done():
            self._speaks = min(self._speaks, now + LISTEN) if link.subscribed else inf
            link.silent = now < self._speaks
        other = "Another server commands this venue on the same broker: stop one of the two"
        self._desk.trouble("rival", other if now - self._heard < GONE else None)

    def _hear(self, _: str, payload: bytes) -> None:
        try:
            started = Heartbeat.model_validate_json(payload).started
        except ValidationError:  # a server's last word
            return
        if started == self._desk.started or self._refusal.done():
            return
        now = time.monotonic()
        if self._link.silent or (started < self._desk.started and now < self._speaks + NEWCOMER):
            venue = self._desk.venue.id
            self._refusal.set_result(f'another server is running the venue "{venue}" on {self._link.address}')
            self._link.silent = True
        else:
            self._heard = now
