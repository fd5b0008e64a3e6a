"""The time left, and stopping the command line."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support.exports import contents

from curved_world_addon.pipeline import reporting
from curved_world_addon.pipeline.reporting import TimeLeft, duration_text


def estimates(reports):
    """For each (time, stage, share)."""
    times = iter(report[0] for report in reports)
    left = TimeLeft(lambda: next(times))
    return [left.seconds(*report[1:]) for report in reports]


def test_a_steady_stage_is_timed_by_its_own_pace_and_not_by_quick_ones_before_it():
    light = [(1 + second, "light", 0.2 + 0.008 * second) for second in range(101)]
    left = estimates([(0, "chunks", 0), (1, "chunks", 0.2), *light])
    assert left[:4] == [None] * 4
    assert left[4:] == pytest.approx(range(98, -1, -1))


@pytest.mark.parametrize("seed", range(5))
def test_uneven_steps_move_the_end_little(seed):
    times = np.cumsum([0, *np.random.default_rng(seed).exponential(0.5, 400)])
    left = estimates([(at, "light", step / 400) for step, at in enumerate(times)])
    ends = times[100:380] + np.array(left[100:380])
    assert np.abs(np.diff(ends)).max() < 0.03 * times[-1]
    assert ends == pytest.approx(times[-1], rel=0.3)


def test_it_counts_down_into_a_new_stage_and_is_withdrawn_once_overdue():
    reports = [(0, "a", 0), (10, "a", 0.5), (11, "b", 0.5), (30, "b", 0.5), (41, "b", 0.75)]
    assert estimates(reports) == [None, 10, 9, None, 30]


def test_durations_are_rounded_up():
    texts = [duration_text(seconds) for seconds in (0.2, 41, 91, 3550, 4700)]
    assert texts == ["1 s", "45 s", "2 min", "1 h 0 min", "1 h 20 min"]


def test_the_bar_the_log_and_the_events_give_it(monkeypatch, capsys):
    monkeypatch.setattr(reporting, "_WARM_UP", 0)
    reporters = [reporting.JsonReporter(), reporting.TextReporter()]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for reporter in (*reporters, reporting.TextReporter()):
        reporter.progress("a", 0)
        time.sleep(0.02)
        reporter.progress("a", 0.01)
        reporter.progress("b", 0.01)
    printed = capsys.readouterr()
    lines = printed.out.splitlines()
    assert json.loads(lines[0])["seconds_left"] is None
    assert json.loads(lines[1])["seconds_left"] > 1.9
    assert lines[-1].startswith("  1% b, about ")
    assert "]   1% b, about " in printed.err


#: Like a bake, the hash is one long call that lets other threads run, but no signal handler.
STUCK = """
import hashlib, sys
from pathlib import Path
from curved_world_addon import cli
from curved_world_addon.pipeline.output import replacing

def build(arguments, *_):
    with replacing(arguments.out) as output:
        output.add("old", b"new")
        print(flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**30)

cli._build = build
cli.main(["build", "--out", sys.argv[1]])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.skipif(not sys.executable, reason="this Blender names no Python")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_build_inside_a_long_call(tmp_path, number):
    (tmp_path / "old").write_text("old")
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, tmp_path],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        try:
            build.stdout.readline()
            time.sleep(0.1)
            build.send_signal(number)
            assert build.wait(timeout=10) == 1
        finally:
            build.kill()
        assert b"Cancelled" in build.stderr.read()
    assert contents(tmp_path) == {"old": b"old"}
