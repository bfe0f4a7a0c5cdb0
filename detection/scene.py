"""The live scene: frames come in from any thread, and one crowd comes out."""

import threading
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from config.camera import Camera
from config.errors import InputError
from config.venue import Venue
from detection.crowd import Crowd
from detection.feed import LIVE, SATURATED, Feed, Report
from detection.frame import Frame
from detection.fusion import Fusion
from detection.spread import Spread


class Scene:
    """`now` is the monotonic clock throughout. InputError if a camera's calibration is unusable."""

    def __init__(self, venue: Venue) -> None:
        self._feeds = {camera.id: Feed(venue, camera) for camera in venue.cameras}
        placing = [self._feeds[camera.id].sighting for camera in venue.cameras if not camera.only_counts]
        self._fusion = Fusion(venue, placing)
        counters = sorted((camera for camera in venue.cameras if camera.only_counts), key=lambda each: each.view.area)
        self._spreads = {each.id: Spread(venue.floor_in(each.view), self._fusion.new_numbers) for each in counters}
        self._seen_by = lru_cache(maxsize=1)(venue.seen_by)
        self._lock = threading.Lock()

    def inherit(self, old: "Scene") -> None:
        """Carry on from the scene before the venue was edited, whose `crowd_at` is called no more."""
        self._lock = old._lock  # frames may still be on their way to it
        with self._lock:
            for name in self._feeds.keys() & old._feeds.keys():
                self._feeds[name].inherit(old._feeds[name])
        self._fusion.inherit(old._fusion)

    def accept(self, camera_id: str, frame: Frame, now: float) -> None:
        feed = self._feed(camera_id)
        frame = feed.on_floor(frame)
        with self._lock:
            feed.accept(frame, now)

    def refuse(self, camera_id: str, reason: str, now: float) -> None:
        """Keep why a message of the camera was refused, for its report."""
        self._feed(camera_id).refusal = reason, now

    def explain(self, camera_id: str, fault: str) -> None:
        """Keep why a camera gives no frames, until it gives one."""
        self._feed(camera_id).fault = fault

    def statuses(self, now: float) -> dict[str, str]:
        """For each camera "live", or what is wrong."""
        with self._lock:
            return {name: feed.status(now) for name, feed in self._feeds.items()}

    def ages(self, now: float) -> dict[str, float]:
        """The seconds since each camera's newest usable frame came; infinite before its first."""
        return {name: now - feed.arrived for name, feed in self._feeds.items()}

    def reports(self, now: float, wall: float) -> dict[str, Report]:
        lags = self._fusion.lags.seconds
        with self._lock:
            return {name: feed.report(now, wall, lags.get(name, 0.0)) for name, feed in self._feeds.items()}

    def track(self) -> None:
        """Follow each camera's people through the frames that have come. Call it from the thread of `crowd_at`."""
        with self._lock:
            taken = [(feed, feed.take()) for feed in self._feeds.values()]
        for feed, frames in taken:
            feed.track(frames)

    def crowd_at(self, now: float, wall: float) -> Crowd:
        """Everyone in view. Call it from one thread.

        A saturated camera's people are in it, as they are surely there; the camera is not live, as there are more.
        """
        self.track()
        statuses = self.statuses(now)
        live, saturated = (frozenset(name for name in statuses if statuses[name] == s) for s in (LIVE, SATURATED))
        placing = [name for name in statuses if name in live | saturated and name not in self._spreads]
        crowd = self._fusion.join([self._feeds[name].sighting for name in placing], wall)
        for name, spread in self._spreads.items():
            if name in live | saturated:
                crowd = spread.fill(crowd, self._feeds[name].count, self._seen_by(tuple(placing)))
        return replace(crowd, cameras=live, saturated=saturated)

    def _feed(self, camera_id: str) -> Feed:
        if camera_id not in self._feeds:
            raise InputError(f'the venue has no camera "{camera_id[:100]}"')
        return self._feeds[camera_id]


def warm_up() -> None:
    """Compile or load every kernel, so that no real frame waits for that. Two cameras watch two people."""
    floor = shapely.box(0, 0, 4, 4)
    cameras = [Camera.model_validate({"id": name, "covers": floor}) for name in "ab"]
    scene = Scene(Venue.model_validate({"walkable": floor, "cameras": cameras}))
    for time in np.arange(3.0).tolist():
        for camera, ids in zip(cameras, (["1", None], None), strict=True):
            scene.accept(camera.id, Frame(np.array([[1.0, 1.0], [3.0, 3.0]]), ids), time)
        scene.crowd_at(time, time)
