"""A batch of games split among worker processes, which write their results to shared memory."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.games.contract import Game, GameBatch
from gymleague.games.watchdog import with_timeout
from gymleague.observation.shared import Placement, SharedMemory
from gymleague.parallel.pool import ProcessPool
from gymleague.parallel.worker import Worker, split_evenly


def open_games(game: Game, size: int, workers: int, timeout: float | None = 60.0) -> GameBatch:
    """Open a batch of `size` games, stepped by `workers` processes or, with 0, by this one.

    The results are the same for any number of workers. A step that takes more than `timeout`
    seconds raises `GameError`.
    """
    if workers < 0:
        raise InputError(f"workers is {workers}; give 0 or more")
    if workers:
        return ShardedBatch(game, size, workers, timeout)
    return with_timeout(game, timeout).open(size)


class ShardedBatch(GameBatch):
    """A batch whose games run in workers. Actions, seeds and results pass through shared memory."""

    def __init__(self, game: Game, size: int, workers: int, timeout: float | None) -> None:
        memory = SharedMemory()
        super().__init__(game.spec, size, memory.allocate)
        self._actions = game.spec.action_table(size, memory.allocate)  # [B, P, ...]
        self._moving = memory.allocate((size,), np.bool_)  # [B] bool
        self._restart = memory.allocate((size,), np.bool_)  # [B] bool
        self._seeds = memory.allocate((size,), np.int64)  # [B] int64
        self._blocks = split_evenly(size, workers)
        lengths = [block.stop - block.start for block in self._blocks]
        self._owner = np.repeat(np.arange(len(lengths)), lengths)  # [B] int64, a game's worker
        factories = [partial(_Block, game, memory.placements, block) for block in self._blocks]
        with closing(memory):
            self._pool = ProcessPool(factories, timeout, memory)
        self._workers = self._pool.workers
        try:
            self._settle()
        except BaseException:
            self.close()
            raise

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._settle()
        self._restart.fill(False)
        self._restart[which], self._seeds[which] = True, seeds
        _run([self._workers[owner] for owner in set(self._owner[which].tolist())], "reset")

    def step(self, actions: np.ndarray, moving: np.ndarray | None = None) -> None:
        self._settle()
        self._actions[:], self._moving[:] = actions, True if moving is None else moving
        _run(self._workers, "step")

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        return self._ask(game, "view", seat)

    def render(self, game: int) -> np.ndarray | str | None:
        return self._ask(game, "render")

    def positions(self, which: np.ndarray) -> Any:
        return self._gather("positions", which)

    def global_states(self, which: np.ndarray) -> np.ndarray | None:
        return self._gather("global_states", which)

    def info_numbers(self, which: np.ndarray) -> list[list[dict[str, float]]]:
        return self._gather("info_numbers", which)

    def _gather(self, method: str, which: np.ndarray) -> Any:
        owners = self._owner[which]
        parts = [
            self._workers[owner].call(method, which[owners == owner])
            for owner in np.unique(owners).tolist() or [0]
        ]
        if parts[0] is None:
            return None
        rows = np.argsort(np.argsort(owners, kind="stable"))
        if isinstance(parts[0], np.ndarray):
            return np.concatenate(parts)[rows]
        states = [state for part in parts for state in part]
        return [states[row] for row in rows]

    def close(self) -> None:
        self._pool.close()

    def _ask(self, game: int, method: str, *arguments: Any) -> Any:
        return self._workers[self._owner[game]].call(method, game, *arguments)

    def _settle(self) -> None:
        # After an error or an interrupt, a worker may still be reading the shared arrays.
        for worker in self._workers:
            worker.settle()


def _run(workers: Iterable[Worker], method: str) -> None:
    for worker in workers:
        worker.send(method)
    for worker in workers:
        worker.receive()


class _Block:
    """One worker's share of a `ShardedBatch`: the games `rows`, in those rows of the arrays."""

    def __init__(self, game: Game, placements: list[Placement], rows: slice) -> None:
        *unclaimed, self._actions, self._moving, self._restart, self._seeds = [
            placement.map()[rows] for placement in placements
        ]

        def allocate(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
            # `GameBatch.__init__` asks in the same order here as it did in the parent.
            if unclaimed and (unclaimed[0].shape, unclaimed[0].dtype) == (shape, dtype):
                return unclaimed.pop(0)
            return np.zeros(shape, dtype)

        self._first = rows.start
        self._games = game.open(rows.stop - rows.start, allocate)
        if unclaimed:
            raise InputError("the game has other spaces in a worker; make them the same each time")

    def reset(self) -> None:
        which = np.flatnonzero(self._restart)
        self._games.reset(which, self._seeds[which])

    def step(self) -> None:
        self._games.step(self._actions, self._moving)

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        return self._games.view(game - self._first, seat)

    def render(self, game: int) -> np.ndarray | str | None:
        return self._games.render(game - self._first)

    def positions(self, which: np.ndarray) -> Any:
        return self._games.positions(which - self._first)

    def global_states(self, which: np.ndarray) -> np.ndarray | None:
        return self._games.global_states(which - self._first)

    def info_numbers(self, which: np.ndarray) -> list[list[dict[str, float]]]:
        return self._games.info_numbers(which - self._first)

    def close(self) -> None:
        self._games.close()
