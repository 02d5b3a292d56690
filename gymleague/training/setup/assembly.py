"""The parts that a run is made of, and how they are put together."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from gymleague.algorithms.contract import Algorithm, Policy
from gymleague.algorithms.task import Hardware, Task
from gymleague.errors import InputError, import_extra
from gymleague.games.board.layout import BoardLayout
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.traits import Traits
from gymleague.games.options import GameOptions
from gymleague.league.manager import LeagueManager
from gymleague.parallel.resources import usable_cores
from gymleague.players.contract import Player
from gymleague.players.user_code import UserCode, resolve
from gymleague.training.imitation.move_log import MoveLog
from gymleague.training.imitation.sources import open_source
from gymleague.training.run_folder import RunFolder, RunRecord
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config
from gymleague.training.setup.guests import BASELINE_PREFIX, Guests
from gymleague.training.setup.league_defaults import may_average, phase_moves, roles_of
from gymleague.training.setup.machine import (
    Machine,
    Sampling,
    find_device,
    thread_count,
    worker_count,
)


@dataclass(frozen=True)
class Request:
    """The arguments of `train` or `resume` that are neither config nor budget."""

    game: Any
    options: GameOptions
    code: UserCode
    workers: int | None
    ray: str | None
    device: str
    start_from: str | Path | None = None
    imitate: Any = None


@dataclass(frozen=True)
class Setup:
    """All that a run is made of, checked and ready."""

    folder: RunFolder
    request: Request
    record: RunRecord
    game: Game
    profile: Profile
    machine: Machine
    league: LeagueManager
    algorithm: Algorithm
    policies: list[list[Policy]]
    """The initial policies, indexed by learner and then by group of seats."""
    guests: Guests
    source: Player | MoveLog | None
    """The teacher or the recorded moves that the run has yet to imitate."""
    reason: str = ""
    """Why the algorithm was chosen; empty if the user named it."""
    kept: tuple[str, ...] = ()
    """What a warm start kept and what it assumed, in sentences."""
    device_note: str = ""
    """What the trial of a GPU showed, if there was one."""


def task_for(
    request: Request,
    config: Config,
    game: Game,
    profile: Profile,
    layout: BoardLayout | None,
    budget: Budget,
    sampling: Sampling,
) -> Task:
    traits = Traits.of(game, profile)
    return Task(
        game=game,
        profile=profile,
        traits=traits,
        seconds=budget.seconds,
        moves=budget.moves,
        hardware=Hardware(find_device(request.device), sampling.actors),
        network=resolve(request.code.network),
        games_at_once=config.training.given_or("games_at_once", None),
        phase_moves=partial(phase_moves, config.league, profile, traits),
        may_average=may_average(config.league),
        best_responses=any(role.best_response for role in roles_of(config, len(profile.sides))),
        layout=layout,
    )


def initial_policies(
    algorithm: Algorithm, task: Task, learners: int, seed: int
) -> list[list[Policy]]:
    def policies(learner: int) -> list[Policy]:
        seeds = torch.Generator().manual_seed(seed * 256 + learner)
        return [
            algorithm.new_policy(group, int(torch.randint(2**31, (), generator=seeds)))
            for group in range(len(task.game.spec.groups))
        ]

    device = task.hardware.device
    return [[one.to(device).eval() for one in policies(learner)] for learner in range(learners)]


def assemble(
    folder: RunFolder,
    request: Request,
    record: RunRecord,
    task: Task,
    algorithm: Algorithm,
    policies: list[list[Policy]],
    budget: Budget,
    sampling: Sampling,
    league: LeagueManager | None,
) -> Setup:
    config, game, plan = record.config, task.game, algorithm.plan
    if config.training.tensorboard:
        import_extra("tensorboard", "tensorboard")
    workers, threads = sampling.workers or request.workers, thread_count(config, plan, sampling)
    if game.bulk and not sampling.asynchronous:
        workers = 0  # A seed fixes a vector only as a whole, so it is not split among workers.
    if workers is None:
        workers = worker_count(game, task.profile, config, budget, threads * plan.overlap)
    spare_core = usable_cores() > 1 and (sampling.ray or not sampling.asynchronous)
    overlap = plan.overlap and spare_core and (game.compiled or workers > 0)
    machine = Machine(task.hardware.device, workers, sampling, threads, overlap)
    guests = Guests.of(config.league, game, request.code._replace(network=task.network))
    league = new_league(record, guests) if league is None else league
    source = None
    if record.imitate is not None and not league.ids("snapshot"):
        if type(policies[0][0]).imitation_loss is Policy.imitation_loss:
            raise InputError(f"{record.algorithm} cannot imitate; define Policy.imitation_loss")
        given = record.imitate if request.imitate is None else request.imitate
        source = open_source(given, game, guests.code)
    parts = machine, league, algorithm, policies, guests, source
    return Setup(folder, request, record, game, task.profile, *parts)


def new_league(record: RunRecord, guests: Guests) -> LeagueManager:
    """Return a run's league as it is before the first move."""
    config, sides = record.config, len(record.sides)
    fade = 0.99 ** (1 / max(config.training.games_at_once / 256, 1))
    league = LeagueManager(roles_of(config, sides), sides=sides, fade=fade, seed=record.seed)
    for name in guests.sources:
        league.add(name, kind="baseline" if name.startswith(BASELINE_PREFIX) else "guest")
    return league
