"""Turns the outcome of a block's games into rows of results. Letters: N games, S sides."""

import zlib

import numpy as np

from gymleague.arena.schedule import Outcome
from gymleague.arena.tournament.plan import Block
from gymleague.games.teams import Sides, side_returns
from gymleague.rating.results import score_of, table_size


def scored(block: Block, outcome: Outcome, sides: Sides) -> np.ndarray:
    """Return the block's rows, with their returns, scores and forfeits filled in."""
    rows, seating, steps = block.rows.copy(), block.schedule.seating, block.schedule.opening
    rows["play_id"] = [  # Checksums of the moves after the opening, and of their returns.
        zlib.crc32(history[steps:].tobytes() + returns.tobytes())
        for history, returns in zip(outcome.histories, outcome.returns, strict=True)
    ]
    returns = side_returns(outcome.returns, sides)  # [N, S]
    returns[outcome.resigned.any(axis=1)] = np.nan
    if table_size(rows.dtype):
        rows["returns"], rows["forfeits"] = _rounded(returns), side_returns(outcome.resigned, sides)
        return rows
    for letter in "ab":
        seats = seating == rows[letter][:, None]
        rows[f"forfeit_{letter}"] = (outcome.resigned & seats).any(axis=1)
        own = np.ma.array(returns, mask=side_returns(seats, sides) == 0)
        rows[f"return_{letter}"] = _rounded(own.mean(axis=1).filled(np.nan))
    rows["score_a"] = np.nan if len(sides) == 1 else score_of(rows)
    return rows


def _rounded(returns: np.ndarray) -> np.ndarray:
    """Round to float32's seven digits, since further ones would only turn ties into wins."""
    return np.reshape([float(f"{one:.7g}") for one in returns.ravel().tolist()], returns.shape)
