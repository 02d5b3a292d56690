"""The exam delivers the best form of a run's player, and says truly how good it is."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest

import gymleague
from gymleague.arena.schedule import Outcome
from gymleague.games.inspection.profile import profile_game
from gymleague.games.lookup import find_game
from gymleague.league.manager import LeagueManager
from gymleague.training.exam import Exam
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.rollout.clock import shows_the_step
from gymleague.training.run_folder import RunFolder
from gymleague.training.snapshots import RANDOM
from tests.support.planted_runs import started_run
from tests.support.reports import run_document

SMALL = {"learner.hidden": [16], "learner.batch_size": 64, "learner.learning_rate": 0.01}
SMALL["learner.samples_per_move"] = 16


class Task(gym.Env):
    """A task that shows a constant, and whose `pay` gives a step's reward and end."""

    observation_space, action_space, limit = gym.spaces.Box(0, 9, (1,)), gym.spaces.Discrete(2), 1

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.steps = 0
        return self.seen(), {}

    def seen(self):
        return np.ones(1, np.float32)

    def step(self, action):
        self.steps += 1
        reward, ended = self.pay(action)
        return self.seen(), float(reward), bool(ended), self.steps == self.limit, {}


class SwappedCorridor(Task):
    """Sutton and Barto's example 13.1. A fixed action never ends it; a coin takes 12 steps."""

    limit = 50

    def pay(self, action):
        self.cell = max(self.cell + (1 if action != (self.cell == 1) else -1), 0)
        return -1, self.cell == 3


class Counted(Task):
    limit = 5

    def seen(self):
        return np.float32([self.steps])

    def pay(self, action):
        return action, False


class Uncounted(Counted):
    def seen(self):
        return np.float32([self.np_random.integers(5)])


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_a_player_that_must_be_random_is_delivered_so_with_its_own_figure(tmp_path, cli, algorithm):
    game = f"{__name__}:SwappedCorridor"
    flags = ["--moves", 6000, "--seed", 0, "--workers", 0, "--algorithm", algorithm, "--json"]
    _, out, err = cli("train", game, "--out", tmp_path, *flags)
    exam = json.loads(out)["evaluation"]
    [own] = gymleague.tournament(game, [str(tmp_path)], 300, seed=1, workers=0).players
    assert own.mean_return > -20 and exam["low"] - 1 < own.mean_return < exam["high"] + 1
    assert exam["better_than_random"] is not True
    sentence = run_document(tmp_path).answer.partition(" ")[2]
    assert f"return of {exam['mean_return']:.4g}," in sentence and "no better than" in sentence
    assert sentence in err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("game", "searches"), [("envs/nim.py:env", True), ("kuhn_poker", False)])
def test_try_next_leads_to_search_where_it_can_play(
    tmp_path, root, monkeypatch, cli, game, searches
):
    monkeypatch.chdir(root)
    out = cli("train", game, "--out", tmp_path, "--moves", 200, "--workers", 0)[1]
    assert f"gymleague play {game} {'search:0.1s:' * searches}{tmp_path}\n" in out


def test_the_last_contenders_are_compared_on_the_game_as_it_is_at_the_end(tmp_path):
    late = []

    class Switched(Task):
        def pay(self, action):
            return (action if late else 3 * (1 - action)), True

    settings = SMALL | {"replay.capacity": 200, "replay.learning_starts": 64}
    training = gymleague.Training(
        Switched, tmp_path, moves=4000, seed=0, workers=0, settings=settings
    )
    for status in training:
        late += [True] * (status.progress > 0.5)
    assert gymleague.load(tmp_path).act(np.ones(1, np.float32), {}) == 1
    exam = training.result.evaluation
    assert (exam.mean_return, exam.better_than_random) == (1, True)
    assert exam.random_return == pytest.approx(0.5, abs=0.1)


def exams(tmp_path, returns_of, count, trained=300, sides=1):
    """Yield exams whose games are stood in for by `returns_of(rng, the players' ids)`."""
    record, league = started_run(tmp_path, sides=sides).record(), LeagueManager(sides=sides)
    rng = np.random.default_rng(0)

    def play(schedule, stop):
        returns = returns_of(rng, schedule.seating)
        return Outcome(returns, returns > np.inf, [], [], {}, len(returns))

    for _ in range(count):
        yield Exam(league, record, play, trained, 1, lambda: math.inf)


def test_luck_neither_chooses_the_player_nor_inflates_its_figure(tmp_path):
    kept, results = [], []
    for exam in exams(tmp_path, lambda rng, ids: rng.normal(size=ids.shape), 400):
        kept.append((chosen := exam.choose(1, [1, 2, 3, 4])) == (1, 0))
        results.append(exam.measure([(1.0, [chosen[0]])], chosen[1], {}))
    assert np.mean(kept) > 0.95
    assert abs(np.mean([result.mean_return for result in results])) < 0.03
    assert np.mean([result.low < 0 < result.high for result in results]) > 0.93
    assert np.mean([result.better_than_random is None for result in results]) > 0.93


@pytest.mark.parametrize(("trained", "temperature"), [(5, 0.25), (0, 0), (-5, 0)])
def test_where_forms_are_too_costly_to_compare_the_training_games_speak_for_sampling(
    tmp_path, trained, temperature
):
    [exam] = exams(tmp_path, lambda rng, ids: rng.normal(size=ids.shape), 1, 20)
    assert exam.choose(1, [1], 0.25, trained + np.array([-1, 0, 1, 0])) == (1, temperature)


@pytest.mark.parametrize(("recent", "temperature"), [([0.0], 0.25), ([], 0)])
def test_where_only_the_trained_form_was_seen_to_end_a_game_it_stands(
    tmp_path, recent, temperature
):
    [exam] = exams(tmp_path, lambda rng, ids: rng.normal(size=ids.shape), 1, 20)
    assert exam.choose(1, [1], 0.25, recent) == (1, temperature)


@pytest.mark.parametrize(("games", "greedy", "kept"), [(900, 0, 0.006), (900, 3, 0), (9000, 0, 0)])
def test_a_long_board_game_with_few_results_is_played_as_trained_unless_greedy_play_leads(
    tmp_path, games, greedy, kept
):
    def returns(_, ids):
        return greedy * (ids == 1).all(axis=1, keepdims=True) * np.ones(2)

    [exam] = exams(tmp_path, returns, 1, games, sides=2)
    assert exam.choose(1, [1], 0.006) == (1, kept)


class Rattle(Task):
    """A jam that only a change of the action works loose, so no constant action earns anything."""

    action_space, limit, last = gym.spaces.Box(-1, 1, (1,)), 10, 0.0

    def pay(self, action):
        change, self.last = abs(action[0] - self.last), action[0]
        return change * (self.steps > 1), False


def test_a_continuous_player_that_needs_its_noise_is_delivered_with_it(tmp_path):
    exam = gymleague.train(Rattle, tmp_path, moves=3000, seed=0, workers=0).evaluation
    [own] = gymleague.tournament(Rattle, [str(tmp_path)], 200, seed=1, workers=0).players
    # Two draws with a standard deviation of a half lie 0.56 apart, or a little less if clipped.
    assert own.mean_return > 9 * 0.45 and exam.low - 0.3 < own.mean_return < exam.high + 0.3


def test_the_interval_allows_for_a_rare_loss_that_was_not_seen(tmp_path):
    def wins(rng, ids):
        return 1.0 * (rng.random(ids.shape) < np.where(ids == RANDOM, 0.5, 0.97))

    results = [exam.measure([(1.0, [1])], 0, {}) for exam in exams(tmp_path, wins, 200)]
    assert any(result.mean_return == 1 for result in results)
    assert max(result.high for result in results) == 1
    assert np.mean([result.low <= 0.97 <= result.high for result in results]) > 0.95


def test_a_mixture_is_measured_by_its_weights(tmp_path):
    [exam] = exams(tmp_path, lambda _, ids: np.where(ids == RANDOM, 2.0, ids == 1), 1, 10**5)
    result = exam.measure([(0.9, [1]), (0.1, [2])], 0, {})
    assert result.mean_return == pytest.approx(0.9, abs=0.02)
    assert (result.random_return, result.better_than_random) == (2, False)


def test_values_stay_within_the_returns_where_the_step_is_observed(tmp_path):
    gymleague.train(Counted, tmp_path, moves=2000, seed=0, workers=0, settings=SMALL)
    unit = float(gymleague.load(tmp_path).policies[0].value_unit)
    # The best returns from the five steps average 3, and the worse action costs 1.
    assert 1.9 < RunFolder(tmp_path).metrics()[-1]["q_value"] * unit < 3.1


@pytest.mark.parametrize(
    ("game", "shows"),
    [(Counted, True), (Uncounted, False), (SwappedCorridor, False), ("Pendulum-v1", False)],
)
def test_which_games_show_their_step(game, shows):
    found = find_game(game)
    assert shows_the_step(profile_game(found), found.spec) == shows


@pytest.mark.parametrize(("games", "said"), [(4, "cannot show"), (400, "no better than random")])
def test_a_few_games_are_not_taken_for_evidence_of_no_skill(games, said):
    assert said in Evaluation(1, -0.5, 1, -0.5, None, games).sentences("It", solo=False)[0]
