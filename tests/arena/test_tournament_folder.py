"""What a tournament writes, and how it goes on from that."""

import json
import shutil
from pathlib import Path

import pytest

from gymleague import rate
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.arena.tournament.api import tournament
from gymleague.arena.tournament.folder import read_tournament
from gymleague.errors import InputError
from gymleague.games.lookup import find_game
from gymleague.players.lookup import DELIVERED_FILE, snapshot_path
from gymleague.players.saved import save_player
from tests.support.tournament_toys import TRIO, leftmost, rightmost, rows_in, stop_after, throws

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament"


@pytest.mark.parametrize("torn_off", [0, 5, 200, 10**6])
def test_an_interrupted_tournament_goes_on_where_it_stopped(torn_off, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tournament("tictactoe_v3", TRIO, 40, out=tmp_path / "cut", on_progress=stop_after(60))
    file = tmp_path / "cut" / "results.csv"
    file.write_bytes(file.read_bytes()[: -torn_off or None])
    partial = read_tournament(tmp_path / "cut")
    assert f"Only {partial.games} of 120" in partial.notes[-1]
    counts = []
    resumed = tournament(
        "tictactoe_v3", TRIO, 40, out=file.parent, on_progress=lambda done, _: counts.append(done)
    )
    assert counts[0] > partial.games
    assert resumed == tournament(
        "tictactoe_v3", TRIO, 40, seed=resumed.seed, out=tmp_path / "whole"
    )
    assert file.read_bytes() == (tmp_path / "whole" / "results.csv").read_bytes()


def test_the_written_file_gives_the_same_standings(tmp_path):
    names = ["NA", "=1+1", "'=1+1", '[bold]x, "y"', "-é;", "@ß\N{BLACK CHESS PAWN}"]
    players = dict(zip(names, [leftmost, rightmost, "random"] * 2, strict=True))
    standings = tournament("tictactoe_v3", players, 21, opening=1, out=tmp_path)
    again = rate(tmp_path / "results.csv")
    assert (again.players, again.pairs) == (standings.players, standings.pairs)
    assert read_tournament(tmp_path) == standings
    assert {player.name for player in again.players} == set(names)
    assert not any(row["player_a"][0] in "=+-@" for row in rows_in(tmp_path))


def test_a_folder_with_anything_else_is_refused_and_left_alone(tmp_path):
    tournament(throws, ["a=random", "b=random"], 4, seed=0, out=tmp_path / "t")
    before = rows_in(tmp_path / "t")
    for change in [{"games": 2}, {"seed": 1}, {"players": ["b=random", "c=random"]}]:
        call = {"players": ["a=random", "b=random"], "games": 4} | change
        with pytest.raises(InputError, match=f"another tournament, with {next(iter(change))}"):
            tournament(throws, out=tmp_path / "t", **call)
    assert rows_in(tmp_path / "t") == before
    with pytest.raises(InputError, match="no tournament"):
        tournament(throws, ["random", "random"], out=tmp_path)
    with pytest.raises(InputError, match="cannot use"):
        tournament(throws, ["random", "random"], out=tmp_path / "t" / "results.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["t"]


def test_an_edited_file_and_a_second_writer_are_refused(tmp_path):
    def again(*_):
        tournament(throws, ["random", "random"], 4, out=tmp_path)

    with pytest.raises(InputError, match="is running"):
        tournament(throws, ["random", "random"], 4, out=tmp_path, on_progress=again)
    header, _, *rest = (tmp_path / "results.csv").read_text().splitlines(keepends=True)
    (tmp_path / "results.csv").write_text("".join([header, *rest]))
    with pytest.raises(InputError, match="was edited"):
        again()


def test_a_run_expands_into_its_snapshots_and_is_known_by_its_weights(tmp_path):
    spec, run = find_game("tictactoe_v3").spec, tmp_path / "run"
    snapshot_path(run, "").parent.mkdir(parents=True)

    def save(path, seed):
        save_player(path, spec, "dqn", {"only": [QPolicy(spec, 0, [8], seed=seed)]})

    save(run / DELIVERED_FILE, 0)
    save(snapshot_path(run, "main-0001"), 1)
    save(snapshot_path(run, "main-0002"), 2)
    call = {"players": [f"c={run}"], "games": 2, "snapshots": True, "out": tmp_path / "t"}
    standings = tournament("tictactoe_v3", **call)
    assert {player.name for player in standings.players} == {"c", "c@main-0001", "c@main-0002"}
    assert tournament("tictactoe_v3", **call) == standings
    save(run / DELIVERED_FILE, 3)
    with pytest.raises(InputError, match="another tournament"):
        tournament("tictactoe_v3", **call)


def test_the_stored_sample_still_reads_and_goes_on(tmp_path):
    assert json.loads((SAMPLE / "tournament.json").read_text())["version"] == 1
    assert read_tournament(SAMPLE).games == 6
    shutil.copytree(SAMPLE, tmp_path / "t")
    assert tournament("tictactoe_v3", TRIO[:2], 10, out=tmp_path / "t").games == 10
    assert rows_in(tmp_path / "t")[:6] == rows_in(SAMPLE)
