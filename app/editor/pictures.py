"""A camera's pictures for the editor: one to calibrate on, and many to count, from which `count` is taught."""

import base64
import csv
from pathlib import Path
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from config.camera import Camera
from config.errors import InputError

MOST_PIXELS = 40_000_000  # of a video's picture
TO_COUNT = 40  # pictures
WIDEST_COUNTED = 1600  # pixels


def still(source: int | str) -> dict[str, Any]:
    """The first picture. It is sent to the page and stored nowhere."""
    from detection.capture import Capture

    try:
        with Capture(source) as capture:
            picture = capture.picture()
    except InputError as error:
        raise InputError(str(error).replace(str(source), "its source")) from None
    height, width = picture.shape[:2]
    if width * height > MOST_PIXELS:
        raise InputError(f"the video is {width} x {height} pixels, and the limit is {MOST_PIXELS:,} in all")
    return {"size": [width, height], "picture": _inline(picture)}


def to_count(video: Path, camera: Camera, floor: BaseGeometry, scratch: Path) -> list[dict[str, Any]]:
    """Pictures from all over a recording, with their times. What is not to be counted is darkened."""
    import cv2

    from detection.counting.teaching import write_pictures
    from detection.viewpoint import Viewpoint

    sheet = write_pictures(str(video), Viewpoint(camera, floor), TO_COUNT, scratch)
    pictures = []
    for row in csv.DictReader(sheet.read_text().splitlines()):
        picture = np.asarray(cv2.imread(str(scratch / row["picture"])))
        shrink = min(1, WIDEST_COUNTED / picture.shape[1])
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        pictures.append({"time": float(row["time"]), "picture": _inline(picture)})
    return pictures


def teach_count(
    video: Path, camera: Camera, floor: BaseGeometry, counts: list[tuple[float, int]], out: Path
) -> dict[str, float]:
    """Write the model to `out`. The error is the mean of each picture's, when that one is left out."""
    from detection.counting.teaching import teach
    from detection.viewpoint import Viewpoint

    sheet = out.with_name("counts.csv")
    sheet.write_text("time,count\n" + "".join(f"{time:.3f},{count}\n" for time, count in counts))
    try:
        lesson, errors = teach(str(video), Viewpoint(camera, floor), sheet)
    except InputError as error:
        raise InputError(
            str(error).replace(str(sheet), "the list of counts").replace(str(video), "the video")
        ) from None
    lesson.save(out)
    return {"pictures": len(errors), "error": round(float(abs(errors).mean()), 2), "most": float(lesson.most_people)}


def _inline(picture: np.ndarray) -> str:
    import cv2

    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()
