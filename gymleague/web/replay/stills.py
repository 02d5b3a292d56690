"""A game as a series of pictures, and as a GIF of those."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gymleague.arena.records import GameRecord
from gymleague.arena.replay import Replayer
from gymleague.web.scene import seen

MAX_FRAMES = 500
MAX_PIXELS = 640
MAX_LINES, MAX_COLUMNS = 60, 120
CELL = 11, 20
"""A character's width and height in pixels. Each is drawn alone, to keep text boards aligned."""
STEP_MILLISECONDS = 40, 600
"""The bounds on a frame's duration. Within them, a whole game lasts `GAME_SECONDS`."""
GIF_SIGNATURE = b"Made by gymleague"
GAME_SECONDS, END_MILLISECONDS = 15, 2500


def stride_for(replayer: Replayer, record: GameRecord) -> int:
    """Return the number of steps between frames. Call it while the game is at its start."""
    steps = len(record.actions) / max(int(replayer.games.acting.sum()), 1)
    return max(math.ceil(steps / MAX_FRAMES), 1)


def write_gif(replayer: Replayer, number: int, path: Path) -> None:
    """Write a stored game as a GIF of its rendered frames, or of its text if it has none."""
    games, stills, stride = replayer.games, [], 1
    for step, (moves, _) in enumerate(replayer.positions(number)):
        stride = stride if step else stride_for(replayer, replayer.record(number))
        if step % stride and games.acting.any():
            continue
        if isinstance(drawn := games.render(0), np.ndarray):
            stills.append(Image.fromarray(drawn).convert("RGB"))
            stills[-1].thumbnail((MAX_PIXELS, MAX_PIXELS))
        else:
            played = [f"{games.spec.agents[move.seat]}: {move.name}" for move in moves]
            text = drawn or seen(replayer.words, games, int(games.acting[0].argmax()))
            stills.append(_text_image([*text.splitlines(), "", f"Step {step}", *played]))
    size = max(still.width for still in stills), max(still.height for still in stills)
    for index, still in enumerate(stills):
        stills[index] = Image.new("RGB", size, "white")
        stills[index].paste(still)
    delay = int(np.clip(1000 * GAME_SECONDS / len(stills), *STEP_MILLISECONDS))
    delays = [delay] * (len(stills) - 1) + [END_MILLISECONDS]
    stills[0].save(
        path,
        "GIF",
        save_all=True,
        append_images=stills[1:],
        duration=delays,
        loop=0,
        comment=GIF_SIGNATURE,
    )


def _text_image(lines: list[str]) -> Image.Image:
    lines = [line[:MAX_COLUMNS] for line in lines[:MAX_LINES]]
    (width, height), font = CELL, ImageFont.load_default(16)
    size = width * (max(map(len, lines)) + 2), height * (len(lines) + 1)
    pen = ImageDraw.Draw(picture := Image.new("RGB", size, "white"))
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            pen.text(
                (width * (column + 1.5), height * (row + 1.25)), character, "black", font, "ms"
            )
    return picture
