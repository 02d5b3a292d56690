"""`gymleague export`: write a trained player to an ONNX file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gymleague.cli.options import Json, Network, OneAlgorithm, SensorOption, print_json
from gymleague.errors import InputError


def export(
    player: Annotated[
        str, typer.Argument(metavar="PLAYER", help="A run folder, RUN@SNAPSHOT or a saved player.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    agent: Annotated[
        str | None, typer.Option(help="The agent to export, if the seats' spaces differ.")
    ] = None,
    network: Network = None,
    sensor: SensorOption = None,
    algorithm: OneAlgorithm = None,
    json: Json = False,
) -> None:
    """Write a trained player as ONNX: observation and mask in, action out.

    Example: gymleague export runs/c4 --out c4.onnx
    """
    if out.suffix != ".onnx":
        raise InputError(f"--out is {out}; give a name that ends in .onnx")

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
