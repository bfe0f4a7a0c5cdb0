"""`crowdward teach`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.commands.filming import CameraId, Source, filming, spare_inputs
from app.commands.options import VenueFile
from app.progress import Progress
from config.errors import InputError


def teach(
    venue: VenueFile,
    camera: CameraId,
    source: Source = None,
    pictures: Annotated[Path | None, typer.Option(help="First: write pictures to count into this folder.")] = None,
    number: Annotated[int, typer.Option(min=8, max=1000, help="How many pictures to write.")] = 40,
    counts: Annotated[Path | None, typer.Option(help="Then: learn from this CSV file of time,count.")] = None,
    out: Annotated[Path | None, typer.Option(help="The model to write.", show_default="the camera's model")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Teach the count detector for one camera, from a recording in which you count a few pictures."""
    from detection.capture import is_file
    from detection.counting import teaching
    from detection.viewpoint import Viewpoint

    plan, chosen, video = filming(venue, camera, source)
    if not is_file(video):
        raise InputError("teaching needs a recording, from empty to full; name one with --source")
    viewpoint = Viewpoint(chosen, plan.floor)
    if pictures is not None and counts is None:
        with Progress("Choosing pictures"):
            sheet = teaching.write_pictures(str(video), viewpoint, number, pictures)
        print(f"Count the people in each picture into {sheet}, then run this again with --counts", file=sys.stderr)
        return
    if counts is None or pictures is not None:
        raise InputError("give --pictures to get pictures to count, or else --counts to learn from them")
    if out is None and chosen.detector.kind != "count":
        raise InputError(f'name the model to write with --out, as camera "{camera}" has no count detector yet')
    out = out or Path(chosen.detector.model or "")
    spare_inputs([out], [venue, video, counts])
    with Progress("Learning to count"):
        lesson, errors = teaching.teach(str(video), viewpoint, counts)
    lesson.save(out)
    error = round(float(abs(errors).mean()), 2)
    if as_json:
        print(json.dumps({"pictures": len(errors), "error": error, "most": lesson.most_people}))
    print(
        f"{out}: taught on {len(errors)} pictures of up to {lesson.most_people:g} people; "
        f"one that is left out is off by {error:g} on average",
        file=sys.stderr,
    )
