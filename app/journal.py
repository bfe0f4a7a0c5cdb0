"""The journal: what happened, and what the controller must remember. Its own thread waits for the disk."""

import json
import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.storage import open_database, venue_file
from control.controller import Entry
from control.memory import Memory

log = logging.getLogger(__name__)

BACKLOG = 20_000  # entries kept while the disk refuses them; the oldest go first
RETRY = 1.0  # s
SAVE_WITHIN = 5.0  # s for which anyone waits for the disk
ID_GAP = 1000  # ids skipped at a start, as a crash may have left some sent and not yet written
MIGRATIONS = [
    "CREATE TABLE entries (number INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, id INTEGER,"
    " data TEXT NOT NULL);"
    "CREATE INDEX entries_by_id ON entries (id);"
    "CREATE TABLE memory (one INTEGER PRIMARY KEY CHECK (one = 1), data TEXT NOT NULL)",
    "CREATE INDEX entries_by_time ON entries (time);"
    "CREATE TABLE views (kind TEXT NOT NULL, time REAL NOT NULL, data BLOB NOT NULL);"
    "CREATE INDEX views_by_time ON views (kind, time)",
]


def open_journal(folder: Path, venue: str) -> sqlite3.Connection:
    database = open_database(venue_file(folder, "journal", venue), MIGRATIONS)
    database.execute("PRAGMA journal_mode = WAL")
    return database


class Journal:
    def __init__(self, folder: Path, venue: str) -> None:
        self._database = open_journal(folder, venue)
        self._database.execute("PRAGMA synchronous = FULL")
        self._changed = threading.Condition()
        self._entries: deque[Entry] = deque(maxlen=BACKLOG)
        self._memory: Memory | None = None
        self._asked = self._saved = self._failed = 0
        self._unreported = 0  # of the entries that were lost
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self.healthy = True
        self.lost = 0  # entries for which the backlog had no room

    @property
    def backlog(self) -> int:
        return len(self._entries)

    def memory(self) -> Memory:
        """Like `commands`, to be read before `start`."""
        rows = self._database.execute("SELECT data FROM memory").fetchall()
        return Memory.from_json(json.loads(rows[0][0])) if rows else Memory()

    def commands(self, most: int) -> dict[int, dict[str, Any]]:
        """The latest commands by id, oldest first."""
        query = "SELECT id, data FROM entries WHERE kind IN ('command', 'confirmation') ORDER BY number DESC LIMIT ?"
        latest = dict(reversed(self._database.execute(query, (2 * most,)).fetchall()))
        return {number: json.loads(latest[number]) for number in sorted(latest)[-most:]}

    def start(self, wall: float) -> int:
        """Note the start, and return the first free id. It follows the clock too, so it rises if the file is lost."""
        last = self._database.execute("SELECT max(id) FROM entries").fetchone()[0] or 0
        first = max(last + ID_GAP, int(wall))
        self._thread.start()
        self.write([Entry(wall, "start", {"id": first})], None)
        self.flush()
        return first + 1

    def write(self, entries: Sequence[Entry], memory: Memory | None) -> None:
        if entries or memory:
            with self._changed:
                self._keep(entries)
                self._memory = memory or self._memory
                self._asked += 1
                self._changed.notify_all()

    def flush(self) -> bool:
        """Wait until all that has been written so far is on the disk or has failed, and say whether it is there."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: max(self._saved, self._failed) >= asked, SAVE_WITHIN)
            return self._saved >= asked

    def close(self) -> None:
        if self._thread.is_alive():
            self.flush()
            with self._changed:
                self._closing = True
                self._changed.notify_all()
            self._thread.join()
        self._database.close()

    def _keep(self, entries: Sequence[Entry]) -> None:
        lost = max(0, len(self._entries) + len(entries) - BACKLOG)
        self.lost, self._unreported = self.lost + lost, self._unreported + lost
        self._entries.extend(entries)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closing or self._saved < self._asked)
                if self._closing:
                    return
                entries, memory, asked = list(self._entries), self._memory, self._asked
                self._entries.clear()
                self._memory, lost = None, self._unreported
            try:
                gap = [Entry(entries[0].time, "gap", {"entries": lost})] if lost and entries else []
                self._commit([*gap, *entries], memory)
            except sqlite3.Error as error:
                if self.healthy:
                    log.error("The journal cannot be written, and will keep trying: %s", error)
                with self._changed:
                    entries += self._entries
                    self._entries.clear()
                    self._keep(entries)
                    self._memory, self._failed, self.healthy = self._memory or memory, asked, False
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closing, RETRY)
            else:
                if not self.healthy:
                    log.info("The journal is being written again")
                with self._changed:
                    self._saved, self.healthy, self._unreported = asked, True, self._unreported - lost
                    self._changed.notify_all()

    def _commit(self, entries: Sequence[Entry], memory: Memory | None) -> None:
        rows = [(entry.time, entry.kind, entry.data.get("id"), json.dumps(entry.data)) for entry in entries]
        with self._database:
            self._database.executemany("INSERT INTO entries (time, kind, id, data) VALUES (?, ?, ?, ?)", rows)
            if memory is not None:
                self._database.execute("REPLACE INTO memory VALUES (1, ?)", (json.dumps(memory.as_json()),))
