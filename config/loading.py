"""Reading a venue or scenario file, with errors that name the file, the line and the item."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from config.bulk import LARGEST_FILE, refuse_the_oversized
from config.checks import Fault, faults
from config.errors import InputError
from config.fields import Item
from config.topics import NOT_IN_TOPICS
from config.venue import Venue

MOST_REPORTED = 20  # faults

Schema = TypeVar("Schema", bound=Item)


def load_venue(path: Path, content: bytes | None = None) -> Venue:
    """Read and check a venue file, or the `content` meant for it. A camera's video file gets an absolute path."""
    venue = load_checked(path, Venue, faults, content, id=NOT_IN_TOPICS.sub("-", path.stem)[:100])
    return venue.model_copy(update={"cameras": tuple(camera.beside(path.parent) for camera in venue.cameras)})


def load_checked(
    path: Path,
    schema: type[Schema],
    check: Callable[[Schema], list[Fault]],
    content: bytes | None = None,
    **defaults: Any,
) -> Schema:
    """Read a YAML file into `schema`, and refuse it if `check` finds faults."""
    document = parse(path, schema, read(path) if content is None else content)
    data = _plain(document)
    data |= {key: value for key, value in defaults.items() if key not in map(str.lower, map(str, data))}
    try:
        item = schema.model_validate(data)
        found = check(item)
    except ValidationError as error:
        found = list(schema_faults(error))
    if found:
        lines = [_describe(path, document, fault, schema) for fault in found[:MOST_REPORTED]]
        more = [f"{path}: and {len(found) - MOST_REPORTED} more"] if len(found) > MOST_REPORTED else []
        raise InputError("\n".join(lines + more))
    return item


def read(path: Path) -> bytes:
    """No more than shows that the file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse(path: Path, schema: type[Item], content: bytes) -> CommentedMap:
    kind = schema.__name__.lower()
    try:
        if len(content) > LARGEST_FILE:
            raise InputError(f"{path}: is larger than {LARGEST_FILE // 1_000_000} MB, the limit for a {kind} file")
        refuse_the_oversized(path, content)
        document = YAML().load(content)
    except MarkedYAMLError as error:
        # Only the problem, without the parser's quotation of the file, which may show a camera's password.
        problem = str(error.problem).split(" with value")[0]
        line = error.problem_mark.line
        if b"\xc2\xa0" in b"".join(content.split(b"\n")[max(0, line - 1) : line + 1]):
            problem = "this line or the one before has a no-break space, as web pages do: type a plain one"
        raise InputError(f"{path}:{line + 1}: is not valid YAML: {problem}") from None
    except ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{path}:{line}: is not plain UTF-8 text: save it as UTF-8, with no control characters"
        ) from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{path}: is not valid YAML: {str(error).splitlines()[0]}") from None
    except (AttributeError, LookupError, AssertionError, OverflowError):  # ruamel's, on "!!set x" and the like
        raise InputError(f"{path}: is not valid YAML: a value does not fit its tag, or is out of range") from None
    if not isinstance(document, CommentedMap):
        keys = '"walkable" and "exits"' if schema is Venue else '"people" and "arrivals"'
        raise InputError(f"{path}:1: is not a {kind}: it needs keys such as {keys}")
    return document


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items()}
    return [_plain(value) for value in node] if isinstance(node, list) else node


def schema_faults(error: ValidationError) -> Iterator[Fault]:
    for item in error.errors():
        place, message = item["loc"], item["msg"].removeprefix("Value error, ")
        if item["type"] == "key":
            yield (*place, f"?{item['ctx']['key']}"), message
        elif item["type"] == "missing" and isinstance(place[-1], str):
            yield place[:-1], f'needs "{place[-1]}"'
        elif item["type"] in ("tuple_type", "model_type"):
            yield place, "should be a list" if item["type"] == "tuple_type" else "should be a set of keys and values"
        else:
            yield place, message.removeprefix("Input ").removeprefix("String ")


def _describe(path: Path, document: CommentedMap, fault: Fault, schema: type[Item]) -> str:
    """`hall.yaml:41: zone "bar" area crosses itself`. A step that starts with ? gives a line, but no word."""
    steps, message = fault
    node: Any = document
    line = document.lc.line
    words: list[str] = []
    for step in steps:
        if isinstance(node, CommentedSeq) and isinstance(step, int) and step < len(node):
            line, node = node.lc.item(step)[0], node[step]
            name = node.get("id") if isinstance(node, dict) else None
            kind = {"timetable": "event", "stairs": "flight"}.get(words[-1], words[-1].removesuffix("s"))
            words[-1] = f"{kind} " + (f"{step + 1}" if name is None else f'"{name}"')
        elif isinstance(node, CommentedMap):
            wanted = str(step).removeprefix("?").lower()
            key = next((key for key in reversed(node) if str(key).lower() == wanted), None)
            if key is None:
                break
            line, node = (node.lc.data or {}).get(key, (line,))[0], node[key]
            words += [] if str(step).startswith("?") else [wanted]
    return f"{path}:{line + 1}: {' '.join(words) or 'the ' + schema.__name__.lower()} {message}"
