"""Runs the members of a forecast or a trial, and gathers what they did each second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prediction.arrays import Floats, Ints
from prediction.controls import Controls
from prediction.guide import Spread
from prediction.logbook import Logbook, new_logbook, note
from prediction.member import Member
from prediction.pictures import Densities, Paths
from prediction.run import Run
from prediction.site import Site
from prediction.situation import Draw, Situation

WORTH_SORTING = 2000  # people: fewer fit in the processor's cache, with the floor that they are on
TILE = 8.0  # m


@dataclass(frozen=True)
class Outcome:
    figures: Floats  # (member, second, zone, figure), as the gauge gives them
    tallies: Floats  # (member, second, tally)
    harms: Floats  # (member, second, zone)


def play(
    site: Site,
    spread: Spread,
    situation: Situation,
    controls: Controls,
    horizon: float,
    models: Sequence[str],
    seed: int,
    harm: bool = False,
    densities: Densities | None = None,
    paths: Paths | None = None,
    until: int | None = None,
) -> Outcome:
    """Run one member for each of `models`, to the first whole second at or past the horizon, or only `until`."""
    count, seconds = len(models), until or math.ceil(horizon)

    def draw(number: int) -> tuple[Member, Floats, Logbook]:
        member, xy = Draw(site, situation, seed, number, count).member(controls, math.ceil(horizon))
        order = _walking_order(member.people["route"], xy)
        logbook = new_logbook(site, situation.view, seconds + 1, harm)
        if paths:
            logbook = paths.follow(number, member.people, order, logbook)
        return member._replace(people=member.people.take(order)), xy.take(order, 0), logbook

    def start(number: int) -> None:
        note(logbooks[number], members[number].people, 0)
        look(number, 0)

    def look(number: int, second: int) -> None:
        if densities:
            densities.add(second, logbooks[number].local)

    members, xy, logbooks = zip(*spread(draw, range(count)), strict=True)
    run = Run(site, situation.onward, spread)
    run.cast(members, models, xy, controls, logbooks)
    list(spread(start, range(count)))
    run.advance(seconds, densities.seconds if densities else (), look)
    pages = ((logbook.figures, logbook.tallies, logbook.harms) for logbook in logbooks)
    figures, tallies, harms = map(np.stack, zip(*pages, strict=True))
    return Outcome(np.maximum(figures, figures[..., :1]), tallies, harms)


def _walking_order(routes: Ints, xy: Floats) -> Ints:
    """People who set out from one tile on one route stay close, so taking them in turn keeps their cells in the cache.

    Within a tile they keep their order. Sorted by cell, those walking south would all step front first, and go faster.
    """
    if len(routes) < WORTH_SORTING:
        return np.arange(len(routes))
    column, row = ((xy - xy.min(axis=0)) * (1 / TILE)).astype(np.int16).T
    return np.lexsort((column, row, routes))
