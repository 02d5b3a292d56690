"""Finds a game's board: as the game declares it, and otherwise from random play."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError, unknown
from gymleague.games.board.action_sites import Fit, count_changes, fit_sites
from gymleague.games.board.changes import in_movers_frame, seat_views
from gymleague.games.board.declaration import DeclaredBoard
from gymleague.games.board.geometry import Grid
from gymleague.games.board.layout import BoardLayout, observation_order
from gymleague.games.board.planes import Candidate, Planes, candidates, planes_of
from gymleague.games.board.random_games import Round, Step, joined, play_rounds
from gymleague.games.board.symmetries import FEWEST_GAMES, action_order, mirrored_play
from gymleague.games.contract import Game, GameBatch
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.survey import BATCH
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.inspection.traits import Traits
from gymleague.games.spec import SeatGroup
from gymleague.observation.sensors import leaves_of

MAX_SECONDS = 30.0
LEAST_SHARE = 0.5
"""The share of moves that must change an array, or their own cells, for it to be the board."""


class _Reading(NamedTuple):
    """What random play shows of one candidate board."""

    planes: Planes
    before: np.ndarray  # [N, cells, C] bool
    after: np.ndarray  # the same, as the mover would see it
    fits: list[Fit]  # by seat
    merit: tuple[float, ...]
    """Orders the readings. Its first entry says whether this is a board at all."""


def find_layout(game: Game, profile: Profile, seconds: float = MAX_SECONDS) -> BoardLayout | None:
    """Return the board of a game that hides nothing or declares one; None if we can read none.

    The result is the same every time, unless the game is so slow that its `seconds` end play.
    """
    spec, declared = game.spec, DeclaredBoard.parse(game.declared.board)
    in_turn = profile.turn_based or len(spec.agents) == 1
    wanted = Traits.of(game, profile).perfect_information or (game.declared.board and in_turn)
    if not wanted or len(spec.groups) > 1 or not spec.numbered:
        return None
    group = spec.groups[0]
    shapes = [tuple(leaf.shape) for _, leaf in leaves_of(group.sensor)]
    if game.declared.observation_shapes and not group.custom_sensor:
        shapes = list(game.declared.observation_shapes)
    # Only a formula of the actions shows that a flat run is a board, which takes one per cell.
    boards = [
        board
        for board in candidates(shapes, declared.size)
        if board.shaped or board.places[..., 0].size <= group.actions.count
    ]
    if not boards:
        if declared.size:
            raise InputError(
                f"{spec.name} declares a board of {tuple(declared.size)}, which no part of its "
                "observation holds; declare the rows and columns that it has, each from 3 to 19"
            )
        return None
    limit = TimeLimit(math.inf if game.compiled else seconds, f"Reading the board of {spec.name}")
    with game.open(BATCH) as games:
        rounds = play_rounds(games, limit)
        moves = joined(rounds)
        read = partial(_read, group=group, seats=len(spec.agents))
        # A flat run folds in dozens of ways, and a few moves are enough to rule most of them out.
        few = Step._make(column[:: max(len(column) // 301, 1) | 1] for column in moves)
        likely = (b for b in boards if b.shaped or ((trial := read(b, few)) and trial.merit[0]))
        readings = (read(board, moves) for board in likely)
        best = max(filter(None, readings), key=lambda reading: reading.merit, default=None)
        if best is None or not (best.merit[0] or game.declared.board):
            return None
        grid = Grid(*best.planes.places.shape[:2])
        sites = _merged(np.array([fit.sites for fit in best.fits]), grid)
        if declared.action_cells:
            sites[:] = declared.sites(grid, group.actions.count)
        names = _symmetries(games, rounds, best.planes.places, sites[0], declared, limit)
    orders = [action_order(grid, sites[0], grid.orders()[name]) for name in names]
    views = seat_views(grid, best.before, best.after, moves.seats, len(spec.agents))
    stacked = np.array(orders, np.int64).reshape(len(names), group.actions.count)
    return BoardLayout(*best.planes, sites, *views, names, stacked)


def _read(board: Candidate, moves: Step, group: SeatGroup, seats: int) -> _Reading | None:
    grid = Grid(*board.places.shape[:2])
    planes = planes_of(board.places, moves.observations, _bounds(group))
    if not len(planes.sources):
        return None
    before, after = planes.read(moves.observations), planes.read(moves.next_observations)
    after = in_movers_frame(grid, before, after, moves.seats * seats + moves.next_seats)
    fits, count = [], group.actions.count
    for seat in range(seats):
        own = moves.seats == seat if seat in moves.seats else slice(None)
        changes = count_changes(grid, before[own], after[own], moves.actions[own], count)
        fits.append(fit_sites(grid, changes, lines=board.shaped))
    by_formula = all(fit.by_formula for fit in fits)
    # Any run of values can be folded into a grid; only a formula shows that it is one.
    share = min(fit.share for fit in fits) * (by_formula or board.shaped)
    if not (explains := share >= LEAST_SHARE):  # Actions may name pieces or directions instead.
        fits = [fit._replace(sites=np.full_like(fit.sites, grid.nowhere)) for fit in fits]
    changing = board.shaped and (before != after).any(axis=(1, 2)).mean() >= LEAST_SHARE
    merit = explains or changing, explains, by_formula, grid.rows == grid.columns, grid.cells, share
    return _Reading(planes, before, after, fits, merit)


def _bounds(group: SeatGroup) -> np.ndarray:
    """Return the least and the greatest of each observed value, as far as known: [2, D] float64."""
    space = group.observation_space
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    if not group.custom_sensor and all(
        isinstance(part, spaces.Box | spaces.Discrete) for part in parts
    ):
        flat = spaces.flatten_space(space)
        assert isinstance(flat, spaces.Box)
        return np.array([flat.low, flat.high], np.float64)
    return np.repeat([[-np.inf], [np.inf]], group.width, axis=1)


def _merged(sites: np.ndarray, grid: Grid) -> np.ndarray:
    """Fill the gaps in each seat's `sites` ([P, A, 2]) from the others', if they never disagree."""
    known = (sites[..., 0] < grid.nowhere).astype(int) + (sites[..., 0] != sites[..., 1])
    best = np.take_along_axis(sites, known.argmax(axis=0)[None, :, None], axis=0)
    agrees = (
        (sites == best).all(axis=2) | (known == 0) | ((known == 1) & (sites == best).any(axis=2))
    )
    return np.broadcast_to(best, sites.shape).copy() if agrees.all() else sites


def _symmetries(
    games: GameBatch,
    rounds: list[Round],
    places: np.ndarray,
    sites: np.ndarray,
    declared: DeclaredBoard,
    limit: TimeLimit,
) -> list[str]:
    """Return the declared symmetries, unless play refutes one; or else those that play confirms."""
    grid, name = Grid(*places.shape[:2]), games.spec.name
    orders, width = grid.orders(), games.spec.groups[0].width
    ended = sum(int(step.ended.sum()) for played in rounds for step in played.steps)
    found: list[str] = []
    for transform in list(orders)[1:] if declared.symmetries is None else declared.symmetries:
        if transform not in orders:
            raise unknown(f"symmetry of the board of {name}", str(transform), orders)
        if transform in found:
            continue
        values = observation_order(places, orders[transform], width)
        checks = mirrored_play(games, rounds, values, action_order(grid, sites, orders[transform]))
        if declared.symmetries is None:
            holds = ended >= FEWEST_GAMES and all(alike and not limit.is_up() for alike in checks)
        # A game whose first position is not symmetric has no mirrored games to compare with.
        elif not (holds := not next(checks) or all(checks)):
            raise InputError(
                f"{name} declares the symmetry {transform!r}, but its games go another way when "
                'they are mirrored so; take it out of metadata["board"]'
            )
        found = grid.closure([*found, transform]) if holds else found
    return found
