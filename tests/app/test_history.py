"""The archive, and the routes for the past, for tokens and for devices."""

import json
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import journal
from app.history.archive import PAGE, Archive, _unpack, pack
from app.history.retention import CONTEXT, DAY, Retention
from app.server.clock import Clock
from app.storage import open_database, venue_file
from config.settings import Settings
from control.controller import Entry
from detection.crowd import Crowd
from tests.app.corridor import FEW, VENUE
from tests.app.running import wait_for

FIRST_FORMAT = (
    "CREATE TABLE entries (number INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, id INTEGER,"
    " data TEXT NOT NULL); CREATE INDEX entries_by_id ON entries (id);"
    "CREATE TABLE memory (one INTEGER PRIMARY KEY CHECK (one = 1), data TEXT NOT NULL);"
    """INSERT INTO entries VALUES (1, 50, 'command', 7, '{"id": 7}')"""
)
METRES = st.floats(-1e8, 1e8)


def crowd(tracks, xy):
    xy = np.array(xy, float).reshape(-1, 2)
    return Crowd(1810321331.25, np.array(tracks, np.int64), xy, xy)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(st.integers(0, 10**12), st.tuples(METRES, METRES)))
def test_positions_come_back_to_the_centimetre(people):
    before = crowd(list(people), list(people.values()))
    after = _unpack(pack(before))
    assert (after.time, after.tracks.tolist()) == (before.time, list(people))
    assert np.abs(after.xy - before.xy).max(initial=0) < 0.0051


def test_a_journal_of_the_first_format_keeps_its_entries_and_takes_views(tmp_path):
    path = venue_file(tmp_path, "journal", "hall")
    open_database(path, [FIRST_FORMAT]).close()
    with closing(Archive(tmp_path, "hall")) as archive:
        archive.add("state", 60, b"[1]")
        assert [entry.data for entry in archive.entries(0, 100)] == [{"id": 7}]
        assert (archive.view("state", 59), archive.view("state", 61)) == (None, [1])
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(journal.MIGRATIONS),)


def test_old_positions_leave_the_disk_unless_they_are_on_hold(tmp_path):
    def on_disk(data):
        return any(data[:40] in file.read_bytes() for file in tmp_path.iterdir())

    def left_after_expiry():
        while archive.expire(before=2 * PAGE):
            pass
        return [time for time, _ in archive.views("crowd", 0, 1000)]

    noise = np.random.default_rng(1).bytes(200)  # which zlib stores as it is
    with closing(Archive(tmp_path, "hall")) as archive:
        archive.add("map", 1, noise)
        for second in range(2 * PAGE + 2):
            archive.add("crowd", second, pack(crowd([1], [2, 3])))
            archive.add("state", second, b"{}")
        held = archive.hold(10, 11, "ana", "Inquiry")
        assert on_disk(noise)
        assert left_after_expiry() == [10, 11, 2 * PAGE, 2 * PAGE + 1]
        assert not on_disk(noise)
        archive.lift(held.id)
        assert left_after_expiry() == [2 * PAGE, 2 * PAGE + 1]
        assert len(list(archive.views("state", 0, 1000))) == 2 * PAGE + 2


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(VENUE)


def test_a_past_moment_survives_a_restart_under_its_own_venue_and_its_positions_expire(server):
    def moment(at):
        return server.http.get("/history/moment", params={"time": at}).json()

    with server.filming("top", lambda: FEW):
        then = wait_for(lambda: (seen := moment(time.time())).get("people") and seen["people"]["count"] and seen)
    assert np.allclose(sorted(then["people"]["xy"]), FEW, atol=0.05)
    tracks = server.http.get("/report/tracks.csv", params={"from": then["time"] - 2, "to": then["time"]})
    assert tracks.text.splitlines()[-1].endswith((",3.000", ",2.000"))

    server.stop()
    server.venue_file.write_text(VENUE.replace("critical: 3", "critical: 5"))
    server.options = ("--keep-positions", "0")
    server.start(ready=False)
    wait_for(lambda: server.get("/history")["positions"] is None, "the positions to expire")
    assert moment(then["time"]) == then | {"people": None, "map": None}
    assert server.get(f"/history/venue?time={then['time']}")["zones"][0]["critical"] == 3
    wait_for(lambda: moment(time.time())["version"] == server.get("/venue")["version"] != then["version"])


def test_an_admin_issues_and_revokes_and_the_journal_names_them_but_no_secret(server):
    token = server.http.post("/tokens", json={"name": "bo", "role": "operator"}).json()["token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert server.client().get("/me", headers=headers).json() == {"name": "bo", "role": "operator"}
    assert [holder["tokens"] for holder in server.get("/tokens") if holder["name"] == "bo"] == [1]
    assert server.http.delete("/tokens", params={"name": "bo"}).status_code == 204
    assert server.client().get("/me", headers=headers).status_code == 401
    entries = wait_for(lambda: (got := server.get("/journal?from=0&to=1e10"))[-1]["kind"] == "revocation" and got)
    assert (entries[-1]["by"], entries[-1]["text"]) == ("admin", "Revoked the access of bo")
    assert token not in json.dumps(entries) + server.log


@pytest.mark.parametrize(
    ("role", "name", "request_line", "body", "status"),
    [
        ("admin", None, "POST /tokens", {"name": "typo", "role": "camera"}, 422),
        ("admin", None, "POST /tokens", {"name": "top", "role": "camera", "what": "link"}, 422),
        ("operator", None, "POST /holds", {"start": 2, "end": 1, "reason": "x"}, 422),
        ("admin", None, "DELETE /holds/99", None, 404),
        ("viewer", None, "GET /history/moment?time=5", None, 404),
        ("viewer", None, "GET /history/moment?time=nan", None, 422),
        ("viewer", None, "GET /journal?from=9&to=1", None, 422),
        ("viewer", None, "GET /report?from=1&to=9", None, 422),
        ("device", "escape", "POST /gates/entry/state", {"state": "open"}, 403),
        ("device", "escape", "GET /gates/entry/command", None, 403),
        ("device", "entry", "GET /signs/entry/command", None, 404),
        ("device", "entry", "POST /gates/entry/state", {"state": "route"}, 422),
    ],
)
def test_what_is_not_allowed_or_makes_no_sense_is_refused(server, role, name, request_line, body, status):
    assert server.client(role, name).request(*request_line.split(), json=body).status_code == status


def test_the_journal_is_trimmed_but_for_incidents_holds_and_what_stood_when_they_began(tmp_path):
    def alert(number, at, level, is_open=True):
        return Entry(at, "alert", {"id": number, "level": level, "open": is_open})

    now, settings = time.time(), Settings(data=tmp_path, keep_replay=1, keep_journal=10)
    ancient, held, calm, incident, recent = (now - days * DAY for days in (20, 15, 5, 3, 0.5))
    entries = [alert(1, ancient, "critical"), alert(1, ancient + 9, "critical", False), alert(2, held, "warning")]
    entries += [alert(3, calm, "warning"), alert(4, incident, "critical"), alert(4, incident + 50, "warning", False)]
    with closing(journal.Journal(tmp_path, "hall")) as written:
        written.start(now)
        written.write(entries, None)
    with closing(Archive(tmp_path, "hall")) as archive, closing(Retention(settings, "hall", Clock())) as retention:
        archive.hold(held - 1, held + 1, "ana", "Inquiry")
        archive.add("venue", ancient, b"1")
        archive.add("venue", ancient + 5, b"2")
        steps = (-3 * CONTEXT, -2 * CONTEXT, 0, CONTEXT, 2 * CONTEXT)
        for at in (start + step for start in (ancient, held, calm, incident, recent) for step in steps):
            archive.add("state", at, b"{}")
        retention.trim()
        kept = [held - 2 * CONTEXT, held, *(incident + step for step in steps[1:]), *(recent + step for step in steps)]
        assert [at for at, _ in archive.views("state", 0, now)] == kept
        assert [venue for _, venue in archive.views("venue", 0, now)] == [2]
        assert archive.entries(0, now - 1) == entries[2:]
