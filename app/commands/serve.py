"""`crowdward serve`."""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from app import logs
from app.commands.libraries import loading
from app.commands.options import Authority, Model, Scheduler, TlsCert, TlsKey
from app.commands.token import DataFolder
from config.errors import InputError

USUAL = Path("venue.yaml")
KERNELS = ("compile", "forecast", "plan", "member", "trial")  # the threads that may stay in one for long


def serve(
    venue: Annotated[
        Path, typer.Argument(metavar="VENUE", help="The venue file. If there is none yet, the editor makes it.")
    ] = USUAL,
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
    keep_replay: Annotated[
        float | None, typer.Option(help="Days for which uneventful time can be replayed.", show_default="30")
    ] = None,
    keep_journal: Annotated[
        float | None, typer.Option(help="Days after which the rest of the journal is deleted.", show_default="3650")
    ] = None,
    log_format: Annotated[str | None, typer.Option(help="text or json.", show_default="text")] = None,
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
        keep_replay=keep_replay,
        keep_journal=keep_journal,
        log_format=log_format,
    )
    check_scheduler(settings.scheduler)
    logs.configure(settings.log_format)

    with loading():
        from app.server.running import run

    try:
        run(venue, settings, model)
    except InputError as error:
        _leave_kernels(2, f"{error}\n")
        raise
    _leave_kernels(0)


def _leave_kernels(status: int, last_words: str = "") -> None:
    """All is saved and closed. Compiled code cannot be interrupted, and tearing Python down under it can crash."""
    if any(thread.name.startswith(KERNELS) for thread in threading.enumerate()):
        logging.shutdown()
        print(last_words, end="", file=sys.stderr, flush=True)
        os._exit(status)
