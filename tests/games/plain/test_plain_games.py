import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import gymleague
from envs.pig import Pig
from envs.ramparts_rules import Ramparts
from gymleague.games.inspection.conformance import check_game
from gymleague.games.simulator.contract import Unsearchable
from gymleague.games.simulator.lookup import simulator_of
from gymleague.search.unguided import alpha_beta
from tests.support.plain_rules import Marks, TicTacToe


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("rules", [TicTacToe, Pig, Marks, Ramparts])
def test_the_environment_passes_pettingzoos_tests(rules):
    game = gymleague.find_game(rules)
    api_test(gymleague.rules_env(game), num_cycles=50)
    seed_test(lambda: gymleague.rules_env(game), num_cycles=20)
    assert check_game(game).faults == []


def test_cells_are_numbered_by_rows_and_each_seat_sees_its_own_stones_first():
    env = gymleague.rules_env(TicTacToe(), render_mode="ansi")
    env.reset()
    assert env.action_to_string("X", 5) == "c2"
    env.step(5)
    seen, *_, info = env.last()
    assert seen["action_mask"].tolist() == [1, 1, 1, 1, 1, 0, 1, 1, 1]
    assert np.argwhere(seen["observation"]).tolist() == [[1, 2, 1]]
    assert np.argwhere(env.observe("X")["observation"]).tolist() == [[1, 2, 0]]
    assert info["state"] == {(1, 2): "X"} and info["moves"][7] == (2, 1)
    assert env.render() == "  a b c\n1 . . .\n2 . . X\n3 . . ."
    with pytest.raises(gymleague.GameError, match="not legal"):
        env.step(5)


def test_the_numbering_is_the_same_in_every_process(root):
    script = (
        "import json, gymleague; from tests.support.plain_rules import Marks;"
        "codec = gymleague.find_game(Marks).plain;"
        "print(json.dumps([codec.pieces, [codec.move(a) for a in range(8, codec.actions)]]))"
    )
    for seed in "1", "2":
        output = subprocess.check_output(
            [sys.executable, "-c", script], cwd=root, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        assert json.loads(output) == [
            ["{'O', 'big', 'round'}", "{'X', 'big', 'round'}"],
            [[2, 2], "pass", "resign", "shrug", "wait"],
        ]


@pytest.mark.parametrize("rules", [TicTacToe, Marks])
def test_check_finds_the_board_and_its_symmetries(rules, monkeypatch):
    monkeypatch.setattr("gymleague.training.game_check.RARE_SECONDS", 0)
    monkeypatch.setattr("gymleague.games.inspection.worker_trial.worker_faults", lambda game: [])
    result = gymleague.check(rules)
    assert result.faults == [] and result.perfect_information and result.board["size"] == [3, 3]
    # A pass in Marks takes the first free cell, which no symmetry keeps.
    assert len(result.board["symmetries"]) == (7 if rules is TicTacToe else 0)


def test_the_batch_and_the_simulator_follow_the_rules_with_their_own_dice():
    game, rules, chooser = gymleague.find_game(Pig, {"seats": 4}), Pig(4), random.Random(0)
    simulator, first = simulator_of(game), np.zeros(1, np.int64)
    with game.open(1) as games:
        games.reset(first, first + 7)
        state, dice = rules.start(), random.Random(7)
        while rules.result(state) is None:
            assert games.observations[0][0, state[1]].tolist() == [*state[0], state[2]]
            simulator.child(games.positions(first)[0], 1)  # Must not use up the game's dice.
            move = chooser.choice(sorted(rules.moves(state)))
            state = rules.play(state, move, dice)
            games.step(np.full((1, 4), ["hold", "roll"].index(move), np.int32))
        assert games.reward[0].tolist() == rules.result(state) and games.terminated.all()


def test_a_long_game_is_truncated_and_a_sensor_is_used():
    class Total(gymleague.Sensor):
        def __init__(self, space):
            self.shape = (1,)

        def write_observation(self, buffer):
            buffer[0] = self.observation.sum()

    first = np.zeros(1, np.int64)
    with gymleague.find_game(TicTacToe, sensor=Total, max_steps=2).open(1) as games:
        games.reset(first, first)
        games.step(np.full((1, 2), 0, np.int32))
        assert games.observations[0][0, 1] == [1]
        with pytest.warns(UserWarning, match="truncated"):
            games.step(np.full((1, 2), 1, np.int32))
        assert games.truncated.all() and not games.acting.any()


def test_alpha_beta_finds_the_only_move_that_saves_a_corner_opening():
    simulator = simulator_of(gymleague.find_game(TicTacToe))
    position, rng = simulator.position({(0, 0): "X"}), np.random.default_rng(0)
    assert simulator.move(alpha_beta(simulator, position, rng, 6)) == (1, 1)


def test_search_refuses_a_shuffled_deck():
    class Deck(Pig):
        def start(self, rng):
            return (*super().start(), [rng.randint(1, 6) for _ in range(9)])

        def play(self, state, move):
            card, *rest = state[3]
            dice = type("Dice", (), {"randint": lambda *_: card})()
            return (*super().play(state[:3], move, dice), [*rest, card % 6 + 1])

    with pytest.raises(Unsearchable, match="shuffled deck"):
        simulator_of(gymleague.find_game(Deck))


@pytest.mark.parametrize("rules", ["four_square.py:FourSquare", "pig.py:Pig"])
def test_a_run_is_trained_loaded_and_searched(rules, root, tmp_path):
    game = f"{root}/envs/{rules}"
    gymleague.train(game, out=tmp_path / "run", moves=300, seed=0, workers=0)
    seats = len(gymleague.find_game(game).spec.agents)
    players = [f"search:4:{tmp_path}/run"] + ["mcts:4"] * (seats - 1)
    played = gymleague.match(game, players, games=2).to_json()
    assert sum(seat["win_rate"] for seat in played["seats"]) == pytest.approx(1)
