"""What the routes are given: the server's parts, and who is asking."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query
from starlette.requests import HTTPConnection

from app.access import Access, Identity, Role
from app.history.archive import Archive
from app.server.desk import Desk
from app.server.intake import Intake
from app.server.metrics import Metrics
from app.venue_source import VenueSource
from config.errors import InputError
from config.fields import LATEST, Time
from config.saving import Document
from config.settings import Settings
from config.venue import Venue
from control.controller import Entry
from control.states import States


@dataclass(frozen=True)
class Basics:
    """What a server has even before it has a venue."""

    settings: Settings
    access: Access
    metrics: Metrics
    checks: Callable[[], dict[str, bool]]
    editable: VenueSource | None  # the demo has no file
    save: Callable[[Document, str | None, str], None]  # an edit, the version that was edited, and who did it

    @property
    def source(self) -> VenueSource:
        if self.editable is None:
            raise HTTPException(409, "the demo's venue cannot be edited: run `crowdward serve` for one of your own")
        return self.editable

    def note(self, kind: str, /, **data: Any) -> None:
        """Journal something that a person did, of which the controller knows nothing. A journal is a venue's."""


@dataclass(frozen=True)
class Parts(Basics):
    venue: Venue
    desk: Desk
    intake: Intake
    accuracy: Callable[[], Any]
    what_if: Callable[[States, bool], dict[str, Any] | None]
    archive: Archive

    def note(self, kind: str, /, **data: Any) -> None:
        self.desk.journal.write([Entry(self.desk.clock.now().wall, kind, data)], None)
        self.desk.journal.flush()


async def _basics(connection: HTTPConnection) -> Basics:
    basics: Basics = connection.app.state.parts()
    return basics


AnyServer = Annotated[Basics, Depends(_basics)]


async def _parts(server: AnyServer) -> Parts:
    if not isinstance(server, Parts):
        raise HTTPException(503, "the server has no venue yet: an admin draws one in the editor")
    return server


async def _venue_path(server: AnyServer) -> Path:
    return server.source.path


async def _caller(connection: HTTPConnection) -> Identity:
    who: Identity = connection.scope["user"]
    return who


Server = Annotated[Parts, Depends(_parts)]
VenuePath = Annotated[Path, Depends(_venue_path)]
Caller = Annotated[Identity, Depends(_caller)]


def at_least(role: Role) -> Callable[[Identity], Awaitable[Identity]]:
    async def check(who: Caller) -> Identity:
        if not who.ranks(role):
            raise HTTPException(403, f"this needs the role {role}, and {who.name} has the role {who.role}")
        return who

    return check


Operator = Annotated[Identity, Depends(at_least(Role.OPERATOR))]
Admin = Annotated[Identity, Depends(at_least(Role.ADMIN))]
FOR_VIEWERS = [Depends(at_least(Role.VIEWER))]
Instant = Annotated[Time, Query(ge=0, le=LATEST)]


async def _period(
    start: Annotated[Time, Query(alias="from", ge=0, le=LATEST)],
    end: Annotated[Time, Query(alias="to", ge=0, le=LATEST)],
) -> tuple[float, float]:
    if end < start:
        raise InputError('"to" is before "from"')
    return start, end


Period = Annotated[tuple[float, float], Depends(_period)]
