from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyspiel
import pytest

from gymleague.errors import InputError
from gymleague.games.inspection.survey import random_actions
from gymleague.games.lookup import find_game
from gymleague.observation.sensors import Sensor
from gymleague.parallel.worker import Worker


def start(name, size, **options):
    games = find_game(f"openspiel:{name}", compiled=False, **options).open(size)
    games.reset(np.arange(size), np.arange(size))
    return games


@pytest.mark.parametrize(
    "name", ["leduc_poker(players=3)", "tic_tac_toe", "goofspiel(num_cards=4)", "2048", "matrix_pd"]
)
def test_rows_masks_and_returns_equal_openspiels(name):
    games, rng = start(name, 3), np.random.default_rng(0)
    recall = pyspiel.load_game(name).get_type().provides_information_state_tensor
    for _ in range(2):
        returns = np.zeros(games.acting.shape)
        while games.acting.any():
            for game, seat in np.argwhere(games.acting).tolist():
                [state] = games.positions(np.array([game]))
                tensor = (state.information_state_tensor if recall else state.observation_tensor)(
                    seat
                )
                view, _ = games.view(game, seat)
                assert games.observations[0][game, seat].tolist() == tensor
                assert view["observation"].tolist() == tensor
                for mask in games.masks[0][game, seat], view["action_mask"]:
                    assert np.flatnonzero(mask).tolist() == state.legal_actions(seat)
            games.step(random_actions(games, rng.random(games.acting.shape)))
            returns += games.reward
            assert returns.tolist() == [state.returns() for state in games.positions(np.arange(3))]
        games.reset(np.arange(3), np.arange(3) + 10)


def test_consecutive_seeds_deal_every_hand_equally_often():
    deals = [
        tuple(state.history()) for state in start("kuhn_poker", 3000).positions(np.arange(3000))
    ]
    counts = np.unique(deals, axis=0, return_counts=True)[1]
    assert len(counts) == 6 and np.abs(counts - 500).max() < 70


def test_positions_are_copies():
    games = start("tic_tac_toe", 1)
    games.positions(np.array([0]))[0].apply_action(4)
    assert games.render(0) == "...\n...\n..."


def test_truncation_shows_every_seat_its_last_observation():
    games = start("tic_tac_toe", 1, max_steps=1)
    with pytest.warns(UserWarning, match="truncated"):
        games.step(np.int32([[4, 0]]))
    assert games.truncated.all() and not games.acting.any()
    state = games.positions(np.array([0]))[0]
    assert games.observations[0][0].tolist() == [state.observation_tensor(s) for s in (0, 1)]


def test_a_users_sensor_reads_the_tensor():
    class Empty(Sensor):
        shape = (1,)

        def write_observation(self, buffer):
            buffer[0] = self.observation[:9].sum()

    games = start("tic_tac_toe", 1, sensor=lambda space: Empty())
    games.step(np.int32([[4, 0]]))
    assert games.observations[0][0, 1] == games.masks[0][0, 1].sum() == 8


def test_parameters_come_in_the_name_or_as_arguments():
    for game in (
        find_game("openspiel:kuhn_poker(players=3)"),
        find_game("openspiel:kuhn_poker", {"players": 3}),
    ):
        assert (game.spec.name, len(game.spec.agents)) == ("openspiel:kuhn_poker(players=3)", 3)
        assert game.rules is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("kun_poker", "did you mean 'openspiel:kuhn_poker'"),
        ("kuhn_poker(player=3)", "did you mean 'players'"),
        ("kuhn_poker(players=many)", "of type int"),
        ("kuhn_poker(players=1)", "cannot make"),
        ("kuhn_poker(players=3", "bracket"),
        ("tic_tac_toe(size=4)", "takes no arguments"),
        ("mfg_crowd_modelling", "mean-field"),
        ("morpion_solitaire", "no tensor"),
    ],
)
def test_refusals(name, message, capfd):
    with pytest.raises(InputError, match=message) as caught:
        find_game(f"openspiel:{name}")
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


def test_a_game_inside_another_gets_the_seed():
    games = start("zerosum(game=negotiation())", 3)
    games.reset(np.arange(3), np.array([5, 5, 6]))
    first, again, other = games.observations[0][:, 0].tolist()
    assert first == again != other


def test_games_in_python_and_from_factories_play_in_a_fresh_process(tmp_path):
    own = Path(find_spec("open_spiel.python.games.kuhn_poker").origin).read_text()
    (tmp_path / "own.py").write_text(own.replace("python_kuhn_poker", "own_poker"))
    named = [
        f"{tmp_path}/own.py:KuhnPokerGame",
        "openspiel:own_poker",
        "openspiel:zerosum(game=own_poker())",
        "openspiel:python_block_dominoes",
        lambda: pyspiel.load_game("python_tic_tac_toe"),
        lambda: pyspiel.load_game("negotiation"),
    ]
    found = [find_game(name) for name in named]

    def play():
        returns = []
        for game in found:
            games = game.open(1)
            games.reset(np.arange(1), np.arange(1))
            while games.acting.any():
                games.step(games.masks[0].argmax(axis=2))
            returns.append(games.reward.tolist())
        return returns

    with Worker(lambda: SimpleNamespace(play=play)) as worker:
        assert worker.call("play") == play()
    assert play()[4] == [[1, -1]]


def test_a_python_observer_that_replaces_its_parts_still_shows_the_position():
    games = find_game("openspiel:python_liars_poker").open(1)
    games.reset(np.arange(1), np.arange(1))
    for _ in range(3):
        state, seat = games.live(0), int(games.acting[0].argmax())
        assert games.observations[0][0, seat].tolist() == state.information_state_tensor(seat)
        games.step(np.full((1, 2), state.legal_actions()[1]))
