import json
from pathlib import Path

import gymnasium
import pytest
from gymnasium.spaces import Discrete

import gymleague
from gymleague.games.options import GameOptions
from gymleague.players.run_options import with_runs
from gymleague.training.run_folder import RunFolder

NIM = Path(__file__).parents[2] / "envs/nim.py"
GAME = f"{NIM}:env"
pytestmark = pytest.mark.filterwarnings("ignore:.*learned nothing")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, stones, teams in [("nine", 9, "together"), ("plain", None, None)]:
        given = {"game_args": stones and {"stones": stones}, "settings": {"game.teams": teams}}
        gymleague.train(GAME, folder / name, moves=100, seed=0, workers=0, **given)
    return folder / "nine", folder / "plain"


def test_every_way_to_name_a_run_brings_its_options(runs, caplog):
    run = runs[0]
    snapshot = next(run.glob("snapshots/*.safetensors"))
    for players in [
        run,
        ["random", f"best={run}"],
        {"old": f"{run}@{snapshot.stem}"},
        f"search:5:{run}",
        [run / "player.safetensors", snapshot],
        gymleague.load(run),
    ]:
        for game in (GAME, "envs.nim:env"):
            found = with_runs(GameOptions(), game, players)
            assert (found.game_args, found.teams) == ({"stones": 9}, "together")
    assert set(caplog.messages) == {f"Using stones=9, game.teams='together', as {run} did."}


def test_what_the_call_gives_wins_and_another_game_takes_nothing(runs, caplog):
    given = GameOptions(game_args={"stones": 5}, teams="apart")
    assert with_runs(given, GAME, runs) == given
    for game in ("tictactoe_v3", "other.py:env", lambda stones=3: None):
        assert with_runs(GameOptions(), game, runs) == GameOptions()
    assert not caplog.messages


def test_runs_that_disagree_are_refused(runs):
    with pytest.raises(gymleague.InputError, match=r"differ in stones.*--game-arg stones=VALUE"):
        with_runs(GameOptions(), GAME, runs)
    with pytest.raises(gymleague.InputError, match=r"differ in the teams.*game\.teams"):
        with_runs(GameOptions(game_args={"stones": 9}), GAME, runs)


def test_an_argument_that_the_game_has_lost_is_left_out(runs, tmp_path):
    (changed := tmp_path / "nim.py").write_text("def env(heaps=2): ...")
    assert with_runs(GameOptions(), f"{changed}:env", runs[0]).game_args == {}


@pytest.mark.parametrize("way", ["start", "guest"])
def test_a_new_run_stores_what_it_took(runs, tmp_path, way):
    given = {"start_from": runs[0], "settings": {}}
    if way == "guest":
        given = {"settings": {"league.players": [str(runs[0])], "game.teams": "apart"}}
    gymleague.train(GAME, tmp_path, moves=1, workers=0, **given)
    stored = RunFolder(tmp_path).record().game_options
    assert stored.game_args == {"stones": 9}
    assert stored.teams == given["settings"].get("game.teams", "together")


@pytest.mark.parametrize("second", ["Other", "A2C"])
def test_players_of_two_algorithms_meet(cli, tmp_path, second):
    source, flags = (NIM.parents[1] / "agents/advantage_actor_critic.py").read_text(), []
    for file, name in [("one", "A2C"), ("two", second)]:
        (tmp_path / f"{file}.py").write_text(source.replace("A2C", name))
        flags += ["--algorithm", own := f"{tmp_path / file}.py:{name}"]
        gymleague.train(GAME, tmp_path / file, moves=1, workers=0, algorithm=own)
    assert cli("tournament", GAME, tmp_path / "one", tmp_path / "two", "--games", 2, *flags)[0] == 0
    for file in ("one", "two"):
        policy = gymleague.load(tmp_path / file, algorithm=flags[1::2]).members[0][1].policies[0]
        assert type(policy).__module__.startswith(file)


NETWORK = """
from torch import nn

def Net(shape, outputs):
    return nn.Sequential(nn.Linear(shape[0], 4), nn.{}(), nn.Linear(4, outputs))
"""


def test_players_of_two_networks_meet_though_their_weights_fit_both(cli, tmp_path):
    kinds, flags = ["Tanh", "ELU"], []
    for kind in kinds:
        (file := tmp_path / f"with_{kind}.py").write_text(NETWORK.format(kind))
        flags += ["--network", f"{file}:Net"]
        gymleague.train(GAME, tmp_path / kind, moves=1, workers=0, network=flags[-1])
    for command in ("tournament", "match"):
        assert cli(command, GAME, *(tmp_path / k for k in kinds), "--games", 2, *flags)[0] == 0
    (moved := tmp_path / "moved").mkdir()
    networks = [f"{file.rename(moved / file.name)}:Net" for file in tmp_path.glob("*.py")]
    for kind in kinds:
        assert kind in repr(gymleague.load(tmp_path / kind, network=networks).policies[0])
    loose = (tmp_path / "ELU/player.safetensors").rename(moved / "player.safetensors")
    with pytest.raises(gymleague.InputError, match="no run says which of these networks"):
        gymleague.load(loose, network=networks)


def test_load_exploit_play_and_the_self_play_environment_take_a_runs_arguments(
    cli, tmp_path, monkeypatch
):
    run = str(gymleague.train(GAME, tmp_path, moves=1, workers=0, game_args={"stones": 1}).run)
    # The number of stones sizes the observation, so the default game would not fit the player.
    assert gymleague.load(run, GAME).spec.groups[0].width == 2
    env = gymnasium.make("gymleague:gymleague/SelfPlay-v0", game=GAME, opponent=run, seat=0)
    assert env.reset(seed=0)[0] == 1
    # With one stone there is one move, so nothing can be exploited.
    assert gymleague.exploit(GAME, run, moves=50, workers=0).high == 0
    served = []
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: served.append(True))
    status, _, said = cli("play", GAME, run, "--port", 0)
    assert (status, served) == (0, [True]), said


class Menu(gymnasium.Env):
    """One choice among named actions, of which only "attack" pays."""

    observation_space = Discrete(1)

    def __init__(self, names="wait attack flee"):
        self.metadata = {"action_names": names.split()}
        self.action_space = Discrete(len(names.split()))

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, float(self.metadata["action_names"][action] == "attack"), True, False, {}


def test_a_run_still_attacks_in_later_commands_and_in_a_changed_game(cli, tmp_path):
    game, old = "tests.players.test_run_options:Menu", tmp_path / "old"
    gymleague.train(game, old, moves=600, seed=0, game_args={"names": "attack wait flee"})
    status, printed, _ = cli("match", game, old, "--games", 10, "--json")
    assert status == 0 and json.loads(printed)["seats"][0]["mean_return"] == 1
    assert gymleague.tournament(game, [old, "random"], 10).players[0].mean_return == 1
    changed = {"game_args": {"names": "defend wait flee attack"}, "start_from": old}
    new = gymleague.train(game, tmp_path / "new", moves=1, **changed).run
    assert gymleague.load(new).act(0, {}) == 3
