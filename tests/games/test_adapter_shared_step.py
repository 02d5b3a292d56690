"""Players who take turns in one Gymnasium `step`."""

import gymnasium
import pytest
from gymnasium.spaces import Discrete

from gymleague.errors import GameError
from gymleague.games.inspection.conformance import check_game
from gymleague.games.lookup import find_game
from tests.support.batches import start, step


class Sticks(gymnasium.Env):
    """Take one or two of five sticks. `pay(mover)` is the reward for taking the last."""

    observation_space, action_space = Discrete(6), Discrete(2)

    def __init__(self, players=(0, 1), pay=lambda mover: 1.0):
        self.players, self.pay = players, pay

    def to_play(self):
        return self.players[self.turns % len(self.players)]

    def reset(self, seed=None, options=None):
        self.left, self.turns = 5, 0
        return self.left, {}

    def step(self, action):
        self.left = max(self.left - 1 - action, 0)
        reward = 0 if self.left else self.pay(self.turns % len(self.players))
        self.turns += 1
        return self.left, reward, not self.left, False, {}


@pytest.mark.parametrize("players", [(0, 1), (1, -1), "XO"])
@pytest.mark.parametrize(
    ("pay", "second_wins"),
    [
        (lambda mover: 1.0, [-1, 1]),
        (lambda mover: 1.0 - 2 * mover, [-1, 1]),  # Always the first seat's reward.
        (lambda mover: [3 * (mover == 0), 3 * (mover == 1)], [0, 3]),
    ],
)
def test_the_seat_that_takes_the_last_stick_wins(players, pay, second_wins):
    games = start(lambda: gymnasium.wrappers.TimeLimit(Sticks(players, pay), 9))
    movers = []
    for action in (0, 0, 0, 1):
        movers.append(games.acting[0].tolist().index(True))
        step(games, action)
    assert movers == [0, 1, 0, 1]
    assert games.reward[0].tolist() == second_wins and games.terminated.all()


def test_one_team_shares_the_reward():
    games = start(find_game(Sticks, teams="together"))
    for _ in range(3):
        step(games, 1)
    assert games.reward[0].tolist() == [1, 1]


@pytest.mark.parametrize(("players", "seats"), [((0,), 1), ((0, 1), 2), ((1, 2, 3), 3)])
def test_there_is_a_seat_for_each_player_who_moves(players, seats):
    game = find_game(Sticks, {"players": players})
    assert (len(game.spec.agents), check_game(game).faults) == (seats, [])


def test_a_reward_that_could_be_either_seats_is_refused():
    with pytest.raises(GameError, match="whom the game's reward is for"):
        find_game(lambda: Sticks(pay=lambda mover: 2.0 * mover - 1))
