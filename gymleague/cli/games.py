"""`gymleague games`: list the games that have a name."""

import textwrap
from importlib.util import find_spec

import typer
from rich.console import Console

from gymleague.cli.options import Json, print_json


def games(json: Json = False) -> None:
    """List the games that can be named as GAME.

    Example: gymleague games
    """
    from gymleague.games.adapters.openspiel_source import openspiel_ids
    from gymleague.games.adapters.registries import gymnasium_ids, pettingzoo_ids
    from gymleague.games.compiled.catalog import COMPILED

    listed = {
        "PettingZoo": pettingzoo_ids(),
        "Gymnasium": gymnasium_ids(),
        "OpenSpiel": openspiel_ids() if find_spec("pyspiel") else [],
    }
    if json:
        print_json({"compiled": list(COMPILED)} | {key.lower(): ids for key, ids in listed.items()})
        return
    typer.secho("Compiled, and by far the fastest", bold=True)
    for name, about in COMPILED.items():
        typer.echo(f"  {name:<14}{about}")
    for library, ids in listed.items():
        typer.secho(f"\n{library}", bold=True)
        text = "  ".join(ids) or "Install gymleague with its 'openspiel' extra."
        lines = textwrap.wrap(text, Console().width - 2, break_on_hyphens=False)
        typer.echo(textwrap.indent("\n".join(lines), "  "))
    typer.echo(
        "\nPettingZoo's games also go by names like connect_four_v3. Some games need more packages."
        "\nYour own game is FILE.py:FACTORY. Try any of them with `gymleague check GAME`."
    )
