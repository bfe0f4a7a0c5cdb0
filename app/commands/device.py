"""`crowdward device`."""

import json
import signal
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from app import logs
from app.commands.options import AsJson, Authority, VenueFile, finite
from config.errors import InputError

TICK = 0.1  # s


def device(
    venue: VenueFile,
    name: Annotated[str, typer.Argument(metavar="ID", help="A gate's or sign's id; gate/ID or sign/ID if shared.")],
    broker: Annotated[
        str, typer.Option(envvar="CROWDWARD_BROKER", help="mqtt://host:port, or mqtts://host:port.")
    ] = "mqtt://127.0.0.1:1883",
    token: Annotated[str | None, typer.Option(envvar="CROWDWARD_TOKEN", help="The device's token.")] = None,
    ca: Authority = None,
    travel: Annotated[float, typer.Option(min=0, callback=finite, help="Seconds that a change takes.")] = 0.0,
    memory: Annotated[
        Path | None, typer.Option(help="The file that keeps its fallback.", show_default="in your user state folder")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Be one of the venue's gates or signs: obey commands, confirm them, fall back, and print each change."""
    import platformdirs

    from app.devices.client import DeviceClient
    from config.loading import load_venue
    from config.settings import BrokerAddress
    from control.states import Devices, State

    plan, address = load_venue(venue), BrokerAddress.parse(broker, ca)
    devices = Devices(plan)
    named = [each for each in devices.all if name in (each.id, "/".join(each))]
    if len(named) != 1:
        raise InputError(f"{venue}: choose a device from {', '.join(map('/'.join, named or devices.all)) or 'none'}")
    [chosen] = named
    if devices.all[chosen].device is not None:
        raise InputError(f'{venue}: the {chosen} has a "device" of another maker, so it gets no commands in our words')
    if address.user is None and token:
        address = replace(address, user=chosen.id, password=token.strip())
    stored = quote(f"{address} {plan.id} {chosen}", safe="")[-200:]
    memory = memory or platformdirs.user_state_path("crowdward") / f"{stored}.json"
    last: dict[str, Any] = {}

    def show(report: dict[str, Any]) -> None:
        nonlocal last
        if report != last:
            last, state = report, State(report["state"], report.get("rate"), report.get("target"))
            why = "no lease" if report["command"] is None else f"command {report['command']}"
            line = f"{time.strftime('%H:%M:%S')} {chosen}: {state} ({why})"
            print(json.dumps({"time": time.time()} | report) if as_json else line, flush=True)

    logs.configure()
    stopping = threading.Event()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: stopping.set())
    with closing(DeviceClient(plan.id, chosen, devices.normal[chosen], address, travel, memory, show)) as client:
        while not stopping.wait(TICK):
            if client.refusal:
                raise InputError(client.refusal)
            client.keep_time(time.monotonic())
