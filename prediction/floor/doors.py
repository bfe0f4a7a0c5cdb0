"""Doors: every place that passes only so many people a second.

They are, in this order, the venue's gates, its targets (an exit takes people no faster than its width allows), the
narrowings found in the plan, and the two ends of each flight.
"""

import numpy as np
import shapely
from shapely import LineString, MultiPolygon

from config.jit import kernel
from config.stairs import RAIL
from config.venue import Venue
from prediction.arrays import Floats, Ints
from prediction.floor.flights import Flights
from prediction.floor.grid import Grid
from prediction.floor.hexagons import SPACING, Lattice, centre, neighbour
from prediction.floor.lines import NONE, Lines, crossing, edge_tree

WIDEST = 10.0  # m: across a wider gap the speed law alone sets the flow
NARROWEST_EXIT, ORDINARY_DOOR = 0.45, 0.8  # m: an exit drawn smaller than the first is a marker for the second
APPROACH = 1.0  # m before and after a door in which people hurry while it stands idle


class Doors:
    def __init__(self, venue: Venue, grid: Grid, goals: list[Ints], flights: Flights) -> None:
        gates = grid.gate_lines
        found = [line for line in narrowings(grid.floor) if not any(_same_opening(line, gate) for gate in gates)]
        sloping = shapely.union_all([flight.area for flight in venue.stairs]).buffer(2 * RAIL, join_style="mitre")
        found = [line for line in found if not sloping.covers(line)]
        self.first_target, self.first_narrowing = len(gates), len(gates) + len(goals)
        self.lines = [*gates, *(LineString() for _ in goals), *found, *flights.lines]
        self.first_flight = self.first_narrowing + len(found)
        sides = [_longer_side(target.area & grid.floor) for target in venue.targets]
        widths = [(gate & grid.floor).length for gate in gates], sides, [line.length for line in found]
        self.width = np.concatenate([*widths, flights.width])
        self.count = len(self.width)
        self.index = grid.index(self.lines)
        # A passage is a door and a direction: twice the door's number, plus one when crossing to the line's left.
        self.cell, self.direction, self.passage = _crossed(grid.lattice, grid.links, self.index)
        level = np.ones(2 * self.first_flight)
        for number, gate in enumerate(venue.gates):
            if gate.passes != "both":
                inward = _on_the_left(gate.line, gate.inside or (0, 0))
                level[2 * number + (inward == (gate.passes == "out"))] = 0
        self._ease = [np.append(level, flights.passages(emergency)) for emergency in (False, True)]

        takes = [n for n, target in enumerate(venue.targets) if getattr(target, "holds", True)]
        seeds = np.concatenate([self.cell, *(goals[n] for n in takes)])
        owners = np.concatenate([self.passage // 2, *(np.full(len(goals[n]), len(gates) + n) for n in takes)])
        self.nearest, steps = spread(grid.width, grid.links, seeds, owners)  # the nearest door on foot, or NONE
        self.distance = steps * SPACING
        self.approach = np.where(self.distance < APPROACH, self.nearest, NONE)

    def rates(self, capacity: float) -> Floats:
        """Each door's rate, for a crowd of this capacity. A flight's is its width, as `ease` has its capacities."""
        return np.append(capacity * self.width[: self.first_flight], self.width[self.first_flight :])

    def ease(self, emergency: bool) -> Floats:
        """The persons per second that each passage takes, over its door's rate; 0 against a one-way gate or a belt."""
        return self._ease[emergency]

    def cells_beside(self, door: int) -> Ints:
        return np.unique(self.cell[self.passage // 2 == door])

    def links_without(self, links: Ints, shut: np.ndarray) -> Ints:
        """`links` less those that go through a passage marked in `shut`."""
        links, cut = links.copy(), shut[self.passage]
        np.bitwise_and.at(links, self.cell[cut], ~(1 << self.direction[cut]).astype(np.uint8))
        return links


def narrowings(floor: MultiPolygon) -> list[LineString]:
    """The shortest lines from a jutting corner to a wall opposite that have free floor on both sides."""
    plan = shapely.orient_polygons(floor.simplify(0.02))
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(plan))]
    points = np.concatenate(rings)
    before, after = (np.concatenate([np.roll(ring, n, axis=0) for ring in rings]) - points for n in (1, -1))
    corners = np.asarray(shapely.points(points[before[:, 0] * after[:, 1] > before[:, 1] * after[:, 0]]))
    walls = edge_tree(plan.boundary)
    corner, wall = walls.query(corners, "dwithin", WIDEST)
    lines = np.asarray(shapely.shortest_line(corners[corner], walls.geometries[wall]))
    lines = lines[shapely.length(lines) > 0.1]
    shapely.prepare(plan)
    lines = lines[shapely.contains(plan, shapely.centroid(lines))]
    room = walls.query_nearest(shapely.centroid(lines), return_distance=True, all_matches=False)[1]
    lines = lines[room > 0.495 * shapely.length(lines)]
    lines = lines[np.argsort(shapely.length(lines).round(3), kind="stable")]

    near, kept = shapely.STRtree(lines), np.zeros(len(lines), bool)
    for number, line in enumerate(lines):
        others = near.query(line, "dwithin", 1.0)
        kept[number] = not any(_same_opening(line, other) for other in lines[others[kept[others]]])
    return list(lines[kept])


def _same_opening(line: shapely.Geometry, other: shapely.Geometry) -> bool:
    """Whether `other` runs beside all of `line`, as the two faces of a doorway do."""
    ends = shapely.points(shapely.get_coordinates(line))
    return bool(shapely.distance(ends, other).max() < min(1.2, 0.45 + 0.25 * shapely.length(line)))


def _longer_side(area: shapely.Geometry) -> float:
    corners = shapely.get_coordinates(shapely.oriented_envelope(area))
    side = float(np.hypot(*np.diff(corners, axis=0).T).max())
    return side if side >= NARROWEST_EXIT else ORDINARY_DOOR


def _on_the_left(line: LineString, point: tuple[float, float]) -> bool:
    along = line.project(shapely.Point(point))
    (ax, ay), (bx, by) = shapely.get_coordinates(
        shapely.line_interpolate_point(line, [max(0, along - 0.01), along + 0.01])
    )
    return bool((bx - ax) * (point[1] - ay) > (by - ay) * (point[0] - ax))


@kernel
def _crossed(lattice: Lattice, links: Ints, lines: Lines) -> tuple[Ints, Ints, Ints]:
    found = []
    for cell in range(lattice.cells):
        x0, y0 = centre(lattice, cell)
        for direction in range(3):
            if links[cell] >> direction & 1:
                other = neighbour(lattice.width, cell, direction)
                x1, y1 = centre(lattice, other)
                passage = crossing(lines, x0, y0, x1, y1)
                if passage != NONE:
                    found.append((cell, direction, passage))
                    found.append((other, direction + 3, passage ^ 1))
    table = np.empty((3, len(found)), np.int64)
    for n in range(len(found)):
        table[0, n], table[1, n], table[2, n] = found[n]
    return table[0], table[1], table[2]


@kernel
def spread(width: int, links: Ints, seeds: Ints, owners: Ints) -> tuple[Ints, Floats]:
    """For each cell, the owner of the seed that is the fewest steps away, and that number of steps."""
    owner = np.full(len(links), NONE, np.int32)
    steps = np.full(len(links), np.inf, np.float32)
    queue, head, tail = np.empty(len(links), np.int32), 0, 0
    for n in range(len(seeds)):
        if owner[seeds[n]] == NONE:
            owner[seeds[n]], steps[seeds[n]], queue[tail] = owners[n], 0, seeds[n]
            tail += 1
    while head < tail:
        cell = queue[head]
        head += 1
        for direction in range(6):
            other = neighbour(width, cell, direction)
            if links[cell] >> direction & 1 and owner[other] == NONE:
                owner[other], steps[other], queue[tail] = owner[cell], steps[cell] + 1, other
                tail += 1
    return owner, steps
