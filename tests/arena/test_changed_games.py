"""A game is known by what it does: stored games replay, and a change of rules is noticed."""
# ruff: noqa: NPY002

import json
import random
from pathlib import Path

import numpy as np
import pytest

import gymleague
from gymleague.arena.replay import log_in, replaying
from gymleague.games.global_dice import DiceUse, GlobalDice
from tests.support.kills import die_after_replacing
from tests.support.tournament_toys import OneThrow, always, rows_in

DICE = {"python": random.random, "numpy": np.random.rand, "normal": np.random.randn}


def rolling(roll):
    return lambda: OneThrow(lambda _: [(paid := roll()), -paid])


@pytest.mark.parametrize("kind", DICE)
def test_a_game_that_rolls_global_dice_replays_and_repeats(kind, tmp_path):
    game, players = rolling(DICE[kind]), ["a=random", "b=random"]
    for folder in "ab":
        gymleague.tournament(game, players, 40, seed=0, out=tmp_path / folder, teams="apart")
    assert rows_in(tmp_path / "a") == rows_in(tmp_path / "b")
    assert len({record.returns[0] for _, record in log_in(tmp_path / "a")}) == 20
    with replaying(log_in(tmp_path / "a"), game) as replayer:
        assert [replayer.difference(number) for number in range(1, 41)] == [None] * 40


def test_a_tournament_whose_games_shared_the_global_dice_goes_on(tmp_path, monkeypatch):
    call = (rolling(random.random), ["a=random", "b=random"])
    with monkeypatch.context() as patch:  # As format version 2 played.
        patch.setattr(GlobalDice, "run", lambda self, games, call: call(games))
        gymleague.tournament(*call, 4, out=tmp_path, teams="apart")
    stored = json.loads((file := tmp_path / "tournament.json").read_text())
    del stored["rules"]["own_dice"]
    file.write_text(json.dumps(stored | {"version": 2}))
    assert gymleague.tournament(*call, 8, out=tmp_path).games == 8


def test_dice_that_a_game_seeds_itself_are_those_that_it_rolls_alone():
    dice, games, rolled = GlobalDice(DiceUse(), 2), np.arange(2), {0: [], 1: []}
    before = random.getstate(), np.random.get_state()[1].tolist()
    dice.reset(games, games)
    dice.run(games, lambda some: [np.random.seed(some[0]), random.seed(int(some[0]))])
    for _ in range(3):
        dice.run(games, lambda some: rolled[some[0]].append((np.random.randn(), random.random())))
    for game in (0, 1):
        numpy, python = np.random.RandomState(game), random.Random(game)
        assert rolled[game] == [(numpy.randn(), python.random()) for _ in range(3)]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


@pytest.mark.parametrize("kind", ["python", "numpy"])
def test_games_step_together_until_one_is_seen_to_roll(kind):
    dice, games, sizes = GlobalDice(DiceUse(trial=3), 3), np.arange(3), []
    for roll in (float, float, DICE[kind], float):
        dice.run(games, lambda some, roll=roll: [sizes.append(len(some)), roll()])
    assert sizes == [1, 1, 1, 3, 3, 1, 1, 1]


@pytest.mark.parametrize("seedless", [False, True])
def test_a_rule_that_random_play_never_reaches(seedless, tmp_path):
    bonus, rng = [5], np.random.default_rng()

    def pay(thrown):  # Only if nine seats all throw 2, and the other three 0.
        paid = (bonus[0] + seedless * rng.random()) * (sorted(thrown) == [0] * 3 + [2] * 9)
        return [paid] * 9 + [-paid] * 3

    agents = [f"seat_{seat}" for seat in range(12)]
    call = (lambda: OneThrow(pay, seats=12), {"two": always(2), "zero": always(0)}, 4)
    options = {"out": tmp_path, "teams": [agents[:9], agents[9:]]}
    first = gymleague.tournament(*call, **options)
    assert gymleague.tournament(*call, **options) == first
    if not seedless:
        bonus[0] = -50
        with pytest.raises(
            gymleague.InputError, match=r"changed \(in game \d, its returns are -50"
        ):
            gymleague.tournament(*call, **options)


@pytest.mark.parametrize("file", ["tournament.json", "games.jsonl", "results.csv"])
def test_a_renewal_that_was_killed_goes_on(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = (lambda: OneThrow(list), {"ann": "ann.py", "b": always(1), "c": always(0)}, 4)
    options = {"out": "cup", "teams": "apart", "renew": True}
    Path("ann.py").write_text("def act(observation, info): return 0")
    gymleague.tournament(*call, **options)
    Path("ann.py").write_text("def act(observation, info): return 2  # mended")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        die_after_replacing(patch, file)
        gymleague.tournament(*call, **options)
    standings, log = gymleague.tournament(*call, **options), log_in("cup")
    assert (standings["ann"].score, standings.games) == (1, 12)
    seated = [{log.names[player] for player in record.players} for _, record in log]
    assert seated == [{row["player_a"], row["player_b"]} for row in rows_in(Path("cup"))]
