"""Person-seconds simulated per CPU-second, beside JuPedSim and pyrvo in the same run; and what more workers bring.

    python -m benchmarks.speed [models] [workers] [--people 1000 10000] [--models grid] [--repeats 3] [--seconds 10]

The hall is 100 x 60 m, with twelve 2 m pillars and four 4 m exits. People start at random and take the nearest exit.
The peers are installed with `pip install --no-deps jupedsim pyrvo` and `pip install deprecated`.
`workers` goes by the wall clock, so it needs two idle cores.
"""

import argparse
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jupedsim
import numpy as np
import pyrvo
import shapely
from distributed import LocalCluster
from shapely import box

from app.cluster.link import Cluster
from benchmarks.tables import show
from config.venue import FREE_SPEED, MODELS, Venue
from detection.crowd import Crowd
from prediction.forecaster import Forecaster, warm_up
from prediction.simulation import Simulation
from prediction.site import Site
from prediction.situation import Situation

JUPEDSIM_STEP, PYRVO_STEP = 0.05, 0.25  # s
ORCA = 2.0, 10, 2.0, 2.0, 0.2  # m to neighbours, their number, s of foresight for people and for walls, m of radius
GLANCE, WATCH = 3, 20  # s for which a crowd is seen first; after the longer, a forecast also finds its recent error
PILLARS = [box(x - 1, y - 1, x + 1, y + 1) for x in (20, 40, 60, 80) for y in (15, 30, 45)]
EXITS = [box(x - 2, y, x + 2, y + 1) for x in (25, 75) for y in (0, 59)]
HALL = box(0, 0, 100, 60) - shapely.union_all(PILLARS)
VENUE = Venue.model_validate({"walkable": HALL, "exits": [{"id": n, "area": area} for n, area in enumerate(EXITS)]})


def start_positions(count: int) -> np.ndarray:
    """Random spots of a loose lattice, as JuPedSim refuses people who overlap."""
    rng = np.random.default_rng(0)
    xy = np.mgrid[0.5:99.6:0.6, 0.5:59.6:0.6].reshape(2, -1).T
    xy = xy[shapely.contains_xy(HALL.buffer(-0.35), *xy.T)]
    return rng.permutation(xy)[:count] + rng.uniform(-0.08, 0.08, (count, 2))


def nearest_exits(venue: Venue, xy: np.ndarray) -> np.ndarray:
    return shapely.distance(shapely.points(xy)[:, None], [way.area for way in venue.exits]).argmin(axis=1)


def jupedsim_rate(venue: Venue, xy: np.ndarray, seconds: int) -> float:
    simulation = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=venue.floor, dt=JUPEDSIM_STEP)
    stages = [simulation.add_exit_stage(way.area) for way in venue.exits]
    journeys = [simulation.add_journey(jupedsim.JourneyDescription([stage])) for stage in stages]
    for position, way in zip(xy, nearest_exits(venue, xy), strict=True):
        simulation.add_agent(
            jupedsim.CollisionFreeSpeedModelAgentParameters(
                journey_id=journeys[way], stage_id=stages[way], position=tuple(position)
            )
        )
    walked, start = 0.0, time.process_time()
    for _ in range(round(seconds / JUPEDSIM_STEP)):
        walked += simulation.agent_count() * JUPEDSIM_STEP
        simulation.iterate()
    return walked / (time.process_time() - start)


def pyrvo_rate(venue: Venue, xy: np.ndarray, seconds: int) -> float:
    """It has no routes and no exits: its user aims everyone at each step, and parks those who have arrived."""
    simulation = pyrvo.RVOSimulator(PYRVO_STEP, *ORCA, FREE_SPEED)
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(venue.floor, exterior_cw=True))):
        simulation.add_obstacle(list(ring.coords)[:-1])
    simulation.process_obstacles()
    inside = np.array([simulation.add_agent(tuple(position)) for position in xy.tolist()])
    goals = np.array([way.area.centroid.coords[0] for way in venue.exits])[nearest_exits(venue, xy)]
    exits = shapely.union_all([way.area for way in venue.exits])
    shapely.prepare(exits)
    walked, start = 0.0, time.process_time()
    for _ in range(round(seconds / PYRVO_STEP)):
        xy = np.array([(at.x, at.y) for at in map(simulation.get_agent_position, inside.tolist())]).reshape(-1, 2)
        left, ahead = shapely.contains_xy(exits, *xy.T), goals[inside] - xy
        velocities = ahead * (FREE_SPEED * ~left / np.hypot(*ahead.T))[:, None]
        for number, velocity in zip(inside.tolist(), velocities.tolist(), strict=True):
            simulation.set_agent_pref_velocity(number, velocity)
        for number in inside[left].tolist():
            simulation.set_agent_position(number, (-100.0 - 10 * number, -100.0))
        inside = inside[~left]
        walked += len(inside) * PYRVO_STEP
        simulation.do_step()
    return walked / (time.process_time() - start)


def one_run(site: Site, model: str, xy: np.ndarray, seconds: int) -> float:
    simulation = Simulation(site, model=model)
    simulation.add(xy)
    walked, start = 0, time.process_time()
    for _ in range(seconds):
        simulation.advance(1)
        walked += simulation.remaining
    return walked / (time.process_time() - start)


def watched(site: Site, xy: np.ndarray, seconds: int) -> Situation:
    """What a forecaster knows once it has seen the crowd walk for so long."""
    simulation, forecaster = Simulation(site, model="grid"), Forecaster(site)
    simulation.add(xy)
    for _ in range(2 * seconds):
        before = simulation.crowd()
        simulation.advance(0.5)
        now = simulation.crowd()
        velocity = (now.xy - before.xy[np.searchsorted(before.tracks, now.tracks)]) / 0.5
        forecaster.observe(Crowd(now.time, now.tracks, now.xy, velocity))
    return forecaster.situation()


def forecast(site: Site, model: str, situation: Situation, horizon: float) -> float:
    """The rate that the forecast's `cost` gives: eight members, with drawing them, routes, densities and estimate."""
    result = Forecaster(site).forecast(situation, horizon=horizon, model=model)
    return result.person_seconds / result.cpu_seconds


def time_models(
    people: Sequence[int] = (1000, 10_000), models: Sequence[str] = MODELS, repeats: int = 3, seconds: int = 10
) -> None:
    """Each figure is the best of `repeats`, but for those that take many seconds."""
    site = Site(VENUE)
    for count in people:
        xy = start_positions(count)
        peers = jupedsim_rate(VENUE, xy, seconds), max(pyrvo_rate(VENUE, xy, seconds) for _ in range(repeats))
        rates = {"JuPedSim": peers[0], "pyrvo": peers[1]}
        early, later = watched(site, xy, GLANCE), watched(site, xy, WATCH)
        for model in models:
            warm_up(site, model)
            cases = {
                f"one run, {seconds} s": (repeats, one_run, xy, seconds),
                f"forecast, {seconds} s": (repeats, forecast, early, seconds),
                "forecast, 120 s": (repeats if model == "grid" else 1, forecast, early, 120),
            }
            if model == "grid":
                cases[f"forecast, 120 s, {WATCH} s in"] = repeats, forecast, later, 120
            for name, (times, measure, *arguments) in cases.items():
                rates[f"`{model}` {name}"] = max(measure(site, model, *arguments) for _ in range(times))
        show(
            [f"{count:,} people", "Person-s per CPU-s", "Times JuPedSim", "Times pyrvo"],
            ([name, rate, rate / peers[0], rate / peers[1]] for name, rate in rates.items()),
        )


def time_workers(people: int = 10_000, repeats: int = 5) -> None:
    """A forecast of 120 s by the wall clock. The ways take turns, and each one's best counts."""
    site = Site(VENUE)
    warm_up(site)
    situation = watched(site, start_positions(people), WATCH)
    with (
        ThreadPoolExecutor(2) as threads,
        LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as dask,
        closing(Cluster(dask.scheduler_address, VENUE, lambda trouble: trouble and print(trouble))) as cluster,
    ):
        cluster.wait()
        ways = {
            "One thread": Forecaster(site),
            "Two threads": Forecaster(site, executor=threads),
            "Two Dask workers": Forecaster(site, executor=threads, cluster=cluster),
        }
        times, peaks = {name: [] for name in ways}, {}
        for _ in range(repeats):
            for name, forecaster in ways.items():
                start = time.perf_counter()
                result = forecaster.forecast(situation, horizon=120)
                times[name].append(time.perf_counter() - start)
                peaks[name] = b"".join(zone.peak.tobytes() for zone in result.zones.values())
    alone = min(times["One thread"])
    show(
        [f"{people:,} people", "Seconds", "Times as fast", "Same bits"],
        ([name, min(times[name]), alone / min(times[name]), peaks[name] == peaks["One thread"]] for name in ways),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["models", "workers", []], metavar="models | workers")
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--repeats", type=int, default=3, help="of the short runs, the best of which counts")
    parser.add_argument("--seconds", type=int, default=10, help="that the peers and the short runs simulate")
    options = parser.parse_args()
    if "models" in options.parts or not options.parts:
        time_models(options.people, options.models, options.repeats, options.seconds)
    if "workers" in options.parts or not options.parts:
        time_workers(max(options.people), options.repeats)


if __name__ == "__main__":
    main()
