"""Whatever a parser is given, it refuses with an InputError or hands on something that the kernels can compute with."""

import json
from contextlib import suppress

import numpy as np
import pytest
import yaml
from hypothesis import given, note
from hypothesis import strategies as st
from pydantic import ValidationError

from app.devices.dialects import dialect_of
from app.devices.reference import Lease, ReferenceDevice
from app.mqtt.catalogue import topics_of
from app.server.intake import DeviceMessage, parse_message
from config.devices import Gate
from config.errors import InputError
from config.loading import load_venue
from config.scenario import load_scenario
from config.venue import MODELS, Venue
from control.states import SETTLED, UNSETTLED, Report, State
from detection.frame import parse_frame
from detection.people_file import read_people
from detection.scene import Scene
from detection.tracks_file import read_tracks
from prediction.forecaster import Forecaster
from prediction.scenario import controls_of, stage
from prediction.simulation import Simulation
from prediction.site import Site
from tests.app.furnished import SCENARIO, VENUE
from tests.control.rig import ENTRY, Rig
from tests.fuzzing import damaged, junk, payloads, spoilt, tries

SMALL_FLOOR, FEW = 2000, 2000  # m2 of the box, and people: more is sound, but takes too long to walk
PEOPLE = [{"id": "a", "x": 5, "y": 5}, {"id": 7, "x": 6.5, "y": 5}, {"x": 8, "y": 4}, {"box": [600, 300, 680, 500]}]
FRAME = {"time": 1_800_000_000.5, "status": "ok", "people": PEOPLE}
TRACKS = [["time", "id", "x", "y"], *([t / 2, f"p{x}", x + t / 2, 5] for t in range(3) for x in (4, 6))]
STARTERS = [["id", "x", "y", "target", "speed", "start"], ["a", 4, 5, "east", 1.2, 0], ["b", 6, 5, "bar", 1, 1]]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # numpy's word for an overflow or a new NaN


@pytest.fixture(scope="module")
def site():
    return Site(Venue.model_validate(VENUE))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("parsers") / "file"
    return lambda content: (path.write_bytes(content), path)[1]


def documents(sample):
    as_data = spoilt(sample).map(lambda data: json.dumps(data).replace("NaN", ".nan").replace("Infinity", ".inf"))
    return st.one_of(*[as_data.map(str.encode)] * 3, damaged(yaml.safe_dump(sample, default_flow_style=None).encode()))


@st.composite
def tables(draw, rows):
    rows = [list(row) for row in rows]
    for _ in range(draw(st.integers(1, 2))):
        rows[draw(st.integers(0, len(rows) - 1))][draw(st.integers(0, len(rows[0]) - 1))] = draw(junk)
    content = "".join(",".join(map(str, row)) + "\n" for row in rows).encode(errors="replace")
    note(content)
    return draw(st.just(content) | st.just(content) | damaged(content))


def forecasts_soundly(site, crowds):
    forecaster = Forecaster(site)
    for crowd in crowds:
        assert np.isfinite(crowd.xy).all() and not np.isinf(crowd.velocity).any()  # NaN: not known yet
        site.read(crowd)
        forecaster.observe(crowd)
    json.dumps(forecaster.forecast(forecaster.situation(), horizon=3, members=1).as_json(), allow_nan=False)


def walks_soundly(simulation, controls=None):
    simulation.advance(3, controls)
    assert np.isfinite(simulation.crowd().xy).all()


def seen(venue, camera, messages):
    scene = Scene(venue)
    for number, message in enumerate(messages):
        scene.accept(camera, parse_frame(message), now := 100 + number / 2)
        yield scene.crowd_at(now, now)


@tries(150)
@given(st.lists(payloads(FRAME), min_size=1, max_size=2))
def test_frames(site, messages):
    with suppress(InputError):
        sound = [json.dumps(FRAME | {"time": FRAME["time"] + shift}).encode() for shift in (-0.5, 1)]
        forecasts_soundly(site, seen(site.venue, "north", [sound[0], *messages, sound[1]]))


@tries(60)
@given(documents(VENUE))
def test_venues(file, content):
    with suppress(InputError):
        venue = load_venue(file(content))
        topics_of(venue)
        if venue.walkable.envelope.area < SMALL_FLOOR:
            frame, cameras = json.dumps({"people": PEOPLE[:3]}).encode(), venue.cameras[:1]
            for camera in cameras:
                forecasts_soundly(Site(venue), seen(venue, camera.id, [frame, frame]))


@tries(60)
@given(documents(SCENARIO), st.sampled_from(MODELS))
def test_scenarios(site, file, content, model):
    with suppress(InputError):
        scenario = load_scenario(file(content), site.venue)
        events = [*(scenario.timetable or ()), *(each.event for each in scenario.arrivals)]
        if sum(event.people or 0 for event in events) < FEW:
            walks_soundly(stage(Site(scenario.applied_to(site.venue)), scenario, 1, model), controls_of(scenario))


@tries(100)
@given(tables(TRACKS) | tables([[time, *rest] for time, _, *rest in TRACKS]))
def test_tracks_files(site, file, content):
    with suppress(InputError):
        forecasts_soundly(site, read_tracks(file(content), site.venue).crowds())


@tries(100)
@given(tables(STARTERS), st.sampled_from(MODELS))
def test_people_files(site, file, content, model):
    with suppress(InputError):
        people, simulation = read_people(file(content), site.venue), Simulation(site, 1, model)
        simulation.add(people.xy, people.targets, people.speeds, people.starts)
        walks_soundly(simulation)


@tries(100)
@given(payloads({"command": 1, "state": "metered", "rate": 1.5, "target": "east"}))
def test_devices_reports(payload):
    rig = Rig()
    rig.order(ENTRY, State("metered", 2.0))
    with suppress(InputError):
        rig.control.hear(ENTRY, parse_message(DeviceMessage, payload).report("gate"), rig.now)
    rig.tick()
    json.dumps([entry.data for entry in rig.entries], allow_nan=False, ensure_ascii=False).encode()
    assert (rig.control.leases[ENTRY].actual.rate or 0) < np.finfo(np.float32).max


@tries(100)
@given(
    st.sampled_from(["shelly", "tasmota"]),
    payloads({"id": 1, "result": {"output": True, "errors": ["overtemp"]}, "error": None}) | damaged(b"ON"),
)
def test_relays_replies(protocol, payload):
    device = {"protocol": protocol, "topic": "box", "relay_on": "open"}
    dialect = dialect_of(Gate.model_validate({"id": "a", "line": [[0, 0], [0, 1]], "device": device}))
    with suppress(InputError):
        assert (dialect.hear(payload, None) or Report(None, "open")).state in SETTLED["gate"] + UNSETTLED


@tries(100)
@given(payloads({"id": 5, "state": "metered", "rate": 1.2, "fallback": {"state": "closed"}, "ttl": 30}))
def test_commands_to_the_reference_device(payload):
    device = ReferenceDevice(State("open"))
    with suppress(ValidationError):
        device.obey(Lease.model_validate_json(payload), 0)
    json.dumps([device.report(1), device.report(100)], allow_nan=False)
