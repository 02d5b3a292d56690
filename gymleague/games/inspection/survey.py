"""Seeded random play, bounded by counts of moves and, for a slow game, by the clock."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gymleague.games.contract import GameBatch
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.spec import put_actions

BATCH = 8
"""The number of games played at once. It is small because some environments are slow to make."""
MAX_GAMES = 256
MAX_MOVES = 2_000
"""No game starts after this many moves. After twice as many, play stops once `BATCH` have ended."""
FOLLOWED = 2
"""The number of games that go on at once when games are long or slow, so that some of them end."""
LONG_MOVES = 6_000
"""Games count as long after this many moves. After twice as many, `FOLLOWED` must have ended."""
LAST_MOVES, LAST_STEPS = 48_000, 1_024
"""The numbers of moves and of steps after both of which play stops, even if no game has ended."""
CHANCE_STEPS, CHANCE_MOVES = 128, 20_000
"""The numbers of steps and of moves after either of which `seed_matters` stops."""
MAX_SAMPLE_BYTES = 16 << 20


@dataclass(frozen=True)
class Episode:
    """The record of one game of T steps, or of its first T steps if it was too long to finish."""

    acting: np.ndarray  # [T, P] bool
    rewards: np.ndarray  # [T, P] float32
    finished: bool
    seed: int = 0


def random_actions(games: GameBatch, draws: np.ndarray) -> np.ndarray:
    """Return an `action_table` of uniform legal actions, picked by `draws` ([B, P] in [0, 1))."""
    actions, every = games.spec.action_table(games.size), np.arange(draws.size).reshape(draws.shape)
    for group, masks in zip(games.spec.groups, games.masks, strict=True):
        slots = every[:, group.seats].ravel()
        legal = masks.reshape(draws.size, -1)[slots]
        put_actions(actions, slots, group.actions.sample(legal, draws.ravel()[slots]))
    return actions


def games_differ(games: GameBatch) -> bool:
    """Return whether a batch's games differ in turns, rewards, flags, observations or masks."""
    tables = [games.acting, games.reward, games.terminated, games.truncated]
    group_of = np.array(games.spec.group_of)
    for group, pair in enumerate(zip(games.observations, games.masks, strict=True)):
        tables += [table[:, games.acting[0] & (group_of == group)] for table in pair]
    return any((table != table[0]).any() for table in tables)


def seed_matters(games: GameBatch, limit: TimeLimit) -> bool | None:
    """Return whether the same moves give different games under other seeds; None if out of time."""
    rng = np.random.default_rng(1)
    everyone, seats = np.arange(games.size), games.acting.shape[1]
    steps = moves = 0
    while steps < max(64 // seats, 16) and moves < CHANCE_MOVES:
        games.reset(everyone, rng.integers(2**31, size=games.size))
        while steps < CHANCE_STEPS:
            if games_differ(games):
                return True
            if not games.acting.any() or moves >= CHANCE_MOVES:
                break
            if steps and limit.is_up(0.25):
                return None
            moves += int(games.acting.sum())
            games.step(random_actions(games, np.tile(rng.random(seats), (games.size, 1))))
            steps += 1
    return False


class Survey:
    """Plays and records random games in one batch. With `follow`, it plays long ones to an end."""

    def __init__(self, games: GameBatch, limit: TimeLimit, follow: bool) -> None:
        self.games = games
        self.masked = False
        self.unexplained_masks = 0
        """The number of decisions whose observation had come before with another action mask."""
        self._mask_for: dict[int, int] = {}
        self.varied = False
        """Whether any two observations of one group differed."""
        self.info_keys: dict[str, None] = {}
        """The names of the numbers in the infos with which games ended."""
        self.narrowed = False
        """Whether some games were paused so that others could reach their end."""
        self.moves, self.seconds = 0, 0.0
        self._limit, self._follow = limit, follow
        self._steps = self._ended = 0
        self._rows: list[list[np.ndarray]] = [[] for _ in games.observations]
        self._deciders: list[np.ndarray] = []
        self._numbers = np.zeros(games.size, np.int64)  # [B], counts the games in order of start
        self._room = [MAX_SAMPLE_BYTES for _ in games.observations]

    def play(self, same_luck: bool = False) -> Iterator[Episode]:
        """Yield each episode as it ends, and then the unfinished ones.

        With `same_luck`, `BATCH` games in a row share a seed, and more short games are played.
        """
        games, rng = self.games, np.random.default_rng(0)
        logs: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}  # Oldest first.
        free, started = np.arange(games.size), 0
        seeds = np.zeros(games.size, np.int64)
        while True:
            budget = MAX_MOVES * (3 if same_luck and self._ended >= 2 * BATCH else 1)
            began = time.perf_counter()
            if len(free) and started < MAX_GAMES and self.moves < budget:
                self._numbers[free] = numbers = started + np.arange(len(free))
                seeds[free] = numbers // BATCH if same_luck else rng.integers(2**31, size=len(free))
                games.reset(free, seeds[free])
                logs |= {game: [] for game in free.tolist()}
                started += len(free)
            self.seconds += time.perf_counter() - began
            if not logs or self._seen_enough(budget):
                break
            self.narrowed |= self.moves >= LONG_MOVES or self._is_slow()
            going = list(logs)[: FOLLOWED if self.narrowed else None]
            moving = np.zeros(games.size, np.bool_)
            moving[going] = True
            acting = games.acting & moving[:, None]
            self._note(acting)
            actions = random_actions(games, rng.random(acting.shape))
            began = time.perf_counter()
            games.step(actions, moving)
            self.seconds += time.perf_counter() - began
            self.moves += int(acting.sum())
            self._steps += 1
            rewards = games.reward.copy()
            for game in going:
                logs[game].append((acting[game], rewards[game]))
            free = np.flatnonzero(acting.any(axis=1) & ~games.acting.any(axis=1))
            self._ended += len(free)
            for seats in games.info_numbers(free):
                self.info_keys |= {key: None for numbers in seats for key in numbers}
            yield from (_episode(logs.pop(game), True, seeds[game]) for game in free.tolist())
        yield from (_episode(log, False, seeds[game]) for game, log in logs.items() if log)

    def samples(self) -> list[np.ndarray]:
        """Return each group's observations ([N, D]); one row of zeros if it never acted."""
        return [
            np.concatenate(rows) if rows else np.zeros_like(table[0, :1])
            for rows, table in zip(self._rows, self.games.observations, strict=True)
        ]

    def deciders(self) -> np.ndarray:
        """Return the game's number and the seat for each of the first group's samples: [2, N]."""
        return np.concatenate(self._deciders, axis=1)

    def _seen_enough(self, budget: int) -> bool:
        moves, ended = self.moves, self._ended
        return (
            (moves >= 2 * budget and (ended >= BATCH or not self._follow))
            or (moves >= 2 * LONG_MOVES and ended >= FOLLOWED)
            or (moves >= LAST_MOVES and self._steps >= LAST_STEPS)
            or (moves > 0 and self._limit.is_up())
        )

    def _is_slow(self) -> bool:
        """Return whether, at the speed so far, time will run out before `MAX_MOVES`."""
        if self._steps < 2 or self.seconds < self._limit.seconds / 4:
            return False
        slow = self.seconds / self.moves * MAX_MOVES > self._limit.seconds
        self._limit.reached |= slow
        return slow

    def _note(self, acting: np.ndarray) -> None:
        group_of = np.array(self.games.spec.group_of)
        for group, table in enumerate(self.games.observations):
            deciding = acting & (group_of == group)
            masks = self.games.masks[group]
            self.masked |= not masks[deciding].all()
            choosing = deciding & self.masked & (masks.sum(axis=2) > 1)
            for game, seat in np.argwhere(choosing).tolist():
                legal = hash(masks[game, seat].tobytes())
                first = self._mask_for.setdefault(hash((seat, table[game, seat].tobytes())), legal)
                self.unexplained_masks += first != legal
            if deciding.any() and self._room[group] > 0:
                self._rows[group].append(table[deciding])
                self._room[group] -= self._rows[group][-1].nbytes
                if group == 0:
                    which, seats = deciding.nonzero()
                    self._deciders.append(np.array([self._numbers[which], seats]))
            if deciding.any() and not self.varied:
                self.varied = bool((table[deciding] != self._rows[group][0][0]).any())


def _episode(log: list[tuple[np.ndarray, np.ndarray]], finished: bool, seed: int) -> Episode:
    acting, rewards = zip(*log, strict=True)
    return Episode(np.array(acting), np.array(rewards), finished, int(seed))
