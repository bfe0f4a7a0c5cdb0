"""Starting the server's parts in order, and stopping them in reverse. Stopping sends no device anything."""

import ipaddress
import logging
import socket
from contextlib import ExitStack, closing
from pathlib import Path

from app.access import Access, Role
from app.connections import listen
from app.history.archive import Archive
from app.history.recorder import Recorder
from app.journal import Journal
from app.mqtt.catalogue import topics_of
from app.mqtt.embedded import EmbeddedBroker
from app.mqtt.link import Link
from app.notifying import Notifier
from app.server.desk import Desk
from app.server.intake import Intake
from app.server.metrics import Metrics
from app.server.quick_loop import QuickLoop
from app.server.slow_loop import SlowLoop
from app.server.workers import Workers
from app.storage import Claim
from app.web.application import application
from app.web.parts import Parts
from app.web.serving import WebServer
from config.errors import InputError
from config.settings import BrokerAddress, Settings
from config.venue import Venue
from control.rules import Refusal, Wiring, check_wiring
from detection.scene import Scene
from prediction.scorecard import Scorecard
from prediction.site import Site

log = logging.getLogger(__name__)


def run(venue: Venue, settings: Settings, path: Path | None = None) -> None:
    """Serve until SIGTERM or SIGINT."""
    address = None if settings.broker is None else BrokerAddress.parse(settings.broker.get_secret_value(), settings.ca)
    _check(Wiring(settings.rehearsal, outside_broker=address is not None))
    if settings.rehearsal and "data" not in settings.model_fields_set:
        raise InputError("a rehearsal needs a data folder of its own: give --data")
    with ExitStack() as stack:
        web = stack.enter_context(listen(settings.host, settings.port, "--port"))
        mqtt_host = "127.0.0.1" if settings.rehearsal else settings.host
        mqtt = None if address else stack.enter_context(listen(mqtt_host, settings.mqtt_port, "--mqtt-port"))
        wiring = _wiring(settings, mqtt, stack.enter_context(closing(Claim(settings.data, settings.rehearsal))))
        access = stack.enter_context(closing(Access(settings.data)))
        if mqtt is not None:
            address = stack.enter_context(closing(EmbeddedBroker(mqtt, settings, topics_of(venue)))).address
        assert address is not None
        server = WebServer(application(_start(stack, venue, settings, wiring, address, access, path)), web, settings)
        _announce(server.url, address, access, settings.rehearsal)
        server.run()
    log.info("Stopped. Devices keep their commands until the leases run out, then take their fallbacks")


def _start(
    stack: ExitStack,
    venue: Venue,
    settings: Settings,
    wiring: Wiring,
    address: BrokerAddress,
    access: Access,
    path: Path | None,
) -> Parts:
    if not venue.cameras:
        log.warning("The venue has no cameras, so nothing will be seen")
    metrics, scene, site = Metrics(), Scene(venue), Site(venue)
    notifier = stack.enter_context(closing(Notifier(settings, venue.name or venue.id)))
    journal = stack.enter_context(closing(Journal(settings.data, venue.id)))
    link = stack.enter_context(closing(Link(address, topics_of(venue))))
    desk, workers = Desk(venue, wiring, journal, link, metrics, notifier), Workers(metrics)
    slow = stack.enter_context(closing(SlowLoop(site, Scorecard(venue), desk, workers)))
    archive = stack.enter_context(closing(Archive(settings.data, venue.id)))
    recorder = stack.enter_context(closing(Recorder(venue, settings, desk, slow.accuracy)))
    stack.callback(workers.close)
    intake = Intake(venue, scene, desk, workers, metrics)
    quick = QuickLoop(venue, site, scene, intake, slow, desk, workers, metrics)
    link.start(intake.message)
    quick.start()
    recorder.start(workers)
    if cameras := [camera for camera in venue.cameras if camera.is_read_by_server]:
        from app.video import VideoSources  # OpenCV is loaded only where it is needed

        videos = VideoSources(venue.floor, cameras, intake.frames.take, scene.explain)
        videos.start()
        stack.callback(videos.stop)
    return Parts(
        settings, access, metrics, quick.checks, path, venue, desk, intake, slow.accuracy, slow.what_if, archive
    )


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
        lines.append(f"Sign in:   {url}{access.link('admin', Role.ADMIN)}")
    print("\n".join(lines), flush=True)
