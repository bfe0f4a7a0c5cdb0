"""The people file, where a simulation starts: `x,y` with optional `id`, `target`, `speed` and `start`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from config.fields import LARGEST
from config.venue import Venue
from detection.positions import positions
from detection.table import Kind, Table, read_table
from detection.tracks_file import plain_id

COLUMNS: dict[str, Kind] = {
    "x": "number",
    "y": "number",
    "id": "text",
    "target": "text",
    "speed": "number",
    "start": "seconds",
}
FASTEST = 10.0  # m/s


@dataclass(frozen=True)
class People:
    names: list[str]
    xy: NDArray[np.float64]  # (n, 2), m
    targets: list[str | None]
    speeds: NDArray[np.float64]  # m/s; NaN where not given
    starts: NDArray[np.float64]  # s

    def __len__(self) -> int:
        return len(self.names)


def read_people(path: Path, venue: Venue) -> People:
    """The people in the file's order. Those without an id are named by their row, from 1."""
    table = read_table(path, COLUMNS, ("x", "y"))
    absent = np.full(len(table.lines), np.nan)
    speeds, starts = table.numbers.get("speed", absent), np.nan_to_num(table.numbers.get("start", absent))
    for row in np.flatnonzero((speeds <= 0) | (speeds > FASTEST))[:1]:
        raise table.fault(row, f"speed {speeds[row]:g} must be above 0 and at most {FASTEST:g} m/s")
    for row in np.flatnonzero(starts < 0)[:1]:
        raise table.fault(row, f"start {starts[row]:g} is before the simulation begins, at 0 s")
    for row in np.flatnonzero(starts > LARGEST)[:1]:
        raise table.fault(row, f"start {starts[row]:g} is not seconds from the beginning of the simulation")
    return People(_names(table), positions(table, venue), _targets(table, venue), speeds, starts)


def _texts(table: Table, column: str) -> list[str]:
    if column not in table.codes:
        return [""] * len(table.lines)
    return [table.texts[column][code] for code in table.codes[column].tolist()]


def _names(table: Table) -> list[str]:
    given = [plain_id(text) for text in _texts(table, "id")]
    taken, rows = set(given), dict[str, int]()
    for row, name in enumerate(given):
        if not name:
            name = str(row + 1)
            while name in taken:
                name += "_"
        if row == len(given) - 1 and name.lower() in ("total", "sum"):
            raise table.fault(row, f'"{name}" looks like a row of totals, and not a person; remove it')
        if name in rows:
            raise table.fault(row, f'id "{name}" is already on line {table.lines[rows[name]]}')
        rows[name] = row
    return list(rows)


def _targets(table: Table, venue: Venue) -> list[str | None]:
    ids = [target.id for target in venue.targets]
    meant: dict[str, str | None] = {"": None}
    texts = _texts(table, "target")
    for row, text in enumerate(texts):
        if text not in meant:
            alike = [text] if text in ids else [name for name in ids if name.casefold() == text.casefold()]
            if len(alike) != 1:
                raise table.fault(row, f'target "{text}" is no exit or attraction; the venue has {", ".join(ids)}')
            meant[text] = alike[0]
    return [meant[text] for text in texts]
