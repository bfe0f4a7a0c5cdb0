"""How much a YAML file holds once its aliases are written out, counted before anything is built from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML

from config.checks import MOST_ITEMS
from config.errors import InputError
from config.shapes import MOST_VERTICES

LARGEST_FILE = 10_000_000  # bytes
DEEPEST = 16  # levels of nesting
MOST_VALUES = 1_000_000
WKT = re.compile(r"\s*(multi)?(polygon|linestring)", re.IGNORECASE)

Bulk = tuple[int, int, int]  # values, vertices, characters


@dataclass(slots=True)
class _Opened:
    anchor: str | None
    is_list: bool
    before: Bulk
    mappings: int = 0  # directly in it


def refuse_the_oversized(path: Path, content: bytes) -> None:
    """libyaml is many times as quick as ruamel, but knows only YAML 1.1: what it cannot read, ruamel counts."""
    try:
        _count(path, yaml.parse(content, yaml.CBaseLoader))
    except yaml.YAMLError:
        _count(path, YAML().parse(content))


def _count(path: Path, events: Iterable[Any]) -> None:
    values = vertices = characters = 0
    anchors: dict[str | None, Bulk] = {}
    opened: list[_Opened] = []
    for event in events:
        kind, fault = type(event).__name__, None  # the two libraries' classes have the same names
        if kind == "ScalarEvent":
            corners = event.value.count(",") if WKT.match(event.value) else 0
            more = anchors[event.anchor] = 1, corners, len(event.value)
        elif kind == "AliasEvent":
            more = anchors.get(event.anchor, (1, 0, 0))
        elif kind in ("SequenceStartEvent", "MappingStartEvent"):
            if kind == "MappingStartEvent" and opened and opened[-1].is_list:
                opened[-1].mappings += 1
                fault = f"has a list of over {MOST_ITEMS:,} items" if opened[-1].mappings > MOST_ITEMS else None
            opened.append(_Opened(event.anchor, kind == "SequenceStartEvent", (values, vertices, characters)))
            more, anchors[event.anchor] = (1, 0, 0), (MOST_VALUES, 0, 0)  # an alias inside it would never end
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            closed = opened.pop()
            inside = values - closed.before[0], vertices - closed.before[1], characters - closed.before[2]
            is_pair = closed.is_list and inside[:2] == (3, 0) and opened and opened[-1].is_list
            more = 0, 1 if is_pair else 0, 0
            anchors[closed.anchor] = inside[0], inside[1] + more[1], inside[2]
        else:
            continue
        values, vertices, characters = values + more[0], vertices + more[1], characters + more[2]
        if len(opened) > DEEPEST:
            fault = f"nests deeper than {DEEPEST} levels"
        elif values > MOST_VALUES:
            fault = f"has over {MOST_VALUES:,} values"
        elif vertices > MOST_VERTICES:
            fault = f"has more than {MOST_VERTICES:,} vertices: simplify the drawing"
        elif characters > LARGEST_FILE:
            fault = f"is larger than {LARGEST_FILE // 1_000_000} MB with its aliases written out"
        if fault:
            raise InputError(f"{path}:{event.start_mark.line + 1}: {fault}")
