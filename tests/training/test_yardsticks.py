"""A run moves on from a yardstick that it nearly always beats, at a cost that it can afford."""

from types import SimpleNamespace

import numpy as np
import pytest

import gymleague
from gymleague.games.lookup import find_game
from gymleague.league.manager import LeagueManager
from gymleague.training.run_folder import RunFolder
from gymleague.training.yardsticks import Yardsticks
from tests.support.planted_runs import record_games
from tests.support.runs import stop_after, weights


def yardsticks_of(game, moves, given=()):
    league = LeagueManager("pfsp")
    league.add("baseline random", kind="baseline")
    algorithm, record = (
        SimpleNamespace(plan=SimpleNamespace(moves=moves)),
        SimpleNamespace(given=given),
    )
    setup = SimpleNamespace(league=league, game=find_game(game), algorithm=algorithm, record=record)
    setup.profile = None
    return Yardsticks(setup), league


def meet(yardsticks, league, wins, losses):
    """Have a new snapshot meet the strongest yardstick, and return the next one's name."""
    new, rival = league.snapshot(0, 1), list(yardsticks.costs())[-1]
    for side in (0, 1):
        record_games(league, new, rival, side, wins, 0, losses)
    yardsticks.review({}, 20, 1)
    return league.members[list(yardsticks.costs())[-1]].name


def test_it_takes_a_high_score_in_enough_games_and_goes_as_deep_as_it_can_pay():
    ladder = yardsticks_of("openspiel:connect_four", 400_000)
    assert meet(*ladder, 16, 4) == "baseline random"
    assert meet(*ladder, 5, 0) == "baseline random"
    assert meet(*ladder, 10, 0) == "baseline alphabeta:2"
    assert ladder[0].score() == ("random", 1)  # Until the new one has been met.
    assert meet(*ladder, 12, 8) == "baseline alphabeta:2"
    assert ladder[0].score() == ("alphabeta:2", 0.6)
    assert meet(*ladder, 20, 0) == "baseline alphabeta:4"
    assert meet(*ladder, 20, 0) == "main-0006"
    assert meet(*ladder, 20, 0) == "main-0007"


@pytest.mark.parametrize(
    ("game", "moves", "given", "then"),
    [
        ("openspiel:connect_four", 10**4, (), "main-0001"),
        ("kuhn_poker", 10**9, (), "main-0001"),
        ("openspiel:connect_four", 10**9, ["league.baseline"], "baseline random"),
    ],
)
def test_no_search_is_taken_up_that_is_too_costly_impossible_or_unwanted(game, moves, given, then):
    assert meet(*yardsticks_of(game, moves, given), 20, 0) == then


def test_a_search_of_a_python_game_keeps_to_its_share_of_the_steps(root):
    game = find_game(f"{root}/envs/nim.py:env")
    yardsticks, league = yardsticks_of(game, 10**7)
    for _ in range(3):
        strongest = meet(yardsticks, league, 20, 0)
    search, games = league.ids("baseline")[-1], 0
    for trained in range(0, 10**5, 10**3):
        yardsticks.review(shares := yardsticks.share_out(200, 10, trained), 10, trained)
        games += shares.get(search, 0)
    # With three moves in a position, a search of six plies visits 3 ** 3 positions at the least.
    assert strongest == "baseline alphabeta:6" and 0.01 < games * 10 * 27 / 10**5 < 0.05


def test_a_run_scores_its_guests_and_resumes_exactly_across_a_change_of_yardstick(tmp_path, root):
    def start(name):
        settings = {"learner.hidden": [64], "league.evaluation": 0.5}
        settings |= {"league.players": ["ann=random"], "training.epoch_moves": 1000}
        game, options = f"{root}/envs/nim.py:env", {"moves": 12_000, "seed": 0, "workers": 0}
        return gymleague.Training(game, tmp_path / name, settings=settings, **options)

    whole = start("whole").finish()
    lines = RunFolder(whole.run).metrics()
    names = [line["metric_name"] for line in lines]
    assert names[0] == "score vs random" and names[-2] != names[0]
    assert whole.status.guests["ann"] > 0.8 and whole.evaluation.opponents["ann"].score > 0.8
    stop_after(start("cut"), len(lines) - 1)
    assert gymleague.resume(tmp_path / "cut", workers=0).evaluation == whole.evaluation
    assert np.array_equal(weights(tmp_path / "cut"), weights(whole.run))
