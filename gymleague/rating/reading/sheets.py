"""Reads a CSV file, a workbook, JSON or a PGN file as rows of text."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from gymleague.errors import InputError
from gymleague.rating.reading.pgn import is_pgn, pgn_games

MAX_BYTES = 2**30
MOST_ABOVE_HEADER = 1000

Rows = Iterator[tuple[int, list[str]]]
"""Rows, each as (its line number, its cells)."""
Headers = Iterator[tuple[list[str], Callable[[], Rows]]]
"""Candidate headers, each as (its cells, a function that reads the rows below it)."""


@dataclass
class Sheet:
    """One table of a file, before its header and its separator have been found."""

    name: str
    unit: str
    """The word for a row in messages: either line or row."""
    headers: Callable[[], Headers]
    notes: list[str] = field(default_factory=list)

    def error(self, number: int, cause: object) -> InputError:
        """Return the error that refuses the row with this number."""
        return InputError(f"{self.name}, {self.unit} {number}: {cause}")

    @contextmanager
    def refusing(self, number: int) -> Iterator[None]:
        """Turn a ValueError into the refusal of the row with this number."""
        try:
            yield
        except ValueError as error:
            raise self.error(number, error) from None


def sheets_in(path: Path, encoding: str | None) -> list[Sheet]:
    """Return the tables of a file, whose kind is told by its content and not by its name."""
    try:
        with path.open("rb") as file:
            # In parts, since one read of the limit would take that much memory on Windows.
            parts = iter(partial(file.read, 2**20), b"")
            data = b"".join(islice(parts, MAX_BYTES // 2**20 + 1))
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}; name a CSV, JSON, PGN or .xlsx file"
        ) from None
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data, path)
    text, guess = _decoded(data, path, encoding)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    is_json = re.search(r'^[ \t[]*\{\s*"[^"]', text[:4000], re.MULTILINE)
    reader = _pgn_sheet if is_pgn(text) else _json_sheet if is_json else _csv_sheet
    sheet = reader(text, str(path))
    if guess:
        sheet.notes.append(
            f"{path} is not UTF-8, and was read as {guess}, which is a guess. If names look "
            "wrong, save it as UTF-8 or give --encoding, as in --encoding cp1250."
        )
    return [sheet]


def _csv_sheet(text: str, name: str) -> Sheet:
    """Return a sheet of text that is separated by commas, semicolons, tabs, bars or spaces."""
    lines = io.StringIO(text, newline=None).readlines()

    def headers() -> Headers:
        for number, line in enumerate(lines[:MOST_ABOVE_HEADER], start=1):
            for separator in ",;\t| ":
                cells = next(_cells([line[:100_000]], separator))
                yield cells, partial(rows, number, separator)

    def rows(above: int, separator: str) -> Rows:
        reader, done, spanning = _cells(islice(lines, above, None), separator), above, []
        try:
            for row in reader:
                first, done = done + 1, above + reader.line_num
                if done > first:
                    spanning.append(first)
                    if not _quotes_close(lines[first - 1 : done], separator):
                        raise sheet.error(first, "a quote is not closed; close it or remove it")
                yield first, row
        except csv.Error as error:
            raise sheet.error(done + 1, f"{error}; look there for an unclosed quote") from None
        if spanning:
            sheet.notes.append(
                f"{name} has quoted cells that run over several lines, first at line "
                f"{spanning[0]}. Each such row is one game."
            )

    sheet = Sheet(name, "line", headers)
    return sheet


def _cells(lines: Any, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _quotes_close(lines: list[str], separator: str) -> bool:
    try:
        list(_cells(lines, separator, strict=True))
    except csv.Error:
        return False
    return True


def _decoded(data: bytes, path: Path, encoding: str | None) -> tuple[str, str | None]:
    """Return the text, and its encoding if that was guessed."""
    import ftfy

    not_text = InputError(
        f"{path} is not text in {encoding or 'a known encoding'}; save it as CSV in UTF-8 or as "
        ".xlsx, or name its encoding with --encoding"
    )
    try:
        text, used = (data.decode(encoding), encoding) if encoding else ftfy.guess_bytes(data)
    except LookupError:
        raise InputError(
            f"unknown encoding {encoding!r}; name one such as cp1250, cp1251 or shift_jis"
        ) from None
    except UnicodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return text, None if encoding or used.startswith("utf") else used.removeprefix("sloppy-")


def _pgn_sheet(text: str, name: str) -> Sheet:
    def rows(tags: list[str]) -> Rows:
        for line, game in pgn_games(text, sheet.error):
            # Other terminations, such as abandoned, end games that have a result.
            if game.get("Termination", "").casefold() == "unplayed":
                game["Result"] = "*"
            yield line, [game.get(tag, "") for tag in tags]

    def headers() -> Headers:
        _, first = next(pgn_games(text, sheet.error), (0, {}))
        # The other tags serve only if `--columns` asks for one.
        for others in ([], [tag for tag in first if tag != "Termination"]):
            tags = list(dict.fromkeys(["White", "Black", "Result", *others]))
            yield tags, partial(rows, tags)

    sheet = Sheet(name, "line", headers)
    return sheet


def _json_sheet(text: str, name: str) -> Sheet:
    """Return a sheet of JSON objects, in a list or one a line. `players` becomes `player1`, ..."""
    records: dict[int, Any] = {}
    listed = text.lstrip().startswith("[")
    unit = "entry" if listed else "line"
    for number, part in enumerate([text] if listed else text.split("\n"), start=1):
        try:
            if part.strip():
                records |= (
                    enumerate(json.loads(part), 1) if listed else [(number, json.loads(part))]
                )
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", 1) + number - 1
            raise InputError(f"{name}, line {where} is not JSON; write one object a line") from None
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{name}, {unit} {number} is no JSON object; give one for each game")
        for key in [key for key, value in record.items() if isinstance(value, list)]:
            record |= {f"{key.removesuffix('s')}{n}": v for n, v in enumerate(record.pop(key), 1)}
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [(n, [_text(record.get(key)) for key in keys]) for n, record in records.items()]
    return Sheet(name, unit, lambda: iter([(keys, partial(iter, rows))]))


def _text(value: object) -> str:
    """Return a typed cell as text, in which a fraction such as 1.125 cannot pass for 1,125."""
    if isinstance(value, float) and re.search(r"\.\d{3}$", str(value)):
        return f"{value}0"
    return "" if value is None else str(value)


def _workbook(data: bytes, path: Path) -> list[Sheet]:
    import openpyxl

    try:
        too_large = sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(data)).filelist) > MAX_BYTES
        tables = {}
        if not too_large:
            # Its warnings are about styles and other parts that hold no results.
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
                shown = [page for page in book.worksheets if page.sheet_state == "visible"]
                tables = {page.title: _texts_of(page) for page in shown}
    except Exception as error:  # A damaged workbook fails in any of zip, zlib, XML and openpyxl.
        raise InputError(
            f"{path} is no .xlsx workbook, or a damaged one ({str(error)[:80]!r}); "
            "save it again as .xlsx or CSV"
        ) from None
    if too_large:
        raise _too_large(path)
    if not (filled := {title: rows for title, rows in tables.items() if rows}):
        raise InputError(f"{path} is empty; add a header and a row for each game")
    hidden = [repr(page.title) for page in book.worksheets if page not in shown]
    sheets = [
        _listed_sheet(f"{path}, sheet {title!r}" if len(filled) > 1 or hidden else str(path), rows)
        for title, rows in filled.items()
    ]
    sheets[0].notes += [f"Hidden sheets of {path} are skipped: {', '.join(hidden)}."] * bool(hidden)
    return sheets


def _texts_of(page: Any) -> list[tuple[int, list[str]]]:
    page.reset_dimensions()  # Some programs state a size that leaves rows out.
    return [
        (number, list(map(_text, values)))
        for number, values in enumerate(page.iter_rows(values_only=True), start=1)
        if any(value is not None for value in values)
    ]


def _listed_sheet(name: str, rows: list[tuple[int, list[str]]]) -> Sheet:
    def headers() -> Headers:
        for above, (_, cells) in enumerate(rows[:MOST_ABOVE_HEADER], start=1):
            yield cells, partial(islice, rows, above, None)

    return Sheet(name, "row", headers)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is over {MAX_BYTES >> 30} GiB; rate a part of it")
