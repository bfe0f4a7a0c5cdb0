"""Saving the venue of a running server."""

import signal
from contextlib import closing

import pytest

from app.venue_source import NotSaved, Outdated, VenueSource
from tests.app.corridor import CRUSH, FEW, VENUE
from tests.app.in_process import crowdward
from tests.app.running import wait_for

BAR = {"id": "bar", "area": [[10, 0], [16, 0], [16, 6], [10, 6]]}
RELAY = {"protocol": "tasmota", "topic": "box", "relay_on": "open"}


def save(server, change):
    source = server.get("/venue/source")
    change(source["document"])
    return server.http.put("/venue/source", json={key: source[key] for key in ("version", "document")})


def test_a_save_keeps_tracks_alerts_and_holds_and_a_bad_or_unsafe_one_changes_nothing(serve, tmp_path):
    server = serve(VENUE.replace("zones:", "zones:  # from the risk assessment"))
    device, original = server.mqtt("device", "entry"), server.venue_file.read_text()

    def people():
        return server.get(f"/history/moment?time={server.get('/state')['time']}")["people"]

    def add(venue):
        venue["zones"].append(BAR)
        venue["gates"].append({"id": "relay", "line": [[8, 0], [8, 6]], "escape_route": False, "device": RELAY})
        venue["cameras"].insert(0, {"id": "new", "covers": BAR["area"]})

    with server.filming("top", lambda: CRUSH + FEW):
        held = server.http.put("/gates/entry", json={"state": "closed"}).json()
        alert = wait_for(lambda: server.alerts("density"))[0]
        server.http.post(f"/alerts/{alert['id']}/acknowledge").raise_for_status()
        before = wait_for(people)

        assert save(server, lambda venue: venue.pop("walkable")).status_code == 422
        assert save(server, lambda venue: venue["gates"].pop(0)).json()["rule"] == 4
        assert save(server, lambda venue: venue["cameras"][0].update(source="venue.yaml")).status_code == 422
        assert server.venue_file.read_text() == original
        assert server.get("/venue/source")["version"] == "1"

        saved = save(server, add).raise_for_status().json()
        assert saved == server.get("/venue/source") == server.get("/venue/versions/2")
        state = server.get("/state")
        assert state["venue"] == server.get("/venue")["version"]
        assert (state["people"], state["zones"]["door"]["status"]) == (len(CRUSH + FEW), "critical")
        assert {key: state["gates"]["entry"][key] for key in ("command", "order")}.items() <= held.items()
        wait_for(lambda: "bar" in server.get("/forecast")["zones"], "a forecast for the new zone")
        wait_for(lambda: people()["time"] > state["time"])
        assert people()["tracks"] == before["tracks"]
        assert [(each["id"], each["acknowledged"]["by"]) for each in server.alerts("density")] == [
            (alert["id"], "admin")
        ]

        relay, camera = server.mqtt("device", "relay"), server.mqtt("camera", "new")
        wait_for(
            lambda: relay.client.publish("stat/box/POWER", "ON") and server.get("/state")["gates"]["relay"]["reported"]
        )
        wait_for(
            lambda: (
                camera.publish("cameras/new/detections", {"people": []})
                or server.get("/state")["cameras"]["new"]["status"] == "live"
            )
        )
    assert {(each["id"], each["state"]) for each in device.heard("gates/entry/command")} == {
        (held["command"], "closed")
    }
    assert set(original.splitlines()) < set(server.venue_file.read_text().splitlines())
    entries = server.get("/journal?from=0&to=9999999999")
    assert [entry["by"] for entry in entries if entry["kind"] == "venue"] == [None, "admin"]
    assert not [entry for entry in entries if entry["kind"] == "alert" and entry["data"]["kind"] == "broker"]
    assert "Traceback" not in server.log
    assert crowdward("report", "--data", server.data, "--out", tmp_path / "report.html")[0] == 0


def test_a_save_does_not_bring_back_an_alarm_that_the_broker_has_retained(serve):
    server = serve(VENUE, ready=False)
    panel, device = server.mqtt("panel", subscribe="status"), server.mqtt("device", "entry")
    panel.publish("emergency", {"active": True}, retain=True)
    wait_for(lambda: server.get("/state")["panel"])
    panel.publish("emergency", {"active": False})
    wait_for(lambda: server.http.put("/emergency", json={"active": False}).is_success)
    save(server, lambda venue: venue["zones"].append(BAR)).raise_for_status()
    device.publish("gates/entry/state", {"state": "manual"})  # it comes after whatever the save made the broker send
    wait_for(lambda: server.get("/state")["gates"]["entry"]["reported"] == "manual")
    assert not server.get("/state")["emergency"]


def test_with_no_venue_it_waits_for_the_first_save_goes_live_and_finds_the_venue_again(serve):
    server = serve(None, ready=False)
    ready = server.http.get(f"{server.url}/readyz")
    assert (ready.status_code, ready.json()["checks"]) == (503, {"venue": False})
    assert server.http.get("/state").status_code == 503
    assert server.client().post(f"{server.url}/signin", json={"token": server.token("admin")}).is_success
    assert server.get("/venue/source") == {"version": None, "document": None, "in_force": False}

    venue = {"walkable": BAR["area"], "exits": [], "gates": [{"id": "door", "line": [[13, 0], [13, 6]]}]}
    assert server.http.put("/venue/source", json={"version": None, "document": venue}).status_code == 422
    assert not (server.folder / "venue.yaml").exists()
    venue["exits"] = [{"id": "out", "area": [[15, 0], [16, 0], [16, 6], [15, 6]]}]
    server.http.put("/venue/source", json={"version": None, "document": venue}).raise_for_status()
    assert server.http.put("/venue/source", json={"version": None, "document": venue}).status_code == 409
    server.wait_until_ready()
    device = server.mqtt("device", "door")
    server.http.put("/gates/door", json={"state": "open"}).raise_for_status()
    device.expect("gates/door/command", state="open")

    server.stop(signal.SIGKILL)
    assert server.start(ready=False).get("/state")["gates"]["door"]["order"]


def test_a_slip_in_the_files_name_starts_no_empty_server(tmp_path):
    (tmp_path / "hall.yaml").write_text(VENUE)
    code, _, error = crowdward("serve", tmp_path / "hal.yaml", "--data", tmp_path / "data")
    assert (code, "hal.yaml: No such file" in error) == (2, True)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "kept.yaml").write_text(VENUE)
    (tmp_path / "kept.yaml").chmod(0o640)
    (tmp_path / "venue.yaml").symlink_to("kept.yaml")
    with closing(VenueSource(tmp_path / "venue.yaml", tmp_path / "data")) as source:
        source.load()
        yield source


def test_an_edit_by_hand_is_noticed_kept_as_a_version_and_never_overwritten_unseen(source):
    version, document, _ = source.current()
    source.path.write_text(VENUE + "name: By hand\n")
    with pytest.raises(Outdated):
        source.save(document | {"name": "Ana's"}, version, "ana", lambda _, commit: commit())
    version, document, in_force = source.current()
    assert (document["name"], in_force) == ("By hand", False)

    def edited_meanwhile(_, commit):
        source.path.write_text(VENUE + "name: Again\n")
        commit()

    with pytest.raises(Outdated):
        source.save(document | {"name": "Ana's"}, version, "ana", edited_meanwhile)
    source.save(document | {"name": "Ana's"}, source.current()[0], "ana", lambda _, commit: commit())
    kept = [(each.by, source.earlier(each.version)[0].get("name")) for each in source.versions()]
    assert kept == [("ana", "Ana's"), (None, "Again"), (None, "By hand"), (None, None)]
    assert source.path.is_symlink()
    assert source.path.stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in source.path.parent.iterdir()) == ["data", "kept.yaml", "venue.yaml"]


def test_a_file_that_cannot_be_replaced_stays_in_force(source):
    def vanishing(_, commit):
        next(source.path.parent.glob(".*.tmp")).unlink()
        commit()

    version, document, _ = source.current()
    with pytest.raises(NotSaved, match="cannot be written"):
        source.save(document | {"name": "New"}, version, "ana", vanishing)
    assert source.current() == (version, document, True)
