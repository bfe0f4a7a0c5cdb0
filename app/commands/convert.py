"""`crowdward convert`."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.options import TracksFile, VenueFile
from app.progress import Progress
from config.errors import InputError


def convert(
    venue_file: VenueFile,
    tracks_file: TracksFile,
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .csv.gz, or .txt for PedPy.")],
) -> None:
    """Write a tracks file again, as plain CSV or for PedPy. Rows without ids are tracked."""
    import numpy as np

    from config.loading import load_venue
    from detection.tracks_file import TracksWriter, read_tracks
    from detection.trajectories import write_for_pedpy

    if out.resolve() in (venue_file.resolve(), tracks_file.resolve()):
        raise InputError(f"--out {out} is an input file: choose another name")
    if not out.name.lower().endswith((".csv", ".csv.gz", ".txt")):
        raise InputError(f"--out {out} must end in .csv, .csv.gz or .txt")
    with Progress("Reading the tracks"):
        tracks = read_tracks(tracks_file, load_venue(venue_file))
    with Progress("Writing", len(tracks.times)) as progress:
        crowds = progress.counting(tracks.crowds())
        if out.suffix.lower() == ".txt":
            gaps = np.diff(tracks.times) if len(tracks.times) > 1 else np.ones(1)
            # Times are rounded, so the usual gap is measured over the whole file.
            rate = np.rint(gaps / np.median(gaps)).sum() / gaps.sum()
            write_for_pedpy(out, crowds, tracks.times[0], rate)
            return
        with TracksWriter(out) as writer:
            for crowd in crowds:
                writer.write(crowd.time, tracks.names(crowd.tracks.tolist()), crowd.xy)
