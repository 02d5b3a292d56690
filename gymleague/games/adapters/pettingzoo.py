"""PettingZoo's two kinds of environment as batches of games."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gymleague.errors import GameError
from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.adapters.unwrapping import is_finished, turns_within
from gymleague.games.contract import Allocator
from gymleague.games.spec import GameSpec


class _PettingZooAdapter(Adapter):
    """The base of the PettingZoo adapters, which tracks each game's agents as they die and join."""

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game, size, allocate)
        self._seat_of = {agent: seat for seat, agent in enumerate(self._agents)}
        self._live: list[list[Any]] = [[] for _ in range(size)]
        self._gone: list[set[Any]] = [set() for _ in range(size)]

    def held(self, game: int) -> list[Any]:
        return [*super().held(game), self._live[game], self._gone[game]]

    def hold(self, game: int, held: list[Any]) -> None:
        super().hold(game, held)
        self._live[game], self._gone[game] = held[4:6]

    def _slot(self, game: int, agent: Any) -> int:
        if agent not in self._seat_of:
            fault = f"{agent!r} is not in possible_agents"
            raise self._fault(game * self._seats, fault, "list every agent that can ever play")
        return game * self._seats + self._seat_of[agent]

    def _track_agents(self, game: int) -> None:
        self._live[game], self._gone[game] = list(self._envs[game].agents), set()
        if not self._live[game]:
            fix = "set self.agents in reset"
            raise self._fault(game * self._seats, "no agent is in the game", fix)
        for agent in self._live[game]:
            self._slot(game, agent)

    def _came_back(self, game: int, agent: Any) -> GameError:
        fault = "it came back after its end, and a seat has one life in a game"
        fix = "keep it in the game while it is out, with a mask that allows only a pass"
        return self._fault(self._slot(game, agent), fault, fix)

    def _joiners(self, game: int) -> list[Any]:
        live, gone = self._live[game], self._gone[game]
        return [a for a in self._envs[game].agents if a not in gone and a not in live]


class MoveRewards:
    """Steps an AEC environment through one game, and returns what each move alone pays.

    That is `rewards`, until `last()` pays a seat what `rewards` does not hold; then it is `last()`.
    """

    def __init__(self) -> None:
        self._by_last = False

    def step(self, env: Any, action: Any) -> dict[Any, Any]:
        """Play the selected agent's action, and return the agents' rewards for it."""
        mover, before = env.agent_selection, dict(getattr(env, "_cumulative_rewards", ()))
        env.step(action)
        rewards, after = env.rewards, getattr(env, "_cumulative_rewards", before)
        for agent, total in after.items():
            if getattr(total, "size", 1) == 1 and total and not rewards.get(agent):
                self._by_last |= bool(total != before.get(agent))
        if not self._by_last:
            return rewards
        before[mover] = 0  # It was paid that before it moved.
        return rewards | {agent: total - before.get(agent, 0) for agent, total in after.items()}


class AECAdapter(_PettingZooAdapter):
    """A batch of AEC environments, in which one seat acts at a time. A step is one move."""

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game, size, allocate)
        self._moves = [MoveRewards() for _ in range(size)]
        self._decode = [_decoder(self.spec, group) for group in self.spec.group_of]

    def held(self, game: int) -> list[Any]:
        return [*super().held(game), self._moves[game]]

    def hold(self, game: int, held: list[Any]) -> None:
        super().hold(game, held)
        self._moves[game] = held[6]

    def _start(self, game: int, seed: int) -> None:
        env = self._envs[game]
        env.reset(seed=seed)
        self._moves[game] = MoveRewards()
        self._track_agents(game)
        agent = env.agent_selection
        self._ask(self._slot(game, agent), env.observe(agent), env.infos.get(agent))

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        for game, row in zip(games, actions.tolist(), strict=True):
            self._move_one(game, row)

    def _move_one(self, game: int, actions: list[Any]) -> None:
        env, seat_of, first = self._envs[game], self._seat_of, game * self._seats
        seat = seat_of[env.agent_selection]
        rewards = self._moves[game].step(env, self._decode[seat](actions[seat]))
        live = self._live[game]
        changed = env.agents != live
        if changed:
            live += self._joiners(game)
        for agent, reward in rewards.items():
            if agent in live and (type(reward) not in (int, float) or reward):
                self._pay(self._slot(game, agent), reward)
        if changed or any(env.terminations.values()) or any(env.truncations.values()):
            self._end_finished(game)
            if not self._live[game]:
                return
        agent = env.agent_selection
        if agent not in self._live[game]:
            if agent in self._gone[game] and agent in env.agents:
                raise self._came_back(game, agent)
            fault = f"agent_selection is {agent!r}, who is not in the game"
            raise self._fault(first + seat, fault, "select one of self.agents")
        self._ask(first + seat_of[agent], env.observe(agent), env.infos.get(agent))

    def _end_finished(self, game: int) -> None:
        """End the episodes of agents that are missing or finished, and step past them.

        A finished agent is paid until its own dead step, which may pay and finish others.
        """
        env, live, gone = self._envs[game], self._live[game], self._gone[game]
        while True:
            for agent in [agent for agent in live if agent not in env.agents]:
                slot = self._slot(game, agent)
                self._end(slot, True, *self._views[slot])
                self._keep_view(slot)
                live.remove(agent)
                gone.add(agent)
            if all(is_finished(env, agent) for agent in live):
                self._truncate(game)
                return
            if not is_finished(env, agent := env.agent_selection):
                return
            if agent not in live:
                fix = "call self._was_dead_step(action) for it at the top of step"
                raise self._fault(self._slot(game, agent), "a finished agent stays selected", fix)
            self._keep_view(self._end_seat(game, agent))
            live.remove(agent)
            gone.add(agent)
            self._dead_step(game)

    def _dead_step(self, game: int) -> None:
        env, live = self._envs[game], self._live[game]
        before = dict(getattr(env, "_cumulative_rewards", ()))
        env.step(None)
        live += self._joiners(game)
        after = getattr(env, "_cumulative_rewards", before)
        for agent in live:
            # A game's own dead step may leave the last move's rewards lying in `rewards`.
            if agent in after and (gain := after[agent] - before.get(agent, 0)):
                slot = self._slot(game, agent)
                self._pay(slot, self._reward[slot] + gain)

    def _end_seat(self, game: int, agent: Any) -> int:
        env, slot = self._envs[game], self._slot(game, agent)
        self._end(slot, env.terminations[agent], env.observe(agent), env.infos.get(agent))
        return slot

    def _truncate(self, game: int) -> None:
        for agent in self._live[game]:
            self._end_seat(game, agent)
        self._live[game].clear()


class ParallelAdapter(_PettingZooAdapter):
    """A batch of Parallel environments, in which all the live seats of a game act at once."""

    def _start(self, game: int, seed: int) -> None:
        observations, infos = self._envs[game].reset(seed=seed)
        self._track_agents(game)
        for agent in self._live[game]:
            self._ask(self._slot(game, agent), observations.get(agent), infos.get(agent))

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        by_seat: list[Any] = [None] * self._seats
        for group in self.spec.groups:
            cells = actions.take(group.seats, axis=1).reshape(-1, *actions.shape[2:])
            decoded = group.actions.decode_all(group.actions.from_table(cells))
            for place, seat in enumerate(group.seats):
                by_seat[seat] = decoded[place :: len(group.seats)]
        for game, row in zip(games, zip(*by_seat, strict=True), strict=True):
            self._move_one(game, row)

    def _move_one(self, game: int, actions: Sequence[Any]) -> None:
        """Step one environment. `actions` has an entry for every seat, in the game's own form."""
        env, live, first = self._envs[game], self._live[game], game * self._seats
        seat_of = self._seat_of
        try:
            outcome = env.step({agent: actions[seat_of[agent]] for agent in live})
        except KeyError as error:
            for agent in self._gone[game]:
                if error.args == (agent,) and agent in env.agents:
                    raise self._came_back(game, agent) from error
            raise
        if len(outcome) != 5:
            fix = "return observations, rewards, terminations, truncations, infos"
            raise self._fault(first, f"step returned {len(outcome)} values", fix)
        observations, rewards, terminations, truncations, infos = outcome
        if env.agents != live or any(terminations.values()) or any(truncations.values()):
            self._update_agents(game, *outcome)
            return
        for agent in live:
            slot = first + seat_of[agent]
            self._pay(slot, rewards.get(agent, 0))
            self._ask(slot, observations.get(agent), infos.get(agent))

    def _update_agents(self, game: int, *outcome: dict[Any, Any]) -> None:
        """Report a step on which agents may have left or joined."""
        observations, rewards, terminations, truncations, infos = outcome
        present, staying, ended = self._envs[game].agents, [], []
        for agent in self._gone[game].intersection(present):
            if agent in observations and not terminations.get(agent) and not truncations.get(agent):
                raise self._came_back(game, agent)
        for agent in self._live[game] + self._joiners(game):
            slot = self._slot(game, agent)
            self._pay(slot, rewards.get(agent, 0))
            terminal, truncated = terminations.get(agent), truncations.get(agent)
            if agent in present and not terminal and not truncated:
                self._ask(slot, observations.get(agent), infos.get(agent))
                staying.append(agent)
                continue
            last = observations.get(agent, self._views[slot][0])
            self._end(slot, bool(terminal or not truncated), last, infos.get(agent))
            self._gone[game].add(agent)
            ended.append(slot)
        self._live[game] = staying
        for slot in ended if staying else ():
            self._keep_view(slot)

    def _truncate(self, game: int) -> None:
        for agent in self._live[game]:
            slot = self._slot(game, agent)
            self._end(slot, False, *self._views[slot])


class TurnsAdapter(ParallelAdapter):
    """A batch of turn-based games wrapped as Parallel ones, where only the mover acts."""

    def _start(self, game: int, seed: int) -> None:
        super()._start(game, seed)
        self._ask_the_mover(game)

    def _move_one(self, game: int, actions: Sequence[Any]) -> None:
        super()._move_one(game, actions)
        self._ask_the_mover(game)

    def _ask_the_mover(self, game: int) -> None:
        if self._live[game]:
            mover = self._slot(game, turns_within(self._envs[game]).agent_selection)
            self.acting[game] = False
            self._acting[mover] = True


def _decoder(spec: GameSpec, group: int) -> Callable[[Any], Any]:
    """Return a function from a seat's cell of the `action_table` to the environment's action."""
    actions = spec.groups[group].actions
    if spec.numbered:
        return actions.decode
    own = slice(*actions.shape) if actions.shape else 0
    return lambda cell: actions.decode(cell[own])
