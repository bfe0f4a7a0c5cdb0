"""Frames from cameras."""

import asyncio
from collections import Counter

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from app.server.frames import SMALL
from app.web.parts import Caller, Server

router = APIRouter()

MOST_AT_ONCE = 16  # requests of one camera, so that it cannot take the memory or the threads of the others
BODY_WITHIN = 10.0  # s
_busy: Counter[str] = Counter()


@router.post("/cameras/{camera}/detections", status_code=202, response_class=Response)
async def take_frame(camera: str, request: Request, who: Caller, server: Server) -> Response:
    if not who.speaks_for_camera(camera):
        raise HTTPException(403, "only that camera's own token, or an admin's, can send its frames")
    if camera not in server.intake.frames.cameras:
        raise HTTPException(404, f'the venue has no camera "{camera}"')
    if _busy[camera] >= MOST_AT_ONCE:
        raise HTTPException(429, f"this camera already has {MOST_AT_ONCE} frames on their way")
    _busy[camera] += 1
    try:
        async with asyncio.timeout(BODY_WITHIN):
            body = await request.body()
        if len(body) <= SMALL:
            server.intake.frames.read(camera, body)
        else:
            await asyncio.to_thread(server.intake.frames.read, camera, body)
    except TimeoutError:
        raise HTTPException(408, f"the frame took more than {BODY_WITHIN:g} s to arrive") from None
    finally:
        _busy[camera] -= 1
    return Response(status_code=202)
