"""`gymleague.rate`, which takes a tournament's folder as well as files."""

from collections.abc import Mapping

from gymleague.errors import InputError
from gymleague.rating.api import Files, paths_in, rate_files
from gymleague.rating.standings import Standings


def rate(
    files: Files,
    *,
    columns: str | Mapping[str, str] | None = None,
    encoding: str | None = None,
    anchor: tuple[str, float] | None = None,
    advantage: bool = False,
    min_games: int | None = None,
) -> Standings:
    """Rate players from results, with 95% intervals.

    Args:
        files: A CSV, PGN or .xlsx file, a tournament's folder, or a list of them.
        columns: The heading of each column that does not have its usual name, as in
            `{"a": "Heim", "b": "Gast"}`. The roles are `a`, `b`, `score`, `points_a`,
            `points_b`, `winner` and `loser`.
        encoding: The encoding of text files that are not UTF-8, such as `"cp1250"`.
        anchor: A player's name and the Elo to fix it at; otherwise the mean is 0.
        advantage: Whether the ratings allow for playing at home or moving first.
        min_games: Players with fewer games are provisional; by default 10, or less in a short
            event.
    """
    paths = paths_in(files)
    if any(path.is_dir() for path in paths):
        from gymleague.arena.tournament.folder import RESULTS_FILE, read_tournament

        if len(paths) == 1 and not (columns or encoding or advantage) and min_games is None:
            if not (standings := read_tournament(paths[0], anchor)).games:
                raise InputError(f"{paths[0]} holds no games yet; run its tournament")
            return standings
        paths = [path / RESULTS_FILE if path.is_dir() else path for path in paths]
    return rate_files(
        paths,
        columns=columns,
        encoding=encoding,
        anchor=anchor,
        advantage=advantage,
        min_games=min_games,
    )
