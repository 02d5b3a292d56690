"""A vector environment whose workers each step several environments into shared arrays."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from gymleague.errors import InputError
from gymleague.games.fields import Keys, fields
from gymleague.gym.vector.calls import (
    as_numpy,
    autoreset_mode_of,
    observation_spaces,
    one_each,
    require_callable,
    reset_request,
)
from gymleague.gym.vector.env_block import ARRAY_SPACES, EnvBlock, nest
from gymleague.gym.vector.exchange import Exchange
from gymleague.observation.shared import Placement, SharedMemory
from gymleague.parallel.pool import ProcessPool
from gymleague.parallel.worker import split_evenly, usable_cores


class SharedVectorEnv(VectorEnv):
    """A drop-in for `AsyncVectorEnv` that returns exactly what `SyncVectorEnv` returns.

    Args:
        env_fns: A function that makes each environment. Lambdas and notebook classes work.
        copy: False gives views of the shared observations, which the next step overwrites.
        observation_mode: "same", "different", or a (batched, single) pair of spaces.
        autoreset_mode: Next step, same step or disabled.
        workers: The number of processes; by default one for each core that this process may use.
        timeout: Seconds that a worker may take over one call; None waits forever.
        torch: Give observations, rewards and flags as tensors, and take tensors as actions.
        max_concurrency: An upper limit on `workers`.
        shared_memory, context, daemon, worker: Taken as `AsyncVectorEnv` takes them. The first
            three change nothing here, and a custom `worker` is refused.
    """

    def __init__(
        self,
        env_fns: Sequence[Callable[[], gym.Env]],
        shared_memory: bool = True,
        copy: bool = True,
        context: str | None = None,
        daemon: bool = True,
        worker: None = None,
        observation_mode: str | tuple[gym.Space, gym.Space] = "same",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_concurrency: int | None = None,
        *,
        workers: int | None = None,
        timeout: float | None = 60.0,
        torch: bool = False,
    ) -> None:
        self.env_fns, self.copy = list(env_fns), copy
        self.num_envs = len(self.env_fns)
        self.autoreset_mode = autoreset_mode_of(autoreset_mode)
        workers = usable_cores() if workers is None else workers
        if not self.env_fns or not all(map(callable, self.env_fns)):
            raise InputError("env_fns must list functions, as in [lambda: gym.make(ID)] * 8")
        if workers < 1:
            raise InputError(f"workers is {workers}; give 1 or more, or use SyncVectorEnv")
        if worker is not None:
            raise InputError("SharedVectorEnv takes no custom worker; wrap the environments")
        self._torch = torch
        self._ended = np.zeros(self.num_envs, np.bool_)  # [N] bool, kept with autoreset disabled
        shares = split_evenly(self.num_envs, min(workers, max_concurrency or workers))
        self._calls = Exchange(shares)
        blocks = [
            partial(EnvBlock, self.env_fns[rows], rows, self.autoreset_mode) for rows in shares
        ]
        memory = SharedMemory()
        try:
            self._calls.workers = ProcessPool(blocks, timeout, memory, "raise timeout=").workers
            self._adopt_spaces(self._calls.each("describe", lambda _: ()), observation_mode)
            self._share_arrays(memory)
        except BaseException:
            self.close()
            raise
        finally:
            memory.close()

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Reset every environment, or those in `options["reset_mask"]`."""
        self.reset_async(seed, options)
        return self.reset_wait()

    def reset_async(self, seed: Any = None, options: dict[str, Any] | None = None) -> None:
        """Start resetting the environments, without waiting for the result."""
        seeds, chosen, options = reset_request(self.num_envs, seed, options)
        self._calls.send("reset", lambda rows: (seeds[rows], options, chosen[rows].tolist()))
        self._ended[chosen] = False

    def reset_wait(self, timeout: float | None = None) -> tuple[Any, dict[str, Any]]:
        """Wait for `reset_async`, and return the observations and infos."""
        return self._observations_and_infos(self._calls.receive("reset", timeout))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step every environment."""
        self.step_async(actions)
        return self.step_wait()

    def step_async(self, actions: Any) -> None:
        """Start a step, which goes on while the caller does something else."""
        self._calls.require_idle()
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise InputError("an episode has ended; reset it with options={'reset_mask': ...}")
        if self._torch:
            actions = as_numpy(actions)
        # Any other form is passed on as it is: a cast could change what the environment does.
        if type(actions) is np.ndarray and (actions.shape, actions.dtype) == self._action_form:
            self._actions[:] = actions
            self._calls.send("step", lambda _: ())
            return
        listed = list(iterate(self.action_space, actions))
        if len(listed) != self.num_envs:
            raise InputError(f"got {len(listed)} actions; give one for each of {self.num_envs}")
        self._calls.send("step", lambda rows: (listed[rows],))

    def step_wait(self, timeout: float | None = None) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Wait for `step_async`, and return what `step` returns."""
        observations, infos = self._observations_and_infos(self._calls.receive("step", timeout))
        if self.autoreset_mode is AutoresetMode.DISABLED:
            self._ended = self._results[1] | self._results[2]
        rewards, terminated, truncated = (self._as_output(array.copy()) for array in self._results)
        return observations, rewards, terminated, truncated, infos

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each environment, or read an attribute."""
        self.call_async(name, *args, **kwargs)
        return self.call_wait()

    def call_async(self, name: str, /, *args: Any, **kwargs: Any) -> None:
        """Start a `call` on each environment, without waiting for the results."""
        require_callable(name)
        self._calls.send("call", lambda _: (name, args, kwargs))

    def call_wait(self, timeout: float | None = None) -> tuple[Any, ...]:
        """Wait for `call_async`, and return each environment's result."""
        return tuple(one for block in self._calls.receive("call", timeout) for one in block)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return the named attribute of each environment."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute: to one value, or from a list or tuple with one for each environment."""
        values = one_each(self.num_envs, values)
        self._calls.each("set_attr", lambda rows: (name, values[rows]))

    def render(self) -> tuple[Any, ...]:
        """Return each environment's rendered frame."""
        return self.call("render")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seed of each environment."""
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """A copy of each environment's generator."""
        return self.get_attr("np_random")

    def close_extras(self, **_: Any) -> None:
        """Close the environments and end the workers. Views that you hold stay valid."""
        # Each mapping holds a file handle for as long as an array refers to it.
        self._leaves: dict[Keys, np.ndarray] = {}
        self._results: list[np.ndarray] = []
        self._actions = np.zeros(0)
        self._calls.close()

    def _adopt_spaces(self, blocks: list[Any], mode: str | tuple[gym.Space, gym.Space]) -> None:
        observed, actions, metadata, render_modes = zip(
            *(env for block in blocks for env in block), strict=True
        )
        self.metadata = {**metadata[0], "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_modes[0]
        self.single_action_space = actions[0]
        self.action_space = batch_space(actions[0], self.num_envs)
        if any(space != actions[0] for space in actions):
            raise InputError("the environments' action spaces differ; make them equal")
        self.observation_space, self.single_observation_space = observation_spaces(observed, mode)

    def _share_arrays(self, memory: SharedMemory) -> None:
        count = self.num_envs
        self._leaves = {}
        targets: dict[Keys, Placement | None] = {}
        for keys, space in fields(self.single_observation_space):
            targets[keys] = None
            if isinstance(space, ARRAY_SPACES):
                self._leaves[keys] = memory.allocate((count, *(space.shape or ())), space.dtype)
                targets[keys] = memory.placements[-1]
        self._results = [memory.allocate((count,), kind) for kind in (np.float64, bool, bool)]
        space = self.single_action_space
        plain = isinstance(space, ARRAY_SPACES)
        self._action_form = ((count, *(space.shape or ())), space.dtype) if plain else None
        self._actions = memory.allocate(*(self._action_form or ((count,), bool)))
        self._calls.each("attach", lambda _: (targets, memory.placements[-4:]))

    def _observations_and_infos(self, replies: list[Any]) -> tuple[Any, dict[str, Any]]:
        values = {
            keys: self._as_output(array.copy() if self.copy else array)
            for keys, array in self._leaves.items()
        }
        infos: dict[str, Any] = {}
        for listed, unshared in filter(None, replies):
            for index, info in listed:
                infos = self._add_info(infos, info, index)
            for keys, part in unshared.items():
                values[keys] = (*values.get(keys, ()), *part)
        return nest(self.single_observation_space, values), infos

    def _as_output(self, array: np.ndarray) -> Any:
        if not self._torch:
            return array
        import torch

        return torch.from_numpy(array)
