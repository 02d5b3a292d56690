"""Speed and memory at ten times the usual sizes, in Connect Four: `python benchmarks/growth.py`."""

from measuring import machine, trained

MOVES = 500_000
USUAL = {
    "learner.batch_size": 1024,
    "replay.replay_ratio": 0.0625,
    "replay.capacity": 100_000,
    "training.games_at_once": 2048,
    "training.epoch_moves": 50_000,
    "league.phase_moves": MOVES // 100,
}
CASES = {
    "Usual": (MOVES, {}),
    "Replay capacity": (MOVES, {"replay.capacity": 1_000_000}),
    "Games at once": (MOVES, {"training.games_at_once": 20_480}),
    "Run length": (10 * MOVES, {"league.phase_moves": MOVES // 10}),
    "Run length and league size": (10 * MOVES, {}),
}

if __name__ == "__main__":
    print(machine())
    print("| Ten times the | Snapshots | Moves/s | Of usual | Peak memory |\n|---|---|---|---|---|")
    usual = None
    for name, (moves, changes) in CASES.items():
        flags = [f"--set={key}={value}" for key, value in (USUAL | changes).items()]
        with trained("connect_four_v3", "--moves", moves, "--seed", 0, *flags) as run:
            speed, usual = run["moves_per_second"], usual or run["moves_per_second"]
            print(
                f"| {name} | {run['snapshots']:,} | {speed:,.0f} | {speed / usual:.2f} "
                f"| {run['peak_bytes'] / 1e9:.2f} GB |"
            )
