"""The venue file, for the editor: reading it, saving it, and its earlier versions. Only admins do."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import JsonValue

from app.venue_source import Outdated, Version
from app.web.acting import Body
from app.web.parts import Admin, AnyServer
from config.saving import Document, masked

router = APIRouter(prefix="/venue")

Json = dict[str, Any]


class Edit(Body):
    version: str | None = None
    document: dict[str, JsonValue]


@router.get("/source")
def source(_: Admin, server: AnyServer) -> Json:
    return _view(*server.source.current())


@router.put("/source")
def save(body: Edit, who: Admin, server: AnyServer) -> Json:
    try:
        server.save(body.document, body.version, who.name)
    except Outdated:
        raise HTTPException(
            409, "the venue file has changed since this version of it was read: load it again"
        ) from None
    return _view(*server.source.current())


@router.get("/versions")
def versions(_: Admin, server: AnyServer) -> list[Version]:
    return server.source.versions()


@router.get("/versions/{version}")
def earlier(version: str, _: Admin, server: AnyServer) -> Json:
    if (found := server.source.earlier(version)) is None:
        raise HTTPException(404, "the venue has no such version")
    return _view(version, *found)


def _view(version: str | None, document: Document | None, in_force: bool) -> Json:
    return {"version": version, "document": document and masked(document), "in_force": in_force}
