"""The suite's games, and how a player of each is scored."""

from typing import NamedTuple

import numpy as np

import gymleague
from gymleague.arena.exploitability.exact import exact_exploitability
from gymleague.arena.schedule import Schedule, play_out
from gymleague.games.inspection.profile import sides_of
from gymleague.games.teams import side_of_seats, side_returns

FIRST_SEED = 2**30


class Entry(NamedTuple):
    kind: str
    game: str
    episodes: int
    """That score a finished player. With none, its score is minus its exact exploitability."""
    args: dict | None = None
    opponent: str = "random"
    held_out: bool = False
    """Whether gymleague's defaults were chosen without a look at this game."""

    def find(self):
        return gymleague.find_game(self.game, self.args or {}, compiled=False)


GAMES = {
    "LunarLander": Entry("Control", "LunarLander-v3", 48),
    "MountainCar": Entry("Sparse", "MountainCar-v0", 48),
    "BipedalWalker": Entry("Continuous", "BipedalWalker-v3", 16),
    "MinAtar Breakout": Entry("Pixels", "MinAtar/Breakout-v1", 192),
    "simple_spread": Entry("Cooperative", "simple_spread_v4", 320),
    "simple_reference": Entry("Cooperative", "simple_reference_v3", 480),
    "Knights Archers Zombies": Entry("Cooperative", "knights_archers_zombies_v11", 32),
    "Pursuit": Entry("Cooperative", "pursuit_v6", 8, {"max_cycles": 200}),
    "Leduc poker": Entry("Cards", "openspiel:leduc_poker", 0),
    "Hopper": Entry("Continuous", "Hopper-v5", 24),
    "simple_tag": Entry(
        "Two against two", "simple_tag_v4", 320, {"num_good": 2, "num_adversaries": 2}
    ),
    "Breakthrough": Entry(
        "Board", "openspiel:breakthrough(rows=6,columns=6)", 64, opponent="mcts:500"
    ),
    "Oh Hell": Entry("Three players", "openspiel:oh_hell", 1800),
    "MinAtar Asterix": Entry("Pixels", "MinAtar/Asterix-v1", 128, held_out=True),
    "Reacher": Entry("Continuous", "Reacher-v5", 200, held_out=True),
    "Hearts": Entry("Four players", "openspiel:hearts", 1600, held_out=True),
}


class Judge:
    """Scores the players of one game, always on the same seeds."""

    def __init__(self, entry):
        self._entry, self.game = entry, entry.find()
        self.sides = sides_of(self.game)
        self._opponent = gymleague.load(entry.opponent, self.game)

    def score(self, player, finished=True):
        """A seat's mean return, on each side in turn. A point of a curve gets fewer episodes."""
        if not self._entry.episodes:
            return -exact_exploitability(self.game, player)
        episodes = self._entry.episodes // (1 if finished else 4)
        deal, side = np.divmod(np.arange(episodes), len(self.sides))
        seating = (side_of_seats(self.sides) != side[:, None]).astype(np.int64)
        with self.game.open(min(len(deal), 32)) as games:
            players = player, self._opponent
            outcome = play_out(games, players.__getitem__, Schedule(seating, FIRST_SEED + deal))
        return float(side_returns(outcome.returns, self.sides)[np.arange(len(side)), side].mean())
