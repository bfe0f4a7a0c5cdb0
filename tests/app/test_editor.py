"""The venue editor, in a real browser on a real server. Every test demands a clean console and no outside request."""

import io
import math
import re
from contextlib import closing
from datetime import datetime
from pathlib import Path

import ezdxf
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.access import Access
from config.loading import load_venue
from detection.counting.lesson import Lesson
from tests.app.editing import Editing, place
from tests.app.running import COMPILING, free_port, wait_for
from tests.detection.scenes import SIZE, Lens, box

RED = (255, 99, 113)
MARKUP = "<img src=x>"
VENUE = """\
# The hall, as surveyed
Walkable: POLYGON ((0 0, 25 0, 25 12.5, 0 12.5, 0 0), (8 8, 9 8, 9 9, 8 9, 8 8))
Exits:
  - {ID: east, area: [[24, 4], [25, 4], [25, 8], [24, 8]]}  # to the street
entrances:
  - {id: west, area: [[0, 4], [1, 4], [1, 8], [0, 8]]}
gates:
  - id: turnstile
    line: LINESTRING (14 0, 14 12.5)
    device: {protocol: shelly, topic: relay-7, relay_on: closed}
signs:
  - {id: way, area: [[16, 1], [20, 1], [20, 3], [16, 3]], routes: [east]}
cameras:
  - id: top
    source: rtsp://ana:s3cret@127.0.0.1:PORT/top
    edge: true
    calibration: PAIRS
    masks: [[[0, 0], [40, 0], [40, 10], [0, 10]]]
timetable:
  - {id: doors, at: 2027-05-01T19:00:00+02:00, entrance: west, people: 50, to: east}
crowd: {free_speed: 1.2}
"""
SHOWN = (-2, -2, 27, 14.5)  # the floor, and the room that is left round it


@pytest.fixture(scope="module")
def server(serve_for_module):
    pairs = str(Lens(40).camera()["calibration"])
    return serve_for_module(VENUE.replace("PAIRS", pairs).replace("PORT", str(free_port())), ready=False)


@pytest.fixture
def sign_in(browser):
    visits = []

    def open_page(server):
        with closing(Access(server.data)) as access:
            visits.append(Editing(browser, server.url + access.link("ana", "admin"), 1600, 900))
        return visits[-1]

    yield open_page
    for each in visits:
        each.page.context.close()
        assert each.errors == []
        assert [url for url in each.requests_elsewhere if not url.startswith("data:")] == []


@pytest.fixture
def user(server, sign_in):
    user = sign_in(server)
    user.go_to("Venue")
    user.bounds = SHOWN
    expect(user.problems).to_contain_text("None.")
    user.forgive("503")  # the control room's, while the server starts
    return user


def test_from_a_plan_and_a_video_to_a_live_venue_without_touching_a_file(serve, sign_in, tmp_path):
    server, there = serve(None, ready=False), place(tmp_path)
    user = sign_in(server)
    page, user.bounds = user.page, there.bounds
    expect(user.guide).to_contain_text("Start from a plan")
    user.forgive("503")

    user.upload("Load a plan", "../plan.png", there.plan())
    expect(page.locator("#plan-bar")).to_contain_text("Click one end")
    user.look()
    ends = there.floor[0], max(there.floor, key=lambda corner: math.dist(corner, there.floor[0]))
    user.click(*ends)
    user.type("Distance in metres", 2 * math.dist(*ends))  # a slip

    user.press("Next: Floor")
    user.click(*there.floor[:3])
    page.reload()  # in the middle of a shape
    expect(user.guide).to_contain_text("Trace the floor")
    wait_for(lambda: user.pixels("backdrop", (0, 0, 0)) > 5000, "the plan's walls")
    user.click(*there.floor[3:], there.floor[0])
    expect(user.problems).to_contain_text("needs at least one exit")
    user.look()

    user.step("Plan")
    user.press("Set the scale again")
    user.click(*ends)
    user.type("Distance in metres", math.dist(*ends))

    user.step("Ways")
    user.click(*there.exit, there.exit[0])
    user.press("Next: Zones and gates")
    user.drag(there.zone[0], there.zone[2])
    user.type("Name", "middle")
    user.type("Critical, people/m²", 3.5)
    user.press("Draw gate")
    user.click(*there.gate)
    page.get_by_label("Moves without approval").check()
    user.look()

    user.press("Next: Cameras")
    user.press("Add a camera")
    user.upload("Upload a video", "clip.avi", there.video.read_bytes())
    expect(page.locator("#picture")).to_be_visible()
    for pixel, floor in there.pairs:
        user.click_picture(pixel, there.size)
        user.click(floor)
    expect(user.guide).to_contain_text(re.compile(r"Calibrated to 0\.0\d m"))
    wait_for(lambda: user.pixels("picture", (63, 216, 255)) > 300, "the view's outline on the picture")
    user.look()

    user.press("Next: Coverage")
    expect(user.guide.get_by_role("row", name="middle")).to_contain_text("100%")
    expect(user.guide.get_by_role("row", name="Blind")).to_contain_text(re.compile(r"[1-9]\d%"))
    user.look()

    user.press("Next: Trial")
    user.type("People", 40)
    user.press("Run the trial")
    expect(user.guide).to_contain_text("All 40 people have left", timeout=COMPILING * 1000)
    page.get_by_label("Moment").fill("2")
    wait_for(lambda: user.pixels("dots", (16, 24, 38)) > 100, "the trial crowd")
    user.look()

    user.press("Next: Timetable")
    user.press("Next: Go live")
    user.type("The venue's name", "Crossing")
    user.save("Save and start")
    expect(user.guide).to_contain_text("This venue is in force")
    user.look()

    def is_counting():
        state = server.http.get("/state").json()
        return state.get("people", 0) >= there.crowd and state["zones"]["middle"]["density"] and state

    state, venue = wait_for(is_counting, "people in the zone", COMPILING), server.get("/venue")
    assert state["people"] <= there.crowd + 3
    assert state["cameras"]["camera-1"]["status"] == "live"
    assert (venue["zones"][0]["critical"], venue["gates"][0]["automatic"]) == (3.5, True)
    assert np.array(venue["walkable"][0][0][: len(there.floor)]) + there.bounds[:2] == pytest.approx(
        np.array(there.floor), abs=0.2
    )
    page.get_by_role("link", name="Open the control room").click()
    expect(page.locator("#title")).to_contain_text("Crossing")
    expect(page.locator("#devices")).to_contain_text("gate-1")


def test_a_save_changes_only_what_was_edited_and_an_earlier_version_comes_back(server, user):
    page, before = user.page, server.venue_file.read_text()
    user.click((24.5, 6))
    user.type("Name", MARKUP)
    user.step("Floor")
    user.press("Draw stairs")
    user.drag((2, 1), (6, 3))
    page.get_by_label("Kind").select_option("Escalator")
    expect(user.problems).to_contain_text("needs “Runs”")
    page.get_by_label(re.compile("^Runs")).select_option("Up")
    user.drag((6, 2), (2, 2))  # its top
    page.reload()
    expect(page.locator("#plan-foot")).to_contain_text("unsaved work from before")
    user.click((4, 1.5))
    user.look()
    user.save()

    text, venue = server.venue_file.read_text(), load_venue(server.venue_file)
    kept = [line for line in before.splitlines() if "east" not in line]
    assert [line for line in text.splitlines() if line in kept] == kept
    assert "# to the street" in text
    assert (venue.exits[0].id, venue.signs[0].routes, venue.timetable[0].to) == (MARKUP, (MARKUP,), (MARKUP,))
    assert (venue.stairs[0].runs, venue.stairs[0].ascent.tolist()) == ("up", pytest.approx([-4, 0], abs=0.1))
    assert server.get("/venue")["exits"][0]["id"] == MARKUP

    user.step("Go live")
    page.get_by_role("button", name="Go back").first.click()
    expect(page.locator("#plan-foot")).to_contain_text("Not saved yet")
    source = server.get("/venue/source")
    meanwhile = {"version": source["version"], "document": source["document"] | {"name": "Theirs"}}
    server.http.put("/venue/source", json=meanwhile).raise_for_status()
    user.save("Replace it")
    venue = server.get("/venue")
    assert (venue["exits"][0]["id"], venue["stairs"], venue["name"]) == ("east", [], "venue")


def test_events_hardware_senders_and_masks_are_set_in_forms(serve, sign_in):
    pairs = str(Lens(40).camera()["calibration"])
    server = serve(VENUE.replace("PAIRS", pairs).replace("PORT", str(free_port())), ready=False)
    user = sign_in(server)
    page, user.bounds = user.page, SHOWN
    user.go_to("Venue")

    user.step("Timetable")
    expect(page.get_by_label("Starts")).to_have_value("2027-05-01T22:30")  # the browser is in India
    user.press("Add an event")
    expect(user.problems).to_contain_text("event event-1 needs “Starts”")
    user.type("Starts", "2027-05-02T01:15")
    user.type("Lasts, minutes", 2.5)
    user.type("People", 300)
    page.get_by_label("east").check()
    user.look()

    user.step("Zones and gates")
    user.press("turnstile")
    expect(page.get_by_label("Its topic")).to_have_value("relay-7")
    page.get_by_label("Worked by").select_option("Another MQTT device")
    user.type("Topic of its reports", "relay-7/state")
    expect(user.problems).to_contain_text('needs a payload for "open"')
    user.type("Message for open", "OPEN")
    user.type("Message for closed", '{"Shut": "$ttl"}')
    user.type("Its words for moving", "opening, closing")
    user.look()
    user.press("way")
    page.get_by_label("Worked by").select_option("A Tasmota relay")
    expect(user.problems).to_contain_text("Sign way needs “Its topic”")
    user.type("Its topic", "arrow")
    user.type("Relay number", 2)

    user.step("Cameras")
    user.press("top")
    Image.new("RGB", SIZE, "white").save(snapshot := io.BytesIO(), "PNG")
    expect(user.guide).to_contain_text("the stream gives no picture")
    user.upload("Use a snapshot", "top.png", snapshot.getvalue())
    user.press("Draw a mask")
    user.drag_picture((100, 50), (200, -20), SIZE)
    wait_for(lambda: user.pixels("picture", (76, 82, 92)) > 1000, "the mask on the picture")
    user.press("Remove mask 1")
    user.look()
    user.press("Add a camera")
    page.get_by_label("It sends as").select_option("Xovis")
    user.type("Its origin's y, metres", 6)
    user.press("Draw what it sees")
    user.drag((16, 4), (22, 10))
    user.look()
    user.save()

    venue = load_venue(server.venue_file)
    gate, sign, event, (top, sensor) = venue.gates[0].device, venue.signs[0].device, venue.timetable[1], venue.cameras
    assert event.at == datetime.fromisoformat("2027-05-02T01:15+05:30").timestamp()
    assert (event.over, event.entrance, event.people, event.to) == (150, "west", 300, ("east",))
    assert "at: 2027-05-01T19:00:00+02:00" in server.venue_file.read_text()
    assert (gate.payloads, gate.relay_on) == ({"open": "OPEN", "closed": {"Shut": "$ttl"}}, None)
    assert gate.states == {"opening": "moving", "closing": "moving"}
    assert (sign.protocol, sign.topic, sign.channel) == ("tasmota", "arrow", 2)
    assert [mask.bounds for mask in top.masks] == [pytest.approx((100, 0, 200, 50), abs=1)]
    assert (sensor.sender.format, sensor.sender.origin) == ("xovis", (0, 6))

    user.step("Zones and gates")
    user.press("way")
    page.get_by_label("Worked by").select_option("")
    user.save()
    assert load_venue(server.venue_file).signs[0].device is None
    user.forgive("422", "503")


def test_shapes_snap_show_their_problems_in_place_and_can_be_undone(user):
    page = user.page

    def draft():
        return page.evaluate("JSON.parse(sessionStorage['venue-draft']).work.document")

    user.drag((18, 2), (18, 6))  # a stray drag, over a sign that is not selected
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    user.press("Fit the plan")
    user.step("Zones and gates")
    user.drag((9.05, 9.05), (13.95, 12.45))
    assert [draft()["zones"][0]["area"][corner] for corner in (0, 2)] == [[9, 9], [14, 12.5]]

    user.drag((9, 9), (12, 14))
    expect(user.problems).to_contain_text("Zone zone-1 crosses itself")
    wait_for(lambda: user.pixels("drawing", RED, (0.3, 0, 0.6, 0.4)) > 300, "the problem's mark")
    assert user.pixels("drawing", RED, (0, 0.5, 1, 1)) == 0
    user.look()
    user.press("Save")
    user.press("Save and apply")
    expect(page.get_by_role("dialog")).to_contain_text("Mend its problems first")
    user.press("Cancel")
    page.keyboard.press("Control+z")
    expect(user.problems).to_contain_text("None.")
    page.keyboard.press("Control+Shift+z")
    expect(user.problems).to_contain_text("crosses itself")
    page.keyboard.press("Delete")  # the corner
    assert draft()["zones"][0]["area"] == [[14, 9], [14, 12.5], [9, 12.5]]

    user.step("Floor")
    user.press("Draw floor")
    user.drag((0, 0), (5, -1.5))
    expect(user.guide).to_contain_text(re.compile(r"31[89]\.\d m²"))  # with the pillar still left out


def test_a_drawing_is_imported_with_other_roles_for_its_layers(user):
    drawing = ezdxf.new(units=4)
    for layer, shape in {"Mauer": box(0, 0, 30_000, 15_000), "Ausgang": box(29_000, 0, 30_000, 2000)}.items():
        drawing.modelspace().add_lwpolyline(shape, close=True, dxfattribs={"layer": layer})
    drawing.write(text := io.StringIO())
    user.upload("Import a DXF drawing", "hall.dxf", text.getvalue().encode())
    user.press("Import")
    user.page.get_by_label("Ausgang").select_option("Exits")
    user.press("Import")
    expect(user.problems).to_contain_text('Sign way “It can point to” names "east"')
    user.look()
    user.press("Close")
    user.problems.get_by_role("button", name="In the timetable, event doors").click()  # whose exit is gone
    user.press("Delete event")
    expect(user.problems).not_to_contain_text("timetable")
    user.step("Coverage")
    expect(user.guide.get_by_role("row", name="Blind")).to_contain_text("350")


def test_counted_pictures_teach_a_camera_whose_password_never_shows(server, user, tmp_path):
    page, counts = user.page, [0, 0, 0, 2, 10, 20, 30, 40, 50, 60]
    spots = np.random.default_rng(0).uniform(2, 10, (len(counts), 60, 2))
    video = Lens(40).film(tmp_path / "clip.avi", [xy[:count] for xy, count in zip(spots, counts, strict=True)])
    user.step("Cameras")
    user.press("top")
    expect(user.guide).to_contain_text("the stream gives no picture")
    user.upload("Upload a recording", "saturday.avi", video.read_bytes())
    for number, count in enumerate(counts, 1):
        expect(user.guide).to_contain_text(f"picture {number} of 10")
        if count == 2:
            for head in [(100, 100), (200, 100), (300, 100), (200, 100)]:
                user.click_picture(head, SIZE)
            expect(page.locator("#count")).to_have_value("2")
            user.look()
            user.press("Next picture")
        else:
            page.keyboard.type(f"{count}\n")
    user.press("Teach it")
    expect(user.guide).to_contain_text("Taught on 10 pictures of up to 60 people")
    user.save()
    camera = load_venue(server.venue_file).cameras[0]
    assert (camera.detector.kind, "s3cret" in camera.source) == ("count", True)
    assert Lesson.load(Path(camera.detector.model)).most_people == 60

    user.step("Go live")
    page.get_by_role("button", name="Delete Video").click()
    user.press("Delete it")
    expect(user.guide.get_by_role("row", name="Video")).to_have_count(0)
    assert list(Path(camera.detector.model).parent.iterdir()) == [Path(camera.detector.model)]

    user.step("Cameras")
    user.press("top")
    user.press("Change its address")
    user.type("Address", camera.source.replace("s3cret", "n3w"))
    expect(page.locator("#plan-foot")).to_contain_text("Not saved yet")
    assert not re.search("s3cret|n3w", page.content() + page.evaluate("JSON.stringify(localStorage)") + server.log)
    user.forgive("422")
