"""One game of sticks in older and neighbouring forms. Whoever takes the last of seven wins."""

import subprocess
import sys
from typing import ClassVar

import gym as old_gym
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import gymleague
from gymleague.games.sharded import open_games


class Simple(old_gym.Env):
    """SIMPLE's form: old gym, with a reward for each player."""

    n_players = 2
    observation_space, action_space = old_gym.spaces.Discrete(8), old_gym.spaces.Discrete(2)

    @property
    def legal_actions(self):
        return np.array([1.0, self.sticks > 1])

    def reset(self):
        self.sticks, self.current_player_num = 7, 0
        return self.sticks

    def step(self, action):
        assert self.legal_actions[action]
        self.sticks -= 1 + action
        rewards = [-float(not self.sticks)] * 2
        rewards[self.current_player_num] *= -1
        self.current_player_num ^= 1
        return self.sticks, rewards, not self.sticks, {}


class MultiAgent(gym.Env):
    """RLlib's form: only the mover gets an observation, and only the mover may send an action."""

    possible_agents: ClassVar = ["player_0", "player_1"]
    observation_space = action_space = None
    observation_spaces = dict.fromkeys(possible_agents, spaces.Discrete(8))
    action_spaces = dict.fromkeys(possible_agents, spaces.Discrete(2))

    def reset(self, *, seed=None, options=None):
        self.sticks, self.order = 7, list(self.possible_agents)
        return {"player_0": 7}, {}

    def step(self, actions):
        mover, other = self.order
        assert list(actions) == [mover]
        self.sticks, self.order = max(self.sticks - 1 - actions[mover], 0), [other, mover]
        rewards = {} if self.sticks else {mover: 1, other: -1}
        return {other: self.sticks}, rewards, {"__all__": not self.sticks}, {}, {}


class Zero:
    """The form of alpha-zero-general, with a row of sticks for a board."""

    def getInitBoard(self):
        return np.ones((1, 7), int)

    def getActionSize(self):
        return 2

    def getNextState(self, board, player, action):
        return (np.arange(7) < board.sum() - 1 - action).astype(int)[None], -player

    def getValidMoves(self, board, player):
        return [1, board.sum() > 1]

    def getGameEnded(self, board, player):
        return 0 if board.any() else -1

    def getCanonicalForm(self, board, player):
        return board


class FlatZero(Zero):
    def getInitBoard(self):
        return np.ones(7, int)

    def getNextState(self, board, player, action):
        board, player = super().getNextState(board, player, action)
        return board[0], player


@pytest.mark.parametrize("form", [Simple, MultiAgent, Zero, FlatZero])
@pytest.mark.parametrize(
    ("takes", "returns"), [([2, 2, 2, 1], [-1, 1]), ([1, 2, 1, 1, 2], [1, -1])]
)
def test_each_form_plays_in_turns_and_pays_the_winner(form, takes, returns):
    with open_games(gymleague.find_game(form), 1, 0) as games:
        games.reset(np.zeros(1, np.int64), np.zeros(1, np.int64))
        for move, take in enumerate(takes):
            assert games.acting[0].tolist() == [move % 2 == 0, move % 2 == 1]
            games.step(np.full((1, 2), take - 1, np.int32))
        assert games.reward[0].tolist() == returns and games.terminated.all()


@pytest.mark.parametrize("form", [Simple, MultiAgent, Zero])
def test_each_form_passes_the_check_and_can_be_searched(form):
    checked = gymleague.check(form)
    assert checked.faults == [] and checked.turn_based and checked.zero_sum
    # The first seat wins by leaving a multiple of three.
    played = gymleague.match(form, ["alphabeta:8", "random"], games=6, seed=0)
    assert played.seats[0].win_rate == 1


class Guess(old_gym.Env):
    observation_space, action_space = old_gym.spaces.Discrete(1), old_gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, float(action), True, False, {}


def test_an_old_gym_task_is_learned(tmp_path):
    gymleague.train(Guess, tmp_path, moves=600, seed=0)
    assert gymleague.load(tmp_path).act(0, {}) == 1


def test_old_gym_without_shimmy_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "gymleague.games.adapters.old_gym", raising=False)
    monkeypatch.setitem(sys.modules, "shimmy.openai_gym_compatibility", None)
    with pytest.raises(gymleague.InputError, match="'gym' extra"):
        gymleague.find_game(Guess)


TASK = """
import gymnasium as gym
{imports}

class Task(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return 0, {{}}

    def step(self, action):
        return 0, {pay}, True, False, {{}}
"""


def checked(folder, game, files):
    """Check a game as the installed command does, without the working folder on the path."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    program = f"import gymleague; print(gymleague.check({game!r}).faults)"
    command = [sys.executable, "-P", "-c", program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize(
    ("imports", "packages"),
    [
        ("from mine.rules import PAY", ["mine", "mine/envs"]),
        ("from ..rules import PAY", ["mine"]),
        ("from mine.rules import PAY", []),
        ("from .near import PAY", []),
        ("from settings_here import PAY", []),
        ("from near import PAY", ["mine", "mine/envs"]),
    ],
)
def test_a_file_inside_a_package_plays_here_and_in_a_worker(tmp_path, imports, packages):
    files = {f"src/{package}/__init__.py": "" for package in packages}
    files |= {"src/mine/rules.py": "PAY = 1", "src/mine/envs/near.py": "PAY = 1"}
    files["settings_here.py"] = "PAY = 1"
    files["src/mine/envs/task.py"] = TASK.format(imports=imports, pay="PAY")
    assert checked(tmp_path, "src/mine/envs/task.py:Task", files) == "[]"


@pytest.mark.parametrize("module", ["pettingzoo.utils", "pettingzoo.utils.agent_selector"])
def test_the_old_agent_selector_works_here_and_in_a_worker(tmp_path, module):
    imports, pay = f"from {module} import agent_selector", "agent_selector([1, 2]).reset()"
    assert checked(tmp_path, "t.py:Task", {"t.py": TASK.format(imports=imports, pay=pay)}) == "[]"


def test_a_lazy_module_of_pygame_is_no_fault(tmp_path):
    text = TASK.format(imports="import pygame", pay=1)
    text += "\n    def render(self):\n        return pygame.surfarray.array3d(self.screen)\n"
    assert checked(tmp_path, "t.py:Task", {"t.py": text}) == "[]"


@pytest.mark.parametrize("line", ["import absent_package", "from numpy import absent_name"])
def test_a_failed_import_asks_for_a_package_and_not_for_an_edit(tmp_path, line):
    (tmp_path / "t.py").write_text(TASK.format(imports=line, pay=1))
    (fault,) = gymleague.check(f"{tmp_path}/t.py:Task").faults
    assert "; install the" in fault and "fix that line" not in fault
