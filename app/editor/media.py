"""The folder of uploads. A file there is named after its content, so no name of the client's becomes a path."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from config.errors import InputError
from config.saving import MEDIA

LARGEST_PLAN, LARGEST_VIDEO = 100_000_000, 2_000_000_000  # bytes
NAME = re.compile(r"(plan|video|count)-[0-9a-f]{16}\.[a-z0-9]+")
SPARE = 1_000_000_000  # bytes that uploads leave free on the disk, for the journal
# By their first bytes. A playlist is not among them: it would have the decoder open whatever it lists.
CONTAINERS = {
    "mp4": rb".{4}(ftyp|moov|mdat|wide|free)",
    "avi": rb"RIFF.{4}AVI ",
    "mkv": rb"\x1a\x45\xdf\xa3",
    "ts": rb"(G.{187}){3}",
}
HEAD = 1024  # bytes


class Media:
    def __init__(self, venue_path: Path) -> None:
        self.folder = venue_path.parent / MEDIA

    @contextmanager
    def scratch(self, room: int = 0) -> Iterator[Path]:
        """A folder for a file on its way in, with `room` bytes to spare. It is removed afterwards."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free < room + SPARE:
                raise InputError(f"this would leave under {SPARE / 1e9:g} GB free on the server's disk")
            with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as folder:
                yield Path(folder)
        except OSError as error:
            raise InputError(f"the folder {MEDIA} beside the venue file cannot be written: {error.strerror}") from None

    def keep(self, file: Path, kind: str, ending: str) -> str:
        """Move a file in from the scratch folder, and return what a venue calls it."""
        with file.open("rb") as content:
            name = f"{kind}-{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}.{ending}"
        file.replace(self.folder / name)
        return f"{MEDIA}/{name}"

    def find(self, name: str) -> Path | None:
        return path if NAME.fullmatch(name) and (path := self.folder / name).is_file() else None

    def files(self) -> list[dict[str, Any]]:
        """The newest first."""
        found = [(path.name, path.stat()) for path in self.folder.glob("*") if self.find(path.name)]
        found.sort(key=lambda file: -file[1].st_mtime)
        return [{"file": f"{MEDIA}/{name}", "bytes": stat.st_size, "time": stat.st_mtime} for name, stat in found]


def container(video: Path) -> str:
    """The ending that a video's file should have."""
    with video.open("rb") as file:
        head = file.read(HEAD)
    for ending, start in CONTAINERS.items():
        if re.match(start, head, re.DOTALL):
            return ending
    raise InputError("the file is not an MP4, MOV, AVI, MKV, WebM or MPEG-TS video")
