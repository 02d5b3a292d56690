"""The standings that `tournament` and `rate` return."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from gymleague.rating.formatting import interval, number, whole
from gymleague.rating.sprt import Lead, Sprt


@dataclass
class Standing:
    """One player's row of the standings. Intervals are 95%, and None means unknown."""

    name: str
    elo: float
    low: float
    high: float
    games: int
    score: float
    forfeits: int
    group: int
    """The player's group. No chain of games links two groups, so their ratings do not compare."""
    superiority: float | None = None
    """The likelihood of being stronger than the next player down, by the measure that ranks."""
    mean_return: float | None = None
    return_low: float | None = None
    return_high: float | None = None
    nash_weight: float | None = None
    nash_score: float | None = None
    """The score against the Nash mixture of all the players; 0.5 at best."""
    alpha_rank: float | None = None
    provisional: bool = False
    """Whether the player has too few games to be ranked, and so comes after all the others."""
    seconds_per_move: float | None = field(default=None, compare=False)
    mean_place: float | None = None
    """The mean place, from 1, in games of three or more sides. Ties share their places."""
    win_rate: float | None = None


@dataclass
class Pair:
    """The results between two players, seen from `a`, who ranks higher."""

    a: str
    b: str
    wins: int
    draws: int
    losses: int
    score: float = field(default=0.5, compare=False)
    """The mean score of `a`. A fractional score above a half is among the wins."""
    mean_return: float | None = field(default=None, compare=False)
    mean_return_b: float | None = field(default=None, compare=False)


@dataclass
class CrossPlay:
    """A team's mean return and its 95% interval, with `a` in the first seat and `b` in the rest."""

    a: str
    b: str
    mean_return: float | None
    low: float | None = None
    high: float | None = None
    games: int = 0


@dataclass
class Gauntlet:
    """The results of a player that met all the others, who did not meet each other."""

    player: str
    beats: list[str]
    loses_to: list[str]
    undecided: list[str]


@dataclass
class Advantage:
    """The Elo that playing at home or moving first is worth, with its 95% interval."""

    kind: str
    elo: float
    low: float
    high: float
    applied: bool
    """Whether the ratings allow for it."""


@dataclass
class Source:
    """A file of results, and how it was read."""

    file: str
    columns: dict[str, str]
    """The heading that was taken for each role."""
    games: int
    unplayed: int


@dataclass(frozen=True)
class SprtResult:
    """The outcome of a sequential test so far. `accepted` is None while it is undecided."""

    test: Sprt
    log_likelihood_ratio: float
    accepted: Literal["H0", "H1"] | None
    player: str | None = None
    """The player whose lead over `opponent` is tested."""
    opponent: str | None = None


@dataclass
class Standings:
    """The players' ratings, best first, and the results behind them."""

    players: list[Standing]
    pairs: list[Pair]
    games: int
    solo: bool = False
    """Whether the game has one side. Players then rank by mean return, and a pair's wins are
    the seeds on which `a` got more."""
    lead: Lead | None = None
    """The first player's lead, if there are two."""
    cycle: list[str] = field(default_factory=list)
    """Players of whom each clearly beats the next, and the last the first."""
    notes: list[str] = field(default_factory=list)
    """Warnings that a reader of the standings needs, in plain sentences."""
    game: str | None = None
    seed: int | None = None
    sprt: SprtResult | None = None
    teams: list[list[str]] | None = None
    """The agents of each side, where that is known."""
    ranked_by: Literal["elo", "return"] = "elo"
    """What players rank by: mean return if the game has one side or varying stakes, else Elo."""
    contenders: list[str] = field(default_factory=list)
    """The first player, and those that it is not clearly above, provisional ones aside."""
    gauntlet: Gauntlet | None = None
    table_size: int | None = None
    """The number of sides, if over two and each had its own player. A win is a higher place."""
    anchor: tuple[str, float] | None = None
    opening: int | None = None
    """The number of random steps with which each game began."""
    advantage: Advantage | None = None
    cross_play: list[CrossPlay] | None = None
    sources: list[Source] = field(default_factory=list)
    unplayed: int = 0
    """The number of rows in the sources that have no result."""
    failed: dict[str, str] = field(default_factory=dict)
    """The error of each bot that could not start, by name. Such a bot is rated with nobody."""

    def __getitem__(self, name: str) -> Standing:
        """Return the row of the player with this name."""
        return {player.name: player for player in self.players}[name]

    def __repr__(self) -> str:
        lines = [f"{self.games:,} games" + (f" of {self.game}" if self.game else "")]
        for rank, player in enumerate(self.players, start=1):
            rating = f"{whole(player.elo)} Elo ({interval(player.low, player.high, whole)})"
            if self.ranked_by == "return" and player.mean_return is not None:
                rating = f"mean return {number(player.mean_return)}"
            place = "(provisional)" if player.provisional else f"{rank}."
            lines.append(f"{place} {player.name}: {rating}, score {player.score:.3f}")
        return "\n".join(lines + self.notes)

    def to_json(self) -> dict[str, Any]:
        """Return the standings as the plain dicts and lists that `--json` prints."""
        staked = self.ranked_by == "return" and not self.solo
        small = asdict(replace(self, players=[], pairs=[]))
        return small | {
            "players": [dict(vars(player)) for player in self.players],
            "pairs": [_pair_json(pair, staked) for pair in self.pairs],
            "anchor": self.anchor and list(self.anchor),
        }


def _pair_json(pair: Pair, staked: bool) -> dict[str, Any]:
    """Return only the counts and what they do not imply, as there may be a million pairs."""
    wins, draws, losses = pair.wins, pair.draws, pair.losses
    content = {"a": pair.a, "b": pair.b, "wins": wins, "draws": draws, "losses": losses}
    if abs(pair.score * (wins + draws + losses) - wins - draws / 2) > 1e-4:
        content["score"] = pair.score
    if staked:
        content |= {"mean_return": pair.mean_return, "mean_return_b": pair.mean_return_b}
    return content
