"""Areas as kernels see them. Shapely takes several times as long for each point, and cannot be called from one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from config.jit import kernel, part
from config.shapes import polygons

MOST_BANDS = 256


class Outlines(NamedTuple):
    """Each area is cut into level bands, so that a point is held against only the edges at its own height."""

    boxes: NDArray[np.float64]  # (area, 4): its least x and y, and its greatest
    bands: NDArray[np.int64]  # (area, 2): the number of its first band, and how many it has
    starts: NDArray[np.int64]  # band n has the edges starts[n]:starts[n + 1]
    edges: NDArray[np.float64]  # (n, 4): x and y of one end, then of the other

    def chosen(self, areas: NDArray[np.int64]) -> "Outlines":
        return self._replace(boxes=self.boxes[areas], bands=self.bands[areas])


def outlines(areas: Sequence[BaseGeometry]) -> Outlines:
    boxes, counts = np.full((len(areas), 4), np.nan), np.zeros(len(areas), np.int64)
    edges, sizes = [np.empty((0, 4))], [np.zeros(1, np.int64)]
    for number, area in enumerate(areas):
        points, rings = shapely.get_coordinates(shapely.get_rings(np.array(polygons(area), object)), return_index=True)
        if not len(points):
            continue
        own = np.hstack([points[:-1], points[1:]])[rings[:-1] == rings[1:]]
        boxes[number], counts[number] = (*points.min(0), *points.max(0)), min(len(own) // 5 + 1, MOST_BANDS)
        low, high = _band(np.sort(own[:, 1::2]).T, boxes[number, 1], boxes[number, 3], counts[number]).astype(int)
        band, edge = np.nonzero((low <= (levels := np.arange(counts[number])[:, None])) & (levels <= high))
        edges.append(own[edge])
        sizes.append(np.bincount(band, minlength=counts[number]))
    bands = np.column_stack([counts.cumsum() - counts, counts])
    return Outlines(boxes, bands, np.concatenate(sizes).cumsum(), np.concatenate(edges))


@kernel
def covered(areas: Outlines, number: int, xy: NDArray[np.floating[Any]]) -> NDArray[np.bool_]:
    """Which of the points are in this area or on its outline."""
    inside = np.empty(len(xy), np.bool_)
    for n in range(len(xy)):
        inside[n] = covers(areas, number, xy[n, 0], xy[n, 1])
    return inside


@part
def covers(areas: Outlines, number: int, x: float, y: float) -> bool:
    """The same for one point. A ray from inside crosses an odd number of edges."""
    if not within(areas.boxes, number, x, y):
        return False
    band = areas.bands[number, 0] + int(
        _band(y, areas.boxes[number, 1], areas.boxes[number, 3], areas.bands[number, 1])
    )
    inside = False
    for n in range(areas.starts[band], areas.starts[band + 1]):
        x0, y0, x1, y1 = areas.edges[n, 0] - x, areas.edges[n, 1] - y, areas.edges[n, 2] - x, areas.edges[n, 3] - y
        turn = x0 * y1 - x1 * y0
        if turn == 0 and x0 * x1 + y0 * y1 <= 0:
            return True
        inside ^= ((y0 > 0) != (y1 > 0)) & ((turn > 0) == (y1 > 0))
    return inside


@part
def within(boxes: NDArray[np.float64], number: int, x: float, y: float) -> bool:
    return bool((x >= boxes[number, 0]) & (x <= boxes[number, 2]) & (y >= boxes[number, 1]) & (y <= boxes[number, 3]))


@part
def _band(y: Any, bottom: float, top: float, count: int) -> Any:
    """From 0 to just under `count`, for heights from the bottom to the top."""
    return (y - bottom) / (top - bottom) * (count - 0.001)
