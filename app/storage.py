"""The data folder, and the SQLite files in it."""

import os
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from config.errors import InputError

SPARE = 1_000_000  # bytes


def venue_file(folder: Path, what: str, venue: str) -> Path:
    return folder / f"{what}-{quote(venue, safe='')[:200]}.sqlite"


def open_database(path: Path, migrations: Sequence[str], wait: float = 5.0) -> sqlite3.Connection:
    """Open or create a file that only its owner can read, and bring it to the newest format.

    The format's version is the number of migrations applied. Add to the list; never change an entry.
    """
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # opening and closing it otherwise would drop this process's locks on it
            path.touch(mode=0o600)
        database = sqlite3.connect(path, timeout=wait, check_same_thread=False)
        with database:
            database.execute("BEGIN IMMEDIATE")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > len(migrations):
                raise InputError(f"{path}: was written by a newer crowdward (format {version}): upgrade to open it")
            for number, migration in enumerate(migrations[version:], version + 1):
                for statement in migration.split(";"):
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {number}")
    except OSError as error:
        raise InputError(f"{path.parent}: cannot be used as the data folder: {error.strerror}") from None
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from error
    return database


def keep_spare_room(folder: Path) -> None:
    """SQLite needs a little room even to open the journal. A start on a full disk gives up a file kept for that."""
    spare = folder / "spare"
    with suppress(OSError):
        if (free := shutil.disk_usage(folder).free) < SPARE:
            spare.unlink(missing_ok=True)
        elif free > 2 * SPARE and not spare.exists():
            spare.write_bytes(os.urandom(SPARE))  # which no file system can compress


class Claim:
    """One server's hold on a data folder. The system lets go of it when the process ends, however it ends."""

    def __init__(self, folder: Path, rehearsal: bool) -> None:
        try:
            self._database = open_database(folder / "server.sqlite", ["CREATE TABLE use (rehearsal INTEGER)"], wait=1)
            with self._database:
                self._database.execute("INSERT INTO use SELECT ? WHERE NOT EXISTS (SELECT 1 FROM use)", (rehearsal,))
            self._database.execute("BEGIN EXCLUSIVE")
        except (InputError, sqlite3.OperationalError) as error:
            if getattr(error.__cause__ or error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise InputError(f"{folder}: another server is using this data folder") from None
            raise
        self.for_rehearsals = bool(self._database.execute("SELECT rehearsal FROM use").fetchone()[0])  # by first use

    def close(self) -> None:
        self._database.close()
