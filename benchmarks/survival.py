"""Nothing is lost to `kill -9` at a random moment: `python benchmarks/survival.py`.

Each killed run or tournament goes on, and must end with the very weights or games of an unbroken
one. Some runs save after every step, so that many kills land in the middle of a save. The victims
are forks of this process, which has imported and compiled everything.
"""

import argparse
import multiprocessing
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import torch

import gymleague
from gymleague.training.run_folder import RunFolder

FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Run:
    game: str
    workers: int
    save_seconds: float
    first_file = "run.json"

    def start(self, folder, workers):
        settings = {
            "learner.hidden": [16],
            "learner.batch_size": 64,
            "league.phase_moves": 400,
            "league.baseline": None,
            "training.games_at_once": 32,
            "training.epoch_moves": 100,
            "training.checkpoint_seconds": self.save_seconds,
        }
        gymleague.train(self.game, folder, moves=1600, seed=0, workers=workers, settings=settings)

    def go_on(self, folder):
        run = RunFolder(folder)
        if not run.is_run():
            return self.start(folder, 0)
        if run.player_file.exists():
            gymleague.load(folder)
        if not self.save_seconds and (logged := run.metrics()):
            assert run.checkpoint()["trainer"]["moves"] >= logged[-1]["moves"]
        return gymleague.resume(folder, workers=0)

    def outcome(self, folder):
        players = [folder / "player.safetensors", *(folder / "snapshots").iterdir()]
        epochs = [
            (line["epoch"], line["moves"], line["games"]) for line in RunFolder(folder).metrics()
        ]
        return {file.name: file.read_bytes() for file in players}, epochs


@dataclass(frozen=True)
class Tournament:
    game: str
    workers: int
    first_file = "tournament.json"

    def start(self, folder, workers, on_progress=None):
        players = ["random", "alphabeta:1", "alphabeta:2", "mcts:20"]
        gymleague.tournament(
            self.game, players, 128, seed=0, out=folder, workers=workers, on_progress=on_progress
        )

    def go_on(self, folder):
        kept, counts = self.outcome(folder).count(b"\n") - 1, []
        self.start(folder, 0, lambda played, _: counts.append(played))
        assert all(count >= kept for count in counts), "stored games were played again"

    def outcome(self, folder):
        file = folder / "results.csv"
        return file.read_bytes() if file.exists() else b""


CASES = [
    Run("connect_four_v3", 0, 0),
    Run("CartPole-v1", 1, 0),
    Tournament("tictactoe_v3", 0),
    Run("openspiel:kuhn_poker", 0, 0.05),
    Run("CartPole-v1", 2, 0.05),
    Tournament("tictactoe_v3", 1),
]


def launch(case, folder, wait_for_file):
    process = FORK.Process(target=case.start, args=(folder, case.workers))
    process.start()
    while wait_for_file and process.is_alive() and not (folder / case.first_file).exists():
        time.sleep(0.002)
    return process


def unbroken(case, root):
    """What a case ends with, and its seconds before and after its first file."""
    case.start(root / "here", 0)
    began = time.monotonic()
    process = launch(case, root / "forked", wait_for_file=True)
    opened = time.monotonic()
    process.join()
    expected = case.outcome(root / "here")
    assert process.exitcode == 0 and case.outcome(root / "forked") == expected
    return expected, (opened - began, time.monotonic() - opened)


def kill(case, folder, seconds, rng):
    """The processes that a victim had. None if it was done before its moment came."""
    early = rng.random() < 0.15
    process = launch(case, folder, wait_for_file=not early)
    process.join(rng.uniform(0, seconds[0] if early else seconds[1]))
    children = []
    if process.is_alive():
        victim = psutil.Process(process.pid)
        victim.suspend()  # So that it starts no process between the count and the kill.
        children = victim.children(recursive=True)
        victim.kill()
    process.join()
    assert process.exitcode in (0, -9)
    return children if process.exitcode else None


def survivors(children):
    """Those that still run after some seconds, which are then ended."""
    deadline = time.monotonic() + 10
    while (alive := list(filter(is_running, children))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for child in alive:
        child.kill()
    return len(alive)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def trial(case, expected, seconds, rng):
    """One kill, as counts."""
    while True:
        with TemporaryDirectory() as root:
            folder = Path(root, "out")
            if (children := kill(case, folder, seconds, rng)) is None:
                continue
            counts = Counter(kills=1, workers=len(children), left=survivors(children))
            counts["torn"] = any(folder.rglob(".*.gymleague-scratch"))
            try:
                case.go_on(folder)
                assert case.outcome(folder) == expected, "it ended otherwise than an unbroken one"
                assert all(file.name == ".lock" for file in folder.rglob(".*")), "scratch is left"
            except Exception as error:
                print(f"{case}: {error!r}")
                counts["lost"] = 1
            return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", "--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    rng, shared = np.random.default_rng(options.seed), set(Path("/dev/shm").iterdir())
    references, totals = {}, defaultdict(Counter)
    for index in range(options.kills):
        if (case := CASES[index % len(CASES)]) not in references:
            with TemporaryDirectory() as root:
                references[case] = unbroken(case, Path(root))
        totals[case].update(trial(case, *references[case], rng))
    totals["All"] = total = sum(totals.values(), Counter())
    print(f"{'':62}kills  in a save  lost  workers  left running")
    for case, n in totals.items():
        row = f"{n['kills']:5}{n['torn']:11}{n['lost']:6}{n['workers']:9}{n['left']:14}"
        print(f"{case!s:62}{row}")
    files = set(Path("/dev/shm").iterdir()) - shared
    print(f"Shared files left behind: {len(files)}")
    raise SystemExit(bool(total["lost"] or total["left"] or files))
