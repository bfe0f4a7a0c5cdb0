"""`crowdward report`."""

import math
import sys
from contextlib import closing
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from app.commands.token import DataFolder
from app.progress import Progress
from app.storage import venue_file
from config.errors import InputError

USUAL_PERIOD = 24 * 3600  # s
TIME_HELP = "As in 2027-05-01T19:30, or Unix seconds."


def report(
    data: DataFolder = None,
    venue: Annotated[str | None, typer.Option(help="The venue's id, if the folder holds several.")] = None,
    start: Annotated[str | None, typer.Option("--from", help=TIME_HELP, show_default="a day before the end")] = None,
    end: Annotated[str | None, typer.Option("--to", help=TIME_HELP, show_default="the last record")] = None,
    timezone: Annotated[str, typer.Option(help="Such as Europe/Madrid.", show_default="this machine's")] = "",
    out: Annotated[Path | None, typer.Option(help="Write the printable page here.", show_default="report.html")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the tables into this folder, or .zip file.")] = None,
    tracks: Annotated[Path | None, typer.Option(help="Write the positions as a tracks file.")] = None,
) -> None:
    """Report on a past period: peaks, time above the limits, response times, blind periods and forecast error."""
    from app.history.archive import Archive
    from app.report.findings import examine
    from app.report.page import render
    from app.report.tables import write_tables, write_tracks
    from config.settings import load_settings

    folder, zone = load_settings(data=data).data, _timezone(timezone)
    out = out or (None if csv or tracks else Path("report.html"))
    with closing(Archive(folder, _venue(folder, venue))) as archive:
        first, last = archive.span("state") or (0.0, 0.0)
        until = last if end is None else _time(end, zone, "--to")
        since = max(first, until - USUAL_PERIOD) if start is None else _time(start, zone, "--from")
        if start is not None and end is not None and until <= since:
            raise InputError("--to must be after --from")
        has_entries = archive.entries(since, until, 1) and archive.view("venue", until)  # all that trimming leaves
        if until <= since or not (has_entries or archive.size("state", since, until)):
            first_time, last_time = (
                f"{datetime.fromtimestamp(time, zone):%Y-%m-%dT%H:%M:%S}" for time in (first, last)
            )
            extent = f": the journal runs from {first_time} to {last_time}" if last else ""
            raise InputError(f"nothing was recorded in that period{extent}")
        if tracks and not archive.size("crowd", since, until):
            raise InputError("no positions are left of that period: they have expired, or were not stored")
        try:
            if out or csv:
                with Progress("Going through the journal", until - since) as progress:
                    findings = examine(archive, since, until, zone, lambda time: progress.reach(time - since))
            if out:
                out.write_text(render(findings), "utf-8")
            if csv:
                with Progress("Writing the tables"):
                    write_tables(findings, archive, csv)
            if tracks:
                with Progress("Writing the tracks"):
                    write_tracks(archive, since, until, tracks)
        except OSError as error:
            raise InputError(f"{error.filename or 'writing'}: {error.strerror}") from None
    print("Wrote", ", ".join(str(path) for path in (out, csv, tracks) if path), file=sys.stderr)


def _venue(folder: Path, given: str | None) -> str:
    found = sorted(unquote(path.stem.removeprefix("journal-")) for path in folder.glob("journal-*.sqlite"))
    if given is not None and venue_file(folder, "journal", given).is_file():
        return given
    if given is None and len(found) == 1:
        return found[0]
    if not found:
        raise InputError(f"{folder}: holds no journal: give the --data that the server had")
    raise InputError(f"{folder}: give --venue, as one of {', '.join(found)}")


def _timezone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f'--timezone: "{name}" is not a name such as Europe/Madrid') from None


def _time(text: str, zone: tzinfo | None, option: str) -> float:
    from config.fields import LATEST

    try:
        if "-" in text or ":" in text:
            moment = datetime.fromisoformat(text)
            seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        else:
            seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= LATEST:
        raise InputError(f'{option}: "{text}" is not a time such as 2027-05-01T19:30, or Unix seconds')
    return seconds
