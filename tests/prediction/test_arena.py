"""The example arena, with a tenth of its people."""

from pathlib import Path

import numpy as np
import pytest

import config
from config.loading import load_venue
from config.scenario import load_scenario
from detection.crowd import Crowd
from prediction.scenario import controls_of, stage
from prediction.site import Site

EXAMPLES = Path(config.__file__).parent / "examples"
ARENA = load_venue(EXAMPLES / "arena.yaml")
FIRE_DOORS = {gate.id: "open" for gate in ARENA.gates if gate.normal == "closed"}


def played(name, seconds, **instead):
    """The timetable runs ten times as fast, so people come and go at their true rates."""
    scenario = load_scenario(EXAMPLES / f"arena-{name}.yaml", ARENA, **instead)
    events = [
        event.model_copy(
            update={
                "at": scenario.clock + (event.at - scenario.clock) / 10,
                "over": event.over / 10,
                "people": event.people and event.people // 10,
            }
        )
        for event in ARENA.timetable
    ]
    people = [group.model_copy(update={"count": group.count // 10}) for group in scenario.people]
    scenario = scenario.model_copy(update={"people": people, "timetable": events})
    simulation = stage(Site(scenario.applied_to(ARENA)), scenario, seed=1)
    simulation.advance(seconds, controls_of(scenario))
    return simulation


def test_it_has_twelve_thousand_seats_and_its_cameras_see_three_fifths_of_the_floor():
    assert sum(place.holds or 0 for place in ARENA.attractions) == 12_000
    assert ARENA.seen_by(None).area / ARENA.floor.area == pytest.approx(0.6, abs=0.01)


def test_it_can_be_measured_before_any_camera_is_live():
    """Some zones have an edge along a wall of floor that lies outside them."""
    nobody = Crowd(0.0, np.zeros(0, np.int64), np.zeros((0, 2)), np.zeros((0, 2)), frozenset())
    assert {zone.seen for zone in Site(ARENA).read(nobody).zones.values()} == {0}


def test_everyone_comes_in_by_the_turnstiles_and_finds_their_place():
    simulation = played("ingress", 750)
    passed, standing = simulation.passed, simulation.crowd().xy
    assert passed["west-turnstiles"] + passed["east-turnstiles"] == simulation.people == 1380
    assert passed["G"] + passed["H"] == 340 and sum(passed[stand] for stand in "ABCDEF") == 800
    assert len(standing) == 240 and (standing[:, 1] > 41).all()


def test_everyone_goes_home_by_the_front_doors():
    simulation = played("egress", 450)
    assert simulation.remaining == 0
    assert sum(simulation.passed[f"{side}-doors"] for side in ("west", "main", "east")) == 1440


def test_an_evacuation_takes_every_fire_door():
    simulation = played("egress", 200, emergency=True, gates=FIRE_DOORS)
    assert simulation.remaining == 0
    assert all(simulation.passed[door] for door in FIRE_DOORS)
