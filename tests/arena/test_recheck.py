"""A changed bot is noticed by its moves, and one that plays at random is not taken for changed."""

import random
from pathlib import Path

import numpy as np
import pytest

import gymleague
from tests.support.tournament_toys import always, leftmost, rightmost, throws


def test_a_changed_data_file_is_noticed_and_renewed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ann.py").write_text(
        "with open('throw') as f: THROW = int(f.read())\nact = lambda *_: THROW"
    )
    players = {"ann": "ann.py", "paper": always(1)}
    Path("throw").write_text("0")
    before = gymleague.tournament(throws, players, 4, out="cup")
    assert gymleague.tournament(throws, players, out="cup") == before
    Path("throw").write_text("2")
    after = gymleague.tournament(throws, players, out="cup", renew=True)
    assert (before["ann"].score, after["ann"].score) == (0, 1)


def slipping(choose, rate, rng):
    def act(observation, info):
        legal = np.flatnonzero(observation["action_mask"]).tolist()
        return rng.choice(legal) if rng.random() < rate else choose(observation, info)

    return act


class OwnBoard:
    """Plays at random, and fails if a move that it chose was not the one played."""

    def reset(self):
        self.mine = []

    def act(self, observation, info):
        assert observation["observation"][:, :, 0].ravel()[self.mine].all()
        self.mine.append(random.choice(np.flatnonzero(observation["action_mask"]).tolist()))
        return self.mine[-1]


@pytest.mark.parametrize("rate", [0.005, 0.05, 1, "own board"])
def test_playing_at_random_is_no_change(rate, tmp_path):
    rng = random.Random(0)
    players = {
        name: OwnBoard() if rate == "own board" else slipping(leftmost, rate, rng) for name in "ab"
    }
    before = gymleague.tournament("tictactoe_v3", players, 16, seed=0, out=tmp_path)
    assert not any(player.forfeits for player in before.players)
    assert gymleague.tournament("tictactoe_v3", players, out=tmp_path) == before


def test_a_change_is_noticed_through_some_random_moves(tmp_path):
    rng = random.Random(0)
    players = {"ann": slipping(leftmost, 0.05, rng), "bob": slipping(leftmost, 0.05, rng)}
    gymleague.tournament("tictactoe_v3", players, 16, seed=0, out=tmp_path)
    players["ann"] = slipping(rightmost, 0.05, rng)
    with pytest.raises(gymleague.InputError, match=": ann has changed"):
        gymleague.tournament("tictactoe_v3", players, out=tmp_path)
