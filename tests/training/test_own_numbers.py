import gymnasium as gym
import pytest
from gymnasium import spaces
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gymleague
from gymleague.training.run_folder import RunFolder


class Goal(gym.Env):
    """Two steps. The last succeeds, and pays 1, if its action is 1."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)

    def __init__(self, cost=3):
        self.cost = cost

    def reset(self, seed=None, options=None):
        self.last = False
        return 0, {}

    def step(self, action):
        if not self.last:
            self.last = True
            return 1, 0.0, False, False, {"is_success": 99, "early": 1}
        info = {"is_success": action == 1, "cost": self.cost, "note": "text"}
        return 1, float(action), True, False, info


@pytest.mark.parametrize("workers", [0, 1])
def test_the_numbers_of_the_final_info_are_logged(tmp_path, workers):
    gymleague.train(Goal, tmp_path, moves=600, seed=0, workers=workers)
    lines = [line for line in RunFolder(tmp_path).metrics() if line["mean_return"] is not None]
    assert len(lines) > 20 and 0 < sum(line["mean_return"] for line in lines) < len(lines)
    for line in lines:
        assert line["metrics"] == {"is_success": pytest.approx(line["mean_return"]), "cost": 3}


def test_a_dict_from_metric_reaches_the_status_tensorboard_and_the_report(tmp_path):
    settings = {"training.tensorboard": True, "training.info_keys": ["cost"]}
    numbers = {"<b>reach": 0.25, "loss": 7, "unknown": float("nan")}
    result = gymleague.train(
        Goal, tmp_path, moves=600, seed=0, settings=settings, metric=lambda _: numbers
    )
    assert (result.status.metric_name, result.status.metric) == ("<b>reach", 0.25)
    logged = RunFolder(tmp_path).metrics()
    assert {"<b>reach": 0.25, "loss": 7, "cost": 3} in [line["metrics"] for line in logged]
    assert all(line["loss"] != 7 for line in logged)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [events.Scalars(f"metrics/{name}")[-1].value for name in ("loss", "cost")] == [7, 3]
    page = gymleague.report(tmp_path).read_text(encoding="utf-8")
    assert "&lt;b&gt;reach" in page and "<b>reach" not in page


def test_a_metric_that_is_no_number_is_refused(tmp_path):
    with pytest.raises(gymleague.InputError, match="metric= gave 'high' for luck"):
        gymleague.train(Goal, tmp_path, moves=600, metric=lambda _: {"luck": "high"})


def test_an_own_number_ranks_a_comparison_either_way(tmp_path, cli):
    for cost in (1, 5):
        for seed in (0, 1):
            out = tmp_path / f"{cost}-{seed}"
            gymleague.train(Goal, out, moves=300, seed=seed, game_args={"cost": cost})
    for rank_by, best, other in ("cost", 5, 1), ("min:cost", 1, 5):
        assert cli("report", tmp_path, "--rank-by", rank_by)[0] == 0
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert f"cost={best} does best, with a cost of {best}" in page
        assert f"cost={other} does best" not in page
    status, _, error = cli("report", tmp_path, "--rank-by", "costs")
    assert status == 2 and "did you mean 'cost'" in error
