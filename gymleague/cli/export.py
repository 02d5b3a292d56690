"""`gymleague export`: write a trained player to a Python or an ONNX file."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from gymleague.cli.options import (
    GameArgs,
    Json,
    Network,
    OneAlgorithm,
    SensorOption,
    only_json_on_stdout,
    parse_pairs,
    print_json,
)
from gymleague.errors import InputError


def export(
    player: Annotated[
        str,
        typer.Argument(
            metavar="PLAYER",
            help="A run folder, RUN@SNAPSHOT or a saved player; for .py, also search:0.1s:PLAYER.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.py|FILE.onnx", help="The file to write.")],
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="The rules for a .py file, if not the run's."),
    ] = None,
    game_arg: GameArgs = None,
    agent: Annotated[
        str | None, typer.Option(help="The agent for an .onnx file, if the seats' spaces differ.")
    ] = None,
    network: Network = None,
    sensor: SensorOption = None,
    algorithm: OneAlgorithm = None,
    json: Json = False,
) -> None:
    """Write a trained player as one Python file that needs only NumPy, or as ONNX.

    Example: gymleague export search:0.5s:runs/c4 --out bot.py
    """
    if out.suffix not in (".py", ".onnx"):
        raise InputError(f"--out is {out}; give a name that ends in .py or .onnx")
    foreign = {"--agent": agent, "--sensor": sensor}
    foreign = foreign if out.suffix == ".py" else {"--game": game or game_arg}  # type: ignore[dict-item]
    if flag := next(filter(foreign.get, foreign), None):
        raise InputError(f"a {out.suffix} file takes no {flag}; leave it out, or change the suffix")
    if out.suffix == ".py":
        from gymleague.players.export.script import export_python

        with only_json_on_stdout() if json else nullcontext():
            given = {"game_args": parse_pairs(game_arg), "network": network, "algorithm": algorithm}
            facts = export_python(player, out, game, **given)  # type: ignore[arg-type]
        if json:
            print_json({"file": str(out), **facts})
        else:
            functions = " and ".join(facts["functions"])
            print(f"Wrote {out}: {facts['bytes'] / 1000:,.0f} kB, with {functions}")
        return

    from gymleague.players.trained import load_trained
    from gymleague.players.user_code import UserCode

    loaded = load_trained(player, UserCode(network, sensor, algorithm))

    from gymleague.players.export.api import export_onnx

    description = export_onnx(loaded, out, agent)
    if json:
        print_json({"file": str(out), **description})
        return
    print(f"Wrote {out}")
    for direction in ("inputs", "outputs"):
        for name, form in description[direction].items():
            print(f"  {direction[:-1]:<8}{name:<13}{form}")
    for row in ("observation", "action"):
        _print_fields(row, description[f"{row}_fields"])
    if "seat" in description["inputs"]:
        print("Seats:", ", ".join(f"{n} is {name}" for name, n in description["seats"].items()))
    if "member" in description["inputs"]:
        weights = ", ".join(f"{weight:.3g}" for weight in description["member_weights"])
        print(f"Draw a member for each game, with the weights {weights}")
    if "memory" in description["inputs"]:
        print("Give each seat a memory of zeros at its first move, and then its last next_memory")
    if description["samples"]:
        print("The action is drawn at random, so equal inputs may give different actions")


def _print_fields(row: str, fields: list[dict[str, Any]]) -> None:
    if not fields:
        return
    print(f"The {row} is one row, with its fields in this order:")
    print(f"  {'offset':>6}  {'width':>6}  field")
    for field in fields:
        form = f"{field['dtype']} {field['shape']}"
        if one_hot := field.get("one_hot"):
            spans = zip(one_hot["starts"], one_hot["sizes"], strict=True)
            ranges = [f"{start} to {start + size - 1}" for start, size in spans]
            form = "one-hot of " + ", then of ".join(ranges[:4] + ["..."] * (len(ranges) > 4))
        elif "word_flags" in field:
            form = field["word_flags"]
        elif (axes := field.get("axes", [])) != sorted(axes):
            form += f", with its axes in the order {axes}"
        print(f"  {field['offset']:>6}  {field['width']:>6}  {field['name']}: {form}")
