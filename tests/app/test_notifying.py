"""Notifications, through apprise to a webhook on this machine."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.notifying import Notifier
from config.errors import InputError
from config.settings import Settings
from tests.app.corridor import VENUE
from tests.app.running import wait_for
from tests.control.rig import Rig


@pytest.fixture
def webhook():
    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.heard.setdefault(self.path, []).append((body["title"], body["message"]))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.heard, server.status, server.url = {}, 200, f"json://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_everyone_hears_of_each_call_and_the_seniors_only_of_those_that_went_unanswered(webhook):
    rig = Rig()
    rig.peaks["a"] = 4.5
    rig.run(70)
    rig.control.acknowledge(rig.control.alerts.open()[0].id, "ana", rig.now)
    rig.peaks["a"] = 0
    rig.run(5)
    settings = Settings(notify=f"{webhook.url}/all", escalate=f"{webhook.url}/senior", rehearsal=True)
    with closing(Notifier(settings, "Hall")) as notifier:
        notifier.take(rig.entries)
        wait_for(lambda: sum(map(len, webhook.heard.values())) == 5)
    titles = ["REHEARSAL Hall: critical", "REHEARSAL Hall: critical, call 2", "REHEARSAL Hall: cleared"]
    assert webhook.heard["/all"] == [(title, "Critical density is measured in a") for title in titles]
    assert webhook.heard["/senior"] == webhook.heard["/all"][1:]


def test_a_forecast_that_comes_true_is_not_announced_as_cleared(webhook):
    rig = Rig()
    rig.foresee(2, warning=30.0, critical=30.0)
    rig.peaks["a"] = 4.5
    rig.run(3)
    assert rig.alerts("forecast", "density") == [("density", "a", "critical")]
    rig.control.report(None, "warning", "The end", "ana", rig.now)
    rig.collect()
    with closing(Notifier(Settings(notify=f"{webhook.url}/all"), "Hall")) as notifier:
        notifier.take(rig.entries)
        wait_for(lambda: ("Hall: warning", "ana reports: The end") in webhook.heard.get("/all", []))
    assert [title for title, _ in webhook.heard["/all"]] == ["Hall: critical", "Hall: critical", "Hall: warning"]


def test_a_failing_service_alerts_until_it_works_and_its_address_is_never_shown(serve, webhook):
    webhook.status = 500
    server = serve(VENUE, "--notify", f"{webhook.url}/s3cret", ready=False)
    server.http.post("/alerts", json={"message": "<b>Pushing</b>"}).raise_for_status()
    [alert] = wait_for(lambda: server.alerts("server"))
    assert (alert["level"], alert["message"]) == ("warning", "Notifications do not get through to --notify number 1")
    webhook.status = 200
    wait_for(lambda: not server.alerts("server"))
    wait_for(lambda: ("corridor: warning", "admin reports: <b>Pushing</b>") in webhook.heard["/s3cret"])
    assert "s3cret" not in server.log


def test_an_unknown_address_is_refused_without_being_quoted():
    with pytest.raises(InputError, match=r"^--escalate number 1 is no address") as error:
        Notifier(Settings(escalate="pigeon://s3cret"), "Hall")
    assert "s3cret" not in str(error.value)
