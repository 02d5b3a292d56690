from dataclasses import replace

import numpy as np
import pytest

from gymleague.games.inspection import survey
from gymleague.games.inspection.profile import brief_profile, profile_game
from gymleague.games.lookup import find_game
from gymleague.games.teams import side_returns
from gymleague.training.game_check import BLIND_SHARE
from tests.support.scripted_games import AtOnce, Beat, Turns
from tests.support.systems import WINDOWS
from tests.support.team_games import Clock, Rope, throws_paid


def profile_of(game, **options):
    return profile_game(find_game(game, **options))


def paying(shares):
    """One step, on which each seat gets its share of a's action."""

    class Paying(AtOnce):
        def step(self, actions):
            agents = "".join(self.agents)
            rewards = {a: share * actions["a"] for a, share in zip(agents, shares, strict=True)}
            self.beats = [Beat(rewards, agents)]
            return super().step(actions)

    return lambda: Paying([], "abcd"[: len(shares)])


@pytest.mark.parametrize(
    ("shares", "sides", "zero_sum"),
    [
        ([1, -1], ((0,), (1,)), True),
        ([1, 1], ((0, 1),), False),
        ([1, 2], ((0,), (1,)), False),
        ([1, -1, 1, -1], ((0, 2), (1, 3)), True),
        ([1, 1, -1], ((0, 1), (2,)), True),
        ([0.001, 0.02, -0.021], ((0,), (1,), (2,)), True),
        ([1, 2, -3], ((0, 1), (2,)), True),
    ],
)
def test_seats_that_share_their_rewards_are_a_side(shares, sides, zero_sum):
    profile = profile_of(paying(shares))
    assert (profile.sides, profile.zero_sum) == (sides, zero_sum)


@pytest.mark.parametrize("pay", [0, 0.5])
def test_a_run_of_draws_is_no_proof_of_a_team(pay):
    game = find_game(lambda: AtOnce([Beat({"a": pay, "b": pay}, "ab")]))
    profile = profile_game(game, ask=False)
    assert (profile.sides, profile.basis) == (((0,), (1,)), "nothing")
    assert profile.return_scale(0.9) == pay


@pytest.mark.skipif(WINDOWS, reason="OpenSpiel has no Hanabi there")
def test_a_team_that_random_play_never_leaves_a_point():
    assert profile_of("openspiel:hanabi").sides == ((0, 1),)


def test_returns_are_discounted_by_a_seats_own_decisions():
    beats = [Beat({"a": 1}, then="b"), Beat({"a": 2}, then="a"), Beat({"a": 4, "b": -4}, "ab")]
    profile = profile_of(lambda: Turns(beats))
    assert profile.return_scale(0.5) == pytest.approx(np.sqrt(np.mean([5**2, 4**2, 4**2])))
    assert (profile.mean_steps, profile.min_steps, profile.mean_moves) == (3, 3, 3)
    assert profile.dense_rewards and not profile.masked and not profile.chance


@pytest.mark.parametrize(
    ("name", "turn_based", "chance", "masked", "opening"),
    [
        ("tictactoe_v3", True, False, True, 2),
        ("envs.nim:env", True, False, True, 0),
        ("openspiel:kuhn_poker", True, True, False, 0),
        ("openspiel:pig(winscore=9)", True, True, True, 0),
        ("envs.tug_of_war:env", False, False, True, 0),
        ("FrozenLake-v1", False, True, False, 0),
    ],
)
def test_known_games(name, turn_based, chance, masked, opening):
    got = profile_of(name)
    assert (got.turn_based, got.chance, got.masked) == (turn_based, chance, masked)
    assert got.opening == opening
    assert not got.dense_rewards


def test_it_is_the_same_every_time():
    first, second = profile_of("CartPole-v1"), profile_of("CartPole-v1")
    assert (first.observations[0] == second.observations[0]).all()
    blank = {"seconds_per_move": 0, "observations": [], "episodes": []}
    assert replace(first, **blank) == replace(second, **blank)


def test_an_endless_game_is_cut_off_by_a_count(monkeypatch):
    monkeypatch.setattr(survey, "LAST_MOVES", 7_000)
    profile = profile_of(lambda: AtOnce([], "abcd"), teams="apart")
    assert (profile.mean_steps, profile.ended, profile.hurried) == (survey.LAST_STEPS, False, False)
    assert profile.return_scale(0.99) == 0


@pytest.mark.parametrize(("steps", "ends"), [(130, 8), (900, 2)])
def test_long_games_are_followed_to_their_end(steps, ends):
    profile = profile_of(lambda: Rope(steps, agents=["a", "c", "b", "d"]))
    assert [episode.finished for episode in profile.episodes] == [True] * ends
    assert (profile.mean_steps, profile.min_steps, profile.mean_moves) == (steps, steps, 4 * steps)
    assert profile.zero_sum and profile.return_scale(1) > 0.5 and not profile.hurried
    if ends == 8:
        assert (profile.sides, profile.basis) == (((0, 1), (2, 3)), "rewards")


@pytest.mark.parametrize("name", ["connect_four_v3", "kuhn_poker", "CartPole-v1", "envs.nim:env"])
def test_a_short_game_is_read_as_stored_tournaments_read_it(name):
    whole, brief = profile_of(name), brief_profile(find_game(name))
    assert np.array_equal(whole.observations[0], brief.observations[0])
    blank = {"seconds_per_move": 0, "observations": [], "episodes": [], "basis": ""}
    assert replace(whole, **blank) == replace(brief, **blank)


@pytest.mark.parametrize(("steps", "ended"), [(12, True), (1000, False)])
def test_a_slow_game_is_watched_for_a_limited_time(steps, ended, monkeypatch, capsys):
    clock = Clock(monkeypatch)
    game = find_game(lambda: Rope(steps, on_step=clock.tick), teams="apart")
    profile = profile_game(game, seconds=20)
    assert 20 <= clock.now <= 22
    assert (profile.hurried, profile.ended, profile.chance_known) == (True, ended, False)
    assert capsys.readouterr().err.count("s of at most 20\n") == 4


@pytest.mark.parametrize(
    ("table", "zero_sum"),
    [([0.5, 1, 0], True), ([-3, -2, -4], True), ([0, 1, -1], True), ([1, 3, 0], False)],
)
def test_any_constant_sum_is_zero_sum(table, zero_sum):
    profile = profile_of(lambda: throws_paid(*table))
    assert (profile.sides, profile.zero_sum) == (((0,), (1,)), zero_sum)


@pytest.mark.parametrize(
    ("name", "blind"),
    [
        ("quoridor", True),
        ("checkers", False),
        ("go(board_size=3)", False),
        ("python_liars_poker", False),
    ],
)
def test_a_tensor_that_omits_the_position_is_told_from_a_rule_such_as_ko(name, blind):
    assert (profile_of(f"openspiel:{name}").unexplained_masks >= BLIND_SHARE) == blind


def test_side_returns_are_means():
    assert side_returns(np.array([[1.0, 5, 3]]), ((0, 2), (1,))).tolist() == [[2, 5]]
