"""One client's bytes, in and out of the embedded broker. amqtt by itself takes and queues whatever comes."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.mqtt.packet import DISCONNECT

LARGEST_BACKLOG = 1_000_000  # bytes unread by a client, beyond one message, before it is dropped


class Reader(StreamReaderAdapter):  # type: ignore[misc]
    """Awaits `admit(size)` once a packet has given its size, and before any more of it is read.

    Awaits `finish()` before amqtt learns that the client has left, as it then drops what it has not yet passed on.
    """

    def __init__(self, stream: asyncio.StreamReader, admit: Callable[[int], Awaitable[None]]) -> None:
        super().__init__(stream)
        self.admit = admit
        self.finish: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self._header = b""  # a packet's type, then its size at seven bits a byte
        self._left, self._admitted = 0, False

    async def read(self, n: int = -1) -> bytes:
        if not 0 <= n <= (self._left or 1):
            raise ValueError("a packet holds more than it says")
        if self._left and not self._admitted:
            await self.admit(self._left)
            self._admitted = True
        try:
            data: bytes = await super().read(n)
        except (EOFError, OSError):
            await self.finish()
            raise
        if self._left:
            self._left -= n
        else:
            self._header += data
            if len(self._header) > 1 and self._header[-1] < 0x80:
                self._left = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(self._header[1:]))
                kind, self._header, self._admitted = self._header[0] >> 4, b"", False
                if kind == DISCONNECT:
                    await self.finish()
                if not self._left:
                    await self.admit(0)
        return data


class Writer(StreamWriterAdapter):  # type: ignore[misc]
    """Never waits for a client. amqtt would queue for a stalled one without end, and later deliver stale commands."""

    largest_backlog = LARGEST_BACKLOG

    @property
    def backlog(self) -> int:
        size: int = 0 if self._writer.is_closing() else self._writer.transport.get_write_buffer_size()
        return size

    def write(self, data: bytes) -> None:
        if self.backlog > self.largest_backlog:
            self.abort()
        elif not self._writer.is_closing():
            super().write(data)

    async def drain(self) -> None:
        pass

    def abort(self) -> None:
        self._writer.transport.abort()
