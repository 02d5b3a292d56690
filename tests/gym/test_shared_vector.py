import gc
import multiprocessing
import time
from functools import partial

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector

from gymleague.errors import GameError, InputError
from gymleague.gym.vector.shared import SharedVectorEnv
from tests.support.systems import open_handles, posix_only


def awkward():
    class Awkward(gym.Env):
        """Nested spaces, text, a picture, uneven infos, and an info dict that is reused."""

        observation_space = spaces.Dict(
            picture=spaces.Box(0, 255, (48, 48, 3), np.uint8),
            word=spaces.Text(5),
            pair=spaces.Tuple((spaces.Discrete(3, start=-1), spaces.MultiBinary((2, 2)))),
            scalar=spaces.Box(0, 1, (), np.float64),
            large=spaces.Box(2**60, 2**61, (2,), np.int64),
        )
        action_space = spaces.Dict(a=spaces.MultiDiscrete([2, 3]), b=spaces.Box(0, 1, (2,)))

        def __init__(self):
            self.source, self.info = gym.vector.utils.batch_space(self.observation_space, 1), {}

        def observe(self):
            self.source.seed(int(self.np_random.integers(1000)))
            return next(iter(gym.vector.utils.iterate(self.source, self.source.sample())))

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            self.info.clear()
            self.info["options"] = str(options)
            return self.observe(), self.info

        def step(self, action):
            self.info.clear()
            if action["a"][0]:
                self.info.update(deep={"b": action["b"]}, count=int(action["a"][1]), text="x")
            return self.observe(), action["b"][0], self.np_random.random() < 0.2, False, self.info

    return Awkward()


def short(name):
    return partial(gym.make, name, max_episode_steps=7)


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


def assert_steps_alike(ours, theirs, convert=lambda actions: actions):
    assert_same(ours.reset(seed=3, options={"x": 1}), theirs.reset(seed=3, options={"x": 1}))
    theirs.action_space.seed(0)
    kept = []
    for step in range(25):
        actions = convert(theirs.action_space.sample())
        kept.append((ours.step(actions), theirs.step(actions)))
        ended = kept[-1][0][2] | kept[-1][0][3]
        if step == 11 or (ended.any() and ours.metadata["autoreset_mode"].value == "Disabled"):
            ended[-1] = ended[-1] or step == 11
            request = {"seed": step, "options": {"reset_mask": ended}}
            kept.append((ours.reset(**request), theirs.reset(**request)))
    for pair in kept:
        assert_same(*pair)


TASKS = ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Taxi-v4", "Blackjack-v1"]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("make", [*map(short, TASKS), awkward], ids=[*TASKS, "awkward"])
def test_it_returns_exactly_what_sync_returns(make, mode):
    workers = 2 if make is awkward or mode is AutoresetMode.NEXT_STEP else 1
    ours = SharedVectorEnv([make] * 3, autoreset_mode=mode, workers=workers)
    theirs = SyncVectorEnv([make] * 3, autoreset_mode=mode)
    for name in ("observation_space", "action_space", "single_action_space", "metadata"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert_steps_alike(ours, theirs)
    ours.close()


def test_actions_in_other_forms_reach_the_environments_uncast():
    ours = SharedVectorEnv([short("Pendulum-v1")] * 3, workers=2)
    theirs = SyncVectorEnv([short("Pendulum-v1")] * 3)
    assert_steps_alike(ours, theirs, lambda actions: actions.astype(np.float64) / 3)
    assert_steps_alike(ours, theirs, lambda actions: actions.tolist())
    with pytest.raises(InputError, match="got 2 actions"):
        ours.step(np.zeros((2, 1)))
    ours.close()


def test_attributes_calls_frames_and_wrappers():
    makers = [partial(gym.make, "FrozenLake-v1", render_mode="ansi")] * 3
    ours, theirs = SharedVectorEnv(makers, workers=2), SyncVectorEnv(makers)
    wrapped = [vector.FlattenObservation(envs) for envs in (ours, theirs)]
    assert_steps_alike(*wrapped)
    assert (ours.render(), ours.np_random_seed) == (theirs.render(), theirs.np_random_seed)
    ours.set_attr("s", [1, 2, 3])
    assert ours.get_attr("s") == (1, 2, 3)
    assert ours.call("has_wrapper_attr", name="s") == (True,) * 3
    with pytest.raises(AttributeError, match="absent"):
        ours.get_attr("absent")
    counted = vector.RecordEpisodeStatistics(ours)
    counted.reset(seed=0)
    assert any("episode" in counted.step(np.ones(3, int))[4] for _ in range(101))
    ours.step_async(np.ones(3, int))
    with pytest.raises(gym.error.AlreadyPendingCallError):
        ours.reset()
    ours.close()
    with pytest.raises(gym.error.ClosedEnvironmentError):
        ours.reset()


@pytest.mark.parametrize("torch", [False, True])
def test_zero_copy_views_follow_the_steps(torch):
    envs = SharedVectorEnv([short("CartPole-v1")] * 2, copy=False, workers=1, torch=torch)
    first, _ = envs.reset(seed=0)
    before = first.tolist()
    second, rewards, *_ = envs.step((first[:, 0] > 9) * 1)
    envs.close()
    assert before != first.tolist() == second.tolist()
    assert {type(one).__name__ for one in (first, rewards)} == {"Tensor" if torch else "ndarray"}


def test_failures_are_told():
    def sleepy():
        return gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda _: time.sleep(600))

    envs = SharedVectorEnv([sleepy], timeout=2)
    envs.reset()
    with pytest.raises(AssertionError, match="invalid"):
        envs.step(np.array([5]))
    with pytest.raises(GameError, match="hangs"):
        envs.step(np.array([0]))
    envs.close()
    with pytest.raises(InputError, match="observation spaces differ"):
        SharedVectorEnv([short("FrozenLake-v1"), short("FrozenLake8x8-v1")], workers=1)
    with pytest.raises(InputError, match="must list functions"):
        SharedVectorEnv([])


def test_differing_spaces_and_an_observation_of_the_wrong_shape():
    def bounded(high, size=4):
        space = spaces.Box(-high, high, (size,))
        return gym.wrappers.TransformObservation(gym.make("CartPole-v1"), np.negative, space)

    makers = [lambda: bounded(9), lambda: bounded(8)]
    ours = SharedVectorEnv(makers, observation_mode="different", workers=1)
    theirs = SyncVectorEnv(makers, observation_mode="different")
    assert ours.observation_space == theirs.observation_space
    assert_steps_alike(ours, theirs)
    ours.close()
    wrong = SharedVectorEnv([lambda: bounded(9, size=5)])
    with pytest.raises(GameError, match=r"shape \(4,\) where its space has \(5,\)"):
        wrong.reset()
    wrong.close()


def test_leagues_in_workers_take_a_policy():
    envs = SharedVectorEnv([partial(gym.make, "gymleague/SelfPlay-v0", game="classic/rps-v2")])
    envs.call("add_policy", "rock", lambda seen, _: np.zeros_like(seen))
    assert envs.call("win_rates") == ({"random": 0.5, "rock": 0.5},)
    envs.close()


def test_a_wait_that_runs_out_raises_gymnasiums_error_and_loses_nothing(tmp_path):
    gate = tmp_path / "open"

    def held(reward):
        while not gate.exists():
            time.sleep(0.01)
        return reward

    envs = SharedVectorEnv([lambda: gym.wrappers.TransformReward(gym.make("CartPole-v1"), held)])
    first, _ = envs.reset(seed=0)
    for go_on in (lambda: envs.step_wait(30)[1] == 1, lambda: envs.reset(seed=0)[0] == first):
        envs.step_async(np.array([0]))
        for timeout in (0, 0.01):
            with pytest.raises(multiprocessing.TimeoutError) as caught:
                envs.step_wait(timeout)
        assert isinstance(caught.value, GameError)
        gate.touch()
        assert go_on().all()
        gate.unlink()
    envs.close()


@posix_only
def test_closing_frees_every_handle_and_mapping_though_the_object_is_kept():
    def held():
        process = psutil.Process()
        return open_handles(), sum("memfd:gymleague" in m.path for m in process.memory_maps(False))

    gc.collect()
    before = held()
    envs = SharedVectorEnv([short("Blackjack-v1")] * 2, workers=1)
    envs.reset(seed=0)
    envs.step(np.zeros(2, int))
    assert held()[0] > before[0]
    envs.close()
    assert held() == before


def test_an_id_registered_by_its_class_collects_frames_as_it_does_here(monkeypatch):
    class Drawn(gym.Env):
        metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012
        observation_space = action_space = spaces.Discrete(2)

        def __init__(self, render_mode=None):
            assert render_mode in self.metadata["render_modes"]
            self.render_mode = render_mode

        def reset(self, seed=None, options=None):
            return 0, {}

        def render(self):
            return np.ones((2, 2, 3), np.uint8)

    monkeypatch.setitem(gym.registry, "Drawn-v0", gym.envs.registration.EnvSpec("Drawn-v0", Drawn))
    makers = [partial(gym.make, "Drawn-v0", render_mode="rgb_array_list")]
    ours, theirs = SharedVectorEnv(makers), SyncVectorEnv(makers)
    assert_same(*((envs.reset(), envs.render()) for envs in (ours, theirs)))
    ours.close()
