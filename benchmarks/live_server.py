"""An event's frames played in real time at a real `crowdward serve`, which is watched as its clients would."""

import json
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from benchmarks.live_event import KNOTS, Event
from benchmarks.viewers import PAGE_FEED
from control.crowding import HOLD
from tests.app.running import Server

SETTLING = 8.0  # s that are not counted
ASK_EVERY = 0.05  # s

Send = Callable[[bytes], object]


def over_http(server: Server, camera: str, stack: ExitStack) -> Send:
    """A bare socket that never waits for its answers. The server's metrics say what became of the frames."""
    line = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    head = f"POST /api/v1/cameras/{camera}/detections HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    head += f"Authorization: Bearer {server.token('camera', camera)}\r\nContent-Length: %d\r\n\r\n"

    def send(payload: bytes) -> None:
        with suppress(BlockingIOError):
            line.recv(65536, socket.MSG_DONTWAIT)
        line.sendall((head % len(payload)).encode() + payload)

    return send


def over_mqtt(server: Server, camera: str, stack: ExitStack) -> Send:
    """With no thread of its own, paho writes as it publishes."""
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(camera, server.token("camera", camera))
    client.connect("127.0.0.1", server.mqtt_port, keepalive=600)
    while not client.is_connected():
        assert not client.loop(), f"the broker refused camera {camera}"
    stack.callback(client.disconnect)
    return lambda payload: client.publish(f"{server.prefix}cameras/{camera}/detections", payload)


ROADS = {"http": over_http, "mqtt": over_mqtt}


class Watch:
    """A client that asks for the state and fetches each forecast, a dashboard's feed, and a gate that stays open."""

    def __init__(self, server: Server, start: float) -> None:
        self.done, self._server, self._start = threading.Event(), server, start
        self.answers: list[float] = []  # s that each state took
        self.states: list[dict[str, Any]] = []  # each with the time at which it was `read`
        self.critical: float | None = None  # when the first critical forecast was made

    def ask(self) -> None:
        client = self._server.client("viewer")
        while not self.done.wait(ASK_EVERY):
            asked = time.time()
            answer = client.get("/state")
            if asked >= self._start + SETTLING:
                self.answers.append(time.time() - asked)
                self.states.append(answer.json() | {"read": time.time()})

    def view(self) -> None:
        url = f"ws://127.0.0.1:{self._server.port}/api/v1/live{PAGE_FEED}"
        with connect(
            url, additional_headers={"Authorization": f"Bearer {self._server.token('viewer')}"}, proxy=None
        ) as feed:
            while not self.done.is_set():
                if (text := feed.recv()).startswith('{"type":"summary"') and self.critical is None:
                    summary = json.loads(text)["data"]
                    if summary["zones"]["door"]["time_to_critical"] is not None:
                        self.critical = summary["time"]

    def be_gate(self) -> None:
        gate = self._server.mqtt("device", "entry", subscribe="gates/entry/command")
        while not self.done.wait(1):
            gate.publish("gates/entry/state", {"state": "open"})


def played(event: Event, road: str, ids: bool) -> dict[str, Any]:
    frames = event.frames(ids)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(closing(Server(folder, json.dumps(event.document)))).start()
        cameras = {camera.id: ROADS[road](server, camera.id, stack) for camera in event.venue.cameras}
        main = psutil.Process(server.process.pid)
        processes, start = [main, *main.children(), psutil.Process()], time.time()
        watch, before, memory = Watch(server, start), np.array([_cpu(process) for process in processes]), 0
        with ThreadPoolExecutor() as threads:
            clients = [threads.submit(client) for client in (watch.ask, watch.view, watch.be_gate)]
            try:
                for number, (due, camera, payload) in enumerate(frames):
                    time.sleep(max(0, start + due - time.time()))
                    cameras[camera](payload)
                    if number % 100 == 0:
                        memory = max(memory, sum(process.memory_info().rss for process in processes[:-1]))
            finally:
                watch.done.set()
            cores = ([_cpu(process) for process in processes] - before) / (time.time() - start)
        for client in clients:
            client.result()
        return _figures(event, server, watch, start) | {
            "frames_taken": _metric(server, "crowdward_frames_total", outcome="accepted") / len(frames),
            "memory_MB": memory / 1e6,
            "server_cores": cores[:-1].sum(),
            "sender_cores": cores[-1],
        }


def _figures(event: Event, server: Server, watch: Watch, start: float) -> dict[str, Any]:
    """A figure is None if what it times never came."""
    states, alerts = watch.states, {alert["zone"]: alert["time"] for alert in server.alerts("density")}
    due = {booth: start + event.knot_seen(booth) + HOLD for booth in KNOTS}
    late = [alerts.get(booth, np.inf) - time for booth, time in due.items() if time < start + event.seconds - 1]
    made = {state["forecast"]["time"]: state["forecast"]["took"] for state in states}
    commands = [command["time"] for command in server.get("/commands") if command["state"] != "open"]
    acted = commands and watch.critical in made
    return {
        "people": int(np.median([state["people"] for state in states])),
        "cameras_live": min(sum(each["status"] == "live" for each in state["cameras"].values()) for state in states),
        "forecast_age_s": max(state["read"] - state["forecast"]["time"] for state in states),
        "shed": any(state["forecast"]["shed"] for state in states),
        "alert_late_s": max(late),
        "command_after_s": min(commands) - watch.critical - made[watch.critical] if acted else None,
        "state_p99_ms": 1000 * np.percentile(watch.answers, 99),
        "tick_ms": 1000
        * _metric(server, "crowdward_step_seconds_sum", step="tick")
        / _metric(server, "crowdward_step_seconds_count", step="tick"),
    }


def _metric(server: Server, name: str, **labels: str) -> float:
    families = text_string_to_metric_families(server.http.get(f"{server.url}/metrics").text)
    return sum(
        each.value for family in families for each in family.samples if (each.name, each.labels) == (name, labels)
    )


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
