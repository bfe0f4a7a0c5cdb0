"""The live path's stages in one thread, by CPU time: what the server does with an event's frames, in the same order."""

import itertools
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from app.server.quick_loop import TICK
from app.server.shedding import last_trouble, plan_budget
from benchmarks.live_event import SURGE_AT, Event
from control.controller import Controller
from control.faults import Sight
from control.foresight import Foresight
from control.memory import Memory
from control.rules import Wiring, stale_after
from control.states import Moment
from detection.frame import parse_frame
from detection.scene import Scene
from prediction.forecaster import Forecaster, warm_up

SETTLING = 3.0  # s that are not counted
CORES = 2  # that plans are sized for
SECONDS = int(SURGE_AT) + 4


def after(seconds: float) -> Callable[[], bool]:
    end = time.thread_time() + seconds
    return lambda: time.thread_time() > end


def stages(event: Event, ids: bool, planning: bool) -> dict[str, float]:
    """CPU milliseconds for each second of the event. With `planning`, also those of one forecast and one plan."""
    site, scene, spent = event.site, Scene(event.venue), Counter[str]()
    warm_up(site)
    controller = Controller(event.venue, Wiring(False, False), Memory(), 1, Moment(0, 0))
    foresight = Foresight(site, Forecaster(site), controller.rules)

    def timed(name: str, job: Callable[..., Any], *arguments: Any) -> Any:
        start = time.thread_time()
        result = job(*arguments)
        spent[name] += 1000 * (time.thread_time() - start)
        return result

    for tick, frames in itertools.groupby(event.frames(ids), lambda frame: int(frame[0] / TICK) + 1):
        now = Moment(tick * TICK, tick * TICK)
        for sent, camera, payload in frames:
            timed("parse", scene.accept, camera, timed("parse", parse_frame, payload), sent)
        timed("track", scene.track)
        crowd = timed("fuse", scene.crowd_at, *now)
        sight = Sight(timed("measure", site.read, crowd), scene.statuses(now.steady))
        timed("alert", controller.watch, sight, None, None, now)
        timed("learn", foresight.observe, crowd, controller.brief(now).controls)
        if now.steady <= SETTLING:
            spent.clear()
    figures = {f"{name}_ms_per_s": ms / (event.seconds - SETTLING) for name, ms in spent.items()}
    figures = {"people": len(crowd)} | figures | {"all_ms_per_s": sum(figures.values())}
    spent.clear()
    situation = timed("situation_ms", foresight.situation)
    if planning:
        outlook = timed("forecast_ms", foresight.foresee, situation, now.steady, brief := controller.brief(now))
        forecast, limit = outlook.forecast, stale_after(len(crowd))
        budget = plan_budget(forecast.cpu_seconds, foresight.wanted, False, CORES, limit, last_trouble(forecast))
        limits = after(budget.most), after(budget.enough)
        advice = timed("plan_ms", foresight.advise, situation, outlook, brief, *limits, budget.share, budget.horizon)
        figures["plan_found"] = advice.plan is not None
    return figures | spent
