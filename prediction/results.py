"""What prediction yields: a reading of now, a forecast, and the outcome of a trial."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prediction.arrays import Floats

Series = Floats  # one value for each lead


@dataclass(frozen=True)
class ZoneReading:
    seen: float  # the share of the zone that live cameras cover
    density: float | None  # None with nothing seen, like the two peaks
    peak: float | None
    own_peak: float | None  # the peak without the points that a smaller zone holds: the one to set against the limits
    spot: tuple[float, float] | None  # where `own_peak` is
    hot_spot: int | None  # zones with the same number share one connected patch above the warning level
    lower_bound: bool = False  # a saturated camera has a part in the figures


@dataclass(frozen=True)
class Reading:
    time: float
    people: int
    outside: int  # of `people`, those too far off the floor to be placed on it
    zones: dict[str, ZoneReading]


@dataclass(frozen=True)
class ZoneForecast:
    density: Series
    peak: Series
    low: Series  # `low` and `high` bound the peak with 80% probability
    high: Series
    p_warning: Series  # the chance of having reached the level by then
    p_critical: Series
    time_to_warning: float | None  # the first lead at which that chance is one half
    time_to_critical: float | None
    spot: tuple[float, float]  # where the zone gets densest
    hot_spot: int | None  # as in ZoneReading


@dataclass(frozen=True)
class DensityMap:
    """Expected local density on square pixels. Row 0 is the lowest y."""

    origin: tuple[float, float]  # m, the lower left corner
    pixel: float  # m
    lead: Series  # a few of the forecast's leads, from 0 to the horizon
    density: NDArray[np.float32]  # (lead, row, column)


@dataclass(frozen=True)
class Forecast:
    time: float
    people: int  # seen
    unseen: int  # carried on by the model on floor that no live camera covers
    outside: int
    model: str
    members: int
    lead: Series
    zones: dict[str, ZoneForecast]
    person_seconds: float
    cpu_seconds: float
    tracks: NDArray[np.int64]
    paths: Floats | None = None  # (track, lead, 2); NaN once the person has left
    map: DensityMap | None = None

    def as_json(self, names: list[str] | None = None) -> dict[str, Any]:
        """The public form. `names` gives each of `tracks` the id that its source used."""
        series = ("density", "peak", "low", "high", "p_warning", "p_critical")
        result: dict[str, Any] = {
            "time": self.time,
            "people": self.people,
            "unseen": self.unseen,
            "outside": self.outside,
            "model": self.model,
            "members": self.members,
            "lead": [int(lead) if lead.is_integer() else lead for lead in self.lead.round(6).tolist()],
            "zones": {
                name: {key: getattr(zone, key).round(3).tolist() for key in series}
                | {"time_to_warning": zone.time_to_warning, "time_to_critical": zone.time_to_critical}
                | {"spot": [round(value, 2) for value in zone.spot]}
                for name, zone in self.zones.items()
            },
        }
        if self.paths is not None:
            paths = [[None if x != x else [x, y] for x, y in path] for path in self.paths.round(3).tolist()]
            result["paths"] = dict(zip(names or map(str, self.tracks.tolist()), paths, strict=True))
        return result | {"cost": {"person_seconds": round(self.person_seconds), "cpu_seconds": self.cpu_seconds}}


@dataclass(frozen=True)
class Trial:
    """How one setting of the controls turns out over the whole floor, as a mean over members."""

    harm: float  # person-seconds above the critical level, counting arrivals who cannot get in
    strain: float  # the same for the warning level
    lingering: float  # persons above the critical level when the horizon ends
    delay: float  # person-seconds spent on the way to a target
    unseen_queue: float  # person-seconds in a queue on floor that no live camera covers
    lost_floor: float  # person-seconds on floor that only lost cameras cover
    peaks: dict[str, float]  # the highest `own_peak` of each zone
    harms: dict[str, float]  # `harm` on each zone's own floor
