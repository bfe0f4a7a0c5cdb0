"""`crowdward replay`."""

import json
import sys
from typing import Annotated

import typer

from app.commands.options import Authority, TracksFile, VenueFile, finite
from app.progress import Progress
from config.errors import InputError


def replay(
    venue: VenueFile,
    tracks: TracksFile,
    url: Annotated[str, typer.Option(help="The server, or its broker as mqtt://host:port.")] = "http://127.0.0.1:8000",
    token: Annotated[str | None, typer.Option(envvar="CROWDWARD_TOKEN", help="The camera's token.")] = None,
    ca: Authority = None,
    camera: Annotated[str | None, typer.Option(help="The camera to send as, if the venue has several.")] = None,
    speed: Annotated[float, typer.Option(callback=finite, help="How many times as fast as real time.")] = 1.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Push a tracks file at a running server, as an edge camera would."""
    from app.clients import connect
    from app.replay import play, schedule
    from config.camera import camera_named
    from config.loading import load_venue
    from detection.tracks_file import read_tracks

    if not speed > 0:
        raise InputError("--speed must be above 0")
    plan = load_venue(venue)
    if not plan.cameras:
        raise InputError(f'{venue}: has no camera to send as; add one, with an "id" and what it "covers"')
    if camera is None and len(plan.cameras) > 1:
        raise InputError(f"{venue}: choose a --camera from {', '.join(each.id for each in plan.cameras)}")
    chosen = plan.cameras[0] if camera is None else camera_named(plan.cameras, camera)
    with Progress("Reading the tracks"):
        recorded = read_tracks(tracks, plan)
    frames = schedule(recorded, chosen.view if len(plan.cameras) > 1 else None, speed)
    seconds = (recorded.times[-1] - recorded.times[0]) / speed
    with connect(url, plan.id, chosen.id, token, ca) as sender, Progress("Sending", seconds) as progress:
        sent, lost = play(progress.counting(frames, lambda frame: frame[0]), sender)
    if as_json:
        print(json.dumps({"camera": chosen.id, "sent": sent, "lost": lost}))
    print(f'sent {sent} frames as camera "{chosen.id}"' + (f"; {lost} were lost" if lost else ""), file=sys.stderr)
    raise typer.Exit(1 if lost else 0)
