"""Finds games that draw their observations only while they are rendered."""

import warnings
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from pettingzoo import AECEnv

from gymleague.errors import InputError
from gymleague.games.adapters.factories import Factory


def with_pictures(factory: Factory, env: Any) -> tuple[Factory, Any]:
    """Return `factory` and its sample `env` or, if the first picture is blank unless the game is
    rendered, a factory and a sample with that render mode."""
    if "render_mode" in factory.args or not _starts_blank(env):
        return factory, env
    rendering = factory.rendering(env)
    if rendering.args.get("render_mode") != "rgb_array":
        return factory, env
    try:
        drawn = rendering.sample()
    except (InputError, ImportError):  # It cannot be rendered here, and may only begin in the dark.
        return factory, env
    if _starts_blank(drawn):
        drawn.close()
        return factory, env
    env.close()
    warnings.warn(
        f"{factory.name} draws its observations only while it is rendered, so it is made with "
        'render_mode="rgb_array"; do the same wherever you use its players',
        stacklevel=1,
    )
    return rendering, drawn


def _starts_blank(env: Any) -> bool:
    """Return whether the first observation is a picture in which all values are equal."""
    if isinstance(env, Env):
        seen_in = [getattr(env, "observation_space", None)]
    else:
        seen_in = list(map(env.observation_space, getattr(env, "possible_agents", ())))
    if not (seen_in and all(map(_is_picture, seen_in))):
        return False
    started = env.reset(seed=None)
    if isinstance(env, AECEnv):
        seen = env.observe(env.agent_selection)
    else:
        seen = started[0] if isinstance(env, Env) else next(iter(started[0].values()), None)
    return isinstance(seen, np.ndarray) and seen.min() == seen.max()


def _is_picture(space: Any) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 3 and max(space.shape) >= 32
