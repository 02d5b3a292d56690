"""A trained player as one ONNX file, which needs neither gymleague nor torch to play."""

import contextlib
import io
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces

from gymleague.errors import InputError, import_extra, require_ours
from gymleague.games.fields import is_nested
from gymleague.players.contract import Player
from gymleague.players.export.fields import action_fields, observation_fields
from gymleague.players.export.graph import PlayerGraph
from gymleague.players.lookup import load
from gymleague.players.network import NetworkPlayer
from gymleague.storage import replacing, writing

EXPORT_VERSION = 1
_SIGNATURE = b"\n\tgymleague\x12"
"""The key of our metadata, as ONNX serialises it."""


def export_onnx(
    player: Player | str | Path, path: str | Path, agent: str | None = None
) -> dict[str, Any]:
    """Write a trained PLAYER to `path`, and return the description in the file's metadata.

    The inputs are `observation`, then `action_mask` unless all actions are continuous, `seat` if
    the seats differ, `member` if the player is a mixture, and `memory` if it has one. The outputs
    are `action`, `q_values` for numbered actions, and `next_memory`. Each has a batch axis first.
    Where seats have unequal spaces, `agent` says whose network to write.
    """
    import_extra("onnxscript", "onnx")
    player = player if isinstance(player, Player) else load(player)
    spec, path = player.spec, Path(path)
    members = [member for _, member in player.members if isinstance(member, NetworkPlayer)]
    if len(members) < len(player.members):
        raise InputError("only trained players can be exported; name a run folder or a snapshot")
    if agent is None and len(spec.groups) > 1:
        names = ", ".join(spec.agents[group.seats[0]] for group in spec.groups)
        raise InputError(f"the seats have unequal spaces; export each with --agent: {names}")
    require_writable(path, _SIGNATURE)
    index = 0 if agent is None else spec.group_of[spec.seat_of(agent)]
    group, policies = spec.groups[index], [member.policies[index] for member in members]
    graph = PlayerGraph(spec, group, policies).eval()
    inputs = graph.example()
    with torch.random.fork_rng(devices=[]):  # A policy that samples draws from torch's generator.
        outputs = graph(**inputs)
    plain = spaces.Box | spaces.MultiBinary | spaces.Discrete
    as_given = group.custom_sensor or isinstance(group.observation_space, plain)
    description: dict[str, Any] = {
        "version": EXPORT_VERSION,
        "game": spec.name,
        "inputs": {name: _form(tensor) for name, tensor in inputs.items()},
        "outputs": {name: _form(tensor) for name, tensor in outputs.items()},
        "seats": {spec.agents[seat]: seat for seat in group.seats},
        "member_weights": [float(weight) for weight, _ in player.members],
        "samples": not all(policy.deterministic for policy in policies),
        "observation_fields": [] if as_given else observation_fields(group.observation_space),
        "action_fields": action_fields(group.action_space) if is_nested(group.action_space) else [],
    }
    batch = torch.export.Dim("batch")
    with _quiet():
        program = torch.onnx.export(
            graph,
            kwargs=inputs,
            output_names=list(description["outputs"]),
            dynamic_shapes={name: {0: batch} for name in inputs},
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    program.model.metadata_props["gymleague"] = json.dumps(description)
    with replacing(path) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
    return description


def require_writable(path: Path, signature: bytes) -> None:
    """Raise unless `path` is a new file in a folder that exists, or one with our `signature`."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}; name a file in a folder that exists")
    with writing(path):
        require_ours(path, signature)


def _form(tensor: torch.Tensor) -> str:
    sizes = ", ".join(["batch", *map(str, tensor.shape[1:])])
    return f"{str(tensor.dtype).removeprefix('torch.')} [{sizes}]"


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Silence the ONNX exporter's reports on its internals, which a user cannot act on."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logger.setLevel(level)
