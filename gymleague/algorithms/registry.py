"""The algorithms by name. Each is imported only when it is used."""

import inspect
import pkgutil
from typing import Any

from gymleague.algorithms.contract import Algorithm
from gymleague.errors import InputError, unknown
from gymleague.games.references import import_object

BUILT_IN = {
    "dqn": "gymleague.algorithms.dqn.algorithm:DQN",
    "ppo": "gymleague.algorithms.ppo.algorithm:PPO",
}


def find_algorithm(given: Any) -> type[Algorithm]:
    """Return the class for a built-in algorithm's name, a user's class or "file.py:NAME"."""
    found = given
    if isinstance(given, str):
        if given.lower() in BUILT_IN:
            return pkgutil.resolve_name(BUILT_IN[given.lower()])
        if ":" not in given and not given.endswith(".py"):
            raise unknown("algorithm", given, ["auto", *BUILT_IN])
        found = import_object(given)
    if not (inspect.isclass(found) and issubclass(found, Algorithm)):
        raise InputError(f"{given} is not an algorithm; name a subclass of gymleague.Algorithm")
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"the algorithm {found.__name__} lacks {missing[0]}; define that method")
    return found


def name_of(algorithm: type[Algorithm]) -> str:
    """Return the name that an algorithm is shown and stored as. A user's never equals ours."""
    place = f"{algorithm.__module__}:{algorithm.__qualname__}"
    built_in = (name for name, where in BUILT_IN.items() if where == place)
    own = algorithm.__name__
    return next(built_in, f"your {own}" if own in BUILT_IN else own)
