"""`gymleague.rate`, which takes a tournament's folder as well as files."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

from gymleague.errors import InputError
from gymleague.rating.anchor import parse_anchor
from gymleague.rating.api import Files, paths_in, rate_files
from gymleague.rating.standings import Standings


def rate(
    files: Files,
    *,
    columns: str | Mapping[str, str] | None = None,
    encoding: str | None = None,
    anchor: str | tuple[str, float] | None = None,
    advantage: bool = False,
    min_games: int | None = None,
) -> Standings:
    """Rate players from results, with 95% intervals.

    Args:
        files: A CSV, JSON, PGN or .xlsx file, a tournament's folder, or a list of them.
        columns: The heading of each column that does not have its usual name, as in
            `{"a": "Heim", "b": "Gast"}`. The roles are `a`, `b`, `score`, `points_a`,
            `points_b`, `winner`, `loser`, `partner_a` and `partner_b`; with a row for each
            player, they are `game`, `player`, and `place` or `points`.
        encoding: The encoding of text files that are not UTF-8, such as `"cp1250"`.
        anchor: A player's name and the Elo to fix it at, as a pair or as `"random=0"`.
            Otherwise the mean is 0.
        advantage: Whether the ratings allow for playing at home or moving first.
        min_games: Players with fewer games are provisional; by default 10, or less in a short
            event.
    """
    paths, anchor = paths_in(files), parse_anchor(anchor)
    if len(paths) > 1:
        _require_one_game(paths)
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


def _require_one_game(paths: list[Path]) -> None:
    """Refuse tournaments, or their results files, that were played at different games."""
    from gymleague.arena.game_log import title_of
    from gymleague.arena.tournament.folder import DESCRIPTION_FILE, RESULTS_FILE, read_description
    from gymleague.games.inspection.fingerprint import same_rules

    folders = [path.parent if path.name == RESULTS_FILE else path for path in paths]
    found = [(f, read_description(f)) for f in folders if (f / DESCRIPTION_FILE).is_file()]
    for (first, a), (second, b) in combinations(found, 2):
        one, other = (title_of(each["game"], each["game_args"]) for each in (a, b))
        if one != other or not same_rules(a["rules"], b["rules"]):
            other = "that game with other rules" if one == other else other
            raise InputError(
                f"{first} is a tournament of {one} and {second} of {other}; rate them apart"
            )
