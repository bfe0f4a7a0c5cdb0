"""Stairs, ramps and escalators on the cells, and how they change walking.

On a flight, a person keeps the lesser of two shares of their free speed: the flight's own, and what the crowd would
leave them on the level times the flight's share of the level's capacity. On a running belt, all keep its speed.
"""

from typing import Any

import numpy as np
from shapely import LineString

from config.jit import part
from config.stairs import BELT_SPEED, ON_A_RAMP, ON_STEPS, TREAD, Flight
from config.venue import CAPACITY, FREE_SPEED, Venue
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.floor.grid import Grid
from prediction.floor.hexagons import SPACING
from prediction.floor.lines import NONE

UP, DOWN = 0, 1
INSET = 1.1 * SPACING  # m from each end to its door, so that no step crosses both it and a gate on the edge
HEADROOM = 1.3  # of all but the door that people get on at, so that the queue forms before a flight and not on it

FLIGHT = np.dtype(
    [
        ("upward", "f4", 2),  # a unit vector on the plan
        ("free", "f4", 2),  # up and down: the share of their free speed that people make on the plan
        ("crowded", "f4", 2),  # their speed in a crowd, over that on the level
        ("belt", "f4"),  # m/s on the plan; 0 if people walk
        ("capacity", "f4", 2),  # persons per metre per second; 0 against a belt
    ]
)


class Flights:
    def __init__(self, venue: Venue, grid: Grid) -> None:
        self.at = np.full(grid.size, NONE, np.int16)  # the flight that each cell is on
        for number, flight in enumerate(venue.stairs):
            self.at[grid.cells_in(flight.area)] = number
        self.cells = np.flatnonzero(self.at != NONE)
        self._records = [np.array([_record(venue, one, out) for one in venue.stairs], FLIGHT) for out in (False, True)]
        self.stop = bool((self._records[False] != self._records[True]).any())  # whether an emergency changes any
        # Each has a door at its foot, then one at its top.
        self.lines = [line for flight in venue.stairs for line in _door_lines(flight)]
        self.width = np.repeat([venue.flight_width(flight) for flight in venue.stairs], 2)
        stated = [bool(flight.capacity_up or flight.capacity_down or flight.max_rate) for flight in venue.stairs]
        self.stated: Flags = np.repeat(np.array(stated, bool), 2)  # the venue file fixes what these doors pass

    def records(self, emergency: bool) -> Records:
        return self._records[emergency]

    def passages(self, emergency: bool) -> Floats:
        """Persons per metre per second for each door, going down and then going up."""
        capacity = self._records[emergency]["capacity"]
        return np.asarray(capacity[:, [DOWN, UP, DOWN, UP]] * (HEADROOM, 1, 1, HEADROOM)).ravel()

    def slowness(self, emergency: bool, bearings: Floats) -> Floats:
        """The time for a metre in each of `cells`, over that on the level. A bearing of NaN is the quicker way."""
        flights = self._records[emergency][self.at[self.cells]]
        free = _by_direction(flights, "free", np.column_stack([np.cos(bearings), np.sin(bearings)]))
        return 1 / np.where(np.isnan(bearings), flights["free"].max(axis=1), free)

    def hindrance(self, emergency: bool, cells: Ints, velocity: Floats, share: Floats) -> Floats:
        """Each person's speed over that on the level, where the crowd leaves them `share`. NaN on a belt."""
        on, hindrance = self.at[cells] != NONE, np.ones(len(cells))
        flights = self._records[emergency][self.at[cells[on]]]
        free, crowded = (_by_direction(flights, name, velocity[on]) for name in ("free", "crowded"))
        hindrance[on] = np.where(flights["belt"] > 0, np.nan, np.minimum(free / (share[on] + 1e-9), crowded))
        return hindrance


@part
def speed_on(flight: Any, heading: Floats, free_speed: float, share: float) -> float:
    """The m/s on the plan of someone whom the crowd would leave `share` of their free speed on the level."""
    if flight.belt:
        return flight.belt  # type: ignore[no-any-return]
    way = DOWN if heading[0] * flight.upward[0] + heading[1] * flight.upward[1] < 0 else UP
    return free_speed * min(flight.free[way], share * flight.crowded[way])  # type: ignore[no-any-return]


def _by_direction(flights: Records, name: str, headings: Floats) -> Floats:
    return np.where((headings * flights["upward"]).sum(axis=1) < 0, flights[name][:, DOWN], flights[name][:, UP])


def _door_lines(flight: Flight) -> list[LineString]:
    """They reach into the rails, so that nobody slips round their ends."""
    share = min(INSET / np.hypot(*flight.ascent), 0.25)
    ends = [np.array(flight.across(along).coords) for along in (share, 1 - share)]
    return [LineString(line + 0.01 * (line - line[::-1]) / np.hypot(*(line[1] - line[0]))) for line in ends]


def _record(venue: Venue, flight: Flight, emergency: bool) -> tuple[Any, ...]:
    """A figure that the file does not give is the usual one, in proportion to the crowd's on the level."""
    level_speed, level_capacity = venue.crowd.free_speed or FREE_SPEED, venue.crowd.capacity or CAPACITY
    upward = flight.ascent / np.hypot(*flight.ascent)
    if flight.runs and (not emergency or flight.in_emergency == "runs"):
        speed = flight.belt_speed or BELT_SPEED
        capacity = flight.max_rate / venue.flight_width(flight) if flight.max_rate else speed / TREAD
        belt = speed * flight.foreshortening
        return upward, belt / level_speed, 0, belt, (capacity, 0) if flight.runs == "up" else (0, capacity)
    up, down = ON_A_RAMP if flight.kind == "ramp" else ON_STEPS
    brisk, dense = level_speed / FREE_SPEED, level_capacity / CAPACITY
    speeds = np.array([flight.speed_up or brisk * up.speed, flight.speed_down or brisk * down.speed])
    capacities = np.array([flight.capacity_up or dense * up.capacity, flight.capacity_down or dense * down.capacity])
    free = speeds * flight.foreshortening / level_speed
    return upward, free, np.maximum(free, HEADROOM * capacities / level_capacity), 0, capacities
