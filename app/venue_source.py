"""The venue file of a running server, and every version of it that the server has seen."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from app.storage import open_database
from config.errors import InputError
from config.loading import load_venue, read
from config.saving import Document, confine, content_of, document_of, unmasked
from config.venue import Venue

MOST_VERSIONS = 200  # of one file; the oldest go first
MIGRATIONS = [
    "CREATE TABLE versions (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, time REAL NOT NULL, by TEXT,"
    " content BLOB NOT NULL)"
]

Apply = Callable[[Venue, Callable[[], None]], None]  # puts a venue in force, calling back at the point of no return


class Outdated(Exception):
    """The file is no longer the version that was edited."""


class NotSaved(Exception):
    """The disk has refused, and the file is as it was."""


@dataclass(frozen=True)
class Version:
    version: str
    time: float
    by: str | None  # None if it was written by hand


class VenueSource:
    def __init__(self, path: Path, data: Path, model: str | None = None) -> None:
        """`model` overrules the file's."""
        self.path, self._model = path.absolute(), model
        self._database = open_database(data / "versions.sqlite", MIGRATIONS)
        self._storing, self._saving, self._claiming = threading.Lock(), threading.Lock(), threading.Lock()
        self._in_force: bytes | None = None
        self._claimed: BinaryIO | None = None

    def close(self) -> None:
        with self._storing:
            self._database.close()
        if self._claimed is not None:
            self._claimed.close()

    def claim(self) -> None:
        """Lock the file against other servers. Call it often: a save, by hand too, puts another file in its place."""
        try:
            with self._claiming, ExitStack() as stack:
                if self._claimed is None or not os.path.samestat(os.fstat(self._claimed.fileno()), self.path.stat()):
                    file = stack.enter_context(self.path.open("rb"))
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    stack.pop_all()
                    if self._claimed is not None:
                        stack.enter_context(self._claimed)
                    self._claimed = file
        except BlockingIOError:
            raise InputError(f"{self.path}: another server is running this venue") from None
        except OSError:  # it is not there yet, or on a file system without locks
            pass

    def load(self) -> Venue | None:
        """The venue to start on."""
        self.claim()
        self._in_force = content = self._content()
        if content is None:
            return None
        venue = self._venue(content)
        with suppress(NotSaved):  # a full disk is no reason not to start
            self._version(content)
        return venue

    def document(self) -> Document | None:
        content = self._content()
        return None if content is None else document_of(self.path, content)

    def current(self) -> tuple[str | None, Document | None, bool]:
        """The file's version and document as they are now, and whether the server runs on them."""
        with self._saving:
            content = self._content()
            if content is None:
                return None, None, False
            document = document_of(self.path, content)
            return self._version(content), document, content == self._in_force

    def versions(self) -> list[Version]:
        """Newest first."""
        with self._stored() as database:
            query = "SELECT CAST(number AS TEXT), time, by FROM versions WHERE path = ? ORDER BY number DESC"
            return [Version(*row) for row in database.execute(query, (str(self.path),))]

    def earlier(self, version: str) -> tuple[Document, bool] | None:
        with self._stored() as database:
            query = "SELECT content FROM versions WHERE path = ? AND CAST(number AS TEXT) = ?"
            row = database.execute(query, (str(self.path), version)).fetchone()
        return row and (document_of(self.path, row[0]), row[0] == self._in_force)

    def check(self, document: Document) -> Venue:
        """The venue that a document from outside would give. InputError if it is bad."""
        return self._venue(self._content_for(document, self._content()))

    def save(self, document: Document, version: str | None, by: str, apply: Apply) -> None:
        """Either the file and the running venue both change, or neither does."""
        with self._saving:
            self.claim()
            before = self._content()
            if version != (None if before is None else self._version(before)):
                raise Outdated
            content = self._content_for(document, before)
            if content == before == self._in_force:
                return
            venue = self._venue(content)
            with _replacing(self.path, content) as replace:

                def commit() -> None:
                    if self._content() != before:
                        raise Outdated
                    replace()
                    self._in_force = content

                apply(venue, commit)
            with suppress(NotSaved):  # it is then taken for an edit by hand, once there is room
                self._version(content, by)

    def _content(self) -> bytes | None:
        return read(self.path) if os.path.lexists(self.path) else None

    def _content_for(self, document: Document, before: bytes | None) -> bytes:
        current = None if before is None else document_of(self.path, before)
        confine(document, current, self.path)
        return content_of(unmasked(document, current), self.path, before)

    def _venue(self, content: bytes) -> Venue:
        return load_venue(self.path, content).with_model(self._model)

    def _version(self, content: bytes, by: str | None = None) -> str:
        """Content that differs from the newest version becomes the next."""
        path = str(self.path)
        with self._stored() as database:
            query = "SELECT number, content FROM versions WHERE path = ? ORDER BY number DESC LIMIT 1"
            number, newest = database.execute(query, (path,)).fetchone() or (None, None)
            if newest != content:
                row = path, time.time(), by, content
                number = database.execute("INSERT INTO versions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
                oldest = "SELECT number FROM versions WHERE path = ? ORDER BY number DESC LIMIT -1 OFFSET ?"
                database.execute(f"DELETE FROM versions WHERE number IN ({oldest})", (path, MOST_VERSIONS))
        return str(number)

    @contextmanager
    def _stored(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._storing, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise NotSaved(f"the venue's earlier versions cannot be kept: {error}") from None


@contextmanager
def _replacing(path: Path, content: bytes) -> Iterator[Callable[[], None]]:
    """The content is on the disk beforehand, so that the step which replaces the file is quick, and all or nothing."""
    target = path.resolve()

    @contextmanager
    def writing() -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NotSaved(f"{path}: cannot be written: {error.strerror}") from None

    def replace() -> None:
        with writing():
            draft.replace(target)

    with writing():
        descriptor, name = tempfile.mkstemp(".tmp", f".{target.name[:100]}.", target.parent)
    draft = Path(name)
    try:
        with writing(), os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
            if target.exists():
                shutil.copymode(target, draft)
        yield replace
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # not every file system can sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
