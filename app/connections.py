"""A listening socket that keeps room for those who have a token, whatever strangers or any one holder open."""

import errno
import socket
from collections import Counter
from contextlib import suppress
from typing import Any

from app.access import PEOPLE, Identity
from config.errors import InputError

MOST_CONNECTIONS = 900  # under the usual limit of 1,024 open files, which is also all that paho's select() can take
MOST_ADMITTED = 800  # the rest is where newcomers stand until they have shown a token
MOST_OF_A_PERSON = 500  # a wall of screens may share a token, and a bridge for many cameras uses an admin's
MOST_OF_A_MACHINE = 50
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}

Peer = tuple[str, int]


class Listener(socket.socket):
    """asyncio takes its connections from `accept`, so they are counted before any TLS handshake or request."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(fileno=descriptor)
        self._open: dict[Peer, socket.socket] = {}  # the oldest first
        self._admitted: dict[Peer, Identity] = {}

    @property
    def place(self) -> Peer:
        """Where it is reached from this machine."""
        host, port = self.getsockname()[:2]
        return LOOPBACK.get(host, host), port

    def accept(self) -> tuple[socket.socket, Any]:
        if len(self._open) >= MOST_CONNECTIONS:
            self._forget_the_closed()
        if len(self._open) >= MOST_CONNECTIONS:
            self._drop_a_stranger()
            raise BlockingIOError  # the event loop closes that one, and then asks again
        connection, address = super().accept()
        self._forget(address[:2])
        self._open[address[:2]] = connection
        return connection, address

    def admit(self, peer: Peer, who: Identity | None) -> str | None:
        """Say whose a connection is. Returns why it may not stay, if so."""
        if self._admitted.get(peer) == who:
            return None
        self._admitted.pop(peer, None)
        self._forget_the_closed()
        if who is None or peer not in self._open:
            return None
        most = MOST_OF_A_PERSON if who.role in PEOPLE else MOST_OF_A_MACHINE
        if list(self._admitted.values()).count(who) >= most:
            return f"{who.name} already has {most} connections"
        if len(self._admitted) >= MOST_ADMITTED:
            return f"the server already has {MOST_ADMITTED} connections"
        self._admitted[peer] = who
        return None

    def _drop_a_stranger(self) -> None:
        """The oldest from the address that has the most."""
        strangers = [peer for peer in self._open if peer not in self._admitted]
        [(host, _)] = Counter(host for host, _ in strangers).most_common(1)
        with suppress(OSError):
            self._open.pop(next(peer for peer in strangers if peer[0] == host)).shutdown(socket.SHUT_RDWR)

    def _forget_the_closed(self) -> None:
        for peer in [peer for peer, connection in self._open.items() if connection.fileno() < 0]:
            self._forget(peer)

    def _forget(self, peer: Peer) -> None:
        self._open.pop(peer, None)
        self._admitted.pop(peer, None)


def listen(host: str, port: int, option: str) -> Listener:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = Listener(socket.create_server((host, port), family=family).detach())
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"port {port} on {host} is in use: stop what is using it, or choose another with {option}"
            raise InputError(message) from None
        raise InputError(f"cannot listen on {host}, port {port}: {error}. Check --host and {option}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; asyncio sets it only on its own sockets
    return listener
