"""A trained player, from the game's observation to the game's action."""

import base64
import json
import math
import random
import re
import zlib
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np


class Bot:
    """Plays the game that `game` describes. A member of a mixture has a network for each seat."""

    def __init__(self, game: dict[str, Any], graphs: list[Any], stored: str, search: Any) -> None:
        self.game, self.graphs, self.search = game, graphs, search
        header, _, data = zlib.decompress(base64.b64decode(stored)).partition(b"\n")
        self.members, self.networks = json.loads(header)
        # The bytes of numbers are stored apart, by their place, since that compresses better.
        self.data = np.frombuffer(data, np.uint8).reshape(4, -1).T.ravel()
        self.member: list[Any] = []

    def reset(self) -> None:
        """Forget the last game, and draw the member that plays the next."""
        shares, members = zip(*self.members, strict=True)
        (member,) = random.choices(members, shares) if len(members) > 1 else members
        self.member = [
            (self.graphs[graph], {name: self.array(*place) for name, place in weights.items()})
            for graph, weights in map(self.networks.__getitem__, member)
        ]
        self.drawn = np.array(member)  # [P] int64, each seat's index in `networks`
        self.frames: dict[int, list[np.ndarray]] = {}
        self.memories: dict[int, np.ndarray] = {}

    def array(self, offset: int, dtype: str, shape: list[int]) -> np.ndarray:
        """Return one of the stored arrays."""
        return np.frombuffer(self.data, dtype, math.prod(shape), offset).reshape(shape)

    def run(self, seat: int, *inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Return the outputs of a seat's network for a batch of inputs."""
        graph, weights = self.member[seat]
        return graph(weights, *inputs)

    def act(self, observation: Any, info: Any, agent: Any) -> Any:
        """Return the action for an observation and its info, all in the environment's form."""
        agents = self.game["agents"]
        if str(agent) not in agents and (agent is not None or self.game["seats_differ"]):
            raise ValueError(f"say whose turn it is, with agent= one of {agents}, not {agent!r}")
        seat = 0 if agent is None else agents.index(str(agent))
        form, mask = self.game["forms"][self.game["form_of"][seat]], (info or {}).get("action_mask")
        if isinstance(observation, dict) and "action_mask" in observation:
            mask = observation["action_mask"]
            if observation.keys() == {"observation", "action_mask"}:
                observation = observation["observation"]
        row = np.concatenate([encoded(field, observation) for field in form["observation"]])
        legal = np.ones(form["mask"], bool) if mask is None else flat_mask(form, mask)
        if len(legal) != form["mask"] or (len(legal) and not legal.any()):
            raise ValueError(f"the action mask must have {form['mask']} entries, and allow one")
        if not self.member:
            self.reset()
        if self.search:
            return self.search.action(self, self.search.simulator.load(seat, observation, info))
        frames = self.frames[seat] = [*self.frames.get(seat, [row] * form["frames"])[1:], row]
        memory = self.memories.get(seat, np.zeros((1, form["memory"]), np.float32))
        outputs = self.run(
            seat, np.concatenate(frames)[None], legal[None], np.array([seat]), memory
        )
        self.memories[seat] = outputs.get("next_memory", memory)
        return decoded(form["action"], outputs["action"].ravel())


def part_of(value: Any, keys: list[Any]) -> Any:
    """Return the part of a nested value that `keys` lead to. An enum's key is stored as text."""
    for key in keys:
        if isinstance(value, dict) and key not in value:
            value = {str(given): part for given, part in value.items()}
        value = None if value is None else value[key]
    return value


def encoded(field: dict[str, Any], observation: Any) -> np.ndarray:
    """Return one field of an observation as the numbers that the network reads: [width] float32."""
    value, row = part_of(observation, field["keys"]), np.zeros(field["width"], np.float32)
    if "word_flags" in field:
        words = re.findall(r"\w+", value.casefold())
        for term in (*words, *map(" ".join, pairwise(words))):
            row[zlib.crc32(term.encode()) % len(row)] = 1
    elif "one_hot" in field:
        starts, sizes = map(np.array, field["one_hot"].values())
        if not ((starts <= np.ravel(value)) & (np.ravel(value) < starts + sizes)).all():
            raise ValueError(f"{field['name']} is {value}, which is outside its space")
        row[sizes.cumsum() - sizes + np.ravel(value).astype(int) - starts] = 1
    elif list(np.shape(value)) == field["shape"] or np.size(value) == len(row) == 1:
        row[:] = np.reshape(value, field["shape"]).transpose(field["axes"]).ravel()
    else:
        raise ValueError(f"{field['name']} has the shape {np.shape(value)}, not {field['shape']}")
    return row


def flat_mask(form: dict[str, Any], given: Any) -> np.ndarray:
    """Return a mask, in any form that a game may give it, as the network reads it: [M] bool."""

    def flat(part: Any) -> np.ndarray:
        nested = isinstance(part, tuple | list) and not np.isscalar(part[0])
        return np.concatenate([*map(flat, part)]) if nested else np.ravel(part)

    choices, fields, parts = form["choices"], form["action"], []
    if not choices:
        return np.zeros(0, bool)
    if isinstance(given, np.ndarray) and given.shape == tuple(choices):
        return given.ravel() != 0
    rows = (
        [] if isinstance(given, dict) else [len(r) if hasattr(r, "__len__") else 0 for r in given]
    )
    if min(choices) < max(choices) and rows == [max(choices)] * len(choices):  # Padded rows.
        given = np.asarray(given)[np.arange(max(choices)) < np.array(choices)[:, None]]
    if fields[0]["keys"] and (isinstance(given, np.ndarray) or (rows and np.isscalar(given[0]))):
        fields = [{"keys": [], "bits": False}]
    for field in fields:
        part = part_of(given, field["keys"])
        part = np.ones(field["options"]) if part is None else flat(part)
        # As in `MultiBinary.sample`: 0 and 1 force a bit, and 2 leaves it free.
        forcing = field["bits"] and len(part) == field["width"]
        parts.append(np.stack([part != 1, part != 0], axis=1).ravel() if forcing else part != 0)
    mask = np.concatenate(parts)
    if len(mask) == sum(choices) != form["mask"]:  # The network scores each combination.
        return reduce(np.logical_and.outer, np.split(mask, np.cumsum(choices[:-1]))).ravel()
    return mask


def decoded(fields: list[dict[str, Any]], values: np.ndarray, depth: int = 0) -> Any:
    """Return the action whose `fields` lie in the flat `values`."""
    if len((field := fields[0])["keys"]) == depth:
        own = values[field["offset"] :][: field["width"]].astype(field["dtype"])
        return own.item() if field["discrete"] else own.reshape(field["shape"])
    parts = {
        key: decoded([one for one in fields if one["keys"][depth] == key], values, depth + 1)
        for key in dict.fromkeys(one["keys"][depth] for one in fields)
    }
    return tuple(parts.values()) if field["in_tuple"][depth] else parts
