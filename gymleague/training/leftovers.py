"""Finds what a killed run left in its folder, and nothing that its user put there."""

from itertools import count
from pathlib import Path

from gymleague.errors import InputError
from gymleague.league.manager import LeagueManager
from gymleague.players.lookup import snapshot_path
from gymleague.players.saved import PLAYER
from gymleague.storage import SCRATCH_SUFFIX, read_tree


def half_written(folder: Path) -> list[Path]:
    """Return the unfinished files that a killed process left in `folder`."""
    return list(folder.glob(f".*{SCRATCH_SUFFIX}/*"))


def later_snapshots(run: Path, league: LeagueManager) -> list[Path]:
    """Those that go on from the league's last one, newest first."""
    learners = [league.members[id].name for id in league.learners]
    found: list[Path] = []
    for number in count(len(league.ids("snapshot")) + 1):
        paths = (snapshot_path(run, f"{learner}-{number:04d}") for learner in learners)
        if not (files := [path for path in paths if path.is_file()]):
            break
        found += filter(_written_under_its_name, files)
    return found[::-1]


def _written_under_its_name(file: Path) -> bool:
    try:
        return list(read_tree(file, PLAYER)["snapshots"]) == [file.stem]
    except InputError:  # Ours appear whole or not at all.
        return False
