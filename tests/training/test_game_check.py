import json

import pytest

import gymleague
from gymleague.games.inspection import worker_trial
from tests.support.team_games import Rope, throws_paid


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    monkeypatch.setattr(worker_trial, "worker_faults", lambda game: [])


def test_it_finds_the_known_facts_of_tic_tac_toe():
    result = gymleague.check("tictactoe_v3")
    assert (result.faults, result.compiled) == ([], True)
    assert result.teams == [["player_1"], ["player_2"]]
    assert (result.turn_based, result.zero_sum, result.chance) == (True, True, False)
    assert (result.min_steps, result.longest_seen, result.groups[0]["actions"]) == (5, 9, 9)
    assert json.loads(json.dumps(result.to_json()))["dense_rewards"] is False


def test_a_factory_gets_the_game_options():
    result = gymleague.check(Rope, game_args={"steps": 3}, teams="together")
    assert (result.mean_steps, len(result.teams), result.teams_basis) == (3, 1, "declared")


def test_a_game_that_cannot_be_made_is_a_fault_and_a_wrong_name_is_an_error():
    def broken():
        raise KeyError("lost")

    result = gymleague.check(broken)
    assert "KeyError" in result.faults[0] and result.seats is None
    assert result.to_json() == {"game": "broken", "faults": result.faults}
    with pytest.raises(gymleague.InputError):
        gymleague.check("no_such_game")


def test_a_game_that_cannot_be_played_still_shows_its_spaces():
    def fail():
        raise KeyError("lost")

    shown = gymleague.check(lambda: Rope(3, on_step=fail)).to_json()
    assert set(shown) == {"game", "compiled", "seats", "groups", "mask", "faults", "not_seen"}
    assert "KeyError" in shown["faults"][0]


def test_an_algorithms_faults_are_reported_once_the_game_has_passed(monkeypatch):
    def failing(algorithm, game):
        raise gymleague.GameError(f"{algorithm} is slow\n{len(game.spec.agents)} seats")

    monkeypatch.setattr("gymleague.training.conformance.check_algorithm", failing)
    result = gymleague.check("tictactoe_v3", algorithm="own.py:Own")
    assert result.faults == ["own.py:Own is slow", "2 seats"] and result.zero_sum


def test_it_says_when_play_does_not_show_the_teams():
    result = gymleague.check(lambda: throws_paid(0, 0, 0)).to_json()
    assert (result["teams"], result["teams_basis"], result["faults"]) == (None, "nothing", [])
    assert "--set game.teams=" in result["not_seen"][0]


def test_an_observation_that_omits_the_position_is_a_fault():
    (fault,) = gymleague.check("openspiel:quoridor").faults
    assert "leaves out part of the position" in fault
