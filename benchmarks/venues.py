"""Forecasts and plans in venues that nothing was tuned to: the example arena as it empties, and a generated mall."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

import config
from benchmarks.mall import Mall
from benchmarks.speed import jupedsim_rate, pyrvo_rate
from benchmarks.tables import show
from config.loading import load_venue
from config.scenario import load_scenario
from config.venue import MODELS, Venue
from control.controller import Controller
from control.foresight import Foresight
from control.memory import Memory
from control.rules import Wiring
from control.states import Moment
from detection.id_tracker import IdTracker
from prediction.forecaster import Forecaster, warm_up
from prediction.scenario import stage
from prediction.simulation import Simulation
from prediction.site import Site

EXAMPLES = Path(config.__file__).parent / "examples"
EMPTYING = 120  # s that the arena has been emptying for
WATCHED = 6  # s
PEERS_WALK = 2  # s
MEMBERS = {"grid": 8, "sigma": 1, "fenix": 1}


def time_venues() -> None:
    rows = []
    for name, site, simulation in _crowds():
        controller = Controller(site.venue, Wiring(False, False), Memory(), 1, now := Moment(0, simulation.clock))
        foresight, tracker = Foresight(site, Forecaster(site), controller.rules), IdTracker()
        for _ in range(2 * WATCHED):
            simulation.advance(0.5)
            crowd = simulation.crowd()
            crowd = tracker.update(simulation.clock + crowd.time, crowd.tracks, crowd.xy)
            foresight.observe(crowd, controller.brief(now).controls)
        situation, rates = foresight.situation(), []
        for model in MODELS:
            warm_up(site, model)
            forecast = foresight.forecaster.forecast(situation, members=MEMBERS[model], model=model)
            rates.append(forecast.person_seconds / forecast.cpu_seconds)
        peers = [None, None] if site.venue.gates else _peers(site, len(crowd))
        start = time.process_time()
        outlook = foresight.foresee(situation, now.steady, brief := controller.brief(now))
        foreseen = time.process_time()
        foresight.advise(situation, outlook, brief, lambda: True)
        planning = time.process_time() - foreseen if controller.rules.devices.all else None
        rows.append([name, len(crowd), *peers, *rates, foreseen - start, planning])
    show(("", "people", "JuPedSim", "pyrvo", *MODELS, "forecast, CPU s", "shortest plan, CPU s"), rows)


def _peers(site: Site, people: int) -> list[float]:
    """They know no gates or stairs, and refuse people who overlap, so they start theirs on a loose lattice."""
    x0, y0, x1, y1 = site.venue.floor.bounds
    xy = np.mgrid[x0:x1:0.6, y0:y1:0.6].reshape(2, -1).T
    xy = np.random.default_rng(0).permutation(xy[shapely.contains_xy(site.venue.floor.buffer(-0.35), *xy.T)])
    return [rate(site.venue, xy[:people], PEERS_WALK) for rate in (jupedsim_rate, pyrvo_rate)]


def _crowds() -> Iterator[tuple[str, Site, Simulation]]:
    arena = load_venue(EXAMPLES / "arena.yaml")
    simulation = stage(site := Site(arena), load_scenario(EXAMPLES / "arena-egress.yaml", arena), seed=1)
    simulation.advance(EMPTYING)
    yield "the arena", site, simulation
    for mall in Mall(area=1_000, people=1_000), Mall(area=10_000, people=10_000):
        simulation = Simulation(site := Site(Venue.model_validate(mall.document())))
        simulation.add(mall.positions(0)[1])
        yield f"a mall of {mall.area:,} m2", site, simulation
