"""A frame: everyone that one camera sees now, and its JSON form."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, cast, get_args

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from pydantic_core import from_json

from config.errors import InputError
from config.shapes import FARTHEST
from detection import cells

LARGEST_FRAME = 16_000_000  # bytes
MOST_PEOPLE = 100_000
MOST_OBJECTS = 1_000_000  # counted before decoding, as even an empty one takes time and memory
LONGEST_ID = 100  # characters

Status = Literal["ok", "blind", "saturated", "dark", "frozen", "moved"]
STATUSES = get_args(Status)


@dataclass(frozen=True)
class Frame:
    xy: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))  # (n, 2), m; NaN where there is a box
    ids: list[str | None] | None = None  # the camera's own
    boxes: NDArray[np.float64] | None = None  # (n, 4), pixels: left, top, right, bottom; NaN where there is a position
    time: float | None = None  # s, on the camera's clock
    status: Status = "ok"
    count: int | None = None  # in place of positions, from a sender that only counts

    def __len__(self) -> int:
        return len(self.xy)


_Number = Annotated[float, Meta(gt=-FARTHEST, lt=FARTHEST)]
_Text = Annotated[str, Meta(max_length=LONGEST_ID)]


class Person(msgspec.Struct, gc=False):
    id: _Text | int | None = None
    x: _Number | None = None
    y: _Number | None = None
    box: tuple[_Number, _Number, _Number, _Number] | None = None


class Message(msgspec.Struct):
    time: Annotated[float, Meta(gt=-1e300, lt=1e300)] | _Text | None = None
    status: _Text | None = None
    people: Annotated[list[Person], Meta(max_length=MOST_PEOPLE)] | None = None


_DECODER = msgspec.json.Decoder(Message)


def parse_frame(payload: bytes) -> Frame:
    """Only the listed fields survive, and no error quotes the payload, which may hold names or faces."""
    if len(payload) > LARGEST_FRAME:
        raise InputError(f"the frame is larger than {LARGEST_FRAME // 1_000_000} MB")
    if len(payload) > MOST_OBJECTS and payload.count(b"{") + payload.count(b"[") > MOST_OBJECTS:
        raise InputError(f"the frame holds more than {MOST_OBJECTS:,} objects and lists")
    message = _decode(payload)
    status = "ok" if message.status is None else message.status
    if status not in STATUSES:
        raise InputError(f"frame.status: should be one of {', '.join(STATUSES)}")
    if message.people is None and status == "ok":
        raise InputError(
            'the frame needs "people": a list, empty if nobody is in view. For another maker\'s messages, '
            'give the camera a "sender"'
        )

    people = message.people or []
    xy = np.empty((len(people), 2))
    xy[:, 0], xy[:, 1] = [person.x for person in people], [person.y for person in people]
    ids = [
        (name or None) if isinstance(name := person.id, str) else None if name is None else str(name)
        for person in people
    ]
    return Frame(xy, ids if any(ids) else None, _boxes(people, xy), _time(message.time), cast(Status, status))


def _decode(payload: bytes) -> Message:
    try:
        try:
            return _DECODER.decode(payload)
        except msgspec.ValidationError:
            raise
        except (
            ValueError,
            RecursionError,
        ):  # Python writes NaN into JSON, which is harmless in a field that is dropped
            return msgspec.convert(from_json(payload), Message)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise InputError(f"frame{place.rstrip('`')}: {cause.replace('`', '')}") from None
    except ValueError as error:
        raise InputError(f"frame: Invalid JSON: {error}") from None


def _boxes(people: list[Person], xy: NDArray[np.float64]) -> NDArray[np.float64] | None:
    if not np.isnan(xy).any():
        return None
    rows = np.flatnonzero(np.isnan(xy).any(1))
    boxes = np.full((len(people), 4), np.nan)
    boxes[rows], xy[rows] = [people[row].box or (np.nan,) * 4 for row in rows.tolist()], np.nan
    for row in rows[np.isnan(boxes[rows, 0])][:1]:
        raise InputError(f'frame.people[{row}]: needs "x" and "y", or "box"')
    for row in rows[(boxes[rows, 2:] < boxes[rows, :2]).any(1)][:1]:
        raise InputError(f"frame.people[{row}].box: must be its corners, [left, top, right, bottom]")
    return boxes


def _time(value: float | str | None) -> float | None:
    try:
        return cells.seconds(value)[0] if isinstance(value, str) else value
    except ValueError:
        raise InputError("frame.time: should be Unix seconds or ISO 8601") from None


def encode_frame(frame: Frame) -> bytes:
    """What `parse_frame` reads, with positions to the millimetre."""
    people: list[dict[str, Any]] = [{"x": x, "y": y} for x, y in frame.xy.round(3).tolist()]
    if frame.boxes is not None:
        for row in np.flatnonzero(np.isfinite(frame.boxes[:, 0])):
            people[row] = {"box": frame.boxes[row].tolist()}
    for person, name in zip(people, frame.ids or (), strict=False):
        if name is not None:
            person["id"] = name
    message = {"status": frame.status, "people": people} | ({} if frame.time is None else {"time": frame.time})
    return json.dumps(message, separators=(",", ":"), allow_nan=False).encode()
