"""What a run can imitate: a teacher that it watches, a folder of games, or games from Python."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.arena.game_log import GameLog, read_log
from gymleague.arena.loop import PlayLoop
from gymleague.arena.match.folder import OPENINGS_FOLDER
from gymleague.arena.replay import Replayer, log_in
from gymleague.errors import InputError
from gymleague.games.contract import Game, GameBatch
from gymleague.games.spec import GameSpec
from gymleague.players.contract import Player, by_value
from gymleague.players.lookup import DELIVERED_FILE, load
from gymleague.players.user_code import UserCode
from gymleague.training.imitation.move_log import MoveLog


def open_source(source: Any, game: Game, code: UserCode) -> Player | MoveLog:
    """Return the teacher that `source` names, or its recorded moves, checked against the game."""
    path = Path(source).expanduser() if isinstance(source, str | Path) else None
    if path and path.is_dir() and not (path / DELIVERED_FILE).exists():
        moves = _replayed([log_in(path), *filter(None, [read_log(path / OPENINGS_FOLDER)])], game)
    elif path or hasattr(source, "act") or not isinstance(source, Iterable):
        return load(source, game, **code._asdict())
    else:
        moves = _listed(source, game.spec)
    if not moves.moves:
        raise InputError(f"there is no move to imitate in {path or 'these games'}; give others")
    return moves


def watch(
    teacher: Player, games: GameBatch, opening: int, seed: int, used: Callable[[int], float]
) -> tuple[MoveLog, int]:
    """Return the moves of a teacher that plays itself after up to `opening` random steps, and the
    number of all moves played. It stops once `used`, a function of that number, reaches 1."""
    spec, log, started = games.spec, MoveLog(games.spec), 0
    loop = PlayLoop(games, lambda _: teacher, rng := np.random.default_rng([seed, 2]))

    def share() -> float:
        return max(used(loop.moves), log.moves / log.capacity) if log.moves else 0.0

    while (spent := share()) < 1:
        # Start only as many games as there is time to end, however slow the teacher is.
        affordable = started * min((1 - spent) / max(spent, 1e-9), 3)
        which = np.arange(int(np.clip(affordable, 1, games.size)))
        seeds, openings = rng.integers([2**31, opening + 1], size=(len(which), 2)).T
        loop.start(which, np.zeros_like(loop.seating[which]), seeds, openings)
        while loop.live.any() and share() < 1:
            loop.decide()
            choosing = loop.live & (loop.steps >= loop.openings)
            slots = np.flatnonzero(games.acting & choosing[:, None])
            for group, rows in by_value(np.take(spec.group_of, slots % len(spec.agents))):
                turn, game = loop.turn(group, slots[rows]), slots[rows] // len(spec.agents)
                actions = spec.groups[group].actions.from_table(loop.actions[game, turn.seats])
                seen = turn.observations, turn.masks, actions, loop.returns[game]
                log.add(group, started + game, turn.seats, loop.steps[game], *seen)
            log.returns |= {started + game: loop.returns[game].copy() for game in loop.advance()}
        started += len(which)
    return log, loop.moves


def _listed(games: Iterable[Any], spec: GameSpec) -> MoveLog:
    log, nothing = MoveLog(spec), np.zeros(len(spec.agents))
    for number, moves in enumerate(games):
        for step, move in enumerate(moves if isinstance(moves, Iterable) else [moves]):
            try:
                if not isinstance(move, tuple | list) or len(move) != 4:
                    raise InputError(
                        "give each game as a list of (agent, observation, info, action)"
                    )
                seat = spec.seat_of(move[0])
                row, mask = spec.encode(seat, move[1], move[2] or {})
                actions = spec.groups[spec.group_of[seat]].actions
                action = np.array(actions.encode(move[3]), actions.dtype)
                if not actions.legal(mask[None], action[None])[0]:
                    raise InputError(f"the action {move[3]!r} is not legal there")
            except (InputError, ValueError, TypeError) as error:
                where = f"game {number + 1}, move {step + 1}"
                raise InputError(f"{where} does not fit {spec.name}: {error}") from None
            if log.moves < log.capacity:
                _add_one(log, spec.group_of[seat], number, seat, step, row, mask, action, nothing)
    return log


def _replayed(logs: list[GameLog], game: Game) -> MoveLog:
    spec, moves = game.spec, MoveLog(game.spec)
    records = [(log, *one) for log in logs for one in log if not one[1].forfeits]
    copied = _strongest([record for *_, record in records], spec)
    with game.open(1) as games:
        replayers = {log.path: Replayer(log, game, games) for log in logs}
        for index in np.random.default_rng(0).permutation(len(records)).tolist():
            log, number, record = records[index]
            if moves.moves >= moves.capacity:
                break
            stored = iter(record.actions)
            try:
                for step, position in enumerate(replayers[log.path].positions(number)):
                    for seat, cell in zip(np.flatnonzero(games.acting[0]), stored, strict=False):
                        group = spec.group_of[seat]
                        if step >= log.opening and (group, record.players[seat]) in copied:
                            action = spec.groups[group].actions.from_table(np.array([cell]))[0]
                            seen = games.observations[group][0, seat], games.masks[group][0, seat]
                            _add_one(
                                moves, group, index, seat, step, *seen, action, position.returns
                            )
            except (InputError, ValueError, TypeError, IndexError):
                if (how := replayers[log.path].difference(number)) is None:
                    raise
                raise InputError(
                    f"game {number} of {log.path.parent} does not fit {spec.name}: {how}; "
                    f"train on the game that was played there, {log.recipe.title}, as it was then"
                ) from None
            moves.returns[index] = np.array(record.returns)
    return moves


def _strongest(records: list[Any], spec: GameSpec) -> set[tuple[int, int]]:
    """Return each (group, player) whose mean return is not clearly below the best in its group."""
    returns = defaultdict(list)
    for record in records:
        for group, player, value in zip(
            spec.group_of, record.players, record.returns, strict=False
        ):
            returns[group, player].append(value)
    means = {key: np.mean(own) for key, own in returns.items()}
    highs = {key: means[key] + 2 * np.std(own) / len(own) ** 0.5 for key, own in returns.items()}
    return {key for key in means if all(highs[key] >= means[k] for k in means if k[0] == key[0])}


def _add_one(log: MoveLog, group: int, *values: Any) -> None:
    log.add(group, *(np.array([value]) for value in values))
