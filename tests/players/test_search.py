import dataclasses
from types import SimpleNamespace

import numpy as np
import pettingzoo
import pyspiel
import pytest
from scipy.stats import chisquare

from gymleague.arena.schedule import Schedule, play_out
from gymleague.errors import GameError, InputError
from gymleague.games.compiled.catalog import compiled_rules
from gymleague.games.kit import OVER
from gymleague.games.kit.batch import CompiledGame
from gymleague.games.kit.native import LEGAL, PLAY, TURN, run
from gymleague.games.lookup import find_game
from gymleague.games.simulator.contract import Simulator
from gymleague.players.random import RandomPlayer
from gymleague.players.search import players as search
from gymleague.players.search.players import AlphaBetaPlayer, MCTSPlayer, can_search
from gymleague.search import compiled as search_compiled
from tests.support.kit_toys import gamble, race, random_games, started, step


def choices(player, positions, seed=0):
    rng = np.random.default_rng(seed)
    turn = SimpleNamespace(
        positions=lambda: positions, observations=positions, masks=positions, rng=rng
    )
    return player.choose(turn)


def minimax(rules, position, seat, depth, returns=0):
    """Each legal action's value for `seat`, with no pruning."""
    mask, values = np.empty(rules.actions, np.bool_), {}
    run(rules, LEGAL, position, out=mask)
    for action in np.flatnonzero(mask).tolist():
        child, rewards = position.copy(), np.empty(len(rules.agents), np.float32)
        mover = run(rules, PLAY, child, action, rewards)
        total = returns + rewards
        if mover == OVER:
            values[action] = depth * np.sign(total[seat] - total.mean())
        elif depth == 1:
            values[action] = 0
        else:
            below = minimax(rules, child, seat, depth - 1, total).values()
            values[action] = max(below) if mover == seat else min(below)
    return values


def best_of(values):
    return {action for action, value in values.items() if value == max(values.values())}


def scores(game, first, second, count):
    """The first player's returns, with seats alternating."""
    seating = np.tile([[0, 1], [1, 0]], (count // 2, 1))
    schedule = Schedule(seating, np.arange(count))
    with game.open(count) as games:
        return play_out(games, [first, second].__getitem__, schedule).returns[seating == 0]


@pytest.mark.parametrize(
    ("name", "depth", "first_step"),
    [
        ("tictactoe", 1, 0),
        ("tictactoe", 9, 3),
        ("connect_four", 2, 0),
        ("connect_four", 3, 4),
        ("connect_four", 4, 16),
        ("othello", 5, 55),
        ("race", 7, 0),
    ],
)
def test_alphabeta_picks_exactly_the_best_moves_of_plain_minimax(name, depth, first_step):
    rules = race() if name == "race" else compiled_rules(name)
    game, narrowed = CompiledGame(rules), 0
    player = AlphaBetaPlayer(game, depth)
    returns = np.zeros((6, len(rules.agents)))
    for index, (games, _) in enumerate(random_games(game, len(returns))):
        returns += games.reward
        for row in np.flatnonzero(games.acting.any(axis=1) & (index >= first_step)):
            position = games.positions(np.array([row]))[0]
            values = minimax(rules, position, run(rules, TURN, position), depth, returns[row])
            assert set(choices(player, np.tile(position, (150, 1))).tolist()) == best_of(values)
            narrowed += len(best_of(values)) < len(values)
    assert narrowed


def test_alphabeta_wins_at_once_and_is_even_handed_among_equals():
    game = CompiledGame(compiled_rules("tictactoe"))
    games, player = started(game, 3000), AlphaBetaPlayer(game, 9)
    step(games, 4)  # Only the corners hold the draw.
    cells, counts = np.unique(choices(player, games.positions(np.arange(3000))), return_counts=True)
    assert cells.tolist() == [0, 2, 6, 8]
    assert chisquare(counts).pvalue > 0.001
    for action in (1, 0, 5):  # X wins at once in cell 8, and in two more moves in 2, 3 or 6.
        step(games, action)
    assert set(choices(player, games.positions(np.arange(100))).tolist()) == {8}


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_alphabeta_on_openspiel_agrees_with_plain_minimax(depth):
    rules, game = compiled_rules("tictactoe"), find_game("openspiel:tic_tac_toe")
    for seed in range(4):
        state = pyspiel.load_game("tic_tac_toe").new_initial_state()
        for games, actions in random_games(CompiledGame(rules), 1, seed):
            state = state if actions is None else state.child(actions[0])
            if len(state.history()) > 2 and not state.is_terminal():
                values = minimax(rules, games.positions([0])[0], state.current_player(), depth)
                picks = choices(AlphaBetaPlayer(game, depth), [state] * 60)
                assert set(picks.tolist()) == best_of(values)


@pytest.mark.parametrize("name", ["tictactoe", "openspiel:tic_tac_toe"])
def test_mcts_holds_perfect_play_to_a_draw_and_beats_random(name):
    game = find_game(name)
    assert not scores(game, MCTSPlayer(game, 3000), AlphaBetaPlayer(game, 9), 10).any()
    assert scores(game, MCTSPlayer(game, 200), RandomPlayer(game.spec), 40).mean() > 0.75


def test_mcts_grows_stronger_with_simulations():
    game = CompiledGame(compiled_rules("connect_four"))
    assert scores(game, MCTSPlayer(game, 500), MCTSPlayer(game, 50), 100).mean() > 0.6
    assert len(scores(game, MCTSPlayer(game, 1), MCTSPlayer(game, 1), 20)) == 20


def test_mcts_does_not_peek_at_the_dice():
    game = CompiledGame(gamble())
    positions = started(game, 200).positions(np.arange(200))
    assert not choices(MCTSPlayer(game, 500), positions).any()


def test_searches_resume_between_rows(monkeypatch):
    game = CompiledGame(compiled_rules("connect_four"))
    positions = started(game, 400).positions(np.arange(400))
    calls, uct = [], search_compiled.uct
    monkeypatch.setattr(search_compiled, "uct", lambda *args: calls.append(1) or uct(*args))
    picks = choices(MCTSPlayer(game, 400), positions)
    assert len(calls) > 1 and np.isin(picks[-100:], [2, 3, 4]).mean() > 0.7


@pytest.mark.parametrize("original", ["classic/connect_four-v3", "classic/tictactoe-v3"])
@pytest.mark.parametrize(("kind", "effort"), [(AlphaBetaPlayer, 3), (MCTSPlayer, 30)])
def test_search_from_observations_equals_search_from_positions(original, kind, effort):
    twin, plain = find_game(original), find_game(original, compiled=False)
    results = [scores(game, kind(game, effort), kind(game, 2), 30) for game in (twin, plain)]
    assert results[0].tolist() == results[1].tolist()


def test_act_takes_the_win_in_pettingzoos_own_game_from_the_second_seat():
    env = pettingzoo.make("aec", "classic/connect_four-v3")
    env.reset()
    for column in (0, 5, 0, 5, 1, 5, 0):
        env.step(column)
    observation, _, _, _, info = env.last()
    game = find_game("connect_four_v3")
    for player in AlphaBetaPlayer(game, 2, seed=0), MCTSPlayer(game, 2000, seed=0):
        assert {player.act(observation, info) for _ in range(5)} == {5}


def test_a_missing_or_wrong_restore_is_named():
    rules = compiled_rules("tictactoe")
    env = rules.env()
    env.reset()
    env.step(4)
    for restore, error, message in [
        (None, InputError, r"restore\(state, seat, observation\)"),
        (lambda state, seat, observation: None, GameError, "check restore"),
    ]:
        player = AlphaBetaPlayer(CompiledGame(dataclasses.replace(rules, restore=restore)), 2)
        with pytest.raises(error, match=message):
            player.act(env.observe("player_2"))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kuhn_poker", "peek"),
        ("openspiel:liars_dice", "hides information"),
        ("openspiel:matrix_rps", "same time"),
        ("openspiel:pig", "chance"),
        ("classic/rps-v2", "same time"),
        ("CartPole-v1", "one seat"),
    ],
)
def test_games_that_cannot_be_searched_are_refused(name, reason):
    game = find_game(name)
    assert not can_search(game)
    with pytest.raises(InputError, match=reason):
        AlphaBetaPlayer(game, 2)


def test_mcts_plays_openspiel_games_of_chance():
    game = find_game("openspiel:pig", {"winscore": 10})
    assert scores(game, MCTSPlayer(game, 200), RandomPlayer(game.spec), 100).mean() > 0.2


def test_limits(monkeypatch):
    game = CompiledGame(compiled_rules("connect_four"))
    assert can_search(game)
    for kind, effort in (AlphaBetaPlayer, 0), (AlphaBetaPlayer, 101), (MCTSPlayer, 10**7):
        with pytest.raises(InputError, match="must be a whole number from 1 to"):
            kind(game, effort)
    monkeypatch.setattr(search, "MAX_COMPILED_MOVES", 1000)
    monkeypatch.setattr(Simulator, "most_moves", 1000)
    for each in game, find_game("openspiel:connect_four"):
        with pytest.raises(InputError, match="lower its depth"):
            scores(each, AlphaBetaPlayer(each, 42), RandomPlayer(each.spec), 2)
