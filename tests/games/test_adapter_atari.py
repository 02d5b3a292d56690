import gymnasium
import numpy as np
import pytest

from tests.support.batches import start, step

ale_py = pytest.importorskip("ale_py")


def test_a_seeded_game_is_the_real_one_though_the_rom_is_not_loaded_again(monkeypatch):
    options = {"repeat_action_probability": 0.5, "obs_type": "ram", "mode": 1}
    real, expected = gymnasium.make("ALE/Pong-v5", **options), []
    actions = np.random.default_rng(0).integers(6, size=60).tolist()
    for seed in (5, 6):
        real.reset(seed=seed)
        expected.append([real.step(action)[0].tolist() for action in actions])
    assert expected[0] != expected[1]
    games = start("ALE/Pong-v5", args=options)
    monkeypatch.delattr(ale_py.env.AtariEnv, "load_game")
    for seed, rows in zip((5, 6), expected, strict=True):
        games.reset(np.arange(1), np.array([seed]))
        for action, row in zip(actions, rows, strict=True):
            step(games, action)
            assert games.observations[0][0, 0].tolist() == row
