"""The lists of games that a report's cells link to, with replays of the first few of each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, zip_longest
from pathlib import Path

from gymleague.arena.game_log import GameLog, GameRecipe
from gymleague.arena.records import GameRecord
from gymleague.arena.replay import replaying
from gymleague.errors import GameError, InputError
from gymleague.games.teams import team_name
from gymleague.rating.formatting import number
from gymleague.shell import quoted
from gymleague.web.replay.page import replay_page, without_folders
from gymleague.web.report.document import Section

MOST_LISTED = 30_000
LIST_LENGTHS = 10, 500
"""The bounds on the length of one list. Within them, the lists share `MOST_LISTED` evenly."""
REPLAY_BYTES = 3_000_000
_TITLES = {
    "all": "All games",
    "of": "Games of {}",
    "forfeits": "Games that {} forfeited",
    "pair": "Games between {} and {}",
    "team": "Games with {} in the first seat and {} in the others",
}

Subject = tuple[str, ...]
"""A key of `_TITLES`, and the players that its title names."""


class GameLists:
    """Collects the lists that cells link to, and then fills them in one pass over the log."""

    def __init__(
        self,
        folder: Path,
        log: GameLog | None,
        teams: Sequence[Sequence[str]] | None,
        cooperative: bool = False,
    ) -> None:
        self._folder, self._log = folder, log
        self._keys: dict[Subject, str] = {}
        agents = log.recipe.agents if log else []
        if cooperative:
            teams = [agents[:1], agents[1:]]
        if not teams or sorted(chain(*teams)) != sorted(agents):
            teams = [[agent] for agent in agents]
        self._sides = {team_name(team): list(map(agents.index, team)) for team in teams if team}

    def link(self, *subject: str) -> str:
        """Return the key of the list of a `Subject`'s games, or "" if the folder keeps no games."""
        if not self._log:
            return ""
        return self._keys.setdefault(subject, str(len(self._keys)))

    def section(self, replays: bool | None) -> Section:
        """Build the section that shows the chosen list, which at first is that of all games."""
        if not (log := self._log):
            return Section(
                "Games", "This folder keeps the results of its games, but not the moves."
            )
        first = self.link("all")
        most = min(max(MOST_LISTED // len(self._keys), LIST_LENGTHS[0]), LIST_LENGTHS[1])
        numbers, totals = defaultdict(list), Counter[str]()
        rows: dict[int, list[str]] = {}
        for game, record in log:
            for key in filter(None, map(self._keys.get, _subjects(log.names, record))):
                totals[key] += 1
                if totals[key] <= most:
                    numbers[key].append(game)
                    rows[game] = rows.get(game) or self._row(log.names, record)
        # Each list's first game, then each one's second, for as many as the replays have room.
        order = dict.fromkeys(filter(None, chain(*zip_longest(*numbers.values()))))
        page, shown, note = self._replays(log, list(order), replays)
        lists = {
            key: {"title": _TITLES[kind].format(*who), "total": totals[key], "games": numbers[key]}
            for (kind, *who), key in self._keys.items()
        }
        if len(lists) > 1:
            note = f"Choose an underlined figure above to list its games. {note}"
        games = {
            "header": ["Game", *self._sides],
            "first": first,
            "lists": lists,
            "rows": rows,
            "command": f"gymleague replay {quoted(_as_typed(self._folder))}",
            "replays": {"page": page, "games": shown},
        }
        return Section("Games", note, games=games)

    def _row(self, names: list[str], record: GameRecord) -> list[str]:
        """Return a cell for each side's players and return, and a last one for any forfeits."""
        cells = []
        for seats in self._sides.values():
            players = " + ".join(dict.fromkeys(names[record.players[seat]] for seat in seats))
            mean_return = sum(record.returns[seat] for seat in seats) / len(seats)
            cells.append(players if record.forfeits else f"{players}: {number(mean_return)}")
        forfeits = [
            f"{names[record.players[seat]]} forfeits ({reason}): {_exception(detail):.200}"
            for seat, reason, detail in record.forfeits
        ]
        return [*cells, "; ".join(dict.fromkeys(forfeits))]

    def _replays(
        self, log: GameLog, games: list[int], wanted: bool | None
    ) -> tuple[str, list[int], str]:
        """Return the replay page's HTML, the numbers of the games in it, and a note on them."""
        if wanted is None and _runs_own_code(log.recipe):
            return "", [], "To watch them here, let the report run the game's code, with --replays."
        if wanted is False or not games:
            return "", [], ""
        try:
            with replaying(log, render=True) as replayer:
                page = replay_page(replayer, games, REPLAY_BYTES)
        except (InputError, GameError) as error:
            if wanted:
                raise
            return "", [], f"The games cannot be watched here: {error}"
        return page.html, list(page.numbers), "Choose a game's number to watch it."


def _exception(error: str) -> str:
    """Return an error's exception, without its traceback or any absolute path."""
    lines = without_folders(error).splitlines() or [""]
    frames = [number for number, line in enumerate(lines) if line.startswith("  ")]
    return " ".join(lines[max(frames, default=-1) + 1 :]) or lines[-1]


def _as_typed(folder: Path) -> str:
    """Return the folder's path from the working folder, if it is inside, and else as given."""
    whole, here = folder.resolve(), Path.cwd().resolve()
    return str(whole.relative_to(here) if whole.is_relative_to(here) else folder)


def _subjects(names: list[str], record: GameRecord) -> Iterator[Subject]:
    seated = [names[player] for player in record.players]
    yield ("all",)
    yield "team", seated[0], seated[-1]
    yield from (("of", name) for name in set(seated))
    yield from {("forfeits", seated[forfeit.seat]) for forfeit in record.forfeits}
    for a, b in combinations(set(seated), 2):
        yield from (("pair", a, b), ("pair", b, a))


def _runs_own_code(recipe: GameRecipe) -> bool:
    """Return whether replaying would import code that the folder names, which may be unsafe."""
    modules = [s for s in recipe.sources if ":" in s and not s.startswith("openspiel:")]
    return bool(modules or recipe.options.sensor)
