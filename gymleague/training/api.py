"""`train`, `resume`, and the `Training` that both run to its end."""

import inspect
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, ParamSpec, Self

import torch

from gymleague.algorithms.registry import BUILT_IN
from gymleague.errors import InputError
from gymleague.games.exits import exits_as_errors
from gymleague.games.options import GameOptions
from gymleague.games.teams import teams_of
from gymleague.players.search.players import can_search
from gymleague.players.user_code import Code, UserCode
from gymleague.training.device_trial import on_best_device
from gymleague.training.monitoring.reporter import Metric, Reporter
from gymleague.training.monitoring.status import TrainingResult, TrainingStatus
from gymleague.training.run_folder import RunFolder
from gymleague.training.run_loop import RunLoop
from gymleague.training.setup.assembly import Request, Setup
from gymleague.training.setup.budget import DEFAULT_SECONDS, Budget
from gymleague.training.setup.config import Config
from gymleague.training.setup.config_input import ALGORITHM_KEY, read_config
from gymleague.training.setup.preparation import prepare_new, prepare_resumed
from gymleague.training.signals import sigterm_unwinds
from gymleague.training.trainer import Trainer

Arguments = ParamSpec("Arguments")


class Training:
    """A run that yields a status after each epoch. It takes the arguments of `train`.

    Leaving the loop early saves the run, so that it can be resumed.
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
        imitate: Any = None,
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
        options = GameOptions(game_args=game_args, compiled=compiled, sensor=sensor)
        code = UserCode(network, sensor)
        request = Request(game, options, code, workers, ray, device, start_from, imitate)
        folder = RunFolder(_unused_folder(game) if out is None else out)
        with _kept_on_success() as resources:
            setup = on_best_device(
                lambda asked: prepare_new(folder, asked, given, budget, seed, resources),
                request,
                budget,
            )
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
        imitate: Any = None,
        metric: Metric | None = None,
    ) -> Self:
        """Open a stored run, to continue it epoch by epoch. The arguments are `resume`'s."""
        granted, folder = Budget.parse(time, moves), RunFolder(run)
        record = folder.record()
        given = GameOptions(game_args=game_args or None, sensor=sensor)
        options = given.completed(**dict(record.game_options))
        algorithm = algorithm or record.algorithm_source
        code = UserCode(network or record.network, options.sensor, algorithm)
        request = Request(game or record.source, options, code, workers, ray, device, None, imitate)
        training = cls.__new__(cls)
        with _kept_on_success() as resources:
            resources.enter_context(folder.locked())
            checkpoint = folder.checkpoint()
            extended = granted != Budget()
            budget = granted if extended else record.budget
            setup = on_best_device(
                lambda asked: prepare_resumed(folder, asked, budget, checkpoint, resources),
                request,
                budget,
            )
            training._open(setup, Trainer(setup, resources), resources, metric, checkpoint)
            if record.rules is None or record.trials != setup.record.trials:
                record = record.with_recipe(recipe) if (recipe := setup.record.recipe()) else record
                folder.write_record(record.model_copy(update={"rules": setup.record.rules}))
        if extended:
            training._loop.grant(granted)
        return training

    def __iter__(self) -> Iterator[TrainingStatus]:
        return self._statuses()

    @property
    def result(self) -> TrainingResult:
        """The result of this call, or the totals so far if it has not ended."""
        return self._result or self._loop.result()

    @property
    def config(self) -> Config:
        """All of the run's settings. They change if it stalls and goes on by another recipe."""
        return self._loop.setup.record.config

    @property
    def can_search(self) -> bool:
        """Whether `search:` can add a search to the run's player."""
        setup, policy = self._loop.setup, self._loop.setup.policies[0][0]
        plain = policy.frames == 1 and not (policy.memory_size or setup.record.sensor)
        scored = setup.record.algorithm in BUILT_IN
        return plain and scored and can_search(setup.game, setup.profile, dice=True)

    def finish(self, on_status: Callable[[TrainingStatus], None] | None = None) -> TrainingResult:
        """Train until the budget is spent, and call `on_status` with each status."""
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
        folder, record, machine = setup.folder, setup.record, setup.machine
        self.run, self.sides = folder.path, len(record.sides)
        self.teams = teams_of(record.sides, setup.game.spec.agents)
        self.workers, self.sampling = machine.workers, machine.sampling
        self.profile, self.reason, self.warm_start_notes = setup.profile, setup.reason, setup.kept
        self.device, self.device_note = machine.device.type, setup.device_note
        self.imitates = setup.source is not None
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
        with sigterm_unwinds(), exits_as_errors(), _gpu_memory_errors(), self._resources:
            self._resources.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self._loop.setup.machine.threads)
            try:
                yield from self._loop.run()
            finally:
                self._result = self._loop.result()


def _with_parameters_of(
    start: Callable[Arguments, Training],
) -> Callable[[Callable[..., TrainingResult]], Callable[Arguments, TrainingResult]]:
    """Give a function the parameters of `start`, both for `help()` and for type checkers."""

    def decorate(function: Any) -> Callable[Arguments, TrainingResult]:
        function.__signature__ = inspect.signature(start).replace(return_annotation=TrainingResult)
        return function

    return decorate


@_with_parameters_of(Training)
def train(*args: Any, **kwargs: Any) -> TrainingResult:
    """Train a self-play league on a game, until `time` or `moves` is spent (by default, 2 minutes).

    Args:
        game: A GAME string, or a factory that makes an environment.
        out: The run's folder; by default a new one under `runs`.
        time: The time budget: "90s", "10m", "2h" or a number of seconds.
        moves: The budget of moves, counted over all seats.
        seed: With `moves` and no `time`, it fixes the whole run.
        league: "pfsp" (the default), "self-play", "uniform", "alphastar" or "psro".
        algorithm: "auto" (the default), "dqn", "ppo", or your own class or its "file.py:NAME".
        start_from: A trained player to warm start from. Weights that do not fit start afresh.
        imitate: What to copy before self-play: a PLAYER, a tournament's or a match's folder, or
            games that are each a list of `(agent, observation, info, action)`.
        config: A TOML file of settings.
        settings: Settings such as `{"learner.batch_size": 256}`, which override `config`.
        game_args: Keyword arguments for the game.
        compiled: Whether a compiled twin may stand in for the game.
        workers: The number of processes that play; 0 plays in this one.
        ray: "local", or a Ray cluster's address. `workers` then counts actors.
        device: Where the networks run: "cpu", "cuda", or "auto" for the faster in a short trial.
        network: Your own torch module, in place of the built-in one.
        sensor: Your own sensor, which turns observations into the network's input.
        metric: Your own function from the learner, as a player, to a number or a dict of numbers.
    """
    return Training(*args, **kwargs).finish()


@_with_parameters_of(Training.resume)
def resume(*args: Any, **kwargs: Any) -> TrainingResult:
    """Continue the run in the folder `run`, for `time` or `moves` more, or the rest of its budget.

    This imports the game, network, sensor, algorithm and guests that the run names. Give again any
    of the first four that was a Python object, or whose file has moved. A game whose rules have
    changed is refused. The other arguments are those of `train`; `imitate` is read only if the
    run stopped before its copy was made.
    """
    return Training.resume(*args, **kwargs).finish()


@contextmanager
def _kept_on_success() -> Iterator[ExitStack]:
    """Yield a stack of resources that is closed only if the block raises."""
    with exits_as_errors(), _gpu_memory_errors(), ExitStack() as on_failure:
        yield on_failure.enter_context(ExitStack())
        on_failure.pop_all()


@contextmanager
def _gpu_memory_errors() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(
            "the GPU is out of memory; use --device cpu, or lower learner.batch_size or "
            "replay.capacity"
        ) from None


def _unused_folder(game: Any) -> Path:
    name = game if isinstance(game, str) else getattr(game, "__name__", "game")
    name = re.sub(r"[^\w-]+", "-", name.rpartition("/")[2].partition(".py:")[0]).strip("-")
    folders = (Path("runs", f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())
