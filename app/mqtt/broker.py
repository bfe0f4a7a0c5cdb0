"""The embedded broker's own process: amqtt, behind token log-in, topic rights and limits.

Standard input brings its set-up and then the venue's topics at each change, pickled. It ends when that closes, so it
never outlives the server.
"""

import asyncio
import hmac
import logging
import pickle
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.errors import AMQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, SERVER_UNAVAILABLE, ConnackPacket
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.mqtt.publish import PublishPacket

from app import logs, tls
from app.access import Access, Identity
from app.allowance import LARGEST_MESSAGE, Allowance
from app.connections import Listener
from app.mqtt.setup import Setup
from app.mqtt.streams import LARGEST_BACKLOG, Reader, Writer
from app.mqtt.topics import Topics
from app.server.workers import Seldom

log = logging.getLogger(__name__)

CONNECT_WITHIN = 10.0  # s
MOST_WAITING = 8  # messages of one client that are read ahead
MOST_FILTERS = 5000  # that one client subscribes to
SERVERS_BACKLOG = 200_000_000  # bytes: it is dropped only if it hangs, as large frames wait for it
CHECK_EVERY = 1.0  # s between checks that each client's token still holds
FINISH_WITHIN = 5.0  # s for passing on the last messages of a client that has left
WAIT = 0.005  # s
# amqtt never drops a silent client. TCP does, after 10 s out of reach, and with it the commands that it still held.
DEAD_PEER = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 2, "TCP_USER_TIMEOUT": 10_000}


class GuardedBroker(Broker):  # type: ignore[misc]
    """amqtt's plug-ins come too late: by then a stranger has already ended the session whose client id it named."""

    def __init__(self, setup: Setup, topics: Topics) -> None:
        super().__init__({"listeners": {"default": {"type": "external"}}, "plugins": {}})
        self._setup, self._access, self._seldom = setup, Access(setup.data), Seldom()
        self.listener = Listener(setup.socket)
        self._to_server: Writer | None = None
        self._topics = topics
        self._allowances: dict[Identity, Allowance] = {}

    def change(self, topics: Topics) -> None:
        """A client never asks again for a topic that it was refused, so one that may now have it is made to."""
        before, self._topics, self._allowances = self._topics, topics, {}
        for session, protocol in self._sessions.values():
            who = self._identify(session)
            wanted = session.filters if who and protocol.writer else ()
            if who and any(topics.may_receive(who, each) > before.may_receive(who, each) for each in wanted):
                protocol.writer.abort()

    async def welcome(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await self.external_connected(Reader(reader, partial(self._admit, None, None)), Writer(writer), "default")
        except Exception as error:  # whatever a client sent, it costs only its own connection
            log.debug("An MQTT connection ended: %r", error)
        finally:
            writer.close()

    async def drop_the_revoked(self) -> None:
        while True:
            await asyncio.sleep(CHECK_EVERY)
            for session, protocol in list(self._sessions.values()):
                with suppress(Exception):  # the tokens cannot be read just now
                    if protocol.writer and not await self._authenticate(session):
                        protocol.writer.abort()

    async def _initialize_client_session(self, reader: Reader, writer: Writer, *peer: Any) -> tuple[Any, Any]:
        connect = BrokerProtocolHandler.init_from_connect(reader, writer, self.plugins_manager)
        protocol, session = await asyncio.wait_for(connect, CONNECT_WITHIN)
        who = self._identify(session)
        if self._is_server(session):
            self._to_server, writer.largest_backlog = writer, SERVERS_BACKLOG
        elif fault := self.listener.admit(peer, who) if who else "wrong user name or token":
            self._warn(who, "An MQTT client at %s was refused: %s", session.remote_address, fault)
            await ConnackPacket.build(0, SERVER_UNAVAILABLE if who else NOT_AUTHORIZED).to_stream(writer)
            raise AMQTTError(fault)
        reader.admit, session.filters = partial(self._admit, session, who), set()
        reader.finish = partial(self._finish, session)
        session.client_id = f"{session.username}/{session.client_id}"  # nobody can take over another's session
        session.clean_session, session.parent = True, 0  # no backlog of commands for a device that was away
        _, older = self._sessions.get(session.client_id, (None, None))
        await self._delete_session(session.client_id)
        if older is not None:
            await older.handle_connection_closed()
        return protocol, session

    async def _admit(self, session: Any, who: Identity | None, size: int) -> None:
        """Before each packet. A flood is cut off: read slowly, its old frames would pass for new ones."""
        limit = LARGEST_MESSAGE + (self._setup.largest_frame if session else 0)  # the first leaves room for the topic
        if size > limit:
            self._warn(who, "An MQTT client was dropped for a message of %d bytes; the limit is %d", size, limit)
            raise ValueError("too large")
        if who and not (allowance := self._allowance(who)).take(size):
            self._warn(who, "The MQTT client %r was dropped for sending over %s", who.name, allowance)
            raise ValueError("too many")
        while session and session.delivered_message_queue.qsize() >= MOST_WAITING:
            await asyncio.sleep(WAIT)

    async def _finish(self, session: Any) -> None:
        for _ in range(int(FINISH_WITHIN / WAIT)):
            await asyncio.sleep(WAIT)  # first, as its last packets may not have reached the queue yet
            if session.delivered_message_queue.empty():
                return

    def _allowance(self, who: Identity) -> Allowance:
        if who not in self._allowances:
            topics = self._topics
            shares = sum(count for topic, count in topics.inbound.items() if topics.may_publish(who, topic))
            self._allowances[who] = Allowance(shares or 1)
        return self._allowances[who]

    async def _authenticate(self, session: Any, *_: object) -> bool:
        return self._is_server(session) or self._identify(session) is not None

    async def _topic_filtering(self, session: Any, topic: str, action: Any) -> bool:
        if self._is_server(session):
            return True
        who = self._identify(session)
        if who is None:
            return False
        if action == Action.PUBLISH:
            if not (allowed := self._topics.may_publish(who, topic)):  # MQTT 3.1.1 has no way to tell the sender
                self._warn(who, "The %s %r may not publish on %r in this venue", who.role, who.name, topic[:300])
            return allowed
        if action == Action.SUBSCRIBE:
            if len(session.filters) >= MOST_FILTERS:
                return False
            session.filters.add(topic)
            if "+" in topic or "#" in topic:
                return True  # each message that matches is checked in its turn
        return self._topics.may_receive(who, topic)

    async def _broadcast_message(self, session: Any, topic: str, data: bytes, _: int | None = None) -> None:
        """At once and at QoS 0, so that no client waits in a queue behind another, and nothing is sent again."""
        if not await self._topic_filtering(session, topic, Action.PUBLISH):  # amqtt does not ask this of a last will
            return
        while len(data) > LARGEST_MESSAGE and self._to_server and self._to_server.backlog > LARGEST_BACKLOG:
            await asyncio.sleep(WAIT)
        matches = (readers for wanted, readers in self._subscriptions.items() if self._matches(topic, wanted))
        packet = PublishPacket.build(topic, data, None, False, 0, False).to_bytes()
        for reader in {each.client_id: each for readers in matches for each, _ in readers}.values():
            protocol = self._get_handler(reader)
            if protocol and protocol.writer and await self._topic_filtering(reader, topic, Action.RECEIVE):
                protocol.writer.write(packet)

    async def retain_message(self, session: Any, topic: str, data: bytes, qos: int | None = None) -> None:
        """Only the panel's word is kept."""
        if topic == self._topics.full("emergency") and await self._topic_filtering(session, topic, Action.PUBLISH):
            await super().retain_message(session, topic, data, qos)

    async def _publish_retained_messages_for_subscription(self, subscription: tuple[str, int], session: Any) -> None:
        """amqtt would hand it to anyone, and on connecting once for each subscription of the others."""
        own = any(each is session for each, _ in self._subscriptions.get(subscription[0], ()))
        if own and await self._topic_filtering(session, self._topics.full("emergency"), Action.RECEIVE):
            await super()._publish_retained_messages_for_subscription((subscription[0], 0), session)

    def _is_server(self, session: Any) -> bool:
        return hmac.compare_digest((session.password or "").encode(), self._setup.server_password.encode())

    def _identify(self, session: Any) -> Identity | None:
        who = self._access.identify(session.password or "")
        return who if who is not None and who.name == session.username else None

    def _warn(self, who: Identity | None, message: str, *values: object) -> None:
        if self._seldom(f"{who} {message}"):
            log.warning(message, *values)


async def serve() -> None:
    setup: Setup = pickle.load(sys.stdin.buffer)
    broker = GuardedBroker(setup, pickle.load(sys.stdin.buffer))
    await broker.start()
    broker.listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in DEAD_PEER.items():
        if hasattr(socket, name):
            broker.listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    context = tls.serving(setup.tls_cert, setup.tls_key) if setup.tls_cert else None
    await asyncio.start_server(broker.welcome, sock=broker.listener, ssl=context)
    await asyncio.start_server(broker.welcome, sock=socket.socket(fileno=setup.servers_socket))
    checking = asyncio.create_task(broker.drop_the_revoked())
    with suppress(EOFError):
        while True:
            broker.change(await asyncio.to_thread(pickle.load, sys.stdin.buffer))
    checking.cancel()


if __name__ == "__main__":
    logs.configure()
    for noisy in ("amqtt", "transitions", "asyncio"):  # they log each broken connection, some with its password
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    asyncio.new_event_loop().run_until_complete(serve())
