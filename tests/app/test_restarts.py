"""A held gate through restarts of the broker, the server and the gate itself."""

import json
import os
import signal
import subprocess
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.devices.reference import Lease, ReferenceDevice
from control.rules import Refusal
from control.states import Report, State
from tests.app.corridor import VENUE
from tests.app.running import CROWDWARD, wait_for
from tests.control.rig import ENTRY, Rig


class Gate:
    """`crowdward device`, and all that it has printed."""

    def __init__(self, server, folder, mosquitto):
        url, token = f"mqtt://127.0.0.1:{server.mqtt_port}", (mosquitto or server).token("device", "entry")
        self._log = folder / "gate.jsonl"
        options = ["--broker", url, "--token", token, "--memory", folder / "flash", "--json"]
        self._command = [*CROWDWARD, "device", server.venue_file, "entry", *options]
        self.start()

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._command, stdout=log)

    def close(self):
        self._process.kill()
        self._process.wait()

    @property
    def history(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]


def restart_broker(server, mosquitto):
    if mosquitto:
        mosquitto.close()
        mosquitto.start()
        return
    os.kill(*server.children("app.mqtt.broker"), signal.SIGKILL)
    wait_for(lambda: "started again" in server.log)


@pytest.mark.parametrize("broker", ["embedded", "mosquitto"])
def test_after_any_restart_the_gate_ends_as_desired_and_was_never_open_or_sent_back(broker, request, serve, tmp_path):
    mosquitto = request.getfixturevalue("mosquitto") if broker == "mosquitto" else None
    server = serve(VENUE, *(["--broker", mosquitto.url] if mosquitto else []), ready=False)

    def order(**body):
        server.http.put("/gates/entry", json=body).raise_for_status()

    def settles(state, rate=None):
        def agreed():
            told, last = server.get("/state")["gates"]["entry"], (gate.history or [{}])[-1]
            stands = last.get("command"), last.get("state"), last.get("rate")
            return told["status"] == "confirmed" and stands == (told["command"], state, rate)

        wait_for(agreed, f"the gate to be {state}")

    with closing(Gate(server, tmp_path, mosquitto)) as gate:
        order(state="closed")
        settles("closed")
        held = len(gate.history)

        restart_broker(server, mosquitto)
        order(state="metered", rate=0.5)
        settles("metered", 0.5)

        server.stop(signal.SIGKILL)
        server.start(ready=False)
        settles("metered", 0.5)

        gate.close()
        order(state="open")  # while it is away, and overtaken: it must never hear of this
        order(state="closed")
        gate.start()
        settles("closed")
    numbers = [line["command"] for line in gate.history if line["command"]]
    assert numbers == sorted(numbers)
    assert "open" not in [line["state"] for line in gate.history[held:]]


holds = st.sampled_from([State("closed"), State("metered", 0.3), State("metered", 2.0)])
events = st.tuples(
    st.sampled_from(["order", "plan", "server restarts", "gate restarts", "broker stops", "broker starts"]),
    holds,
    st.sampled_from([1, 3, 20, 45]),
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(events, min_size=3, max_size=10), st.sampled_from([0, 4]))
def test_no_history_of_faults_opens_a_held_gate_or_leaves_it_at_odds_with_the_server(history, travel):
    rig, gate, heard = Rig(), ReferenceDevice(State("open"), travel), []

    def run(seconds):
        for _ in range(seconds):
            rig.tick(1)
            for _, command in rig.sent if rig.broker else ():
                gate.obey(Lease(**command.payload()), rig.time)
                heard.append(command.id)
            rig.sent.clear()
            if (report := gate.report(rig.time)) and rig.broker:
                rig.control.hear(ENTRY, Report(**report), rig.now)
            yield gate.state.state

    rig.plan({ENTRY: State("closed")})
    assert list(run(6))[-1] == "closed"
    for what, state, seconds in [*history, ("broker starts", None, 45)]:
        with suppress(Refusal):
            if what == "order":
                rig.order(ENTRY, state)
            elif what == "plan":
                rig.plan({ENTRY: state})
            elif what == "server restarts":
                rig.restart()
            elif what == "gate restarts":
                gate = ReferenceDevice(gate.fallback, travel)
            else:
                rig.broker = what == "broker starts"
        assert "open" not in list(run(seconds))
    assert heard == sorted(heard)
    assert gate.state == rig.desired(ENTRY)
