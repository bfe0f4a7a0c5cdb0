"""`crowdward forecast`."""

import json
import math
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.libraries import loading
from app.commands.options import (
    AsJson,
    Horizon,
    Members,
    Model,
    Plot,
    Scheduler,
    Seed,
    TracksFile,
    VenueFile,
    Workers,
    finite,
)
from app.progress import PREPARING, Progress
from config.errors import InputError

if TYPE_CHECKING:
    from config.venue import Venue
    from prediction.results import Forecast

SAME_TIME = 1e-6  # s
MOST_LEADS = 10_000


def forecast(
    venue_file: VenueFile,
    tracks_file: TracksFile,
    at: Annotated[
        list[float] | None, typer.Option(help="Forecast from the rows up to this time; repeatable. Default: the end.")
    ] = None,
    horizon: Horizon = None,
    step: Annotated[float, typer.Option(min=0.01, callback=finite, help="Seconds between leads.")] = 1.0,
    members: Members = None,
    model: Model = None,
    seed: Seed = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    paths: Annotated[bool, typer.Option("--paths", help="Add each person's likeliest path.")] = False,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each zone's density from a tracks file."""
    with loading():
        from app.cluster.joining import check_scheduler, joined
        from app.playback import LONGEST_GAP, crowds_until, threads
        from config.loading import load_venue
        from detection.tracks_file import read_tracks
        from prediction.forecaster import Forecaster, warm_up
        from prediction.site import Site

    check_scheduler(scheduler)
    venue = load_venue(venue_file).with_model(model)
    if excess := venue.forecast_excess(horizon, members):
        raise InputError(f"the forecast {excess}")
    if (horizon or venue.forecast.horizon) / step > MOST_LEADS:
        raise InputError(f"--step {step:g} gives over {MOST_LEADS:,} leads: take a longer step or a shorter horizon")
    with Progress("Reading the tracks"):
        tracks = read_tracks(tracks_file, venue)
    first, last = tracks.times[[0, -1]].tolist()
    times = at or [last]
    for time in times:
        if not (math.isfinite(time) and first - SAME_TIME <= time <= last + LONGEST_GAP):
            raise InputError(f"--at {time:.15g}: {tracks_file} runs from {first:.15g} to {last:.15g} s")

    with Progress(PREPARING):
        site = Site(venue)
        warm_up(site, model)
    results: dict[float, Forecast] = {}
    frames = int((tracks.times <= max(times)).sum())
    with (
        threads(workers) as executor,
        joined(scheduler, venue) as cluster,
        Progress("Learning the crowd", frames) as progress,
    ):
        forecaster, wanted = Forecaster(site, seed, executor, cluster), sorted(set(times), reverse=True)

        def forecast_before(time: float) -> None:
            while wanted and wanted[-1] + SAME_TIME < time and (situation := forecaster.situation()):
                progress.what = f"Forecasting from {wanted[-1]:.15g} s"
                results[wanted.pop()] = forecaster.forecast(
                    situation, None, horizon, step, members, model, paths or bool(plot), density_map=bool(plot)
                )
            progress.what = "Learning the crowd"

        for crowd in progress.counting(crowds_until(tracks, wanted[0] + SAME_TIME)):
            forecast_before(crowd.time)
            forecaster.observe(crowd)
        forecast_before(math.inf)

    for time, result in zip(times, map(results.__getitem__, times), strict=True):
        if plot:
            from app.plots.forecast import plot_forecast

            plot_forecast(venue, result, plot if len(results) == 1 else plot.with_stem(f"{plot.stem}-{time:.15g}"))
        if result.outside:
            print(
                f"At {result.time:.15g} s, {result.outside} of {result.people} people are far off the floor.",
                file=sys.stderr,
            )
        if as_json:
            public = result if paths else replace(result, paths=None)
            print(json.dumps(public.as_json(tracks.names(result.tracks.tolist()) if paths else None)))
        else:
            _print_table(venue, result)


def _print_table(venue: "Venue", result: "Forecast") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    unseen = f" and {result.unseen} out of view" if result.unseen else ""
    table = Table(
        *("zone", "peak now", "highest", "80% band", "at", "limit", "chance", "critical in"),
        title=f"At {result.time:.15g} s: {result.people} people{unseen}, {result.lead[-1]:g} s ahead",
        caption="persons/m2",
    )
    for zone in venue.watched:
        ahead = result.zones[zone.id]
        top = ahead.peak.argmax()
        table.add_row(
            Text(zone.id),
            f"{ahead.peak[0]:.1f}",
            f"{ahead.peak[top]:.1f}",
            f"{ahead.low[top]:.1f}-{ahead.high[top]:.1f}",
            f"{result.lead[top]:g} s",
            f"{zone.critical:g}",
            f"{ahead.p_critical[-1]:.0%}",
            "-" if ahead.time_to_critical is None else Text(f"{ahead.time_to_critical:g} s", "bold red"),
        )
    Console().print(table)
