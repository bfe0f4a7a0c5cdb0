"""Progress goes to standard error, on a terminal and in a log."""

import os
import pty
import subprocess
import sys

from app import progress
from tests.app.running import wait_for

STAGE = """
from app.progress import Progress
with Progress("Walking [far]", 4) as stage:
    stage.done = 2
    print("result", flush=True)
    input()
    print("more")
"""


def test_a_log_gets_lines_while_a_stage_lasts_and_none_from_a_quick_one(monkeypatch, capsys):
    with progress.Progress("Reading"):
        pass
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "LOGGED_EVERY", 0.01)
    with progress.Progress("Walking", 4) as stage:
        assert list(stage.counting("abc")) == ["a", "b", "c"]
        wait_for(lambda: "Walking: 75%" in capsys.readouterr().err)


def test_a_terminal_gets_a_bar_and_piped_results_stay_clean():
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([sys.executable, "-c", STAGE], env=os.environ | {"TERM": "xterm"}, **streams) as command:
        os.close(terminal)
        shown = b""
        while b"50%" not in shown:
            shown += os.read(screen, 1000)
        assert command.communicate(b"\n")[0] == b"result\nmore\n"
    os.close(screen)
    assert b"Walking [far]" in shown
