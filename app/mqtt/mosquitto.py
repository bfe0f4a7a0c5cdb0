"""Mosquitto's three files, so that it takes the same tokens and gives the same rights as the embedded broker."""

import logging
import secrets
from collections.abc import Iterable
from pathlib import Path

from app.access import BROKER_PASSWORD, PEOPLE, Identity, Role, mosquitto_hash
from app.allowance import LARGEST_MESSAGE
from app.connections import MOST_CONNECTIONS
from app.mqtt.topics import Topics
from config.errors import InputError
from config.settings import BrokerAddress
from detection.frame import LARGEST_FRAME

log = logging.getLogger(__name__)

SERVER = "crowdward"  # its user name
NOTICE = "# Written by `crowdward broker-config`, which replaces it each time."

Logins = dict[Identity, str]  # with the hash of each one's token


def servers_password(data: Path) -> str:
    """The same each time, so that a running server outlasts a reload of Mosquitto."""
    path = data / BROKER_PASSWORD
    if not path.exists():
        path.touch(mode=0o600)
    if not (password := path.read_text().strip()):
        path.write_text(password := secrets.token_hex(24))
    return password


def write_files(
    folder: Path, topics: Topics, tokens: Logins, own: BrokerAddress, certificate: Path | None, key: Path | None
) -> None:
    """`own` is where it listens, with the server's login. Each file keeps its owner and its mode."""
    folder, logins = folder.absolute(), _usable(topics, tokens)
    files = {
        "mosquitto.conf": _settings(folder, own, certificate, key),
        "passwords": [f"{SERVER}:{mosquitto_hash(own.password or '')}"]
        + [f"{who.name}:{hashed}" for who, hashed in logins.items()],
        "acl": _rights(topics, logins),
    }
    for line in (line for lines in files.values() for line in lines if len(line.splitlines()) > 1):
        raise InputError(f"Mosquitto cannot take a line break in a path or a topic: {line!r}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, lines in files.items():
            (folder / name).write_text("\n".join([NOTICE, *lines, ""]), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}") from None


def _usable(topics: Topics, tokens: Logins) -> Logins:
    """Mosquitto has one password for a name: that of the last of `tokens`."""
    latest: dict[str, Identity] = {}
    for who in tokens:
        if who.name == SERVER or ":" in who.name or who.name != who.name.strip():
            log.warning('"%s" is left out: Mosquitto cannot take that as a user name', who.name)
        elif who.role not in PEOPLE and not any(topics.may_publish(who, topic) for topic in topics.inbound):
            log.warning('"%s" is left out: the venue has no such %s', who.name, who.role)
        else:
            if who.name in latest:
                log.warning('"%s" has several roles, and gets the newest: %s', who.name, who.role)
            latest[who.name] = who
    needed = [Identity(name, Role.CAMERA) for name in topics.cameras]
    needed += [Identity(device.partition("/")[2], Role.DEVICE) for device in topics.devices]
    if missing := [who.name for who in needed if who not in latest.values()]:
        log.warning("These have no token yet, so they cannot log in: %s", ", ".join(missing))
    return {who: tokens[who] for who in latest.values()}


def _settings(folder: Path, own: BrokerAddress, certificate: Path | None, key: Path | None) -> list[str]:
    tls = [f"certfile {certificate.absolute()}", f"keyfile {(key or certificate).absolute()}"] if certificate else []
    return [
        "allow_anonymous false",
        f"password_file {folder / 'passwords'}",
        f"acl_file {folder / 'acl'}",
        f"max_packet_size {LARGEST_FRAME + LARGEST_MESSAGE}",
        "set_tcp_nodelay true",
        "# A command that was kept for later would be stale.",
        "persistence false",
        "queue_qos0_messages false",
        "",
        f"listener {own.port} {own.host}",
        f"max_connections {MOST_CONNECTIONS}",
        *tls,
    ]


def _rights(topics: Topics, holders: Iterable[Identity]) -> list[str]:
    lines = _user(SERVER, [*topics.inbound, topics.full("status")], topics.outbound)
    for who in holders:
        read = [topic for topic in (*topics.inbound, *topics.outbound) if topics.may_receive(who, topic)]
        lines += _user(who.name, read, [topic for topic in topics.inbound if topics.may_publish(who, topic)])
    return lines


def _user(name: str, read: Iterable[str], write: Iterable[str]) -> list[str]:
    return ["", f"user {name}", *(f"topic read {each}" for each in read), *(f"topic write {each}" for each in write)]
