"""The web application: its routes, its error messages, and the dashboard's files."""

import sqlite3
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles

from app.venue_source import NotSaved
from app.web import (
    acting,
    devices,
    editing,
    frames,
    health,
    history,
    live,
    reading,
    reporting,
    signing_in,
    source,
    tokens,
)
from app.web.description import PROBLEMS, completed
from app.web.guard import API, Guard
from app.web.parts import Basics
from config.errors import InputError
from control.rules import Refusal

DASHBOARD = Path(__file__).parents[1] / "dashboard"


def application(parts: Callable[[], Basics]) -> FastAPI:
    """`parts` gives those of the moment: a save replaces them."""
    app = FastAPI(
        title="crowdward",
        version=version("crowdward"),
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # these pages would load scripts from elsewhere
        redoc_url=None,
        responses=PROBLEMS,
    )
    app.state.parts = parts
    for module in (health, signing_in):
        app.include_router(module.router)
    for module in (frames, reading, acting, live, history, reporting, tokens, source, editing, devices):
        app.include_router(module.router, prefix=API)
    describe = app.openapi
    app.openapi = cache(lambda: completed(describe(), API))  # type: ignore[method-assign]
    app.mount("/", StaticFiles(directory=DASHBOARD, html=True))
    app.add_middleware(Guard, access=parts().access, settings=parts().settings)

    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> Response:
        return JSONResponse({"detail": str(error), "rule": error.rule}, 409)

    @app.exception_handler(InputError)
    async def unusable(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(NotSaved)
    async def not_saved(_: Request, error: NotSaved) -> Response:
        return JSONResponse({"detail": str(error)}, 507)

    @app.exception_handler(sqlite3.OperationalError)
    async def not_stored(_: Request, error: sqlite3.OperationalError) -> Response:
        return JSONResponse({"detail": f"the server's disk refuses this: {error}"}, 507)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """Names the field, and never repeats its value, which may be a token."""
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)

    @app.exception_handler(ClientDisconnect)
    async def gone(*_: object) -> Response:
        return Response(status_code=400)

    return app
