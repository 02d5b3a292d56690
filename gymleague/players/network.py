"""The player that follows trained policies."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.games.spec import GameSpec
from gymleague.players.contract import Player, Turn
from gymleague.players.memory import FrameHistory, with_room


class NetworkPlayer(Player):
    """Plays a policy for each group of seats, and keeps each slot's frames and recurrent state."""

    algorithm: str | None = None
    """The name of the algorithm that trained the player, if it was read from a file."""
    file: Path | None = None
    """The file that the player was read from, which may hold a whole mixture."""

    def __init__(self, spec: GameSpec, policies: Sequence[Policy], seed: int | None = None) -> None:
        super().__init__(spec, seed)
        self.policies = list(policies)
        self.deterministic = all(policy.deterministic for policy in policies)
        self.remembers = any(policy.frames > 1 or policy.memory_size for policy in policies)
        self._histories = {
            index: FrameHistory(policy.frames, policy.narrowed(group.blank))
            for index, (group, policy) in enumerate(zip(spec.groups, policies, strict=True))
            if policy.frames > 1
        }
        self._memories = {  # by group, each [slots, H] float32
            index: np.zeros((0, policy.memory_size), np.float32)
            for index, policy in enumerate(policies)
            if policy.memory_size
        }

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        for history in self._histories.values():
            history.clear(slots)
        for group, table in self._memories.items():
            self._memories[group] = with_room(table, slots)
            self._memories[group][slots] = 0

    def choose(self, turn: Turn) -> np.ndarray:
        return self.decide(turn).actions

    def decide(self, turn: Turn, explore: Mapping[str, Any] | None = None) -> Decision:
        """Return the policy's full decision, and advance the slots' frames and memory."""
        decision = self.policies[turn.group].act(self._inputs(turn, keep=True), turn.rng, explore)
        if decision.memory is not None:
            self._memories[turn.group][turn.slots] = decision.memory
        return decision

    def advice(self, turn: Turn) -> Advice | None:
        return self.policies[turn.group].advice(self._inputs(turn, keep=False))

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        for policy in self.policies:
            checksum = zlib.crc32(f"{weight:.9g}".encode(), checksum)
            for values in policy.parameters():
                checksum = zlib.crc32(values.detach().float().cpu().numpy().tobytes(), checksum)
        return checksum

    def remembered(self) -> dict[str, np.ndarray] | None:
        return {str(group): table for group, table in self._memories.items()} or None

    def recall(self, remembered: Mapping[str, np.ndarray]) -> None:
        for group in self._memories:
            self._memories[group] = np.array(remembered[str(group)], np.float32)

    def _inputs(self, turn: Turn, keep: bool) -> Inputs:
        """Return the policy's inputs for a turn, and store the new frames if `keep`."""
        observations = self.policies[turn.group].narrowed(turn.observations)
        table = self._memories.get(turn.group)
        if history := self._histories.get(turn.group):
            observations = history.stacked(turn.slots, observations, keep)
        memory = np.zeros((len(turn.slots), 0), np.float32) if table is None else table[turn.slots]
        return Inputs(observations, turn.masks, turn.seats, memory)
