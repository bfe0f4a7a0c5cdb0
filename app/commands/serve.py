"""`crowdward serve`."""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from app.commands.libraries import loading
from app.commands.options import Authority, Model, Scheduler, TlsCert, TlsKey
from app.commands.token import DataFolder
from config.errors import InputError

USUAL = Path("venue.yaml")


def serve(
    venue: Annotated[Path, typer.Argument(help="The venue file. If there is none yet, the editor makes it.")] = USUAL,
    data: DataFolder = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The HTTP port; 0 takes a free one.", show_default="8000")] = None,
    name: Annotated[list[str] | None, typer.Option(help="A DNS name that browsers reach the server by.")] = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    mqtt_port: Annotated[
        int | None, typer.Option(help="The embedded broker's port.", show_default="1883, or 8883 with TLS")
    ] = None,
    broker: Annotated[
        str | None, typer.Option(help="Use this broker and embed none: mqtt://user:password@host:port.")
    ] = None,
    ca: Authority = None,
    rehearsal: Annotated[bool, typer.Option("--rehearsal", help="Practise: no real device can be moved.")] = False,
    notify: Annotated[list[str] | None, typer.Option(help="An apprise address for alerts and proposals.")] = None,
    escalate: Annotated[list[str] | None, typer.Option(help="An apprise address for unanswered alerts.")] = None,
    model: Model = None,
    scheduler: Scheduler = None,
    keep_positions: Annotated[
        float | None, typer.Option(help="Hours after which positions are deleted; 0 stores none.", show_default="72")
    ] = None,
) -> None:
    """Run the server: take in cameras, forecast, alert, and command gates and signs."""
    from app.cluster.joining import check_scheduler
    from config.settings import load_settings

    # Beside other venue files, a name that is not there is a slip, and must not start a server that watches nothing.
    if not (venue.exists() or venue == USUAL or (venue.parent.is_dir() and not any(venue.parent.glob("*.y*ml")))):
        raise InputError(f"{venue}: No such file or directory")
    settings = load_settings(
        data=data,
        host=host,
        port=port,
        names=" ".join(name or ()) or None,
        tls_cert=tls_cert,
        tls_key=tls_key,
        mqtt_port=mqtt_port,
        broker=broker,
        ca=ca,
        rehearsal=rehearsal or None,
        notify=" ".join(notify or ()) or None,
        escalate=" ".join(escalate or ()) or None,
        keep_positions=keep_positions,
        scheduler=scheduler,
    )
    check_scheduler(settings.scheduler)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("app").setLevel(logging.INFO)

    with loading():
        from app.server.running import run

    run(venue, settings, model)
    if any(thread.name.startswith(("compile", "member")) for thread in threading.enumerate()):
        # All is saved and closed. Compiled code cannot be interrupted, and tearing Python down under it can crash.
        sys.stderr.flush()
        os._exit(0)
