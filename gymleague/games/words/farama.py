"""Declarations for the games of PettingZoo, MPE and Gymnasium, which make none themselves."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from gymleague.games.words.declarations import Declarations, DrawnBoard, Piece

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
    # Its first observation shows no pieces.
    board = DrawnBoard((8, 8), _chess_pieces, _chess_cells)
    return Declarations(perfect_information=True, action_to_string=_chess_name, drawn_board=board)


def _chess_move(env: Any, seat: int, action: int) -> Any:
    utils = import_module("pettingzoo.classic.chess.chess_utils")
    return utils.action_to_move(env.unwrapped.board, action, seat)


def _chess_name(env: Any, seat: int, action: int) -> str:
    return env.unwrapped.board.san(_chess_move(env, seat, action))


def _chess_cells(env: Any, seat: int, action: int) -> tuple[int, list[int]]:
    move = _chess_move(env, seat, action)
    return move.from_square ^ 56, [move.to_square ^ 56]  # Its squares count from the bottom row.


def _chess_pieces(env: Any) -> list[Piece | None]:
    found = (env.unwrapped.board.piece_at(cell ^ 56) for cell in range(64))
    return [p and Piece(int(not p.color), "♟♞♝♜♛♚"[p.piece_type - 1]) for p in found]


def _go(env: Any, agents: Sequence[Any]) -> Declarations:
    size = round((env.action_space(agents[0]).n - 1) ** 0.5)
    # Its picture draws each row of its array as a column.
    names = [f"{x}{size - row}" for x in _GO_COLUMNS[:size] for row in range(size)] + ["pass"]
    return Declarations(True, [names] * 2 if size <= len(_GO_COLUMNS) else None)


def _throws(env: Any, agents: Sequence[Any]) -> Declarations:
    return Declarations(True, [[name.lower() for name in env._moves[:-1]]] * 2)


def _poker(env: Any, agents: Sequence[Any]) -> Declarations:
    names = [getattr(action, "name", action) for action in env.env.actions]
    names = [name.lower().replace("check_", "check or ").replace("_", " ") for name in names]
    seats = [f"Player {seat + 1}" for seat in range(len(agents))]
    hand = partial(_poker_hand, seats)
    return Declarations(
        False, [names] * len(seats), None, hand, public_moves=True, seat_names=seats
    )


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

    return Declarations(action_names=[names(agent) for agent in env.world.agents], spots=_dots)


def _dots(env: Any) -> list[tuple[float, float]]:
    world = env.unwrapped.world
    reach = np.abs([entity.state.p_pos for entity in world.entities]).max()  # Its camera zooms.
    return [tuple(0.5 + (0.45, -0.45) * agent.state.p_pos / reach) for agent in world.agents]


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
