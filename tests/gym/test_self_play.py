import subprocess
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from gymleague import GameError, InputError, LeagueManager, PolicyPlayer
from tests.support.scripted_turns import Scripted

IDS = ["ConnectFour", "TicTacToe", "Othello", "Hex", "KuhnPoker", "LeducPoker"]
pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|unconventional shape)")


def make(game, **options):
    return gym.make("gymleague/SelfPlay-v0", game=game, **options).unwrapped


def lowest(observation, info):
    return int(observation["action_mask"].argmax())


def episode(env, seed=None):
    """The first info and every step's result, playing the lowest legal action."""
    _, info = env.reset(seed=seed)
    steps = []
    while not steps or not any(steps[-1][2:4]):
        steps.append(env.step(env.action_space.start + env.action_masks().argmax()))
    return info, steps


@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes_on_each_id(name):
    check_env(gym.make(f"gymleague:gymleague/{name}-v0", opponent=["random"] * 2).unwrapped)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("classic/rps-v2", {}),
        ("mpe2:mpe/simple_tag-v4", {"seat": "agent_0"}),
        ("openspiel:matching_pennies_3p", {}),
        ("Pendulum-v1", {"action_bins": 3}),
        ("Blackjack-v1", {}),
    ],
)
def test_gymnasiums_checker_passes_on_other_games(game, options):
    check_env(make(game, **options), skip_render_check=game.startswith("mpe"))


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("compiled", [True, False])
def test_it_shows_what_pettingzoo_shows(seat, compiled):
    env = make("connect_four_v3", opponent=lowest, seat=seat, compiled=compiled)
    real, rng = pettingzoo.make("aec", "classic/connect_four-v3"), np.random.default_rng(seat)
    for _ in range(5):
        real.reset()
        ours = (*env.reset()[:1], 0, False)
        while True:
            seen, reward, over, _, info = real.last()
            if real.agent_selection != f"player_{seat}":
                real.step(None if over else lowest(seen, info))
                continue
            np.testing.assert_array_equal(ours[0], seen["observation"], strict=True)
            assert ours[1:3] == (reward, over)
            if over:
                break
            assert env.action_masks().tolist() == seen["action_mask"].astype(bool).tolist()
            real.step(action := rng.choice(np.flatnonzero(seen["action_mask"])))
            ours = env.step(action)


def test_rewards_run_from_one_decision_to_the_next_and_infos_pass_through():
    script = [("b", (8, 0), ""), ("a", (1, 0), ""), ("a", (2, 0), ""), ("b", (4, 9), "")]
    info, steps = episode(make(lambda: Scripted(script), seat="a"))
    assert [(step[0].item(), *step[1:3]) for step in steps] == [(2, 9, False), (4, 6, True)]
    assert (info["me"], info["seat"], info["action_mask"].dtype) == ("a", 0, np.int8)


def test_when_the_caller_dies_the_rest_is_played_out_and_counted():
    script = [("a", (3, 0, 0), "a"), ("b", (0, 1, 0), ""), ("c", (0, 0, 5), "")]
    env = make(lambda: Scripted(script), seat=0)
    assert [(step[0].item(), *step[1:3]) for step in episode(env)[1]] == [(1, 3, True)]
    assert env.win_rates() == {"random": 0}


def test_a_game_that_ends_before_the_callers_move_is_counted_and_dealt_again():
    missed, played = [("a", (1, -1), "")], [("a", (0, 0), ""), ("b", (-1, 1), "")]
    env = make(lambda: Scripted(missed, played), seat=1)
    assert [episode(env, seed)[1][0][1:3] for seed in range(40)] == [(1, True)] * 40
    assert 0.3 < env.win_rates()["random"] < 0.7
    with pytest.raises(GameError, match="ended before b could move"):
        make(lambda: Scripted(missed), seat=1).reset()


def test_each_rule_for_an_illegal_action():
    def stepped(**options):
        env = make(lambda: Scripted([("a", (0, 0), ""), ("a", (7, 0), "")]), seat=0, **options)
        env.reset()
        _, reward, over, _, info = env.step(1)
        return env, (reward, over, info["illegal_action"])

    env, result = stepped(illegal_reward=-5)
    assert (result, env.win_rates()) == ((-5, True, True), {"random": 0})
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env, result = stepped(illegal="random")
    assert result == (0, False, True)
    with pytest.raises(InputError, match="2 is not in Discrete"):
        env.step(2)
    with pytest.raises(InputError, match="1 is illegal"):
        stepped(illegal="raise")


def test_seats_alternate_and_a_seed_repeats_everything():
    env = make("tictactoe", opponent=["random", lowest])
    assert [env.reset(seed=seed)[1]["seat"] for seed in (0, None, None, 1, 2)] == [0, 1, 0, 1, 0]
    np.testing.assert_equal(episode(env, 7), episode(env, 7))
    assert len({str(episode(env, seed)) for seed in range(0, 20, 2)}) > 3


def test_pfsp_prefers_the_opponent_that_wins():
    env = make("classic/rps-v2", opponent={"paper": lambda *_: 1, "scissors": lambda *_: 2})
    met = Counter(episode(env, seed)[0]["opponent"] for seed in range(30))
    assert met["scissors"] <= 1
    assert env.win_rates()["paper"] == 0


def test_a_shared_league_grows_while_games_keep_their_opponents():
    league, weights = LeagueManager(), np.array([0.0, 1, 0])
    first, second = (make("classic/rps-v2", opponent=league) for _ in range(2))
    assert first.reset(seed=0)[1]["opponent"] == "random"
    first.add_policy("paper", weights, lambda w, _, masks: (w * masks).argmax(axis=1))
    weights[2] = 9
    assert first.step(0)[4]["opponent"] == "random"
    info, steps = episode(second)
    assert (info["opponent"], {step[1] for step in steps}) == ("paper", {-1})
    assert league.win_rates() == {"paper": 0}


def test_environments_do_not_share_an_opponents_memory():
    class Cycle:
        def reset(self):
            self.moves = iter([0, 1, 2])

        def act(self, observation, info):
            return next(self.moves)

    opponent = Cycle()
    envs = [make("classic/rps-v2", opponent=opponent) for _ in range(2)]
    for env in envs:
        env.reset()
    assert [env.step(0)[1] for _ in range(3) for env in envs] == [0, 0, -1, -1, 1, 1]


def test_a_policy_acts_on_the_games_own_observations_and_must_follow_the_mask():
    real = pettingzoo.make("aec", "classic/tictactoe-v3")
    real.reset()
    real.step(4)
    empty = PolicyPlayer("tictactoe_v3", lambda seen, _: 8 - (seen.sum((1, 2, 3)) == 1))
    assert empty.act(real.last()[0], {}) == 7
    with pytest.raises(GameError, match="illegal action 4"):
        PolicyPlayer("tictactoe_v3", lambda *_: [4]).act(real.last()[0], {})


def test_gymnasiums_wrappers_and_rendering_work_on_top():
    env = gym.make("gymleague/TicTacToe-v0", max_episode_steps=1, render_mode="ansi", seat=0)
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.FlattenObservation(env))
    for one in (env, gym.make(env.spec)):
        one.reset(seed=0)
        observation, _, _, truncated, info = one.step(4)
        assert (observation.shape, truncated, info["episode"]["l"]) == ((18,), True, 1)
        assert one.render().split()[4] == "X"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": 2}, "no seat 2"),
        ({"seat": "player_3"}, "did you mean"),
        ({"opponent": "randum"}, "did you mean 'random'"),
        ({"opponent": []}, "empty"),
        ({"illegal": "loose"}, "did you mean 'lose'"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make("tictactoe", **options)


def test_a_baseline_opponent_needs_no_torch():
    code = (
        "import sys, gymnasium as gym;"
        "env = gym.make('gymleague:gymleague/ConnectFour-v0', opponent='alphabeta:2');"
        "env.reset(); env.step(0); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
