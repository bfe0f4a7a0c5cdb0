"""The JSON that the API serves. Each field is named here, so nothing else in the venue file can leak."""

import base64
import hashlib
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from config.shapes import polygons
from config.timetable import Event
from config.venue import Venue
from control.controller import Controller
from control.faults import Sight
from control.states import Device, Moment
from detection.crowd import Crowd
from prediction.results import Forecast
from prediction.scorecard import LEADS

Json = dict[str, Any]

MOST_DOTS = 2000  # people sent to a page
MOST_PATHS = 150
PATH_POINTS = 21
SUMMARY_POINTS = 21
MOST_PIXELS = 100_000  # over all the map's leads
DENSITY_STEP = 0.05  # persons/m2 for each unit of a map's byte


def venue_view(venue: Venue) -> Json:
    def items(things: Any, *keys: str) -> list[Json]:
        return [{"id": it.id, "area": _area(it.area)} | {key: getattr(it, key) for key in keys} for it in things]

    gate_keys = ("id", "passes", "normal", "can_meter", "escape_route", "automatic")
    return {
        "id": venue.id,
        "name": venue.name or venue.id,
        "version": venue_version(venue),
        "bounds": venue.walkable.bounds,
        "horizon": venue.forecast.horizon,
        "walkable": _area(venue.walkable),
        "floor": _area(venue.floor),
        "obstacles": [_area(obstacle) for obstacle in venue.obstacles],
        "stairs": [
            item | {"corners": flight.corners.round(3).tolist()}
            for flight, item in zip(venue.stairs, items(venue.stairs, "kind", "runs"), strict=True)
        ],
        "exits": items(venue.exits, "emergency_only"),
        "attractions": items(venue.attractions),
        "entrances": items(venue.entrances),
        "zones": items(venue.watched, "kind", "warning", "critical"),
        "gates": [
            {key: getattr(gate, key) for key in gate_keys}
            | {"line": _points(gate.line), "max_rate": round(venue.gate_rate(gate), 2)}
            for gate in venue.gates
        ],
        "signs": items(venue.signs, "routes", "automatic"),
        "cameras": [{"id": camera.id, "area": _area(camera.view)} for camera in venue.cameras],
    }


def venue_version(venue: Venue) -> str:
    """Any setting changes it, but for cameras' sources, which may hold passwords."""
    content = venue.model_dump_json(exclude={"cameras": {"__all__": {"source"}}})
    return hashlib.sha256(content.encode()).hexdigest()[:12]


def state_view(controller: Controller, sight: Sight, ready: bool, now: Moment) -> Json:
    devices = controller.rules.devices
    return {
        "time": now.wall,
        "people": sight.reading.people,
        "outside": sight.reading.outside,
        "emergency": controller.emergency is not None,
        "paused": controller.paused is not None,
        "panel": controller.panel is not None,
        "rehearsal": controller.rehearsal,
        "ready": ready,
        "zones": {
            name: {"status": controller.crowding.status(name, 0 if zone.lower_bound else zone.seen)}
            | ({"lower_bound": True} if zone.lower_bound else {})
            | {key: _rounded(getattr(zone, key)) for key in ("density", "peak", "own_peak", "seen")}
            for name, zone in sight.reading.zones.items()
        },
        "cameras": {name: {"status": status, **sight.reports.get(name, {})} for name, status in sight.cameras.items()},
        "gates": {device.id: device_view(controller, device, now) for device in devices.gates},
        "signs": {device.id: device_view(controller, device, now) for device in devices.signs},
        "proposal": controller.proposal and controller.proposal.as_json(),
        "advice": controller.advice,
    }


def device_view(controller: Controller, device: Device, now: Moment) -> Json:
    lease, order = controller.leases[device], controller.orders.get(device)
    keys = ("rate",) if device.kind == "gate" else ("target", "text")
    return {
        "desired": lease.desired.state,
        **{key: getattr(lease.desired, key) for key in keys},
        "reported": lease.report and lease.report.state,
        "status": lease.status(now.steady),
        "command": lease.command and lease.command.id,
        "reason": lease.command and lease.command.reason,
        "order": order and {"by": order.by, "time": order.time, "reason": order.reason},
    }


def event_view(event: Event, shift: float) -> Json:
    return event.model_dump() | {"planned": event.at, "shift": shift, "at": event.at + shift}


def timetable_view(venue: Venue, shifts: Mapping[str, float]) -> list[Json]:
    return [event_view(event, shifts[event.id]) for event in venue.timetable]


def summary_view(forecast: Forecast) -> Json:
    """The forecast at enough leads to draw it, and at those on which it is scored."""
    leads = np.concatenate([np.linspace(0, forecast.lead[-1], SUMMARY_POINTS), LEADS])
    kept = np.unique(np.searchsorted(forecast.lead, leads).clip(max=len(forecast.lead) - 1))
    return {
        "time": forecast.time,
        "lead": forecast.lead[kept].round(3).tolist(),
        "zones": {
            name: {key: getattr(zone, key)[kept].round(2).tolist() for key in ("density", "peak", "low", "high")}
            | {key: getattr(zone, key) for key in ("time_to_warning", "time_to_critical")}
            | {"highest": round(float(zone.peak.max()), 2), "p_critical": round(float(zone.p_critical[-1]), 2)}
            for name, zone in forecast.zones.items()
        },
    }


def people_view(crowd: Crowd) -> Json:
    shown = _sample(crowd.tracks, MOST_DOTS)
    return {
        "time": crowd.time,
        "count": len(crowd),
        "tracks": crowd.tracks[shown].tolist(),
        "xy": crowd.xy[shown].round(2).tolist(),
    }


def map_view(forecast: Forecast) -> Json:
    """A large map is coarsened by taking maxima, so that no hot spot is averaged away."""
    assert forecast.map is not None
    density = np.nan_to_num(forecast.map.density)
    block = max(1, math.ceil(math.sqrt(density.size / MOST_PIXELS)))
    for axis in (1, 2):
        density = np.maximum.reduceat(density, np.arange(0, density.shape[axis], block), axis)
    layers = np.clip(np.rint(density / DENSITY_STEP), 0, 255).astype(np.uint8)
    stride = math.ceil(len(forecast.lead) / PATH_POINTS)
    paths: Any = (
        [] if forecast.paths is None else forecast.paths[_sample(forecast.tracks, MOST_PATHS), ::stride].round(1)
    )
    return {
        "time": forecast.time,
        "origin": forecast.map.origin,
        "pixel": forecast.map.pixel * block,
        "rows": layers.shape[1],
        "columns": layers.shape[2],
        "scale": DENSITY_STEP,
        "lead": forecast.map.lead.tolist(),
        "density": [base64.b64encode(zlib.compress(layer.tobytes(), 3)).decode() for layer in layers],
        "path_lead": forecast.lead[::stride].tolist(),
        "paths": [[None if math.isnan(x) else [x, y] for x, y in path.tolist()] for path in paths],
    }


def _sample(tracks: np.ndarray[Any, Any], most: int) -> np.ndarray[Any, Any]:
    """Chosen by a hash of the track number, so the same people stay chosen from one moment to the next."""
    if len(tracks) <= most:
        return np.arange(len(tracks))
    return np.sort(np.argpartition((tracks * 2654435761) & 0xFFFFFFFF, most)[:most])


def _area(shape: BaseGeometry) -> list[list[Any]]:
    return [[_points(ring) for ring in (part.exterior, *part.interiors)] for part in polygons(shape)]


def _points(line: BaseGeometry) -> Any:
    return shapely.get_coordinates(line).round(3).tolist()


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
