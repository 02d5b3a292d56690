"""Finds whether a board holds only two kinds of stone, however its observations write them."""

from typing import Any

import numpy as np

from gymleague.games.board.layout import BoardLayout


def find_stones(layout: BoardLayout, observations: np.ndarray) -> dict[str, Any] | None:
    """Return where each seat reads its two kinds of stone in `observations` ([N, D]), or None.

    A stone is where the value at `places` ([P, rows, columns, 2] int64) equals the kind's entry in
    `codes` ([P, 2] float32). `beside` is the layout's.
    """
    places, codes = layout.places[:, :, layout.sources], np.nan_to_num(layout.codes, nan=1.0)
    if len(codes) not in (2, 3):
        return None
    values = observations[:, places]
    marks = values == codes
    if not (marks | (values == 0))[..., np.isnan(layout.codes)].all():
        return None
    counts, kinds = marks.sum(axis=3), np.arange(len(codes))
    if counts.max() > 1 or (len(codes) == 3 and counts.min() < 1):
        return None
    if len(codes) == 3:  # One plane marks the empty cells, which abound at the start.
        kinds = np.delete(kinds, marks[0].sum(axis=(0, 1)).argmax())
    views = layout.view_planes[:, kinds]
    unturned = (layout.view_cells == np.arange(layout.grid.cells)).all()
    if not (unturned and (np.sort(views) == kinds).all()):
        views = np.tile(kinds, (len(views), 1))
    by_seat = np.ascontiguousarray(places[:, :, views].transpose(2, 0, 1, 3))
    return {"places": by_seat, "codes": codes[views], "beside": layout.beside}
