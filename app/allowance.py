"""How much one sender may send, so that a flood from it leaves room for the others."""

import time

LARGEST_MESSAGE = 65_536  # bytes, of anything but a frame
MOST_MESSAGES = 200  # a second
MOST_BYTES = 40_000_000  # a second
BURST = 5.0  # s of either that may come at once, as after a stall of the network


class Allowance:
    """Two token buckets, for as many `shares` as the sender speaks for."""

    def __init__(self, shares: int = 1) -> None:
        self._shares = shares
        self._messages = self._bytes = BURST  # s of each that are left
        self._filled = time.monotonic()

    def take(self, size: int = 0) -> bool:
        """Whether there is room for one more message. One that is refused costs nothing."""
        now = time.monotonic()
        passed, self._filled = now - self._filled, now
        self._messages, self._bytes = min(self._messages + passed, BURST), min(self._bytes + passed, BURST)
        if self._messages <= 0 or self._bytes <= 0:
            return False
        self._messages -= 1 / (MOST_MESSAGES * self._shares)
        self.charge(size)
        return True

    def charge(self, size: int) -> None:
        """For bytes of a message that has been taken."""
        self._bytes -= size / (MOST_BYTES * self._shares)

    def __str__(self) -> str:
        return f"{MOST_MESSAGES * self._shares:,} messages or {MOST_BYTES * self._shares // 10**6:,} MB a second"
