"""A signal saves the run wherever it lands, and a second one does not wait."""

import signal
import subprocess
import sys

import pytest

import gymleague
from gymleague.training.exam import Exam
from gymleague.training.run_folder import RunFolder
from gymleague.training.trainer import Trainer

ENDINGS = {signal.SIGINT: KeyboardInterrupt, signal.SIGTERM: SystemExit}


@pytest.fixture(autouse=True)
def usual_handlers():
    """Those of a plain script. A background job ignores Ctrl-C, and the CLI sets its own."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    before = {number: signal.signal(number, handler) for number, handler in usual.items()}
    yield usual
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def training(tmp_path):
    settings = {"training.epoch_moves": 64, "training.checkpoint_seconds": 600}
    return gymleague.Training("CartPole-v1", tmp_path, moves=128, workers=0, settings=settings)


def saved_moves(training):
    return RunFolder(training.run).published().moment.moves


def send(number):
    assert signal.getsignal(number) != signal.SIG_DFL, "it would kill the program unsaved"
    signal.raise_signal(number)


# Each of two epochs and the last save take a signal's handler and give it back: six swaps.
@pytest.mark.parametrize("swap", range(2, 7))
@pytest.mark.parametrize("sent", ENDINGS)
def test_a_signal_just_outside_an_epoch_saves_the_run(
    training, usual_handlers, monkeypatch, sent, swap
):
    set_handler, swaps = signal.signal, []

    def swap_and_signal(number, handler):
        taking = getattr(handler, "__name__", "") == "_note"
        giving = getattr(signal.getsignal(number), "__name__", "") == "_note"
        due = False
        names = {getattr(one, "__name__", "") for one in (handler, signal.getsignal(number))}
        # On Windows a step's time limit borrows SIGINT too.
        if number == sent and (taking or giving) and "on_sigint" not in names:
            swaps.append(handler)
            due = len(swaps) == swap
        if due and taking:
            send(sent)
        before = set_handler(number, handler)
        if due and giving:
            send(sent)
        return before

    with monkeypatch.context() as patch, pytest.raises(ENDINGS[sent]):
        patch.setattr(signal, "signal", swap_and_signal)
        training.finish()
    assert saved_moves(training) == training.result.moves >= 64
    if sent == signal.SIGINT:  # A notebook goes on after it.
        assert {number: signal.getsignal(number) for number in ENDINGS} == usual_handlers


@pytest.mark.parametrize("sent", ENDINGS)
def test_a_signal_in_the_callers_code_saves_the_run(training, sent):
    with pytest.raises(ENDINGS[sent]):
        for _ in training:
            send(sent)
    assert saved_moves(training) == training.result.moves == 64


def test_sigterm_saves_a_run_whose_iterator_the_program_still_holds(tmp_path):
    program = (
        "import gymleague, signal, sys\n"
        "run = iter(gymleague.Training('CartPole-v1', sys.argv[1], moves=9000, workers=0))\n"
        "print(next(run).moves)\n"
        "signal.raise_signal(signal.SIGTERM)"
    )
    ended = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGTERM, b"")
    assert RunFolder(tmp_path).published().moment.moves == int(ended.stdout) > 0


def test_an_interrupted_exam_is_held_again(tmp_path, monkeypatch):
    def start(name):
        return gymleague.Training("CartPole-v1", tmp_path / name, moves=600, seed=0, workers=0)

    whole, measure = start("whole").finish(), Exam.measure
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Exam, "measure", lambda *all: send(signal.SIGINT) or measure(*all))
        start("cut").finish()
    assert RunFolder(tmp_path / "cut").published().evaluation is None
    assert gymleague.resume(tmp_path / "cut", workers=0).evaluation == whole.evaluation


@pytest.mark.parametrize(("signals", "saves"), [(1, True), (2, False)])
def test_only_a_second_signal_cuts_a_step_short(training, monkeypatch, signals, saves):
    step = Trainer.step

    def step_and_signal(trainer, progress):
        step(trainer, progress)
        for _ in range(signals):
            send(signal.SIGINT)

    monkeypatch.setattr(Trainer, "step", step_and_signal)
    with pytest.raises(KeyboardInterrupt):
        training.finish()
    assert training.result.moves > 0
    assert saved_moves(training) == (training.result.moves if saves else 0)
