"""Does `train --imitate` reach its teacher's strength in half the CPU time of a plain run?

    python benchmarks/imitation.py [--cases ramparts] [--seeds 0 1 2] [--algorithm ppo]

Each budget is a whole run in this process, since a run's schedules depend on its budget. Its cost
is the CPU time from its first move to its end, with the teacher's thinking. Its player then meets
the teacher. Budgets double until the mean score over the seeds reaches 0.5, and the
cost of that score is interpolated between the last two, on a logarithmic scale.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from measuring import machine

import gymleague
from gymleague.arena.schedule import Schedule, play_out
from gymleague.parallel.global_random import seeded_globals

ROOT = Path(__file__).parents[1]
CASES = {
    "ramparts": (f"{ROOT}/envs/ramparts.py:env", f"{ROOT}/agents/ramparts_two_plies.py"),
    "connect-four": ("connect_four_v3", "alphabeta:4"),
}


def score_against(name, player, teacher, games):
    """Return a player's score over games with two random steps, each played from both seats."""
    game = gymleague.find_game(name)
    players = [gymleague.load(one, game, seed=0) for one in (player, teacher)]
    seating = np.tile([[0, 1], [1, 0]], (games // 2, 1))
    with game.open(games) as batch, seeded_globals(0):
        schedule = Schedule(seating, np.arange(games) // 2, opening=2)
        returns = play_out(batch, players.__getitem__, schedule).returns
    return (1 + np.sign(returns[seating == 0] - returns[seating == 1]).mean()) / 2


def trial(case, seconds, seed, imitates, options):
    """Return a run's CPU seconds, its score against the teacher, and its copy's agreement."""
    game, teacher = CASES[case]
    given = {"time": seconds, "seed": seed, "algorithm": options.algorithm, "workers": 0}
    with TemporaryDirectory() as folder:
        training = gymleague.Training(
            game,
            folder,
            imitate=teacher if imitates else None,
            settings={"training.threads": 1},
            **given,
        )
        began = time.process_time()
        result = training.finish()
        cost = time.process_time() - began
        score = score_against(game, folder, teacher, options.games)
    return cost, score, result.imitation.agreement or np.nan if imitates else np.nan


def cost_of_parity(case, imitates, options):
    """Print a row for each budget, and return the CPU seconds at a score of 0.5, as text."""
    seconds, before = options.shortest, None
    trial(case, 0.5, 0, imitates, argparse.Namespace(**vars(options) | {"games": 2}))  # Compiles.
    while seconds <= options.longest:
        trials = [trial(case, seconds, seed, imitates, options) for seed in options.seeds]
        cost, score, agreement = np.mean(trials, axis=0)
        cells = case, imitates, f"{seconds:g}", f"{cost:.1f}", f"{score:.2f}", f"{agreement:.2f}"
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if score >= 0.5 and not before:
            return f"at most {cost:.1f}"
        if score >= 0.5:
            return f"{np.exp(np.interp(0.5, [before[1], score], np.log([before[0], cost]))):.1f}"
        seconds, before = 2 * seconds, (cost, score)
    return f"over {cost:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--algorithm", default="dqn")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--shortest", type=float, default=1, help="The first budget, in seconds.")
    parser.add_argument("--longest", type=float, default=128)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(machine())
    print("| Case | Imitates | Budget (s) | CPU (s) | Score | Agreement |\n" + "|---" * 6 + "|")
    costs = {
        case: [cost_of_parity(case, imitates, options) for imitates in (False, True)]
        for case in options.cases
    }
    for case, (plain, imitating) in costs.items():
        print(f"{case}: {plain} CPU seconds by self-play alone, and {imitating} with imitation")


if __name__ == "__main__":
    main()
