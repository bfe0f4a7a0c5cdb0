"""Faults that only show between the parts of a venue: size, ids, references, and what lies where."""

from collections.abc import Iterator

import shapely

from config.places import ELSEWHERE
from config.shapes import MOST_VERTICES, polygons
from config.venue import SLIVER, Venue

Fault = tuple[tuple[str | int, ...], str]  # the path to the item in the file, and what is wrong with it

LONGEST_SIDE = 3000.0  # m
LARGEST_PLAN = 1e6  # m2, of the box round the floor
MOST_ITEMS = 5000  # in one list
MOST_ROUTES = 30e6  # m2 of the box, times the targets: each has a route over all of it
NARROWEST = 0.34  # m: the least gap that the simulation is sure to walk through, at any angle
LISTS = ("stairs", "exits", "attractions", "entrances", "zones", "gates", "signs", "cameras", "timetable")


def faults(venue: Venue) -> list[Fault]:
    """Everything that is wrong. A plan of the wrong size, or with no floor, makes the other checks pointless."""
    return list(_size(venue)) or [*_ids(venue), *_references(venue), *(list(_placement(venue)) or _reach(venue))]


def _size(venue: Venue) -> Iterator[Fault]:
    x0, y0, x1, y1 = venue.walkable.bounds
    width, height = x1 - x0, y1 - y0
    if max(width, height) > LONGEST_SIDE or width * height > LARGEST_PLAN:
        yield (
            ("walkable",),
            f"is {width:g} by {height:g} m, which looks like millimetres or centimetres: give metres "
            f"(at most {LONGEST_SIDE:g} m a side and {LARGEST_PLAN:,.0f} m2)",
        )
    elif shapely.get_num_coordinates([venue.walkable, *venue.obstacles]).sum() > MOST_VERTICES:
        yield ("walkable",), f"has more than {MOST_VERTICES:,} vertices with its obstacles: simplify the drawing"
    elif crowded := [name for name in LISTS if len(getattr(venue, name)) > MOST_ITEMS]:
        yield (crowded[0],), f"has over {MOST_ITEMS:,} items"
    elif len(venue.targets) > (most := int(MOST_ROUTES / max(width * height, 1))):
        yield (
            ("exits",),
            f"and attractions number {len(venue.targets)}; a plan of this size can have {most}",
        )
    elif excess := venue.forecast_excess():
        yield ("forecast",), excess
    elif venue.floor.buffer(-NARROWEST / 2).is_empty:
        yield ("walkable",), "leaves no room for a person: are the units metres, and do obstacles cover it?"


def _ids(venue: Venue) -> Iterator[Fault]:
    for name in LISTS:
        taken = {place.id for place in venue.exits} if name == "attractions" else set()
        for index, item in enumerate(getattr(venue, name)):
            if item.id in taken:
                among = "exits and attractions" if name == "attractions" else name
                yield (name, index), f"repeats an id: each must be unique among the {among}"
            taken.add(item.id)
    for index, zone in enumerate(venue.zones):
        if zone.id == ELSEWHERE:
            yield ("zones", index), "takes the name kept for the floor outside every zone: choose another id"


def _references(venue: Venue) -> Iterator[Fault]:
    if not venue.targets:
        yield (), "needs at least one exit or attraction"
    targets = {target.id for target in venue.targets}
    routes = targets | {gate.id for gate in venue.gates}
    for index, sign in enumerate(venue.signs):
        for route in sign.routes:
            if route not in routes:
                yield ("signs", index, "routes"), f'names "{route}", which is no exit, attraction or gate'
    for index, event in enumerate(venue.timetable):
        for key, named, known, kind in (
            ("entrance", [event.entrance], {place.id for place in venue.entrances}, "entrance"),
            ("leave", [event.leave], {place.id for place in venue.attractions}, "attraction"),
            ("to", event.to, targets, "exit or attraction"),
        ):
            for name in named:
                if name is not None and name not in known:
                    yield ("timetable", index, key), f'names "{name}", which is no {kind}'


def _placement(venue: Venue) -> Iterator[Fault]:
    for name in ("stairs", "exits", "attractions", "entrances", "zones", "signs", "cameras"):
        for index, item in enumerate(getattr(venue, name)):
            area = item.view if name == "cameras" else item.area
            if not venue.floor.intersects(area) or venue.floor.touches(area):
                covered = (area & venue.walkable).area > 0
                yield (name, index), "lies inside an obstacle" if covered else "lies outside the walkable area"
    flights = shapely.STRtree([flight.area for flight in venue.stairs])
    for index, flight in enumerate(venue.stairs):
        for other in flights.query(flight.area):
            if other < index and (flight.area & venue.stairs[other].area).area > SLIVER:
                yield ("stairs", index), f'overlaps "{venue.stairs[other].id}": lay the levels side by side on the plan'
        if venue.floor.intersects(flight.area) and venue.flight_width(flight) < NARROWEST:
            yield ("stairs", index), f"leaves less than {NARROWEST} m of its width walkable"
    for index, gate in enumerate(venue.gates):
        if (gate.line & venue.floor).length == 0:
            yield ("gates", index), "lies outside the walkable area"
        elif gate.inside is not None and gate.line.distance(shapely.Point(gate.inside)) < 0.01:
            yield ("gates", index, "inside"), "lies on the gate's line: move it to the inner side"


def _reach(venue: Venue) -> Iterator[Fault]:
    """A target must be reachable from the main floor or from an entrance, and an entrance must lead to a target."""
    cores = sorted(polygons(venue.floor.buffer(-NARROWEST / 2)), key=lambda core: -core.area)
    rooms = shapely.STRtree([core.buffer(NARROWEST / 2 - 0.001, join_style="mitre") for core in cores])
    found = {
        name: [set(rooms.query(place.area, "intersects").tolist()) for place in getattr(venue, name)]
        for name in ("exits", "attractions", "entrances")
    }
    peopled = {0}.union(*found["entrances"])
    served = set().union(*found["exits"], *found["attractions"])
    gap = f"walls cut it off, or leave a gap under {NARROWEST} m"
    for name in ("exits", "attractions"):
        for index, inside in enumerate(found[name]):
            if not inside & peopled:
                yield (name, index), f"is out of reach from the main floor and from every entrance: {gap}"
    for index, inside in enumerate(found["entrances"]):
        if venue.targets and not inside & served:
            yield ("entrances", index), f"has no exit or attraction within reach: {gap}"
