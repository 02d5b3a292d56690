"""The play loop behind training, evaluation, tournaments and the self-play environment."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gymleague.games.actions.sampling import uniform
from gymleague.games.contract import GameBatch
from gymleague.games.spec import put_actions
from gymleague.players.contract import Fault, Player, Turn, by_value

CALLER = -1
"""The player id of a seat whose actions the loop's caller submits."""
_NO_ACTION = -1
"""The entry in the history for a seat that did not act. Stored checksums depend on it."""


class PlayLoop:
    """Seats players in a batch of games and asks each for all of its moves in one call.

    Call `start` for some games, then `decide` and `advance` in turn. `players` maps an id to its
    player. It is asked when a game starts, and the player is kept while it has a seat, so a game
    keeps the opponent that it began with.
    """

    def __init__(
        self, games: GameBatch, players: Callable[[int], Player], rng: np.random.Generator
    ) -> None:
        self.games = games
        self.rng = rng
        self._find_player = players
        self._seated: dict[int, Player] = {}
        self._seats = len(games.spec.agents)
        table = (games.size, self._seats)
        self.live = np.zeros(games.size, np.bool_)  # [B] bool
        self.seeds = np.zeros(games.size, np.int64)  # [B] int64
        self.openings = np.zeros(games.size, np.int64)  # [B] int64, steps played at random
        self.steps = np.zeros(games.size, np.int64)  # [B] int64
        self.seating = np.full(table, CALLER, np.int64)  # [B, P] int64, player ids
        self.returns = np.zeros(table, np.float64)  # [B, P] float64
        self.resigned = np.zeros(table, np.bool_)  # [B, P] bool
        self.faults: dict[int, Fault] = {}
        """The fault for which each slot last forfeited, valid only while it has `resigned`."""
        self.actions = games.spec.action_table(games.size)  # [B, P, ...], for the next `advance`
        self.history = self.actions[:, None].repeat(16, axis=1)  # [B, T, P, ...]
        self._decided = np.zeros(table, np.bool_)  # [B, P] bool
        self.moves = 0
        self._groups = np.tile(games.spec.group_of, games.size)  # [B * P] int64

    def start(
        self,
        which: np.ndarray,
        seating: np.ndarray,
        seeds: np.ndarray,
        openings: np.ndarray | int = 0,
    ) -> None:
        """Start the games `which` ([N]) with `seating` ([N, P] player ids) and `seeds` ([N]).

        The first `openings` steps are random and follow from the seed, whoever is seated.
        """
        if not len(which):
            return
        self.games.reset(which, seeds)
        self.seating[which], self.seeds[which], self.openings[which] = seating, seeds, openings
        self.live[which] = True
        self.steps[which] = self.returns[which] = self.resigned[which] = 0
        seats = self._seats
        slots = (which[:, None] * seats + np.arange(seats)).ravel()
        for player_id, rows in by_value(self.seating[which].ravel()):
            if player_id != CALLER:
                if player_id not in self._seated:
                    self._seated[player_id] = self._find_player(player_id)
                self._seated[player_id].begin(slots[rows], self.rng)
        if len(self._seated) > 16:
            present = set(np.unique(self.seating[self.live]).tolist())
            self._seated = {key: self._seated[key] for key in self._seated if key in present}

    def decide(self, among: np.ndarray | None = None) -> None:
        """Fill `actions` for the live games, or those of them in `among` ([B] bool).

        The caller then may `submit` for its own seats. A game in which an acting seat has no
        action waits.
        """
        self.actions.fill(_NO_ACTION)
        self._decided.fill(False)
        seats = self._seats
        playing = self.live if among is None else self.live & among
        slots = np.flatnonzero(self.games.acting & playing[:, None])
        opening = (self.steps < self.openings)[slots // seats]
        if opening.any():
            self._play_openings(slots[opening])
            slots = slots[~opening]
        groups = len(self.games.masks)
        for key, rows in by_value(self.seating.ravel()[slots] * groups + self._groups[slots]):
            player_id, group = divmod(key, groups)
            if player_id != CALLER:
                turn = self.turn(group, slots[rows])
                self.submit(turn.slots, self._seated[player_id].choose(turn))

    def submit(self, slots: np.ndarray, actions: np.ndarray) -> None:
        """Enter the `actions` ([N] or [N, K]) of `slots` ([N] int64), all of one group."""
        put_actions(self.actions, slots, actions)
        self._decided.ravel()[slots] = True

    def resign(self, slots: np.ndarray | int) -> None:
        """Mark these slots as resigned, so that the next `advance` ends their games."""
        self.resigned.ravel()[slots] = True

    def advance(self) -> np.ndarray:
        """Play `actions`, and return the games that ended: [N] int64."""
        games, given_up = self.games, _any_seat(self.resigned)
        moving = self.live & ~(given_up | _any_seat(games.acting > self._decided))
        waiting = ~_any_seat(games.acting)  # For a vector environment to begin the episode.
        self._log(np.flatnonzero(moving & ~waiting))
        self.moves += int(np.count_nonzero(games.acting & moving[:, None]))
        games.step(self.actions, moving)
        self.returns += games.reward
        ended = np.flatnonzero(self.live & (~(_any_seat(games.acting) | waiting) | given_up))
        self.live[ended] = False
        return ended

    def state(self) -> dict[str, Any]:
        """Return the games under way as their seeds and actions, which `restore` replays."""
        which = np.flatnonzero(self.live)
        return {
            "which": which,
            "seating": self.seating[which],
            "seeds": self.seeds[which],
            "openings": self.openings[which],
            "steps": self.steps[which],
            "history": self.history[which, : self.steps[which].max(initial=0)],
            "memories": {
                str(id): memory
                for id in np.unique(self.seating[which]).tolist()
                if id != CALLER and (memory := self._seated[id].remembered())
            },
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Replay the games of a `state` up to where they were.

        A game that diverges this time, because it ignores its seed, is dropped.
        """
        which = state["which"]
        self.start(which, state["seating"], state["seeds"], state["openings"])
        self._recall(state["memories"])  # So that a mixture shows its games to the right members.
        for step in range(state["history"].shape[1]):
            due = step < state["steps"]
            among = np.isin(np.arange(self.games.size), which[due])
            self.decide(among)  # The answers go unused, but players may remember what they see.
            self.actions[which[due]] = state["history"][due, step]
            self._decided[which[due]] = True
            self.live &= ~among | self._all_legal()
            self.advance()
        self._recall(state["memories"])
        self.rng.bit_generator.state = state["rng"]

    def _recall(self, memories: Mapping[str, Any]) -> None:
        for player_id, memory in memories.items():
            if player := self._seated.get(int(player_id)):
                player.recall(memory)

    def _all_legal(self) -> np.ndarray:
        """Return whether `actions` is legal for every acting seat of each game: [B] bool."""
        games, legal = self.games, np.ones(self.games.size, np.bool_)
        for seat, group in enumerate(games.spec.group_of):
            actions = games.spec.groups[group].actions
            played = actions.from_table(self.actions[:, seat])
            legal &= actions.legal(games.masks[group][:, seat], played) | ~games.acting[:, seat]
        return legal

    def turn(self, group: int, slots: np.ndarray) -> Turn:
        """Return the decisions that `slots` ([N] int64), all of one group, face now."""
        games = self.games
        which, seats = np.divmod(slots, self._seats)
        return Turn(
            group=group,
            slots=slots,
            seats=seats,
            observations=_rows(games.observations[group], slots),
            masks=_rows(games.masks[group], slots),
            rng=self.rng,
            view=lambda row: games.view(int(which[row]), int(seats[row])),
            positions=lambda: games.positions(which),
            resign=lambda row, fault: self._forfeit(int(slots[row]), fault),
        )

    def _forfeit(self, slot: int, fault: Fault) -> None:
        self.faults[slot] = fault
        self.resign(slot)

    def _play_openings(self, slots: np.ndarray) -> None:
        which, seats = np.divmod(slots, self._seats)
        draws = uniform(self.seeds[which], self.steps[which] * self._seats + seats)
        for group, rows in by_value(self._groups[slots]):
            masks = _rows(self.games.masks[group], slots[rows])
            actions = self.games.spec.groups[group].actions
            self.submit(slots[rows], actions.sample(masks, draws[rows]))

    def _log(self, which: np.ndarray) -> None:
        if self.steps.max() >= self.history.shape[1]:
            self.history = np.concatenate([self.history, np.zeros_like(self.history)], axis=1)
        self.history[which, self.steps[which]] = self.actions.take(which, axis=0)
        self.steps[which] += 1


def without_games(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return a play loop's `state` as it would be with no game under way."""
    emptied = {key: state[key][:0] for key in ("which", "seating", "seeds", "openings", "steps")}
    return {**state, **emptied, "history": state["history"][:0, :0], "memories": {}}


def _rows(table: np.ndarray, slots: np.ndarray) -> np.ndarray:
    return table.reshape(-1, table.shape[2]).take(slots, axis=0)


def _any_seat(flags: np.ndarray) -> np.ndarray:
    # Several times faster than `any(axis=1)`, which is slow along a short axis.
    return np.logical_or.reduce(np.ascontiguousarray(flags.T))
