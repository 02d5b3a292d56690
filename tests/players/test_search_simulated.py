"""The searches in plain Python games, with dice, teams and secrets, whose answers are known."""

import copy
import random
import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import AECEnv

import gymleague
from gymleague import InputError
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.arena.schedule import Schedule, play_out
from gymleague.games.kit.batch import CompiledGame
from gymleague.games.simulator.lookup import simulator_of
from gymleague.players.network import NetworkPlayer
from gymleague.players.search import guided
from gymleague.players.search.players import AlphaBetaPlayer, MCTSPlayer, can_search
from gymleague.search import graph
from tests.support.kit_toys import gamble, random_games


class Tree(AECEnv, EzPickle):
    """A game tree. A turn is (seat, *subtrees), a roll {face: subtree}, and an end a list."""

    def __init__(self, tree, seats=2, dice="own", **metadata):
        EzPickle.__init__(self, tree, seats, dice, **metadata)
        self.tree, self.dice, self.metadata = tree, dice, {"name": "tree", **metadata}
        self.possible_agents = [f"p{seat}" for seat in range(seats)]

    def observation_space(self, agent):
        return spaces.Box(0, 99, (1,), np.float32)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.node, self.path = self.possible_agents[:], self.tree, 1
        own, legacy = np.random.default_rng(seed), np.random.RandomState(seed)
        kinds = {"own": own, "legacy": legacy, "python": random.Random(seed)}
        self.rng = (kinds | {"global": random, "numpy": np.random})[self.dice]
        self.rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations, self.infos = dict(self.terminations), {a: {} for a in self.agents}
        self.agent_selection = f"p{self.node[0]}"

    def observe(self, agent):
        return np.float32([self.path])

    def roll(self):
        return int(4 * self.rng.random())

    def step(self, action):
        self.node, self.path = self.node[1 + action], 2 * self.path + int(action)
        if isinstance(self.node, dict):
            face = self.roll()
            self.node, self.path = self.node.get(face, self.node[0]), 4 * self.path + face
        if isinstance(self.node, list):
            self.rewards = dict(zip(self.agents, self.node, strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            self.agent_selection = f"p{self.node[0]}"


WIN, DRAW, LOSS = [1, -1], [0, 0], [-1, 1]
BAD_BET = (0, DRAW, {0: LOSS, 3: WIN})
GOOD_BET = (0, DRAW, {0: (0, LOSS, WIN), 3: (1, WIN, LOSS)})


def searcher(kind, game):
    if kind == "mcts":
        return MCTSPlayer(game, 150)
    policy = QPolicy(game.spec, 0, [4])
    for weights in policy.parameters():
        weights.data.zero_()
    return guided.GuidedPlayer(game, NetworkPlayer(game.spec, [policy]), "150")


def returns_of(game, player, count=1):
    schedule = Schedule(np.zeros((count, len(game.spec.agents)), int), np.arange(count))
    with game.open(count) as games:
        return play_out(games, lambda _: player, schedule).returns


@pytest.fixture(params=["mcts", "search", "search without numba"])
def make(request, monkeypatch):
    if request.param.endswith("numba"):
        monkeypatch.setattr(guided, "graph", graph)
    return partial(searcher, request.param)


@pytest.mark.parametrize("dice", ["own", "legacy", "python", "global", "numpy"])
def test_a_search_neither_foresees_nor_disturbs_the_dice(make, dice):
    game = gymleague.find_game(partial(Tree, BAD_BET, dice=dice, teams="apart"))
    assert not returns_of(game, make(game), 12).any()  # One that peeked would bet when it wins.
    game = gymleague.find_game(partial(Tree, GOOD_BET, dice=dice, teams="apart"))
    player, before = copy.deepcopy(make(game)), random.getstate()
    by_hand = gymleague.load(lambda seen, _: int(seen[0] < 16), game)
    found = returns_of(game, player, 12)
    assert found.tolist() == returns_of(game, by_hand, 12).tolist() and random.getstate() == before
    assert set(found[:, 0]) == {1, -1} and not can_search(game) and can_search(game, dice=True)


def test_compiled_dice_are_not_foreseen_either(make):
    game = CompiledGame(gamble())
    assert not returns_of(game, make(game), 12).any()


def test_each_of_three_seats_plays_for_itself(make):
    # Seat 1 could ruin seat 0, but only at its own cost.
    tree = (0, [0, 0, 0], (1, [-1, -1, 2], (2, [1, 1, -2], [1, 1, -2])))
    game = gymleague.find_game(partial(Tree, tree, 3, teams="apart"))
    assert returns_of(game, make(game)).tolist() == [[1, 1, -2]]
    assert returns_of(game, AlphaBetaPlayer(game, 3)).tolist() == [[0, 0, 0]]


def test_a_seat_gives_up_its_own_reward_for_its_team(make):
    tree = (0, [1, 0, -3], (2, [-1, 1, 0], (1, [-1, 0, 5], [-1, 0, 5])))
    game = gymleague.find_game(partial(Tree, tree, 3, teams=[["p0", "p2"], ["p1"]]))
    assert returns_of(game, make(game)).tolist() == [[-1, 0, 5]]


class Patience(gymnasium.Env):
    """Stopping pays 1/4. Waiting costs 1/4, and then waiting again ends the game and pays 1."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.waited = 0
        return 0, {}

    def step(self, action):
        self.waited += action
        reward = 1 if self.waited == 2 else -0.25 if action else 0.25
        return self.waited, reward, reward > 0, False, {}


def test_one_seat_maximises_its_return(make):
    game = gymleague.find_game(Patience)
    assert returns_of(game, make(game)).tolist() == [[0.75]]


class Stacked(Tree):
    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.deck = self.rng.permutation(4).tolist()

    def roll(self):
        return self.deck.pop()


class Closed(Tree):
    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.roll = lambda rng=self.rng: int(4 * rng.random())


class Locked(Tree):
    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.lock = threading.Lock()


class Varied(Tree):
    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.path += self.rng.random()


@pytest.mark.parametrize(
    ("kind", "declared", "reason"),
    [
        (Stacked, {}, "shuffled deck"),
        (Stacked, {"perfect_information": True}, "shuffled deck"),
        (Closed, {}, "plays differently"),
        (Locked, {}, "a copy of it fails .*lock"),
        (Varied, {}, "too varied"),
        (Tree, {"perfect_information": False}, "hides information"),
    ],
)
def test_a_game_that_is_not_safe_to_copy_is_refused(kind, declared, reason):
    game = gymleague.find_game(partial(kind, BAD_BET, **declared))
    assert not can_search(game, dice=True)
    with pytest.raises(InputError, match=reason):
        MCTSPlayer(game, 5)


def test_a_declaration_settles_what_the_trial_cannot():
    game = gymleague.find_game(partial(Varied, BAD_BET, perfect_information=True))
    assert can_search(game, dice=True)


@pytest.mark.parametrize("name", ["othello", "openspiel:python_tic_tac_toe", "envs/kalah.py:env"])
def test_every_simulator_follows_its_game_and_leaves_it_alone(name, root, monkeypatch):
    monkeypatch.chdir(root)
    simulator, state = simulator_of(game := gymleague.find_game(name)), None
    total = np.zeros(2)
    with simulator.searching():
        for games, actions in random_games(game, 1):
            total += games.reward[0]
            seat = games.acting[0].argmax()
            seen, mask = games.observations[0][0, seat], games.masks[0][0, seat]
            if actions is None:
                state = simulator.load(games.positions(np.array([0]))[0], seen.copy(), mask)
            else:
                simulator.child(state, simulator.legal(state)[0])
                state = simulator.child(state, int(actions[0]))
            assert simulator.returns(state) == total.tolist()
            if games.acting.any():
                assert simulator.seat(state) == seat and (simulator.observe(state) == seen).all()
                assert simulator.legal(state) == np.flatnonzero(mask).tolist()
    assert simulator.seat(state) < 0


def test_mcts_plays_an_openspiel_game_written_in_python():
    standings = gymleague.tournament(
        "openspiel:python_tic_tac_toe", ["mcts:40", "random"], 8, seed=0
    )
    assert standings["mcts:40"].score > 0.6
