"""Reads the declarations of a PettingZoo or Gymnasium environment."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gymleague.games.words.declarations import Declarations
from gymleague.games.words.farama import supplied_for


def declared_by(env: Any, agents: Sequence[Any]) -> Declarations:
    """Return the declarations of `env`, with ours filling the gaps for Farama's own games."""
    metadata, supplied = getattr(env, "metadata", {}), supplied_for(env.unwrapped, agents)
    names = metadata.get("action_names")
    if isinstance(names, Mapping) and names and all(key in agents for key in names):
        names = [names.get(agent) for agent in agents]
    elif names is not None:
        names = [names] * len(agents)
    elif _method(env, "get_action_meanings"):
        names = [_ask("get_action_meanings", agents, env, seat) for seat in range(len(agents))]

    def own(method: str) -> Callable[..., Any] | None:
        return partial(_ask, method, agents) if _method(env, method) else None

    perfect = metadata.get("perfect_information", supplied.perfect_information)
    return replace(
        supplied,
        perfect_information=None if perfect is None else bool(perfect),
        action_names=names or supplied.action_names,
        action_to_string=own("action_to_string") or (None if names else supplied.action_to_string),
        observation_string=own("observation_string") or supplied.observation_string,
        board=metadata.get("board"),
        public_moves=bool(metadata.get("public_moves", supplied.public_moves)),
        piece_names=metadata.get("piece_names"),
    )


def _ask(name: str, agents: Sequence[Any], env: Any, seat: int, *rest: Any) -> Any:
    """Call a method with the agent first, unless it takes none, as in a game of one seat."""
    method = _method(env, name)
    takes_agent = len(inspect.signature(method).parameters) > len(rest)
    return method(agents[seat], *rest) if takes_agent else method(*rest)


def _method(env: Any, name: str) -> Any:
    found = (getattr(layer, name, None) for layer in _layers(env))
    return next(filter(callable, found), None)


def _layers(env: Any) -> Iterator[Any]:
    """Yield each wrapper from the outside in, since only AEC wrappers forward attributes."""
    innermost, layer = env.unwrapped, env
    while layer is not None and layer is not innermost:
        yield layer
        layer = vars(layer).get("env", vars(layer).get("aec_env"))
    yield innermost
