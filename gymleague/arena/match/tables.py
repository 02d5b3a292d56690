"""The table of a match's seats, built once for the terminal and the HTML report to render."""

from gymleague.arena.match.balance import Balance, Seat
from gymleague.rating.display import Table
from gymleague.rating.formatting import interval, number, percent


def seat_table(balance: Balance, seats: list[Seat]) -> Table:
    """Build the table of the results of `seats`. The measure that decides fairness comes first."""
    note = ""
    returns = [(seat.mean_return, seat.return_low, seat.return_high) for seat in seats]
    measures = [("Mean return", number, returns)]
    if balance.fair_share is not None:
        wins = [(seat.win_rate, seat.low, seat.high) for seat in seats]
        measures.insert(1 if balance.by_return else 0, ("Win rate", percent, wins))
        note = f"A tie is shared, and an even share is {percent(balance.fair_share)}."
    columns = {"Seat": [seat.agent for seat in seats], "Player": [seat.player for seat in seats]}
    headings = "95% interval", "Its 95% interval"
    for (name, write, estimates), heading in zip(measures, headings, strict=False):
        columns[name] = [write(value) for value, _, _ in estimates]
        columns[heading] = [interval(low, high, write) for _, low, high in estimates]
    return Table("Seats", note, dict(columns), estimates=measures[0][2])
