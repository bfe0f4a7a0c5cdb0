"""What the floor was like over a period, from one pass through the recorded states."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

from app.history.archive import GAP, RECORD_EVERY, Archive
from prediction.gauge import WELL_SEEN

BUCKETS = 360  # across a chart
SERVER = "server"
Json = dict[str, Any]


@dataclass
class ZoneRecord:
    zone: str
    warning: float
    critical: float
    peak: float | None = None
    peak_time: float | None = None
    above_warning: float = 0.0  # s, like the next two
    above_critical: float = 0.0
    unseen: float = 0.0
    highest: dict[int, float] = field(default_factory=dict)  # the peak in each bucket in which anything was seen
    blind: set[int] = field(default_factory=set)  # the buckets in which it was not well seen


@dataclass
class Blindness:
    what: str  # "camera", or SERVER
    name: str
    cause: str
    start: float
    end: float


class Conditions:
    def __init__(self, archive: Archive, start: float, end: float) -> None:
        self.start, self.end = start, end
        self.buckets = int(min(BUCKETS, max(1, (end - start) / (2 * RECORD_EVERY))))
        self.zones: dict[tuple[str, float, float], ZoneRecord] = {}  # a zone whose limits changed has two
        self.blind: list[Blindness] = []
        self.venues: dict[str, Json] = {}  # by version
        self.recorded = 0.0  # s
        self.most_people, self.most_people_time = 0, start
        self.rehearsal = False
        self._lost: dict[str, Blindness] = {}
        self._watched: list[ZoneRecord] = []  # those of the venue in force
        in_force = None
        known = start  # until when the period is accounted for
        for (time, venue, state), (following, *_) in pairwise(chain(states(archive, start, end), [(end, {}, {})])):
            if venue is not in_force:
                self._adopt(in_force := venue)
            if time - known > GAP or (self.recorded and time > known):
                self._note_gap(known, time)
            known = following if following - time <= GAP else time + RECORD_EVERY
            self._take(state, time, known)
        if in_force is None:
            self._adopt(archive.view("venue", end))
        if known < end:
            self._note_gap(known, end)

    def _adopt(self, venue: Json) -> None:
        self.venues[venue["version"]] = venue
        keys = [(zone["id"], zone["warning"], zone["critical"]) for zone in venue["zones"]]
        self._watched = [self.zones.setdefault(key, ZoneRecord(*key)) for key in keys]

    def _note_gap(self, start: float, end: float) -> None:
        self.blind.append(Blindness(SERVER, "", "not running, or not recording", start, end))
        self._lost.clear()
        for record in self._watched:
            record.unseen += end - start

    def _take(self, state: Json, time: float, until: float) -> None:
        seconds, bucket = until - time, self._bucket(time)
        self.recorded += seconds
        self.rehearsal |= state["rehearsal"]
        if state["people"] > self.most_people:
            self.most_people, self.most_people_time = state["people"], time
        for record in self._watched:
            measured = state["zones"][record.zone]
            if measured["seen"] < WELL_SEEN or measured.get("lower_bound"):
                record.unseen += seconds
                record.blind.add(bucket)
            if (peak := measured["own_peak"]) is not None:
                record.above_warning += seconds * (peak >= record.warning)
                record.above_critical += seconds * (peak >= record.critical)
                record.highest[bucket] = max(peak, record.highest.get(bucket, 0))
                if record.peak is None or peak > record.peak:
                    record.peak, record.peak_time = peak, time
        for name, camera in state["cameras"].items():
            lost = self._lost.pop(name, None)
            if camera["status"] != "live":
                if lost is None or lost.cause != camera["status"]:
                    self.blind.append(lost := Blindness("camera", name, camera["status"], time, until))
                lost.end, self._lost[name] = until, lost

    def _bucket(self, time: float) -> int:
        return min(self.buckets - 1, int((time - self.start) / (self.end - self.start) * self.buckets))


def states(archive: Archive, start: float, end: float) -> Iterator[tuple[float, Json, Json]]:
    """Each recorded state, with its time and the venue that was in force."""
    venue, changes = archive.view("venue", start), list(archive.views("venue", start, end))
    for time, state in archive.views("state", start, end):
        while changes and changes[0][0] <= time:
            venue = changes.pop(0)[1]
        yield time, venue, state
