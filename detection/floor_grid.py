"""A square grid on the floor, to be laid over a camera's picture: if it lies flat there, the calibration is right."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from detection.calibration import Calibration
from detection.lens import Points

STEPS = (1, 2, 5, 10, 20, 50, 100)  # m
MOST_LINES = 30  # each way
FARTHEST = 1e5  # pixels from the picture's corner, beyond which nothing is drawn


class FloorGrid:
    def __init__(self, floor: BaseGeometry) -> None:
        low, high = np.reshape(floor.bounds, (2, 2))
        self.step = next((step for step in STEPS if (high - low).max() / step <= MOST_LINES), STEPS[-1])
        xs, ys = (self.step * np.arange(a // self.step, b / self.step) for a, b in zip(low, high, strict=True))
        lines = [[(x, low[1]), (x, high[1])] for x in xs] + [[(low[0], y), (high[0], y)] for y in ys]
        self.lines: np.ndarray = np.asarray(shapely.intersection(shapely.linestrings(lines), floor))

    def in_picture(self, lines: BaseGeometry | np.ndarray, calibration: Calibration) -> list[Points]:
        """The pixels along each line, NaN behind the camera. They are close together, as a lens bends lines."""
        parts = shapely.get_parts(shapely.segmentize(lines, self.step / 8))
        return [calibration.to_pixels(shapely.get_coordinates(part)) for part in parts]
