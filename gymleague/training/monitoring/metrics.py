"""The measurements that are gathered during one epoch."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gymleague.league.results import GameResults
from gymleague.rating.payoffs import outcomes


@dataclass
class EpochMetrics:
    """Series that grow over an epoch, for its status, its metrics line and the detectors."""

    loss: list[float] = field(default_factory=list)
    valid_loss: list[float] = field(default_factory=list)
    q_value: list[float] = field(default_factory=list)
    bad_actions: list[float] = field(default_factory=list)
    reward: list[float] = field(default_factory=list)
    lengths: list[np.ndarray] = field(default_factory=list)  # each [N] int64
    results: list[GameResults] = field(default_factory=list)
    staleness: list[float] = field(default_factory=list)
    info: list[tuple[str, float]] = field(default_factory=list)
    """Each number in the first learner's final infos, with its name."""

    def add(self, later: "EpochMetrics") -> None:
        """Append the series of `later` to these."""
        for name, values in vars(later).items():
            getattr(self, name).extend(values)

    def series(self) -> dict[str, np.ndarray]:
        """Return each series by name. Scores and returns are the first learner's."""
        results = self._own_results()
        side, returns = results.side, results.returns
        wins, draws = outcomes(side, returns)
        return {
            "loss": np.array(self.loss),
            "q_value": np.array(self.q_value),
            "reward": np.array(self.reward),
            "game_length": np.concatenate([[], *self.lengths]),
            "score": (wins + draws / 2)[results.opponent != 0],
            "mean_return": returns[np.arange(len(side)), side],
        }

    def info_means(self) -> dict[str, float]:
        """Return the mean of each number in the first learner's final infos."""
        values: dict[str, list[float]] = {}
        for name, value in self.info:
            values.setdefault(name, []).append(value)
        return {name: mean(found) for name, found in values.items()}

    def opponents(self) -> Counter[int]:
        """Return the number of games that the first learner played against each member."""
        ids, counts = np.unique(self._own_results().opponent, return_counts=True)
        return Counter(dict(zip(ids.tolist(), counts.tolist(), strict=True)))

    def _own_results(self) -> GameResults:
        results = GameResults.joined(self.results)
        return results.take(results.learner == 0)


def mean(values: np.ndarray | list[float]) -> float:
    """Return the mean of `values`, or NaN if there are none."""
    return float(np.mean(values)) if len(values) else math.nan
