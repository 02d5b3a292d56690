"""Kuhn poker. The actions are pass (check or fold) and bet (or call).

The state holds each seat's card, the seat to move, the number of moves, and the moves.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.kit import OVER, Rules, roll

PASS, BET = 0, 1
MOVER, COUNT, MOVES = 2, 3, 4


def start(state: np.ndarray, dice: np.ndarray) -> None:
    state[0] = roll(dice, 3)
    state[1] = (state[0] + 1 + roll(dice, 2)) % 3


def turn(state: np.ndarray) -> int:
    return state[MOVER]


def legal(state: np.ndarray, mask: np.ndarray) -> None:
    mask[PASS] = mask[BET] = True


def play(state: np.ndarray, action: int, rewards: np.ndarray) -> None:
    seat, count = state[MOVER], state[COUNT]
    facing_bet = count > 0 and state[MOVES + count - 1] == BET
    state[MOVES + count] = action
    state[COUNT] += 1
    state[MOVER] = 1 - seat
    if facing_bet or (count == 1 and action == PASS):
        folded = facing_bet and action == PASS
        winner = 1 - seat if folded else int(state[1] > state[0])
        stake = 2 if action == BET else 1
        rewards[winner], rewards[1 - winner] = stake, -stake
        state[MOVER] = OVER


def observe(state: np.ndarray, seat: int, tensor: np.ndarray) -> None:
    tensor[seat] = tensor[2 + state[seat]] = 1
    for move in range(state[COUNT]):
        tensor[5 + 2 * move + state[MOVES + move]] = 1


def text(state: np.ndarray) -> str:
    """Describe the game as the seat to move knows it, with both cards once it is over."""
    return observation_string(state, state[MOVER])


def observation_string(state: np.ndarray, viewer: int) -> str:
    cards = ["JQK"[state[seat]] if viewer in (seat, OVER) else "?" for seat in (0, 1)]
    moves = " ".join(("pass", "bet")[move] for move in state[MOVES : MOVES + state[COUNT]])
    return f"player_0 holds {cards[0]}, player_1 holds {cards[1]}\nmoves: {moves}"


def rules() -> Rules:
    """Return OpenSpiel's Kuhn poker. The observation is its information-state tensor."""
    return Rules(
        name="kuhn_poker",
        state_size=MOVES + 3,
        actions=2,
        observation_space=Box(-np.inf, np.inf, (11,), np.float32),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        action_names=("pass", "bet"),
        text=text,
        observation_string=observation_string,
    )
