"""Replays a stored game, and checks that it matches its record."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymleague.arena.game_log import GameLog, read_log
from gymleague.arena.loop import CALLER, PlayLoop
from gymleague.arena.records import GameRecord
from gymleague.arena.tournament.folder import DESCRIPTION_FILE
from gymleague.errors import InputError
from gymleague.games.contract import Game, GameBatch
from gymleague.games.words.api import Words
from gymleague.players.random import RandomPlayer

TOLERANCE = 1e-4
"""The tolerance for a replayed return, since machines differ in the last digits."""

Namer = Callable[[int, Any], str]
"""Returns the name of a seat's action, and is called just before it is played."""


class Move(NamedTuple):
    """One seat's action, as the environment takes it."""

    seat: int
    action: Any
    name: str
    opening: bool
    """Whether the action was part of the random opening, and so not the player's choice."""


class Position(NamedTuple):
    """A game after some steps. The replayer's `games` show it until the next is asked for."""

    moves: list[Move]
    """The moves of the step that led to this position."""
    returns: list[float]


class Replayer:
    """Replays the games of one log."""

    def __init__(self, log: GameLog, game: Game, games: GameBatch) -> None:
        self.log, self.game, self.games, self.words = log, game, games, Words(game)
        self._how: str | None = None

    def record(self, number: int) -> GameRecord:
        """Return the record of a game. Games are numbered from 1."""
        if (record := self.log.record(number)) is None:
            raise InputError(f"game {number} was played before moves were kept; choose a later one")
        return record

    def positions(self, number: int, namer: Namer | None = None) -> Iterator[Position]:
        """Yield each position of a game. Raise `InputError` if it diverges from its record."""
        record, spec, games = self.record(number), self.game.spec, self.games
        if list(spec.agents) != self.log.recipe.agents:
            raise self._changed(number, "it has other agents")
        if dice := self.game.dice:  # Its first draw from a global generator may come late.
            dice.trial = max(dice.trial, len(record.actions) + 1)
        loop = PlayLoop(games, lambda _: RandomPlayer(spec), np.random.default_rng(0))
        loop.start(np.array([0]), np.full_like(loop.seating, CALLER), np.array([record.seed]))
        yield Position([], loop.returns[0].tolist())
        played = 0
        while played < len(record.actions):
            seats, step = np.flatnonzero(games.acting[0]).tolist(), int(loop.steps[0])
            stored = record.actions[played : played + len(seats)]
            if not seats or len(stored) < len(seats):
                raise self._changed(number, f"it ends or changes hands after {step} steps")
            loop.decide()
            pairs = zip(seats, stored, strict=True)
            moves = [self._enter(loop, number, seat, action, namer) for seat, action in pairs]
            loop.advance()
            played += len(seats)
            yield Position(moves, loop.returns[0].tolist())
        if games.acting.any() != bool(record.forfeits):
            raise self._changed(number, "it ends at another step")
        if not np.allclose(loop.returns[0], record.returns, TOLERANCE, TOLERANCE):
            now = ", ".join(f"{value:g}" for value in loop.returns[0])
            then = ", ".join(f"{value:g}" for value in record.returns)
            raise self._changed(number, f"its returns are {now} and were {then}")

    def difference(self, number: int) -> str | None:
        """Replay a game, and return how it departs from its record, or None if it does not."""
        self._how = None
        try:
            deque(self.positions(number), maxlen=0)
        except InputError:
            if self._how is None:
                raise
        return self._how

    def to_json(self, number: int) -> dict[str, Any]:
        """Return a game's summary and moves, which is what `--json` prints."""
        agents = self.log.recipe.agents
        moves = [
            {"agent": agents[seat], "action": _plain(action), "name": name, "opening": opening}
            for position in self.positions(number)
            for seat, action, name, opening in position.moves
        ]
        return summary(self.log, number, self.record(number)) | {"moves": moves}

    def _enter(
        self, loop: PlayLoop, number: int, seat: int, stored: Any, namer: Namer | None
    ) -> Move:
        group, step = self.game.spec.group_of[seat], int(loop.steps[0])
        actions = self.game.spec.groups[group].actions
        try:
            (action,) = entered = actions.from_table(np.array([stored], np.float64))
            legal = entered.shape[1:] == actions.shape and (
                not actions.count or 0 <= action < actions.count
            )
            legal = legal and actions.legal(self.games.masks[group][:, seat], entered)[0]
        except (ValueError, TypeError, IndexError):
            legal = False
        if not legal:
            raise self._changed(number, f"the move at step {step + 1} is not legal")
        loop.submit(np.array([seat]), entered)
        name = namer(seat, action) if namer else self.words.action(seat, action, self.games)
        return Move(seat, actions.decode(action), name, step < self.log.opening)

    def _changed(self, number: int, how: str) -> InputError:
        self._how = how
        return InputError(
            f"{self.log.recipe.title} has changed since game {number} was played, or its seed does "
            f"not fix its chance: {how}; restore the game, or name its old file with --source"
        )


def log_in(folder: str | Path) -> GameLog:
    """Return the log of games in the folder of a tournament or a match."""
    if (log := read_log(folder := Path(folder).expanduser())) is not None:
        return log
    if (folder / DESCRIPTION_FILE).is_file():
        raise InputError(f"{folder} was played before moves were kept; play it with a new --out")
    raise InputError(f"{folder} holds no games; name the --out folder of a tournament or a match")


@contextmanager
def replaying(log: GameLog, source: Any = None, render: bool = False) -> Iterator[Replayer]:
    """Open a replayer, with the game's code from where the log says, or else from `source`."""
    game = log.recipe.find(source, render)
    with game.open(1) as games:
        yield Replayer(log, game, games)


def summary(log: GameLog, number: int, record: GameRecord) -> dict[str, Any]:
    """Return a game's number, seed, players, returns and forfeit as JSON data."""
    agents, names = log.recipe.agents, [log.names[player] for player in record.players]
    forfeits = (
        {"player": names[seat], "agent": agents[seat], "reason": reason, "detail": detail}
        for seat, reason, detail in record.forfeits
    )
    return {
        "game": number,
        "seed": record.seed,
        "players": dict(zip(agents, names, strict=True)),
        "returns": dict(zip(agents, record.returns, strict=True)),
        "forfeit": next(forfeits, None),
    }


def _plain(action: Any) -> Any:
    if isinstance(action, dict):
        return {key: _plain(part) for key, part in action.items()}
    if isinstance(action, tuple):
        return list(map(_plain, action))
    return np.asarray(action).tolist()
