"""A crowd placed on the grid, with what is remembered of each track."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from detection.crowd import Crowd
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.floor.lines import NONE
from prediction.gauge import View
from prediction.potential import GOAL, angles
from prediction.routes import Routes
from prediction.site import Site

TRAIL = 12  # squares of a track's past that are credited with its target when it ends
FASTEST = 4.0  # m/s: a quicker move is a tracker's jump


@cache
def memory_type(targets: int) -> np.dtype:
    return np.dtype(
        [
            ("track", "i8"),
            ("xy", "f8", 2),
            ("cell", "i4"),
            ("age", "f4"),  # s
            ("source", "i4"),  # where it came in, or NONE
            ("first_cell", "i4"),
            ("course", "f4", 2),  # m/s, its velocity over the last few seconds
            ("anchor", "f8", 2),  # where it last stopped
            ("still", "f4"),  # s spent near there
            ("standing", "?"),  # by choice, not in a queue
            ("stayed", "f4"),  # s at its attraction
            ("speed_sum", "f4"),  # the two sums of a least-squares fit of its free speed
            ("speed_weight", "f4"),
            ("evidence", "f4", (targets,)),  # the log-likelihood of its moves, for each target
            ("target", "i4"),  # the likeliest
            ("trail", "i4", TRAIL),
        ],
        align=True,
    )


@dataclass(frozen=True)
class Sighting:
    time: float
    elapsed: float  # s since the last one that was learnt from; 0 for the first
    view: View
    routes: Routes
    memory: Records  # of each person, a copy that the learners bring up to date
    cells: Ints
    xy: Floats
    velocity: Floats  # 0 where it is not known
    timed: Flags  # whether it is
    new: Flags
    ended: Records  # the memories of tracks that are gone
    placed: Ints  # which people of the crowd these are


@cache
def directions() -> Floats:
    """The unit vector of each way that a route can hold; zero at the target, or with no path."""
    return unit_vectors(angles(np.arange(GOAL + 1)))


def sight(site: Site, crowd: Crowd, routes: Routes, before: Records, then: float | None) -> Sighting:
    cells, xy = site.grid.locate(crowd.xy)
    placed = np.flatnonzero(cells != NONE)
    cells, xy, tracks, velocity = (
        cells[placed],
        xy.take(placed, 0),
        crowd.tracks[placed],
        crowd.velocity.take(placed, 0),
    )
    _, old, kept = np.intersect1d(before["track"], tracks, assume_unique=True, return_indices=True)
    rows, gone = np.full(len(tracks), NONE), np.ones(len(before), bool)
    rows[kept], gone[old] = old, False
    new = rows == NONE
    # `take` copies whole records, where indexing would go field by field.
    memory = before.take(rows) if len(before) else np.zeros(len(tracks), before.dtype)
    memory[new] = np.zeros(1, before.dtype)
    timed = np.hypot(*velocity.T) < FASTEST
    velocity[~timed] = 0
    memory["track"] = tracks
    memory["source"][new] = memory["trail"][new] = NONE
    memory["xy"][new] = memory["anchor"][new] = xy[new]
    memory["cell"][new] = memory["first_cell"][new] = cells[new]
    memory["course"][new] = velocity[new]
    return Sighting(
        time=crowd.time,
        elapsed=0.0 if then is None else crowd.time - then,
        view=site.gauge.view(crowd.cameras),
        routes=routes,
        memory=memory,
        cells=cells,
        xy=xy,
        velocity=velocity,
        timed=timed,
        new=new,
        ended=before.compress(gone),
        placed=placed,
    )


def on_the_level(site: Site, sighting: Sighting, hindrance: Floats) -> Sighting:
    """With each velocity divided by what a flight does to it, as the models put that in themselves.

    Nothing is known of a rider's own speed, nor of theirs who have just got on or off.
    """
    stayed_on = site.flights.at[sighting.cells] == site.flights.at[sighting.memory["cell"]]
    timed = sighting.timed & stayed_on & ~np.isnan(hindrance)
    return replace(sighting, velocity=np.where(timed[:, None], sighting.velocity / hindrance[:, None], 0), timed=timed)


def ways_ahead(sighting: Sighting) -> Floats:
    """Each person's direction to their likeliest target, as a unit vector; zero at the target."""
    return np.asarray(directions().take(sighting.routes.ways[sighting.memory["target"], sighting.cells], 0))


def unit_vectors(bearings: Floats) -> Floats:
    """Zero where there is no bearing."""
    return np.asarray(np.nan_to_num(np.column_stack([np.cos(bearings), np.sin(bearings)])))


def sectors_of(directions: Floats) -> Ints:
    return np.asarray(np.rint(np.arctan2(directions[:, 1], directions[:, 0]) / (np.pi / 6)).astype(int) % 12)


def fading(elapsed: float, lifetime: float) -> float:
    return float(np.exp(-elapsed / lifetime))


def blend(sums: Floats, elapsed: float, recall: float, fresh: list[Any]) -> None:
    """Add to running sums whose first row is their weight. Where nothing is added, they fade ten times slower."""
    sums *= np.where(fresh[0] > 0, fading(elapsed, recall), fading(elapsed, 10 * recall))
    sums += elapsed * np.array(fresh, float)
