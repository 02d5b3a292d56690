"""A bot that competes from a process of its own, against the clock."""

import os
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
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Fault, Player, Turn

GRACE_SECONDS = 0.25
"""The seconds allowed beyond the move time for a bot's answer to arrive from its process."""


class BotProcess(Player):
    """Runs a bot in its own process, one game at a time, and restarts it after a death or hang."""

    remembers = True
    batched = False

    def __init__(self, spec: GameSpec, make: Callable[[], Any], terms: Terms) -> None:
        super().__init__(spec)
        assert terms.move_time
        self._seconds, self._moves = 0.0, 0
        self._make, self._terms, self._move_time = packed(make, "a player"), terms, terms.move_time
        self._worker: Worker | None = None
        self._fault: Fault | None = None
        """The fault, if any, that forfeits the game under way."""
        self._cannot_start = False
        """Whether the bot cannot start, so that its fault forfeits every later game too."""

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**32))
        if self._worker is None and not self._cannot_start:
            # A bot that busy-waited would take a core from the one whose turn it is.
            self._worker = Worker(partial(BotHost, self.spec, self._terms), spins=False)
            self._worker.settle()
            self._fault = self._start_up("load", self._make)
            self._cannot_start = self._fault is not None
        if not self._cannot_start:
            self._fault = self._start_up("begin", (slots % len(self.spec.agents)).tolist(), seed)
            self._cannot_start = self._fault is not None and self._fault.reason == "time"
        if self._cannot_start:
            self.close()

    def choose(self, turn: Turn) -> np.ndarray:
        actions = self.no_actions(turn)
        for row in range(len(actions)):
            move = self._fault or self._move(turn, row)
            if isinstance(move, Fault):
                self._fault = move
                turn.resign(row, move)
            else:
                actions[row] = move
        return actions

    def take_time(self) -> tuple[float, int]:
        """Return the seconds that the bot took, and its number of moves, since the last call."""
        taken, self._seconds, self._moves = (self._seconds, self._moves), 0.0, 0
        return taken

    def close(self) -> None:
        """End the bot's process, and any processes that the bot started."""
        worker, self._worker = self._worker, None
        if worker:
            try:
                worker.close()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(worker.pid, signal.SIGKILL)

    def _move(self, turn: Turn, row: int) -> Any:
        request = _pickled((int(turn.seats[row]), *turn.view(row)))
        limit, self._moves = self._move_time, self._moves + 1
        late = f"it gave no move in {limit:g} s, and was stopped"
        answer = self._call(limit + GRACE_SECONDS, late, "act", request)
        if isinstance(answer, Fault):
            self._seconds += limit * (answer.reason == "time")
            return answer
        seconds, move = pickle.loads(answer)
        self._seconds += seconds
        if isinstance(move, Fault):
            return move
        if seconds > limit:
            return Fault("time", f"it took {seconds:.3g} s over a move, and may take {limit:g} s")
        actions = self.spec.groups[turn.group].actions
        if not isinstance(move, str):
            if actions.legal(turn.masks[row][None], np.array([move]))[0]:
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


def _pickled(value: Any) -> bytes:
    """Pickle plain data with `pickle`, which is quicker, and a game's own classes by value."""
    if _is_plain(value):
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return packed(value, "what the game shows a seat")


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is dict:
        return all(map(_is_plain, (*value, *value.values())))
    if kind in (tuple, list):
        return all(map(_is_plain, value))
    if kind is np.ndarray or isinstance(value, np.generic):
        return not value.dtype.hasobject
    return value is None or kind in (str, int, float, bool)
