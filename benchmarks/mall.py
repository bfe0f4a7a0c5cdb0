"""A generated venue of any size, and tracks in it: a mall set askew, with rows of kiosks and a flight of steps."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from ruamel.yaml import YAML
from shapely import affinity, box

from detection.tracks_file import TracksWriter

ASKEW = 20  # degrees
AISLE, KIOSK = 8, 2  # m deep, in turn
RATE = 2  # frames/s


@dataclass(frozen=True)
class Mall:
    area: int = 4_000  # m2
    zones: int = 10
    cameras: int = 4
    people: int = 1_000
    seconds: int = 10  # of its tracks
    ids: bool = True

    @property
    def aisles(self) -> int:
        return round(math.sqrt(self.area / 1.6) / (AISLE + KIOSK))

    @property
    def size(self) -> tuple[float, float]:
        depth = self.aisles * (AISLE + KIOSK)
        return self.area / depth, depth

    def document(self) -> dict[str, Any]:
        (width, depth), random = self.size, np.random.default_rng(1)
        rows = range(AISLE, round(depth) - KIOSK, AISLE + KIOSK)
        kiosks = [box(x, y, x + random.uniform(3, 7), y + KIOSK) for y in rows for x in range(6, int(width) - 12, 11)]
        ends = [(x, y * depth) for x in (0.1, width - 1.1) for y in (0.1, 0.5, 0.8)]
        flight = {"id": "steps", "area": _wkt(box(width - 9, 0.5, width - 5, 4.5))}
        return {
            "id": "mall",
            "walkable": _wkt(box(0, 0, width, depth)),
            "obstacles": [_wkt(kiosk) for kiosk in kiosks],
            "stairs": [flight | {"top": _turned([(width - 5, 2.5)])[0].tolist()}],
            "exits": [{"id": f"exit{n}", "area": _wkt(box(x, y, x + 1, y + 3))} for n, (x, y) in enumerate(ends)],
            "zones": [{"id": f"zone{n}", "area": tile} for n, tile in enumerate(self._tiles(self.zones, 0))],
            "cameras": [{"id": f"camera{n}", "covers": tile} for n, tile in enumerate(self._tiles(self.cameras, 0.5))],
        }

    def positions(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Everyone's id and place. They walk along the aisles, and a new one comes in as one leaves."""
        random, count = np.random.default_rng(2), self.people
        y = random.integers(self.aisles, size=count) * (AISLE + KIOSK) + random.uniform(0.3, AISLE - 0.3, count)
        laps, x = np.divmod(
            random.uniform(0, self.size[0], count) + random.normal(1.1, 0.1, count) * time, self.size[0]
        )
        return np.arange(count) + count * laps.astype(int), _turned(np.column_stack([x, y]))

    def write(self, folder: Path) -> None:
        """venue.yaml, tracks.csv and people.csv."""
        folder.mkdir(parents=True, exist_ok=True)
        YAML(typ="safe").dump(self.document(), folder / "venue.yaml")
        np.savetxt(folder / "people.csv", self.positions(0)[1], "%.2f", ",", header="x,y", comments="")
        with TracksWriter(folder / "tracks.csv") as writer:
            for time in np.arange(self.seconds * RATE + 1) / RATE:
                ids, xy = self.positions(time)
                writer.write(time, ids if self.ids else [""] * len(xy), xy)

    def _tiles(self, count: int, margin: float) -> list[str]:
        """None is shallower than an aisle, so none lies wholly in a kiosk."""
        width, depth = self.size
        bands = max(n for n in range(1, min(self.aisles, math.isqrt(count)) + 1) if count % n == 0)
        xs, ys = np.linspace(0, width, count // bands + 1), np.linspace(0, depth, bands + 1)
        tiles = [box(xs[i], ys[j], xs[i + 1], ys[j + 1]) for i in range(len(xs) - 1) for j in range(bands)]
        return [_wkt(tile.buffer(margin, join_style="mitre")) for tile in tiles]


def _wkt(shape: shapely.Geometry) -> str:
    return shapely.to_wkt(affinity.rotate(shape, ASKEW, origin=(0, 0)), rounding_precision=3)


def _turned(xy: Any) -> np.ndarray:
    cos, sin = math.cos(math.radians(ASKEW)), math.sin(math.radians(ASKEW))
    return np.asarray(xy) @ np.array([[cos, sin], [-sin, cos]])
