"""The code that runs in a bot's own process."""

import pickle
import sys
import time
import warnings
from typing import Any

import numpy as np

from gymleague.games.spec import GameSpec
from gymleague.parallel.global_random import seed_globals
from gymleague.players.bots.faults import fault_of, shown
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Fault
from gymleague.players.outside import OutsidePlayer


class BotHost:
    """Runs a bot in its own process, and answers with a `Fault` whenever the bot fails."""

    def __init__(self, spec: GameSpec, terms: Terms) -> None:
        self._spec, self._log = spec, terms.open_log()
        if self._log:
            self._log.take_over()
        warnings.showwarning = _print_warning  # They are the bot's own, and belong in its log.

    def load(self, make: bytes) -> Fault | None:
        """Make the bot by calling a pickled factory."""
        seed_globals(0)
        try:
            self._player = OutsidePlayer(self._spec, pickle.loads(make)())
        except BaseException as error:
            return _logged(error)
        return None

    def begin(self, seats: list[int], seed: int) -> Fault | None:
        """Start a game in which the bot has these seats."""
        if self._log:
            self._log.drop_if_full()
        seed_globals(seed)
        self._player.begin(np.array(seats), np.random.default_rng(seed))
        try:
            self._acts = {seat: self._player.actor(seat) for seat in seats}
        except BaseException as error:
            return _logged(error)
        return None

    def act(self, request: bytes) -> bytes:
        """Answer a pickled (seat, observation, info) with a pickled (seconds taken, outcome).

        The outcome is a `Fault`, the encoded action, or the `repr` of an action outside the space.
        """
        seat, observation, info = pickle.loads(request)
        began = time.perf_counter()
        try:
            action = self._acts[seat](observation, info, self._spec.agents[seat])
            seconds = time.perf_counter() - began
            return pickle.dumps((seconds, self._encoded(seat, action)))
        except BaseException as error:
            return pickle.dumps((time.perf_counter() - began, _logged(error)))

    def _encoded(self, seat: int, action: Any) -> Any:
        try:
            return self._spec.groups[self._spec.group_of[seat]].actions.encode(action)
        except (ValueError, TypeError):
            return shown(action)


def _logged(error: BaseException) -> Fault:
    fault = fault_of(error)
    print(fault.detail, file=sys.__stderr__)
    return fault


def _print_warning(
    message: Any, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    print(warnings.formatwarning(message, category, filename, lineno), end="", file=sys.__stderr__)
