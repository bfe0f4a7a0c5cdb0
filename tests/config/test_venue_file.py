"""The venue file: what it takes, and that each error names the file, the line and the item."""

import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from config.errors import InputError
from config.loading import load_venue
from config.venue import Venue

MANUAL = (Path(__file__).parents[2] / "docs" / "venue.md").read_text()
EXAMPLE = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
LEAST = "walkable: [[0, 0], [9, 0], [9, 9], [0, 9]]\nexits: [{id: out, area: [[8, 0], [9, 0], [9, 2], [8, 2]]}]\n"


@pytest.fixture
def load(tmp_path):
    def load(text, name="theatre.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_venue(tmp_path / name)

    return load


@pytest.fixture
def refusal(load, tmp_path):
    def refusal(text):
        with pytest.raises(InputError) as error:
            load(text)
        return str(error.value).replace(f"{tmp_path}/", "")

    return refusal


def test_the_manuals_example_loads(load):
    venue = load(EXAMPLE)
    assert venue.floor.area == pytest.approx(36 * 18 - 1 - 3)
    assert [target.id for target in venue.targets] == ["street", "garden", "fire", "cloakroom", "stalls"]
    limits = {zone.id: (zone.warning, zone.critical) for zone in venue.watched}
    assert limits == {"arch": (2.5, 3.5), "counter": (4.7, 5.5), "elsewhere": (3, 4)}
    assert (venue.timetable[0].at, venue.timetable[0].to) == (1809190800, ("stalls",))
    assert venue.seen_by(["outer"]).bounds == (0, 0, 18, 18)


def test_the_manual_names_every_key_that_has_no_page_of_its_own():
    parts = [field.annotation for name, field in Venue.model_fields.items() if name not in ("cameras", "models")]
    parts = [getattr(part, "__args__", [part])[0] for part in parts]
    for schema in [Venue, *(part for part in parts if isinstance(part, type) and issubclass(part, BaseModel))]:
        for name, field in schema.model_fields.items():
            assert re.search(rf"`{field.alias or name}`|^{name}:", MANUAL, re.MULTILINE), name


def test_a_floor_and_an_exit_are_enough(load):
    venue = load(LEAST, "east wing #2.yml")
    assert (venue.id, venue.forecast.model, venue.forecast.horizon, venue.forecast.members) == (
        "east wing -2",
        "grid",
        120,
        8,
    )
    assert venue.seen_by(None).area == 81


def test_a_gate_is_an_escape_route_that_only_an_operator_moves_unless_the_file_says_otherwise(load):
    venue = load(LEAST + "gates: [{id: 1, line: [[4, -5], [4, 20]]}]")
    gate = venue.gates[0]
    assert (gate.id, gate.escape_route, gate.automatic, gate.normal, gate.passes) == ("1", True, False, "open", "both")
    assert venue.gate_rate(gate) == pytest.approx(9 * 1.3)


@pytest.mark.parametrize(("given", "limits"), [("critical: 2", (2, 2)), ("warning: 5", (5, 5)), ("warning: 1", (1, 4))])
def test_a_zones_other_limit_gives_way_to_the_one_that_is_set(load, given, limits):
    zone = load(LEAST + f"zones: [{{id: z, area: [[0, 0], [5, 0], [5, 5]], {given}}}]").zones[0]
    assert (zone.warning, zone.critical) == limits


def test_a_video_file_is_found_beside_the_venue_file(load, tmp_path):
    venue = load(EXAMPLE.replace("rtsp://camera.example/foyer", "clips/foyer.mp4"))
    assert venue.cameras[1].source == str(tmp_path / "clips" / "foyer.mp4")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + EXAMPLE.encode(),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n"),
        "---\n" + EXAMPLE + "...\n",
        EXAMPLE.replace("exits:", "Exits:").replace("standing", "Standing").replace("POLYGON", "Polygon"),
        EXAMPLE.replace("emergency_only: true", "emergency_only: yes").replace("dwell: 45", "dwell: '45'"),
        EXAMPLE.replace("0 18, 0 0)", "0 18)"),
        EXAMPLE + "models:\n",
    ],
    ids=["mark", "utf-16", "crlf", "markers", "case", "spellings", "unclosed ring", "empty key"],
)
def test_a_file_as_people_save_it_gives_the_same_venue(load, saved):
    assert load(saved).model_dump() == load(EXAMPLE).model_dump()


GARDEN = "[[22, 17], [25, 17], [25, 18], [22, 18]]"
FAULTS = [  # what is replaced, by what, and how the message goes on after the file and the line of the replacement
    (GARDEN, "[[22, 17], [25, 18], [25, 17], [22, 18]]", 'exit "garden" area crosses itself at (23.5, 17.5)'),
    ("36 18, 0 18", "0 18, 36 18", "walkable crosses itself"),
    ("[18.2, 15], [18, 15]]", "[18, 15], [18.2, 15]]", "obstacle 1 crosses itself"),
    (GARDEN, "[[22, 27], [25, 27], [25, 28]]", 'exit "garden" lies outside the walkable area'),
    (GARDEN, "[[22, 18], [25, 18], [25, 19], [22, 19]]", 'exit "garden" lies outside the walkable area'),
    (GARDEN, "[[18, 3], [18.2, 3], [18.2, 5]]", 'exit "garden" lies inside an obstacle'),
    (GARDEN, "[[8.2, 8.2], [8.8, 8.2], [8.8, 8.8]]", 'exit "garden" lies outside the walkable area'),
    (GARDEN, "[[22, 17], [25, 17]]", 'exit "garden" area needs at least 3 points'),
    (GARDEN, "[[22, 17], [23, 17], [25, 17]]", 'exit "garden" area has no area'),
    (GARDEN, "[[22, 17], [25, .nan], [25, 18]]", 'exit "garden" area has a coordinate that is not a number'),
    (GARDEN, "'POLYGON ((22 17, 25'", 'exit "garden" area is not valid WKT'),
    (GARDEN, "[22, 17, 25, 18]", 'exit "garden" area must be WKT or a list of [x, y]'),
    (f", area: {GARDEN}", "", 'exit "garden" needs "area"'),
    ("id: counter", "id: arch", 'zone "arch" repeats an id'),
    ("id: counter", "id: elsewhere", 'zone "elsewhere" takes the name kept'),
    (
        "id: cloakroom",
        "id: fire",
        'attraction "fire" repeats an id: each must be unique among the exits and attractions',
    ),
    ("id: inner", "id: in/ner", 'camera "in/ner" id is part of MQTT topics'),
    ("critical: 3.5", "critcal: 3.5", 'zone "arch" has an unknown key "critcal": did you mean "critical"?'),
    ("max_rate: 2.5", "colour: red", 'gate "tickets" has an unknown key "colour": the keys here are id, line'),
    ("name: Theatre", "nmae: Theatre", 'the venue has an unknown key "nmae"'),
    ("name: Theatre", "ID: Theatre", 'the venue has the key "ID" twice'),
    (
        "36 0, 36 18, 0 18",
        "36000 0, 36000 18000, 0 18000",
        "walkable is 36000 by 18000 m, which looks like millimetres",
    ),
    (
        "36 0, 36 18, 0 18",
        "3600 0, 3600 1800, 0 1800",
        "walkable is 3600 by 1800 m, which looks like millimetres or cent",
    ),
    ("warning: 2.5", "warning: 4.5", 'zone "arch" warning (4.5) is above critical (3.5)'),
    ("kind: standing", "kind: sitting", "zone \"counter\" kind should be 'moving' or 'standing'"),
    ("max_rate: 2.5", "max_rate: 2,5", 'gate "tickets" max_rate should be a valid number'),
    ("max_rate: 2.5", "max_rate: true", 'gate "tickets" max_rate should be a number'),
    ("free_speed: 1.2", "free_speed: 4.8", "crowd free_speed should be less than or equal to 3"),
    ("[garden, tickets]", "[garden, lift]", 'sign "way-out" routes names "lift", which is no exit, attraction or gate'),
    ("leave: stalls", "leave: street", 'event "curtain" leave names "street", which is no attraction'),
    ("people: 550, ", "", 'event "doors" needs "people"'),
    ("19:00:00+02:00", "19:00:00", 'event "doors" at needs its offset from UTC'),
    ("2027-05-01T19:00:00+02:00", "19:00", 'event "doors" at should be seconds, or a date and time'),
    ("[street, street, garden]", str(["street"] * 257), 'event "curtain" names 257 targets in "to": give at most 256'),
    (", covers: [[18, 0], [36, 0], [36, 18], [18, 18]]", "", 'camera "inner" needs "covers" or "calibration"'),
    ("name: Theatre foyer", "id: again", "is not valid YAML: found duplicate key"),
    ("max_rate: 2.5", "max_rate: 1e39", 'gate "tickets" max_rate should lie between'),
    ("free_speed: 1.2", "free_speed: true", "crowd free_speed should be a number"),
    ("2027-05-01T19:00:00+02:00", "1809190800000", 'event "doors" at is centuries away'),
    (GARDEN, f"[[{10**400}, 17], [25, 18], [25, 17]]", 'exit "garden" area must be WKT or a list'),
    ("name: Theatre foyer", "name: !!python/object/apply:os.getpid []", "name should be a valid string"),
    ("name: Theatre foyer", "name: a: b", "is not valid YAML"),
]


@pytest.mark.parametrize(("old", "new", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_an_error_names_the_file_the_line_and_the_item(refusal, old, new, message):
    line = EXAMPLE[: EXAMPLE.index(old)].count("\n") + 1
    assert refusal(EXAMPLE.replace(old, new, 1)).startswith(f"theatre.yaml:{line}: {message}")


@pytest.mark.parametrize("wall_end", [18, 17.8])
def test_a_target_out_of_reach_is_refused(refusal, wall_end):
    walled = EXAMPLE.replace(
        "[[18, 0], [18.2, 0], [18.2, 15], [18, 15]]", f"[[19, 0], [22, 0], [22, {wall_end}], [19, {wall_end}]]"
    )
    assert refusal(walled).startswith('theatre.yaml:8: exit "garden" is out of reach')


def test_every_fault_is_reported_at_once_up_to_twenty(refusal):
    zones = "".join(f"  - {{id: z{n}, area: [[20, 0], [25, 0], [25, 5]]}}\n" for n in range(23))
    lines = refusal(LEAST + "zones:\n" + zones).splitlines()
    assert lines[19:] == ['theatre.yaml:23: zone "z19" lies outside the walkable area', "theatre.yaml: and 3 more"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a venue"),
        ("time,x,y\n0,1,1\n", "is not a venue"),
        (LEAST.splitlines()[0], "needs at least one exit or attraction"),
        (b"name: Caf\xe9\n" + LEAST.encode(), "theatre.yaml:1: is not plain UTF-8 text"),
        ("#" * 10_000_001, "is larger than 10 MB"),
        ("a: " + "[" * 5000, "nests deeper than 16 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "has over 1,000,000"),
        ("!!set a: 1", "does not fit its tag"),
        ("a: &a [*a]", "has over 1,000,000 values"),
    ],
    ids=range(9),
)
def test_what_is_no_venue_or_past_a_limit_is_refused(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("tail", ["", "\n    source: rtsp://ann:sesame@other/", "\n    colour: red", ": [x"])
def test_no_error_shows_a_cameras_password(refusal, tail):
    text = EXAMPLE.replace("rtsp://camera.example/foyer", "rtsp://ann:sesame@camera.example/foyer" + tail)
    assert "sesame" not in refusal(text.replace("      - {pixel: [60, 690], floor: [0, 0]}\n", ""))


STEPS = "{id: s, area: [[2, 3], [2, 5], [6, 5], [6, 3]], top: [6, 4]}"


def test_the_manuals_stairs_load(load):
    steps, riser = load(EXAMPLE + re.search(r"```yaml\n(stairs:.*?)```", MANUAL, re.DOTALL)[1]).stairs
    assert (steps.kind, steps.ascent.tolist(), riser.runs) == ("stairs", [8, 0], "up")


@pytest.mark.parametrize(
    ("top", "ascent", "width"), [("[6, 4]", [4, 0], 2), ("[0, 4.5]", [-4, 0], 2), ("[3, 4.6]", [0, 2], 4)]
)
def test_a_flight_rises_to_the_edge_nearest_its_top_and_has_barriers_at_its_sides(load, top, ascent, width):
    venue = load(LEAST + f"stairs: [{STEPS.replace('[6, 4]', top)}]")
    assert (venue.stairs[0].ascent.tolist(), venue.flight_width(venue.stairs[0])) == (ascent, pytest.approx(width))
    assert [hole.envelope.length for hole in venue.floor.geoms[0].interiors] == pytest.approx([16 / width + 0.04] * 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[6, 5], [6, 3]", "[6, 5], [7, 4], [6, 3]", "needs an area with four corners"),
        ("[6, 4]", "[4, 4]", 'has a "top" that is as near to one edge as to another'),
        ("[2, 5], [6, 5]", "[2, 3.4], [6, 3.4]", "is under 0.5 m long or wide"),
        ("}", ", kind: Escalator}", 'is an escalator, so it needs "runs"'),
        ("}", ", belt_speed: 0.5}", 'has "belt_speed", which only an escalator has'),
        ("}", ", speed_up: 36}", "speed_up should be less than or equal to 3"),
        ("{", STEPS.replace("id: s", "id: t") + ", {", 'overlaps "t"'),
        ("[2, 3], [2, 5]", "[-2, 3], [-2, 5]", "leaves less than 0.34 m of its width walkable"),
    ],
)
def test_a_flight_that_cannot_be_walked_is_refused(refusal, old, new, message):
    assert refusal(LEAST + f"stairs: [{STEPS.replace(old, new)}]").startswith(f'theatre.yaml:3: flight "s" {message}')


def test_a_no_break_space_is_named(refusal):
    assert "no-break space" in refusal("id:\N{NO-BREAK SPACE}hall\nname: Hall\n" + LEAST)
