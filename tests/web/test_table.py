"""What the play page tells, and keeps from, the person at each kind of game."""

import re

import numpy as np
import pytest
from gymnasium import spaces

from envs.liars_dice import LiarsDice
from gymleague.algorithms.advice import Advice
from gymleague.arena.levels.folder import Level, Levels, write_levels
from gymleague.errors import InputError
from gymleague.games.lookup import find_game
from gymleague.players.user_code import UserCode
from gymleague.web.play.hints import hints
from gymleague.web.play.roster import Roster, action_bins_of
from gymleague.web.venue import Venue
from tests.support.echo_game import Echo
from tests.support.foreseeable_players import save_untrained
from tests.support.tab import LEFTMOST, Tab, client_of

FIRST = "tests.support.foreseeable_players:first"


def three(teams="apart", pay=(0, 0, 0)):
    def game():
        env = Echo(*[spaces.Discrete(2)] * 3, pay=pay)
        env.metadata = {"teams": teams}
        return env

    return game


def test_a_game_that_hides_nothing_shows_both_sides_moves_by_name():
    tab = Tab(client_of("envs/nim.py:env", LEFTMOST), LEFTMOST)
    assert tab.labels("moves") == ["take 1", "take 2", "take 3"]
    assert "7 left" in tab.play(1)["text"]
    assert tab.labels("log") == ["take 2", "take 1"]
    assert "unchecked" not in tab.view


def test_a_seat_is_told_its_own_die_and_the_other_only_at_the_end():
    tab = Tab(client_of("envs/liars_dice.py:env", LEFTMOST), LEFTMOST)
    (die,) = re.fullmatch(r"your die: (\d)", tab.view["text"]).groups()
    assert "rolled" not in str(tab.play(0))
    assert tab.labels("log") == ["one 1"]
    assert f"player_0 rolled {die}\nplayer_1 rolled" in tab.play(12)["text"]
    assert tab.labels("log") == ["one 1", "one 2", "liar"]


def test_a_picture_that_may_tell_too_much_is_flagged_and_the_observation_is_shown():
    class Wordless(LiarsDice):
        observation_string = None

    view = Tab(client_of(Wordless, "random"), "random").view
    assert view["unchecked"] and view["observation_matters"]
    assert view["observation"].startswith("observation")


def test_a_member_of_a_team_sees_its_energy_and_shares_the_result():
    tab = Tab(client_of("envs/tug_of_war.py:env", FIRST), FIRST)
    assert "your energy: 3" in tab.view["text"]
    assert "your energy: 1" in tab.play(2)["text"]
    while not tab.view["over"]:
        tab.play(0)
    assert tab.view["status"] == "Your team wins"


@pytest.mark.parametrize(
    ("teams", "returns", "person", "result"),
    [
        ("together", [-30, -35.2, -32.6], 0, "Game over: the team's return is \N{MINUS SIGN}32.6"),
        ("apart", [-1, -4, -2], 0, "You win"),
        ("apart", [1, 1, -2], 0, "You share first place"),
        ("apart", [1, 1, -2], None, "a and b share first place"),
        ("apart", [2, 2, 2], 0, "A draw"),
        ([["a", "c"], ["b"]], [3, 2, 0], 0, "Your team loses"),
        ([["a", "c"], ["b"]], [3, 1, 0], None, "a + c win"),
    ],
)
def test_the_result_compares_sides(teams, returns, person, result):
    assert Venue(find_game(three(teams)), ["random"]).result(np.array(returns), person) == result


@pytest.mark.parametrize(
    ("teams", "named", "seated"),
    [
        ("apart", "xyz", "xyz"),
        ("apart", "xxy", "xxy"),
        ("apart", "xy", "xyy"),
        ("together", "xy", "xyy"),
        ([["a", "c"], ["b"]], "xy", "xyx"),
    ],
)
def test_the_players_named_take_a_seat_or_a_side_each(teams, named, seated):
    client = client_of(three(teams), *(f"{name}=random" for name in named))
    setup = client.get("/api/setup").json()
    tab = Tab(client, "random", None, players=[place["player"] for place in setup["places"]])
    assert setup["watch"]
    assert "".join(seat["name"] for seat in tab.view["seats"]) == seated


def test_sides_that_are_paid_for_different_things_get_returns_and_no_verdict():
    venue = Venue(find_game("mpe/simple_tag-v4"), ["random"])
    assert venue.result(np.zeros(4), 3) == "Game over: your return is 0"
    assert venue.result(np.array([0, 0, 0, -2.0]), None) == "Game over"


def test_the_name_of_a_particle_is_written_on_its_dot():
    game = find_game("mpe/simple_tag-v4", render=True)
    with game.open(1) as games:
        games.reset(np.array([0]), np.array([0]))
        frame, spots = games.render(0), game.declared.spots(games.live(0))
    colours = [frame[int(y * frame.shape[0]), int(x * frame.shape[1])] for x, y in spots]
    assert [colour.argmax() for colour in colours] == [0, 0, 0, 1]  # Three are red, one is green.


def test_a_game_that_hides_nothing_need_not_say_so():
    tab = Tab(client_of("envs/ramparts.py:env", LEFTMOST), LEFTMOST)
    assert not tab.play(36)["secret"]
    assert tab.labels("log") == ["b1-a1", "a5-a4"]


def test_moves_that_are_declared_public_are_listed_while_the_dice_stay_hidden():
    class Aloud(LiarsDice):
        metadata = LiarsDice.metadata | {"public_moves": True}

    tab = Tab(client_of(Aloud, LEFTMOST), LEFTMOST)
    assert "rolled" not in str(tab.play(0))
    assert tab.labels("log") == ["one 1", "one 2"]


def test_holdem_lists_the_bets_and_calls_a_seat_as_its_picture_does():
    pytest.importorskip("rlcard")
    tab = Tab(client_of("classic/texas_holdem-v4", LEFTMOST), LEFTMOST)
    view = tab.play(1)
    assert not view["over"] and "image" not in view
    assert {move["seat"] for move in view["log"]} == {0, 1}
    assert [seat["agent"] for seat in view["seats"]] == ["Player 1", "Player 2"]
    assert "player_" not in str(view)


def test_a_player_that_samples_shows_its_chances_and_a_greedy_one_its_values():
    values, mask = np.float32([[1, 0]]), np.ones(2, bool)
    kind, numbers = hints(Advice(np.array([[0.6, 0.4]]), values), mask)
    assert (kind, numbers.tolist()) == ("probabilities", [0.6, 0.4])
    assert hints(Advice(np.array([[1.0, 0]]), values), mask)[0] == "values"


def test_one_name_cannot_stand_for_two_players():
    with pytest.raises(InputError, match="two players are called x"):
        Roster(find_game("tictactoe"), ["x=random", f"x={LEFTMOST}"])


def test_a_random_opening_is_marked_and_is_only_for_games_that_need_one():
    tab = Tab(client_of("connect_four", "random"), "random", opening=2)
    tab.play(None, 3)
    assert [move.get("random") for move in tab.view["log"]] == [True, True, None, None]
    kuhn = client_of("kuhn_poker", "random")
    assert kuhn.get("/api/setup").json()["opening"] == 0
    body = {"seat": 0, "players": ["random"] * 2, "opening": 1}
    assert "at most 0 random moves" in kuhn.post("/api/games?advice=false", json=body).text


def test_a_seat_that_cannot_move_in_othello_is_said_to_pass():
    tab, statuses = Tab(client_of("othello", LEFTMOST), LEFTMOST, None), []
    while not tab.view["over"]:
        statuses.append(tab.send(None).json()["status"])
    seats = [move["seat"] for move in tab.view["log"]]
    assert seats == [turn % 2 for turn in range(len(seats))]
    assert tab.labels("log").count("pass") == sum("had to pass" in said for said in statuses) > 0


def test_a_search_over_a_trained_player_gives_values(tmp_path):
    name = f"search:20:{save_untrained(tmp_path / 'p', find_game('tictactoe'))}"
    view = Tab(client_of("tictactoe", name), name).view
    assert view["advice"] == "values"
    assert None not in [move["value"] for move in view["moves"]]


def test_every_level_of_a_folder_is_offered_and_the_middle_one_is_seated(tmp_path):
    game = find_game("tictactoe")
    files = [save_untrained(tmp_path / f"{n}.safetensors", game, seed=n) for n in range(3)]
    levels = [Level(f"level-{n + 1}", files[n], 0, 100 * n, 0, 0, 0, 0, 0) for n in range(3)]
    write_levels(tmp_path, Levels("tictactoe", "p", 0, 1, "elo", levels, []))
    assert action_bins_of([str(tmp_path)], UserCode()) is None
    client = client_of("tictactoe", str(tmp_path), files[2])
    setup = client.get("/api/setup").json()
    names = setup["players"]["Levels, weakest first"]
    assert names == [f"{tmp_path}: level-{n + 1} (Elo {100 * n})" for n in range(3)]
    assert setup["places"][0]["player"] == names[1]
    assert Tab(client, names[2]).view["moves"] == Tab(client, files[2]).view["moves"]
    assert Tab(client, names[0]).view["moves"] != Tab(client, files[2]).view["moves"]
