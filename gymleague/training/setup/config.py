"""The settings that every run has. This model is behind TOML files, `--set` and the docs."""

from typing import Any

from pydantic import ConfigDict

from gymleague.games.options import GameSettings
from gymleague.league.pfsp import Weighting
from gymleague.league.roles import Preset, Role
from gymleague.league.selection import Solver
from gymleague.settings import Settings, derived, fixed
from gymleague.training.monitoring.health import Watch


class LeagueSettings(Settings):
    preset: Preset = fixed("pfsp", "The kind of league; the same as `--league`.")
    weighting: Weighting = fixed("squared", "How PFSP weighs the main learner's opponents.")
    roles: list[Role] = fixed([], "Your own roles, in place of the preset's.", max_length=16)
    players: list[str] = fixed(
        [], "PLAYERs that join as frozen opponents; `RUN@*` adds a run's snapshots."
    )
    phase_moves: int = derived(
        50_000, "The moves in a phase, which may end in a snapshot; at most 5% of a run.", ge=1
    )
    lineup: int = derived(
        1, "The number of frozen opponents that are in play at one time.", ge=1, le=256
    )
    solver: Solver = derived("nash", "How the delivered player is chosen from the snapshots.")
    contenders: int = derived(
        8, "The number of snapshots that the solver chooses from.", ge=1, le=512
    )
    evaluation: float = derived(0.06, "Evaluation moves played per training move.", ge=0, le=100)
    baseline: str | None = derived(
        "random",
        "The PLAYER that progress is scored against. The default gives way to stronger ones.",
    )


class TrainingSettings(Settings):
    games_at_once: int = derived(32, "The number of games played in parallel.", ge=1, le=2**18)
    opening: int = derived(0, "The most random steps that start a training game.", ge=0)
    restraint: float = derived(
        0.0, "The share of their training games in which frozen players hold back.", ge=0, le=0.9
    )
    threads: int | None = fixed(
        None, "Torch's thread count. If unset, it follows the cores.", ge=1, le=256
    )
    epoch_moves: int = derived(10_000, "The moves in an epoch; at most 1% of a run.", ge=1)
    display_step: int = fixed(1, "The number of epochs between status reports.", ge=1)
    display_digits: int = fixed(4, "The decimal places that a status is rounded to.", ge=0, le=17)
    checkpoint_seconds: float = fixed(10.0, "The least seconds between checkpoints.", ge=0)
    info_keys: list[str] = derived(
        [], "The numbers in a game's final `info` that are logged.", max_length=64
    )
    tensorboard: bool = fixed(False, "Also write metrics to `tensorboard/` in the run.")


class HealthSettings(Settings):
    defaults: bool = fixed(True, "Whether the built-in detectors watch the run.")
    watch: list[Watch] = fixed([], "Your own detectors of a failing run.", max_length=100)


class Config(Settings):
    """A run's settings. Its further sections, such as `learner`, are its algorithm's."""

    model_config = ConfigDict(extra="allow")

    game: GameSettings = GameSettings()
    league: LeagueSettings = LeagueSettings()
    training: TrainingSettings = TrainingSettings()
    health: HealthSettings = HealthSettings()

    def with_sections(self, sections: Any) -> "Config":
        """Return this config, with the sections of a mapping or a model in place of its own."""
        return Config(**(dict(self) | dict(sections)))
