"""Tracks for detections that come with ids of their own."""

from collections import deque

import numpy as np

from config.jit import kernel
from detection.crowd import Crowd
from detection.packing import Floats, Ints, Packed, pack

LONGEST_GAP = 3.0  # s that an id may be missing and still be the same person
FARTHEST_JUMP = 3.0  # m beyond what a runner covers; after a longer one the id has passed to someone else
RUNNING = 6.0  # m/s
VELOCITY_SPAN = 1.05  # s: a second, and room for uneven frames
HISTORY_STEP = 0.09  # s between the frames that are kept for velocities


class IdTracker:
    """The crowd is exactly the frame's detections. Tracks are numbered from 0, in the order that they first come."""

    def __init__(self) -> None:
        self.track_count = 0
        self.reused = 0  # ids that have jumped to someone else
        self.ids = np.empty(0, np.int64)  # of the last crowd, in its order
        self._time = -np.inf
        self._known = np.empty((0, 2), np.int64)  # ascending ids, each with its track
        self._last = np.empty((0, 3))  # the last position of each, and its time
        self._history: deque[Crowd] = deque()

    @property
    def is_idle(self) -> bool:
        """Whether it waits for nobody."""
        return not len(self._known)

    def update(self, time: float, ids: Ints, xy: Floats) -> Crowd:
        """Take the next frame. Times rise, and no id comes twice in a frame."""
        ids, xy = np.ascontiguousarray(ids), np.ascontiguousarray(xy, float)
        self._known, self._last, tracks, velocity, self.track_count, reused = _recognise(
            self._known, self._last, ids, ids.argsort(), xy, float(time), self._time, self.track_count
        )
        order = tracks.argsort()
        self._time, self.ids, self.reused = float(time), ids[order], self.reused + reused
        return self._over_a_second(Crowd(time, tracks[order], xy.take(order, 0), velocity.take(order, 0)))

    def _over_a_second(self, crowd: Crowd) -> Crowd:
        """Measure each velocity from the oldest position of the last second, where there is one."""
        while self._history and crowd.time - self._history[0].time > VELOCITY_SPAN:
            self._history.popleft()
        past = pack([(then.time, then) for then in self._history])
        _measure(crowd.tracks, crowd.xy, crowd.velocity, float(crowd.time), past)
        if not self._history or crowd.time - self._history[-1].time >= HISTORY_STEP:
            self._history.append(crowd)
        return crowd


@kernel
def _recognise(
    known: Ints, last: Floats, ids: Ints, order: Ints, xy: Floats, time: float, before: float, count: int
) -> tuple[Ints, Floats, Ints, Floats, int, int]:
    """Merge the frame's ids, taken in ascending `order`, into those that were known at the frame `before`.

    Returns what is known now; each detection's track and velocity; the count of tracks; and how many ids jumped.
    """
    size, old, new, reused = 0, 0, 0, 0
    merged, places = np.empty((len(known) + len(ids), 2), np.int64), np.empty((len(known) + len(ids), 3))
    rows, tracks, velocity = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64), np.empty((len(ids), 2))
    while old < len(known) or new < len(ids):
        awaited = old < len(known) and (last[old, 2] == before or time - last[old, 2] <= LONGEST_GAP)
        if old < len(known) and (new == len(ids) or known[old, 0] < ids[order[new]]):
            merged[size, 0], merged[size, 1] = known[old, 0], known[old, 1]
            places[size, 0], places[size, 1], places[size, 2] = last[old, 0], last[old, 1], last[old, 2]
            size, old = size + awaited, old + 1
            continue
        n, track = order[new], -1
        velocity[n, 0] = velocity[n, 1] = np.nan
        if old < len(known) and known[old, 0] == ids[n]:
            dx, dy, gap = xy[n, 0] - last[old, 0], xy[n, 1] - last[old, 1], time - last[old, 2]
            if awaited and np.sqrt(dx * dx + dy * dy) <= FARTHEST_JUMP + RUNNING * gap:
                track, velocity[n, 0], velocity[n, 1] = known[old, 1], dx / gap, dy / gap
            reused += awaited and track < 0
            old += 1
        merged[size, 0], merged[size, 1], rows[n] = ids[n], track, size
        places[size, 0], places[size, 1], places[size, 2] = xy[n, 0], xy[n, 1], time
        size, new = size + 1, new + 1
    for n in range(len(ids)):
        if merged[rows[n], 1] < 0:
            merged[rows[n], 1], count = count, count + 1
        tracks[n] = merged[rows[n], 1]
    return merged[:size], places[:size], tracks, velocity, count, reused


@kernel
def _measure(tracks: Ints, xy: Floats, velocity: Floats, time: float, past: Packed) -> None:
    """Both these tracks and those of each past frame ascend, so one cursor for each frame finds them all."""
    cursors = past.starts.copy()
    for n in range(len(tracks)):
        for frame in range(len(past.times) if np.isfinite(velocity[n, 0]) else 0):
            while cursors[frame] < past.starts[frame + 1] and past.tracks[cursors[frame]] < tracks[n]:
                cursors[frame] += 1
            then = cursors[frame]
            if then < past.starts[frame + 1] and past.tracks[then] == tracks[n]:
                for axis in range(2):
                    velocity[n, axis] = (xy[n, axis] - past.xy[then, axis]) / (time - past.times[frame])
                break
        if velocity[n, 0] ** 2 + velocity[n, 1] ** 2 > (2 * RUNNING) ** 2:  # a glitch, or frames sent in a burst
            velocity[n, 0] = velocity[n, 1] = np.nan
