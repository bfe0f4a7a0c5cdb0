"""Sending frames to a server, over HTTP or MQTT, as an edge camera does. Nothing is queued: an old frame is no use."""

import queue
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, quote, urlsplit

import httpx
from paho.mqtt.reasoncodes import ReasonCode

from app import tls
from app.mqtt.client import KEEPALIVE, client_for
from app.mqtt.topics import Topics
from config.errors import InputError
from config.settings import BrokerAddress
from detection.frame import Frame, encode_frame

PATIENCE = 10.0  # s
REFUSALS = ("Not authorized", "Bad user name or password")  # as paho words them


class Unreachable(InputError):
    """The server did not take the frame, and may take the next."""


class Sender(ABC):
    """`send` raises Unreachable for a passing fault, and a plain InputError for a refusal."""

    @abstractmethod
    def send(self, frame: Frame) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(url: str, venue_id: str, camera_id: str, token: str | None, ca: Path | None = None) -> Sender:
    """A sender for an http(s):// or mqtt(s):// address."""
    if _split(url).scheme.startswith("http"):
        return HttpSender(url, camera_id, token, ca)
    return MqttSender(url, venue_id, camera_id, token, ca)


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https", "mqtt", "mqtts") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError("the server's address should be like http://host:8000 or mqtt://host:1883")


def _without_password(parts: SplitResult) -> str:
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _failure(place: object, error: Exception) -> Unreachable:
    why = tls.distrust(error) or f"cannot be reached: {getattr(error, 'strerror', None) or error}"
    return Unreachable(f"{place} {why}")


class HttpSender(Sender):
    def __init__(self, url: str, camera_id: str, token: str | None, ca: Path | None = None) -> None:
        token = (token or "").strip()
        if not token or not (token.isascii() and token.isprintable()):
            raise InputError(f"needs the camera's token; `crowdward token {camera_id} --role camera` prints one")
        self._server = _without_password(_split(url))
        self._route = f"{self._server}/api/v1/cameras/{quote(camera_id, safe='')}/detections"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._client = httpx.Client(headers=headers, timeout=PATIENCE, verify=tls.trusting(ca), trust_env=False)

    def send(self, frame: Frame) -> None:
        try:
            reply = self._client.post(self._route, content=encode_frame(frame))
        except httpx.TransportError as error:
            raise _failure(self._server, error) from None
        if not reply.is_success:
            fault = Unreachable if reply.is_server_error or reply.status_code == 429 else InputError
            raise fault(f"{self._server} refused the frame with {reply.status_code}: {reply.text[:300]}")

    def close(self) -> None:
        self._client.close()


class MqttSender(Sender):
    """Signs in as the address says, or else as the camera with its token. It reconnects by itself."""

    def __init__(self, url: str, venue_id: str, camera_id: str, token: str | None, ca: Path | None = None) -> None:
        given = BrokerAddress.parse(url, ca)
        self._broker = replace(given, user=given.user or (token and camera_id), password=given.password or token)
        self._topic = Topics(venue_id).full(f"cameras/{camera_id}/detections")
        self._client = client_for(self._broker)
        answers: queue.SimpleQueue[ReasonCode] = queue.SimpleQueue()
        self._client.on_connect = self._client.on_disconnect = lambda *details: answers.put(details[3])
        try:
            self._client.connect(self._broker.host, self._broker.port, KEEPALIVE)
        except OSError as error:
            raise _failure(self._broker, error) from None
        self._client.loop_start()
        answer = None
        with suppress(queue.Empty):
            answer = answers.get(timeout=PATIENCE)
        self._client.on_connect = self._client.on_disconnect = None
        if not self._client.is_connected():
            self.close()
            # A broker that is starting or full may yet let it in, and a proxy before one that is away just hangs up.
            fault = InputError if str(answer) in REFUSALS else Unreachable
            raise fault(f'{self._broker} did not let camera "{camera_id}" in; check the port and the token')

    def send(self, frame: Frame) -> None:
        try:
            # Without QoS, since paho would keep the frame while offline and send it late.
            message = self._client.publish(self._topic, encode_frame(frame))
            message.wait_for_publish(PATIENCE)
            if message.is_published():
                return
        except RuntimeError:
            pass
        raise Unreachable(f"{self._broker} is not connected")

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
