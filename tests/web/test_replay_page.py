"""Stepping through a stored game, on its own page and from a report."""

import json

import pytest
from playwright.sync_api import expect

import gymleague
from gymleague.arena.replay import log_in, replaying
from gymleague.web.replay.page import without_folders
from tests.support.reports import MARKUP, card, show
from tests.support.tournament_toys import broken


def test_the_page_steps_forwards_and_back_offline(page, cli, tmp_path):
    gymleague.tournament("tictactoe_v3", {MARKUP: "random", "b": "random"}, 2, out=tmp_path)
    with replaying(log_in(tmp_path)) as replayer:
        moves = len(replayer.to_json(2)["moves"])
    cli("replay", tmp_path, "--game", 2, "--out", file := tmp_path / "game.html")
    show(page, file, charts=0)
    stones = page.locator(".owned")
    expect(stones).to_have_count(0)
    page.get_by_role("button", name="Next").click()
    expect(stones).to_have_count(1)
    page.keyboard.press("End")
    expect(stones).to_have_count(moves)
    expect(page.locator(".last.owned")).to_have_count(1)
    page.keyboard.press("ArrowLeft")
    expect(stones).to_have_count(moves - 1)
    expect(page.locator("#seats")).to_contain_text(MARKUP)


def test_a_cell_of_the_cross_table_leads_to_its_games(page, root, tmp_path):
    players = {"a": "random", "b": "alphabeta:2", "broken": broken}
    with pytest.warns(UserWarning, match="out of ideas"):
        gymleague.tournament("tictactoe_v3", players, 20, seed=0, out=tmp_path)
    show(page, gymleague.report(tmp_path), charts=0)
    card(page, "Cross table").locator("tbody tr").last.get_by_role("link").first.click()
    expect(page.locator("#games h3")).to_have_text("Games between b and broken: 20")
    page.locator("#games tbody button").first.click()
    replay = page.frame_locator("iframe")
    expect(replay.locator("#seats")).to_contain_text("broken")
    replay.locator("#log li").last.click()
    expect(replay.locator("#forfeit")).to_contain_text("RuntimeError: out of ideas")
    expect(replay.locator("#result")).to_have_text("b wins by forfeit")
    expect(page.locator("#games tbody tr").first).to_contain_text("RuntimeError: out of ideas")
    assert str(root) not in (tmp_path / "report.html").read_text()
    card(page, "Cross table").get_by_role("link").first.click()
    expect(page.locator("iframe")).to_be_hidden()


def test_a_report_on_an_unfinished_tournament_with_long_names_on_a_phone(
    page, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    players = {"a player with a long name " * 2: "random", "b" * 50: broken}
    with pytest.warns(UserWarning, match="out of ideas"):
        gymleague.tournament("tictactoe_v3", players, 4, seed=0, out="events/cup")
    description = json.loads((file := tmp_path / "events/cup/tournament.json").read_text())
    file.write_text(json.dumps(description | {"total": 8}))
    page.set_viewport_size({"width": 360, "height": 740})
    show(page, gymleague.report("events/cup", replays=False).resolve(), charts=0)
    expect(page.locator("#caution")).to_contain_text("Only 4 of 8 games")
    assert page.locator("#games tbody tr").first.bounding_box()["height"] < 120
    page.locator("#games tbody button").first.click()
    expect(page.locator("#command")).to_contain_text("gymleague replay events/cup --game 1")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ('File "/home/an organiser/bot.py", line 2', 'File "bot.py", line 2'),
        ("cannot read /srv/cup/book.txt (1/2)", "cannot read book.txt (1/2)"),
        ("x = a / b", "x = a / b"),
    ],
)
def test_an_error_on_a_page_names_no_folder_of_the_organiser(error, shown):
    assert without_folders(error) == shown


def test_a_match_has_a_report(page, root, tmp_path):
    gymleague.match(f"{root}/envs/nim.py:env", "random", 60, seed=0, out=tmp_path / "m")
    show(page, gymleague.report(tmp_path / "m"), charts=1)
    expect(page.locator("#answer")).to_contain_text("favoured")
    expect(card(page, "Games")).to_contain_text("with --replays")


def test_a_results_file_makes_a_leaderboard(page, tmp_path):
    (file := tmp_path / "games.csv").write_text("winner,loser\n" + "Ann,Bob\n" * 20 + "Cy,Ann\n")
    show(page, gymleague.report(file, tmp_path / "board.html"), charts=0)
    expect(card(page, "Standings").locator("tbody tr")).to_have_count(2)
    expect(card(page, "Provisional")).to_contain_text("Cy")
