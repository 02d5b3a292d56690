"""The few facts about a game that default settings rest on, each under one name."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.games.teams import side_returns

SHORT_GAME = 50
"""The most decisions that one seat makes in a game that counts as short."""
FEW_STEPS = 8
"""The most steps in a game whose continuous actions count as bids or guesses, not as control."""
STEERING_STEPS = 40
"""The length above which a game can be `steering`. A held action would fill a shorter one."""


@dataclass(frozen=True)
class Traits:
    """The facts that choose a game's default settings, as declared or as seen in random play."""

    perfect_information: bool
    """Whether rivals take turns and nothing is hidden, as in a board game. A game that does not say
    counts as one if random play shows nothing hidden or, where play cannot tell, if it is
    deterministic and lasts five steps or more."""
    hidden_information: bool
    """Whether it is a zero-sum game without perfect information. A deterministic strategy may then
    be exploited, so a good player has to mix its actions."""
    strictly_competitive: bool
    """Whether one side's gain is the others' loss: the returns have a constant sum, or say only
    who won."""
    python_env: bool
    """Whether steps run in Python, so that samples cost more than updates."""
    cooperative: bool
    """Whether the game has several seats, all on one side."""
    decided_at_the_end: bool
    """Whether the game has several sides, and gives no reward before its last step."""
    steering: bool
    """Whether it is a long control task, with no turns and no illegal actions, such as driving."""
    contest_of_control: bool
    """Whether rivals steer through many steps, by continuous values alone."""
    fixed_length: bool
    """Whether every game lasts the same number of steps. If not, its length says little, since
    random play ends a long task early by failing at it."""

    @classmethod
    def of(cls, game: Game, profile: Profile) -> Self:
        """Return the traits of a game, from its declarations and its profile."""
        declared, contest = game.declared.perfect_information, len(profile.sides) > 1
        in_turn = contest and profile.turn_based
        guess = profile.opening > 0 if profile.hides is None else not profile.hides
        perfect = in_turn and (guess if declared is None else declared)
        real_time = not (profile.turn_based or profile.masked)
        continuous = not any(group.actions.choices for group in game.spec.groups)
        return cls(
            perfect_information=perfect,
            hidden_information=profile.zero_sum and not perfect,
            strictly_competitive=profile.zero_sum or (contest and _pays_only_for_winning(profile)),
            python_env=not game.compiled,
            cooperative=not contest and len(game.spec.agents) > 1,
            decided_at_the_end=contest and not profile.dense_rewards,
            steering=real_time and profile.mean_steps > STEERING_STEPS,
            contest_of_control=contest and continuous and profile.mean_steps > FEW_STEPS,
            fixed_length=profile.min_steps == profile.mean_steps,
        )


def _pays_only_for_winning(profile: Profile) -> bool:
    """Return whether the best side of each game gets one prize, and each draw pays all one less."""
    totals = [episode.rewards.sum(axis=0) for episode in profile.episodes if episode.finished]
    returns = side_returns(np.reshape(totals, (-1, sum(map(len, profile.sides)))), profile.sides)
    best, drawn = returns.max(axis=1), np.ptp(returns, axis=1) == 0
    losses = returns[returns < best[:, None]]
    # Sides that tie for the lead may share the prize.
    alone = (returns == best[:, None]).sum(axis=1) == 1
    return all(len(np.unique(part)) <= 1 for part in (best[alone], best[drawn], losses)) and bool(
        alone.any()
    )
