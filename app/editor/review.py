"""What is to be said of a draft: its problems, what the cameras see of it, and how well one is calibrated.

A draft is mostly unfinished. So an item that is unsound is reported and set aside, and the rest is still reviewed.
"""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from config.camera import Camera
from config.checks import Fault, faults
from config.errors import InputError
from config.loading import schema_faults
from config.saving import Document, confine, unmasked
from config.shapes import polygons
from config.venue import Venue
from detection.calibration import Calibration, calibrate
from detection.floor_grid import FARTHEST, FloorGrid
from detection.lens import Points

Json = dict[str, Any]

MOST_PROBLEMS = 100
GRID_BEYOND = 0.2  # of a view's diagonal: how far past the view its grid goes on
SPOT = re.compile(r"at \((-?[\d.e+-]+), (-?[\d.e+-]+)\)$")


def review(document: Document, current: Document | None, venue_path: Path, shown: int | None = None) -> Json:
    """Problems are placed by their path in `document`. `shown` numbers the camera there whose fit is wanted."""
    venue, found, kept = _sound_part(document)
    try:
        confine(document, current, venue_path)
        unmasked(document, current)
    except InputError as error:
        found.append(((), f"cannot be saved: {error}"))
    fit = None
    if venue is not None:
        for number, camera in zip(kept.get("cameras", ()), venue.cameras, strict=True):
            try:
                calibration = calibrate(camera) if camera.calibration else None
            except InputError as error:
                found.append((("cameras", number), str(error).removeprefix(f'camera "{camera.id}" ')))
                continue
            if calibration and number == shown:
                fit = _fit(calibration, camera.view, venue.floor)
    problems = [{"path": path, "message": message, "at": _spot(message)} for path, message in found[:MOST_PROBLEMS]]
    return {"problems": problems, "coverage": venue and _coverage(venue), "fit": fit}


def sound_camera(document: Document, number: int) -> tuple[Camera, BaseGeometry]:
    """One camera of a draft, and the floor, whatever is wrong with the rest."""
    venue, _, kept = _sound_part(document)
    if venue is None or number not in kept.get("cameras", ()):
        raise InputError("the floor or that camera has a problem: mend it first")
    return venue.cameras[kept["cameras"].index(number)], venue.floor


def _sound_part(document: Document) -> tuple[Venue | None, list[Fault], dict[str, list[int]]]:
    """The venue without its unsound items, all faults, and for each list the numbers of the items that are left."""
    document = {key.lower(): value for key, value in document.items()}
    found: list[Fault] = []
    try:
        venue = Venue.model_validate(document)
    except ValidationError as error:
        found = list(schema_faults(error))
    unsound = defaultdict[str | int, set[str | int]](set)
    for path, _ in found:
        if len(path) > 1:
            unsound[path[0]].add(path[1])
    lists = {key: items for key, items in document.items() if isinstance(items, list) and key != "walkable"}
    kept = {key: [n for n in range(len(items)) if n not in unsound[key]] for key, items in lists.items()}
    try:
        if found:
            venue = Venue.model_validate(document | {key: [lists[key][n] for n in kept[key]] for key in lists})
    except ValidationError:
        return None, found, kept

    gone = [lists[key][n] for key in lists for n in unsound[key] if isinstance(n, int)]
    names = tuple(f'names "{item.get("id")}"' for item in gone if isinstance(item, dict))
    for path, message in faults(venue):
        if message.startswith(names) or (not path and (unsound["exits"] or unsound["attractions"])):
            continue  # only for want of what was set aside
        if len(path) > 1 and isinstance(path[1], int):
            path = (path[0], kept[str(path[0])][path[1]], *path[2:])
        found.append((path, message))
    return None if any(path == ("walkable",) for path, _ in found) else venue, found, kept


def _spot(message: str) -> list[float] | None:
    return [float(found[1]), float(found[2])] if (found := SPOT.search(message)) else None


def _coverage(venue: Venue) -> Json:
    views = np.array([camera.view for camera in venue.cameras], object)
    first, second = shapely.STRtree(views).query(views, "intersects")
    twice = shapely.intersection(views[first[first < second]], views[second[first < second]])
    seen = venue.seen_by([camera.id for camera in venue.cameras])
    blind, overlap = (
        MultiPolygon(polygons(part)) for part in (venue.floor - seen, venue.floor & shapely.union_all(twice))
    )
    floors = {zone.id: venue.floor_in(zone.area) for zone in venue.watched}
    return {
        "area": venue.floor.area,
        "blind": {"area": blind.area, "shape": shapely.to_wkt(blind, 3)},
        "overlap": {"area": overlap.area, "shape": shapely.to_wkt(overlap, 3)},
        "zones": [{"id": name, "seen": (area & seen).area / area.area} for name, area in floors.items() if area.area],
    }


def _fit(calibration: Calibration, view: BaseGeometry, floor: BaseGeometry) -> Json | None:
    """Errors in metres, and lines in the calibration's pixels."""
    if not (seen := view & floor).area:
        return None
    near = seen.buffer(GRID_BEYOND * float(np.hypot(*np.ptp(np.reshape(seen.bounds, (2, 2)), axis=0))))
    grid = FloorGrid(floor & near)
    lines = {"grid": grid.lines, "view": MultiPolygon(polygons(seen)).boundary, "walls": floor.boundary & near}
    return {
        "error": calibration.error,
        "errors": calibration.errors.tolist(),
        "step": grid.step,
        **{name: _runs(grid.in_picture(shapes, calibration)) for name, shapes in lines.items()},
    }


def _runs(lines: list[Points]) -> list[list[list[float]]]:
    """The stretches of each line that can be drawn."""
    runs = []
    for line in lines:
        breaks = [-1, *np.flatnonzero(~(np.abs(line) < FARTHEST).all(1)), len(line)]
        runs += [line[start + 1 : end].round(1).tolist() for start, end in pairwise(breaks) if end - start > 2]
    return runs
