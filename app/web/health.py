"""The routes for supervisors and monitoring. They need no token."""

from typing import Any

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import JSONResponse, Response

from app.web.description import a_file
from app.web.parts import AnyServer

router = APIRouter()


@router.get("/healthz")
async def alive() -> dict[str, bool]:
    return {"alive": True}


@router.get("/readyz", responses={503: {"model": dict[str, Any], "description": "Not ready"}})
async def ready(server: AnyServer) -> Response:
    checks = server.checks()
    return JSONResponse({"ready": all(checks.values()), "checks": checks}, 200 if all(checks.values()) else 503)


@router.get("/metrics", **a_file("text/plain"))
def metrics(server: AnyServer) -> Response:
    return Response(generate_latest(server.metrics.registry), media_type=CONTENT_TYPE_LATEST)
