"""The suite's results as Markdown."""

from statistics import median

from scipy.stats import norm

from benchmarks.board_games.games import GAMES

FAILED = "failed"


def table(title, headings, lines):
    rows = [headings, ["---"] * len(headings), *lines]
    return "\n".join([f"### {title}", "", *(f"| {' | '.join(row)} |" for row in rows)])


def by_game(title, headings, lines, summary=None):
    """Return a table with a line for each game, and the games that were held out last and apart.

    `summary` gives the first cell of a line that sums up some of the games.
    """
    rows, blank = [], [""] * (len(headings) - 1)
    parts = {
        "used in tuning": [game for game in lines if not GAMES[game].held_out],
        "held out": [game for game in lines if GAMES[game].held_out],
    }
    for name, games in parts.items():
        rows += [[game + " (held out)" * GAMES[game].held_out, *lines[game]] for game in games]
        if summary and len(games) > 1:
            rows.append([f"**Median, {name}**", summary(games), *blank])
    if summary and all(parts.values()):
        rows.append(["**Median, all**", summary(list(lines)), *blank])
    return table(title, ["Game", *headings], rows)


def median_score(results):
    return median(result["score"] for result in results)


def score(results):
    """Return the median of the seeds' scores, its interval, and the score of each seed."""
    if None in results:
        return FAILED
    middle = median_score(results)
    low, high = wilson_interval(middle, min(result["games"] for result in results))
    seeds = ", ".join(f"{result['score']:.2f}" for result in results)
    return f"{middle:.3f} ({low:.2f} to {high:.2f})" + f"; seeds {seeds}" * (len(results) > 1)


def move_times(results):
    """Return the mean seconds that a move took the player, and its rival."""
    if None in results:
        return FAILED
    sides = zip(*(result["seconds_per_move"] for result in results), strict=True)
    return " / ".join(f"{sum(side) / len(side):.3f}" for side in sides)


def wilson_interval(share, games):
    """Return the 95% interval of a share of the points. Draws make it wider than it need be."""
    extra = norm.ppf(0.975) ** 2
    middle = (share * games + extra / 2) / (games + extra)
    reach = (extra * (share * (1 - share) * games + extra / 4)) ** 0.5 / (games + extra)
    return max(middle - reach, 0), min(middle + reach, 1)
