"""One HTML file, which works offline and steps through games."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from gymleague.arena.replay import Replayer, summary
from gymleague.web.replay.stills import stride_for
from gymleague.web.scene import Scene
from gymleague.web.templates import render

MAX_STEPS = 20_000
"""A page takes no further game once it holds this many steps, since replaying them is slow."""


class Page(NamedTuple):
    html: str
    numbers: list[int]
    """The numbers of the games on the page."""


def replay_page(replayer: Replayer, numbers: Iterable[int], most_bytes: int = 0) -> Page:
    """Build a page with the first of these games, and further ones until it has `most_bytes`."""
    scene = Scene(replayer.game, replayer.games, replayer.words)
    games, size, steps = {}, 0, 0
    for number in numbers:
        games[number] = game = _game(replayer, scene, number)
        size, steps = size + len(json.dumps(game)), steps + len(game["steps"])
        if size >= most_bytes or steps >= MAX_STEPS:
            break
    title, agents = replayer.log.recipe.title, replayer.log.recipe.agents
    data = {"agents": agents, "first": next(iter(games)), "games": games}
    return Page(render("replay.html", title=title, data=data), list(games))


def _game(replayer: Replayer, scene: Scene, number: int) -> dict[str, Any]:
    record, steps = replayer.record(number), []
    stride, has_images = 1, False
    for step, (moves, returns) in enumerate(replayer.positions(number)):
        shown: dict[str, Any] = {}
        if not has_images or not step % stride or not replayer.games.acting.any():
            shown = scene.shown(None, hides_nothing=True)
        if not step and (has_images := "image" in shown):
            stride = stride_for(replayer, record)
        played = [{"seat": seat, "name": name, "random": random} for seat, _, name, random in moves]
        steps.append({"moves": played, "returns": returns, **shown})
    return summary(replayer.log, number, record) | {"steps": steps}
