"""The exam that ends a run: it chooses the delivered player, and then measures it in fresh games.

Letters: K players, N games, S sides.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gymleague.algorithms.task import TEMPERATURES
from gymleague.arena.schedule import Schedule
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.league.manager import LeagueManager
from gymleague.league.selection import MetaStrategy
from gymleague.rating.payoffs import outcomes
from gymleague.rating.returns import margin_of_difference, margin_of_mean, return_bounds
from gymleague.training.evaluator import Play
from gymleague.training.monitoring.evaluation import RANDOM_BASELINE, Evaluation, OpponentResult
from gymleague.training.run_folder import RunRecord
from gymleague.training.snapshots import RANDOM, sampling_id

FIRST_GAMES, MOST_GAMES = 4, 2_000
"""The games of a player in the first round of a comparison, and in all its rounds."""
LARGEST_FIRST_ROUND = 32
"""The most games in a first round under a clock. They take little longer than four do."""
CHALLENGERS = 3
"""The most snapshots that are compared with the one that the league's results favour."""
FEW_RESULTS = 5_000
"""The training games below which an exam could give each form no more than about thirty."""
CHOICE_SHARE = 0.35
"""The share of the exam's time in which the player is chosen."""
MOVES_SHARE, SHORT_RUN_SHARE, SHORT_RUN_MOVES = 0.1, 0.5, 20_000
"""An exam plays a tenth as many moves as training did, or half as many up to 20,000."""


class Exam:
    """Plays the exam of a run of `trained` moves, whose latest games had `game_moves` moves each.

    It changes nothing in the league, so an interrupted exam is simply held again. Unless
    `seconds_left` limits it, its games follow from the run's seed and moves. Under a clock, the
    `moves_per_second` of training size its first rounds.
    """

    def __init__(
        self,
        league: LeagueManager,
        record: RunRecord,
        play: Play,
        trained: int,
        game_moves: float,
        seconds_left: Callable[[], float],
        moves_per_second: float = 0.0,
    ) -> None:
        self._moves_per_second = moves_per_second
        self._league, self._record, self._play = league, record, play
        self._trained, self._game_moves, self._seconds_left = trained, game_moves, seconds_left
        self._moves = max(MOVES_SHARE * trained, min(SHORT_RUN_SHARE * trained, SHORT_RUN_MOVES))
        self._rng = np.random.default_rng([record.seed, 4, trained])

    def choose(
        self,
        favourite: int,
        contenders: Sequence[int],
        as_trained: float = 0.0,
        recent: Sequence[float] = (),
    ) -> tuple[int, float]:
        """Return the snapshot to deliver, and the temperature to sample at (0 for none).

        The latest `contenders` and the sampling forms of the `favourite` each play in its place,
        on the same deals. One replaces it only if it is clearly better.

        `as_trained` is `Plan.temperature`. In a game with one side, the `recent` epochs' returns
        are free evidence of that form, and if there is no other, it stands. In a contest with few
        results it is the one to beat, since greedy play would repeat one overrated move.
        """
        record = self._record
        others = [id for id in contenders if id != favourite][-CHALLENGERS:]
        forms = [(id, 0.0) for id in [favourite, *others]]
        if "ppo.play" in (record.given or ()):
            as_trained = 0.0
        else:
            forms += [(favourite, temperature) for temperature in TEMPERATURES[1:]]
        few_results = self._trained < FEW_RESULTS * self._game_moves
        if as_trained and len(record.sides) > 1 and few_results:
            forms = list(dict.fromkeys([(favourite, as_trained), *forms]))
        witnessed = as_trained and len(recent) >= FIRST_GAMES
        moves = 0.4 * self._moves
        if FIRST_GAMES * len(forms) * self._game_moves > 2 * moves or self._too_slow(len(forms)):
            only_seen_so = as_trained and 0 < len(recent) < FIRST_GAMES
            forms = [(favourite, as_trained)] if only_seen_so else forms[:1]
        if len(forms) == 1 and not witnessed:
            return forms[0]
        players = [self._alone(sampling_id(*form)) for form in forms]
        moves *= 1 if len(forms) > 1 else 0.25
        first_moves = max(2 * moves, 2 * FIRST_GAMES * self._game_moves)
        returns, _ = self._games(
            players, favourite, record.opening, moves, first_moves, CHOICE_SHARE
        )
        if not returns.size:
            return forms[0]
        # 99% allows for the five or so challengers, of which one may be lucky.
        best = int(np.argmax([_lead(own, returns[0], 0.99)[0] for own in returns]))
        if witnessed:
            margin = margin_of_difference(returns[best], np.array(recent))
            if np.mean(recent) - returns[best].mean() > margin:
                return max(favourite, *contenders), as_trained
        return forms[best]

    def measure(
        self, strategy: MetaStrategy, temperature: float, yardsticks: Mapping[int, float]
    ) -> Evaluation:
        """Measure the delivered player beside random play, and then against the `yardsticks`.

        Those map league ids to the cost of a move in their games, in ordinary moves.
        """
        record, members = self._record, self._league.members
        player = [(w, [sampling_id(id, temperature) for id in ids]) for w, ids in strategy]
        random = [id for id in yardsticks if members[id].name == RANDOM_BASELINE]
        rivals = [id for id in yardsticks if id not in random and strategy != self._alone(id)]
        first_moves = max(self._trained, 4 * FIRST_GAMES * self._game_moves)
        limits = 0.4 * self._moves, first_moves, 0.6 if rivals else 1.0
        returns, scores = self._games([player, self._alone(RANDOM)], RANDOM, 0, *limits)
        if not returns.size:
            return Evaluation()
        own, chance = returns
        exact = len(record.sides) == len(strategy) == 1 and record.variety and not temperature
        low, high = np.clip(_interval(own, own if exact else returns), *return_bounds(returns))
        least, most = _lead(own, chance)
        opponents = {members[id].name: _result(own, scores[0]) for id in random}
        for place, rival in enumerate(rivals):
            moves = 0.2 * self._moves / len(rivals) / yardsticks[rival]
            # Two deterministic players repeat a game whenever its opening repeats.
            variety = members[rival].kind != "baseline" and record.variety
            limits = moves, 4 * moves, 1 / (len(rivals) - place)
            games = min(variety // 4, MOST_GAMES) if variety else MOST_GAMES
            if FIRST_GAMES * self._game_moves <= 2 * moves:
                returns, scores = self._games([player], rival, record.opening, *limits, games)
                if returns.size:
                    opponents[members[rival].name] = _result(returns[0], scores[0])
        better = True if least > 0 else False if most <= 0 else None
        figures = float(own.mean()), float(low), float(high), float(chance.mean()), better, len(own)
        return Evaluation(*figures, temperature, opponents)

    def _too_slow(self, players: int) -> bool:
        """Return whether the clock would cut a first round of so many players short."""
        seconds = FIRST_GAMES * players * self._game_moves / (self._moves_per_second or math.inf)
        return seconds > 2 * CHOICE_SHARE * self._seconds_left()

    def _alone(self, member: int) -> MetaStrategy:
        return [(1.0, [member] * len(self._record.sides))]

    def _games(
        self,
        players: Sequence[MetaStrategy],
        rival: int,
        opening: int,
        moves: float,
        first_moves: float,
        time_share: float,
        most_games: int = MOST_GAMES,
    ) -> np.ndarray:
        """Return the returns and the scores of `players` against `rival` on new deals: [2, K, N].

        Rounds grow until about `moves` moves, or that share of the time left, are spent. A round
        counts whole or not at all, so that short games are not favoured. The first round may take
        `first_moves`.
        """
        seconds, played = self._seconds_left(), 0

        def time_used() -> float:
            if (left := self._seconds_left()) <= 0:
                return 1.0
            return (seconds - left) / (time_share * seconds) if left < math.inf else 0.0

        sides, games = self._record.sides, FIRST_GAMES
        if seconds < math.inf:  # A small round is slow for its size, and would mislead the next.
            affordable = min(time_share * seconds * self._moves_per_second / 2, moves)
            fitting = min(affordable / len(players) / self._game_moves, most_games)
            games = int(np.clip(fitting, games, LARGEST_FIRST_ROUND)) // 2 * 2
        results, first_side = np.zeros((2, len(players), 0)), self._rng.integers(len(sides))
        while games >= max(results.shape[2] // 8, FIRST_GAMES) and time_used() < 1:
            side = (first_side + results.shape[2] + np.arange(games)) % len(sides)
            seated = np.concatenate([self._drawn(player, side) for player in players])
            side = np.tile(side, len(players))
            seating = np.where(side_of_seats(sides) == side[:, None], seated[:, None], rival)
            seeds = np.tile(self._rng.integers(2**31, size=games), len(players))
            stream = self._rng.integers(2**31, size=2).tolist()
            most = 1.5 * moves - played if played else first_moves
            schedule = Schedule(seating, seeds, opening, stream, most_moves=most)
            outcome = self._play(schedule, lambda: time_used() >= 1)
            if outcome is None or outcome.cut_at is not None:
                break
            returns = side_returns(outcome.returns, sides)
            wins, draws = outcomes(side, returns)
            new = np.array([returns[np.arange(len(side)), side], wins + draws / 2])
            results = np.concatenate([results, new.reshape(2, len(players), games)], axis=2)
            played, done = played + max(outcome.moves, 1), results.shape[2]
            used = max(played / moves, time_used() / 0.85)
            games = int(min(7 * done, most_games - done, done * (1 - used) / used)) // 2 * 2
        return results

    def _drawn(self, player: MetaStrategy, side: np.ndarray) -> np.ndarray:
        """Return the member of a mixture that plays each game, given its `side`: both [N] int64."""
        weights = np.array([weight for weight, _ in player])
        drawn = self._rng.choice(len(player), len(side), p=weights / weights.sum())
        return np.array([ids for _, ids in player])[np.sort(drawn), side]  # Sorted for batching.


def _result(returns: np.ndarray, scores: np.ndarray) -> OpponentResult:
    return OpponentResult(
        len(returns), float(scores.mean()), float(returns.mean()), margin_of_mean(returns)
    )


def _interval(values: np.ndarray, possible: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """Return an interval for the mean of `values` ([N]), which might have been any of `possible`.

    Games that all end alike do not prove that all would. By the rule of three, a result that N
    games never showed may still have a probability of 3 / N.
    """
    mean, margin, unseen = values.mean(), margin_of_mean(values, level), 3 / len(values)
    below, above = unseen * (mean - possible.min()), unseen * (possible.max() - mean)
    return float(mean - max(margin, below)), float(mean + max(margin, above))


def _lead(returns: np.ndarray, others: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """Return an interval for the lead of `returns` over `others` on the same deals: both [N]."""
    return _interval(leads := returns - others, np.append(leads, 0), level)
