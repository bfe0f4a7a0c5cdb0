"""Carries each command to its device, in the protocol that the device speaks, and other makers' reports back."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from math import inf

from app.access import Identity, Role
from app.allowance import LARGEST_MESSAGE
from app.devices.dialects import Dialect, dialect_of
from app.mqtt.link import Link
from app.mqtt.topics import Grant
from app.server.workers import Seldom
from config.errors import InputError
from config.venue import Venue
from control.controller import Controller
from control.leases import RENEW
from control.states import Command, Device, Devices, Moment

log = logging.getLogger(__name__)

Turn = Callable[[], AbstractContextManager[tuple[Controller, Moment]]]


def _dialects(venue: Venue) -> dict[Device, Dialect]:
    return {device: dialect for device, item in Devices(venue).all.items() if (dialect := dialect_of(item))}


def grants(venue: Venue) -> list[Grant]:
    """What device tokens may do outside the venue's topics. A box with several relays logs in as any one of them."""
    items, dialects = Devices(venue).all, _dialects(venue)
    boxes = {device: (item.device.protocol, item.device.topic) for device, item in items.items() if item.device}
    return [
        Grant(Identity(device.id, Role.DEVICE), dialects[other].inbound, dialects[other].outbound)
        for device in boxes
        for other in boxes
        if boxes[other] == boxes[device]
    ]


class Switchboard:
    def __init__(self, venue: Venue, link: Link, turn: Turn) -> None:
        self._link, self._turn, self._dialects = link, turn, _dialects(venue)
        self._asked = -inf
        self._seldom = Seldom()
        for device, dialect in self._dialects.items():
            for topic in dialect.inbound:
                link.listen(topic, partial(self._hear, device))

    def send(self, command: Command, mark: dict[str, bool]) -> None:
        if dialect := self._dialects.get(command.device):
            for message in dialect.say(command):
                self._link.send(*message)
        else:
            self._link.publish(f"{command.device.kind}s/{command.device.id}/command", command.payload() | mark)

    def poll(self, now: float) -> None:
        """Relays speak only when spoken to, or when they change."""
        if self._link.connected and now - self._asked >= RENEW:
            self._asked = now
            for dialect in self._dialects.values():
                for message in dialect.ask():
                    self._link.send(*message)

    def _hear(self, device: Device, topic: str, payload: bytes) -> None:
        try:
            if len(payload) > LARGEST_MESSAGE:
                raise InputError(f"it is larger than {LARGEST_MESSAGE:,} bytes")
            with self._turn() as (controller, now):
                if report := self._dialects[device].hear(payload, controller.told(device)):
                    controller.hear(device, report, now)
        except InputError as error:
            if self._seldom(str(device)):
                log.warning("A message of the %s on %r was refused: %s", device, topic, error)
