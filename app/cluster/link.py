"""The link to a Dask scheduler. Whatever goes wrong with it, a job comes back within seconds to be done here."""

import asyncio
import hashlib
import logging
import math
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from distributed import Client

from app.cluster import worker
from config.venue import Venue
from prediction.crew import Job, Result
from prediction.situation import Situation

PATIENCE = 5.0  # s for which the scheduler or a worker may fail to answer
LOADING = 30.0  # s for which a new worker may, as it answers nothing while it imports crowdward
LOOK_EVERY = 1.0  # s
RETRY = 5.0  # s before a scheduler or worker that failed is tried again
REMEMBERED = 60.0  # s for which the loss of one worker among several is reported
NO_FAILURE = "", -math.inf
HERE = "forecasts run on this machine"


@dataclass
class _Hand:
    """A worker that has the venue."""

    jobs: int = 0
    lost: asyncio.Future[str] = field(default_factory=asyncio.Future)  # why


class Cluster:
    """`report` is told what is wrong, or None if all is well, whenever that changes."""

    def __init__(self, address: str, venue: Venue, report: Callable[[str | None], None]) -> None:
        self._address, self._report = address, report
        self._trouble: str | None = ""  # nothing has been said yet
        self._venue = worker.packed_venue(venue)
        self._name = hashlib.sha256(self._venue).hexdigest()
        self._hands: dict[str, _Hand] = {}
        self._preparing: set[str] = set()
        self._failure = NO_FAILURE  # the last of a worker, and when
        self._settled = threading.Event()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its tracebacks would only repeat `report`
        started: Future[tuple[asyncio.AbstractEventLoop, asyncio.Task[Any]]] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._stay(started)), name="cluster", daemon=True)
        self._thread.start()
        self._loop, self._staying = started.result()
        self._open, self._closing = True, threading.Lock()

    def wait(self) -> None:
        """Until the workers that are there now have the venue, or have failed."""
        self._settled.wait()

    def run(self, job: Job[Result], situation: Situation) -> tuple[Result, float] | None:
        if not self._hands:
            return None
        packed = worker.packed_job(job, situation)
        with self._closing:
            if not self._open:
                return None
            running = asyncio.run_coroutine_threadsafe(self._run(packed), self._loop)
        with suppress(CancelledError):
            if done := running.result():
                return pickle.loads(done)  # type: ignore[no-any-return]
        return None

    def close(self) -> None:
        with self._closing:
            self._open = False
            self._loop.call_soon_threadsafe(self._staying.cancel)
        self._thread.join(PATIENCE)

    async def _stay(self, started: Future[Any]) -> None:
        started.set_result((asyncio.get_running_loop(), asyncio.current_task()))
        with suppress(asyncio.CancelledError):
            while True:
                try:
                    await self._connected()
                except Exception:  # Dask has many ways of saying so
                    self._say(f"The Dask scheduler at {self._address} is out of reach: {HERE}")
                    self._settled.set()
                await asyncio.sleep(RETRY)

    async def _connected(self) -> None:
        self._client = client = Client(self._address, asynchronous=True, set_as_default=False, timeout=PATIENCE)
        attended: dict[str, asyncio.Task[None]] = {}
        try:
            await asyncio.wait_for(client, PATIENCE)
            self._failure = NO_FAILURE  # workers that went with the last scheduler are no news
            while True:
                listed = await asyncio.wait_for(client.nthreads(), PATIENCE)
                attended = {address: task for address, task in attended.items() if not task.done()}
                for address in listed.keys() - attended.keys():
                    self._preparing.add(address)
                    attended[address] = asyncio.create_task(self._attend(address))
                self._take_stock()
                await asyncio.sleep(LOOK_EVERY / 10 if self._preparing else LOOK_EVERY)
        finally:
            for task in attended.values():
                task.cancel()
            with suppress(Exception):
                await asyncio.wait_for(client.close(), LOOK_EVERY)

    async def _attend(self, address: str) -> None:
        """Send a worker the venue, and then keep it at hand until it fails."""
        hand = _Hand()
        watching = asyncio.create_task(self._watch(address, hand))
        try:
            if await self._ask(address, hand, worker.prepare, self._venue, version("crowdward")):
                self._hands[address] = hand
                self._preparing.discard(address)
            self._failure = f"The Dask worker at {address} {await asyncio.shield(hand.lost)}", time.monotonic()
        finally:
            _lose(hand, "was lost")
            watching.cancel()
            self._hands.pop(address, None)
            self._preparing.discard(address)
        self._take_stock()
        await asyncio.sleep(RETRY)

    async def _watch(self, address: str, hand: _Hand) -> None:
        """Dask itself takes minutes to give up a worker that has frozen or been cut off."""
        with suppress(Exception):
            while True:
                asked = self._client.run(worker.is_working, workers=[address])
                if not (await asyncio.wait_for(asked, PATIENCE if address in self._hands else LOADING))[address]:
                    break
                await asyncio.sleep(LOOK_EVERY)
        _lose(hand, "was lost")

    async def _run(self, packed: bytes) -> bytes | None:
        if not self._hands:
            return None
        address, hand = min(self._hands.items(), key=lambda each: each[1].jobs)
        hand.jobs += 1
        done = await self._ask(address, hand, worker.work, packed)
        hand.jobs -= 1
        return done[0] if done else None

    async def _ask(self, address: str, hand: _Hand, task: Callable[..., Any], data: bytes, *more: str) -> list[Any]:
        """The task's result in a list, which is empty if the worker failed or was lost first."""

        async def asking() -> Any:
            [sent] = await self._client.scatter([data], workers=[address], hash=False)
            return await self._client.submit(task, self._name, sent, *more, workers=[address], pure=False)

        answer = asyncio.create_task(asking())
        await asyncio.wait([answer, hand.lost], return_when=asyncio.FIRST_COMPLETED)
        if answer.cancel() or answer.cancelled() or isinstance(answer.exception(), CancelledError | OSError):
            _lose(hand, "was lost")
        elif error := answer.exception():
            _lose(hand, f"failed ({type(error).__name__}: {error})")
        else:
            return [answer.result()]
        return []

    def _take_stock(self) -> None:
        failure, when = self._failure
        if time.monotonic() - when < REMEMBERED:
            self._say(f"{failure}: " + ("its runs were done on this machine" if self._hands else HERE))
        else:
            self._say(None if self._hands or self._preparing else f"The Dask scheduler has no workers: {HERE}")
        if not self._preparing:
            self._settled.set()

    def _say(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._report(trouble)


def _lose(hand: _Hand, why: str) -> None:
    if not hand.lost.done():
        hand.lost.set_result(why)
