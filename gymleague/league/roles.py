"""Roles as data: rules for matchmaking, snapshots and resets. Presets are lists of them."""

from typing import Literal

from pydantic import Field

from gymleague.league.pfsp import Weighting
from gymleague.settings import Settings

Preset = Literal["pfsp", "self-play", "uniform", "alphastar", "psro"]
OpponentPool = Literal["self", "snapshots", "guests", "main", "weaknesses", "equilibrium"]


class Matchmaking(Settings):
    """One matchmaking rule: a pool of opponents, and the share of a learner's games against it."""

    pool: OpponentPool = Field(description="The set of members that opponents are drawn from.")
    share: float = Field(default=1, gt=0, description="This rule's weight among the role's rules.")
    weighting: Weighting | Literal["uniform"] = Field(
        default="squared", description="How PFSP weighs the frozen players of the pool."
    )
    threshold: float = Field(
        default=0.3, ge=0, le=1, description="The win rate below which an opponent is too strong."
    )


class Role(Settings):
    """The rules by which a kind of learner gets opponents, takes snapshots and is reset."""

    name: str = Field(pattern=r"^[a-z][a-z_-]{0,39}$", description="The prefix of members' names.")
    opponents: list[Matchmaking] = Field(min_length=1, description="The role's matchmaking rules.")
    main: bool = Field(default=True, description="True for a main learner, false for an exploiter.")
    learners: int = Field(default=1, ge=1, le=16, description="How many learners have the role.")
    games: float = Field(default=1, gt=0, description="Each learner's relative share of the games.")
    targets: Literal["snapshots", "mains"] = Field(
        default="snapshots", description="The opponents to beat for an early snapshot."
    )
    snapshot_above: float = Field(
        default=0.7, ge=0, le=1, description="The win rate over all targets for an early snapshot."
    )
    patience: int = Field(default=1, ge=1, description="The most phases between two snapshots.")
    reset: float = Field(default=0, ge=0, le=1, description="The reset probability per snapshot.")

    @property
    def best_response(self) -> bool:
        """Whether the role's learners exist to exploit others, and never meet their own play."""
        return not (
            self.main and any(rule.pool in ("self", "snapshots") for rule in self.opponents)
        )


def preset_roles(preset: Preset, weighting: Weighting = "squared") -> list[Role]:
    """Return a preset's roles. `weighting` is the main learner's PFSP weighting over snapshots."""
    itself, past = Matchmaking(pool="self"), Matchmaking(pool="snapshots", weighting=weighting)
    if preset == "alphastar":
        return _three_roles(weighting)
    opponents = {
        "pfsp": [itself, past],
        "self-play": [itself],
        "uniform": [Matchmaking(pool="snapshots", weighting="uniform")],
        "psro": [Matchmaking(pool="equilibrium")],
    }
    return [Role(name="main", opponents=opponents[preset])]


def _three_roles(weighting: Weighting) -> list[Role]:
    """Return the AlphaStar league's roles (Vinyals et al. 2019): a main and two exploiters."""
    main = [
        Matchmaking(pool="snapshots", share=0.5, weighting=weighting),
        Matchmaking(pool="main", share=0.35, weighting="variance", threshold=0.3),
        Matchmaking(pool="weaknesses", share=0.15, weighting="squared", threshold=0.3),
    ]
    return [
        Role(name="main", opponents=main, games=2, patience=2),
        Role(
            name="main-exploiter",
            opponents=[Matchmaking(pool="main", weighting="variance", threshold=0.1)],
            main=False,
            targets="mains",
            patience=2,
            reset=1,
        ),
        Role(
            name="league-exploiter",
            opponents=[Matchmaking(pool="snapshots", weighting="linear_capped")],
            main=False,
            patience=2,
            reset=0.25,
        ),
    ]
