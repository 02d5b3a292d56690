"""The policy of DQN: a Q-network, and how actions follow from its values."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import PRIOR_TEMPERATURE, Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.algorithms.dqn.bodies import BoardBody, TowerBody, plain_body
from gymleague.algorithms.dqn.exploration import hold, mean_gap, softmax_or_random
from gymleague.algorithms.dqn.perturbation import Perturbation
from gymleague.algorithms.dqn.zero_sum import later_sides, side_offsets
from gymleague.algorithms.parts.imitation import known_error, smoothed
from gymleague.errors import InputError
from gymleague.games.board.layout import BoardLayout
from gymleague.games.spec import GameSpec
from gymleague.games.teams import side_of_seats
from gymleague.nn.inference import infer, to_device
from gymleague.nn.inputs import ModuleFactory, ScaledInputs
from gymleague.nn.patterns import find_board
from gymleague.nn.sources import Sources
from gymleague.nn.torsos import seeded

NEARLY_GREEDY = 3.0
"""An action within this many temperatures of the best does not cut a multi-step return."""


class QPolicy(ScaledInputs, Policy):
    """A Q-network, built in or the user's own `module`, that plays greedily outside training.

    `symmetries` come from `Rules.symmetry_orders`, and `patterns` is the number of `LinePatterns`
    features per cell. They read the `stones` of `find_stones`, or else two planes that come last.
    `tower` holds the `layout` (as a dict), `channels` and `layers` of a
    `TowerBody`. `perturbed` marks a snapshot trained with `learner.mixing`. `sides` lists the seats
    of each side if the values are zero-sum. With more than two sides, a built-in network has
    `other_sides` more outputs, for the values of the sides that move later.
    """

    cell_orders: torch.Tensor  # [forms, D] int64, the game as it is, then each symmetry
    action_orders: torch.Tensor  # [forms, A] int64, where each action is in each form
    action_sources: torch.Tensor  # [forms, A] int64, where each action of a form comes from
    action_places: np.ndarray  # [forms, A] int64, `action_orders` on the CPU
    board: torch.Tensor  # [rows, columns, 2] int64, with `patterns`: the board's indices in a row
    stone_places: torch.Tensor  # [P, cells * 2] int64, with `stones`: those of each seat
    stone_codes: torch.Tensor  # [P, cells * 2] float32, the value that marks a stone there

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
        tower: Mapping[str, Any] | None = None,
        sides: Sequence[Sequence[int]] = (),
        stones: Mapping[str, Any] | None = None,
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
            "tower": tower,
            "sides": [list(side) for side in sides],
            "stones": stones,
        }
        self.sides, self.side_of = sides, side_of_seats(sides) if sides else np.zeros(0, np.int64)
        self.other_sides = len(sides) - 1 if len(sides) > 2 and not module else 0
        if self.symmetries or perturbed:  # Both work on whole rows.
            self.observed = None
        self.foresees = bool(tower and tower.get("foresees"))
        """Whether the network also predicts later boards, which only training uses."""
        self.averaging = False
        """Whether values are averaged over the symmetries, whose errors partly cancel."""
        self.bf16 = False
        self._sizes = frames * self.width, len(spec.agents)
        self.perturbation = Perturbation(*self._sizes) if perturbed else None
        self.stackable = perturbed and not (
            module or patterns or tower or self.grids or self.planes
        )
        forms = [(np.arange(self.width), np.arange(self.actions)), *symmetries]
        cells, actions = (torch.tensor(np.array(orders)) for orders in zip(*forms, strict=True))
        self.register_buffer("cell_orders", cells, persistent=False)
        self.register_buffer("action_sources", actions, persistent=False)
        self.action_places = actions.argsort(dim=1).numpy()
        extra = np.tile(self.actions + np.arange(self.other_sides), (len(forms), 1))
        orders = torch.tensor(np.hstack([self.action_places, extra]))
        self.register_buffer("action_orders", orders, persistent=False)
        outputs, code = self.actions + self.other_sides, self.seat_code.shape[1]
        with seeded(seed):
            if module:
                self.body = module(self.input_shape, self.actions)
                self._check_body()
            elif tower:
                self.layout = layout = BoardLayout(**tower["layout"])
                size = tower["channels"], tower["layers"]
                self.register_buffer("beside", torch.tensor(layout.beside), persistent=False)
                self.body = TowerBody(
                    layout, len(self.beside) + code, *size, hidden, self.other_sides, self.foresees
                )
            elif patterns:
                board = stones["places"][0] if stones else find_board(seats.sensor)
                assert board is not None
                beside = np.delete(np.arange(self.width), board.ravel())
                if stones:
                    beside, codes = stones["beside"], np.tile(stones["codes"], board.size // 2)
                    places = stones["places"].reshape(codes.shape)
                    self.register_buffer("stone_places", torch.tensor(places), persistent=False)
                    self.register_buffer("stone_codes", torch.tensor(codes), persistent=False)
                self.register_buffer("board", torch.tensor(board), persistent=False)
                self.register_buffer("beside", torch.tensor(beside), persistent=False)
                code += len(beside)
                self.body = BoardBody(board.shape, patterns, code, hidden, outputs, normalised)
            else:
                self.body = plain_body(*self.new_front(), hidden, outputs, normalised)

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        if explore is None:
            return Decision(_best(self._infer(inputs)[0], inputs.masks, self._tie))
        return self._explore(inputs, rng, explore)

    def assess(self, inputs: Inputs, actions: np.ndarray, explore: Mapping[str, Any]) -> Decision:
        return self._explore(inputs, np.random.default_rng(0), explore, actions)

    def advice(self, inputs: Inputs) -> Advice:
        q, others = self._infer(inputs)
        probabilities = _best(q, inputs.masks, self._tie)[:, None] == np.arange(self.actions)
        offsets = None
        if self.sides:
            offsets = side_offsets(others, self.side_of[inputs.seats], len(self.sides))
        unit = float(self.value_unit)
        return Advice(probabilities.astype(np.float64), q, offsets=offsets, unit=unit)

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor]:
        masks = inputs.masks if isinstance(self.body, TowerBody) else None
        outputs = self._averaged(inputs.observations, inputs.seats, masks)
        q, others = outputs[:, : self.actions], outputs[:, self.actions :]
        if self.perturbation:
            q = self.perturbation(q, inputs)
        legal = torch.where(inputs.masks, q, -torch.inf)
        best = (legal >= legal.amax(dim=1, keepdim=True) - self._tie).float().argmax(dim=1)
        graph = {"action": best, "q_values": q * self.value_unit.float()}
        if self.other_sides:  # As `side_offsets`.
            later = torch.tensor(later_sides(self.side_of, len(self.sides)))[inputs.seats]
            centred = (others - others.mean(dim=1, keepdim=True)) * self.value_unit.float()
            offsets = centred.new_zeros(centred.shape[0], len(self.sides))
            graph["offsets"] = offsets.scatter(1, later, centred)
        return graph

    def imitation_loss(
        self, inputs: Inputs, actions: torch.Tensor, returns: torch.Tensor, starts: torch.Tensor
    ) -> torch.Tensor:
        observations, masks, seats, _ = inputs
        rows = torch.arange(len(seats), device=seats.device)
        forms = rows % len(self.cell_orders)
        if self.symmetries:
            frames = observations.unflatten(1, (self.frames, -1))
            observations = frames.take_along_dim(self.cell_orders[forms, None], 2).flatten(1)
            masks = masks.gather(1, self.action_sources[forms])
        actions = self.action_orders[forms, actions.long()]
        q, others = self._values(observations, seats, masks).tensor_split([self.actions], dim=1)
        # The teacher's action is fitted to its return, and the others to lie a margin below it.
        logits = torch.where(masks, q / PRIOR_TEMPERATURE, -torch.inf)
        log_probs, owners = logits.log_softmax(dim=1), seats[:, None]
        if self.sides:  # The mover's side, and then the later ones, relative to their mean.
            returns = torch.stack([returns[:, list(side)].mean(1) for side in self.sides], dim=1)
            returns = returns - returns.mean(dim=1, keepdim=True)
            later = torch.arange(1 + self.other_sides, device=seats.device)
            owners = (to_device(self.side_of, seats.device)[owners] + later) % len(self.sides)
        values = torch.cat([q[rows, actions, None], others], dim=1)
        error = known_error(values, returns.gather(1, owners))
        return error + smoothed(log_probs[rows, actions], log_probs, masks)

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

    def output_labels(self, sources: Sources) -> Mapping[nn.Module, Sequence[Any]]:
        outputs = [*sources.actions, *(("side", side) for side in range(self.other_sides))]
        if isinstance(self.body, TowerBody):
            return {self.body.reader: outputs}
        if self.architecture["custom"]:
            return {self.body: outputs}
        dense = self.body.dense if isinstance(self.body, BoardBody) else self.body
        return {dense: ["value", *outputs]}

    def forward(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """Return Q-values [N, A] float32 for raw `observations` [N, frames * D] and `seats` [N]."""
        return self._averaged(observations, seats)[:, : self.actions]

    def fitted(
        self,
        observations: torch.Tensor,  # [N, frames * D]
        seats: torch.Tensor,  # [N] int64
        outputs: torch.Tensor,  # [N, K] int64
        later: torch.Tensor | None = None,  # [N, H, D]
    ) -> tuple[torch.Tensor, torch.Tensor | float]:
        """Return the values of some `outputs` of each row ([N, K] float32), and the mean squared
        error in foreseeing the boards of its `later` observations ([N] float32, or 0 for none)."""
        if not isinstance(self.body, TowerBody):
            return self._values(observations, seats).gather(1, outputs), 0.0
        rows = torch.arange(outputs.shape[0], device=outputs.device)[:, None].expand_as(outputs)
        cells = self.body.tower(observations, seats, code := self._code(observations, seats))
        values = self.body.read(cells, seats, code, rows.flatten(), outputs.flatten())
        surprise = 0.0 if later is None else self.body.surprise(cells, later, seats)
        return values.view_as(outputs), surprise

    def infer(
        self, observations: torch.Tensor, seats: torch.Tensor, masks: torch.Tensor, bf16: bool
    ) -> torch.Tensor:
        """Return all outputs ([N, A + others]) without gradients, if only for the legal actions."""
        if isinstance(self.body, TowerBody):
            return infer(self._averaged, observations, seats, masks, bf16=bf16, costly=True)
        return infer(self._averaged, observations, seats, bf16=bf16)

    @property
    def _tie(self) -> float:
        """The gap within which values count as equal. Averaging ties the mirror images of a move in
        a symmetric position, and rounding, which differs in an exported file, must not choose."""
        return 1e-5 if self.averaging and self.symmetries else 0.0

    def _averaged(
        self, observations: torch.Tensor, seats: torch.Tensor, masks: torch.Tensor | None = None
    ) -> torch.Tensor:
        if not (self.averaging and self.symmetries):
            return self._values(observations, seats, masks)
        forms, rows = len(self.cell_orders), observations.shape[0]
        transformed = observations.unflatten(1, (self.frames, -1))[:, :, self.cell_orders]
        values = self._values(
            transformed.transpose(1, 2).reshape(rows * forms, -1),
            seats[:, None].expand(-1, forms).flatten(),
            None if masks is None else masks[:, self.action_sources].flatten(0, 1),
        )
        back = self.action_orders.expand(rows, -1, -1)
        return values.reshape(rows, forms, -1).gather(2, back).mean(dim=1)

    def _values(
        self, observations: torch.Tensor, seats: torch.Tensor, masks: torch.Tensor | None = None
    ) -> torch.Tensor:
        if self.architecture["stones"]:
            values = observations.gather(1, self.stone_places[seats]).float()
            board = (values == self.stone_codes[seats]).float()
            return self.body(board, self._code(observations, seats))
        if self.patterns:
            board = observations[:, self.board.flatten()] if len(self.beside) else observations
            return self.body(board, self._code(observations, seats))
        if not isinstance(self.body, TowerBody):
            return self.body(self.inputs(observations, seats)).float()
        shape = seats.shape[0], self.actions + self.other_sides
        if masks is None:
            every = torch.arange(shape[1]).to(seats).expand(shape)
            return self.fitted(observations, seats, every)[0]
        wanted = nn.functional.pad(masks, (0, self.other_sides), value=True).nonzero(as_tuple=True)
        values = self.body(observations, seats, self._code(observations, seats), *wanted)
        return values.new_zeros(shape).index_put_(wanted, values)

    def _code(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """Return the inputs that are not on the board: the values beside it, and the seat."""
        if not len(self.beside):
            return self.seat_code[seats]
        shift, gain = (one.expand(self.width)[self.beside] for one in (self.shift, self.gain))
        return torch.cat(
            [(observations[:, self.beside] - shift) * gain, self.seat_code[seats]], dim=1
        )

    def _explore(
        self,
        inputs: Inputs,
        rng: np.random.Generator,
        explore: Mapping[str, Any],
        forced: np.ndarray | None = None,
    ) -> Decision:
        q, others = self._infer(inputs)
        draws, temperature = rng.random((2, len(q))), explore["temperature"]
        at_random = draws[0] < explore["epsilon"]
        if share := explore.get("gap_share"):
            temperature = min(temperature, share * mean_gap(q, inputs.masks))
        actions, best, mean = softmax_or_random(q, inputs.masks, draws[1], at_random, temperature)
        actions, memory = actions if forced is None else forced, None
        if self.memory_size:
            spans = np.minimum(1 / (1 - rng.random(len(q))), explore["persistence"])
            memory = hold(inputs.memory, inputs.masks, actions, at_random * spans.astype(np.int64))
        chosen = q[np.arange(len(q)), actions]
        extras = {"best": mean if explore.get("soft") else best, "chosen": chosen}
        extras["greedy"] = chosen >= best - NEARLY_GREEDY * temperature
        if self.sides:
            extras["others"] = others
        return Decision(actions, extras, memory, chosen)

    def _infer(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Return the Q-values ([N, A]) and the other sides' values ([N, others]), as float32."""
        tensors = Inputs(*(to_device(array, self.gain.device) for array in inputs))
        outputs = self.infer(tensors.observations, tensors.seats, tensors.masks, self.bf16)
        q, others = outputs[:, : self.actions], outputs[:, self.actions :]
        q = self.perturbation(q, tensors) if self.perturbation else q
        return q.contiguous().numpy(force=True), others.numpy(force=True)

    def _check_body(self) -> None:
        shape = self.input_shape
        with torch.no_grad():
            found = tuple(self.body.eval()(torch.zeros(2, *shape)).shape)
        if found != (2, self.actions):
            raise InputError(
                f"your network turns inputs of shape {(2, *shape)} into {found}; "
                f"it must give one value per action, {(2, self.actions)}"
            )


def _best(q: np.ndarray, masks: np.ndarray, tie: float) -> np.ndarray:
    legal = np.where(masks, np.fmax(q, np.finfo(q.dtype).min), -np.inf)
    return (legal >= legal.max(axis=1, keepdims=True) - tie if tie else legal).argmax(axis=1)
