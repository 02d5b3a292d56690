"""The opening sentences of a run's report: its status, and how strong its player is."""

from datetime import datetime

from gymleague.rating.formatting import interval, number, percent
from gymleague.web.report.saved_run import SavedRun
from gymleague.web.report.strength import Record, side_weights

FEW_GAMES = 100


def saved_at(run: SavedRun) -> str:
    """Return the date and time of the run's last save."""
    return f"{datetime.fromisoformat(run.moment.date):%Y-%m-%d %H:%M} UTC"


def caution(run: SavedRun) -> str:
    """Return a warning that the run has not used up its budget, or "" if it has."""
    moment = run.moment
    where = f"at {moment.moves:,} moves, {int(100 * moment.progress)}% of its budget"
    go_on = "gymleague resume goes on from there."
    return {
        "training": f"Still training. This is its checkpoint of {saved_at(run)}, {where}.",
        "cut off": f"Not finished, and no process is seen training it. It was last saved {where}; "
        + go_on,
        "interrupted": f"Interrupted {where}; {go_on}",
        "stopped": f"An alarm stopped the run {where}: {moment.reason}",
        "failed": f"An error stopped the run {where}: {moment.reason}",
    }.get(run.status, "")


def delivered_records(run: SavedRun) -> dict[int, Record]:
    """Return the delivered player's records against baselines, guests and then snapshots."""
    league, own = run.league, list(side_weights(run.strategy))
    opponents = league.ids("baseline") + league.ids("guest") + league.ids("snapshot")
    records = {i: run.delivered_against(i) for i in opponents if own and [i] != own}
    return {opponent: record for opponent, record in records.items() if record}


def answer(run: SavedRun, records: dict[int, Record]) -> tuple[str, str]:
    """Return a sentence on the delivered player's strength, and a few on the uncertainty.

    They give the exam's result. A run without one is judged by the league's games: against the
    hardest baseline or guest that the player has met, or else the oldest snapshot.
    """
    members, by_return = run.league.members, run.by_return
    if not run.strategy:
        if run.status == "training":
            return "There is no snapshot to judge yet.", "Make the report again later."
        return "The run ended before its first snapshot, so there is none to judge.", ""
    names = [members[member].name for member in side_weights(run.strategy)]
    who = names[0] if len(names) == 1 else f"The mixture of {len(names)} snapshots"
    if run.evaluation:
        return run.evaluation.sentences(who, run.solo)
    if run.solo and (record := run.baseline_record(run.strategy)):
        flattered = " These games also chose it, so they flatter it; a run's exam does not."
        claim = f"{who} gets a mean return of {number(record.mean_return)}."
        return claim, _uncertainty(run, record) + flattered
    if not records:
        claim = f"{who} is delivered, but has finished no evaluation games."
        return claim, "gymleague tournament measures it."
    outsiders = [i for i in records if members[i].kind != "snapshot"]
    opponent = min(outsiders or list(records)[:1], key=lambda i: records[i].measure(by_return)[0])
    name, record = members[opponent].name, records[opponent]
    if by_return:
        result = f"gets a mean return of {number(record.mean_return)} against {name}"
    else:
        close = ": too close to call" * (record.score_low <= 0.5 <= record.score_high)
        result = f"scores {percent(record.score)} against {name}{close}"
    return f"{who} {result}.", _uncertainty(run, record)


def _uncertainty(run: SavedRun, record: Record) -> str:
    _, low, high = record.measure(run.by_return)
    ends = interval(low, high, number if run.by_return else percent)
    games = f"{record.games:,} evaluation games"
    if record.distinct < record.games:
        games += f", of which {record.games - record.distinct:,} repeat another and add nothing"
    advice = " That is few; gymleague tournament plays more." * (record.games < FEW_GAMES)
    return f"95% interval {ends}, from {games}.{advice}{run.opening}"
