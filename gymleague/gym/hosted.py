"""A batch of games in which the caller has one seat, and a league has the rest."""

from typing import Any, Literal, Unpack, get_args

import numpy as np

from gymleague.arena.loop import CALLER, PlayLoop
from gymleague.errors import GameError, InputError, unknown
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.gym.actions import caller_actions
from gymleague.gym.opponents import Opponents
from gymleague.gym.policy import seat_number
from gymleague.players.run_options import with_runs

IllegalRule = Literal["lose", "random", "raise"]

MAX_RESTARTS = 1000
"""How many games in a row may end before the caller's first move."""


class HostedGames:
    """B games that each wait at the caller's next decision, or at the end of its episode.

    `SelfPlayEnv` describes the arguments.
    """

    def __init__(
        self,
        size: int,
        game: Any = None,
        opponent: Any = "random",
        *,
        seat: int | str | None = None,
        illegal: IllegalRule = "lose",
        illegal_reward: float = -1.0,
        render_mode: str | None = None,
        **options: Unpack[GameKeywords],
    ) -> None:
        if game is None:
            raise InputError("say which game to play, as in game='tictactoe_v3'")
        if illegal not in get_args(IllegalRule):
            raise unknown("rule for illegal actions", illegal, get_args(IllegalRule))
        if render_mode not in (None, "rgb_array", "ansi"):
            raise unknown("render mode", str(render_mode), ["rgb_array", "ansi"])
        if size < 1:
            raise InputError(f"num_envs is {size}; give 1 or more")
        game_options = with_runs(GameOptions.of_call(HostedGames, options), game, opponent)
        self.game = game_options.find(game, render_mode is not None)
        spec = self.game.spec
        first = seat_number(spec, seat or 0)
        self._group = spec.group_of[first]
        self.group = spec.groups[self._group]
        self._action_format = caller_actions(self.group)
        self.action_space = self._action_format.space
        self._seat_cycle = np.array(self.group.seats if seat is None else [first])  # [K] int64
        self._illegal_rule, self._illegal_reward = illegal, illegal_reward
        self.opponents = Opponents(self.game, opponent, self._group)
        self.games = self.game.open(size)
        self.loop = PlayLoop(self.games, self.opponents.player, np.random.default_rng())
        self.opponent_ids = np.zeros(size, np.int64)  # [B] int64, ids in the league
        self.seats = np.full(size, first, np.int64)  # [B] int64
        self.reward = np.zeros(size, np.float64)  # [B] float64
        self.terminated = np.zeros(size, np.bool_)  # [B] bool
        self.truncated = np.zeros(size, np.bool_)  # [B] bool
        self.illegal = np.zeros(size, np.bool_)  # [B] bool
        self._first_slots = np.arange(size) * len(spec.agents)  # [B] int64
        self._episodes = np.arange(size)  # [B] int64, the index into the cycle
        self._reported = np.zeros(size, np.float64)  # [B] float64, the return reported so far
        self._results: list[tuple[np.ndarray, ...]] = []

    @property
    def slots(self) -> np.ndarray:
        """The caller's slot in each game: [B] int64."""
        return self._first_slots + self.seats

    def rows(self) -> np.ndarray:
        """Return the caller's encoded observation in each game: [B, D]."""
        return (
            self.games.observations[self._group].reshape(-1, self.group.width).take(self.slots, 0)
        )

    def masks(self) -> np.ndarray:
        """Return the caller's action masks ([B, M] bool), all true where an episode terminated."""
        masks = self._game_masks()
        masks[self.terminated] = True
        if self.truncated.any():
            masks[~masks.any(axis=1)] = True
        return self._action_format.masks(masks)

    def reset(self, chosen: np.ndarray, rng: np.random.Generator, seed: int | None = None) -> None:
        """Start the games `chosen` ([B] bool), and play on to the caller's first move."""
        self.loop.rng = rng
        if seed is not None:
            self._episodes[chosen] = (seed % len(self._seat_cycle) + np.arange(len(chosen)))[chosen]
        self._begin(chosen, seed)
        self._play_on(chosen, np.zeros_like(chosen))

    def step(self, actions: Any, restart: np.ndarray) -> None:
        """Play the caller's B `actions`, except in the games to `restart` ([B] bool)."""
        loop, moving = self.loop, ~restart
        encoded = self._encoded(actions, moving)
        if restart.any():
            self._begin(restart)
        loop.decide(moving | ~self.games.acting.take(self.slots))
        loop.submit(self.slots[moving], encoded[moving])
        self._advance()
        self._play_on(restart, moving)
        returns = loop.returns.take(self.slots)
        self.reward = np.where(moving, returns - self._reported, 0)
        self._reported += self.reward
        if self._illegal_rule == "lose":
            self.reward[self.illegal] += self._illegal_reward
            self.terminated |= self.illegal

    def close(self) -> None:
        self.opponents.release()
        self.games.close()

    def _game_masks(self) -> np.ndarray:
        masks = self.games.masks[self._group]
        return masks.reshape(-1, masks.shape[2]).take(self.slots, axis=0)

    def _encoded(self, given: Any, moving: np.ndarray) -> np.ndarray:
        try:
            encoded = self._action_format.encode(given, moving)
        except ValueError as error:
            raise InputError(str(error)) from None
        actions, masks = self.group.actions, self._game_masks()
        illegal = moving & ~actions.legal(masks, encoded)
        if illegal.any():
            if self._illegal_rule == "raise":
                action = self._action_format.decode(encoded[illegal][0])
                raise InputError(f"the action {action} is illegal; follow info['action_mask']")
            if self._illegal_rule == "lose":
                self.loop.resign(self.slots[illegal])
            else:
                draws = self.loop.rng.random(np.count_nonzero(illegal))
                encoded[illegal] = actions.sample(masks[illegal], draws)
        self.illegal = illegal
        return encoded

    def _begin(self, chosen: np.ndarray, seed: int | None = None) -> None:
        which = np.flatnonzero(chosen)
        self.seats[which] = self._seat_cycle[self._episodes[which] % len(self._seat_cycle)]
        self._episodes[which] += 1
        self.opponents.refresh(seed)
        self._deal(which)

    def _deal(self, which: np.ndarray) -> None:
        rng = self.loop.rng
        self.opponent_ids[which], seating = self.opponents.draw(len(which), rng)
        seating[np.arange(len(which)), self.seats[which]] = CALLER
        self.loop.start(which, seating, rng.integers(2**63, size=len(which)))
        self._reported[which] = self.terminated[which] = self.truncated[which] = 0

    def _play_on(self, fresh: np.ndarray, moved: np.ndarray) -> None:
        """Let the opponents move until the caller must, or until the game is over."""
        loop, chosen = self.loop, fresh | moved
        for _ in range(MAX_RESTARTS):
            while (pending := chosen & loop.live & ~self.games.acting.take(self.slots)).any():
                loop.decide(pending)
                self._advance()
            if not (missed := fresh & ~loop.live).any():
                self._record()
                return
            self._deal(np.flatnonzero(missed))
        raise GameError(
            f"{MAX_RESTARTS} games of {self.game.spec.name} in a row ended before "
            f"{self.game.spec.agents[self.seats[missed][0]]} could move; pass another seat="
        )

    def _advance(self) -> None:
        loop, slots = self.loop, self.slots
        ended = loop.advance()
        self.terminated |= self.games.terminated.take(slots)
        self.truncated |= self.games.truncated.take(slots)
        if len(ended):
            returns, forfeits = loop.returns.take(ended, axis=0), loop.resigned.take(slots[ended])
            self._results.append((self.opponent_ids[ended], self.seats[ended], returns, forfeits))

    def _record(self) -> None:
        # Done once a step, since recording results costs more than playing their moves.
        if results := self._results:
            self._results = []
            self.opponents.record(*map(np.concatenate, zip(*results, strict=True)))
