"""Finds the snapshots that a killed run wrote after its checkpoint, and none of its user's."""

from itertools import count
from pathlib import Path

from gymleague.errors import InputError
from gymleague.league.manager import LeagueManager
from gymleague.players.lookup import snapshot_path
from gymleague.players.saved import PLAYER
from gymleague.storage import read_tree


def later_snapshots(run: Path, league: LeagueManager) -> list[Path]:
    """Return the snapshot files that follow the league's last snapshot, newest first."""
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
