"""Helper processes change the time that a screen takes, and nothing else."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from functools import partial
from operator import call

import pandas as pd
import psutil
import pytest

import fsic
from fsic.runtime import helpers

SCRIPT = """
import numpy as np, fsic
print("started", flush=True)
try:
    fsic.screen(np.random.default_rng(0).poisson(2, (500, 1000)), workers=3)
except KeyboardInterrupt:
    print("interrupted", flush=True)
"""


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(helpers, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(helpers, "MIN_SECONDS", 1e-9)


def process_id(parent, refuses=False, dies=False):
    if os.getpid() == parent:
        time.sleep(0.1)
    elif dies:
        os._exit(1)
    elif refuses:
        raise ValueError("refused")
    return os.getpid()


def process_ids(count, **options):
    tasks = [partial(process_id, os.getpid(), **options)] * count
    found = dict(helpers.shared_out(call, tasks, 1))
    return [found[place] == os.getpid() for place in range(count)]


def test_a_helper_takes_the_last_tasks_and_then_ends(eager):
    is_local = process_ids(8)
    assert is_local == sorted(is_local, reverse=True)
    assert is_local[0] > is_local[-1]
    assert not multiprocessing.active_children()


def test_a_helpers_error_is_raised_here(eager):
    with pytest.raises(ValueError, match="refused"):
        process_ids(8, refuses=True)
    assert not multiprocessing.active_children()


def test_the_tasks_of_a_helper_that_dies_are_done_here(eager):
    assert all(process_ids(8, dies=True))


def test_a_daemon_works_alone():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert all(pool.apply(process_ids, [15]))


@pytest.mark.parametrize("options", [{}, {"given": "age"}, {"nan_policy": "keep"}])
def test_a_screen_is_the_same_with_helpers(rng, eager, monkeypatch, options):
    table = pd.DataFrame(rng.poisson(2, (200, 8))).assign(
        age=rng.random(200), word=rng.choice(["a", "b", None], 200)
    )
    expected = fsic.screen(table, rng=0, workers=1, **options)

    def remote(function, tasks, count):
        with helpers._helpers(count) as executor:
            yield from enumerate(executor.map(function, tasks))

    monkeypatch.setattr("fsic.runtime.workers.shared_out", remote)
    pd.testing.assert_frame_equal(fsic.screen(table, rng=0, workers=2, **options), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="signals a process group")
def test_a_script_runs_once_and_ctrl_c_ends_its_helpers(tmp_path):
    (script := tmp_path / "unguarded.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            children = []
            while sum(child.cpu_times().user > 1.5 for child in children) < 2:
                assert process.poll() is None
                time.sleep(0.1)
                children = psutil.Process(process.pid).children()
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60) == ("started\ninterrupted\n", "")
        finally:
            process.kill()
    assert not [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE]
