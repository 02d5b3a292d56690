"""The report on one run, finished or not."""

from gymleague.games.teams import describe_teams, team_name, teams_of
from gymleague.web.report import epochs, league_sections
from gymleague.web.report.answer import answer, caution, delivered_records, saved_at
from gymleague.web.report.document import Document, Section, duration, fact
from gymleague.web.report.saved_run import SavedRun
from gymleague.web.report.variants import settings_of


def run_report(run: SavedRun) -> Document:
    """Build the report: the player's strength, the league, the training curves and the settings."""
    record = run.record
    teams = teams_of(record.sides, record.spec["agents"])
    records = {} if run.solo else delivered_records(run)
    sections = [epochs.alarms(run), league_sections.return_over_time(run)]
    if not run.solo:
        sections += [
            league_sections.rating_over_time(run),
            league_sections.opponents_table(run, records),
            league_sections.mixture_table(run, list(map(team_name, teams))),
            league_sections.payoff_table(run),
            epochs.opponents(run),
        ]
    if record.imitation:
        sections.append(Section("Imitation", record.imitation.sentence()))
    if record.trials:
        tried = " ".join(trial.sentence() for trial in record.trials)
        sections.append(Section("What it tried", tried))
    if run.moment.moves and not run.epochs:
        note = "metrics.jsonl has no line for these moves, so the course of training is not shown."
        sections.append(Section("No metrics", note))
    settings = list((settings_of(run) | {"seed": str(record.seed)}).items())
    config = Section("Config", header=("Setting", "Value"), rows=settings, folded=True)
    sections += [epochs.losses(run), *epochs.other_series(run), config]
    kind = "one side, so no league" if run.solo else f"{record.config.league.preset} league"
    about = [f"Run {run.path.name}", record.algorithm, kind]
    if len(teams) < len(record.spec["agents"]):
        about.append(describe_teams(teams))
    when = "finished" if run.status == "finished" else "saved"
    return Document(
        run.game,
        " · ".join([*about, f"seed {record.seed}", f"{when} {saved_at(run)}"]),
        *answer(run, records),
        _facts(run),
        [section for section in sections if section],
        caution(run),
    )


def _facts(run: SavedRun) -> list[tuple[str, str]]:
    moment = run.moment
    facts = [fact(moment.moves, "move")]
    if moment.seconds:
        facts += [fact(moment.games, "game"), (duration(moment.seconds), "of training")]
    facts.append(fact(len(run.league.ids("snapshot")), "snapshot"))
    return facts + [fact(len(epochs.raised(run)), "alarm")] * bool(run.epochs)
