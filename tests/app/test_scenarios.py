"""`crowdward simulate` with a scenario."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import config
from app.cli import main
from config.loading import load_venue
from config.scenario import load_scenario

HALL = """
walkable: POLYGON ((0 0, 20 0, 20 4, 22 4, 22 5, 20 5, 20 7, 22 7, 22 9, 20 9, 20 10, 0 10, 0 0))
exits:
  - {id: narrow, area: [[21.5, 4], [22, 4], [22, 5], [21.5, 5]]}
  - {id: wide, area: [[21.5, 7], [22, 7], [22, 9], [21.5, 9]]}
  - {id: fire, area: [[0, 9], [3, 9], [3, 10], [0, 10]], emergency_only: true}
attractions:
  - {id: seats, area: [[8, 0], [10, 0], [10, 1], [8, 1]], holds: 50}
  - {id: stage, area: [[4, 6], [8, 6], [8, 10], [4, 10]]}
entrances: [{id: west, area: [[0, 2], [1, 2], [1, 6], [0, 6]]}]
zones:
  - {id: "[b]doors", area: [[17, 0], [20, 0], [20, 10], [17, 10]]}
  - {id: middle, area: [[5, 0], [15, 0], [15, 10], [5, 10]]}
gates: [{id: wide-gate, line: [[20.2, 7], [20.2, 9]]}]
signs: [{id: fork, area: [[12, 0], [16, 0], [16, 10], [12, 10]], routes: [wide]}]
cameras: [{id: corner, covers: [[0, 0], [2, 0], [2, 2], [0, 2]]}]
"""


@pytest.fixture
def simulate(tmp_path, monkeypatch, capsys):
    """Runs the command on a scenario's text, and returns its exit code, output and errors."""

    def run(scenario, *options):
        monkeypatch.chdir(tmp_path)
        Path("hall.yaml").write_text(HALL)
        Path("night.yaml").write_text(scenario)
        monkeypatch.setattr(sys, "argv", ["crowdward", "simulate", "hall.yaml", "night.yaml", *map(str, options)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def report(simulate):
    return lambda scenario, *options, seeds=1: json.loads(simulate(scenario, "--json", "--seeds", seeds, *options)[1])


def people_by_exit(summary):
    return {name: figures["people"]["mean"] for name, figures in summary["exits"].items()}


def test_the_report_gives_clearing_time_peaks_and_flows_over_seeds(report):
    summary = report("people: [{count: 200, zone: middle, to: [narrow, wide]}]", "--model", "mixed", seeds=3)
    assert [(run["seed"], run["model"]) for run in summary["runs"]] == [(1, "grid"), (2, "sigma"), (3, "fenix")]
    assert people_by_exit(summary) == {"narrow": 100, "wide": 100, "fire": 0}
    assert summary["exits"]["narrow"]["flow"]["mean"] == pytest.approx(1.3, rel=0.15)
    assert summary["exits"]["wide"]["peak_flow"]["mean"] == pytest.approx(2.6, rel=0.15)
    times = [run["clearing_time"] for run in summary["runs"]]
    assert summary["clearing_time"] == pytest.approx({"mean": np.mean(times), "min": min(times), "max": max(times)})
    assert 100 / 1.3 < min(times) <= max(times) < 100 / 1.3 + 25
    assert summary["zones"]["middle"]["density"]["mean"] == pytest.approx(2, abs=0.05)  # though no camera covers it
    assert summary["zones"]["[b]doors"]["peak"]["min"] > 4


def test_a_seed_gives_the_same_run_whatever_is_recorded_or_run_beside_it(report):
    scenario = "people: [{count: 30, zone: middle}]\narrivals: [{entrance: west, rate: 2, at: 3.5, over: 10}]"
    alone = report(scenario, "--seed", 2, "--out", "tracks.csv", "--step", 0.5)
    assert alone["runs"] == report(scenario, seeds=2)["runs"][1:]
    rows = np.loadtxt("tracks.csv", delimiter=",", skiprows=1)
    assert (np.count_nonzero(rows[:, 0] == 0), len(np.unique(rows[:, 1])), alone["people"]) == (30, 50, 50)
    assert np.diff(np.unique(rows[:, 0])) == pytest.approx(0.5)


def test_the_timetable_empties_seats_and_a_stage(report):
    summary = report(
        "clock: 2027-05-01T22:00:00Z\n"
        "people: [{count: 50, attraction: seats}, {count: 20, attraction: stage}]\n"
        "timetable:\n"
        "  - {id: end, at: 2027-05-01T22:00:30Z, over: 20, leave: seats, to: wide}\n"
        "  - {id: encore, at: 2027-05-01T22:01:00Z, over: 10, leave: stage, to: narrow}\n"
    )
    assert people_by_exit(summary) == {"narrow": 20, "wide": 50, "fire": 0}
    assert 75 < summary["clearing_time"]["mean"] < 105


@pytest.mark.parametrize(
    ("controls", "exit_id", "least"),
    [
        ("gates: {wide-gate: Closed}", "narrow", 40),
        ("signs: {fork: wide}", "wide", 20),
        ("emergency: true", "fire", 35),
    ],
)
def test_gates_signs_and_an_emergency_move_people_to_other_exits(report, controls, exit_id, least):
    scenario = "people: [{count: 40, area: [[2, 0], [7, 0], [7, 5], [2, 5]]}]\n"
    assert people_by_exit(report(scenario + controls))[exit_id] >= least > people_by_exit(report(scenario))[exit_id]


def test_a_metered_gate_and_the_crowds_capacity_set_the_flows(report):
    summary = report(
        "people: [{count: 120, zone: middle, to: [narrow, wide]}]\ngates: {wide-gate: 0.5}\ncrowd: {capacity: 0.8}"
    )
    flows = [summary["exits"][name]["flow"]["mean"] for name in ("wide", "narrow")]
    assert flows == pytest.approx([0.5, 0.8], rel=0.15)
    assert summary["gates"]["wide-gate"]["flow"]["mean"] == pytest.approx(0.5, rel=0.15)


def test_tracks_are_timed_by_the_timetables_clock(simulate):
    simulate("clock: 5000\nduration: 3\npeople: [{count: 1, attraction: stage}]", "--out", "tracks.csv")
    assert np.loadtxt("tracks.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [5000, 5001, 5002, 5003]


def test_a_crowd_that_does_not_clear_has_no_clearing_time(report, simulate):
    scenario = "duration: 500\npeople: [{count: 20, attraction: stage}]"
    summary = report(scenario, "--duration", 12.5)
    assert (summary["clearing_time"], summary["remaining"]["mean"], summary["runs"][0]["time"]) == (None, 20, 12.5)
    tables = simulate(scenario, "--duration", 10)[1]
    assert "Not clear after 10 s in 5 of 5 runs: 20 people remain" in tables
    assert "[b]doors" in tables


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("- 5", "night.yaml:1: is not a scenario"),
        ("name: empty", "night.yaml:1: the scenario has nobody in it"),
        ("people:\n  - {count: 5}", 'night.yaml:2: people 1 needs one of "area", "zone" and "attraction"'),
        ("people:\n  - {count: 5, zone: bar}", 'night.yaml:2: people 1 zone names "bar", which is no zone'),
        ("people:\n  - {count: 5, zone: middle, to: west}", 'names "west", which is no exit or attraction'),
        ("people:\n  - {count: 5, area: [[50, 0], [60, 0], [60, 5]]}", "area lies outside the walkable area"),
        ("people:\n  - {count: 2000, zone: middle}", "count is over 9 persons/m2 on 100.0 m2 of floor"),
        (
            "people: [{count: 600, zone: middle}, {count: 600, zone: middle}]",
            "people 2 count is 600, but there is room",
        ),
        ("people:\n  - {count: 60, attraction: seats}", 'count is 10 more than "seats" holds'),
        ("arrivals:\n  - {entrance: west}", 'night.yaml:2: arrival 1 needs either "people" or "rate"'),
        ("arrivals:\n  - {entrance: west, rate: 1e9}", "should bring between 1 and 1,000,000 people"),
        ("timetable:\n  - {id: a, at: 0, entrance: east, people: 5}", 'night.yaml:2: event "a" entrance names'),
        ("gates:\n  wide-gate: ajar", 'night.yaml:2: gates wide-gate should be "open", "closed" or a rate'),
        ("gates:\n  door: closed", 'night.yaml:2: gates names "door", which is no gate: the venue has wide-gate'),
        ("signs:\n  fork: narrow", 'night.yaml:2: signs fork cannot point to "narrow"'),
    ],
)
def test_a_faulty_scenario_is_refused_with_its_line(simulate, scenario, message):
    code, output, errors = simulate(scenario)
    assert (code, output) == (2, "")
    assert message in errors


def test_the_example_fits_its_venue():
    examples = Path(config.__file__).parent / "examples"
    assert load_scenario(examples / "square-trains.yaml", load_venue(examples / "square.yaml")).name == "Two trains"
