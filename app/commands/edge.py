"""`crowdward edge`."""

import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from app import logs
from app.commands.filming import CameraId, Source, filming
from app.commands.options import Authority, VenueFile


def edge(
    venue: VenueFile,
    camera: CameraId,
    source: Source = None,
    url: Annotated[
        str, typer.Option(envvar="CROWDWARD_URL", help="The server, or its broker as mqtt://host:port.")
    ] = "http://127.0.0.1:8000",
    token: Annotated[str | None, typer.Option(envvar="CROWDWARD_TOKEN", help="The camera's token.")] = None,
    ca: Authority = None,
) -> None:
    """Find people beside the camera, and send the server their positions only. Runs until Ctrl-C."""
    from app.edge import run

    plan, chosen, _ = filming(venue, camera, source)
    logs.configure()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        run(plan, chosen, url, token, ca)
