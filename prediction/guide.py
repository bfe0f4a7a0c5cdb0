"""What all members of a run share: the routes as congestion now weights them, and what the signs say."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from config.jit import kernel
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.congestion import CROWD_COST, STALL_COST, blend, blur, carried_for, cost_under, weigh
from prediction.controls import Controls
from prediction.floor.hexagons import CELL_AREA
from prediction.floor.lines import NONE
from prediction.member import WALKING
from prediction.potential import LEAST_MARCHED
from prediction.routes import Closures, Routes
from prediction.site import Site

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or an executor's

BLUR = 0.35  # m for each second until the next look: finer detail would be out of date, and draw people into its gaps
NEWEST = 0.5  # the weight of the newest look; with more, a crowd swings to and fro between two routes
NOTICED = 0.6  # a change in cost that is worth solving a route again for
# Cells solved for each simulated second. Queues need it most: under a stale route they grow into long, dense files.
SOLVED_ANYWAY, SOLVED_PER_PERSON, SOLVED_PER_STALLED = 3000, 0.5, 25
FRESH = 5  # s: a large floor's routes are solved no more often
SAMPLED = 2  # members whose walkers a route is solved for
STRAGGLERS, MOST_STRAGGLERS = 0.05, 100  # the farthest of them, who may go by the empty floor: a share, and at most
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
        self._load: Floats | None = None
        self._staleness = np.zeros(len(site.router.goals))
        self._sizes = np.zeros(len(site.router.goals), int)  # the cells that each route last took to solve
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
        load, users = np.zeros((3, site.grid.size), np.float32), np.zeros(len(self._staleness))
        present, stalled = np.mean([weigh(people, load, users) for people in crowds], axis=0)
        if not users.any():
            return LEAST_INTERVAL
        fair_share = min(self._cells, max(LEAST_MARCHED, self._cells // int(np.count_nonzero(users))))
        sizes = np.where(self._sizes, self._sizes, fair_share)
        whole = int(sizes[users > 0].sum())
        allowance = SOLVED_ANYWAY + min(SOLVED_PER_PERSON * present + SOLVED_PER_STALLED * stalled, whole / FRESH)
        interval = max(LEAST_INTERVAL, min(LONGEST_INTERVAL, math.ceil(whole / allowance)))
        blur(site.grid.width, site.grid.links, load, carried_for(BLUR * interval))
        if self._load is None:
            self._load, weight = np.zeros_like(load), 1.0
        else:
            weight = NEWEST
        change = blend(self._load.ravel(), load.ravel(), np.float32(CELL_AREA * len(crowds)), np.float32(weight))
        self._staleness += (CROWD_COST + STALL_COST) * np.float32(change)
        self._budget = min(self._budget + seconds * allowance, self._cells * len(users))
        need = np.where(self._staleness >= NOTICED, self._staleness * users, 0)
        needy = np.argsort(-need, kind="stable")[: np.count_nonzero(need)]
        chosen = needy[sizes[needy].cumsum() <= self._budget]
        if len(chosen) and self._shared:
            self._routes, self._shared = Routes(self._routes.potential.copy(), self._routes.ways.copy()), False
            self.guide = self.guide._replace(potential=self._routes.potential, ways=self._routes.ways)
        self._sizes[chosen] = list(spread(lambda route: self._solve(route, crowds[:SAMPLED]), chosen))
        self._staleness[chosen] = 0
        self._budget -= int(self._sizes[chosen].sum())
        return interval

    def _solve(self, route: int, crowds: Sequence[Records]) -> int:
        """Returns the cells that it took."""
        router, closed = self._site.router, self._closed or Closures()
        assert self._load is not None
        ways = router.with_closed(closed).ways[route]
        cost = cost_under(self._load, ways, router.cost_along(ways, closed))
        walkers = np.concatenate([_walkers_on(route, people) for people in crowds])
        spared = int(min(STRAGGLERS * len(walkers), MOST_STRAGGLERS * len(crowds)))
        into = Routes(self._routes.potential[route], self._routes.ways[route])
        return router.solve_for(walkers, spared, route, closed, cost, into) or self._cells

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
def _walkers_on(route: int, people: Records) -> Ints:
    cells, count = np.empty(len(people), np.int32), 0
    for person in people:
        cells[np.uint64(count)] = person.cell
        count += (person.state == WALKING) & (person.route == route)
    return cells[:count]
