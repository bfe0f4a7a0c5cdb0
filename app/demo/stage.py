"""The event in real time, outside the server: all that passes between the two goes over HTTP, MQTT or video."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial

import httpx
import numpy as np

from app.access import Access, Role
from app.clients import connect
from app.connections import LOOPBACK
from app.demo.cameras import push_positions
from app.demo.devices import SimulatedDevice, as_the_crowd_finds_them
from app.demo.event import HEADWAY, STEP, STREAMS, Event, Stream
from app.demo.latest import Latest
from config.settings import Settings
from config.venue import Venue
from control.states import Devices
from detection.crowd import Crowd

log = logging.getLogger(__name__)

OBSERVER = "observer"  # the token that the demo prints, and reads the timetable with
OVER_MQTT = "east"  # the camera that publishes its frames; the other posts them
TIMETABLE_EVERY = 2.0  # s
MOST_LAG = 2.0  # s by which a busy machine may fall behind before the event's clock slips


class Stage:
    def __init__(self, venue: Venue, settings: Settings, crowds: Latest[Crowd]) -> None:
        self.failed = False
        self._venue, self._settings, self._crowds = venue, settings, crowds
        host = LOOPBACK.get(settings.host, settings.host)
        self._url = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
        self._ending = threading.Event()
        self._timetabled: dict[str, Stream] = {}  # their starts in Unix time

    def start(self) -> None:
        self._spawn("event", self._play)

    def close(self) -> None:
        self._ending.set()
        self._crowds.close()

    def _spawn(self, name: str, job: Callable[[], None]) -> None:
        """A demo that has lost a part would mislead, so a fault in any stops it all."""

        def guarded() -> None:
            try:
                job()
            except Exception:
                if not self._ending.wait(1):  # what breaks because the server is stopping is no fault
                    log.exception("The demo's %s has failed", name)
                    self.failed = True
                    signal.raise_signal(signal.SIGTERM)

        threading.Thread(target=guarded, name=name, daemon=True).start()

    def _play(self) -> None:
        with ExitStack() as stack:
            web = stack.enter_context(httpx.Client(base_url=self._url, trust_env=False))
            # The data folder is not ours to write to until the server has claimed it for a rehearsal.
            if not self._wait_for(web, "/healthz"):
                return
            with closing(Access(self._settings.data)) as access:
                token = _renew(access, OBSERVER, Role.VIEWER)
                self._invite(access, token)
                devices = [stack.enter_context(closing(device)) for device in self._connect_devices(access)]
                self._connect_cameras(access)
            web.headers["Authorization"] = f"Bearer {token}"
            self._spawn("devices", partial(self._keep_time, devices))
            if self._wait_for(web, "/readyz"):
                self._spawn("timetable", partial(self._follow_timetable, web))
                self._run_event(devices)

    def _wait_for(self, web: httpx.Client, route: str) -> bool:
        """Meanwhile the cameras see an empty floor. False if the demo ends first."""
        while not self._ending.wait(STEP):
            self._crowds.put(Crowd(time.time(), np.zeros(0, np.int64), np.zeros((0, 2)), np.zeros((0, 2))))
            with suppress(httpx.TransportError):
                if web.get(route).is_success:
                    return True
        return False

    def _invite(self, access: Access, token: str) -> None:
        lines = [
            "",
            "To watch the commands from your own MQTT client:",
            "  Host:     127.0.0.1",
            f"  Port:     {self._settings.mqtt_port}",
            f"  User:     {OBSERVER}",
            f"  Password: {token}",
            f"  Topic:    crowdward/{self._venue.id}/+/+/command",
            "The link works once. In another browser, that password signs you in as a viewer.",
            "",
            "Getting ready. The first start compiles the simulation, which takes a minute or two. Ctrl-C stops.",
        ]
        if access.anyone_signed_in():  # then the server has printed no link
            lines.insert(0, f"Sign in:   {self._url}{access.link('admin', Role.ADMIN)}")
        print("\n".join(lines), flush=True)

    def _connect_devices(self, access: Access) -> list[SimulatedDevice]:
        port = self._settings.mqtt_port
        return [
            SimulatedDevice(self._venue.id, device, normal, port, _renew(access, device.id, Role.DEVICE))
            for device, normal in Devices(self._venue).normal.items()
        ]

    def _connect_cameras(self, access: Access) -> None:
        for camera in self._venue.cameras:
            if camera.source is None:
                url = f"mqtt://127.0.0.1:{self._settings.mqtt_port}" if camera.id == OVER_MQTT else self._url
                sender = connect(url, self._venue.id, camera.id, _renew(access, camera.id, Role.CAMERA))
                self._spawn(f"camera {camera.id}", partial(push_positions, camera, sender, self._crowds))

    def _keep_time(self, devices: list[SimulatedDevice]) -> None:
        while not self._ending.wait(STEP):
            for device in devices:
                device.keep_time(time.monotonic())

    def _follow_timetable(self, web: httpx.Client) -> None:
        """A coach that an operator marks as late does come late."""
        while not self._ending.wait(TIMETABLE_EVERY):
            with suppress(httpx.HTTPError):
                self._timetabled = {
                    event["id"]: Stream(event["entrance"], event["to"][0], event["people"], event["over"], event["at"])
                    for event in web.get("/api/v1/timetable").raise_for_status().json()
                }

    def _run_event(self, devices: list[SimulatedDevice]) -> None:
        event = Event(self._venue)
        print(f"The event has begun: a train pulls in every {HEADWAY / 2:g} s.", flush=True)
        due = time.monotonic()
        while not self._ending.wait(due - time.monotonic()):
            wall = time.time() - (time.monotonic() - due)
            self._crowds.put(replace(event.crowd, time=wall))
            zero = wall - event.crowd.time
            timetabled = {name: replace(stream, start=stream.start - zero) for name, stream in self._timetabled.items()}
            event.step(as_the_crowd_finds_them(devices), STREAMS | timetabled)
            due = due + STEP if time.monotonic() - due < MOST_LAG else time.monotonic()


def _renew(access: Access, name: str, role: Role) -> str:
    """A token that replaces those of earlier runs in the same data folder."""
    access.revoke(name, role)
    return access.issue(name, role)
