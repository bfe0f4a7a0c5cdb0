"""How the live path keeps up: each stage by CPU time, and then a real server by the wall clock.

    python -m benchmarks.live [stages | server] [--people 10000 50000] [--roads http mqtt] [--all] [--leaving]

The server takes frames with track ids over HTTP, and frames without over MQTT. `--all` adds the other two pairs.
It needs the test extra, and for the server's figures an otherwise idle machine.
"""

import argparse
from collections.abc import Collection
from typing import Any

from benchmarks.live_event import SIZES, Event
from benchmarks.live_server import ROADS, played
from benchmarks.live_stages import SECONDS, stages
from benchmarks.tables import show

PLAYED = {10_000: 27, 50_000: 55}  # s of each event that a server is shown


def time_stages(people: Collection[int] = tuple(SIZES), leaving: bool = False) -> None:
    """The sizes come in pairs: ten times the people, floor and cameras."""
    columns = {}
    for count in people:
        event = Event(SIZES[count], SECONDS, leaving)
        columns[f"{count:,} ids"], columns[f"{count:,} no ids"] = stages(event, True, True), stages(event, False, False)
    _show("CPU time", columns)


def time_server(
    people: Collection[int] = tuple(PLAYED),
    roads: Collection[str] = tuple(ROADS),
    both: bool = False,
    leaving: bool = False,
) -> None:
    for count in people:
        event = Event(SIZES[count], PLAYED.get(count, min(PLAYED.values())), leaving)
        runs = [(road, ids) for road in roads for ids in (True, False) if both or ids == (road == "http")]
        _show(
            f"Server, {count:,} people",
            {f"{road} {'ids' if ids else 'no ids'}": played(event, road, ids) for road, ids in runs},
        )


def _show(title: str, columns: dict[str, dict[str, Any]]) -> None:
    figures = next(iter(columns.values()))
    show([title, *columns], ([figure, *(column.get(figure) for column in columns.values())] for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["stages", "server"], help="by default, both")
    parser.add_argument("--people", type=int, nargs="+", choices=SIZES)
    parser.add_argument("--roads", nargs="+", choices=ROADS, default=ROADS)
    parser.add_argument("--all", action="store_true", help="each road both with and without track ids")
    parser.add_argument(
        "--leaving", action="store_true", help="everyone makes for the nearest exit, not a random target"
    )
    options = parser.parse_args()
    if options.part != "server":
        time_stages(options.people or SIZES, options.leaving)
    if options.part != "stages":
        time_server(options.people or PLAYED, options.roads, options.all, options.leaving)


if __name__ == "__main__":
    main()
