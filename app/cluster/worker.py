"""What a Dask worker is sent, and what it does with it."""

import logging
import pickle
import threading
from collections import OrderedDict
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

from distributed import Status, Worker, get_worker

from config.venue import Venue
from prediction.crew import Crew, Job
from prediction.forecaster import warm_up
from prediction.site import Site
from prediction.situation import Situation

KEPT_SITES = 4  # venues, or versions of one

_sites: OrderedDict[str, Site] = OrderedDict()
_building = threading.Lock()
# Dask would log the question that is put to each worker every second.
logging.getLogger("distributed.worker").addFilter(lambda record: record.args != ("is_working",))


def packed_venue(venue: Venue) -> bytes:
    """Without the cameras' addresses, which may hold passwords."""
    cameras = tuple(camera.model_copy(update={"source": None}) for camera in venue.cameras)
    return pickle.dumps(venue.model_copy(update={"cameras": cameras}))


def packed_job(job: Job[Any], situation: Situation) -> bytes:
    """Without the view, which the worker has from the venue, or the earlier situations, which are other jobs."""
    return pickle.dumps((job, replace(situation, view=None, earlier=())))  # type: ignore[arg-type]


def prepare(name: str, venue: bytes, sender_version: str) -> None:
    """Work the venue out, and compile or load the kernels."""
    if (own := version("crowdward")) != sender_version:
        raise RuntimeError(f"it has crowdward {own}, not {sender_version}")
    with _building:
        if name not in _sites:
            site = Site(pickle.loads(venue))
            warm_up(site)
            _sites[name] = site
        while len(_sites) > KEPT_SITES:
            _sites.popitem(last=False)


def work(name: str, packed: bytes) -> bytes:
    """The job's result, and the CPU-seconds that it took."""
    site, (job, situation) = _sites[name], pickle.loads(packed)
    crew = Crew(site, _threads(get_worker().state.nthreads))
    result = crew.run(job, replace(situation, view=site.gauge.view(situation.crowd.cameras)))
    return pickle.dumps((result, crew.cpu_seconds()))


def is_working(dask_worker: Worker) -> bool:
    """A worker that is short of memory pauses, and would leave its jobs waiting."""
    return dask_worker.status in (Status.init, Status.running)


@cache
def _threads(count: int) -> Executor | None:
    return ThreadPoolExecutor(count, "member") if count > 1 else None
