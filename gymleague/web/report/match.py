"""The report on a match."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gymleague.arena.game_log import read_log, title_of
from gymleague.arena.match.balance import ActionUse, Balance, Seat
from gymleague.arena.match.tables import seat_table
from gymleague.games.teams import describe_teams
from gymleague.rating.formatting import opening_note, percent
from gymleague.web.report import charts, tables
from gymleague.web.report.document import Document, Section, fact
from gymleague.web.report.games import GameLists

MOST_ACTIONS = 200
MOST_SEATS = 16


def match_report(folder: Path, balance: Balance, replays: bool | None) -> Document:
    """Build the report: the verdict, the seats, the games' lengths, the actions and the games."""
    sections = [_seats(balance, balance.seats, "Seats", opening_note(balance.opening))]
    if second := balance.random_openings:
        sections.append(_seats(balance, second.seats, "Random openings", f" {second.summary}"))
    if texts := balance.notes + balance.findings:
        sections.append(Section("Notes", warnings=texts))
    if balance.lengths:
        steps, games = zip(*balance.lengths, strict=True)
        sections.append(Section("Length of games", figure=charts.histogram(steps, games, "steps")))
    sections += _actions(balance)
    sections.append(GameLists(folder, read_log(folder), balance.teams).section(replays))
    facts = [fact(balance.games, "game"), (f"{balance.mean_steps:,.1f}", "steps on average")]
    if balance.fair_share is not None:
        facts.append((percent(balance.draws / max(balance.games, 1)), "drawn"))
    about = [f"Match {folder.resolve().name}", f"seed {balance.seed}"]
    if max(map(len, balance.teams)) > 1:
        about.append(describe_teams(balance.teams))
    players = list(dict.fromkeys(seat.player for seat in balance.seats))
    basis = f"{players[0]} played every seat; stronger or weaker players may fare otherwise."
    if len(players) > 1:
        basis = "Different players had the seats, so a gap may be theirs and not the seats'."
    title = title_of(balance.game, balance.game_args)
    certainty = basis + opening_note(balance.opening)
    return Document(title, " · ".join(about), balance.verdict, certainty, facts, sections)


def _seats(balance: Balance, seats: list[Seat], title: str, note: str) -> Section:
    table = replace(seat_table(balance, seats), title=title)
    scale = () if balance.by_return else (balance.fair_share, (0, 1))
    note = (table.note + note).strip()
    return tables.table_section(table, tables.bars(table.estimates, *scale), note=note)


def _actions(balance: Balance) -> Iterator[Section]:
    by_agent: dict[str, list[ActionUse]] = defaultdict(list)
    for use in balance.actions:
        by_agent[use.agent] += [use] * bool(use.legal)
    for agent, uses in list(by_agent.items())[:MOST_SEATS]:
        note = "How often each was chosen where it was legal."
        if len(uses) > MOST_ACTIONS:
            note += f" These are the {MOST_ACTIONS} of {len(uses):,} that were legal most often."
            uses = sorted(uses, key=lambda use: -use.legal)[:MOST_ACTIONS]
        shares = [use.chosen / use.legal for use in uses]
        bars = tables.bars([(share, 0, share) for share in shares], span=(0, 1))
        rows = [
            (use.name, percent(share), bar, f"{use.chosen:,} of {use.legal:,}")
            for use, share, bar in zip(uses, shares, bars, strict=True)
        ]
        header = ("Action", "Chosen", "", "Times")
        yield Section(f"Actions of {agent}", note, header=header, rows=rows, half=True)
    if len(by_agent) > MOST_SEATS:
        note = f"Those of {len(by_agent) - MOST_SEATS:,} more seats are in match.json."
        yield Section("Other seats' actions", note)
