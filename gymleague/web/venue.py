"""What all the games on one page share: the game, its board, its sides and who sits where."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gymleague.games.board.diagram import find_diagram
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import profile_game
from gymleague.games.inspection.traits import Traits
from gymleague.games.teams import Sides, side_of_seats, side_returns, sides_by_label, team_name
from gymleague.games.words.api import Words

MINUS = "\N{MINUS SIGN}"
PROFILE_SECONDS = 3.0
MAX_PLACES = 8
"""With more seats than this, the page chooses a player for each side rather than each seat."""


class Venue:
    """A game, and the players that were `named` for it, in order.

    A *place* is a set of seats for which the page chooses one player.
    """

    def __init__(self, game: Game, named: Sequence[str]) -> None:
        self.game, self.words, declared = game, Words(game), game.declared
        self.agents = declared.seat_names or game.spec.agents
        seats = len(self.agents)
        wanted = seats > 1 or declared.board or game.rules or game.plain
        profile = profile_game(game, PROFILE_SECONDS, ask=False) if wanted else None
        traits = profile and Traits.of(game, profile)
        self.diagram = profile and find_diagram(game, profile, self.words, PROFILE_SECONDS)
        self.sides: Sides = profile.sides if profile else ((0,),)
        self.in_turns = bool(self.diagram or (profile and profile.turn_based))
        is_open = declared.perfect_information or (traits and traits.perfect_information)
        self.hides_nothing = seats == 1 or bool(is_open)
        self._has_winners = bool(traits and traits.strictly_competitive)
        self.opening = profile.opening if profile and self.hides_nothing else 0
        """The number of random steps that a game may begin with; 0 if chance varies it already."""
        self._named, self._side_of = named, side_of_seats(self.sides).tolist()
        by_seat = len(named) >= seats or len(self.sides) == 1
        self._first_players = np.minimum(range(seats) if by_seat else self._side_of, len(named) - 1)
        kinds = self._side_of if len(self.sides) <= MAX_PLACES else [0] * seats
        alike = list(zip(self._first_players.tolist(), kinds, strict=True))
        self.places = sides_by_label(range(seats) if seats <= MAX_PLACES else alike)

    def setup(self) -> dict[str, Any]:
        """Return the data from which the page builds its form for a new game."""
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
        """Describe the result of `returns` ([P]) to the person in a seat, or to a spectator."""
        totals = side_returns(returns[None], self.sides)[0]
        if len(totals) == 1:
            whose = "the team's return" if len(returns) > 1 else "the return"
            return f"Game over: {whose} is {_figure(totals[0])}"
        if not self._has_winners:  # Sides that are paid for different things cannot be ranked.
            if person is None:
                return "Game over"
            return f"Game over: your return is {_figure(returns[person])}"
        best = np.flatnonzero(totals == totals.max()).tolist()
        if len(best) == len(totals):
            return "A draw"
        if person is None:
            names = " and ".join(self._name(self.sides[side]) for side in best[:MAX_PLACES])
            if len(best) > 1:
                return f"{names if len(best) <= MAX_PLACES else len(best)} share first place"
            return f"{names} win" if len(self.sides[best[0]]) > 1 else f"{names} wins"
        side = self._side_of[person]
        verb = "lose" if side not in best else "win" if len(best) == 1 else "share"
        outcome = f"You {verb}" if len(self.sides[side]) == 1 else f"Your team {verb}s"
        return outcome + " first place" * (verb == "share")

    def _name(self, seats: Sequence[int]) -> str:
        return team_name([self.agents[seat] for seat in seats])


def _figure(total: float) -> str:
    return (f"{total:,.0f}" if abs(total) >= 1000 else f"{total:z.3g}").replace("-", MINUS)
