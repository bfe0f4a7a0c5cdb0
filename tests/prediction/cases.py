"""Measurements that the tests take a sample of, and benchmarks/verification.py takes in full."""

import numpy as np
from shapely import box

from config.venue import FREE_SPEED
from prediction.simulation import Simulation
from tests.prediction.venues import (
    Placement,
    crowd_in,
    leaving_times,
    paths_of,
    room_with_door,
    room_with_flight,
    site_of,
    steady_flow,
)


def straight_walk(model, place):
    """Over 40 m of open floor to a 0.5 m target: the most metres off the line, and the share by which it is late."""
    site = site_of(place(box(-3, -4, 44, 4)), {"out": place(box(40, -0.25, 40.5, 0.25))})
    simulation = Simulation(site, model=model)
    simulation.add(place.points([0, 0]), speeds=np.array([1.33]))
    path = place.undo(paths_of(simulation, 40, 0.1)[:, 0])
    return np.abs(path[:, 1]).max(), simulation.time * 1.33 / 40 - 1


def door_flow(model, width, capacity, place, seed=0):
    """Persons per second out of a room in which a crowd waits; 0 if the door locks up."""
    people = round(50 + 60 * width)
    site = room_with_door(width, place, crowd={"capacity": capacity})
    simulation = crowd_in(site, place(box(-people / 30, -6, 0, 6)), people, model, seed)
    times = leaving_times(simulation, 30 + 2 * people / (capacity * width))
    return 0 if simulation.remaining else steady_flow(times)


def speed_in_a_corridor(model, density):
    """The mean speed in the middle of a long, evenly filled corridor, before its ends are felt there."""
    place = Placement(17)
    site = site_of(place(box(0, 0, 61, 6)), {"out": place(box(60, 0, 61, 6))})
    count = round(density * 300)
    simulation = crowd_in(site, place(box(0, 0, 50, 6)), count, model, speeds=np.full(count, FREE_SPEED))
    simulation.advance(4)
    before, after = place.undo(paths_of(simulation, 8.5, 4)[[0, 1]])[..., 0]
    return (after - before)[(before > 12) & (before < 32)].mean() / 4


def flight_time(model, place, way, speed=FREE_SPEED, **flight):
    """The seconds that one person takes over 10 m of slope, 2 m wide."""
    site = room_with_flight(2, way, place, **flight)
    simulation = Simulation(site, model=model)
    simulation.add(place.points([-3, 0]), speeds=np.array([speed]))
    x = place.undo(paths_of(simulation, 60, 0.1)[:, 0])[:, 0]
    return 0.1 * np.count_nonzero((x >= 0) & (x < 10 * site.venue.stairs[0].foreshortening))


def flight_flow(model, width, way, place, seed=0, controls=None, **flight):
    """Persons per second over a flight before which a crowd waits; 0 if it locks up."""
    people = round(50 + 50 * width)
    site = room_with_flight(width, way, place, **flight)
    simulation = crowd_in(site, place(box(-people / 30, -6, 0, 6)), people, model, seed)
    past = place.undo(paths_of(simulation, 400, 0.5, controls))[..., 0] > 2
    return 0 if simulation.remaining else steady_flow(0.5 * np.sort(past.argmax(axis=0)))
