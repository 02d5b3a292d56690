"""A search in which a trained network proposes the moves and values the positions."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.contract import Inputs
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.kit.native import START, new_positions, run
from gymleague.games.simulator.lookup import profile_of
from gymleague.players.contract import Player, Turn
from gymleague.players.mixture import Mixture
from gymleague.players.network import NetworkPlayer
from gymleague.players.search.budget import MoveBudget
from gymleague.players.search.players import SearchPlayer
from gymleague.search.jitted import graph
from gymleague.search.positions import CompiledPositions
from gymleague.search.tree import MAX_EDGES, Findings, Positions, Seen, SimulatedPositions, grow

MAX_BATCH = 1024
"""The largest batch for one forward pass of the network."""


def guided(game: Game, trained: Player, budget: str | int, seed: int | None) -> Player:
    """Return a trained player with search added, to each member if it is a mixture."""
    members: list[tuple[float, Player]] = [
        (weight, GuidedPlayer(game, member, str(budget))) for weight, member in trained.members
    ]
    return members[0][1] if len(members) == 1 else Mixture(game.spec, members, seed)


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
        super().__init__(game, f"search:{budget}", None, dice=True)
        if not isinstance(trained, NetworkPlayer):
            raise InputError("search needs a trained player; name a run, as in search:200:runs/c4")
        if trained.remembers or any(group.custom_sensor for group in trained.spec.groups):
            raise InputError(
                "search needs a player without memory, stacked frames or a sensor of your own; "
                "use the player alone"
            )
        self._trained, self.policies = trained, trained.policies
        if self.budget.seconds:  # More simulations gain as much as averaging over symmetries does.
            self.policies = [policy.sparring(policy) for policy in self.policies]
        self._unit = float(self.policies[0].value_unit)
        self._actions = max(group.actions.count for group in self.spec.groups)
        profile = profile_of(game)
        self._sides, self._mean_return = profile.sides, 0.0
        if profile.zero_sum and profile.ended and not profile.dense_rewards:
            whole = next(episode for episode in profile.episodes if episode.finished)
            self._mean_return = float(whole.rewards.sum(axis=0).mean())
        # Search once now, so that a tournament is refused at its start, and no move's time goes
        # to loading compiled code.
        with self._simulator.searching():
            self._search(self._start_of(game), MoveBudget(2), every_move=True)

    @property
    def settings(self) -> dict[str, Any]:
        """The budget and the units of this search, as plain data for an exported file."""
        group = self.spec.groups[0]
        rows = (
            np.zeros((1, group.width), group.sensor.dtype),
            np.ones((1, group.actions.count), bool),
        )
        advice = self.policies[0].advice(Inputs(*rows, np.zeros(1, int), np.zeros((1, 0), "f")))
        return self.budget._asdict() | {
            "positions": ([*map(list, self._sides)], self._actions, self._unit),
            "mean_return": self._mean_return if advice and advice.offsets is None else 0.0,
        }

    def findings(self, turn: Turn, every_move: bool = False) -> Findings:
        """Search a turn's positions. With `every_move`, go on after the best move is proved."""
        with self._simulator.searching():
            found = self._search(self._states_of(turn), self.budget, every_move)
        return found._replace(values=found.values[:, : self.spec.groups[turn.group].actions.count])

    def advice(self, turn: Turn) -> Advice:
        """Return each move's value after a search. The move played need not have the highest."""
        return Advice(None, self.findings(turn, every_move=True).values, unit=self._unit)

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        return self._trained.weights_checksum(checksum, weight)

    def choose(self, turn: Turn) -> np.ndarray:
        return self.findings(turn).actions

    def _start_of(self, game: Game) -> Any:
        if game.rules is not None:
            positions = new_positions(game.rules, 1)
            run(game.rules, START, positions[0])
            return positions
        with game.open(1) as games:
            games.reset(first := np.zeros(1, np.int64), first)
            group = self.spec.group_of[seat := int(games.acting[0].argmax())]
            seen = games.observations[group][0, seat], games.masks[group][0, seat]
            return [self._simulator.load(games.positions(first)[0], *seen)]

    def _search(self, roots: Any, budget: MoveBudget, every_move: bool) -> Findings:
        """Search the roots one by one under a time limit, and else as many at once as fit."""
        simulations, at_once = budget.simulations, 1
        if budget.seconds is None:
            nodes = min(MAX_EDGES // self._actions, self._simulator.most_states)
            nodes //= (simulations + 1) * (3 if self._simulator.chance else 1)  # Dice repeat.
            at_once = max(min(nodes, MAX_BATCH // graph.width(simulations)), 1)
        parts = []
        for first in range(0, len(roots), at_once):
            positions = self._positions(roots[first : first + at_once], simulations)
            parts.append(grow(graph, positions, self._evaluate, *budget, every_move, self._clock))
        return Findings(*map(np.concatenate, zip(*parts, strict=True)))

    def _positions(self, roots: Any, simulations: int) -> Positions:
        rules, simulator = self._rules, self._simulator
        if rules is not None and self._sides == ((0,), (1,)) and not simulator.chance:
            return CompiledPositions(rules, roots, simulations, self._unit)
        return SimulatedPositions(simulator, list(roots), self._sides, self._actions, self._unit)

    def _evaluate(self, seen: Seen) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores ([R, A]) and offsets ([R, S]), by one call of each group's network."""
        scores = np.zeros(seen.masks.shape, np.float32)
        offsets = np.zeros((len(scores), len(self._sides)), np.float32)
        for index, group in enumerate(self.spec.groups):
            rows: Any = slice(None)
            observations, count = seen.observations, group.actions.count
            if len(self.spec.groups) > 1:
                rows = np.flatnonzero(np.isin(seen.seats, group.seats))
                observations = [observations[row] for row in rows]
            if not len(seats := seen.seats[rows]):
                continue
            observations = np.asarray(observations, group.sensor.dtype)
            no_memory = np.zeros((len(seats), 0), np.float32)
            inputs = Inputs(observations, seen.masks[rows, :count], seats, no_memory)
            advice = self.policies[index].advice(inputs)
            if advice is None or (own := advice.scores()) is None:
                raise InputError("search needs values, and this player gives none; use it alone")
            scale = advice.unit / self._unit
            if advice.offsets is None:  # The values are of returns, and not yet of leads.
                scores[rows, :count] = own * scale - self._mean_return / self._unit
                continue
            scores[rows, :count] = own * scale
            if advice.offsets.shape[1] == len(self._sides):
                offsets[rows] = advice.offsets * scale
        return scores, offsets
