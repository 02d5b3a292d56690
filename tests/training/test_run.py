"""A run as a whole: its statuses, its league, its folder, and going on after a stop."""

import gc
import math
import shutil
import weakref

import numpy as np
import pytest
import safetensors.numpy
import torch
from gymnasium.spaces import Box

import gymleague
from gymleague import InputError, Training
from gymleague.algorithms.dqn import replay
from gymleague.algorithms.dqn.device_column import DeviceColumn
from gymleague.players.lookup import snapshot_names
from gymleague.players.saved import load_policies
from gymleague.training import snapshots
from gymleague.training.run_folder import RunFolder
from tests.support.runs import stop_after, weights
from tests.support.tiny_games import Quiz, Recall, Together

SMALL = {"learner.hidden": [16], "learner.batch_size": 128, "training.games_at_once": 64}


def start(folder, game="tictactoe_v3", moves=6000, seed=0, settings=None, **options):
    settings = {
        **SMALL,
        "league.phase_moves": 1000,
        "training.epoch_moves": 500,
        **(settings or {}),
    }
    return Training(game, folder, moves=moves, seed=seed, settings=settings, **options)


def test_statuses_come_every_display_step_and_on_the_last_epoch(tmp_path):
    settings = {"training.display_step": 5, "training.display_digits": 2}
    statuses = list(start(tmp_path, settings=settings))
    lines = RunFolder(tmp_path).metrics()
    assert [status.epoch for status in statuses] == [5, 10, 12]
    assert [line["epoch"] for line in lines] == list(range(1, 13))
    last = statuses[-1]
    assert (last.loss, last.valid_loss) == tuple(
        round(lines[-1][k], 2) for k in ("loss", "valid_loss")
    )
    assert (last.metric_name, last.progress) == ("score vs alphabeta:4", 1)
    assert 6000 <= last.moves < 6064


def test_a_start_that_could_not_save_can_be_tried_again(tmp_path, monkeypatch):
    def full_disk(*_):
        raise InputError("no space left")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="no space"):
        patch.setattr(RunFolder, "write_checkpoint", full_disk)
        start(tmp_path, moves=300).finish()
    assert start(tmp_path, moves=300).finish().moves >= 300
    (tmp_path / "own").mkdir()
    (tmp_path / "own/run.json").write_text("{}")
    for taken in (tmp_path, tmp_path / "own"):
        with pytest.raises(InputError, match="already holds"):
            start(taken)


def test_the_metric_can_be_replaced_or_left_out(tmp_path):
    def seats(player):
        return len(player.spec.agents)

    own = start(tmp_path / "own", moves=300, metric=seats).finish().status
    none = start(tmp_path / "none", moves=300, settings={"league.baseline": None}).finish().status
    assert (own.metric_name, own.metric, none.metric_name) == ("seats", 2, None)
    assert math.isnan(none.metric)
    assert RunFolder(tmp_path / "none").metrics()[-1]["metric"] is None


def test_held_out_games_are_never_trained_on(tmp_path):
    class Numbered(Quiz):
        def reset(self, seed=None, options=None):
            self.show = lambda _: np.float32([seed % 2**24])
            return super().reset(seed=seed)

    start(tmp_path, lambda: Numbered(Box(0, 2**24, (1,))), moves=1500).finish()
    trained, held_out = (
        set(saved["learner"][buffer]["stores"]["0"]["rows"]["columns"]["state"].ravel())
        for saved in RunFolder(tmp_path).checkpoint()["trainer"]["learners"]
        for buffer in ("replay", "held_out")
    )
    assert len(held_out) > 10
    assert not trained & held_out


@pytest.mark.parametrize(
    ("settings", "per_move"),
    [
        ({"learner.samples_per_move": 4}, 4),
        ({"learner.samples_per_move": 0.5}, 0.5),
        ({"replay.replay_ratio": 0.5}, 2),
    ],
)
def test_the_pace_of_learning(tmp_path, settings, per_move):
    result = start(
        tmp_path, league="self-play", moves=12_000, settings={**settings, "training.opening": 0}
    ).finish()
    (saved,) = RunFolder(tmp_path).checkpoint()["trainer"]["learners"]
    assert saved["learner"]["groups"][0]["updates"] * 128 / result.moves == pytest.approx(
        per_move, rel=0.06
    )


def test_a_seed_and_moves_fix_the_weights_whatever_the_workers(tmp_path):
    for name, seed, workers in [("a", 0, 0), ("b", 0, 2), ("c", 1, 0)]:
        start(tmp_path / name, "CartPole-v1", 2000, seed, workers=workers).finish()
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "c"))


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("tictactoe_v3", {"league": "pfsp"}),
        ("tictactoe_v3", {"league": "alphastar", "settings": {"learner.samples_per_move": 2}}),
        ("openspiel:kuhn_poker", {"league": "psro"}),
        ("CartPole-v1", {"settings": {"learner.frames": 3, "replay.capacity": 999}}),
    ],
)
def test_a_stopped_and_resumed_run_ends_as_an_unbroken_one(tmp_path, game, options):
    whole = start(tmp_path / "whole", game, **options).finish()
    stop_after(start(tmp_path / "first", game, **options), epochs=2)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    stop_after(part := Training.resume(moved), epochs=7)
    resumed = gymleague.resume(moved, moves=6000 - part.result.moves, workers=game == "CartPole-v1")
    assert np.array_equal(weights(moved), weights(whole.run))
    assert (resumed.moves, resumed.games, resumed.delivered) == (
        whole.moves,
        whole.games,
        whole.delivered,
    )
    assert resumed.evaluation == whole.evaluation and whole.evaluation.games
    losses = [[line["loss"] for line in RunFolder(run).metrics()] for run in (moved, whole.run)]
    assert losses[0] == losses[1]


def test_a_stop_does_not_change_how_an_extended_run_ends(tmp_path):
    settings = {"league.evaluation": 1}
    epochs = start(tmp_path / "whole", settings=settings).finish().status.epoch
    shutil.copytree(tmp_path / "whole", tmp_path / "stopped")
    gymleague.resume(tmp_path / "whole", moves=2500)
    stop_after(Training.resume(tmp_path / "stopped", moves=2500), epochs + 1)
    gymleague.resume(tmp_path / "stopped")
    whole, stopped = (RunFolder(tmp_path / name).checkpoint() for name in ("whole", "stopped"))
    assert stopped["trainer"]["evaluator"]["credit"] == whole["trainer"]["evaluator"]["credit"]


def test_snapshots_stay_as_they_were_and_more_budget_goes_on(tmp_path):
    first = start(tmp_path).finish()
    before = {file: file.read_bytes() for file in (tmp_path / "snapshots").iterdir()}
    again = gymleague.resume(tmp_path)
    assert (again.moves, again.evaluation) == (first.moves, first.evaluation)
    more = gymleague.resume(tmp_path, moves=3000)
    assert more.moves >= first.moves + 3000
    assert len(snapshot_names(tmp_path)) == more.snapshots > first.snapshots == len(before)
    assert before == {file: file.read_bytes() for file in before}
    assert len(set(before.values())) == len(before)
    assert {file.stat().st_mode for file in before} == {(tmp_path / "run.json").stat().st_mode}
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2


def test_a_much_longer_budget_lengthens_phases_and_epochs(tmp_path):
    first = start(tmp_path, moves=2000).finish()
    stop_after(longer := Training.resume(tmp_path, moves=1_000_000), first.status.epoch + 2)
    assert longer.result.moves > 10_000
    assert longer.result.snapshots - first.snapshots <= 2


def test_games_keep_their_opponents_and_the_learner_takes_each_seat_in_turn(tmp_path):
    every_step = {"training.epoch_moves": 1, "training.checkpoint_seconds": 0}
    settings, seatings = {"league.phase_moves": 200, "replay.capacity": 999, **every_step}, {}
    for _ in start(tmp_path, "connect_four_v3", league="uniform", settings=settings):
        games = RunFolder(tmp_path).checkpoint()["trainer"]["sampler"]["loop"]
        for seed, seating in zip(games["seeds"].tolist(), games["seating"].tolist(), strict=True):
            assert seatings.setdefault(seed, seating) == seating
    against = np.array([seating for seating in seatings.values() if any(seating)])
    assert len(np.unique(against)) > 5
    assert abs(np.diff((against == 0).sum(axis=0))) <= 1


def test_roles_and_guests_from_a_file(tmp_path, root, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start("old", moves=2000).finish()
    (tmp_path / "league.toml").write_text(
        """
        [league]
        players = ["search=alphabeta:2", "old@*"]
        [[league.roles]]
        name = "pupil"
        learners = 2
        opponents = [{pool = "guests", weighting = "uniform"}]
        """
    )
    start("new", moves=3000, config="league.toml").finish()
    monkeypatch.chdir(root)
    gymleague.resume(tmp_path / "new", moves=500)
    met = {name for line in RunFolder(tmp_path / "new").metrics() for name in line["opponents"]}
    assert met == {"search", "old@main-0001", "old@main-0002"}
    assert {name[:6] for name in snapshot_names(tmp_path / "new")} == {"pupil1", "pupil2"}


def test_one_writer_at_a_time_and_readers_beside_it(tmp_path):
    statuses = iter(start(tmp_path))
    next(statuses)
    with pytest.raises(InputError, match="another process"):
        gymleague.resume(tmp_path)
    assert gymleague.tournament("tictactoe_v3", [str(tmp_path), "random"], games=4).games == 4
    statuses.close()
    assert gymleague.resume(tmp_path, moves=100).moves > 500


def test_a_damaged_checkpoint_is_named_and_the_one_before_opens(tmp_path):
    stop_after(start(tmp_path), epochs=3)
    stop_after(Training.resume(tmp_path), epochs=6)
    newer = max((tmp_path / "checkpoints").iterdir())
    newer.write_bytes(newer.read_bytes()[:-100])
    with pytest.warns(UserWarning, match=f"{newer.name} is damaged"):
        assert Training.resume(tmp_path).finish().moves >= 6000
    assert [line["epoch"] for line in RunFolder(tmp_path).metrics()] == list(range(1, 13))
    for file in (tmp_path / "checkpoints").iterdir():
        file.write_bytes(b"")
    with pytest.raises(InputError, match=r"\d.safetensors is damaged"):
        gymleague.resume(tmp_path)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    def fill_up(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    first = start(tmp_path, moves=1000).finish()
    with monkeypatch.context() as patched:
        patched.setattr(safetensors.numpy, "save_file", fill_up)
        with pytest.raises(InputError, match=r"checkpoints.*safetensors: No space left"):
            gymleague.resume(tmp_path, moves=1000)
    assert not list(tmp_path.rglob("*scratch"))
    assert gymleague.resume(tmp_path).moves == first.moves


def test_a_loss_that_is_not_a_number_stops_the_run_and_keeps_good_weights(tmp_path):
    settings = {"learner.optimizer": "sgd", "learner.learning_rate": 1e12}
    result = start(tmp_path, moves=100_000, settings=settings).finish()
    assert "diverged" in result.stopped
    assert result.moves < 5000
    assert np.isfinite(weights(tmp_path)).all()


def test_a_game_that_raises_is_saved_first(tmp_path):
    class Brittle(Quiz):
        steps = 0

        def step(self, action):
            Brittle.steps += 1
            return super().step(action) if Brittle.steps < 2500 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        start(tmp_path, Brittle).finish()
    assert RunFolder(tmp_path).checkpoint()["trainer"]["moves"] > 1500
    with pytest.raises(InputError, match="game="):
        gymleague.resume(tmp_path)
    assert gymleague.resume(tmp_path, game=Quiz).moves >= 6000


def test_a_game_that_ignores_its_seed_still_resumes(tmp_path):
    class Fickle(Recall):
        calls = 0

        def step(self, action):
            Fickle.calls += 1
            return 3, 1.0, Fickle.calls % 7 == 0, False, {}

    stop_after(start(tmp_path, Fickle, moves=2000), epochs=2)
    assert gymleague.resume(tmp_path, game=Fickle).moves >= 2000


def test_a_player_for_other_spaces_is_refused_with_both(tmp_path):
    start(tmp_path, lambda: Together(lambda a, b: (a, b)), moves=100).finish()
    with pytest.raises(InputError, match=r"Discrete\(2\).*Discrete\(7\)"):
        gymleague.load(tmp_path, "connect_four_v3")


def test_tensorboard_gets_the_metrics(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    start(tmp_path, moves=2000, settings={"training.tensorboard": True}).finish()
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")
    lines = [line for line in RunFolder(tmp_path).metrics() if line["loss"] is not None]
    assert [(e.step, e.value) for e in logged] == [
        (x["moves"], pytest.approx(x["loss"])) for x in lines
    ]


def test_a_thousand_snapshots_stay_on_disk_and_few_in_memory(tmp_path, monkeypatch):
    def load_and_watch(*arguments):
        policies = load_policies(*arguments)
        loaded.append(weakref.ref(next(policies[0].parameters())))
        return policies

    loaded = []
    monkeypatch.setattr(snapshots, "load_policies", load_and_watch)
    monkeypatch.setattr(snapshots, "CACHE_BYTES", 0)  # Each cache then keeps 8.
    settings = {
        "league.phase_moves": 1,
        "league.evaluation": 0,
        "training.games_at_once": 16,
        "learner.hidden": [4],
    }
    training = start(tmp_path, moves=16_000, league="uniform", settings=settings)
    assert training.finish().snapshots == len(snapshot_names(tmp_path)) == 1000
    gc.collect()
    # The store, training and evaluation have a cache each, and each game has one opponent.
    assert 0 < sum(ref() is not None for ref in loaded) <= 3 * 8 + 16 < len(loaded)


def test_replay_in_tensors_as_on_a_gpu_gives_the_same_run(tmp_path, monkeypatch):
    def in_tensors(name, shape, dtype):
        if name in replay.DEVICE_COLUMNS:
            on_device.add(name)
            return DeviceColumn(shape, dtype, torch.device("cpu"))
        return np.zeros(shape, dtype)

    on_device = set()
    options = {"game": "connect_four_v3", "settings": {"learner.frames": 2, "replay.capacity": 999}}
    start(tmp_path / "arrays", device="cpu", **options).finish()
    monkeypatch.setattr(replay, "in_memory", in_tensors)
    stop_after(start(tmp_path / "tensors", device="cpu", **options), epochs=5)
    on_device.clear()
    resumed = Training.resume(tmp_path / "tensors", device="cpu")
    assert on_device == {"state", "mask"}
    resumed.finish()
    assert np.array_equal(weights(tmp_path / "arrays"), weights(tmp_path / "tensors"))
