"""What each release wrote still opens whole. `tests/samples/write.py` made the samples."""

import csv
import json
import shutil
import tomllib
from collections import Counter
from contextlib import closing
from functools import reduce
from operator import getitem
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import gymleague
from gymleague.algorithms.registry import find_algorithm
from gymleague.arena.levels.folder import read_levels
from gymleague.storage import read_json
from gymleague.training.formats import RUN
from gymleague.training.setup.config import Config
from tests.samples.probes import (
    actions_of,
    league_of,
    opening_chances,
    play_cup,
    play_episode,
    play_tournament,
    read_tree,
    replayed,
)
from tests.samples.recipes import RUNS, TOURNAMENTS

RELEASES = sorted((Path(__file__).parents[1] / "samples").glob("v*"))
COUNTERS = ("updates", "start", "stop")
each_run = pytest.mark.parametrize("name", RUNS)


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def samples(request, tmp_path, monkeypatch):
    """Work within a copy of one release's samples."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "samples"))


pytestmark = pytest.mark.usefixtures("samples")


def expected(name):
    path = Path("expected", f"{name}.json")
    if not path.exists():
        pytest.skip("this sample came with a later release")
    return json.loads(path.read_text())


def resumed(name, **options):
    game = RUNS[name].game
    given_again = None if isinstance(game, str) else game
    return gymleague.Training.resume(
        f"runs/{name}", game=given_again, workers=0, device="cpu", **options
    )


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*path, key))
    else:
        yield path, node


def same_moves(history, other, steps):
    """Whether the games under way went alike. Past a game's last step lie those of earlier ones."""
    if not isinstance(other, np.ndarray) or (other.dtype, other.shape) != (
        history.dtype,
        history.shape,
    ):
        return False
    played = np.arange(history.shape[1]) < steps[:, None]
    return np.array_equal(history[played], other[played])


def lost_between(old, new):
    """The paths of the arrays and counters of one checkpoint that another holds nowhere.

    Keys and nesting may change between versions, so only contents are compared. Each is matched
    once, or a target network could pass for the online one that it equals.
    """

    def content(leaf):
        return (leaf.dtype, leaf.shape, leaf.tobytes()) if isinstance(leaf, np.ndarray) else leaf

    held, lost = Counter(content(leaf) for _, leaf in leaves(new)), []
    for path, leaf in leaves(old):
        if path[-1] == "history":
            steps = reduce(getitem, path[:-1], old)["steps"]
            if not any(same_moves(leaf, other, steps) for _, other in leaves(new)):
                lost.append("history")
        elif path[-1] == "holding":  # Version 1's held actions, which are now a policy's memory.
            if leaf.any() and not held[content(leaf.astype(np.float32))]:
                lost.append("holding")
        elif leaf.size if isinstance(leaf, np.ndarray) else path[-1] in COUNTERS:
            held[content(leaf)] -= 1
            if held[content(leaf)] < 0:
                lost.append(".".join(map(str, path)))
    return lost


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@each_run
def test_each_player_and_member_takes_the_same_actions(name):
    release = expected(name)
    for suffix, members in release["players"].items():
        player = gymleague.load(f"runs/{name}{suffix}")
        assert [weight for weight, _ in player.members] == [m["weight"] for m in members]
        players = [member for _, member in player.members] if len(members) > 1 else [player]
        for played, member in zip(players, members, strict=True):
            # None stands where the best values are so close that another CPU may differ.
            pairs = zip(actions_of(played, release["episodes"]), member["actions"], strict=True)
            clear = [None if before is None else now for now, before in pairs]
            assert clear == member["actions"], suffix


def test_a_mixture_plays_as_one_of_its_members_and_draws_several():
    release, player = expected("mixture"), gymleague.load("runs/mixture", seed=0)
    for seat in RUNS["mixture"].agents:
        steps = [step for e in release["episodes"] if e["agent"] == seat for step in e["steps"]]
        game = [{"agent": seat, "dtype": release["episodes"][0]["dtype"], "steps": steps}]
        drawn = {tuple(actions_of(player, game)) for _ in range(20)}
        assert len(drawn) > 1
        assert drawn <= {tuple(actions_of(member, game)) for _, member in player.members}


@each_run
def test_a_run_that_is_opened_and_saved_loses_nothing(name):
    release, run = expected(name), Path("runs", name)
    (stored,) = (run / "checkpoints").iterdir()
    old, training = read_tree(stored), resumed(name)
    assert {key: getattr(training.result, key) for key in release["counts"]} == release["counts"]
    assert training.sides == release["sides"]
    (run / "league.safetensors").unlink()
    with closing(iter(training)) as statuses:
        next(statuses, None)  # A run saves before its first move, and then not until it is closed.
        first = min(set((run / "checkpoints").glob("*.safetensors")) - {stored})
        assert lost_between(old, read_tree(first)) == []
        assert league_of(run) == release["league"]


@each_run
def test_a_run_is_given_every_setting_that_it_predates_switched_off(name):
    """A setting that the migration leaves out would be derived anew, and change the run."""
    expected(name)
    file = Path("runs", name, "run.json")
    stored, run = json.loads(file.read_text())["config"], read_json(file, RUN)
    today = Config().model_dump() | find_algorithm(run["algorithm"]).Config().model_dump()
    for section, settings in today.items():
        assert run["config"][section].keys() == settings.keys()
        added = {key: run["config"][section][key] for key in settings.keys() - stored[section]}
        assert not any(added.values())


@each_run
def test_a_run_trains_on(name):
    before, metrics = expected(name)["counts"], Path("runs", name, "metrics.jsonl")
    history = metrics.read_text()
    result = resumed(name, moves=300).finish()
    assert before["moves"] + 300 <= result.moves < before["moves"] + 400
    assert result.snapshots > before["snapshots"]
    assert result.stopped is None
    assert metrics.read_text().startswith(history)
    added = metrics.read_text().removeprefix(history).splitlines()
    assert any(json.loads(line)["loss"] for line in added)
    assert gymleague.load(result.run).members


def records_of(standings):
    return {
        (pair[player], pair[opponent]): (pair[wins], pair["draws"])
        for pair in standings["pairs"]
        for player, opponent, wins in [("a", "b", "wins"), ("b", "a", "losses")]
    }


@pytest.mark.parametrize("name", TOURNAMENTS)
def test_a_tournament_goes_on_to_the_same_results(name):
    release, results = expected(name), f"tournaments/{name}/results.csv"
    stored, counts = len(rows_of(results)), []
    standings = play_tournament(name, on_progress=lambda played, _: counts.append(played)).to_json()
    assert bool(counts) == (name == "half-played")
    assert all(count > stored for count in counts)
    for now, before in zip(rows_of(results), rows_of(f"expected/{name}.csv"), strict=True):
        assert now.items() >= before.items()
    # Where stakes vary the release ranked by Elo, so the order may differ.
    assert records_of(standings) == records_of(release)
    by_name = [sorted(each["players"], key=lambda p: p["name"]) for each in (standings, release)]
    for now, before in zip(*by_name, strict=True):
        kept = {key: before[key] for key in ("name", "games", "score", "elo", "forfeits")}
        assert {key: now[key] for key in kept} == pytest.approx(kept, abs=0.01)


def test_a_tournament_refuses_a_player_whose_weights_have_changed():
    shutil.copy("runs/mixture/snapshots/main-0001.safetensors", "runs/mixture/player.safetensors")
    with pytest.raises(gymleague.InputError, match="another tournament"):
        play_tournament("half-played")


@pytest.mark.parametrize("name", [*RUNS, *TOURNAMENTS])
def test_a_report_can_be_written(name, cli):
    release = expected(name)
    if name in RUNS:
        folder, shown = f"runs/{name}", f"{release['counts']['moves']:,}"
    else:
        folder, shown = f"tournaments/{name}", release["players"][0]["name"]
    assert cli("report", folder, "--out", "report.html")[0] == 0
    assert shown in Path("report.html").read_text(encoding="utf-8")


def test_stored_games_replay_and_a_cup_takes_a_late_entrant(cli):
    release, before = expected("events"), rows_of("tournaments/cup/results.csv")
    assert records_of(play_cup().to_json()) == records_of(release["cup"])
    assert play_cup("late=random")["late"].games
    assert rows_of("tournaments/cup/results.csv")[: len(before)] == before
    for folder, games in release["replays"].items():
        for now, then in zip(replayed(folder, len(games)), games, strict=True):
            assert dict(leaves(now)).items() >= dict(leaves(then)).items()
    assert cli("report", "match", "--out", "report.html")[0] == 0
    assert "player_1" in Path("report.html").read_text(encoding="utf-8")


def test_levels_play_as_they_did():
    release = expected("events")["levels"]
    assert [Path(one.file).as_posix() for one in read_levels("levels").levels] == list(release)
    for file, chances in release.items():
        assert opening_chances(file) == pytest.approx(chances, abs=0.01)


def test_every_setting_of_a_config_is_taken():
    given = dict(leaves(tomllib.loads(Path("config.toml").read_text())))
    gymleague.train("kuhn_poker", "run", config="config.toml", moves=200, seed=0, workers=0)
    taken = dict(leaves(json.loads(Path("run/run.json").read_text())["config"]))
    assert {key: taken.get(key) for key in given} == given


def test_a_gymnasium_spec_makes_the_same_environment():
    spec = EnvSpec.from_json(Path("env_spec.json").read_text())
    with gymnasium.make(spec) as env:
        seen = [observation.tolist() for observation, _ in play_episode(env, seed=0)]
    assert seen == expected("env_spec")["observations"]
    envs = gymnasium.make_vec(spec, 2, vectorization_mode="vector_entry_point")
    assert len(envs.reset(seed=0)[0]) == 2
    envs.close()
