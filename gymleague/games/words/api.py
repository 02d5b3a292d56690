"""Names any game's actions and describes its observations, by its declarations or its spaces."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np

from gymleague.games.contract import Game, GameBatch
from gymleague.games.inspection.survey import random_actions
from gymleague.games.words.names import ActionNames

SAMPLED_NAMES, SAMPLED_STEPS = 10_000, 2_000
"""The most names and the most steps that random play samples to learn the actions' names."""


class Words:
    """Text for one game. Actions are in array form, and `index` picks one game of a batch."""

    def __init__(self, game: Game) -> None:
        self._game, self._declared = game, game.declared
        self.names, faults = checked_names(game)
        """The `ActionNames` of each seat."""
        for fault in faults:
            warnings.warn(f"{game.spec.name}: {fault}", stacklevel=1)

    def action(self, seat: int, action: Any, games: GameBatch | None = None, index: int = 0) -> str:
        """Return an action's name in the present position of `games`, or else its general name."""
        actions = self._game.spec.groups[self._game.spec.group_of[seat]].actions
        decoded, name = actions.decode(action), None
        if to_string := self._declared.action_to_string:
            if games and (live := games.live(index)) is not None:
                name = to_string(live, seat, decoded)
            elif actions.count and not self.names[seat].named:
                name = self._constant_names.get((seat, int(action)))
        return str(name) if name else self.names[seat].of(decoded)

    def names_moves(self, seat: int) -> bool:
        """Return whether the game gives a seat's actions names, and not only numbers."""
        return self.names[seat].named or self._declared.action_to_string is not None

    def seen(self, seat: int, games: GameBatch, index: int = 0) -> str | None:
        """Return a seat's observation as text, or None if the game declares no such text."""
        to_string, live = self._declared.observation_string, games.live(index)
        said = to_string(live, seat) if to_string and live is not None else None
        return None if said is None else str(said)

    @cached_property
    def _constant_names(self) -> dict[tuple[int, int], str]:
        """The name of each (seat, action) that had the same name throughout random play."""
        found: dict[tuple[int, int], set[str]] = defaultdict(set)
        spec, asked = self._game.spec, 0
        for games in islice(random_positions(self._game), SAMPLED_STEPS):
            if games.live(0) is None or asked >= SAMPLED_NAMES:
                break
            for seat in np.flatnonzero(games.acting[0]).tolist():
                if spec.groups[group := spec.group_of[seat]].actions.count:
                    for action in np.flatnonzero(games.masks[group][0, seat]).tolist():
                        found[seat, action].add(self.action(seat, action, games))
                        asked += 1
        return {key: names.pop() for key, names in found.items() if len(names) == 1}


def random_positions(game: Game) -> Iterator[GameBatch]:
    """Yield a batch of one at each position of endless seeded random play."""
    rng = np.random.default_rng(0)
    with game.open(1) as games:
        for step in count():
            if not games.acting.any():
                games.reset(np.array([0]), np.array([step]))
            yield games
            games.step(random_actions(games, rng.random(games.acting.shape)))


def checked_names(game: Game) -> tuple[list[ActionNames], list[str]]:
    """Return each seat's action names, and a fault for declared names that do not fit its space."""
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
