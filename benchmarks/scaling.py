"""What ten times the input costs in CPU time and memory. Start-up is left out, as it would hide a rise."""

import tempfile
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.mall import Mall
from benchmarks.tables import show
from benchmarks.usage import Usage, of_work, quietly

LIMIT = 12
FILES = "venue.yaml", "tracks.csv"
COMMANDS = {
    "check": ("check", "venue.yaml"),
    "forecast": ("forecast", *FILES, "--workers", 1, "--horizon", 30),
    "backtest": ("backtest", *FILES, "--workers", 1, "--horizon", 10, "--members", 2, "--every", 10),
    "simulate": ("simulate", "venue.yaml", "people.csv", "--duration", 20, "--out", "out.csv"),
    "convert": ("convert", *FILES, "--out", "out.csv"),
}
# What grows, the smaller case, and the commands that are tried on it.
CASES = (
    (("people",), Mall(area=10_000), ("forecast", "simulate", "convert")),
    (("people",), Mall(area=10_000, ids=False), ("convert",)),
    (("area",), Mall(), ("check", "forecast", "simulate")),
    (("people", "area"), Mall(), ("forecast",)),
    (("zones",), Mall(area=10_000, zones=100), ("check", "forecast", "backtest")),
    (("cameras",), Mall(area=10_000, cameras=100), ("check", "forecast")),
    (("seconds",), Mall(people=500, seconds=30), ("forecast", "backtest", "convert")),
)
UNITS = {"area": "m2", "seconds": "s of tracks"}
HEADER = "ten times", "command", "CPU s", "then", "times", "MB", "then", "times", ""


def compared(what: str, command: str, small: Usage, large: Usage) -> list[object]:
    figures = [(one, ten, ten / one) for one, ten in zip(small[1:], large[1:], strict=True)]
    return [what, command, *figures[0], *figures[1], f"over {LIMIT}" * any(ratio > LIMIT for *_, ratio in figures)]


def time_scaling() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for ids in (True, False):  # so that all is loaded
            Mall(area=600, people=20, ids=ids).write(Path())
            for arguments in COMMANDS.values():
                quietly(*arguments)
        for grown, small, commands in CASES:
            usages = []
            for mall in small, replace(small, **{name: 10 * getattr(small, name) for name in grown}):
                of_work(partial(mall.write, Path()))  # in a copy, so that this process stays as it is
                usages.append([of_work(partial(quietly, *COMMANDS[command])) for command in commands])
            what = " and ".join(f"{getattr(small, name):,} {UNITS.get(name, name)}" for name in grown)
            rows += map(partial(compared, what + ", no ids" * (not small.ids)), commands, *usages)
    show(HEADER, rows)
