"""Finds all the code and constants that a game's rules use, to hash them and to compile them.

numba's own cache watches only the file of the outermost function, so it would miss an edited helper
or constant, and it cannot hold closures or functions that have no file.
"""

import hashlib
import random
import uuid
from collections.abc import Iterator
from enum import Enum, EnumType
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import is_jitted

from gymleague.errors import InputError

# Inlining lets the compiler see the arrays' shapes, and so drop most of the bounds checks.
_OPTIONS = {"boundscheck": True, "forceinline": True, "no_cpython_wrapper": True}
_LIBRARIES = {"numpy", "numba", "math", "cmath", "operator", "_operator", "heapq", "_heapq"}
_PLAIN = (int, float, complex, str, bytes, np.generic, np.dtype, Enum, slice, type(None), type(...))


def code_digest(value: Any) -> str:
    """Return a hash that changes with anything that would change the compiled code of `value`."""
    return hashlib.sha256(repr([_OPTIONS, *_facts(value, (), [])]).encode()).hexdigest()[:24]


def jitted(value: Any, digest: str, names: tuple[str, ...] = (), done: Any = None) -> Any:
    """Return a copy of `value` with each of the user's functions jitted, with bounds checks."""
    done = {} if done is None else done
    if type(value) is tuple:
        return tuple(jitted(item, digest, names, done) for item in value)
    if _from_library(value) or _has_declared_types(value):
        return value
    if isinstance(value, ModuleType):
        if (value, names) not in done:
            module = done[value, names] = ModuleType(value.__name__)
            for name, member in _members(vars(value), names).items():
                setattr(module, name, jitted(member, digest, names, done))
        return done[value, names]
    function = value.py_func if is_jitted(value) else value
    if not isinstance(function, FunctionType):
        return value
    if function not in done:
        cells = tuple(CellType() for _ in function.__closure__ or ())
        scope = {"__name__": __name__}
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
        # Two cached libraries in one process would otherwise share symbols of the same name.
        copy.__qualname__ = f"{function.__name__}_{digest}"
        done[function] = njit(**_OPTIONS)(copy)
        names = _names(function.__code__)
        for name, member in _members(function.__globals__, names).items():
            scope[name] = jitted(member, digest, names, done)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = jitted(original.cell_contents, digest, names, done)
    return done[function]


def _facts(value: Any, names: tuple[str, ...], seen: list[Any]) -> Iterator[Any]:
    if _has_declared_types(value):
        yield str(value.nopython_signatures)
    value = value.py_func if is_jitted(value) else value
    if (
        value is random
        or value is np.random
        or (value is np and "random" in names)
        or isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)
    ):
        raise InputError(
            "compiled rules cannot use a global random generator; give start or play a last "
            "parameter `dice` and call gymleague.games.kit.roll(dice, sides)"
        )
    if isinstance(value, _PLAIN):
        yield type(value).__name__, repr(value)
    elif isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, value.tobytes()
    elif isinstance(value, tuple | frozenset):
        yield len(value), getattr(value, "_fields", None)
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _facts(item, names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
        yield from _facts(value.co_consts, names, seen)
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif _from_library(value):
        yield getattr(value, "__module__", None), getattr(value, "__name__", None) or repr(value)
    elif isinstance(value, FunctionType | ModuleType):
        key = (value, names if isinstance(value, ModuleType) else ())
        if key in seen:
            yield seen.index(key)
            return
        seen.append(key)
        if isinstance(value, FunctionType):
            names = _names(value.__code__)
            closure = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _facts((value.__code__, value.__defaults__, closure), names, seen)
        scope = value.__globals__ if isinstance(value, FunctionType) else vars(value)
        yield from _facts(tuple(_members(scope, names).items()), names, seen)
    else:
        # Nothing tells when such an object changes, so code that uses it is never reused.
        yield uuid.uuid4()


def _from_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    if module == "builtins":  # Also the module of a function made by `exec` in a bare namespace.
        return not isinstance(value, FunctionType)
    named = isinstance(value, ModuleType | FunctionType | type | np.ufunc | type(len))
    library = (module or "").partition(".")[0] in _LIBRARIES
    return library and (named or type(value).__module__.startswith(("numpy", "numba.core.types")))


def _has_declared_types(value: Any) -> bool:
    return is_jitted(value) and not value._can_compile


def _names(code: CodeType) -> tuple[str, ...]:
    """Return the global and attribute names in a function, its inner functions included."""
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
    return (*code.co_names, *inner)


def _members(scope: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: scope[name] for name in names if name in scope}
