"""Checks everything that a run is given, and builds its parts, before anything is written."""

import copy
import math
import re
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from gymleague.algorithms.choice import choose_algorithm
from gymleague.algorithms.contract import Algorithm
from gymleague.algorithms.registry import BUILT_IN, find_algorithm, name_of
from gymleague.algorithms.task import Task
from gymleague.errors import InputError
from gymleague.games.board.api import find_layout
from gymleague.games.board.layout import BoardLayout
from gymleague.games.contract import Game
from gymleague.games.inspection.fingerprint import changed_rules, rules_fingerprint
from gymleague.games.inspection.profile import Profile, profile_game
from gymleague.games.options import absolute_reference
from gymleague.games.spec import GameSpec
from gymleague.games.teams import teams_of
from gymleague.games.watchdog import with_timeout
from gymleague.league.manager import LeagueManager
from gymleague.parallel.ray_cluster import ray_cluster
from gymleague.players.names import split_name
from gymleague.players.run_options import with_runs
from gymleague.players.user_code import resolve
from gymleague.training.run_folder import RunFolder, RunRecord
from gymleague.training.setup.assembly import Request, Setup, assemble, initial_policies, task_for
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config
from gymleague.training.setup.config_input import GivenConfig, read_config
from gymleague.training.setup.league_defaults import complete, roles_of
from gymleague.training.setup.machine import (
    Sampling,
    choose_sampling,
    find_device,
)
from gymleague.training.setup.room import require_room, require_small_spaces, require_time
from gymleague.training.setup.warm_start import WarmStart
from gymleague.validation import validated

MAX_WORKERS = 256


def prepare_new(
    folder: RunFolder,
    request: Request,
    given: GivenConfig,
    budget: Budget,
    seed: int | None,
    resources: ExitStack,
) -> Setup:
    """Return the setup of a new run, with every default filled in."""
    if seed is not None and not 0 <= seed < 2**32:
        raise InputError(f"the seed is {seed}; give a whole number from 0 to {2**32 - 1}")
    folder.require_vacant()
    find_device(request.device)
    runs = [request.start_from, request.imitate, *given.config.league.players]
    options = with_runs(request.options.with_settings(given.config.game), request.game, runs)
    if options.teams is not None:
        section = given.config.game.model_copy(update={"teams": options.teams})
        given = given._replace(config=given.config.model_copy(update={"game": section}))
    request, game = replace(request, options=options), options.find(request.game)
    require_small_spaces(game.spec)
    timed = with_timeout(game, given.config.game.timeout)
    profile = profile_game(timed, *_time_limit(budget))
    sampling = _sampling(request, game, profile, budget, resources)
    layout = find_layout(timed, profile, *_time_limit(budget))
    task = task_for(request, given.config, game, profile, layout, budget, sampling)
    code = request.code._replace(algorithm=given.algorithm)
    if warm := request.start_from and WarmStart(request.start_from, game, layout, code):
        given = warm.shaped(given)
    kinds = {name_of(kind): kind for kind in given.candidates}
    name, reason = choose_algorithm(task, kinds) if given.algorithm is None else (min(kinds), "")
    algorithm, config = _planned(given, kinds[name], task)
    if name not in BUILT_IN:
        request = replace(request, code=code)
    if len(profile.sides) == 1 and config.league.solver != "returns":
        raise InputError(f"{game.spec.name} has one side, so league.solver can only be 'returns'")
    guests = [
        f"{guest}={_absolute_player(text)}"
        for guest, text in map(split_name, config.league.players)
    ]
    config = config.with_sections({"league": config.league.model_copy(update={"players": guests})})
    seed = secrets.randbelow(2**31) if seed is None else seed
    roles = [role for role in roles_of(config, len(profile.sides)) for _ in range(role.learners)]
    policies = initial_policies(algorithm, task, len(roles), seed)
    for role, own in zip(roles, policies, strict=True):
        if warm and not role.reset:  # A role that resets returns to its seeded weights.
            warm.give(own)
    # Deeper openings than a tournament needs, so that repeats do not pass for evidence.
    opening = min(max(profile.min_steps - 3, 2), 4) if profile.opening else 0
    branching = max(group.actions.count for group in game.spec.groups)
    repeats = not profile.chance and all(policy.deterministic for policy in policies[0])
    scale = profile.return_scale(algorithm.plan.gamma)
    # A run that was told what to start from, or how to learn, keeps to that.
    told = warm or request.imitate is not None or given.algorithm or given.without_memory
    record = RunRecord(
        game=request.game if isinstance(request.game, str) else game.spec.name,
        source=absolute_reference(request.game) if request.options.args_are_json else None,
        **request.options.to_json("game_args", "compiled", "sensor"),
        network=absolute_reference(request.code.network),
        custom_network=request.code.network is not None,
        algorithm=name,
        algorithm_source=absolute_reference(request.code.algorithm),
        seed=seed,
        budget=budget,
        spec=game.spec.to_json(),
        sides=list(map(list, profile.sides)),
        mean_steps=profile.mean_steps,
        mean_moves=profile.mean_moves,
        value_scale=warm.scale_for(scale) if warm else scale,
        opening=opening,
        variety=max(branching**opening, 64) if repeats else None,
        config=config,
        rules=rules_fingerprint(timed),
        given=[
            f"{section}.{key}"
            for part in (given.config, given.candidates[kinds[name]])
            for section, values in part.model_dump(exclude_unset=True).items()
            for key in values
        ],
        start_from=_absolute_player(str(request.start_from)) if request.start_from else None,
        imitate=None if request.imitate is None else _reference(request.imitate),
        trials=None if told or len(profile.sides) > 1 else [],
    )
    setup = assemble(folder, request, record, task, algorithm, policies, budget, sampling, None)
    return replace(setup, reason=reason, kept=tuple(warm.kept) if warm else ())


def prepare_resumed(
    folder: RunFolder,
    request: Request,
    budget: Budget,
    checkpoint: Mapping[str, Any] | None,
    resources: ExitStack,
) -> Setup:
    """Return the setup of a stored run, with the league of its checkpoint."""
    record, code = folder.record(), request.code
    if checkpoint and (recipe := checkpoint["recipe"]):
        record = record.with_recipe(recipe)
    for name, missing in (
        ("game", request.game is None),
        ("network", record.custom_network and code.network is None),
        ("algorithm", record.algorithm not in BUILT_IN and code.algorithm is None),
        ("imitate", record.imitate == "" and not record.imitation and request.imitate is None),
    ):
        if missing:
            what = name.replace("imitate", "teacher")
            raise InputError(
                f"the {what} of {folder.path} was given as a Python object; give it again, as in "
                f"gymleague.resume({str(folder.path)!r}, {name}=...)"
            )
    trained_on = GameSpec.from_json(record.spec, resolve(code.sensor))
    game = request.options.find(request.game)
    trained_on.require_same_spaces(game.spec)
    timed = with_timeout(game, record.config.game.timeout)
    if record.rules is None:
        record.rules = rules_fingerprint(timed)
    elif change := changed_rules(record.rules, timed):
        raise InputError(
            f"{record.game} has changed since {folder.path} was trained, in {change}, so that "
            f"run's snapshots and results no longer hold; undo the change, or "
            f"{folder.way_to_start_over()}"
        )
    league = LeagueManager.from_state(checkpoint["league"]) if checkpoint else None
    timed = copy.copy(timed)
    timed.teams = teams_of(record.sides, game.spec.agents)  # Whatever play would show today.
    profile = profile_game(timed, *_time_limit(record.budget))
    profile = replace(profile, sides=tuple(map(tuple, record.sides)))
    sampling = _sampling(request, game, profile, budget, resources)
    if checkpoint:  # The networks were built for this layout, whatever would be found today.
        layout = (stored := checkpoint["trainer"]["layout"]) and BoardLayout(**stored)
    else:
        layout = find_layout(timed, profile, *_time_limit(record.budget))
    task = task_for(request, record.config, game, profile, layout, record.budget, sampling)
    kind = find_algorithm(record.algorithm if record.algorithm in BUILT_IN else code.algorithm)
    if name_of(kind) != record.algorithm:
        raise InputError(f"{folder.path} was trained by {record.algorithm}; give that algorithm")
    algorithm = kind(validated(kind.Config, record.config.model_extra or {}), task)
    record.config = record.config.with_sections(algorithm.plan.config)
    learners = sum(role.learners for role in roles_of(record.config, len(record.sides)))
    require_room(record.config, algorithm.plan, game.spec, learners)
    policies = initial_policies(algorithm, task, learners, record.seed)
    return assemble(folder, request, record, task, algorithm, policies, budget, sampling, league)


def prepare_other(setup: Setup, recipe: Mapping[str, Any], number: int) -> Setup:
    """Return the setup of a new run at the same game with one side, by the settings of `recipe`.

    The user's own settings stay, and `number` varies the seed. `InputError` says that the recipe
    does not suit them or the game.
    """
    record, request, sampling = setup.record, setup.request, setup.machine.sampling
    stored = record.config.model_dump()
    keys = (key.split(".") for key in record.given or ())
    given = read_config(None, {**recipe, **{f"{a}.{b}": stored[a][b] for a, b in keys}})
    seen = setup.game, setup.profile, setup.algorithm.task.layout
    task = task_for(request, given.config, *seen, record.budget, sampling)
    (kind,) = given.candidates
    algorithm, config = _planned(given, kind, task)
    seed, scale = (record.seed + number) % 2**32, task.profile.return_scale(algorithm.plan.gamma)
    changed = {"algorithm": name_of(kind), "config": config, "value_scale": scale, "seed": seed}
    other, policies = record.model_copy(update=changed), initial_policies(algorithm, task, 1, seed)
    parts = task, algorithm, policies, record.budget, sampling, setup.league
    return assemble(setup.folder, request, other, *parts)


def _planned(given: GivenConfig, kind: type[Algorithm], task: Task) -> tuple[Algorithm, Config]:
    """Return the algorithm and the whole config, if the machine has the room and the time."""
    algorithm = kind(given.candidates[kind], task)
    config = complete(given.config, task, algorithm.plan)
    learners = sum(role.learners for role in roles_of(config, len(task.profile.sides)))
    require_room(config, algorithm.plan, task.game.spec, learners)
    require_time(task, algorithm.plan)
    return algorithm, config


def _sampling(
    request: Request, game: Game, profile: Profile, budget: Budget, resources: ExitStack
) -> Sampling:
    """Choose where games are played. On Ray, join the cluster and use all CPUs but one."""
    if request.workers is not None and not 0 <= request.workers <= MAX_WORKERS:
        raise InputError(f"workers is {request.workers}; give a number from 0 to {MAX_WORKERS}")
    if request.ray is None:
        device = find_device(request.device)
        return choose_sampling(profile, game.compiled, budget, device, request.workers)
    cpus = resources.enter_context(ray_cluster(request.ray))
    workers = request.workers or min(max(cpus - 1, 1), MAX_WORKERS)
    return Sampling(workers, ray=True, learner_plays=False)


def _time_limit(budget: Budget) -> tuple[float, ...]:
    """Return the arguments that lift an inspection's time limit where a seed must fix the run."""
    return () if budget.seconds else (math.inf,)


def _reference(source: Any) -> str:
    """Return the text that finds a source to imitate again, or "" for a Python object."""
    if not isinstance(source, str | Path):
        return ""
    return (
        str(Path(source).absolute())
        if Path(source).exists()
        else _absolute_player(str(source)) or ""
    )


def _absolute_player(player: str) -> str | None:
    """Return a PLAYER string that holds in any working folder."""
    if search := re.fullmatch(r"(search:[^:]+:)(.+)", player):
        return f"{search[1]}{_absolute_player(search[2])}"
    return absolute_reference(player)
