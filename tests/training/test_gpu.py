import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

import gymleague
from tests.support.tiny_games import Quiz, picture

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_images_are_learned_on_the_gpu_and_played_on_the_cpu(tmp_path, precision):
    def game():
        return Quiz(Box(0, 255, (24, 24, 3), np.uint8), picture)

    settings = {"learner.precision": precision}
    gymleague.train(game, tmp_path, moves=3000, seed=0, device="cuda", settings=settings)
    player = gymleague.load(tmp_path)
    assert next(player.policies[0].parameters()).device.type == "cpu"
    assert [player.act(picture(question), {}) for question in range(3)] == [-1, 0, 1]


def test_a_league_moves_between_devices(tmp_path):
    gymleague.train("connect_four_v3", tmp_path, moves=100_000, seed=0, device="cuda")
    for device in ("cpu", "cuda"):
        gymleague.resume(tmp_path, moves=50_000, device=device)
    standings = gymleague.tournament("connect_four_v3", [str(tmp_path), "random"], 200, seed=0)
    assert standings["random"].score < 0.25
