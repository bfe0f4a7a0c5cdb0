"""What the runs of a scenario came to, as JSON and as tables."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from config.venue import Venue
from prediction.scenario import BUSIEST, Result


class Report:
    def __init__(self, venue: Venue, name: str, model: str) -> None:
        self._venue, self._name, self._model = venue, name, model
        self._runs: list[dict[str, Any]] = []

    def add(self, seed: int, model: str, result: Result) -> None:
        self._runs.append({"seed": seed, "model": model, "clearing_time": result.clearing_time, **asdict(result)})

    def as_json(self) -> dict[str, Any]:
        """Each figure's mean, least and most over the runs, and then the runs themselves."""
        runs = self._runs
        whole = {key: _spread([run[key] for run in runs]) for key in ("clearing_time", "remaining")}
        parts = {
            kind: {
                name: {key: _spread([run[kind][name][key] for run in runs]) for key in figures}
                for name, figures in runs[0][kind].items()
            }
            for kind in ("zones", "exits", "gates")
        }
        return {
            "scenario": self._name,
            "model": self._model,
            "people": runs[0]["people"],
            **whole,
            **parts,
            "runs": runs,
        }

    def print(self) -> None:
        summary, runs, console = self.as_json(), self._runs, Console(markup=False, highlight=False)
        count = f"{len(runs)} runs; mean (least-most)" if len(runs) > 1 else "one run"
        console.print(f"{self._name}: {summary['people']:,} people, model {self._model}, {count}")
        if unfinished := [run for run in runs if run["remaining"]]:
            console.print(
                f"Not clear after {unfinished[0]['time']:g} s in {len(unfinished)} of {len(runs)} runs: "
                f"{_words(summary['remaining'], 0)} people remain"
            )
        else:
            console.print(f"Clearing time: {_words(summary['clearing_time'], 0)} s")

        zones = Table("zone", "density", "peak", "at, s", "limit", "runs over", caption="highest, in persons/m2")
        for zone in self._venue.watched:
            figures = summary["zones"][zone.id]
            critical = sum(run["zones"][zone.id]["peak"] >= zone.critical for run in runs)
            zones.add_row(
                Text(zone.id),
                _words(figures["density"], 1),
                _words(figures["peak"], 1),
                f"{figures['time']['mean']:.0f}",
                f"{zone.critical:g}",
                Text(f"{critical} of {len(runs)}", "bold red") if critical else "-",
            )
        console.print(zones)
        columns = (("people", 0), ("flow", 2), ("peak_flow", 2))
        for kind in ("exit", "gate"):
            ways = Table(kind, "people", "flow", f"busiest {BUSIEST} s", caption="persons/s")
            for name, figures in summary[f"{kind}s"].items():
                ways.add_row(Text(name), *(_words(figures[key], digits) for key, digits in columns))
            if ways.rows:
                console.print(ways)


def _spread(values: list[Any]) -> dict[str, float] | None:
    """None if any run lacks the figure: a mean of the runs that did clear would flatter."""
    return None if None in values else {"mean": fmean(values), "min": min(values), "max": max(values)}


def _words(spread: dict[str, float], digits: int) -> str:
    mean, least, most = (f"{spread[key]:.{digits}f}" for key in ("mean", "min", "max"))
    return mean if least == most else f"{mean} ({least}-{most})"
