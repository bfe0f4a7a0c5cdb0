"""A camera: what it sees, and where its pictures or its messages come from."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import shapely
from pydantic import BeforeValidator, Field, model_validator
from shapely.geometry.base import BaseGeometry

from config.errors import InputError
from config.fields import AnyCase, Id, Item, Positive, TopicId
from config.shapes import Area, Point
from config.topics import NOT_IN_TOPICS

MOST_PAIRS = 200
MOST_TILES = 8  # along each side
LONGEST_SOURCE = 4096  # characters
LONGEST_INTERVAL = 300  # s
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")  # of a model on the Hugging Face hub

Address = Annotated[str, Field(max_length=LONGEST_SOURCE)]
Size = tuple[Annotated[int, Field(gt=0, le=100_000)], Annotated[int, Field(gt=0, le=100_000)]]  # width, height
Format = Literal["frigate", "deepstream", "axis", "onvif", "scenescape", "meraki", "xovis", "count", "turnstile"]
PIXEL_FORMATS = ("frigate", "deepstream")
SHARE_FORMATS = ("axis", "onvif", "meraki")  # whose boxes are shares of the picture
COUNT_FORMATS = ("count", "turnstile")


def _or_its_first(key: str, either: Any) -> BeforeValidator:
    """`sender: axis` stands for the settings with only their first key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value, either)


class Pair(Item):
    pixel: Point
    floor: Point


class Intrinsics(Item):
    """As OpenCV's `calibrateCamera` gives them, in the pixels of the calibration's picture."""

    focal: Annotated[
        tuple[Positive, Positive],
        BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value, value], float | Point),
    ]
    centre: Point | None = None  # by default the middle of the picture
    distortion: Annotated[tuple[float, ...], Field(max_length=5)] = ()  # k1, k2, p1, p2, k3


class DetectorSettings(Item):
    kind: Annotated[Literal["motion", "onnx", "count"], AnyCase]
    model: str | None = None  # a file or folder; for onnx also a name on the model hub
    file: str | None = None  # which of several models in the folder or on the hub
    tiles: tuple[Annotated[int, Field(ge=1, le=MOST_TILES)], Annotated[int, Field(ge=1, le=MOST_TILES)]] | None = None
    confidence: Annotated[float, Field(gt=0, lt=1)] | None = None
    threads: Annotated[int, Field(ge=1, le=256)] | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        allowed = {"motion": {"kind"}, "count": {"kind", "model"}}.get(self.kind, self.model_fields_set)
        if extra := sorted(self.model_fields_set - allowed):
            raise ValueError(f'of the kind "{self.kind}" takes no "{extra[0]}"')
        if self.kind != "motion" and not self.model:
            raise ValueError(f'of the kind "{self.kind}" needs a "model"')
        return self


class SenderSettings(Item):
    """Another maker's messages, which are read as they are."""

    format: Annotated[Format, AnyCase]
    topic: Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^+#\x00-\x1f]+$")] | None = None
    name: Id | None = None  # what the messages call this camera, where several share a topic
    resolution: Size | None = None  # of the picture that its boxes are in
    interval: Annotated[float, Field(gt=0, le=LONGEST_INTERVAL)] | None = None  # s between its messages, at most
    origin: Point = (0.0, 0.0)  # where on the floor its metres start
    turn: float = 0.0  # degrees anticlockwise from the floor's x axis to its own


class Camera(Item):
    id: TopicId
    covers: Area | None = None
    source: int | Address | None = Field(None, repr=False)  # an address may hold a password
    calibration: Annotated[tuple[Pair, ...], Field(max_length=MOST_PAIRS)] = ()
    resolution: Size | None = None  # of the calibration's picture
    lens: Intrinsics | None = None
    masks: tuple[Area, ...] = ()  # parts of the calibration's picture that are not looked at
    detector: Annotated[DetectorSettings, _or_its_first("kind", Literal["motion"] | DetectorSettings)] = (
        DetectorSettings(kind="motion")
    )
    sender: Annotated[SenderSettings, _or_its_first("format", Format | SenderSettings)] | None = None
    edge: bool = False  # its source is read by `crowdward edge`, and not by the server

    @cached_property
    def view(self) -> BaseGeometry:
        """The floor that it sees: `covers`, or else the outline of the calibration points."""
        return self.covers or shapely.MultiPoint([pair.floor for pair in self.calibration]).convex_hull

    @property
    def only_counts(self) -> bool:
        return self.sender is not None and self.sender.format in COUNT_FORMATS

    @property
    def is_read_by_server(self) -> bool:
        return self.source is not None and not self.edge

    def beside(self, folder: Path) -> Self:
        """With the paths that are relative to the venue file's folder made absolute."""
        changes: dict[str, Any] = {}
        if isinstance(self.source, str) and "://" not in self.source:
            changes["source"] = str((folder / self.source).absolute())
        model = self.detector.model
        if model and (self.detector.kind == "count" or (folder / model).exists()):
            changes["detector"] = self.detector.model_copy(update={"model": str((folder / model).absolute())})
        return self.model_copy(update=changes)

    @model_validator(mode="after")
    def _sees_something(self) -> Self:
        if self.covers is None and not self.calibration:
            raise ValueError('needs "covers" or "calibration"')
        if self.source is not None and not self.calibration:
            raise ValueError('has a "source", so it needs "calibration" to turn pixels into metres')
        if 0 < len(self.calibration) < 4:
            raise ValueError(f"calibration needs at least 4 pairs, not {len(self.calibration)}")
        if self.lens and self.lens.centre is None and self.resolution is None:
            raise ValueError('has a "lens" without a "centre", so it needs "resolution"')
        return self

    @model_validator(mode="after")
    def _sender_can_be_read(self) -> Self:
        if self.sender is None:
            return self
        name = self.sender.format
        if self.source is not None:
            raise ValueError('has both a "source" and a "sender"; keep one')
        if name == "frigate" and NOT_IN_TOPICS.search(self.sender.name or ""):
            raise ValueError('has a "name" that is part of topics, so it cannot hold /, +, # or control characters')
        if name in PIXEL_FORMATS + SHARE_FORMATS and not self.calibration:
            raise ValueError(f'gets boxes from {name}, so it needs "calibration" to turn them into metres')
        if self.resolution is None and (name in SHARE_FORMATS or self.sender.resolution):
            raise ValueError(f'needs "resolution", the size of its calibration\'s picture, to place boxes from {name}')
        return self


def camera_named(cameras: Sequence[Camera], name: str) -> Camera:
    for camera in cameras:
        if camera.id == name:
            return camera
    raise InputError(f'the venue has no camera "{name}"; it has {", ".join(each.id for each in cameras) or "none"}')
