"""`crowdward drill`."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from app.commands.options import AsJson, Plot, Seed
from app.progress import Progress
from config.errors import InputError


def drill(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...",
            help="Drill files, or any of arena-ingress, stadium-egress, festival-stage, station-platform, alley, "
            "full-pen and calm-concert.",
        ),
    ],
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds to run, from --seed on.")] = 1,
    seed: Seed = 1,
    plot: Plot = Path("drill.png"),
    workers: Annotated[int | None, typer.Option(min=1, max=61, help="Processes; by default one for each core.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play an event with no control, a threshold rule and crowdward, and compare the three."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from rich.console import Console

    from app.drill import comparison
    from app.drill.running import CONTROLS, Run, run
    from config.drill import load_drill

    drills = {loaded[0].name: loaded for loaded in map(load_drill, scenarios)}
    if len(drills) < len(scenarios):
        raise InputError('two of the drills have the same "name"')
    jobs = [(*one, control, n) for n in range(seed, seed + seeds) for one in drills.values() for control in CONTROLS]
    results: dict[str, list[Run]] = {name: [] for name in drills}
    with ExitStack() as stack, Progress("Drilling", len(jobs)) as progress:
        spread: Any = map
        if workers != 1:
            pool = ProcessPoolExecutor(workers, get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            spread = pool.map
        for job, result in progress.counting(zip(jobs, spread(run, *zip(*jobs, strict=True)), strict=True)):
            results[job[0].name].append(result)
            if as_json:
                print(json.dumps({"drill": job[0].name} | result.as_json()), flush=True)
    if not as_json:
        Console().print(comparison.table(results))
    if plot:
        comparison.plot(results, plot)
        print(f"The plot is in {plot}", file=sys.stderr)
