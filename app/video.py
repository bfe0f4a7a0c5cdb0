"""The cameras that have a `source`, each in a process of its own, since a read from one can block for good."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection

from shapely.geometry.base import BaseGeometry

from app.server.workers import Seldom
from config.camera import Camera
from config.errors import InputError
from detection.frame import Frame

FIRST_FRAME = 120.0  # s that a process may take over its first frame, for which it may have to compile
STALL = 20.0  # s that it may take over any other
PAUSES = (0.5, 1.0, 2.0, 4.0, 15.0)  # s before each further process in a row
REOPEN = 0.5  # s between a process's tries to open its source
SLOW = 2.5  # s for one picture, at which a camera is about to count as silent
GLANCE = 0.2  # s between looks at whether to stop

log = logging.getLogger(__name__)


class VideoSources:
    """Calls `deliver(camera_id, frame)` from a thread for each camera. A process that ends or stalls is replaced."""

    def __init__(
        self,
        floor: BaseGeometry,
        cameras: Iterable[Camera],
        deliver: Callable[[str, Frame], object],
        explain: Callable[[str, str], object] = lambda *_: None,
    ) -> None:
        self._floor, self._deliver, self._explain = floor, deliver, explain
        self._stopping = threading.Event()
        self._seldom = Seldom()
        self._threads = [
            threading.Thread(target=self._keep_running, args=(camera,), name=f"video {camera.id}", daemon=True)
            for camera in cameras
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def _keep_running(self, camera: Camera) -> None:
        failures = 0
        while not self._stopping.is_set():
            try:
                failures = 0 if self._run_once(camera) else failures + 1
            except Exception as error:  # no fault may leave a camera unwatched for good
                failures += 1
                self._report(camera, repr(error))
            self._stopping.wait(PAUSES[min(failures, len(PAUSES) - 1)])

    def _report(self, camera: Camera, fault: str) -> None:
        if not self._stopping.is_set():
            self._explain(camera.id, fault)
            if self._seldom(f"{camera.id}/{fault}"):
                log.warning('camera "%s": %s', camera.id, fault)

    def _run_once(self, camera: Camera) -> bool:
        """Whether the process gave any frames before it ended."""
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_watch, args=(camera, self._floor, theirs), name=camera.id, daemon=True)
        # The process inherits the mask, so Ctrl-C cannot reach it while it imports. Starting the tracker would undo it.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        with theirs:
            process.start()
        worked, explained, deadline = False, False, time.monotonic() + FIRST_FRAME
        try:
            while not self._stopping.is_set() and time.monotonic() < deadline:
                if ours.poll(GLANCE):
                    message = ours.recv()
                    if explained := isinstance(message, str):
                        self._report(camera, message)
                    else:
                        self._deliver(camera.id, message)
                        worked = True
                    deadline = time.monotonic() + (STALL if worked else FIRST_FRAME)
            self._report(camera, "its source or its detector has stalled")
        except (EOFError, OSError):
            if not explained:
                self._report(camera, "its process has ended")
        finally:
            process.kill()
            process.join()
            ours.close()
        return worked


class Videos:
    """The sources of a venue that may be edited. A camera that an edit leaves alone keeps its process."""

    def __init__(self, deliver: Callable[[str, Frame], object], explain: Callable[[str, str], object]) -> None:
        self._deliver, self._explain = deliver, explain
        self._running: dict[str, tuple[Camera, BaseGeometry, VideoSources]] = {}

    def follow(self, floor: BaseGeometry, cameras: Iterable[Camera]) -> None:
        wanted = {camera.id: camera for camera in cameras}
        self._stop(
            name
            for name, (camera, before, _) in self._running.items()
            if wanted.get(name) != camera
            or not (before & (camera.covers or before)).equals(floor & (camera.covers or floor))
        )
        for name in wanted.keys() - self._running.keys():
            sources = VideoSources(floor, [wanted[name]], self._deliver, self._explain)
            self._running[name] = wanted[name], floor, sources
            sources.start()

    def stop(self) -> None:
        self._stop(self._running)

    def _stop(self, names: Iterable[str]) -> None:
        with ThreadPoolExecutor() as together:
            for name in list(names):
                together.submit(self._running.pop(name)[2].stop)


def _watch(camera: Camera, floor: BaseGeometry, server: "Connection[Frame | str, None]") -> None:
    """The process: sends frames, and what is wrong when there are none. It ends with the server, whose pipe breaks.

    It outlasts its source, so that it still knows the empty scene and the landmarks when that comes back.
    """
    for stream in (1, 2):  # whatever a decoder prints may show the camera's password
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        import cv2

        from detection.capture import Capture
        from detection.vision import Vision

        cv2.setNumThreads(1)
        vision = Vision(camera, floor)
        while camera.source is not None:
            try:
                with Capture(camera.source) as capture:
                    for count, (moment, picture) in enumerate(capture.live()):
                        taken = time.time()
                        server.send(replace(vision.see(moment, picture), time=taken))
                        if count and time.monotonic() - moment > SLOW:
                            server.send(
                                f"its detector takes over {SLOW:g} s a picture; give it fewer tiles or more threads"
                            )
                time.sleep(1 / capture.rate)
            except InputError as error:
                server.send(str(error).removeprefix(f'camera "{camera.id}": '))
                time.sleep(REOPEN)
    except InputError as error:
        server.send(str(error))
    except Exception as error:
        server.send(f"its process failed with {type(error).__name__}")
