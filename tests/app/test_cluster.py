"""`--scheduler`, against a real Dask scheduler and worker processes on loopback."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest
from distributed import Client
from shapely import LineString, box

from app.cluster import link, worker
from app.cluster.link import Cluster
from prediction.controls import Controls
from prediction.forecaster import Forecaster
from tests.app.corridor import VENUE
from tests.app.in_process import crowdward
from tests.app.running import COMPILING, free_port, listening, wait_for
from tests.prediction.venues import crowd_in, site_of

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self):
        self.port, self.processes, self.workers = free_port(), [], []
        self.address = f"tcp://127.0.0.1:{self.port}"

    def start(self, *threads):
        self.scheduler = self._launch("scheduler", "--port", self.port)
        wait_for(lambda: listening(self.port), "the scheduler")
        self.workers = [self._launch("worker", self.address, "--no-nanny", "--nthreads", count) for count in threads]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(threads), COMPILING)
        return self

    def tasks_done(self):
        """By each worker."""
        with Client(self.address, set_as_default=False) as client:
            return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _launch(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self.processes[-1]


@pytest.fixture(scope="module")
def dask():
    with closing(Dask()) as dask:
        yield dask.start(1, 2)


@pytest.fixture(scope="module")
def watched():
    """A site, and a situation with enough people for threads and enough past for hindsight."""
    gate = {"id": "gate", "line": LineString([(20, 0), (20, 10)]), "max_rate": 4}
    site = site_of(box(0, 0, 30, 10), {"out": box(29, 3, 30, 7)}, gates=[gate])
    simulation, forecaster = crowd_in(site, box(1, 1, 19, 9), 400, "grid"), Forecaster(site)
    for _ in range(12):
        simulation.advance(1)
        forecaster.observe(simulation.crowd())
    return site, forecaster.situation()


def everything(site, situation, cluster=None):
    """The bits of a forecast with its paths and map, and a trial."""
    forecaster = Forecaster(site, cluster=cluster)
    forecast = forecaster.forecast(situation, horizon=20, paths=True, density_map=True)
    zones = [np.asarray(value).tobytes() for zone in forecast.zones.values() for value in vars(zone).values()]
    trial = forecaster.trial(situation, Controls({"gate": 1}), 20)
    return zones, forecast.paths.tobytes(), forecast.map.density.tobytes(), forecast.person_seconds, trial


def test_a_cluster_gives_the_same_bits_and_is_sent_the_venue_once(dask, watched):
    site, situation = watched
    said, before = [], dask.tasks_done().sum()
    with closing(Cluster(dask.address, site.venue, said.append)) as cluster:
        cluster.wait()
        assert everything(site, situation, cluster) == everything(site, situation)
    venues, forecast, hindsight, trial = 2, 1, 2, 1
    assert dask.tasks_done().sum() - before == venues + forecast + hindsight + trial
    assert said == [None]


def test_the_commands_print_the_same_from_two_worker_processes(dask, tmp_path):
    venue, tracks = tmp_path / "venue.yaml", tmp_path / "tracks.csv"
    venue.write_text(f"walkable: {box(0, 0, 40, 10).wkt}\nexits: [{{id: out, area: '{box(39, 4, 40, 6).wkt}'}}]")
    rows = (f"{t},{n},{1 + n // 10 + t},{0.5 + n % 10}" for t in range(20) for n in range(100))
    tracks.write_text("\n".join(["time,id,x,y", *rows]))
    for command, *options in (["forecast", "--paths"], ["backtest", "--every", 8]):
        printed, before = [], dask.tasks_done()
        for where in (["--workers", 2], ["--workers", 2, "--scheduler", dask.address]):
            code, out, err = crowdward(command, venue, tracks, "--horizon", 10, "--json", *options, *where)
            assert (code, err) == (0, "")
            printed.append(json.loads(out))
            printed[-1].get("cost", {}).pop("cpu_seconds", None)
        assert printed[0] == printed[1]
        assert (dask.tasks_done() - before > 1).all()

    code, out, err = crowdward("forecast", venue, tracks, "--horizon", 1, "--scheduler", f"127.0.0.1:{free_port()}")
    assert code == 0 and "100 people" in out and "out of reach: forecasts run on this machine" in err


@pytest.mark.parametrize("address", ["", "host", "http://host:8786", "tcp://host:99999", "inproc://host:1/2"])
def test_a_wrong_address_is_refused(tmp_path, address):
    code, _, err = crowdward("forecast", tmp_path / "venue.yaml", tmp_path / "tracks.csv", "--scheduler", address)
    assert code == 2 and "tcp://host:port" in err


def test_no_cameras_password_is_sent(tmp_path):
    corners = [{"pixel": [100 * x, 100 * y], "floor": [x, y]} for x in (0, 9) for y in (0, 9)]
    camera = {"id": "a", "source": "rtsp://me:secret@camera/1", "calibration": corners}
    venue = site_of(box(0, 0, 9, 9), {"out": box(0, 0, 1, 1)}, cameras=[camera]).venue
    assert b"secret" not in worker.packed_venue(venue)


def test_a_worker_of_another_version_is_not_used(dask, watched, monkeypatch):
    monkeypatch.setattr(link, "version", lambda _: "0.0.1")
    said = []
    with closing(Cluster(dask.address, watched[0].venue, said.append)) as cluster:
        cluster.wait()
        assert cluster.run(print, watched[1]) is None
    assert "not 0.0.1): forecasts run on this machine" in said[-1]


def test_runs_are_done_here_when_a_worker_freezes_or_dies_under_them(dask, watched):
    site, situation = watched
    said, expected = [], everything(site, situation)
    with closing(Cluster(dask.address, site.venue, said.append)) as cluster:
        cluster.wait()
        for process in dask.workers:
            process.send_signal(signal.SIGSTOP)
        killing = threading.Timer(1, dask.workers[0].kill)
        killing.start()
        try:
            assert everything(site, situation, cluster) == expected
            wait_for(lambda: str(said[-1]).endswith("was lost: forecasts run on this machine"), "the report")
        finally:
            killing.join()
            dask.workers[1].send_signal(signal.SIGCONT)


def test_the_server_says_that_the_scheduler_is_lost_goes_on_forecasting_and_returns_to_it(serve):
    with closing(Dask()) as dask:
        server = serve(VENUE, "--scheduler", dask.start(1).address)
        with server.filming("top", lambda: [(2, 1), (3, 2)]):
            wait_for(lambda: dask.tasks_done().sum() > 2, "forecasts on the cluster", COMPILING)
            assert not server.alerts("server")
            dask.close()
            [alert] = wait_for(lambda: [a for a in server.alerts("server") if "out of reach" in a["message"]])
            assert alert["level"] == "warning"
            last = server.get("/forecast")["time"]
            wait_for(lambda: server.get("/forecast")["time"] > last, "a forecast made here")
            dask.start(1)
            wait_for(lambda: dask.tasks_done().sum() > 2, "forecasts on the cluster again", COMPILING)
            wait_for(lambda: not server.alerts("server"), "the alert to clear")
