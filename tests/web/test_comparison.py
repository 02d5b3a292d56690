"""Several runs in one report."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from scipy import stats

from gymleague.games.inspection.fingerprint import rules_fingerprint
from gymleague.games.lookup import find_game
from gymleague.training.api import Training
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config
from gymleague.web.report.comparison import comparison_report
from gymleague.web.report.seeds import LearningCurve, clearly_apart, over_seeds, pooled
from tests.support.planted_runs import scoring_run
from tests.support.reports import MARKUP, card, saved, section, show, texts, traces
from tests.support.team_games import Rounds

LINEAR = {"weighting": "linear"}


def compared(folder):
    return comparison_report([saved(path) for path in sorted(folder.iterdir())])


def seeds(folder, name, finals, **how):
    return [
        scoring_run(folder / f"{name}{seed}", [0.5, final], seed, **how)
        for seed, final in enumerate(finals)
    ]


def test_seeds_are_pooled_over_moves_and_time(page, tmp_path, cli, monkeypatch):
    runs = seeds(tmp_path, "a", [0.6, 0.62, 0.67], game=MARKUP)
    runs += seeds(tmp_path, "b", [0.8, 0.9, 0.85], game=MARKUP, settings=LINEAR, seconds=30)
    monkeypatch.chdir(tmp_path)
    assert cli("report", *runs)[0] == 0
    show(page, tmp_path / "report.html", charts=3)
    expect(page.locator("#answer")).to_have_text(
        "league.weighting=linear does best, with a score of 85% against 63% for "
        "league.weighting=squared."
    )
    band, mean, _, other = traces(page, "Over moves")
    assert (mean["name"], mean["x"]) == ("league.weighting=squared (3 seeds)", [10_000, 20_000])
    assert (mean["y"], band["y"]) == ([0.5, 0.63], [0.5, 0.67, 0.6, 0.5])
    assert other["y"] == [0.5, 0.85]
    assert [line["x"] for line in traces(page, "Over time")[1::2]] == [[10, 20], [30, 60]]
    expect(card(page, "Settings that differ").locator("td")).to_have_text(
        ["league.weighting", "squared", "linear"]
    )
    first = (tmp_path / "report.html").read_text(encoding="utf-8")
    for again in ([tmp_path], sorted(tmp_path.iterdir())):  # The second names the report too.
        assert cli("report", *again)[0] == 0
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == first


@pytest.mark.parametrize(
    ("ours", "theirs", "claim"),
    [
        ([0.9], [0.6], "but that may be luck"),
        ([0.9, 0.6, 0.8], [0.6, 0.8, 0.7], "Too close to call"),
        ([0.61, 0.61], [0.6, 0.6], "Too close to call"),
    ],
)
def test_no_winner_is_named_on_luck(ours, theirs, claim, tmp_path):
    seeds(tmp_path, "a", ours)
    seeds(tmp_path, "b", theirs, settings=LINEAR)
    assert claim in compared(tmp_path).answer


def test_defaults_that_follow_the_machine_do_not_part_seeds(tmp_path):
    for seed, phase in enumerate([900, 1100]):
        scoring_run(
            tmp_path / f"a{seed}", [0.6], seed, config=Config(league={"phase_moves": phase})
        )
    document = compared(tmp_path)
    assert ("1", "variant") in document.facts
    assert texts(document, "Other values that differ") == [["league.phase_moves", "900 or 1100"]]
    scoring_run(tmp_path / "b", [0.6], settings={"phase_moves": 5})
    scoring_run(
        tmp_path / "c",
        [0.6],
        2,
        {"weighting": "squared"},
        config=saved(tmp_path / "a0").record.config,
    )
    document = compared(tmp_path)
    assert texts(document, "Settings that differ") == [["league.phase_moves", "default", "5"]]
    assert [row[4] for row in texts(document, "Results")] == ["3", "1"]


def test_a_copy_of_a_seed_and_an_unfinished_run_are_pointed_out(tmp_path):
    scoring_run(tmp_path / "a", [0.5, 0.6, 0.7])
    scoring_run(tmp_path / "b", [0.5], state="interrupted")
    document = compared(tmp_path)
    assert document.answer == "These settings give a score of 70%."
    assert "1 interrupted" in document.caution and "only the longest counts" in document.caution


@pytest.mark.parametrize(
    ("budget", "length"), [(Budget(moves=20_000), "20,000 moves"), (Budget(seconds=20), "0:00:20")]
)
def test_resumed_runs_are_compared_at_the_length_of_the_others(tmp_path, budget, length):
    seeds(tmp_path, "a", [0.8, 0.81], budget=budget)
    for seed in range(2):
        scoring_run(tmp_path / f"b{seed}", [0.5, 0.6, 0.9, 0.99], seed, LINEAR, budget=budget)
    document = compared(tmp_path)
    assert document.answer.startswith("league.weighting=squared does best, with a score of 80.5%")
    assert "against 60% for" in document.answer and f"by {length}" in document.certainty
    assert "were resumed with more budget (b0, b1)" in document.caution


def fingerprint(stake):
    def pay(game, actions):
        return [stake * (actions[0] - actions[1]), stake * (actions[1] - actions[0])], True

    return rules_fingerprint(find_game(lambda: Rounds("ab", pay)))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: {"rules": fingerprint(2)}, "rules"),
        (lambda: {"game_args": {"note": 2}}, "--game-arg note"),
        (lambda: {"settings": {"baseline": "mcts:9"}}, "league.baseline"),
    ],
)
def test_runs_that_answer_other_questions_are_not_ranked(change, named, tmp_path):
    same = {"rules": fingerprint(1)}
    seeds(tmp_path, "a", [0.6, 0.6], **same)
    seeds(tmp_path, "b", [0.9, 0.9], **same | change())
    document = compared(tmp_path)
    assert "do not rank them" in document.answer and named in document.certainty
    assert [row[0] for row in texts(document, "Settings that differ")] == [named]


def test_real_runs_and_the_keys_of_their_metrics(tmp_path, root):
    for name, hidden, seed in [("a", 8, 0), ("b", 8, 1), ("c", 16, 0)]:
        settings = {"learner.hidden": [hidden], "training.epoch_moves": 250}
        Training("kuhn_poker", tmp_path / name, moves=1000, seed=seed, settings=settings).finish()
    document = compared(tmp_path)
    assert texts(document, "Settings that differ") == [["learner.hidden", "[8]", "[16]"]]
    assert "mean return against random" in section(document, "Over moves").note
    manual = (root / "docs/watching.md").read_text(encoding="utf-8")
    table = manual.partition("## Metrics")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    line = json.loads((tmp_path / "a/metrics.jsonl").read_text().splitlines()[-1])
    assert sorted(listed) == sorted(line)


samples = st.lists(st.integers(0, 50), min_size=2, max_size=6, unique=True)


@given(samples, samples)
def test_the_interval_and_the_test_are_scipys(ours, theirs):
    one, other = (over_seeds([(value,) * 3 for value in values]) for values in (ours, theirs))
    assert (one.low, one.high) == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())
    welch = stats.ttest_ind(ours, theirs, equal_var=False)
    assert clearly_apart(one, other, 2) == (welch.pvalue < 0.05)


def test_a_mean_ends_with_its_shortest_seed():
    short, long = (
        LearningCurve(np.array([0.0, 3]), np.array([0.0, 3])),
        LearningCurve(np.arange(0.0, 7, 2), np.ones(4)),
    )
    x, values, [end] = pooled([short, long])
    assert (x.tolist(), values.tolist()) == ([0, 2, 3], [[0, 2, 3], [1, 1, 1]])
    assert end.x.tolist() == [3, 4, 6]
