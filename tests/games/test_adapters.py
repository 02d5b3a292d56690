import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text

from gymleague.errors import GameError, InputError
from gymleague.games.inspection.survey import random_actions
from gymleague.games.lookup import find_game
from tests.support.batches import start, step
from tests.support.scripted_games import AtOnce, Beat, Length, Solo, Turns

every_form = pytest.mark.parametrize("form", [Turns, AtOnce, Solo])
both_pettingzoo_forms = pytest.mark.parametrize("form", [Turns, AtOnce])


@every_form
@pytest.mark.parametrize("kind", [np.bool_, np.int8, np.float32, list])
@pytest.mark.parametrize("place", ["observation", "info"])
def test_a_mask_is_read_wherever_and_however_it_comes(form, kind, place):
    def show(clock, agent, seen):
        mask = [[0, 1, 1], [1, 0, 0]][clock]
        entry = {"action_mask": mask if kind is list else np.array(mask, kind)}
        return ({"observation": seen, **entry}, {}) if place == "observation" else (seen, entry)

    sees = Dict(observation=Box(0, 9, (2,)), action_mask=MultiBinary(3))
    games = start(lambda: form([], show=show, sees=sees if place == "observation" else None))
    assert games.masks[0][0, 0].tolist() == [False, True, True]
    step(games, 1)
    assert games.masks[0][0, 0].tolist() == [True, False, False]
    assert games.observations[0][0, 0].tolist() == [1, 0]


@every_form
def test_without_a_mask_every_action_is_legal(form):
    def show(clock, agent, seen):
        return seen, {"action_mask": [1, 0, 0]} if clock == 1 else {}

    games = start(lambda: form([], show=show))
    legal = [games.masks[0][0, 0].sum()]
    for _ in range(2):
        step(games)
        legal.append(games.masks[0][0, 0].sum())
    assert legal == [3, 1, 3]


def test_a_mask_from_an_action_masks_method():
    class Maskable(Solo):
        def action_masks(self):
            return np.arange(3) == self.clock

    games = start(lambda: gymnasium.wrappers.TimeLimit(Maskable([]), 5))
    step(games)
    assert games.masks[0][0, 0].tolist() == [False, True, False]
    assert games.view(0, 0)[1]["action_mask"].tolist() == [False, True, False]


@every_form
@pytest.mark.parametrize("flag", ["terminated", "truncated"])
def test_a_final_mask_may_be_all_zero(form, flag):
    def show(clock, agent, seen):
        return seen, {"action_mask": [1 - clock] * 3}

    games = start(lambda: form([Beat(**{flag: "ab"})], show=show))
    step(games)
    assert getattr(games, flag).all()
    assert games.masks[0].any(axis=2).all(), "a target always has an action to choose"


@every_form
@pytest.mark.parametrize(
    ("shown", "reward", "fault"),
    [
        ((np.float32([0, np.nan]), {}), 0, "NaN"),
        ((np.float32([0, np.inf]), {}), 0, "infinity"),
        ((np.float32([0]), {}), 0, r"shape \(1,\), not \(2,\)"),
        ((np.float32([0, 0]), {"action_mask": [0, 0, 0]}), 0, "mask is all zero"),
        ((np.float32([0, 0]), {"action_mask": [1]}), 0, "1 entries for 3 actions"),
        ((np.float32([0, 0]), {}), float("nan"), "reward is nan"),
        ((np.float32([0, 0]), {}), np.ones(2), "reward is array"),
    ],
)
def test_a_fault_names_the_game_the_seat_and_the_step(form, shown, reward, fault):
    culprit = "a" if form is Solo else "b"

    def broken():
        def show(clock, agent, seen):
            return shown if (clock, agent) == (2, culprit) else (seen, {})

        return form([Beat(), Beat({culprit: reward}, then="b")], show=show)

    games = start(broken, size=2)
    step(games)
    with pytest.raises(GameError, match=f"^broken, seat (b|agent), step 2: .*{fault}"):
        step(games)


def test_extra_turns_and_rewards_on_the_other_seats_turn():
    beats = [Beat({"a": 0.25}), Beat(then="b"), Beat({"a": 0.5}), Beat({"a": -1, "b": 1}, "ab")]
    games = start(lambda: Turns(beats))
    assert [step(games) for _ in range(5)] == [
        ([0.25, 0], "a", "", ""),
        ([0, 0], "b", "", ""),
        ([0.5, 0], "b", "", ""),
        ([-1, 1], "", "ab", ""),
        ([0, 0], "", "", ""),
    ]


@every_form
def test_both_flags_mean_terminal(form):
    games = start(lambda: form([Beat(terminated="ab", truncated="ab")]))
    step(games)
    assert games.terminated.all() and not games.truncated.any()


@every_form
def test_a_truncated_seat_has_its_final_observation(form):
    games = start(lambda: form([Beat(), Beat(truncated="ab")]))
    step(games), step(games)
    assert games.truncated.all() and not games.terminated.any() and not games.acting.any()
    assert games.observations[0][0].tolist() == [[2, 0], [2, 1]][: len(games.spec.agents)]


@both_pettingzoo_forms
def test_one_agent_dies_and_another_joins(form):
    beats = [
        Beat({"d": 9}, then="b"),
        Beat({"b": -1}, terminated="b", then="c"),
        Beat({"b": 9}, joins="d", then="d"),
        Beat({"d": 1}, terminated="ac", truncated="d"),
    ]
    games = start(lambda: form(beats, "abc"))
    acting = ["b", "c", "d"] if form is Turns else ["abc", "ac", "acd"]
    assert [step(games) for _ in range(4)] == [
        ([0, 0, 0, 0], acting[0], "", ""),
        ([0, -1, 0, 0], acting[1], "b", ""),
        ([0, 0, 0, 0], acting[2], "", ""),
        ([0, 0, 0, 1], "", "ac", "d"),
    ]
    assert games.view(0, 1)[0].tolist() == [2, 1], "the dead keep what they last saw"
    games.reset(np.array([0]), np.array([0]))
    assert games.acting[0].tolist() == [True, form is AtOnce, form is AtOnce, False]


def test_an_agent_that_comes_back_is_a_fault():
    def respawning():
        env = AtOnce([Beat(terminated="b"), Beat(joins="b")])
        env.possible_agents = ["a", "b"]
        return env

    games = start(respawning)
    step(games)
    with pytest.raises(GameError, match="seat b, step 2: it came back"):
        step(games)


@every_form
def test_a_game_that_never_ends_is_truncated_with_one_warning(form):
    games = start(lambda: form([]), size=3, max_steps=4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            games.reset(np.arange(3), np.arange(3))
            assert [bool(step(games)[3]) for _ in range(5)] == [False, False, False, True, False]
            assert (games.observations[0][..., 0] == 4).all()
    assert len(caught) == 1
    assert "after 4 steps; raise game.max_steps" in str(caught[0].message)


@every_form
def test_waiting_games_stay_and_resets_touch_only_their_own(form):
    games = start(lambda: form([Beat({"a": 1})] * 2), size=2)
    actions = np.zeros(games.acting.shape, np.int32)
    games.step(actions)
    games.step(actions, np.array([True, False]))
    assert games.reward[:, 0].tolist() == [1, 0]
    assert games.observations[0][:, 0, 0].tolist() == [2, 1]
    games.reset(np.array([0]), np.array([7]))
    assert games.observations[0][:, 0, 0].tolist() == [0, 1]


@every_form
@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (Discrete(3, start=-1), [-1, 0, 1]),
        (MultiDiscrete([2, 2]), [[0, 0], [0, 1], [1, 0]]),
        (Box(-2, 2, (1,)), [[-2], [0], [2]]),
    ],
)
def test_the_game_gets_actions_of_its_own_space(form, space, expected):
    made = []
    games = start(lambda: made.append(form([], does=space)) or made[-1], action_bins=3)
    for index in range(3):
        step(games, index)
    assert np.array(made[-1].received).tolist() == expected


@every_form
def test_box_actions_are_numbered_only_if_binned(form):
    def make():
        return form([], does=Box(-1, 1, (2,)))

    assert not find_game(make).spec.numbered
    assert find_game(make, action_bins=3).spec.groups[0].actions.count == 9


@every_form
def test_discrete_observations_that_start_at_two(form):
    games = start(lambda: form([], sees=Discrete(5, start=2), show=lambda t, *_: (2 + 3 * t, {})))
    assert games.observations[0][0, 0].tolist() == [1, 0, 0, 0, 0]
    step(games)
    assert games.observations[0][0, 0].tolist() == [0, 0, 0, 1, 0]


@every_form
def test_a_users_sensor_starts_from_a_clean_row(form):
    games = start(lambda: form([], sees=Text(2), show=lambda t, *_: ("x" * t, {})), sensor=Length)
    step(games)
    assert games.observations[0][0, 0].tolist() == [0, 1, 0]


@every_form
def test_one_array_that_all_games_change_in_place(form):
    scratch = np.zeros(2, np.float32)

    def show(clock, agent, seen):
        scratch[:] = seen
        return scratch if agent == "a" else seen, {}

    games = start(lambda: form([], show=show, **({} if form is Solo else {"agents": "a"})), size=2)
    games.step(np.int32([[0], [0]]), np.array([True, False]))
    step(games)
    assert games.observations[0][:, 0, 0].tolist() == [2, 1]


@every_form
def test_a_view_is_the_callers_to_keep(form):
    games = start(lambda: form([], show=lambda clock, agent, seen: (seen, {"seen": [seen]})))
    observation, info = games.view(0, 0)
    step(games)
    assert observation.tolist() == info["seen"][0].tolist() == [0, 0]
    assert games.view(0, 0)[0].tolist() == [1, 0]


def test_environments_are_made_when_first_needed_and_closed():
    made, closed = [], []

    class Counted(Solo):
        def close(self):
            closed.append(self)

    game = find_game(lambda: made.append(Counted([])) or made[-1])
    with game.open(1000) as games:
        games.reset(np.array([5]), np.array([0]))
    assert len(made) == 2 and closed == made


def test_a_factory_that_returns_one_environment_again_is_refused():
    env = Solo([])
    with pytest.raises(InputError, match="same environment twice"):
        start(lambda: env, size=2)


def test_gymnasium_task_equals_the_real_one():
    games, env, rng = start("Taxi-v4"), gymnasium.make("Taxi-v4"), np.random.default_rng(0)
    state, info = env.reset(seed=0)
    while games.acting.any():
        assert games.observations[0][0, 0].nonzero() == ([state],)
        assert (games.masks[0][0, 0] == info["action_mask"]).all()
        games.step(actions := random_actions(games, rng.random((1, 1))))
        state, reward, terminated, truncated, info = env.step(actions[0, 0])
        assert (games.reward, games.terminated, games.truncated) == (reward, terminated, truncated)


@pytest.mark.parametrize("name", ["mpe/simple_speaker_listener-v4", "classic/rps-v2"])
def test_parallel_game_equals_the_real_one(name):
    games, env = start(name), pettingzoo.make("parallel", name)
    spec, rng = games.spec, np.random.default_rng(0)
    assert len(spec.groups) == (2 if "mpe" in name else 1)
    seen, _ = env.reset(seed=0)
    while env.agents:
        for seat, agent in enumerate(spec.agents):
            flat = gymnasium.spaces.flatten(env.observation_space(agent), seen[agent])
            assert (games.observations[spec.group_of[seat]][0, seat] == flat).all()
        games.step(actions := random_actions(games, rng.random((1, 2))))
        seen, rewards, *_ = env.step(dict(zip(spec.agents, actions[0], strict=True)))
        assert games.reward[0].tolist() == pytest.approx([rewards[agent] for agent in spec.agents])
    assert games.truncated.all()


def test_rewards_that_are_cleared_after_accumulating_are_paid_as_by_last():
    class Wiped(Turns):
        def step(self, action):
            super().step(action)
            self._clear_rewards()

    beats = [Beat({"a": 1}), Beat({"a": 1, "b": 2}, then="b"), Beat({"a": 3, "b": 2}, "ab")]
    games = start(lambda: Wiped(beats))
    assert [step(games)[0] for _ in beats] == [[1, 0], [1, 2], [3, 2]]
