"""The report on a tournament, finished or not, and the leaderboard of results files."""

from pathlib import Path

from gymleague.arena.game_log import read_log
from gymleague.games.teams import describe_teams
from gymleague.rating.display import Link, cross_table, no_link, ranking_tables
from gymleague.rating.formatting import listed, opening_note
from gymleague.rating.headline import headline
from gymleague.rating.standings import Standings
from gymleague.web.replay.page import without_folders
from gymleague.web.report import tables
from gymleague.web.report.document import Document, Section, fact
from gymleague.web.report.games import GameLists

MOST_CROSS_PLAYERS = 64
MOST_CROSS_PLAYERS_IN_FILES = 20


def tournament_report(folder: Path, standings: Standings, replays: bool | None) -> Document:
    """Build the report: the leader, the standings, the cross table and the games."""
    log = read_log(folder)
    games = GameLists(folder, log, standings.teams, cooperative=bool(standings.cross_play))
    sections = _sections(standings, games.link, MOST_CROSS_PLAYERS)
    about = [f"Tournament {folder.resolve().name}", f"seed {standings.seed}"]
    if standings.table_size:
        about.append(f"tables of {standings.table_size}")
    if standings.teams and max(map(len, standings.teams)) > 1:
        about.append(describe_teams(standings.teams))
    sections += [games.section(replays)] if standings.players else []
    return _document(standings.game or folder.name, " · ".join(about), standings, sections)


def leaderboard(standings: Standings) -> Document:
    """Build the report on results files: the leader, the standings and the cross table."""
    files = [Path(source.file).name for source in standings.sources]
    sections = _sections(standings, no_link, MOST_CROSS_PLAYERS_IN_FILES)
    return _document("Leaderboard", f"From {listed(files, 6)}", standings, sections)


def _document(title: str, about: str, standings: Standings, sections: list[Section]) -> Document:
    facts = [fact(len(standings.players), "player"), fact(standings.games, "game")]
    if forfeits := sum(player.forfeits for player in standings.players):
        facts.append(fact(forfeits, "forfeit"))
    if standings.unplayed:
        facts.append((f"{standings.unplayed:,}", "unplayed, and left out"))
    claim, detail, _ = headline(standings)
    partial = [note for note in standings.notes if note.endswith("games are played.")]
    caution = f"Not finished, so these standings may change. {partial[0]}" if partial else ""
    return Document(title, about, claim, detail, facts, sections, caution)


def _sections(standings: Standings, link: Link, most: int) -> list[Section]:
    sections, opening = [], opening_note(standings.opening)
    for table in ranking_tables(standings, link):
        folded = table.title == "Provisional" and 10 < len(table.estimates) < len(standings.players)
        options = {"note": table.note + opening, "layout": "ranking", "folded": folded}
        sections.append(tables.table_section(table, tables.bars(table.estimates), **options))
    if standings.notes:
        sections.append(Section("Notes", warnings=list(map(without_folders, standings.notes))))
    if standings.cross_play or standings.pairs:
        sections.append(tables.cross_section(cross_table(standings, most, link), opening))
    return sections
