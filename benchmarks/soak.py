"""Twelve simulated hours, and a real server that is killed again and again: python -m benchmarks.soak [--kills N]

Each hour has fifteen waves of people, and every fourth hour starts with a crush. Positions and uneventful time are kept
for two hours, so that their deletion is reached. Times are CPU times.
"""

import argparse
import gc
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from prometheus_client import PROCESS_COLLECTOR

from benchmarks.tables import show
from config.settings import Settings
from tests.app.corridor import VENUE
from tests.app.killing import kill_at_random
from tests.app.running import Server
from tests.app.soaking import CALM, CRUSH, WAVE, Soak

CYCLE = 4  # hours
KEPT = 2.0  # hours
STEPS = ("tick", "learn", "forecast", "record")


def soak(hours: int = 12) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        with Soak(Settings(data=data, keep_positions=KEPT, keep_replay=KEPT / 24)).running() as run:
            for hour in range(hours):
                run.cpu.clear()
                run.calls.clear()
                for number in range(3600 // WAVE):
                    run.play(CRUSH if hour % CYCLE == number == 0 else CALM)
                gc.collect()
                times = [1000 * run.cpu[step] / run.calls[step] for step in STEPS]
                sizes = [
                    sum(file.stat().st_size for file in data.glob(f"{what}-*")) for what in ("positions", "journal")
                ]
                rows.append([hour + 1, _resident() / 1e6, len(gc.get_objects()), *times, *(n / 1e6 for n in sizes)])
                print(f"Hour {hour + 1}: {rows[-1][1]:.0f} MB", file=sys.stderr)
            entries = run.service.parts.archive.entries(0, time.time())
    if hours > CYCLE:
        rows.append(
            [
                f"{hours} over {CYCLE}",
                *(late / early for late, early in zip(rows[-1][1:], rows[CYCLE - 1][1:], strict=True)),
            ]
        )
    show(["Hour", "Memory, MB", "Objects", *(f"{step}, ms" for step in STEPS), "Positions, MB", "Journal, MB"], rows)
    print(f"{len(entries):,} entries, of which {sum(entry.kind == 'command' for entry in entries):,} are commands\n")


def kill(kills: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Server(Path(folder), VENUE)) as server:
        acknowledged = kill_at_random(server.start(ready=False), kills, seed=2)
    print(f"{kills} kills: all {acknowledged:,} acknowledged acts came back, and the gate was never told to open")


def _resident() -> float:
    return next(each.samples[0].value for each in PROCESS_COLLECTOR.collect() if "resident" in each.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=12)
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    if options.hours:
        soak(options.hours)
    if options.kills:
        kill(options.kills)
