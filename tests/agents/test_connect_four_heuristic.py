import pettingzoo
import pytest

from agents.connect_four_heuristic import player


@pytest.mark.parametrize(
    ("moves", "column"),
    [
        pytest.param("", 3, id="opens in the centre"),
        pytest.param("333333", 2, id="leaves a full column"),
        pytest.param("06060", 0, id="blocks"),
        pytest.param("0606160", 6, id="wins before it blocks"),
        pytest.param("0112232336", 3, id="wins on a diagonal"),
        pytest.param("01206162", 2, id="does not build under a threat"),
    ],
)
def test_the_heuristic_follows_its_rules(moves, column):
    env = pettingzoo.make("aec", "classic/connect_four-v3")
    env.reset()
    for move in moves:
        env.step(int(move))
    observation, _, _, _, info = env.last()
    assert player().act(observation, info) == column
