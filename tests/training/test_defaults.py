"""The default settings, on a table of games and budgets. Nothing is trained."""

from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

import pytest
import torch

from gymleague import InputError, find_game
from gymleague.algorithms.parts.sizing import row_bytes
from gymleague.algorithms.registry import find_algorithm
from gymleague.algorithms.task import Hardware, Task
from gymleague.games.inspection.profile import profile_game
from gymleague.games.inspection.traits import Traits
from gymleague.training.setup.config_input import read_config
from gymleague.training.setup.league_defaults import complete, may_average, phase_moves

ENVS = Path(__file__).parents[2] / "envs"
BOARD, HIDDEN = {"perfect_information", "decided_at_the_end"}, {"hidden_information"}
GAMES = {  # The name, its arguments, and the traits that its rules give it.
    "connect four": ("connect_four_v3", {}, BOARD),
    "hex": ("hex", {"size": 11}, BOARD),
    "tic-tac-toe": ("tictactoe_v3", {}, BOARD),
    "nim": (f"{ENVS}/nim.py:env", {"stones": 21}, BOARD | {"python_env"}),
    "kuhn": ("kuhn_poker", {}, HIDDEN | {"decided_at_the_end"}),
    "leduc": ("leduc_poker", {}, HIDDEN | {"decided_at_the_end"}),
    "dice": (f"{ENVS}/liars_dice.py:env", {}, HIDDEN | {"decided_at_the_end", "python_env"}),
    "throw": (
        f"{ENVS}/rock_paper_scissors.py:env",
        {},
        HIDDEN | {"decided_at_the_end", "python_env", "short"},
    ),
    "cart pole": ("CartPole-v1", {}, {"python_env"}),
    "mountain car": ("MountainCar-v0", {}, {"python_env", "steering"}),
}
BUDGETS = SHORT, MEDIUM, LONG = 20_000, 1_000_000, 100_000_000

every_game = pytest.mark.parametrize("name", GAMES)
every_budget = pytest.mark.parametrize("moves", BUDGETS)


@cache
def studied(name):
    game = find_game(*GAMES[name][:2])
    return game, profile_game(game)


def defaults(name, moves=None, settings=(), *, seconds=None, move_takes=None, actors=1):
    """The completed config, and DQN's plan."""
    game, profile = studied(name)
    profile = replace(profile, seconds_per_move=move_takes or profile.seconds_per_move)
    given = read_config(None, {"learner.algorithm": "dqn", **dict(settings)})
    traits, dqn = Traits.of(game, profile), find_algorithm("dqn")
    task = Task(
        game=game,
        profile=profile,
        traits=traits,
        seconds=seconds,
        moves=moves,
        hardware=Hardware(torch.device("cpu"), actors),
        network=None,
        games_at_once=given.config.training.given_or("games_at_once", None),
        phase_moves=partial(phase_moves, given.config.league, profile, traits),
        may_average=may_average(given.config.league),
    )
    plan = dqn(given.candidates[dqn], task).plan
    return complete(given.config, task, plan), plan


def values(config, keys):
    return [getattr(getattr(config, key.split(".")[0]), key.split(".")[1]) for key in keys]


def has(name, trait):
    return trait in GAMES[name][2]


@every_game
def test_random_play_shows_the_traits_of_the_rules(name):
    traits = asdict(Traits.of(*studied(name)))
    assert {trait for trait, present in traits.items() if present} == GAMES[name][2]


PACE = "learner.batch_size", "replay.replay_ratio", "replay.capacity", "training.games_at_once"
TUNING = "learner.optimizer", "learner.learning_rate", "learner.gamma", "learner.temperature"
LEAGUE = "league.phase_moves", "league.contenders", "league.evaluation", "league.lineup"
KNOWN = {  # The published figures rest on these rules.
    ("connect four", SHORT): [
        (128, 0.8125, 5000, 32),
        ("soap", 0.00636, 0.9908, 0.092),
        (1000, 4, 0.02, 1),
    ],
    ("connect four", LONG): [
        (2048, 0.0625, 524288, 4096),
        ("soap", 0.02, 0.9908, 0.092),
        (3840000, 8, 0.02, 1),
    ],
    ("tic-tac-toe", MEDIUM): [
        (512, 0.0625, 131072, 1024),
        ("soap", 0.00424, 0.99, 0.1),
        (50000, 4, 0.02, 1),
    ],
    ("kuhn", MEDIUM): [(256, 0.0625, 7200, 512), ("soap", 0.002, 0.99, 0.1), (28800, 103, 1.0, 4)],
    ("dice", MEDIUM): [
        (512, 0.5, 7680, 512),
        ("soap", 2e-3 * 512 / 1000, 1.0, 0.0395),
        (4096, 2, 0.02, 1),
    ],
    ("throw", SHORT): [(32, 0.5, 250, 32), ("soap", 0.00071, 0.99, 0.1), (1000, 18, 0.3, 2)],
    ("cart pole", LONG): [
        (2048, 0.875, 524288, 512),
        ("soap", 0.00566, 0.99, 0.01),
        (512000, 8, 0.06, 1),
    ],
    ("mountain car", SHORT): [
        (128, 0.875, 20000, 4),
        ("soap", 0.00141, 0.99, 0.01),
        (1600, 4, 0.06, 1),
    ],
}


@pytest.mark.parametrize(("name", "moves"), KNOWN)
def test_known_values(name, moves):
    config, _ = defaults(name, moves)
    found = [tuple(values(config, keys)) for keys in (PACE, TUNING, LEAGUE)]
    assert found == KNOWN[name, moves]


@every_game
@every_budget
def test_a_budget_of_moves_ignores_the_measured_speed(name, moves):
    assert defaults(name, moves, move_takes=1e-6)[0] == defaults(name, moves, move_takes=0.1)[0]


@every_game
@every_budget
def test_a_run_has_enough_updates_epochs_and_games(name, moves):
    (config, plan), (game, profile) = defaults(name, moves), studied(name)
    batch, phases = config.learner.batch_size, moves / config.league.phase_moves
    assert plan.moves == moves
    assert plan.updates >= 200
    assert moves / config.training.epoch_moves >= 100
    assert 2 <= phases <= 400
    assert config.league.phase_moves >= 8 * profile.mean_moves
    assert phases >= 20 or moves < 20 * 8 * profile.mean_moves
    games_in_each_place = moves / profile.mean_moves / config.training.games_at_once
    assert games_in_each_place >= 32 / 2**0.5 or config.training.games_at_once == 4
    assert 4 * batch <= config.replay.capacity <= 2**29 / row_bytes(game.spec)


@every_game
def test_a_longer_run_gets_larger_batches_and_bolder_steps_and_reuses_no_more(name):
    short, medium, long = (defaults(name, moves)[0] for moves in BUDGETS)
    assert short.learner.batch_size < medium.learner.batch_size <= long.learner.batch_size
    rates = [config.learner.learning_rate for config in (short, medium, long)]
    if long.learner.mixing:  # Its rate never decays, so a longer run starts with less noise.
        assert rates[2] < rates[1]
    else:
        assert rates[0] < rates[1] <= rates[2]
    assert short.replay.replay_ratio >= medium.replay.replay_ratio >= long.replay.replay_ratio


@every_game
@every_budget
def test_hidden_information_gets_a_league_for_a_mixture(name, moves):
    config, _ = defaults(name, moves)
    league, hidden = config.league, has(name, "hidden_information")
    mixing = name in ("leduc", "dice")  # The others have too few situations.
    assert (config.learner.mixing, league.solver == "average") == (mixing, mixing)
    if mixing:
        config, _ = defaults(name, moves, {"league.preset": "psro"})
        assert (config.learner.mixing, (league := config.league).solver) == (False, "nash")
    assert (league.lineup > 1, league.evaluation >= 0.3) == (hidden, hidden)
    assert league.contenders >= 8 if hidden else league.contenders <= 8
    if hidden:  # A best response must answer today's opponents, not those in old rows.
        assert config.replay.replay_ratio <= 0.5
        assert config.replay.capacity < league.phase_moves


@every_game
def test_exploration_and_the_discount_follow_the_traits(name):
    config, _ = defaults(name, MEDIUM)
    assert (config.learner.persistence > 1) == has(name, "steering")
    assert (config.training.opening > 0) == has(name, "perfect_information")
    assert (config.learner.temperature >= 0.02) == has(name, "decided_at_the_end")
    if has(name, "decided_at_the_end"):  # The result must still count at the first move.
        assert config.learner.gamma ** (studied(name)[1].mean_moves / 2) > 0.89


@pytest.mark.parametrize(
    ("name", "solver", "baseline"),
    [
        ("connect four", "nash", "alphabeta:4"),
        ("nim", "nash", "random"),  # It has no compiled rules to search.
        ("kuhn", "nash", "random"),  # A search would see the cards.
        ("leduc", "average", "random"),
        ("cart pole", "returns", None),
    ],
)
def test_the_solver_and_the_baseline(name, solver, baseline):
    league = defaults(name, MEDIUM)[0].league
    assert (league.solver, league.baseline) == (solver, baseline)


@pytest.mark.parametrize(
    ("name", "moves", "settings", "patterns", "hidden"),
    [
        ("connect four", MEDIUM, {}, 8, [64, 64]),
        ("connect four", LONG, {}, 8, [128, 64, 64]),
        ("connect four", MEDIUM, {"learner.hidden": [32]}, 0, [32]),
        ("connect four", MEDIUM, {"learner.hidden": [32], "learner.patterns": 8}, 8, [32]),
        ("connect four", MEDIUM, {"learner.patterns": 0}, 0, [128, 128]),
        ("tic-tac-toe", LONG, {}, 0, [128, 128]),
        ("cart pole", LONG, {}, 0, [128, 128]),
    ],
)
def test_the_network(name, moves, settings, patterns, hidden):
    learner = defaults(name, moves, settings)[0].learner
    assert (learner.patterns, learner.hidden) == (patterns, hidden)


@pytest.mark.parametrize(("side", "patterns", "grids"), [(6, 0, True), (16, 8, False)])
def test_a_board_with_more_planes_gets_patterns_if_it_is_large(monkeypatch, side, patterns, grids):
    monkeypatch.setitem(GAMES, name := f"go {side}", ("go_v6", {"board_size": side}))
    learner = defaults(name, MEDIUM)[0].learner
    assert (learner.patterns, learner.grids) == (patterns, grids)


def test_patterns_without_a_board_are_refused():
    with pytest.raises(InputError, match="needs a board"):
        defaults("cart pole", MEDIUM, {"learner.patterns": 8})


def test_under_a_time_budget_rows_are_reused_as_far_as_moves_are_dear():
    fast, slow, shared = (
        defaults("cart pole", seconds=600, move_takes=cost, actors=actors)
        for cost, actors in [(1e-6, 1), (1e-3, 1), (1e-3, 64)]
    )
    assert slow[0].replay.replay_ratio == 7 / 8
    assert max(fast[0].replay.replay_ratio, shared[0].replay.replay_ratio) < 7 / 8
    assert slow[1].moves < 600 / 1e-3 < min(fast[1].moves, shared[1].moves)


@every_game
def test_given_settings_stand_and_the_others_follow_from_them(name):
    given = {"learner.batch_size": 64, "learner.gamma": 0.5, "replay.replay_ratio": 1}
    given |= {"training.games_at_once": 7, "league.phase_moves": 1234}
    config, _ = defaults(name, LONG, given)
    assert values(config, given) == list(given.values())
    assert config.learner.learning_rate < defaults(name, LONG)[0].learner.learning_rate
    assert config.learner.samples_per_move == 4  # With no fresh rows, this sets the pace.


@every_game
def test_targets_are_soft_only_in_a_long_game_that_is_decided_at_its_end(name):
    assert defaults(name, MEDIUM)[0].learner.soft_targets == (name == "hex")


def test_mixing_is_refused_by_its_own_name_in_a_game_with_one_side():
    with pytest.raises(InputError, match=r"learner\.mixing is for contests"):
        defaults("cart pole", SHORT, {"learner.mixing": True})
