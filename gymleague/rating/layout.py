"""The column headings of a tournament's results file, and how names are escaped in it."""

import re
from string import ascii_lowercase

from gymleague.rating.results import GAME

COLUMNS = ["player_a", "player_b", *(GAME.names or ())[2:]]
TABLE_NUMBERS = ["game_number", "deal", "start_id", "play_id"]

# Where a spreadsheet could begin a cell, whatever it takes for the separator, a formula gets an
# apostrophe. So does one that looks as if it had.
_FORMULA = r"""(?=[\s"']*[=+\-@])"""
_BARE, _ESCAPED = re.compile(rf"(^|[;\t]){_FORMULA}"), re.compile(rf"(^|[;\t])'{_FORMULA}")


def side_columns(kind: str, sides: int) -> list[str]:
    """Return a heading for each side, such as player_a to player_z and then player_27."""
    return [f"{kind}_{ascii_lowercase[side] if side < 26 else side + 1}" for side in range(sides)]


def cell_for(name: str) -> str:
    """Escape a name so that no spreadsheet runs it as a formula."""
    return _BARE.sub(r"\1'", name)


def name_in(cell: str) -> str:
    """Return the name in a cell, undoing the escapes of `cell_for`."""
    return _ESCAPED.sub(r"\1", cell.strip())
