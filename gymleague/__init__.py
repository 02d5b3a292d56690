"""Turn any PettingZoo or Gymnasium game into a self-play league."""

import importlib
from typing import TYPE_CHECKING, Any

from gymleague.gym.registration import register

if TYPE_CHECKING:
    from gymleague.arena.tournament import tournament as tournament
    from gymleague.dqn.learner import DoubleDQN as DoubleDQN
    from gymleague.errors import GameError as GameError
    from gymleague.errors import InputError as InputError
    from gymleague.games.lookup import find_game as find_game
    from gymleague.gym.policy import PolicyPlayer as PolicyPlayer
    from gymleague.gym.record import RecordTransitions as RecordTransitions
    from gymleague.gym.shared_vector import SharedVectorEnv as SharedVectorEnv
    from gymleague.gym.tensor_wrappers import WriteAECObservation as WriteAECObservation
    from gymleague.gym.tensor_wrappers import WriteObservation as WriteObservation
    from gymleague.gym.tensor_wrappers import WriteParallelObservation as WriteParallelObservation
    from gymleague.league.manager import LeagueManager as LeagueManager
    from gymleague.league.pfsp import pfsp as pfsp
    from gymleague.league.pfsp import uniform as uniform
    from gymleague.observation.sensors import Sensor as Sensor
    from gymleague.observation.writer import ObservationWriter as ObservationWriter
    from gymleague.players.export import export_onnx as export_onnx
    from gymleague.players.lookup import load as load
    from gymleague.replay.batches import DEFAULT_POLICY_ID as DEFAULT_POLICY_ID
    from gymleague.replay.batches import MultiAgentBatch as MultiAgentBatch
    from gymleague.replay.batches import SampleBatch as SampleBatch
    from gymleague.replay.fifo import ExperienceReplayBuffer as ExperienceReplayBuffer
    from gymleague.replay.fifo import Transition as Transition
    from gymleague.replay.fifo import pad as pad
    from gymleague.replay.mixin import MultiAgentMixInReplayBuffer as MultiAgentMixInReplayBuffer
    from gymleague.training.api import Training as Training
    from gymleague.training.api import resume as resume
    from gymleague.training.api import train as train
    from gymleague.training.detectors import Detector as Detector
    from gymleague.training.detectors import MetricFunction as MetricFunction
    from gymleague.training.status import TrainingStatus as TrainingStatus
    from gymleague.web.report import report as report

# Names are imported on first use, so that `import gymleague` needs neither torch nor numba.
_NAMES_BY_MODULE = {
    "arena.tournament": ["tournament"],
    "dqn.learner": ["DoubleDQN"],
    "errors": ["GameError", "InputError"],
    "games.lookup": ["find_game"],
    "gym.policy": ["PolicyPlayer"],
    "gym.record": ["RecordTransitions"],
    "gym.shared_vector": ["SharedVectorEnv"],
    "gym.tensor_wrappers": ["WriteAECObservation", "WriteObservation", "WriteParallelObservation"],
    "league.manager": ["LeagueManager"],
    "league.pfsp": ["pfsp", "uniform"],
    "observation.sensors": ["Sensor"],
    "observation.writer": ["ObservationWriter"],
    "players.export": ["export_onnx"],
    "players.lookup": ["load"],
    "replay.batches": ["DEFAULT_POLICY_ID", "MultiAgentBatch", "SampleBatch"],
    "replay.fifo": ["ExperienceReplayBuffer", "Transition", "pad"],
    "replay.mixin": ["MultiAgentMixInReplayBuffer"],
    "training.api": ["Training", "resume", "train"],
    "training.detectors": ["Detector", "MetricFunction"],
    "training.status": ["TrainingStatus"],
    "web.report": ["report"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'gymleague' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gymleague.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register()
