"""Stairs, ramps and escalators: straight flights with their own speeds and capacities."""

import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
import shapely
from pydantic import Field, model_validator
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry

from config.fields import AnyCase, Positive
from config.places import Place
from config.shapes import Point

RAIL = 0.02  # m: the thickness of the barrier along each side
SHORTEST = 0.5  # m, of a flight's length and of its width
BELT_SPEED = 0.5  # m/s
TREAD = 0.4  # m of belt that one rider takes, for each metre of its width


class Going(NamedTuple):
    """How the general public takes a flight in one direction."""

    speed: float  # m/s along the slope
    capacity: float  # persons per metre of width per second


# Up, then down. Stairs are after Weidmann 1993, and a stopped escalator is walked as stairs are.
ON_STEPS = Going(0.7, 0.85), Going(0.8, 0.98)
ON_A_RAMP = Going(1.2, 1.15), Going(1.34, 1.3)

Speed = Annotated[Positive, Field(ge=0.1, le=3)]
Capacity = Annotated[Positive, Field(ge=0.1, le=4)]


class Flight(Place):
    kind: Annotated[Literal["stairs", "ramp", "escalator"], AnyCase] = "stairs"
    top: Point  # on or near the upper edge
    given_slope: Annotated[float, Field(ge=0, le=60)] | None = Field(None, alias="slope")  # degrees
    speed_up: Speed | None = None  # m/s along the slope
    speed_down: Speed | None = None
    capacity_up: Capacity | None = None  # persons per metre of width per second
    capacity_down: Capacity | None = None
    runs: Annotated[Literal["up", "down"], AnyCase] | None = None
    belt_speed: Speed | None = None
    max_rate: Positive | None = None  # persons/s that the running belt takes
    in_emergency: Annotated[Literal["stops", "runs"], AnyCase] | None = None  # it stops, if this is not given

    @property
    def foreshortening(self) -> float:
        """The metres on the plan for each metre along the slope."""
        usual = 5 if self.kind == "ramp" else 30
        return math.cos(math.radians(usual if self.given_slope is None else self.given_slope))

    @property
    def corners(self) -> np.ndarray:
        """The two at the foot, then the two at the top, anticlockwise."""
        ring = self._ring()
        edges = shapely.linestrings(np.stack([ring, np.roll(ring, -1, axis=0)], axis=1))
        return np.roll(ring, 2 - shapely.distance(edges, shapely.Point(self.top)).argmin(), axis=0)

    @property
    def ascent(self) -> np.ndarray:
        """From the middle of the foot to the middle of the top."""
        return np.asarray(self.corners[2:].mean(axis=0) - self.corners[:2].mean(axis=0))

    @property
    def rails(self) -> BaseGeometry:
        """Nobody steps on or off at the sides."""
        sides = shapely.MultiLineString([self.corners[1:3], self.corners[[3, 0]]])
        return sides.buffer(RAIL, cap_style="flat") - Polygon(self.corners)

    def across(self, share: float) -> LineString:
        """The line from side to side at this share of the way up. The top lies to its left."""
        return LineString((1 - share) * self.corners[:2] + share * self.corners[:1:-1])

    def _ring(self) -> np.ndarray:
        return shapely.get_coordinates(shapely.orient_polygons(self.area.simplify(0.01)))[:-1]

    @model_validator(mode="after")
    def _is_straight(self) -> Self:
        if len(self._ring()) != 4 or self.area.area < 0.99 * self.area.convex_hull.area:
            raise ValueError("needs an area with four corners: draw each straight flight on its own")
        if min(np.hypot(*self.ascent), self.across(0).length, self.across(1).length) < SHORTEST:
            raise ValueError(f"is under {SHORTEST} m long or wide")
        top, others = shapely.Point(self.top), LineString(self.corners[[3, 0, 1, 2]])
        if top.distance(others) - top.distance(self.across(1)) < 0.01:
            raise ValueError('has a "top" that is as near to one edge as to another: put it at the middle of the upper')
        return self

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "escalator" and self.runs is None:
            raise ValueError('is an escalator, so it needs "runs": up or down')
        for key in ("runs", "belt_speed", "max_rate", "in_emergency"):
            if self.kind != "escalator" and getattr(self, key) is not None:
                raise ValueError(f'has "{key}", which only an escalator has: add "kind: escalator"')
        return self
