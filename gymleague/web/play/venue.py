"""What all the tables of one play page share: its game, its sides, and who sits where at first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gymleague.games.contract import Game
from gymleague.games.inspection.profile import profile_game
from gymleague.games.teams import Sides, side_of_seats, side_returns, sides_by_label, team_name
from gymleague.games.words.api import Words

MINUS = "\N{MINUS SIGN}"
PROFILE_SECONDS = 3.0
MOST_PLACES = 8
"""With more seats than this, the page chooses players side by side."""


class Venue:
    """A game, and the players that were `named` for it, in order.

    A *place* is the seats that the page chooses one player for.
    """

    def __init__(self, game: Game, named: Sequence[str]) -> None:
        self.game, self.words, self.agents = game, Words(game), game.spec.agents
        seats = len(self.agents)
        profile = profile_game(game, PROFILE_SECONDS) if seats > 1 else None
        self.sides: Sides = profile.sides if profile else ((0,),)
        self.in_turns = bool(profile and profile.turn_based)
        self.hides_nothing = seats == 1 or game.declared.perfect_information is True
        self.opening = profile.opening if profile and self.hides_nothing else 0
        """The random steps that a game may begin with. Where chance varies it, none."""
        self._named, self._side_of = named, side_of_seats(self.sides).tolist()
        by_seat = len(named) >= seats or len(self.sides) == 1
        self._first_players = np.minimum(range(seats) if by_seat else self._side_of, len(named) - 1)
        kinds = self._side_of if len(self.sides) <= MOST_PLACES else [0] * seats
        alike = list(zip(self._first_players.tolist(), kinds, strict=True))
        self.places = sides_by_label(range(seats) if seats <= MOST_PLACES else alike)

    def setup(self) -> dict[str, Any]:
        """What the page builds its form from."""
        places = [
            {
                "label": self._name(seats),
                "seats": seats,
                "player": self._named[self._first_players[seats[0]]],
            }
            for seats in self.places
        ]
        return {
            "agents": self.agents,
            "sides": self._side_of,
            "places": places,
            "watch": len(self._named) > 1,
            "opening": self.opening,
            "in_turns": self.in_turns,
        }

    def result(self, returns: np.ndarray, person: int | None) -> str:
        """How a game with these `returns` ([P]) ended, for the person in a seat or for all."""
        totals = side_returns(returns[None], self.sides)[0]
        if len(totals) == 1:
            whose = "the team's return" if len(returns) > 1 else "the return"
            total = f"{totals[0]:,.0f}" if abs(totals[0]) >= 1000 else f"{totals[0]:.3g}"
            return f"Game over: {whose} is {total.replace('-', MINUS)}"
        best = np.flatnonzero(totals == totals.max()).tolist()
        if len(best) == len(totals):
            return "A draw"
        if person is None:
            names = " and ".join(self._name(self.sides[side]) for side in best[:MOST_PLACES])
            if len(best) > 1:
                return f"{names if len(best) <= MOST_PLACES else len(best)} share first place"
            return f"{names} win" if len(self.sides[best[0]]) > 1 else f"{names} wins"
        side = self._side_of[person]
        verb = "lose" if side not in best else "win" if len(best) == 1 else "share"
        said = f"You {verb}" if len(self.sides[side]) == 1 else f"Your team {verb}s"
        return said + " first place" * (verb == "share")

    def _name(self, seats: Sequence[int]) -> str:
        return team_name([self.agents[seat] for seat in seats])
