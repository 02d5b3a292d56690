"""Random play tells dice from cards, as OpenSpiel's own declarations do."""

from dataclasses import replace

import pytest

from gymleague import find_game
from gymleague.games.inspection.profile import profile_game
from gymleague.games.inspection.traits import Traits
from tests.support.board_games import Countdown

OPEN = ["backgammon", "pig", "einstein_wurfelt_nicht", "maedn", "checkers", "oware"]
HIDDEN = ["liars_dice", "oh_hell", "crazy_eights", "dark_hex", "phantom_ttt"]
HIDDEN += ["turn_based_simultaneous_game(game=oshi_zumo())"]


def traits_of(game):
    return Traits.of(game, profile_game(game))


@pytest.mark.parametrize("name", OPEN + HIDDEN)
def test_an_undeclared_game_is_guessed_right(name):
    game = find_game(f"openspiel:{name}")
    game.declared = replace(game.declared, perfect_information=None)
    assert traits_of(game).perfect_information == (name in OPEN)


class Bargain(Countdown):
    """Both gain more if the second seat ends it."""

    def move(self, action):
        return super().move(action) and [(1, 0), (2, 3)][self.seat]


class Drawn(Countdown):
    """A winner takes one from each of two others, and some games pay nobody."""

    def move(self, action):
        returns = super().move(action)
        return returns and (returns if action else [0, 0, 0])


def test_a_game_that_pays_only_for_winning_is_strictly_competitive():
    assert traits_of(find_game(lambda: Drawn((1, -1, -1)), teams="apart")).strictly_competitive
    assert not traits_of(find_game(Bargain, teams="apart")).strictly_competitive
