"""What all members of a run share: the routes as congestion now weights them, and what the signs say."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from config.jit import kernel
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.controls import Controls
from prediction.floor.hexagons import CELL_AREA, SPACING, neighbour
from prediction.floor.lines import NONE
from prediction.floor.sight import HEADING
from prediction.member import STAYING, WALKING
from prediction.potential import NOWHERE, sector_of
from prediction.routes import Closures, Routes
from prediction.site import Site

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or an executor's

CROWD_COST = 0.2  # extra cost of a metre for each person/m2 there
STALL_COST = 0.6  # and again for each who stands; twice that for each who comes the other way
PASSED = 0.15  # the cost that is overlooked, as a lone person is passed, not walked round
BLUR = 0.35  # m for each second until the next look: finer detail would be out of date, and draw people into its gaps
STALLED = 0.35  # share of their free speed under which a person is queueing
NEWEST = 0.5  # the weight of the newest look; with more, a crowd swings to and fro between two routes
NOTICED = 0.6  # a change in cost that is worth solving a route again for
# Cells solved for each simulated second. Queues need it most: under a stale route they grow into long, dense files.
SOLVED_ANYWAY, SOLVED_PER_PERSON, SOLVED_PER_STALLED = 3000, 0.5, 25
FRESH = 5  # s: a large floor's routes are solved no more often
LEAST_INTERVAL, LONGEST_INTERVAL = 2, 6  # s between two looks at the congestion


class Guide(NamedTuple):
    potential: Floats  # (route, cell)
    ways: Ints
    sign_at: Ints  # the sign read in each cell, or NONE
    sign_route: Ints  # where each sign points
    concerns: Flags  # (sign, target): whether people going there heed it
    onward: Floats  # (target, target): cumulative shares of where people go after a dwell; the rest take any exit
    emergency: bool


class Guidance:
    """Keeps a Guide up to date. Solving routes costs more than walking, so it works to a budget counted in cells."""

    def __init__(self, site: Site, onward: Floats | None = None) -> None:
        self._site = site
        targets = len(site.goals)
        self._onward = np.zeros((targets, targets)) if onward is None else onward.cumsum(axis=1)
        self._closed: Closures | None = None
        self._cells = int(site.grid.walkable.sum())
        self._load: Floats | None = None  # (cell, 3): persons/m2, and the same times their relative velocity
        self._staleness = np.zeros(len(site.router.goals))
        self._budget = 0.0

    def obey(self, controls: Controls, gate_rates: Floats) -> None:
        site = self._site
        closed = site.router.closures(gate_rates, controls.emergency)
        if closed != self._closed:
            self._closed, self._routes, self._shared = closed, site.router.with_closed(closed), True
            self._staleness[:] = NOTICED
        sign_at = np.full(site.grid.size, NONE, np.int16)
        sign_route = np.zeros(len(site.signs), np.int16)
        concerns = np.zeros((len(site.signs), len(site.goals)), bool)
        for number, sign in enumerate(site.venue.signs):
            if controls.signs.get(sign.id) in site.router.names:
                sign_at[site.signs[number]] = number
                sign_route[number] = site.router.names.index(controls.signs[sign.id])
                concerns[number] = self._concerned(number, sign_route[number])
        self.guide = Guide(*self._routes, sign_at, sign_route, concerns, self._onward, controls.emergency)

    def reweigh(self, crowds: Sequence[Records], seconds: float, spread: Spread) -> int:
        """Solve again, under the members' mean congestion, the routes that need it most and that the budget affords.

        Returns the seconds until the next look.
        """
        site = self._site
        load, users = np.zeros((site.grid.size, 3), np.float32), np.zeros(len(self._staleness))
        present, stalled = np.mean([_weigh(people, load, users) for people in crowds], axis=0)
        if not users.any():
            return LEAST_INTERVAL
        whole = self._cells * np.count_nonzero(users)
        allowance = SOLVED_ANYWAY + min(SOLVED_PER_PERSON * present + SOLVED_PER_STALLED * stalled, whole / FRESH)
        interval = max(LEAST_INTERVAL, min(LONGEST_INTERVAL, math.ceil(whole / allowance)))
        _blur(site.grid.width, site.grid.links, load, _carried(BLUR * interval))
        load /= CELL_AREA * len(crowds)
        if self._load is None:
            self._load = load
        else:
            load -= self._load
            load *= NEWEST
            self._load += load
        self._staleness += (CROWD_COST + STALL_COST) * max(load.max(), -load.min())
        self._budget = min(self._budget + seconds * allowance, self._cells * len(users))
        need = np.where(self._staleness >= NOTICED, self._staleness * users, 0)
        chosen = np.argsort(-need, kind="stable")[: min(np.count_nonzero(need), int(self._budget // self._cells))]
        if len(chosen) and self._shared:
            self._routes, self._shared = Routes(self._routes.potential.copy(), self._routes.ways.copy()), False
            self.guide = self.guide._replace(potential=self._routes.potential, ways=self._routes.ways)
        for route, (potential, ways) in zip(chosen, spread(self._solve, chosen), strict=True):
            self._routes.potential[route], self._routes.ways[route] = potential, ways
        self._staleness[chosen] = 0
        self._budget -= self._cells * len(chosen)
        return interval

    def _solve(self, route: int) -> Routes:
        router, closed = self._site.router, self._closed or Closures()
        assert self._load is not None
        ways = router.with_closed(closed).ways[route]
        return router.solve(route, closed, _cost(self._load, ways, router.cost_along(ways, closed)))

    def _concerned(self, sign: int, route: int) -> Flags:
        """A sign to an exit speaks to all who are leaving; one to a gate, to all for whom it lies on the way."""
        site = self._site
        if route < len(site.goals):
            listed = np.isin(site.router.names[: len(site.goals)], site.venue.signs[sign].routes)
            return np.asarray(listed | (site.ground.targets["is_exit"] & site.ground.targets["is_exit"][route]))
        potential = site.router.open.potential
        from_gate, from_sign = (
            potential[:, cells].min(axis=1, initial=np.inf) for cells in (site.router.goals[route], site.signs[sign])
        )
        return (from_gate < from_sign + 0.8 * from_sign[route])[: len(site.goals)]  # type: ignore[no-any-return]


@kernel
def _weigh(people: Records, load: Floats, users: Floats) -> tuple[int, int]:
    """Add to each person's cell 1 and their velocity over their free speed, and count the walkers on each route.

    Returns how many are on the floor, and how many of them are held up.
    """
    present = stalled = 0
    for person in people:
        if person.state <= STAYING:
            cell, share = np.uint64(person.cell), min(1, person.pace / person.speed)
            load[cell, 0] += 1
            load[cell, 1] += share * HEADING[person.sector, 0]
            load[cell, 2] += share * HEADING[person.sector, 1]
            held_up = person.state == WALKING and share < STALLED
            users[person.route] += (person.state == WALKING) + 4 * held_up
            present, stalled = present + 1, stalled + held_up
    return present, stalled


def _carried(deviation: float) -> np.float32:
    """The share c that each sweep of the blur carries on, from deviation^2 = 3 SPACING^2 c / (1 - c)^2."""
    half = 1.5 * (SPACING / deviation) ** 2
    return np.float32(1 + half - math.sqrt(half * (2 + half)))


@kernel
def _blur(width: int, links: Ints, load: Floats, carried: np.float32) -> None:
    """Smooth to and fro along the three axes, never through a wall.

    The weights must fall steadily with distance. Under a sum over a disc, floor in the middle of a narrow stream is no
    dearer than floor beside it, and a crowd draws itself together into files.
    """
    floor = np.ones(len(links), np.float32)  # blurred alike, to make up for what the walls cut off
    for direction in range(6):
        back, forwards = neighbour(width, 0, direction), direction >= 3
        for n in range(len(links)):
            cell = n if forwards else len(links) - 1 - n
            if links[cell]:
                here, before = np.uint64(cell), np.uint64(cell + back)
                taken, kept = carried * np.float32(links[cell] >> direction & 1), np.float32(1) - carried
                floor[here] = kept * floor[here] + taken * floor[before]
                for part in range(3):
                    load[here, part] = kept * load[here, part] + taken * load[before, part]
    for cell in range(len(links)):
        for part in range(3):
            load[cell, part] /= floor[cell]


@kernel
def _cost(load: Floats, ways: Ints, empty: Floats) -> Floats:
    """People who go the route's own way at full speed add least, those who stand more, and oncoming ones most."""
    cost = np.empty_like(empty)
    for cell in range(len(cost)):
        along = 0.0
        if ways[cell] < NOWHERE:
            sector = sector_of(ways[cell])
            along = load[cell, 1] * HEADING[sector, 0] + load[cell, 2] * HEADING[sector, 1]
        cost[cell] = empty[cell] + max(0, CROWD_COST * load[cell, 0] + STALL_COST * (load[cell, 0] - along) - PASSED)
    return cost
