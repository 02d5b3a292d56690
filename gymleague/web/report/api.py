"""`gymleague.report`, which writes one HTML file that works offline."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymleague.arena.match.folder import is_match, read_match
from gymleague.arena.ratings import rate
from gymleague.arena.tournament.folder import DESCRIPTION_FILE, read_tournament
from gymleague.errors import PAGE_SIGNATURE, InputError, import_extra, require_ours
from gymleague.rating.anchor import parse_anchor
from gymleague.storage import replacing, writing

if TYPE_CHECKING:
    from gymleague.web.report.document import Document

REPORT_FILE = "report.html"
MOST_RUNS = 500
_SIGNATURE = b'class="brand">gymleague report<'


def report(
    paths: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    replays: bool | None = None,
    rank_by: str | None = None,
    anchor: str | tuple[str, float] | None = None,
    columns: Mapping[str, str] | str | None = None,
    encoding: str | None = None,
    advantage: bool = False,
    min_games: int | None = None,
) -> Path:
    """Write a report and return its path. This needs the `web` extra.

    `paths` is a run, a tournament or a match, even a live one; several runs, or a folder of them,
    to compare; or results files, to which the arguments from `anchor` on apply as in `rate`.
    `out` is `report.html` unless given: in the one folder named, or else in the working folder.
    `replays` says whether games are played again for the page. By default they are, unless that
    would run the code of a game of someone's own. `rank_by` ranks compared runs by a number of your
    own: the highest "NAME" is best, or the lowest for "min:NAME".
    """
    for module in ("jinja2", "PIL", "plotly"):
        import_extra(module, "web")
    sources = _paths([paths] if isinstance(paths, str | os.PathLike) else paths)
    out, anchor = _destination(sources, out), parse_anchor(anchor)
    rating = {"anchor": anchor, "columns": columns, "encoding": encoding, "min_games": min_games}
    rating = {name: value for name, value in rating.items() if value is not None}
    rating |= {"advantage": True} if advantage else {}
    if rank_by and rating:
        raise InputError("--rank-by is for runs, and the options of `rate` are not; leave one out")
    document = _runs_report(sources, rank_by) if rank_by else _document(sources, replays, rating)
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as scratch:
        scratch.write_text(document.html(), encoding="utf-8", errors="replace")
    return out


def _paths(given: Sequence[str | Path]) -> list[Path]:
    """Return each path once, without any earlier report, which `runs/*` may include."""
    paths = list({(path := Path(one).expanduser()).resolve(): path for one in given}.values())
    for path in paths:
        if not path.exists():
            raise InputError(
                f"{path} does not exist; name a run, a tournament, a match or a results file"
            )
    if not (paths := [path for path in paths if not _is_report(path)]):
        raise InputError("there is nothing to report on; name runs, a tournament, a match or files")
    return paths


def _destination(paths: list[Path], out: str | Path | None) -> Path:
    if out is None:
        out = paths[0] / REPORT_FILE if len(paths) == 1 and paths[0].is_dir() else Path(REPORT_FILE)
        if out.exists() and not _is_report(out):
            raise InputError(f"{out} is there already and is no report; name another with --out")
        return out
    out = Path(out).expanduser()
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"{out} is not the name of an HTML file; give one like report.html")
    with writing(out):
        require_ours(out, PAGE_SIGNATURE)
    return out


def _is_report(path: Path) -> bool:
    if path.suffix.lower() not in (".html", ".htm") or not path.is_file():
        return False
    with writing(path), path.open("rb") as file:
        return _SIGNATURE in file.read(100_000)


def _document(paths: list[Path], replays: bool | None, rating: dict[str, Any]) -> "Document":
    from gymleague.web.report.match import match_report
    from gymleague.web.report.standings import leaderboard, tournament_report

    first = paths[0]
    if not any(path.is_dir() for path in paths):
        return leaderboard(rate(paths, **rating))
    is_tournament = len(paths) == 1 and not is_match(first) and _is_tournament(first)
    if misplaced := [name for name in rating if not (name == "anchor" and is_tournament)]:
        option = "--" + misplaced[0].replace("_", "-")
        raise InputError(f"{option} is for results files, and {first} is a folder; leave it out")
    if is_tournament:
        return tournament_report(first, read_tournament(first, rating.get("anchor")), replays)
    if len(paths) == 1 and is_match(first):
        return match_report(first, read_match(first), replays)
    return _runs_report(paths)


def _is_tournament(folder: Path) -> bool:
    return (folder / DESCRIPTION_FILE).is_file()


def _runs_report(paths: list[Path], rank_by: str | None = None) -> "Document":
    # These import torch, which the other reports do without.
    from gymleague.training.run_folder import RunFolder
    from gymleague.web.report.comparison import comparison_report
    from gymleague.web.report.run import run_report
    from gymleague.web.report.saved_run import SavedRun

    folders: dict[Path, RunFolder] = {}
    for path in paths:
        inside = [path] if RunFolder(path).is_run() else sorted(path.glob("*/"))
        runs = [folder for folder in map(RunFolder, inside) if folder.is_run()]
        if not runs and (path.is_file() or is_match(path) or _is_tournament(path)):
            raise InputError(
                f"{path} is no run, and only runs are compared; report on it alone, or name "
                "results files and nothing else to rate them together"
            )
        if not runs:
            raise InputError(
                f"{path} is neither a run nor a tournament nor a match, and holds no runs; "
                "name a folder made by the --out of train, tournament or match"
            )
        folders |= {folder.path.resolve(): folder for folder in runs}
    if len(folders) > MOST_RUNS:
        raise InputError(f"these are {len(folders):,} runs; compare at most {MOST_RUNS} at a time")
    saved = list(map(SavedRun.read, folders.values()))
    alone = len(saved) == 1 and not rank_by
    return run_report(saved[0]) if alone else comparison_report(saved, rank_by)
