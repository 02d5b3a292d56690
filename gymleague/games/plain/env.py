"""Plain rules as a PettingZoo environment, and as a batch that skips PettingZoo's bookkeeping."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.adapters.base import AdaptedGame, Adapter, own_copy
from gymleague.games.board.planes import LONGEST_SIDE, SHORTEST_SIDE
from gymleague.games.kit.words import column_letters
from gymleague.games.plain.codec import Codec, Position
from gymleague.games.turn_env import TurnEnv, masked_space


class PlainEnv(TurnEnv):
    """Plain rules as an AEC environment. The mover's info holds the `state` and its `moves`."""

    position: Position

    def __init__(self, codec: Codec, shared: Any = None, render_mode: str | None = None) -> None:
        space, metadata = shared or _described(codec)
        super().__init__(codec.players, space, metadata, render_mode)
        self.codec, self.dice = codec, random.Random(0)

    def begin(self, seed: int) -> int:
        self.dice.seed(seed)
        self.position = self.codec.start(self.dice)
        return self.position.seat

    def advance(self, action: int) -> tuple[int, Sequence[float]]:
        self.position = self.codec.child(self.position, action, self.dice)
        return self.position.seat, self.position.returns

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        codec, seat = self.codec, self.possible_agents.index(agent)
        acting = seat == self.position.seat
        return {
            "observation": codec.observe(self.position, seat).reshape(codec.shape),
            "action_mask": codec.mask(self.position)
            if acting
            else np.zeros(codec.actions, np.int8),
        }

    def info(self, agent: str) -> dict[str, Any]:
        waiting = self.possible_agents.index(agent) != self.position.seat
        if waiting or self.metadata.get("perfect_information") is False:
            return {}
        return own_copy({"state": self.position.state, "moves": self.codec.moves(self.position)})

    def action_to_string(self, agent: str, action: int) -> str:
        """Return the rules' name for a legal move, or else one such as "b2-c3"."""
        codec, legal = self.codec, self.codec.moves(self.position)
        named = action in legal and hasattr(codec.rules, "move_name")
        name = named and codec.rules.move_name(self.position.state, legal[action])
        return str(name or _name(codec, codec.move(int(action))))

    def observation_string(self, agent: str) -> str:
        """Return the board and the values beside it as text, which is the same for all agents."""
        return self.text()

    def text(self) -> str:
        codec, state = self.codec, self.position.state
        table = [
            [str(number), *("." if piece is None else codec.label(piece) for piece in row)]
            for number, row in enumerate(codec.rows(state), 1)
        ]
        table[:0] = [["", *map(column_letters, range(codec.size[1]))]] if table else []
        width = max((len(cell) for row in table for cell in row), default=0)
        lines = [" ".join(cell.rjust(width) for cell in row) for row in table]
        return "\n".join(lines + [f"{k}: {v:g}" for k, v in codec.values(state).items()])


def env_maker(codec: Codec) -> partial[PlainEnv]:
    """Return a function that makes environments, quickly because they share what never changes."""
    return partial(PlainEnv, codec, _described(codec))


def _described(codec: Codec) -> tuple[spaces.Dict, dict[str, Any]]:
    """Return the observation space and the metadata of plain rules."""
    space: spaces.Box = spaces.Box(0, 1, codec.shape, np.int8)
    if codec.data["values"]:
        space = spaces.Box(-np.inf, np.inf, codec.shape, np.float32)
    metadata = {"name": type(codec.rules).__name__, **getattr(codec.rules, "metadata", {})}
    if codec.pieces:
        metadata.setdefault("piece_names", [codec.data["labels"][at] for at in codec.orders[0]])
    if codec.pieces and SHORTEST_SIDE <= min(codec.size) <= max(codec.size) <= LONGEST_SIDE:
        board: dict[str, Any] = {"size": codec.size}
        if any(map(codec.cells, range(codec.actions))):
            board["action_cells"] = partial(_ends, codec)
        metadata["board"] = board | metadata.get("board", {})
    return masked_space(space, codec.actions), metadata | {"render_modes": ["human", "ansi"]}


def _ends(codec: Codec, action: int) -> tuple[tuple[int, int], ...]:
    cells = codec.cells(action)
    return cells[:1] + cells[1:][-1:]


def _name(codec: Codec, move: Any) -> str:
    if codec.is_cell(move):
        return f"{column_letters(move[1])}{move[0] + 1}"
    if not isinstance(move, tuple):
        return codec.label(move)
    return ("-" if all(map(codec.is_cell, move)) else " ").join(_name(codec, part) for part in move)


def as_plain(game: AdaptedGame, codec: Codec) -> AdaptedGame:
    """Make a game of `PlainEnv`s step and search through their codec, and return it."""
    game.adapter, game.plain = PlainAdapter, codec
    if values := len(codec.data["values"]):
        shapes = [(*codec.size, len(codec.pieces))] * bool(codec.pieces) + [(values,)]
        game.declared = replace(game.declared, observation_shapes=shapes)
    return game


class PlainAdapter(Adapter):
    """A batch of plain rules, which writes observations and masks straight into its arrays."""

    def _start(self, game: int, seed: int) -> None:
        self._show([game * self._seats + self._envs[game].begin(seed)])

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        slots = []
        for game, row in zip(games, actions.tolist(), strict=True):
            env = self._envs[game]
            seat, returns = env.advance(row[env.position.seat])
            if seat >= 0:
                slots.append(game * self._seats + seat)
            else:
                self.reward[game], self.terminated[game] = returns, True
        self._show(slots)

    def _show(self, slots: list[int]) -> None:
        """Mark these slots as acting, and write their observations and masks."""
        if self.spec.groups[0].custom_sensor or not slots:
            for slot in slots:
                self._ask(slot, *self.view(*divmod(slot, self._seats)))
            return
        envs, encoder = [self._envs[slot // self._seats] for slot in slots], self._encoders[0]
        codec, rows = envs[0].codec, np.array(slots)
        legal = [codec.moves(env.position) for env in envs]
        encoder.rows[rows] = codec.observations([env.position for env in envs])
        self._acting[rows], encoder.masks[rows] = True, False
        actions = np.fromiter(chain.from_iterable(legal), np.int64)
        encoder.masks[rows.repeat(list(map(len, legal))), actions] = True

    def _truncate(self, game: int) -> None:
        for seat in range(self._seats):
            self._end(game * self._seats + seat, False, *self.view(game, seat))

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        return self._envs[game].observe(self._agents[seat]), self._envs[game].info(
            self._agents[seat]
        )

    def positions(self, which: np.ndarray) -> list[Any]:
        return [self._envs[game].position for game in which.tolist()]
