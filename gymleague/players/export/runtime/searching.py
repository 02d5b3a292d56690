"""A search that a bot's networks guide, in rules that run as ordinary Python."""

import gc
import random
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from gymleague.search.graph import LEAF, PATH, conclude, descend, enter, width
from gymleague.search.tree import Seen, SimulatedPositions, grow

CLOCK_SHARE = 0.95
"""The share of a move's time in which to search. The rest is for freeing the graph."""


class Search:
    """Searches the states of a `simulator`, with the budget and the units in `settings`."""

    def __init__(self, simulator: Any, **settings: Any) -> None:
        self.simulator, self.settings = simulator, SimpleNamespace(**settings)
        self.graph = SimpleNamespace(COMPILED=False, LEAF=LEAF, PATH=PATH, width=width)
        self.graph.descend, self.graph.enter, self.graph.conclude = descend, enter_floats, conclude

    def action(self, bot: Any, state: Any) -> int:
        """Return the best action that the search finds in a state."""
        given, collecting = self.settings, gc.isenabled()
        budget = given.simulations, given.seconds and CLOCK_SHARE * given.seconds
        gc.disable()  # A full collection of a large graph would overrun the clock.
        try:
            with np.errstate(over="ignore"):  # Compiled rules may rely on integers that wrap.
                root = SimulatedPositions(self.simulator, [state], *given.positions)
                return int(grow(self.graph, root, partial(self.evaluate, bot), *budget).actions[0])
        finally:
            if collecting:
                gc.enable()

    def evaluate(self, bot: Any, seen: Seen) -> tuple[np.ndarray, np.ndarray]:
        """Return the leaves' scores ([R, A]) and offsets ([R, S]), by one call of each network."""
        sides, _, unit = self.settings.positions
        scores = np.zeros(seen.masks.shape, np.float32)
        offsets = np.zeros((len(scores), len(sides)), np.float32)
        observations, networks = np.array(seen.observations, np.float32), bot.drawn[seen.seats]
        for network in set(networks.tolist()):
            rows = networks == network
            inputs = observations[rows], seen.masks[rows], seen.seats[rows], scores[rows, :0]
            outputs = bot.run(inputs[2][0], *inputs)
            scores[rows] = (outputs["q_values"] - self.settings.mean_return) / unit
            if "offsets" in outputs and outputs["offsets"].shape[1] == len(sides):
                offsets[rows] = outputs["offsets"] / unit
        return scores, offsets


def enter_floats(nodes: Any, edges: Any, leads: Any, left: Any, *rest: Any) -> int:
    """Call `enter` with Python's own numbers, which are many times faster than NumPy's scalars."""
    first_new, free_edge, leaves, masks, scores, offsets, paths = rest
    names = leaves.dtype.names
    leaves = [SimpleNamespace(**dict(zip(names, leaf, strict=True))) for leaf in leaves.tolist()]
    paths = paths[:, : 3 + paths[:, 0].max(initial=0)].tolist()
    found: Any = leaves, masks, scores.tolist(), offsets.data, paths
    return enter(nodes, edges, leads.data, left, first_new, free_edge, *found)


class KitRules:
    """Simulates compiled rules without compiling them. A state is their array and the returns."""

    most_states = 100_000

    def __init__(self, functions: dict[str, Any], **facts: Any) -> None:
        self.rules = SimpleNamespace(**functions, **facts)
        self.chance, self.dice = facts["chance"], random.Random(0)
        self.reseed = self.dice.seed

    def load(self, seat: int, observation: Any, info: Any) -> Any:
        rules, array = self.rules, np.zeros(self.rules.state_size, np.int64)
        # Compiled code widens small integers before it computes with them.
        wide = np.array(observation, np.float32 if rules.dtype == "float32" else np.int64)
        rules.restore(array, seat, wide.reshape(rules.shape))
        return array, [0.0] * rules.seats

    def child(self, state: Any, action: int) -> Any:
        array, rewards = state[0].copy(), np.zeros(self.rules.seats, np.float32)
        dice = [np.array([self.dice.getrandbits(62)], np.uint64)] if self.chance else []
        self.rules.play(array, np.int64(action), rewards, *dice)
        return array, (rewards + state[1]).tolist()

    def key(self, state: Any) -> Any:
        return state[0].tobytes(), *state[1]

    def seat(self, state: Any) -> int:
        return int(self.rules.turn(state[0]))

    def legal(self, state: Any) -> list[int]:
        self.rules.legal(state[0], mask := np.zeros(self.rules.actions, bool))
        return mask.nonzero()[0].tolist()

    def observe(self, state: Any) -> np.ndarray:
        observation = np.zeros(self.rules.shape, self.rules.dtype)
        self.rules.observe(state[0], self.seat(state), observation)
        return observation.ravel()

    def returns(self, state: Any) -> list[float]:
        return state[1]
