"""All that the report says of one period."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from app.history.archive import GAP, Archive
from app.report.conditions import Conditions
from app.report.responses import Responses
from app.report.scoring import score
from control.controller import Entry


@dataclass(frozen=True)
class Findings:
    start: float
    end: float
    timezone: tzinfo | None  # None for this machine's
    conditions: Conditions
    responses: Responses
    scores: dict[str, dict[str, Any]]  # by venue version
    entries: list[Entry]

    def local(self, time: float) -> datetime:
        return datetime.fromtimestamp(time, self.timezone).astimezone(self.timezone)


def examine(
    archive: Archive, start: float, end: float, timezone: tzinfo | None, reached: Callable[[float], None]
) -> Findings:
    """`reached` hears how far the scoring has come, which takes most of the time."""
    entries = archive.entries(start, end)
    conditions, responses = Conditions(archive, start, end), Responses(_prelude(archive, start), entries)
    return Findings(start, end, timezone, conditions, responses, score(archive, start, end, reached), entries)


def _prelude(archive: Archive, start: float) -> list[Entry]:
    """The entries since the oldest alert that was still open at the start."""
    recent = start - GAP  # a view may be a moment behind the journal
    opened = [alert["time"] for alert in archive.view("alerts", recent) or []]
    return [entry for entry in archive.entries(min([recent, *opened]), start) if entry.time < start]
