"""Players that look ahead, in compiled games, their twins and OpenSpiel's games.

A seat wins a game if its return is above the mean of all seats, and loses if it is below.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.contract import Game
from gymleague.games.kit import Rules
from gymleague.games.kit.native import (
    LEGAL,
    RESTORE,
    START,
    entry_of,
    new_positions,
    reporting,
    run,
)
from gymleague.players.contract import Player, Turn
from gymleague.players.search import openspiel
from gymleague.search import compiled
from gymleague.search.compiled import TOO_DEEP

MAX_DEPTH = 100
MAX_SIMULATIONS = 1_000_000
# Moves that alpha-beta may try for one decision; either takes some seconds.
MAX_COMPILED_MOVES = 300_000_000
MAX_OPENSPIEL_MOVES = 5_000_000
EXPLORATION = math.sqrt(2)


def can_search(game: Game) -> bool:
    """Return whether both `alphabeta` and `mcts` can play this game."""
    return _obstacle(game, dice_allowed=False) is None


class SearchPlayer(Player):
    """The base of search players, which checks the game and gets the positions of a turn."""

    def __init__(self, game: Game, name: str, seed: int | None, *, dice_allowed: bool) -> None:
        if reason := _obstacle(game, dice_allowed=dice_allowed):
            raise InputError(f"{name} cannot play {game.spec.name}: {reason}; use another player")
        super().__init__(game.spec, seed)
        self._name = name
        self._rules = game.rules

    def _positions_of(self, turn: Turn) -> Any:
        """Return a turn's states: array rows for a compiled game, or else OpenSpiel's objects."""
        positions = turn.positions()
        if self._rules is not None and not isinstance(positions, np.ndarray):
            return self._restored(self._rules, turn)
        if positions is None:
            raise InputError(
                f"{self._name} needs the state of {self.spec.name}, which an observation does "
                "not give; play it through gymleague.tournament instead of act"
            )
        return positions

    def _restored(self, rules: Rules, turn: Turn) -> np.ndarray:
        if rules.restore is None:
            raise InputError(
                f"{self._name} has only an observation of {rules.name} here; give its Rules a "
                "function restore(state, seat, observation) that rebuilds the state"
            )
        space = rules.observation_space
        positions = new_positions(rules, len(turn.seats))
        mask = np.empty(rules.actions, np.bool_)
        for row, seat in enumerate(turn.seats.tolist()):
            seen = turn.view(row)[0]
            seen = seen["observation"] if isinstance(seen, dict) else seen
            observation = np.array(seen, space.dtype, order="C").reshape(space.shape)
            if to_move := run(rules, RESTORE, positions[row], seat, observation) == seat:
                run(rules, LEGAL, positions[row], out=mask)
            if not (to_move and turn.masks[row][mask].all()):
                raise GameError(
                    f"rules of {rules.name}: the restored state has another seat to move or other "
                    "legal actions than the observation; check restore and the action mask"
                )
        return positions


class _UnguidedPlayer(SearchPlayer):
    """A search without a network, written once for compiled games and once for OpenSpiel's."""

    def choose(self, turn: Turn) -> np.ndarray:
        if self._rules is None:
            return self._search_openspiel(self._positions_of(turn), turn.rng)
        return self._search_compiled(self._rules, self._positions_of(turn), turn.rng)

    @abstractmethod
    def _search_compiled(
        self, rules: Rules, positions: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray: ...

    @abstractmethod
    def _search_openspiel(self, states: list[Any], rng: np.random.Generator) -> np.ndarray: ...


class AlphaBetaPlayer(_UnguidedPlayer):
    """Looks `depth` moves ahead for wins and losses, and picks at random among the best moves.

    A quicker win or a slower loss is better. It expects every other seat to oppose it.
    """

    def __init__(self, game: Game, depth: int, seed: int | None = None) -> None:
        self.depth = within("the depth of alphabeta", depth, MAX_DEPTH)
        super().__init__(game, f"alphabeta:{depth}", seed, dice_allowed=False)

    def _search_compiled(
        self, rules: Rules, positions: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        search = compiled.alpha_beta
        actions = _search_rows(search, rules, positions, rng, self.depth, MAX_COMPILED_MOVES)
        if TOO_DEEP in actions:
            raise self._too_deep(MAX_COMPILED_MOVES)
        return actions

    def _search_openspiel(self, states: list[Any], rng: np.random.Generator) -> np.ndarray:
        actions = np.zeros(len(states), np.int32)
        for row, state in enumerate(states):
            actions[row] = openspiel.alpha_beta(state, rng, self.depth, MAX_OPENSPIEL_MOVES)
            if actions[row] == TOO_DEEP:
                raise self._too_deep(MAX_OPENSPIEL_MOVES)
        return actions

    def _too_deep(self, limit: int) -> InputError:
        return InputError(
            f"{self._name} would try over {limit:,} moves for one decision in {self.spec.name}; "
            "lower its depth, or use mcts:N"
        )


class MCTSPlayer(_UnguidedPlayer):
    """Plays by Monte Carlo tree search (UCT), with one random rollout for each simulation."""

    def __init__(self, game: Game, simulations: int, seed: int | None = None) -> None:
        self.simulations = within("the simulations of mcts", simulations, MAX_SIMULATIONS)
        super().__init__(game, f"mcts:{simulations}", seed, dice_allowed=True)

    def _search_compiled(
        self, rules: Rules, positions: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        search = compiled.uct
        return _search_rows(search, rules, positions, rng, self.simulations, EXPLORATION)

    def _search_openspiel(self, states: list[Any], rng: np.random.Generator) -> np.ndarray:
        search = openspiel.uct
        return np.array([search(state, rng, self.simulations, EXPLORATION) for state in states])


def _search_rows(
    search: Callable[..., int],
    rules: Rules,
    positions: np.ndarray,
    rng: np.random.Generator,
    *settings: float,
) -> np.ndarray:
    actions = np.zeros(len(positions), np.int32)
    seeds = rng.integers(2**63, size=len(positions))
    batch = (entry_of(rules), positions, seeds, len(rules.agents), int(rules.actions), actions)
    row = 0
    with reporting(rules):
        while row < len(positions) and TOO_DEEP not in actions:
            row = search(*batch, row, *settings)
    return actions


def within(what: str, value: int, limit: int) -> int:
    """Return `value` as an int, or raise unless it is a whole number from 1 to `limit`."""
    if not isinstance(value, int | np.integer) or not 1 <= value <= limit:
        raise InputError(f"{what} must be a whole number from 1 to {limit:,}, not {value!r}")
    return int(value)


def start_of(game: Game) -> Any:
    """Return a batch with the position of one new game, or None if it cannot be copied."""
    if game.rules is not None:
        positions = new_positions(game.rules, 1)
        run(game.rules, START, positions[0])
        return positions
    with game.open(1) as games:
        first = np.zeros(1, np.int64)
        games.reset(first, first)
        return games.positions(first)


def _obstacle(game: Game, *, dice_allowed: bool) -> str | None:
    """Return the reason why a game cannot be searched, or None if it can."""
    if len(game.spec.agents) < 2:
        return "it has one seat, so nobody wins or loses"
    if (rules := game.rules) is not None:
        if not rules.perfect_information:
            return "a search would peek, as its Rules do not declare perfect_information=True"
        if rules.rolls_in("play") and not dice_allowed:
            return "chance takes part in its moves (mcts:N allows that)"
        return None
    if (states := start_of(game)) is None:
        return "only the positions of compiled and OpenSpiel games can be copied"
    return openspiel.obstacle(states[0].get_game(), dice_allowed=dice_allowed)
