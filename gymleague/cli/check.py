"""`gymleague check`: what a game is, and what is wrong with it."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from gymleague.cli.options import (
    GameArgs,
    GameArgument,
    GameSettings,
    Json,
    NoCompiled,
    SensorOption,
    game_keywords,
    print_json,
)
from gymleague.cli.teams import teams_lines
from gymleague.cli.terminal import Console

if TYPE_CHECKING:
    from gymleague.training.game_check import GameCheck


def check(
    game: GameArgument,
    game_arg: GameArgs = None,
    settings: GameSettings = None,
    no_compiled: NoCompiled = False,
    sensor: SensorOption = None,
    algorithm: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:NAME", help="Also try your own algorithm on the game."),
    ] = None,
    json: Json = False,
) -> None:
    """Play a game at random, describe it, and list each fault with its fix.

    Example: gymleague check envs/nim.py:env
    """
    from gymleague.training import game_check

    options = game_keywords(game_arg, settings, no_compiled, sensor)
    with redirect_stdout(sys.stderr):  # What the game prints is no part of the report.
        result = game_check.check(game, algorithm=algorithm, **options)
    if json:
        print_json(result.to_json())
    else:
        _print(result)
    if result.faults:
        raise typer.Exit(1)


def _print(result: GameCheck) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row("game", result.game + (" (compiled)" if result.compiled else ""))
    for label, text in _findings(result):
        table.add_row(label, text)
    console.print(table)
    console.print()
    for fault in result.faults:
        problem, _, fix = fault.rpartition("; ")
        console.print(f"Fault: {problem or fix}", style="red", soft_wrap=True)
        if problem:
            console.print(f"  Fix: {fix}", soft_wrap=True)
    for unseen in result.not_seen:
        console.print(f"Not seen: {unseen}.", style="yellow", soft_wrap=True)
    if not result.faults:
        verdict = "No faults in what was seen." if result.not_seen else "No faults found."
        console.print(verdict, style="green")


def _findings(result: GameCheck) -> list[tuple[str, str]]:
    if result.seats is None:
        return []
    rows = [("seats", _listed(result.seats))]
    for group in result.groups:
        who = f"{_listed(group['seats'])}: " if len(result.groups) > 1 else ""
        form = "an image" if group["image"] else f"{group['values']:,} values"
        form += "".join(f", with a grid of {h} by {w}" for h, w in group["grids"])
        rows.append(("observes", f"{who}{group['observation_space']}, as {form}"))
        count = f", {group['actions']:,} in all" if group["actions"] else ""
        rows.append(("actions", f"{who}{group['action_space']}{count}"))
    if result.teams_basis is None:
        return rows
    order = "in turn" if result.turn_based else "at once"
    moves = "one seat" if len(result.seats) == 1 else order
    chance = {True: "with chance", False: "without chance", None: "chance not seen"}
    length = f"not seen: over {result.longest_seen:,} steps of random play"
    if mean := result.mean_steps:
        length = f"{mean:,.1f} steps of random play, at least {result.min_steps:,}"
    teams = teams_lines(result.teams, result.teams_basis) if result.teams else ["not seen"]
    speed = float(f"{result.moves_per_second:.2g}")
    return [
        *rows,
        ("mask", f"in the {result.mask}" if result.mask else "none; every action is legal"),
        ("teams", "\n".join(teams)),
        ("moves", f"{moves}, {chance[result.chance]}"),
        *_board(result),
        *_pieces(result),
        ("rewards", _rewards(result)),
        ("length", length),
        ("speed", f"about {speed:,.{0 if speed >= 10 else 1}f} moves/s"),
    ]


def _board(result: GameCheck) -> list[tuple[str, str]]:
    if not result.turn_based and not result.board:
        return []
    hidden = "nothing" if result.perfect_information else "perhaps cards or moves"
    if "perfect_information" in result.guessed:
        hidden += ' (a guess; declare it as metadata["perfect_information"])'
    board = result.board["description"].replace("; ", "\n") if result.board else "none found"
    if guessed := [key.removeprefix("board ") for key in result.guessed if key.startswith("board")]:
        board += f'\n(a guess; declare {", ".join(guessed)} in metadata["board"])'
    return [("hidden", hidden), ("board", board)]


def _pieces(result: GameCheck) -> list[tuple[str, str]]:
    guessed = " and ".join(f"`{name}`" for name in ("pieces", "owner") if name in result.guessed)
    note = guessed and f"\n(a guess; declare {guessed} in the rules)"
    return [("pieces", ", ".join(result.pieces) + note)] if result.pieces else []


def _rewards(result: GameCheck) -> str:
    if result.rewarded is None:
        return "not seen: none so far, and no game ended"
    if not result.rewarded:
        return "none in random play, which slows learning"
    total = {True: "zero-sum", False: "not zero-sum", None: "their sum not seen"}
    when = "on the way" if result.dense_rewards else "at the end"
    return f"{total[result.zero_sum]}, paid {when}"


def _listed(agents: list[str]) -> str:
    if len(agents) > 12:
        return f"{agents[0]}, ..., {agents[-1]} ({len(agents):,} in all)"
    return ", ".join(agents)
