"""The policy of DQN: a Q-network, and how actions follow from its values."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.algorithms.dqn.bodies import BoardBody, plain_body
from gymleague.algorithms.dqn.exploration import hold, softmax_or_random
from gymleague.algorithms.dqn.perturbation import Perturbation
from gymleague.errors import InputError
from gymleague.games.spec import GameSpec
from gymleague.nn.inference import infer, to_device
from gymleague.nn.inputs import ModuleFactory, ScaledInputs
from gymleague.nn.patterns import find_board
from gymleague.nn.sources import matched, overlap, shifted
from gymleague.nn.torsos import seeded
from gymleague.nn.transplant import Transplant, seat_labels, start_as_mean

NEARLY_GREEDY = 3.0
"""An action within this many temperatures of the best does not cut a multi-step return."""


class QPolicy(ScaledInputs, Policy):
    """A Q-network, built in or the user's own `module`, that plays greedily outside training.

    `symmetries` come from `Rules.symmetry_orders`, and `patterns` is the number of `LinePatterns`
    features per cell. `perturbed` marks a snapshot trained with `learner.mixing`.
    """

    cell_orders: torch.Tensor  # [forms, D] int64, the game as it is, then each symmetry
    action_orders: torch.Tensor  # [forms, A] int64, where each action is in each form
    action_places: np.ndarray  # [forms, A] int64, `action_orders` on the CPU
    board: torch.Tensor  # [rows, columns, 2] int64, with `patterns`: the board's indices in a row
    beside: torch.Tensor  # [O] int64, with `patterns`: the indices of the other observed values

    def __init__(
        self,
        spec: GameSpec,
        group: int,
        hidden: Sequence[int],
        frames: int = 1,
        module: ModuleFactory | None = None,
        seed: int = 0,
        symmetries: Sequence[tuple[np.ndarray, np.ndarray]] = (),
        patterns: int = 0,
        grids: bool = False,
        normalised: bool = False,
        perturbed: bool = False,
    ) -> None:
        super().__init__(spec, group, frames, own=module is not None, grids=grids and not patterns)
        seats = spec.groups[group]
        self.actions, self.patterns, self.symmetries = seats.actions.count, patterns, [*symmetries]
        self.architecture = {
            "hidden": list(hidden),
            "frames": frames,
            "patterns": patterns,
            "grids": grids,
            "normalised": normalised,
            "perturbed": perturbed,
            "custom": module is not None,
            "symmetries": self.symmetries,
        }
        if self.symmetries or perturbed:  # Both work on whole rows.
            self.observed = None
        self.averaging = False
        """Whether values are averaged over the symmetries, whose errors partly cancel."""
        self.bf16 = False
        self._sizes = frames * self.width, len(spec.agents)
        self.perturbation = Perturbation(*self._sizes) if perturbed else None
        self.stackable = perturbed and not (module or patterns or self.grids or self.planes)
        forms = [(np.arange(self.width), np.arange(self.actions)), *symmetries]
        cells, actions = (torch.tensor(np.array(orders)) for orders in zip(*forms, strict=True))
        self.register_buffer("cell_orders", cells, persistent=False)
        self.action_places = actions.argsort(dim=1).numpy()
        self.register_buffer("action_orders", torch.tensor(self.action_places), persistent=False)
        with seeded(seed):
            if module:
                self.body = module(self.input_shape, self.actions)
                self._check_body()
            elif patterns:
                board = find_board(seats.sensor)
                assert board is not None
                beside = np.delete(np.arange(self.width), board.ravel())
                self.register_buffer("board", torch.tensor(board), persistent=False)
                self.register_buffer("beside", torch.tensor(beside), persistent=False)
                code = len(beside) + self.seat_code.shape[1]
                self.body = BoardBody(board.shape, patterns, code, hidden, self.actions, normalised)
            else:
                self.body = plain_body(*self.new_front(), hidden, self.actions, normalised)

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        q = self._infer(inputs)
        if explore is None:
            return Decision(_best(q, inputs.masks))
        draws, temperature = rng.random((2, len(q))), explore["temperature"]
        at_random = draws[0] < explore["epsilon"]
        actions, best, mean = softmax_or_random(q, inputs.masks, draws[1], at_random, temperature)
        memory = None
        if self.memory_size:
            spans = np.minimum(1 / (1 - rng.random(len(q))), explore["persistence"])
            memory = hold(inputs.memory, inputs.masks, actions, at_random * spans.astype(np.int64))
        chosen = q[np.arange(len(q)), actions]
        greedy = chosen >= best - NEARLY_GREEDY * temperature
        state_value = mean if explore.get("soft") else best
        extras = {"best": state_value, "chosen": chosen, "greedy": greedy}
        return Decision(actions, extras, memory, chosen)

    def advice(self, inputs: Inputs) -> Advice:
        q = self._infer(inputs)
        probabilities = _best(q, inputs.masks)[:, None] == np.arange(self.actions)
        return Advice(probabilities.astype(np.float64), q, unit=float(self.value_unit))

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor]:
        q = self(inputs.observations, inputs.seats)
        if self.perturbation:
            q = self.perturbation(q, inputs)
        values = q * self.value_unit.float()
        best = torch.where(inputs.masks, values, -torch.inf).argmax(dim=1)
        return {"action": best, "q_values": values}

    def sparring(self, live: Any) -> Policy:
        cheap = copy.copy(self)
        cheap.averaging, cheap.bf16 = False, live.bf16
        return cheap

    def perturbed(self, number: int, temperature: float) -> "QPolicy":
        """Return a deterministic copy that plays one fixed sample of this softmax in each state."""
        drawn = copy.deepcopy(self)
        drawn.architecture = {**self.architecture, "perturbed": True}
        drawn.perturbation, drawn.observed = Perturbation(*self._sizes, number, temperature), None
        return drawn

    def inherit(self, old: Any, transplant: Transplant) -> None:
        """Warm start from the policy `old`. A new action starts at the mean of the old Q-values."""
        actions = transplant.sources.actions
        transplant.take_scaling(self, old)
        if self.architecture["custom"]:
            ends = transplant.own_inputs(self, old), (actions, old.actions)
            transplant.take_own(self.body, old.body, *ends)
            return
        dense: nn.Module
        if isinstance(self.body, BoardBody):
            inputs = self._inherit_board(self.body, old, transplant)
            dense, was = self.body.dense, old.body.dense
        else:
            inputs, dense, was = transplant.take_front(self, old), self.body, old.body
        outputs = np.array([0, *shifted(actions, 1)])  # The state's value comes first.
        start_as_mean(transplant.take_dense(dense, was, inputs, outputs), 1, actions)

    def forward(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """Return Q-values [N, A] float32 for raw `observations` [N, frames * D] and `seats` [N]."""
        if not (self.averaging and self.symmetries):
            return self._values(observations, seats)
        forms, rows = len(self.cell_orders), observations.shape[0]
        transformed = observations.unflatten(1, (self.frames, -1))[:, :, self.cell_orders]
        values = self._values(
            transformed.transpose(1, 2).reshape(rows * forms, -1),
            seats[:, None].expand(-1, forms).flatten(),
        )
        back = self.action_orders.expand(rows, -1, -1)
        return values.reshape(rows, forms, -1).gather(2, back).mean(dim=1)

    def _values(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        if not self.patterns:
            return self.body(self.inputs(observations, seats)).float()
        code = self.seat_code[seats]
        if len(self.beside):
            shift, gain = (one.expand(self.width)[self.beside] for one in (self.shift, self.gain))
            code = torch.cat([(observations[:, self.beside] - shift) * gain, code], dim=1)
            observations = observations[:, self.board.flatten()]
        return self.body(observations, code)

    def _inherit_board(self, body: BoardBody, old: Any, transplant: Transplant) -> np.ndarray:
        """Copy the old pattern table, and return the old index of each dense layer input."""
        sources, lines, was = transplant.sources, body.lines, old.body.lines
        transplant.take(lines.table, was.table, matched(lines.entries(), was.entries()))
        rows, columns = old.board.shape[:2]
        cells = np.arange(rows * columns * self.patterns).reshape(rows, columns, -1)
        code = [*sources.values[self.beside.tolist()], *seat_labels(self, sources.seats)]
        old_code = [*old.beside.tolist(), *seat_labels(old, np.arange(len(old.seat_code)))]
        kept = overlap((*self.board.shape[:2], self.patterns), cells).ravel()
        inputs = np.concatenate([kept, shifted(matched(code, old_code), cells.size)])
        if not self.architecture["hidden"]:
            transplant.take_dense(body.weighing, old.body.weighing, inputs, None)
        return inputs

    def _infer(self, inputs: Inputs) -> np.ndarray:
        device = self.gain.device
        tensors = to_device(inputs.observations, device), to_device(inputs.seats, device)
        q = infer(self, *tensors, bf16=self.bf16)
        if self.perturbation:
            q = self.perturbation(q, Inputs(*(to_device(array, device) for array in inputs)))
        return q.numpy(force=True)

    def _check_body(self) -> None:
        shape = self.input_shape
        with torch.no_grad():
            found = tuple(self.body.eval()(torch.zeros(2, *shape)).shape)
        if found != (2, self.actions):
            raise InputError(
                f"your network turns inputs of shape {(2, *shape)} into {found}; "
                f"it must give one value per action, {(2, self.actions)}"
            )


def _best(q: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, np.nan_to_num(q), -np.inf).argmax(axis=1)
