"""The reference device on a broker."""

import json
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from pydantic import ValidationError

from app.devices.reference import Lease, Position, ReferenceDevice
from app.mqtt.client import KEEPALIVE, client_for, why_not_connected
from app.mqtt.topics import Topics
from config.errors import InputError
from config.settings import BrokerAddress
from control.states import SETTLED, Device, State

log = logging.getLogger(__name__)


class DeviceClient:
    """Its owner calls `keep_time` several times a second. `memory` is a file that stands for the device's flash."""

    def __init__(
        self,
        venue_id: str,
        device: Device,
        normal: State,
        broker: BrokerAddress,
        travel: float = 0.0,
        memory: Path | None = None,
        show: Callable[[dict[str, Any]], None] = lambda _: None,
    ) -> None:
        self.device, self.refusal = device, ""
        self._topic = Topics(venue_id).full(f"{device.kind}s/{device.id}")
        self._broker, self._memory, self._show = broker, memory, show
        self._mechanism = ReferenceDevice(self._recall() or normal, travel)
        self._store(self._mechanism.fallback)
        self._lock = threading.Lock()
        self._client = client = client_for(broker)
        client.on_connect, client.on_message = self._welcomed, self._obey
        client.on_connect_fail = lambda *_: log.warning("The broker at %s %s", broker, why_not_connected())
        client.connect_async(broker.host, broker.port, KEEPALIVE)
        client.loop_start()

    @property
    def state(self) -> State:
        return self._mechanism.state

    def keep_time(self, now: float) -> None:
        with self._lock:
            if report := self._mechanism.report(now):
                self._client.publish(f"{self._topic}/state", json.dumps(report))
                self._show(report)

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _welcomed(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self.refusal = f"the broker at {self._broker} refuses the {self.device}: {reason}"
        else:
            client.subscribe(f"{self._topic}/command")
            log.info("The %s is connected to %s", self.device, self._broker)

    def _obey(self, client: Client, _: Any, message: MQTTMessage) -> None:
        try:
            lease = Lease.model_validate_json(message.payload)
        except ValidationError:
            lease = None
        if message.retain or lease is None or not {lease.state, lease.fallback.state} <= set(SETTLED[self.device.kind]):
            log.warning("A message was ignored: it is retained, or no command for a %s", self.device.kind)
            return
        with self._lock:
            before = self._mechanism.fallback
            self._mechanism.obey(lease, time.monotonic())
            if self._mechanism.fallback != before:  # before it is confirmed
                self._store(self._mechanism.fallback)
        self.keep_time(time.monotonic())

    def _recall(self) -> State | None:
        if self._memory is None or not self._memory.is_file():
            return None
        try:
            return Position.model_validate_json(self._memory.read_bytes()).as_state()
        except (OSError, ValidationError):
            raise InputError(f"{self._memory}: is not a device's memory: name another file with --memory") from None

    def _store(self, fallback: State) -> None:
        if self._memory is None:
            return
        try:
            self._memory.parent.mkdir(parents=True, exist_ok=True)
            draft = self._memory.with_name(f"{self._memory.name}.new")
            draft.write_text(json.dumps(fallback.as_json()))
            draft.replace(self._memory)
        except OSError as error:
            self.refusal = f"{self._memory}: {error.strerror}"
