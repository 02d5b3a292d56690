"""Removes PettingZoo's checking wrappers and its conversions between AEC and Parallel forms."""

from typing import Any

from pettingzoo.utils import conversions, wrappers

# These only guard against illegal calls, which the play loop never makes, and they are slow.
_CHECKERS = (
    wrappers.OrderEnforcingWrapper,
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.ClipOutOfBoundsWrapper,
    wrappers.TerminateIllegalWrapper,
)
_TURNS = conversions.turn_based_aec_to_parallel_wrapper


def bare(env: Any) -> Any:
    """Return the environment without its checking wrappers, and in Parallel form if it has one."""
    while type(env) in (*_CHECKERS, conversions.parallel_to_aec_wrapper, _TURNS):
        env = env.aec_env if type(env) is _TURNS else env.env
    if type(env) is conversions.aec_to_parallel_wrapper:
        inner = env.aec_env
        while type(inner) in _CHECKERS:
            inner = inner.env
        return _Rounds(inner)
    return env


class _Rounds(conversions.aec_to_parallel_wrapper):
    """Converts AEC to Parallel, observing each agent once a round where PettingZoo does twice."""

    def step(self, actions: dict[Any, Any]) -> tuple[dict[Any, Any], ...]:
        env = self.aec_env
        rewards = dict.fromkeys(env.agents, 0.0)
        for _ in actions:
            env.step(actions[env.agent_selection])
            for agent, reward in env.rewards.items():
                rewards[agent] = rewards.get(agent, 0.0) + reward
        observations = {agent: env.observe(agent) for agent in env.agents}
        outcome = observations, rewards, {**env.terminations}, {**env.truncations}, {**env.infos}
        _retire_the_dead(env)
        self.agents = env.agents
        return outcome


def turns_within(env: Any) -> Any:
    """Return the AEC environment inside `turn_based_aec_to_parallel`, or None for any other."""
    while isinstance(env, wrappers.BaseParallelWrapper):
        env = env.env
    return env.aec_env if isinstance(env, _TURNS) else None


def is_finished(env: Any, agent: Any) -> bool:
    """Return whether an agent of an AEC environment is terminated or truncated."""
    return env.terminations.get(agent) or env.truncations.get(agent)


def _retire_the_dead(env: Any) -> None:
    """Give each selected, finished agent its last `step(None)`."""
    for _ in range(len(env.agents)):
        if env.agents and is_finished(env, env.agent_selection):
            env.step(None)
