"""A time limit on games that are stepped in this process."""

import copy
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from gymleague.errors import GameError
from gymleague.games.alarm_clock import start_ringing
from gymleague.games.contract import Allocator, Game, GameBatch
from gymleague.parallel.worker import TIMEOUT_REMEDY

MAKING_SECONDS = 10.0
"""The extra time allowed for a batch's first reset, which makes its environments."""
_BEATS = 4
"""The timer ticks in one limit. Time that the process spends suspended counts as one at most."""
_LONGEST_BEAT = 1e6


class _Overdue(BaseException):
    """Interrupts a call that is out of time. It is no `Exception`, which the game might catch."""


class Hang(GameError):
    """A call outlasted its limit. `place` is the file and line where it was stopped."""

    place = ""


def with_timeout(game: Game, seconds: float | None) -> Game:
    """Return the game with a time limit: a longer step or reset raises `GameError`.

    It works by a signal, so only in the main thread, and not within compiled code that never
    returns to Python.
    """
    if seconds is None or game.compiled:
        return game

    def open_batch(size: int, allocate: Allocator = np.zeros) -> GameBatch:
        games = game.open(size, allocate)
        vars(games).update(
            reset=limited(games.reset, seconds, MAKING_SECONDS), step=limited(games.step, seconds)
        )
        return games

    timed = copy.copy(game)
    vars(timed).update(open=open_batch)
    return timed


def limited(call: Callable[..., Any], seconds: float, grace: float = 0.0) -> Callable[..., Any]:
    """Wrap `call` to raise `Hang` after `seconds`. The first call gets `grace` seconds more."""

    def watched(*arguments: Any, **options: Any) -> Any:
        nonlocal grace
        if threading.current_thread() is not threading.main_thread():
            return call(*arguments, **options)
        limit, grace, beats = seconds + grace, 0.0, 0

        def beat(_: int, frame: FrameType | None) -> None:
            nonlocal beats
            beats += 1
            # The call may have returned by now, and the ringing must then be stopped.
            if beats >= _BEATS and frame and frame.f_code not in own_code:
                raise _Overdue(traceback.extract_stack(frame, 1)[0])

        stop_ringing = start_ringing(min(limit / _BEATS, _LONGEST_BEAT), beat)
        own_code = watched.__code__, stop_ringing.__code__
        try:
            return call(*arguments, **options)
        except _Overdue as overdue:
            place = f"{overdue.args[0].filename}, line {overdue.args[0].lineno}"
            hang = Hang(
                f"the game hangs: after {limit:g} s it was still at {place}; if it is only slow, "
                f"{TIMEOUT_REMEDY}"
            )
            hang.place = place
            raise hang from None
        finally:
            stop_ringing()

    return watched
