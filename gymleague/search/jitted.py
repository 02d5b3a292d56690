"""The functions of `search.graph`, compiled. That file itself does not know of numba."""

from types import FunctionType, SimpleNamespace

from gymleague.jit import njit
from gymleague.search import graph as _source


def _compiled() -> SimpleNamespace:
    names = {**vars(_source), "COMPILED": True}
    for name, function in vars(_source).items():
        if isinstance(function, FunctionType):
            inline = "always" if name.startswith("_") and name != "_pick" else "never"
            copy = FunctionType(function.__code__, names)  # It calls the compiled ones.
            names[name] = njit(cache=True, nogil=True, inline=inline)(copy)
    return SimpleNamespace(**names)


graph = _compiled()
