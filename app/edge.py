"""One camera's video, watched beside the camera. Only positions and its health leave the machine."""

import logging
import time
from contextlib import ExitStack
from pathlib import Path

from app.clients import Sender, Unreachable, connect
from app.server.workers import Newest
from app.video import VideoSources
from config.camera import Camera
from config.errors import InputError
from config.venue import Venue
from detection.capture import describe, is_file
from detection.frame import Frame
from detection.vision import Vision

log = logging.getLogger(__name__)

RETRY = 1.0  # s between tries to reach the server
STALE = 1.0  # s, after which a frame that could not be sent is dropped


def run(venue: Venue, camera: Camera, url: str, token: str | None, ca: Path | None) -> None:
    """Never returns. A camera or a server that is away is waited for; InputError for what waiting cannot mend."""
    assert camera.source is not None
    if is_file(camera.source) and not Path(str(camera.source)).is_file():
        raise InputError(f"{describe(camera.source)}: no such video file")
    Vision(camera, venue.floor)  # refuses a bad calibration or model now
    frames: Newest[tuple[float, Frame]] = Newest()
    video = VideoSources(venue.floor, [camera], lambda _, frame: frames.put((time.monotonic(), frame)))
    sender: Sender | None = None
    state = ""
    with ExitStack() as stack:
        video.start()
        stack.callback(video.stop)
        while True:
            try:
                sender = sender or stack.enter_context(connect(url, venue.id, camera.id, token, ca))
                if (item := frames.take()) is None or time.monotonic() - item[0] > STALE:
                    continue
                sender.send(item[1])
                news = f'Sending camera "{camera.id}", which is {item[1].status.replace("ok", "live")}'
            except Unreachable as error:
                news = f"{error}; trying again"
                time.sleep(RETRY)
            if news != state:
                log.info("%s", state := news)
