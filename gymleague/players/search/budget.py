"""The budget of a guided search for one move: a number of simulations, or a time."""

import re
from typing import NamedTuple

from gymleague.errors import InputError
from gymleague.players.search.players import within

MAX_SIMULATIONS = 100_000
MAX_TIMED_SIMULATIONS = 1_000_000
SHORTEST_SECONDS, LONGEST_SECONDS = 0.001, 600


class MoveBudget(NamedTuple):
    """The simulations and seconds allowed for a move. Reaching either ends the search."""

    simulations: int
    seconds: float | None = None

    @classmethod
    def parse(cls, text: str) -> "MoveBudget":
        """Return the budget that text such as "200", "0.1s" or "100ms" describes."""
        if re.fullmatch(r"\d{1,30}", text):
            return cls(within("the simulations of search", int(text), MAX_SIMULATIONS))
        if not (time := re.fullmatch(r"(\d+\.?\d*|\.\d+)(s|ms)", text)):
            raise InputError(
                "search needs a number and a trained player, as in search:200:runs/c4, or a time "
                f"for each move, as in search:0.1s:runs/c4; {text[:40]!r} is neither"
            )
        seconds = float(time[1]) / (1000 if time[2] == "ms" else 1)
        if not SHORTEST_SECONDS <= seconds <= LONGEST_SECONDS:
            raise InputError(
                f"the time of search must be from {SHORTEST_SECONDS}s to {LONGEST_SECONDS}s, "
                f"not {text[:40]}"
            )
        return cls(MAX_TIMED_SIMULATIONS, seconds)
