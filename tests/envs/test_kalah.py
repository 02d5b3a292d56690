import numpy as np
import pyspiel
import pytest
from pettingzoo.test import api_test, seed_test

from envs import kalah, kalah_compiled


def kit_env(render_mode=None):
    return kalah_compiled.env().env(render_mode)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", [kalah.env, kit_env])
def test_both_versions_pass_pettingzoos_tests(make):
    api_test(make(), num_cycles=100)
    seed_test(make, num_cycles=100)


def test_both_versions_are_the_same_game_as_openspiels_mancala():
    plain, kit = kalah.env("ansi"), kit_env("ansi")
    assert plain.possible_agents == kit.possible_agents
    assert plain.observation_space("south") == kit.observation_space("south")
    rng = np.random.default_rng(0)
    for _ in range(80):
        plain.reset()
        kit.reset()
        state = pyspiel.load_game("mancala").new_initial_state()
        for agent in plain.agent_iter():
            assert agent == kit.agent_selection and plain.render() == kit.render()
            np.testing.assert_equal(plain.last(), kit.last())
            observation, reward, over, _, _ = plain.last()
            seat = plain.possible_agents.index(agent)
            assert (over, reward) == (state.is_terminal(), state.returns()[seat])
            pit = None if over else rng.choice(np.flatnonzero(observation["action_mask"]))
            if not over:
                assert state.current_player() == seat
                state.apply_action(1 + 7 * seat + pit)
            plain.step(pit)
            kit.step(pit)
