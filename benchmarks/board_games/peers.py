"""Opponents from elsewhere, as players of OpenSpiel's games."""

import subprocess
from abc import abstractmethod
from contextlib import contextmanager

import numpy as np
import pyspiel

from gymleague import Player


class Peer(Player):
    """A player that picks its move from an OpenSpiel state."""

    def choose(self, turn):
        return np.array([self.move(state, turn.rng) for state in turn.positions()])

    @abstractmethod
    def move(self, state, rng):
        """Return the action to take."""


class TimedMCTS(Peer):
    """OpenSpiel's C++ MCTS with its usual settings, solver included, on its own clock."""

    def __init__(self, spec, seconds):
        super().__init__(spec)
        self._seconds = seconds

    def move(self, state, rng):
        seed = int(rng.integers(2**31))
        game, rollouts = state.get_game(), pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(
            game, rollouts, 2.0, 10**8, 1000, True, seed, False, max_wall_clock_time=self._seconds
        )
        root = bot.mcts_search(state)
        while not root.children:  # Its clock ran out at the root, where `step` would crash.
            root = bot.mcts_search(state)
        return root.best_child().action


class AlphaZero(Peer):
    """OpenSpiel's AlphaZero, in a process that runs `alphazero.py play`."""

    def __init__(self, spec, ask):
        super().__init__(spec)
        self._ask = ask
        ask("")  # So that its start-up does not count as a move's time.

    def move(self, state, rng):
        return int(self._ask(" ".join(map(str, state.history()))))


class GnuGo(Peer):
    """GNU Go, over the Go Text Protocol."""

    FLAGS = (
        "--mode=gtp",
        "--level=10",
        "--seed=1",
        "--never-resign",
        # OpenSpiel scores by area, counts every stone as alive, and draws a repeated position.
        "--chinese-rules",
        "--capture-all-dead",
        "--positional-superko",
    )

    def __init__(self, spec, ask):
        super().__init__(spec)
        self._ask = ask

    def move(self, state, rng):
        rules = state.get_game().get_parameters()
        for command in f"boardsize {rules['board_size']}", "clear_board", f"komi {rules['komi']}":
            self._tell(command)
        for past in state.full_history():
            self._tell(f"play {state.action_to_string(past.player, past.action)}")
        colour = "BW"[state.current_player()]
        legal = {state.action_to_string(action).upper(): action for action in state.legal_actions()}
        return legal[f"{colour} {self._tell(f'genmove {colour}').upper()}"]

    def _tell(self, command):
        answer = self._ask(command)
        if not answer.startswith("="):
            raise RuntimeError(f"GNU Go answered {command!r} with {answer!r}")
        return answer[1:].strip()


@contextmanager
def conversation(*command):
    """Start a program, and yield a function that sends it a line and returns its next one."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*map(str, command)], **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            for answer in process.stdout:
                if answer.strip():
                    return answer.strip()
            raise RuntimeError(f"{command[0]} has ended")

        yield ask
