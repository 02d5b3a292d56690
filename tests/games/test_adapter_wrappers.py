"""PettingZoo's own wrappers, and the ways in which agents leave a game."""

import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import conversions, wrappers

from gymleague.errors import GameError
from gymleague.games.inspection.conformance import check_game
from gymleague.games.lookup import find_game
from tests.support.batches import start, step
from tests.support.scripted_games import AtOnce, Beat, Turns


class Lives(AtOnce):
    """Pays each agent 1 a step for so many steps."""

    render_mode = None

    def __init__(self, lives):
        lives = dict(zip("abc", lives, strict=True))
        steps = range(1, max(lives.values()) + 1)
        ends = ["".join(agent for agent in lives if lives[agent] == clock) for clock in steps]
        super().__init__([Beat(dict.fromkeys(lives, 1), end) for end in ends], "abc")

    def step(self, actions):
        return super().step({agent: actions[agent] for agent in self.agents})


def returns_of(game):
    games, returns, ends = start(game), 0, 0
    while games.acting.any():
        returns += np.array(step(games)[0])
        ends += games.terminated[0].astype(int)
    assert (ends == 1).all()
    return returns.tolist()


@given(st.lists(st.integers(1, 8), min_size=3, max_size=3), st.integers(1, 4))
def test_a_dead_step_may_pay_and_end_others(lives, frames):
    skipping = lambda: wrappers.FrameSkipV1(conversions.parallel_to_aec(Lives(lives)), frames)  # noqa: E731
    assert returns_of(skipping) == lives


def test_rewards_that_a_dead_step_leaves_lying_are_not_paid_again():
    class Untidy(Turns):
        def _clear_rewards(self):
            pass

    beats = [Beat({"a": 1, "b": 2}, terminated="a", then="b"), Beat({"b": 4}, terminated="b")]
    assert returns_of(lambda: Untidy(beats)) == [1, 6]


def test_a_finished_agent_is_paid_until_its_dead_step():
    class InOrder(Turns):
        def _deads_step_first(self):
            pass

    beats = [Beat(terminated="a", then="b"), Beat({"a": 3}, terminated="b", then="a")]
    assert returns_of(lambda: InOrder(beats)) == [3, 0]


@pytest.mark.parametrize("outer", [lambda env: env, wrappers.BaseParallelWrapper])
def test_a_game_of_turns_in_parallel_form_is_played_in_turns(outer):
    def make():
        turns = pettingzoo.make("aec", "classic/tictactoe-v3")
        return outer(conversions.turn_based_aec_to_parallel(turns))

    games = start(make)
    told = [step(games, cell) for cell in (0, 3, 1, 4, 2)]
    assert [acting for _, acting, _, _ in told] == ["player_2", "player_1"] * 2 + [""]
    assert told[-1] == ([1, -1], "", "player_1player_2", "")


def test_a_game_that_wants_an_action_from_a_finished_agent_is_told_the_limit():
    class Respawning(AtOnce):
        def step(self, actions):
            self.agents = ["a", "b"]
            outcome = super().step({agent: actions[agent] for agent in self.agents})
            self.agents = ["a", "b"]
            return outcome

    game = find_game(lambda: Respawning([Beat(terminated="b")]))
    assert "a seat has one life" in check_game(game).faults[0]


def test_an_agent_that_is_selected_again_after_its_dead_step_is_told_the_limit():
    def make():
        env = Turns([Beat(terminated="b"), Beat(joins="b", then="b")])
        env.possible_agents = ["a", "b"]
        return env

    games = start(make)
    step(games)
    with pytest.raises(GameError, match="seat b, step 2: it came back"):
        step(games)
