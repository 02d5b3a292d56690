"""The formats of a run's files, with the migrations from each older version."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gymleague.algorithms.contract import Policy
from gymleague.players.saved import refuse_blank, rename_log_std
from gymleague.storage import Format


def _run_1(run: dict[str, Any]) -> dict[str, Any]:
    """Name the algorithm, since version 1 had only DQN."""
    learner = run["config"]["learner"]
    if learner.get("precision") == "bf16":  # It stored what one machine had chosen.
        learner["precision"] = "auto"
    return run | {"algorithm": "dqn", "algorithm_source": None, "rules": None}


def _run_2(run: dict[str, Any]) -> dict[str, Any]:
    """Add each setting that the run predates, with the value that matches how it was trained."""
    config = run["config"]
    config["game"].setdefault("teams", None)
    config["training"] |= {"info_keys": [], "restraint": 0.0}
    if {"target_period", "persistence"} <= set(config.get("learner", ())):  # DQN, or a subclass.
        switched_off = dict.fromkeys(("grids", "normalised", "soft_targets", "mixing"), False)
        switched_off["zero_sum_targets"] = False
        config["learner"] = (
            {"patterns": 0, "channels": 0, "layers": 0, "foresight": 0.0, "gap_share": 0.0}
            | switched_off
            | config["learner"]
        )
    elif run["algorithm"] == "ppo":
        config["learner"].setdefault("grids", False)
    return dict.fromkeys(("rules", "given", "start_from", "imitate", "imitation", "trials")) | run


def _league_1(content: dict[str, Any]) -> dict[str, Any]:
    return {"league": content["league"], "strategy": content["verdict"]}


def _league_2(content: dict[str, Any]) -> dict[str, Any]:
    return {"moment": None, "repeats": None, "evaluation": None} | content


def _checkpoint_1(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Move DQN's parts from the trainer to its learners, and split their shared buffers."""
    trainer = checkpoint["trainer"]
    learners, buffers = trainer.pop("trainees"), trainer.pop("buffers")
    refuse_blank([group["online"] for learner in learners for group in learner["learners"]])
    unshared = trainer.pop("ungranted_moves") / len(learners)
    names = [member["name"] for member in checkpoint["league"]["members"]]
    trainer["learners"] = [
        {
            "policies": [group["online"] for group in learner["learners"]],
            "restarts": 0,
            "learner": {
                "groups": learner["learners"],
                "replay": _own_stores(buffers[0], name),
                "held_out": _own_stores(buffers[1], name),
                "credit": learner["credit"],
                "unshared_moves": unshared,
            },
        }
        for name, learner in zip(names, learners, strict=False)
    ]
    loop, seating = trainer.pop("loop"), trainer.pop("matchmaker")
    trainer["moves"], trainer["unreported"] = loop.pop("moves"), seating.pop("unreported")
    explorers = [learner["explorer"] for learner in learners]
    loop["memories"] = {  # The random action that each slot holds.
        str(id): dict.fromkeys(map(str, range(len(one["recorders"]))), np.float32(one["holding"]))
        for id, one in enumerate(explorers)
    }
    recorders = [
        {"builders": list(map(_builder, one["recorders"])), "since_flush": 0} for one in explorers
    ]
    trainer["sampler"] = {"loop": loop, "seating": seating, "recorders": recorders}
    return checkpoint


def _own_stores(buffer: dict[str, Any], learner: str) -> dict[str, Any]:
    keys = {key: key.rpartition("/") for key in buffer["stores"]}
    stores = {group: buffer["stores"][key] for key, (to, _, group) in keys.items() if to == learner}
    return buffer | {"stores": stores}


def _builder(recorder: dict[str, Any]) -> dict[str, Any]:
    held = recorder.pop("held")
    extras = {"best": held.pop("value"), "chosen": held.pop("chosen"), "greedy": held.pop("greedy")}
    return recorder | {"columns": {"observation": held.pop("state"), **held}, "extras": extras}


def _checkpoint_2(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Add the counters that early files lack, and rename PPO's weights."""
    trainer, reporter = checkpoint["trainer"], checkpoint["reporter"]
    no_repeats = {"openings": np.zeros(0, np.int64), "steady": []}
    trainer["evaluator"] = {"game_moves": 0.0, "repeats": no_repeats} | trainer["evaluator"]
    trainer["evaluator"]["yardsticks"] = {"stronger": [], "search_moves": 0.0}
    trainer["examined"] = None
    reporter.setdefault("seen", dict.fromkeys(("loss", "reward"), reporter["last"]["moves"] > 0))
    for learner in trainer["learners"]:
        rename_log_std(learner["policies"])
    trainer["layout"] = None
    trainer["whole_images"] = True  # For `finish_upgrade`.
    return {"granted_at": 0, "checks": 0, "recipe": None} | checkpoint


def finish_upgrade(trainer: Mapping[str, Any], policies: Sequence[Policy]) -> None:
    """Apply, in place, the one step of a checkpoint's migration that needs each group's policy.

    Before version 3 a trainer's state could hold whole images. Only the policy knows which pixels
    it reads, and only those are kept.
    """
    if not trainer.get("whole_images"):
        return
    places: list[tuple[int, dict[str, Any], str]] = []  # (group, columns, the observations' key)
    for recorder in (trainer["sampler"] or {}).get("recorders", ()):
        for group, builder in enumerate(recorder["builders"]):
            places.append((group, builder["columns"], "observation"))
    for learner in (member["learner"] for member in trainer["learners"]):
        if {"replay", "held_out", "unshared_moves"} <= set(learner):  # DQN
            for stores in (learner["replay"]["stores"], learner["held_out"]["stores"]):
                places += [(int(key), stores[key]["rows"]["columns"], "state") for key in stores]
        elif {"groups", "gathered", "transitions"} <= set(learner):  # PPO
            for group, batches in enumerate(learner["gathered"]):
                places += [(group, columns, "observation") for columns in batches]
    for group, columns, key in places:
        if columns:
            columns[key] = policies[group].narrowed(columns[key])


RUN = Format("run", [_run_1, _run_2])
LEAGUE = Format("league", [_league_1, _league_2])
CHECKPOINT = Format("checkpoint", [_checkpoint_1, _checkpoint_2])
METRICS = Format("metrics")
