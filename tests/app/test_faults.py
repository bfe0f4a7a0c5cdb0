"""One server that holds a gate and watches a crush, through one fault after another, with a control room looking on."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from app.access import Access
from tests.app.browsing import Visit
from tests.app.corridor import CRUSH, VENUE
from tests.app.running import COMPILING, PATIENCE, Server, wait_for
from tests.detection.scenes import Lens, plan, walkers

DAYS = 86400  # s


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with closing(Server(folder, VENUE, "--log-format", "json")) as server:
        server.program = [sys.executable, "-m", "tests.app.faulty", folder / "faults"]
        switch(server)
        server.start()
        server.http.put("/gates/entry", json={"state": "closed"}).raise_for_status()
        server.gate = server.mqtt("device", "entry")
        with server.filming("top", lambda: CRUSH[::2] + CRUSH[1:60:2]):
            server.alert = wait_for(lambda: server.alerts("density"))[0]["id"]
            yield server


@pytest.fixture(autouse=True)
def control_goes_on(request):
    """After each fault the server is ready again by itself, with the same alert, and the gate was never let go."""
    yield
    if "server" in request.fixturenames:
        server = request.getfixturevalue("server")
        server.wait_until_ready()
        heard = len(server.gate.heard("gates/entry/command"))
        wait_for(lambda: len(server.gate.heard("gates/entry/command")) > heard, "the lease to be renewed")
        assert {command["state"] for command in server.gate.heard("gates/entry/command")} == {"closed"}
        assert [alert["id"] for alert in server.alerts("density")] == [server.alert]


def switch(server, **faults):
    (server.folder / "next").write_text(json.dumps(faults))
    (server.folder / "next").replace(server.folder / "faults")


def troubles(server):
    return {alert["subject"]: alert["message"] for alert in server.alerts("server")}


def metrics(server):
    families = text_string_to_metric_families(server.http.get(f"{server.url}/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {" ".join([each.name.removeprefix("crowdward_"), *each.labels.values()]): each.value for each in samples}


def logged(server, event):
    lines = [json.loads(line) for line in server.log.split("\n")[:-1] if line.startswith("{")]
    return [line for line in lines if line.get("event") == event]


def test_metrics_and_the_log_tell_of_data_age_forecast_time_drops_and_unconfirmed_commands(server):
    server.client("camera", "top").post("/cameras/top/detections", content="nonsense")
    figures = metrics(server)
    assert figures["camera_age_seconds top"] < PATIENCE < figures["camera_age_seconds spare"]
    assert (figures["camera_live spare"], figures["frames_total refused"], figures["frames_total dropped"]) == (0, 1, 0)
    assert figures["step_seconds_sum forecast"] > 0
    assert (figures["commands_unconfirmed"], figures["command_wait_seconds gates/escape"]) == (1, 0)
    vitals = wait_for(lambda: [line for line in logged(server, "vitals") if line["frames_refused"]])[0]
    assert (vitals["level"], vitals["unconfirmed"], vitals["cameras_lost"]) == ("info", 1, 1)
    assert vitals["data_age"] < PATIENCE
    wait_for(lambda: any(line["forecast_time"] for line in logged(server, "vitals")))

    command = logged(server, "command")[0]
    server.gate.publish("gates/entry/state", {"command": command["id"], "state": command["state"]})
    assert wait_for(lambda: logged(server, "confirmation"))[0]["after"] > 0
    assert metrics(server)["commands_unconfirmed"] == 0
    assert all(line.startswith(("{", "Dashboard:", "Broker:", "Sign in:")) for line in server.log.splitlines())


def test_a_broker_that_hangs_is_reported_and_replaced(server):
    os.kill(*server.children("app.mqtt.broker"), signal.SIGSTOP)
    wait_for(lambda: "broker" in server.failing() and server.alerts("broker"))
    wait_for(lambda: "broker" not in server.failing())
    assert metrics(server)["parts_replaced_total broker"] >= 1


def test_a_forecast_that_hangs_is_reported_and_started_afresh(server):
    before = metrics(server)["parts_replaced_total forecast"]
    switch(server, forecast_hangs=True)
    wait_for(lambda: "forecasting" in server.failing() and server.alerts("stale"))
    wait_for(lambda: metrics(server)["parts_replaced_total forecast"] > before)
    wait_for(lambda: not server.alerts("stale"))


def test_on_a_full_disk_orders_act_and_say_that_they_are_not_stored_until_there_is_room(server, browser):
    with closing(Access(server.data)) as access:
        page = Visit(browser, server.url + access.link("ana", "viewer"), 1280, 720).page
    source, viewer, token = server.get("/venue/source"), server.mqtt("viewer"), server.token("viewer")
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    with page.context:
        try:
            assert server.http.put("/signs/fork", json={"state": "route", "target": "east"}).status_code == 507
            viewer.expect("signs/fork/command", state="route")
            edit = {"version": source["version"], "document": source["document"] | {"name": "New"}}
            assert server.http.put("/venue/source", json=edit).status_code == 507
            assert server.client().post(f"{server.url}/signin", json={"token": token}).status_code == 507
            assert "journal" in server.failing()
            expect(page.locator("#alerts")).to_contain_text("The journal cannot be written")
            wait_for(lambda: troubles(server).keys() == {"journal", "recording"})
        finally:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        expect(page.locator("#alerts")).to_contain_text("Cleared", ignore_case=True)
    wait_for(lambda: not troubles(server))
    assert server.get("/venue/source") == source
    assert "Ordered sign fork: route to east" in [entry["text"] for entry in server.get("/journal?from=0&to=1e10")]


def test_a_clock_that_steps_is_reported_expires_nothing_and_never_turns_the_journal_back(server):
    first, failures = server.get("/history")["positions"][0], len(logged(server, "failure"))
    for step, words in ((5 * DAYS, "forward by about 5 days"), (5 * DAYS - 3600, "back by about 60 minutes")):
        switch(server, clock=step)
        wait_for(lambda: words in troubles(server).get("clock", ""))  # noqa: B023
        then = server.get("/state")["time"]
        assert then == pytest.approx(time.time() + 5 * DAYS, abs=PATIENCE)
        wait_for(lambda: server.get("/forecast")["time"] > then + 6)  # noqa: B023
        assert server.get("/state")["cameras"]["top"]["status"] == "live"
    assert server.get("/history")["positions"][0] == first
    assert len(logged(server, "failure")) == failures
    switch(server, clock=5 * DAYS)
    wait_for(lambda: metrics(server)["clock_ahead_seconds"] < 1)


def test_a_cameras_process_is_replaced_when_it_is_killed_or_edited_and_only_then(serve, tmp_path):
    clip = Lens().film(tmp_path / "clip.avi", map(walkers, np.arange(20) / 2))
    server = serve(yaml.safe_dump(plan(cameras=[Lens().camera(source=str(clip))])), ready=False)

    def live():
        wait_for(lambda: server.get("/state")["cameras"]["cam"]["status"] == "live", "the camera", COMPILING)
        return server.children("spawn_main")

    def save(change):
        source = server.get("/venue/source")
        change(source["document"])
        server.http.put("/venue/source", json={key: source[key] for key in ("version", "document")}).raise_for_status()

    (first,) = live()
    save(lambda venue: venue.update(name="Renamed"))
    assert live() == [first]
    os.kill(first, signal.SIGKILL)
    wait_for(lambda: server.get("/state")["cameras"]["cam"].get("fault") == "its process has ended")
    wait_for(lambda: "fault" not in server.get("/state")["cameras"]["cam"], "another process", COMPILING)
    assert live() != [first]
    save(lambda venue: venue["cameras"][0].update(edge=True))
    assert not server.children("spawn_main")
    wait_for(lambda: server.alerts("camera"))
    assert {zone["status"] for zone in server.get("/state")["zones"].values()} == {"unknown"}


def test_a_reader_of_the_log_that_stalls_holds_nobody_up():
    script = (
        "import logging; from app import logs; logs.configure('json')\n"
        "for n in range(2 * logs.BACKLOG): logging.getLogger('app').info('Line %d', n)\n"
        "print('done', flush=True); input(); logging.getLogger().handlers[0].flush(); logging.error('Last')"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline() == "done\n"
        lines = [json.loads(line)["message"] for line in process.communicate("\n")[1].splitlines()]
    assert any(line.endswith("lines were dropped") for line in lines)
