"""What people decide, whichever model moves them: doors, signs, the choice of exit, dwelling, and the timetable."""

import math
from typing import Any

import numpy as np

from config.jit import inner, kernel
from prediction.arrays import Records
from prediction.floor.lines import NONE
from prediction.guide import Guide
from prediction.member import GONE, HELD, NEAREST_EXIT, STALLED, STANDING, STAYING, WAITING, WALKING, Member, draw
from prediction.routes import CUT_OFF
from prediction.site import Ground

CATCH_UP = 1.0  # s of unused time that a door may make good
RETRY = 0.25  # s between two tries at a door or an entrance
RETHINK = 0.2  # the chance each second that someone free to choose looks for a better exit
WORTH_TURNING = 0.85  # the cost of another exit, over that of one's own, at which one changes
PATIENCE = 45.0  # s added to the wait at a door that take its queue 63% of the way to its tightest
CRUSH = 130.0  # people added to a queue that do so, however short the wait
LOOSE = 3.4  # the jam density of a queue in which nobody presses
LOOSENS = 0.45  # as a queue shrinks, what it has above that falls with this power of its size


@inner
def may_pass(member: Member, passage: int, now: float) -> bool:
    return bool(member.free_at[passage >> 1] <= now and member.gap[passage] < np.inf)


@inner
def go_through(member: Member, passage: int, now: float) -> None:
    door = passage >> 1
    member.free_at[door] = max(member.free_at[door], now - CATCH_UP) + member.gap[passage]
    member.passed[door] += 1


@inner
def is_idle(member: Member, door: int, now: float) -> bool:
    """Whether a door could pass more people than come to it."""
    return bool(member.free_at[door] < now and min(member.gap[2 * door], member.gap[2 * door + 1]) < np.inf)


@inner
def arrive(ground: Ground, member: Member, person: Any) -> None:
    """A person has reached the end of their route: they go on, wait their turn, leave the floor, or stay."""
    if person.route != person.target:
        person.route = person.target
        return
    target, now = ground.targets[person.target], person.due
    if target.is_exit or member.held[person.target] < target.holds:
        if not may_pass(member, 2 * target.door, now):
            person.due += RETRY
            person.pace *= 0.9
            return
        go_through(member, 2 * target.door, now)
        person.state, person.due = GONE if target.is_exit else HELD, np.inf
        member.held[person.target] += not target.is_exit
    else:
        person.state = STAYING
    person.until = now + target.dwell * member.linger


@kernel
def decide(ground: Ground, guide: Guide, member: Member, now: float) -> None:
    """Once a second, before the walking."""
    _keep_to_timetable(ground, guide, member, now)
    queues, rethink = np.zeros(len(member.queue)), 1 if guide.emergency else RETHINK
    turn, stalled, count = draw(member), np.empty(len(member.people), np.uint32), np.uint64(0)
    for person in member.people:
        state = person.state
        turn += rethink - (turn >= 1)  # in turns, which the processor foresees, and not by a draw for each
        if state == GONE:
            continue
        if guide.emergency:
            _make_for_a_way_out(ground, member, person, now)
        elif state in (STAYING, HELD) and person.until <= now:
            onward = int(np.searchsorted(guide.onward[person.target], draw(member), side="right"))
            _send(ground, member, person, onward if onward < len(ground.targets) else NEAREST_EXIT, now)
        if person.target == NEAREST_EXIT or (state == WALKING and turn >= 1 and person.flexible):
            _choose_exit(ground, guide, person)
        if state == WALKING:
            cell = np.uint64(person.cell)
            if len(guide.sign_route) and guide.sign_at[cell] != NONE:
                _read_sign(guide, member, person)
            if member.tightest:
                stalled[count] = cell
                count += np.uint64(person.pace < STALLED * person.speed)
        elif state == WAITING and person.until < now - 1:
            queues[ground.basin[ground.patch[person.cell]]] += 1
    if member.tightest:
        for cell in stalled[:count]:
            queues[np.uint64(ground.basin[np.uint64(ground.patch[cell])])] += 1
        _tighten(ground, member, queues)


@kernel
def choose_exits(ground: Ground, guide: Guide, people: Records) -> None:
    """Give a target to all who have none yet."""
    for person in people:
        if person.target == NEAREST_EXIT:
            _choose_exit(ground, guide, person)


@inner
def _send(ground: Ground, member: Member, person: Any, target: int, now: float) -> None:
    if person.state == HELD:
        place = ground.targets[person.target]
        member.held[person.target] -= 1
        person.state = WAITING
        person.cell = ground.goal_cells[place.first + int(draw(member) * (place.last - place.first))]
        person.due = person.until = max(now, member.free_at[place.door])
        go_through(member, 2 * place.door, now)
    else:
        person.due = min(person.due, now + draw(member))
        person.state, person.until = WALKING, 0
    person.target = person.route = target
    person.flexible, person.told = target == NEAREST_EXIT, NONE


@inner
def _make_for_a_way_out(ground: Ground, member: Member, person: Any, now: float) -> None:
    """Everyone takes the exit that costs least, but for those whom a sign has sent to another."""
    leaving = ground.targets[max(person.target, 0)].is_exit
    if person.state == WAITING:
        if not leaving:
            person.target, person.flexible = NEAREST_EXIT, True
    elif person.state != WALKING or not leaving or (person.told == NONE and not person.flexible):
        _send(ground, member, person, NEAREST_EXIT, now)


@inner
def _choose_exit(ground: Ground, guide: Guide, person: Any) -> None:
    """Take the exit that costs least, congestion included; in a venue with none to reach, any target."""
    best, least = person.target, np.inf
    if best != NEAREST_EXIT:
        own = guide.potential[best, person.cell]
        least = own * WORTH_TURNING if own < CUT_OFF else CUT_OFF if own < np.inf else own
    for number in range(len(ground.targets)):
        target, cost = ground.targets[number], guide.potential[number, np.uint64(person.cell)]
        if not (target.usual or (target.is_exit and guide.emergency)):
            cost += 2 * CUT_OFF
        if cost < least:
            best, least = number, cost
    if best != person.target or best == NEAREST_EXIT:
        person.target = person.route = max(best, 0)


@inner
def _read_sign(guide: Guide, member: Member, person: Any) -> None:
    sign = guide.sign_at[person.cell]
    route = guide.sign_route[sign]
    if person.told != route and guide.concerns[sign, person.target]:
        person.told = route
        if draw(member) < member.follow and guide.potential[route, person.cell] < CUT_OFF:
            person.route, person.flexible, person.until = route, False, 0
            if route < guide.concerns.shape[1]:
                person.target = route


@inner
def _keep_to_timetable(ground: Ground, guide: Guide, member: Member, now: float) -> None:
    """While an attraction empties, send its share for this second away, from those at it or on their way to it."""
    for event in member.events:
        if not event.start <= now < event.end:
            continue
        there = 0
        for person in member.people:
            there += person.target == event.leave and person.state in (WALKING, STANDING, STAYING, HELD)
        chance = event.rate / max(there, 1) if event.rate else 1 / (event.end - now)
        for person in member.people:
            if person.target == event.leave and person.state not in (WAITING, GONE) and draw(member) < chance:
                target = event.to[int(draw(member) * event.choices)] if event.choices else NEAREST_EXIT
                _send(ground, member, person, target, now)


@inner
def _tighten(ground: Ground, member: Member, queues: np.ndarray) -> None:
    """A queue density that was seen is only a lower bound: a queue tightens as it grows, and loosens as it shrinks."""
    for door in range(len(queues)):
        size, learnt = queues[door], member.queue[door]
        enough = min(PATIENCE * member.rate[door], CRUSH) if door < len(member.rate) else CRUSH
        grown = 1 - math.exp(-(((size - learnt) / enough) ** 2))
        queues[door] = grown if size >= learnt else ((size + 3) / (learnt + 3)) ** LOOSENS - 1
    for patch in range(len(member.room)):
        jam, change = member.jam[patch], queues[np.uint64(ground.basin[patch])]
        member.room[patch] = 1 / (jam + change * max(0, member.tightest - jam if change >= 0 else jam - LOOSE))
