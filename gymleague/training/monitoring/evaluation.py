"""The result of a run's exam, and the words in which the terminal and the report give it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from gymleague.rating.formatting import in_brackets, number, percent

BASELINE_PREFIX = "baseline "
"""The start of a baseline's name in the league. The rest of the name is its PLAYER."""
RANDOM_BASELINE = BASELINE_PREFIX + "random"
TELLING_GAMES = 30
"""The fewest games in which the lack of a clear lead over random play says anything."""


@dataclass(frozen=True)
class OpponentResult:
    """The delivered player's results in the exam against one opponent, on all sides in turn."""

    games: int
    score: float
    """The share of games won, with a draw as half a win."""
    mean_return: float
    return_margin: float
    """The half-width of the 95% interval of `mean_return`."""


@dataclass(frozen=True)
class Evaluation:
    """The delivered player's results in fresh games, with random play on any other sides.

    The figures are None if the budget was too small to finish any games.
    """

    mean_return: float | None = None
    low: float | None = None
    high: float | None = None
    """`low` and `high` bound the 95% interval of `mean_return`."""
    random_return: float | None = None
    """The mean return of random play in the player's place, on the same deals."""
    better_than_random: bool | None = None
    """Whether the player's mean return is above random play's; None if the games cannot tell."""
    games: int = 0
    temperature: float = 0.0
    """The softmax temperature at which the player samples; 0 if it plays as its snapshots do."""
    opponents: dict[str, OpponentResult] = field(default_factory=dict)
    """The player's results against its baselines and guests, by their names in the league."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Rebuild an evaluation from what `dataclasses.asdict` made of it."""
        opponents = {name: OpponentResult(**met) for name, met in fields["opponents"].items()}
        return cls(**{**fields, "opponents": opponents})

    def sentences(self, who: str, solo: bool) -> tuple[str, str]:
        """Return the figure and its verdict, and then the details. `solo` means one side."""
        if not self.games:
            claim = f"{who} is delivered, but the budget was too small to measure it."
            return claim, "gymleague tournament measures it."
        verdict = {
            True: "It is better than random.",
            False: "It is no better than random.",
            None: "As far as these games show, it is no better than random.",
        }[self.better_than_random]
        if self.better_than_random is None and self.games < TELLING_GAMES:
            verdict = "So few games cannot show whether it is better than random."
        against, place = ("", "") if solo else (" against random play", " in its place")
        scores = [
            f" Against {name.removeprefix(BASELINE_PREFIX)} it scores {percent(met.score)} and "
            f"gets a mean return of {number(met.mean_return)}, in {met.games:,} games."
            for name, met in self.opponents.items()
            if name != RANDOM_BASELINE
        ]
        return (
            f"{who} gets a mean return of {number(self.mean_return)}{against}, where random play"
            f"{place} gets {number(self.random_return)}. {verdict}",
            f"That mean is of {self.games:,} fresh games{in_brackets(self.low, self.high)}."
            + " It samples its actions, since that form did best." * bool(self.temperature)
            + "".join(scores),
        )
