"""The first stage of a run that imitates: it gathers demonstrations, and clones them."""

import copy
from collections.abc import Callable

import numpy as np

from gymleague.algorithms.contract import Policy
from gymleague.games.sharded import open_games
from gymleague.parallel.global_random import seeded_globals
from gymleague.players.contract import Player
from gymleague.training.imitation.cloning import agreements, clone
from gymleague.training.imitation.sources import watch
from gymleague.training.monitoring.status import Imitation
from gymleague.training.setup.assembly import Setup

WATCHING_SHARE, CLONING_SHARE = 0.15, 0.2
"""The largest shares of a budget that go to the teacher's games, and to fitting them."""
LARGEST_BATCH = 256


def imitate(
    setup: Setup, moves: float, used: Callable[[], float]
) -> tuple[list[Policy], Imitation, int]:
    """Return the first learner's policies as copies of the run's source, how well they agree with
    it, and the moves that a teacher played. The run may play `moves`, and has `used()` its time."""
    record, log, played = setup.record, setup.source, 0
    plan, config, rng = setup.algorithm.plan, record.config, np.random.default_rng([record.seed, 3])
    assert log is not None
    if isinstance(log, Player):
        games = open_games(setup.game, config.training.games_at_once, 0, config.game.timeout)
        opening = max(config.training.opening, record.opening)
        with games, seeded_globals(record.seed):
            log, played = watch(
                log, games, opening, record.seed, lambda n: max(used(), n / moves) / WATCHING_SHARE
            )
    policies, agreed, groups = (
        copy.deepcopy(setup.policies[0]),
        list[bool](),
        setup.game.spec.groups,
    )
    for group, policy in enumerate(policies):
        if parts := log.split(group, plan.gamma, plan.recording.whole_games):
            clone(
                policy,
                parts[0],
                min(plan.batch_size, LARGEST_BATCH),
                rng,
                _part_of(used, CLONING_SHARE / len(groups)),
            )
            agreed += agreements(policy, parts[1], groups[group].actions, rng).tolist()
    agreement = sum(agreed) / len(agreed) if agreed else None
    return policies, Imitation(log.moves - len(agreed), len(agreed), agreement), played


def _part_of(used: Callable[[], float], share: float) -> Callable[[], float]:
    """Return a function that goes from 0 to 1 while `used()` grows by `share` from now."""
    began = min(used(), 1.0)
    return lambda: (used() - began) / share
