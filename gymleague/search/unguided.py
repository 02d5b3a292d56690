"""Alpha-beta and UCT in any game that has a `Simulator`. `search.compiled` has their fast twins."""

import math
import random
from typing import Any

import numpy as np

from gymleague.errors import import_extra
from gymleague.games.simulator.contract import Simulator
from gymleague.games.teams import Sides, side_of_seats
from gymleague.search.compiled import TOO_DEEP
from gymleague.search.tree import lead_weights

_MAX_TREE_MEGABYTES = 1_000


def alpha_beta(simulator: Simulator, state: Any, rng: np.random.Generator, depth: int) -> int:
    """Return a uniformly random best move by alpha-beta, or `TOO_DEEP` after too many moves."""
    child, legal, seat_of = simulator.child, simulator.legal, simulator.seat
    seat, moves, most = seat_of(state), 0, simulator.most_moves

    def value(node: Any, plies: int, alpha: int, beta: int) -> int:
        nonlocal moves
        moves += 1
        if (mover := seat_of(node)) < 0:
            returns = simulator.returns(node)
            return (plies + 1) * int(np.sign(sum(returns[seat] - other for other in returns)))
        if not plies or moves > most:
            return 0
        for action in legal(node):
            found = value(child(node, action), plies - 1, alpha, beta)
            alpha, beta = (max(alpha, found), beta) if mover == seat else (alpha, min(beta, found))
            if alpha >= beta:
                break
        return alpha if mover == seat else beta

    best, highest = TOO_DEEP, -depth - 1
    for action in rng.permutation(legal(state)).tolist():
        if (found := value(child(state, action), depth - 1, highest, depth)) > highest:
            best, highest = action, found
        if highest == depth:
            break
    return TOO_DEEP if moves > most else best


class _Node:
    """A sequence of moves, whatever the dice did, with its total score for the last mover."""

    def __init__(self) -> None:
        self.visits, self.score = 0, 0.0
        self.children: dict[tuple[int, int], _Node] = {}  # By seat and action.


def uct(
    simulator: Simulator,
    state: Any,
    rng: np.random.Generator,
    simulations: int,
    exploration: float,
    sides: Sides,
) -> int:
    """Return the most visited move of open-loop UCT, with a random rollout for each simulation.

    A side scores 1 for a return above the sides' mean, and -1 below. Alone, it scores its return.
    """
    side_of, weights = side_of_seats(sides), lead_weights(sides)
    root, picks = _Node(), random.Random(int(rng.integers(2**63)))
    lowest, highest = math.inf, -math.inf
    for _ in range(simulations):
        if simulator.chance:
            simulator.reseed(picks.getrandbits(32))
        node, path, now, in_tree = root, [], simulator.copy(state), True
        spread = (highest - lowest) / 2 if len(sides) == 1 and highest > lowest else 1
        while (seat := simulator.seat(now)) >= 0:
            legal = simulator.legal(now)
            untried = [a for a in legal if (seat, a) not in node.children] if in_tree else legal
            if untried:
                action = picks.choice(untried)
            else:
                scale = exploration * spread * math.sqrt(math.log(node.visits + 1))
                options = ((node.children[seat, a], a) for a in legal)
                action = max((o.score / o.visits + scale / o.visits**0.5, a) for o, a in options)[1]
            if in_tree:
                node, in_tree = node.children.setdefault((seat, action), _Node()), not untried
                path.append((node, side_of[seat]))
            now = simulator.play(now, action)
        scores = simulator.returns(now) @ weights
        scores = scores if len(sides) == 1 else np.sign(scores.round(9))
        lowest, highest = min(lowest, scores[0]), max(highest, scores[0])
        root.visits += 1
        for node, side in path:
            node.visits, node.score = node.visits + 1, node.score + scores[side]
    return max(root.children.items(), key=lambda item: (item[1].visits, item[1].score))[0][1]


def openspiel_uct(
    state: Any, rng: np.random.Generator, simulations: int, exploration: float
) -> int:
    """Return the move of OpenSpiel's own MCTS, with one random rollout for each simulation."""
    pyspiel = import_extra("pyspiel", "openspiel")
    game = state.get_game()
    rollout_seed, tree_seed = rng.integers(2**31, size=2).tolist()
    bot = pyspiel.MCTSBot(
        game,
        pyspiel.RandomRolloutEvaluator(1, rollout_seed),
        uct_c=exploration * (game.max_utility() - game.min_utility()) / 2,
        max_simulations=simulations + 1,  # Its first simulation visits the root alone.
        max_memory_mb=_MAX_TREE_MEGABYTES,
        solve=False,
        seed=tree_seed,
        verbose=False,
    )
    return bot.step(state)
