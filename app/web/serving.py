"""The HTTP server round the application."""

import signal

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from app import tls
from app.connections import Listener
from config.settings import Settings

LARGEST_FROM_A_VIEWER = 4096  # bytes in a WebSocket message; the feed reads none


class WebServer:
    """Once it is made, SIGTERM and SIGINT end `run`."""

    def __init__(self, application: ASGIApp, listener: Listener, settings: Settings) -> None:
        async def with_listener(scope: Scope, receive: Receive, send: Send) -> None:
            await application({**scope, "listener": listener}, receive, send)

        config = uvicorn.Config(
            with_listener,
            loop="asyncio",  # uvloop would accept connections behind the listener's back
            log_config=None,
            access_log=False,  # a sign-in link would end up in it
            server_header=False,
            proxy_headers=False,  # they would replace the address by which the listener knows a connection
            lifespan="off",
            ws_max_size=LARGEST_FROM_A_VIEWER,
            ws_per_message_deflate=False,  # it would compress each message again for each viewer
            timeout_keep_alive=30,
            timeout_graceful_shutdown=2,
        )
        config.load()
        config.ssl = tls.serving(settings.tls_cert, settings.tls_key) if settings.tls_cert else None
        self._server, self._listener = uvicorn.Server(config), listener
        host, port = listener.place
        self.url = f"{'https' if config.ssl else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
        for stop in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has stopped
            signal.signal(stop, lambda *_: self.stop())

    def stop(self) -> None:
        self._server.should_exit = True

    def run(self) -> None:
        self._server.run([self._listener])
