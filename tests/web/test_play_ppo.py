"""The play page with players that remember or sample, and with actions that are not numbered."""

import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from playwright.sync_api import expect

from gymleague.games.lookup import find_game
from gymleague.web.play.roster import Roster
from tests.support.browser import serving
from tests.support.echo_game import MIXED, MIXED_MASK, Echo
from tests.support.tab import Tab, client_of
from tests.support.untrained_players import ppo_player


def mixed():
    return Echo(MIXED, MIXED, mask=MIXED_MASK)


def send(tab, values, **more):
    return tab.send(more.get("action"), values=values)


@pytest.mark.parametrize("samples", [True, False])
def test_the_shares_are_those_of_a_player_that_has_followed_the_real_game(tmp_path, samples):
    name, spec = str(tmp_path / "p"), find_game("tictactoe_v3").spec
    twin = ppo_player(tmp_path / "p", spec, memory=4, samples=samples, spread=0.3)
    tab = Tab(client_of("tictactoe_v3", name), name)
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    env.reset()
    for _ in range(3):
        seen, legal = (env.last()[0], {}), [move["action"] for move in tab.view["moves"]]
        preferences = np.exp(twin.advice(twin.turn_for(*seen, None)).logits[0, legal])
        expected = twin.probabilities(*seen)[legal] if samples else preferences / preferences.sum()
        assert tab.view["advice"] == ("probabilities" if samples else "preferences")
        assert [move["share"] for move in tab.view["moves"]] == pytest.approx(expected, abs=1e-5)
        assert {move["value"] for move in tab.view["moves"]} == {None}
        if len(legal) == 5:
            break
        twin.act(*seen)
        env.step(legal[0])
        after = [move["action"] for move in tab.play(legal[0])["moves"]]
        env.step(*set(legal[1:]) - set(after))


def test_values_are_checked_on_the_server_and_reach_the_game_in_its_own_form():
    tab = Tab(client_of(mixed, "random"), "random")
    assert tab.view["controls"] == [
        {"label": "aim[0]", "low": -1, "high": 0.1, "whole": False},
        {"label": "aim[1]", "low": 0, "high": 50, "whole": False},
        {"label": "tool[0]", "options": [-1, 0], "names": ["-1", "0"], "switch": False},
        {"label": "tool[1][0]", "low": 0, "high": 9, "whole": True},
        {"label": "use[0]", "options": [0, 1], "names": ["0", "1"], "switch": True},
    ]
    for values, message in [
        ([0.2, 0, 0, 0, 0], "aim[0] is 0.2; give a number from -1 to 0.1"),
        ([0, 0, 1, 0, 0], "tool[0] cannot be 1"),
        ([0, 0, 0, 0.5, 0], "give a whole number"),
        ([0, 0], "Give 5 values"),
        ([0, "0", 0, 0, 0], "values: "),
    ]:
        assert (answer := send(tab, values)).status_code == 400
        assert message in answer.json()["detail"]
    assert tab.send(0).status_code == send(tab, [0] * 5, action=0).status_code == 400
    (line,) = send(tab, [0.1, 12.345, -1, 9, 1]).json()["log"]
    assert line == {"seat": 0, "label": "aim: 0.1 12.3, tool[0]: -1, tool[1]: 9, use: 1"}


def test_choices_that_are_numbered_get_a_list_each_and_obey_a_mask_of_combinations(tmp_path):
    def game():
        env = Echo(spaces.MultiDiscrete([2, 3]), mask=np.int8([1, 0, 0, 0, 0, 1]))
        env.metadata = {"action_names": {"jump": ["no", "yes"], "speed": None}}
        return env

    ppo_player(tmp_path / "p", find_game(game).spec)
    tab = Tab(client_of(game, name := str(tmp_path / "p")), name)
    offered = [(control["label"], control["names"]) for control in tab.view["controls"]]
    assert offered == [("jump", ["no", "yes"]), ("speed", ["0", "2"])]
    assert sorted(tab.labels("moves")) == ["jump: no, speed: 0", "jump: yes, speed: 2"]
    assert send(tab, [0, 2]).status_code == 409
    assert send(tab, [1, 2]).is_success
    assert tab.labels("log") == ["jump: yes, speed: 2"]


def test_the_widest_action_can_be_sent_and_is_logged_in_short():
    tab = Tab(client_of(lambda: Echo(spaces.Box(-np.inf, np.inf, (4096,))), "random"), "random")
    assert tab.view["controls"][-1]["high"] is None
    (line,) = send(tab, [-1 / 3e5] * 4096).json()["log"]
    assert line["label"] == "-3.33e-06 " * 12 + "…"


def test_seats_with_numbered_and_with_continuous_actions_can_be_played_and_watched(tmp_path):
    def game():
        return Echo(spaces.Discrete(3, start=7), spaces.Box(0, 1, (2,)))

    twin = ppo_player(tmp_path / "p", find_game(game).spec, memory=4)
    client = client_of(game, name := str(tmp_path / "p"))
    assert Tab(client, name).play(2)["log"] == [{"seat": 0, "label": "9"}]
    assert send(Tab(client, name), [0.5]).status_code == 400
    log = Tab(client, name, seat=None).play(None)["log"]
    shown = [float(word) for line in log for word in line["label"].split()]
    played = [twin.act(np.float32([step]), {}, agent) for step in range(3) for agent in "ab"]
    assert shown == pytest.approx(np.hstack(played), rel=0.01)


def test_sliders_and_lists_make_a_move_and_keep_their_values(page):
    with serving(Roster(find_game(mixed), ["random"])) as address:
        page.goto(address)
        expect(page.locator("#controls select").first.locator("option")).to_have_text(["-1", "0"])
        page.get_by_label("aim[0], slider").press("End")
        page.get_by_label("use[0]").check()
        (number := page.get_by_label("aim[1]", exact=True)).fill("7.5")
        for step in "123":
            number.press("Enter")
            expect(page.locator("#table")).to_have_attribute("data-step", step)
        line = "aim: 0.1 7.5, tool[0]: -1, tool[1]: 5, use: 1"
        expect(page.locator("#log .seat0")).to_have_text([line] * 3)
        expect(page.locator("#controls")).to_be_hidden()


def test_probabilities_are_shown_as_probabilities(page, tmp_path):
    ppo_player(tmp_path / "p", (game := find_game("kuhn_poker")).spec, spread=0, samples=True)
    with serving(Roster(game, [str(tmp_path / "p")])) as address:
        page.goto(address)
        page.check("#values")
        expect(page.locator("#moves small")).to_have_text(["50%", "50%"])
        expect(page.locator("#values-note")).to_contain_text("The probability that it would play")
