"""Declarations for the games of PettingZoo, MPE and Gymnasium, which make none themselves."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from gymnasium.spaces import Discrete

from gymleague.games.words.declarations import Declarations

_GO_COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_SUITS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
_DIRECTIONS = ["stay", "left", "right", "down", "up"]


def supplied_for(env: Any, agents: Sequence[Any]) -> Declarations:
    """Return our declarations for an unwrapped game. A subclass may differ, so it gets none."""
    module = type(env).__module__
    if module in _TASKS and isinstance(env.action_space, Discrete):
        return Declarations(action_names=[_TASKS[module]])
    for prefix, read in _FAMILIES.items():
        if module.startswith(prefix):
            return read(env, agents)
    return Declarations()


def _open_board(env: Any, agents: Sequence[Any]) -> Declarations:
    return Declarations(perfect_information=True)


def _cooperative(env: Any, agents: Sequence[Any]) -> Declarations:
    return Declarations(cooperative=True)


def _chess(env: Any, agents: Sequence[Any]) -> Declarations:
    return Declarations(perfect_information=True, action_to_string=_chess_move)


def _chess_move(env: Any, seat: int, action: int) -> str:
    utils, board = import_module("pettingzoo.classic.chess.chess_utils"), env.unwrapped.board
    return board.san(utils.action_to_move(board, action, seat))


def _go(env: Any, agents: Sequence[Any]) -> Declarations:
    size = round((env.action_space(agents[0]).n - 1) ** 0.5)
    names = [f"{x}{size - row}" for row in range(size) for x in _GO_COLUMNS[:size]] + ["pass"]
    return Declarations(True, [names] * 2 if size <= len(_GO_COLUMNS) else None)


def _throws(env: Any, agents: Sequence[Any]) -> Declarations:
    return Declarations(True, [[name.lower() for name in env._moves[:-1]]] * 2)


def _poker(env: Any, agents: Sequence[Any]) -> Declarations:
    names = [getattr(action, "name", action) for action in env.env.actions]
    names = [name.lower().replace("check_", "check or ").replace("_", " ") for name in names]
    return Declarations(False, [names] * len(agents), None, partial(_poker_hand, agents))


def _poker_hand(agents: Sequence[Any], env: Any, seat: int) -> str:
    seen = env.unwrapped.env.get_state(seat)["raw_obs"]

    def cards(given: Any) -> str:
        each = [given] if isinstance(given, str) else given or []
        return " ".join(card[1].replace("T", "10") + _SUITS[card[0]] for card in each) or "none"

    stakes = zip(agents, seen["all_chips"], strict=True)
    return (
        f"your hand: {cards(seen['hand'])}\n"
        f"on the table: {cards(seen.get('public_cards', seen.get('public_card')))}\n"
        f"in the pot: {', '.join(f'{chips} from {agent}' for agent, chips in stakes)}"
    )


def _particles(env: Any, agents: Sequence[Any]) -> Declarations:
    def names(agent: Any) -> list[str] | None:
        said = [] if agent.silent else [f"say {word}" for word in range(env.world.dim_c)]
        if env.continuous_actions:
            return (_DIRECTIONS if agent.movable else []) + said
        if agent.movable and said:
            return [f"{direction}, {word}" for word in said for direction in _DIRECTIONS]
        return said or _DIRECTIONS

    return Declarations(action_names=[names(agent) for agent in env.world.agents])


_FAMILIES: dict[str, Callable[[Any, Sequence[Any]], Declarations]] = {
    "pettingzoo.butterfly.": _cooperative,
    "pettingzoo.classic.chess.": _chess,
    "pettingzoo.classic.connect_four.": _open_board,
    "pettingzoo.classic.go.": _go,
    "pettingzoo.classic.rlcard_envs.": _poker,
    "pettingzoo.classic.rps.": _throws,
    "pettingzoo.classic.tictactoe.": _open_board,
    "mpe2.simple": _particles,
}
_TASKS = {
    f"gymnasium.envs.{module}": names.split(", ")
    for module, names in {
        "box2d.lunar_lander": "nothing, left engine, main engine, right engine",
        "classic_control.acrobot": "torque -1, no torque, torque +1",
        "classic_control.cartpole": "push left, push right",
        "classic_control.mountain_car": "accelerate left, coast, accelerate right",
        "toy_text.blackjack": "stick, hit",
        "toy_text.cliffwalking": "up, right, down, left",
        "toy_text.frozen_lake": "left, down, right, up",
        "toy_text.taxi": "south, north, east, west, pick up, drop off",
    }.items()
}
