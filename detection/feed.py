"""One live camera: its frames in order, its clock, its health and its tracks."""

from collections import deque
from dataclasses import replace
from typing import TypedDict, cast

import numpy as np
import shapely

from config.camera import Camera
from config.errors import InputError
from config.venue import Venue
from detection.calibration import calibrate
from detection.clock import CameraClock
from detection.crowd import Crowd
from detection.frame import Frame
from detection.id_tracker import IdTracker
from detection.losses import Losses
from detection.matching import find
from detection.sighting import Sighting
from detection.tracker import Tracker, staying_area

LIVE, SATURATED = "live", "saturated"
SILENCE = 3.0  # s without a frame
USUAL_INTERVALS = {"axis": 2.0, "count": 10.0, "turnstile": 10.0}  # s between the messages of an idle sender
INTERVALS = 2.25  # of silence, so that one message may be lost
LATE = 10.0  # s of delay, after which a frame no longer shows the floor as it is
NOTABLE = 1.0  # s by which a clock must be off to be reported; a delay, half that
SHORTEST_STEP = 0.09  # s between the frames that are tracked; a faster camera adds work and no knowledge
BACKLOG = 4  # frames
COUNTING = ("ok", SATURATED)

Waiting = tuple[float, float, Frame]  # the camera's steady time; the server's, less the frame's own delay


class Report(TypedDict, total=False):
    """What there is to say of a camera beside its status; nothing, if all is well. Counts are since the start."""

    fault: str  # why its source gives no frames
    clock: float  # s by which its newest frame's time was ahead of the server's clock on arrival
    delay: float  # s by which its frames come later than they can, or than those of the cameras beside it
    overtaken: int  # frames
    repeated: int  # frames
    reused_ids: int
    refusal: str  # why the last message to be refused was
    refused_at: float  # Unix time


def silence(camera: Camera) -> float:
    """The seconds without a frame after which a camera is silent."""
    interval = camera.sender and (camera.sender.interval or USUAL_INTERVALS.get(camera.sender.format))
    return max(SILENCE, INTERVALS * (interval or 0))


class Feed:
    """`accept`, `take`, `status` and `report` need one lock between them; `track` needs none, from one thread."""

    def __init__(self, venue: Venue, camera: Camera) -> None:
        self.id = camera.id
        self.sighting = Sighting(camera.id, camera.view)
        self.count = 0  # of a sender that only counts
        self.refusal: tuple[str, float] | None = None
        self.fault: str | None = None
        self._silence = silence(camera)
        self._heard = -np.inf  # when anything came, even a repeat
        self._calibration = calibrate(camera) if camera.calibration else None
        self._masks = shapely.union_all(camera.masks)
        self._newest, self._clock = Frame(), CameraClock()
        self._overtaken = self._repeated = 0
        self._waiting: deque[Waiting] = deque(maxlen=BACKLOG)
        self._tracker, self._by_id = Tracker(staying_area(venue, camera.view)), IdTracker()
        self._losses = Losses(venue, camera.view)

    def inherit(self, old: "Feed") -> None:
        """All that the camera has shown, under its new settings."""
        self.count, self.refusal, self.fault, self._heard = old.count, old.refusal, old.fault, old._heard
        self._newest, self._clock, self._waiting, self._by_id = old._newest, old._clock, old._waiting, old._by_id
        self._overtaken, self._repeated = old._overtaken, old._repeated
        self.sighting.time, self.sighting.crowd, self.sighting.past = (
            old.sighting.time,
            old.sighting.crowd,
            old.sighting.past,
        )
        self._tracker.inherit(old._tracker)
        self._losses.inherit(old._losses)

    @property
    def arrived(self) -> float:
        return self._clock.arrived

    def on_floor(self, frame: Frame) -> Frame:
        """The frame with its boxes turned into positions. One above the horizon or in a mask is nobody on the floor."""
        if frame.boxes is None:
            return frame
        if self._calibration is None:
            raise InputError(f'camera "{self.id}" sent boxes, but has no "calibration" to place them on the floor')
        xy = np.where(np.isnan(frame.xy), self._calibration.locate(frame.boxes), frame.xy)
        masked = shapely.contains_xy(self._masks, *(frame.boxes[:, :2] + frame.boxes[:, 2:]).T / 2)
        rows = np.flatnonzero(np.isfinite(xy[:, 0]) & ~masked)
        return replace(frame, xy=xy[rows], ids=frame.ids and [frame.ids[row] for row in rows], boxes=None)

    def accept(self, frame: Frame, now: float) -> None:
        last, clock, self._heard, self.fault = self._newest, self._clock, now, None
        if clock.is_overtaken(frame.time, now):
            self._overtaken += 1
            return
        same = (frame.time, frame.status, frame.count) == (last.time, last.status, last.count)
        if frame.time is not None and same and np.array_equal(frame.xy, last.xy):
            self._repeated += 1  # it shows nothing of the floor now
            return
        self._newest, self.count = frame, frame.count or 0
        clock.advance(frame.time, now)
        if len(self._waiting) > 1 and self._waiting[-1][0] - self._waiting[-2][0] < SHORTEST_STEP:
            self._waiting.pop()
        self._waiting.append((clock.time, clock.arrived - clock.delay, frame))

    def status(self, now: float) -> str:
        if now - self._clock.arrived > self._silence:
            repeating = now - self._heard <= self._silence and self._heard - self._clock.arrived >= self._silence / 2
            return "frozen" if repeating else "silent"
        if self._newest.status not in COUNTING:
            return self._newest.status
        if self._clock.delay > LATE:
            return "late"
        return SATURATED if self._newest.status == SATURATED or self._losses.hiding else LIVE

    def report(self, now: float, wall: float, lag: float) -> Report:
        clock = self._clock
        ahead = 0.0 if clock.stamp is None else clock.stamp - (clock.arrived + wall - now)
        delay = clock.delay + lag
        report = {
            "fault": self.fault,
            "clock": abs(ahead) >= NOTABLE and round(ahead, 1),
            "delay": delay >= NOTABLE / 2 and round(delay, 1),
            "overtaken": self._overtaken,
            "repeated": self._repeated,
            "reused_ids": self._by_id.reused,
            "refusal": self.refusal and self.refusal[0],
            "refused_at": self.refusal and round(self.refusal[1] + wall - now, 1),
        }
        return cast(Report, {key: value for key, value in report.items() if value})

    def take(self) -> list[Waiting]:
        frames = list(self._waiting)
        self._waiting.clear()
        return frames

    def track(self, frames: list[Waiting]) -> None:
        """Bring `sighting` up to the newest frame, under track numbers of this camera's own."""
        for clock, taken, frame in frames:
            if frame.status in COUNTING:
                self.sighting.renew(taken, self._follow(clock, frame))
                self._losses.update(self.sighting.crowd)

    def _follow(self, clock: float, frame: Frame) -> Crowd:
        if not frame.ids and self._by_id.is_idle:
            without = self._tracker.update(clock, frame.xy)
            return Crowd(clock, 2 * without.tracks + 1, without.xy, without.velocity)
        # An id that several people share, such as a maker's mark for "untracked", is no id.
        ids = np.fromiter(map(hash, frame.ids or [None] * len(frame)), np.int64, len(frame))
        ordered = np.sort(ids)
        named = (find(ordered[1:][ordered[1:] == ordered[:-1]], ids) < 0) & (ids != hash(None))
        if named.all() and len(frame):  # whoever the tracker still waits for has been given an id
            self._tracker.forget()
            with_id = self._by_id.update(clock, ids, frame.xy)
            return Crowd(clock, 2 * with_id.tracks, with_id.xy, with_id.velocity)
        with_id = self._by_id.update(clock, ids[named], frame.xy[named])
        without = self._tracker.update(clock, frame.xy[~named])
        tracks = np.concatenate([2 * with_id.tracks, 2 * without.tracks + 1])
        order = np.argsort(tracks, kind="stable")
        xy, velocity = np.concatenate([with_id.xy, without.xy]), np.concatenate([with_id.velocity, without.velocity])
        return Crowd(clock, tracks[order], xy[order], velocity[order])
