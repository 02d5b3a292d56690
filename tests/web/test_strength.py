import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gymleague.league.manager import LeagueManager
from gymleague.rating.ranking import rank
from gymleague.rating.results import Results, bare_games
from gymleague.training.monitoring.repeats import Repeats
from gymleague.web.report.strength import (
    rate,
    record_against,
    record_alone,
    stakes_vary,
    wilson_interval,
)
from tests.support.planted_runs import record_games


def league_of(snapshots, sides=2):
    league = LeagueManager("pfsp", sides=sides)
    return league, *(league.snapshot(0, moves) for moves in range(snapshots))


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (7, 20), (199, 200), (50, 50)])
def test_the_interval_of_a_score_is_scipys(wins, games):
    wanted = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert wilson_interval(wins / games, games) == pytest.approx(tuple(wanted))


def test_a_mixture_is_judged_by_who_plays_on_each_side():
    league, first, second, rival = league_of(3)
    strategy = [(0.75, [first, second]), (0.25, [second, second])]
    record_games(league, first, rival, 0, 80, 0, 20)
    record_games(league, first, rival, 1, 0, 0, 500)  # a side that it is not delivered for
    record_games(league, second, rival, 0, 0, 10, 0)
    assert record_against(league, strategy, rival, Repeats()) is None
    record_games(league, second, rival, 1, 10, 0, 30)
    record = record_against(league, strategy, rival, Repeats())
    assert record.games == 150
    assert record.score == pytest.approx((0.75 * 0.8 + 0.25 * 0.5 + 0.25) / 2)
    assert record.mean_return == pytest.approx((0.75 * 0.6 - 0.5) / 2)


def test_a_return_has_students_interval():
    league, alone = league_of(1, sides=1)
    returns = np.array([3.0, 9.0, 4.0, 20.0, 11.0])
    league.record(alone, alone, np.zeros(5, int), returns[:, None])
    record, wanted = record_alone(league, alone, Repeats()), stats.ttest_1samp(returns, 0)
    assert record.mean_return + record.return_margin == pytest.approx(
        wanted.confidence_interval().high
    )


def test_ratings_count_each_game_once():
    league, first, second = league_of(2)
    record_games(league, first, second, 0, 100, 11, 61)
    record_games(league, second, first, 0, 35, 100, 36)
    ratings = rate(league, [first, second], Repeats())  # 136-111-96 is +40.70 +/- 30.43
    assert ratings.elo[0] - ratings.elo[1] == pytest.approx(40.70, abs=0.2)
    assert 2 * ratings.margin[0] == pytest.approx(30.43, abs=0.3)


def test_playing_more_on_the_better_side_raises_no_rating():
    league, first, second = league_of(2)
    record_games(league, first, second, 0, 900, 0, 100)
    record_games(league, first, second, 1, 1, 0, 9)
    assert rate(league, [first, second], Repeats()).elo == pytest.approx([0, 0], abs=1e-6)


def test_two_games_played_over_and_over_are_as_sure_as_two_games():
    league, first, second = league_of(2)
    repeats = Repeats()
    for side, result in enumerate([(64, 0, 0), (0, 0, 64)]):
        record_games(league, first, second, side, *result)
        repeats.note((first, second), 0, [np.array([side, 1, 2])] * 64, steps=0)
    two_games = rank(Results(["a", "b"], bare_games([0, 0], [1, 1], [1.0, 0.0]))).players[0]
    assert rate(league, [first, second], repeats).margin[0] == pytest.approx(two_games.high)
    record = record_against(league, [(1.0, [first] * 2)], second, repeats)
    assert (record.games, record.distinct) == (128, 2)
    assert (record.score_low, record.score_high) == wilson_interval(0.5, 2)


def test_games_against_a_player_that_draws_lots_all_count():
    league, first, second = league_of(2)
    random, repeats = league.add("random", kind="baseline"), Repeats()
    repeats.note((first, random), 0, [np.array([0, move % 3]) for move in range(8)], steps=0)
    for rival, distinct in [(random, 16), (second, 2)]:
        for side in (0, 1):
            record_games(league, first, rival, side, 8, 0, 0)
        assert record_against(league, [(1.0, [first] * 2)], rival, repeats).distinct == distinct


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=6), min_size=1, max_size=4))
def test_distinct_openings_are_those_of_a_set(rounds):
    repeats, openings = Repeats(), []
    for moves in rounds:
        repeats.note((0, 1), len(openings), [np.array([move, 9]) for move in moves], steps=1)
        openings += moves
    repeats = Repeats.from_state(repeats.state())
    wanted = [len(set(openings[:games])) for games in range(len(openings) + 1)]
    assert repeats.distinct(np.arange(len(openings) + 1)).tolist() == wanted


@pytest.mark.parametrize(("stakes", "vary"), [([1.0], False), ([1.0, 2.0, 7.0], True)])
def test_stakes_are_seen_to_vary_with_three_seats(stakes, vary):
    league, first, second = league_of(2, sides=3)
    rng = np.random.default_rng(0)
    returns = (3 * np.eye(3)[rng.integers(3, size=90)] - 1) * rng.choice(stakes, (90, 1))
    league.record(first, second, np.arange(90) % 3, returns)
    assert stakes_vary(league) == vary
