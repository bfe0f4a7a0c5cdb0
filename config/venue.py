"""The venue: its floor, and everything on it."""

from collections.abc import Collection
from functools import cached_property
from typing import Annotated, Literal, get_args

import shapely
from pydantic import Field
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from config.camera import Camera
from config.devices import Gate, Sign
from config.fields import AnyCase, Item, TopicId
from config.models import ModelSettings
from config.places import ELSEWHERE, Attraction, Entrance, Exit, Zone
from config.plan import Plan
from config.shapes import Area, polygons
from config.stairs import Flight
from config.timetable import Event

FREE_SPEED = 1.34  # m/s, Weidmann 1993
CAPACITY = 1.3  # persons per metre of door per second, for the general public
QUEUE_DENSITY = 5.0  # persons/m2
LONGEST_HORIZON = 3600  # s
MOST_MEMBERS = 256
MOST_FIGURES = 50_000_000  # in a forecast: members times seconds times zones
SLIVER = 0.25  # m2: less floor than this between the zones is a drawing error, not a place

ModelName = Literal["grid", "sigma", "fenix"]
MODELS: tuple[str, ...] = get_args(ModelName)
MIXED = "mixed"  # an ensemble whose members take the models in turn


class CrowdSettings(Item):
    """A value that is set is fixed. One that is not starts at its default and is then measured."""

    free_speed: Annotated[float, Field(ge=0.3, le=3)] | None = None
    capacity: Annotated[float, Field(ge=0.3, le=4)] | None = None
    queue_density: Annotated[float, Field(ge=1.5, le=10)] | None = None
    obedience: Annotated[float, Field(gt=0, le=1)] | None = None  # the share of people who follow a sign


class ForecastSettings(Item):
    model: Annotated[Literal[ModelName, "mixed"], AnyCase] = "grid"
    horizon: Annotated[float, Field(gt=0, le=LONGEST_HORIZON)] = 120.0
    members: Annotated[int, Field(ge=1, le=MOST_MEMBERS)] = 8


class Venue(Item):
    id: TopicId = "venue"
    name: str = ""
    plan: Plan | None = None
    walkable: Area
    obstacles: tuple[Area, ...] = ()
    stairs: tuple[Flight, ...] = ()
    exits: tuple[Exit, ...] = ()
    attractions: tuple[Attraction, ...] = ()
    entrances: tuple[Entrance, ...] = ()
    zones: tuple[Zone, ...] = ()
    gates: tuple[Gate, ...] = ()
    signs: tuple[Sign, ...] = ()
    cameras: tuple[Camera, ...] = ()
    timetable: tuple[Event, ...] = ()
    crowd: CrowdSettings = CrowdSettings()
    forecast: ForecastSettings = ForecastSettings()
    models: ModelSettings = ModelSettings()

    @cached_property
    def floor(self) -> MultiPolygon:
        """Where people can stand: `walkable` less the obstacles and the rails of the stairs."""
        barriers = shapely.union_all([*self.obstacles, *(flight.rails for flight in self.stairs)])
        floor = MultiPolygon(polygons(self.walkable - barriers))
        shapely.prepare(floor)
        return floor

    @cached_property
    def targets(self) -> tuple[Exit | Attraction, ...]:
        """The exits, then the attractions. Arrays name a target by its place in this list."""
        return self.exits + self.attractions

    @cached_property
    def watched(self) -> tuple[Zone, ...]:
        """The zones, then `elsewhere` if they leave any floor over."""
        rest = MultiPolygon(polygons(self.floor - shapely.union_all([zone.area for zone in self.zones])))
        return self.zones if rest.area < SLIVER else (*self.zones, Zone.model_validate({"id": ELSEWHERE, "area": rest}))

    def floor_in(self, area: BaseGeometry) -> MultiPolygon:
        """Without the lines that are left where an edge runs along a wall, on which further clipping can fail."""
        return MultiPolygon(polygons(self.floor & area))

    def seen_by(self, cameras: Collection[str] | None) -> BaseGeometry:
        """The floor that these cameras cover. `None` means all of them, or the whole floor if there are none."""
        if cameras is None and not self.cameras:
            return self.floor
        views = [camera.view for camera in self.cameras if cameras is None or camera.id in cameras]
        return self.floor_in(shapely.union_all(views))

    def with_model(self, model: str | None) -> "Venue":
        """The same venue, forecast by another motion model."""
        return (
            self.model_copy(update={"forecast": self.forecast.model_copy(update={"model": model})}) if model else self
        )

    def forecast_excess(self, horizon: float | None = None, members: int | None = None) -> str | None:
        """What is wrong, if a forecast of this size, or else of the venue's own, would not fit in memory."""
        horizon, members = horizon or self.forecast.horizon, members or self.forecast.members
        if members * horizon * len(self.zones) <= MOST_FIGURES:
            return None
        size = f"{members} members for {horizon:g} s in {len(self.zones)} zones"
        return f"has {size}, and their product can be at most {MOST_FIGURES:,}"

    def gate_rate(self, gate: Gate) -> float:
        """The most persons per second that an open gate passes."""
        return gate.max_rate or (self.crowd.capacity or CAPACITY) * (gate.line & self.floor).length

    def flight_width(self, flight: Flight) -> float:
        """The walkable metres across a flight, at the narrowest of its ends and its middle."""
        return min((flight.across(share) & self.floor).length for share in (0.05, 0.5, 0.95))
