"""Work that may hang, crash or take long, in a process of its own that yields the processor to the running venue."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from fastapi import HTTPException

from config.errors import InputError

MOST_AT_ONCE = 3
NICENESS = 10

T = TypeVar("T")

_places = threading.BoundedSemaphore(MOST_AT_ONCE)


def apart(what: str, seconds: float, work: Callable[..., T], *arguments: Any) -> T:
    """The result of `work(*arguments)`. InputError if it raises one, fails in any other way, or takes too long."""
    if not _places.acquire(blocking=False):
        raise HTTPException(429, f"the server is at {MOST_AT_ONCE} such tasks already: try again in a moment")
    try:
        outcome = _run(what, seconds, work, arguments)
    finally:
        _places.release()
    if isinstance(outcome, InputError):
        raise outcome
    return cast(T, outcome)


def _run(what: str, seconds: float, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(what, work, arguments, theirs), name="editor", daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            return ours.recv() if ours.poll(seconds) else InputError(f"{what} took over {seconds:g} s, and was stopped")
        except EOFError:
            return InputError(f"{what} ended without a result")
        finally:
            process.kill()
            process.join()


def _answer(what: str, work: Callable[..., Any], arguments: tuple[Any, ...], server: "Connection[Any, None]") -> None:
    for stream in (1, 2):  # whatever a decoder prints may show a camera's password
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.nice(NICENESS)
    try:
        server.send(work(*arguments))
    except InputError as error:
        server.send(error)
    except Exception as error:
        server.send(InputError(f"{what} failed with {type(error).__name__}"))
