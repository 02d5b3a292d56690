"""Training and tournaments on a real Ray cluster of two nodes, on loopback."""

import os
import socket
import subprocess
import sys
from unittest.mock import patch

import psutil
import pytest
import ray
import requests
from ray.cluster_utils import Cluster

import gymleague
from gymleague import GameError, InputError, Training
from gymleague.games.references import import_object
from gymleague.parallel.ray_cluster import OFFLINE, ray_cluster
from gymleague.training.run_folder import RunFolder
from tests.support.runs import stop_after

pytestmark = pytest.mark.xdist_group("ray")

QUIZ = '''
import os
import gymnasium
from gymnasium.spaces import Discrete

class Quiz(gymnasium.Env):
    observation_space = action_space = Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.question = int(self.np_random.integers(3))
        return self.question, {}

    def step(self, action):
        return 0, float(action == self.question), True, False, {}

class Brittle(Quiz):
    learner = os.getpid()

    def step(self, action):
        return super().step(action) if os.getpid() == self.learner else 1 / 0

class Signed(Quiz):
    """Each Ray actor that plays it leaves a file, named by its node and its process."""
    learner, folder, signed = os.getpid(), os.path.dirname(__file__), False

    def step(self, action):
        import sys
        ray = sys.modules.get("ray")
        if not self.signed and os.getpid() != self.learner and ray and ray.is_initialized():
            node, self.signed = ray.get_runtime_context().get_node_id(), True
            open(f"{self.folder}/{node}.{os.getpid()}.actor", "w").close()
        return super().step(action)
'''
PLAYER = """
import threading
import numpy as np

class Leftmost:
    def __init__(self):
        self.lock = threading.Lock()  # It cannot be pickled, so a node has to make its own.

    def act(self, observation, info):
        return int(np.flatnonzero(observation["action_mask"])[0])
"""


@pytest.fixture(scope="module")
def cluster():
    with (
        patch.dict(os.environ, OFFLINE, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        quick_to_miss_a_node = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
        head = {"num_cpus": 1, "include_dashboard": False, "_system_config": quick_to_miss_a_node}
        nodes = Cluster(initialize_head=True, head_node_args=head, enable_token_auth=False)
        nodes.add_node(num_cpus=1)
        yield nodes
        nodes.shutdown()


def from_a_lost_file(folder, source, name):
    """An object of the user's, whose file no node can read."""
    (file := folder / "mine.py").write_text(source)
    found = import_object(f"{file}:{name}")
    file.unlink()
    return found


def test_a_run_survives_a_node_and_moves_between_ray_workers_and_one_process(cluster, tmp_path):
    quiz, run = from_a_lost_file(tmp_path, QUIZ, "Signed"), tmp_path / "run"
    settings = {"training.epoch_moves": 200, "league.phase_moves": 2000, "learner.batch_size": 64}
    settings |= {"training.games_at_once": 16, "replay.replay_ratio": 0.5}
    stop_after(Training(quiz, run, moves=10**6, seed=0, workers=0, settings=settings), epochs=2)
    training, node = Training.resume(run, game=quiz, ray=cluster.address, workers=2), None
    with pytest.warns(UserWarning, match="died, and is being replaced"):
        for status in training:
            nodes = [file.name.partition(".")[0] for file in tmp_path.glob("*.actor")]
            if not node and status.epoch >= 10 and len(nodes) == 2:
                assert len(set(nodes)) == 2
                cluster.remove_node(node := next(iter(cluster.worker_nodes)), allow_graceful=False)
            if len(nodes) == 3:  # The replacement has played.
                break
    assert nodes.count(cluster.head_node.node_id) == 2
    cluster.add_node(num_cpus=1)
    assert not ray.is_initialized()
    lines, result = RunFolder(run).metrics(), training.result
    assert lines[0]["staleness"] == 0 < max(line["staleness"] for line in lines)
    # Each game is one move, so a game that was lost or counted twice would show.
    assert sum(sum(line["opponents"].values()) for line in lines) == result.games == result.moves
    assert [gymleague.load(run).act(question, {}) for question in range(3)] == [0, 1, 2]
    assert gymleague.resume(run, game=quiz, moves=100, workers=1).moves >= result.moves + 100


def test_a_tournament_that_loses_a_node_has_the_results_of_one_process(cluster, tmp_path, root):
    (file := tmp_path / "mine.py").write_text(PLAYER)
    champion = tmp_path / "champion.safetensors"
    champion.write_bytes((root / "agents/connect_four_champion.safetensors").read_bytes())
    players = [f"{file}:Leftmost", str(champion), f"search:4:{champion}", "alphabeta:2"]
    here = gymleague.tournament("connect_four_v3", players, 64, seed=0)

    def on_progress(done, total):
        if cluster.worker_nodes:
            cluster.remove_node(*cluster.worker_nodes, allow_graceful=False)

    with pytest.warns(UserWarning, match="died"):
        there = gymleague.tournament(
            "connect_four_v3", players, 64, seed=0, ray=cluster.address, on_progress=on_progress
        )
    cluster.add_node(num_cpus=1)
    assert there.pairs == here.pairs


def test_an_error_in_the_game_shows_its_traceback_and_the_run_is_saved(cluster, tmp_path):
    brittle = from_a_lost_file(tmp_path, QUIZ, "Brittle")
    with pytest.raises(GameError, match=r'(?s)mine.py", line 21, in step.*ZeroDivisionError'):
        gymleague.train(brittle, tmp_path / "run", moves=500, ray=cluster.address, workers=1)
    assert RunFolder(tmp_path / "run").checkpoint()
    assert not ray.is_initialized()


def test_a_local_instance_trains_under_uv_run_and_leaves_no_process(tmp_path, root):
    mark = {"GYMLEAGUE_TEST_MARK": str(tmp_path)}
    flags = ["--ray", "local", "--moves", "40000", "--league", "alphastar", "--out", tmp_path / "r"]
    command = [sys.executable, "-m", "gymleague", "train", root / "envs/nim.py:env", *flags]
    # A parent with this command line is all that Ray looks for.
    (tmp_path / "run").write_text('"$@"; exit $?')
    done = subprocess.run(
        ["uv", "run", *command],
        executable="/bin/sh",
        cwd=tmp_path,
        env=os.environ | mark,
        capture_output=True,
        text=True,
    )
    # On a machine's first run, Ray says that it has made itself a token.
    errors = [line for line in done.stderr.splitlines() if "authentication token" not in line]
    assert (done.returncode, errors) == (0, [])
    assert "updates behind" in done.stdout
    marked = [
        p
        for p in psutil.process_iter(["environ"])
        if mark.items() <= (p.info["environ"] or {}).items()
    ]
    assert psutil.wait_procs(marked, timeout=10)[1] == []
    standings = gymleague.tournament(f"{root}/envs/nim.py:env", [str(tmp_path / "r"), "random"])
    assert standings["random"].score < 0.3


def test_rays_switches_are_put_back_and_one_that_is_gone_is_refused(monkeypatch):
    constants, seen = ray._private.ray_constants, []

    def switches():
        own = constants.ENABLE_RAY_CLUSTER, constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV
        return *own, os.environ.get("RAY_USAGE_STATS_ENABLED")

    monkeypatch.setattr(ray, "init", lambda *_, **__: seen.append(switches()))
    monkeypatch.setattr(ray, "cluster_resources", dict)
    before = switches()
    with ray_cluster("local"):
        assert (seen, switches()) == ([(False, False, "0")], before)
    monkeypatch.delattr(constants, "ENABLE_RAY_CLUSTER")
    with pytest.raises(InputError, match="lacks ENABLE_RAY_CLUSTER"), ray_cluster("local"):
        pass
    assert len(seen) == 1


def test_rays_own_requests_open_no_socket(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        for name, value in OFFLINE.items():
            monkeypatch.setenv(name, value)
        for scheme in ("http", "https"):
            with pytest.raises(requests.exceptions.InvalidProxyURL):
                requests.get(f"{scheme}://127.0.0.1:{server.getsockname()[1]}", timeout=1)


@pytest.mark.parametrize("address", ["closed", "nonsense", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_an_unreachable_cluster_is_one_line_and_no_run(cli, tmp_path, address):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = address.replace("closed", f"127.0.0.1:{unheard.getsockname()[1]}")
        status, _, errors = cli("train", "tictactoe", "--ray", address, "--out", tmp_path / "run")
    assert (status, errors.count("\n")) == (2, 1)
    assert address in errors
    assert not (tmp_path / "run").exists()
