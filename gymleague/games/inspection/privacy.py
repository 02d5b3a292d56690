"""Tells from random play whether seats that take turns hide anything from each other."""

import numpy as np

from gymleague.games.contract import GameBatch
from gymleague.games.inspection.survey import games_differ, random_actions
from gymleague.games.inspection.time_limit import TimeLimit

FEWEST_TURNS, MOST_TURNS = 100, 2_000
MOST_FEATURES, MOST_TESTED = 8_192, 512
TRIED_MOVES = 6
MOST_CODES = 32
FEWEST_SIGHTINGS = 20
MARGIN = 0.3
"""A value is private if its correlation with its own past leads any with the rival's by so much."""


def conceals_moves(games: GameBatch, limit: TimeLimit) -> bool:
    """Return whether the next seat often cannot tell which of the first few moves was made.

    Simultaneous moves that are written as turns are such. Equal games branch at each move in turn.
    """
    rng, everyone, concealed = np.random.default_rng(2), np.arange(games.size), 0
    for branch in range(TRIED_MOVES):
        if limit.is_up():
            break
        games.reset(everyone, np.full(games.size, rng.integers(2**31)))
        for step in range(branch + 1):
            draws = (everyone + rng.random()) / games.size if step == branch else rng.random(1)
            mover, table = games.acting.copy(), np.broadcast_to(draws[:, None], games.acting.shape)
            games.step(actions := random_actions(games, table))
        varied, waiting = len(np.unique(actions[mover], axis=0)) > 1, games.acting & ~mover
        concealed += bool(varied and waiting.any() and not games_differ(games))
    return concealed >= TRIED_MOVES // 2


def sees_private_values(
    observations: np.ndarray, games: np.ndarray, seats: np.ndarray
) -> bool | None:
    """Return whether any observed value is private, or None if play was too short to tell.

    Where nothing is hidden, the observation of the seat that has just moved is newer than a seat's
    own previous one, so it predicts that seat's next observation at least as well. A hand of cards
    is predicted far better by the seat's own previous observation.

    Each of the `observations` ([N, D]), in the order of play, has its game ([N]) and seat ([N]).
    """
    triples = []  # The rows of a seat's previous decision, the rival's latest, and its own.
    latest: dict[int, int] = {}
    own: dict[tuple[int, int], int] = {}
    for row, (game, seat) in enumerate(zip(games.tolist(), seats.tolist(), strict=True)):
        if (game, seat) in own and latest[game] != own[game, seat]:
            triples.append((own[game, seat], latest[game], row))
        latest[game] = own[game, seat] = row
    if len(triples) < FEWEST_TURNS:
        return None
    features, rows = _features(observations), np.array(triples[:MOST_TURNS])
    # Seats may see the board from their own side, so each pair of them is compared apart.
    pairs = seats[rows[:, 1]] * (seats.max() + 1) + seats[rows[:, 2]]
    for pair in np.unique(pairs):
        earlier, rival, now = (features[column] for column in rows[pairs == pair].T)
        common = np.minimum(
            (now != now.min(axis=0)).sum(axis=0), (now != now.max(axis=0)).sum(axis=0)
        )
        tested = np.flatnonzero(common >= FEWEST_SIGHTINGS)
        tested = tested[:: len(tested) // MOST_TESTED + 1]
        kept = _standardised(now[:, tested])
        lasting = (kept * _standardised(earlier[:, tested])).sum(axis=0)
        shared = np.abs(kept.T @ _standardised(rival)).max(axis=1, initial=0)
        if (lasting > shared + MARGIN).any():
            return True
    return False


def _features(observations: np.ndarray) -> np.ndarray:
    """Return the values that vary, and a flag for each of a few codes, which seats may swap."""
    varying = observations[:, (observations != observations[0]).any(axis=0)].astype(np.float32)
    codes = np.unique(varying[:: max(len(varying) // 256, 1)])
    if not 2 < len(codes) <= MOST_CODES or varying.shape[1] * len(codes) > MOST_FEATURES:
        return varying
    return np.float32(varying[:, :, None] == codes).reshape(len(varying), -1)


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
