"""Plays a scenario, and measures what a planner asks of it: clearing time, peak densities and each way's flow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from config.errors import InputError
from config.scenario import Scenario
from prediction.controls import CLOSED, OPEN, Controls
from prediction.simulation import Simulation
from prediction.site import Site

BUSIEST = 10  # s over which the highest flow is taken


@dataclass(frozen=True)
class Flow:
    people: int
    flow: float  # persons/s, from the first to pass until the last
    peak_flow: float  # persons/s in the busiest BUSIEST seconds


@dataclass(frozen=True)
class ZonePeak:
    density: float  # persons/m2: the highest over the whole zone
    peak: float  # the highest at any point in it
    time: float  # s, of `peak`


@dataclass(frozen=True)
class Result:
    people: int
    remaining: int
    time: float  # s simulated
    zones: dict[str, ZonePeak]
    exits: dict[str, Flow]
    gates: dict[str, Flow]

    @property
    def clearing_time(self) -> float | None:
        return None if self.remaining else self.time


def stage(site: Site, scenario: Scenario, seed: int, model: str | None = None) -> Simulation:
    """The scenario at its start. The site is that of `scenario.applied_to(venue)`."""
    simulation, rng = Simulation(site, seed, model, scenario.clock), np.random.default_rng([seed, 2])
    simulation.advance(0, controls_of(scenario))  # so that people choose among the exits that are open
    vacant = site.router.open.potential.min(axis=0) < np.inf
    seated = {place.id for place in site.venue.attractions if place.holds}
    for number, group in enumerate(scenario.people):
        speeds = np.full(group.count, group.speed or np.nan)
        if group.attraction and group.attraction in seated:
            simulation.seat(group.attraction, speeds)
            continue
        cells = site.grid.cells_in(group.floor(site.venue))
        cells = cells[vacant[cells]]
        if len(cells) < group.count:
            raise InputError(
                f"people {number + 1} count is {group.count}, but there is room for {len(cells)}: "
                "other groups stand there, or walls cut the floor off from every target"
            )
        cells = rng.choice(cells, group.count, replace=False)
        vacant[cells] = False
        targets = group.to or [group.attraction]
        simulation.add(site.grid.xy[cells], [targets[n % len(targets)] for n in range(group.count)], speeds)
    for arrivals in scenario.arrivals:
        simulation.expect(arrivals.event, arrivals.at)
    return simulation


def controls_of(scenario: Scenario) -> Controls:
    rates = {"open": OPEN, "closed": CLOSED}
    gates = {gate: rates[state] if isinstance(state, str) else state for gate, state in scenario.gates.items()}
    return Controls(gates, scenario.signs, scenario.emergency)


def play(
    site: Site,
    scenario: Scenario,
    simulation: Simulation,
    advance: Callable[[float], None] | None = None,
    counting: Callable[[Iterable[float]], Iterable[float]] = iter,
) -> Result:
    """Run until all have left or the time is up, measuring each second.

    `advance(until)` may do the walking, and `counting` may watch the seconds go by.
    """
    controls, zones, venue = controls_of(scenario), site.gauge.zones, site.venue
    times, figures, passed = [], [], []
    for until in counting(np.minimum(np.arange(np.ceil(scenario.duration) + 1), scenario.duration).tolist()):
        if advance:
            advance(until)
        simulation.advance(until - simulation.time, controls)
        reading = site.read(simulation.crowd())
        times.append(until)
        figures.append([(reading.zones[zone.id].density or 0, reading.zones[zone.id].peak or 0) for zone in zones])
        passed.append(simulation.through_doors[: len(venue.gates) + len(venue.exits)])
        if not simulation.remaining:
            break
    peaks = {
        zone.id: ZonePeak(float(density.max()), float(peak.max()), times[peak.argmax()])
        for zone, (density, peak) in zip(zones, np.transpose(figures, (1, 2, 0)), strict=True)
    }
    flows = map(_flow, np.transpose(passed))
    gates, exits = ({way.id: next(flows) for way in ways} for ways in (venue.gates, venue.exits))
    return Result(simulation.people, simulation.remaining, simulation.time, peaks, exits, gates)


def _flow(total: np.ndarray) -> Flow:
    """From the people who have passed by each second."""
    leaving = np.trim_zeros(np.diff(total))
    if not len(leaving):
        return Flow(0, 0.0, 0.0)
    span = min(BUSIEST, len(leaving))
    return Flow(int(total[-1]), float(leaving.mean()), float(np.convolve(leaving, np.ones(span)).max() / span))
