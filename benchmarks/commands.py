"""Every command as a user runs it after the first time: the ones that end, and how soon the others are at work."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from pathlib import Path

import ezdxf
import httpx
import numpy as np
import shapely

import config
from benchmarks.mall import Mall
from benchmarks.tables import show
from benchmarks.usage import of_command
from tests.app.demonstrating import demo
from tests.app.running import CROWDWARD, Server, wait_for
from tests.detection.scenes import Lens, write_hall

EXAMPLES = Path(config.__file__).parent / "examples"
ARENA, EGRESS = EXAMPLES / "arena.yaml", EXAMPLES / "arena-egress.yaml"
SMALL, LARGE = Mall(area=600, zones=2, cameras=1, people=100), Mall(area=10_000, zones=50, cameras=20, people=10_000)
SHORT = 2.5  # s: a command that is quicker than this is run again, and the better time counts
FILM = "hall.yaml", "cam", "--source", "clip.avi"
FILMED = 100  # frames


def time_commands() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # An installed program has its bytecode, and the first run leaves the kernels compiled.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPATH"] = str(EXAMPLES.parents[1])
        _write_inputs()
        of_command("forecast", "small/venue.yaml", "small/tracks.csv")
        of_command("detect", *FILM, "--out", "out.csv", "--duration", 2)
        rows = []
        for what, command, *arguments in _finite():
            usage = of_command(command, *arguments)
            if usage.seconds < SHORT:
                Path("drawn.yaml").unlink(missing_ok=True)
                usage = min(usage, of_command(command, *arguments))
            rows.append((command, what, *usage))
        show(("command", "on", "s", "CPU s", "MB"), rows)
        show(("command", "until", "s"), _lasting(Path(folder)))


def _finite() -> Iterator[tuple[object, ...]]:
    yield "", "--help"
    yield "", "schema"
    yield "", "token", "ana", "--role", "viewer", "--data", "data"
    yield "the arena", "check", ARENA
    yield "the arena", "broker-config", ARENA, "--data", "data"
    yield "a plan of 10,000 m2", "import", "plan.dxf", "--out", "drawn.yaml"
    for name, mall in ("small", SMALL), ("large", LARGE):
        crowd, files = f"{mall.people:,} people on {mall.area:,} m2", (f"{name}/venue.yaml", f"{name}/tracks.csv")
        yield f"{crowd}, 120 s ahead", "forecast", *files
        yield f"{crowd}, for 60 s", "simulate", files[0], f"{name}/people.csv", "--duration", 60, "--out", "out.csv"
    yield "100 people, 10 s of tracks", "backtest", "small/venue.yaml", "small/tracks.csv", "--horizon", 10
    yield "210,000 rows", "convert", "large/venue.yaml", "large/tracks.csv", "--out", "out.csv"
    yield "the arena, 60 s of egress", "simulate", ARENA, EGRESS, "--seeds", 1, "--duration", 60, "--out", "arena.csv"
    yield "the arena, after those", "forecast", ARENA, "arena.csv"
    yield f"{FILMED} frames of 480 x 360", "detect", *FILM, "--out", "out.csv"
    yield "12 counted frames", "teach", *FILM, "--counts", "counts.csv", "--out", "model.npz"
    yield "calm-concert", "drill", "calm-concert"


def _lasting(folder: Path) -> Iterator[tuple[str, str, float]]:
    hall = folder / "hall.yaml"
    with closing(Server(folder, hall)) as server:
        server.start().stop()  # which compiles what only the server needs
        yield "serve", "ready, with a hall", _seconds(server.start)
        camera = "--url", server.url, "--token", server.token("camera", "cam")
        yield "edge", "its camera is live", _until(_is(server, "cameras", "cam", "live"), "edge", *FILM, *camera)
        broker = "--broker", f"mqtt://127.0.0.1:{server.mqtt_port}", "--token", server.token("device", "door")
        device = "device", hall, "door", *broker, "--memory", "door.json"
        yield "device", "its gate confirms", _until(_is(server, "gates", "door", "confirmed"), *device)
        yield "replay", "2 s of tracks are sent", of_command("replay", hall, "hall.csv", *camera).seconds
    with closing(Server(folder, ARENA.read_text())) as server:
        yield "serve", "ready, with the arena", _seconds(server.start)
    yield "report", "those seconds are reported", of_command("report", "--data", "data", "--venue", "hall").seconds
    start = time.monotonic()
    with demo(folder) as running:
        ready = running.said(r"Dashboard: +(\S+)\n") + "/readyz"
        wait_for(lambda: httpx.get(ready, trust_env=False).is_success)
        yield "demo", "ready", time.monotonic() - start


def _is(server: Server, kind: str, name: str, status: str) -> Callable[[], bool]:
    return lambda: server.get("/state")[kind][name]["status"] == status


def _until(works: Callable[[], bool], *arguments: object) -> float:
    with subprocess.Popen(
        [*CROWDWARD, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            return _seconds(lambda: wait_for(works, str(arguments[0])))
        finally:
            process.terminate()


def _seconds(job: Callable[[], object]) -> float:
    start = time.monotonic()
    job()
    return time.monotonic() - start


def _write_inputs() -> None:
    SMALL.write(Path("small"))
    LARGE.write(Path("large"))

    drawing, plan = ezdxf.new(units=ezdxf.units.M), LARGE.document()
    outlines = {"walls": [plan["walkable"], *plan["obstacles"]], "exits": [place["area"] for place in plan["exits"]]}
    for layer, shapes in outlines.items():
        for shape in shapely.from_wkt(shapes):
            drawing.modelspace().add_lwpolyline(shape.exterior.coords, dxfattribs={"layer": layer})
    drawing.saveas("plan.dxf")

    lens, spots = Lens(), np.random.default_rng(1).uniform(1.5, 8, (FILMED, 2))
    lens.film("clip.avi", (np.add(spots[: frame // 2], (frame / 40, 0)) for frame in range(FILMED)))
    Path("counts.csv").write_text("time,count\n" + "".join(f"{n / 10},{n // 2}\n" for n in range(4, FILMED, 8)))
    Path("hall.csv").write_text("time,id,x,y\n" + "".join(f"{n / 5},1,{2 + n / 5},5\n" for n in range(11)))
    write_hall(Path(), cameras=[lens.camera()], gates=[{"id": "door", "line": [[15, 0], [15, 12]]}])
