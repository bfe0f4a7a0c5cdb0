"""A trial crowd in a venue that need not have been saved: what it came to, and frames to play on the plan."""

import json
import math
from dataclasses import asdict

from config.errors import InputError
from config.scenario import Scenario
from config.venue import Venue

MOST_PEOPLE = 50_000
LONGEST = 1800  # s
MOST_DOTS = 1000  # people whose positions are sent
MOST_FRAMES = 600


def checked(venue: Venue, scenario: Scenario) -> Scenario:
    """Without a timetable: a trial has only the people that it is given."""
    scenario = scenario.model_copy(update={"timetable": ()})
    people = sum(group.count for group in scenario.people) + sum(each.event.people or 0 for each in scenario.arrivals)
    if people > MOST_PEOPLE or scenario.duration > LONGEST:
        raise InputError(f"a trial takes up to {MOST_PEOPLE:,} people and {LONGEST} s; `crowdward simulate` takes more")
    for _, message in scenario.faults(venue):
        raise InputError(f"the trial crowd {message}")
    return scenario


def run_trial(venue: Venue, scenario: Scenario) -> str:
    """As JSON, which takes too long to write in the server's own process."""
    from prediction.scenario import controls_of, play, stage
    from prediction.simulation import DEFAULT_SEED
    from prediction.site import Site

    site = Site(scenario.applied_to(venue).model_copy(update={"cameras": ()}))  # a planner sees the whole floor
    simulation, controls = stage(site, scenario, DEFAULT_SEED), controls_of(scenario)
    every, crowds = math.ceil(simulation.people / MOST_DOTS), []

    def record(until: float) -> None:
        simulation.advance(until - simulation.time, controls)
        crowd = simulation.crowd()
        drawn = crowd.tracks % every == 0
        crowds.append((until, len(crowd), crowd.tracks[drawn], crowd.xy[drawn]))

    result = play(site, scenario, simulation, record)
    limits = {zone.id: {"warning": zone.warning, "critical": zone.critical} for zone in venue.watched}
    summary = asdict(result) | {
        "zones": {name: asdict(peak) | limits[name] for name, peak in result.zones.items()},
        "frames": [
            {"time": time, "count": count, "tracks": tracks.tolist(), "xy": xy.astype(float).round(2).tolist()}
            for time, count, tracks, xy in [*crowds[: -1 : math.ceil(len(crowds) / MOST_FRAMES)], crowds[-1]]
        ],
    }
    return json.dumps(summary)
