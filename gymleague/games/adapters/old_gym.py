"""An environment of the old `gym` as a Gymnasium one, through shimmy. It needs the `gym` extra."""

import inspect
from typing import Any

from shimmy.openai_gym_compatibility import GymV21CompatibilityV0, GymV26CompatibilityV0


class _Copyable:
    # Without this, unpickling asks shimmy's `__getattr__`, which recurses on an empty object.
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class _V21(_Copyable, GymV21CompatibilityV0):
    pass


class _V26(_Copyable, GymV26CompatibilityV0):
    pass


def from_gym(env: Any) -> Any:
    """Wrap an environment of gym 0.26, or else of gym 0.21, whose `reset` takes no seed."""
    if "seed" in inspect.signature(env.unwrapped.reset).parameters:
        return _V26(env=env)
    if not hasattr(env, "seed"):  # Gym 0.26 dropped the method that older games inherited.
        env.seed = _ignore_seed
    return _V21(env=env)


def _ignore_seed(seed: int | None = None) -> None:
    """Seed nothing, in a game that draws only from the global generators, if at all."""
