"""Finds non-transitive cycles among players, which no single rating can describe."""

from statistics import NormalDist

import numpy as np


def find_cycle(
    players: int, a: np.ndarray, b: np.ndarray, wins: np.ndarray, losses: np.ndarray
) -> list[int]:
    """Return players of whom each clearly beats the next and the last the first, or [].

    The arrays ([K]) hold each pair once. A lead is clear if it passes a sign test corrected for
    the number of pairs, so luck alone shows a cycle in under 5% of tournaments.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components, shortest_path

    needed = NormalDist().inv_cdf(1 - 0.05 / max(len(a), 1))
    clear = np.abs(wins - losses) > needed * np.sqrt(wins + losses)
    winners, losers = np.where(wins > losses, [a, b], [b, a])[:, clear].astype(np.int32)
    beats = coo_array((np.ones(len(winners)), (winners, losers)), shape=(players, players)).tocsr()
    _, component = connected_components(beats, connection="strong")
    inside = component[winners] == component[losers]
    if not inside.any():
        return []
    first = winners[inside][0]
    distance, previous = shortest_path(beats, indices=first, return_predecessors=True)
    cycle = [min(winners[losers == first], key=lambda player: distance[player])]
    while cycle[-1] != first:
        cycle.append(previous[cycle[-1]])
    return [int(player) for player in reversed(cycle)]
