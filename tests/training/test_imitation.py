"""A run that imitates starts as a copy of its teacher, even of one that plays to lose."""

import json
import random
import signal

import numpy as np
import pytest
from typer.testing import CliRunner

import gymleague
from agents import advantage_actor_critic as example
from gymleague import InputError
from gymleague.cli.app import app
from gymleague.training.imitation.move_log import MoveLog
from gymleague.training.run_folder import RunFolder
from tests.support.control_games import Cue, mixed
from tests.support.runs import stop_after, weights
from tests.support.tiny_games import Quiz

SMALL = {"learner.hidden": [32], "league.baseline": None, "league.evaluation": 0}
QUICK = {"seed": 0, "workers": 0, "settings": SMALL}
WRONG = {2: 0, 3: 1, 4: -1}
"""A wrong answer to each question of `Quiz`, which no reward would teach."""


def wrong(observation, info):
    return WRONG[observation]


def answers(player):
    return {question: player.act(question) for question in WRONG}


def first(run):
    return gymleague.load(f"{run}@main-0001")


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_the_copy_comes_first_and_self_play_then_improves_on_it(tmp_path, algorithm):
    fast = SMALL | {"learner.learning_rate": 0.02, "learner.batch_size": 128}
    options = QUICK | {"settings": fast | {"training.games_at_once": 32}, "algorithm": algorithm}
    gymleague.train(Quiz, tmp_path, moves=8000, imitate=wrong, **options)
    assert answers(first(tmp_path)) == WRONG
    assert answers(gymleague.load(tmp_path)) == {2: -1, 3: 0, 4: 1}


def test_self_play_does_not_begin_with_half_its_actions_random(tmp_path):
    games = [[(None, question, {}, question - 3)] for question in WRONG]
    options = QUICK | {"settings": SMALL | {"training.epoch_moves": 300}}
    stop_after(gymleague.Training(Quiz, tmp_path, moves=30_000, imitate=games, **options), 1)
    assert RunFolder(tmp_path).metrics()[0]["mean_return"] > 0.8  # It would be 1/3.


def test_the_q_value_of_a_copied_move_is_its_return(tmp_path):
    def teacher(observation, info):
        return -1  # Right for the first question only.

    gymleague.train(lambda: Quiz(stake=7.0), tmp_path, moves=600, imitate=teacher, **QUICK)
    copy = first(tmp_path)
    advice = [copy.advice(copy.turn_for(question, {}, None)) for question in WRONG]
    assert [one.q_values[0, 0] * one.unit for one in advice] == pytest.approx([7, -7, -7], abs=0.7)


def test_a_memory_is_copied(tmp_path):
    class Contrary:
        def reset(self):
            self.cue = None

        def act(self, observation, info):
            self.cue = observation["observation"] if self.cue is None else self.cue
            return 2 if observation["action_mask"][2] else 1 - self.cue

    options = QUICK | {"settings": SMALL | {"learner.memory": 8}, "algorithm": "ppo"}
    gymleague.train(lambda: Cue(2), tmp_path, moves=2000, imitate=Contrary(), **options)
    copy = first(tmp_path)
    for cue in (0, 1):
        copy.reset()
        for seen in (cue, 2, 2):
            copy.act({"observation": seen, "action_mask": np.int8([0, 0, 1])}, {}, "a")
        asked = {"observation": 3, "action_mask": np.int8([1, 1, 0])}
        assert copy.probabilities(asked, {}, "a")[1 - cue] > 0.8


def test_continuous_actions_are_copied(tmp_path):
    def teacher(shown, info):
        return {"gear": 1 + shown, "throttle": np.float32([random.gauss(0.8 - 0.6 * shown, 0.01)])}

    result = gymleague.train(mixed, tmp_path, moves=600, imitate=teacher, **QUICK)
    action = first(tmp_path).act(0, mixed().info(0))
    assert (action["gear"], action["throttle"][0]) == (1, pytest.approx(0.8, abs=0.03))
    assert result.imitation.agreement == 1


def test_agreement_is_measured_on_games_that_were_not_trained_on(tmp_path):
    games = [[(None, 2, {}, 0)] * length for length in range(1, 10)]
    odd = [(None, 2, {}, 1)] * 90 + [(None, 2, {}, 0)] * 30  # The tenth, and a twin of it.
    copied = gymleague.train(
        Quiz, tmp_path, moves=300, imitate=[*games, odd, odd], **QUICK
    ).imitation
    assert (copied.moves, copied.held_out_moves, copied.agreement) == (45, 240, 0.25)


@pytest.mark.parametrize("by_step", [False, True])
def test_returns_are_discounted_from_each_move_on(by_step):
    log = MoveLog(gymleague.find_game(Cue).spec)
    for game, step, earned in [(0, 0, [0, 0]), (1, 0, [0, 0]), (0, 1, [1, 0]), (0, 2, [1, 2])]:
        values = game, step % 2, step, [0] * 4, [True] * 3, 0, np.float64(earned)
        log.add(0, *(np.array([value]) for value in values))
    log.returns[0] = np.array([9.0, 2.0])
    moves, _ = log.split(0, 0.5, by_step)
    assert moves.place.tolist() == [0, 1, 0, 0]
    expected = [[3 if by_step else 5, 2], [8, 0], [8, 2], [np.nan] * 2]
    np.testing.assert_array_equal(moves.returns, expected)


@pytest.mark.parametrize(
    ("move", "fault"),
    [((None, 2, {}, 5), "5"), ((None, [1, 2], {}, 0), ""), (("x", 2, {}, 0), "x"), (7, "list of")],
)
def test_a_listed_move_that_does_not_fit_is_refused(tmp_path, move, fault):
    good = None, 2, {}, 0
    with pytest.raises(InputError, match=f"game 2, move 3 does not fit .*{fault}"):
        gymleague.train(Quiz, tmp_path / "run", imitate=[[good], [good, good, move]], **QUICK)
    assert not (tmp_path / "run").exists()


def test_a_tournament_teaches_its_winner_and_a_changed_record_is_refused(tmp_path):
    games, run = tmp_path / "games", tmp_path / "run"
    gymleague.tournament("tictactoe_v3", ["alphabeta:2", "random"], 60, out=games, seed=0)
    lines = [json.loads(line) for line in (games / "games.jsonl").read_text().splitlines()]
    head = json.loads((games / "games.json").read_text())
    winner = head["players"].index("alphabeta:2")
    own = sum(
        players[step % 2] == winner
        for _, players, _, actions in lines
        for step in range(head["opening"], len(actions))
    )
    command = ["train", "tictactoe_v3", "--imitate", str(games), "--moves", "500", "--json"]
    done = CliRunner().invoke(app, [*command, "--out", str(run)])
    copied = json.loads(done.stdout)["imitation"]
    assert copied["moves"] + copied["held_out_moves"] == own
    sentence = f"agrees on {copied['agreement']:.0%} of {copied['held_out_moves']}"
    assert sentence in done.stderr
    assert sentence in gymleague.report(run).read_text(encoding="utf-8")

    lines[6][3][3] = lines[6][3][0]
    (games / "games.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.raises(InputError, match=r"game 7 of .* the move at step 4 is not legal"):
        gymleague.train("tictactoe_v3", tmp_path / "other", imitate=games, **QUICK)


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_a_run_stopped_during_and_after_imitation_ends_as_an_unbroken_one(tmp_path, algorithm):
    calls = []

    def teacher(observation, info):
        calls.append(None)
        if len(calls) == 20:
            signal.raise_signal(signal.SIGINT)
        return int(random.choice(np.flatnonzero(observation["action_mask"])[:2]))

    options = QUICK | {"moves": 1500, "imitate": teacher, "algorithm": algorithm}
    with pytest.raises(KeyboardInterrupt):
        gymleague.train("tictactoe_v3", tmp_path / "broken", **options)
    with pytest.raises(InputError, match="imitate="):
        gymleague.resume(tmp_path / "broken")
    stop_after(gymleague.Training.resume(tmp_path / "broken", imitate=teacher), 3)
    resumed = gymleague.resume(tmp_path / "broken")
    whole = gymleague.train("tictactoe_v3", tmp_path / "whole", **options)
    assert resumed.imitation == whole.imitation
    np.testing.assert_array_equal(weights(resumed.run), weights(whole.run))


def test_an_algorithm_without_the_loss_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"define Policy\.imitation_loss"):
        gymleague.train(Quiz, tmp_path, imitate="random", algorithm=example.A2C)
