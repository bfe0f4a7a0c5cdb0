"""`crowdward import`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.commands.options import finite
from app.progress import Progress
from config.errors import InputError

Layers = Annotated[list[str] | None, typer.Option(metavar="LAYER", help="Repeatable; by default found by name.")]


def import_plan(
    drawing: Annotated[Path, typer.Argument(metavar="DXF", help="The CAD drawing.")],
    out: Annotated[Path, typer.Option(help="The venue file to write. It must not exist yet.")],
    walls: Layers = None,
    exits: Layers = None,
    entrances: Layers = None,
    attractions: Layers = None,
    zones: Layers = None,
    gates: Layers = None,
    unit: Annotated[
        Literal["mm", "cm", "m", "in", "ft"] | None, typer.Option(help="By default the one that the drawing names.")
    ] = None,
    gap: Annotated[
        float, typer.Option(min=0, max=1, callback=finite, help="Metres by which lines may fail to meet.")
    ] = 0.05,
) -> None:
    """Make a venue file from a DXF drawing."""
    from ruamel.yaml import YAML

    from config.drawing.dxf import read_dxf
    from config.drawing.plan import roles_of, venue_keys
    from config.loading import load_venue

    with Progress("Reading the drawing"):
        layers = read_dxf(drawing, unit)
    chosen = {"walls": walls, "exits": exits, "entrances": entrances, "attractions": attractions}
    chosen |= {"zones": zones, "gates": gates}
    try:
        roles = roles_of(layers, {role: names for role, names in chosen.items() if names})
        for name, layer in layers.items():
            print(f'layer "{name}", {len(layer.lines)} lines: {roles.get(name, "left out")}', file=sys.stderr)
        with Progress("Joining its lines"):
            keys = venue_keys(layers, roles, gap)
    except InputError as error:
        raise InputError(f"{drawing}: {error}") from None
    yaml = YAML()
    yaml.width = 120
    try:
        with out.open("x", encoding="utf-8") as file:
            yaml.dump(keys, file)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    try:
        venue = load_venue(out)
    except InputError as error:
        raise InputError(f"{out} was written, but needs mending:\n{error}") from None
    x0, y0, x1, y1 = venue.floor.bounds
    print(f"{out}: {venue.floor.area:,.0f} m2 of floor, {x1 - x0:.1f} by {y1 - y0:.1f} m", file=sys.stderr)
