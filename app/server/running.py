"""Starting the server's parts in order, and stopping them in reverse. Stopping sends no device anything."""

import ipaddress
import logging
import socket
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from app import tls
from app.access import Access, Role
from app.connections import listen
from app.mqtt.catalogue import topics_of
from app.mqtt.embedded import EmbeddedBroker
from app.mqtt.topics import Topics
from app.server.service import Service
from app.storage import Claim, keep_spare_room
from app.venue_source import VenueSource
from app.web.application import application
from app.web.serving import WebServer
from config.errors import InputError
from config.settings import BrokerAddress, Settings
from config.venue import Venue
from control.rules import Refusal, Wiring, check_wiring

log = logging.getLogger(__name__)


def run(given: Path | Venue, settings: Settings, model: str | None = None) -> None:
    """Serve until SIGTERM or SIGINT. A venue file can be edited meanwhile, and need not be there yet."""
    address = None if settings.broker is None else BrokerAddress.parse(settings.broker.get_secret_value(), settings.ca)
    tls.check(settings)
    _check(Wiring(settings.rehearsal, outside_broker=address is not None))
    if settings.rehearsal and "data" not in settings.model_fields_set:
        raise InputError("a rehearsal needs a data folder of its own: give --data")
    with ExitStack() as stack:
        web = stack.enter_context(listen(settings.host, settings.port, "--port"))
        mqtt_host = "127.0.0.1" if settings.rehearsal else settings.host
        mqtt = None if address else stack.enter_context(listen(mqtt_host, settings.mqtt_port, "--mqtt-port"))
        wiring = _wiring(settings, mqtt, stack.enter_context(closing(Claim(settings.data, settings.rehearsal))))
        keep_spare_room(settings.data)
        access = stack.enter_context(closing(Access(settings.data)))
        source, venue = None, given if isinstance(given, Venue) else None
        if isinstance(given, Path):
            source = stack.enter_context(closing(VenueSource(given, settings.data, model)))
            venue = source.load()
        embedded = None
        if mqtt is not None:
            topics = Topics("") if venue is None else topics_of(venue)
            embedded = stack.enter_context(closing(EmbeddedBroker(mqtt, settings, topics)))
            address = embedded.address
        assert address is not None
        service = stack.enter_context(closing(Service(settings, wiring, address, embedded, access, source)))
        if venue is not None:
            service.take(venue)
        server = WebServer(application(lambda: service.parts), web, settings)
        _announce(server.url, address, access, settings.rehearsal)
        if venue is None:
            print(f"No venue yet: the editor will save it as {given}", flush=True)
        service.refusal.add_done_callback(lambda _: server.stop())
        server.run()
    if service.refusal.done():
        raise InputError(service.refusal.result())
    log.info("Stopped. Devices keep their commands until the leases run out, then take their fallbacks")


def _wiring(settings: Settings, mqtt: socket.socket | None, claim: Claim) -> Wiring:
    if claim.for_rehearsals and not settings.rehearsal:
        raise InputError(f"{settings.data}: holds a rehearsal, whose orders must not go live: give another --data")
    on_network = mqtt is not None and not ipaddress.ip_address(mqtt.getsockname()[0]).is_loopback
    return _check(Wiring(settings.rehearsal, mqtt is None, on_network, live_tokens=not claim.for_rehearsals))


def _check(wiring: Wiring) -> Wiring:
    try:
        check_wiring(wiring)
    except Refusal as refusal:
        raise InputError(str(refusal)) from None
    return wiring


def _announce(url: str, broker: BrokerAddress, access: Access, rehearsal: bool) -> None:
    lines = [f"Dashboard: {url}", f"Broker:    {broker}"]
    if rehearsal:
        lines.append("Rehearsal: no real device can be moved")
    if not access.anyone_signed_in():
        try:
            lines.append(f"Sign in:   {url}{access.link('admin', Role.ADMIN)}")
        except sqlite3.Error as error:  # a full disk is no reason not to start
            log.error("No sign-in link can be stored: %s", error)
    print("\n".join(lines), flush=True)
