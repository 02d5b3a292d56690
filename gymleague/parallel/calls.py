"""Encodes calls on an object in another process, and their replies, as bytes.

A reply with no result and no warning is one byte, so that a plain step pickles nothing.
"""

import pickle
import traceback
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from gymleague.errors import GameError, InputError
from gymleague.parallel.pickling import dumps, dumps_with_sources
from gymleague.parallel.registries import Registered, registered_ids, restore_ids

START_SECONDS = 60.0
"""The extra seconds that a worker has for its first answer, to import and compile."""
_NOTHING = b"-"
"""The reply with nothing in it. Waiting on a Windows pipe would swallow an empty message."""


class Failure(NamedTuple):
    """An exception that a call raised in a worker."""

    traceback: str
    pickled: bytes
    """The pickled exception, or no bytes if it cannot be pickled."""


class Host:
    """Holds an object in a worker and answers calls on it, from `build` to `close`.

    It captures the process's warnings, and sends them with its replies.
    """

    def __init__(self) -> None:
        self._hosted: Any = None
        self._warnings: list[tuple[str, type[Warning], str, int]] = []
        warnings.showwarning = self._capture

    def answer(self, method: str, pickled: bytes) -> bytes:
        """Call a method of the hosted object, and return a reply for `read_reply`."""
        try:
            arguments = pickle.loads(pickled) if pickled else ()
            if method == "build":
                self._build(*arguments)
                return self._reply(None)
            if method == "close" and not hasattr(self._hosted, "close"):
                return self._reply(None)
            return self._reply(getattr(self._hosted, method)(*arguments))
        except BaseException as error:
            return self._reply(_failure(error))

    def _build(self, factory: bytes, registered: Registered) -> None:
        restore_ids(registered)
        self._hosted = pickle.loads(factory)()

    def _capture(
        self, message: Any, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
    ) -> None:
        self._warnings.append((str(message), category, filename, lineno))

    def _reply(self, result: Any) -> bytes:
        if result is None and not self._warnings:
            return _NOTHING
        reply, self._warnings = dumps((result, self._warnings)), []
        return reply


def build_arguments(factory: Callable[[], Any]) -> tuple[bytes, Registered]:
    """Return the arguments of the `build` call that makes a worker host `factory()`."""
    return packed(factory, "the game"), registered_ids()


def packed(value: Any, what: str) -> bytes:
    """Pickle a user's object with its source for a worker. `what` names it in an error."""
    try:
        return dumps_with_sources(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"{what} cannot be sent to a worker ({error}); create that object inside the "
            "factory, or use no workers"
        ) from None


def read_reply(reply: bytes, warned: set[str]) -> Any:
    """Return the result in a reply, and issue those of its warnings that are not in `warned`.

    Raises:
        GameError: The call raised. The message holds the traceback, and `__cause__` the exception.
    """
    if reply == _NOTHING:
        return None
    result, caught = pickle.loads(reply)
    for text, category, filename, line in caught:
        if text not in warned:
            warned.add(text)
            warnings.warn_explicit(text, category, filename, line)
    if not isinstance(result, Failure):
        return result
    error = pickle.loads(result.pickled) if result.pickled else None
    if isinstance(error, InputError | GameError):
        raise error
    raise GameError(f"the game failed in a worker:\n{result.traceback}") from error


def _failure(error: BaseException) -> Failure:
    text = "".join(traceback.format_exception(error)).rstrip()
    try:
        pickle.loads(pickled := dumps(error))
    except Exception:
        return Failure(text, b"")
    return Failure(text, pickled)
