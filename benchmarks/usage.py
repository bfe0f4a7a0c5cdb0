"""The time and memory that a command takes. It needs Linux."""

import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from app.cli import cli
from tests.app.running import CROWDWARD

# The peak that the system gives for a child is never below its parent's.
SAYS_ITS_MEMORY = "import atexit, sys; atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read())); "


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # resident, at most


def of_command(*arguments: object) -> Usage:
    """As a user runs it, from the start of Python to its end."""
    with tempfile.TemporaryFile("w+") as log:
        start, command = time.monotonic(), [*CROWDWARD[:2], SAYS_ITS_MEMORY + CROWDWARD[2], *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        process.returncode, usage = _wait(process.pid, start)
        log.seek(0)
        if process.returncode:
            raise RuntimeError(f"crowdward {arguments[0]} failed: {log.read()}")
        return usage._replace(megabytes=_megabytes("VmHWM", log.read()))


def of_work(job: Callable[[], object]) -> Usage:
    """What a job adds, in a copy of this process, to what is loaded already."""
    sys.stdout.flush()
    # A copy starts with the anonymous pages, and maps the libraries' again as it uses them.
    start, resident = time.monotonic(), _megabytes("RssAnon", Path("/proc/self/status").read_text())
    if not (child := os.fork()):
        try:
            job()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    code, usage = _wait(child, start)
    if code:
        raise RuntimeError("the job failed")
    return usage._replace(megabytes=usage.megabytes - resident)


def quietly(*arguments: object) -> None:
    """Run a command in this process, and drop its result."""
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        cli(list(map(str, arguments)), standalone_mode=False)


def _wait(process: int, start: float) -> tuple[int, Usage]:
    _, status, used = os.wait4(process, 0)
    usage = Usage(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
    return os.waitstatus_to_exitcode(status), usage


def _megabytes(key: str, status: str) -> float:
    return int(re.findall(rf"{key}:\s+(\d+)", status)[0]) / 1000
