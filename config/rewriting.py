"""Rewriting YAML text so that it holds other data, and nothing else about it changes.

A round trip through ruamel's objects would reflow long lists, and hand each comment to the item before it. So the
parser only says where everything stands, and what has changed is cut out of the text and replaced.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, events

WIDTH = 120  # columns within which a new item stays on one line
INDENT = 2
PLAIN = re.compile(r"(?!(true|false|null|yes|no|on|off|y|n)$)[^\W\d_][\w./()-]*( [\w./()-]+)*", re.IGNORECASE)
TO_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*")  # blanks, comments, an anchor or a tag


@dataclass
class Node:
    start: int
    end: int  # in block style, the end of its last line
    kind: type | None = None  # dict or list
    block: bool = False
    aliased: bool = False  # it is an alias, or holds one
    entries: list["Entry"] = field(default_factory=list)


@dataclass
class Entry:
    """A key or a dash with its value, and in block style the comment at the end of its line."""

    start: int
    end: int
    key: str | None
    value: Node


def written(data: dict[str, Any]) -> str:
    return _block(data, 0) + "\n"


def rewritten(text: str, old: dict[str, Any], new: dict[str, Any], aliases: bool = True) -> str:
    """`old` is what the text holds; its keys may be in lower case. Without `aliases`, all are written out."""
    text += "" if text.endswith("\n") else "\n"
    stream = iter(YAML().parse(text))
    root = _node(text, next(event for event in stream if isinstance(event, events.NodeEvent)), stream)
    return text[: root.start] + _Rewriter(text, aliases).collection(root, old, new) + text[root.end :]


def spelling(value: Any) -> str:
    """The same for equal data only: Python takes true for 1."""
    return json.dumps(value, sort_keys=True)


def _node(text: str, event: Any, stream: Iterator[Any]) -> Node:
    start = event.start_mark.index
    if not isinstance(event, events.CollectionStartEvent):
        end = start + len(text[start : event.end_mark.index].rstrip())
        return Node(start, end, aliased=isinstance(event, events.AliasEvent))
    node = Node(start, start, dict if isinstance(event, events.MappingStartEvent) else list, not event.flow_style)
    while not isinstance(event := next(stream), events.CollectionEndEvent):
        value = first = _node(text, event, stream)
        start, key = first.start, None
        if node.kind is dict:
            key, value = str(getattr(event, "value", "")), _node(text, next(stream), stream)
            if value.start == value.end:  # the parser puts a missing value where the next thing starts
                value.start = value.end = first.end + text.startswith(":", first.end)
        elif node.block and (gap := TO_DASH.match(text, node.end)):
            start = gap.end()
        node.end = text.index("\n", value.end) if node.block else value.end
        node.entries.append(Entry(start, node.end, key, value))
        node.aliased |= value.aliased
    if node.block:
        node.start = node.entries[0].start
    else:
        node.end = event.end_mark.index
    return node


class _Rewriter:
    def __init__(self, text: str, aliases: bool) -> None:
        self._text, self._aliases = text, aliases

    def collection(self, node: Node, old: Any, new: Any) -> str:
        text, entries = self._text, node.entries
        column = node.start - text.rfind("\n", 0, node.start) - 1 if node.block else None
        usual = ", " if column is None else "\n" + " " * column
        leads = [usual, *(text[before.end : entry.start] for before, entry in pairwise(entries))]
        pairs = _pair_keys(entries, old, new) if node.kind is dict else _pair_items(old, new)
        removed = set(range(len(entries))) - {number for number, *_ in pairs}
        # The comments above something that is removed may be a heading for what follows it.
        orphans = [number for number in sorted(removed) if node.block and "#" in leads[number]]
        parts = []
        for number, key, before, after in pairs:
            if number is None:
                parts += [usual, _entry(key, after, column)]
                continue
            while orphans and orphans[0] < number:
                parts.append(leads[orphans.pop(0)].rstrip())
            parts += [leads[number], self._entry(entries[number], before, after, column)]
        if node.block:
            return "".join([*parts, *(leads[number].rstrip() for number in orphans)]).lstrip()
        return text[node.start : entries[0].start] + "".join(parts[1:]) + text[entries[-1].end : node.end]

    def _entry(self, entry: Entry, old: Any, new: Any, column: int | None) -> str:
        text, node = self._text, entry.value
        head, tail = text[entry.start : node.start], text[node.end : entry.end]
        if spelling(old) == spelling(new) and (self._aliases or not node.aliased):
            return text[entry.start : entry.end]
        if node.entries and type(new) is node.kind and new:
            return head + self.collection(node, old, new) + tail
        first, *rest = _entry(entry.key, new, column).split("\n")
        if not (rest or node.block) and node.start < node.end:
            return head + _flow(new) + tail
        return "\n".join([first + tail, *rest])


Pair = tuple[int | None, str | None, Any, Any]  # the old entry's number if there is one; the key; old and new value


def _pair_keys(entries: list[Entry], old: dict[str, Any], new: dict[str, Any]) -> list[Pair]:
    """In the text's order, and then the new ones. What was merged in with `<<` is written out."""
    keys = [entry.key if entry.key in old else str(entry.key).lower() for entry in entries]
    kept: list[Pair] = [(n, key, old[key], new[key]) for n, key in enumerate(keys) if key in old and key in new]
    return kept + [(None, key, None, value) for key, value in new.items() if key not in keys or key not in old]


def _pair_items(old: list[Any], new: list[Any]) -> list[Pair]:
    """An item is known by its id, or by its value, or else by its place."""

    def mark(item: Any) -> str:
        return str(item["id"]) if isinstance(item, dict) and "id" in item else spelling(item)

    waiting = defaultdict(list)
    for number in reversed(range(len(old))):
        waiting[mark(old[number])].append(number)
    numbers = [same.pop() if (same := waiting[mark(item)]) else None for item in new]
    free = set(range(len(old))) - set(numbers)
    numbers = [place if number is None and place in free else number for place, number in enumerate(numbers)]
    return [(n, None, None if n is None else old[n], item) for n, item in zip(numbers, new, strict=True)]


def _entry(key: str | None, value: Any, column: int | None) -> str:
    """In block style if it has a column."""
    head, line = "" if key is None else f"{_flow(key)}:", _flow(value)
    if column is None:
        return f"{head} {line}".lstrip()
    has_items = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if not (has_items or (isinstance(value, dict) and value and column + len(head) + len(line) + 2 > WIDTH)):
        return f"{head or '-'} {line}"
    return (f"{head}\n{' ' * (column + INDENT)}" if head else "- ") + _block(value, column + INDENT)


def _block(value: dict[str, Any] | list[Any], column: int) -> str:
    entries = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    return ("\n" + " " * column).join(_entry(key, item, column) for key, item in entries)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_entry(key, item, None) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and value.isprintable() and PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in quoted)
