"""What a forecaster keeps of another's learning, once the venue has been edited."""

import numpy as np
import pytest
from shapely import LineString, box

from prediction.forecaster import Forecaster
from tests.prediction.venues import site_of
from tests.prediction.watching import before_a_door, forecast_of, patient_queue, walkers, watch

CAMERAS = [{"id": "near", "covers": box(0, 0, 12, 5)}]
ENTRANCE = {"id": "in", "area": box(0, 0, 1, 5)}
EXIT = box(39, 0, 40, 5)


def heir(site, old, script, time):
    forecaster = Forecaster(site)
    forecaster.inherit(old)
    return watch(site, script, time + 1, start=time, forecaster=forecaster)


@pytest.mark.parametrize(
    "edit",
    [
        {"zones": [{"id": "middle", "area": box(10, 0, 20, 5)}]},
        {"obstacles": [box(20, 0, 23, 2)], "gates": [{"id": "new", "line": LineString([(30, 0), (30, 5)])}]},
        {"walkable": box(0, 0, 40, 5) | box(2, -9, 5, 0), "exits": {"side": box(2, -9, 5, -8), "out": EXIT}},
        {"entrances": [{"id": "first", "area": box(30, 4, 32, 5)}, ENTRANCE], "exits": {"renamed": EXIT}},
    ],
)
def test_the_pace_the_arrivals_and_the_people_out_of_view_outlast_an_edit(edit):
    venue = {"walkable": box(0, 0, 40, 5), "exits": {"out": EXIT}, "entrances": [ENTRANCE], "cameras": CAMERAS}
    script = walkers(np.arange(200) / 2, 39.5, 5, speed=0.9)
    old = watch(site_of(**venue), script, 30)
    new = heir(site_of(**venue | edit), old, script, 31)
    before, after = old.situation(), new.situation()
    assert after.traits.free_speed == pytest.approx(before.traits.free_speed, rel=0.02)
    assert [(source.entrance, source.rate(0.5)) for source in after.sources] == [("in", pytest.approx(2, rel=0.15))]
    assert forecast_of(new, horizon=5).unseen == pytest.approx(forecast_of(old, horizon=5).unseen, abs=4)
    assert forecast_of(new, horizon=5).unseen > 20


def test_a_doors_capacity_outlasts_an_edit_unless_the_door_is_changed():
    script = patient_queue(6, 4, served=0.7, inflow=1.5)
    old = watch(before_a_door(6), script, 40)
    gate = [{"id": "new", "line": LineString([(-25, -3), (-25, 3)])}]
    kept, widened = (
        heir(site, old, script, 41).situation() for site in (before_a_door(6, gates=gate), before_a_door(6, door=2))
    )
    door = old.situation().rate_known.argmax()  # the new gate's number comes before it
    assert kept.traits.rate[door + 1] == pytest.approx(old.situation().traits.rate[door], rel=0.1)
    assert kept.rate_known[door + 1] > 0.7 > widened.rate_known.max()
