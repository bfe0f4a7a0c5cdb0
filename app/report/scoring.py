"""The recorded forecasts against the recorded states, by the same scorecard as the live page's."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from app.history.archive import GAP, Archive
from app.report.conditions import states
from config.venue import Venue
from prediction.results import Forecast, Reading, ZoneForecast, ZoneReading
from prediction.scorecard import Scorecard

Json = dict[str, Any]


def score(archive: Archive, start: float, end: float, reached: Callable[[float], None]) -> dict[str, Json]:
    """One score for each version of the venue. `reached` hears the time of each record."""
    cards: dict[str, Scorecard] = {}
    summaries = ((time, None, summary) for time, summary in archive.views("summary", start, end))
    card, zones, last = None, None, start
    for time, venue, view in heapq.merge(states(archive, start, end), summaries, key=lambda row: row[0]):
        reached(time)
        if venue is not None:
            card = cards.get(venue["version"]) or cards.setdefault(venue["version"], Scorecard(_venue(venue)))
            card.observe(_reading(view["time"], view["zones"]))
            zones, last = view["zones"].keys(), time
        elif card is not None and time - last <= GAP and view["zones"].keys() == zones:
            card.expect(_forecast(view))
    return {version: card.as_json() for version, card in cards.items()}


def _venue(view: Json) -> Venue:
    """Its zones, `elsewhere` among them, which are all that a scorecard reads."""
    zones = [
        {key: zone[key] for key in ("id", "warning", "critical")}
        | {"area": shapely.buffer(shapely.MultiPolygon([(rings[0], rings[1:]) for rings in zone["area"]]), 0.01)}
        for zone in view["zones"]
    ]
    return Venue.model_validate({"walkable": zones[0]["area"], "zones": zones})


def _reading(time: float, zones: Json) -> Reading:
    figures = ("seen", "density", "peak", "own_peak")
    read = {
        name: ZoneReading(
            **{key: zone[key] for key in figures}, spot=None, hot_spot=None, lower_bound="lower_bound" in zone
        )
        for name, zone in zones.items()
    }
    return Reading(time, people=0, outside=0, zones=read)


def _forecast(summary: Json) -> Forecast:
    """What a summary leaves out, the scorecard does not read."""
    lead, nothing = np.array(summary["lead"], float), np.zeros(0)
    zones = {
        name: ZoneForecast(
            **{key: np.array(zone[key], float) for key in ("density", "peak", "low", "high")},
            p_warning=nothing,
            p_critical=nothing,
            time_to_warning=zone["time_to_warning"],
            time_to_critical=zone["time_to_critical"],
            spot=(0, 0),
            hot_spot=None,
        )
        for name, zone in summary["zones"].items()
    }
    return Forecast(summary["time"], 0, 0, 0, "", 0, lead, zones, 0, 0, np.zeros(0, np.int64))
