"""Real parts for tests: a server process, Mosquitto, and an MQTT client. All are on free loopback ports."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from websockets.sync.client import connect

from app.access import Access
from config.loading import load_venue
from tests.app.corridor import VENUE
from tests.app.in_process import crowdward

CROWDWARD = [sys.executable, "-c", "from app.cli import main; main()"]
PATIENCE = 45  # s
COMPILING = 400  # s, for a first start with an empty kernel cache


def wait_for(condition, what="the condition", timeout=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def live(server, headers=None, query="", **options):
    """The live feed, by default as a viewer."""
    headers = {"Authorization": f"Bearer {server.token('viewer')}"} if headers is None else headers
    return connect(f"ws{server.url[4:]}/api/v1/live{query}", additional_headers=headers, proxy=None, **options)


class Server:
    """`crowdward serve` on a venue file, a venue's text, or None. It keeps its ports and its data across restarts."""

    def __init__(self, folder, venue, *options, ca=None):
        self.trust = ca and ssl.create_default_context(cafile=ca)
        self.data, self.log_file, self.venue_file, self.options = folder / "data", folder / "log", venue, options
        if isinstance(venue, str):
            self.venue_file = folder / "venue.yaml"
            self.venue_file.write_text(venue)
        self.folder, self.prefix = folder, f"crowdward/{load_venue(self.venue_file).id if venue else 'venue'}/"
        self.program, self.port, self.mqtt_port = CROWDWARD, 0, 0
        self.process = self.http = self.mosquitto = None
        self._tokens, self._clients = {}, []

    @property
    def log(self):
        """Standard output and standard error of the latest start."""
        return self.log_file.read_text()

    @property
    def command(self):
        ports = ["--port", self.port, "--mqtt-port", self.mqtt_port]
        venue = [self.venue_file] if self.venue_file else []
        return [*self.program, *map(str, ["serve", *venue, "--data", self.data, *ports, *self.options])]

    def start(self, ready=True):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, cwd=None if self.venue_file else self.folder
            )
        pattern = r"Dashboard: (https?://\S+:(\d+))\nBroker: +\S+:(\d+)"
        wait_for(lambda: re.search(pattern, self.log) or self.process.poll() is not None, "the server", COMPILING)
        assert self.process.poll() is None, self.log
        found = re.search(pattern, self.log)
        self.url, self.port, self.mqtt_port = found[1], int(found[2]), int(found[3])
        self.http = self.client("admin")
        if ready:
            self.wait_until_ready()
        return self

    def children(self, word):
        """The ids of its child processes whose command line holds this word."""
        tasks, found = Path(f"/proc/{self.process.pid}/task"), []
        for task in tasks.iterdir():
            with suppress(OSError):  # a thread or a child that has just ended
                pids = (task / "children").read_text().split()
                found += [int(pid) for pid in pids if word in Path(f"/proc/{pid}/cmdline").read_text()]
        return found

    def failing(self):
        """The readiness checks that fail."""
        answer = self.http.get(f"{self.url}/readyz")
        failing = [check for check, passed in answer.json()["checks"].items() if not passed]
        assert answer.status_code == (503 if failing else 200)
        return failing

    def wait_until_ready(self):
        wait_for(lambda: self.http.get(f"{self.url}/readyz").is_success, "readiness", COMPILING)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def close(self):
        for client in self._clients:
            client.close()
        if self.process is not None and self.process.poll() is None:
            try:
                self.stop()
            finally:
                self.process.kill()

    def token(self, role, name=None):
        key = name or role, role
        if key not in self._tokens:
            with closing(Access(self.data)) as access:
                self._tokens[key] = access.issue(*key)
        return self._tokens[key]

    def client(self, role=None, name=None):
        """An HTTP client whose paths start after /api/v1."""
        headers = {"Authorization": f"Bearer {self.token(role, name)}"} if role else {}
        options = {"timeout": PATIENCE, "trust_env": False, "verify": self.trust or False}
        client = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, **options)
        self._clients.append(client)
        return client

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def alerts(self, kind):
        return [alert for alert in self.get("/alerts") if alert["kind"] == kind]

    def mqtt(self, role, name=None, **options):
        """A client of the embedded broker, or of the server's `mosquitto`, which can also be given as `broker`."""
        login = name or role, (options.pop("broker", self.mosquitto) or self).token(role, name)
        self._clients.append(Mqtt(self.mqtt_port, self.prefix, *login, trust=self.trust, **options))
        return self._clients[-1]

    @contextmanager
    def filming(self, camera, people):
        """Push `people()`, a list of (x, y), five times a second, with a detector's slight jitter."""
        client, done = self.client("camera", camera), threading.Event()

        def push():
            while not done.wait(0.2):
                jitter = 0.004 * (time.monotonic() % 1)
                frame = [{"id": str(n), "x": x + jitter, "y": y} for n, (x, y) in enumerate(people())]
                client.post(f"/cameras/{camera}/detections", json={"people": frame})

        thread = threading.Thread(target=push)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


class Mqtt:
    """Keeps all that it receives. Topics are given without the venue's prefix."""

    def __init__(self, port, prefix, user, password, subscribe="#", client_id="", clean=True, will=None, trust=None):
        self.prefix, self.messages, self.granted, self.refusal = prefix, [], None, None
        self.client = client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=clean)
        if user:
            client.username_pw_set(user, password)
        if trust:
            client.tls_set_context(trust)
        if will:
            client.will_set(prefix + will[0], json.dumps(will[1]))

        def connected(client, _, flags, reason, properties):
            self.refusal = str(reason) if reason.is_failure else None
            client.subscribe(prefix + subscribe, qos=1)

        client.on_connect = connected
        client.on_subscribe = lambda *details: setattr(self, "granted", not details[3][0].is_failure)
        client.on_message = lambda *details: self.messages.append(details[2])
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", port)
        client.loop_start()
        wait_for(lambda: self.refusal or self.granted is not None, "the broker's answer")

    def publish(self, topic, payload, retain=False):
        text = payload if isinstance(payload, bytes) else json.dumps(payload)
        self.client.publish(self.prefix + topic, text, qos=1, retain=retain).wait_for_publish(PATIENCE)

    def heard(self, topic, **fields):
        payloads = [json.loads(m.payload) for m in list(self.messages) if m.topic == self.prefix + topic]
        return [payload for payload in payloads if fields.items() <= payload.items()]

    def expect(self, topic, **fields):
        return wait_for(lambda: self.heard(topic, **fields), f"{fields} on {topic}")[-1]

    def wait_for_heartbeats(self, count):
        """Long enough for whatever was sent before to have arrived, if it ever will."""
        start = len(self.heard("status"))
        wait_for(lambda: len(self.heard("status")) >= start + count, "heartbeats")

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Mosquitto:
    """Under the files that `crowdward broker-config` writes. `url` and `login` are the server's own."""

    def __init__(self, folder, *options):
        self.program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if self.program is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Mosquitto is not installed")
        self.port, self.folder, self.data = free_port(), folder / "mosquitto", folder / "tokens"
        self.venue_file, self.options, self.process, self._tokens = folder / "brokered.yaml", options, None, {}
        self.configure(VENUE)

    def configure(self, venue=None):
        """Write its files again, for another venue's text if given, and reload it."""
        if venue:
            self.venue_file.write_text(venue)
        places = ["--out", self.folder, "--data", self.data, "--port", self.port]
        code, url, self.warnings = crowdward("broker-config", self.venue_file, *places, *self.options)
        assert code == 0, self.warnings
        self.url, self.login = url.strip(), re.search(r"//(\w+):(\w+)@", url).groups()
        with (self.folder / "mosquitto.conf").open("a") as config:
            config.write("user root\n" if os.geteuid() == 0 else "")  # who alone can read a test's folder
        if self.process and self.process.poll() is None:
            reloads = self.log.count("Reloading")
            self.process.send_signal(signal.SIGHUP)
            wait_for(lambda: self.log.count("Reloading") > reloads, "Mosquitto to reload")

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def token(self, role, name=None):
        key = name or role, role
        if key not in self._tokens:
            with closing(Access(self.data)) as access:
                self._tokens[key] = access.issue(*key)
            self.configure()
        return self._tokens[key]

    def start(self):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen([self.program, "-c", self.folder / "mosquitto.conf"], stderr=log)
        wait_for(lambda: listening(self.port), "Mosquitto")
        return self

    def close(self):
        self.process.kill()
        self.process.wait()
