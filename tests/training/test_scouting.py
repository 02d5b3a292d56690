"""A stalled run tries other recipes, and a run that learns pays nothing for it."""

import signal
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import gymleague
from envs import cue
from gymleague.training.monitoring.stalls import stall_of
from gymleague.training.run_folder import RunFolder
from tests.support.runs import weights
from tests.support.tiny_games import Quiz

QUICK = {"moves": 16_000, "seed": 0, "workers": 0}


class Cue(cue.Cue):
    steps_until_signal = None

    def step(self, action):
        if Cue.steps_until_signal is not None:
            Cue.steps_until_signal -= 1
            if not Cue.steps_until_signal:
                signal.raise_signal(signal.SIGINT)
        return super().step(action)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    training = gymleague.Training(Cue, tmp_path_factory.mktemp("cue"), **QUICK)
    return training, list(training)


def test_a_game_that_needs_memory_gets_it_unasked(unbroken):
    training, statuses = unbroken
    (trial,) = training.result.trials
    assert (trial.stall, trial.recipe, trial.chosen) == ("chance", "dqn", "ppo with memory")
    assert list(trial.scouts) == ["ppo", "ppo with memory", "dqn"]
    assert training.result.algorithm == RunFolder(training.run).record().algorithm == "ppo"
    assert training.config.learner.memory and training.result.moves < 16_100
    assert sum(bool(status.notice) for status in statuses) == 1
    assert not any(status.alarms for status in statuses)
    player, env = gymleague.load(training.run), Cue()
    for seed in range(20):
        (observation, _), over = env.reset(seed=seed), False
        player.reset()
        while not over:
            observation, paid, over, _, _ = env.step(player.act(observation))
        assert paid == 1


def test_the_report_says_what_was_tried(unbroken, tmp_path):
    page = gymleague.report(unbroken[0].run, tmp_path / "report.html").read_text("utf-8")
    assert "went on from the new start by ppo with memory" in page


def test_a_run_that_is_stopped_around_its_trial_ends_like_an_unbroken_one(
    unbroken, tmp_path, monkeypatch
):
    next(status for status in gymleague.Training(Cue, tmp_path, **QUICK) if status.notice)
    before = (tmp_path / "run.json").read_bytes()

    training = gymleague.Training.resume(tmp_path, game=Cue, workers=0)
    monkeypatch.setattr(Cue, "steps_until_signal", 4_000)
    with pytest.raises(KeyboardInterrupt):
        training.finish()
    assert not training.result.trials and training.result.moves < 4_200

    next(iter(gymleague.Training.resume(tmp_path, game=Cue, workers=0)))
    assert RunFolder(tmp_path).record().algorithm == "ppo"
    (tmp_path / "run.json").write_bytes(before)  # As after a kill between the two files.

    result = gymleague.resume(tmp_path, game=Cue, workers=0)
    assert result.trials == unbroken[0].result.trials
    assert RunFolder(tmp_path).record().trials == list(result.trials)
    assert np.array_equal(weights(tmp_path), weights(unbroken[0].run))


def test_a_solved_game_pays_one_short_scout(tmp_path):
    training = gymleague.Training(Quiz, tmp_path, **QUICK)
    next(status for status in training if status.progress > 0.35)
    result = training.result
    (trial,) = result.trials
    assert (trial.stall, list(trial.scouts), trial.chosen) == ("plateau", ["ppo"], None)
    own = np.diff([line["moves"] for line in RunFolder(tmp_path).metrics()])
    assert own.max() < 0.05 * 16_000 and result.algorithm == "dqn"


@pytest.mark.parametrize(
    ("options", "tried"),
    [
        ({"algorithm": "dqn"}, None),
        ({"settings": {"replay.replay_ratio": 0.5}}, ["dqn"]),
        ({"settings": {"learner.memory": 0}}, None),
    ],
)
def test_what_the_user_chose_stands(tmp_path, options, tried):
    training = gymleague.Training(Cue, tmp_path, **QUICK, **options)
    next(status for status in training if status.progress > 0.4)
    assert [list(trial.scouts) for trial in training.result.trials] == ([tried] if tried else [])


class Blank(gymnasium.Env):
    """Shows nothing and pays at random, so every run stays at chance."""

    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, shape):
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)
        self.seen = np.zeros(shape, np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.seen, {}

    def step(self, action):
        return self.seen, float(self.np_random.normal()), True, False, {}


@pytest.mark.parametrize(("shape", "scouts"), [((3,), True), ((32, 32, 3), False)])
def test_no_budget_goes_to_scouts_that_would_have_to_learn_to_see(tmp_path, shape, scouts):
    settings = {"replay.replay_ratio": 0, "learner.batch_size": 256}
    training = gymleague.Training(lambda: Blank(shape), tmp_path, **QUICK, settings=settings)
    assert bool(next(one for one in training if one.notice or one.progress > 0.4).notice) == scouts


def test_the_terminal_says_what_was_tried(tmp_path, cli):
    flags = ["--moves", 16_000, "--seed", 1, "--workers", 0, "--out", tmp_path]
    _, output, _ = cli("train", f"{cue.__file__}:Cue", *flags)
    assert output.index("18% of the budget tries ppo") < output.index("by ppo with memory")


@pytest.mark.parametrize(
    ("curve", "games", "stall"),
    [
        (np.zeros(24), 500, "chance"),
        (np.full(24, -3.0), 500, "chance"),
        (np.minimum(np.arange(24), 5), 500, "plateau"),
        (np.arange(24) / 4, 500, None),
        (np.arange(24) / 4 + np.resize([3, -3], 24), 500, None),  # Too noisy to call level.
        (np.arange(24) / 4 - 9, 500, None),  # Still below random play, but on its way.
        (np.resize([3, -2], 24), 500, None),  # It may well be ahead.
        (np.zeros(24), 50, None),
        (np.zeros(6), 500, None),
    ],
)
def test_stalls_are_told_from_progress_and_from_too_little_play(curve, games, stall):
    noise = np.resize([0.1, -0.1], len(curve))
    lines = [{"mean_return": mean, "games": games, "moves": 10_000} for mean in curve + noise]
    episodes = [SimpleNamespace(rewards=np.array([[paid]]), finished=True) for paid in [-1, 1] * 50]
    assert stall_of(lines, SimpleNamespace(episodes=episodes)) == stall


class Desert(gymnasium.Env):
    """Costs 1 at each of 20 steps, whatever is played."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, -1.0, False, self.steps == 20, {}


def test_a_stall_is_seen_though_games_end_in_few_bursts(tmp_path):
    # Games end together at each 5% of the budget, so the sixth result comes after the check is due.
    settings = {"training.games_at_once": 40}
    training = gymleague.Training(Desert, tmp_path, settings=settings, **QUICK)
    assert next(status for status in training if status.notice).moves == 6 * 40 * 20
