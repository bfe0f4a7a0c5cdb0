"""A made-up event for the live benchmark: a venue, a crowd that walks in it, and its cameras' frames.

The crowd fills a square with pillars, and walks to the exits and stalls. Its zones' limits are out of reach, so that
all alerts come from a wing beside it, which has one more camera. There a surge heads through an automatic gate for a
narrow door, and in a row of booths one group after another closes up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely import box

from config.venue import Venue
from prediction.simulation import Simulation
from prediction.site import Site

OVERLAP = 2.0  # m between neighbouring views
JITTER = 0.05  # m along each axis
LATE = 0.4  # s by which every seventh camera's frames are delayed
MISSED = 0.02  # of the detections, where there are no ids
SPARE = 1.04  # so that the crowd is still about its size once some have left
SURGE_AT, SURGE = 9.0, 4.0  # s, people/s
KNOTS = {f"booth{n}": 9.0 + 3.3 * n for n in range(6)}  # s at which each group closes up
KNOT = 0.4 * np.mgrid[-2:3, -2:3].reshape(2, -1).T
WING = "wing"


@dataclass(frozen=True)
class Size:
    people: int
    width: int  # m
    depth: int
    cameras: tuple[int, int]  # across, and deep
    rate: int  # frames/s
    targets: int


SIZES = {
    size.people: size
    for size in (
        Size(1_000, 50, 12, (5, 1), 5, 8),
        Size(10_000, 100, 60, (10, 5), 5, 8),
        Size(5_000, 125, 32, (10, 2), 2, 20),
        Size(50_000, 250, 160, (20, 10), 2, 20),
    )
}


class Event:
    def __init__(self, size: Size, seconds: int, leaving: bool = False) -> None:
        """Everyone makes for a random target, which is the dearest to forecast; or, `leaving`, for the nearest exit."""
        self.size, self.seconds, self._leaving = size, seconds, leaving
        self._wing = size.width + 4  # its west wall
        self._booths = {name: np.array([self._wing + 3 + 5 * n, 13]) for n, name in enumerate(KNOTS)}
        self.document = self._document()
        self.venue = Venue.model_validate(self.document)

    @cached_property
    def site(self) -> Site:
        return Site(self.venue)

    def frames(self, ids: bool) -> list[tuple[float, str, bytes]]:
        """When each frame is sent, its camera and its JSON, in order. The cameras take turns, evenly spaced."""
        random, frames, cameras = np.random.default_rng(2), [], self.venue.cameras
        person = '{"id":"%d","x":%.2f,"y":%.2f},' if ids else '{"x":%.2f,"y":%.2f},'
        for step, (before, after) in enumerate(zip(self._walk, self._walk[1:], strict=False)):
            by_x = np.argsort(before[:, 0])
            x = before[by_x, 0]
            for number, camera in enumerate(cameras):
                part, (left, bottom, right, top) = number / len(cameras), camera.view.bounds
                tracks = by_x[slice(*np.searchsorted(x, (left - 2, right + 2)))]
                xy = before[tracks] + part * (after[tracks] - before[tracks])
                seen = (xy[:, 0] >= left) & (xy[:, 0] <= right) & (xy[:, 1] >= bottom) & (xy[:, 1] <= top)
                rows = random.permutation(np.flatnonzero(seen))
                rows = rows if ids else rows[random.random(len(rows)) >= MISSED]
                xy = xy[rows] + random.normal(0, JITTER, (len(rows), 2))
                columns = np.column_stack([tracks[rows], xy]) if ids else xy
                people, time = person * len(rows) % tuple(columns.ravel().tolist()), (step + part) / self.size.rate
                payload = f'{{"time":{time:.3f},"people":[{people[:-1]}]}}'.encode()
                frames.append((time + LATE * (number % 7 == 3 and camera.id != WING), camera.id, payload))
        return sorted(frame for frame in frames if frame[0] < self.seconds)

    def knot_seen(self, booth: str) -> float:
        """The time of the first frame that shows the group closed up."""
        return (np.ceil(KNOTS[booth] * self.size.rate) - 1 / len(self.venue.cameras)) / self.size.rate

    @cached_property
    def _walk(self) -> list[np.ndarray]:
        """Everyone's position at each step of the cameras' rate; NaN while they are not there."""
        size, random, simulation = self.size, np.random.default_rng(1), Simulation(self.site)
        spots = self.site.grid.xy[self.site.grid.walkable]
        crowd = random.choice(spots[spots[:, 0] < size.width], round(SPARE * size.people), replace=False)
        targets = random.choice([target.id for target in self.venue.targets if WING not in target.id], len(crowd))
        simulation.add(crowd, None if self._leaving else targets)
        starts = np.arange(SURGE_AT, self.seconds, 1 / SURGE)
        surge = random.uniform((self._wing, 0.5), (self._wing + 1, 5.5), (len(starts), 2))
        simulation.add(surge, [WING] * len(starts), starts=starts)
        walk = []
        for step in range(self.seconds * size.rate + 1):
            now, xy = simulation.crowd(), np.full((simulation.people, 2), np.nan)
            xy[now.tracks] = now.xy
            knots = [at + KNOT * (1 if step >= KNOTS[name] * size.rate else 2) for name, at in self._booths.items()]
            walk.append(np.concatenate([xy, *knots]))
            simulation.advance(1 / size.rate)
        return walk

    def _in_wing(self, left: float, bottom: float, right: float, top: float) -> shapely.Polygon:
        return box(self._wing + left, bottom, self._wing + right, top)

    def _document(self) -> dict[str, Any]:
        size, wing = self.size, self._in_wing
        width, depth, (across, deep) = size.width, size.depth, size.cameras
        square = box(0, 0, width, depth)
        pillars = [box(x - 1, y - 1, x + 1, y + 1) for x in range(20, width, 20) for y in range(15, depth - 5, 15)]
        passage = shapely.union_all([wing(0, 0, 44, 8), wing(44, 3.6, 45, 4.4), wing(45, 0, 48, 8)])
        places = np.linspace(0, width, size.targets // 2 + 1)[:-1] + width / size.targets  # the wing has two targets
        exits = [box(x - 2, y, x + 2, y + 1) for x, y in zip(places, [0, depth - 1] * len(places), strict=False)]
        stalls = [box(x - 2, y - 2, x + 2, y + 2) for x, y in zip(places[2:], [0.62 * depth, 0.38 * depth] * 9)]  # noqa: B905

        def tiles(columns: int, rows: int, margin: float) -> dict[str, str]:
            w, d = width / columns, depth / rows
            boxes = {f"{i}-{j}": box(i * w, j * d, i * w + w, j * d + d) for i in range(columns) for j in range(rows)}
            return {name: (tile.buffer(margin, join_style="mitre") & square).wkt for name, tile in boxes.items()}

        blocks = tiles(across // 2, max(deep // 2, 1), 0)
        return {
            "id": "event",
            "walkable": shapely.union_all([square, passage, wing(0, 10, 34, 16)]).wkt,
            "obstacles": [pillar.wkt for pillar in pillars],
            "exits": [{"id": f"exit{n}", "area": area.wkt} for n, area in enumerate(exits)]
            + [{"id": WING, "area": wing(47, 0, 48, 8).wkt}, {"id": f"{WING}2", "area": wing(33, 10, 34, 16).wkt}],
            "entrances": [{"id": f"door{y}", "area": wing(0, y, 1, y + 6).wkt} for y in (0, 10)],
            "attractions": [{"id": f"stall{n}", "area": area.wkt, "dwell": 30} for n, area in enumerate(stalls)],
            "zones": [{"id": f"block{name}", "area": area, "warning": 20} for name, area in blocks.items()]
            + [{"id": "door", "area": wing(38, 0, 44, 8).wkt, "warning": 2.5, "critical": 3}]
            + [{"id": "yard", "area": wing(0, 0, 38, 8).wkt, "warning": 20}]
            + [
                {"id": name, "area": shapely.Point(at).buffer(2).envelope.wkt, "warning": 3, "critical": 20}
                for name, at in self._booths.items()
            ],
            "gates": [
                {"id": "entry", "line": [[self._wing + 36, 0], [self._wing + 36, 8]]}
                | {"automatic": True, "escape_route": False}
            ],
            "cameras": [{"id": name, "covers": area} for name, area in tiles(across, deep, OVERLAP / 2).items()]
            + [{"id": WING, "covers": wing(0, 0, 48, 16).wkt}],
        }
