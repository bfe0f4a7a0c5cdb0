"""The cells that cover the floor: which are walkable, how they are linked, and which one a position belongs to."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString, MultiPolygon
from shapely.geometry.base import BaseGeometry

from config.jit import inner, kernel
from config.shapes import polygons
from config.venue import Venue
from prediction.arrays import Flags, Floats, Ints
from prediction.floor.hexagons import (
    CELL_AREA,
    MARGIN,
    ROW,
    SPACING,
    Lattice,
    cell_at,
    centre,
    centres,
    lattice_over,
    neighbour,
    offsets,
)
from prediction.floor.lines import NONE, REACH, Lines, crossing, edge_tree, index_lines, nearest

SLIT = 0.2  # m: a narrower gap is two obstacles that were meant to touch
SKIN = 0.005  # m that every position keeps from the walls, so that it has a side
OFF_FLOOR = 1.0  # m: a detection farther than this from the floor is counted, but not placed
PATCH = 1.0  # m, the side of the squares on which the crowd's habits are learnt
NEAR_Q, NEAR_R, _ = offsets(3 * SPACING)


class Sides(NamedTuple):
    """What tells a position's cell on its own side of the walls and gates."""

    walkable: Flags
    plain: Flags  # cells so far from any barrier that every position in them is theirs
    barriers: Lines


class Grid:
    def __init__(self, venue: Venue) -> None:
        opened = venue.floor.buffer(-SLIT / 2, join_style="mitre").buffer(SLIT / 2 + 1e-6, join_style="mitre")
        self.floor = MultiPolygon(polygons(venue.floor & opened))
        self._inside = self.floor.buffer(-SKIN, join_style="mitre")
        shapely.prepare([self.floor, self._inside])
        self._edges = edge_tree(self._inside.boundary, 2.0)
        self.lattice = lattice_over(self.floor.bounds)
        self.width, self.size = self.lattice.width, self.lattice.cells
        self.gate_lines = [self._wall_to_wall(gate.line) for gate in venue.gates]
        self.walls = self.index([self.floor.boundary])
        barriers = self.index([self.floor.boundary, *self.gate_lines])

        self.xy = centres(self.lattice, np.arange(self.size))
        self.walkable: Flags = shapely.contains_xy(self._inside, self.xy[:, 0], self.xy[:, 1])
        self.links = _links(self.lattice, self.walkable, self.walls)  # bit k: a step in direction k meets no wall
        self.walkable &= self.links > 0
        self.clearance = _clearance(self.lattice, self.walls)  # m to the nearest wall, at most REACH
        plain = self.walkable & (_clearance(self.lattice, barriers) > 0.6 * SPACING)
        self.sides = Sides(self.walkable, plain, barriers)
        self.area = self._true_areas()

        corner = (self.lattice.x0, self.lattice.y0)
        column, row = ((self.xy - corner) // PATCH).astype(np.int32).T
        self.patch_shape = (int(row.max()) + 1, int(column.max()) + 1)
        self.patch = row * self.patch_shape[1] + column
        self.patches = self.patch_shape[0] * self.patch_shape[1]

    def index(self, lines: list[BaseGeometry]) -> Lines:
        x0, y0, x1, y1 = self.floor.bounds
        return index_lines(lines, (x0 - MARGIN, y0 - MARGIN, x1 + 2 * MARGIN, y1 + 2 * MARGIN))

    def cells_near(self, area: BaseGeometry) -> Ints:
        """The walkable cells within its bounds, and a row or so beyond."""
        x0, y0, x1, y1 = area.bounds
        rows = (np.array([y0, y1]) - self.lattice.y0) / ROW + (-1, 2)
        start, end = np.clip(rows * (self.width - 0.5), 0, self.size).astype(int)
        x = self.xy[start:end, 0]
        cells: Ints = start + np.flatnonzero(self.walkable[start:end] & (x >= x0) & (x <= x1))
        return cells

    def cells_in(self, area: BaseGeometry) -> Ints:
        """The walkable cells with their centre in `area`, in order; the nearest one, if it is too small to hold any."""
        cells = self.cells_near(area)
        shapely.prepare(area)
        cells = cells[shapely.contains_xy(area, *self.xy[cells].T)]
        if len(cells):
            return cells
        cells = self.locate(shapely.get_coordinates((area & self.floor or area).representative_point()))[0]
        return cells[np.flatnonzero(cells != NONE)]

    def cell_under(self, xy: Floats) -> Ints:
        """The nearest cell to each position within the plan's bounds, whatever the walls."""
        return _cells_under(self.lattice, xy)

    def locate(self, xy: Floats) -> tuple[Ints, Floats]:
        """Each position's cell, on its own side of every wall and gate, and the position moved onto the floor.

        The cell is NONE for a position more than OFF_FLOOR away.
        """
        x0, y0, x1, y1 = self.floor.bounds
        x, y = xy.T
        near = (x >= x0 - OFF_FLOOR) & (x <= x1 + OFF_FLOOR) & (y >= y0 - OFF_FLOOR) & (y <= y1 + OFF_FLOOR)
        xy = np.array(xy, np.float64, order="C")
        cells = self.cell_under(np.where(near[:, None], xy, (x0, y0)))
        cells[~(near & self.sides.plain[cells])] = NONE
        hard = np.flatnonzero(near & (cells == NONE))
        if not len(hard):
            return cells, xy
        on_floor = shapely.contains_xy(self._inside, xy[hard, 0], xy[hard, 1])
        if not on_floor.all():
            off = np.flatnonzero(~on_floor)
            points = np.asarray(shapely.points(xy[hard[off]]))
            point, edge = self._edges.query_nearest(points, OFF_FLOOR, all_matches=False)
            moves = shapely.shortest_line(points[point], self._edges.geometries[edge])
            xy[hard[off[point]]] = shapely.get_coordinates(moves)[1::2]
            on_floor[off[point]] = True
        hard = hard[on_floor]
        cells[hard] = _own_side(self.lattice, self.sides, xy[hard])
        return cells, xy

    def _wall_to_wall(self, line: LineString) -> BaseGeometry:
        """A gate drawn a little short of a wall still shuts the whole opening."""
        points = list(line.coords)
        for end in (0, -1):
            gap = shapely.shortest_line(shapely.Point(points[end]), self.floor.boundary)
            if 0 < gap.length < SPACING and self.floor.contains(gap.centroid):
                start, wall = shapely.get_coordinates(gap)
                points.insert(0 if end == 0 else len(points), tuple(wall + (wall - start) / gap.length * SKIN))
        return LineString(points)

    def _true_areas(self) -> Floats:
        """The floor that each cell stands for: slivers along a wall go to the cell that a person there would."""
        across = (np.arange(5) + 0.5) / 5 - 0.5
        q, r = (axis.ravel() for axis in np.meshgrid(across, across))
        sample = np.column_stack([(q + r / 2) * SPACING, r * ROW])  # a rhombus tiles the plane as a hexagon does
        edge = self.clearance < min(REACH, 1.5 * SPACING)
        points = (self.xy[edge, None] + sample).reshape(-1, 2)
        cells = self.locate(points[shapely.contains_xy(self.floor, *points.T)])[0]
        shares = np.bincount(cells[cells != NONE], minlength=self.size) / len(sample)
        return ((shares + (self.walkable & ~edge)) * CELL_AREA).astype(np.float32)


@kernel
def _links(lattice: Lattice, walkable: Flags, walls: Lines) -> Ints:
    links = np.zeros(lattice.cells, np.uint8)
    for cell in range(lattice.cells):
        if walkable[cell]:
            x0, y0 = centre(lattice, cell)
            for direction in range(3):
                other = neighbour(lattice.width, cell, direction)
                x1, y1 = centre(lattice, other)
                if walkable[other] and crossing(walls, x0, y0, x1, y1) == NONE:
                    links[cell] |= 1 << direction
                    links[other] |= 8 << direction
    return links


@kernel
def _clearance(lattice: Lattice, lines: Lines) -> Floats:
    clearance = np.empty(lattice.cells, np.float32)
    for cell in range(lattice.cells):
        x, y = centre(lattice, cell)
        clearance[cell] = nearest(lines, x, y)[0]
    return clearance


@kernel
def _cells_under(lattice: Lattice, xy: Floats) -> Ints:
    cells = np.empty(len(xy), np.int32)
    for n in range(len(xy)):
        cells[n] = cell_at(lattice, xy[n, 0], xy[n, 1])
    return cells


@kernel
def _own_side(lattice: Lattice, sides: Sides, xy: Floats) -> Ints:
    cells = np.empty(len(xy), np.int32)
    for n in range(len(xy)):
        cells[n] = own_cell(lattice, sides, xy[n, 0], xy[n, 1])[0]
    return cells


@inner
def own_cell(lattice: Lattice, sides: Sides, x: float, y: float) -> tuple[int, bool]:
    """The nearest walkable cell in plain sight, and True; in a nook that sees none, simply the nearest, and False."""
    home, best, least = cell_at(lattice, x, y), NONE, np.inf
    for k in range(len(NEAR_Q)):
        if k == 7 and least < SPACING:
            break
        cell = home + NEAR_Q[k] + NEAR_R[k] * lattice.width
        if sides.walkable[cell]:
            cx, cy = centre(lattice, cell)
            distance = np.sqrt((cx - x) ** 2 + (cy - y) ** 2)
            if distance < least and (distance > REACH or crossing(sides.barriers, x, y, cx, cy) != NONE):
                distance += 10
            if distance < least:
                least, best = distance, cell
    return best, least < 10
