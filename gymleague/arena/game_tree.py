"""The whole tree of a small OpenSpiel game, in sequence form.

Letters: I decisions (information sets), Z endings, P seats, A actions, D values in a tensor.
A *sequence* is a seat's latest choice, numbered `1 + decision * A + action`; 0 is none yet.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.games.adapter_openspiel import PREFIX, OpenSpielSource
from gymleague.games.compiled.catalog import twin_of
from gymleague.games.contract import Game

MAX_HISTORIES = 1_000_000
MAX_VALUES = 50_000_000
"""In all decisions' tensors and masks together."""

_REMEDY = "give --time 1m to train a best response for a lower bound"


@dataclass(frozen=True)
class GameTree:
    """Every decision that a seat can face, and every way that the game can end."""

    seats: np.ndarray  # [I] int64
    before: np.ndarray  # [I] int64, the seat's sequence on coming here
    depths: np.ndarray  # [I] int64, the seat's earlier decisions
    tensors: np.ndarray  # [I, D] float32
    masks: np.ndarray  # [I, A] bool
    endings: np.ndarray  # [Z, P] int64, each seat's sequence
    payouts: np.ndarray  # [Z, P] float64, returns times the probability of the deal

    def levels(self) -> list[np.ndarray]:
        """The decisions at each depth, the first first."""
        return [np.flatnonzero(self.depths == depth) for depth in range(self.depths.max() + 1)]

    def decision_of(self, sequences: np.ndarray) -> np.ndarray:
        """The decisions at which sequences other than 0 were chosen."""
        return (sequences - 1) // self.masks.shape[1]


def tree_of(game: Game) -> GameTree:
    """Walk an OpenSpiel game, or the original of a compiled twin."""
    name = game.spec.name
    if not name.startswith(PREFIX) and not (game.rules and twin_of(PREFIX + name)):
        raise InputError(f"exact exploitability needs an OpenSpiel game, not {name}; {_REMEDY}")
    original = OpenSpielSource.parse(name.removeprefix(PREFIX), {})()
    kind = original.get_type()
    open_book = kind.information == kind.Information.PERFECT_INFORMATION
    if kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC or not (
        kind.provides_information_state_string or open_book
    ):
        raise InputError(f"{name} does not list its chances or what a seat knows; {_REMEDY}")
    too_large = InputError(
        f"{name} is too large for exact exploitability (over {MAX_HISTORIES:,} histories or "
        f"{MAX_VALUES:,} observed values); {_REMEDY}"
    )
    if _clearly_too_large(original):
        raise too_large

    width = original.num_distinct_actions()
    recalls = kind.provides_information_state_tensor
    numbers: dict[tuple[int, int, str], int] = {}
    decisions: list[tuple[int, int, int, np.ndarray, np.ndarray]] = []
    endings, payouts = [], []

    def decision(state: Any, seat: int, before: int) -> int:
        known = state.history_str() if open_book else state.information_state_string(seat)
        if (number := numbers.setdefault((seat, before, known), len(numbers))) == len(decisions):
            tensor = (state.information_state_tensor if recalls else state.observation_tensor)(seat)
            mask = np.zeros(width, np.bool_)
            mask[state.legal_actions(seat)] = True
            depth = decisions[(before - 1) // width][2] + 1 if before else 0
            decisions.append((seat, before, depth, np.array(tensor, np.float32), mask))
            if len(decisions) * (len(tensor) + width) > MAX_VALUES:
                raise too_large
        return number

    pending = [(original.new_initial_state(), 1.0, [0] * original.num_players())]
    histories = 1
    while pending:
        state, chance, sequences = pending.pop()
        if state.is_terminal():
            endings.append(sequences)
            payouts.append([chance * value for value in state.returns()])
            continue
        faced = {seat: decision(state, seat, sequences[seat]) for seat in _movers(state)}
        for actions, probability in _branches(state):
            if (histories := histories + 1) > MAX_HISTORIES:
                raise too_large
            after = list(sequences)
            for (seat, number), action in zip(faced.items(), actions, strict=False):
                after[seat] = 1 + number * width + action
            pending.append((_child(state, actions), chance * probability, after))
    return GameTree(*map(np.array, [*zip(*decisions, strict=True), endings, payouts]))


def _movers(state: Any) -> list[int]:
    if state.is_simultaneous_node():
        return [seat for seat in range(state.num_players()) if state.legal_actions(seat)]
    return [] if state.is_chance_node() else [state.current_player()]


def _branches(state: Any) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each choice of the movers, or each outcome of chance with its probability."""
    if state.is_chance_node():
        return (((outcome,), probability) for outcome, probability in state.chance_outcomes())
    return ((actions, 1.0) for actions in product(*map(state.legal_actions, _movers(state))))


def _child(state: Any, actions: tuple[int, ...]) -> Any:
    if not state.is_simultaneous_node():
        return state.child(actions[0])
    chosen = dict(zip(_movers(state), actions, strict=True))
    child = state.clone()
    child.apply_actions([chosen.get(seat, 0) for seat in range(state.num_players())])
    return child


def _clearly_too_large(original: Any) -> bool:
    """Knuth's estimate: along a random game, the branching multiplies up to the tree's size."""
    rng = np.random.default_rng(0)
    for _ in range(20):
        state, size = original.new_initial_state(), 1
        while not state.is_terminal():
            choices = [state.legal_actions(seat) for seat in _movers(state)]
            choices = choices or [state.legal_actions()]
            if (size := size * math.prod(map(len, choices))) > 1000 * MAX_HISTORIES:
                return True
            state = _child(state, tuple(int(rng.choice(legal)) for legal in choices))
    return False
