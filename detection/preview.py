"""A camera's video with its people drawn in, and the floor's grid to check the calibration by."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np
from shapely.geometry.base import BaseGeometry

from config.errors import InputError
from detection.calibration import Calibration
from detection.capture import Picture
from detection.crowd import Crowd
from detection.floor_grid import FARTHEST, FloorGrid
from detection.lens import Points
from detection.viewpoint import Viewpoint

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
GRID, RIM, PAIR, PERSON, FAULT = (255, 255, 255), (255, 200, 0), (255, 0, 255), (0, 255, 255), (60, 60, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX

Colour = tuple[int, int, int]


class Preview:
    def __init__(self, path: Path, viewpoint: Viewpoint, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"{path}: a preview's name should end in {', '.join(CODECS)}")
        self._path, self._viewpoint, self._rate = path, viewpoint, rate
        self._writer: cv2.VideoWriter | None = None
        self._written = 0
        self._grid = FloorGrid(viewpoint.floor)

    def add(self, picture: Picture, crowd: Crowd, status: str) -> None:
        """A picture is repeated until the video has reached the crowd's time, as live ones come unevenly."""
        if self._writer is None:
            self._writer = self._start((picture.shape[1], picture.shape[0]))
        canvas = cv2.resize(self._viewpoint.masked(picture), self._size)
        canvas = cv2.blendLinear(canvas, self._floor, 1 - self._opacity, self._opacity)
        feet = self._calibration.to_pixels(crowd.xy)
        heads = feet - np.outer(np.nan_to_num(self._calibration.stature(feet)), (0, 1))
        ring = 0.25 * np.column_stack([np.cos(turn := np.linspace(0, 2 * np.pi, 13)), np.sin(turn)])
        for track, xy, foot, head in zip(crowd.tracks, crowd.xy, feet, heads, strict=True):
            _line(canvas, self._calibration.to_pixels(xy + ring), PERSON, self._thickness)
            _line(canvas, np.array([foot, head]), PERSON, self._thickness)
            self._text(canvas, str(track), head, PERSON, 0.35)
        words = f"{crowd.time:.1f} s   {len(crowd)} people   {self._grid.step} m grid"
        words += f"   {status}" * (status != "ok")
        self._text(canvas, words, np.array([8, 20 * self._thickness]), GRID if status == "ok" else FAULT, 0.55)
        while self._written <= round(crowd.time * self._rate):
            self._writer.write(canvas)
            self._written += 1

    def _start(self, size: tuple[int, int]) -> cv2.VideoWriter:
        self._size, self._thickness = size, max(round(size[0] / 1000), 1)
        self._calibration: Calibration = self._viewpoint.calibration(size)
        floor = self._viewpoint.floor
        self._floor = np.zeros((size[1], size[0], 3), np.uint8)
        self._draw(self._grid.lines, GRID)
        self._draw(self._viewpoint.camera.view.intersection(floor).boundary, RIM)
        zoom = np.array(self._calibration.zoom)
        for pair in self._viewpoint.camera.calibration:
            u, v = (zoom * pair.pixel).clip(-1e5, 1e5).astype(int).tolist()
            cv2.drawMarker(
                self._floor, (u, v), PAIR, cv2.MARKER_TILTED_CROSS, 12 * self._thickness, 2 * self._thickness
            )
        self._opacity = np.where(self._floor.min(2) > 0, 0.7, 1).astype(np.float32) * self._floor.max(2) / 255
        self._floor = cv2.dilate(self._floor, np.ones((3, 3), np.uint8)).astype(np.uint8)
        writer = cv2.VideoWriter(
            str(self._path), cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()]), self._rate, size
        )
        if not writer.isOpened():
            raise InputError(f"{self._path}: cannot be written; is its folder there?")
        return writer

    def _draw(self, shapes: BaseGeometry | np.ndarray, colour: Colour) -> None:
        for pixels in self._grid.in_picture(shapes, self._calibration):
            _line(self._floor, pixels, colour, self._thickness)

    def _text(self, canvas: np.ndarray, text: str, place: Points, colour: Colour, size: float) -> None:
        if np.isfinite(place).all():
            u, v = place.clip(-1e5, 1e5).astype(int).tolist()
            (width, height), _ = cv2.getTextSize(text, FONT, size * self._thickness, 1)
            canvas[max(v - height - 2, 0) : max(v + 3, 0), max(u - 2, 0) : max(u + width + 2, 0)] //= 3
            cv2.putText(canvas, text, (u, v), FONT, size * self._thickness, colour, 1, cv2.LINE_AA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer is not None:
            self._writer.release()


def _line(canvas: np.ndarray, pixels: Points, colour: Colour, thickness: int) -> None:
    pixels = pixels[(np.abs(pixels) < FARTHEST).all(1)]
    cv2.polylines(canvas, [(pixels * 16).astype(np.int32)], False, colour, thickness, cv2.LINE_AA, 4)
