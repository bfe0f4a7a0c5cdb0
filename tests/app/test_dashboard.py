"""The pages, in a real browser on a real server. Every test demands a clean console and no outside request."""

import csv
import re
import time
import zipfile
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from app.access import Access
from control.states import TTL
from tests.app.browsing import Visit
from tests.app.corridor import CRUSH, FEW, VENUE
from tests.app.running import wait_for

MARKUP = "<script>document.title = 'run'</script><img src=x>"
SIGN = "<b>fork & ?x=50%"
FORMULA = "=1+1"
COUNT_TONES = """() => {
  const start = OscillatorNode.prototype.start;
  window.tones = [];
  OscillatorNode.prototype.start = function (time) { tones.push(this.frequency.value); start.call(this, time); };
}"""
ODD_VENUE = (
    VENUE.replace("zones:", f'zones:\n  - {{id: "{FORMULA}", area: [[8, 0], [12, 0], [12, 6], [8, 6]]}}')
    .replace("id: door", f'id: "{MARKUP}"')
    .replace("id: fork", f'id: "{SIGN}"')
    + f'name: "{MARKUP}"\n'
)
PERSON, HATCH, RED = (242, 246, 252), (100, 98, 118), (250, 70, 85)
RIGHT_HALF = (0.5, 0, 1, 1)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(ODD_VENUE, "--rehearsal")


@pytest.fixture
def visit(browser):
    visits = []

    def open_page(server, role="operator", url=None, **size):
        with closing(Access(server.data)) as access:
            visits.append(Visit(browser, url or server.url + (access.link("ana", role) if role else "/"), **size))
        return visits[-1]

    yield open_page
    for each in visits:
        each.page.context.close()
        assert each.errors == []
        assert each.requests_elsewhere == []


def test_a_token_signs_in_a_wrong_one_is_explained_and_a_viewer_cannot_act(server, visit):
    user = visit(server, role=None)
    page = user.page
    page.get_by_label("Token").fill("wrong")
    user.press("Sign in")
    expect(page.locator("#sign-in-problem")).to_contain_text("token")
    page.get_by_label("Token").fill(server.token("viewer", "vic"))
    user.press("Sign in")
    expect(page.locator("#user")).to_have_text("vic · viewer")
    expect(page.locator("#title")).to_contain_text("Rehearsal")
    expect(page.locator("#timetable")).to_contain_text("train")
    expect(
        page.get_by_role("button", name=re.compile("Order|Shift|Emergency|Acknowledge|What if|Pause"))
    ).to_have_count(0)
    expect(page.get_by_role("link", name="Access")).to_have_count(0)
    user.press("vic · viewer")
    user.press("Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    user.forgive("401")


def test_unseen_floor_is_hatched_and_never_called_clear(server, visit):
    user = visit(server)
    expect(user.page.locator("#headline")).to_contain_text("unseen")
    expect(user.page.locator("#zones")).not_to_contain_text("clear")
    assert user.pixels("ground", HATCH, RIGHT_HALF) > 1000
    with server.filming("top", lambda: FEW), server.filming("spare", list):
        expect(user.page.locator("#headline")).to_contain_text("All zones clear")
        assert user.pixels("ground", HATCH, RIGHT_HALF) < 300  # the walls' soft edges
        assert user.pixels("dots", PERSON) > 0
        assert user.pixels("dots", PERSON, RIGHT_HALF) == 0


def test_an_order_is_confirmed_by_the_device_and_released(server, visit):
    user = visit(server)
    page = user.page
    with closing(server.mqtt("device", SIGN)) as device:
        user.press(f"Order {SIGN}")
        page.get_by_label("Route").check()
        page.get_by_label("Reason").fill(MARKUP)
        user.press("Send order")
        newest = page.locator("#commands li").first
        expect(newest).to_contain_text(f"{SIGN}: route to east")
        expect(newest).to_contain_text(MARKUP)
        command = device.expect(f"signs/{SIGN}/command", state="route", target="east")
        device.publish(f"signs/{SIGN}/state", {"command": command["id"], "state": "route"})
        expect(newest).to_contain_text("confirmed in")
        expect(page.locator("#devices")).to_contain_text("ordered by ana")
        user.press(f"Release {SIGN}")
        device.expect(f"signs/{SIGN}/command", state="normal")


def test_closing_an_escape_route_takes_an_override_and_then_heads_the_page(server, visit):
    user = visit(server)
    page = user.page
    user.press("Order escape")
    page.get_by_label("Closed").check()
    user.press("Send order")
    assert server.get("/state")["gates"]["escape"]["desired"] == "open"
    page.get_by_label("Override").check()
    page.get_by_label("Reason").fill("Broken glass")
    user.press("Send order")
    expect(page.locator("#headline")).to_contain_text("is an escape route, and is not open")
    user.press("Release escape")
    wait_for(lambda: server.get("/state")["gates"]["escape"]["desired"] == "open")


def test_an_event_can_be_shifted_on_a_tablet(server, visit):
    user = visit(server, width=768, height=1024)
    user.press("Shift train")
    user.page.get_by_label("Minutes later").fill("5")
    user.press("Shift")
    expect(user.page.locator("#timetable")).to_contain_text("5 min late")
    assert server.get("/timetable")[0]["shift"] == 300
    assert user.page.evaluate("document.documentElement.scrollWidth") <= 768


def test_a_crush_heads_the_page_and_markup_in_names_stays_text(server, visit):
    user = visit(server)
    page = user.page
    with server.filming("top", lambda: CRUSH):
        expect(page.locator("#headline .when")).to_contain_text("Critical now")
        expect(page.locator("#headline .where strong")).to_have_text(MARKUP)
        expect(page.locator("#zones h3").first).to_have_text(MARKUP)
        expect(page.locator("#alerts")).to_contain_text(MARKUP)
        expect(page.locator("#title h1")).to_have_text(MARKUP)
        expect(page.locator("#zones .band").first).to_be_attached()
        wait_for(lambda: user.pixels("ground", RED, RIGHT_HALF), "critical density on the plan")
        page.get_by_label("Seconds ahead").fill("30")
        expect(page.locator("#showing")).to_have_text("Forecast for 30 s from now")
    expect(page.locator("body script, img[src=x]")).to_have_count(0)
    assert MARKUP in page.title()


def test_the_emergency_needs_a_confirmation_and_a_refused_order_says_why(server, visit):
    user = visit(server)
    page = user.page
    user.press("Emergency")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert not server.get("/state")["emergency"]
    user.press("Emergency")
    user.press("Declare emergency")
    expect(page.locator("#banners")).to_contain_text("Emergency")
    expect(page.locator("#headline")).to_contain_text("Evacuating")

    user.press("Order escape")
    page.get_by_label("Closed").check()
    page.get_by_label("Override").check()
    page.get_by_label("Reason").fill("Broken glass")
    user.press("Send order")
    expect(page.locator("dialog")).to_contain_text("stays open during an emergency")
    user.press("Cancel")
    user.forgive("409")

    user.press("Reset emergency")
    page.locator("dialog").get_by_role("button", name="Reset emergency").click()
    expect(page.locator("#banners")).to_be_empty()


def test_alerts_sound_until_they_are_answered_by_keyboard_or_shelved(server, visit):
    user = visit(server)
    page = user.page
    for alert in server.get("/alerts"):
        if alert["level"] == "critical":
            server.http.post(f"/alerts/{alert['id']}/acknowledge")
    page.evaluate(COUNT_TONES)
    user.press("Raise an alert")
    page.get_by_label("What was seen").fill(MARKUP)
    page.get_by_label("It is critical").check()
    user.press("Raise alert")
    row = page.locator("#alerts li", has_text="ana reports")
    expect(row).to_contain_text(MARKUP)
    wait_for(lambda: page.evaluate("tones.filter((hertz) => hertz === 740).length") > 2, "the alarm to repeat")
    expect(row.get_by_role("button", name="Shelve")).to_have_count(0)
    page.keyboard.press("Alt+a")
    expect(row).to_contain_text("Acknowledged by ana")
    row.get_by_role("button", name="Close").click()
    expect(row).to_have_count(0)

    camera = page.locator("#alerts li", has_text="Camera spare")
    camera.get_by_role("button", name="Shelve").click()
    page.get_by_label("Minutes").fill("5")
    user.press("Shelve")
    expect(camera).to_contain_text("Shelved by ana")
    camera.get_by_role("button", name="Unshelve").click()
    expect(camera).to_contain_text("Unanswered")


def test_readiness_names_a_lost_camera_a_wrong_clock_and_muted_sound(server, visit):
    server.client("camera", "top").post("/cameras/top/detections", json={"time": time.time() - 3600, "people": []})
    user = visit(server, width=768, height=1024)
    page = user.page
    user.go_to("Readiness")
    expect(page.locator(".verdict")).to_contain_text("Not ready")
    expect(page.get_by_role("region", name="Clocks")).to_contain_text("60 min behind")
    expect(page.get_by_role("region", name="Cameras")).to_contain_text("silent")
    expect(page.get_by_role("region", name="Coverage")).to_contain_text(MARKUP)
    expect(page.get_by_role("region", name="Broker")).to_contain_text("connected")
    user.press("Sound on")
    expect(page.get_by_role("region", name="Sound")).to_contain_text("muted")
    assert user.barriers() == []


def test_markup_and_formulas_stay_text_in_the_replay_the_report_and_the_export(server, visit):
    user = visit(server)
    page = user.page
    alert = server.http.post("/alerts", json={"message": MARKUP, "zone": FORMULA}).json()
    server.http.delete(f"/alerts/{alert['id']}")
    wait_for(lambda: server.get("/history")["recorded"][1] > alert["time"])
    user.go_to("Replay")
    expect(page.locator("#zones")).to_contain_text(MARKUP)
    expect(page.locator("#journal")).to_contain_text(f"admin reports: {MARKUP}")
    expect(page.locator("body script, img[src=x]")).to_have_count(0)

    with page.expect_download() as download:
        user.press("Tables (CSV)")
    with zipfile.ZipFile(download.value.path()) as bundle:
        tables = [csv.reader(bundle.read(name).decode("utf-8-sig").splitlines()) for name in bundle.namelist()]
    cells = {cell for table in tables for row in table for cell in row}
    assert {MARKUP, f"'{FORMULA}"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]

    page.goto(server.url + page.get_by_role("link", name="Report").get_attribute("href"))
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator("header")).to_contain_text("IST")
    expect(page.get_by_role("cell", name=FORMULA, exact=True)).to_be_visible()
    expect(page.locator("script, img")).to_have_count(0)
    assert user.barriers() == []


def test_a_display_and_a_steward_confirm_like_hardware_and_fall_back_in_an_outage(serve, browser, visit):
    server = serve(ODD_VENUE, "--rehearsal", ready=False)
    user = visit(server, "admin")
    page = user.page
    user.go_to("Access")

    def connect(name, **size):
        user.press("Give access")
        page.get_by_label("Role").select_option("device")
        page.get_by_label("Name, or").fill(name)
        user.press("Issue")
        device = visit(server, url=page.get_by_label("Link for").input_value(), **size)
        user.press("Close")
        expect(device.page.locator("#device")).to_contain_text("Rehearsal")
        assert "#" not in device.page.url
        return device

    def status(kind, name):
        return server.get("/state")[kind][name]["status"]

    sign, steward = connect(SIGN, width=800, height=450), connect("entry", width=390, height=844)
    user.go_to("Live")
    server.http.put(f"/signs/{quote(SIGN)}", json={"state": "route", "target": "east", "text": MARKUP})
    expect(sign.page.locator("#device h1")).to_have_text(MARKUP)
    wait_for(lambda: server.get("/commands")[0]["confirmed"])

    server.http.put("/gates/entry", json={"state": "closed", "reason": MARKUP})
    expect(steward.page.locator(".order")).to_contain_text(f"Close the gateOnly for people going in{MARKUP}")
    steward.press("I cannot do it")
    wait_for(lambda: status("gates", "entry") == "fault")
    assert not server.get("/commands")[0]["confirmed"]
    assert sign.barriers() == steward.barriers() == []
    steward.press("Done")
    wait_for(lambda: status("gates", "entry") == "confirmed")

    server.stop()
    expect(page.locator("#banners")).to_contain_text("Data is stale")
    expect(page.locator("#headline")).to_contain_text("No live data")
    expect(steward.page.locator("#device")).to_contain_text("use your radio")
    expect(steward.page.locator(".order")).to_contain_text("The gate is closed")
    for device in (sign, steward):
        device.page.clock.set_system_time(time.time() + TTL)
    expect(sign.page.locator("#device")).to_have_class("sign normal")
    expect(steward.page.locator(".order")).to_contain_text("About 60 people a minute")

    server.start(ready=False)
    expect(page.locator("#banners")).to_be_empty()
    expect(sign.page.locator("#device")).to_have_class("sign route")
    wait_for(lambda: status("gates", "entry") == status("signs", SIGN) == "confirmed")
    for each in (user, sign, steward):
        each.forgive("net::ERR_", "WebSocket connection")


def test_an_open_page_follows_a_save_and_keeps_its_alerts(server, visit):
    page, source = visit(server).page, server.get("/venue/source")
    report = server.http.post("/alerts", json={"message": "A spill"}).json()
    expect(page.locator("#alerts")).to_contain_text("A spill")
    venue = source["document"] | {"name": "Renamed"}
    venue["zones"] = [*venue["zones"], {"id": "Terrace", "area": [[14, 0], [18, 0], [18, 6], [14, 6]]}]
    venue["gates"] = [*venue["gates"], {"id": "Rope", "line": [[13, 0], [13, 6]]}]
    for document, name in ((venue, "Renamed"), (source["document"], MARKUP)):
        edit = {"version": server.get("/venue/source")["version"], "document": document}
        server.http.put("/venue/source", json=edit).raise_for_status()
        expect(page.locator("#title")).to_contain_text(name)
        for place, text in (("#zones", "Terrace"), ("#devices", "Rope")):
            assert (text in page.locator(place).inner_text()) == (document is venue)
        expect(page.locator("#alerts")).to_contain_text("A spill")
    server.http.delete(f"/alerts/{report['id']}").raise_for_status()
