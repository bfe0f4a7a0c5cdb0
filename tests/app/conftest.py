from contextlib import ExitStack, closing

import pytest

from tests.app.browsing import chromium
from tests.app.corridor import VENUE
from tests.app.running import Mosquitto, Server


def _servers(tmp_path_factory):
    with ExitStack() as stack:

        def serve(venue, *options, ready=True, ca=None):
            server = Server(tmp_path_factory.mktemp("server"), venue, *options, ca=ca)
            return stack.enter_context(closing(server)).start(ready)

        yield serve


@pytest.fixture
def serve(tmp_path_factory):
    """`serve(venue, *options)` starts a real server process on a venue's file or text, until the test ends."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def mosquitto(tmp_path):
    with closing(Mosquitto(tmp_path).start()) as broker:
        yield broker


@pytest.fixture(scope="module")
def brokered(serve_for_module, tmp_path_factory):
    """A server of the corridor on its own Mosquitto."""
    with closing(Mosquitto(tmp_path_factory.mktemp("mosquitto")).start()) as broker:
        server = serve_for_module(VENUE, "--broker", broker.url)
        server.mosquitto = broker
        yield server
