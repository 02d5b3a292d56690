"""Which seats play together: as declared, and as guessed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gymleague
from gymleague.errors import InputError
from gymleague.games.inspection.profile import profile_game, sides_of
from gymleague.games.inspection.team_guess import guess_sides
from gymleague.games.lookup import find_game
from gymleague.games.teams import declared_sides, describe_teams, teams_of
from tests.support.scripted_games import Beat, Turns
from tests.support.team_games import Rope, Rounds, matrix

AGENTS = ["red_0", "red_1", "blue_0", "blue_1"]
PAIRS, APART = ((0, 1), (2, 3)), ((0,), (1,), (2,), (3,))
DILEMMA = [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]


def sizes(game, **args):
    return [len(side) for side in sides_of(find_game(game, args))]


@pytest.mark.parametrize(
    ("teams", "sides"),
    [
        ("together", ((0, 1, 2, 3),)),
        ("apart", APART),
        ([["blue_1", "blue_0"], ("red_1", "red_0")], PAIRS),
        ("[[red_0, blue_1],[red_1],[blue_0]]", ((0, 3), (1,), (2,))),
    ],
)
def test_declarations(teams, sides):
    assert declared_sides(teams, AGENTS) == sides


@pytest.mark.parametrize(
    ("teams", "message"),
    [
        ("togehter", "give together, apart, or lists"),
        (2, "is 2; give"),
        (AGENTS, "or lists of agents"),
        ([AGENTS, []], "or lists of agents"),
        ({"red": AGENTS}, "or lists of agents"),
        ([AGENTS[:3]], "leaves out 'blue_1'"),
        ([AGENTS, ["red_0"]], "names 'red_0' 2 times"),
        ([["red0"]], "did you mean 'red_0'"),
    ],
)
def test_a_wrong_declaration_is_refused_in_a_line(teams, message):
    with pytest.raises(InputError, match=message) as refusal:
        declared_sides(teams, AGENTS)
    assert "\n" not in str(refusal.value)


def test_the_setting_beats_the_metadata_which_beats_the_guess():
    class Declared(Rope):
        metadata = {"teams": "apart"}  # noqa: RUF012

    profile = profile_game(find_game(Declared, {"steps": 2}))
    assert (profile.sides, profile.basis) == (APART, "declared")
    game = find_game(Declared, {"steps": 2}, teams="together")
    game.open = None  # A declaration needs no play.
    assert sides_of(game) == ((0, 1, 2, 3),)


@pytest.mark.parametrize(
    ("game", "args", "teams"),
    [
        ("simple_spread_v3", {}, [3]),
        ("simple_reference_v3", {}, [2]),
        ("simple_reference_v3", {"continuous_actions": True}, [2]),
        ("knights_archers_zombies_v11", {"max_cycles": 5}, [4]),
        ("openspiel:chinese_checkers(players=3)", {}, [1, 1, 1]),
        ("simple_tag_v4", {}, [3, 1]),
        ("simple_adversary_v3", {}, [1, 2]),
        ("openspiel:kuhn_poker(players=3)", {}, [1, 1, 1]),
    ],
)
def test_known_games(game, args, teams):
    assert sizes(game, **args) == teams


@pytest.mark.parametrize(
    ("table", "goes_on"),
    [
        (DILEMMA, 0),
        (DILEMMA, 0.9),  # Both returns grow with the length of the game.
        ([[(3, 2), (0, 0)], [(0, 0), (2, 3)]], 0),  # The battle of the sexes.
        ([[(4, 4), (0, 3)], [(3, 0), (3, 3)]], 0),  # The stag hunt.
        ([[(0, 0), (-1, 1)], [(1, -1), (-10, -10)]], 0),  # Chicken.
    ],
)
def test_mixed_motives_make_no_team(table, goes_on):
    assert sizes(lambda: matrix(table, goes_on=goes_on)) == [1, 1]


@pytest.mark.parametrize(
    ("agents", "cost"),
    [(AGENTS, 0.01), ("abcd", 0.01), (["red_0", "blue_0", "red_1", "blue_1"], 0.01), (AGENTS, 1)],
)
def test_teammates_may_have_costs_of_their_own(agents, cost):
    assert sides_of(find_game(lambda: Rope(5, cost, agents))) == PAIRS


def test_names_do_not_make_teams_of_rivals():
    def one_wins(game, moves):
        return np.eye(4)[sum(moves) % 4], True

    assert sides_of(find_game(lambda: Rounds(AGENTS, one_wins, 4))) == APART


def market(game, offers):
    """The better offer takes 55% of a random demand."""
    demand, share = game.rng.uniform(0, 100), 0.5 + 0.05 * np.sign(offers[0] - offers[1])
    return (demand * share, demand * (1 - share)), True


@pytest.mark.parametrize("agents", [("player_0", "player_1"), ("agent_0", "agent_1")])
def test_shared_luck_makes_no_team(agents):
    assert sizes(lambda: Rounds(agents, market, 3)) == [1, 1]


@pytest.mark.parametrize("same_every_play", [True, False])
def test_rewards_of_their_own_do_not_part_teammates(same_every_play):
    def pay(game, moves):
        own = 0.4 * game.rng.normal(size=(3, 4))[0 if same_every_play else moves, range(4)]
        return own + np.sign(np.dot(moves, [1, -1, 1, -1])) * np.array([1, -1, 1, -1]), True

    agents = [f"player_{seat}" for seat in range(4)]
    assert sides_of(find_game(lambda: Rounds(agents, pay, 3))) == ((0, 2), (1, 3))


@pytest.mark.parametrize(
    "pay",
    [
        lambda game, moves: ([0, 0], True),
        lambda game, moves: ([game.rng.random()] * 2, True),  # Luck alone.
        lambda game, moves: ([move == 0 for move in moves], True),  # Seldom, and each alone.
    ],
)
def test_where_play_shows_nothing_the_teams_are_asked_for(pay, tmp_path):
    def game():
        return Rounds(["player_0", "player_1"], pay, 10)

    for command in (
        lambda: gymleague.train(game, out=tmp_path / "run", moves=10),
        lambda: gymleague.tournament(game, ["a=random", "b=random"]),
    ):
        with pytest.raises(InputError, match=r"^[^\n]*--set game.teams=[^\n]*$"):
            command()
    assert profile_game(find_game(game, teams="together")).sides == ((0, 1),)


def test_two_seats_that_take_turns_are_rivals_though_every_game_is_drawn():
    profile = profile_game(find_game(lambda: Turns([Beat(then="b"), Beat(terminated="ab")])))
    assert (profile.sides, profile.basis) == (((0,), (1,)), "turns")


def guess(agents, returns):
    ones = np.ones(len(returns))
    return guess_sides(agents, returns, np.abs(returns), ones, ones)


def test_large_armies_with_rare_rewards_are_told_by_their_names():
    agents = [f"{colour}_{number}" for colour in ("red", "blue") for number in range(81)]
    rng = np.random.default_rng(0)
    returns = (
        rng.poisson(0.3, (8, 162)) - rng.poisson(0.3, (8, 162)) + rng.normal(0, 0.01, (8, 162))
    )
    armies = ((tuple(range(81)), tuple(range(81, 162))), "names")
    assert guess(agents, returns) == armies
    steps = np.array([1000, 1000, 5, 5, 5, 5, 5, 5])  # Two games were followed to their end.
    returns = rng.normal(-steps[:, None], np.sqrt(steps)[:, None], (8, 162))
    assert guess_sides(agents, returns, -returns, steps, steps) == armies


def test_roles_that_only_gain_are_teams_only_if_they_are_named_as_sides():
    kills = np.random.default_rng(0).poisson(1.0, (20, 4)).astype(float)
    assert guess(["archer_0", "archer_1", "knight_0", "knight_1"], kills)[1] == "nothing"
    assert guess(AGENTS, kills) == (PAIRS, "names")
    assert guess([f"snake_{n}" for n in range(4)], kills) == (APART, "rewards")
    assert guess([f"snake_{n}" for n in range(4)], 0 * kills) == (APART, "nothing")


@given(st.lists(st.integers(0, 3), min_size=2, max_size=9), st.sampled_from([1e-4, 1.0, 1e4]))
def test_planted_teams_are_found_at_any_scale(team_of, scale):
    rng = np.random.default_rng(len(team_of))
    returns = rng.normal(size=(40, 4))[:, team_of] + 0.05 * rng.normal(size=(40, len(team_of)))
    sides, _ = guess([f"player_{seat}" for seat in range(len(team_of))], scale * returns)
    planted = {tuple(np.flatnonzero(np.equal(team_of, team))) for team in team_of}
    assert set(sides) == planted


def test_teams_are_described_in_a_line():
    agents = [f"a{number}" for number in range(8)]
    sides = [range(7), [7]]
    assert describe_teams(teams_of(sides, agents)) == "a0 + ... + a6 (7 seats) against a7"
    assert describe_teams([[agent] for agent in agents]) == "8 sides, from a0 to a7"
