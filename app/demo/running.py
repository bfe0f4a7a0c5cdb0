"""The real server on the example venue, as a rehearsal, with the simulated event around it."""

import socket
import time
from contextlib import closing

from app.demo.cameras import Webcam
from app.demo.event import SQUARE, coaches
from app.demo.latest import Latest
from app.demo.stage import Stage
from app.server.running import run
from config.loading import load_venue
from config.settings import Settings
from detection.crowd import Crowd

MEMBERS = 4  # half the usual: the machine also plays the crowd, renders video and runs a browser
FILMED = "street"  # the camera whose video goes through the detector; its crowd is thin enough for that


def run_demo(settings: Settings, ask: bool) -> bool:
    """Run until SIGTERM or SIGINT. False if a part of the demo failed first."""
    port, mqtt_port = _settle(settings.port, settings.mqtt_port)
    own = {"port": port, "mqtt_port": mqtt_port, "rehearsal": True, "broker": None, "tls_cert": None}
    settings = settings.model_copy(update=own)
    venue = load_venue(SQUARE)
    venue = venue.model_copy(update={"forecast": venue.forecast.model_copy(update={"members": MEMBERS})})
    if ask:
        gates, signs = (
            tuple(device.model_copy(update={"automatic": False}) for device in devices)
            for devices in (venue.gates, venue.signs)
        )
        venue = venue.model_copy(update={"gates": gates, "signs": signs})
    crowds: Latest[Crowd] = Latest()
    with closing(Webcam(next(camera for camera in venue.cameras if camera.id == FILMED), crowds)) as webcam:
        cameras = tuple(
            camera.model_copy(update={"source": webcam.url}) if camera.id == FILMED else camera
            for camera in venue.cameras
        )
        venue = venue.model_copy(update={"cameras": cameras, "timetable": coaches(time.time())})
        with closing(Stage(venue, settings, crowds)) as stage:
            stage.start()
            run(venue, settings)
    return not stage.failed


def _settle(port: int, mqtt_port: int) -> tuple[int, int]:
    """A free port in place of each 0, since the clients must know where to go."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return port or one.getsockname()[1], mqtt_port or other.getsockname()[1]
