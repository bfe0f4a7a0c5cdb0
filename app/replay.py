"""Playing a tracks file at a server, as its camera would have sent it."""

import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from app.allowance import MOST_MESSAGES
from app.clients import Sender, Unreachable
from detection.frame import Frame
from detection.tracks_file import Tracks

HEARTBEAT = 0.8  # s: the longest that a camera stays quiet
SHORTEST_STEP = 1.5 / MOST_MESSAGES  # s
LONGEST_FRAME = 3.0  # s of the file that a frame lasts; a longer gap means that nobody was there


def schedule(tracks: Tracks, view: BaseGeometry | None, speed: float) -> Iterator[tuple[float, Frame]]:
    """Each frame, cut to `view`, with the seconds from the start at which it is due. Gaps are filled,
    and frames that would come faster than a server takes them are left out."""
    due, shown, frame = 0.0, 0.0, Frame()
    for moment, ids, xy in tracks.frames():
        start = (moment - tracks.times[0]) / speed
        if moment > tracks.times[0] and start - due < SHORTEST_STEP:
            continue
        while start - due > HEARTBEAT:
            due += min(HEARTBEAT, (start - due) / 2)
            yield due, frame if (due - shown) * speed <= LONGEST_FRAME else Frame()
        rows = np.arange(len(xy)) if view is None else np.flatnonzero(shapely.intersects_xy(view, *xy.T))
        due, shown, frame = start, start, Frame(xy[rows], None if ids is None else [ids[row] for row in rows])
        yield due, frame


def play(frames: Iterable[tuple[float, Frame]], sender: Sender) -> tuple[int, int]:
    """Send each frame when it is due, under the time now. Returns how many were sent and how many were lost.

    A server that cannot be reached at the start is an error. One that goes away later is waited for.
    """
    start, wall = time.monotonic(), time.time()
    sent, lost, away = 0, 0, False
    for due, frame in frames:
        time.sleep(max(start + due - time.monotonic(), 0))
        try:
            sender.send(replace(frame, time=wall + due))
            sent, away = sent + 1, False
        except Unreachable as error:
            if not sent:
                raise
            if not away:
                print(f"{error}; frames are lost until it is back", file=sys.stderr)
            lost, away = lost + 1, True
    return sent, lost
