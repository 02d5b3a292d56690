"""Leduc poker: six cards in three ranks, one for each seat and one public, two betting rounds.

The state holds each seat's card, the public card (dealt at the start, shown in the second round),
each seat's stake, the seat to move, the round, and each round's moves.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.kit import OVER, Rules, roll

FOLD, CALL, RAISE = 0, 1, 2
PUBLIC, STAKES, MOVER, ROUND, COUNT, RAISES, MOVES = 2, 3, 5, 6, 7, 8, 9
ROUND_LENGTH = 4


def start(state: np.ndarray, dice: np.ndarray) -> None:
    while state[0] == state[1] or state[PUBLIC] == state[0] or state[PUBLIC] == state[1]:
        state[0], state[1], state[PUBLIC] = roll(dice, 6), roll(dice, 6), roll(dice, 6)
    state[STAKES] = state[STAKES + 1] = 1


def turn(state: np.ndarray) -> int:
    return state[MOVER]


def legal(state: np.ndarray, mask: np.ndarray) -> None:
    mask[FOLD] = state[RAISES] > 0
    mask[CALL] = True
    mask[RAISE] = state[RAISES] < 2


def play(state: np.ndarray, action: int, rewards: np.ndarray) -> None:
    seat = state[MOVER]
    state[MOVES + ROUND_LENGTH * state[ROUND] + state[COUNT]] = action
    state[COUNT] += 1
    state[MOVER] = 1 - seat
    if action == FOLD:
        settle(state, seat, -1, rewards)
        return
    state[STAKES + seat] = state[STAKES + 1 - seat]
    if action == RAISE:
        state[STAKES + seat] += 4 if state[ROUND] else 2
        state[RAISES] += 1
    elif state[COUNT] > 1 and state[ROUND]:
        settle(state, seat, np.sign(strength(state, seat) - strength(state, 1 - seat)), rewards)
    elif state[COUNT] > 1:
        state[ROUND] = 1
        state[MOVER] = state[COUNT] = state[RAISES] = 0


def strength(state: np.ndarray, seat: int) -> int:
    rank = state[seat] // 2
    return 3 if rank == state[PUBLIC] // 2 else rank


def settle(state: np.ndarray, seat: int, outcome: int, rewards: np.ndarray) -> None:
    won = outcome * state[STAKES + seat]
    rewards[seat], rewards[1 - seat] = won, -won
    state[MOVER] = OVER


def observe(state: np.ndarray, seat: int, tensor: np.ndarray) -> None:
    tensor[seat] = tensor[2 + state[seat]] = 1
    tensor[8 + state[PUBLIC]] = state[ROUND]
    for move in range(2 * ROUND_LENGTH):
        tensor[14 + 2 * move] = state[MOVES + move] == CALL
        tensor[15 + 2 * move] = state[MOVES + move] == RAISE


def text(state: np.ndarray) -> str:
    """Describe the game as the seat to move knows it, with both cards once it is over."""
    return observation_string(state, state[MOVER])


def observation_string(state: np.ndarray, viewer: int) -> str:
    shown = (viewer != 1, viewer != 0, state[ROUND])
    cards = ["JQK"[card // 2] if seen else "?" for card, seen in zip(state, shown, strict=False)]
    moves = " ".join(("call", "raise")[move - CALL] for move in state[MOVES:] if move != FOLD)
    return (
        f"player_0 holds {cards[0]} and stakes {state[STAKES]}\n"
        f"player_1 holds {cards[1]} and stakes {state[STAKES + 1]}\n"
        f"public card: {cards[PUBLIC]}\nmoves: {moves}"
    )


def rules() -> Rules:
    """Return OpenSpiel's Leduc poker. The observation is its information-state tensor."""
    return Rules(
        name="leduc_poker",
        state_size=MOVES + 2 * ROUND_LENGTH,
        actions=3,
        observation_space=Box(-np.inf, np.inf, (30,), np.float32),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        action_names=("fold", "call", "raise"),
        text=text,
        observation_string=observation_string,
    )
