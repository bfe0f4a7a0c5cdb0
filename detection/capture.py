"""Pictures from a video file, a stream or a device, through OpenCV."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from config.errors import InputError

OPENING, READING = 8.0, 3.0  # s that a stream may take to open, and to send a picture
PROBING = "rtsp_flags;prefer_tcp|analyzeduration;500000"  # FFmpeg would study a stream for 5 s before its first picture
OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"  # OpenCV reads it at each opening
# FFmpeg also follows playlists, by which an upload or a stream could have it show any other video on this machine.
LOCAL = "file,pipe,fd,unix"
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,nut,dv,dhav,ivf,rm,wtv,gif,apng,yuv4mpegpipe,"
    "h263,h264,hevc,vvc,av1,obu,m4v,mjpeg,mpjpeg,mxg,image2,jpeg_pipe,png_pipe,bmp_pipe,tiff_pipe,webp_pipe"
)
USUAL_RATE = 25.0  # frames per second, for a file that states none
LIVE_STEP = 0.09  # s between the pictures that are looked at when live

Picture = NDArray[np.uint8]  # (height, width, 3), blue, green, red


def describe(source: int | str) -> str:
    """A source's name for messages. An address may hold a password anywhere, so none of it is shown."""
    if isinstance(source, int):
        return f"device {source}"
    return "the stream" if "://" in source or ("@" in source and not Path(source).exists()) else source


def is_file(source: int | str) -> bool:
    return isinstance(source, str) and "://" not in source and not source.startswith("/dev/")


def _open(source: int | str) -> cv2.VideoCapture:
    given = os.environ.get(OPTIONS, "")
    try:
        if isinstance(source, int) or "://" not in source:
            os.environ[OPTIONS] = f"{given}|format_whitelist;{CONTAINERS}".lstrip("|")
            return cv2.VideoCapture(source)
        barred = "" if source.startswith("file:") else f"|protocol_blacklist;{LOCAL}"
        os.environ[OPTIONS] = (given or PROBING) + barred
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * OPENING, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * READING]
        return cv2.VideoCapture(source, cv2.CAP_FFMPEG, list(map(int, limits)))
    finally:
        os.environ[OPTIONS] = given


class Capture:
    def __init__(self, source: int | str) -> None:
        # Both libraries would print a stream's address, password and all.
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self.name = describe(source)
        self.is_file = is_file(source)
        if self.is_file and not Path(str(source)).is_file():
            raise InputError(f"{self.name}: no such video file")
        self._video = _open(source)
        if not self._video.isOpened() or not self._video.grab():
            cause = (
                "is not a video that can be read" if self.is_file else "gives no picture; is it on and within reach?"
            )
            raise InputError(f"{self.name} {cause}")
        rate = self._video.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate <= 1000 else USUAL_RATE
        self.length = max(0, self._video.get(cv2.CAP_PROP_FRAME_COUNT)) * self.is_file  # frames, roughly; 0 if unknown
        self._closing, self._wanted = threading.Event(), threading.Event()
        self._reader: threading.Thread | None = None

    def recorded(self) -> Iterator[tuple[float, Picture]]:
        """Every picture of a file, at once, with its number over the frame rate."""
        for number in self.numbers():
            yield number / self.rate, self.picture()

    def live(self) -> Iterator[tuple[float, Picture]]:
        """Pictures as they happen, with their monotonic time; a file plays at its own rate.

        A thread reads on while one is looked at, and passes over the rest, so that a slow detector builds up no delay.
        """
        pictures: queue.SimpleQueue[tuple[float, Picture] | InputError | None] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read_on, args=(pictures,), daemon=True)
        self._wanted.set()
        self._reader.start()
        while (item := pictures.get()) is not None:
            if isinstance(item, InputError):
                raise item
            yield item
            self._wanted.set()

    def _read_on(self, pictures: "queue.SimpleQueue[tuple[float, Picture] | InputError | None]") -> None:
        start, last = time.monotonic(), -np.inf
        try:
            for number in self.numbers():
                if self._closing.wait(start + number / self.rate - time.monotonic() if self.is_file else 0):
                    return
                now = time.monotonic()
                if self._wanted.is_set() and now - last >= LIVE_STEP:
                    self._wanted.clear()
                    pictures.put((last := now, self.picture()))
        except InputError as error:
            pictures.put(error)
        finally:
            pictures.put(None)

    def numbers(self) -> Iterator[int]:
        """Steps through the pictures, without the cost of converting them."""
        number, asked = 0, time.monotonic()
        # Each time that a stalled stream times out, the decoder hands over one more old picture as if it were new.
        while self.is_file or time.monotonic() - asked < READING:
            yield number
            number, asked = number + 1, time.monotonic()
            if not self._video.grab():
                break
        if not self.is_file:
            raise InputError(f"{self.name} has {'ended' if time.monotonic() - asked < READING else 'stalled'}")

    def picture(self) -> Picture:
        """The one that `numbers` has come to."""
        read, picture = self._video.retrieve()
        if not read:
            raise InputError(f"{self.name} gave a picture that cannot be decoded")
        return cast(Picture, cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if self._reader is not None:
            self._reader.join()
        self._video.release()
