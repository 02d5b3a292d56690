"""The code that runs in a bot's own process."""

import pickle
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.games.spec import GameSpec
from gymleague.parallel.global_random import seed_globals
from gymleague.players.bots.faults import fault_of, shown
from gymleague.players.bots.log import drop_output_if_full, print_to
from gymleague.players.contract import Fault, Player
from gymleague.players.outside import OutsidePlayer


class BotHost:
    """Runs a bot in its own process, and answers with a `Fault` whenever the bot fails."""

    def __init__(self, spec: GameSpec, log: Path | None) -> None:
        self._spec, self._log = spec, log
        print_to(log)
        warnings.showwarning = _print_warning  # They are the bot's own, and belong in its log.

    def load(self, make: bytes) -> Fault | None:
        """Make the bot by calling a pickled factory. Raise `InputError` if it was misnamed."""
        seed_globals(0)
        try:
            self._player = OutsidePlayer(self._spec, pickle.loads(make)())
        except BaseException as error:
            if type(error) is InputError and fault_of(error).detail == str(error):
                raise  # None of the bot's code is in its traceback, so the call was wrong.
            return _logged(error)
        return None

    def begin(self, seats: list[int], seed: int) -> Fault | None:
        """Start a game in which the bot has these seats."""
        if self._log:
            drop_output_if_full()
        seed_globals(seed)
        if isinstance(self._player.player, Player):  # Ours draw from a generator of their own.
            self._player.player._rng = np.random.default_rng(seed)
        self._player.begin(np.array(seats), np.random.default_rng(seed))
        try:
            self._acts = {seat: self._player.actor(seat) for seat in seats}
        except BaseException as error:
            return _logged(error)
        return None

    def act(self, request: bytes) -> bytes | None:
        """Answer a pickled (seat, observation, info) with a pickled (seconds taken, outcome).

        The outcome is a `Fault`, the encoded action, or the `repr` of an action outside the space.
        The answer is None if the request names a class that this process cannot import.
        """
        try:
            seat, observation, info = pickle.loads(request)
        except (ImportError, AttributeError):
            return None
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
