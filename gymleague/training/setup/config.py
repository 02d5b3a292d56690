"""The settings that every run has. This model is behind TOML files, `--set` and the docs."""

from typing import Any

from pydantic import ConfigDict

from gymleague.league.pfsp import Weighting
from gymleague.league.roles import Preset, Role
from gymleague.league.selection import Solver
from gymleague.settings import Settings, derived, fixed
from gymleague.training.monitoring.health import Watch


class GameSettings(Settings):
    max_steps: int = fixed(10_000, "Steps after which a game is truncated.", ge=1)
    action_bins: int | None = fixed(None, "Values that each `Box` action is cut into.", ge=2)
    teams: Any = fixed(None, "`together`, `apart`, or lists of agents. If unset, a guess.")
    timeout: float = fixed(60.0, "Seconds after which a step of the games counts as hung.", gt=0)


class LeagueSettings(Settings):
    preset: Preset = fixed("pfsp", "The same as `--league`.")
    weighting: Weighting = fixed("squared", "How PFSP weighs the main learner's opponents.")
    roles: list[Role] = fixed([], "Your own roles, in place of the preset's.", max_length=16)
    players: list[str] = fixed([], "PLAYERs that join as frozen guests; `RUN@*` for snapshots.")
    phase_moves: int = derived(
        50_000, "Moves between chances of a snapshot; a twentieth of the run or less.", ge=1
    )
    lineup: int = derived(1, "Frozen opponents drawn at a time.", ge=1, le=256)
    solver: Solver = derived("nash", "How the delivered player is found among the snapshots.")
    contenders: int = derived(8, "Snapshots kept in contention for it.", ge=1, le=512)
    evaluation: float = derived(0.06, "Evaluation moves per training move.", ge=0, le=100)
    baseline: str | None = derived("random", "The PLAYER that progress is scored against.")


class TrainingSettings(Settings):
    games_at_once: int = derived(32, "Games that are played side by side.", ge=1, le=2**18)
    opening: int = derived(0, "The most random steps that start a training game.", ge=0)
    threads: int | None = fixed(None, "Torch's threads. If unset, from the cores.", ge=1, le=256)
    epoch_moves: int = derived(10_000, "Moves in an epoch; a hundredth of the run or less.", ge=1)
    display_step: int = fixed(1, "Epochs between statuses.", ge=1)
    display_digits: int = fixed(4, "Decimals that a status is rounded to.", ge=0, le=17)
    checkpoint_seconds: float = fixed(10.0, "The least time between checkpoints.", ge=0)
    tensorboard: bool = fixed(False, "Also write metrics to `tensorboard/` in the run.")


class HealthSettings(Settings):
    defaults: bool = fixed(True, "Whether the built-in detectors watch the run.")
    watch: list[Watch] = fixed([], "Your own detectors.", max_length=100)


class Config(Settings):
    """A run's settings. Its further sections, such as `learner`, are its algorithm's."""

    model_config = ConfigDict(extra="allow")

    game: GameSettings = GameSettings()
    league: LeagueSettings = LeagueSettings()
    training: TrainingSettings = TrainingSettings()
    health: HealthSettings = HealthSettings()

    def with_sections(self, sections: Any) -> "Config":
        """This config with the sections of a mapping or a model in place of its own."""
        return Config(**(dict(self) | dict(sections)))
