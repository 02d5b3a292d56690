from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
import torch

import gymleague
from gymleague.training import device_trial
from gymleague.training.setup import assembly, preparation


@pytest.fixture
def mock_gpu(monkeypatch):
    """A GPU that is really the CPU. The list holds each setup's device, by its `threads`."""
    asked, assemble = [], preparation.assemble

    def marked(folder, request, *rest):
        asked.append(request.device)
        return replace(
            setup := assemble(folder, request, *rest),
            machine=replace(setup.machine, threads=len(asked)),
        )

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for module in (assembly, preparation):
        monkeypatch.setattr(module, "find_device", lambda _: torch.device("cpu"))
    monkeypatch.setattr(preparation, "assemble", marked)
    return asked


def opened(out, **options):
    training = gymleague.Training("tictactoe_v3", out, **options)
    with ExitStack() as stack:
        stack.enter_context(training._resources)
    return training


@pytest.mark.parametrize(("speed", "chosen"), [(50, "auto"), (110, "auto"), (200, "cuda")])
def test_the_gpu_is_taken_only_where_it_is_clearly_faster(
    tmp_path, monkeypatch, mock_gpu, speed, chosen
):
    speeds = {1: 100, 2: speed}
    monkeypatch.setattr(
        device_trial, "moves_per_second", lambda setup: speeds[setup.machine.threads]
    )
    training = opened(tmp_path, time="2m")
    assert mock_gpu[training._loop.setup.machine.threads - 1] == chosen
    assert f"{speed / 100:g} times" in training.device_note


@pytest.mark.parametrize(
    "options", [{"moves": 10**9}, {"moves": 99, "time": "1h"}, {"time": 5}, {"device": "cpu"}]
)
def test_a_run_that_a_seed_fixes_or_that_is_short_gets_no_trial(tmp_path, mock_gpu, options):
    assert not opened(tmp_path, **options).device_note and "cuda" not in mock_gpu


def test_a_trial_trains_a_copy_and_leaves_the_run_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(device_trial, "TRIAL_SECONDS", 10)
    monkeypatch.setattr(device_trial, "time", SimpleNamespace(perf_counter=count().__next__))
    tried = gymleague.Training("tictactoe_v3", tmp_path / "tried", moves=2000, seed=0)
    setup = tried._loop.setup
    # The clock ticks once a step, so ten seconds hold nine steps, each a move in every game.
    games = setup.record.config.training.games_at_once
    assert device_trial.moves_per_second(setup) == pytest.approx(0.9 * games)
    tried.finish()
    gymleague.train("tictactoe_v3", tmp_path / "plain", moves=2000, seed=0)
    assert len({file.read_bytes() for file in tmp_path.glob("*/player.safetensors")}) == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot run CUDA")
def test_a_card_that_torch_cannot_use_gives_way_to_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    training = opened(tmp_path / "auto", time="2m")
    assert training.device == "cpu" and "torch cannot use this GPU" in training.device_note
    with pytest.raises(gymleague.InputError, match=r"cannot use this GPU .*; use --device cpu"):
        opened(tmp_path / "cuda", device="cuda")


def test_running_out_of_gpu_memory_is_one_line(tmp_path):
    def metric(player):
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate")

    with pytest.raises(gymleague.InputError, match="out of memory; use --device cpu"):
        gymleague.train("tictactoe_v3", tmp_path, moves=500, metric=metric)
