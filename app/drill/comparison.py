"""The runs of each drill side by side, as a table and as a plot."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from pathlib import Path
from statistics import fmean, median

import numpy as np
from matplotlib.figure import Figure
from rich.markup import escape
from rich.table import Table

from app.drill.running import CONTROLS, Control, Run
from config.errors import InputError

Results = Mapping[str, Sequence[Run]]  # by the drill's name

NAMES: dict[Control, str] = {"none": "no control", "threshold": "threshold rule", "crowdward": "crowdward"}
COLOURS: dict[Control, str] = {"none": "#d55e00", "threshold": "#e69f00", "crowdward": "#0072b2"}  # Okabe and Ito


def table(results: Results) -> Table:
    caption = "Means over the seeds. Harm is person-seconds above critical. The warning is a median."
    rows = Table("", caption=caption, box=None)
    for heading in ("harm", "worst\nseed", "cleared\ns", "commands", "critical\nalerts", "warning\ns"):
        rows.add_column(heading, justify="right")
    for name, runs in results.items():
        rows.add_row(escape(name), style="bold")
        for control in CONTROLS:
            own = _of(runs, control)
            warnings = [run.warning for run in _of(runs, "none") if run.warning is not None]
            cleared = fmean(run.cleared or inf for run in own)
            rows.add_row(
                f"  {NAMES[control]}",
                f"{fmean(run.harm for run in own):,.0f}",
                f"{max(run.harm for run in own):,}",
                "-" if cleared == inf else f"{cleared:.0f}",
                f"{fmean(len(run.commands) for run in own):.1f}",
                f"{fmean(run.critical_alerts for run in own):.1f}" if control == "crowdward" else "",
                f"{median(warnings):.0f}" if control == "crowdward" and warnings else "",
            )
    if len(results) > 1:
        rows.add_row("Total", style="bold")
        for control in CONTROLS:
            total = sum(fmean(run.harm for run in _of(runs, control)) for runs in results.values())
            rows.add_row(f"  {NAMES[control]}", f"{total:,.0f}")
    return rows


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(10, 0.6 + 2.1 * len(results)), layout="constrained")
    for (name, runs), (left, right) in zip(
        results.items(), figure.subplots(len(results), 2, squeeze=False), strict=True
    ):
        length = max(len(run.loads) for run in runs)
        for control in CONTROLS:
            loads = _padded((run.loads for run in _of(runs, control)), length)
            harms = _padded((run.harms for run in _of(runs, control)), length).cumsum(axis=1)
            for axes, series in ((left, loads), (right, harms)):
                axes.plot(series.mean(axis=0), color=COLOURS[control], label=NAMES[control])
                axes.fill_between(range(length), series.min(0), series.max(0), color=COLOURS[control], alpha=0.15, lw=0)
        left.axhline(1, color="black", linestyle="--", linewidth=0.8)
        left.set_title(name, loc="left", parse_math=False)
        left.set(ylabel="peak / critical level", xlim=(0, length), ylim=(0, None))
        right.set(ylabel="person-s above critical", xlim=(0, length), ylim=(0, max(10, right.get_ylim()[1])))
    for axes in (left, right):
        axes.set_xlabel("s (lines: mean over the seeds; bands: their range)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    try:
        figure.savefig(path, dpi=100)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _of(runs: Sequence[Run], control: Control) -> list[Run]:
    return [run for run in runs if run.control == control]


def _padded(series: Iterable[Sequence[float]], length: int) -> np.ndarray:
    return np.array([np.pad(np.array(one, float), (0, length - len(one))) for one in series])
