"""Properties that the default settings must have, each with its reason. Nothing is trained."""

import math
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

import pytest
import torch

from gymleague import InputError, find_game
from gymleague.algorithms.registry import BUILT_IN, find_algorithm
from gymleague.algorithms.task import Hardware, Task
from gymleague.games.board.api import find_layout
from gymleague.games.inspection.profile import profile_game
from gymleague.games.inspection.traits import Traits
from gymleague.training.setup.config_input import read_config
from gymleague.training.setup.league_defaults import complete, may_average, phase_moves
from tests.support.control_games import Sacrifice

ENVS = Path(__file__).parents[2] / "envs"
BOARD = {"perfect_information", "strictly_competitive", "decided_at_the_end"}
HIDDEN = {"hidden_information", "strictly_competitive"}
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
        HIDDEN | {"decided_at_the_end", "python_env", "fixed_length"},
    ),
    "cart pole": ("CartPole-v1", {}, {"python_env"}),
    "mountain car": ("MountainCar-v0", {}, {"python_env", "steering", "fixed_length"}),
}
EXTRAS = {  # For single tests.
    "othello": ("othello", {}),
    "small go": ("go_v6", {"board_size": 6}),
    "ramparts": (f"{ENVS}/ramparts.py:env", {}),
    "sumo": (f"{ENVS}/sumo.py:env", {}),
    "team": (Sacrifice, {}),
    "pendulum": ("Pendulum-v1", {}),
    "oh hell": ("openspiel:oh_hell", {}),
}
BUDGETS = SHORT, MEDIUM, LONG = 20_000, 1_000_000, 100_000_000

every_game = pytest.mark.parametrize("name", GAMES)
every_budget = pytest.mark.parametrize("moves", BUDGETS)
every_algorithm = pytest.mark.parametrize("algorithm", BUILT_IN)


@cache
def studied(name):
    game = find_game(*(GAMES | EXTRAS)[name][:2])
    return game, profile_game(game)


@cache
def layout_of(name):
    return find_layout(*studied(name))


def defaults(
    name, moves=None, settings=(), algorithm="dqn", *, seconds=None, move_takes=None, actors=1
):
    """The completed config, and the algorithm's plan."""
    game, profile = studied(name)
    profile = replace(profile, seconds_per_move=move_takes or profile.seconds_per_move)
    given = read_config(None, {"learner.algorithm": algorithm, **dict(settings)})
    traits, kind = Traits.of(game, profile), find_algorithm(algorithm)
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
        layout=layout_of(name),
    )
    plan = kind(given.candidates[kind], task).plan
    return complete(given.config, task, plan), plan


def values(config, keys):
    return [getattr(getattr(config, key.split(".")[0]), key.split(".")[1]) for key in keys]


def has(name, trait):
    return trait in GAMES[name][2]


@every_game
def test_random_play_shows_the_traits_of_the_rules(name):
    traits = asdict(Traits.of(*studied(name)))
    assert {trait for trait, present in traits.items() if present} == GAMES[name][2]


# Every algorithm.


@every_algorithm
@every_game
@every_budget
def test_a_budget_of_moves_ignores_the_measured_speed(algorithm, name, moves):
    """A seed must fix the run, on a fast machine and on a slow one."""
    fast, slow = (defaults(name, moves, (), algorithm, move_takes=cost) for cost in (1e-6, 0.1))
    assert fast == slow


@every_algorithm
@every_game
@every_budget
def test_a_run_has_enough_updates_epochs_and_games(algorithm, name, moves):
    (config, plan), (_, profile) = defaults(name, moves, (), algorithm), studied(name)
    games, snapshots = moves / profile.mean_moves, moves / config.league.phase_moves
    assert plan.moves == moves
    # A learning curve needs a hundred points, and twenty snapshots if there are games to fill them.
    assert moves / config.training.epoch_moves >= 100
    assert snapshots >= (20 if games >= 20 * 8 else 2)
    # Each snapshot costs a file and evaluation games, so it must have learned something new.
    assert snapshots <= 400
    assert games / snapshots >= 8
    assert plan.updates / max(snapshots, 20) >= 10
    # The games still under way at the end teach nothing of their result, so they must be few.
    # The aim is one in 32, which rounding to a power of two may miss by a factor of √2.
    # Zero-sum targets learn from unfinished games too, and a residual network is slow on few.
    share = 8 if getattr(config.learner, "channels", 0) else 32
    assert config.training.games_at_once <= max(games / share * 2**0.5, 4)


@every_algorithm
@every_game
def test_even_the_longest_run_fits_a_laptop(algorithm, name):
    assert sum(defaults(name, LONG, (), algorithm)[1].memory.values()) < 0.6e9


@every_algorithm
@every_game
def test_a_longer_run_gets_larger_batches_and_more_updates(algorithm, name):
    """It can afford both less noise in each gradient step and more of them."""
    short, medium, long = (defaults(name, moves, (), algorithm)[1] for moves in BUDGETS)
    assert short.batch_size < medium.batch_size <= long.batch_size
    assert short.updates < medium.updates < long.updates


@every_algorithm
@every_game
def test_the_discount_and_the_opening_follow_the_traits(algorithm, name):
    config, _ = defaults(name, MEDIUM, (), algorithm)
    # Without chance, self-play would meet the same few positions again and again.
    assert (config.training.opening > 0) == has(name, "perfect_information")
    if has(name, "decided_at_the_end"):  # The result must still count at a seat's first move.
        kept = config.learner.gamma ** (studied(name)[1].mean_moves / 2)
        assert kept > (0.89 if algorithm == "dqn" else 0.8)


@every_algorithm
@every_game
@every_budget
def test_hidden_information_gets_a_league_for_a_mixture(algorithm, name, moves):
    """Solving for a mixture takes varied opponents, many contenders and accurate payoffs."""
    league = defaults(name, moves, {"league.preset": "psro"}, algorithm)[0].league
    hidden = has(name, "hidden_information")
    assert (league.lineup > 1, league.evaluation >= 0.3) == (hidden, hidden)
    assert league.contenders >= 8 if hidden else league.contenders <= 8


@every_algorithm
@pytest.mark.parametrize(
    ("name", "solver", "baseline"),
    [
        ("connect four", "nash", "alphabeta:4"),
        ("nim", "nash", "random"),  # It has no compiled rules to search.
        ("kuhn", "nash", "random"),  # A search would see the cards.
        ("cart pole", "returns", None),  # It has no opponents.
    ],
)
def test_the_solver_and_the_baseline(algorithm, name, solver, baseline):
    league = defaults(name, MEDIUM, (), algorithm)[0].league
    assert (league.solver, league.baseline) == (solver, baseline)


@every_algorithm
@every_game
def test_given_settings_stand(algorithm, name):
    given = {"learner.batch_size": 64, "learner.gamma": 0.5, "learner.hidden": [9]}
    given |= {"training.games_at_once": 7, "league.phase_moves": 1234}
    config, plan = defaults(name, LONG, given, algorithm)
    assert values(config, given) == list(given.values())
    assert (plan.batch_size, plan.gamma, plan.games_at_once) == (64, 0.5, 7)


@every_algorithm
def test_a_time_budget_buys_more_moves_of_a_fast_game_or_with_more_workers(algorithm):
    fast, slow, shared = (
        defaults("cart pole", None, (), algorithm, seconds=600, move_takes=cost, actors=actors)[1]
        for cost, actors in [(1e-6, 1), (1e-3, 1), (1e-3, 64)]
    )
    assert slow.moves < 600 / 1e-3 < min(fast.moves, shared.moves)


# DQN.


@every_game
@every_budget
def test_replay_holds_several_batches_but_no_outdated_opponents(name, moves):
    config, _ = defaults(name, moves, {"league.preset": "psro"})
    assert config.replay.capacity >= 4 * config.learner.batch_size  # Or batches would repeat.
    if has(name, "hidden_information"):  # A best response must answer this phase's opponents.
        assert config.replay.replay_ratio <= 0.5
        assert config.replay.capacity < config.league.phase_moves


@every_game
def test_a_longer_run_takes_larger_steps_and_reuses_no_more(name):
    """Its larger batches are less noisy, and its moves are less scarce."""
    short, medium, long = (defaults(name, moves)[0] for moves in BUDGETS)
    rates = [config.learner.learning_rate for config in (short, medium, long)]
    if long.learner.mixing:  # Its rate never decays, so a longer run starts with less noise.
        assert rates[2] < rates[1]
    else:
        assert rates[0] < rates[1] <= rates[2]
    assert short.replay.replay_ratio >= medium.replay.replay_ratio >= long.replay.replay_ratio


def test_under_a_time_budget_transitions_are_reused_more_where_moves_are_slow():
    fast, slow, shared = (
        defaults("cart pole", seconds=600, move_takes=cost, actors=actors)[0].replay.replay_ratio
        for cost, actors in [(1e-6, 1), (1e-3, 1), (1e-3, 64)]
    )
    assert max(fast, shared) < slow == 7 / 8  # The manual promises up to eight uses.


@every_game
def test_other_settings_follow_from_those_given(name):
    learner = defaults(name, LONG, {"learner.batch_size": 64, "replay.replay_ratio": 1})[0].learner
    assert learner.learning_rate < defaults(name, LONG)[0].learner.learning_rate  # More noise.
    assert learner.samples_per_move  # With no fresh transitions to wait for, this sets the pace.


@every_game
@every_budget
def test_only_card_games_too_large_to_solve_are_mixed_and_averaged(name, moves):
    config, large = defaults(name, moves)[0], name in ("leduc", "dice")
    assert (config.learner.mixing, config.league.solver == "average") == (large, large)
    if large:  # PSRO is itself a way to solve for the mixture.
        config, _ = defaults(name, moves, {"league.preset": "psro"})
        assert (config.learner.mixing, config.league.solver) == (False, "nash")


def test_mixing_is_refused_by_its_own_name_in_a_game_with_one_side():
    with pytest.raises(InputError, match=r"learner\.mixing is for contests"):
        defaults("cart pole", SHORT, {"learner.mixing": True})


@every_game
def test_exploration_repeats_actions_only_to_steer_and_avoids_plain_blunders(name):
    learner = defaults(name, MEDIUM)[0].learner
    assert (learner.persistence > 1) == has(name, "steering")  # Elsewhere it would waste turns.
    # Throwing away a whole unit of return teaches little, so the softmax hardly ever does.
    assert 0 < math.exp(-1 / learner.temperature) < 1e-4


def test_the_less_one_move_decides_the_lower_the_temperature():
    """The values of the actions then lie closer, and the softmax must still tell them apart."""
    names = "tic-tac-toe", "connect four", "hex"
    first, second, third = (defaults(name, MEDIUM)[0].learner.temperature for name in names)
    assert first > second > third


@pytest.mark.parametrize(
    ("name", "soft"),
    [
        ("hex", True),  # The bias of a maximum adds up over many hardly discounted moves.
        ("othello", True),
        ("connect four", True),  # Zero-sum targets bootstrap at every move of either seat.
        ("kuhn", False),  # Few moves add little bias, and the best reply is in reach.
        ("mountain car", False),  # It is long, but its discount damps the bias.
    ],
)
def test_targets_are_soft_only_where_the_bias_of_a_maximum_adds_up(name, soft):
    assert defaults(name, MEDIUM)[0].learner.soft_targets == soft


@pytest.mark.parametrize(
    ("name", "settings", "patterns"),
    [
        ("connect four", {}, True),
        ("connect four", {"learner.hidden": [32]}, False),  # Widths alone mean a plain network.
        ("connect four", {"learner.hidden": [32], "learner.patterns": 8}, True),
        ("connect four", {"learner.patterns": 0}, False),
        ("tic-tac-toe", {}, False),  # A dense network learns so small a board, and is faster.
        ("cart pole", {}, False),
    ],
)
def test_line_patterns_are_for_boards(name, settings, patterns):
    assert bool(defaults(name, MEDIUM, settings)[0].learner.patterns) == patterns


@pytest.mark.parametrize(
    ("name", "settings", "residual"),
    [
        ("ramparts", {}, True),
        ("small go", {}, True),  # Line patterns would read only two of its planes.
        ("hex", {}, True),  # A line spans too little of so large a board.
        ("othello", {}, False),
        ("othello", {"learner.channels": 16}, True),
        ("ramparts", {"learner.hidden": [32]}, False),
        ("ramparts", {"learner.frames": 2}, False),
    ],
)
def test_other_boards_get_the_residual_network(name, settings, residual):
    assert bool(defaults(name, MEDIUM, settings)[0].learner.channels) == residual


@pytest.mark.parametrize("name", ["connect four", "othello"])
def test_a_long_run_leaves_line_patterns_for_the_residual_network(name):
    """Patterns level off within minutes, so more time would buy little."""
    short, long = (defaults(name, seconds=seconds)[0].learner for seconds in (60, 600))
    assert short.patterns and not short.channels
    assert long.channels and not long.patterns


def test_the_residual_network_grows_with_the_budget_and_shrinks_with_the_board():
    """A larger one learns more from each move, but must still get enough of them."""

    def size(name, seconds):
        learner = defaults(name, seconds=seconds, move_takes=2e-5)[0].learner
        return learner.channels**2 * learner.layers

    assert size("ramparts", 5) < size("ramparts", 120) < size("ramparts", 3600)
    assert size("hex", 300) < size("ramparts", 300)


@every_game
def test_only_board_games_get_zero_sum_targets(name):
    """A rival's value rests on what it knows, so it is mine, negated, only if we know the same."""
    assert defaults(name, MEDIUM)[0].learner.zero_sum_targets == has(name, "perfect_information")


def test_patterns_without_a_board_are_refused():
    with pytest.raises(InputError, match="needs a board"):
        defaults("cart pole", MEDIUM, {"learner.patterns": 8})


@pytest.mark.parametrize(("name", "grows"), [("connect four", True), ("cart pole", False)])
def test_a_long_run_gets_a_larger_network_unless_the_game_is_small(name, grows):
    medium, long = (sum(defaults(name, moves)[0].learner.hidden) for moves in (MEDIUM, LONG))
    assert long > medium if grows else long == medium


# PPO.


@every_game
@every_budget
def test_a_run_has_many_rollouts_of_several_minibatches(name, moves):
    config, profile = defaults(name, moves, (), "ppo")[0], studied(name)[1]
    # Clipping limits how far one rollout moves the policy, so learning takes many.
    assert moves / config.ppo.rollout >= 50
    # Clipping acts only once a step has moved the policy, so a pass must take several.
    assert config.ppo.rollout >= 2 * config.learner.batch_size
    # An advantage needs the steps that follow it, so each game must add a stretch to a rollout.
    moves_per_step = config.training.games_at_once * profile.mean_moves / profile.mean_steps
    assert config.ppo.rollout / moves_per_step >= 4


def test_a_rollout_gets_more_passes_where_moves_are_slow():
    compiled, fast, slow = (
        defaults(name, None, (), "ppo", seconds=600, move_takes=cost)[0].ppo.epochs
        for name, cost in [("connect four", None), ("cart pole", 1e-6), ("cart pole", 1e-2)]
    )
    assert compiled < fast < slow


@every_game
def test_a_player_samples_where_a_fixed_strategy_could_be_exploited(name):
    play = defaults(name, MEDIUM, (), "ppo")[0].ppo.play
    assert play == ("sample" if has(name, "hidden_information") else "best")


def test_a_player_does_not_sample_its_steering_even_against_a_rival():
    assert defaults("sumo", MEDIUM, (), "ppo")[0].ppo.play == "best"


def test_hidden_information_gets_more_entropy_so_that_bluffs_survive():
    cards, board = (defaults(name, MEDIUM, (), "ppo")[0].ppo for name in ("kuhn", "connect four"))
    assert cards.entropy > board.entropy > 0


@pytest.mark.parametrize(("name", "critic"), [("team", "seats"), ("kuhn", "own")])
def test_the_critic_is_central_where_the_reward_depends_on_teammates(name, critic):
    assert defaults(name, MEDIUM, (), "ppo")[0].ppo.critic == critic


@pytest.mark.parametrize(
    ("name", "algorithm", "temperature"),
    [
        ("cart pole", "ppo", 0.25),
        ("sumo", "ppo", 0),
        ("cart pole", "dqn", 0),
        ("tic-tac-toe", "dqn", 0),
        ("hex", "dqn", 0.006),
    ],
)
def test_the_plan_names_the_form_of_the_policy_that_the_exam_favours(name, algorithm, temperature):
    assert defaults(name, MEDIUM, algorithm=algorithm)[1].temperature == temperature


def test_the_learning_rate_falls_as_other_seats_and_luck_blur_the_targets():
    names, batch = ("cart pole", "team", "oh hell"), {"learner.batch_size": 256}
    alone, team, cards = (defaults(name, MEDIUM, batch)[0].learner.learning_rate for name in names)
    assert alone > team > cards


def test_ppo_looks_no_further_ahead_than_a_game_of_fixed_length_lasts():
    fixed, open_ended = (
        defaults(name, MEDIUM, algorithm="ppo")[0].learner.gamma
        for name in ("pendulum", "cart pole")
    )
    assert 50 < 1 / (1 - fixed) < 100 < 1 / (1 - open_ended)  # A swing lasts 200 steps.
