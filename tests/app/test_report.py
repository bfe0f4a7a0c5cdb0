"""`crowdward report`, on a journal whose right answers are known."""

import csv
import json
import shutil
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.history.archive import Archive, pack
from app.journal import Journal
from config.errors import InputError
from control.controller import Entry
from detection.crowd import Crowd

START = 1809194400  # 2027-05-01T18:00:00Z
ZONE = "=1+1"
SQUARE = [[[[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]]]
VENUE = {"name": "Hall", "version": "v1", "zones": [{"id": ZONE, "area": SQUARE, "warning": 3, "critical": 4}]}


def peak_at(second):
    """Warning for a minute, half of it critical; then unseen for 15 s."""
    return None if 90 <= second < 105 else 4.5 if 40 <= second < 70 else 3.2 if 20 <= second < 80 else 1.0


def entries():
    alert = {"id": 1, "kind": "forecast", "subject": ZONE, "time": START + 10, "level": "warning", "message": "High"}
    critical = alert | {"level": "critical", "message": "Critical", "open": True}
    change = {"kind": "gate", "device": "entry", "state": "closed"}
    command = change | {"id": 3, "time": START + 22, "source": "approved", "by": "ana", "reason": "@x"}
    for second, kind, data in [
        (10, "alert", alert | {"open": True}),
        (12, "alert", critical),
        (13, "proposal", {"id": 2, "time": START + 13, "changes": [change]}),
        (17, "alert", critical | {"acknowledged": {"by": "bo", "time": START + 17}}),
        (22, "approval", {"by": "ana", "proposal": 2}),
        (22, "command", command | {"confirmed": None, "why": {"zone": ZONE}}),
        (25, "confirmation", command | {"confirmed": START + 25}),
        (85, "alert", alert | {"open": False}),
        (180, "start", {}),
        (200, "command", command | {"id": 4, "time": START + 200, "confirmed": None, "why": {"zone": ZONE}}),
        (201, "alert", critical | {"id": 5, "time": START + 201}),
    ]:
        yield Entry(START + second, kind, data)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two minutes, a minute in which the server was away, and one more. Each forecast is 0.5 too high."""
    folder = tmp_path_factory.mktemp("data")
    with closing(Journal(folder, "hall")) as journal:
        journal.start(START)
        journal.write(list(entries()), None)
    with closing(Archive(folder, "hall")) as archive:

        def add(kind, second, view):
            archive.add(kind, START + second, json.dumps(view).encode())

        add("venue", 0, VENUE)
        add("alerts", 12, [entry.data for entry in entries() if entry.time == START + 12])
        for second in [*range(120), *range(180, 241)]:
            peak = peak_at(second)
            zone = dict.fromkeys(("density", "peak", "own_peak"), peak) | {"seen": float(bool(peak)), "status": "ok"}
            cameras = {"top": {"status": "live" if peak else "frozen"}}
            state = {"time": START + second, "people": second, "rehearsal": False, "cameras": cameras}
            add("state", second, state | {"zones": {ZONE: zone}})
            xy = np.array([[1.0, 2.0]])
            archive.add("crowd", START + second, pack(Crowd(START + second, np.array([0]), xy, xy)))
            if second > 190:
                ahead = {key: [1.5, 1.5] for key in ("density", "peak", "low", "high")}
                ahead |= {"highest": 1.5, "p_critical": 0, "time_to_warning": None, "time_to_critical": None}
                add("summary", second, {"time": START + second, "lead": [0, 5], "zones": {ZONE: ahead}})
    return folder


def report(data, *options):
    CliRunner().invoke(cli, ["report", "--data", str(data), *map(str, options)], catch_exceptions=False)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [list(row.values()) for row in csv.DictReader(file)]


def test_the_tables_hold_the_peaks_the_response_times_the_blind_periods_and_the_error(data, tmp_path):
    report(data, "--csv", tmp_path, "--timezone", "Europe/Madrid")
    assert table(tmp_path / "zones.csv") == [
        ["'=1+1", "3", "4", "4.5", "2027-05-01T20:00:40.000+02:00", "1.0", "0.5", "1.25"]
    ]
    assert [row[4:] for row in table(tmp_path / "alerts.csv")] == [
        ["critical", "Critical", "bo", "7", "12", "75.0"],
        ["critical", "Critical", "", "", "0.0", ""],
    ]
    assert [row[3:] for row in table(tmp_path / "proposals.csv")] == [["approved", "ana", "9.0"]]
    assert [row[2:] for row in table(tmp_path / "commands.csv")] == [
        ["gate entry: closed", "approved", "ana", "3", "'@x"],
        ["gate entry: closed", "approved", "ana", "", "'@x"],
    ]
    assert [(row[0], row[-1]) for row in table(tmp_path / "blind.csv")] == [("camera", "15.0"), ("server", "60.0")]
    assert [(row[1], row[3], row[4]) for row in table(tmp_path / "accuracy.csv")] == [
        ("3", "0.5", "0.0"),
        ("5", "0.5", "0.0"),
    ]


def test_a_period_counts_only_its_own_time_but_knows_an_alert_from_before(data, tmp_path):
    report(data, "--csv", tmp_path, "--from", "2027-05-01T20:00:55", "--to", START + 150, "--timezone", "Europe/Madrid")
    assert table(tmp_path / "zones.csv")[0][-2] == "0.25"
    assert table(tmp_path / "alerts.csv")[0][4:] == ["critical", "Critical", "bo", "7", "12", "75.0"]
    assert table(tmp_path / "blind.csv")[-1][-1] == "30.0"


def test_the_page_says_how_much_was_recorded_and_tracks_of_two_runs_stay_apart(data, tmp_path):
    report(data, "--out", tmp_path / "page.html", "--tracks", tmp_path / "tracks.csv")
    assert "3.0 min<small>of 4.0 min" in (tmp_path / "page.html").read_text()
    rows = table(tmp_path / "tracks.csv")
    assert (len(rows), len({row[1] for row in rows}), rows[0][2:]) == (181, 2, ["1.000", "2.000"])


def test_a_trimmed_period_still_has_its_alerts_and_commands(data, tmp_path):
    with closing(Archive(shutil.copytree(data, tmp_path / "data"), "hall")) as archive:
        archive.drop_views("state", 0, START + 240)
    period = "--from", START, "--to", START + 150
    report(tmp_path / "data", *period, "--csv", tmp_path, "--out", tmp_path / "page.html")
    assert table(tmp_path / "alerts.csv")[0][4:] == ["critical", "Critical", "bo", "7", "12", "75.0"]
    assert table(tmp_path / "zones.csv")[0][-1] == "2.5"
    assert "<dd>unknown</dd>" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "yesterday"], '--from: "yesterday" is not a time'),
        (["--from", START + 9, "--to", START], "--to must be after --from"),
        (["--from", START + 130, "--to", START + 140], "nothing was recorded in that period: the journal runs from"),
        (["--timezone", "Mars/Olympus"], "is not a name such as"),
        (["--venue", "other"], "give --venue, as one of hall"),
        (["--data", "nowhere"], "holds no journal"),
        (["--out", "nowhere/page.html"], "page.html: No such file"),
    ],
)
def test_bad_input_is_named(data, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        report(data, *options)
    assert not list(tmp_path.iterdir())
