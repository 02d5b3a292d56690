"""Reads the pieces on a board, and whose they are, from any seat's observation.

Letters: N moves, P seats, C planes. A board is [N, cells, C] bool.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gymleague.games.board.changes import next_frame
from gymleague.games.board.layout import BoardLayout
from gymleague.games.board.planes import Planes
from gymleague.games.board.random_games import Step
from gymleague.games.contract import GameBatch
from gymleague.games.spec import Encoder
from gymleague.games.words.declarations import NOBODY, Piece

OWN_SHARE = 0.9
"""A plane belongs to a seat whose moves put at least this share of its marks on the board."""


class PieceReader:
    """Turns each seat's observation into the board as the first mover sees it.

    Random `moves` show how the seats' frames differ, and which planes hold pieces. `names` are the
    game's `piece_names`, and `is_open` says whether all seats see the same pieces.
    """

    def __init__(self, layout: BoardLayout, moves: Step, names: Any, is_open: bool) -> None:
        planes = Planes(layout.places, layout.sources, layout.codes, layout.scales, layout.beside)
        before, after = planes.read(moves.observations), planes.read(moves.next_observations)
        seats, (cells, count) = len(layout.action_sites), before.shape[1:]
        self._planes = planes
        self.cells = np.tile(np.arange(cells), (seats, 1))
        """Where each seat observes each cell of the first mover's board: [P, cells] int64."""
        self._orders = np.tile(np.arange(count), (seats, 1))
        known = {int(moves.seats[0])}
        for mover, seat in dict.fromkeys(zip(moves.seats, moves.next_seats, strict=True)):
            if mover in known and seat not in known:
                rows = (moves.seats == mover) & (moves.next_seats == seat)
                order, later = next_frame(layout.grid, before[rows], after[rows])
                self.cells[seat] = order[self.cells[mover]]
                self._orders[seat] = _completed(later)[self._orders[mover]]
                known.add(seat)
        before, after = self._aligned(before, moves.seats), self._aligned(after, moves.next_seats)
        gains = np.array([(after > before)[moves.seats == s].sum((0, 1)) for s in range(seats)])
        owners = np.where(gains.max(0) > OWN_SHARE * gains.sum(0), gains.argmax(0), NOBODY)
        owned = (owners != NOBODY) & (seats > 1)
        lasting = (before & after).sum((0, 1)) >= before.sum((0, 1)) / 2  # Unlike legal moves.
        absent = (layout.codes == 0) & (len(set(layout.sources)) > 1)
        kept = _piece_planes(before, owned, np.flatnonzero(~absent).tolist())
        kept = [p for p in kept if owned[p] or lasting[p] or not is_open]
        self._pieces: dict[int, Piece] = {}
        for plane in kept:
            alike, code = [p for p in kept if owners[p] == owners[plane]], layout.codes[plane]
            coded = not np.isnan(code)
            label = (
                f"{abs(code) if owned[plane] else code:g}" if coded else str(alike.index(plane) + 1)
            )
            given = names if isinstance(names, Mapping) else dict(enumerate(names or ()))
            name = given.get(code if coded else layout.sources[plane], label * (len(alike) > 1))
            self._pieces[plane] = Piece(int(owners[plane]), str(name))

    def read(self, games: GameBatch, seat: int) -> list[Piece | None]:
        """Return the piece on each cell of the first game, from a seat's latest observation."""
        row, mask = games.observations[0][:1, 0].copy(), games.masks[0][:1, 0].copy()
        if (view := games.view(0, seat))[0] is None:
            return [None] * self.cells.shape[1]
        Encoder(games.spec.groups[0], row, mask).write(0, *view)
        board = self._aligned(self._planes.read(row), np.array([seat]))[0]
        return [next((p for k, p in self._pieces.items() if marks[k]), None) for marks in board]

    def _aligned(self, boards: np.ndarray, seats: np.ndarray) -> np.ndarray:
        for seat in np.unique(seats):
            own = seats == seat
            boards[own] = boards[own][:, self.cells[seat]][:, :, self._orders[seat]]
        return boards


def _completed(later: np.ndarray) -> np.ndarray:
    """Give each plane with no successor (-1 in `later`, [C] int64) a spare one, its own if free."""
    planes = np.arange(len(later))
    later = np.where((later < 0) & ~np.isin(planes, later), planes, later)
    later[later < 0] = np.setdiff1d(planes, later)[: (later < 0).sum()]
    return later


def _piece_planes(before: np.ndarray, owned: np.ndarray, planes: list[int]) -> list[int]:
    """Return those `planes` that hold neither the empty cells nor earlier positions."""
    marks, kept, covered = before.sum((0, 1)), [], np.zeros(before.shape[:2], bool)
    for plane in (plane for plane in planes if marks[plane] < covered.size):
        if (before[:, :, plane] & covered).sum() <= marks[plane] / 10:
            kept.append(plane)
            covered |= before[:, :, plane]
    if covered.mean() > OWN_SHARE and (neutral := [p for p in kept if not owned[p]]):
        kept.remove(max(neutral, key=lambda plane: marks[plane]))
    return kept
