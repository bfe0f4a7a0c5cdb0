"""`crowdward simulate`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.libraries import loading
from app.commands.options import Animate, AsJson, Model, Seed, VenueFile, finite
from app.progress import PREPARING, Progress
from config.errors import InputError

if TYPE_CHECKING:
    from app.plots.film import Film
    from config.venue import Venue
    from detection.tracks_file import TracksWriter
    from prediction.controls import Controls
    from prediction.simulation import Simulation
    from prediction.site import Site

LONGEST = 86_400  # s
SEEDS = 5


def simulate(
    venue_file: VenueFile,
    people_file: Annotated[
        Path,
        typer.Argument(
            metavar="PEOPLE", help="A CSV file of x,y with optional id, target, speed and start; or a scenario (.yaml)."
        ),
    ],
    duration: Annotated[
        float | None,
        typer.Option(min=0, max=LONGEST, callback=finite, help="Seconds to simulate; by default the scenario's."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The tracks file to write; of a scenario, its first run.")] = None,
    step: Annotated[float, typer.Option(min=0.01, callback=finite, help="Seconds between frames.")] = 1.0,
    model: Model = None,
    seed: Seed = 1,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Runs of a scenario, from --seed on.", show_default=str(SEEDS))
    ] = None,
    clock: Annotated[
        float | None,
        typer.Option(callback=finite, help="The time on the timetable at the start; by default the scenario's, or 0."),
    ] = None,
    animate: Animate = None,
    as_json: AsJson = False,
) -> None:
    """Walk given people through the venue and write their tracks, or play a scenario and report on it."""
    from config.loading import load_venue

    if out and out.resolve() in (venue_file.resolve(), people_file.resolve()):
        raise InputError(f"--out {out} is an input file: choose another name")
    venue = load_venue(venue_file)
    model = model or venue.forecast.model
    if people_file.suffix.lower() in (".yaml", ".yml", ".json"):
        given = {key: value for key, value in (("duration", duration), ("clock", clock)) if value is not None}
        _play(venue, people_file, given, out, animate, step, model, range(seed, seed + (seeds or SEEDS)), as_json)
    elif duration is None or out is None:
        raise InputError(f"{people_file} is a people file, which needs --duration and --out")
    elif seeds:
        raise InputError(f"--seeds is for a scenario, and {people_file} is a people file: give one --seed")
    else:
        _walk(venue, people_file, duration, out, animate, step, model, seed, clock or 0.0, as_json)


def _walk(
    venue: "Venue",
    path: Path,
    duration: float,
    out: Path,
    animate: Path | None,
    step: float,
    model: str,
    seed: int,
    clock: float,
    as_json: bool,
) -> None:
    with loading():
        from detection.people_file import read_people
        from detection.tracks_file import TracksWriter
        from prediction.simulation import Simulation
        from prediction.site import Site

    with Progress("Reading the people"):
        people = read_people(path, venue)
    with Progress(PREPARING):
        site = Site(venue)
        simulation = Simulation(site, seed, model, clock)
    try:
        simulation.add(people.xy, people.targets, people.speeds, people.starts)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    frames = int(duration / step + 1e-9) + 1
    with TracksWriter(out) as writer, _filming(site, animate) as film, Progress("Walking", frames) as progress:
        recorder = _Recorder(simulation, writer, film, step, list(people.names), "timetable-")
        for frame in progress.counting(range(frames)):
            recorder.advance(frame * step)
            if not simulation.remaining:
                break
    if as_json:
        summary = {"time": simulation.time, "people": simulation.people, "remaining": simulation.remaining}
        print(json.dumps(summary | {"passed": simulation.passed}))
    else:
        print(
            f"After {simulation.time:g} s, {simulation.remaining} of {simulation.people} people remain.",
            file=sys.stderr,
        )


def _play(
    venue: "Venue",
    path: Path,
    given: dict[str, float],
    out: Path | None,
    animate: Path | None,
    step: float,
    model: str,
    seeds: range,
    as_json: bool,
) -> None:
    with loading():
        from app.scenario_report import Report
        from config.scenario import load_scenario
        from detection.tracks_file import TracksWriter
        from prediction.scenario import controls_of, play, stage
        from prediction.site import Site

    scenario = load_scenario(path, venue, **given)
    with Progress(PREPARING):
        site = Site(scenario.applied_to(venue).model_copy(update={"cameras": ()}))  # a planner sees the whole floor
    report = Report(site.venue, scenario.name or path.stem, model)
    for number, seed in enumerate(seeds, 1):
        try:
            simulation = stage(site, scenario, seed, model)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        with (
            TracksWriter(out) if out else nullcontext() as writer,
            _filming(site, animate) as film,
            Progress(f"Walking run {number} of {len(seeds)}", scenario.duration) as progress,
        ):
            recorder = _Recorder(simulation, writer, film, step, [], "", controls_of(scenario))
            advance = recorder.advance if writer or film else None
            report.add(seed, simulation.model, play(site, scenario, simulation, advance, progress.counting))
        out = animate = None  # only the first run is recorded
    if as_json:
        print(json.dumps(report.as_json()))
    else:
        report.print()


@contextmanager
def _filming(site: "Site", path: Path | None) -> Iterator["Film | None"]:
    if path is None:
        yield None
        return
    from app.plots.film import Film

    yield (film := Film(site))
    with Progress("Drawing"):
        film.save(path)


class _Recorder:
    """Writes a frame every `step`. People beyond `names` are called by `prefix` and their number."""

    def __init__(
        self,
        simulation: "Simulation",
        writer: "TracksWriter | None",
        film: "Film | None",
        step: float,
        names: list[str],
        prefix: str,
        controls: "Controls | None" = None,
    ) -> None:
        self._simulation, self._writer, self._film, self._step = simulation, writer, film, step
        self._names, self._prefix, self._controls = names, prefix, controls
        self._frames = 0

    def advance(self, until: float) -> None:
        simulation, names = self._simulation, self._names
        while self._frames * self._step <= until + 1e-9:
            simulation.advance(self._frames * self._step - simulation.time, self._controls)
            crowd = simulation.crowd()
            names += [f"{self._prefix}{number}" for number in range(len(names), simulation.numbered)]
            if self._writer:
                self._writer.write(simulation.clock + crowd.time, [names[n] for n in crowd.tracks.tolist()], crowd.xy)
            if self._film:
                self._film.add(crowd)
            self._frames += 1
