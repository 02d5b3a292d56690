"""A user's own algorithm, and the conformance test on it, on ours, and on broken ones."""

import json

import numpy as np
import pytest

import gymleague
from agents import advantage_actor_critic as example
from gymleague import GameError, check_algorithm
from tests.support.tiny_games import Quiz

QUICK = {"training.epoch_moves": 100, "league.phase_moves": 1000, "league.baseline": None}


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("dqn", {"learner.hidden": [8], "learner.batch_size": 128}),
        ("ppo", {"learner.hidden": [8], "learner.memory": 4, "ppo.rollout": 256, "ppo.epochs": 1}),
        (example.A2C, {}),
    ],
)
def test_conformance(algorithm, settings):
    check_algorithm(algorithm, moves=1500, settings=QUICK | settings)


def idle(self, progress):
    return iter(())


def careless(self, inputs, rng, explore=None):
    return gymleague.Decision(np.zeros(len(inputs.seats), np.int64))


@pytest.mark.parametrize(
    ("part", "name", "value", "fault"),
    [
        (example.Trainer, "updates", idle, "did not change"),
        (example.Trainer, "restore", lambda *_: None, "resumed run"),
        (example.Network, "deterministic", True, "uses chance"),
        (example.Network, "act", careless, "illegal action"),
    ],
)
def test_conformance_names_a_fault(monkeypatch, part, name, value, fault):
    monkeypatch.setattr(part, name, value)
    with pytest.raises(GameError, match=fault):
        check_algorithm(example.A2C, moves=1500, settings=QUICK)


def test_it_trains_resumes_plays_and_reports_and_is_named_to_load(cli, root, tmp_path):
    own = ["--algorithm", f"{root}/agents/advantage_actor_critic.py:A2C"]
    game, settings = f"{Quiz.__module__}:Quiz", ["--set", "learner.width=16", "--seed", 0]
    assert cli("train", game, "--moves", 3000, "--out", tmp_path, *own, *settings)[0] == 0
    status, output, _ = cli("resume", tmp_path, "--moves", 6000, "--json")
    assert (status, json.loads(output)["algorithm"]) == (0, "A2C")
    player = gymleague.load(tmp_path, algorithm=own[1])
    assert [player.probabilities(question + 2).argmax() for question in range(3)] == [0, 1, 2]
    status, _, errors = cli("tournament", game, tmp_path, "random")
    assert (status, "--algorithm FILE.py:A2C" in errors) == (2, True)
    status, output, _ = cli("tournament", game, tmp_path, "random", "--json", *own)
    assert json.loads(output)["players"][0]["name"] == str(tmp_path)
    assert cli("report", tmp_path)[0] == 0
    status, _, errors = cli("train", game, *own, "--set", "replay.capacity=9")
    assert (status, "does not apply to A2C" in errors) == (2, True)
