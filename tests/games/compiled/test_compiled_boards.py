import subprocess
import sys

import numpy as np
import pettingzoo
import pyspiel
import pytest

from gymleague.errors import InputError
from gymleague.games.compiled.catalog import compiled_rules, twin_of
from gymleague.games.kit import EMPTY, OVER
from gymleague.games.kit.batch import CompiledGame
from gymleague.games.kit.native import LEGAL, PLAY, RESTORE, START, new_positions, run
from tests.support.kit_toys import movers_rows, random_games


@pytest.mark.parametrize("original", ["classic/connect_four-v3", "classic/tictactoe-v3"])
def test_twins_equal_pettingzoos_games(original):
    rules, count = twin_of(original, {}), 2000
    envs = [pettingzoo.make("aec", original).unwrapped for _ in range(count)]
    assert envs[0].possible_agents == list(rules.agents)
    for agent in rules.agents:
        assert rules.env().observation_space(agent) == envs[0].observation_space(agent)
        assert rules.env().action_space(agent) == envs[0].action_space(agent)
    draws = 0
    for games, actions in random_games(CompiledGame(rules), count):
        for game in range(count) if actions is None else np.flatnonzero(actions >= 0):
            env = envs[game]
            env.reset() if actions is None else env.step(actions[game])
            seat = rules.agents.index(env.agent_selection)
            seen, over = env.observe(env.agent_selection), env.terminations[env.agent_selection]
            assert games.reward[game].tolist() == list(env.rewards.values())
            assert games.terminated[game].tolist() == list(env.terminations.values())
            assert games.observations[0][game, seat].tobytes() == seen["observation"].tobytes()
            assert games.acting[game].tolist() == [not over and seat == each for each in (0, 1)]
            assert over or games.masks[0][game, seat].tobytes() == seen["action_mask"].tobytes()
            draws += over and not games.reward[game].any()
    assert draws


def plies(name, depth):
    """For each ply: the distinct positions, the move sequences, and the games that end there."""
    rules = compiled_rules(name)
    mask, rewards = np.empty(rules.actions, np.bool_), np.empty(2, np.float32)
    first = new_positions(rules, 1)[0]
    run(rules, START, first)
    level = {first.tobytes(): 1}
    for _ in range(depth):
        parents, level, ended = level, {}, {}
        for parent, ways in parents.items():
            position = np.frombuffer(parent, np.int64)
            run(rules, LEGAL, position, out=mask)
            for action in np.flatnonzero(mask).tolist():
                child = position.copy()
                into = ended if run(rules, PLAY, child, action, rewards) == OVER else level
                into[child.tobytes()] = into.get(child.tobytes(), 0) + ways
        finished = sum(ended.values())
        yield len(level) + len(ended), sum(level.values()) + finished, finished


def test_tictactoe_has_its_known_counts():
    positions, _, games = np.sum(list(plies("tictactoe", 9)), axis=0)
    assert (1 + positions, games) == (5_478, 255_168)


def test_connect_four_has_its_known_positions():
    counts = [positions for positions, _, _ in plies("connect_four", 8)]
    assert counts == [7, 49, 238, 1120, 4263, 16422, 54859, 184275]


def test_othello_has_its_known_move_sequences():
    counts = [sequences for _, sequences, _ in plies("othello", 8)]
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092, 390216]


@pytest.mark.parametrize(("name", "size"), [("othello", 8), ("hex", 2), ("hex", 5), ("hex", 11)])
def test_othello_and_hex_equal_openspiels(name, size):
    rules = compiled_rules(name, {"size": size} if name == "hex" else {})
    original = pyspiel.load_game(name, {"board_size": size} if name == "hex" else {})
    states = [original.new_initial_state() for _ in range(150)]
    cells = np.arange(size * size).reshape(size, size)
    cells_by_seat = [cells.ravel(), (cells.T if name == "hex" else cells).ravel()]
    passes = 0
    for games, actions in random_games(CompiledGame(rules), len(states)):
        for game, state in enumerate(states):
            if state.is_terminal():
                continue
            if actions is not None:
                state.apply_action(cells_by_seat[state.current_player()][actions[game]])
            if name == "othello" and state.legal_actions() == [64]:
                state.apply_action(64)
                passes += 1
            assert games.terminated[game].all() == state.is_terminal()
            assert games.reward[game].tolist() == state.returns()
            if not state.is_terminal():
                seat = state.current_player()
                assert games.acting[game, seat]
                legal = cells_by_seat[seat][games.masks[0][game, seat]]
                assert sorted(legal.tolist()) == state.legal_actions()
    assert all(state.is_terminal() for state in states)
    assert passes or name == "hex"


@pytest.mark.parametrize("name", ["connect_four", "tictactoe", "othello", "hex"])
def test_boards_and_restored_states_agree_with_play(name):
    rules = compiled_rules(name)
    board, rewards, before = rules.board, np.empty(2, np.float32), None
    for games, actions in random_games(CompiledGame(rules), 1, seed=3):
        position = games.positions(np.array([0]))[0]
        owners = board.owners(position)
        if actions is None:
            assert (owners != EMPTY).sum() == (4 if name == "othello" else 0)
        else:
            previous, restored, seat = before
            [cell] = np.argwhere((board.owners(previous) == EMPTY) & (owners != EMPTY))
            assert owners[tuple(cell)] == seat
            assert board.action(previous, *cell) == actions[0]
            run(rules, PLAY, restored, actions[0], rewards)
            assert (board.owners(restored) == owners).all() and (rewards == games.reward).all()
        seat, restored = games.acting.argmax(), new_positions(rules, 1)[0]
        planes = movers_rows(games, games.observations[0]).reshape(*owners.shape, 2)
        upright = planes.swapaxes(0, 1) if name == "hex" and seat else planes
        assert (upright == np.dstack([owners == seat, owners == 1 - seat])).all()
        run(rules, RESTORE, restored, seat, planes)
        before = position, restored, seat


@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("otello", {}, "did you mean 'othello'"),
        ("hex", {"sise": 5}, "did you mean 'size'"),
        ("hex", {"size": 100}, "from 2 to 26"),
        ("hex", {"size": "big"}, "from 2 to 26"),
        ("othello", {"size": 6}, "takes no arguments"),
    ],
)
def test_bad_names_and_arguments_are_refused(name, args, message):
    with pytest.raises(InputError, match=message):
        compiled_rules(name, args)


def test_a_twin_stands_in_only_for_its_own_arguments():
    assert twin_of("openspiel:kuhn_poker", {"players": 2}).name == "kuhn_poker"
    assert twin_of("openspiel:kuhn_poker", {"players": 3}) is None
    assert twin_of("openspiel:leduc_poker", {"suit_isomorphism": True}) is None
    assert twin_of("classic/connect_four-v3", {"screen_scaling": [3]}) is None
    assert twin_of("classic/go-v5", {}) is None


def test_the_catalog_needs_no_numba():
    code = "import sys, gymleague.games.compiled.catalog; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
