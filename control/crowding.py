"""From densities, measured and forecast, to each zone's level and one cause of alert for each hot spot."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf

from shapely import Point

from config.venue import Venue
from control.alerts import RANK, Cause, Latch, Level
from control.plans import Outlook
from control.rules import DEAD_BAND, Rules
from prediction.gauge import WELL_SEEN
from prediction.results import Reading

HOLD = 2.0  # s for which a measured peak must stay at a limit
CALM = 3.0  # s for which it must stay below the dead band
FORECAST_HOLD = 0.5  # s: so two forecasts in a row must agree
FORECAST_CALM = 5.0  # s for which forecasts must give a level less than...
UNLIKELY = 0.25  # ...this chance, where one half raises it
PARTED = 5.0  # s for which two zones must be in separate patches before they alert separately
LEVELS: tuple[Level, Level] = ("warning", "critical")


@dataclass
class Gauge:
    """One zone's level, by one kind of evidence."""

    latches: dict[Level, Latch] = field(default_factory=lambda: {level: Latch() for level in LEVELS})
    witnesses: frozenset[str] = frozenset()  # every camera that has been live since it rose

    @property
    def level(self) -> Level | None:
        return next((level for level in reversed(LEVELS) if self.latches[level].on), None)

    def seen_by(self, live: frozenset[str]) -> frozenset[str]:
        self.witnesses = self.witnesses | live if self.level else live
        return self.witnesses


class HotSpots:
    """Which zone speaks for each patch of crowding. It keeps that part while it can, so that the alert stays put."""

    def __init__(self) -> None:
        self.speaker: dict[str, str] = {}  # for each raised zone
        self._together: dict[str, float] = {}  # when a zone last shared a patch with its speaker

    def update(self, zones: Mapping[str, tuple[Level, float, int | None]], now: float) -> None:
        """`zones` holds those that are raised, each with its level, its urgency and its patch."""

        def precedence(name: str) -> tuple[int, bool, float]:
            return -RANK[zones[name][0]], self.speaker.get(name) != name, -zones[name][1]

        speaker: dict[str, str] = {}
        patches: dict[int | None, str] = {}
        for name in sorted(zones, key=precedence):
            patch, before = zones[name][2], self.speaker.get(name, name)
            if patch is not None and patch in patches:
                speaker[name], self._together[name] = patches[patch], now
            elif before in speaker and (patch is None or now - self._together[name] < PARTED):
                speaker[name] = speaker[before]
            else:
                speaker[name] = name
            patches.setdefault(patch, speaker[name])
        self.speaker = speaker

    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, speaker in self.speaker.items():
            groups.setdefault(speaker, []).append(name)
        return groups


class Crowding:
    def __init__(self, venue: Venue, rules: Rules) -> None:
        self._rules = rules
        self._limits = {zone.id: {"warning": zone.warning, "critical": zone.critical} for zone in venue.watched}
        self._measured = {name: Gauge() for name in self._limits}
        self._foreseen = {name: Gauge() for name in self._limits}
        self._measured_spots, self._foreseen_spots = HotSpots(), HotSpots()
        self._spots: dict[tuple[str, str], tuple[float, float]] = {}  # the last place that was over a limit
        self._due: dict[tuple[str, Level], float] = {}

    def measure(self, reading: Reading, live: frozenset[str], saturated: frozenset[str], now: float) -> None:
        """A saturated camera can raise a level, which then stands until that camera is live."""
        raised = {}
        for name, gauge in self._measured.items():
            zone, limits = reading.zones[name], self._limits[name]
            peak = zone.own_peak or 0.0
            may_clear = self._rules.may_clear(name, gauge.seen_by(live | saturated), live)
            for level, latch in gauge.latches.items():
                calm = peak <= max(limits[level] - DEAD_BAND, limits[level] / 2)
                latch.update(peak >= limits[level], calm and may_clear, now, HOLD, CALM)
            if zone.spot is not None and peak >= limits["warning"]:
                self._spots["density", name] = zone.spot
            if gauge.level:
                raised[name] = gauge.level, peak / limits["critical"], zone.hot_spot
        self._measured_spots.update(raised, now)

    def foresee(self, outlook: Outlook, fresh: bool, live: frozenset[str]) -> None:
        """Take in a new forecast. A stale one can raise a level, but never lower it."""
        raised, now, end = {}, outlook.basis.as_of, outlook.forecast.time + outlook.forecast.lead[-1]
        for name, gauge in self._foreseen.items():
            zone = outlook.forecast.zones[name]
            witnesses = gauge.seen_by(outlook.basis.cameras)
            may_clear = fresh and self._rules.may_clear(name, witnesses, live & outlook.basis.cameras)
            for level, lead, chance in (
                (LEVELS[0], zone.time_to_warning, zone.p_warning[-1]),
                (LEVELS[1], zone.time_to_critical, zone.p_critical[-1]),
            ):
                # A level that is already reached is the measured alert's to raise, after its own hold.
                hold = FORECAST_HOLD if lead else HOLD + FORECAST_HOLD
                # A forecast that was cut short says nothing of what is due after its end.
                calm = chance < UNLIKELY and self._due.get((name, level), -inf) <= end
                gauge.latches[level].update(lead is not None, calm and may_clear, now, hold, FORECAST_CALM)
                if lead is not None:
                    self._due[name, level], self._spots["forecast", name] = outlook.forecast.time + lead, zone.spot
            if gauge.level:
                raised[name] = gauge.level, -self._due[name, gauge.level], zone.hot_spot
        self._foreseen_spots.update(raised, now)

    def restore(self, causes: Iterable[Cause], witnesses: frozenset[str]) -> None:
        """Crowding that alerted before a restart stands until it is seen to be over."""
        for cause in causes:
            gauge = {"density": self._measured, "forecast": self._foreseen}.get(cause.kind, {}).get(cause.subject)
            if gauge is None or cause.spot is None:
                continue
            gauge.witnesses, self._spots[cause.key] = witnesses, cause.spot
            for level in LEVELS[: RANK[cause.level]]:
                gauge.latches[level].on = True
                if cause.due is not None:
                    self._due[cause.subject, level] = cause.due
            spots = self._measured_spots if cause.kind == "density" else self._foreseen_spots
            spots.speaker[cause.subject] = cause.subject

    def inherit(self, old: "Crowding", venue: Venue) -> None:
        """After an edit that has kept every raised zone. A camera that replaces a witness becomes one."""
        self._measured_spots, self._foreseen_spots = old._measured_spots, old._foreseen_spots
        self._spots, self._due = old._spots, old._due
        for kind, gauges, before in (
            ("density", self._measured, old._measured),
            ("forecast", self._foreseen, old._foreseen),
        ):
            gauges |= {name: before[name] for name in gauges if name in before}
            for name, gauge in gauges.items():
                if gauge.level:
                    spot = Point(self._spots[kind, name])
                    viewing = frozenset(camera.id for camera in venue.cameras if camera.view.intersects(spot))
                    if not viewing & gauge.witnesses:
                        gauge.witnesses |= viewing

    def raised(self) -> list[tuple[str, tuple[float, float]]]:
        """Each zone that is at a level, measured or forecast, with the place of its crowd."""
        kinds = {"density": self._measured, "forecast": self._foreseen}
        return [(name, self._spots[kind, name]) for kind in kinds for name, gauge in kinds[kind].items() if gauge.level]

    def witnesses(self) -> frozenset[str]:
        gauges = (*self._measured.values(), *self._foreseen.values())
        return frozenset().union(*(gauge.witnesses for gauge in gauges if gauge.level))

    def is_critical(self) -> bool:
        """Whether any zone is, measured or forecast, for long enough to alert."""
        return any(gauge.level == "critical" for gauge in (*self._measured.values(), *self._foreseen.values()))

    def status(self, name: str, seen: float) -> str:
        return self._measured[name].level or ("ok" if seen >= WELL_SEEN else "unknown")

    def causes(self, advice: str | None) -> Iterator[Cause]:
        """A forecast stops alerting once what it foretold is measured: the measured alert takes over."""
        for kind, gauges, spots, verb in (
            ("density", self._measured, self._measured_spots, "is measured"),
            ("forecast", self._foreseen, self._foreseen_spots, "is forecast"),
        ):
            for name, group in spots.groups().items():
                level = gauges[name].level
                assert level is not None
                if kind == "forecast" and any(RANK[self._measured[zone].level] >= RANK[level] for zone in group):
                    continue
                what = "Critical density" if level == "critical" else "High density"
                due = self._due[name, level] if kind == "forecast" else None
                told = advice if level == "critical" else None
                yield Cause(kind, name, level, f"{what} {verb} in {name}", name, self._spots[kind, name], due, told)
