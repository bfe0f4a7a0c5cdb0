"""In front of every route: who is asking, from which site, how often, and with how large a body."""

import asyncio
import ipaddress
import re
import socket
from collections import defaultdict
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Access, Identity, Role
from app.allowance import LARGEST_MESSAGE, Allowance
from app.editor.media import LARGEST_PLAN, LARGEST_VIDEO
from config.bulk import LARGEST_FILE
from config.drawing import dxf
from config.settings import Settings
from detection.frame import LARGEST_FRAME

API = "/api/v1"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
FRAMES = re.compile(rf"{API}/cameras/[^/]+/detections")
ADMINS_BODIES = {  # bytes; the first that matches
    re.compile(rf"{API}/editor/plans"): LARGEST_PLAN,
    re.compile(rf"{API}/editor/drawings"): dxf.LARGEST_FILE,
    re.compile(rf"{API}/editor/videos"): LARGEST_VIDEO,
    re.compile(rf"{API}/(venue/source|editor/\w+)"): LARGEST_FILE,
}
COOLING = 0.1  # s before a flood is refused, so that one which does not listen slows down all the same


def cookie_name(connection: HTTPConnection) -> str:
    """A browser shares cookies among a host's ports, so a rehearsal's sign-in would replace the live server's."""
    return f"crowdward-{connection.scope['server'][1]}"


def identify(connection: HTTPConnection, access: Access) -> Identity | None:
    if "authorization" in connection.headers:
        scheme, _, token = connection.headers["authorization"].partition(" ")
        return access.identify(token.strip()) if scheme.lower() == "bearer" else None
    return access.identify(connection.cookies.get(cookie_name(connection), ""), "session")


class Guard:
    """No body is read before all of its checks have passed."""

    def __init__(self, app: ASGIApp, access: Access, settings: Settings) -> None:
        self._app, self._access, self._settings = app, access, settings
        names = f"{settings.host} {settings.names} {socket.gethostname()} {socket.gethostname()}.local"
        self._names = set(names.lower().replace(",", " ").split())
        self._allowances: defaultdict[tuple[Identity, str], Allowance] = defaultdict(Allowance)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, in_api = HTTPConnection(scope), scope["path"].startswith(API)
        if connection.headers.get("x-forwarded-proto") == "https":  # from anyone: it only makes the checks stricter
            scope["scheme"] = "https" if scope["type"] == "http" else "wss"
        scope["user"] = who = identify(connection, self._access) if in_api else None
        limit, allowance, size = _largest_body(scope["path"], who), self._allowance(scope["path"], who), 0
        too_large = HTTPException(413, f"the body is larger than {limit:,} bytes")

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            size += (more := len(message.get("body", b"")))
            if allowance:
                allowance.charge(more)
            if size > limit:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in (HEADERS | {"Cache-Control": "no-store" if in_api else "no-cache"}).items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        try:
            if in_api and (crowded := scope["listener"].admit(scope["client"], who)):
                raise HTTPException(503, crowded, {"Connection": "close", "Retry-After": "1"})
            if who is None or "authorization" not in connection.headers:  # no other site's page has a token
                self._check_site(connection, in_api)
            _check_role(scope, in_api, who)
            if int(connection.headers.get("content-length", 0)) > limit:
                raise too_large
            if allowance and not allowance.take():
                await asyncio.sleep(COOLING)
                raise HTTPException(429, f"a camera or device may send at most {allowance}", {"Retry-After": "1"})
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, with_headers)
            return
        if scope["type"] == "http":  # every body is JSON, whatever a bare `curl -d` or a small device calls it
            MutableHeaders(scope=scope)["Content-Type"] = "application/json"
        await self._app(scope, limited, with_headers)

    def _allowance(self, path: str, who: Identity | None) -> Allowance | None:
        """A camera's or a device's own, and one for each camera that an admin speaks for."""
        if who is not None and who.role in (Role.CAMERA, Role.DEVICE):
            return self._allowances[who, ""]
        return self._allowances[who, path] if who and who.role == Role.ADMIN and FRAMES.fullmatch(path) else None

    def _check_site(self, connection: HTTPConnection, in_api: bool) -> None:
        """A browser adds the cookie by itself, for any site's page; but it says which site that is."""
        headers = connection.headers
        if not self._settings.tls_cert and not self._is_own_name(headers.get("host", "")):
            raise HTTPException(421, "the server does not go by that name: use its address, or start it with --name")
        changes = connection.scope.get("method") not in ("GET", "HEAD")
        embedded = in_api and headers.get("sec-fetch-site") in ("same-site", "cross-site")  # as another page's image
        if embedded or (changes and not _is_own_origin(connection)):
            raise HTTPException(403, "this request comes from another site")

    def _is_own_name(self, host: str) -> bool:
        """Any site can point a name of its own at this machine, and its pages would then pass for the server's."""
        try:
            name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
            return "." not in name or name in self._names or ipaddress.ip_address(name) is not None
        except ValueError:
            return False


def _largest_body(path: str, who: Identity | None) -> int:
    if FRAMES.fullmatch(path):
        return LARGEST_FRAME
    larger = ADMINS_BODIES.items() if who and who.role == Role.ADMIN else ()
    return next((limit for route, limit in larger if route.fullmatch(path)), LARGEST_MESSAGE)


def _check_role(scope: Scope, in_api: bool, who: Identity | None) -> None:
    if scope["type"] == "websocket" and scope["path"] != f"{API}/live":
        raise HTTPException(404, f"the only WebSocket is {API}/live")
    if in_api and who is None:
        raise HTTPException(401, "send Authorization: Bearer TOKEN, or sign in", {"WWW-Authenticate": "Bearer"})
    if scope["type"] == "websocket" and who and not who.ranks(Role.VIEWER):
        raise HTTPException(403, f"this needs the role {Role.VIEWER}")


def _is_own_origin(connection: HTTPConnection) -> bool:
    origin, host = connection.headers.get("origin"), connection.headers.get("host", "?")
    schemes = ("https",) if connection.scope["scheme"] in ("https", "wss") else ("http", "https")
    return origin is None or origin.lower() in [f"{scheme}://{host.lower()}" for scheme in schemes]
