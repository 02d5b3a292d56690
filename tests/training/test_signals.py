"""A signal saves the run wherever it lands, and a second one does not wait."""

import signal

import pytest

import gymleague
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
        if number == sent and (taking or giving):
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
        training.finish(lambda _: send(sent))
    assert saved_moves(training) == training.result.moves == 64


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
