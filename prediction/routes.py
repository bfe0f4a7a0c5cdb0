"""Routes: a potential and its ways for each target, and for each gate that a sign can point to."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
import shapely

from config.jit import inner
from config.venue import Venue
from prediction.arrays import Floats, Ints
from prediction.controls import CLOSED
from prediction.floor.doors import Doors
from prediction.floor.flights import Flights
from prediction.floor.grid import Grid
from prediction.floor.hexagons import SPACING, STEP_Q, STEP_R
from prediction.potential import NOWHERE, angles, march, ways_down

WALL_SHYNESS = 1.0  # extra cost of a metre walked along a wall, fading to none at WALL_ROOM
WALL_ROOM = 0.45  # m
CUT_OFF = 10_000.0  # m added to the potential of floor from which closed gates bar the way
CACHED_BYTES = 300e6


class Routes(NamedTuple):
    potential: Floats  # (route, cell)
    ways: Ints


class Closures(NamedTuple):
    gates: frozenset[int] = frozenset()
    emergency: bool = False  # escalators stand still


class Router:
    def __init__(self, venue: Venue, grid: Grid, doors: Doors, goals: list[Ints], flights: Flights) -> None:
        self._grid, self._doors, self._flights = grid, doors, flights
        named = {route for sign in venue.signs for route in sign.routes} - {target.id for target in venue.targets}
        gates = [number for number, gate in enumerate(venue.gates) if gate.id in named]
        self.names = [target.id for target in venue.targets] + [venue.gates[number].id for number in gates]
        self.goals = goals + [doors.cells_beside(number) for number in gates]
        self._shapes = [target.area for target in venue.targets] + [grid.gate_lines[number] for number in gates]
        self._rims = [self._rim(goal, shape) for goal, shape in zip(self.goals, self._shapes, strict=True)]
        self.cost = (1 + WALL_SHYNESS * np.maximum(0, 1 - grid.clearance / WALL_ROOM)).astype(np.float32)
        self._cache: OrderedDict[Closures, Routes] = OrderedDict()
        self._lock = threading.Lock()
        self.open = self._solve_all(Closures())

    def closures(self, gate_rates: Floats, emergency: bool) -> Closures:
        """What of these controls bears on the routes."""
        return Closures(frozenset(np.flatnonzero(gate_rates == CLOSED).tolist()), emergency and self._flights.stop)

    def with_closed(self, closed: Closures) -> Routes:
        """The routes over an empty floor under these closures."""
        if closed == Closures():
            return self.open
        with self._lock:
            routes = self._cache.pop(closed, None) or self._solve_all(closed)
            self._cache[closed] = routes
            while len(self._cache) > max(2, CACHED_BYTES // (1.5 * routes.potential.nbytes)):
                self._cache.popitem(last=False)
        return routes

    def cost_along(self, ways: Ints, closed: Closures) -> Floats:
        """The cost of a metre of empty floor. On a flight it is the time taken, up or down as these ways lead."""
        cells = self._flights.cells
        if not len(cells):
            return self.cost
        cost = self.cost.copy()
        cost[cells] *= self._flights.slowness(closed.emergency, angles(ways[cells]))
        return cost

    def solve_for(self, walkers: Ints, spared: int, route: int, closed: Closures, cost: Floats, into: Routes) -> int:
        """One route under any weighting, for all but the `spared` farthest of the people in these cells.

        Farther off it is the route over the empty floor. Returns the cells that were solved, or 0 if that is all.
        """
        empty = Routes(*(part[route] for part in self.with_closed(closed)))
        solved, reach = self._march(route, closed, cost, walkers[empty.potential[walkers] < CUT_OFF], spared)
        return _splice(solved, reach, empty, into)

    def _solve(self, route: int, closed: Closures, cost: Floats) -> Routes:
        """One route over the whole floor. Those whom closed gates cut off walk up to them and wait."""
        (potential, ways), _ = self._march(route, closed, cost, np.zeros(0, np.int32), -1)
        if closed.gates:
            cut = np.isinf(potential)
            potential[cut], ways[cut] = self.open.potential[route, cut] + CUT_OFF, self.open.ways[route, cut]
        return Routes(potential, ways)

    def _march(self, route: int, closed: Closures, cost: Floats, wanted: Ints, spared: int) -> tuple[Routes, float]:
        shut = self._doors.ease(closed.emergency) == 0
        shut[[2 * gate + side for gate in closed.gates for side in (0, 1)]] = True
        links = self._doors.links_without(self._grid.links, shut)
        goal, (rim, steps, distance) = self.goals[route], self._rims[route]
        entered = links[rim] & steps > 0
        seeds = np.concatenate([goal, rim[entered]])
        values = np.concatenate([np.zeros(len(goal)), distance[entered] * cost[rim[entered]]])
        potential, reach = march(self._grid.width, links, cost, seeds, values, wanted, spared)
        return Routes(potential, ways_down(self._grid.width, links, potential)), reach

    def _solve_all(self, closed: Closures) -> Routes:
        """With flights, a first solution at their quicker speeds tells which way each is taken."""
        cost = self.cost_along(np.full(self._grid.size, NOWHERE, np.uint16), closed)
        solved = [self._solve(route, closed, cost) for route in range(len(self.goals))]
        if len(self._flights.cells):
            solved = [self._solve(route, closed, self.cost_along(one.ways, closed)) for route, one in enumerate(solved)]
        return Routes(np.stack([one.potential for one in solved]), np.stack([one.ways for one in solved]))

    def _rim(self, goal: Ints, shape: shapely.Geometry) -> tuple[Ints, Ints, Floats]:
        """The cells next to a goal, their steps into it, and their true distance.

        Marching from the goal's own jagged outline would aim distant walkers at its teeth, metres off their line.
        """
        steps = STEP_Q + STEP_R * self._grid.width
        rim = np.setdiff1d(goal[:, None] + steps, goal)
        into = (np.isin(rim[:, None] + steps, goal) << np.arange(6)).sum(axis=1)
        return rim, into, np.clip(shapely.distance(shapely.points(self._grid.xy[rim]), shape), 0.001, SPACING)


@inner
def _splice(solved: Routes, reach: float, empty: Routes, into: Routes) -> int:
    """Beyond its reach, a route is the empty floor's, dearer by the mean delay at the front.

    Those ways lead into the solved part, and none leads out of it, so nobody walks in a circle.
    """
    cells, front, delay = 0, 0, 0.0
    for cell in range(len(solved.ways)):
        if solved.potential[cell] < np.inf:
            cells += 1
            if solved.potential[cell] >= reach:
                front, delay = front + 1, delay + solved.potential[cell] - empty.potential[cell]
    added = np.float32(delay / max(front, 1))
    for cell in range(len(solved.ways)):
        new, old = solved.potential[cell], empty.potential[cell] + added
        into.potential[cell] = new if new < np.inf else old
    for cell in range(len(solved.ways)):
        new_way, old_way = solved.ways[cell], empty.ways[cell]
        into.ways[cell] = new_way if solved.potential[cell] < np.inf else old_way
    return cells if front else 0
