"""One HTML file, which works offline and steps through games."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymleague.arena.replay import Replayer
from gymleague.web.replay.stills import stride_for
from gymleague.web.scene import Scene
from gymleague.web.templates import render
from gymleague.web.venue import Venue

MAX_STEPS = 20_000
"""A page takes no further game once it holds this many steps, since replaying them is slow."""
_ROOT = r"(?:/|[A-Z]:\\)\S"
_ABSOLUTE_PATH = re.compile(rf"""(?<=["']){_ROOT}[^"'\n]*|(?<![^\s(]){_ROOT}[^\s"')]*""")


class Page(NamedTuple):
    html: str
    numbers: list[int]
    """The numbers of the games on the page."""


def replay_page(replayer: Replayer, numbers: Iterable[int], most_bytes: int = 0) -> Page:
    """Build a page with the first of these games, and further ones until it has `most_bytes`."""
    venue = Venue(replayer.game, [""])
    games, size, steps = {}, 0, 0
    for number in numbers:
        games[number] = game = _game(replayer, venue, number)
        size, steps = size + len(json.dumps(game)), steps + len(game["steps"])
        if size >= most_bytes or steps >= MAX_STEPS:
            break
    title = replayer.log.recipe.title
    data = {"agents": venue.agents, "first": next(iter(games)), "games": games}
    return Page(render("replay.html", title=title, data=data), list(games))


def _game(replayer: Replayer, venue: Venue, number: int) -> dict[str, Any]:
    record, steps = replayer.record(number), []
    scene, stride, has_images = Scene(venue, replayer.games), 1, False
    for step, (moves, returns) in enumerate(replayer.positions(number, scene.playing)):
        shown: dict[str, Any] = {}
        if not has_images or not step % stride or not replayer.games.acting.any():
            shown = scene.shown(hides_nothing=True)
        if not step and (has_images := "image" in shown):
            stride = stride_for(replayer, record)
        played = [{"seat": seat, "name": name, "random": random} for seat, _, name, random in moves]
        steps.append({"moves": played, "returns": returns, **shown})
    players = [replayer.log.names[player] for player in record.players]
    result = venue.result(np.array(record.returns), None)
    if forfeits := record.forfeits:
        quit = {forfeit.seat for forfeit in forfeits}
        left = [seat for side in venue.sides if quit.isdisjoint(side) for seat in side]
        names = list(dict.fromkeys(players[seat] for seat in left))
        result = f"{' and '.join(names)} win{'s' * (len(names) == 1)} by forfeit" if left else ""
    faults = [
        f"{players[s]} forfeits ({why}): {without_folders(text)}" for s, why, text in forfeits
    ]
    return {"players": players, "result": result, "forfeit": "\n".join(faults), "steps": steps}


def without_folders(error: str) -> str:
    """Return an error's text for a page that others read, with no absolute paths of its files."""

    def shortened(match: re.Match[str]) -> str:
        path = Path(match[0])
        return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name

    return _ABSOLUTE_PATH.sub(shortened, error)
