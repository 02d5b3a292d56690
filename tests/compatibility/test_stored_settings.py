"""Stored configs hold the names of choices, so every released name must still be taken."""

import pytest

import gymleague

CHOICES = {
    "league.preset": ["pfsp", "self-play", "uniform", "alphastar", "psro"],
    "league.weighting": ["squared", "variance", "linear", "linear_capped"],
    "league.solver": ["nash", "alpharank", "returns"],
    "league.baseline": ["none"],
    "learner.optimizer": ["soap", "adam", "adamw", "rmsprop", "sgd"],
    "learner.precision": ["auto", "fp32", "bf16"],
    "learner.loss": ["mse", "huber"],
    "learner.trace": ["none"],
    "replay.order": ["random", "shuffled"],
}
SERIES = ["loss", "q_value", "game_length", "score", "reward", "speed"]


@pytest.mark.parametrize("turn", range(max(map(len, CHOICES.values()))))
def test_every_released_choice_of_a_setting_is_taken(turn, tmp_path):
    settings = {key: choices[turn % len(choices)] for key, choices in CHOICES.items()}
    settings["health.watch"] = [{"series": s, "function": "mean", "action": "stop"} for s in SERIES]
    assert gymleague.train("kuhn_poker", tmp_path, moves=8, workers=0, settings=settings).moves
