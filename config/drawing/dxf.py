"""A DXF file as lines and labels in metres, by layer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from shapely import LineString, Point

from config.errors import InputError

UNITS = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}
UNIT_CODES = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m"}  # of the header's $INSUNITS
CURVES = {"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "SOLID", "TRACE"}
SAG = 0.01  # m by which a chord may leave its arc
LARGEST_FILE = 200_000_000  # bytes
MOST_ENTITIES = 500_000  # once blocks are written out
DEEPEST = 16  # blocks within blocks


@dataclass
class Layer:
    lines: list[LineString] = field(default_factory=list)
    labels: list[tuple[str, Point]] = field(default_factory=list)


def read_dxf(path: Path, unit: str | None = None) -> dict[str, Layer]:
    """The layers of the model space that are shown and hold a line."""
    try:
        import ezdxf.path
        import ezdxf.recover
        from ezdxf.lldxf.const import DXFError
    except ImportError:
        raise InputError(f'{path}: reading DXF needs ezdxf: install "crowdward[dxf]"') from None
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(
                f"{path}: is larger than {LARGEST_FILE // 1_000_000} MB: export only the layers of the plan"
            )
        lines = map(bytes.rstrip, path.read_bytes().splitlines())  # ezdxf takes a trailing space as part of a name
        document = ezdxf.recover.read(BytesIO(b"\n".join(lines)))[0]
        unit = unit or UNIT_CODES.get(document.units)
        if unit is None:
            raise InputError(f"{path}: does not say what its unit is: give --unit, one of {', '.join(UNITS)}")
        hidden = {layer.dxf.name.lower() for layer in document.layers if layer.is_off() or layer.is_frozen()}
        layers, scale = defaultdict[str, Layer](Layer), UNITS[unit]
        for count, (name, entity) in enumerate(_entities(path, document.modelspace(), "0", 0)):
            if count > MOST_ENTITIES:
                raise InputError(f"{path}: has over {MOST_ENTITIES:,} entities: export only the layers of the plan")
            if name.lower() in hidden:
                continue
            kind, outlines = entity.dxftype(), []
            if kind in ("TEXT", "MTEXT"):
                at = entity.dxf.insert if kind == "MTEXT" else entity.ocs().to_wcs(entity.get_placement()[1])
                layers[name].labels.append((" ".join(entity.plain_text().split()), Point(at.x * scale, at.y * scale)))
            elif kind == "HATCH":
                outlines = list(ezdxf.path.from_hatch(entity))
            elif kind in CURVES and (kind != "POLYLINE" or entity.is_2d_polyline or entity.is_3d_polyline):
                outlines = [ezdxf.path.make_path(entity)]
            for outline in outlines:
                points = [(point.x, point.y) for point in outline.flattening(SAG / scale)]
                if len(set(points)) > 1:
                    layers[name].lines.append(LineString(np.multiply(points, scale)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except DXFError as error:
        raise InputError(f"{path}: is not a text DXF file ({error}): export the drawing as ASCII DXF") from None
    return {name: layer for name, layer in sorted(layers.items()) if layer.lines}


def _entities(path: Path, entities: Iterable[Any], inherited: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Each entity and its layer, with blocks written out. What a block has on layer 0 takes the layer it is put on."""
    if depth > DEEPEST:
        raise InputError(f"{path}: nests blocks deeper than {DEEPEST} levels")
    for entity in entities:
        layer = entity.dxf.layer if entity.dxf.is_supported("layer") else "0"
        layer = inherited if layer == "0" else layer
        yield layer, entity
        if entity.dxftype() == "INSERT":
            for one in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield layer, one
                yield from _entities(path, one.virtual_entities(), layer, depth + 1)
        elif entity.dxftype() == "MLINE":
            yield from _entities(path, entity.virtual_entities(), layer, depth + 1)
