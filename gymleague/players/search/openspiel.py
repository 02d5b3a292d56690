"""Alpha-beta and UCT over OpenSpiel's states."""

from typing import Any

import numpy as np

from gymleague.errors import import_extra
from gymleague.search.compiled import TOO_DEEP

_MAX_TREE_MEGABYTES = 1_000


def obstacle(game: Any, *, dice_allowed: bool) -> str | None:
    """Return the reason why a `pyspiel.Game` cannot be searched, or None if it can."""
    kinds = import_extra("pyspiel", "openspiel").GameType
    kind = game.get_type()
    if kind.dynamics != kinds.Dynamics.SEQUENTIAL:
        return "its seats move at the same time"
    if kind.information != kinds.Information.PERFECT_INFORMATION:
        return "it hides information, at which a search would peek"
    if kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC:
        return "its states hold their future chance, at which a search would peek"
    if kind.reward_model != kinds.RewardModel.TERMINAL:
        return "it gives rewards before its end"
    if kind.chance_mode != kinds.ChanceMode.DETERMINISTIC and not dice_allowed:
        return "chance takes part in its moves (mcts:N allows that)"
    return None


def alpha_beta(state: Any, rng: np.random.Generator, depth: int, max_moves: int) -> int:
    """Return a uniformly random best move by alpha-beta, or `TOO_DEEP` after `max_moves`."""
    seat, moves = state.current_player(), 0

    def value(node: Any, plies: int, alpha: int, beta: int) -> int:
        nonlocal moves
        moves += 1
        if node.is_terminal():
            returns = node.returns()
            return (plies + 1) * int(np.sign(sum(returns[seat] - other for other in returns)))
        if not plies or moves > max_moves:
            return 0
        ours = node.current_player() == seat
        for action in node.legal_actions():
            found = value(node.child(action), plies - 1, alpha, beta)
            alpha, beta = (max(alpha, found), beta) if ours else (alpha, min(beta, found))
            if alpha >= beta:
                break
        return alpha if ours else beta

    best, highest = TOO_DEEP, -depth - 1
    for action in rng.permutation(state.legal_actions()).tolist():
        if (found := value(state.child(action), depth - 1, highest, depth)) > highest:
            best, highest = action, found
        if highest == depth:
            break
    return TOO_DEEP if moves > max_moves else best


def uct(state: Any, rng: np.random.Generator, simulations: int, exploration: float) -> int:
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
