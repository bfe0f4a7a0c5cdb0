"""Work that may hang, crash or take long, in a process of its own that yields the processor to the running venue."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from anyio import to_thread
from fastapi import HTTPException

from config.errors import InputError

MOST_AT_ONCE = 3
NICENESS = 10

T = TypeVar("T")

_running: set[BaseProcess] = set()


async def apart(what: str, seconds: float, work: Callable[..., T], *arguments: Any) -> T:
    """The result of `work(*arguments)`. InputError if it raises one, fails in any other way, or takes too long."""
    if len(_running) >= MOST_AT_ONCE:
        raise HTTPException(429, f"the server is at {MOST_AT_ONCE} such tasks already: try again in a moment")
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(what, seconds, work, arguments, theirs), daemon=True)

    def wait() -> Any:
        with ours:
            with theirs:
                process.start()
            try:
                return ours.recv() if ours.poll(seconds) else InputError(f"{what} took over {seconds:g} s")
            except EOFError:
                return InputError(f"{what} ended without a result")
            finally:
                process.kill()
                process.join()

    _running.add(process)
    try:
        outcome = await to_thread.run_sync(wait, abandon_on_cancel=True)
    finally:
        _running.remove(process)
        if process.is_alive():  # the server is stopping, and must not wait for it
            process.kill()
    if isinstance(outcome, InputError):
        raise outcome
    return cast(T, outcome)


def _answer(
    what: str, seconds: float, work: Callable[..., Any], arguments: tuple[Any, ...], server: "Connection[Any, None]"
) -> None:
    for stream in (1, 2):  # whatever a decoder prints may show a camera's password
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.nice(NICENESS)
    signal.setitimer(signal.ITIMER_REAL, seconds + 1)  # ends it even if the server has died
    try:
        server.send(work(*arguments))
    except InputError as error:
        server.send(error)
    except Exception as error:
        server.send(InputError(f"{what} failed with {type(error).__name__}"))
