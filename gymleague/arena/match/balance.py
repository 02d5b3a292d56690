"""The results of a match. Intervals are 95%, and None means that a value is unknown."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from gymleague.rating.formatting import counted


@dataclass(frozen=True)
class Seat:
    """One seat's results. The side with the highest return wins a game, and a tie is shared."""

    agent: str
    player: str
    win_rate: float | None
    """The share of games won. It is None in a game of one side, as are `low` and `high`."""
    low: float | None
    high: float | None
    mean_return: float | None
    return_low: float | None
    return_high: float | None


@dataclass(frozen=True)
class ActionUse:
    """The number of a seat's decisions at which a numbered action was `legal`, and was `chosen`."""

    agent: str
    action: int
    name: str
    legal: int
    chosen: int


@dataclass(frozen=True)
class RandomOpenings:
    """The results of the same players in further games, which each began with random `steps`."""

    steps: int
    games: int
    """The number of games that count. A repeated game of deterministic players counts once."""
    seats: list[Seat]
    favoured: list[str]
    verdict: str

    @property
    def summary(self) -> str:
        """The sentence that says whether a seat is favoured in games with random openings."""
        games, steps = counted(self.games, "game"), counted(self.steps, "random step")
        return f"With random openings ({games} that began with {steps}): {self.verdict}"


@dataclass(frozen=True, repr=False)
class Balance:
    """The result of `match`, from the players' own games."""

    game: str
    game_args: dict[str, str]
    seed: int
    games: int
    teams: list[list[str]]
    opening: int
    """The number of random steps that began each game; 0 except in a match of format version 1."""
    seats: list[Seat]
    actions: list[ActionUse]
    draws: int
    """The number of games in which all sides tied."""
    mean_steps: float
    lengths: list[tuple[int, int]]
    """Each length in steps, shortest first, with the number of games that had it."""
    fair_share: float | None
    """The win rate of every side in a fair game; None in a game of one side."""
    by_return: bool
    """Whether returns say more than wins, as they do with one side or with varying stakes."""
    favoured: list[str]
    """The agents of the side that is shown to do best, if one is."""
    verdict: str
    findings: list[str]
    """Sentences on the actions that were never or always taken."""
    notes: list[str]
    random_openings: RandomOpenings | None

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    def sentences(self) -> list[str]:
        """Return the verdict and its notes, that on any random openings, and the findings."""
        second = [self.random_openings.summary] if self.random_openings else []
        return [self.verdict, *self.notes, *second, *self.findings]

    def to_json(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, which is what `--json` prints."""
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """Rebuild a result from what `to_json` returned."""
        parts: dict[str, Any] = {
            "seats": [Seat(**seat) for seat in content["seats"]],
            "actions": [ActionUse(**use) for use in content["actions"]],
            "lengths": [(steps, games) for steps, games in content["lengths"]],
        }
        if second := content["random_openings"]:
            seats = [Seat(**seat) for seat in second["seats"]]
            parts["random_openings"] = RandomOpenings(**second | {"seats": seats})
        return cls(**content | parts)
