"""What is asked of a sample, both as a release writes it and as a later one opens it."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import safetensors
import safetensors.numpy
from typer.testing import CliRunner

import gymleague
from gymleague.cli.app import app
from tests.samples.recipes import RUNS


def read_tree(path: Path) -> dict[str, Any]:
    """A stored tree with its arrays in place, read without gymleague."""
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(
            file.metadata()["gymleague"],
            object_hook=lambda node: (
                file.get_tensor(node["$tensor"]) if "$tensor" in node else node
            ),
        )


def league_of(run: Path) -> dict[str, Any]:
    """The members of a run's league, and what each pair that has met came to on each side."""
    league = gymleague.LeagueManager.from_state(read_tree(run / "league.safetensors")["league"])
    ids = range(len(league.members))
    payoffs = league.payoffs.between(ids, ids)
    return {
        "members": [[member.name, member.kind, member.moves] for member in league.members],
        "payoffs": {
            f"{a} v {b}": [
                getattr(payoffs, name)[a, b].tolist() for name in ("games", "wins", "returns")
            ]
            for a, b in np.argwhere(payoffs.games.any(axis=-1))
        },
    }


def actions_of(player: Any, episodes: list[dict[str, Any]]) -> list[Any]:
    """What a player does at each step of the episodes, which it may remember."""
    actions = []
    for episode in episodes:
        player.reset()
        for values, mask in episode["steps"]:
            observation = np.array(values, episode["dtype"])
            info = {"action_mask": np.int8(mask)} if mask else {}
            action = player.act(observation, info, agent=episode["agent"])
            actions.append(np.round(np.asarray(action).tolist(), 1).tolist())
    return actions


def play_tournament(name: str, **options: Any) -> Any:
    """Start or go on with a sample tournament, from within the samples' folder.

    Its description holds the paths as they are given, and a checksum of each player's weights.
    """
    if name == "half-played":
        game, games = "openspiel:kuhn_poker", 32
        objects = [gymleague.load("runs/mixture"), gymleague.load("runs/mixture@main-0003")]
        players = ["runs/mixture", *objects, "random"]
    else:
        game, games, players = "hex", 2, ["runs/board", "random"]
        options["game_args"] = RUNS["board"].game_args
    return gymleague.tournament(game, players, games, seed=0, out=f"tournaments/{name}", **options)


def play_episode(env: gymnasium.Env, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The observations and masks of an episode of random play."""
    rng, over = np.random.default_rng(seed), False
    observation, info = env.reset(seed=seed)
    env.action_space.seed(seed)
    while not over:
        mask = info.get("action_mask", np.ones(0, np.int8))
        yield observation.copy(), mask.copy()
        action = rng.choice(np.flatnonzero(mask)) if mask.size else env.action_space.sample()
        observation, _, terminated, truncated, info = env.step(action)
        over = terminated or truncated


def play_cup(*late: str) -> Any:
    """Start or go on with a tournament at tables of three, under a clock, with a bot that fails."""
    players = ["bots/bold.py", "bots/broken.py", "random", *late]
    options = {"seed": 0, "out": "tournaments/cup", "tables": True, "move_time": 30}
    with warnings.catch_warnings(action="ignore"):
        return gymleague.tournament("openspiel:kuhn_poker(players=3)", players, 6, **options)


def replayed(folder: str, games: int) -> list[Any]:
    """What `gymleague replay --json` gives for the first games of a folder."""
    calls = (["replay", folder, "--game", str(game + 1), "--json"] for game in range(games))
    return [json.loads(CliRunner().invoke(app, call).stdout) for call in calls]


def opening_chances(player: str) -> list[float]:
    """A tic-tac-toe player's chance of each move, after one move by each seat."""
    board = np.zeros((3, 3, 2), np.int8)
    board[0, 1, 1] = board[2, 2, 0] = 1
    seen = {"observation": board, "action_mask": 1 - board.sum(axis=2).ravel()}
    return gymleague.load(player).probabilities(seen).tolist()
