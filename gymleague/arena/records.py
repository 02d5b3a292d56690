"""The compact record from which a finished game can be replayed."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from gymleague.arena.schedule import Outcome, Schedule
from gymleague.games.spec import GameSpec


class Forfeit(NamedTuple):
    """A seat that forfeited its game, with the reason and detail of its `Fault`."""

    seat: int
    reason: str
    detail: str


class GameRecord(NamedTuple):
    """One finished game. The rules say which seat made each move, so that is not stored."""

    seed: int
    players: list[int]
    """The id of the player in each seat."""
    returns: list[float]
    """The return of each seat, up to the forfeit if there was one."""
    actions: list[Any]
    """All actions, the opening's too, ordered by step and then seat, as `Actions` encodes them."""
    forfeits: list[Forfeit]


def records_of(spec: GameSpec, schedule: Schedule, outcome: Outcome) -> list[GameRecord]:
    """Return a record for each game of a schedule that was `recorded`."""
    forfeits = defaultdict(list)
    for (row, seat), fault in sorted(outcome.faults.items()):
        forfeits[row].append(Forfeit(seat, *fault))
    return list(
        map(
            GameRecord,
            schedule.seeds.tolist(),
            schedule.seating.tolist(),
            [list(map(_rounded, returns)) for returns in outcome.returns.tolist()],
            [_moves(spec, *game) for game in zip(outcome.histories, outcome.acted, strict=True)],
            [forfeits[row] for row in range(len(schedule.seeds))],
        )
    )


def _moves(spec: GameSpec, history: np.ndarray, acted: np.ndarray) -> list[Any]:
    if spec.numbered:
        return history[acted].tolist()
    widths = [math.prod(spec.groups[group].actions.shape) for group in spec.group_of]
    # Going through text keeps the fewest digits that restore a float32 exactly.
    rows = history[acted].astype(str).astype(np.float64).tolist()
    return [row[: widths[seat]] for row, seat in zip(rows, acted.nonzero()[1], strict=True)]


def _rounded(value: float) -> float:
    """Round a return to the seven digits that a float32 reward holds."""
    return int(value) if value.is_integer() else float(f"{value:.7g}")
