"""Plays snapshots against each other and the yardsticks, to find the player to deliver."""

import warnings
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from gymleague.arena.schedule import Outcome, Schedule
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.league.selection import Fixtures, MetaStrategy, SnapshotSelection
from gymleague.replay.batches import spans
from gymleague.stateful import Stateful
from gymleague.training.monitoring.repeats import Repeats
from gymleague.training.setup.assembly import Setup
from gymleague.training.yardsticks import Yardsticks

MOST_GAMES_IN_A_ROUND = 2**20
PROGRESS_GAMES = 200
OVERDRAFT_SHARE, OVERDRAFT_PHASES = 0.25, 8
"""How far a round whose games run long may exceed its budget of moves: at most this fraction of the
training moves so far, and at most the moves of this many phases."""

Play = Callable[[Schedule, Callable[[], bool]], Outcome | None]
"""A function that plays a schedule of league members. It returns None if it is stopped first."""


class Evaluator(Stateful):
    """Plays a queue of evaluation rounds. A round counts whole or not at all, so stopping early
    neither favours short games nor changes what a resumed run does."""

    saved: ClassVar[tuple[str, ...]] = ("contenders", "_newcomers", "_rounds", "_credit", "_played")
    saved += ("_game_moves", "repeats", "yardsticks")

    def __init__(self, setup: Setup, play: Play) -> None:
        league, record, self.yardsticks = setup.league, setup.record, Yardsticks(setup)
        self._league, self._record, self._play_schedule = league, record, play
        self._settings = record.config.league
        self._sides = tuple(map(tuple, record.sides))
        rules = [rule for role in league.roles.values() for rule in role.opponents]
        self.steers = any(rule.pool == "equilibrium" for rule in rules)
        """Whether learners train against the equilibrium that evaluation finds, as in PSRO."""
        self.contenders: list[int] = []
        self._newcomers = league.ids("guest") if self.steers else []
        self._rounds: list[int] = []
        self._credit = 0.0  # in moves
        self._played = 0
        self._warned = False
        self._game_moves = 0.0  # Moves per game in the last evaluation; 0 before the first.
        self.repeats = Repeats()

    def enter(self, snapshots: list[int], moves: float, game_moves: float, rounds: int) -> None:
        """Add `moves` to the evaluation budget, and queue rounds if it covers the new snapshots."""
        self._credit += moves
        guests = [id for id in self._newcomers if self._league.members[id].kind == "guest"]
        self._newcomers = guests + snapshots if snapshots else self._newcomers
        field = self.contenders + self._newcomers
        games = int(self._credit / game_moves)
        if len(field) > len(guests) and games >= max(2 * self._selection(field).least_games(), 1):
            rounds = min(rounds, 1 + games // 64)
            self._rounds += [min(games // rounds, MOST_GAMES_IN_A_ROUND)] * rounds

    def work(self, stop: Callable[[], bool], trained: int, phase_moves: int) -> bool:
        """Play the queued rounds until `stop()` is true. Return whether that emptied the queue.

        The moves `trained` so far and `phase_moves` limit how far a round may exceed its budget.
        """
        queued = bool(self._rounds)
        share = max(self._settings.evaluation, 1.0)
        overdraft = share * min(OVERDRAFT_SHARE * trained, OVERDRAFT_PHASES * phase_moves)
        while self._rounds and not stop():
            field = sorted(self.contenders + self._newcomers)
            fixtures = self._selection(field).fixtures(
                self._rounds[0], self._record.variety or np.inf
            )
            progress = min(self._rounds[0] // 3, PROGRESS_GAMES)
            game_moves, newest = self._game_moves or self._record.mean_moves, self._newest_main()
            shares = self.yardsticks.share_out(progress, game_moves, trained) if newest else {}
            # A yardstick that is in the field meets the newest snapshot anyway.
            fixtures += self._against({i: shares[i] for i in shares if i not in field}, newest)
            if (outcome := self._play(fixtures, stop, self._credit + overdraft)) is None:
                break
            if outcome.cut_at is not None:
                self._rounds.clear()
                break
            self._rounds.pop(0)
            self.yardsticks.review(shares, self._game_moves, trained)
            self._newcomers = []
            self.contenders = self._selection(field).strongest(self._settings.contenders)
            if not self._rounds:
                self._credit = min(self._credit, 0)
            if self.steers:
                self._steer()
        return queued and not self._rounds

    def strategy(self) -> MetaStrategy:
        """Return the mixture that the results support. It is empty before the first round."""
        if not self.contenders:
            return []
        # Under hidden information, a single snapshot needs stronger evidence to beat a mixture.
        return self._selection(self.contenders).strategy(3.0 if self._record.opening else 1.5)

    def _selection(self, field: list[int]) -> SnapshotSelection:
        return SnapshotSelection(self._league, sorted(field), self._settings.solver)

    def _steer(self) -> None:
        """Make the other side's equilibrium mixture the opponent of each side's learner."""
        mixtures = self._selection(self.contenders).mixtures()
        self._league.equilibrium = [
            {id: weight for id, weight in zip(self.contenders, mixture, strict=True) if weight}
            for mixture in mixtures[::-1].tolist()
        ]

    def _against(self, rivals: dict[int, int], seats: list[tuple[int, int]]) -> Fixtures:
        """Return fixtures that split each rival's number of games among (snapshot, side) pairs."""
        rows = []
        for rival, games in rivals.items():
            for snapshot, side in seats:
                played = self._league.payoffs.between([snapshot], [rival]).games[0, 0, side]
                rows.append((snapshot, rival, side, played, max(games // len(seats), 1)))
        return Fixtures(*np.array(rows, np.int64).reshape(-1, 5).T)

    def _newest_main(self) -> list[tuple[int, int]]:
        snapshots = [id for id in self._newcomers if self._league.members[id].kind == "snapshot"]
        mains = [id for id in snapshots if self._league.role_of(id).main]
        return [(id, side) for id in mains[-1:] for side in range(len(self._sides))]

    def _play(self, fixtures: Fixtures, stop: Callable[[], bool], most: float) -> Outcome | None:
        """Play at `most` this many moves, and record the games if all end. None means stopped."""
        player, opponent, side = (
            np.repeat(column, fixtures.games)
            for column in (fixtures.player, fixtures.opponent, fixtures.side)
        )
        own = side_of_seats(self._sides) == side[:, None]
        seating = np.where(own, player[:, None], opponent[:, None])
        seeds = (self._record.seed * 1_000_003 + spans(fixtures.played, fixtures.games)) % 2**31
        stream = (self._record.seed, self._played)
        opening, can_repeat = self._record.opening, self._record.variety is not None
        schedule = Schedule(seating, seeds[: len(side)], opening, stream, can_repeat, most)
        if (outcome := self._play_schedule(schedule, stop)) is None:
            return None
        self._credit -= outcome.moves
        self._played += 1
        if outcome.cut_at is not None:
            self._warn_of_long_games(outcome.cut_at)
            return outcome
        returns, ends = side_returns(outcome.returns, self._sides), np.cumsum(fixtures.games)
        self._game_moves = outcome.moves / len(side) if outcome.moves else self._game_moves
        for first, end, played in zip(ends - fixtures.games, ends, fixtures.played, strict=True):
            pair = int(player[first]), int(opponent[first])
            self._league.record(*pair, side[first:end], returns[first:end])
            if can_repeat:
                self.repeats.note(pair, int(played), outcome.histories[first:end], opening)
        return outcome

    def _warn_of_long_games(self, steps: int) -> None:
        record = self._record
        # In a one-sided task, outlasting random play is often the goal.
        if len(self._sides) > 1 and steps > 4 * record.mean_steps and not self._warned:
            self._warned = True
            warnings.warn(
                f"trained players make games of {record.game} long ({steps:,} steps or more, "
                f"against {record.mean_steps:,.0f} in random play), so evaluation was cut short to "
                "keep to its share of the budget; if they can play for ever, lower game.max_steps "
                f"from {record.config.game.max_steps:,} to the length at which a game is a draw",
                stacklevel=1,
            )
