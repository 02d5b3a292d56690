"""The same convolutional training on the GPU and on the CPU: `python benchmarks/gpu.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from measuring import machine

import gymleague

NETWORK = f"{Path(__file__).parents[1]}/agents/residual_network.py:ResidualNetwork"
SETTINGS = {
    "learner.batch_size": 2048,
    "learner.learning_rate": 0.003,
    "training.games_at_once": 4096,
}


def run(device, moves):
    with TemporaryDirectory() as folder:
        options = {"seed": 0, "device": device, "network": NETWORK, "settings": SETTINGS}
        result = gymleague.train("connect_four_v3", folder, moves=moves, **options)
        players = [f"ours={folder}", "alphabeta:4"]
        standings = gymleague.tournament("connect_four_v3", players, 1000, seed=0, network=NETWORK)
    return result.moves_per_second, standings["ours"].score


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}; {machine()}")
    run("cuda", 50_000)  # Compiles kernels.
    results = {device: run(device, 2_000_000) for device in ("cuda", "cpu")}
    for device, (speed, score) in results.items():
        ratio = speed / results["cpu"][0]
        print(f"{device}: {speed:,.0f} moves/s, {ratio:.1f} times the CPU; {score:.3f} at depth 4")
