"""schemathesis against the real server: no request makes it fail, and each answer is as the description says."""

import json
import re
import socket
import time
from unittest import mock

import pytest
import schemathesis
import yaml
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.web.application import application
from tests.app.furnished import SCENARIO, VENUE
from tests.app.running import PATIENCE
from tests.fuzzing import spoilt, tries

CHECKS = [status_code_conformance, content_type_conformance, response_schema_conformance]
APART = re.compile(r"/report|/editor/(plans|drawings|picture|trial)")  # each request may start a process
REAL = {"gates": "entry", "signs": "fork", "timetable": "doors", "{kinds}": "entry", "cameras": "north"}
SOUND = {  # bodies that name what the venue has, and so get past the first checks
    "PUT /api/v1/gates/{name}": {"state": "metered", "rate": 1.5, "reason": "x", "override": False},
    "PUT /api/v1/signs/{name}": {"state": "route", "target": "fire", "text": "x"},
    "PUT /api/v1/timetable/{name}": {"shift": 30},
    "POST /api/v1/what-if": {"changes": [{"kind": "gate", "device": "entry", "state": "metered", "rate": 1}]},
    "POST /api/v1/alerts": {"message": "x", "zone": "gap", "level": "warning"},
    "POST /api/v1/holds": {"start": 5, "end": 2e9, "reason": "x"},
    "POST /api/v1/{kinds}/{name}/state": {"command": 1, "state": "metered", "rate": 1},
    "PUT /api/v1/venue/source": {"document": VENUE},
    "POST /api/v1/editor/review": {"document": VENUE},
    "POST /api/v1/editor/union": {"shapes": [VENUE["walkable"], *VENUE["obstacles"]]},
    "POST /api/v1/editor/trial": {"document": VENUE, "scenario": SCENARIO},
}
DESCRIPTION = application(mock.MagicMock()).openapi()
ROUTES = [f"{method.upper()} {path}" for path, methods in DESCRIPTION["paths"].items() for method in methods]


@pytest.fixture(scope="module")
def server(serve_for_module):
    with mock.patch.dict("os.environ", HF_HUB_OFFLINE="1"):
        server = serve_for_module(yaml.safe_dump(VENUE))
    server.schema = schemathesis.openapi.from_dict(server.get("/openapi.json"))
    server.schema.config.generation.update(with_security_parameters=False)  # test_access.py tries the tokens
    with socket.socket() as closed:  # bound, so that it is nobody else's, and refusing every connection
        closed.bind(("127.0.0.1", 0))
        server.nowhere = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        yield server


def harmless(value, nowhere):
    """With no address but the test's own, and no model to be fetched."""
    if isinstance(value, dict):
        is_onnx = any(str(each).lower() == "onnx" for each in value.values())
        return {} if is_onnx else {key: harmless(each, nowhere) for key, each in value.items()}
    if isinstance(value, list):
        return [harmless(each, nowhere) for each in value]
    return nowhere if isinstance(value, str) and "://" in value else value


def ask(server, route, data):
    method, path = route.split()
    operation, modes = server.schema[path][method], list(GenerationMode)
    if not (operation.body or operation.query or operation.path_parameters):
        modes = [GenerationMode.POSITIVE]
    case = data.draw(operation.as_strategy(generation_mode=data.draw(st.sampled_from(modes))))
    if case.path_parameters and data.draw(st.integers(0, 4)):
        alerts = [alert["id"] for alert in server.get("/alerts")] or [1]
        real = dict.fromkeys(["name", "camera"], REAL.get(path.split("/")[3], "x"))
        real |= {"kinds": "gates", "number": data.draw(st.integers(0, 9).map(lambda n: alerts[n % len(alerts)]))}
        case.path_parameters = {key: real.get(key, value) for key, value in case.path_parameters.items()}
    if case.query and data.draw(st.booleans()):
        now = {"time": time.time(), "from": time.time() - 60, "to": time.time()}
        case.query = {key: now.get(key, value) for key, value in case.query.items()}
    token = server.token("device", "entry") if "kinds" in path else server.token("admin", "not to be revoked")
    headers = {"Authorization": f"Bearer {token}"}
    if route in SOUND and data.draw(st.booleans()):
        body = harmless(data.draw(spoilt(SOUND[route])), server.nowhere)
        if path.endswith("source") and isinstance(body, dict):
            body["version"] = server.get("/venue/source")["version"]
        case.body, case.media_type = json.dumps(body).encode(), "application/json"
    elif isinstance(case.body, bytes):
        case.body = case.body.replace(b"://", b"")
    else:
        case.body = harmless(case.body, server.nowhere)
    response = case.call(server.url, headers=headers, timeout=4 * PATIENCE, allow_redirects=False)
    assert response.status_code < 500 or response.status_code == 503, server.log[-2500:]
    assert response.status_code != 401 or "signin" in path
    case.validate_response(response, checks=CHECKS)


@pytest.mark.parametrize("route", sorted(ROUTES, key=lambda route: "PUT /api/v1/venue" in route))
def test_any_request_gets_an_answer_that_is_described(server, route):
    @tries(1 if APART.search(route) else 20 if route in SOUND else 6)
    @given(st.data())
    def each(data):
        ask(server, route, data)

    each()
    server.http.put("/emergency", json={"active": False})
    for device in ("gates/entry", "signs/fork"):
        server.http.delete(f"/{device}")


def test_the_server_is_none_the_worse_for_it(server):
    server.wait_until_ready()
    assert "Traceback" not in server.log, server.log[server.log.find("Traceback") :][:4000]
