"""A finished game in the least that it takes to play it again."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from gymleague.arena.schedule import Outcome, Schedule
from gymleague.games.spec import GameSpec


class Forfeit(NamedTuple):
    """A seat that gave up its game, and the `Fault` for which it did."""

    seat: int
    reason: str
    detail: str


class GameRecord(NamedTuple):
    """One game. Which seat made each move follows from the rules, so it is not kept."""

    seed: int
    players: list[int]
    """By seat."""
    returns: list[float]
    """By seat, and up to the forfeit if there was one."""
    actions: list[Any]
    """By step and then by seat, the opening's too. Each is a number or a row, as `Actions` says."""
    forfeits: list[Forfeit]


def records_of(spec: GameSpec, schedule: Schedule, outcome: Outcome) -> list[GameRecord]:
    """The games of a schedule that was `recorded`."""
    forfeits = defaultdict(list)
    for (row, seat), fault in sorted(outcome.faults.items()):
        forfeits[row].append(Forfeit(seat, *fault))
    return list(
        map(
            GameRecord,
            schedule.seeds.tolist(),
            schedule.seating.tolist(),
            [list(map(_short, returns)) for returns in outcome.returns.tolist()],
            [_moves(spec, *game) for game in zip(outcome.histories, outcome.acted, strict=True)],
            [forfeits[row] for row in range(len(schedule.seeds))],
        )
    )


def _moves(spec: GameSpec, history: np.ndarray, acted: np.ndarray) -> list[Any]:
    if spec.numbered:
        return history[acted].tolist()
    widths = [math.prod(spec.groups[group].actions.shape) for group in spec.group_of]
    # By way of text, a float32 keeps just the digits that bring it back exactly.
    rows = history[acted].astype(str).astype(np.float64).tolist()
    return [row[: widths[seat]] for row, seat in zip(rows, acted.nonzero()[1], strict=True)]


def _short(paid: float) -> float:
    """Rewards are float32, so that further digits are noise."""
    return int(paid) if paid.is_integer() else float(f"{paid:.7g}")
