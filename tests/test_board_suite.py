import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.board_games.tables import wilson_interval

ROOT = Path(__file__).parents[1]


def test_the_interval_is_newcombes_published_example():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="the suite pins its processes to cores")
def test_the_command_trains_both_checkouts_and_prints_their_score(tmp_path):
    flags = "--rows release --games ramparts --seeds 1 --time 1 --quick-games 4 --cores 1"
    command = [sys.executable, "-m", "benchmarks.board_games", *flags.split()]
    command += ["--release", ROOT, "--out", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("*/ramparts/*/player.safetensors"))) == 2
    (result,) = tmp_path.glob("*/ramparts/*.json")
    result = json.loads(result.read_text())
    assert result["games"] == 4 and f"| ramparts | {result['score']:.3f} (" in done.stdout
