"""A search in which a trained network proposes the moves and values the positions.

Each round starts several simulations in every game of the turn, and all the positions that they
reach go through the network together. G counts games, and A actions.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.contract import Inputs
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.contract import Player, Turn
from gymleague.players.mixture import Mixture
from gymleague.players.network import NetworkPlayer
from gymleague.players.search.budget import MoveBudget
from gymleague.players.search.players import SearchPlayer, start_of
from gymleague.search import graph
from gymleague.search.positions import (
    CompiledPositions,
    OpenSpielPositions,
    Positions,
    Seen,
    with_rows,
)

MAX_EDGES = 2**23
"""The most edges in all the graphs that grow at once. Reaching it ends a search."""
MAX_BATCH = 1024
"""The largest batch for one forward pass of the network."""


def guided(game: Game, trained: Player, budget: str | int, seed: int | None) -> Player:
    """Return a trained player with search added, to each member if it is a mixture."""
    members: list[tuple[float, Player]] = [
        (weight, GuidedPlayer(game, member, str(budget))) for weight, member in trained.members
    ]
    return members[0][1] if len(members) == 1 else Mixture(game.spec, members, seed)


class Findings(NamedTuple):
    """The results of searching G positions."""

    actions: np.ndarray  # [G] int32
    values: np.ndarray  # [G, A] float32, as Q-values; an illegal action has the network's own
    simulations: np.ndarray  # [G] int64, fewer than the budget if the result was proved


class GuidedPlayer(SearchPlayer):
    """Plays the move that a search finds best, within a `budget` such as "200" or "0.1s"."""

    def __init__(
        self,
        game: Game,
        trained: Player,
        budget: str,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.budget, self._clock = MoveBudget.parse(budget), clock
        self.deterministic = self.budget.seconds is None
        super().__init__(game, f"search:{budget}", None, dice_allowed=False)
        if not isinstance(trained, NetworkPlayer):
            raise InputError("search needs a trained player; name a run, as in search:200:runs/c4")
        if len(game.spec.agents) > 2 or trained.remembers or trained.spec.groups[0].custom_sensor:
            raise InputError(
                "search needs two seats, and a player without memory, stacked frames or a sensor "
                "of your own; use the player alone"
            )
        self._trained, self._policy = trained, trained.policies[0]
        self._unit = float(self._policy.value_unit)
        # Search once now, so that a tournament is refused at its start, and no move's time goes
        # to loading compiled code.
        self._search(start_of(game), MoveBudget(2), every_move=True)

    def findings(self, turn: Turn, every_move: bool = False) -> Findings:
        """Search a turn's positions. With `every_move`, go on after the best move is proved."""
        return self._search(self._positions_of(turn), self.budget, every_move)

    def advice(self, turn: Turn) -> Advice:
        """Return each move's value after a search. The move played need not have the highest."""
        return Advice(None, self.findings(turn, every_move=True).values, unit=self._unit)

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        return self._trained.weights_checksum(checksum, weight)

    def choose(self, turn: Turn) -> np.ndarray:
        return self.findings(turn).actions

    def _search(self, roots: Any, budget: MoveBudget, every_move: bool) -> Findings:
        """Search the roots one by one under a time limit, and else as many at once as fit."""
        rules, simulations, at_once = self._rules, budget.simulations, 1
        store: Callable[[Any], Positions] = partial(OpenSpielPositions, unit=self._unit)
        if rules is not None:
            store = partial(CompiledPositions, rules, simulations=simulations, unit=self._unit)
        if budget.seconds is None and len(roots) > 1:
            nodes = min(MAX_EDGES // self.spec.groups[0].actions.count, store(roots[:1]).most_nodes)
            at_once = max(min(nodes // (simulations + 1), MAX_BATCH // graph.width(simulations)), 1)
        parts = [
            self._grow(store, roots[first : first + at_once], budget, every_move)
            for first in range(0, len(roots), at_once)
        ]
        return Findings(*map(np.concatenate, zip(*parts, strict=True)))

    def _grow(
        self, store: Callable[[Any], Positions], roots: Any, budget: MoveBudget, every_move: bool
    ) -> Findings:
        before = self._clock()
        deadline = before + (budget.seconds or math.inf)
        (group,), games, positions = self.spec.groups, len(roots), store(roots)
        room = games * graph.width(budget.simulations)
        leaves, paths = np.zeros(room, graph.LEAF), np.empty((room, graph.DEEPEST + 1), np.int32)
        seen = Seen(
            np.empty((room, group.width), group.sensor.dtype),
            np.empty((room, group.actions.count), np.bool_),
            np.empty(room, np.int64),
        )
        nodes, edges = np.empty(games, graph.NODE), np.empty(0, graph.EDGE)
        left = np.full(games, budget.simulations)
        leaves["root"][:games] = np.arange(games)
        found, started, free_node, free_edge = games, 0, 0, 0
        while found or started:
            rows = positions.expand(free_node, leaves[:found], seen)
            scores = self._scores(seen, rows)
            if not free_node:
                values = scores.copy()
            nodes = with_rows(nodes, free_node + found)
            edges = with_rows(edges, free_edge + int(np.count_nonzero(seen.masks[:rows])))
            expansion = leaves[:found], seen.masks, scores, paths[:started]
            free_edge = graph.enter(nodes, edges, free_node, free_edge, *expansion)
            free_node += found
            now = self._clock()  # The next round will take about as long as this one did.
            full = free_edge > MAX_EDGES or free_node > positions.most_nodes
            if full or now + (now - before) > deadline:
                break
            before = now
            found, started = graph.descend(
                nodes, edges, left, budget.simulations, every_move, free_node, leaves, paths
            )
        actions, simulations = graph.conclude(nodes, edges, values)
        return Findings(actions, values, simulations)

    def _scores(self, seen: Seen, rows: int) -> np.ndarray:
        if not rows:
            return np.zeros((0, seen.masks.shape[1]), np.float32)
        no_memory = np.zeros((rows, 0), np.float32)
        observations, masks, seats = (array[:rows] for array in seen)
        advice = self._policy.advice(Inputs(observations, masks, seats, no_memory))
        if advice is None or (scores := advice.scores()) is None:
            raise InputError("search needs values, and this player gives none; use it alone")
        return np.ascontiguousarray(scores, np.float32)
