"""Trained players on disk: one safetensors file, which holds data and never code."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gymleague.algorithms.contract import Algorithm, Policy
from gymleague.algorithms.parts.seat_switch import SeatSwitch
from gymleague.algorithms.registry import BUILT_IN, find_algorithm, name_of
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.options import absolute_reference
from gymleague.games.spec import GameSpec
from gymleague.games.words.api import checked_names
from gymleague.nn.arrays import as_arrays, as_tensors
from gymleague.nn.sources import Names
from gymleague.players.contract import Player
from gymleague.players.mixture import Mixture
from gymleague.players.network import NetworkPlayer
from gymleague.players.run_options import stored_run
from gymleague.players.user_code import Classes, Code, UserCode, resolve
from gymleague.players.weakened import Weakened
from gymleague.storage import Format, read_tree, write_tree

Recipe = Sequence[tuple[float, Sequence[str]]]
"""A mixture's members, each as (its weight, the name of the snapshot in each seat)."""


def refuse_blank(policies: Sequence[Mapping[str, Any]]) -> None:
    """Raise if a policy's weights are all zero, which shows damage where there is no checksum."""
    if not all(any(array.any() for array in weights.values()) for weights in policies):
        raise ValueError("its weights are all zero")


def _player_1(content: dict[str, Any]) -> dict[str, Any]:
    """Name the algorithm, since version 1 had only DQN, with one architecture for all groups."""
    for policies in content["snapshots"].values():
        refuse_blank(policies)
    architecture = {"patterns": 0} | content.pop("network")
    groups = len(content["spec"]["groups"])
    return content | {"algorithm": "dqn", "architectures": [architecture] * groups}


def rename_log_std(policies: Sequence[dict[str, Any]]) -> None:
    """Give PPO's log standard deviation, in the weights of version 2, its name of version 3."""
    for weights in policies:
        if "head.log_spreads" in weights:
            weights["head.log_std"] = weights.pop("head.log_spreads")


def _player_2(content: dict[str, Any]) -> dict[str, Any]:
    """Rename PPO's weights, switch off later parts of DQN's network, and add no action names."""
    for policies in content["snapshots"].values():
        rename_log_std(policies)
    if content["algorithm"] == "dqn":
        absent = {"grids": False, "normalised": False, "perturbed": False}
        content["architectures"] = [absent | stored for stored in content["architectures"]]
    return content | {"action_names": [None] * len(content["spec"]["agents"])}


PLAYER = Format("player", [_player_1, _player_2])


def declared_names(game: Game) -> list[Names]:
    """Return the action names that the game declares for each seat, as a player stores them."""
    return [
        [(element.label, element.names) for element in own.elements] if own.named else None
        for own in checked_names(game)[0]
    ]


def save_player(
    path: Path,
    spec: GameSpec,
    algorithm: str,
    snapshots: Mapping[str, Sequence[Policy]],
    recipe: Recipe = (),
    action_names: Sequence[Names] = (),
) -> None:
    """Write named snapshots (a policy per group) as a player. `recipe` mixes several of them.

    `action_names`, from `declared_names`, let a later warm start pair actions by name.
    """
    name, sample = next(iter(snapshots.items()))
    recipe = recipe or [(1.0, [name] * len(spec.agents))]
    content = {
        "spec": spec.to_json(),
        "action_names": list(action_names or [None] * len(spec.agents)),
        "algorithm": algorithm,
        "architectures": [dict(policy.architecture) for policy in sample],
        "members": [{"weight": weight, "seats": list(seats)} for weight, seats in recipe],
        "snapshots": {
            name: [as_arrays(policy.state_dict()) for policy in policies]
            for name, policies in snapshots.items()
        },
    }
    write_tree(path, PLAYER, content)


def load_player(path: Path, seed: int | None, code: UserCode) -> Player:
    """Load the trained player in the file at `path`."""
    return player_of(read_tree(path, PLAYER), path, seed, code)


def warmed(content: dict[str, Any], temperature: float) -> dict[str, Any]:
    """Return the content of a player's file with its softmax temperature raised by this much."""
    return content | {"temperature": content.get("temperature", 0.0) + temperature}


def player_of(content: dict[str, Any], path: Path, seed: int | None, code: UserCode) -> Player:
    """Build the player from `content`, which was read from the file at `path`."""
    spec = GameSpec.from_json(content["spec"], sensor=resolve(code.sensor))
    snapshots = _build(path, content, spec, code)
    if temperature := content.get("temperature"):
        for own in snapshots.values():
            own[:] = map(partial(Weakened, temperature=temperature), own, spec.groups)
    members: list[tuple[float, Player]] = []
    for member in content["members"]:
        policies: list[Policy] = []
        for index, group in enumerate(spec.groups):
            by_seat = [snapshots[name][index] for name in member["seats"]]
            alike = len({member["seats"][seat] for seat in group.seats}) == 1
            policies.append(by_seat[group.seats[0]] if alike else SeatSwitch(by_seat))
        player = NetworkPlayer(spec, policies, seed)
        player.algorithm, player.file = content["algorithm"], path
        members.append((member["weight"], player))
    return members[0][1] if len(members) == 1 else Mixture(spec, members, seed)


def load_policies(path: Path, spec: GameSpec, code: UserCode) -> list[Policy]:
    """Load each group's policy from a file that holds a single snapshot."""
    (policies,) = _build(path, read_tree(path, PLAYER), spec, code).values()
    return policies


def _build(
    path: Path, content: dict[str, Any], spec: GameSpec, code: UserCode
) -> dict[str, list[Policy]]:
    algorithm, network = _algorithm(path, content["algorithm"], code), _network(path, content, code)

    def policy(group: int, weights: dict[str, Any]) -> Policy:
        try:
            built = algorithm.load_policy(spec, group, content["architectures"][group], network)
        except InputError as error:
            raise InputError(f"cannot load {path}: {error}") from None
        try:
            built.load_state_dict(as_tensors(weights))
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"the weights in {path} do not fit the network ({cause}); "
                "use the class that it was trained with"
            ) from None
        return built.eval().requires_grad_(False)

    return {
        name: [policy(group, weights) for group, weights in enumerate(groups)]
        for name, groups in content["snapshots"].items()
    }


def _network(path: Path, content: dict[str, Any], code: UserCode) -> Any:
    given = _listed(code.network)
    own = _used_by_run(path, given, "network") if len(given) > 1 else given
    if given and not own and content["architectures"][0].get("custom"):
        raise InputError(
            f"no run says which of these networks {path} was trained with; give only its own, "
            "or in Python enter gymleague.load(player, network=...)"
        )
    return resolve(own[0]) if own else None


def _algorithm(path: Path, name: str, code: UserCode) -> type[Algorithm]:
    if name in BUILT_IN:
        return find_algorithm(name)
    named = [one for one in _listed(code.algorithm) if name_of(find_algorithm(one)) == name]
    if len({*map(find_algorithm, named)}) > 1:  # Two files use one name for their classes.
        named = _used_by_run(path, named, "algorithm_source")
    if not named:
        raise InputError(
            f"{path} was trained by your own algorithm, and loading never runs code from a file; "
            f"name it again with --algorithm FILE.py:{name.split()[-1]}, or algorithm= in Python"
        )
    return find_algorithm(named[0])


def _listed(classes: Classes) -> list[Any]:
    return [*filter(None, classes if isinstance(classes, list | tuple) else [classes])]


def _used_by_run(path: Path, given: list[Code], key: str) -> list[Code]:
    """Return the `given` class that a player's run records under `key`, even if its file moved."""
    used = Path(((run := stored_run(path)) and run[1].get(key)) or "")
    exact = [one for one in given if absolute_reference(one) == str(used)]
    moved = [one for one in given if Path(str(one)).name == used.name]
    return exact or moved * (len(moved) == 1)
