"""Any game as Stable-Baselines3 takes it: one network for all seats, and plain self-play.

The peer steps its games through gymleague's adapters, so that both tools pay the same for a move.
"""

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.vec_env import VecEnv

from gymleague.algorithms.advice import Advice
from gymleague.arena.loop import CALLER, PlayLoop
from gymleague.games.teams import side_of_seats
from gymleague.players.contract import Player


def inputs_of(spec, observations, seats):
    """Observations padded to the widest seat's, and then which seat it is."""
    width, count = max(group.width for group in spec.groups), len(spec.agents)
    inputs = np.zeros((len(seats), width + count), np.float32)
    inputs[:, : observations.shape[1]] = observations
    inputs[np.arange(len(seats)), width + seats] = 1
    return inputs


class PeerPlayer(Player):
    """Plays a `model`, which is set once there is one. It draws its actions if it `samples`."""

    def __init__(self, spec, masked, samples):
        super().__init__(spec)
        self.model, self._masked, self._samples = None, masked, samples

    def choose(self, turn):
        masks = {"action_masks": turn.masks} if self._masked else {}
        return self.model.predict(self._inputs(turn), deterministic=not self._samples, **masks)[0]

    def advice(self, turn):
        with torch.no_grad():
            chances = self.model.policy.get_distribution(
                torch.tensor(self._inputs(turn)), turn.masks
            )
        chances = chances.distribution.probs.double().numpy() * turn.masks
        return Advice(chances / chances.sum(axis=1, keepdims=True))

    def _inputs(self, turn):
        inputs = inputs_of(self.spec, turn.observations, turn.seats)
        scaling = self.model.get_vec_normalize_env()
        return scaling.normalize_obs(inputs) if scaling else inputs


class PeerEnv(VecEnv):
    """About so many `rows`. Where seats act at once, each is a row, and one that is out sees zeros
    until its game ends. With a `rival`, seats take turns, and it plays all but one of them."""

    def __init__(self, game, sides, rows, seed, team_reward, rival=None):
        spec, seats = game.spec, len(game.spec.agents)
        size = rows if rival else -(-rows // seats)
        self.loop = PlayLoop(game.open(size), lambda _: rival, np.random.default_rng(seed))
        self._own = np.arange(size)[:, None] % seats == np.arange(seats)
        self._own |= not rival
        self._slots, self._seats = np.flatnonzero(self._own), seats
        side = side_of_seats(sides) if team_reward else np.arange(seats)
        self._sharing = (side[:, None] == side) / np.bincount(side)[side]
        actions = spec.groups[0].actions
        width = max(group.width for group in spec.groups) + seats
        action_space = Discrete(actions.count) if actions.count else Box(actions.low, actions.high)
        super().__init__(len(self._slots), Box(-np.inf, np.inf, (width,)), action_space)

    def reset(self):
        self._start(np.arange(self.loop.games.size))
        return self._observe()

    def step_async(self, actions):
        self._actions = actions

    def step_wait(self):
        loop, before = self.loop, self.loop.returns.copy()
        loop.submit(self._slots, self._actions)
        loop.advance()
        self._play_rivals()
        rewards = ((loop.returns - before) @ self._sharing).ravel()[self._slots]
        dones, infos = ~loop.live[self._slots // self._seats], [{} for _ in self._slots]
        if dones.any():
            last, cut = self._observe(), loop.games.truncated.ravel()[self._slots]
            for row in np.flatnonzero(dones):
                infos[row] = {"terminal_observation": last[row], "TimeLimit.truncated": cut[row]}
            self._start(np.flatnonzero(~loop.live))
        return self._observe(), rewards.astype(np.float32), dones, infos

    def env_method(self, name, *args, **kwargs):
        """MaskablePPO asks for `action_masks`."""
        masks = self.loop.games.masks[0]
        return masks.reshape(-1, masks.shape[2])[self._slots]

    def has_attr(self, name):
        return name == "action_masks"

    def get_attr(self, name, indices=None):
        return [None] * self.num_envs

    def set_attr(self, name, value, indices=None):
        raise AttributeError(name)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.loop.games.close()

    def _start(self, which):
        while len(which):  # A game may end before the learner's first turn.
            seeds = self.loop.rng.integers(2**30, size=len(which))
            self.loop.start(which, np.where(self._own[which], CALLER, 0), seeds)
            self._play_rivals()
            which = which[~self.loop.live[which]]

    def _play_rivals(self):
        loop = self.loop
        while (loop.games.acting & ~self._own & loop.live[:, None]).any():
            loop.decide()
            loop.advance()

    def _observe(self):
        games, (which, seats) = self.loop.games, np.divmod(self._slots, self._seats)
        inputs = np.zeros((self.num_envs, *self.observation_space.shape), np.float32)
        for group, seen in enumerate(games.observations):
            rows = (games.acting | games.truncated)[which, seats]
            rows &= np.asarray(games.spec.group_of)[seats] == group
            inputs[rows] = inputs_of(games.spec, seen[which[rows], seats[rows]], seats[rows])
        return inputs
