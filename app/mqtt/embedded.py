"""Keeps the embedded broker's process running."""

import logging
import pickle
import secrets
import subprocess
import sys
import threading
from contextlib import suppress

from app.connections import Listener, listen
from app.mqtt.setup import Setup
from app.mqtt.topics import Topics
from config.settings import BrokerAddress, Settings
from detection.frame import LARGEST_FRAME

log = logging.getLogger(__name__)

LOOK_EVERY = 0.5  # s


class EmbeddedBroker:
    """The server holds the listening sockets, so the ports stay its own while the process is replaced."""

    def __init__(self, listener: Listener, settings: Settings, topics: Topics) -> None:
        self._private, password = listen("127.0.0.1", 0, "--mqtt-port"), secrets.token_hex(24)
        private = BrokerAddress(*self._private.place, "crowdward", password)
        self.address = BrokerAddress(*listener.place, tls=settings.tls_cert is not None, private=private)
        self._sockets = listener.fileno(), self._private.fileno()
        self._setup = Setup(*self._sockets, password, settings.data, LARGEST_FRAME, settings.tls_cert, settings.tls_key)
        self._topics = topics
        self._closing, self._woken = threading.Event(), threading.Event()
        self._replacing = False
        self._thread = threading.Thread(target=self._supervise, name="broker", daemon=True)
        self._thread.start()

    def change(self, topics: Topics) -> None:
        """Apply another venue's rights."""
        self._topics = topics
        self._woken.set()

    def replace(self) -> None:
        self._replacing = True

    def close(self) -> None:
        self._closing.set()
        self._woken.set()
        self._thread.join()
        self._private.close()

    def _supervise(self) -> None:
        while not self._closing.is_set():
            try:
                self._run()
            except OSError as error:
                log.error("The embedded broker cannot be started: %s", error)
                self._closing.wait(LOOK_EVERY)

    def _run(self) -> None:
        # -P: a folder named "app" where the server was started must not be imported. A session of its own: Ctrl-C
        # reaches the server alone, which then stops its parts in order.
        command = [sys.executable, "-P", "-m", "app.mqtt.broker"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, bufsize=0, pass_fds=self._sockets, start_new_session=True
        ) as process:

            def tell(news: Setup | Topics) -> None:
                assert process.stdin is not None
                with suppress(BrokenPipeError):
                    process.stdin.write(pickle.dumps(news))

            tell(self._setup)
            told, self._replacing = None, False
            while not (self._closing.is_set() or self._replacing):
                if process.poll() is not None:
                    log.error("The embedded broker ended with status %d, and is started again", process.returncode)
                    return
                if told is not self._topics:
                    tell(told := self._topics)
                if self._woken.wait(LOOK_EVERY):
                    self._woken.clear()
            process.kill()  # it stores nothing
