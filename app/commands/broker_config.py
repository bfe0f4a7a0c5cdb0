"""`crowdward broker-config`."""

import logging
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.commands.options import TlsCert, TlsKey, VenueFile
from app.commands.token import DataFolder


def broker_config(
    venue: VenueFile,
    out: Annotated[Path, typer.Option(help="The folder for mosquitto.conf, passwords and acl.")] = Path("mosquitto"),
    data: DataFolder = None,
    host: Annotated[str, typer.Option(help="The address that Mosquitto listens on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="1883, or 8883 with TLS")] = None,
    name: Annotated[
        str | None, typer.Option(help="What the server calls Mosquitto's machine.", show_default="--host")
    ] = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
) -> None:
    """Write Mosquitto's configuration for a venue and its tokens, and print the address to give `serve --broker`."""
    from app import tls
    from app.access import Access
    from app.connections import LOOPBACK
    from app.mqtt.catalogue import topics_of
    from app.mqtt.mosquitto import SERVER, servers_password, write_files
    from config.loading import load_venue
    from config.settings import BrokerAddress, load_settings

    logging.basicConfig(format="%(message)s")
    topics = topics_of(load_venue(venue))
    settings = load_settings(data=data, mqtt_port=port, tls_cert=tls_cert, tls_key=tls_key)
    tls.check(settings)
    with closing(Access(settings.data)) as access:
        tokens = access.mosquitto_hashes()
    own = BrokerAddress(host, settings.mqtt_port, SERVER, servers_password(settings.data), bool(settings.tls_cert))
    write_files(out, topics, tokens, own, settings.tls_cert, settings.tls_key)
    print(str(replace(own, host=name or LOOPBACK.get(host, host))).replace("//", f"//{own.user}:{own.password}@"))
