"""The log, on standard error: lines of text, or of JSON. A reader that stalls holds up nobody who logs."""

import json
import logging
import os
import queue
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

VARIABLE = "CROWDWARD_LOG_FORMAT"
STANDARD_ERROR = 2
BACKLOG = 10_000  # lines that wait for the reader; later ones are dropped and counted
LAST_WORDS = 1.0  # s for which the end of the process waits for it


def event(name: str, /, **fields: Any) -> dict[str, Any]:
    """For `extra`: what a line of JSON says beside its message."""
    return {"fields": {"event": name, **fields}}


def configure(style: str | None = None) -> None:
    """The style is "text" or "json". Without one it is the environment's, so a child process takes its parent's."""
    os.environ[VARIABLE] = chosen = style or os.environ.get(VARIABLE, "text")
    handler = Background()
    handler.setFormatter(
        JsonLines() if chosen == "json" else logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("app").setLevel(logging.INFO)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        return json.dumps(line | ({"exception": self.formatException(record.exc_info)} if record.exc_info else {}))


class Background(logging.Handler):
    """Alerts and commands are logged under the controller's lock, which must never wait for a full pipe or disk."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.Queue[str | threading.Event] = queue.Queue()
        self._dropped = 0
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._lines.qsize() >= BACKLOG:
            self._dropped += 1
            return
        if dropped := self._dropped:
            self._dropped, notice = (
                0,
                {"name": __name__, "levelname": "WARNING", "msg": f"{dropped} lines were dropped"},
            )
            self._lines.put(self.format(logging.makeLogRecord(notice)))
        self._lines.put(self.format(record))

    def flush(self) -> None:
        self._lines.put(reached := threading.Event())
        reached.wait(LAST_WORDS)

    def _write(self) -> None:
        # Unbuffered, so that Python's exit does not wait for a lock that this thread holds.
        while line := self._lines.get():
            if isinstance(line, threading.Event):
                line.set()
                continue
            data = f"{line}\n".encode(errors="backslashreplace")
            with suppress(OSError):
                while data:
                    data = data[os.write(STANDARD_ERROR, data) :]
