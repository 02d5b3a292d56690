"""A game's board as a person sees it: its pieces, the cells of its moves, and its coordinates."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from gymleague.games.board.api import find_layout
from gymleague.games.board.geometry import Grid
from gymleague.games.board.layout import BoardLayout
from gymleague.games.board.pieces import PieceReader
from gymleague.games.board.random_games import joined, play_rounds
from gymleague.games.contract import Game, GameBatch
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.survey import BATCH
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.inspection.traits import Traits
from gymleague.games.kit import EMPTY, Board
from gymleague.games.kit.words import cell_actions, column_letters
from gymleague.games.plain.codec import Codec
from gymleague.games.words.api import Words, random_positions
from gymleague.games.words.declarations import NOBODY, Piece

SAMPLED_POSITIONS, SAMPLED_NAMES = 150, 3_000
_TOKEN = re.compile(r"[A-Za-z]|\d+")

Cells = tuple[int | None, list[int]]
"""The cell that a move leaves, if any, and the cells that stand for where it goes."""


@dataclass
class Diagram:
    """How to draw the first game of a batch. Cells are numbered as in `grid`."""

    grid: Grid
    pieces: Callable[[GameBatch, int], list[Piece | None]]
    """`pieces(games, seat)` returns each cell's piece. The seat must be acting, or have ended."""
    cells: Callable[[GameBatch, int, int], Cells]
    """`cells(games, seat, action)` returns the cells of a legal action."""
    observed: bool = False
    """Whether the pieces come from the seat's observation alone, and so reveal no secret."""
    whole: bool = True
    """Whether the board shows all that a player needs, with no dice or counts beside it."""
    hexagonal: bool = False
    shown: np.ndarray = field(init=False)  # [rows, columns] int64, the cell drawn at each place
    rows: list[str] = field(init=False)
    columns: list[str] = field(init=False)
    squares: dict[str, int] = field(default_factory=dict)
    """The cell of each name such as "c3", if the moves' cells are guessed and they use these."""

    def named_in(self, label: str) -> int | None:
        """Return the last of the `squares` that a move's name holds, if any."""
        return self.squares.get(["", *re.findall(r"[A-Za-z]\d+", label)][-1])

    def name(self, cell: int) -> str:
        """Return a cell's coordinates, as in "c3"."""
        (row,), (column,) = np.nonzero(self.shown == cell)
        return self.columns[column] + self.rows[row]


def find_diagram(game: Game, profile: Profile, words: Words, seconds: float) -> Diagram | None:
    """Return how to draw a game's board, or None if it has none that we can read."""
    declared, limit = game.declared, TimeLimit(seconds, f"Reading the pieces of {game.spec.name}")
    if game.compiled and game.rules and game.rules.board:
        diagram = _compiled(game.rules.board)
    elif (codec := game.plain) and codec.size[0]:
        diagram = _plain(codec)
        placed = any(map(codec.cells, range(codec.actions)))
        if not placed and (layout := find_layout(game, profile, seconds)):
            diagram.cells = _cells_by(layout, np.arange(layout.grid.cells)[None])
    elif board := declared.drawn_board:
        diagram = Diagram(
            Grid(*board.size),
            lambda games, _: board.pieces(games.live(0)),
            lambda games, seat, action: board.cells(games.live(0), seat, action),
        )
    elif layout := find_layout(game, profile, seconds):
        diagram = _observed(game, layout, Traits.of(game, profile).perfect_information, limit)
        diagram.whole = not (profile.chance and len(layout.beside))
    else:
        return None
    return diagram if _orient(diagram, game, words, limit) else None


def _compiled(board: Board) -> Diagram:
    def pieces(games: GameBatch, seat: int) -> list[Piece | None]:
        owners = np.ravel(board.owners(games.live(0))).tolist()
        return [None if owner == EMPTY else Piece(owner) for owner in owners]

    @lru_cache(maxsize=1)  # All the moves of one position are asked for in a row.
    def actions(state: bytes) -> np.ndarray:
        return cell_actions(board, np.frombuffer(state, np.int64).copy())

    def cells(games: GameBatch, seat: int, action: int) -> Cells:
        return None, np.flatnonzero(actions(games.live(0).tobytes()) == action).tolist()

    return Diagram(Grid(board.rows, board.columns), pieces, cells, hexagonal=board.cell == "hex")


def _plain(codec: Codec) -> Diagram:
    def piece(given: Any) -> Piece:
        owner = codec.owners[codec.plane(given)]
        return Piece(NOBODY if owner is None else owner, codec.label(given))

    def pieces(games: GameBatch, seat: int) -> list[Piece | None]:
        rows = codec.rows(games.live(0).position.state)
        return [None if given is None else piece(given) for row in rows for given in row]

    def cells(games: GameBatch, seat: int, action: int) -> Cells:
        path = [row * codec.size[1] + column for row, column in codec.cells(action)]
        return (path[0] if len(path) > 1 else None), path[1:2] or path

    return Diagram(Grid(*codec.size), pieces, cells, whole=not codec.data["values"])


def _observed(game: Game, layout: BoardLayout, is_open: bool, limit: TimeLimit) -> Diagram:
    with game.open(BATCH) as games:
        moves = joined(play_rounds(games, limit))
    reader = PieceReader(layout, moves, game.declared.piece_names, is_open)
    return Diagram(layout.grid, reader.read, _cells_by(layout, reader.cells), observed=True)


def _cells_by(layout: BoardLayout, frames: np.ndarray) -> Callable[[GameBatch, int, int], Cells]:
    """Return `Diagram.cells`, given where each seat observes each cell ([P or 1, cells] int64)."""
    members = layout.grid.members()

    def cells(games: GameBatch, seat: int, action: int) -> Cells:
        sites = members[layout.action_sites[seat, action]][:, frames[seat % len(frames)]]
        start, end = (np.flatnonzero(site).tolist() for site in sites)
        return (start[0] if start != end else None), end

    return cells


def _orient(diagram: Diagram, game: Game, words: Words, limit: TimeLimit) -> bool:
    """Take a diagram's coordinates from the names of moves, and turn it the usual way up.

    Return False for a guess that would mislead: one whose moves often start on empty cells.
    """
    named: list[tuple[list[str], list[int]]] = []
    held, strays, text = Counter[int](), 0, ""
    for games in islice(random_positions(game), SAMPLED_POSITIONS):
        if len(named) > SAMPLED_NAMES or (named and limit.is_up(1.5)):
            break
        pieces = diagram.pieces(games, seat := int(games.acting[0].argmax()))
        held.update(at for at, piece in enumerate(pieces) if piece and piece.owner == 0)
        text = text or words.seen(seat, games) or ""
        for action in np.flatnonzero(games.masks[0][0, seat]).tolist():
            tokens = _TOKEN.findall(words.action(seat, action, games)) * words.names_moves(seat)
            start, end = diagram.cells(games, seat, action)
            strays += start is not None and not pieces[start]
            named.append((tokens, end))
    guessed = diagram.observed and not game.declared.board
    if guessed and (strays > len(named) / 10 or not held):
        return False
    # A game that prints each row further to the right has hexagonal cells.
    indents = [len(line) - len(line.lstrip()) for line in text.rstrip().splitlines()]
    steps = np.diff(indents[-diagram.grid.rows :])
    diagram.hexagonal |= guessed and bool((steps == 1).sum() >= max(diagram.grid.rows - 2, 2))
    shown = diagram.grid.numbers()
    rows, columns = (_labels(named, lines) for lines in (shown, shown.T))
    if guessed and not diagram.hexagonal:  # An array's axes may lie any way.
        if rows and rows[0].isalpha():
            shown, rows, columns = shown.T, columns, rows
        if columns and columns[0] > columns[1] and columns[0].isalpha():
            shown, columns = shown[:, ::-1], columns[::-1]
        weights = [sum(held[cell] for cell in line) for line in shown.tolist()]
        upside_down = float(np.arange(len(shown)) @ weights) < 0.4 * (len(shown) - 1) * sum(weights)
        if rows and columns and columns[0].isalpha() and (rows[0] + rows[1]).isdigit():
            upside_down = int(rows[0]) < int(rows[1])
            diagram.squares = {
                columns[x] + rows[y]: int(at) for (y, x), at in np.ndenumerate(shown)
            }
        rows = rows or [str(row + 1) for row in range(len(shown))]
        if upside_down:
            shown, rows = shown[::-1], rows[::-1]
    diagram.shown = shown
    diagram.rows = rows or [str(row + 1) for row in range(len(shown))]
    diagram.columns = columns or list(map(column_letters, range(shown.shape[1])))
    return True


def _labels(named: list[tuple[list[str], list[int]]], lines: np.ndarray) -> list[str] | None:
    """Return the letter or number by which moves name each of the `lines` of cells, if any."""
    line_of = {cell: line for line, cells in enumerate(lines.tolist()) for cell in cells}
    for place in range(1, 5):  # From the end of a name, since its destination comes last.
        votes = [Counter[str]() for _ in lines]
        for tokens, cells in named:
            if len(tokens) >= place and len({line_of[cell] for cell in cells}) == 1:
                votes[line_of[cells[0]]][tokens[-place]] += 1
        best = {line: count.most_common(1)[0] for line, count in enumerate(votes) if count}
        agreed = sum(n for _, n in best.values()) >= 0.8 * sum(count.total() for count in votes)
        if agreed and len(dict(best.values())) == len(best) > 1:
            return _filled({line: label for line, (label, _) in best.items()}, len(lines))
    return None


def _filled(labels: dict[int, str], count: int) -> list[str] | None:
    """Return a label for each line, counting on to those that no move reached, or else None."""
    if len(labels) == count:
        return list(labels.values())
    line, label = min(labels.items())
    for step in (1, -1):
        first, text = (int(label), str) if label.isdigit() else (ord(label), chr)
        counted = [text(first + step * (other - line)) for other in range(count)]
        if all(counted[at] == known for at, known in labels.items()):
            return counted
    return None
