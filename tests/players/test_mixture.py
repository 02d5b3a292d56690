import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.games.lookup import find_game
from gymleague.players.contract import Player
from gymleague.players.mixture import Mixture
from tests.support.tiny_games import Script


class Always(Player):
    def __init__(self, spec, action):
        super().__init__(spec)
        self.action = action

    def choose(self, turn):
        return np.full(len(turn.slots), self.action)


def test_restored_games_keep_the_members_that_were_drawn():
    game = find_game(lambda: Script([("a", (0, 0))] * 4))

    def new_loop(seed):
        mixture = Mixture(game.spec, [(0.5, Always(game.spec, action)) for action in (0, 1)])
        return PlayLoop(game.open(32), lambda _: mixture, np.random.default_rng(seed))

    first, second = new_loop(0), new_loop(1)
    first.start(np.arange(32), np.zeros((32, 2), np.int64), np.arange(32))
    first.decide()
    first.advance()
    second.restore(first.state())
    second.decide()
    assert set(first.actions[:, 0]) == {0, 1}
    assert np.array_equal(second.actions, first.actions)
