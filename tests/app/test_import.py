"""`crowdward import` on drawings that ezdxf writes, and `crowdward schema`."""

import json
import math
from pathlib import Path

import ezdxf
import jsonschema
import pytest
from ruamel.yaml import YAML
from shapely import Point

from config.loading import load_venue
from tests.app.in_process import crowdward
from tests.config.test_venue_file import EXAMPLE

AREA = 30 * 20 + math.pi * 10**2 / 2 - 3 * math.pi * 0.5**2 + 2 * 0.5


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw(unit=4, scale=1000, walls="A-WALL", exits="Exits", miss=0.03):
    """A 30 x 20 m hall with an apse, a doorway, a partition and three pillars, drawn with lines that fail to meet."""
    document = ezdxf.new(units=unit)
    space = document.modelspace()

    def points(*xy):
        return [(x * scale, y * scale) for x, y in xy]

    for ends in [((30, 0), (miss, 0)), ((0, 0), (0, 9)), ((0, 11), (0, 20 - miss)), ((0, 20), (30 - miss, 20))]:
        space.add_line(*points(*ends), dxfattribs={"layer": walls})
    space.add_line(*points((20, miss), (20, 15)), dxfattribs={"layer": walls})
    space.add_arc(*points((30, 10)), 10 * scale, -90, 90, dxfattribs={"layer": walls})
    document.blocks.new("pillar").add_circle((0, 0), 0.25 * scale)
    pillars = space.add_blockref("pillar", *points((5, 5)), dxfattribs={"layer": walls, "xscale": 2, "yscale": 2})
    pillars.grid((1, 3), (0, 4 * scale))
    space.add_line(*points((0, 9), (0, 11)), dxfattribs={"layer": exits})
    space.add_text("Main / door", dxfattribs={"layer": exits, "insert": points((0.2, 10))[0]})
    for x in (10, 15):
        space.add_lwpolyline(
            points((x, 10), (x + 5, 10), (x + 5, 20), (x, 20)), close=True, dxfattribs={"layer": "zones"}
        )
    space.add_line(*points((20, 15), (20, 20)), dxfattribs={"layer": "turnstiles"})
    space.add_line(*points((-5, 3), (50, 3)), dxfattribs={"layer": "grid"})
    document.layers.add("old walls").freeze()
    space.add_line(*points((3, 0), (3, 20)), dxfattribs={"layer": "old walls"})
    document.saveas("hall.dxf")


def imported(*options):
    code, _, err = crowdward("import", "hall.dxf", "--out", "hall.yaml", *options)
    assert code == 0, err
    return load_venue(Path("hall.yaml"))


@pytest.mark.parametrize(("unit", "scale", "options"), [(4, 1000, []), (2, 1 / 0.3048, []), (0, 100, ["--unit", "cm"])])
def test_a_drawing_becomes_a_venue_in_metres(unit, scale, options):
    draw(unit, scale)
    venue = imported(*options)
    assert venue.floor.area == pytest.approx(AREA, abs=1.5)
    assert venue.floor.bounds == pytest.approx((-0.5, 0, 40, 20), abs=0.02)
    assert not any(venue.floor.intersects(Point(xy)) for xy in [(5, 5), (13.4, 5), (20, 0.02), (20, 14)])
    assert [(place.id, place.area.bounds) for place in venue.exits] == [("Main - door", (-0.5, 9, 0.5, 11))]
    assert [(zone.id, round(zone.area.area)) for zone in venue.zones] == [("zone", 50), ("zone-2", 50)]
    assert [gate.line.length for gate in venue.gates] == [5]


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"  \n"])
def test_line_endings_and_trailing_spaces_make_no_difference(ending):
    draw()
    drawing = Path("hall.dxf")
    drawing.write_bytes(drawing.read_bytes().replace(b"\n", ending))
    assert imported().floor.area == pytest.approx(AREA, abs=1.5)


def test_layers_with_other_names_can_be_chosen():
    draw(walls="Wände", exits="Ausgang")
    assert imported("--walls", "wände", "--exits", "AUSGANG").floor.area == pytest.approx(AREA, abs=1.5)


def test_wider_gaps_close_when_asked():
    draw(miss=0.2)
    assert "enclose no floor" in crowdward("import", "hall.dxf", "--out", "hall.yaml")[2]
    assert imported("--gap", 0.3).floor.area == pytest.approx(AREA, abs=2)


@pytest.mark.parametrize(
    ("drawing", "options", "message"),
    [
        ({"unit": 0}, [], "does not say what its unit is"),
        ({"unit": 6}, ["--gap", 0], "enclose no floor"),
        ({"unit": 6, "miss": 0}, [], "hall.yaml was written, but needs mending"),
        ({}, ["--walls", "Mauer"], 'no lines on a shown layer "Mauer"; it has A-WALL, Exits'),
        ({}, ["--out", "hall.dxf"], "File exists"),
    ],
)
def test_a_drawing_that_cannot_be_used_says_why(drawing, options, message):
    draw(**drawing)
    code, _, err = crowdward("import", "hall.dxf", "--out", "hall.yaml", *options)
    assert code == 2 and message in err


@pytest.mark.parametrize(
    "content", [b"", b"AC1032\x00\x00\x01\x02 a DWG file\n\xff\xfe\n", b"walkable: []\nexits: []\n"]
)
def test_a_file_that_is_no_drawing_is_refused(content):
    Path("hall.dxf").write_bytes(content)
    code, _, err = crowdward("import", "hall.dxf", "--out", "hall.yaml")
    assert code == 2 and err.startswith("hall.dxf: ")


def test_the_schema_takes_the_examples_and_refuses_an_unknown_key():
    schema = json.loads(crowdward("schema")[1])
    for text in (EXAMPLE, (Path(__file__).parents[2] / "config" / "examples" / "square.yaml").read_text()):
        venue = json.loads(json.dumps(YAML().load(text), default=str))
        jsonschema.validate(venue, schema)
    venue["zones"][0]["critcal"] = 4
    with pytest.raises(jsonschema.ValidationError, match="critcal"):
        jsonschema.validate(venue, schema)
