"""`crowdward detect`."""

import json
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from app.commands.filming import CameraId, Source, filming, spare_inputs
from app.commands.options import VenueFile
from app.progress import Progress


def detect(
    venue: VenueFile,
    camera: CameraId,
    out: Annotated[Path, typer.Option(help="The tracks file to write.")],
    source: Source = None,
    preview: Annotated[
        Path | None, typer.Option(help="Also write the video, with the people and the floor's grid drawn in.")
    ] = None,
    duration: Annotated[float | None, typer.Option(min=0, help="Stop after so many seconds of video.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Turn a camera's video into a tracks file. A stream or device runs until Ctrl-C."""
    import numpy as np

    from detection.capture import LIVE_STEP, Capture
    from detection.id_tracker import IdTracker
    from detection.preview import Preview
    from detection.tracker import Tracker, staying_area
    from detection.tracks_file import TracksWriter
    from detection.vision import Vision

    plan, chosen, video = filming(venue, camera, source)
    spare_inputs([out, preview], [venue, video, chosen.detector.model])
    vision, tracker, by_id = Vision(chosen, plan.floor), Tracker(staying_area(plan, chosen.view)), IdTracker()

    statuses, tracks, start = Counter[str](), set[int](), None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        capture = stack.enter_context(Capture(video))
        rate = capture.rate if capture.is_file else 1 / LIVE_STEP
        film = None if preview is None else stack.enter_context(Preview(preview, vision.viewpoint, rate))
        writer = stack.enter_context(TracksWriter(out))
        progress = stack.enter_context(Progress("Detecting in frames", capture.length))
        for moment, picture in progress.counting(capture.recorded() if capture.is_file else capture.live()):
            start = moment if start is None else start
            if duration is not None and moment - start >= duration:
                break
            frame = vision.see(moment, picture)
            if chosen.detector.kind == "count":
                crowd = by_id.update(moment - start, np.array(frame.ids or [], np.int64), frame.xy)
            else:
                crowd = tracker.update(moment - start, frame.xy)
            writer.write(crowd.time, crowd.tracks, crowd.xy)
            if film is not None:
                film.add(picture, crowd, frame.status)
            statuses[frame.status] += 1
            tracks.update(crowd.tracks.tolist())

    if as_json:
        print(json.dumps({"frames": statuses.total(), "tracks": len(tracks), "statuses": statuses}))
    faults = "".join(f"; {count} frames were {status}" for status, count in statuses.items() if status != "ok")
    print(f"{out}: {len(tracks)} tracks in {statuses.total()} frames{faults}", file=sys.stderr)
