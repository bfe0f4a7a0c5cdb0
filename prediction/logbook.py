"""What is noted of a member at each whole second, without leaving compiled code."""

from typing import NamedTuple

import numpy as np

from config.jit import inner, kernel
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.floor.lines import NONE
from prediction.gauge import Scales, View, gauge_cells
from prediction.member import STALLED, STAYING, WAITING, WALKING
from prediction.site import Site

# What is tallied. All but the first are left at 0 in a logbook without `limits`.
PRESENT, CRITICAL, WARNED, UNDER_WAY, UNSEEN_QUEUE, ON_LOST_FLOOR = range(6)
KEPT_OUT = 5.0  # s after which an arrival who cannot get in counts as harmed


class Logbook(NamedTuple):
    scales: Scales
    lost: Flags
    limits: Floats  # (cell, 2): the warning and the critical density
    local: Floats  # of each cell, at the last second that was noted
    figures: Floats  # (second, zone, figure), as the gauge gives them
    tallies: Floats  # (second, tally)
    followed: Ints  # the people whose cells are noted,
    followed_at: Ints  # and the seconds
    trails: Ints  # (one of those seconds, followed person): their cell, or NONE off the floor


def new_logbook(site: Site, view: View, pages: int, harm: bool = False) -> Logbook:
    """With a page for each second from 0 on. Nothing is noted past the last."""
    return Logbook(
        scales=view.scales,
        lost=view.lost,
        limits=site.gauge.limits[: None if harm else 0],
        local=np.zeros(site.grid.size if pages else 0, np.float32),
        figures=np.zeros((pages, len(site.gauge.zones), 3)),
        tallies=np.zeros((pages, 6)),
        followed=np.zeros(0, np.int64),
        followed_at=np.zeros(0, np.int64),
        trails=np.zeros((0, 0), np.int32),
    )


@kernel
def note(logbook: Logbook, people: Records, second: int) -> None:
    if second >= len(logbook.figures):
        return
    cells, tally = _cells(people), logbook.tallies[second]
    gauge_cells(logbook.scales, cells, np.uint16, logbook.local, logbook.figures[second])
    tally[PRESENT] = len(cells)
    if len(logbook.limits):
        _tally(people, second, logbook.local, logbook.limits, logbook.scales.seen, logbook.lost, tally)
    for row, then in enumerate(logbook.followed_at):
        if then == second:
            for n, number in enumerate(logbook.followed):
                logbook.trails[row, n] = people[number].cell if people[number].state <= STAYING else NONE


@kernel
def _cells(people: Records) -> Ints:
    cells, count = np.empty(len(people), np.int32), 0
    for person in people:
        cells[np.uint64(count)] = person.cell
        count += person.state <= STAYING
    return cells[:count]


@inner
def _tally(people: Records, now: int, local: Floats, limits: Floats, seen: Flags, lost: Flags, tally: Floats) -> None:
    critical = warned = under_way = unseen_queue = on_lost_floor = 0
    for person in people:
        cell = np.uint64(person.cell)
        if person.state <= STAYING:
            warned += local[cell] >= limits[cell, 0]
            critical += local[cell] >= limits[cell, 1]
            under_way += person.state == WALKING
            if not seen[cell]:
                unseen_queue += person.state == WALKING and person.pace < STALLED * person.speed
                on_lost_floor += lost[cell]
        elif person.state == WAITING and person.until <= now:
            under_way += 1
            critical += person.until < now - KEPT_OUT
            warned += person.until < now - KEPT_OUT
    tally[CRITICAL], tally[WARNED], tally[UNDER_WAY] = critical, warned, under_way
    tally[UNSEEN_QUEUE], tally[ON_LOST_FLOOR] = unseen_queue, on_lost_floor
