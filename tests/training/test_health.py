import numpy as np
import pydantic
import pytest

from gymleague.storage import Format, read_tree, write_tree
from gymleague.training.monitoring.health import Monitor, Watch


def healthy(epoch):
    """A lively run: the loss falls, games grow 25-fold, and snapshots dent the score."""
    rng = np.random.default_rng(epoch)
    return {
        "loss": rng.gamma(4, (0.05 + 0.5 * 0.8**epoch) / 4, 20),
        "q_value": rng.normal(min(epoch / 5, 8), 0.1, 20),
        "game_length": rng.poisson(np.clip(20 * 3.0 ** min(epoch - 15, 5), 20, 500), 30),
        "score": rng.random(200 * (epoch % 7 > 0)) < 0.5 + epoch % 10 / 25,
        "reward": np.full(20, 0.1),
        "speed": np.array([1e5 / rng.uniform(1, 3)]),
    }


def alarms_of(monitor, epochs=range(100), since=0, **changes):
    return [
        alarm
        for epoch in epochs
        for alarm in monitor.update(
            epoch,
            {
                name: values * (changes.get(name, 1) if epoch >= since else 1)
                for name, values in healthy(epoch).items()
            },
        )
    ]


def test_a_healthy_run_is_silent():
    assert alarms_of(Monitor(), range(400)) == []


@pytest.mark.parametrize(
    ("series", "factor"),
    [
        ("loss", 100),
        ("q_value", -20),
        ("game_length", 0.02),
        ("score", 0),
        ("reward", 0),
        ("speed", 0.01),
    ],
)
def test_a_lasting_fault_alarms_once_and_soon(series, factor):
    def steady(epoch):
        return healthy(epoch) | {
            "speed": np.random.default_rng(epoch).normal(1e5, 5e3, 1),
            "score": np.random.default_rng(epoch).random(200) < 0.6,
        }

    monitor, alarms = Monitor(), []
    for epoch in range(100, 220):
        values = steady(epoch)
        values[series] = values[series] * (factor if epoch >= 160 else 1)
        alarms += monitor.update(epoch, values)
    [alarm] = alarms
    assert (alarm.series, alarm.stop) == (series, False)
    assert 160 <= alarm.epoch <= 166


def test_divergence_is_caught_in_the_first_epoch_as_one_alarm():
    [alarm] = alarms_of(Monitor(), loss=1e6, q_value=1e6)
    assert alarm.epoch == 0
    assert "diverging" in alarm.message
    assert "learning_rate" in alarm.message


def test_steady_growth_is_not_divergence_until_it_is_absurd():
    monitor = Monitor()
    alarms = [a for e in range(300) for a in monitor.update(e, {"q_value": np.array([1.05**e])})]
    assert [round(1.05**alarm.epoch, -4) for alarm in alarms] == [20_000]


def test_a_nan_loss_stops_the_run_even_without_the_defaults():
    [alarm] = alarms_of(Monitor(defaults=False), range(4), since=3, loss=np.nan, q_value=np.nan)
    assert (alarm.epoch, alarm.series, alarm.stop) == (3, "loss", True)


def test_rare_rewards_are_not_a_drought_but_none_at_all_are():
    rare, none = Monitor(), Monitor()
    paid = np.random.default_rng(0).random(500) < 0.3
    assert not any(rare.update(epoch, {"reward": paid[[epoch]]}) for epoch in range(500))
    # Games are long, so the first ones end in epoch 60.
    unpaid = [none.update(epoch, {"reward": np.zeros(9)}, epoch // 60 * 32) for epoch in range(99)]
    [[alarm]] = filter(None, unpaid)
    assert alarm.epoch == 60 and "no reward in 32 finished games" in alarm.message


def test_a_users_watch_can_stop_the_run():
    watch = Watch(series="reward", function="high_mean", action="stop")
    [alarm] = alarms_of(Monitor([watch]), range(41), since=40, reward=2)
    assert alarm.stop
    assert "rose from about 0.1 to 0.2" in alarm.message


@pytest.mark.parametrize(
    "wrong", [{"series": "los"}, {"function": "sum"}, {"sensitivity": 0}, {"acton": "stop"}]
)
def test_a_wrong_watch_is_refused(wrong):
    with pytest.raises(pydantic.ValidationError):
        Watch(**{"series": "loss", "function": "mean", **wrong})


@pytest.mark.parametrize("pause", [30, 61, 70])
def test_a_restored_monitor_gives_the_same_alarms(tmp_path, pause):
    fault = {"since": 60, "loss": 100, "reward": 0}
    whole = alarms_of(Monitor(), **fault)
    before, after = Monitor(), Monitor([Watch(series="speed", function="low_varp")])
    alarms = alarms_of(before, range(pause), **fault)
    write_tree(tmp_path / "state", Format("test"), before.state())
    after.restore(read_tree(tmp_path / "state", Format("test")))
    assert len(whole) == 2
    assert alarms + alarms_of(after, range(pause, 100), **fault) == whole
