"""Saves the README's pictures of the report and of the board, from a Connect Four run.

python benchmarks/pictures.py RUN [--out docs/images]

Needs the dev extra, and chromium on PATH.
"""

import argparse
import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from gymleague.games.lookup import find_game
from gymleague.training.run_folder import RunFolder
from gymleague.web.play.roster import Roster
from gymleague.web.report.api import report

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.browser import chromium, serving  # noqa: E402

WIDTH = 1040
TURNS = 6


def save(screenshot: bytes, path: Path) -> None:
    """With a palette, the file is much smaller."""
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path)
    print(f"{path}: {path.stat().st_size // 1024} KiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    record = RunFolder(arguments.run).record()
    roster = Roster(find_game(record.source, record.game_args), [f"champion={arguments.run}"])
    with chromium() as browser, serving(roster) as address, tempfile.TemporaryDirectory() as folder:
        page = browser.new_page(viewport={"width": WIDTH, "height": 780})
        page.goto(report(arguments.run, Path(folder, "report.html")).as_uri())
        page.wait_for_selector(".hm image", state="attached")
        save(page.screenshot(), arguments.out / "report.png")

        page.goto(address)
        page.check("#values")
        for turn in range(1, TURNS + 1):
            page.locator(".best.legal").first.click()
            page.wait_for_selector(f'#table[data-step="{2 * turn}"], #again:visible')
            if page.is_visible("#again"):
                break
        page.mouse.move(0, 0)
        save(page.screenshot(full_page=True, animations="disabled"), arguments.out / "board.png")


if __name__ == "__main__":
    main()
