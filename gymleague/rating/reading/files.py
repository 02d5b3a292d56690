"""Reads several results files as one list of games, with notes on how each was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.formatting import listed
from gymleague.rating.layout import COLUMNS, TABLE_NUMBERS
from gymleague.rating.reading.games import NoHeader, PlayerIndex, SheetGames, read_sheet
from gymleague.rating.reading.sheets import Sheet, sheets_in
from gymleague.rating.results import ALONE, MAX_GAMES, Results, by_side, table_dtype, table_size
from gymleague.rating.standings import Source


@dataclass(frozen=True)
class ParsedFiles:
    """The games of some files, both joined and sheet by sheet."""

    results: Results
    parts: list[SheetGames]
    sources: list[Source]
    notes: list[str]


def read_files(
    paths: Sequence[Path], declared: Mapping[str, str], encoding: str | None = None
) -> ParsedFiles:
    """Read files as one list of games. `declared` gives the headings of some roles."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file is given twice, which would count its games twice; give it once")
    index, parts, sources, notes = PlayerIndex(), [], [], []
    unused: NoHeader | None = None
    used = not declared
    for path in paths:
        refusals = []
        for sheet in (sheets := sheets_in(path, encoding)):
            try:
                part, refusal = _read_either_way(sheet, declared, index, len(paths) > 1)
            except NoHeader as error:
                refusals.append(error)
                notes.append(f"{sheet.name} is left out, as it has no columns of results.")
                continue
            unused, used = unused or refusal, used or refusal is None
            parts.append(part)
            headings = part.columns.headings
            sources.append(Source(sheet.name, headings, len(part.games), len(part.unplayed)))
            notes += [*dict.fromkeys(sheet.notes), *_notes_on(sheet, part)]
            if sum(source.games for source in sources) > MAX_GAMES:
                raise InputError(f"there are over {MAX_GAMES:,} games; rate a part of them")
        if len(refusals) == len(sheets):
            raise refusals[0]
    if unused and not used:
        raise unused
    ordinal = any(part.columns.seats and not _by_return(part) for part in parts)
    results = Results(index.names, _joined(parts, sources), ordinal=ordinal)
    return ParsedFiles(results, parts, sources, _columns_taken(parts, sources, paths) + notes)


def _by_return(part: SheetGames) -> bool:
    return "return" in part.columns.roles and "place" not in part.columns.roles


def _read_either_way(
    sheet: Sheet, declared: Mapping[str, str], index: PlayerIndex, one_of_many: bool
) -> tuple[SheetGames, NoHeader | None]:
    """Read a sheet by the declared headings or, in one of several files, by the usual ones."""
    try:
        return read_sheet(sheet, declared, index), None
    except NoHeader as refusal:
        if not (declared and one_of_many):
            raise
        return read_sheet(sheet, {}, index), refusal


def _joined(parts: list[SheetGames], sources: list[Source]) -> np.ndarray:
    kinds = {
        "tables" if table_size(part.games.dtype) else np.isnan(part.games["score_a"][0]): source
        for part, source in zip(parts, sources, strict=True)
        if len(part.games)
    }
    if len(kinds) > 1:
        first, second, *_ = kinds.values()
        raise InputError(
            f"{first.file} and {second.file} differ in the number of players in a game; "
            "rate them apart"
        )
    filled = [part.games for part in parts if len(part.games)]
    if len(filled) < 2:
        return filled[0] if filled else parts[0].games
    if size := max(table_size(games.dtype) or 0 for games in filled):
        filled = [_widened(games, size) for games in filled]
    # Games of different files share no deal and no start, whatever their numbers.
    start = 0
    for games in filled:
        for field in {"start_id", "deal"} & set(games.dtype.names or ()):
            games[field] = start + np.unique(games[field], return_inverse=True)[1]
        pairs = np.unique(games["game_number"] // 2, return_inverse=True)[1]
        games["game_number"] = 2 * (start + pairs) + games["game_number"] % 2
        start += len(games)
    return np.concatenate(filled)


def _widened(tables: np.ndarray, size: int) -> np.ndarray:
    """Return the same games at tables of `size` seats, of which the new ones are empty."""
    wide = np.zeros(len(tables), table_dtype(size))
    wide["players"], wide["returns"] = ALONE, np.nan
    for new, old in zip(by_side(wide), by_side(tables), strict=True):
        new[:, : old.shape[1]] = old
    wide[TABLE_NUMBERS] = tables[TABLE_NUMBERS]
    return wide


def _columns_taken(
    parts: list[SheetGames], sources: list[Source], paths: Sequence[Path]
) -> list[str]:
    files: dict[str, list[str]] = {}
    for part, source in zip(parts, sources, strict=True):
        usual = part.detailed or list(source.columns.values()) == COLUMNS[:3]
        if not usual or Path(source.file) not in paths:  # One sheet of several is always named.
            taken = ", ".join(f"{role}={heading}" for role, heading in source.columns.items())
            files.setdefault(taken, []).append(source.file)
    return [f"Columns taken from {listed(names)}: {taken}." for taken, names in files.items()]


def _notes_on(sheet: Sheet, part: SheetGames) -> list[str]:
    notes, games = [], part.games
    if count := len(part.unplayed):
        rows = f"{count:,} rows are" if count > 1 else "1 row is"
        where = sheet.unit + "s" * (count > 1) + " " + listed(list(map(str, part.unplayed)), 5)
        notes.append(f"In {sheet.name}, {rows} left out as unplayed: {where}.")
    if not (part.detailed or part.columns.seats) and (games["score_a"] % 0.5).any():
        notes.append(f"{sheet.name} has fractional scores; each row counts as one game.")
    return notes
