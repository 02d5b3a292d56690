"""Lets a player that was trained with `game.action_bins` play the same game without bins."""

from dataclasses import replace
from typing import Any

import numpy as np

from gymleague.games.actions.lookup import actions_for
from gymleague.games.spec import GameSpec
from gymleague.players.contract import Player, Turn


class BinnedPlayer(Player):
    """Converts a player's binned actions to continuous ones, so it can meet unbinned players."""

    def __init__(self, spec: GameSpec, player: Player, seed: int | None = None) -> None:
        super().__init__(spec, seed)
        self._player = player
        self.remembers, self.deterministic = player.remembers, player.deterministic

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._player.begin(slots, rng)

    def choose(self, turn: Turn) -> np.ndarray:
        binned, unbinned = (
            spec.groups[turn.group].actions for spec in (self._player.spec, self.spec)
        )
        masks = np.ones((len(turn.slots), binned.mask_width), np.bool_)
        for row in np.flatnonzero(~turn.masks.all(axis=1)).tolist():
            masks[row] = self._player.spec.encode(int(turn.seats[row]), *turn.view(row))[1]
        chosen = binned.decode_all(self._player.choose(replace(turn, masks=masks)))
        return np.array(list(map(unbinned.encode, chosen)), unbinned.dtype)

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        return self._player.weights_checksum(checksum, weight)

    def remembered(self) -> Any:
        return self._player.remembered()

    def recall(self, remembered: Any) -> None:
        self._player.recall(remembered)


def fitted(player: Player, spec: GameSpec, seed: int | None) -> Player:
    """Return the player adapted to the game `spec`, or raise if their spaces differ."""
    if spec.numbered or not player.spec.action_bins:
        player.spec.require_same_spaces(spec)
        return player
    groups = [replace(g, actions=actions_for(g.action_space)) for g in player.spec.groups]
    replace(player.spec, groups=tuple(groups)).require_same_spaces(spec)
    return BinnedPlayer(spec, player, seed)
