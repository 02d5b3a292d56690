"""Copies a Python environment, several times as fast as `deepcopy`. Nothing here is ever saved."""

import io
import pickle
import random
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

_SHARED = (
    *(type, FunctionType, ModuleType, np.dtype, Space, EnvSpec),
    *(random.Random, np.random.Generator, np.random.RandomState),
)


class Frozen:
    """A value as it was at one moment, from which any number of copies can be made.

    The copies share the objects in `shared`: code, spaces, pygame's objects and random generators.
    """

    def __init__(self, value: Any) -> None:
        pickler = _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        pickler.shared = self.shared
        pickler.dump(value)
        self.data = file.getvalue()

    def copy(self, replace: Callable[[Any], Any] | None = None) -> Any:
        """Return a new copy, in which `replace` gives the stand-in for each shared object."""
        unpickler = _Unpickler(io.BytesIO(self.data))
        unpickler.shared = list(map(replace, self.shared)) if replace else self.shared
        return unpickler.load()


def _shared(index: int) -> None:
    """Stand for the shared object at `index`. `_Unpickler` looks it up in place of this call."""


def _set_attributes(target: Any, attributes: dict[str, Any]) -> None:
    vars(target).update(attributes)


class _Pickler(pickle.Pickler):
    shared: list[Any]

    def reducer_override(self, value: Any) -> Any:
        if value is _shared:
            return NotImplemented
        if isinstance(value, _SHARED) or type(value).__module__.startswith("pygame"):
            self.shared.append(value)
            return _shared, (len(self.shared) - 1,)
        if isinstance(value, EzPickle):  # Its own way is to make a new game.
            return object.__new__, (type(value),), vars(value), None, None, _set_attributes
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__:
            return self.shared.__getitem__
        return super().find_class(module, name)
