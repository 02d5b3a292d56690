"""Seats a player that was trained with a custom sensor in a game that was opened without it."""

from dataclasses import replace
from typing import Any

import numpy as np

from gymleague.games.spec import GameSpec
from gymleague.players.contract import Player, Turn


def with_own_sensor(player: Any, spec: GameSpec) -> Any:
    """Return the player, wrapped to apply its own sensor if the game uses another."""
    if not isinstance(player, Player) or len(player.spec.groups) != len(spec.groups):
        return player
    pairs = list(zip(player.spec.groups, spec.groups, strict=True))
    if not any(own.custom_sensor and not game.custom_sensor for own, game in pairs):
        return player
    groups = tuple(replace(own, sensor=game.sensor) for own, game in pairs)
    return _OwnSensor(replace(player.spec, groups=groups), player)


class _OwnSensor(Player):
    def __init__(self, spec: GameSpec, player: Player) -> None:
        super().__init__(spec)
        self._player = player
        self.remembers, self.deterministic = player.remembers, player.deterministic

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._player.begin(slots, rng)

    def choose(self, turn: Turn) -> np.ndarray:
        encode = self._player.spec.encode
        rows = [encode(seat, *turn.view(row))[0] for row, seat in enumerate(turn.seats.tolist())]
        return self._player.choose(replace(turn, observations=np.array(rows)))
