"""`crowdward demo`."""

import logging
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from app import logs


def demo(
    data: Annotated[
        Path | None, typer.Option(help="The folder for tokens and the journal.", show_default="a temporary one")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The HTTP port; 0 takes a free one.", show_default="8000")] = None,
    mqtt_port: Annotated[int | None, typer.Option(help="The embedded broker's port.", show_default="1883")] = None,
    ask: Annotated[bool, typer.Option("--ask", help="No gate or sign moves until you approve.")] = False,
) -> None:
    """Run the whole product on a simulated event, as a rehearsal."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the server takes over; it removes the folder
    logs.configure()

    from app.demo.running import run_demo
    from config.settings import load_settings

    with tempfile.TemporaryDirectory(prefix="crowdward-demo-", ignore_cleanup_errors=True) as temporary:
        sound = run_demo(load_settings(data=data or temporary, host=host, port=port, mqtt_port=mqtt_port), ask)
    # All is saved and closed. Compiled code cannot be interrupted, and tearing Python down under it can crash.
    logging.shutdown()
    os._exit(0 if sound else 1)
