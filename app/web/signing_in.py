"""Trading a link or a token for a cookie. The cookie holds a session of its own, never the token."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request
from starlette.responses import RedirectResponse, Response

from app.access import SESSION_LIFE
from app.web.guard import cookie_name
from app.web.parts import AnyServer, Basics

router = APIRouter()


@router.get("/signin", status_code=303, response_class=RedirectResponse)
def follow_link(token: str, request: Request, server: AnyServer) -> Response:
    """A used link still leads whoever used it to the dashboard."""
    try:
        return _with_session(RedirectResponse("/", 303), token, request, server)
    except HTTPException:
        if server.access.identify(request.cookies.get(cookie_name(request), ""), "session") is None:
            raise
        return RedirectResponse("/", 303)


@router.post("/signin", status_code=204)
def sign_in(token: Annotated[str, Body(embed=True)], request: Request, server: AnyServer) -> Response:
    return _with_session(Response(status_code=204), token, request, server)


@router.post("/signout", status_code=204)
def sign_out(request: Request, response: Response, server: AnyServer) -> None:
    server.access.forget(request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request))


def _with_session(response: Response, token: str, request: Request, server: Basics) -> Response:
    session = server.access.sign_in(token.strip())
    if session is None:
        hint = "`crowdward token NAME --role operator --link` makes a new link"
        raise HTTPException(401, f"this is no viewer's, operator's or admin's token, nor an unused link; {hint}")
    if who := server.access.identify(session, "session"):
        server.note("sign_in", by=who.name, role=who.role)
    secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(request), session, SESSION_LIFE, httponly=True, samesite="strict", secure=secure)
    return response
