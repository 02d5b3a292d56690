from dataclasses import replace

import pytest
from playwright.sync_api import expect

from gymleague.games.lookup import find_game
from gymleague.web.play.roster import Roster
from gymleague.web.play.server import make_app
from tests.support.browser import Line, serving
from tests.support.foreseeable_players import go_on, save_untrained
from tests.support.tab import LEFTMOST


class Crowning:
    """A pawn on a1 steps to a2 and becomes a Q or an R, or passes. Only the R wins."""

    players = ("white", "black")
    all_moves = ("pass", *(((0, 0), (1, 0), piece) for piece in "QR"))

    def start(self):
        return 0, "P"

    def turn(self, state):
        return state[0] % 2

    def moves(self, state):
        return ["pass"] if state[0] % 2 else self.all_moves

    def play(self, state, move):
        return state[0] + 1, "P" if move == "pass" else move[2]

    def result(self, state):
        return {"Q": [-1, 1], "R": [1, -1]}.get(state[1], [0, 0] if state[0] > 5 else None)

    def board(self, state):
        return [["P", None], [None, None]] if state[1] == "P" else [[None, None], [state[1], None]]


def cell(page, row, column):
    return page.locator(f'.cell[data-row="{row}"][data-column="{column}"]')


def press(page, *squares):
    for square in squares:
        page.locator(f'.cell.legal[data-name="{square}"]').click()


def squares(page, selector):
    return page.locator(selector).evaluate_all("cells => cells.map(c => c.dataset.name).sort()")


def click(page, row, column):
    cell(page, row, column).and_(page.locator(".legal")).click()
    expect(page.locator("#table")).to_have_attribute("aria-busy", "false")


def test_a_whole_game_is_won_by_clicks_while_another_tab_plays_its_own(page):
    with serving(Roster(find_game("connect_four_v3"), [f"<img>={LEFTMOST}"])) as address:
        other = page.context.new_page()
        page.goto(address)
        other.goto(address)
        click(other, 0, 6)
        for _ in range(4):
            click(page, 1, 3)
        expect(page.locator("#status")).to_have_text("You win")
        for row in range(2, 6):
            expect(cell(page, row, 3)).to_have_attribute("data-owner", "0")
        expect(page.locator(".owned")).to_have_count(7)
        expect(page.locator('[data-column="3"] .winning')).to_have_count(4)
        expect(page.locator(".legal")).to_have_count(0)
        expect(page.locator("#seats")).to_contain_text("<img>")
        expect(other.locator(".owned")).to_have_count(2)
        page.click("#again")
        expect(page.locator(".owned")).to_have_count(0)


def test_the_second_seat_of_hex_gets_the_cell_that_it_clicks(page):
    with serving(Roster(find_game("hex", {"size": 4}), [LEFTMOST])) as address:
        page.goto(address)
        page.select_option("#seat", "1")
        page.click("#start")
        expect(cell(page, 0, 0)).to_have_attribute("data-owner", "0")
        for column in range(4):
            click(page, 2, column)
            expect(cell(page, 2, column)).to_have_attribute("data-owner", "1")
        expect(page.locator("#status")).to_have_text("You win")


def test_values_are_shown_and_a_snapshot_can_be_watched_step_by_step(page, tmp_path):
    game = find_game("tictactoe_v3")
    save_untrained(tmp_path / "player.safetensors", game)
    save_untrained(tmp_path / "snapshots/main-0001.safetensors", game, seed=1)
    with serving(Roster(game, [str(tmp_path)])) as address:
        page.goto(address)
        page.check("#values")
        expect(page.locator(".worth")).to_have_count(9)
        texts = page.locator(".worth").all_text_contents()
        best = max(texts, key=lambda text: float(text.replace("\N{MINUS SIGN}", "-")))
        expect(page.locator(".best .worth")).to_have_text(best)
        page.select_option("#seat", "watch")
        page.select_option("#opponent", f"{tmp_path}@main-0001")
        page.click("#start")
        page.click("#pause")
        expect(page.locator("#seats")).to_contain_text("@main-0001")
        expect(page.locator("#table")).to_have_attribute("aria-busy", "false")
        stones = page.locator(".owned").count()
        page.click("#next")
        expect(page.locator(".owned")).to_have_count(stones + 1)


def test_a_game_without_a_board_is_played_with_buttons(page):
    with serving(Roster(find_game("kuhn_poker"), [LEFTMOST])) as address:
        page.goto(address)
        expect(page.locator("#scene")).to_contain_text("player_1 holds ?")
        page.get_by_role("button", name="bet").click()
        expect(page.locator("#status")).to_have_text("You win")


def test_an_action_that_no_cell_stands_for_gets_a_button(page):
    rules = find_game("tictactoe").rules
    board = replace(rules.board, action=lambda _, row, column: min(3 * row + column, 7))
    with serving(Roster(find_game(replace(rules, board=board)), [LEFTMOST])) as address:
        page.goto(address)
        expect(page.locator("#moves button")).to_have_text(["8"])
        page.click("#moves button")
        expect(page.locator("#log li")).to_have_text(["8", "a1"])


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_the_game_goes_on_after_a_move_is_lost(cut_off_page, lost):
    page, line = cut_off_page, Line(make_app(Roster(find_game("connect_four"), [LEFTMOST])))
    with serving(line) as address:
        page.goto(address)
        line.drop = lost
        click(page, 0, 3)
        if lost == "request":
            expect(page.locator("#notice")).to_contain_text("Play it again")
            click(page, 0, 3)
        expect(page.locator("#log li")).to_have_text(["d", "a"])
        click(page, 0, 4)
        line.drop = lost  # Now it is the request for the opponent's move.
        expect(page.locator("#log li")).to_have_text(["d", "a", "e", "a"])
        expect(page.locator("#table > p:visible")).to_have_count(0)


def test_a_reload_and_back_keep_the_game_the_seat_and_the_opponent(page):
    with serving(Roster(find_game("connect_four"), ["random", f"left={LEFTMOST}"])) as address:
        page.goto(address)
        page.select_option("#seat", "1")
        page.click("#start")
        click(page, 0, 5)
        expect(page.locator("#log li")).to_have_text(["a", "f", "a"])
        for leave in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
            leave()
            expect(page.locator("#log li")).to_have_text(["a", "f", "a"])
            expect(page.locator("#seat")).to_have_value("1")
            expect(page.locator("#opponent")).to_have_value("left")


def test_a_page_follows_a_server_that_comes_back_with_another_game(cut_off_page):
    page, othello = cut_off_page, Roster(find_game("othello"), ["random"])
    with serving(Roster(find_game("hex", {"size": 4}), [LEFTMOST])) as address:
        page.goto(address)
        expect(page.locator(".legal")).to_have_count(16)
    cell(page, 0, 0).click()
    expect(page.locator("#lost")).to_be_visible()
    with serving(othello, port=int(address.rpartition(":")[2])):
        expect(page.locator("#game")).to_have_text("othello", timeout=15_000)
        expect(page.locator("#seats .count")).to_have_text(["2 discs", "2 discs"])
        expect(page.locator("#lost")).to_be_hidden()
        click(page, 2, 3)
        page.reload()
        expect(page.locator("#replaced")).to_contain_text("restarted")
        page.click("#dismiss")
        expect(page.locator("#replaced")).to_be_hidden()


def test_a_duplicated_tab_gets_a_game_of_its_own(page):
    with serving(Roster(find_game("connect_four"), [LEFTMOST])) as address:
        page.goto(address)
        click(page, 0, 3)
        with page.expect_popup() as opened:  # It too starts with a copy of the session's storage.
            page.evaluate("open(location.href)")
        expect(opened.value.locator("#replaced")).to_contain_text("copied")
        click(opened.value, 0, 5)
        click(page, 0, 4)
        expect(opened.value.locator("#log li")).to_have_text(["f", "a"])
        expect(page.locator("#log li")).to_have_text(["d", "a", "e", "a"])


def test_a_piece_is_moved_by_clicks_and_by_keys_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(Roster(find_game("envs/ramparts.py:env"), [LEFTMOST])) as address:
        page.goto(address)
        press(page, "b1", "c2")
        assert squares(page, ".target") == ["b3", "c3", "d3"]
        press(page, "d3")
        expect(page.locator("#log li")).to_have_text(["c2-d3", "a5-a4"])
        assert squares(page, ".last") == ["a4", "a5"]
        expect(page.locator("#yours.seat0")).to_be_visible()
        expect(page.locator("#moves button")).to_have_count(0)
        page.locator('[data-name="a2"]').focus()
        for key in ("Enter", "Escape", "ArrowRight", "Enter", "ArrowUp", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#log li").nth(2)).to_have_text("b2-b3")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_moves_that_share_their_cells_are_offered_as_a_choice(page):
    with serving(Roster(find_game(Crowning), ["random"])) as address:
        page.goto(address)
        expect(page.locator("#moves button")).to_have_text(["pass"])
        press(page, "a1", "a2")
        expect(page.locator("#moves button")).to_have_count(2)
        page.locator("#moves button", has_text="R").click()
        expect(page.locator("#status")).to_have_text("You win")
        expect(page.locator('[data-name="a2"] .piece')).to_have_text("R")


def test_eight_quick_clicks_in_real_time_are_eight_steps_and_the_picture_has_no_key(page):
    with serving(Roster(find_game("mpe/simple_tag-v4", render=True), ["random"])) as address:
        page.goto(address)
        page.get_by_role("button", name="left").click(click_count=8)
        expect(page.locator("#table")).to_have_attribute("data-step", "8")
        expect(page.locator(".dot:visible")).to_have_count(0)


def test_a_double_click_is_one_move(page):
    with serving(Roster(find_game("leduc_poker"), [LEFTMOST])) as address:
        page.goto(address)
        page.get_by_role("button", name="call").hover()
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            expect(page.locator("#table")).not_to_have_attribute("data-step", "0")
            expect(page.locator("#table")).to_have_attribute("aria-busy", "false")
        expect(page.locator("#log li")).to_have_text(["call"])
        expect(page.locator("#opening")).to_be_hidden()


def test_a_game_is_played_with_the_keyboard_alone(page):
    page.set_viewport_size({"width": 700, "height": 500})
    with serving(Roster(find_game("connect_four"), [LEFTMOST])) as address:
        page.goto(address)
        expect(page.locator(".target[tabindex]")).to_have_count(7)
        for key in ("Tab", "Tab", "ArrowRight"):
            page.keyboard.press(key)
        scrolled = page.evaluate("scrollY")
        for discs in (2, 4):
            page.keyboard.press("Space")
            expect(page.locator(".owned")).to_have_count(discs)
            expect(page.locator(":focus")).to_have_attribute("aria-label", "c")
        assert page.evaluate("scrollY") == scrolled
        for column in "defg":
            page.keyboard.press("Tab")
            expect(page.locator(":focus")).to_have_attribute("aria-label", column)


def test_the_labels_of_a_large_board_can_be_read_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    player = save_untrained(tmp_path / "p", game := find_game("hex"))
    with serving(Roster(game, [player])) as address:
        page.goto(address)
        page.check("#values")
        expect(page.locator("#moves small")).to_have_count(5)
        size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
        sizes = page.locator("svg text").evaluate_all(f"texts => texts.map({size})")
        assert len(sizes) == 22 and min(sizes) >= 11
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_slow_player_is_seen_to_think_and_a_new_game_does_not_wait_for_it(page):
    go_on.clear()
    with serving(
        Roster(find_game("connect_four"), ["tests.support.foreseeable_players:pondering"])
    ) as address:
        try:
            page.goto(address)
            cell(page, 0, 3).click()
            expect(page.locator(".owned")).to_have_count(1)
            expect(page.locator("#thinking")).to_be_visible()
            page.click("#start")
            expect(page.locator(".legal")).to_have_count(42)
            expect(page.locator("#thinking")).to_be_hidden()
        finally:
            go_on.set()
        click(page, 0, 4)
        expect(page.locator("#log li")).to_have_text(["e", "a"])
