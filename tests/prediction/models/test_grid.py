"""The rules that make the grid what it is. Each test fails without its rule."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from shapely import LineString, box

from prediction.controls import CLOSED, Controls
from prediction.floor.hexagons import SPACING
from prediction.simulation import Simulation
from tests.prediction.models.scenes import SPEED, moves, scenes
from tests.prediction.venues import Placement, crowd_in, paths_of, room_with_door, site_of


def test_a_cell_holds_one_person():
    site = room_with_door(0.8, crowd={"queue_density": 10})
    simulation = crowd_in(site, box(-4, -3, 0, 3), 200, "grid")
    for _ in range(20):
        simulation.advance(1)
        people = simulation._run.members[0].people
        assert pdist(site.grid.xy[people["cell"][simulation.crowd().tracks]]).min() > 0.99 * SPACING


@pytest.mark.parametrize("angle", [10, 20, 30])
def test_direction_correction_keeps_a_walker_on_a_line_between_two_axes(angle):
    """Always stepping to the neighbour of least potential would follow an axis, and end metres to one side."""
    place = Placement(angle)
    simulation = Simulation(site_of(place(box(0, -8, 25, 8)), {"out": place(box(24, -8, 25, 8))}), model="grid")
    simulation.add(place.points([1, 0]))
    assert np.abs(place.undo(paths_of(simulation, 15, 1))[..., 1]).max() < 0.5


def test_the_potential_of_other_people_keeps_a_walker_from_brushing_past_them():
    """The bystander is in the next row, so the walker's own row is free."""
    aside = moves(scenes("grid", [(1.32, -0.29), (1.65, -0.29), (1.98, -0.29)]), 1.6)[0, :, 1]
    alone = moves(scenes("grid"), 1.6)[0, :, 1]
    assert np.mean(aside - alone) > 0.05


def test_the_potential_of_a_wall_keeps_a_walker_off_it(monkeypatch):
    monkeypatch.setattr("prediction.routes.WALL_SHYNESS", 0.0)  # so that the shortest path runs along the wall
    simulation = Simulation(site_of(box(0, 0, 30, 5), {"out": box(29, 0, 30, 5)}), model="grid")
    simulation.add([[x, 0.1] for x in range(1, 14, 3)], speeds=np.full(5, SPEED))
    assert paths_of(simulation, 2, 0.25)[..., 1].mean() > 0.22


def test_a_queue_that_has_dozed_leaves_as_fast_as_its_gate_allows():
    gate = {"id": "gate", "line": LineString([(30, 0), (30, 4)])}
    site = site_of(box(0, 0, 40, 4), {"out": box(39, 0, 40, 4)}, gates=[gate])
    simulation = crowd_in(site, box(5, 0, 29, 4), 400, "grid")
    simulation.advance(90, Controls({"gate": CLOSED}))
    assert np.median(simulation._run.members[0].people["due"]) > simulation.time + 1
    simulation.advance(50)
    assert simulation.passed["gate"] > 0.97 * 50 * site.venue.gate_rate(site.venue.gates[0])
