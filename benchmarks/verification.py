"""The straight line and the flow through doors and stairs, over many rotations and offsets of the plan.

    python -m benchmarks.verification [--models grid] [--placements 20]

Exits with 1 if a figure is outside its limit.
"""

import argparse
import sys

import numpy as np

from config.venue import MODELS
from tests.prediction.cases import door_flow, flight_flow, flight_time, straight_walk
from tests.prediction.venues import placements

WIDTHS = (0.5, 0.8, 1, 1.2, 1.5, 2, 3, 4)  # m
CAPACITIES = (1.3, 1.9)
# The way, the flight's keys, and the speed and capacity that they set.
FLIGHTS = (
    ("up", {"kind": "stairs"}, 0.7, 0.85),
    ("down", {"kind": "stairs"}, 0.8, 0.98),
    ("up", {"kind": "ramp"}, 1.2, 1.15),
    ("up", {"kind": "escalator", "runs": "up"}, 0.5, 1.25),
)


def report(what: str, errors: np.ndarray, limit: float, form: str) -> bool:
    missed = np.count_nonzero(np.abs(errors) > limit)
    figures = f"{errors.min():{form}} to {errors.max():{form}}, mean {errors.mean():{form}}"
    print(f"{what:<38}{figures}" + (f"; {missed} past {limit:{form}}" if missed else ""), flush=True)
    return not missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--placements", type=int, default=20)
    options, met = parser.parse_args(), []
    for model in options.models:
        off_line, late = np.array([straight_walk(model, place) for place in placements(5 * options.placements)]).T
        met += [
            report(f"{model}: metres off the line", off_line, 0.5, ".2f"),
            report(f"{model}: late", late, 0.03, "+.1%"),
        ]
        for capacity in CAPACITIES:
            for number, width in enumerate(WIDTHS):
                places = enumerate(placements(options.placements, number))
                flows = np.array([door_flow(model, width, capacity, place, seed) for seed, place in places])
                what = f"{model}: {width:g} m door at capacity {capacity}"
                met.append(report(what, flows / (capacity * width) - 1, 0.12 if width >= 0.8 else 0.25, "+.0%"))
        for way, keys, speed, capacity in FLIGHTS:
            places, what = placements(options.placements), f"{model}: {keys['kind']} {way}"
            times = np.array([flight_time(model, place, way, **keys) for place in places])
            widths = np.resize((0.6, 0.8, 1) if "runs" in keys else WIDTHS[1:], len(places))
            flows = [flight_flow(model, width, way, at, **keys) for width, at in zip(widths, places, strict=True)]
            met += [
                report(f"{what}, time", times * speed / 10 - 1, 0.05, "+.1%"),
                report(f"{what}, flow", flows / (capacity * widths) - 1, 0.12, "+.0%"),
            ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
