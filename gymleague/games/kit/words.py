"""Reads the declarations of compiled rules: the names of actions, and observations as text."""

from functools import lru_cache, partial

import numpy as np

from gymleague.games.kit.basics import Board
from gymleague.games.kit.definition import RulesDefinition
from gymleague.games.words.declarations import Declarations


def declared_by_rules(rules: RulesDefinition) -> Declarations:
    """Return the rules' declarations. Unnamed actions are named by their cell or column."""
    names, board = rules.action_names, rules.board
    return Declarations(
        # False is also the default of `Rules`, so it declares nothing.
        perfect_information=rules.perfect_information or None,
        action_names=[names] * len(rules.agents) if names else None,
        action_to_string=partial(_place, board) if board and not names else None,
        observation_string=rules.observation_string,
    )


def cell_actions(board: Board, state: np.ndarray) -> np.ndarray:
    """Return the action that a click on each cell means: [rows, columns] int."""
    shape = board.rows, board.columns
    return np.reshape([board.action(state, *cell) for cell in np.ndindex(shape)], shape)


def _place(board: Board, state: np.ndarray, seat: int, action: int) -> str | None:
    rows, columns = np.nonzero(_cached_cells(board, state.tobytes()) == action)
    if len(rows) == 1:
        return f"{column_letters(columns[0])}{rows[0] + 1}"
    return column_letters(columns[0]) if len(set(columns)) == 1 else None


@lru_cache(maxsize=1)  # All the actions of one position are named in a row.
def _cached_cells(board: Board, state: bytes) -> np.ndarray:
    return cell_actions(board, np.frombuffer(state, np.int64).copy())


def column_letters(column: int) -> str:
    """Return a column's letters: a to z, then aa, as in a spreadsheet."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("a") + column % 26)
