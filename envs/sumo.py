"""Sumo, a simultaneous game for two with continuous actions.

    gymleague train envs/sumo.py:env --time 2m
    gymleague tournament envs/sumo.py:env runs/sumo agents/sumo_pusher.py:player

Two discs slide on a round platform, each pushed by a thrust that its player chooses. They bounce
off each other. The first whose centre leaves the platform loses. The platform shrinks, so that
nobody can wait for ever. Thrust uses up stamina, which comes back slowly, so when to push matters.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

RADIUS, THRUST, GRIP, BOUNCE = 0.15, 0.06, 0.7, 0.8
STEPS = 25
"""The steps in which the platform shrinks from a radius of 1 to nothing."""
DRAIN, RECOVERY = 0.25, 0.04
"""The shares of a full stamina that a step of full thrust uses, and that each step restores."""
AGENTS = ("east", "west")


class Sumo(ParallelEnv):
    """Two discs, with complex numbers for positions and speeds. Each player sees them rotated so
    that its rival is ahead along the first axis, and thrusts (forwards, to the left) in that
    view."""

    metadata: ClassVar = {
        "name": "sumo",
        "render_modes": ["rgb_array"],
        "action_names": ["forwards", "to the left"],
        "perfect_information": True,
    }

    def __init__(self, render_mode=None):
        self.render_mode, self.possible_agents = render_mode, list(AGENTS)
        self._rng = np.random.default_rng()
        # Its own position and speed, its rival's, the platform's radius, and both staminas.
        self._observation_space = spaces.Box(-2, 2, (11,), np.float32)
        self._action_space = spaces.Box(-1, 1, (2,), np.float32)

    def observation_space(self, agent):
        return self._observation_space

    def action_space(self, agent):
        return self._action_space

    def reset(self, seed=None, options=None):
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents, self.platform = list(AGENTS), 1.0
        self.positions = [side + complex(*self._rng.uniform(-0.2, 0.2, 2)) for side in (0.4, -0.4)]
        self.speeds, self.staminas = [0j, 0j], [1.0, 1.0]
        return self._observations(), {agent: {} for agent in AGENTS}

    def step(self, actions):
        for seat, (agent, ahead) in enumerate(zip(AGENTS, self._headings(), strict=True)):
            thrust = complex(*actions[agent])
            strongest = min(self.staminas[seat] / DRAIN, 1)
            thrust *= strongest / max(abs(thrust), strongest)
            self.staminas[seat] = min(self.staminas[seat] - DRAIN * abs(thrust) + RECOVERY, 1)
            self.speeds[seat] = GRIP * self.speeds[seat] + THRUST * thrust * ahead
        self.positions = [at + speed for at, speed in zip(self.positions, self.speeds, strict=True)]
        self._collide()
        self.platform -= 1 / STEPS

        east, west = map(abs, self.positions)
        over = max(east, west) > self.platform
        east_won = int(np.sign(west - east)) if over else 0
        rewards = {"east": east_won, "west": -east_won}
        flags = dict.fromkeys(AGENTS, over), dict.fromkeys(AGENTS, False)
        if over:
            self.agents = []
        return self._observations(), rewards, *flags, {agent: {} for agent in AGENTS}

    def observation_string(self, agent):
        seat = AGENTS.index(agent)
        return (
            f"you are the {('red', 'blue')[seat]} disc, and forwards is towards your rival\n"
            f"stamina: yours {self.staminas[seat]:.0%}, theirs {self.staminas[1 - seat]:.0%}"
        )

    def render(self):
        axis = np.linspace(-1.2, 1.2, 360)
        points = axis - 1j * axis[:, None]
        picture = np.full((*points.shape, 3), 40, np.uint8)
        picture[abs(points) < self.platform] = (226, 208, 170)
        for at, colour in zip(self.positions, [(200, 60, 50), (50, 100, 200)], strict=True):
            picture[abs(points - at) < RADIUS] = colour
        return picture

    def _headings(self):
        gap = self.positions[1] - self.positions[0]
        ahead = gap / abs(gap) if gap else 1
        return ahead, -ahead

    def _collide(self):
        overlap = 2 * RADIUS - abs(self.positions[1] - self.positions[0])
        if overlap <= 0:
            return
        ahead = self._headings()[0]
        closing = max(((self.speeds[0] - self.speeds[1]) / ahead).real, 0)
        for seat, away in enumerate((-ahead, ahead)):
            self.positions[seat] += away * overlap / 2
            self.speeds[seat] += away * closing * (1 + BOUNCE) / 2

    def _observations(self):
        seen = {}
        for seat, (agent, ahead) in enumerate(zip(AGENTS, self._headings(), strict=True)):
            both = [part[one] for one in (seat, 1 - seat) for part in (self.positions, self.speeds)]
            turned = (np.array(both) / ahead).view(np.float64)
            staminas = self.staminas[seat], self.staminas[1 - seat]
            seen[agent] = np.float32([*turned, self.platform, *staminas])
        return seen


def env(render_mode=None):
    return Sumo(render_mode)
