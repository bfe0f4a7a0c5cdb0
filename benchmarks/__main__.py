"""Every figure of speed. It needs Linux, the test extra, the peers (see docs/speed.md) and an idle machine."""

import argparse
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

# Each part's function, and what it times.
PARTS = {
    "models": ("speed.time_models", "each model in the hall, beside JuPedSim and pyrvo"),
    "workers": ("speed.time_workers", "one thread, two threads and Dask"),
    "venues": ("venues.time_venues", "forecasts and plans in the arena and a generated venue"),
    "stages": ("live.time_stages", "parsing, tracking, fusion, learning and planning"),
    "server": ("live.time_server", "a live server, fed over HTTP and MQTT"),
    "records": ("records.time_records", "the WebSocket, the journal and the report"),
    "commands": ("commands.time_commands", "every command, as a user runs it"),
    "scaling": ("scaling.time_scaling", "ten times the people, floor, zones, cameras and file"),
}
END = "<!-- end -->"


def main() -> None:
    listed = "\n".join(f"  {name:<10}{what}" for name, (_, what) in PARTS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=f"{__doc__}\n\nparts:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], metavar="PART", help="by default all")
    parser.add_argument("--into", type=Path, metavar="PAGE", help="also put the tables between this page's markers")
    options, failed = parser.parse_args(), []
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the commands do
    _report("machine", _machine(), options.into)
    for part in options.parts or PARTS:
        print(f"## {part}: {PARTS[part][1]}\n", flush=True)
        start, (module, function) = time.monotonic(), PARTS[part][0].split(".")
        # Each has a process of its own, so that no part's memory weighs on the next.
        program = f"from benchmarks.{module} import {function}; {function}()"
        done = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=False)
        _report(part, done.stdout, None if done.returncode else options.into)
        failed += [part] if done.returncode else []
        print(f"{part} took {time.monotonic() - start:.0f} s\n", file=sys.stderr)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def _machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    return f"{cores} cores of {processor[0]}, Python {platform.python_version()}, load {load:.1f} at the start"


def _report(name: str, text: str, page: Path | None) -> None:
    print(text.strip() + "\n", flush=True)
    if page:
        before, marker, rest = page.read_text().partition(f"<!-- {name} -->\n")
        if not marker or END not in rest:
            sys.exit(f"{page} has no lines <!-- {name} --> and {END}")
        page.write_text(f"{before}{marker}{text.strip()}\n{rest[rest.index(END) :]}")


if __name__ == "__main__":
    main()
