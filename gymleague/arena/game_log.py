"""The games that a tournament or a match keeps in its folder, so that they can be replayed."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

from gymleague.arena.records import Forfeit, GameRecord
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.options import GameOptions, absolute_reference
from gymleague.storage import Format, read_json, replacing, write_json, writing

HEAD_FILE = "games.json"
"""The file with the game, the players and the opening. Its version covers `LINES_FILE` too."""
LINES_FILE = "games.jsonl"
"""The file with one `GameRecord` a line, as a JSON list. A game with no record is `null`."""
GAME_LOG = Format("games")

_STORED_OPTIONS = ("compiled", "max_steps", "action_bins", "sensor")
_line_of = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class GameRecipe:
    """What is needed to make the game of a log again."""

    title: str
    """The game's name, with its arguments."""
    agents: list[str]
    sources: list[str]
    """The names to try, in order; empty if the game or an argument was a Python object."""
    options: GameOptions

    @classmethod
    def of(cls, source: Any, options: GameOptions, game: Game) -> Self:
        """Return the recipe of the `game` that `options` found for `source`."""
        reference = options.args_are_json and absolute_reference(source)
        # A compiled twin may deal other cards than its original for a seed, so store which played.
        actual = {"compiled": game.compiled, "action_bins": game.spec.action_bins}
        return cls(
            title=title_of(game.spec.name, options.arg_reprs),
            agents=list(game.spec.agents),
            sources=[reference, source] if reference else [],
            options=GameOptions(**options.to_json("game_args", *_STORED_OPTIONS) | actual),
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the recipe that `to_json` stored."""
        options = GameOptions(game_args=stored["args"], **{k: stored[k] for k in _STORED_OPTIONS})
        return cls(stored["title"], stored["agents"], stored["sources"], options)

    def to_json(self) -> dict[str, Any]:
        """Return the recipe as `HEAD_FILE` stores it."""
        named = {"title": self.title, "agents": self.agents, "sources": self.sources}
        return named | {"args": self.options.game_args, **self.options.to_json(*_STORED_OPTIONS)}

    def find(self, game: Any = None, render: bool = False) -> Game:
        """Make the game again, from `game` if it is given and else from the stored sources."""
        if game is None and not self.sources:
            raise InputError(
                f"{self.title} was given as a Python object; name it again, with "
                "--source FILE.py:FACTORY or game="
            )
        if game is None:
            # The last, which is relative, serves a project that was moved with its results.
            here = (source for source in self.sources if Path(source.rpartition(":")[0]).is_file())
            game = next(here, self.sources[-1])
        return self.options.find(game, render)


@dataclass(frozen=True)
class GameLog:
    """A folder's games, numbered from 1. Each is parsed when it is wanted."""

    path: Path
    recipe: GameRecipe
    names: list[str]
    """The players' names, indexed by their numbers in the records."""
    opening: int
    lines: list[bytes]

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[tuple[int, GameRecord]]:
        return ((n, record) for n in range(1, len(self) + 1) if (record := self.record(n)))

    def record(self, number: int) -> GameRecord | None:
        """Return the game with this number, or None if no record was kept of it."""
        if not 1 <= number <= len(self):
            held = f"games 1 to {len(self):,}" if self.lines else "no game yet"
            raise InputError(f"there is no game {number}; {self.path.parent} holds {held}")
        try:
            line = json.loads(self.lines[number - 1])
            return None if line is None else self._checked(*line)
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                f"{self.path} is damaged in line {number}; restore it from a copy"
            ) from None

    def _checked(
        self, seed: int, players: list[int], returns: list[float], actions: list[Any], *rest: Any
    ) -> GameRecord:
        seats, forfeits = range(len(self.recipe.agents)), [Forfeit(*one) for one in rest]
        indices = [(seed, range(2**63)), *((player, range(len(self.names))) for player in players)]
        indices += [(forfeit.seat, seats) for forfeit in forfeits]
        if not (
            all(type(index) is int and index in within for index, within in indices)
            and all(type(value) in (int, float) for value in returns)
            and all(type(forfeit.reason) is type(forfeit.detail) is str for forfeit in forfeits)
            and len(players) == len(returns) == len(seats)
            and isinstance(actions, list)
        ):
            raise ValueError
        return GameRecord(seed, players, returns, actions, forfeits)


def title_of(name: str, args: Mapping[str, str]) -> str:
    """Return a game's name with its arguments, given the `repr` of each."""
    listed = ", ".join(f"{key}={value}" for key, value in sorted(args.items()))
    return f"{name}({listed})" if args else name


def begin_log(
    folder: Path, recipe: GameRecipe, names: Sequence[str], opening: int, keep: int = 0
) -> None:
    """Write a log's head, and cut or pad its lines so that the next game is number `keep` + 1."""
    head = {"game": recipe.to_json(), "players": list(names), "opening": opening}
    write_json(folder / HEAD_FILE, GAME_LOG, head)
    with writing(folder / LINES_FILE), (folder / LINES_FILE).open("a+b") as file:
        file.seek(0)
        whole = [len(line) for line in islice(file, keep) if line.endswith(b"\n")]
        file.truncate(sum(whole))
        file.write(b"null\n" * (keep - len(whole)))


def append_games(folder: Path, records: Iterable[GameRecord | None]) -> None:
    """Add games to the folder's log."""
    with writing(folder / LINES_FILE), (folder / LINES_FILE).open("ab") as file:
        file.write(_lines_of(records))


def replace_games(folder: Path, records: Iterable[GameRecord | None]) -> None:
    """Replace all the games in the folder's log with these."""
    with replacing(folder / LINES_FILE) as scratch:
        scratch.write_bytes(_lines_of(records))


def read_log(folder: str | Path) -> GameLog | None:
    """Return the log in a folder, which may still be growing, or None if it has none."""
    path, lines = Path(folder, HEAD_FILE), Path(folder, LINES_FILE)
    if not path.is_file():
        return None
    head = read_json(path, GAME_LOG)
    try:
        whole = lines.read_bytes().split(b"\n")[:-1]  # A kill can tear the last line.
        recipe, names = GameRecipe.from_json(head["game"]), list(map(str, head["players"]))
        return GameLog(lines, recipe, names, int(head["opening"]), whole)
    except OSError as error:
        raise InputError(f"cannot read {lines}: {error.strerror}; restore it") from None
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{path} is damaged; restore it from a copy") from None


def _lines_of(records: Iterable[GameRecord | None]) -> bytes:
    lines = (_line_of(record and (*record[:-1], *record.forfeits)) + "\n" for record in records)
    return "".join(lines).encode()
