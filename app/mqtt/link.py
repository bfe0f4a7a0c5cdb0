"""The server's connection to a broker, embedded or not."""

import json
import logging
import secrets
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from app.allowance import Allowance
from app.logs import event
from app.mqtt.client import KEEPALIVE, client_for, why_not_connected
from app.mqtt.topics import Topics
from app.server.workers import Seldom
from config.settings import BrokerAddress

log = logging.getLogger(__name__)

OFFLINE = {"online": False}
MUTED_FOR = 1.0  # s: short enough that a camera which floods still counts as live

Receive = Callable[[list[str], bytes], None]  # the topic's parts after the prefix, and the payload
Listener = Callable[[str, bytes], None]  # the whole topic, and the payload


@dataclass(frozen=True)
class _Hearing:
    """What is subscribed to, and who gets it. It is replaced whole, as paho's thread reads it."""

    listeners: dict[str, list[Listener]]
    retained: set[str]
    allowances: dict[str, Allowance]


class Link:
    """It subscribes to each topic by name, so that it can leave one that floods. Mosquitto has no limit on rate."""

    def __init__(self, address: BrokerAddress, topics: Topics) -> None:
        self.subscribed = False
        self.silent = False  # it only listens
        self.overhear: Listener | None = None  # gets every server's heartbeats, if it is set before `start`
        self.address = address
        self._problem: str | None = None
        self._muted: set[str] = set()
        self._seldom = Seldom()
        self._client = client_for(address.private or address, f"crowdward{secrets.token_hex(6)}")
        self._hearing: _Hearing | None = None
        self.change(topics)

    @property
    def connected(self) -> bool:
        return self.subscribed and not self.silent

    def change(self, topics: Topics) -> None:
        """Prepare for a venue's next version: `listen` and `start` follow. Until then, the last one's go on."""
        self._topics, self._emergency = topics, topics.full("emergency")
        self._listeners: dict[str, list[Listener]] = {}
        self._retained = {self._emergency}  # an alarm stands until it is withdrawn

    def listen(self, topic: str, listener: Listener, retained: bool = False) -> None:
        """Before `start`: hand another maker's topic to `listener`."""
        self._retained |= {topic} if retained else set()
        self._listeners.setdefault(topic, []).append(listener)

    def start(self, receive: Receive) -> None:
        """The first call connects. A later one keeps the connection, and follows the change."""
        topics, client, address = self._topics, self._client, self.address.private or self.address
        own: list[Listener] = [lambda topic, payload: receive(topics.parts(topic), payload)]
        listeners = {topic: self._listeners.get(topic, own) for topic in topics.inbound}
        allowances = {topic: Allowance(shares) for topic, shares in topics.inbound.items()}
        if self.overhear:
            listeners[topics.full("status")], allowances[topics.full("status")] = [self.overhear], Allowance(1)
        before, self._hearing = self._hearing, _Hearing(listeners, self._retained, allowances)
        if before is not None:
            if gone := before.listeners.keys() - listeners:
                client.unsubscribe(list(gone))
            # A new reader needs what is retained. An alarm that has been reset must not come again.
            if again := listeners.keys() - {self._emergency}:
                self._subscribe(again)
            return
        client.will_set(self._topics.full("status"), json.dumps(OFFLINE))
        client.on_connect, client.on_subscribe, client.on_message = self._welcomed, self._subscribed, self._message
        client.on_connect_fail = lambda *_: self._lost(why_not_connected())
        client.on_disconnect = lambda *_: self._lost(self._problem or "has dropped the connection")
        client.connect_async(address.host, address.port, KEEPALIVE)
        client.loop_start()

    def publish(self, topic: str, payload: dict[str, Any]) -> None:
        """On one of the venue's topics."""
        self.send(self._topics.full(topic), json.dumps(payload))

    def send(self, topic: str, payload: str) -> None:
        """Now or never: at QoS 0 neither paho nor the broker keeps it for later, when it would be stale."""
        if self.connected:
            self._client.publish(topic, payload, qos=0, retain=False)

    def close(self) -> None:
        self._client.on_disconnect = None
        if self.connected:
            with suppress(RuntimeError):
                self._client.publish(self._topics.full("status"), json.dumps(OFFLINE)).wait_for_publish(1)
        self.subscribed = False
        self._client.disconnect()
        self._client.loop_stop()

    def _welcomed(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._lost(f"refuses the server: {reason}")
        else:  # subscriptions end with each connection
            self._asked = list(self._hearing.listeners if self._hearing else ())
            self._request = self._subscribe(self._asked)

    def _subscribe(self, topics: Iterable[str]) -> int | None:
        return self._client.subscribe([(topic, int(topic == self._emergency)) for topic in topics])[1]

    def _subscribed(self, client: Client, _: Any, number: int, reasons: list[Any], properties: Any) -> None:
        if number != self._request:
            return
        self._request = None
        refused = [topic for topic, reason in zip(self._asked, reasons, strict=True) if reason.is_failure]
        if refused:
            self._lost(f"does not let the server read {', '.join(refused)}")
            return
        self.subscribed, self._problem = True, None
        log.info("Connected to the broker at %s", self.address, extra=event("broker", connected=True))

    def _message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        topic, hearing = message.topic, self._hearing
        if hearing is None or topic not in hearing.listeners or topic in self._muted:
            return
        if message.retain and topic not in hearing.retained:  # of unknown age
            return
        if topic != self._emergency and not hearing.allowances[topic].take(len(message.payload)):
            self._mute(topic, hearing.allowances[topic])
            return
        try:
            for listener in hearing.listeners[topic]:
                listener(topic, bytes(message.payload))
        except Exception:
            log.exception("A message on %r could not be taken in", topic)

    def _mute(self, topic: str, allowance: Allowance) -> None:
        """Dropping its messages here would not do: all the others would still wait behind them in the broker."""

        def unmute() -> None:
            self._muted.discard(topic)
            self._subscribe([topic])

        if self._seldom(topic):
            log.warning("%r carries over %s, so only some of them are read", topic, allowance)
        self._muted.add(topic)
        self._client.unsubscribe(topic)
        timer = threading.Timer(MUTED_FOR, unmute)
        timer.daemon = True
        timer.start()

    def _lost(self, problem: str) -> None:
        if problem != self._problem:
            log.error("The broker at %s %s", self.address, problem, extra=event("broker", connected=False))
        self.subscribed, self._problem = False, problem
