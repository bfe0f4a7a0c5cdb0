"""What one camera sees, and has seen in the last few seconds."""

from collections import deque

import numpy as np
from shapely.geometry.base import BaseGeometry

from detection.crowd import Crowd

LONGEST_LAG = 2.5  # s by which one camera's frames may be older than another's, and still be lined up


class Sighting:
    """Times are those at which the frames came, on the server's monotonic clock."""

    def __init__(self, camera: str, view: BaseGeometry) -> None:
        self.camera, self.view = camera, view
        self.crowd = Crowd(0.0, np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)))
        self.time = -np.inf
        self.past: deque[tuple[float, Crowd]] = deque(maxlen=40)  # oldest first, up to the present crowd

    def renew(self, time: float, crowd: Crowd) -> None:
        self.time, self.crowd = time, crowd
        self.past.append((time, crowd))
        while time - self.past[0][0] > LONGEST_LAG + 0.2:
            self.past.popleft()

    def back_to(self, time: float) -> list[tuple[float, Crowd]]:
        """The present crowd, then the earlier ones, as far as the first that is no later than this time."""
        crowds = [(self.time, self.crowd)]
        while crowds[-1][0] > time and len(crowds) < len(self.past):
            crowds.append(self.past[-1 - len(crowds)])
        return crowds
