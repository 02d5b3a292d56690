"""The same folder with more players, more games, or a player that has changed."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import gymleague
from gymleague.arena.replay import log_in, replaying
from tests.support.tournament_toys import OneThrow, always, leftmost, rightmost, rows_in, throws

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament"


def games_by_pair(folder):
    return Counter((row["player_a"], row["player_b"]) for row in rows_in(folder))


def test_only_what_is_missing_is_played(tmp_path):
    asked = Counter()
    players = {name: lambda *_, name=name: asked.update(name) or 0 for name in "abc"}
    gymleague.tournament(throws, {"a": players["a"], "c": players["c"]}, 11, out=tmp_path)
    first = rows_in(tmp_path)
    asked.clear()
    gymleague.tournament(throws, players, out=tmp_path)
    assert asked == {"a": 11, "b": 22, "c": 11}
    asked.clear()
    assert gymleague.tournament(throws, players, 14, out=tmp_path).games == 42
    assert asked == {"a": 6, "b": 6, "c": 6}
    assert rows_in(tmp_path)[:11] == first
    assert set(games_by_pair(tmp_path).values()) == {14}


@pytest.mark.parametrize("game", ["connect_four_v3", "kuhn_poker"])
def test_in_steps_deterministic_players_get_the_games_of_one_call(game, tmp_path):
    players = {"a": leftmost, "b": rightmost, "c": leftmost}
    for names, games in [("ab", 31), ("abc", 120), ("abc", 150)]:
        entered = {name: players[name] for name in names}
        stepwise = gymleague.tournament(game, entered, games, seed=0, out=tmp_path / "steps")
    assert stepwise == gymleague.tournament(game, players, 150, seed=0, out=tmp_path / "once")
    steps, once = (sorted(map(str, rows_in(tmp_path / name))) for name in ("steps", "once"))
    assert steps == once


@pytest.mark.parametrize("tables", [False, True])
def test_a_changed_bot_is_noticed_and_may_play_again(tables, tmp_path, monkeypatch):
    def game():
        return OneThrow(list, seats=2 + tables)

    monkeypatch.chdir(tmp_path)
    Path("ann.py").write_text("import plan\ndef act(observation, info): return plan.THROW\n")
    Path("plan.py").write_text("THROW = 0")
    players = {"ann": "ann.py", "b": always(1), "c": always(1), "d": always(1)}
    call = {"games": 6, "out": "cup", "tables": tables, "teams": "apart"}
    before = gymleague.tournament(game, players, **call)
    assert before["ann"].score == 0
    assert gymleague.tournament(game, players | {"ann": "./ann.py"}, **call) == before
    Path("plan.py").write_text("THROW = 2  # better")
    with pytest.raises(gymleague.InputError, match=r"ann has changed since; add --renew"):
        gymleague.tournament(game, players, **call)
    others = [row for row in rows_in(Path("cup")) if "ann" not in row.values()]
    after = gymleague.tournament(game, players, renew=True, **call)
    assert (after["ann"].score, after.games) == (1, before.games)
    assert rows_in(Path("cup"))[: len(others)] == others
    assert gymleague.tournament(game, players, **call) == after
    with replaying(log_in("cup"), game) as replayer:
        for number, row in enumerate(rows_in(Path("cup")), start=1):
            assert row["player_a"] in replayer.to_json(number)["players"].values()


def test_removing_a_players_rows_is_noticed(tmp_path):
    players = ["a=random", "b=random", "c=random"]
    gymleague.tournament(throws, players, 4, out=tmp_path)
    lines = (tmp_path / "results.csv").read_text().splitlines(keepends=True)
    (tmp_path / "results.csv").write_text("".join(x for x in lines if not x.startswith("a,b")))
    with pytest.raises(gymleague.InputError, match="was edited"):
        gymleague.tournament(throws, players, 4, out=tmp_path)


def test_a_tournament_of_version_1_takes_a_late_entrant(tmp_path):
    shutil.copytree(SAMPLE, folder := tmp_path / "t")
    gymleague.tournament("tictactoe_v3", ["mcts:5", "alphabeta:2", "random"], 12, out=folder)
    assert rows_in(folder)[:6] == rows_in(SAMPLE)
    assert set(games_by_pair(folder).values()) == {12}
    with replaying(log_in(folder)) as replayer:
        with pytest.raises(gymleague.InputError, match="before moves were kept"):
            replayer.to_json(6)
        assert replayer.to_json(7)["moves"]


def test_the_anchor_is_kept(tmp_path):
    played = gymleague.tournament(
        throws, ["a=random", "b=random"], 9, out=tmp_path, anchor=("b", 7)
    )
    assert gymleague.rate(tmp_path) == played
    assert played["b"].elo == 7
