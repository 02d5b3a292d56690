"""`gymleague play`: serve a local page where a person plays an agent."""

from typing import Annotated

import typer

from gymleague.cli.options import (
    GameArgs,
    GameArgument,
    GameSettings,
    Networks,
    OwnAlgorithm,
    Seed,
    SensorOption,
    game_keywords,
)
from gymleague.errors import import_extra


def play(
    game: GameArgument,
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER...",
            help="A run folder, a saved player, a folder of levels, alphabeta:4, bot.py, ... "
            "Name one for each seat or side to watch them play each other.",
        ),
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes any.")] = 8765,
    game_arg: GameArgs = None,
    settings: GameSettings = None,
    network: Networks = None,
    sensor: SensorOption = None,
    algorithm: OwnAlgorithm = None,
    seed: Seed = None,
) -> None:
    """Play an agent in your browser, see its value for each move, or watch players.

    Example: gymleague play connect_four_v3 runs/c4
    """
    for module in ("fastapi", "uvicorn", "PIL"):
        import_extra(module, "web")
    from gymleague.arena.game_log import title_of
    from gymleague.games.options import GameOptions
    from gymleague.players.run_options import with_runs
    from gymleague.players.user_code import UserCode
    from gymleague.web.play.roster import Roster, action_bins_of
    from gymleague.web.play.server import listen, make_app, make_server

    code = UserCode(network, sensor, algorithm)
    with listen(port) as socket:
        options = GameOptions(**game_keywords(game_arg, settings, sensor=sensor))
        options = with_runs(options, game, players)
        found = options.completed(action_bins=action_bins_of(players, code)).find(game, render=True)
        title = title_of(found.spec.name, options.arg_reprs)
        app = make_app(Roster(found, players, code), seed, title)
        print(f"Play at http://127.0.0.1:{socket.getsockname()[1]}/ (Ctrl-C stops)", flush=True)
        make_server(app).run([socket])
