"""The report and its exports. `crowdward report` makes them in a process of its own, so control never waits for one."""

import asyncio
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from app.web.description import a_file
from app.web.parts import FOR_VIEWERS, Operator, Parts, Period, Server
from config.errors import InputError

router = APIRouter(prefix="/report", dependencies=FOR_VIEWERS)

LONGEST = 600.0  # s that one may take
MOST_POSITIONS = 50e6  # stored bytes: about ten million rows
NICENESS = 5  # more than the server's: it yields to control, and still gets its turn on a busy machine
PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_making = asyncio.Lock()


@router.get("", **a_file("text/html"))
async def page(period: Period, server: Server, timezone: str = "") -> Response:
    response = await _make(server, period, timezone, "--out", "report.html")
    response.headers["Content-Security-Policy"] = PAGE_POLICY  # one file, with its style inside and no script
    del response.headers["Content-Disposition"]
    return response


@router.get("/tables.zip", **a_file("application/zip"))
async def tables(period: Period, server: Server, timezone: str = "") -> Response:
    return await _make(server, period, timezone, "--csv", "tables.zip")


@router.get("/tracks.csv", **a_file("text/csv"))
async def tracks(period: Period, who: Operator, server: Server) -> Response:
    if await asyncio.to_thread(server.archive.size, "crowd", *period) > MOST_POSITIONS:
        raise InputError("that period holds too many positions: choose a shorter one, or use `crowdward report`")
    response = await _make(server, period, "", "--tracks", "tracks.csv")
    await asyncio.to_thread(server.note, "export", by=who.name, what="tracks", start=period[0], end=period[1])
    return response


async def _make(server: Parts, period: tuple[float, float], timezone: str, option: str, name: str) -> Response:
    if not timezone.isprintable():
        raise InputError("timezone should be a name such as Europe/Madrid")
    folder = Path(tempfile.mkdtemp(prefix="crowdward-report-"))
    options = {"--data": server.settings.data, "--from": period[0], "--to": period[1], "--timezone": timezone}
    arguments = [f"{key}={value}" for key, value in (options | {option: folder / name}).items()]
    try:
        async with _making:
            await _report(*arguments, f"--venue={server.venue.id}")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(folder / name, filename=name, background=BackgroundTask(shutil.rmtree, folder))


async def _report(*arguments: str) -> None:
    command = [sys.executable, "-P", "-c", "from app.cli import main; main()", "report", *arguments]
    process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    try:
        os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS)
        _, complaint = await asyncio.wait_for(process.communicate(), LONGEST)
    except TimeoutError:
        raise InputError("that takes too long: choose a shorter period, or use `crowdward report`") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode == 2:
        raise InputError(complaint.decode().strip())
    if process.returncode:
        raise RuntimeError(f"the report failed: {complaint.decode()}")
