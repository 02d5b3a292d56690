"""Players that look ahead, in any game that has a `Simulator`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.games.kit import Rules
from gymleague.games.kit.native import LEGAL, RESTORE, entry_of, new_positions, reporting, run
from gymleague.games.simulator.contract import Simulator, Unsearchable
from gymleague.games.simulator.lookup import profile_of, simulator_of
from gymleague.games.simulator.openspiel import OpenSpielSimulator
from gymleague.players.contract import Player, Turn
from gymleague.search import compiled, unguided
from gymleague.search.compiled import TOO_DEEP

MAX_DEPTH = 100
MAX_SIMULATIONS = 1_000_000
MAX_COMPILED_MOVES = 300_000_000
"""The moves that compiled alpha-beta may try for one decision, which take some seconds."""
EXPLORATION = math.sqrt(2)


def can_search(game: Game, profile: Profile | None = None, dice: bool = False) -> bool:
    """Return whether `mcts` and `search` can play this game, and without `dice`, `alphabeta` too.

    The first call for a Python environment tries copies of it, and profiles it if need be.
    """
    try:
        _simulator(game, profile, dice)
    except Unsearchable:
        return False
    return True


def _simulator(game: Game, profile: Profile | None, dice: bool) -> Simulator:
    if not dice and len(game.spec.agents) < 2:
        raise Unsearchable("it has one seat, so nobody wins or loses")
    if (simulator := simulator_of(game, profile)).chance and not dice:
        raise Unsearchable("chance takes part in its moves (mcts:N and search: allow that)")
    return simulator


class SearchPlayer(Player):
    """The base of search players, which checks the game and gets the states of a turn."""

    def __init__(self, game: Game, name: str, seed: int | None, *, dice: bool) -> None:
        try:
            self._simulator = _simulator(game, None, dice)
        except Unsearchable as reason:
            fault = f"{name} cannot play {game.spec.name}: {reason}; use another player"
            raise InputError(fault) from None
        super().__init__(game.spec, seed)
        self._name, self._rules, self._compiled = name, game.rules, game.compiled
        self._plain = game.plain

    def _states_of(self, turn: Turn) -> Any:
        """Return a turn's states: the rows of an array for compiled rules, or else a list."""
        positions = turn.positions() if self._compiled or self._rules is None else None
        if self._rules is not None:
            is_rows = isinstance(positions, np.ndarray)
            return positions if is_rows else self._restored(self._rules, turn)
        if positions is None and self._plain is not None:
            infos = [turn.view(row)[1] for row in range(len(turn.seats))]
            if all("state" in info for info in infos):
                positions = [self._plain.position(info["state"]) for info in infos]
        if positions is None:
            raise InputError(
                f"{self._name} needs the state of {self.spec.name}, which an observation does "
                "not give; play it through gymleague.tournament instead of act"
            )
        return list(map(self._simulator.load, positions, turn.observations, turn.masks))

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


class AlphaBetaPlayer(SearchPlayer):
    """Looks `depth` moves ahead for wins and losses, and picks at random among the best moves.

    A seat wins if its return is above the mean of all seats, and a quicker win or a slower loss is
    better. It expects every other seat to oppose it.
    """

    def __init__(self, game: Game, depth: int, seed: int | None = None) -> None:
        self.depth = within("the depth of alphabeta", depth, MAX_DEPTH)
        super().__init__(game, f"alphabeta:{depth}", seed, dice=False)

    def choose(self, turn: Turn) -> np.ndarray:
        states, simulator, limit = self._states_of(turn), self._simulator, MAX_COMPILED_MOVES
        if self._rules is not None:
            search = compiled.alpha_beta
            actions = _search_rows(search, self._rules, states, turn.rng, self.depth, limit)
        else:
            actions, limit = np.zeros(len(states), np.int32), simulator.most_moves
            with simulator.searching():
                for row, state in enumerate(states):
                    actions[row] = unguided.alpha_beta(simulator, state, turn.rng, self.depth)
                    if actions[row] == TOO_DEEP:
                        break
        if TOO_DEEP in actions:
            raise InputError(
                f"{self._name} would try over {limit:,} moves for one decision in "
                f"{self.spec.name}; lower its depth, or use mcts:N"
            )
        return actions


class MCTSPlayer(SearchPlayer):
    """Plays by Monte Carlo tree search (UCT), with one random rollout for each simulation."""

    def __init__(self, game: Game, simulations: int, seed: int | None = None) -> None:
        self.simulations = within("the simulations of mcts", simulations, MAX_SIMULATIONS)
        super().__init__(game, f"mcts:{simulations}", seed, dice=True)
        self._sides = profile_of(game).sides

    def choose(self, turn: Turn) -> np.ndarray:
        states, simulator = self._states_of(turn), self._simulator
        settings = turn.rng, self.simulations, EXPLORATION
        if self._rules is not None and len(self._sides) > 1:
            return _search_rows(compiled.uct, self._rules, states, *settings)
        if isinstance(simulator, OpenSpielSimulator) and simulator.native:
            return np.array([unguided.openspiel_uct(state, *settings) for state in states])
        with simulator.searching():
            return np.array([unguided.uct(simulator, s, *settings, self._sides) for s in states])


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
