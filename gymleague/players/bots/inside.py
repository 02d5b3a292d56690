"""A bot that competes in the referee's own process."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from gymleague.games.spec import GameSpec
from gymleague.games.watchdog import Hang, limited
from gymleague.parallel.global_random import seeded_globals
from gymleague.parallel.worker import TIMEOUT_REMEDY
from gymleague.players.binned import fitted
from gymleague.players.bots.faults import Forfeiter, fault_of
from gymleague.players.bots.log import BotLog
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Fault, Player, Turn
from gymleague.players.outside import OutsidePlayer

MAX_HANGS = 2
"""The hangs in a row after which a bot is no longer called, since each costs a whole timeout."""


class GuardedPlayer(OutsidePlayer):
    """A bot that forfeits when it fails or hangs, and whose output goes to its log."""

    def __init__(self, spec: GameSpec, player: Any, timeout: float, log: BotLog | None) -> None:
        super().__init__(spec, player)
        self.forfeits = True
        self._timeout, self._log = timeout, log
        self._ask_in_time = limited(super()._ask, timeout)
        self._hangs: list[Hang] = []

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        super().begin(slots, rng)
        if self._log:
            self._log.drop_if_full()

    def choose(self, turn: Turn) -> np.ndarray:
        with self._log or nullcontext():
            return super().choose(turn)

    def _ask(self, slot: int, observation: Any, info: dict[str, Any], agent: str) -> Any:
        if len(self._hangs) == MAX_HANGS:
            raise self._hangs[-1].with_traceback(None)
        try:
            action = self._ask_in_time(slot, observation, info, agent)
        except Hang as hang:
            self._hangs.append(hang)
            raise
        self._hangs.clear()
        return action

    def _fault_of(self, error: BaseException) -> Fault:
        reason, detail = _fault_within(self._timeout, error)
        given_up = f". After {MAX_HANGS} such moves in a row, it is no longer asked"
        return Fault(reason, detail + given_up * (len(self._hangs) == MAX_HANGS))


def guarded(spec: GameSpec, make: Callable[[], Any], terms: Terms) -> Player:
    """Return the player that `make` makes, or one that forfeits every game if that fails."""
    log = terms.open_log()
    try:
        with log or nullcontext(), seeded_globals(0):
            player = limited(make, terms.timeout)()
        if isinstance(player, OutsidePlayer):
            player = player.player
        if isinstance(player, Player):
            return fitted(player, spec, None)
        return GuardedPlayer(spec, player, terms.timeout, log)
    except (Exception, SystemExit) as error:
        return Forfeiter(spec, _fault_within(terms.timeout, error))


def _fault_within(seconds: float, error: BaseException) -> Fault:
    if not isinstance(error, Hang):
        return fault_of(error)
    where = f"after {seconds:g} s it was still at {error.place}"
    return Fault("time", f"{where}; if it is only slow, {TIMEOUT_REMEDY}")
