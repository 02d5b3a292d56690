"""Any game in words, from what it declares and else from its spaces."""

import warnings
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from gymleague.games.contract import Game, GameBatch
from gymleague.games.inspection.survey import random_actions
from gymleague.games.words.names import ActionNames

SAMPLED_NAMES, SAMPLED_STEPS = 10_000, 2_000
"""Random play that looks for the names of actions stops at either."""


class Words:
    """An action is given as `Actions` holds it. `index` says which game of `games` is meant."""

    def __init__(self, game: Game) -> None:
        self._game, self._declared = game, game.declared
        self.names, faults = checked_names(game)
        """For each seat."""
        for fault in faults:
            warnings.warn(f"{game.spec.name}: {fault}", stacklevel=1)

    def action(self, seat: int, action: Any, games: GameBatch | None = None, index: int = 0) -> str:
        """With `games`, the name of a legal action there and now; else its name in any position."""
        actions = self._game.spec.groups[self._game.spec.group_of[seat]].actions
        decoded, name = actions.decode(action), None
        if to_string := self._declared.action_to_string:
            if games and (live := games.live(index)) is not None:
                name = to_string(live, seat, decoded)
            elif actions.count and not self.names[seat].named:
                name = self._steady_names.get((seat, int(action)))
        return str(name) if name else self.names[seat].of(decoded)

    def seen(self, seat: int, games: GameBatch, index: int = 0) -> str | None:
        """What a seat sees, if the game can say."""
        to_string, live = self._declared.observation_string, games.live(index)
        said = to_string(live, seat) if to_string and live is not None else None
        return None if said is None else str(said)

    @cached_property
    def _steady_names(self) -> dict[tuple[int, int], str]:
        """For each seat and action, the name that it had wherever random play found it legal."""
        found: dict[tuple[int, int], set[str]] = defaultdict(set)
        spec, rng, asked = self._game.spec, np.random.default_rng(0), 0
        with self._game.open(1) as games:
            for step in range(SAMPLED_STEPS):
                if not games.acting.any():
                    games.reset(np.array([0]), np.array([step]))
                if games.live(0) is None or asked >= SAMPLED_NAMES:
                    break
                for seat in np.flatnonzero(games.acting[0]).tolist():
                    if spec.groups[group := spec.group_of[seat]].actions.count:
                        for action in np.flatnonzero(games.masks[group][0, seat]).tolist():
                            found[seat, action].add(self.action(seat, action, games))
                            asked += 1
                games.step(random_actions(games, rng.random(games.acting.shape)))
        return {key: names.pop() for key, names in found.items() if len(names) == 1}


def checked_names(game: Game) -> tuple[list[ActionNames], list[str]]:
    """Each seat's names, and the faults of those that do not fit and are left out."""
    spec, names = game.spec, []
    faults: dict[str, None] = {}
    for seat, given in enumerate(game.declared.action_names or [None] * len(spec.agents)):
        space = spec.groups[spec.group_of[seat]].action_space
        try:
            names.append(ActionNames(space, given))
        except ValueError as error:
            names.append(ActionNames(space))
            fix = "give one for each action, or for each element of an action that has several"
            faults[f"its action names have {error}, so numbers are shown; {fix}"] = None
    return names, list(faults)
