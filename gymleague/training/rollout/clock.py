"""Finds whether a game's observations show the step count, which makes a time limit a true end."""

import numpy as np

from gymleague.games.inspection.profile import Profile
from gymleague.games.spec import GameSpec


def shows_the_step(profile: Profile, spec: GameSpec) -> bool:
    """Return whether, in random play, each step had an observed value or a whole observation of its
    own, which was the same in every game.

    No move is ever made from the last observation of such a game, so nothing would correct its
    value, and bootstrapping from it inflates all the others (Pardo et al. 2018).
    """
    if len(profile.episodes) < 2:
        return False
    for group, rows in zip(spec.groups, profile.observations, strict=True):
        steps = [episode.acting[:, group.seats].nonzero()[0] for episode in profile.episodes]
        expected = _counts(np.concatenate(steps))
        distinct = 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0)
        whole = np.unique([row.tobytes() for row in rows], return_inverse=True)[1]
        candidates = [*rows.T[distinct == len(expected)], whole]
        if len(expected) < 2 or not any(_counts(values) == expected for values in candidates):
            return False
    return True


def _counts(values: np.ndarray) -> list[int]:
    return sorted(np.unique(values, return_counts=True)[1].tolist())
