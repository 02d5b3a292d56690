"""Nothing of a run is lost, and no failure looks like success."""

import json
import shutil
import signal
import sys
import time
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete
from numba import njit
from torch import nn

import gymleague
from gymleague import GameError, InputError, Training
from gymleague.algorithms.dqn import defaults
from gymleague.games.lookup import find_game
from gymleague.games.sharded import open_games
from gymleague.nn import inference
from gymleague.training import snapshots
from gymleague.training.monitoring import compiling
from gymleague.training.run_folder import RunFolder
from gymleague.training.setup import assembly
from tests.support.systems import posix_only
from tests.support.tiny_games import Quiz, Treadmill

TINY = {
    "learner.hidden": [8],
    "learner.batch_size": 32,
    "league.phase_moves": 200,
    "training.games_at_once": 16,
    "training.epoch_moves": 100,
}
GAME_FILE = """
from tests.support.tiny_games import Together

def env():
    return Together(lambda a, b: (a - b, b - a))
"""


def start(folder, game=Quiz, moves=600, settings=None, **options):
    return Training(game, folder, moves=moves, seed=0, settings=TINY | (settings or {}), **options)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def zero_data(file):
    data = file.read_bytes()
    header = 8 + int.from_bytes(data[:8], "little")
    file.write_bytes(data[:header].ljust(len(data), b"\0"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A finished run, whose older checkpoint is from its first snapshot's time."""
    for status in start(folder := tmp_path_factory.mktemp("run"), "CartPole-v1"):
        if status.snapshots:
            break
    return gymleague.resume(folder).run


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def test_a_run_without_its_checkpoints_is_refused_and_unchanged(cli, run):
    shutil.rmtree(run / "checkpoints")
    before = contents(run)
    status, _, err = cli("resume", run, "--moves=100")
    assert (status, contents(run)) == (2, before)
    assert f"gymleague train CartPole-v1 --from {run}" in err


def test_a_run_that_was_killed_before_its_first_checkpoint_starts(tmp_path):
    start(tmp_path)._resources.close()
    assert gymleague.resume(tmp_path, game=Quiz).moves >= 600


def test_zeroed_data_gives_the_older_checkpoint_and_no_player(cli, run):
    player = (run / "player.safetensors").read_bytes()
    zero_data(run / "player.safetensors")
    status, _, err = cli("tournament", "CartPole-v1", run, "random")
    assert status == 2 and "player.safetensors is damaged" in err
    zero_data(max((run / "checkpoints").iterdir()))
    with pytest.warns(UserWarning, match="checksum does not match.*Going on from"):
        gymleague.resume(run)
    assert (run / "player.safetensors").read_bytes() == player


def test_zeroed_files_from_before_checksums_are_refused_too(tmp_path, root):
    run = shutil.copytree(root / "tests/samples/run", tmp_path / "run")
    for file in run.rglob("*.safetensors"):
        zero_data(file)
    for opening in (gymleague.load, gymleague.resume):
        with pytest.raises(InputError, match="all zero"):
            opening(run)


def test_only_what_the_run_wrote_is_removed(run):
    count = len(list((run / "snapshots").iterdir()))
    in_the_way = f"snapshots/main-{count + 1:04d}.safetensors"
    names = ["snapshots/best-2026.safetensors", "snapshots/main-2026.safetensors", ".tmpbackup"]
    names += ["checkpoints/20260101.safetensors", ".notes.partial", "snapshots/.tmp-notes"]
    for name in [*names, in_the_way]:
        shutil.copy(run / "player.safetensors", run / name)
    scratch = run / "checkpoints/.00000009.safetensors.gymleague-scratch"
    scratch.mkdir()
    for name in ("00000009.safetensors", ".tmpA1b2C3"):
        (scratch / name).touch()
    theirs = (run / in_the_way).read_bytes()
    with pytest.warns(UserWarning, match="had the name of a new snapshot"):
        gymleague.resume(run, moves=100)
    assert {(run / name).read_bytes() for name in [*names, f"{in_the_way}.kept"]} == {theirs}
    assert not scratch.exists()


def test_scratch_files_of_format_version_2_do_not_block_a_resume(run):
    number = int(max((run / "checkpoints").iterdir()).stem) + 1
    for name in (".player.safetensors.partial", f"checkpoints/.{number:08d}.safetensors.partial"):
        (run / name).write_bytes(b"half")
    assert gymleague.resume(run, moves=100).moves >= 700


def test_a_torn_line_of_metrics_is_dropped(run):
    whole, file = RunFolder(run).metrics(), run / "metrics.jsonl"
    file.write_bytes(file.read_bytes()[:-20])
    gymleague.resume(run, moves=100)
    lines = RunFolder(run).metrics()
    assert lines[: len(whole) - 1] == whole[:-1] and lines[-1]["moves"] > whole[-1]["moves"]


def test_a_checkpoint_just_before_an_epochs_line_does_not_lose_it(tmp_path):
    def copy_once(_):
        if not (tmp_path / "killed").exists():
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")
        return 0.0

    settings = {"training.checkpoint_seconds": 0}
    start(tmp_path / "whole", moves=250, settings=settings, metric=copy_once).finish()
    gymleague.resume(tmp_path / "killed", game=Quiz)
    assert [line["moves"] for line in RunFolder(tmp_path / "killed").metrics()] == [112, 208, 256]


def test_a_snapshot_that_cannot_be_written_leaves_a_run_that_resumes(run, monkeypatch):
    def full(*_):
        raise InputError("no space left")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="no space left"):
        patch.setattr(snapshots.SnapshotStore, "save", full)
        gymleague.resume(run, moves=300)
    assert gymleague.resume(run).moves >= 900


def test_edited_rewards_are_named_and_a_comment_is_not(cli, tmp_path):
    def resume_with(name, text):
        (tmp_path / name).write_text(text)
        return gymleague.resume(run, moves=100, game=f"{tmp_path / name}:env")

    (tmp_path / "first.py").write_text(GAME_FILE)
    run = start(tmp_path / "run", f"{tmp_path / 'first.py'}:env", moves=200).finish().run
    assert resume_with("commented.py", GAME_FILE + "# Higher wins.").moves >= 300
    before = contents(run)
    with pytest.raises(InputError, match=r"in its rewards.*first.py:env --from"):
        resume_with("edited.py", GAME_FILE.replace("a - b, b - a", "b - a, a - b"))
    assert contents(run) == before


def test_a_run_from_before_fingerprints_gets_one(tmp_path, root):
    run = shutil.copytree(root / "tests/samples/run", tmp_path / "run")
    before = RunFolder(run).record()
    gymleague.resume(run)
    after = RunFolder(run).record()
    assert before.rules is None and after.rules["play"]
    assert after.model_copy(update={"rules": None}) == before


@pytest.mark.parametrize(
    ("fault", "workers", "message"),
    [
        (partial(sys.exit, 0), 0, r"called sys.exit\(0\) \(.*test_safety.py, line \d+\)"),
        (partial(sys.exit, 0), 1, "SystemExit: 0"),
        (partial(time.sleep, 60), 0, r"hangs: after 0.5 s it was still at .*test_safety.py"),
    ],
)
def test_a_game_that_exits_or_hangs_is_an_error_after_saving(tmp_path, fault, workers, message):
    trigger, folder = tmp_path / "trigger", tmp_path / "run"

    class Fails(Quiz):  # Local, so that a worker need not import this module.
        def step(self, action):
            if trigger.exists():
                fault()
            return super().step(action)

    settings = {} if workers else {"game.timeout": 0.5}
    with pytest.raises(GameError, match=message):
        for status in start(folder, Fails, 600, settings, workers=workers):
            if status.epoch == 2:
                trigger.touch()
    assert RunFolder(folder).checkpoint()["trainer"]["moves"] >= 200


@pytest.mark.parametrize("command", ["train", "check"])
def test_a_game_file_that_exits_fails_the_command(cli, tmp_path, command):
    (tmp_path / "quits.py").write_text("import sys\ndef env():\n    sys.exit(0)\n")
    status, out, err = cli(command, f"{tmp_path / 'quits.py'}:env")
    assert status == 1 and "quits.py, line 3" in out + err


@posix_only
def test_the_time_limit_leaves_the_programs_own_alarm(tmp_path):
    handler = signal.signal(signal.SIGALRM, own := lambda *_: None)
    timer = signal.setitimer(signal.ITIMER_REAL, 500)
    try:
        with open_games(find_game(Quiz), 1, 0, timeout=5) as games:
            games.reset(np.arange(1), np.arange(1))
        assert signal.getsignal(signal.SIGALRM) is own
        assert 400 < signal.getitimer(signal.ITIMER_REAL)[0] < 500
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@pytest.mark.parametrize(
    ("game", "moves", "settings", "why"),
    [
        (Quiz, 200, {"replay.learning_starts": 5000}, "5,000 rows of replay.learning_starts"),
        (Treadmill, 40, {}, "no game ended in 48 moves"),
        (Quiz, 40, {"learner.batch_size": 4096}, "too little for one update"),
        (partial(Quiz, stake=0.0), 200, {}, "paid no reward"),
    ],
)
def test_a_run_that_learned_nothing_says_why(tmp_path, game, moves, settings, why):
    with pytest.warns(UserWarning, match=why):
        start(tmp_path, game, moves, settings).finish()


@pytest.mark.filterwarnings("error:.*learned")
def test_a_run_that_has_learned_is_not_warned_of_a_short_call(run):
    assert gymleague.resume(run, moves=1).moves > 600


def noisy(shape, actions):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(16), nn.Dropout(0.5), nn.LazyLinear(actions))


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_dropout_and_lazy_layers_follow_the_seed(tmp_path, monkeypatch, algorithm):
    def begin(name, cores):
        monkeypatch.setattr(assembly, "usable_cores", lambda: cores)
        torch.rand(1)
        settings = {"league.baseline": None}
        return start(
            tmp_path / name, "tictactoe_v3", 1500, settings, network=noisy, algorithm=algorithm
        )

    begin("whole", cores=1).finish()
    training, before = begin("broken", cores=2), torch.get_rng_state()
    for status in training:
        assert torch.equal(torch.get_rng_state(), before)
        if status.epoch == 8:
            break
    gymleague.resume(tmp_path / "broken", network=noisy)
    assert torch.equal(torch.get_rng_state(), before)
    assert any(line["loss"] for line in RunFolder(tmp_path / "whole").metrics()[8:])
    whole, broken = (contents(tmp_path / name / "snapshots") for name in ("whole", "broken"))
    assert sorted(whole.values()) == sorted(broken.values())


class Vast(Quiz):
    action_space = Discrete(100_000)


@pytest.mark.parametrize(
    ("game", "games", "message"),
    [
        (Vast, 16, "100,000 actions, and the limit is 65,536"),
        (partial(Quiz, Discrete(100_000)), 16, "100,000 numbered observations"),
        (Quiz, 100_000, "games_at_once=100000 leaves"),
        ("tictactoe_v3", 100_000, "games_at_once=100000 leaves"),
    ],
)
def test_sizes_past_the_limits_are_refused(tmp_path, game, games, message):
    with pytest.raises(InputError, match=message):
        Training(game, tmp_path / "run", time=2, settings={"training.games_at_once": games})
    assert not list(tmp_path.iterdir())


def test_the_clock_stands_still_while_numba_compiles(monkeypatch):
    now, told = [0.0], []

    def compile_for_a_minute():
        now[0] += 60
        told.append(clock.seconds())

    monkeypatch.setattr(compiling, "time", type("Time", (), {"perf_counter": lambda: now[0]}))
    clock = compiling.TrainingClock()
    with clock.listening(), compiling.on_compiling(compile_for_a_minute):
        now[0] += 1
        njit(lambda: 1)()
        now[0] += 2
    assert (told, clock.seconds()) == ([1], 3)


def test_compiling_is_shown_once(cli, tmp_path):
    (tmp_path / "jitted.py").write_text(
        "import numba\nfrom tests.support.tiny_games import Quiz\n"
        "env = lambda: Quiz(show=show)\nshow = numba.njit(lambda question: question + 2)\n"
    )
    flags = "--moves=50", "--out", tmp_path / "run"
    assert cli("train", f"{tmp_path / 'jitted.py'}:env", *flags)[1].count("Compiling") == 1


def test_each_machine_decides_on_bf16_for_itself(tmp_path, monkeypatch):
    def policy_where(bf16_helps, begin):
        monkeypatch.setattr(defaults, "bf16_helps", lambda *_, **__: bf16_helps)
        (training := begin())._resources.close()
        return training._loop.setup.policies[0][0]

    first = policy_where(True, lambda: start(tmp_path, settings={"learner.hidden": [256, 256]}))
    later = policy_where(False, lambda: Training.resume(tmp_path, game=Quiz))
    stored = json.loads((tmp_path / "run.json").read_text())["config"]["learner"]["precision"]
    assert (first.bf16, later.bf16, stored) == (True, False, "auto")
    for helps in (True, False):  # As a rollout worker is sent it.
        monkeypatch.setattr(inference, "bf16_helps", lambda *_, helps=helps, **__: helps)
        inference.drop_slow_bf16([first])
        assert first.bf16 == helps
