"""Copies the board into the archive. Nobody waits for that."""

import shutil
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from app.history.archive import POSITIONAL, RECORD_EVERY, Archive, pack
from app.server.board import Post
from app.server.desk import Desk
from app.server.views import timetable_view
from app.server.workers import Workers
from config.settings import Settings
from detection.crowd import Crowd

SCORE_EVERY = 10.0  # s
RESERVE = 500e6  # bytes of the disk that are left for orders and alerts
FROM_BOARD = ("venue", "alerts", "commands", "summary", "map", "state")


class Recorder:
    def __init__(self, settings: Settings, desk: Desk, accuracy: Callable[[], Any]) -> None:
        self._settings, self._desk, self._accuracy = settings, desk, accuracy
        self._archive = Archive(settings.data, desk.venue.id)
        self._written: dict[str, str] = {}
        self._crowd: Crowd | None = None
        self._score, self._scored = Post(accuracy), time.monotonic()

    def start(self, workers: Workers) -> None:
        workers.repeat("record", self._record, RECORD_EVERY)

    def close(self) -> None:
        self._archive.close()

    def _record(self) -> None:
        if shutil.disk_usage(self._settings.data).free < RESERVE:
            self._desk.trouble("recording", "The disk is nearly full: nothing is recorded for replay or the report")
            return
        try:
            self._copy()
        except sqlite3.Error:
            self._desk.trouble("recording", "Writing fails: nothing is recorded for replay or the report")
            raise
        self._desk.trouble("recording", None)

    def _copy(self) -> None:
        desk, keeps_positions = self._desk, self._settings.keep_positions > 0
        if time.monotonic() - self._scored >= SCORE_EVERY:
            self._score, self._scored = Post(self._accuracy), time.monotonic()
        with desk.turn(post=False) as (controller, moment):  # so that all are of one version of the venue
            timetable = partial(timetable_view, desk.venue, dict(controller.shifts))
            posts = {"timetable": Post(timetable), "accuracy": self._score}
            posts |= {kind: post for kind in FROM_BOARD if (post := desk.board.get(kind))}
            crowd, now = desk.board.crowd, moment.wall
        for kind, post in posts.items():
            if (keeps_positions or kind not in POSITIONAL) and post.json != self._written.get(kind):
                self._archive.add(kind, now, post.json.encode())
                self._written[kind] = post.json
        if keeps_positions and crowd is not None and crowd is not self._crowd:
            self._archive.add("crowd", now, pack(crowd))
            self._crowd = crowd
