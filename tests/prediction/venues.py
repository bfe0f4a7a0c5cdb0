"""Small venues, at any rotation and offset, and ways to run crowds through them."""

import numpy as np
import shapely
from shapely import affinity, box

from config.checks import faults
from config.stairs import Flight
from config.venue import Venue
from prediction.simulation import Simulation
from prediction.site import Site


class Placement:
    """Turns and shifts a drawing, so that a test meets the cells at another angle and phase."""

    def __init__(self, degrees=0.0, shift=(0.0, 0.0)):
        self.degrees, self.shift = degrees, shift

    def __repr__(self):
        return f"{self.degrees:.0f} degrees"

    def __call__(self, shape):
        return affinity.translate(affinity.rotate(shape, self.degrees, origin=(0, 0)), *self.shift)

    def points(self, xy):
        return shapely.get_coordinates(self(shapely.MultiPoint(np.reshape(xy, (-1, 2)))))

    def undo(self, xy):
        angle = np.radians(self.degrees)
        return (xy - self.shift) @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def placements(count, seed=0):
    rng = np.random.default_rng(seed)
    return [Placement(), *(Placement(rng.uniform(0, 360), rng.uniform(-50, 50, 2)) for _ in range(count - 1))]


def site_of(walkable, exits=None, emergency_only=(), **more):
    places = [
        {"id": name, "area": area, "emergency_only": name in emergency_only} for name, area in (exits or {}).items()
    ]
    venue = Venue.model_validate({"walkable": walkable, "exits": places, **more})
    assert faults(venue) == []
    return Site(venue)


def scatter(area, count, seed=0):
    rng = np.random.default_rng(seed)
    x0, y0, x1, y1 = area.bounds
    xy = rng.uniform((x0, y0), (x1, y1), (int(3 * count * area.envelope.area / area.area) + 20, 2))
    return xy[shapely.contains_xy(area, *xy.T)][:count]


def room_with_door(width, place=None, depth=0.2, length=12.0, **more):
    """A room left of x = 0, a door through a wall of `depth`, and a yard with the exit."""
    place = place or Placement()
    floor = box(-length, -6, 0, 6) | box(-1, -width / 2, depth + 1, width / 2) | box(depth, -6, depth + 5, 6)
    return site_of(place(floor), {"out": place(box(depth + 4, -6, depth + 5, 6))}, **more)


def flight(area, way, place=None, name="flight", **keys):
    """One that people who walk towards greater x take `up` or `down`."""
    place = place or Placement()
    top = place.points([area.bounds[2 if way == "up" else 0], area.centroid.y])[0]
    return {"id": name, "area": place(area), "top": tuple(top), **keys}


def room_with_flight(width, way, place=None, **keys):
    """A room left of x = 0, a flight that is 10 m long on its slope, and a yard with the exit."""
    place = place or Placement()
    length = 10 * Flight.model_validate(flight(box(0, 0, 1, 1), way, **keys)).foreshortening
    steps = box(0, -width / 2, length, width / 2)
    floor = box(-12, -6, 0, 6) | steps | box(length, -6, length + 5, 6)
    exits = {"out": place(box(length + 4, -6, length + 5, 6))}
    return site_of(place(floor), exits, stairs=[flight(steps, way, place, **keys)])


def crowd_in(site, area, count, model=None, seed=0, **more):
    simulation = Simulation(site, seed, model)
    simulation.add(scatter(area & site.grid.floor, count, seed), **more)
    return simulation


def stream(site, area, rate, seconds, model=None, target=None):
    """People who come in evenly, at `rate` a second."""
    count = round(rate * seconds)
    return crowd_in(site, area, count, model, targets=[target] * count, starts=np.arange(count) / rate)


def paths_of(simulation: Simulation, longest, step, controls=None):
    """(frame, person, 2), until all have left; NaN for someone who is not on the floor."""
    frames = []
    while simulation.remaining and simulation.time < longest:
        crowd = simulation.crowd()
        frames.append(np.full((simulation.numbered, 2), np.nan))
        frames[-1][crowd.tracks] = crowd.xy
        simulation.advance(step, controls)
    return np.array(frames)


def stays_on_the_floor(site, paths):
    """Whether no move between two frames goes through a wall. A chord may clip a corner by a few centimetres."""
    moves = np.stack([paths[:-1], paths[1:]], axis=2).reshape(-1, 2, 2)
    floor = site.venue.floor.buffer(0.04)
    shapely.prepare(floor)
    return shapely.covers(floor, shapely.linestrings(moves[np.isfinite(moves).all(axis=(1, 2))])).all()


def leaving_times(simulation: Simulation, longest, step=0.5, controls=None):
    """When each person who left did so, in order."""
    times, before = [], simulation.remaining
    while simulation.remaining and simulation.time < longest:
        simulation.advance(step, controls)
        times += [simulation.time] * (before - simulation.remaining)
        before = simulation.remaining
    return np.array(times)


def steady_flow(times):
    """Persons per second between the first and the last fifth."""
    first, last = len(times) // 5, 4 * len(times) // 5
    return (last - first) / (times[last] - times[first])
