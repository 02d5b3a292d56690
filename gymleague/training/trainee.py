"""One learner of a league: its networks, its exploring player, and its way through replay."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from gymleague.arena.explorer import Explorer
from gymleague.arena.recorder import Horizon
from gymleague.dqn.inference import to_device
from gymleague.dqn.learner import DoubleDQN, as_arrays, as_tensors
from gymleague.dqn.networks import QNetwork
from gymleague.games.spec import GameSpec
from gymleague.players.network import NetworkPlayer
from gymleague.replay.batches import MultiAgentBatch, SampleBatch
from gymleague.replay.fifo import ExperienceReplayBuffer
from gymleague.replay.mixin import MultiAgentMixInReplayBuffer
from gymleague.training.config import Config

WARM_UP_UPDATES = 32


class Trainee:
    """Each group of seats has its own network and store.

    With a `trace`, fresh rows are fitted to their λ-returns. Those go stale, so replayed rows
    always get Double DQN targets.
    """

    def __init__(
        self,
        name: str,
        spec: GameSpec,
        networks: Sequence[QNetwork],
        config: Config,
        replay: MultiAgentMixInReplayBuffer,
        held_out: MultiAgentMixInReplayBuffer,
    ) -> None:
        self._settings = settings = config.learner
        self._replay, self._held_out = replay, held_out
        self._policy_ids = [f"{name}/{group}" for group in range(len(networks))]
        self._credit = [0.0] * len(networks)
        self._first_weights = [as_arrays(network.state_dict()) for network in networks]
        self.networks = list(networks)
        self.learners = [self._learner(network) for network in networks]
        self._acting = [copy.deepcopy(network).requires_grad_(False) for network in networks]
        self._twins = [
            list(zip(played.state_dict().values(), learned.state_dict().values(), strict=True))
            for played, learned in zip(self._acting, networks, strict=True)
        ]
        self._shared_updates = [0] * len(networks)
        self.explorer = Explorer(
            NetworkPlayer(spec, self._acting, settings.precision == "bf16"),
            config.training.games_at_once,
            Horizon(settings.frames, settings.gamma, settings.trace or 0.0, settings.n_step),
            settings.persistence,
        )
        self.explorer.temperature = settings.temperature

    def share_weights(self) -> None:
        """Once the updates are done, pass them on to the explorer and, when due, the targets."""
        period = self._settings.target_period
        for group, learner in enumerate(self.learners):
            if learner.updates // period > self._shared_updates[group] // period:
                learner.renew_target()
            if learner.updates > self._shared_updates[group]:
                self._share(group)

    def store(self, held_out: np.ndarray, value_scale: float) -> np.ndarray:
        """Move finished runs to replay, but for the slots `held_out`. Returns rows per group."""
        counts = np.zeros(len(self.networks))
        for group, recorder in enumerate(self.explorer.recorders):
            policy_id = self._policy_ids[group]
            self.networks[group].value_unit.fill_(value_scale)
            for slots, columns in recorder.finished:
                if (apart := held_out[slots]).any():
                    self._held_out.add(_batch(policy_id, columns, np.flatnonzero(apart)))
                    self._replay.add(_batch(policy_id, columns, np.flatnonzero(~apart)))
                else:
                    self._replay.add(MultiAgentBatch({policy_id: SampleBatch(columns)}))
                counts[group] += len(slots)
            recorder.finished.clear()
        return counts

    def grant(self, rows: np.ndarray) -> None:
        """Allow so many more rows of training per group, where `samples_per_move` sets the pace."""
        self._credit = (self._credit + rows).tolist()

    def due_updates(self, rate: float) -> Iterator[Callable[[], torch.Tensor]]:
        """Updates to call in order, each giving its loss. Only they touch the online networks."""
        for group, learner in enumerate(self.learners):
            while self._take_turn(group):
                batch = self._batch(self._replay, group, self._settings.batch_size)
                yield partial(_update, learner, rate, *batch)

    def valid_losses(self) -> list[float]:
        """The loss of each group that has held-out games."""
        losses = []
        for group, learner in enumerate(self.learners):
            if self._held_out.is_warm(self._policy_ids[group]):
                with torch.no_grad():
                    batch = self._batch(self._held_out, group, self._settings.batch_size)
                    losses.append(float(learner.loss(*batch)))
        return losses

    def reset(self) -> None:
        """Start afresh: the first weights, a new optimizer, and no experience."""
        for group, network in enumerate(self.networks):
            network.load_state_dict(as_tensors(self._first_weights[group]))
            self.learners[group] = self._learner(network)
            for buffer in (self._replay, self._held_out):
                buffer.stores.pop(self._policy_ids[group], None)
        for recorder in self.explorer.recorders:
            recorder.clear(np.arange(len(recorder.lengths)))
        self._share_all()

    def state(self) -> dict[str, Any]:
        """All that `restore` needs."""
        learners = [learner.state() for learner in self.learners]
        return {"learners": learners, "explorer": self.explorer.state(), "credit": self._credit}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`, once the play loop has."""
        for learner, saved in zip(self.learners, state["learners"], strict=True):
            learner.restore(saved)
        self.explorer.restore(state["explorer"])
        self._credit = list(state["credit"])
        self._share_all()

    def _share_all(self) -> None:
        for group in range(len(self.learners)):
            self._share(group)

    def _share(self, group: int) -> None:
        for played, learned in self._twins[group]:
            played.copy_(learned)
        self._shared_updates[group] = self.learners[group].updates

    def _learner(self, network: QNetwork) -> DoubleDQN:
        settings = self._settings
        return DoubleDQN(
            network,
            optimizer=settings.optimizer,
            loss=settings.loss,
            target_period=None,
            bf16=settings.precision == "bf16",
        )

    def _take_turn(self, group: int) -> bool:
        policy_id, size = self._policy_ids[group], self._settings.batch_size
        if not self._replay.is_warm(policy_id):
            self._credit[group] = 0
            return False
        if self._settings.samples_per_move is None:
            wanted = min(size * (1 - self._replay.replay_ratio), self._replay.capacity)
            return len(self._replay.stores[policy_id].fresh) >= wanted
        due = self._credit[group] >= size
        self._credit[group] -= size * due
        return due

    def _batch(
        self, buffer: MultiAgentMixInReplayBuffer, group: int, size: int
    ) -> tuple[dict[str, np.ndarray], torch.Tensor]:
        """Rows to fit, and their targets."""
        policy_id, learner = self._policy_ids[group], self.learners[group]
        rows = buffer.stores[policy_id].rows
        fresh, replayed = buffer.draw(policy_id, size, fill=True)
        positions = np.concatenate([fresh, replayed])
        batch = rows.take(positions, ("action", "seat", "weight", "return"))
        batch["state"] = stacked_states(rows, positions, self._settings.frames)
        _turn_in_place(batch, self.networks[group])
        targets = to_device(batch.pop("return"), learner.device)
        first = 0 if self._settings.trace is None else len(fresh)
        if len(stale := positions[first:]):
            steps = rows.take(stale, ("reward", "discount", "ahead", "seat"))
            later = stale + steps.pop("ahead")
            steps["next_state"] = stacked_states(rows, later, self._settings.frames)
            steps["next_mask"] = rows.take(later, ["mask"])["mask"]
            targets[first:] = learner.targets(steps, self._acting[group])
        return batch, targets


def _turn_in_place(batch: Mapping[str, np.ndarray], network: QNetwork) -> None:
    """Show an equal share of the rows through each of the game's symmetries."""
    states = batch["state"].reshape(len(batch["state"]), network.frames, -1)
    for index, (cells, actions) in enumerate(network.symmetries):
        rows = slice(index, None, 1 + len(network.symmetries))
        states[rows] = states[rows].take(cells, axis=2)
        batch["action"][rows] = np.argsort(actions)[batch["action"][rows]]


def _update(
    learner: DoubleDQN, rate: float, batch: Mapping[str, np.ndarray], targets: torch.Tensor
) -> torch.Tensor:
    # An optimizer's first steps are too bold for a network that knows nothing yet.
    for parameters in learner.optimizer.param_groups:
        parameters["lr"] = rate * min((learner.updates + 1) / WARM_UP_UPDATES, 1)
    return learner.update(batch, targets)


def stacked_states(rows: ExperienceReplayBuffer, positions: np.ndarray, frames: int) -> np.ndarray:
    """The states at `positions`, each behind its earlier frames: [N, frames * D]."""
    if frames > 1:
        reach = np.minimum(rows.take(positions, ["back"])["back"], positions - rows.start)
        positions = positions[:, None] - np.minimum(np.arange(frames)[::-1], reach[:, None])
    return rows.take(positions, ["state"])["state"].reshape(len(positions), -1)


def _batch(policy_id: str, columns: Mapping[str, np.ndarray], rows: np.ndarray) -> MultiAgentBatch:
    part = {name: column.take(rows, axis=0) for name, column in columns.items()}
    return MultiAgentBatch({policy_id: SampleBatch(part)})
