"""A league's frozen players, read from disk as they are needed."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

import torch

from gymleague.dqn.networks import ModuleFactory, QNetwork
from gymleague.games.spec import GameSpec
from gymleague.league.manager import LeagueManager
from gymleague.players.contract import Player
from gymleague.players.lookup import snapshot_path
from gymleague.players.network import NetworkPlayer
from gymleague.players.saved import load_networks

CACHE_BYTES = 96 * 2**20

Guests = Mapping[str, Callable[[], Player]]
"""For each player from outside, by name, a way to load it."""


class Pool:
    """Keeps the snapshots that were used last in memory, so a league of any size fits."""

    def __init__(
        self,
        run: Path,
        spec: GameSpec,
        league: LeagueManager,
        guests: Guests,
        module: ModuleFactory | None,
        sample: list[QNetwork],
    ) -> None:
        self._run, self._spec, self._league = run, spec, league
        self._guests, self._module = guests, module
        weights = [tensor for network in sample for tensor in network.parameters()]
        self._device: torch.device = weights[0].device
        room = CACHE_BYTES // sum(tensor.nbytes for tensor in weights)
        self.networks = lru_cache(min(max(room, 8), 512))(self._read)

    def players(self, bf16: bool) -> Callable[[int], Player]:
        """Players by id for one play loop. They remember its slots, so each loop needs its own."""
        guests: dict[str, Player] = {}

        def find(member_id: int) -> Player:
            member = self._league.members[member_id]
            if member.kind == "snapshot":
                return NetworkPlayer(self._spec, self.networks(member.name), bf16)
            if member.name not in guests:
                guests[member.name] = self._guests[member.name]()
            return guests[member.name]

        return find

    def _read(self, name: str) -> list[QNetwork]:
        networks = load_networks(snapshot_path(self._run, name), self._spec, self._module)
        return [network.to(self._device) for network in networks]
