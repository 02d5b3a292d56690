"""A bot that was given as a Python object, and competes in the referee's own process."""

from typing import Any

from gymleague.games.spec import GameSpec
from gymleague.games.watchdog import Hang, limited
from gymleague.parallel.worker import TIMEOUT_REMEDY
from gymleague.players.bots.faults import fault_of
from gymleague.players.bots.terms import GIVEN_UP, MAX_HANGS
from gymleague.players.contract import Fault
from gymleague.players.outside import OutsidePlayer


class GuardedPlayer(OutsidePlayer):
    """A bot that plays one game at a time, and forfeits it if it fails or hangs."""

    def __init__(self, spec: GameSpec, player: Any, timeout: float) -> None:
        super().__init__(spec, player)
        self.forfeits, self.batched, self._timeout = True, False, timeout
        self._ask_in_time = limited(super()._ask, timeout)
        self._hangs: list[Hang] = []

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
        if not isinstance(error, Hang):
            return fault_of(error)
        where = f"after {self._timeout:g} s it was still at {error.place}"
        given_up = GIVEN_UP * (len(self._hangs) == MAX_HANGS)
        return Fault("time", f"{where}; if it is only slow, {TIMEOUT_REMEDY}{given_up}")
