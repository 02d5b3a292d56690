"""The reasons for which a bot forfeits, in words that its author can act on."""

import reprlib
import traceback
from pathlib import Path

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.exits import as_error
from gymleague.games.spec import GameSpec
from gymleague.players.contract import Fault, Turn

MAX_DETAIL_CHARS = 2_000
_PACKAGE = Path(__file__).parents[2]


class IllegalAction(GameError):
    """The error raised when a user's player chooses an action that the game does not allow."""

    def __init__(self, spec: GameSpec, turn: Turn, row: int, shown: str) -> None:
        group = spec.groups[turn.group]
        rule = f"it must be in {group.action_space} and follow the action mask"
        if group.actions.count:
            legal = group.actions.decode_all(np.flatnonzero(turn.masks[row])[:20])
            rule = f"it must follow the action mask, which allows {', '.join(map(str, legal))}"
        super().__init__(
            f"a player chose the illegal action {shown} as {spec.agents[turn.seats[row]]} in "
            f"{spec.name}; {rule}"
        )

    def __reduce__(self) -> tuple[type[GameError], tuple[str]]:
        return GameError, (str(self),)


def shown(action: object) -> str:
    """Return a short `repr` of whatever a bot returned."""
    brief = reprlib.Repr()
    brief.maxother = brief.maxstring = 80
    return brief.repr(action)


def fault_of(error: BaseException) -> Fault:
    """Return the fault for an exception in the user's code. Re-raise an exit due to a signal."""
    if isinstance(error, SystemExit):
        if (failure := as_error(error, "a player")) is error:
            raise error
        return Fault("exit", str(failure)[:MAX_DETAIL_CHARS])
    if isinstance(error, IllegalAction):
        return Fault("illegal", str(error))
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not (
            frame.filename.startswith("<frozen") or Path(frame.filename).is_relative_to(_PACKAGE)
        )
    ]
    ours = isinstance(error, InputError) and not report.stack
    text = str(error) if ours else "".join(report.format()).rstrip()
    half = MAX_DETAIL_CHARS // 2
    return Fault(
        "error", text if len(text) <= MAX_DETAIL_CHARS else f"{text[:half]} ... {text[-half:]}"
    )
