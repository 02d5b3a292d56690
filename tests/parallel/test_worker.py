import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager

import psutil
import pytest

from gymleague.errors import GameError, InputError
from gymleague.parallel.worker import Worker, split_evenly
from tests.support.systems import WINDOWS, open_handles, posix_only

SCRIPT = """
import re, signal, time
import gymnasium as gym, numpy as np
from gymleague.games.sharded import open_games
from gymleague.games.lookup import find_game

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

class Notebook(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def reset(self, seed=None, options=None):
        return 0, {}
    def step(self, action):
        if action:
            print("stuck", flush=True)
            re.match("(a+)+b", "a" * 99)  # Never returns, and never lets another thread run.
        return 0, 2.5, False, False, {}

def started(game, workers=1):
    games = open_games(find_game(game), 2, workers)
    games.reset(np.arange(2), np.arange(2))
    return games
"""


@contextmanager
def script(tmp_path, body):
    """A running script with no `__main__` guard, in a process group of its own."""
    (path := tmp_path / "script.py").write_text(SCRIPT + textwrap.dedent(body))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, path], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def all_gone(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while any(map(running, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(running, processes))


def test_calls_errors_and_signals_leave_a_worker_usable():
    with Worker(lambda: {"big": bytes(3_000_000)}) as worker:
        assert worker.call("get", "big") == bytes(3_000_000)
        with pytest.raises(GameError, match="KeyError: 'absent'") as caught:
            worker.call("pop", "absent")
        assert isinstance(caught.value.__cause__, KeyError)
        for number in () if WINDOWS else (signal.SIGINT, signal.SIGTERM):
            os.kill(worker.pid, number)
        worker.send("get", "big")
        assert worker.call("get", "absent", 4) == 4
    assert not psutil.pid_exists(worker.pid)
    with pytest.raises(GameError, match="has stopped"):
        worker.call("keys")


def test_a_factory_that_fails_gives_its_traceback():
    with Worker(lambda: 1 / 0) as worker, pytest.raises(GameError, match="ZeroDivisionError"):
        worker.call("anything")


def test_a_factory_that_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        Worker(lambda: lock)


def test_a_dropped_worker_ends_and_leaks_no_descriptor():
    before = open_handles()
    worker = Worker(dict)
    pid = worker.pid
    del worker
    assert not psutil.pid_exists(pid)
    assert open_handles() <= before


def test_blocks_cover_everything_and_none_is_empty():
    assert split_evenly(7, 3) == [slice(0, 2), slice(2, 4), slice(4, 7)]
    assert split_evenly(2, 5) == [slice(0, 1), slice(1, 2)]


def test_an_unguarded_script_sends_classes_lambdas_and_its_own_ids(tmp_path):
    body = """
        print("main ran")
        gym.register("ByClass-v0", Notebook)
        gym.register("ByName-v0", "__main__:Notebook")
        for game in [Notebook, "ByClass-v0", lambda: gym.make("ByName-v0")]:
            with started(game) as games:
                games.step(np.zeros((2, 1), np.int32))
                print(games.reward.sum())
    """
    with script(tmp_path, body) as process:
        assert process.communicate(timeout=120)[0].split() == ["main", "ran", "5.0", "5.0", "5.0"]


def test_workers_die_with_a_killed_parent_even_when_stuck_in_c(tmp_path):
    with script(tmp_path, "started(Notebook, 2).step(np.ones((2, 1), np.int32))") as process:
        assert "stuck" in process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        mapped = [region.path for region in workers[0].memory_maps()]
        process.kill()
        assert len(workers) == 2
        assert all_gone(workers)
    shared = [path for path in mapped if "memfd:gymleague" in path]
    assert shared or WINDOWS
    assert not any(map(os.path.exists, shared))


@posix_only
def test_ctrl_c_reaches_only_the_parent_and_leaves_nothing(tmp_path):
    body = """
        games = started(Notebook)
        try:
            print("ready", flush=True)
            time.sleep(60)
        except KeyboardInterrupt:
            games.step(np.zeros((2, 1), np.int32))
            print(games.reward.sum())
    """
    with script(tmp_path, body) as process:
        assert process.stdout.readline() == "ready\n"
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "5.0\n"
        assert len(workers) == 1
        assert all_gone(workers)
