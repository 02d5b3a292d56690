"""gymleague beside its peers at Connect Four: `python benchmarks/peers.py [same-work] [race]`.

Each tool runs alone, in a process of its own, on the same cores. Clocks start once a tool is
imported and has made its first moves, and stop while a peer is being scored.
"""

import argparse
import json
import os
import shutil
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import strength
import torch
from measuring import machine, pinned, trained
from peer_learners import PEERS, SAME_WORK

import gymleague

BEST = {
    "OpenSpiel DQN": {"hidden": [256, 256], "batch": 256, "samples": 4},
    "Tianshou DQN": {"hidden": [256, 256], "batch": 512, "samples": 8, "rate": 2e-3},
    "MaskablePPO": {
        "hidden": [256, 256],
        "batch": 1024,
        "samples": 1,
        "rate": 2e-3,
        "entropy": 0.03,
        "period": 1_000_000,
    },
}
"""The best settings that `try` has found for each peer."""
OUR_SAME_WORK = {
    "learner.hidden": "[256,256]",
    "learner.batch_size": 256,
    "learner.samples_per_move": 4,
    "learner.precision": "fp32",
    "learner.optimizer": "adam",
    "learner.normalised": "false",
}
TOOLS = (*BEST, "gymleague")
MARKS = (2, 5, 10, 20, 60, 120, 180, 300, 450, 600)
OUR_MARKS = (2, 5, 10, 20, 120, 600)
GAMES = 2000


def run_peer(name, settings, marks, games):
    """(seconds, moves, score) at each of the marks, in seconds; with no games, no score."""
    torch.set_num_threads((settings := dict(settings)).pop("threads", 1))
    learner, curve, seconds = PEERS[name](0, **settings), [], 0.0
    first, _ = next(learner)
    for mark in marks:
        while seconds < mark:
            began = time.perf_counter()
            moves, policy = learner.send(seconds / marks[-1])
            seconds += time.perf_counter() - began
        player = gymleague.PolicyPlayer(strength.GAME, policy)
        curve.append(
            (seconds, moves - first, games and strength.score(player, "alphabeta:4", games))
        )
    return curve


def apart(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(run_peer, *arguments).result()


def same_work(seconds, rounds):
    speeds = defaultdict(float)
    flags = [f"--set={key}={value}" for key, value in OUR_SAME_WORK.items()]
    with pinned(1):
        for seed in range(rounds):  # By turns, since a shared machine's speed drifts.
            for name, extra in (("OpenSpiel DQN", []), ("Tianshou DQN", ["--no-compiled"])):
                ((used, moves, _),) = apart(name, SAME_WORK, [seconds], 0)
                speeds[name] += moves / used / rounds
                with trained(strength.GAME, "--time", seconds, "--seed", seed, *flags, *extra) as r:
                    speeds[" ".join(["gymleague", *extra])] += r["moves_per_second"] / rounds
    fastest = max(speed for name, speed in speeds.items() if name in PEERS)
    for name, speed in speeds.items():
        print(f"{name}: {speed:,.0f} moves/s, {speed / fastest:.1f} times the faster peer")


def our_curve(seconds, out):
    curve = []
    for mark in (mark for mark in OUR_MARKS if mark <= seconds):  # Schedules follow the budget.
        with trained(strength.GAME, "--time", mark, "--seed", 0) as run:
            player = shutil.copy(f"{run['run']}/player.safetensors", out / f"{mark}s.safetensors")
        curve.append((run["seconds"], run["moves"], strength.score(player, "alphabeta:4", GAMES)))
        print(f"gymleague, {mark} s, {run['moves']:,} moves: {strength.report(player)}", flush=True)
    return curve


def race(tools, seconds, dqn_seconds, out):
    """Runs these tools, and plots them with any others whose curves `out` holds."""
    files = {name: out / f"{name}.json" for name in TOOLS}
    for name in tools:
        if name in BEST:
            limit = dqn_seconds if "DQN" in name else seconds
            curve = apart(name, BEST[name], [mark for mark in MARKS if mark <= limit], GAMES)
            print(name, *(f"\n  {s:4.0f} s {m:>12,} moves  {score:.3f}" for s, m, score in curve))
        else:
            curve = our_curve(seconds, out)
        files[name].write_text(json.dumps(curve))
    curves = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    plot(curves, out / "race.png")


def plot(curves, file):
    from matplotlib.figure import Figure

    axes = (figure := Figure((7, 3.8), dpi=120, layout="constrained")).subplots()
    for name in reversed(curves):
        seconds, _, scores = zip(*curves[name], strict=True)
        axes.plot(seconds, scores, "o-", label=name, linewidth=3 if name == "gymleague" else 1.5)
    axes.set(xscale="log", ylim=(0, 1), xlabel="Training time", ylabel="Score against alphabeta:4")
    axes.set_xticks([2, 5, 20, 60, 120, 600], ["2 s", "5 s", "20 s", "1 min", "2 min", "10 min"])
    axes.set_xlim(right=1.2 * max(curve[-1][0] for curve in curves.values()))
    axes.set_title(f"Connect Four on {machine()}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=len(curves), frameon=False)
    figure.savefig(file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["same-work", "race"])
    parser.add_argument("--seconds", type=float, default=600, help="of the race")
    parser.add_argument("--dqn-seconds", type=float, default=600, help="of it, for the DQN peers")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS, help="to race")
    parser.add_argument("--out", type=Path, default=Path("runs/race"), help="players and plot")
    parser.add_argument("--try", nargs=2, dest="trial", metavar=("PEER", "JSON"), help="settings")
    options = parser.parse_args()
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    print(machine())
    if options.trial:
        peer, changes = options.trial
        print(apart(peer, BEST[peer] | json.loads(changes), [options.seconds], GAMES))
    else:
        if "same-work" in options.parts:
            same_work(20, rounds=2)
        if "race" in options.parts:
            options.out.mkdir(parents=True, exist_ok=True)
            race(options.tools, options.seconds, options.dqn_seconds, options.out)
