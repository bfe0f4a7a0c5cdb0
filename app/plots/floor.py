"""The venue's plan as a matplotlib drawing, and the colours of density."""

from pathlib import Path

import numpy as np
import shapely
from matplotlib import path as outlines
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, PathPatch
from matplotlib.patheffects import withStroke
from shapely.geometry.base import BaseGeometry

from config.errors import InputError
from config.shapes import polygons
from config.stairs import Flight
from config.venue import Venue

DPI = 110
DENSEST = 7.0  # persons/m2 at the top of the colour scale
HEAT = LinearSegmentedColormap.from_list(
    "density",
    [(0, "#ffffff"), (1 / 7, "#c6dbef"), (2 / 7, "#6baed6"), (3 / 7, "#fec44f"), (4 / 7, "#e6411f"), (1, "#3f0040")],
)
INK, WALL, EXIT, ATTRACTION, GATE = "#1b1f24", "#d5d8dc", "#1a7f37", "#8250df", "#bc4c00"
STEPS = "#6e7781"
TREAD = 0.6  # m between the lines across a flight
MOST_LABELS = 40


def plain(text: str) -> str:
    """Text that matplotlib shows as it is, and does not read as a formula."""
    return text.replace("$", r"\$")


def plan_size(venue: Venue, longest: float) -> tuple[float, float]:
    """The width and height, in inches, of a drawing of the plan."""
    x0, y0, x1, y1 = venue.floor.bounds
    scale = longest / max(x1 - x0, 1.3 * (y1 - y0))
    return max(3.0, (x1 - x0) * scale), max(1.5, (y1 - y0) * scale)


def draw_plan(axes: Axes, venue: Venue) -> PathPatch:
    """Draw walls, stairs, targets, gates and zones. Returns the floor, to clip other drawings by."""
    floor = PathPatch(_outline(venue.floor), facecolor="white", edgecolor="none", zorder=0)
    axes.add_patch(floor)
    axes.add_patch(PathPatch(floor.get_path(), fill=False, edgecolor=INK, linewidth=1.1, zorder=3))
    labelled = len(venue.targets) + len(venue.zones) + len(venue.gates) <= MOST_LABELS

    def label(text: str, x: float, y: float, colour: str, rise: str = "center") -> None:
        if labelled:
            halo = [withStroke(linewidth=2, foreground="white")]
            axes.text(x, y, plain(text), color=colour, size=7, ha="center", va=rise, path_effects=halo, zorder=6)

    for places, colour, dashes in (
        (venue.exits, EXIT, "-"),
        (venue.attractions, ATTRACTION, "-"),
        (venue.zones, INK, ":"),
    ):
        for place in places:
            area = place.area & venue.floor
            axes.add_patch(PathPatch(_outline(area), fill=False, edgecolor=colour, linestyle=dashes, zorder=3))
            middle, is_zone = area.representative_point(), places is venue.zones
            label(
                place.id, middle.x, area.bounds[3] if is_zone else middle.y, colour, "bottom" if is_zone else "center"
            )
    for flight in venue.stairs:
        _draw_flight(axes, flight)
    for gate in venue.gates:
        axes.plot(*gate.line.xy, color=GATE, linewidth=1.5, zorder=3)
        label(gate.id, gate.line.centroid.x, gate.line.centroid.y, GATE, "bottom")
    x0, y0, x1, y1 = venue.floor.bounds
    margin = 0.03 * max(x1 - x0, y1 - y0)
    axes.set(xlim=(x0 - margin, x1 + margin), ylim=(y0 - margin, y1 + margin), aspect="equal", facecolor=WALL)
    axes.tick_params(labelsize=7)
    return floor


def draw_scale(figure: Figure, axes: list[Axes]) -> None:
    colours = ScalarMappable(Normalize(0, DENSEST), HEAT)
    figure.colorbar(colours, ax=axes, extend="max", shrink=0.8, aspect=30, pad=0.02, label="local density, persons/m²")


def save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=DPI)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _draw_flight(axes: Axes, flight: Flight) -> None:
    """Its treads, or a ramp's two ends, and an arrow that points upwards, or the way that an escalator runs."""
    treads = 1 if flight.kind == "ramp" else max(2, round(np.hypot(*flight.ascent) / TREAD))
    lines = [flight.across(share).coords for share in np.linspace(0, 1, treads + 1)]
    axes.add_collection(LineCollection(lines, colors=STEPS, linewidths=0.4, zorder=3))
    tail, head = ((at.x, at.y) for at in (flight.across(share).centroid for share in (0.15, 0.85)))
    style = "<|-" if flight.runs == "down" else "-|>" if flight.runs else "->"
    axes.add_patch(FancyArrowPatch(tail, head, arrowstyle=style, mutation_scale=8, color=INK, linewidth=0.6, zorder=3))


def _outline(area: BaseGeometry) -> outlines.Path:
    rings = shapely.get_rings(shapely.orient_polygons(polygons(area)))
    return outlines.Path.make_compound_path(*(outlines.Path(np.array(ring.coords), closed=True) for ring in rings))
