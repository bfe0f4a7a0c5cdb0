"""`crowdward backtest`."""

import json
from functools import partial
from typing import Annotated, Any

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


def backtest(
    venue_file: VenueFile,
    tracks_file: TracksFile,
    every: Annotated[float, typer.Option(min=0.1, callback=finite, help="Seconds between forecasts.")] = 2.0,
    horizon: Horizon = None,
    members: Members = None,
    model: Model = None,
    seed: Seed = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Score the forecast against what a recorded crowd went on to do."""
    with loading():
        from app.backtest import run_backtest
        from app.cluster.joining import check_scheduler, joined
        from app.playback import crowds_until, threads
        from config.loading import load_venue
        from detection.tracks_file import read_tracks
        from prediction.forecaster import Forecaster
        from prediction.scorecard import BLUR, LEADS
        from prediction.site import Site

    check_scheduler(scheduler)
    venue = load_venue(venue_file)
    if excess := venue.forecast_excess(horizon, members):
        raise InputError(f"the forecast {excess}")
    if (horizon or venue.forecast.horizon) < LEADS[0]:
        raise InputError(f"the horizon must be at least {LEADS[0]} s, the first lead that is scored")
    with Progress("Reading the tracks"):
        tracks = read_tracks(tracks_file, venue)
    if (length := tracks.times[-1] - tracks.times[0]) < LEADS[0] + BLUR:
        raise InputError(f"{tracks_file}: spans {length:g} s, and a backtest needs at least {LEADS[0] + BLUR:g} s")

    with Progress(PREPARING):
        site = Site(venue)
    with (
        threads(workers) as executor,
        joined(scheduler, venue.with_model(model)) as cluster,
        Progress("Forecasting", len(tracks.times)) as progress,
    ):
        forecaster = Forecaster(site, seed, executor, cluster)
        foresee = partial(forecaster.forecast, horizon=horizon, members=members, model=model)
        crowds = progress.counting(crowds_until(tracks))
        result = run_backtest(site, crowds, forecaster, foresee, every)
    if as_json:
        print(json.dumps(result.score))
    else:
        _print_tables(result.score)
    if plot:
        from app.plots.backtest import plot_backtest

        plot_backtest(venue, result, plot)


def _print_tables(score: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def shown(value: float | None, form: str = "{:.2f}") -> str:
        return "-" if value is None else form.format(value)

    def table(first: str, *others: str, **more: Any) -> Table:
        return Table(first, *(Column(name, justify="right") for name in others), **more)

    def add_errors(name: str, row: dict[str, Any]) -> None:
        figures = [shown(row[figure][key]) for figure in ("density", "peak") for key in ("error", "ratio")]
        errors.add_row(Text(name), str(row["cases"]), *figures, shown(row["band"], "{:.0%}"))

    errors = table(
        *("", "cases", "density error", "ratio", "peak error", "ratio", "in band"),
        title=f"{score['forecasts']} forecasts against what happened",
        caption='Errors are in persons/m2. A ratio under 1 beats "nothing changes".',
    )
    for row in score["leads"]:
        add_errors(f"{row['lead']} s ahead", row)
    errors.add_section()
    for name, row in score["zones"].items():
        add_errors(name, row)
    errors.add_section()
    add_errors("all", score)

    warnings = table("level", "caught", "missed", "false", "mean warning time", "least")
    for level, row in score["warnings"].items():
        counts = [str(row[key]) for key in ("caught", "missed", "false")]
        warnings.add_row(level, *counts, *(shown(row[f"{key}_warning_time"], "{:.0f} s") for key in ("mean", "least")))
    console = Console()
    console.print(errors, warnings)
    if not score["cases"]:
        console.print("Nothing could be scored: that needs people in a zone of which the cameras see at least 80%.")
