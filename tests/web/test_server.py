import base64
import io
import re
import signal
import subprocess
import sys
from functools import partial

import httpx
import numpy as np
import pettingzoo
import pytest
from PIL import Image

from gymleague.cli.play import play
from gymleague.errors import InputError
from gymleague.games.lookup import find_game
from gymleague.players.lookup import load
from gymleague.players.user_code import UserCode
from gymleague.web.play.roster import Roster, action_bins_of
from gymleague.web.play.server import MAX_TABLES, listen
from tests.support.action_values import action_values
from tests.support.browser import serving
from tests.support.foreseeable_players import save_untrained
from tests.support.systems import posix_only
from tests.support.tab import LEFTMOST, Tab, client_of
from tests.support.untrained_players import ppo_player

NEW_GAME = "/api/games?advice=false"


def test_illegal_stale_and_untimely_moves_are_refused_and_change_nothing():
    tab = Tab(client_of("connect_four", LEFTMOST), LEFTMOST)
    board = tab.play(0, 0, 0)["board"]["owners"]
    for action, step in [(0, 6), (7, 6), (-1, 6), (-2, 6), (None, 6), (3, 4), (3, 7)]:
        assert tab.send(action, step).status_code == 409
    for action in ["3", 3.5, True, [3]]:
        assert tab.send(action).status_code == 400
    tab.send(3)
    board[5][3] = 0
    assert tab.view["board"]["owners"] == board
    assert tab.send(3).json() == {"detail": "It is not your turn."}
    assert tab.play(None, 3, 3, 3)["status"] == "You win"
    assert "over" in tab.send(4).json()["detail"]


def test_two_tabs_share_nothing_even_with_one_stateful_object():
    client = client_of("connect_four", "it=tests.support.foreseeable_players:counting")
    first, second = Tab(client, "it"), Tab(client, "it")
    for _ in range(3):
        first.play(6)
        second.play(5)
    assert [move["label"] for move in first.view["log"]] == list("gagbgc")
    assert [move["label"] for move in second.view["log"]] == list("fafbfc")


def test_only_so_many_games_are_kept_and_the_idlest_goes():
    client = client_of("connect_four", "random")
    busy, idle, replaced = (Tab(client, "random") for _ in range(3))
    Tab(client, "random", replaces=replaced.view["id"])
    assert replaced.send(0).status_code == 404
    busy.play(0)
    for _ in range(MAX_TABLES - 2):
        Tab(client, "random")
    assert (busy.send(1).status_code, idle.send(1).status_code) == (200, 404)


def test_other_sites_are_refused():
    with serving(Roster(find_game("connect_four"), ["random"])) as address:
        body = {"seat": 0, "players": ["random"] * 2}
        with httpx.Client(base_url=address, trust_env=False) as client:

            def status(**headers):
                return client.post(NEW_GAME, json=body, headers=headers).status_code

            assert status() == status(origin=address) == 200
            for origin in ["http://site.example", "null", "http://127.0.0.1:1", address + "0"]:
                assert status(origin=origin) == 403
            for host in ["site.example", "localhost.site.example"]:
                assert status(host=host, origin=f"http://{host}") == 403
            assert client.post(NEW_GAME, content=b" " * 20_000).status_code == 413
            assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


@pytest.mark.parametrize(
    "body", [{"players": ["random", LEFTMOST]}, {"seat": 2}, {"seat": -1}, {"players": ["random"]}]
)
def test_only_offered_players_and_real_seats_can_be_asked_for(body):
    client = client_of("connect_four", "random")
    answer = client.post(NEW_GAME, json={"seat": 0, "players": ["random"] * 2, **body})
    assert answer.status_code == 400


def test_a_request_does_not_wait_out_a_thinking_player(monkeypatch):
    monkeypatch.setattr("gymleague.web.play.server.WAIT_SECONDS", 0)
    tab = Tab(client_of("connect_four", LEFTMOST), LEFTMOST, seat=None)
    game = f"/api/games/{tab.view['id']}"
    view = tab.client.post(f"{game}/moves?advice=false", json={"step": 0}).json()
    assert (view["thinking"], view["log"]) == (True, [])
    while view["thinking"]:
        view = tab.client.get(f"{game}?advice=false").json()
    assert view["log"] == [{"seat": 0, "label": "a"}]


def test_a_busy_port_is_one_line_and_the_socket_is_loopback():
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"^cannot use port {port}: .*in use.*--port$"):
            play("connect_four", ["random"], port)


def test_a_players_exception_reaches_the_page():
    tab = Tab(
        client_of("connect_four", "it=tests.support.foreseeable_players:broken"), "it", seat=1
    )
    assert tab.send(None).json()["error"].startswith("KeyError: '<b>lost</b>'")
    assert tab.view["over"]


def test_a_snapshots_values_are_those_it_gives_in_the_real_game(tmp_path):
    game = find_game("connect_four_v3")
    save_untrained(tmp_path / "player.safetensors", game)
    client = client_of("connect_four_v3", str(tmp_path))
    save_untrained(tmp_path / "snapshots/main-0001.safetensors", game, seed=1, frames=3)
    [name] = client.get("/api/setup").json()["players"]["Snapshots"]
    tab, env, twin = (
        Tab(client, name),
        pettingzoo.make("aec", "classic/connect_four-v3"),
        load(name),
    )
    env.reset()
    for action in (3, 4, 2):
        seen = env.observe("player_0"), {}, "player_0"
        values = action_values(twin, *seen)
        assert [move["value"] for move in tab.view["moves"]] == pytest.approx(values, abs=1e-5)
        twin.act(*seen)
        env.step(action)
        env.step(reply := twin.act(env.observe("player_1"), {}, "player_1"))
        assert tab.play(action)["log"][-1] == {"seat": 1, "label": "abcdefg"[reply]}


@pytest.mark.parametrize("seat", [0, 1])
def test_the_other_hand_is_hidden_until_the_end(seat):
    client = client_of("leduc_poker", "random")
    for _ in range(10):
        tab = Tab(client, "random", seat)
        while not tab.view["over"]:
            assert f"player_{1 - seat} holds ?" in tab.view["text"]
            assert re.search(f"player_{seat} holds [JQK]", tab.view["text"])
            tab.send(1).raise_for_status()


def test_an_openspiel_game_shows_the_seats_own_knowledge_and_names_actions():
    tab = Tab(client_of("openspiel:phantom_ttt", "random"), "random", seat=1)
    assert tab.view["step"] == 1
    assert "x" not in tab.view["text"]
    assert tab.view["log"] == []
    assert tab.view["moves"][0]["label"] == "o(0,0)"


def test_a_gymnasium_task_shows_its_frame_and_can_be_watched():
    tab = Tab(client_of("CartPole-v1", "random"), "random", seat=None)
    picture = Image.open(io.BytesIO(base64.b64decode(tab.view["image"].partition(",")[2])))
    assert np.asarray(picture).shape == (400, 600, 3)
    view = tab.play(None)
    assert (view["status"], view["seats"][0]["total"]) == (
        f"Game over: the return is {view['step']}",
        view["step"],
    )


def test_continuous_actions_are_cut_as_the_trained_player_cut_them(tmp_path):
    file = save_untrained(tmp_path / "p.safetensors", find_game("Pendulum-v1", action_bins=3))
    assert action_bins_of(["random", f"mine={file}"], UserCode()) == 3
    ppo_player(other := tmp_path / "other", find_game("Pendulum-v1").spec)
    assert action_bins_of([file, str(other)], UserCode()) is None
    tab = Tab(client_of("Pendulum-v1", file, str(other)), file, seat=None)
    assert tab.send(None).json()["log"][0]["label"] in ("-2", "0", "2")


@pytest.mark.parametrize("game", ["classic/rps-v2", "FrozenLake-v1"])
def test_leaving_one_pygame_game_does_not_break_another(game):
    client = client_of(game, "random")
    staying, leaving = Tab(client, "random"), Tab(client, "random")
    for tab in (staying, Tab(client, "random", replaces=leaving.view["id"])):
        assert tab.play(0)["image"]
    assert Tab(client, "random").play(0)["step"] == 1


@posix_only
def test_the_command_serves_until_ctrl_c():
    command = [sys.executable, "-m", "gymleague", "play", "FrozenLake-v1", "random", "--port", "0"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            setup = httpx.get(f"{address}api/setup", trust_env=False, timeout=30).json()
            process.send_signal(signal.SIGINT)
            assert (setup["game"], process.wait(30)) == ("FrozenLake-v1", 130)
        finally:
            process.kill()
