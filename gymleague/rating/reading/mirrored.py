"""Finds the games that a sheet lists twice, once from each player's side."""

from collections.abc import Sequence

import numpy as np

from gymleague.rating.reading.sheets import Sheet


def second_views(
    sheet: Sheet, games: np.ndarray, rows: Sequence[tuple[int, tuple[str, ...]]]
) -> list[int]:
    """Return the indices of the `games` ([M] GAME) that repeat another from the opponent's side.

    `rows` has each game's line number and the cells that tell games apart, such as its date. Rows
    count as repeats only if all are paired, among the players whose side the sheet gives at all.
    """
    waiting: dict[tuple[object, ...], list[int]] = {}
    viewers, repeats = set(games["a"].tolist()), []
    for game, (a, b, score) in enumerate(games[["a", "b", "score_a"]].tolist()):
        if earlier := waiting.get((rows[game][1], b, a, round(1 - score, 6))):
            earlier.pop()
            repeats.append(game)
        elif b in viewers:
            waiting.setdefault((rows[game][1], a, b, round(score, 6)), []).append(game)
    single = [game for unpaired in waiting.values() for game in unpaired]
    if single and rows[0][1] and len(single) <= len(repeats):
        raise sheet.error(
            rows[min(single)][0],
            "most games are listed from both sides, but this row has no twin that agrees with it; "
            "mend that, or head the players player_a and player_b if each row is its own game",
        )
    return [] if single else repeats
