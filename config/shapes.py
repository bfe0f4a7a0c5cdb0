"""Shapes as the venue file writes them: WKT, or a list of [x, y]."""

import re
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema
from shapely import LineString, MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

FARTHEST = 1e8  # m from the origin: past any survey grid
MOST_VERTICES = 200_000  # of all the shapes in a venue
NESTING = re.compile("collection|curve|surface", re.IGNORECASE)  # WKT that can nest until GEOS overflows its stack


def _parse(value: Any, kind: type[Polygon] | type[LineString], least: int) -> BaseGeometry:
    if isinstance(value, BaseGeometry):
        return value
    if isinstance(value, str):
        if NESTING.search(value):
            raise ValueError(f"must be a plain {kind.__name__.upper()}")
        try:
            with np.errstate(invalid="ignore"):
                shape = shapely.force_2d(shapely.from_wkt(value, on_invalid="fix") or shapely.from_wkt(value))
        except (shapely.errors.ShapelyError, NotImplementedError) as error:
            raise ValueError(f"is not valid WKT ({error})") from None
        points = shapely.get_coordinates(shape)
    else:
        try:
            points = np.array(value, float)
        except (TypeError, ValueError, OverflowError):
            points = np.empty((0, 0))
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError("must be WKT or a list of [x, y]")
    if len(points) < least:
        raise ValueError(f"needs at least {least} points")
    if not (np.abs(points) < FARTHEST).all():
        raise ValueError("has a coordinate that is not a number of metres")
    return shape if isinstance(value, str) else kind(points)


def _area(value: Any) -> Polygon | MultiPolygon:
    shape = _parse(value, Polygon, 3)
    if not isinstance(shape, Polygon | MultiPolygon):
        raise ValueError(f"must be a POLYGON, not a {shape.geom_type.upper()}")
    if shape.convex_hull.area == 0:
        raise ValueError("has no area: its points lie on one line")
    if not shape.is_valid:
        fault, *place = re.split(r"[\[ ](?=-?\d)|\]", shapely.is_valid_reason(shape) or "")
        what = "crosses itself" if "intersection" in fault else f"is not a sound polygon ({fault.lower()})"
        raise ValueError(f"{what} at ({', '.join(f'{float(n):g}' for n in place if n)})")
    return shape


def _line(value: Any) -> LineString:
    shape = _parse(value, LineString, 2)
    if not isinstance(shape, LineString):
        raise ValueError(f"must be a LINESTRING, not a {shape.geom_type.upper()}")
    if not shape.is_simple:
        raise ValueError("crosses itself")
    return shape


def polygons(shape: BaseGeometry) -> list[Polygon]:
    """The parts of `shape` that have an area; clipping also leaves stray lines and points."""
    return [part for part in shapely.get_parts(shapely.get_parts(shape)) if isinstance(part, Polygon) and part.area > 0]


_AS_WKT = PlainSerializer(lambda shape: shape.wkt, return_type=str)
_PAIR = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
_SCHEMA = WithJsonSchema(
    {"type": ["string", "array"], "items": _PAIR, "description": "WKT, or a list of [x, y] in metres"}
)
Area = Annotated[Polygon | MultiPolygon, PlainValidator(_area), _AS_WKT, _SCHEMA]
Line = Annotated[LineString, PlainValidator(_line), _AS_WKT, _SCHEMA]
Coordinate = Annotated[float, Field(gt=-FARTHEST, lt=FARTHEST)]
Point = tuple[Coordinate, Coordinate]
