from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import gymleague
from gymleague.arena.schedule import Schedule, play_out
from gymleague.players.random import RandomPlayer
from gymleague.training.run_folder import RunFolder

MODES = pytest.mark.parametrize("mode", list(AutoresetMode))


class Countdown(gym.Env):
    """Shows the steps left, of 1 to 6, and the steps made. Each step pays the steps left.

    Only the action of the steps' parity is legal. Episodes of an even length are truncated.
    """

    observation_space, action_space = spaces.Box(0, 9, (2,)), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.made = int(self.np_random.integers(1, 7)), 0
        return self.seen()

    def step(self, action):
        assert action == self.left % 2
        reward, self.left, self.made = self.left, self.left - 1, self.made + 1
        (observation, info), over, even = self.seen(), not self.left, self.made % 2 == 0
        info |= {"length": self.made} if over else {}
        return observation, reward, over and not even, over and even, info

    def seen(self):
        mask = np.int8([self.left % 2 == 0, self.left % 2 == 1])
        return np.float32([self.left, self.made]), {"action_mask": mask}


def countdowns(mode, num_envs):
    return SyncVectorEnv([Countdown] * num_envs, autoreset_mode=mode)


@MODES
@pytest.mark.parametrize("bulk", [False, True])
@pytest.mark.parametrize("limit", [3, 99])
@pytest.mark.filterwarnings("ignore:.*was truncated after")
def test_every_episode_is_whole_with_its_own_last_observation(mode, bulk, limit):
    game = gymleague.find_game(partial(countdowns, mode), max_steps=limit)
    rng = np.random.default_rng(0)
    with (game.bulk if bulk else game).open(5) as games:
        seen, free, ended = games.observations[0][:, 0], np.ones(5, bool), 0
        made = np.zeros(5)
        for _ in range(150):
            restart = np.flatnonzero(free & (rng.random(5) < 0.6))
            games.reset(restart, rng.integers(2**31, size=len(restart)))
            free[restart], made[restart] = False, 0
            acting, before = games.acting[:, 0].copy(), seen.copy()
            assert not (acting & free).any() and (before[acting, 1] == made[acting]).all()
            games.step(games.masks[0].argmax(axis=2).astype(np.int32))
            made += acting
            assert (games.reward[:, 0] == before[:, 0] * acting).all()
            last = acting & (before[:, 0] == 1)
            over = last | (acting & (made == limit))
            assert (games.terminated[:, 0] == (last & (made % 2 == 1))).all()
            assert ((games.terminated | games.truncated)[:, 0] == over).all()
            shown = acting & ~games.terminated[:, 0]
            assert (seen[shown] == before[shown] + [-1, 1]).all()
            lengths = [seats[0]["length"] for seats in games.info_numbers(np.flatnonzero(last))]
            assert lengths == made[last].tolist()
            free, ended = free | over, ended + over.sum()
        assert ended > 40


@MODES
def test_a_schedule_counts_only_the_steps_that_were_played(mode):
    game = gymleague.find_game(partial(countdowns, mode)).bulk
    schedule = Schedule(np.zeros((600, 1), np.int64), np.arange(600), recorded=True)
    with game.open(16) as games:
        outcome = play_out(games, lambda _: RandomPlayer(game.spec), schedule)
    lengths = np.array([len(history) for history in outcome.histories])
    assert (outcome.returns[:, 0] == lengths * (lengths + 1) / 2).all()
    assert outcome.moves == lengths.sum() and lengths.mean() == pytest.approx(3.5, abs=0.25)


@MODES
def test_a_vector_passes_the_check(mode):
    assert gymleague.check(partial(countdowns, mode)).faults == []


def cart_poles(num_envs):
    return gym.make_vec("CartPole-v1", num_envs)


def test_a_vector_is_learned_and_resumed_and_its_player_plays_the_single_game(tmp_path):
    gymleague.train(cart_poles, tmp_path, moves=20_000, seed=0)
    result = gymleague.resume(tmp_path, game=cart_poles, moves=20_000)
    assert result.evaluation.mean_return > 4 * result.evaluation.random_return
    played = gymleague.match("CartPole-v1", [str(tmp_path)], games=10, seed=0)
    assert played.seats[0].mean_return > 80
    assert all(line["mean_return"] == line["game_length"] for line in RunFolder(tmp_path).metrics())


def test_a_seed_fixes_a_run_on_a_vector_whatever_its_size_and_the_workers(tmp_path):
    for name, game, workers in ("a", cart_poles, 0), ("b", lambda: cart_poles(64), 2):
        gymleague.train(game, tmp_path / name, moves=2000, seed=0, workers=workers)
    one, other = (gymleague.load(tmp_path / name).policies[0].state_dict() for name in "ab")
    assert all((one[key] == other[key]).all() for key in one)


@pytest.mark.parametrize(
    ("factory", "fix"),
    [
        (lambda: countdowns(AutoresetMode.NEXT_STEP, 4), "give it an argument num_envs"),
        (lambda num_envs: countdowns(AutoresetMode.NEXT_STEP, 4), "pass num_envs on"),
    ],
)
def test_a_vector_that_cannot_be_resized_is_refused_with_the_fix(factory, fix):
    with pytest.raises(gymleague.InputError, match=fix):
        gymleague.find_game(factory)
