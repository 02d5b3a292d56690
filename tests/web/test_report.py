import re

import numpy as np
import pytest
from playwright.sync_api import expect

from gymleague.errors import InputError
from gymleague.league.manager import LeagueManager
from gymleague.training.api import Training
from gymleague.web.report.api import report
from gymleague.web.report.charts import short_labels
from tests.support.planted_runs import planted_run, record_games, scoring_run, started_run, true_elo
from tests.support.reports import MARKUP, card, run_document, section, show, texts, traces
from tests.support.team_games import Rounds

QUICK = {"learner.hidden": [16], "training.epoch_moves": 500, "replay.replay_ratio": 0}


def test_500_snapshots_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    file = report(planted_run(tmp_path, 500))
    show(page, file, charts=5)
    expect(page.locator("#answer")).to_contain_text("main-0500 scores 9")
    expect(page.locator("#certainty")).to_be_in_viewport()
    _, line, baseline, star = traces(page, "Rating over time")
    misses = np.array(line["y"]) - baseline["y"][0] - true_elo(np.arange(500), 500)
    assert 0.9 < np.mean(np.abs(misses - misses.mean()) < line["customdata"]) < 0.99
    assert abs(misses.mean()) < 10
    assert star["text"] == ["main-0500"]
    rows = card(page, "Payoffs").locator("tbody tr")
    expect(rows).to_have_count(21)
    expect(rows.last.locator("td").nth(1)).to_have_text("97%")  # 600 Elo is 96.9%
    [chosen] = traces(page, "Whom it chose to play")
    assert np.nansum(np.array(chosen["z"], float), axis=0) == pytest.approx(1, abs=1e-3)
    assert (chosen["zmin"], chosen["zmax"]) == (0, 1)
    assert traces(page, "Loss")[-1]["x"][0] == 2_510_000


def test_names_stay_text_in_the_page_and_its_charts(page, tmp_path):
    run = planted_run(tmp_path / "run", 4, baseline="<a href=x>b</a>", game=MARKUP, mixed=True)
    show(page, report(run, tmp_path / "new/run.html"), charts=5)
    expect(page.locator("h1")).to_have_text(f"{MARKUP}(note={MARKUP!r})")
    expect(card(page, "Alarms")).to_contain_text(f"Alarm in {MARKUP}.")
    expect(card(page, "Rating over time").locator("g.legend")).to_contain_text("<a href=x>b</a>")
    expect(card(page, "Payoffs").locator("td").first).to_have_text("1. <a href=x>b</a>")
    expect(card(page, "What is delivered").locator("td")).to_have_text(
        ["main-0004", "40,000", "100%", "25%", "main-0003", "30,000", "0%", "75%"]
    )


def test_a_one_side_run_shows_returns_and_no_league(tmp_path):
    folder, league = started_run(tmp_path, sides=1), LeagueManager("pfsp", sides=1)
    best = league.snapshot(0, 100)
    league.record(best, best, np.zeros(4, int), np.array([[10.0], [20], [30], [40]]))
    folder.write_league(league, [(1.0, [best])])
    document = run_document(folder.path)
    assert document.answer == "main-0001 gets a mean return of 25."
    assert [part.title for part in document.sections] == [
        "Return over time",
        "No metrics",
        "Config",
    ]


def test_where_stakes_vary_the_return_is_the_answer(tmp_path):
    folder, league = started_run(tmp_path), LeagueManager("pfsp")
    baseline, best = league.add("random", kind="baseline"), league.snapshot(0, 100)
    own = np.tile([9.0, -1, -1, -1], 50)  # It loses most hands, and wins the money.
    for side in (0, 1):
        league.record(best, baseline, np.full(200, side), np.c_[own, -own] * (1, -1)[side])
    folder.write_league(league, [(1.0, [best, best])])
    document = run_document(folder.path)
    assert document.answer == "main-0001 gets a mean return of 1.5 against random."
    assert texts(document, "Payoffs") == [["1. random", "", "-1.5"], ["2. main-0001", "1.5", ""]]


def test_the_same_games_give_one_figure_and_name_their_opening(tmp_path):
    folder, league = started_run(tmp_path, opening=2), LeagueManager("pfsp")
    old, new, _, _ = (league.snapshot(0, moves) for moves in range(4))
    record_games(league, new, old, 0, 5, 0, 3)
    record_games(league, new, old, 1, 3, 0, 97)  # Pooled, these would come to 7%.
    folder.write_league(league, [(1.0, [new, new])])
    document = run_document(tmp_path)
    assert texts(document, "Against whom")[0][:2] == ["main-0001", "32.8%"]
    square = section(document, "Payoffs").rows[1][1]
    assert (square.text, square.tooltip) == (
        "33%",
        "main-0002 against main-0001: 32.8% in 108 games",
    )
    for title in ("Against whom", "Payoffs", "Rating over time"):
        assert "opened with 2 random steps" in section(document, title).note
    assert "opened with 2 random steps" in document.certainty
    assert "2 of the 4 snapshots are drawn" in section(document, "Rating over time").note


def test_a_run_without_metrics_still_has_its_counts(tmp_path):
    (scoring_run(tmp_path, [0.6, 0.7]) / "metrics.jsonl").unlink()
    document = run_document(tmp_path)
    assert document.facts[:3] == [("20,000", "moves"), ("100", "games"), ("0:00:20", "of training")]
    assert "metrics.jsonl" in section(document, "No metrics").note


def test_a_real_run_is_reported_live_interrupted_and_finished(page, tmp_path):
    settings = QUICK | {"training.checkpoint_seconds": 1000}
    statuses = iter(Training("kuhn_poker", tmp_path, moves=4000, seed=0, settings=settings))
    status = next(statuses)
    live = run_document(tmp_path)  # Its metrics are an epoch ahead of its checkpoint.
    assert re.match(r"Still training.* of 20\d\d-.* UTC, at 0 moves, 0% of", live.caution)
    assert live.facts[0] == ("0", "moves")
    assert [part.title for part in live.sections] == ["Config"]
    statuses.close()
    where = f"Interrupted at {status.moves:,} moves, {status.moves // 40}% of its budget"
    assert run_document(tmp_path).caution.startswith(where)
    result = Training.resume(tmp_path).finish()
    show(page, report(tmp_path), charts=8)
    expect(page.locator("#caution")).to_have_count(0)
    expect(page.locator("header")).to_contain_text("finished 20")
    expect(page.locator("#summary")).to_contain_text(f"{result.moves:,}")
    delivered = card(page, "What is delivered").locator("tbody tr")
    expect(delivered).to_have_count(len(result.delivered))


def test_a_killed_run_is_not_taken_for_a_live_one(tmp_path):
    scoring_run(tmp_path, [0.6], state="training")
    assert run_document(tmp_path).caution.startswith("Not finished, and no process")


@pytest.mark.filterwarnings("ignore")
def test_a_run_stopped_by_nan_says_so_first(tmp_path):
    settings = QUICK | {"learner.learning_rate": 1e30, "learner.optimizer": "adam"}
    result = Training("kuhn_poker", tmp_path, moves=40_000, seed=0, settings=settings).finish()
    document = run_document(tmp_path)
    assert document.caution.startswith("An alarm stopped the run at")
    assert document.caution.endswith(result.stopped)
    assert "again" not in document.certainty


def test_a_run_stopped_by_its_sixth_alarm_shows_them(tmp_path):
    folder = started_run(tmp_path)  # Like a run of version 1, it has saved no state.
    for epoch in range(1, 7):
        alarm = {"epoch": epoch, "series": "loss", "message": f"No. {epoch}.", "stop": epoch == 6}
        folder.append_metrics(
            {"moves": epoch, "progress": 0.25, "alarms": [alarm], "opponents": {}}
        )
    document = run_document(tmp_path)
    assert document.caution == "An alarm stopped the run at 6 moves, 25% of its budget: No. 6."
    assert not section(document, "Alarms").folded


def test_a_run_that_its_game_broke_names_the_error(tmp_path):
    steps = []

    def breaks_in_training(game, actions):
        steps.extend(steps[:1])
        if len(steps) > 300:
            raise ZeroDivisionError("no cards left")
        return [actions[0] - actions[1], actions[1] - actions[0]], True

    training = Training(lambda: Rounds("ab", breaks_in_training), tmp_path, moves=9000, workers=0)
    steps.append(0)
    with pytest.raises(ZeroDivisionError):
        training.finish()
    assert re.match("An error stopped the run at .*no cards left", run_document(tmp_path).caution)


@pytest.mark.filterwarnings("ignore")
def test_a_short_run_of_long_games_still_measures_its_player(tmp_path):
    run = Training("CartPole-v1", tmp_path, moves=1500, seed=0, workers=0, settings=QUICK)
    exam = run.finish().evaluation
    figures = f"of {exam.mean_return:.4g}, where random play gets {exam.random_return:.4g}."
    assert figures in run_document(tmp_path).answer


def test_labels_keep_the_part_in_which_names_differ():
    names = [f"experiments/2026/{kind}/checkpoints/final_player" for kind in ("ann", "bob", "cy")]
    labels = short_labels([*names, "random"], 18)
    assert all(len(label) <= 18 for label in labels)
    assert [
        kind in label for kind, label in zip(["ann", "bob", "cy", "random"], labels, strict=True)
    ] == [True] * 4


def test_a_run_that_has_only_begun_or_is_writing_a_line(tmp_path):
    folder = started_run(tmp_path)
    assert "before its first snapshot" in run_document(tmp_path).answer
    folder.append_metrics({"moves": 5, "loss": np.nan, "alarms": [], "opponents": {"main": 2}})
    with folder.locked(), (tmp_path / "metrics.jsonl").open("a") as file:
        print('{"moves": 1', end="", file=file, flush=True)
        assert "no snapshot" in report(tmp_path).read_text(encoding="utf-8")


def test_wrong_places_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match="none does not exist"):
        report(tmp_path / "none")
    with pytest.raises(InputError, match="neither a run nor a tournament"):
        report(tmp_path)
    started_run(tmp_path)
    with pytest.raises(InputError, match="HTML file"):
        report(tmp_path, tmp_path / "run.json")
    with pytest.raises(InputError, match="cannot write"):
        report(tmp_path, tmp_path / "run.json/report.html")
    with pytest.raises(InputError, match="--anchor is for results files"):
        report(tmp_path, anchor=("random", 0))
    with pytest.raises(InputError, match="only runs are compared"):
        report([tmp_path, tmp_path / "run.json"], tmp_path / "both.html")
    assert [file.name for file in tmp_path.iterdir()] == ["run.json"]


def test_a_page_of_the_users_own_is_not_overwritten(tmp_path):
    started_run(tmp_path)
    assert report(tmp_path) == report(tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="is no report"):
        report(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"
