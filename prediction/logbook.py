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
    owner: Ints  # of each cell: the zone whose limits those are
    local: Floats  # of each cell, at the last second that was noted
    figures: Floats  # (second, zone, figure), as the gauge gives them
    tallies: Floats  # (second, tally)
    harms: Floats  # (second, zone): the tally CRITICAL, on each zone's own floor
    followed: Ints  # the people whose cells are noted,
    followed_at: Ints  # and the seconds
    trails: Ints  # (one of those seconds, followed person): their cell, or NONE off the floor


def new_logbook(site: Site, view: View, pages: int, harm: bool = False) -> Logbook:
    """With a page for each second from 0 on. Nothing is noted past the last."""
    return Logbook(
        scales=view.scales,
        lost=view.lost,
        limits=site.gauge.limits[: None if harm else 0],
        owner=site.gauge.owner,
        local=np.zeros(site.grid.size if pages else 0, np.float32),
        figures=np.zeros((pages, len(site.gauge.zones), 3)),
        tallies=np.zeros((pages, 6)),
        harms=np.zeros((pages, len(site.gauge.zones))),
        followed=np.zeros(0, np.int64),
        followed_at=np.zeros(0, np.int64),
        trails=np.zeros((0, 0), np.int32),
    )


@kernel
def note(logbook: Logbook, people: Records, second: int) -> None:
    if second >= len(logbook.figures):
        return
    cells = _cells(people)
    gauge_cells(logbook.scales, cells, np.uint16, logbook.local, logbook.figures[second])
    logbook.tallies[second, PRESENT] = len(cells)
    if len(logbook.limits):
        _tally(logbook, people, second)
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
def _tally(logbook: Logbook, people: Records, now: int) -> None:
    local, limits, seen, lost = logbook.local, logbook.limits, logbook.scales.seen, logbook.lost
    critical = warned = under_way = unseen_queue = on_lost_floor = 0
    for person in people:
        cell, harmed = np.uint64(person.cell), False
        if person.state <= STAYING:
            warned += local[cell] >= limits[cell, 0]
            harmed = local[cell] >= limits[cell, 1]
            under_way += person.state == WALKING
            if not seen[cell]:
                unseen_queue += person.state == WALKING and person.pace < STALLED * person.speed
                on_lost_floor += lost[cell]
        elif person.state == WAITING and person.until <= now:
            under_way += 1
            harmed = person.until < now - KEPT_OUT
            warned += harmed
        if harmed:
            critical += 1
            logbook.harms[now, logbook.owner[person.cell]] += 1
    tally = logbook.tallies[now]
    tally[CRITICAL], tally[WARNED], tally[UNDER_WAY] = critical, warned, under_way
    tally[UNSEEN_QUEUE], tally[ON_LOST_FLOOR] = unseen_queue, on_lost_floor
