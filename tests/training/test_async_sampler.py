"""Workers that play on their own: local ones, and local processes in place of Ray's actors."""

import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

import gymleague
from gymleague.parallel.pool import ProcessPool
from gymleague.training.setup import machine
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.machine import Sampling, choose_sampling
from gymleague.training.trainer import Trainer
from tests.support.runs import QUICK_PPO
from tests.support.tiny_games import Quiz

MOVES, EPOCH = 3000, 100


def processes(factory, size, timeout):
    return ProcessPool([factory] * size, timeout)


@pytest.mark.parametrize(("league", "trains_on"), [("pfsp", True), ("psro", False)])
def test_only_a_best_response_waits_for_evaluation(league, trains_on, tmp_path, monkeypatch):
    pytest.importorskip("ray")
    gained, evaluate = [], Trainer.evaluate

    def counting(trainer, *arguments):
        before = trainer.moves
        evaluate(trainer, *arguments)
        gained.append(trainer.moves - before)

    monkeypatch.setattr(Trainer, "evaluate", counting)
    monkeypatch.setattr("gymleague.parallel.ray_pool.RayPool", processes)
    monkeypatch.setattr(
        "gymleague.training.setup.preparation.ray_cluster", lambda _: nullcontext(3)
    )
    settings = {"training.epoch_moves": EPOCH, "league.evaluation": 1, "training.games_at_once": 8}
    result = gymleague.train(
        "kuhn_poker", tmp_path, moves=MOVES, ray="local", league=league, settings=settings
    )
    assert any(gained) == trains_on
    assert gained[-1] == 0
    assert MOVES <= result.moves < MOVES + EPOCH


@pytest.mark.parametrize(
    ("budget", "compiled", "workers", "expected"),
    [
        (Budget(60), False, None, Sampling(7)),
        (Budget(60), True, None, Sampling()),
        (Budget(60), False, 3, Sampling(3, learner_plays=False)),
        (Budget(60), False, 0, Sampling()),
        (Budget(5), False, None, Sampling()),
        (Budget(60, 1000), False, 3, Sampling()),
    ],
)
def test_who_plays_on_eight_cores(monkeypatch, budget, compiled, workers, expected):
    monkeypatch.setattr(machine, "usable_cores", lambda: 8)
    monkeypatch.setattr(machine, "usable_memory", lambda: 2**35)
    profile = SimpleNamespace(seconds_per_move=1e-4)
    assert choose_sampling(profile, compiled, budget, torch.device("cpu"), workers) == expected


def test_ppo_learns_from_a_worker_alone_and_the_run_goes_on_in_one_process(tmp_path):
    settings = QUICK_PPO | {"learner.learning_rate": 0.003}
    training = gymleague.Training(
        Quiz, tmp_path, time="1h", workers=1, algorithm="ppo", settings=settings
    )
    behind = []
    for status in training:
        behind.append(status.staleness)
        if status.moves > 5000:
            break
    assert max(behind) > 0
    result = gymleague.resume(tmp_path, game=Quiz, moves=1)
    assert result.moves > 5000 and not result.stopped
    assert [gymleague.load(tmp_path).act(shown) for shown in (2, 3, 4)] == [-1, 0, 1]


def test_a_game_that_only_runs_in_this_process_trains_without_the_default_workers(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(machine, "usable_cores", lambda: 2)
    home = os.getpid()

    def homesick():
        assert os.getpid() == home, "no licence"
        return Quiz()

    with pytest.warns(UserWarning, match="without workers, since") as seen:
        statuses = iter(gymleague.Training(homesick, tmp_path, time="1h", settings=QUICK_PPO))
        while not any("no licence" in str(warning.message) for warning in seen):
            before = next(statuses).moves
        assert next(statuses).moves > before
        statuses.close()
    with pytest.raises(gymleague.GameError, match="no licence"):
        gymleague.Training(homesick, tmp_path / "asked", time="1h", workers=1)
