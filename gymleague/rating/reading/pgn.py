"""Reads the tags of games in Portable Game Notation. Moves are skipped, so any game will do."""

import re
from collections.abc import Callable, Iterator

# Some programs leave quotes within a value unescaped, so a value ends at `"]`.
_TAG_TEXT = r'\[\s*(\w+)\s*"((?:\\.|[^\\\n]|\n(?!\s*\[))*?)"\s*\]'
_TAG = re.compile(rf"(?:\s|;.*|^%.*|\{{[^}}\[]*\}})*+{_TAG_TEXT}", re.MULTILINE)
_TAG_LINE = re.compile(r'^[ \t]*\[[ \t]*\w+[ \t]*"[^\n]*\][ \t]*$', re.MULTILINE)
# Quotes are doubled where a cell of a CSV file holds a game.
_FIRST_TAG = re.compile(r'^[ \t]*\[\s*\w+\s*"(?!"[^\]])', re.MULTILINE)
_COMMENT = re.compile(r"\{[^}]*\}|;[^\n]*|^%[^\n]*", re.MULTILINE)
_MOVES = re.compile(rf"(?:{_COMMENT.pattern}|[^\[{{;%]+|%)++", re.MULTILINE)
_ENDING = re.compile(r"(?<![\w/-])(?:1-0|0-1|1/2-1/2|\*)(?![\w/-])")
_ESCAPE = re.compile(r'\\(["\\])')


def is_pgn(text: str) -> bool:
    """Return whether one of the text's first lines is a PGN tag."""
    return bool(_TAG.match(text[:100_000]) or _FIRST_TAG.search(text[:4000]))


def pgn_games(
    text: str, error: Callable[[int, str], Exception]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each game's line number and tags. A missing Result is taken from after the moves."""
    at, line = 0, 1
    while at < len(text):
        start = at
        tags: dict[str, str] = {}
        while (tag := _TAG.match(text, at)) and tag[1] not in tags:
            tags[tag[1]], at = _ESCAPE.sub(r"\1", tag[2].replace("\n", " ")), tag.end()
        moves = found[0] if (found := _MOVES.match(text, at)) else ""
        at += len(moves)
        if at == start:
            what = "a comment is not closed" if text[at] == "{" else "a tag is malformed"
            raise error(line, f'{what}; write tags as [White "Name"], and comments within {{ }}')
        if _TAG_LINE.search(moves):
            raise error(line, "a comment of this game runs into the next; close it with }")
        endings = _ENDING.findall(_COMMENT.sub(" ", moves))
        if len(endings) > bool(tags):
            raise error(line, "a game here has no tags; give it White, Black and Result")
        if tags:
            if endings and tags.get("Result", "*") == "*":
                tags["Result"] = endings[0]
            if len({tags.get("Result"), *endings} & {"1-0", "0-1", "1/2-1/2"}) > 1:
                raise error(
                    line,
                    f"the Result tag disagrees with the final {endings[0]}; mend one",
                )
            yield line, tags
        line += text.count("\n", start, at)
