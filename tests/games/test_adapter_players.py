"""Gymnasium environments with an entry for each player, and those that only look so."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from gymleague.errors import GameError
from gymleague.games.inspection.conformance import check_game
from gymleague.games.lookup import find_game
from tests.support.batches import start, step
from tests.support.scripted_games import Beat, Solo


class Race(gymnasium.Env):
    """Player i sees 3 * clock + i, is paid its action, and is out after i + 1 steps."""

    def __init__(self, form="tuple"):
        self.keys = {"names": ["ann", "bob"]}.get(form, [0, 1])
        self.keyed = form in ("names", "numbers")
        wrap = {"tuple": Tuple, "list": list, "shared": lambda spaces: spaces[0]}.get(form)
        wrap = wrap or (lambda spaces: Dict(dict(zip(self.keys, spaces, strict=True))))
        self.observation_space = wrap([Discrete(9)] * 2)
        self.action_space = wrap([Discrete(3)] * 2)
        self.form = form

    def _each(self, values):
        return dict(zip(self.keys, values, strict=True)) if self.keyed else list(values)

    def _shown(self):
        masks = [np.int8([0, 1, 1]), np.int8([0, 0, 1])]
        info = {"action_mask": self._each(masks)}
        if self.form in ("shared", "names"):
            info = self._each({"action_mask": mask} for mask in masks)
        return self._each([3 * self.clock, 3 * self.clock + 1]), info

    def reset(self, seed=None, options=None):
        self.clock = 0
        return self._shown()

    def step(self, actions):
        first, second = (actions[key] for key in self.keys)
        assert first in (1, 2) and second == 2
        self.clock += 1
        seen, info = self._shown()
        return seen, self._each([first, second]), self._each([True, False]), self.clock == 2, info


@pytest.mark.parametrize("form", ["tuple", "list", "shared", "names", "numbers"])
def test_each_player_is_a_seat_with_its_own_view_mask_pay_and_end(form):
    games = start(lambda: Race(form))
    first, second = games.spec.agents
    assert (first, second) == (("ann", "bob") if form == "names" else ("player_0", "player_1"))
    assert games.observations[0][0].argmax(axis=1).tolist() == [0, 1]
    assert games.masks[0][0].sum(axis=1).tolist() == [2, 1]
    assert step(games, [1, 2]) == ([1, 2], second, first, "")
    assert step(games, [0, 2]) == ([0, 2], "", "", second)
    assert games.observations[0][0, 1].argmax() == 7
    assert not check_game(find_game(lambda: Race(form))).faults


def test_too_few_rewards_are_a_fault():
    class Stingy(Race):
        def step(self, actions):
            seen, _, *rest = super().step(actions)
            return seen, [1], *rest

    with pytest.raises(GameError, match=r"2 players gave the reward \[1\]"):
        step(start(lambda: Stingy("list")), 2)


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (Tuple([Discrete(2), Discrete(3, start=5)]), (1, 6)),
        (Dict(a=Discrete(2), b=Discrete(3)), {"a": 1, "b": 1}),
    ],
)
def test_one_reward_means_one_player_who_gets_actions_in_their_own_form(space, expected):
    made = []

    def make():
        made.append(Solo([Beat({"a": 1})], sees=space, does=space, show=lambda *_: (expected, {})))
        return made[-1]

    games = start(make)
    assert step(games, 4) == ([1], "agent", "", "")
    assert made[-1].received == [expected]


@pytest.mark.parametrize(
    "space", [MultiDiscrete([2, 2]), MultiBinary(2), Tuple([MultiDiscrete([2, 2])])]
)
def test_an_action_masks_method_gives_the_elements_masks_end_to_end(space):
    class Maskable(Solo):
        def action_masks(self):
            return [True, False, True, True]

    games = start(lambda: Maskable([], does=space))
    assert games.masks[0][0, 0].tolist() == [True, True, False, False]
    assert games.spec.encode(0, *games.view(0, 0))[1].tolist() == [True, True, False, False]


def test_the_shape_of_a_mask_decides_and_a_flat_one_that_could_be_either_is_refused():
    def masked(mask):
        show = lambda clock, agent, seen: (seen, {"action_mask": np.int8(mask)})  # noqa: E731
        return start(lambda: Solo([], does=MultiDiscrete([2, 2]), show=show))

    assert masked([[1, 0], [1, 1]]).masks[0][0, 0].tolist() == [True, False, True, True]
    with pytest.raises(GameError, match=r"give it the shape \(2, 2\)"):
        masked([1, 0, 1, 1])
