"""The server's two clocks."""

import threading
import time
from collections import deque

from control.states import Moment

SLEW = 0.05  # s per s at which wall time gives way to a system clock that was set back a little
STEP = 30.0  # s: a larger change of the system's clock is no correction of drift, and is reported
REPORTED_FOR = 300.0  # s, a step forward
MOST_STEPS = 1000


class Clock:
    """Wall time follows the system's, but never runs backwards: the journal and the forecast need time in order.

    After a large step back it keeps its true pace, since running slow for hours would bias every rate that is learnt.
    """

    def __init__(self) -> None:
        self._last = Moment(time.monotonic(), time.time())
        self.ahead = 0.0  # s by which it is ahead of the system's clock
        self._steps: deque[tuple[float, float]] = deque(maxlen=MOST_STEPS)  # forward: when, and by how much
        self._lock = threading.Lock()

    def now(self) -> Moment:
        with self._lock:
            steady, system = time.monotonic(), time.time()
            elapsed = steady - self._last.steady
            own = self._last.wall + elapsed
            if system - own > STEP:
                self._steps.append((steady, system - own))
            self._last = Moment(steady, own if own - system > STEP else max(system, own - SLEW * elapsed))
            self.ahead = self._last.wall - system
            return self._last

    def ago(self, seconds: float) -> float:
        """The wall time of so many true seconds ago. A step forward makes nothing older, so it expires nothing."""
        now = self.now()
        with self._lock:
            return now.wall - seconds - sum(size for when, size in self._steps if now.steady - when < seconds)

    def trouble(self) -> str | None:
        with self._lock:
            if self.ahead > STEP:
                return (
                    f"The system's clock has gone back by about {_span(self.ahead)}. The journal and the timetable "
                    "keep the time as it was: set the clock forward again, or restart the server if it is right now"
                )
            if self._steps and self._last.steady - self._steps[-1][0] < REPORTED_FOR:
                return (
                    f"The system's clock has jumped forward by about {_span(self._steps[-1][1])}: check the timetable"
                )
        return None


def _span(seconds: float) -> str:
    unit, name = next(
        each for each in ((86400, "days"), (3600, "hours"), (60, "minutes"), (1, "s")) if seconds > 1.9 * each[0]
    )
    return f"{seconds / unit:.0f} {name}"
