"""False alarms in ten healthy runs on different games, and whether planted faults are caught.

python benchmarks/alarms.py [--scale 1] [--seed 0] [--keep DIR]

Exits with 1 if the healthy runs give more than one alarm in all, or a fault goes unnoticed.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium

import gymleague


@dataclass(frozen=True)
class Case:
    name: str
    game: Any
    moves: int
    options: dict[str, Any] = field(default_factory=dict)
    expected: tuple[str, ...] = ()
    """The series of which one must alarm; none for a healthy run."""


class RewardsStop(gymnasium.RewardWrapper):
    """CartPole that stops paying once this copy of it has made so many steps."""

    def __init__(self, steps: int) -> None:
        super().__init__(gymnasium.make("CartPole-v1"))
        self.steps_left = steps

    def reward(self, reward: Any) -> Any:
        self.steps_left -= 1
        return reward if self.steps_left > 0 else 0.0


def cases(scale: float) -> list[Case]:
    def diverging(game: str, moves: int, rate: float) -> Case:
        options = {"settings": {"learner.learning_rate": rate}}
        return Case(f"{game}, learning rate {rate:g}", game, moves, options, ("loss", "q_value"))

    healthy = {
        "connect_four_v3": 300_000,
        "tictactoe_v3": 100_000,
        "othello": 150_000,
        "openspiel:kuhn_poker": 100_000,
        "openspiel:leduc_poker": 150_000,
        "classic/rps-v2": 20_000,
        "CartPole-v1": 40_000,
        "FrozenLake-v1": 30_000,
        "Acrobot-v1": 30_000,
        "CliffWalking-v1": 20_000,
    }
    stopping = {
        "game_args": {"steps": round(1000 * scale)},
        "settings": {"training.games_at_once": 8},
    }
    return [
        *(Case(game, game, moves) for game, moves in healthy.items()),
        diverging("tictactoe_v3", 20_000, 1.0),
        diverging("tictactoe_v3", 20_000, 100.0),
        diverging("CartPole-v1", 10_000, 1.0),
        Case("CartPole-v1, rewards stop halfway", RewardsStop, 16_000, stopping, ("reward",)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every budget")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    arguments = parser.parse_args()
    false_alarms, caught = 0, []
    with tempfile.TemporaryDirectory() as scratch:
        for index, case in enumerate(cases(arguments.scale)):
            training = gymleague.Training(
                case.game,
                Path(arguments.keep or scratch, str(index)),
                moves=round(case.moves * arguments.scale),
                seed=arguments.seed,
                workers=0,
                **case.options,
            )
            alarms = [alarm for status in training for alarm in status.alarms]
            print(f"{case.name}: {len(alarms)} alarms in {training.result.status.epoch} epochs")
            for alarm in alarms:
                print(f"    epoch {alarm.epoch}: {alarm.message}")
            if case.expected:
                caught.append(any(alarm.series in case.expected for alarm in alarms))
            else:
                false_alarms += len(alarms)
    print(
        f"\nAlarms in healthy runs: {false_alarms}. Faults caught: {sum(caught)} of {len(caught)}."
    )
    sys.exit(false_alarms > 1 or not all(caught))


if __name__ == "__main__":
    main()
