"""`train`, `resume`, and the `Training` that both run to its end."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self

import torch

from gymleague.games.exits import exits_as_errors
from gymleague.players.user_code import Code, UserCode
from gymleague.training.monitoring.reporter import Metric, Reporter
from gymleague.training.monitoring.status import TrainingResult, TrainingStatus
from gymleague.training.run_folder import RunFolder
from gymleague.training.run_loop import RunLoop
from gymleague.training.setup.budget import DEFAULT_SECONDS, Budget
from gymleague.training.setup.config_input import ALGORITHM_KEY, read_config
from gymleague.training.setup.preparation import Request, Setup, prepare_new, prepare_resumed
from gymleague.training.signals import sigterm_unwinds
from gymleague.training.trainer import Trainer


class Training:
    """A run to iterate status by status. Leaving the loop early saves it, to be resumed.

    `game` is a GAME string or a factory, and `game_args` go to it. The run ends after `time`
    ("90s", "10m", "2h" or seconds) or `moves`, whichever comes first; with neither, after two
    minutes. `out` is its folder, by default a new one under `runs`. `config` is a TOML file, and
    `settings` such as `{"learner.batch_size": 256}` override it. `network` and `sensor` are your
    own classes, and `metric` is your own function from the learner, as a player, to a number.
    `algorithm` is "auto" (the default), "dqn", "ppo", or your own class or its "file.py:NAME".
    `start_from` is a trained player, whose weights are taken as far as they fit the game.
    With `ray` ("local", or a cluster's address), `workers` counts the Ray actors that play.
    """

    def __init__(
        self,
        game: Any,
        out: str | Path | None = None,
        *,
        time: str | float | None = None,
        moves: int | None = None,
        seed: int | None = None,
        league: str | None = None,
        algorithm: Code = None,
        start_from: str | Path | None = None,
        config: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        game_args: Mapping[str, Any] | None = None,
        compiled: bool = True,
        workers: int | None = None,
        ray: str | None = None,
        device: str = "auto",
        network: Code = None,
        sensor: Code = None,
        metric: Metric | None = None,
    ) -> None:
        budget = Budget.parse(DEFAULT_SECONDS if time is None and moves is None else time, moves)
        named = {"league.preset": league, ALGORITHM_KEY: algorithm}
        given = read_config(config, {**(settings or {}), **{k: v for k, v in named.items() if v}})
        code = UserCode(network, sensor)
        request = Request(game, game_args or {}, compiled, code, workers, ray, device, start_from)
        folder = RunFolder(_unused_folder(game) if out is None else out)
        with _kept_on_success() as resources:
            setup = prepare_new(folder, request, given, budget, seed, resources)
            trainer = Trainer(setup, resources)
            resources.enter_context(folder.locked())
            folder.require_vacant()
            folder.write_record(setup.record)
            self._open(setup, trainer, resources, metric, None)

    @classmethod
    def resume(
        cls,
        run: str | Path,
        *,
        time: str | float | None = None,
        moves: int | None = None,
        workers: int | None = None,
        ray: str | None = None,
        device: str = "auto",
        game: Any = None,
        game_args: Mapping[str, Any] | None = None,
        network: Code = None,
        sensor: Code = None,
        algorithm: Code = None,
        metric: Metric | None = None,
    ) -> Self:
        """Go on with a run, for `time` or `moves` more, or else for what is left of its budget.

        This imports the game, network, sensor, algorithm and guests that the run names. Give again
        any of the first four that was a Python object, or whose file has moved. A game whose rules
        have changed is refused.
        """
        granted, folder = Budget.parse(time, moves), RunFolder(run)
        record = folder.record()
        request = Request(
            game or record.source,
            game_args or record.game_args,
            record.compiled,
            UserCode(
                network or record.network,
                sensor or record.sensor,
                algorithm or record.algorithm_source,
            ),
            workers,
            ray,
            device,
        )
        training = cls.__new__(cls)
        with _kept_on_success() as resources:
            resources.enter_context(folder.locked())
            checkpoint = folder.checkpoint()
            extended = granted != Budget()
            setup = prepare_resumed(
                folder, request, granted if extended else record.budget, checkpoint, resources
            )
            training._open(setup, Trainer(setup, resources), resources, metric, checkpoint)
            if record.rules is None:
                folder.write_record(record.model_copy(update={"rules": setup.record.rules}))
        if extended:
            training._loop.grant(granted)
        return training

    def __iter__(self) -> Iterator[TrainingStatus]:
        return self._statuses()

    @property
    def result(self) -> TrainingResult:
        """How the call ended, or where it stands so far."""
        return self._result or self._loop.result()

    def finish(self, on_status: Callable[[TrainingStatus], None] | None = None) -> TrainingResult:
        """Train to the end."""
        with sigterm_unwinds():
            for status in self:
                if on_status:
                    on_status(status)
        return self.result

    def _open(
        self,
        setup: Setup,
        trainer: Trainer,
        resources: ExitStack,
        metric: Metric | None,
        checkpoint: Mapping[str, Any] | None,
    ) -> None:
        folder = setup.folder
        self.run, self.config, self.workers = (
            folder.path,
            setup.record.config,
            setup.machine.workers,
        )
        self.sides, self.on_ray = len(setup.record.sides), setup.machine.sampling.ray
        self.reason, self._setup = setup.reason, setup
        self._threads = setup.machine.threads
        self._result: TrainingResult | None = None
        folder.rewind(checkpoint, setup.league)
        reporter = Reporter(trainer, setup, metric, resources)
        self._loop = RunLoop(trainer, reporter, setup)
        if checkpoint:
            self._loop.restore(checkpoint)
        self._resources = resources

    def _statuses(self) -> Generator[TrainingStatus, None, None]:
        if self._result:
            return
        with exits_as_errors(), self._resources:
            self._resources.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self._threads)
            try:
                yield from self._loop.run()
            finally:
                self._result = self._loop.result()


def train(game: Any, out: str | Path | None = None, **options: Any) -> TrainingResult:
    """Train a league on a game, into the folder `out`. The options are those of `Training`."""
    return Training(game, out, **options).finish()


def resume(run: str | Path, **options: Any) -> TrainingResult:
    """Go on with a run. The options are those of `Training.resume`."""
    return Training.resume(run, **options).finish()


@contextmanager
def _kept_on_success() -> Iterator[ExitStack]:
    with exits_as_errors(), ExitStack() as on_failure:
        yield on_failure.enter_context(ExitStack())
        on_failure.pop_all()


def _unused_folder(game: Any) -> Path:
    name = game if isinstance(game, str) else getattr(game, "__name__", "game")
    name = re.sub(r"[^\w-]+", "-", name.rpartition("/")[2].partition(".py:")[0]).strip("-")
    folders = (Path("runs", f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())
