"""Games of installed packages, by the names that their own pages use."""

import sys

import gymnasium
import pytest

from gymleague.errors import InputError
from gymleague.games.lookup import find_game

REGISTER = (
    "import gymnasium\n"
    "def register(id): gymnasium.register(id, 'tests.support.scripted_games:Solo')\n"
)
FILES = {
    "lbdigging/__init__.py": REGISTER + "register('Digging-2p-v3')",
    "lbdigging/duels/__init__.py": "",
    "lbdigging/duels/duel_v4.py": "from tests.support.scripted_games import AtOnce as parallel_env",
    "tinyarcade.py": REGISTER + "def hook(): register('TinyArcade/Bricks-v1')",
    "digging-1.dist-info/METADATA": "Name: digging\nVersion: 1\nRequires-Dist: gymnasium>=1",
    "arcade-1.dist-info/METADATA": "Name: arcade\nVersion: 1",
    "arcade-1.dist-info/RECORD": "tinyarcade.py,,",
    "arcade-1.dist-info/entry_points.txt": "[gymnasium.envs]\nTinyArcade = tinyarcade:hook",
    "shovel.py": "raise RuntimeError('no game is in here')",
    "shovel-1.dist-info/METADATA": "Name: shovel\nVersion: 1",
    "shovel-1.dist-info/RECORD": "shovel.py,,",
}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    record = "\n".join(f"{name},," for name in FILES if "digging" in name)
    for name, text in (FILES | {"digging-1.dist-info/RECORD": record}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for game_id in ("Digging-2p-v3", "TinyArcade/Bricks-v1"):
        gymnasium.registry.pop(game_id, None)
    for name in [name for name in sys.modules if name.startswith(("lbdigging", "tinyarcade"))]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("name", "seats"),
    [
        ("Digging-2p-v3", 1),
        ("TinyArcade/Bricks-v1", 1),
        ("tinyarcade:TinyArcade/Bricks-v1", 1),
        ("duel_v4", 2),
        ("lbdigging.duels.duel_v4", 2),
    ],
)
def test_a_game_is_found_though_its_package_is_not_imported(name, seats):
    spec = find_game(name, {"beats": []}).spec
    assert (spec.name, len(spec.agents)) == (name, seats)


def test_a_package_that_holds_no_games_is_never_imported():
    with pytest.raises(InputError, match="unknown game"):
        find_game("Shovel-v0")
