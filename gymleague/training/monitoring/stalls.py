"""Tells from its training games whether a run at a game with one side has stopped learning."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gymleague.games.inspection.profile import Profile
from gymleague.rating.returns import margin_of_difference
from gymleague.training.monitoring.status import Stall

LEAST_GAMES, LEAST_MOVES, LEAST_EPOCHS = 100, 4_000, 6
"""What a run must have behind it before a lack of progress says anything. Only epochs in which
games ended count, and those are few where all the games of a batch end on the same step."""
LEAST_RISE = 0.05
"""The rise, as a share of the lead over random play, that still counts as progress."""
WIDEST_MARGIN = 0.25
"""The margin of error, as a share of that lead, within which a rise must be known for a plateau."""
SMALL_LEAD, LEAST_SPREAD = 0.5, 0.2
"""A run at chance surely leads by less than half a standard deviation of random play's returns.
Those may all be equal, so the deviation counts as at least a fifth of their mean."""


def can_tell(lines: Sequence[Mapping[str, Any]]) -> bool:
    """Return whether the run that logged these epochs has played enough to show a stall."""
    if sum(line["mean_return"] is not None for line in lines) < LEAST_EPOCHS:
        return False
    return lines[-1]["games"] >= LEAST_GAMES and lines[-1]["moves"] >= LEAST_MOVES


def stall_of(lines: Sequence[Mapping[str, Any]], profile: Profile) -> Stall | None:
    """Return how the run that logged these epochs has stalled, or None if it is still learning.

    The last third of the epochs is compared with the third before it, and with random play.
    """
    returns = np.array([line["mean_return"] for line in lines if line["mean_return"] is not None])
    random = np.array([one.rewards.sum(axis=0).mean() for one in profile.episodes if one.finished])
    if not can_tell(lines) or len(random) < 2:
        return None
    _, earlier, recent = np.array_split(returns, 3)
    lead, rise = recent.mean() - random.mean(), recent.mean() - earlier.mean()
    rise_margin = margin_of_difference(recent, earlier)
    if rise > max(rise_margin, LEAST_RISE * lead):
        return None
    # Returns that are too noisy to show progress are no evidence of a stall.
    if lead > (margin := margin_of_difference(recent, random)):
        return "plateau" if rise_margin < WIDEST_MARGIN * lead else None
    unit = max(random.std(), LEAST_SPREAD * abs(random.mean()))
    return "chance" if lead + margin <= SMALL_LEAD * unit else None
