"""One venue's record on the disk. Positions are personal data, so they have a file of their own, and they expire."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from app.journal import open_journal
from app.storage import open_database, venue_file
from control.controller import Entry
from detection.crowd import Crowd

RECORD_EVERY = 1.0  # s
GAP = 5.0  # s between two recorded states, past which the server counts as having been away
POSITIONAL = ("crowd", "map")  # the views that say where single people are
PAGE = 50  # rows that are read, or deleted, under one lock
JOURNAL_PAGE = 500  # the same for deleting the journal's rows, which are smaller
CENTIMETRE = 0.01  # m
MIGRATIONS = [
    "CREATE TABLE views (kind TEXT NOT NULL, time REAL NOT NULL, data BLOB NOT NULL);"
    "CREATE INDEX views_by_time ON views (kind, time);"
    "CREATE TABLE holds (id INTEGER PRIMARY KEY AUTOINCREMENT, start REAL NOT NULL, end REAL NOT NULL,"
    " by TEXT NOT NULL, reason TEXT NOT NULL)"
]


@dataclass(frozen=True)
class Hold:
    """A period of which nothing is deleted."""

    id: int
    start: float
    end: float
    by: str
    reason: str


class Archive:
    """A view is one kind of the live feed's messages, as it stood at one time. It holds until the next of its kind."""

    def __init__(self, folder: Path, venue: str) -> None:
        self._journal = open_journal(folder, venue)
        self._positions = open_database(venue_file(folder, "positions", venue), MIGRATIONS)
        self._positions.execute("PRAGMA journal_mode = WAL")
        self._positions.execute("PRAGMA secure_delete = ON")
        for database in (self._journal, self._positions):
            database.execute("PRAGMA synchronous = NORMAL")  # a power cut may cost the last seconds of views
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._journal.close()
            self._positions.close()

    # Views

    def add(self, kind: str, time: float, data: bytes) -> None:
        self._run(self._home(kind), "INSERT INTO views VALUES (?, ?, ?)", kind, time, zlib.compress(data, 3))

    def view(self, kind: str, time: float, within: float = np.inf) -> Any:
        """The view that stood at `time`, or None if there is none that recent."""
        query = "SELECT data FROM views WHERE kind = ? AND time BETWEEN ? AND ? ORDER BY time DESC LIMIT 1"
        rows = self._run(self._home(kind), query, kind, time - within, time)
        return _decode(kind, rows[0][0]) if rows else None

    def views(self, kind: str, start: float, end: float) -> Iterator[tuple[float, Any]]:
        query = "SELECT time, data FROM views WHERE kind = ? AND time BETWEEN ? AND ? ORDER BY time LIMIT ?"
        while rows := self._run(self._home(kind), query, kind, start, end, PAGE):
            yield from ((time, _decode(kind, data)) for time, data in rows)
            start = float(np.nextafter(rows[-1][0], np.inf))

    def span(self, kind: str) -> tuple[float, float] | None:
        query = "SELECT time FROM views WHERE kind = ? ORDER BY time {} LIMIT 1"
        first, last = (self._run(self._home(kind), query.format(order), kind) for order in ("ASC", "DESC"))
        return (first[0][0], last[0][0]) if first and last else None

    def size(self, kind: str, start: float, end: float) -> int:
        query = "SELECT total(length(data)) FROM views WHERE kind = ? AND time BETWEEN ? AND ?"
        return int(self._run(self._home(kind), query, kind, start, end)[0][0])

    def entries(self, start: float, end: float, most: int = -1) -> list[Entry]:
        """Oldest first. Of more than `most`, the newest."""
        query = (
            "SELECT time, kind, data FROM entries WHERE time BETWEEN ? AND ? ORDER BY time DESC, number DESC LIMIT ?"
        )
        rows = self._run(self._journal, query, start, end, most)
        return [Entry(time, kind, json.loads(data)) for time, kind, data in reversed(rows)]

    # Holds and expiry

    def holds(self) -> list[Hold]:
        return [Hold(*row) for row in self._run(self._positions, "SELECT * FROM holds ORDER BY start")]

    def hold(self, start: float, end: float, by: str, reason: str) -> Hold:
        row = start, end, by, reason
        with self._lock, self._positions as database:
            number = database.execute("INSERT INTO holds VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        assert number is not None
        return Hold(number, *row)

    def lift(self, number: int) -> Hold | None:
        rows = self._run(self._positions, "SELECT * FROM holds WHERE id = ?", number)
        lifted = rows and self._delete(self._positions, "DELETE FROM holds WHERE id = ?", number)
        return Hold(*rows[0]) if lifted else None

    def expire(self, before: float) -> bool:
        """Delete some of the positions from before a time that no hold covers. True if there may be more."""
        statement = (
            "DELETE FROM views WHERE rowid IN (SELECT rowid FROM views WHERE kind IN (?, ?) AND time < ?"
            " AND NOT EXISTS (SELECT 1 FROM holds WHERE time BETWEEN start AND end) LIMIT ?)"
        )
        if self._delete(self._positions, statement, *POSITIONAL, before, PAGE):
            return True
        self._run(self._positions, "PRAGMA wal_checkpoint(TRUNCATE)")  # or the log would keep copies
        return False

    def critical_periods(self) -> list[tuple[float, float]]:
        """From the opening to the end of each alert that was ever critical."""
        query = (
            "SELECT min(time), max(time), min(json_extract(data, '$.open')) FROM entries WHERE kind = 'alert'"
            " GROUP BY id HAVING max(json_extract(data, '$.level') = 'critical')"
        )
        return [(start, np.inf if is_open else end) for start, end, is_open in self._run(self._journal, query)]

    def drop_views(self, kind: str, start: float, end: float) -> bool:
        """Delete some of the views that stood only between two times. True if there may be more."""
        statement = (
            "DELETE FROM views WHERE rowid IN (SELECT rowid FROM views WHERE kind = ?1 AND time > ?2"
            " AND time < (SELECT max(time) FROM views WHERE kind = ?1 AND time <= ?3) LIMIT ?4)"
        )
        return self._delete(self._journal, statement, kind, start, end, JOURNAL_PAGE)

    def drop_entries(self, start: float, end: float) -> bool:
        """The entry with the highest id stays, since the next ids have to rise from it."""
        statement = (
            "DELETE FROM entries WHERE number IN (SELECT number FROM entries WHERE time > ? AND time < ?"
            " AND id IS NOT (SELECT max(id) FROM entries) LIMIT ?)"
        )
        return self._delete(self._journal, statement, start, end, JOURNAL_PAGE)

    def _home(self, kind: str) -> sqlite3.Connection:
        return self._positions if kind in POSITIONAL else self._journal

    def _run(self, database: sqlite3.Connection, statement: str, *values: object) -> Sequence[Any]:
        with self._lock, database:
            return database.execute(statement, values).fetchall()

    def _delete(self, database: sqlite3.Connection, statement: str, *values: object) -> bool:
        """Whether there was anything. RETURNING would need SQLite 3.35, which is newer than some systems have."""
        with self._lock, database:
            return database.execute(statement, values).rowcount > 0


def pack(crowd: Crowd) -> bytes:
    """The time, then steps of track number, x and y as 64-bit integers, split into byte planes, which compress well."""
    steps = np.diff(np.vstack([crowd.tracks, np.rint(crowd.xy.T / CENTIMETRE)]).astype("<i8"), prepend=0)
    folded = (steps << 1) ^ (steps >> 63)  # small negative numbers become small positive ones
    return np.array(crowd.time, "<f8").tobytes() + folded.reshape(-1, 1).view(np.uint8).T.tobytes()


def _unpack(data: bytes) -> Crowd:
    folded = np.frombuffer(data[8:], np.uint8).reshape(8, -1).T.flatten().view("<i8").reshape(3, -1)
    values = np.cumsum((folded >> 1) ^ -(folded & 1), axis=1)
    xy = values[1:].T * CENTIMETRE
    return Crowd(float(np.frombuffer(data[:8], "<f8")[0]), values[0], xy, np.full_like(xy, np.nan))


def _decode(kind: str, data: bytes) -> Any:
    return (_unpack if kind == "crowd" else msgspec.json.decode)(zlib.decompress(data))
