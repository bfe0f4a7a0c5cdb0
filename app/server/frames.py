"""The cameras' frames on their way into the scene: from video, over HTTP or MQTT, plain or in a maker's format."""

import itertools
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from app.access import Identity, Role
from app.mqtt.link import Link
from app.mqtt.topics import Grant
from app.server.metrics import Metrics
from app.server.workers import Newest, Seldom, Workers
from config.errors import InputError
from config.venue import Venue
from detection.frame import Frame, parse_frame
from detection.scene import Scene
from detection.senders import reader_for
from detection.senders.reader import ForAnother

log = logging.getLogger(__name__)

SMALL = 20_000  # bytes: parsing this takes less time than handing it to a thread
POLL = 0.1  # s between asking the readers for frames that no message completes


def camera_grants(venue: Venue) -> list[Grant]:
    """A camera's token may publish on its sender's topics. A box with several cameras logs in as any one of them."""
    senders = (camera for camera in venue.cameras if camera.sender)
    readers = {camera.id: reader_for(camera) for camera in senders}
    return [
        Grant(Identity(name, Role.CAMERA), other.topics, ())
        for name, reader in readers.items()
        for other in readers.values()
        if set(reader.topics) & set(other.topics)
    ]


class Frames:
    def __init__(self, venue: Venue, scene: Scene, link: Link, workers: Workers, metrics: Metrics) -> None:
        self.cameras = frozenset(camera.id for camera in venue.cameras)
        self.via_broker: frozenset[str] = frozenset()
        self._scene, self._link, self._metrics = scene, link, metrics
        self._readers = {camera.id: reader_for(camera) for camera in venue.cameras if camera.sender}
        self._locks = {name: threading.Lock() for name in self._readers}
        self._found: set[str] = set()  # the cameras that a message has been for
        self._seldom = Seldom()
        self._queue: Newest[tuple[Sequence[str], str | None, bytes, float]] = Newest()
        self._turns = itertools.count()
        listeners = defaultdict(list)
        for name, reader in self._readers.items():
            for topic in reader.topics:
                listeners[topic, topic in reader.retained].append(name)
        for (topic, retained), names in listeners.items():
            link.listen(topic, partial(self.from_broker, names), retained)
        workers.consume("frames", self._queue, lambda item: self._hand_out(*item))
        if self._readers:
            workers.repeat("senders", self._poll, POLL)

    def inherit(self, old: "Frames") -> None:
        """A reader may hold a count, or people whom its sender will not mention again until they move."""
        self.via_broker = old.via_broker & self.cameras
        for name in self._readers.keys() & old._readers.keys():
            now, before = self._readers[name].camera, old._readers[name].camera
            if (now.sender, now.resolution, now.lens) == (before.sender, before.resolution, before.lens):
                self._readers[name], self._locks[name] = old._readers[name], old._locks[name]
                self._found |= old._found & {name}

    def take(self, camera: str, frame: Frame, arrived: float | None = None) -> None:
        """From any thread."""
        self._scene.accept(camera, frame, arrived or time.monotonic())
        self._metrics.frames.labels("accepted").inc()

    def read(self, camera: str, payload: bytes, topic: str | None = None, arrived: float | None = None) -> None:
        """From any thread. InputError if it is no sound message of that camera, whose report then says why."""
        arrived = arrived or time.monotonic()
        try:
            if camera not in self._readers:
                self.take(camera, parse_frame(payload), arrived)
                return
            with self._locks[camera]:
                for frame in self._readers[camera].read(payload, arrived, topic):
                    self.take(camera, frame, arrived)
            self._found.add(camera)
        except InputError as error:
            if not isinstance(error, ForAnother) or topic is None:
                self._metrics.frames.labels("refused").inc()
                self._scene.refuse(camera, str(error), arrived)
                raise
            if camera not in self._found:
                self._scene.explain(camera, str(error))

    def from_broker(self, cameras: Sequence[str], topic: str | None, payload: bytes) -> None:
        """From paho's thread. Whole frames are parsed in another, so that no camera delays a confirmation or an alarm.

        That thread skips to the newest, which would lose people where a message holds only one. Those are small.
        """
        if not self.via_broker.issuperset(cameras):
            self.via_broker = self.via_broker.union(cameras)
        item = cameras, topic, payload, time.monotonic()
        if len(payload) <= SMALL and cameras[0] in self._readers:
            self._hand_out(*item)
        # A shared topic has a place in the queue for each of its cameras.
        elif self._queue.put(item, (cameras[0], topic, next(self._turns) % len(cameras))):
            self._metrics.frames.labels("dropped").inc()

    def _hand_out(self, cameras: Sequence[str], topic: str | None, payload: bytes, arrived: float) -> None:
        for camera in cameras:
            try:
                self.read(camera, payload, topic, arrived)
            except InputError as error:
                if self._seldom(camera):
                    log.warning("A frame of camera %s was refused: %s", camera, error)

    def _poll(self) -> None:
        for camera, reader in self._readers.items():
            if self._link.connected or camera not in self.via_broker:  # or what it remembers would pass for news
                with self._locks[camera]:
                    for frame in reader.due(time.monotonic()):
                        self.take(camera, frame)
