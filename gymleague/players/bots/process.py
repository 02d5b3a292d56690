"""A bot that competes from a process of its own."""

import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from gymleague.errors import GameError
from gymleague.games.spec import GameSpec
from gymleague.parallel.calls import packed
from gymleague.parallel.worker import TIMEOUT_REMEDY, Worker
from gymleague.players.bots.faults import IllegalAction, fault_of, shown
from gymleague.players.bots.host import BotHost
from gymleague.players.bots.terms import GIVEN_UP, MAX_HANGS, Terms
from gymleague.players.contract import Fault, Player, Turn

GRACE_SECONDS = 0.25
"""The seconds allowed beyond the move time for a bot's answer to arrive from its process."""


class BotProcess(Player):
    """Runs a bot in its own process, one game at a time, and restarts it after a death or hang."""

    remembers = True
    batched = False

    def __init__(self, spec: GameSpec, make: Callable[[], Any], terms: Terms) -> None:
        super().__init__(spec)
        self.forfeits = True
        """Whether a fault forfeits the game instead of raising `GameError`."""
        self._seconds, self._moves, self._hangs = 0.0, 0, 0
        self._make, self._terms = packed(make, "a player"), terms
        self._by_name = True
        """Whether the bot can import the classes in what it is shown, and so compare them."""
        self._worker: Worker | None = None
        self._fault: Fault | None = None
        """The fault, if any, that forfeits the game under way."""
        self._given_up = False
        """Whether the bot is no longer asked, so that its fault forfeits every later game too."""

    def start(self) -> Fault | None:
        """Start the bot unless it is running, and return the fault for which it cannot play."""
        if self._worker is None and not self._given_up:
            # A bot that busy-waited would take a core from the one whose turn it is.
            self._worker = Worker(partial(BotHost, self.spec, self._terms.log), spins=False)
            self._worker.settle()
            self._fault = self._start_up("load", self._make)
            self._given_up = self._fault is not None
        return self._fault if self._given_up else None

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**32))
        if not self.start():
            self._fault = self._start_up("begin", (slots % len(self.spec.agents)).tolist(), seed)
            self._given_up = self._fault is not None and self._fault.reason == "time"

    def choose(self, turn: Turn) -> np.ndarray:
        actions = self.no_actions(turn)
        for row in range(len(actions)):
            move = self._fault or self._move(turn, row)
            if not isinstance(move, Fault):
                actions[row] = move
            elif self.forfeits:
                self._fault = move
                turn.resign(row, move)
            else:
                raise GameError(f"{self.spec.agents[turn.seats[row]]}'s bot failed:\n{move.detail}")
        return actions

    def take_time(self) -> tuple[float, int]:
        """Return the seconds that the bot took, and its number of moves, since the last call."""
        taken, self._seconds, self._moves = (self._seconds, self._moves), 0.0, 0
        return taken

    def close(self) -> None:
        """End the bot's process, and any processes that the bot started."""
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def _move(self, turn: Turn, row: int) -> Any:
        clock, self._moves = self._terms.move_time, self._moves + 1
        limit = clock or self._terms.timeout
        late = f"it gave no move in {limit:g} s, and was stopped"
        seen, request = (int(turn.seats[row]), *turn.view(row)), None
        with suppress(pickle.PicklingError, AttributeError, TypeError):  # A class has no name.
            request = pickle.dumps(seen, pickle.HIGHEST_PROTOCOL) if self._by_name else None
        if not (answer := request and self._call(limit + GRACE_SECONDS, late, "act", request)):
            self._by_name, request = False, packed(seen, "what the game shows a seat")
            answer = self._call(limit + GRACE_SECONDS, late, "act", request)
            answer = answer or Fault("error", "it cannot import what the game shows it")
        hangs = isinstance(answer, Fault) and answer.reason == "time"
        self._seconds, self._hangs = self._seconds + limit * hangs, (self._hangs + 1) * hangs
        if hangs and not clock:  # Each of these costs a whole timeout.
            self._given_up = self._hangs == MAX_HANGS
            remedy = f"if it is only slow, {TIMEOUT_REMEDY}{GIVEN_UP * self._given_up}"
            return Fault("time", f"{late}; {remedy}")
        if isinstance(answer, Fault):
            return answer
        seconds, move = pickle.loads(answer)
        self._seconds += seconds
        if isinstance(move, Fault):
            return move
        if seconds > limit:
            return Fault("time", f"it took {seconds:.3g} s over a move, and may take {limit:g} s")
        actions = self.spec.groups[turn.group].actions
        if not isinstance(move, str):
            mask = turn.masks[row]
            if mask[move] if actions.count else actions.legal(mask[None], np.array([move]))[0]:
                return move
            move = shown(actions.decode(move))
        return fault_of(IllegalAction(self.spec, turn, row, move))

    def _start_up(self, method: str, *arguments: Any) -> Fault | None:
        limit = self._terms.timeout
        late = f"it was not ready to play after {limit:g} s; if it is only slow, {TIMEOUT_REMEDY}"
        return self._call(limit, late, method, *arguments)

    def _call(self, seconds: float, late: str, method: str, *arguments: Any) -> Any:
        worker = self._worker
        assert worker
        try:
            worker.send(method, *arguments)
            if worker.has_answered(min(seconds, 1e6)):
                return worker.receive()
            fault = Fault("time", late)
        except GameError as error:
            fault = _death(worker.exit_status, error)
        worker.kill()
        self.close()
        return fault


def _death(status: int | None, error: GameError) -> Fault:
    if status is None:
        return Fault("error", str(error))
    if status < 0:
        return Fault(
            "exit", f"its process was killed (signal {-status}, {signal.strsignal(-status)})"
        )
    return Fault("exit", f"its process exited with status {status}")
