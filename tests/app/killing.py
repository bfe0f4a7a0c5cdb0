"""Operators at work on a server that is killed at random moments, and what must be there after each restart."""

import itertools
import random
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress

import httpx

from tests.app.running import wait_for

LONGEST_WORK, LONGEST_START = 1.5, 3.0  # s before a kill
EARLY = 0.25  # the share of kills that are followed by another, during the next start


def kill_at_random(server, kills, seed):
    """Returns how many acts were acknowledged. The server is a running one on the corridor."""
    rng, numbers, acknowledged = random.Random(seed), itertools.count(1), []
    server.http.put("/gates/entry", json={"state": "closed"}).raise_for_status()
    gate = server.mqtt("device", "entry")
    for _ in range(kills):
        possible, before = [standing(server)], len(acknowledged)
        acts = _acts(random.Random(rng.random()), numbers, possible)
        working = threading.Thread(target=_work, args=(server, acts, possible, acknowledged))
        working.start()
        wait_for(lambda: len(acknowledged) > before)  # noqa: B023
        time.sleep(rng.uniform(0, LONGEST_WORK))
        server.stop(signal.SIGKILL)
        working.join()
        if rng.random() < EARLY:
            with subprocess.Popen(server.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as starting:
                time.sleep(rng.uniform(0, LONGEST_START))
                starting.kill()
        server.start(ready=False)
        assert standing(server) in possible
        gate.expect("gates/entry/command", id=server.get("/state")["gates"]["entry"]["command"])
        with closing(sqlite3.connect(server.data / "journal-corridor.sqlite")) as journal:
            assert journal.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert {by for (by,) in journal.execute("SELECT data ->> 'by' FROM entries")} >= set(acknowledged)
    commands = gate.heard("gates/entry/command")
    assert "open" not in {state for command in commands for state in (command["state"], command["fallback"]["state"])}
    assert [command["id"] for command in commands] == sorted(command["id"] for command in commands)
    return len(acknowledged)


def standing(server):
    state = server.get("/state")
    entry = state["gates"]["entry"]
    return {
        "gate": (entry["desired"], entry["rate"]),
        "emergency": state["emergency"],
        "paused": state["paused"],
        "shift": server.get("/timetable")[0]["shift"],
        "name": server.get("/venue")["name"],
    }


def _acts(rng, numbers, possible):
    """Each is made by someone of its own, by whose name the journal must have it."""
    for number in numbers:
        now = possible[0]
        rate, emergency, paused = 1 + number / 1e4, not now["emergency"], not now["paused"]
        acts = [
            ("/gates/entry", {"state": "metered", "rate": rate}, {"gate": ("metered", rate)}),
            ("/timetable/train", {"shift": number}, {"shift": number}),
            ("/pause", {"active": paused}, {"paused": paused}),
            (
                "/emergency",
                {"active": emergency},
                {"emergency": emergency} | ({"gate": ("closed", None)} if emergency else {}),
            ),
            ("/venue/source", {"name": f"Hall {number}"}, {"name": f"Hall {number}"}),
        ]
        path, body, change = rng.choice(acts[:-1] if now["emergency"] else acts)
        yield f"operator {number}", path, body, now | change


def _work(server, acts, possible, acknowledged):
    """`possible` is how things stood at the last answer, and how they stand if the act under way has got through."""
    with suppress(httpx.TransportError):
        for name, path, body, after in acts:
            if path == "/venue/source":
                source = server.get(path)
                body = {"version": source["version"], "document": source["document"] | body}
            headers = {"Authorization": f"Bearer {server.token('admin', name)}"}
            possible.append(after)
            server.http.put(path, json=body, headers=headers).raise_for_status()
            del possible[0]
            acknowledged.append(name)
