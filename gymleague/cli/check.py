"""`gymleague check`: what a game is, and what is wrong with it."""

from __future__ import annotations

import sys
import warnings
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from gymleague.cli.options import (
    GameArgs,
    GameArgument,
    GameSettings,
    Json,
    NoCompiled,
    SensorOption,
    game_settings,
    parse_pairs,
    print_json,
)
from gymleague.cli.teams import teams_lines
from gymleague.errors import GameError, InputError

if TYPE_CHECKING:
    from gymleague.games.inspection.profile import Profile

PROFILE_SECONDS = 12.0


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
    """Play a game at random, and say what it is and each fault with its fix.

    Example: gymleague check envs/nim.py:env
    """
    from gymleague.games.references import import_object

    with redirect_stdout(sys.stderr):  # What the game prints is no part of the report.
        options = game_settings(settings) | {"compiled": not no_compiled}
        options["sensor"] = import_object(sensor) if sensor else None
        report = _examine(game, parse_pairs(game_arg), options)
        if algorithm and not report["faults"]:
            report["faults"] = _algorithm_faults(algorithm, game, parse_pairs(game_arg), options)
    if json:
        print_json(report)
    else:
        _print(report)
    if report["faults"]:
        raise typer.Exit(1)


def _algorithm_faults(
    algorithm: str, name: str, args: dict[str, Any], options: dict[str, Any]
) -> list[str]:
    from gymleague.games.lookup import find_game
    from gymleague.training.conformance import check_algorithm

    print(f"Trying {algorithm} in three short runs")
    try:
        check_algorithm(algorithm, find_game(name, args, **options))
    except GameError as error:
        return str(error).splitlines()
    return []


def _examine(name: str, args: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    from gymleague.games.exits import exits_as_errors
    from gymleague.games.inspection.conformance import check_game, describe_failure
    from gymleague.games.inspection.profile import profile_game
    from gymleague.games.inspection.worker_trial import worker_faults
    from gymleague.games.lookup import find_game
    from gymleague.games.teams import declared_sides, teams_of

    try:
        with exits_as_errors(name):
            game = find_game(name, args, **options)
    except InputError:
        raise
    except Exception as error:
        fix = "fix that line, so that the factory returns an environment that can be reset"
        return {"game": name, "faults": [describe_failure(error, "making the game", fix)]}
    if game.teams is not None:
        declared_sides(game.teams, game.spec.agents)  # Refused before any time is spent.
    spec, checked = game.spec, check_game(game)
    report: dict[str, Any] = {
        "game": spec.name,
        "compiled": game.compiled,
        "seats": list(spec.agents),
        "groups": [
            {
                "seats": [spec.agents[seat] for seat in group.seats],
                "observation_space": " ".join(str(group.observation_space).split()),
                "action_space": " ".join(str(group.action_space).split()),
                "values": group.width,
                "actions": group.actions.count,
                "image": group.image,
                "grids": [[grid.height, grid.width] for grid in group.grids],
            }
            for group in spec.groups
        ],
        "mask": checked.mask,
        "faults": checked.faults,
        "not_seen": checked.not_seen,
    }
    if not checked.playable:
        return report
    try:
        with exits_as_errors(name), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* was truncated after")
            if checked.sendable:
                checked.faults += worker_faults(game)
            profile = profile_game(game, PROFILE_SECONDS)
    except Exception as error:
        checked.faults.append(describe_failure(error, "a reset or a legal action"))
        return report
    if not profile.ended:
        checked.not_seen.append("the end of a game, and so its length and what it pays there")
    if not profile.chance_known:
        checked.not_seen.append("whether the game has chance")
    return report | {"teams": teams_of(profile.sides, spec.agents)} | _facts(profile)


def _facts(profile: Profile) -> dict[str, Any]:
    """None stands for what was not seen."""
    ended, rewarded = profile.ended, profile.return_scale(1.0) > 0
    return {
        "teams_basis": profile.basis,
        "turn_based": profile.turn_based,
        "chance": profile.chance if profile.chance_known else None,
        "zero_sum": profile.zero_sum if (ended and rewarded) or len(profile.sides) == 1 else None,
        "rewarded": rewarded if ended or rewarded else None,
        "dense_rewards": profile.dense_rewards if ended or profile.dense_rewards else None,
        "mean_steps": profile.mean_steps if ended else None,
        "min_steps": profile.min_steps if ended else None,
        "longest_seen": max(len(episode.acting) for episode in profile.episodes),
        "moves_per_second": 1 / profile.seconds_per_move,
    }


def _print(report: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row("game", report["game"] + (" (compiled)" if report.get("compiled") else ""))
    for label, text in _findings(report):
        table.add_row(label, text)
    console.print(table)
    console.print()
    for fault in report["faults"]:
        problem, _, fix = fault.rpartition("; ")
        console.print(f"Fault: {problem or fix}", style="red", soft_wrap=True)
        if problem:
            console.print(f"  Fix: {fix}", soft_wrap=True)
    for unseen in report.get("not_seen", []):
        console.print(f"Not seen: {unseen}.", style="yellow", soft_wrap=True)
    if not report["faults"]:
        verdict = "No faults in what was seen." if report["not_seen"] else "No faults found."
        console.print(verdict, style="green")


def _findings(report: dict[str, Any]) -> list[tuple[str, str]]:
    if "seats" not in report:
        return []
    rows = [("seats", _listed(report["seats"]))]
    for group in report["groups"]:
        who = f"{_listed(group['seats'])}: " if len(report["groups"]) > 1 else ""
        form = "an image" if group["image"] else f"{group['values']:,} values"
        form += "".join(f", with a grid of {high} by {wide}" for high, wide in group["grids"])
        rows.append(("observes", f"{who}{group['observation_space']}, as {form}"))
        count = f", {group['actions']:,} in all" if group["actions"] else ""
        rows.append(("actions", f"{who}{group['action_space']}{count}"))
    if "teams" not in report:
        return rows
    order = "in turn" if report["turn_based"] else "at once"
    moves = "one seat" if len(report["seats"]) == 1 else order
    chance = {True: "with chance", False: "without chance", None: "chance not seen"}
    length = f"not seen: over {report['longest_seen']:,} steps of random play"
    if mean := report["mean_steps"]:
        length = f"{mean:,.1f} steps of random play, at least {report['min_steps']:,}"
    speed = float(format(report["moves_per_second"], ".2g"))
    return [
        *rows,
        ("mask", f"in the {report['mask']}" if report["mask"] else "none; every action is legal"),
        ("teams", "\n".join(teams_lines(report["teams"], report["teams_basis"]))),
        ("moves", f"{moves}, {chance[report['chance']]}"),
        ("rewards", _rewards(report)),
        ("length", length),
        ("speed", f"about {speed:,.{0 if speed >= 10 else 1}f} moves/s"),
    ]


def _rewards(report: dict[str, Any]) -> str:
    if report["rewarded"] is None:
        return "not seen: none so far, and no game ended"
    if not report["rewarded"]:
        return "none in random play, which slows learning"
    total = {True: "zero-sum", False: "not zero-sum", None: "their sum not seen"}
    when = "on the way" if report["dense_rewards"] else "at the end"
    return f"{total[report['zero_sum']]}, paid {when}"


def _listed(agents: list[str]) -> str:
    if len(agents) > 12:
        return f"{agents[0]}, ..., {agents[-1]} ({len(agents):,} in all)"
    return ", ".join(agents)
