"""Turn any PettingZoo or Gymnasium game into a self-play league."""

import importlib
from typing import TYPE_CHECKING, Any

#from gymleague.gym.registration import register

if TYPE_CHECKING:
    from gymleague.arena.tournament import tournament
    from gymleague.dqn.learner import DoubleDQN
    from gymleague.errors import GameError, InputError
    from gymleague.league.manager import LeagueManager
    from gymleague.league.pfsp import pfsp, uniform
    from gymleague.observation.sensors import Sensor
    from gymleague.observation.writer import ObservationWriter
    from gymleague.players.lookup import load
    from gymleague.replay.batches import DEFAULT_POLICY_ID, MultiAgentBatch, SampleBatch
    from gymleague.replay.fifo import ExperienceReplayBuffer, Transition, pad
    from gymleague.replay.mixin import MultiAgentMixInReplayBuffer
    from gymleague.training.api import Training, resume, train
    from gymleague.training.detectors import Detector, MetricFunction
    from gymleague.training.status import TrainingStatus

# Names are imported on first use, so that `import gymleague` needs neither torch nor numba.
_NAMES_BY_MODULE = {
    "arena.tournament": ["tournament"],
    "dqn.learner": ["DoubleDQN"],
    "errors": ["GameError", "InputError"],
    "league.manager": ["LeagueManager"],
    "league.pfsp": ["pfsp", "uniform"],
    "observation.sensors": ["Sensor"],
    "observation.writer": ["ObservationWriter"],
    "players.lookup": ["load"],
    "replay.batches": ["DEFAULT_POLICY_ID", "MultiAgentBatch", "SampleBatch"],
    "replay.fifo": ["ExperienceReplayBuffer", "Transition", "pad"],
    "replay.mixin": ["MultiAgentMixInReplayBuffer"],
    "training.api": ["Training", "resume", "train"],
    "training.detectors": ["Detector", "MetricFunction"],
    "training.status": ["TrainingStatus"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'gymleague' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gymleague.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__


#register()
