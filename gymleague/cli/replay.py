"""`gymleague replay`: list stored games, or show one of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gymleague.cli.options import Json, print_json
from gymleague.cli.tables import printable
from gymleague.errors import PAGE_SIGNATURE, InputError, import_extra, require_ours
from gymleague.shell import quoted

if TYPE_CHECKING:
    from gymleague.arena.game_log import GameLog
    from gymleague.arena.replay import Replayer


def replay(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The --out folder of a tournament or a match.")
    ],
    game: Annotated[
        int | None, typer.Option(metavar="N", help="Show the Nth game of results.csv, from 1.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html|FILE.gif", help="Write the game as a page or a GIF."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="GAME", help="Where the game's code is, if it has moved.")
    ] = None,
    json: Json = False,
) -> None:
    """List the games of a tournament or a match, or play one of them again.

    Example: gymleague replay cup --game 7 --out game.html
    """
    from gymleague.arena.replay import log_in, replaying

    if out and (out.suffix.lower() not in (".html", ".htm", ".gif") or out.is_dir()):
        raise InputError(f"{out} is neither a page nor a GIF; give one like game.html or game.gif")
    if out and game is None:
        raise InputError("--out writes one game; say which, as in --game 1")
    log = log_in(folder)
    if game is None:
        _list(log, json)
        return
    with replaying(log, source, render=out is not None) as replayer:
        if out:  # First, as it closes trial games, which may shut pygame down for one that is open.
            _write(replayer, game, out.expanduser())
        shown = replayer.to_json(game)
    if json:
        print_json(shown)
    elif not out:
        print(_line(shown | {"forfeit": None}))
        for number, move in enumerate(shown["moves"], start=1):
            random = " (random)" * move["opening"]
            print(printable(f"{number:>5}. {move['agent']}: {move['name']}{random}"))
        if forfeit := shown["forfeit"]:
            message = "{player} forfeits ({reason}): {detail}".format(**forfeit)
            print(*map(printable, message.splitlines()), sep="\n")


def _list(log: "GameLog", as_json: bool) -> None:
    from gymleague.arena.replay import summary

    games = (summary(log, number, record) for number, record in log)
    if as_json:
        print_json({"game": log.recipe.title, "games": list(games)})
        return
    print(printable(f"{len(log):,} games of {log.recipe.title}"))
    for one in games:
        print(_line(one))
    print(f"To see one: gymleague replay {quoted(log.path.parent)} --game N --out game.html")


def _line(game: dict[str, Any]) -> str:
    seats = zip(game["players"].values(), game["returns"].values(), strict=True)
    line = f"Game {game['game']}: " + ", ".join(f"{name} {total:z.4g}" for name, total in seats)
    if forfeit := game["forfeit"]:
        line += "; {player} forfeits ({reason})".format(**forfeit)
    return printable(line)


def _write(replayer: "Replayer", game: int, out: Path) -> None:
    for module in ("jinja2", "PIL"):
        import_extra(module, "web")
    from gymleague.storage import replacing, writing
    from gymleague.web.replay.page import replay_page
    from gymleague.web.replay.stills import GIF_SIGNATURE, write_gif

    gif = out.suffix.lower() == ".gif"
    with writing(out):
        require_ours(out, GIF_SIGNATURE if gif else PAGE_SIGNATURE)
        out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as scratch:
        if gif:
            write_gif(replayer, game, scratch)
        else:
            page = replay_page(replayer, [game]).html
            scratch.write_text(page, encoding="utf-8", errors="replace")
    print(f"Wrote {out.resolve().as_uri()}")
