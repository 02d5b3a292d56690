"""A search on top of a network, in games whose answers are known."""

import itertools

import numpy as np
import pyspiel
import pytest

import gymleague
from gymleague import InputError
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.players.saved import save_player
from gymleague.players.search.guided import GuidedPlayer


def untrained(folder, game, frames=1, mixed=False):
    spec, path = gymleague.find_game(game).spec, folder / "player.safetensors"
    networks = {name: [QPolicy(spec, 0, [8], frames, seed=seed)] for seed, name in enumerate("ab")}
    save_player(path, spec, "dqn", networks, [(0.5, "aa"), (0.5, "bb")] if mixed else ())
    return path


@pytest.mark.parametrize("game", ["tictactoe_v3", "openspiel:tic_tac_toe"])
@pytest.mark.parametrize("mixed", [False, True])
def test_it_makes_an_untrained_network_hold_perfect_play_to_a_draw(tmp_path, game, mixed):
    path = untrained(tmp_path, game, mixed=mixed)
    players = {"perfect": "alphabeta:9", "search": f"search:5000:{path}", "alone": str(path)}
    standings = gymleague.tournament(game, players, 8, seed=0, opening=0, gauntlet=True)
    assert standings["search"].score == 0.5 > standings["alone"].score


def test_it_takes_a_win_and_else_blocks_one_from_an_observation_alone(tmp_path):
    player = gymleague.load(
        f"search:200:{untrained(tmp_path, 'connect_four_v3')}", "connect_four_v3"
    )
    board = np.zeros((6, 7, 2), np.int8)
    board[3:, 1, 1] = board[5, [3, 5, 6], 0] = 1
    assert player.act(board, {}) == 4
    board[5, 3, 0], board[4, 6, 0] = 0, 1
    assert player.act(board, {}) == 1


def every_position(state, seen):
    """Each position of an OpenSpiel game, with its result for seat 0 under perfect play."""
    if state.is_terminal():
        return state.returns()[0]
    if str(state) not in seen:
        results = {a: every_position(state.child(a), seen) for a in state.legal_actions()}
        seen[str(state)] = state, results
    return (min if state.current_player() else max)(seen[str(state)][1].values())


def test_its_proofs_agree_with_minimax_and_end_the_search_early(tmp_path):
    player = gymleague.load(f"search:5000:{untrained(tmp_path, 'tictactoe_v3')}", "tictactoe_v3")
    every_position(pyspiel.load_game("tic_tac_toe").new_initial_state(), seen := {})
    for state, results in list(seen.values())[::15]:
        seat, board = state.current_player(), np.zeros((9, 2), np.int8)
        for ply, cell in enumerate(state.history()):
            board[cell, (ply + seat) % 2] = 1
        shown = {"observation": board.reshape(3, 3, 2), "action_mask": 1 - board.sum(1)}
        turn = player.turn_for(shown, {}, f"player_{seat + 1}")
        found, exact = player.findings(turn), player.findings(turn, every_move=True)
        gains = {action: result * (1 - 2 * seat) for action, result in results.items()}
        assert gains[found.actions[0]] == max(gains.values())
        assert {action: exact.values[0, action] for action in gains} == gains
        assert found.simulations[0] < 5000


def test_a_search_by_time_ends_before_its_clock_does(tmp_path):
    game, simulations = gymleague.find_game("connect_four_v3"), []
    trained = gymleague.load(untrained(tmp_path, "connect_four_v3"), game)
    for seconds in (10, 40):
        ticks = itertools.count()  # Each look at this clock takes a second.
        player = GuidedPlayer(game, trained, f"{seconds}s", clock=ticks.__next__)
        began = next(ticks)
        found = player.findings(player.turn_for(np.zeros((6, 7, 2), np.int8), {}, None))
        assert next(ticks) - began - 2 == seconds
        simulations.append(found.simulations[0])
    assert 0 < simulations[0] < simulations[1] and not player.deterministic


def test_it_follows_extra_turns(tmp_path, root):
    game = f"{root}/envs/kalah_compiled.py:env"
    players = {"search": f"search:300:{untrained(tmp_path, game)}", "random": "random"}
    assert gymleague.tournament(game, players, 40, seed=0)["search"].score > 0.7


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("tictactoe_v3", "search:runs", "a budget and a trained player"),
        ("tictactoe_v3", "search:fast:{}", "'fast' is neither"),
        ("tictactoe_v3", "search:0s:{}", "from 0.001s to 600s"),
        ("tictactoe_v3", "search:0:{}", "from 1 to 100,000"),
        ("tictactoe_v3", "search:9:random", "needs a trained player"),
        ("openspiel:kuhn_poker", "search:9:{}", "would peek"),
    ],
)
def test_what_cannot_be_searched_is_refused(tmp_path, game, text, message):
    with pytest.raises(InputError, match=message):
        gymleague.load(text.format(untrained(tmp_path, game)), game)
