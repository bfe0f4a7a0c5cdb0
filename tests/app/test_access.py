"""Every route, socket and topic against every role. A new route fails here until it has its line in the table."""

from unittest import mock

import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus

from app.access import Role
from app.mqtt.catalogue import topics_of
from app.web.application import application
from config.loading import load_venue
from tests.app.corridor import VENUE
from tests.app.in_process import crowdward
from tests.app.running import live, wait_for

HOLDERS = {  # "camera" and "device" are those that a path or a topic names
    "viewer": ("viewer", "viewer"),
    "operator": ("operator", "operator"),
    "admin": ("admin", "admin"),
    "camera": ("camera", "top"),
    "another camera": ("camera", "spare"),
    "device": ("device", "entry"),
    "another device": ("device", "fork"),
    "panel": ("panel", "panel"),
}
NOBODY, ADMINS = set(), {"admin"}
OPERATORS = {"operator", *ADMINS}
PEOPLE = {"viewer", *OPERATORS}
ANY_TOKEN = set(HOLDERS)
ANYONE = {None, *ANY_TOKEN}

ROUTES = {
    "GET /": ANYONE,
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "GET /metrics": ANYONE,
    "GET /signin": PEOPLE,
    "POST /signin": PEOPLE,
    "POST /signout": ANYONE,
    "GET /api/v1/openapi.json": ANY_TOKEN,
    "GET /api/v1/me": ANY_TOKEN,
    "WS /api/v1/live": PEOPLE,
    "GET /api/v1/venue": PEOPLE,
    "GET /api/v1/venue/source": ADMINS,
    "PUT /api/v1/venue/source": ADMINS,
    "GET /api/v1/venue/versions": ADMINS,
    "GET /api/v1/venue/versions/{version}": ADMINS,
    "GET /api/v1/state": PEOPLE,
    "GET /api/v1/forecast": PEOPLE,
    "GET /api/v1/accuracy": PEOPLE,
    "GET /api/v1/alerts": PEOPLE,
    "GET /api/v1/commands": PEOPLE,
    "GET /api/v1/timetable": PEOPLE,
    "GET /api/v1/readiness": PEOPLE,
    "GET /api/v1/history": PEOPLE,
    "GET /api/v1/history/moment": PEOPLE,
    "GET /api/v1/history/venue": PEOPLE,
    "GET /api/v1/history/zones": PEOPLE,
    "GET /api/v1/journal": PEOPLE,
    "GET /api/v1/report": PEOPLE,
    "GET /api/v1/report/tables.zip": PEOPLE,
    "GET /api/v1/report/tracks.csv": OPERATORS,
    "PUT /api/v1/gates/{name}": OPERATORS,
    "PUT /api/v1/signs/{name}": OPERATORS,
    "DELETE /api/v1/gates/{name}": OPERATORS,
    "DELETE /api/v1/signs/{name}": OPERATORS,
    "POST /api/v1/proposals/{number}/approve": OPERATORS,
    "POST /api/v1/proposals/{number}/reject": OPERATORS,
    "POST /api/v1/what-if": OPERATORS,
    "PUT /api/v1/pause": OPERATORS,
    "POST /api/v1/alerts": OPERATORS,
    "DELETE /api/v1/alerts/{number}": OPERATORS,
    "POST /api/v1/alerts/{number}/acknowledge": OPERATORS,
    "POST /api/v1/alerts/{number}/shelve": OPERATORS,
    "POST /api/v1/alerts/{number}/unshelve": OPERATORS,
    "PUT /api/v1/timetable/{name}": OPERATORS,
    "PUT /api/v1/emergency": OPERATORS,  # to reset it; the panel may only set it
    "POST /api/v1/holds": OPERATORS,
    "DELETE /api/v1/holds/{number}": ADMINS,
    "GET /api/v1/tokens": ADMINS,
    "POST /api/v1/tokens": ADMINS,
    "DELETE /api/v1/tokens": ADMINS,
    "POST /api/v1/editor/review": ADMINS,
    "POST /api/v1/editor/union": ADMINS,
    "POST /api/v1/editor/plans": ADMINS,
    "POST /api/v1/editor/drawings": ADMINS,
    "POST /api/v1/editor/videos": ADMINS,
    "GET /api/v1/editor/media": ADMINS,
    "GET /api/v1/editor/media/{name}": ADMINS,
    "DELETE /api/v1/editor/media/{name}": ADMINS,
    "POST /api/v1/editor/picture": ADMINS,
    "POST /api/v1/editor/pictures": ADMINS,
    "POST /api/v1/editor/lesson": ADMINS,
    "POST /api/v1/editor/trial": ADMINS,
    "POST /api/v1/cameras/{camera}/detections": {"camera", "admin"},
    "GET /api/v1/{kinds}/{name}/command": {"device"},
    "POST /api/v1/{kinds}/{name}/state": {"device"},
}
TOPICS = {  # who may publish, and who may receive
    "cameras/top/detections": ({"camera", "admin"}, ADMINS),
    "cameras/spare/detections": ({"another camera", "admin"}, ADMINS),
    "gates/entry/command": (NOBODY, {"device", *PEOPLE}),
    "gates/entry/state": ({"device"}, {"device", *PEOPLE}),
    "gates/escape/command": (NOBODY, PEOPLE),
    "gates/escape/state": (NOBODY, PEOPLE),
    "signs/fork/command": (NOBODY, {"another device", *PEOPLE}),
    "signs/fork/state": ({"another device"}, {"another device", *PEOPLE}),
    "emergency": ({"panel"}, PEOPLE),
    "alerts": (NOBODY, PEOPLE),
    "status": (NOBODY, ANY_TOKEN),
}


class Parameters(dict):
    def __missing__(self, key):
        return "1"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(VENUE)


@pytest.fixture(params=["server", "brokered"], ids=["embedded", "mosquitto"])
def either(request):
    return request.getfixturevalue(request.param)


def status(server, client, route, token):
    method, path = route.format_map(Parameters(camera="top", kinds="gates", name="entry")).split()
    if method == "WS":
        headers = {key: client.headers[key] for key in ("Authorization", "Cookie") if key in client.headers}
        try:
            with live(server, headers):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code
    if path == "/signin":
        client.cookies.clear()
        return client.request(method, server.url + path, params={"token": token}, json={"token": token}).status_code
    return client.request(method, server.url + path, json={"active": False}).status_code


def test_the_tables_leave_out_no_route_topic_or_role(server):
    served = {
        f"{method} {route.path_format.removesuffix('{path}')}"
        for route in iter_route_contexts(application(mock.MagicMock()).routes)
        for method in set(route.methods or ["GET" if route.path == "" else "WS"]) - {"HEAD"}
    }
    assert served == set(ROUTES)
    topics = topics_of(load_venue(server.venue_file))
    assert {*topics.inbound, *topics.outbound} == set(map(topics.full, TOPICS))
    assert {role for role, _ in HOLDERS.values()} == set(Role)


@pytest.mark.parametrize("holder", [None, *HOLDERS])
def test_each_route_admits_its_roles_and_no_others(server, holder):
    token = server.token(*HOLDERS[holder]) if holder else "unknown"
    client = server.client(*HOLDERS.get(holder, ()))
    for route, allowed in ROUTES.items():
        answer = status(server, client, route, token)
        refusal = None if holder in allowed else 401 if holder is None or "signin" in route else 403
        assert (answer if answer in (401, 403) else None) == refusal, route
        assert answer != 500, route
        client.cookies.clear()


@pytest.mark.parametrize("holder", sorted(PEOPLE))
def test_a_cookie_gives_the_rights_of_its_token(server, holder):
    client = server.client()
    client.post(f"{server.url}/signin", json={"token": server.token(holder)}).raise_for_status()
    client.headers["Cookie"] = "; ".join(map("=".join, client.cookies.items()))
    for route, allowed in ROUTES.items():
        if "/api/" in route:
            assert (status(server, client, route, "") in (401, 403)) == (holder not in allowed), route


def test_each_topic_admits_its_roles_and_no_others(either):
    clients = {holder: either.mqtt(*login) for holder, login in HOLDERS.items()}
    clients["admin"].wait_for_heartbeats(1)
    for path, state in {"/gates/entry": "open", "/gates/escape": "open", "/signs/fork": "normal"}.items():
        either.http.put(path, json={"state": state}).raise_for_status()
    either.http.post("/alerts", json={"message": "A test"}).raise_for_status()
    for holder, client in clients.items():
        for topic in TOPICS:
            client.publish(topic, {"sender": holder}, retain=True)
    clients["late camera"] = either.mqtt("camera", "top")  # for what is retained
    either.mqtt("viewer", will=("gates/entry/command", {"sender": "a will"})).client.socket().shutdown(2)
    clients["admin"].wait_for_heartbeats(2)
    for topic, (publishers, receivers) in TOPICS.items():
        assert {message["sender"] for message in clients["admin"].heard(topic) if "sender" in message} == publishers
        heard = {holder.removeprefix("late ") for holder, client in clients.items() if client.heard(topic)}
        assert heard == (NOBODY if topic == "gates/escape/state" else receivers), topic


def test_revoking_a_token_ends_its_mqtt_connection_and_no_other(either):
    leaver, stayer = either.mqtt("viewer", "leaver"), either.mqtt("viewer", "stayer")
    ended = []
    for client in (leaver, stayer):
        client.client.on_disconnect = lambda client, *_: ended.append(client)
    assert crowdward("token", "leaver", "--revoke", "--data", (either.mosquitto or either).data)[0] == 0
    if either.mosquitto:
        either.mosquitto.configure()
    wait_for(lambda: leaver.refusal == "Not authorized", "its connection to end, and the next to be refused")
    stayer.wait_for_heartbeats(1)
    assert set(ended) == {leaver.client}
    assert "dropped the connection" not in either.log
