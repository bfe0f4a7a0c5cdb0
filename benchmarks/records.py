"""What a real server's crowd costs to show and to keep: the WebSocket, the journal, and the report on it."""

import json
import statistics
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from app.history.archive import Archive, pack
from app.journal import Journal
from benchmarks import scaling
from benchmarks.tables import show
from benchmarks.usage import of_work, quietly
from benchmarks.viewers import PAGE_FEED, STALLED_VIEWERS, film, state_age, venue
from control.controller import Entry
from tests.app.running import Server, live, wait_for

CROWDS = 5_000, 50_000
WATCHED = 3.0  # s for each figure
REPORTED = 180  # s of the shorter journal
ALERT = {"id": 1, "kind": "density", "subject": "block 0-0", "level": "warning", "message": "High", "open": True}


def time_records() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(Server(folder, venue())) as server:
            server.start()
            columns = [_served(server, people) | _written(server.data, folder / f"{people}") for people in CROWDS]
        rows = ([figure, *(column[figure] for column in columns)] for figure in columns[0])
        show(("60 zones", *(f"{people:,} people" for people in CROWDS)), rows)

        usages, report = [], partial(quietly, "report", "--out", folder / "report.html", "--data")
        report(server.data)  # so that all is loaded
        for seconds in REPORTED, 10 * REPORTED:
            of_work(partial(_lengthen, server.data, folder / f"{seconds} s", seconds))
            usages.append(of_work(partial(report, folder / f"{seconds} s")))
        show(scaling.HEADER, [scaling.compared(f"{REPORTED} s of journal", "report", *usages)])


def _served(server: Server, people: int) -> dict[str, float]:
    done = threading.Event()
    (filming := threading.Thread(target=film, args=(server, people, done))).start()
    try:
        wait_for(lambda: server.get("/state")["people"] > 0.95 * people, "the crowd")
        with live(server, query=PAGE_FEED, max_size=None) as feed:
            start, size = time.time(), 0
            while time.time() < start + WATCHED:
                size += len(feed.recv())
        rate = size / (time.time() - start) / 1000
        alone, crowded = (state_age(server, WATCHED, stalled) for stalled in (0, STALLED_VIEWERS))
    finally:
        done.set()
        filming.join()
    return {
        "WebSocket: kB/s to a dashboard": rate,
        "WebSocket: median age of a state, ms": 1000 * alone,
        f"the same beside {STALLED_VIEWERS} stalled viewers": 1000 * crowded,
    }


def _written(source: Path, folder: Path) -> dict[str, float]:
    """The server's newest crowd and an alert, written again and again."""
    folder.mkdir()
    with closing(Archive(source, "square")) as archive:
        crowd = archive.view("crowd", time.time())
    with closing(Archive(folder, "square")) as archive, closing(Journal(folder, "square")) as journal:
        journal.start(0)

        def note(second: int) -> None:
            journal.write([Entry(second, "alert", ALERT)], None)
            journal.flush()

        def store(second: int) -> None:
            archive.add("crowd", second, pack(crowd))

        return {
            "journal: ms until an alert is on the disk": _median_ms(note, time.perf_counter),
            "positions: CPU ms to store a second": _median_ms(store, time.thread_time),
        }


def _median_ms(job: Callable[[int], None], clock: Callable[[], float]) -> float:
    return 1000 * statistics.median(timeit.Timer(partial(job, second), timer=clock).timeit(1) for second in range(21))


def _lengthen(source: Path, folder: Path, seconds: int) -> None:
    """A journal in which the server's last state and forecast recur each second."""
    folder.mkdir()
    with closing(Archive(source, "square")) as old, closing(Archive(folder, "square")) as new:
        now = time.time()
        new.add("venue", now, json.dumps(old.view("venue", now)).encode())
        views = {kind: old.view(kind, now) for kind in ("state", "summary")}
        for second in range(seconds + 1):
            for kind, view in views.items():
                new.add(kind, now + second, json.dumps(view | {"time": now + second}).encode())
