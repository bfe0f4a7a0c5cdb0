"""Sets forecasts against what the cameras measured afterwards."""

import copy
import heapq
import itertools
import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from config.venue import Venue
from prediction.arrays import Floats
from prediction.gauge import DENSITY, OWN_PEAK, PEAK, WELL_SEEN
from prediction.onsets import Onsets
from prediction.results import Forecast, Reading

LEADS = (3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1200, 1800, 3600)  # s
BLUR = 1.0  # s: the truth is a mean over this long either side, and "nothing changes" over this long before
BAND_SLACK = 0.1  # persons/m2: less than one person in the disc that a peak is measured on
REMEMBERED = 120.0  # s of readings; a forecast that took longer than this to make is not scored
MOST_READINGS = 4096
MOST_CLAIMS = 20_000  # one forecast a second at the longest horizon keeps about 8,000 waiting
LEVELS = ("warning", "critical")

# What is summed for each lead and zone.
CASES, IN_BAND, DENSITY_ERROR, PEAK_ERROR, DENSITY_UNCHANGED, PEAK_UNCHANGED = range(6)


class _Claim(NamedTuple):
    """What one forecast said of one lead."""

    time: float
    forecast: int  # with `lead`, it settles the order of claims on the same time
    lead: int  # its place in LEADS
    said: Floats  # (4, zone): density, peak, low, high
    before: Floats  # (2, zone): density and peak when it was made


class Scorecard:
    """For one thread. Its memory does not grow with the length of the event."""

    def __init__(self, venue: Venue) -> None:
        self._zones = venue.watched
        self._readings: deque[tuple[float, Floats]] = deque(maxlen=MOST_READINGS)
        self._claims: list[_Claim] = []
        self._forecasts = 0
        self._sums = np.zeros((len(LEADS), len(self._zones), 6))
        self._onsets = {level: [Onsets(getattr(zone, level)) for zone in self._zones] for level in LEVELS}

    def expect(self, forecast: Forecast) -> None:
        """Note a forecast. Its warnings count from the last reading, so one that comes late gets no credit."""
        self._forecasts += 1
        zones = [forecast.zones[zone.id] for zone in self._zones]
        now, horizon = max(forecast.time, self._readings[-1][0] if self._readings else -math.inf), forecast.lead[-1]
        for level, records in self._onsets.items():
            for record, zone in zip(records, zones, strict=True):
                record.expect(now, forecast.time + horizon, getattr(zone, f"time_to_{level}") is not None)

        before = self._mean(forecast.time - BLUR, forecast.time)
        series = np.array([[getattr(zone, key) for zone in zones] for key in ("density", "peak", "low", "high")])
        for number, lead in enumerate(LEADS):
            if lead <= horizon and len(self._claims) < MOST_CLAIMS:
                place = float(np.interp(lead, forecast.lead, np.arange(len(forecast.lead))))
                earlier, later = series[..., math.floor(place)], series[..., math.ceil(place)]
                said = earlier + place % 1 * (later - earlier)
                heapq.heappush(self._claims, _Claim(forecast.time + lead, self._forecasts, number, said, before))

    def observe(self, reading: Reading) -> None:
        if self._readings and reading.time < self._readings[-1][0]:
            self._start_afresh()
        figures = np.full((3, len(self._zones)), np.nan)
        for number, zone in enumerate(self._zones):
            read = reading.zones[zone.id]
            if read.seen >= WELL_SEEN:
                figures[:, number] = read.density, read.peak, read.own_peak
        self._readings.append((reading.time, figures))
        while self._claims and self._claims[0].time + BLUR <= reading.time:
            self._settle(heapq.heappop(self._claims))
        while self._readings[0][0] < reading.time - REMEMBERED:
            self._readings.popleft()
        for records in self._onsets.values():
            for record, peak in zip(records, figures[OWN_PEAK].tolist(), strict=True):
                record.observe(reading.time, peak)

    def inherit(self, old: "Scorecard") -> None:
        """The score of the zones that an edit of the venue has left as they were. Open claims are dropped."""
        self._forecasts = old._forecasts
        for number, zone in enumerate(self._zones):
            if zone in old._zones:
                before = old._zones.index(zone)
                self._sums[:, number] = old._sums[:, before]
                for level, records in self._onsets.items():
                    records[number] = copy.deepcopy(old._onsets[level][before])

    def as_json(self) -> dict[str, Any]:
        """The score so far. A figure with no cases behind it is None."""
        by_lead, by_zone = self._sums.sum(axis=1), self._sums.sum(axis=0)
        return {
            "forecasts": self._forecasts,
            **_errors(by_lead.sum(axis=0)),
            "leads": [{"lead": lead} | _errors(sums) for lead, sums in zip(LEADS, by_lead, strict=True) if sums[CASES]],
            "zones": {zone.id: _errors(sums) for zone, sums in zip(self._zones, by_zone, strict=True) if sums[CASES]},
            "warnings": {level: _warnings(records) for level, records in self._onsets.items()},
        }

    def _mean(self, start: float, end: float) -> Floats:
        """Each zone's density and peak between two times: NaN unless it was seen throughout."""
        recent = itertools.takewhile(lambda reading: reading[0] >= start - 1e-6, reversed(self._readings))
        within = [figures[[DENSITY, PEAK]] for time, figures in recent if time <= end + 1e-6]
        return np.mean(within, axis=0) if within else np.full((2, len(self._zones)), np.nan)

    def _settle(self, claim: _Claim) -> None:
        truth = self._mean(claim.time - BLUR, claim.time + BLUR)
        best, (low, high), peak = claim.said[:2], claim.said[2:], truth[1]
        in_band = (low - BAND_SLACK <= peak) & (peak <= high + BAND_SLACK)
        terms = np.column_stack([np.ones(len(peak)), in_band, *abs(best - truth), *abs(claim.before - truth)])
        # An empty zone that was forecast to stay empty would only flatter the figures.
        scored = np.isfinite(terms).all(axis=1) & (peak + best[1] + claim.before[1] > BAND_SLACK)
        self._sums[claim.lead, scored] += terms[scored]

    def _start_afresh(self) -> None:
        """The clock was set back, so nothing that is still open can be judged."""
        self._readings.clear()
        self._claims.clear()
        for record in itertools.chain(*self._onsets.values()):
            record.lose_sight()


def _errors(sums: Floats) -> dict[str, Any]:
    def against(error: int, unchanged: int) -> dict[str, float | None]:
        return {
            "error": _share(sums[error], sums[CASES]),
            "unchanged": _share(sums[unchanged], sums[CASES]),
            "ratio": _share(sums[error], sums[unchanged]),
        }

    return {
        "cases": int(sums[CASES]),
        "density": against(DENSITY_ERROR, DENSITY_UNCHANGED),
        "peak": against(PEAK_ERROR, PEAK_UNCHANGED),
        "band": _share(sums[IN_BAND], sums[CASES]),
    }


def _warnings(records: list[Onsets]) -> dict[str, Any]:
    counts = {key: sum(getattr(record, key) for record in records) for key in ("caught", "missed", "false")}
    shortest = min(record.shortest_notice for record in records)
    return counts | {
        "mean_warning_time": _share(sum(record.total_notice for record in records), counts["caught"]),
        "least_warning_time": round(shortest, 3) if counts["caught"] else None,
    }


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 3) if whole > 1e-9 else None
