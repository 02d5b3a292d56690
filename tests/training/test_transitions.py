"""What reaches replay, through the real adapters and play loop."""

import numpy as np
import pytest

from gymleague import ExperienceReplayBuffer, find_game
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.replay import replay_rows, stacked_states
from gymleague.algorithms.dqn.settings import DQNSettings
from gymleague.algorithms.task import Recording
from gymleague.arena.loop import PlayLoop
from gymleague.training.rollout.recording import RecordingPlayer
from tests.support.tiny_games import ComingAndGoing, Script


def transitions(factory, games=1, steps=None, n_step=1, frames=1, **recording):
    """Each seat's (state, reward, next state or None), for one game or for so many steps."""
    game = find_game(factory)
    loop = PlayLoop(game.open(games), lambda _: player, np.random.default_rng(0))
    sides = [[seat] for seat in range(len(game.spec.agents))]
    policy = QPolicy(game.spec, 0, [4], frames)
    player = RecordingPlayer(loop, [policy], sides, Recording(**recording))
    player.explore = {"epsilon": 0, "temperature": 0}
    settings = DQNSettings(frames=frames, gamma=1, trace=1, n_step=n_step)
    rows = ExperienceReplayBuffer(10_000)
    for step in range(steps or 999):
        if len(free := np.flatnonzero(~loop.live)) and step and not steps:
            break
        loop.start(free, np.zeros_like(loop.seating[free]), free)
        loop.decide()
        loop.advance()
        for _, _, finished in player.observe(value_scale=1.0):
            rows.extend(replay_rows(finished, settings, policy))
    positions = np.arange(len(rows))
    table = rows.take(positions)
    states = stacked_states(rows, positions, frames).squeeze().tolist()
    found = [[] for _ in game.spec.agents]
    for row in np.flatnonzero(table["weight"]):
        following = states[row + table["ahead"][row]] if table["discount"][row] else None
        found[table["seat"][row]].append((states[row], table["reward"][row], following))
    return found


def test_a_loss_on_the_other_seats_turn_is_terminal():
    game = Script([("a", (0, 0)), ("b", (-1, 1))])
    assert transitions(lambda: game) == [[(0, -1, None)], [(1, 1, None)]]


def test_rewards_between_decisions_are_counted_once():
    turns = [("a", (0.25, 0)), ("b", (0.5, 0)), ("a", (2, 0))]
    assert transitions(lambda: Script(turns))[0] == [(0, 0.75, 2), (2, 2, None)]


def test_the_next_observation_is_the_same_seats_next():
    a, b = transitions(lambda: Script([(agent, (0, 0)) for agent in "aabaab"]))
    assert (a, b) == ([(0, 0, 1), (1, 0, 3), (3, 0, 4), (4, 0, None)], [(2, 0, 5), (5, 0, None)])


@pytest.mark.parametrize(("flags", "following"), [((True, True), None), ((False, True), 2)])
def test_only_a_truncation_bootstraps_and_from_the_final_observation(flags, following):
    found = transitions(lambda: Script([("a", (0, 0)), ("b", (1, 1))], flags), steps=5)
    assert found == [[(0, 1, following)] * 2, [(1, 1, following)] * 2]


def test_agents_that_die_and_join():
    _, dead, joined = transitions(ComingAndGoing)
    assert (dead, joined) == ([(0, 1, 1), (1, 1, None)], [(3, 1, 4), (4, 1, None)])


def test_no_return_crosses_a_reset():
    turns = [("a", (1, 0)), ("b", (0, 0)), ("a", (10, 0))]
    a, _ = transitions(lambda: Script(turns), games=7, steps=30, n_step=5)
    assert a == [(0, 11, None), (2, 10, None)] * 70


@pytest.mark.parametrize("flush_rows", [0, 1, 7])
def test_a_long_game_is_cut_up_with_no_transition_or_frame_lost(flush_rows):
    turns = [("a", (turn, 0)) for turn in range(150)]
    a, _ = transitions(lambda: Script(turns), frames=3, flush_rows=flush_rows)
    stacks = [[max(turn - 2, 0), max(turn - 1, 0), turn] for turn in range(150)]
    assert a == list(zip(stacks, range(150), [*stacks[1:], None], strict=True))
