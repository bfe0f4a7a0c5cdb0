"""Who may come in. Secrets are stored hashed and looked up on every use, so a new or revoked one counts at once."""

import base64
import hashlib
import secrets
import threading
import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from app.storage import open_database
from config.errors import InputError
from config.topics import NOT_IN_TOPICS

LINK_LIFE = 24 * 3600  # s
SESSION_LIFE = 7 * 24 * 3600  # s
LONGEST_NAME = 100
MOSQUITTO_ROUNDS, MOSQUITTO_SALT = 101, 12  # and bytes: as mosquitto_passwd has them
BROKER_PASSWORD = "broker-password"  # the file in the data folder with the server's own login to Mosquitto
MIGRATIONS = [
    "CREATE TABLE secrets (hash BLOB PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL,"
    " issued REAL NOT NULL, expires REAL)",
    "ALTER TABLE secrets ADD COLUMN mosquitto TEXT",
]


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"
    CAMERA = "camera"
    DEVICE = "device"
    PANEL = "panel"


PEOPLE = (Role.VIEWER, Role.OPERATOR, Role.ADMIN)  # each can do all that those before it can


@dataclass(frozen=True)
class Identity:
    name: str
    role: Role

    def ranks(self, least: Role) -> bool:
        return self.role in PEOPLE[PEOPLE.index(least) :]

    def speaks_for_camera(self, camera: str) -> bool:
        return self.role == Role.ADMIN or (self.role, self.name) == (Role.CAMERA, camera)


@dataclass(frozen=True)
class Holder:
    """How many secrets of each kind one name has in one role."""

    name: str
    role: Role
    tokens: int
    links: int
    sessions: int
    issued: float  # the newest of them


class Access:
    """`Access(folder).issue("north1", "camera")` works whether or not a server is running on that folder."""

    def __init__(self, folder: Path) -> None:
        self._database = open_database(folder / "access.sqlite", MIGRATIONS)
        self._lock = threading.Lock()

    def issue(self, name: str, role: Role | str) -> str:
        """A new token. Earlier ones of the same name stay valid."""
        return self._add("token", name, Role(role), None)

    def link(self, name: str, role: Role | str) -> str:
        """The path of a sign-in link that works once, so that a copy left in a log is of no use."""
        if role not in PEOPLE:
            raise InputError(f"only people sign in: a link's role is one of {', '.join(PEOPLE)}")
        return f"/signin?token={self._add('link', name, Role(role), LINK_LIFE)}"

    def sign_in(self, secret: str) -> str | None:
        """Trade a link's code, or a person's token, for a session."""
        identity = self.identify(secret, "link")
        if identity is None or not self.forget(secret):
            identity = self.identify(secret)
        if identity is None or identity.role not in PEOPLE:
            return None
        return self._add("session", identity.name, identity.role, SESSION_LIFE)

    def identify(self, secret: str, kind: str = "token") -> Identity | None:
        query = "SELECT name, role FROM secrets WHERE hash = ? AND kind = ? AND (expires IS NULL OR expires > ?)"
        with self._lock:
            rows = self._database.execute(query, (_hash(secret), kind, time.time())).fetchall()
        return Identity(rows[0][0], Role(rows[0][1])) if rows else None

    def holders(self) -> list[Holder]:
        query = (
            "SELECT name, role, sum(kind = 'token'), sum(kind = 'link'), sum(kind = 'session'), max(issued)"
            " FROM secrets WHERE expires IS NULL OR expires > ? GROUP BY role, name"
        )
        with self._lock:
            rows = self._database.execute(query, (time.time(),)).fetchall()
        return [Holder(name, Role(role), *rest) for name, role, *rest in rows]

    def mosquitto_hashes(self) -> dict[Identity, str]:
        """Of each holder's newest token, with the newest of all last."""
        query = (
            "SELECT name, role, mosquitto, max(rowid) AS newest FROM secrets WHERE mosquitto IS NOT NULL"
            " GROUP BY name, role ORDER BY newest"
        )
        with self._lock:
            rows = self._database.execute(query).fetchall()
        return {Identity(name, Role(role)): hashed for name, role, hashed, _ in rows}

    def anyone_signed_in(self) -> bool:
        query = "SELECT 1 FROM secrets WHERE kind = 'session' AND expires > ? LIMIT 1"
        with self._lock:
            return bool(self._database.execute(query, (time.time(),)).fetchall())

    def forget(self, secret: str) -> int:
        """End a session, or use up a link."""
        return self._change("DELETE FROM secrets WHERE hash = ? AND kind != 'token'", _hash(secret))

    def revoke(self, name: str, role: Role | None = None) -> int:
        """Withdraw every token, link and session of a name. Returns how many there were."""
        return self._change("DELETE FROM secrets WHERE name = ? AND role = coalesce(?, role)", name, role)

    def close(self) -> None:
        self._database.close()

    def _add(self, kind: str, name: str, role: Role, life: float | None) -> str:
        if not 0 < len(name) <= LONGEST_NAME or NOT_IN_TOPICS.search(name) or not name.isprintable():
            raise InputError(f"a name has 1 to {LONGEST_NAME} characters, and no /, +, # or control character")
        secret, now = f"cw{secrets.token_hex(24)}", time.time()
        self._change("DELETE FROM secrets WHERE expires < ?", now)
        row = _hash(secret), kind, name, role, now, life and now + life, None if life else mosquitto_hash(secret)
        self._change("INSERT INTO secrets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        return secret

    def _change(self, statement: str, *values: object) -> int:
        with self._lock, self._database:
            return self._database.execute(statement, values).rowcount


def mosquitto_hash(secret: str) -> str:
    """As in Mosquitto's password file. It is made when a token is issued, as the token itself is not kept."""
    salt = secrets.token_bytes(MOSQUITTO_SALT)
    digest = hashlib.pbkdf2_hmac("sha512", secret.encode(), salt, MOSQUITTO_ROUNDS)
    return f"$7${MOSQUITTO_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _hash(secret: str) -> bytes:
    """A quick hash is enough for 192 random bits, and a slow one would stall the broker's loop."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()
