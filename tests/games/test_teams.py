"""Which seats play together: as declared, and as guessed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague.errors import InputError
from gymleague.games.inspection.profile import profile_game, sides_of
from gymleague.games.inspection.team_guess import guess_sides
from gymleague.games.lookup import find_game
from gymleague.games.teams import declared_sides, describe_teams, teams_of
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


def guess(agents, returns):
    return guess_sides(agents, returns, np.abs(returns), np.ones(len(returns)))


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
    assert guess_sides(agents, returns, -returns, steps) == armies


def test_roles_that_only_gain_are_one_party_unless_they_are_named_as_rivals():
    kills = np.random.default_rng(0).poisson(1.0, (20, 4)).astype(float)
    assert guess(["archer_0", "archer_1", "knight_0", "knight_1"], kills)[0] == ((0, 1, 2, 3),)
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
