"""The league's settings, from a game's traits and from what the algorithm plans to do."""

import math

from gymleague.algorithms.parts.sizing import clip
from gymleague.algorithms.task import Plan, Task
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.traits import Traits
from gymleague.league.roles import Role, preset_roles
from gymleague.players.search.players import can_search
from gymleague.training.setup.budget import SECONDS_PER_EPOCH
from gymleague.training.setup.config import Config, LeagueSettings

LEAST_EPOCHS = 100
"""The fewest epochs in a run: enough for a learning curve, and for spotting anomalies in it."""
MOST_INFO_KEYS = 12


def complete(given: Config, task: Task, plan: Plan) -> Config:
    """Return the config with a default for every setting that the user left out."""
    epochs = max(LEAST_EPOCHS, (task.seconds or 0) / SECONDS_PER_EPOCH)
    training = given.training.completed(
        games_at_once=plan.games_at_once,
        opening=plan.opening,
        restraint=0.5 if task.traits.contest_of_control and not task.best_responses else 0.0,
        info_keys=list(task.profile.info_keys[:MOST_INFO_KEYS]),
        epoch_moves=math.ceil(plan.moves / epochs),
    )
    sections = {"league": _league(given.league, task, plan), "training": training}
    return given.with_sections(sections | dict(plan.config))


def may_average(given: LeagueSettings) -> bool:
    """Return whether these league settings allow delivering the average of the snapshots."""
    if "solver" in given.model_fields_set:
        return given.solver == "average"
    return given.preset != "psro" and not given.roles


def phase_moves(
    given: LeagueSettings,
    profile: Profile,
    traits: Traits,
    moves: float,
    updates: float,
    averaged: int = 0,
) -> int:
    """Return the moves between snapshots, in a run of `moves` moves and `updates` updates."""
    # A mixture needs many members, each a rough best response to the others. A single champion
    # needs only enough history to prevent cycling. Twenty snapshots are enough to draw a curve.
    updates_each, most = (120, 400) if traits.hidden_information else (2000, 300)
    if averaged:  # Its members are only draws from one policy.
        updates_each, most = 16, averaged
    phases = clip(updates / updates_each, 20, most)
    phases = clip(moves / profile.mean_moves / 8, 2, phases)  # Eight games each, at least.
    return given.given_or("phase_moves", math.ceil(moves / phases))


def roles_of(config: Config, sides: int) -> list[Role]:
    """Return the league's roles. A game with one side gets a single learner and no opponents."""
    if sides == 1:
        return preset_roles("self-play")
    return config.league.roles or preset_roles(config.league.preset, config.league.weighting)


def _league(given: LeagueSettings, task: Task, plan: Plan) -> LeagueSettings:
    profile, traits = task.profile, task.traits
    averaged = plan.averaged * task.may_average
    solver = "average" if averaged else "nash" if profile.zero_sum else "returns"
    solver = given.given_or("solver", solver)
    phase = phase_moves(given, profile, traits, plan.moves, plan.updates, averaged)
    if solver == "average":  # Evaluation only draws its curve.
        share, lineup, contenders = 0.02, 1, (2, 2)
    elif traits.hidden_information:
        # A mixture is only as good as the payoffs that it is solved from, so pay for those. It
        # also needs varied opponents, though each further one makes the batches smaller.
        share, lineup, contenders = (0.3, 2, (8, 160)) if traits.python_env else (1.0, 4, (8, 160))
    else:
        # A champion only has to be told from its latest rivals.
        share, lineup, contenders = (0.06 if traits.python_env else 0.02), 1, (4, 8)
    share = given.given_or("evaluation", share)
    # Without chance, a few games show all that two strategies of a mixture do to each other.
    games_per_pairing = 4 if traits.hidden_information and not profile.chance else 64
    affordable = share * phase / profile.mean_moves / len(profile.sides) / games_per_pairing
    return given.completed(
        solver=solver,
        phase_moves=phase,
        evaluation=share,
        contenders=int(clip(affordable, *contenders)),
        lineup=lineup,
        baseline=_baseline(task),
    )


def _baseline(task: Task) -> str | None:
    game = task.game
    if len(task.profile.sides) == 1:
        return None
    if not (game.rules and can_search(game)):
        return "random"
    # Either depth looks at some thousands of positions for a move.
    return f"alphabeta:{4 if game.spec.groups[0].actions.count < 10 else 2}"
