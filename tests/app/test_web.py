import json
import re
import socket
import subprocess
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.app.corridor import FEW, VENUE
from tests.app.running import CROWDWARD, PATIENCE, live, wait_for


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(VENUE, "--name", "control.venue.example")


def token(server, *arguments):
    command = [*CROWDWARD, "token", *arguments, "--data", server.data]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_health_and_metrics_need_no_token(server):
    client = server.client()
    assert client.get(f"{server.url}/healthz").is_success
    assert 'crowdward_ready{check="compiled"} 1.0' in client.get(f"{server.url}/metrics").text


def test_a_new_token_works_at_once_is_stored_hashed_and_ends_its_feed_when_revoked(server):
    [secret] = token(server, "Zoë", "--role", "viewer").splitlines()
    headers = {"Authorization": f"Bearer {secret}"}
    assert server.client().get("/me", headers=headers).json() == {"name": "Zoë", "role": "viewer"}
    assert not any(secret.encode() in file.read_bytes() for file in server.data.iterdir())
    with live(server, headers) as feed, pytest.raises(ConnectionClosed):
        token(server, "Zoë", "--revoke")
        wait_for(lambda: not feed.recv(PATIENCE))
    assert server.client().get("/me", headers=headers).status_code == 401


def test_the_printed_link_signs_in_once_and_its_cookie_serves_no_other_site(server):
    link, browser = re.search(r"Sign in: +(\S+)", server.log)[1], server.client()
    answer = browser.get(link)
    assert answer.status_code == 303
    assert {"HttpOnly", "SameSite=strict"} <= set(answer.headers["set-cookie"].split("; "))
    assert server.client().get(link).status_code == 401
    assert browser.get(link).status_code == 303
    cookie = {"Cookie": answer.headers["set-cookie"].partition(";")[0]}
    assert cookie["Cookie"].startswith(f"crowdward-{answer.url.port}=")  # so another port's sign-in leaves it alone
    for origin, status in ((server.url, 200), ("http://127.0.0.1:1", 403), ("null", 403)):
        assert browser.delete("/gates/entry", headers={"Origin": origin}).status_code == status
    with live(server, cookie, origin=server.url) as feed:
        assert feed.recv(PATIENCE)
    with pytest.raises(InvalidStatus, match="403"):
        live(server, cookie, origin="http://127.0.0.1:1")
    assert "default-src 'self'" in browser.get(f"{server.url}/").headers["content-security-policy"]
    browser.post(f"{server.url}/signout").raise_for_status()
    assert server.client().get("/me", headers=cookie).status_code == 401


def test_only_people_can_sign_in_or_watch_the_feed(server):
    camera = server.token("camera", "top")
    assert server.client().post(f"{server.url}/signin", json={"token": camera}).status_code == 401
    assert server.client().post(f"{server.url}/signin", json={"token": server.token("viewer")}).status_code == 204
    for headers, status in (({}, "401"), ({"Authorization": f"Bearer {camera}"}, "403")):
        with pytest.raises(InvalidStatus, match=status):
            live(server, headers)


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/cameras/top/detections", '{"people": [{"x": NaN, "y": 1}]}', 422, "x"),
        ("/cameras/none/detections", '{"people": []}', 404, "no camera"),
        ("/gates/entry", '{"state": "ajar"}', 422, "'open', 'closed' or 'metered'"),
        ("/gates/entry", '{"state": "metered", "rate": Infinity}', 422, "rate"),
        ("/gates/entry", '{"stat": "open"}', 422, 'did you mean "state"'),
        ("/gates/entry", '{"state": "open", "reason": "\\ud800"}', 422, "reason"),
        ("/gates/entry", '{"\\ud800": 1}', 422, "body"),
        ("/gates/entry", "{", 422, "JSON"),
        ("/gates/escape", '{"state": "closed"}', 409, "override"),
        ("/gates/none", '{"state": "open"}', 404, "no gate"),
        ("/signs/fork", '{"state": "route", "target": "moon"}', 422, "moon"),
        ("/emergency", '{"active": "no"}', 422, "active"),
        ("/timetable/train", '{"at": "2100-01-01T00:05:00"}', 422, "offset"),
        ("/timetable/train", "{}", 422, "either"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(server, path, body, status, words):
    answer = server.http.request("POST" if "cameras" in path else "PUT", path, content=body)
    assert answer.status_code == status
    assert words in answer.json()["detail"]


def test_a_name_that_another_site_has_pointed_here_is_refused_unless_it_comes_with_a_token(server):
    for host in ("evil.example", "127.0.0.1.evil.example:80", "["):
        assert server.client().get(f"{server.url}/metrics", headers={"Host": host}).status_code == 421
    for host in ("localhost:8000", "[::1]:8000", "192.0.2.7", "crowdward", "Control.Venue.Example.:443"):
        assert server.client().get(f"{server.url}/metrics", headers={"Host": host}).is_success
    assert server.http.get("/me", headers={"Host": "evil.example"}).is_success


def test_behind_a_proxy_the_cookie_is_secure_and_no_other_page_can_embed_the_api(server):
    proxied = {"Host": "control.venue.example", "X-Forwarded-Proto": "https"}
    answer = server.client().post(f"{server.url}/signin", json={"token": server.token("operator")}, headers=proxied)
    cookie, *flags = answer.headers["set-cookie"].split("; ")
    assert "Secure" in flags
    for more, status in (
        ({"Origin": "https://control.venue.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://control.venue.example"}, 403),
    ):
        headers = proxied | {"Cookie": cookie} | more
        assert server.client().delete("/gates/entry", headers=headers).status_code == status
    assert server.client().get("/state", headers={"Cookie": cookie, "Sec-Fetch-Site": "same-site"}).status_code == 403


def test_the_feed_carries_state_forecast_and_alerts_and_more_on_request(server):
    newest = {}

    def complete():
        message = json.loads(feed.recv(PATIENCE))
        newest[message["type"]] = message["data"]
        return len(newest) == 6 and newest["state"]["people"] == len(newest["map"]["paths"]) == 2

    with server.filming("top", lambda: FEW), live(server, query="?extra=commands,people,map") as feed:
        while not complete():
            pass
    assert newest["state"]["zones"]["door"] == {"status": "ok", "density": 0, "peak": 0, "own_peak": 0, "seen": 1}
    assert newest["people"]["xy"][0] == pytest.approx(FEW[0], abs=0.1)
    assert len(newest["forecast"]["lead"]) == len(newest["forecast"]["zones"]["door"]["peak"]) == 61
    assert "paths" not in newest["forecast"]


def test_a_viewer_who_reads_nothing_holds_nobody_up(server):
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", server.port))
        with live(server, query="?extra=map", sock=stalled, max_queue=1, close_timeout=0), live(server) as feed:
            assert len({feed.recv(PATIENCE) for _ in range(15)}) == 15


def test_a_shifted_event_reaches_the_forecast_and_forecasts_are_scored(server):
    def highest():
        return max(server.get("/forecast")["zones"]["door"]["peak"])

    with server.filming("top", lambda: FEW):
        wait_for(lambda: highest() < 1)
        event = server.http.put("/timetable/train", json={"at": time.time() + 5}).json()
        assert event["at"] == pytest.approx(event["planned"] + event["shift"])
        assert server.get("/timetable") == [event]
        wait_for(lambda: highest() > 2.5, "the train in the forecast")
        server.http.put("/timetable/train", json={"shift": 0}).raise_for_status()
        before = server.get("/accuracy")
        wait_for(lambda: server.get("/accuracy") != before, "a newer score")


def test_nothing_above_made_the_server_fail(server):
    assert "Traceback" not in server.log
    assert server.token("admin") not in server.log
