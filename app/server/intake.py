"""What comes in from the floor: frames by any road, and devices' and the fire panel's messages."""

import logging
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from app.allowance import LARGEST_MESSAGE
from app.server.desk import Desk
from app.server.frames import Frames
from app.server.metrics import Metrics
from app.server.workers import Seldom, Workers
from config.errors import InputError
from config.fields import LARGEST, AnyCase, Id
from config.venue import Venue
from control.states import SETTLED, UNSETTLED, Device, Kind, Report
from detection.scene import Scene

log = logging.getLogger(__name__)

KINDS: dict[str, Kind] = {"gates": "gate", "signs": "sign"}
Message = TypeVar("Message", bound=BaseModel)


class DeviceMessage(BaseModel):
    state: Annotated[str, AnyCase]
    command: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    rate: Annotated[float, Field(ge=0, le=LARGEST)] | None = None
    target: Id | Literal[""] | None = None

    def report(self, kind: Kind) -> Report:
        if self.state not in (states := SETTLED[kind] + UNSETTLED):
            raise InputError(f"state should be one of {', '.join(states)}")
        return Report(**self.model_dump())


class PanelMessage(BaseModel):
    active: bool


class Intake:
    def __init__(self, venue: Venue, scene: Scene, desk: Desk, workers: Workers, metrics: Metrics) -> None:
        self.frames = Frames(venue, scene, desk.link, workers, metrics)
        self._desk, self._metrics = desk, metrics
        self._seldom = Seldom()

    def message(self, topic: list[str], payload: bytes) -> None:
        """From paho's thread."""
        sender = "unknown"
        try:
            match topic:
                case ["cameras", camera, "detections"] if camera in self.frames.cameras:
                    self.frames.from_broker([camera], None, payload)
                case [kinds, name, "state"] if Device(KINDS[kinds], name) in self._desk.rules.devices.all:
                    sender = f"{kinds}/{name}"
                    self.report(Device(KINDS[kinds], name), parse_message(DeviceMessage, payload))
                case ["emergency"]:
                    sender, active = "panel", parse_message(PanelMessage, payload).active
                    with self._desk.turn() as (controller, now):
                        controller.hear_panel(active, now)
                case _:
                    raise InputError("the venue has no such camera or device")
        except InputError as error:
            self._metrics.refused.inc()
            if self._seldom(sender):
                log.warning("A message on %r was refused: %s", "/".join(topic)[:300], error)

    def report(self, device: Device, message: DeviceMessage) -> None:
        report = message.report(device.kind)
        with self._desk.turn(post=False) as (controller, now):
            controller.hear(device, report, now)


def parse_message(model: type[Message], payload: bytes) -> Message:
    if len(payload) > LARGEST_MESSAGE:
        raise InputError(f"it is larger than {LARGEST_MESSAGE:,} bytes")
    try:
        return model.model_validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join([*map(str, first["loc"][:1]), first["msg"]])) from None
