"""The suite's games."""

from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


class Entry(NamedTuple):
    game: str
    """The GAME, as gymleague takes it."""
    dice: bool = False
    seats: int = 2
    held_out: bool = False
    """Whether gymleague's defaults were chosen without a look at this game."""

    @property
    def openspiel(self):
        """The game's name in OpenSpiel, or None if it is not from there."""
        source, _, name = self.game.partition(":")
        return name if source == "openspiel" else None


SUITE = {
    "ramparts": Entry(f"{ROOT}/envs/ramparts.py:env"),
    "breakthrough": Entry("openspiel:breakthrough"),
    "othello": Entry("openspiel:othello"),
    "go9": Entry("openspiel:go(board_size=9)"),
    "backgammon": Entry("openspiel:backgammon", dice=True),
    "einstein": Entry(f"{HERE}/einstein.py:env", dice=True),
    "rolit": Entry(f"{HERE}/rolit.py:env", seats=3),
    "checkers": Entry("openspiel:checkers", held_out=True),
    "amazons": Entry(f"{HERE}/amazons.py:env", held_out=True),
    "pente": Entry(f"{HERE}/pente.py:env", held_out=True),
}
GAMES = SUITE | {
    "connect4": Entry("connect_four_v3"),
    "chess": Entry("openspiel:chess"),
    "go19": Entry("openspiel:go(board_size=19)"),
}
"""The suite, and the games that have only a row of their own."""

TWO_PLIES = f"{ROOT}/agents/ramparts_two_plies.py"
