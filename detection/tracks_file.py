"""The tracks file: `time,id,x,y`, a row for each person in each frame. Without `id`, the rows are tracked here."""

import gzip
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.venue import Venue
from detection.crowd import Crowd
from detection.id_tracker import IdTracker
from detection.positions import positions
from detection.table import Kind, Table, read_table
from detection.trajectories import foreign_format, read_foreign

COLUMNS: dict[str, Kind] = {"time": "seconds", "id": "text", "x": "number", "y": "number"}
LATEST = 1e11  # s: the year 5138, so a larger time is in another unit
EXACT = 1e6  # s, up to which a float holds nanoseconds
SERIAL_DAYS = (36526, 73051)  # how spreadsheets number 1 January 2000 and 2100
WHOLE_FLOAT = re.compile(r"-?\d+[.,]0+|-?\d\.\d{6,}e\+(0\d|1[0-4])")  # how array libraries write an integer id
NEEDS_QUOTES = re.compile(r'[",\r\n]')


class Tracks:
    """The frames of a file. The crowd at a time depends only on the rows up to it, whatever their order."""

    def __init__(
        self, venue: Venue, time: NDArray[np.float64], xy: NDArray[np.float64], ids: NDArray[np.int64], texts: list[str]
    ) -> None:
        """Rows in time order. `ids` are places in `texts`, which is empty for a file without ids."""
        self._venue, self._xy, self._ids, self._texts = venue, xy, ids, texts
        self._starts = np.flatnonzero(np.diff(time, prepend=-np.inf, append=np.inf))
        self._names: list[str] = []
        self.times: NDArray[np.float64] = time[self._starts[:-1]]

    def _rows(self) -> Iterator[tuple[float, slice]]:
        return zip(self.times.tolist(), map(slice, self._starts[:-1], self._starts[1:]), strict=True)

    def frames(self) -> Iterator[tuple[float, list[str] | None, NDArray[np.float64]]]:
        """Each frame's time, ids and positions, as written."""
        for time, rows in self._rows():
            yield time, [self._texts[code] for code in self._ids[rows].tolist()] or None, self._xy[rows]

    def crowds(self) -> Iterator[Crowd]:
        """One crowd for each of `times`."""
        if not self._texts:
            from detection.tracker import Tracker, staying_area

            tracker = Tracker(staying_area(self._venue, self._venue.seen_by(None)))
            yield from (tracker.update(time, self._xy[rows]) for time, rows in self._rows())
            return
        by_id = IdTracker()
        for time, rows in self._rows():
            crowd = by_id.update(time, self._ids[rows], self._xy[rows])
            self._names += [self._texts[code] for code in by_id.ids[crowd.tracks >= len(self._names)].tolist()]
            yield crowd

    def names(self, tracks: Iterable[int]) -> list[str]:
        """The file's own ids for tracks that `crowds` has yielded; without ids, their numbers."""
        return [self._names[track] if self._texts else str(track) for track in tracks]


def read_tracks(path: Path, venue: Venue) -> Tracks:
    loader = foreign_format(path)
    table = read_foreign(path, loader) if loader else read_table(path, COLUMNS, ("time", "x", "y"))
    if not len(table.lines):
        raise InputError(f"{path}: has no rows under its header")
    for row in np.flatnonzero(np.abs(table.numbers["time"]) > LATEST)[:1]:
        raise table.fault(row, f'time {table.numbers["time"][row]:.0f} is not seconds; for ms, head it "time (ms)"')
    time, xy = table.numbers["time"], positions(table, venue)
    time = np.where(np.abs(time) < EXACT, time.round(9) + 0.0, time)  # no frame lasts under 1 ns; -0 becomes 0
    if SERIAL_DAYS[0] < time.min() and time.max() < SERIAL_DAYS[1] and 0 < np.ptp(time) < 0.09:
        raise table.fault(0, f"time {time[0]} looks like a spreadsheet's count of days; format it as a date and time")
    if not any(table.texts.get("id", ())):
        order = np.lexsort((xy[:, 1], xy[:, 0], time))
        return Tracks(venue, time[order], xy[order], np.empty(0, np.int64), [])

    ids, texts = _ids(table)
    order = np.lexsort((ids, time))
    time, xy, ids = time[order], xy[order], ids[order]
    repeats = np.flatnonzero((time[1:] == time[:-1]) & (ids[1:] == ids[:-1])) + 1
    for row in repeats[(xy[repeats] != xy[repeats - 1]).any(1)][:1]:
        raise table.fault(
            order[row],
            f'id "{texts[ids[row]]}" is also on line {table.lines[order[row - 1]]}, at the same time but elsewhere; '
            "are the times rounded, or the ids not those of people?",
        )
    return Tracks(venue, np.delete(time, repeats), np.delete(xy, repeats, 0), np.delete(ids, repeats), texts)


def _ids(table: Table) -> tuple[NDArray[np.int64], list[str]]:
    """Each row's place in the sorted ids, so that the order of two ids depends on nothing else in the file."""
    given = [plain_id(text) for text in table.texts["id"]]
    if "" in given:
        row = (table.codes["id"] == given.index("")).argmax()
        raise table.fault(row, "id is empty; give every row an id, or none")
    texts = sorted(set(given), key=lambda text: (len(text), text))
    places = {text: place for place, text in enumerate(texts)}
    return np.array([places[text] for text in given])[table.codes["id"]], texts


def plain_id(text: str) -> str:
    """A whole number as such, however a spreadsheet or an array library wrote it."""
    if not WHOLE_FLOAT.fullmatch(text):
        return text
    if "e" not in text:
        return text.rstrip("0")[:-1]
    return str(int(float(text))) if float(text).is_integer() else text


class TracksWriter:
    """Writes a tracks file, to the millimetre; gzipped if its name ends in .gz."""

    def __init__(self, path: Path) -> None:
        try:
            opener = gzip.open if path.suffix.lower() == ".gz" else open
            self._file = opener(path, "wt", encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        self._file.write(",".join(COLUMNS) + "\n")

    def write(self, time: float, ids: Iterable[object], xy: NDArray[np.float64]) -> None:
        stamp = f"{time:.6f}".rstrip("0").rstrip(".")
        names = list(map(str, ids.tolist() if isinstance(ids, np.ndarray) else ids))
        if NEEDS_QUOTES.search("".join(names)):
            names = ['"' + name.replace('"', '""') + '"' if NEEDS_QUOTES.search(name) else name for name in names]
        rows = zip(names, xy[:, 0].tolist(), xy[:, 1].tolist(), strict=True)
        self._file.write("".join(map(f"{stamp},%s,%.3f,%.3f\n".__mod__, rows)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
