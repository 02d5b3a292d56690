"""Makes frozen opponents hold back in some training games of continuous control.

Self-play soon narrows to one line, often with every action at its bound, and noise at each step
averages out along that line. A rival that is gentler for many steps leads to the states off it.
"""

import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.games.actions.sampling import uniform

_COUNTERS = 2**40 + np.arange(3)  # Beyond those from which a game's opening is drawn.


class Restraint:
    """In `share` of its games, scales a frozen player's continuous values towards the middle of
    their range, by a random factor and for up to `longest` steps. The game's seed fixes both.

    The ids from `learners` on are frozen.
    """

    def __init__(self, loop: PlayLoop, share: float, longest: float, learners: int) -> None:
        self._loop, self._share, self._longest, self._learners = loop, share, longest, learners

    def apply(self) -> None:
        """Change the actions that the loop has decided on."""
        loop = self._loop
        chosen, factor, span = self._draws()
        held = (chosen & (loop.steps < span))[:, None] & (loop.seating >= self._learners)
        for group in loop.games.spec.groups:
            actions, seats = group.actions, np.array(group.seats)
            games, places = (held & loop.games.acting)[:, seats].nonzero()
            if len(games) and len(actions.low):
                cells = games, seats[places], slice(len(actions.choices), *actions.shape)
                values, centre = loop.actions[cells], actions.extent()[0]
                offsets = values.clip(actions.low, actions.high) - centre
                loop.actions[cells] = centre + factor[games, None] * offsets

    def at_full_strength(self, games: np.ndarray) -> np.ndarray:
        """Return those of `games` ([N] int64) in which nobody held back."""
        frozen = (self._loop.seating[games] >= self._learners).any(axis=1)
        return games[~(frozen & self._draws()[0][games])]

    def _draws(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return whether each game is restrained, by what factor, and for how long: each [B]."""
        chance, factor, span = uniform(self._loop.seeds, _COUNTERS[:, None])
        return chance < self._share, factor, span * self._longest
