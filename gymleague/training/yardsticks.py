"""The players that a run's progress is scored against, and the move to a stronger one."""

import re
from functools import cached_property

import numpy as np

from gymleague.games.inspection.survey import random_actions
from gymleague.games.simulator.environments import EnvironmentSimulator
from gymleague.games.simulator.lookup import simulator_of
from gymleague.players.search.players import can_search
from gymleague.stateful import Stateful
from gymleague.training.monitoring.evaluation import BASELINE_PREFIX
from gymleague.training.setup.assembly import Setup

SATURATED, SATURATED_GAMES = 0.9, 30
"""A yardstick is replaced once the latest snapshots reach this score in this many games."""
SEARCH_SHARE, SEARCH_GAMES = 0.03, 100
"""Deeper searches may cost this share of the training, which has to pay for this many games."""
NATIVE_NODE, PYTHON_NODE = 0.03, 1.0
"""The cost of a position that a search visits, in training moves. Costs are estimated and not
timed, so that a seed fixes the run."""
DEEPEST = 8
MOST_GUESTS = 3


class Yardsticks(Stateful):
    """Keeps the baseline, each stronger yardstick that has replaced it, and the guests to score."""

    saved = ("_stronger", "_search_moves")

    def __init__(self, setup: Setup) -> None:
        self._setup, self._league = setup, setup.league
        self._baseline = setup.league.ids("baseline")[:1]
        self._guests = setup.league.ids("guest")[-MOST_GUESTS:]
        self._stronger: list[int] = []  # League ids, in the order of their adoption.
        self._search_moves = 0.0  # What the deeper searches have cost, in training moves.

    def costs(self) -> dict[int, float]:
        """Return the yardsticks in use by league id, each with the cost of a move in its games.

        The baseline stays in use, so that one curve spans the run and runs can be compared.
        """
        costs = dict.fromkeys(self._baseline + self._stronger[-1:] + self._guests, 1.0)
        for id in self._stronger[-1:]:
            if depth := self._depth(id):
                costs[id] = self._search_cost(depth)
        return costs

    def share_out(self, games: int, game_moves: float, trained: int) -> dict[int, int]:
        """Share `games` among the yardsticks, as far as `trained` moves pay for a search."""
        costs = self.costs()
        shares = dict.fromkeys(costs, games // max(len(costs), 1))
        for id in [id for id in costs if costs[id] > 1]:
            spare = SEARCH_SHARE * trained - self._search_moves
            shares[id] = min(shares[id], int(spare / game_moves / costs[id]))
            if shares[id] < self._league.payoffs.sides:
                del shares[id]
        return shares

    def review(self, shares: dict[int, int], game_moves: float, trained: int) -> None:
        """Pay for the `shares` just played, and replace a default yardstick that has saturated."""
        costs, league, given = self.costs(), self._league, self._setup.record.given
        self._search_moves += sum(
            n * game_moves * costs[i] for i, n in shares.items() if costs[i] > 1
        )
        if not self._baseline or given is None or "league.baseline" in given:
            return
        current = (self._baseline + self._stronger)[-1]
        snapshots, games, scores = self._readings(current)
        latest = np.searchsorted(np.cumsum(games), SATURATED_GAMES) + 1
        if latest > len(games) or np.average(scores[:latest], weights=games[:latest]) < SATURATED:
            return
        depth = self._depth(current) // 2 * 2 + 2
        budget = SEARCH_SHARE * max(self._setup.algorithm.plan.moves, trained) - self._search_moves
        if (
            league.members[current].kind == "baseline"
            and depth <= DEEPEST
            and can_search(self._setup.game, self._setup.profile)
            and SEARCH_GAMES * game_moves * self._search_cost(depth) <= budget
        ):
            self._stronger.append(
                league.add(f"{BASELINE_PREFIX}alphabeta:{depth}", kind="baseline")
            )
        else:
            self._stronger.append(snapshots[0])

    def score(self) -> tuple[str, float] | None:
        """Return the strongest yardstick met so far and the latest score; None with no baseline."""
        for id in reversed(self._baseline + self._stronger):
            if len(scores := self._readings(id)[2]) or id in self._baseline:
                name = self._league.members[id].name.removeprefix(BASELINE_PREFIX)
                return name, float(scores[0]) if len(scores) else np.nan
        return None

    def guest_scores(self) -> dict[str, float]:
        """Return the latest score against each guest that a snapshot has met, by its name."""
        scores = {self._league.members[id].name: self._readings(id)[2] for id in self._guests}
        return {name: float(own[0]) for name, own in scores.items() if len(own)}

    def _readings(self, yardstick: int) -> tuple[list[int], np.ndarray, np.ndarray]:
        """Return the later main snapshots that met a yardstick, newest first, and their games and
        scores against it (each [K] float64). All sides count alike."""
        league = self._league
        ids = [id for id in league.ids("snapshot") if id > yardstick and league.role_of(id).main]
        table = league.payoffs.between(ids[::-1], [yardstick])
        met = table.games[:, 0].all(axis=1)
        snapshots = np.array(ids[::-1], np.int64)[met].tolist()
        return snapshots, table.games[met, 0].sum(axis=1), table.win_rate[met, 0].mean(axis=1)

    def _depth(self, member: int) -> int:
        """Return the depth of a member that is an alpha-beta baseline, and 0 for any other."""
        found = re.fullmatch(
            rf"{BASELINE_PREFIX}alphabeta:(\d+)", self._league.members[member].name
        )
        return int(found[1]) if found else 0

    def _search_cost(self, depth: int) -> float:
        """Return the cost of a move in a game against a search, which prunes every other ply."""
        simulator = simulator_of(self._setup.game, self._setup.profile)
        in_python = isinstance(simulator, EnvironmentSimulator)
        return 1 + (PYTHON_NODE if in_python else NATIVE_NODE) * self._branching ** (depth / 2)

    @cached_property
    def _branching(self) -> float:
        """The mean number of legal moves in one game of random play."""
        rng, first, counts = np.random.default_rng(0), np.zeros(1, np.int64), []
        with self._setup.game.open(1) as games:
            games.reset(first, first)
            while games.acting.any():
                seat = games.acting[0].argmax()
                counts.append(games.masks[games.spec.group_of[seat]][0, seat].sum())
                games.step(random_actions(games, rng.random(games.acting.shape)))
        return float(np.mean(counts))
