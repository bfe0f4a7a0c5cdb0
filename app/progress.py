"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

Item = TypeVar("Item")

PREPARING = "Preparing the floor (a first run also compiles, for a minute or two)"
SHOWN_AFTER, REDRAWN_EVERY = 1.0, 0.25  # s, on a terminal
LOGGED_EVERY = 5.0  # s


class Progress:
    """One stage of a command. Its own thread shows it, so it goes on through a long call. A quick one shows nothing."""

    def __init__(self, what: str, total: float | None = None) -> None:
        self.what, self.total, self.done = what, total or None, 0.0
        self._over, self._start = threading.Event(), time.monotonic()
        self._thread = threading.Thread(target=self._draw if sys.stderr.isatty() else self._log, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def reach(self, done: float) -> None:
        self.done = done

    def counting(self, items: Iterable[Item], reached: Callable[[Item], float] | None = None) -> Iterator[Item]:
        """The items, each of which is one more done, unless `reached` says how far it is."""
        for item in items:
            yield item
            self.reach(reached(item) if reached else self.done + 1)

    def _log(self) -> None:
        while not self._over.wait(LOGGED_EVERY):
            done = f"{min(self.done / self.total, 1):.0%}, " if self.total else f"{self.done:,.0f}, " * bool(self.done)
            print(f"{self.what}: {done}{time.monotonic() - self._start:.0f} s", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        if self._over.wait(SHOWN_AFTER):
            return
        from rich import progress
        from rich.console import Console

        columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
        clocks = (progress.TaskProgressColumn(), progress.TimeRemainingColumn()) if self.total else ()
        console, shares_the_screen = Console(stderr=True), sys.stdout.isatty()
        with progress.Progress(
            *columns, *clocks, console=console, transient=True, redirect_stdout=shares_the_screen
        ) as bar:
            task = bar.add_task(self.what, total=self.total, completed=int(self.done))
            while not self._over.wait(REDRAWN_EVERY):
                bar.update(task, description=self.what, completed=self.done)
