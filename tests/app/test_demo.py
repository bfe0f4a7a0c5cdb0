"""`crowdward demo`: its story in simulation alone, then the whole command as a newcomer runs it."""

import os
import signal
from contextlib import closing

import httpx
import pytest
import shapely

from app.demo.event import FIRST_TRAIN, FULL, HEADWAY, SQUARE, STEP, Event
from config.loading import load_venue
from prediction.controls import CLOSED, Controls
from prediction.site import Site
from tests.app.demonstrating import demo
from tests.app.running import PATIENCE, Mqtt, wait_for

VENUE = load_venue(SQUARE)
LIMITS = {zone.id: zone.critical for zone in VENUE.watched}
LATEST_COMMAND = 20  # s after a train that the story must put up with


def seconds_critical(controls_at, seed):
    site, event, seconds = Site(VENUE), Event(VENUE, seed), dict.fromkeys(LIMITS, 0.0)
    while event.crowd.time < FIRST_TRAIN + HEADWAY:
        event.step(controls_at(event.crowd.time))
        for name, zone in site.read(event.crowd).zones.items():
            seconds[name] += STEP * (zone.own_peak >= LIMITS[name])
    return seconds


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_tunnel_turns_critical_without_control_and_not_with_a_late_sign(seed):
    assert seconds_critical(lambda time: Controls(), seed)["West tunnel"] > 10
    signs = Controls(signs={sign.id: sign.routes[0] for sign in VENUE.signs})
    with_signs = seconds_critical(lambda time: signs if time > FIRST_TRAIN + LATEST_COMMAND else Controls(), seed)
    assert max(with_signs.values()) < 2, with_signs


def test_gates_shut_for_good_hold_the_crowd_which_does_not_grow_without_end():
    event, shut = Event(VENUE), Controls(gates={gate.id: CLOSED for gate in VENUE.gates})
    while event.crowd.time < 6 * HEADWAY:
        event.step(shut)
    assert FULL / 2 < len(event.crowd) < FULL + 10
    assert not shapely.contains_xy(shapely.union_all([sign.area for sign in VENUE.signs]), *event.crowd.xy.T).any()


def test_a_newcomer_sees_the_warning_the_command_and_the_relief_and_then_the_next_wave(tmp_path):
    with demo(tmp_path) as running, httpx.Client(trust_env=False, timeout=PATIENCE) as web:
        port, user, password, topic = (
            running.said(rf"{key}: +(\S+)\n") for key in ("Port", "User", "Password", "Topic")
        )
        link = running.said(r"Sign in: +(\S+)\n")
        assert "crowdward" in web.get(link, follow_redirects=True).text
        web.base_url = httpx.URL(link).join("/api/v1")
        prefix = f"crowdward/{VENUE.id}/"
        with (
            closing(Mqtt(int(port), prefix, user, password, topic.removeprefix(prefix))) as commands,
            closing(Mqtt(int(port), prefix, user, password, "alerts")) as alerts,
        ):
            running.said("(The event has begun)")

            def acted(side):
                return commands.heard(f"signs/{side}-sign/command", state="route") or commands.heard(
                    f"gates/{side}-turnstiles/command", state="metered"
                )

            alerts.expect("alerts", kind="forecast", zone="West tunnel", level="critical", open=True)
            assert wait_for(lambda: acted("west"), "a command")[0]["rehearsal"]
            alerts.expect("alerts", kind="forecast", zone="West tunnel", open=False)
            wait_for(lambda: acted("east"), "the next wave's command", HEADWAY)
            assert not alerts.heard("alerts", kind="density", level="critical")

            state = web.get("/state").json()
            assert state["rehearsal"]
            assert {camera["status"] for camera in state["cameras"].values()} == {"live"}
            assert any(command["confirmed"] for command in web.get("/commands").json())
        running.process.terminate()
        running.ends_cleanly()
    assert not list((tmp_path / "temporary").iterdir())


def test_ctrl_c_leaves_no_process_and_a_data_folder_serves_again(tmp_path):
    for _ in range(2):
        with demo(tmp_path, "--data", "kept") as running:
            running.said("(first start compiles)")
            assert httpx.get(running.said(r"Sign in: +(\S+)\n"), trust_env=False).status_code == 303
            os.killpg(running.process.pid, signal.SIGINT)
            running.ends_cleanly()
