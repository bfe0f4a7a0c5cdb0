"""Arguments and options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer


def _model(name: str | None) -> str | None:
    if name is None:
        return None
    from config.venue import MIXED, MODELS

    if name.lower() not in (*MODELS, MIXED):
        raise typer.BadParameter(f"choose from {', '.join(MODELS)} and {MIXED}")
    return name.lower()


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("must be a number")
    return value


def _writable_as(*suffixes: str) -> Callable[[Path | None], Path | None]:
    """Refuse a picture's name before the work, not after it."""

    def check(path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise typer.BadParameter(f"must end in {' or '.join(suffixes)}")
        if path and not path.parent.is_dir():
            raise typer.BadParameter(f"there is no folder {path.parent}")
        return path

    return check


VenueFile = Annotated[Path, typer.Argument(metavar="VENUE", help="The venue file.")]
TracksFile = Annotated[Path, typer.Argument(metavar="TRACKS", help="A CSV file of time,id,x,y; id is optional.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Model = Annotated[str | None, typer.Option(help="A motion model, or mixed; by default the venue's.", callback=_model)]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Horizon = Annotated[
    float | None,
    typer.Option(min=0.1, max=3600, callback=finite, help="Seconds to look ahead; by default the venue's."),
]
Members = Annotated[int | None, typer.Option(min=1, max=256, help="Runs in the ensemble; by default the venue's.")]
Workers = Annotated[int | None, typer.Option(min=1, max=256, help="Threads; by default one for each core.")]
Authority = Annotated[
    Path | None,
    typer.Option(
        "--ca", envvar="CROWDWARD_CA", help="The certificate of a private authority to trust, in place of the system's."
    ),
]
TlsCert = Annotated[Path | None, typer.Option(help="A PEM certificate, with its chain: speak only TLS.")]
TlsKey = Annotated[Path | None, typer.Option(help="Its key, unless that is in the same file.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the members on the Dask cluster at tcp://host:port.")
]
Plot = Annotated[
    Path | None,
    typer.Option(callback=_writable_as(".png", ".svg", ".pdf"), help="Draw the result to a .png, .svg or .pdf file."),
]
Animate = Annotated[
    Path | None, typer.Option(callback=_writable_as(".gif"), help="Draw the (first) run to an animated .gif file.")
]
