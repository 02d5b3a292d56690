"""A trained player, with any search and its rules, as one Python file that needs only NumPy."""

import base64
import json
import pprint
import re
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from gymleague.algorithms.contract import Inputs, Policy
from gymleague.algorithms.parts.seat_switch import SeatSwitch
from gymleague.errors import InputError
from gymleague.games.actions.elements import options
from gymleague.games.fields import field_value, fields
from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.players.export.api import require_writable
from gymleague.players.export.fields import action_fields, observation_fields
from gymleague.players.export.graph import PlayerGraph
from gymleague.players.export.pasting import Pasted
from gymleague.players.export.rules import load_with_rules, rules_source, try_rules
from gymleague.players.export.runtime import bot, layers
from gymleague.players.export.translation import translate
from gymleague.players.user_code import Classes, UserCode
from gymleague.storage import replacing

_SIGNATURE = "Written by `gymleague export`."
_HEAD = '''"""A player of {game}, which needs only NumPy. {signature}

The functions to call are at the end, after the networks, any rules, and the weights.
"""'''
_ACT = '''def act(observation, info=None, agent=None):
    """Return the action for an observation and its info. `agent` names the seat."""
    return BOT.act(observation, info, agent)'''
_RESET = '''def reset():
    """Start a new game. Call it before each game's first move."""
    BOT.reset()'''
_CHOOSE = '''def choose(state):
    """Return the move to make in a state of the rules."""
    return RULES.choose(BOT, state)'''


def export_python(
    player: Any,
    path: str | Path,
    game: Any = None,
    *,
    game_args: Mapping[str, Any] | None = None,
    network: Classes = None,
    algorithm: Classes = None,
) -> dict[str, Any]:
    """Write a trained player or a search with one to `path`, and return facts about the file.

    The file needs only NumPy. It defines `act(observation, info, agent=None)`, `reset()` if the
    player remembers, and `choose(state)` for plain rules. `game` is the run's unless it is given.
    """
    require_writable(path := Path(path), _SIGNATURE.encode())
    loaded, rules = load_with_rules(player, game, game_args, UserCode(network, None, algorithm))
    spec, pasted = loaded.spec, Pasted()
    members: list[tuple[float, Any]] = loaded.members
    search = getattr(members[0][1], "settings", None)
    networks = _Networks(spec, ("q_values", "offsets") if search else ("action", "next_memory"))
    seated = [(float(share), networks.add(member.policies)) for share, member in members]
    for name in sorted(set(re.findall(r"(?<![.\w])(\w+)\(", "\n".join(networks.graphs)))):
        pasted.name(layers, name)
    pasted.name(bot, "Bot")
    facts = {
        "agents": list(spec.agents),
        "seats_differ": len(spec.agents) > 1 and not spec.symmetric,
        "form_of": list(spec.group_of),
        "forms": list(map(_form, spec.groups, members[0][1].policies)),
    }
    graphs = [text.replace("graph(", f"graph_{n}(", 1) for n, text in enumerate(networks.graphs)]
    names = ", ".join(f"graph_{number}" for number in range(len(graphs)))
    own_rules = rules_source(rules, pasted, search) if rules else "SEARCH = None"
    functions = {"act": _ACT} | ({"reset": _RESET} if loaded.remembers else {})
    functions |= {"choose": _CHOOSE} if rules and rules.game.plain else {}
    parts = [
        _HEAD.format(game=re.sub(r"[^\w:.() =,-]", "", Path(spec.name).name), signature=_SIGNATURE),
        "\n".join(sorted(pasted.imports, key=lambda s: ("__future__" not in s, s[0] == "f", s))),
        pasted.text(),
        *graphs,
        own_rules,
        f"GAME = {pprint.pformat(facts, width=92, compact=True, sort_dicts=False)}",
        f'WEIGHTS = """\n{networks.stored(seated)}"""\n'
        f"BOT = Bot(GAME, [{names}], WEIGHTS, SEARCH)\ndeterministic = {loaded.deterministic}",
        *functions.values(),
    ]
    text = "\n\n\n".join(parts) + "\n"
    if rules:
        try_rules(rules.game, text)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return {"game": spec.name, "bytes": path.stat().st_size, "functions": list(functions)}


class _Rows(nn.Module):
    """Runs a policy's graph on encoded observations, and decodes its action."""

    def __init__(self, policy: Policy, actions: Any) -> None:
        super().__init__()
        self.policy, self.actions = policy, actions

    def forward(self, observations: Any, masks: Any, seats: Any, memory: Any) -> dict[str, Any]:
        legal = self.actions.masks(masks) if self.actions.mask_width else seats[:, None] >= 0
        if not (outputs := self.policy.graph(Inputs(observations, legal, seats, memory))):
            raise InputError("this player cannot be exported; give its policy a graph method")
        if self.policy.memory_size and "next_memory" not in outputs:
            raise InputError("this player has a memory; make its policy's graph give next_memory")
        return outputs | {"action": self.actions(outputs["action"])}


class _Networks:
    """The distinct `graphs` and arrays of a player's policies. Each graph gives `outputs`."""

    def __init__(self, spec: GameSpec, outputs: tuple[str, ...]) -> None:
        self._spec, self._outputs = spec, outputs
        self.graphs: list[str] = []
        self._networks: dict[Policy, tuple[int, dict[str, Any]]] = {}
        self._traced: dict[str, tuple[int, dict[str, torch.Tensor]]] = {}
        self._offsets: dict[bytes, int] = {}
        self._data = bytearray()

    def add(self, policies: list[Policy]) -> list[int]:
        """Add a member's policy for each group, and return the number of each seat's network."""
        numbers = []
        for seat, group in enumerate(self._spec.group_of):
            policy = policies[group]
            policy = policy.by_seat[seat] if isinstance(policy, SeatSwitch) else policy
            if policy not in self._networks:
                self._networks[policy] = self._network(policy, self._spec.groups[group])
            numbers.append(list(self._networks).index(policy))
        return numbers

    def stored(self, members: list[tuple[float, list[int]]]) -> str:
        """Return the members, the networks and their arrays as the text that `Bot` reads."""
        header = json.dumps([members, list(self._networks.values())]).encode()
        apart = np.frombuffer(self._data, np.uint8).reshape(-1, 4).T.tobytes()
        return base64.encodebytes(zlib.compress(header + b"\n" + apart, 9)).decode()

    def _network(self, policy: Policy, group: SeatGroup) -> tuple[int, dict[str, Any]]:
        module = _Rows(policy, PlayerGraph(self._spec, group, [policy]).actions).eval()
        own = dict(module.named_parameters(remove_duplicate=False))
        own |= dict[str, Any](module.named_buffers(remove_duplicate=False))
        # Tracing takes seconds, so policies that differ only in their tensors share a trace.
        plain = int | float | str | np.ndarray
        flags = [
            v for part in policy.modules() for v in vars(part).values() if isinstance(v, plain)
        ]
        with np.printoptions(threshold=sys.maxsize):
            key = repr([group.seats, policy, flags, [one.shape for one in own.values()]])
        if key not in self._traced:
            inputs = {
                "observations": torch.zeros(2, policy.frames * group.width),
                "masks": torch.ones(2, module.actions.mask_width, dtype=torch.bool),
                "seats": torch.full((2,), group.seats[0]),
                "memory": torch.zeros(2, policy.memory_size),
            }
            graph, weights = translate(module, inputs, self._outputs)
            self._traced[key] = len(self.graphs), weights
            self.graphs.append(graph)
        number, weights = self._traced[key]
        return number, {name: self._place(own.get(name, one)) for name, one in weights.items()}

    def _place(self, tensor: torch.Tensor) -> tuple[int, str, tuple[int, ...]]:
        array = tensor.numpy(force=True)
        if (data := array.tobytes()) not in self._offsets:
            self._offsets[data] = len(self._data)
            self._data += data + bytes(-len(data) % 8)
        return self._offsets[data], array.dtype.str, array.shape


def _form(group: SeatGroup, policy: Policy) -> dict[str, Any]:
    """Return what `Bot` must know of a group's observations, masks and actions."""
    space, actions = group.action_space, group.actions
    described = action_fields(space)
    for field, (keys, leaf) in zip(described, fields(space), strict=True):
        holders = (field_value(space, keys[:depth]) for depth in range(len(keys)))
        field["in_tuple"] = [isinstance(holder, spaces.Tuple) for holder in holders]
        field["discrete"] = isinstance(leaf, spaces.Discrete)
        field["bits"] = isinstance(leaf, spaces.MultiBinary)
        field["options"] = 0 if isinstance(leaf, spaces.Box) else sum(map(len, options(leaf)))
    return {
        "observation": observation_fields(group.observation_space),
        "action": described,
        "choices": list(actions.choices),
        "mask": actions.count or sum(actions.choices),
        "frames": policy.frames,
        "memory": policy.memory_size,
    }
