"""A venue as a document: the file's own mapping as JSON, which may be shown over HTTP and may come back that way."""

import codecs
import copy
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath
from typing import Any

from ruamel.yaml.scalarbool import ScalarBoolean

from config.bulk import DEEPEST, refuse_the_oversized
from config.camera import HUB_NAME, LONGEST_SOURCE
from config.errors import InputError
from config.loading import parse
from config.rewriting import rewritten, spelling, written
from config.venue import Venue

Document = dict[str, Any]

MEDIA = "media"  # the folder of uploads, beside the venue file
MASK = "********"
LINE_END = re.compile(r"\r\n?|\n")
STREAM = re.compile(r"(rtsps?|rtmps?|https?|srt|rtp|udp|tcp)://", re.IGNORECASE)  # FFmpeg's other schemes read files
# A password is rarely escaped, so it runs to the last @. Some cameras take theirs as a parameter, even in the path.
SECRET = re.compile(
    r"(?P<name>://[^/:]*:)(?P<login>.+)(?=@)|(?P<key>[\w-]*(?:pass|pwd|token|key|secret|auth)[a-z-]*=)(?P<value>[^&;]+)",
    re.IGNORECASE | re.DOTALL,
)


def document_of(path: Path, content: bytes) -> Document:
    document: Document = _as_json(parse(path, Venue, content))
    return document


def content_of(document: Document, path: Path, before: bytes | None) -> bytes:
    """The file that holds the document: what it held `before`, with only the differences rewritten."""
    new = _folded(document)
    refuse_the_oversized(path, json.dumps(new, ensure_ascii=False).encode(errors="replace"))  # writing it takes long
    if before is None:
        return written(new).encode()
    marks = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
    encoding = next((name for mark, name in marks.items() if before.startswith(mark)), "utf-8")
    old, text = _folded(document_of(path, before)), before.decode(encoding)
    if spelling(old) == spelling(new):
        return before
    line_end = next(iter(LINE_END.findall(text)), "\n")
    for aliases in (True, False):  # an alias can stay only while its anchor does
        content = rewritten(LINE_END.sub("\n", text), old, new, aliases).replace("\n", line_end).encode(encoding)
        with suppress(InputError):
            if spelling(_folded(document_of(path, content))) == spelling(new):
                return content
    return written(new).encode()


def confine(document: Document, current: Document | None, venue_path: Path) -> None:
    """Refuse a document that names a file or device, unless that is in `media/` or `current` names it already."""
    folder = venue_path.absolute().parent
    named = [value for _, value in _named(current or {}, folder)]
    for place, value in _named(document, folder):
        if value not in named and not (isinstance(value, str) and _is_uploaded(value, folder)):
            raise InputError(
                f"{place} may be a stream's address or an upload in {MEDIA}/. "
                "Any other file or device of the server has to be written into the venue file there"
            )


def masked(document: Document) -> Document:
    """With the passwords in cameras' addresses hidden."""
    document = copy.deepcopy(document)
    for _, camera, key in _sources(document):
        camera[key] = SECRET.sub(lambda found: (found["name"] or found["key"]) + MASK, camera[key])
    return document


def unmasked(document: Document, current: Document | None) -> Document:
    """With each mask put back as the password that `current` has for that host, so that no other host is sent it."""
    document = copy.deepcopy(document)
    stored = [(name, camera[key]) for name, camera, key in _sources(current or {})]
    for name, camera, key in _sources(document):
        address = camera[key]
        secrets = _secrets(address)
        for _, known in sorted(stored, key=lambda each: each[0] != name):
            if _host(known) == _host(address):
                secrets |= {word: value for word, value in _secrets(known).items() if secrets.get(word) == MASK}
        if MASK in secrets.values():
            raise InputError(f'camera "{name}" has a new address or user, so its password has to be typed again')
        camera[key] = _filled(address, secrets)
    return document


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(_as_json(key)): _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, bool | ScalarBoolean):
        return bool(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return value.isoformat() if isinstance(value, date) else None if value is None else str(value)


def _folded(value: Any, keys: tuple[str, ...] = ()) -> Any:
    """Without what makes no difference: the letter case of keys, other than in a device's payload, and 2.0 for 2."""
    if len(keys) > DEEPEST:
        raise InputError(f"the venue nests deeper than {DEEPEST} levels")
    if isinstance(value, list):
        return [_folded(item, (*keys, "")) for item in value]
    if isinstance(value, dict):
        names = list(value) if "payloads" in keys[:-1] else [key.lower() for key in value]
        if len(set(names)) < len(names):
            names = list(value)  # so that the key that is there twice gets reported
        return {name: _folded(item, (*keys, name)) for name, item in zip(names, value.values(), strict=True)}
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _secrets(address: str) -> dict[str, str]:
    return {found["name"] or found["key"]: found["login"] or found["value"] for found in SECRET.finditer(address)}


def _filled(address: str, secrets: dict[str, str]) -> str:
    def fill(found: re.Match[str]) -> str:
        word = found["name"] or found["key"]
        return word + secrets[word] if found[0] == word + MASK else found[0]

    return SECRET.sub(fill, address)


def _host(address: str) -> str:
    """With the scheme, the user and the port."""
    scheme, _, rest = SECRET.sub(lambda found: found["name"] or found["key"], address).partition("://")
    return f"{scheme}://{re.split('[/?#]', rest)[0]}"


def _sources(document: Document) -> Iterator[tuple[str, Document, str]]:
    """Each camera that has an address: its id, its mapping, and the key of the address in that."""
    for name, camera in _cameras(document):
        for key, source in camera.items():
            if key.lower() == "source" and isinstance(source, str) and "://" in source:
                yield name, camera, key


def _named(document: Document, folder: Path) -> Iterator[tuple[str, Any]]:
    """Whatever the document would have the server open on its own machine, and where it says so."""
    for name, camera in _cameras(document):
        for source in _values(camera, "source"):
            if isinstance(source, str) and len(source) > LONGEST_SOURCE:
                raise InputError(f'the source of camera "{name}" is longer than {LONGEST_SOURCE:,} characters')
            if not (isinstance(source, str) and STREAM.match(source)):
                yield f'the source of camera "{name}"', source
        for detector in _values(camera, "detector"):
            is_onnx = all(str(kind).lower() == "onnx" for kind in _values(detector, "kind"))
            for model in map(str, _values(detector, "model")):
                is_here = os.path.lexists(folder / model) or os.path.lexists(model)
                on_hub = is_onnx and HUB_NAME.fullmatch(model) and not is_here
                files = [PurePath(str(file)) for file in _values(detector, "file")]
                paths = [str(model / file) for file in files if not on_hub or file.is_absolute() or ".." in file.parts]
                for path in paths if on_hub else [model, *paths]:
                    yield f'the model of camera "{name}"', path


def _cameras(document: Document) -> Iterator[tuple[str, Document]]:
    for cameras in _values(document, "cameras"):
        for number, camera in enumerate(cameras if isinstance(cameras, list) else (), 1):
            if isinstance(camera, dict):
                yield str(next(_values(camera, "id"), number))[:100], camera


def _values(mapping: Any, key: str) -> Iterator[Any]:
    """Keys may be in any letter case, and the document has not been checked yet."""
    items = mapping.items() if isinstance(mapping, dict) else ()
    return (value for name, value in items if name.lower() == key and value is not None)


def _is_uploaded(path: str, folder: Path) -> bool:
    if "://" in path or not path.isprintable():
        return False
    place, media = Path(os.path.realpath(folder / path)), os.path.realpath(folder / MEDIA)
    if not place.is_relative_to(media):
        return False
    inside = place.rglob("*") if place.is_dir() else ()  # a model's folder may hold links
    return all(Path(os.path.realpath(each)).is_relative_to(media) for each in inside)
