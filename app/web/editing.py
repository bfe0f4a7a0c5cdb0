"""What the venue editor needs beside the venue's source. Only admins may ask, and none of it changes the venue."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
import shapely
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import Field, JsonValue, StrictInt, model_validator
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from app.access import Role
from app.editor import pictures, plans, trial
from app.editor.apart import apart
from app.editor.media import Media, container
from app.editor.review import review, sound_camera
from app.web.acting import Body
from app.web.description import a_file
from app.web.parts import AnyServer, VenuePath, at_least
from config.drawing.plan import ROLES
from config.errors import InputError
from config.fields import Id
from config.saving import MEDIA, confine, unmasked
from config.scenario import Scenario
from config.shapes import Area
from detection.frame import MOST_PEOPLE

router = APIRouter(prefix="/editor", dependencies=[Depends(at_least(Role.ADMIN))])

Json = dict[str, Any]

FOR_A_PICTURE, FOR_A_PLAN, FOR_A_LONG_TASK = 45, 120, 600  # s


async def _media(venue_path: VenuePath) -> Media:
    return Media(venue_path)


Uploads = Annotated[Media, Depends(_media)]


class Draft(Body):
    document: dict[str, JsonValue]

    @model_validator(mode="before")
    @classmethod
    def _is_text(cls, data: Any) -> Any:
        """JSON can spell half a character, which no message about it could repeat."""
        if re.search("[\ud800-\udfff]", json.dumps(data, ensure_ascii=False)):
            raise ValueError("holds half a character")
        return data


class Review(Draft):
    camera: int | None = None


class Shapes(Body):
    shapes: Annotated[list[Area], Field(min_length=1)]


class Source(Body):
    id: Id
    source: StrictInt | Annotated[str, Field(max_length=2000)]


class Recording(Draft):
    camera: int  # its number in the document
    video: str


class Lesson(Recording):
    counts: Annotated[
        list[tuple[Annotated[float, Field(ge=0, le=1e7)], Annotated[int, Field(ge=0, le=MOST_PEOPLE)]]],
        Field(max_length=1000),
    ]


class Trial(Draft):
    scenario: Scenario


@router.post("/review")
def review_draft(body: Review, server: AnyServer, venue_path: VenuePath) -> Json:
    return review(body.document, server.source.document(), venue_path, body.camera)


@router.post("/union")
def union(body: Shapes) -> Json:
    return {"shape": shapely.to_wkt(shapely.union_all(body.shapes, 0.001).simplify(0), 3)}


@router.post("/plans", status_code=201)
async def upload_plan(request: Request, media: Uploads, page: Annotated[int, Query(ge=1)] = 1) -> Json:
    with media.scratch(_length(request)) as folder:
        upload, out = await _receive(request, folder), folder / "plan"
        pages = await apart("reading the plan", FOR_A_PLAN, plans.draw_plan, upload, page, out)
        return {"file": await run_in_threadpool(media.keep, out, "plan", "png"), "pages": pages}


@router.post("/drawings")
async def read_drawing(
    request: Request,
    media: Uploads,
    unit: Literal["mm", "cm", "m", "in", "ft"] | None = None,
    gap: Annotated[float, Query(ge=0, le=1)] = 0.05,
) -> Json:
    """Each role, such as `walls`, may be given as a parameter that names a layer."""
    chosen = {role: request.query_params.getlist(role) for role in ROLES}
    with media.scratch(_length(request)) as folder:
        upload = await _receive(request, folder)
        return await apart("reading the drawing", FOR_A_LONG_TASK, plans.read_drawing, upload, unit, gap, chosen)


@router.post("/videos", status_code=201)
async def upload_video(request: Request, media: Uploads) -> Json:
    with media.scratch(_length(request)) as folder:
        upload = await _receive(request, folder)
        return {"file": await run_in_threadpool(media.keep, upload, "video", container(upload))}


@router.get("/media")
def uploads(media: Uploads) -> list[Json]:
    return media.files()


@router.get("/media/{name}", **a_file("image/png"))
def plan_picture(name: str, media: Uploads) -> Path:
    """Only a plan is given out: a recording shows people."""
    return _upload(media, name, "plan")


@router.delete("/media/{name}", status_code=204)
def delete_upload(name: str, media: Uploads, server: AnyServer) -> None:
    path = _upload(media, name)
    if name in json.dumps(server.source.document()):
        raise HTTPException(409, "the saved venue still uses that file")
    path.unlink(missing_ok=True)


@router.post("/picture")
async def picture(body: Source, server: AnyServer, venue_path: VenuePath) -> Json:
    document, current = {"cameras": [body.model_dump()]}, await run_in_threadpool(server.source.document)
    confine(document, current, venue_path)
    source = unmasked(document, current)["cameras"][0]["source"]
    if isinstance(source, str) and "://" not in source:
        source = str(venue_path.parent / source)
    return await apart("getting the picture", FOR_A_PICTURE, pictures.still, source)


@router.post("/pictures")
async def pictures_to_count(body: Recording, media: Uploads) -> list[Json]:
    video, (camera, floor) = _video(media, body), await run_in_threadpool(sound_camera, body.document, body.camera)
    with media.scratch() as folder:
        return await apart("taking the pictures", FOR_A_LONG_TASK, pictures.to_count, video, camera, floor, folder)


@router.post("/lesson", status_code=201)
async def teach(body: Lesson, media: Uploads) -> Json:
    video, (camera, floor) = _video(media, body), await run_in_threadpool(sound_camera, body.document, body.camera)
    with media.scratch() as folder:
        out = folder / "model"
        summary = await apart("teaching", FOR_A_LONG_TASK, pictures.teach_count, video, camera, floor, body.counts, out)
        return {"file": media.keep(out, "count", "npz"), **summary}


@router.post("/trial")
async def try_a_crowd(body: Trial, server: AnyServer) -> Response:
    venue = await run_in_threadpool(server.source.check, body.document)
    scenario = await run_in_threadpool(trial.checked, venue, body.scenario)
    result = await apart("the trial", FOR_A_LONG_TASK, trial.run_trial, venue, scenario)
    return Response(result, media_type="application/json")


def _length(request: Request) -> int:
    if "content-length" not in request.headers:
        raise HTTPException(411, "an upload needs a Content-Length, so that room can be found for it")
    return int(request.headers["content-length"])


async def _receive(request: Request, folder: Path) -> Path:
    async with await anyio.open_file(path := folder / "upload", "wb") as file:
        async for chunk in request.stream():
            await file.write(chunk)
    return path


def _upload(media: Media, name: str, kind: str = "") -> Path:
    if not name.startswith(kind) or (path := media.find(name)) is None:
        raise HTTPException(404, f"there is no such {kind or 'upload'}")
    return path


def _video(media: Media, body: Recording) -> Path:
    if not (path := media.find(body.video.removeprefix(f"{MEDIA}/"))) or not path.name.startswith("video"):
        raise InputError("the server does not have that recording: upload it again")
    return path
