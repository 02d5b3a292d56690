"""How often the 95% intervals cover the truth, and how often SPRT errs, in simulation.

python benchmarks/intervals.py [--trials 1000]
"""

import argparse
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import softmax

from gymleague.arena.tournament.plan import Stage
from gymleague.arena.tournament.tables import seat_deals
from gymleague.rating.elo import Evidence, expected_score, fit_elo
from gymleague.rating.ranking import rank
from gymleague.rating.results import Results, table_dtype
from gymleague.rating.returns import mean_returns
from gymleague.rating.sprt import Sprt

TABLES = [  # The arguments of `table_coverage`, from `players` to `alike`.
    (3, 0, 3, 30, 0),
    (4, 0, 3, 100, 0),
    (4, 0, 3, 100, 1),
    (8, 0, 4, 40, 0.5),
    (12, 0, 6, 24, 0),
    (4, 1, 3, 100, 0),
    (5, 3, 3, 100, 0),
    (6, 3, 3, 100, 1),
    (8, 2, 4, 40, 0.5),
    (12, 6, 6, 24, 0),
]


@dataclass(frozen=True)
class Setting:
    players: int
    games: int
    spread: float = 100
    """The standard deviation of true ratings."""
    draws: float = 0
    """The share of draws between equal players."""
    bias: float = 0
    """How far an opening favours one seat, as a share of the most that it could."""


def play_pairs(rng, score, setting):
    """Points from two games on one opening, whose true mean is `score` a game."""
    lean = setting.bias * np.minimum(score, 1 - score)
    points = np.zeros(score.shape)
    for mean in (score + lean, score - lean):
        half_draws = setting.draws * np.minimum(mean, 1 - mean)
        luck = rng.random(score.shape)
        points += 0.5 * (luck < mean - half_draws) + 0.5 * (luck < mean + half_draws)
    return points


def coverage(rng, setting, trials):
    """The share of intervals that hold the true rating."""
    a, b = np.repeat(np.triu_indices(setting.players, 1), setting.games // 2, axis=1)
    covered = []
    for _ in range(trials):
        truth = rng.normal(0, setting.spread, setting.players)
        points = play_pairs(rng, expected_score(truth[a] - truth[b]), setting)
        ratings = fit_elo(setting.players, Evidence.from_samples(a, b, 2, points))
        covered.append(np.abs(ratings.elo - (truth - truth.mean())) <= ratings.margin)
    return float(np.mean(covered))


def table_rows(stages, sides, seed):
    """The games that a tournament would schedule, with no results yet."""
    orders = seat_deals(stages, sides, seed)[0]
    rows = np.zeros(orders.size, table_dtype(sides))
    rows["game_number"] = rows["start_id"] = rows["play_id"] = np.arange(len(rows))
    rows["deal"], turns = np.divmod(rows["game_number"], sides)
    rows["players"] = orders[rows["deal"][:, None], (np.arange(sides) + turns[:, None]) % sides]
    return rows


def table_coverage(rng, players, late, sides, games, alike, trials):
    """The shares of Elo and of return intervals that hold the truth, and of false leads of a copy.

    A strength plus Gumbel noise puts one player above another with just Elo's chance. Elo is rated
    from those places. For mean returns the winner takes a pot of random size, which no sum of the
    players' effects describes; the truth is the exact mean over all companies. The `late` entrants
    come in a second call, and the last player is a copy of the first, which is the strongest. In a
    share `alike` of the deals, each player's luck lasts all the deal.
    """
    stages = [Stage(players - late, games, False), Stage(players, games, False)]
    schedules = [table_rows(stages, sides, seed) for seed in range(20)]
    names, companies = (
        list("abcdefghijkl"[:players]),
        np.array([*combinations(range(players), sides)]),
    )
    elo_covered, return_covered, false_leads = [], [], []
    for trial in range(trials):
        rows = schedules[trial % len(schedules)]
        truth, deals = rng.normal(0, 150, players), len(rows) // sides
        truth[[0, -1]] = truth.max()
        logits, luck = truth * np.log(10) / 400, rng.gumbel(size=(deals, sides, players))
        lasting = rng.random(deals) < alike
        luck[lasting] = luck[lasting, :1]
        forms = (logits + luck).reshape(len(rows), players)
        rows["returns"] = np.take_along_axis(forms, rows["players"], 1).argsort().argsort()
        standings = rank(Results(names, rows))
        for name, elo in zip(names, truth - truth.mean(), strict=True):
            elo_covered.append(standings[name].low <= elo <= standings[name].high)
        pots = rng.uniform(0.5, 1.5, (len(rows), 1))
        rows["returns"] = pots * ((rows["returns"] == sides - 1) - 1 / sides)
        earned, wins = mean_returns(rows, solo=False), softmax(logits[companies], axis=1)
        for player, estimate in earned.items():
            low, high = estimate.interval
            return_covered.append(low <= wins[companies == player].mean() - 1 / sides <= high)
        false_leads.append(not 0.025 < earned[0].superiority(earned[players - 1]) < 0.975)
    return [float(np.mean(each)) for each in (elo_covered, return_covered, false_leads)]


def sprt_errors(rng, sprt, setting, trials):
    """The shares of wrong verdicts under H0 and under H1, and the mean number of games."""
    errors, lengths = [], []
    for lead, right in [(sprt.elo0, "H0"), (sprt.elo1, "H1")]:
        wrong = 0
        for _ in range(trials):
            sums, verdict = np.zeros(5), None
            while verdict is None:
                points = play_pairs(rng, np.full(setting.games // 2, expected_score(lead)), setting)
                count, total = len(points), points.sum()
                sums += [2 * count, total, 4 * count, 2 * total, points @ points]
                verdict = sprt.verdict(sums)
            wrong += verdict != right
            lengths.append(sums[0])
        errors.append(wrong / trials)
    return *errors, float(np.mean(lengths))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    rng = np.random.default_rng(0)
    print("| Players | Games a pair | Spread | Draws | Opening bias | Covered |")
    print("|---|---|---|---|---|---|")
    for setting in [
        Setting(2, 20),
        Setting(2, 200),
        Setting(2, 200, draws=0.6),
        Setting(2, 200, bias=0.9),
        Setting(4, 10),
        Setting(4, 100, spread=400),
        Setting(8, 40, spread=200, draws=0.3, bias=0.5),
        Setting(30, 2, spread=200),
    ]:
        cells = " | ".join(map(str, vars(setting).values()))
        print(f"| {cells} | {coverage(rng, setting, trials):.1%} |")
    print("\n| SPRT bounds | Draws | Opening bias | False H1 | False H0 | Mean games |")
    print("|---|---|---|---|---|---|")
    for sprt, setting in [
        (Sprt(0, 50), Setting(2, 16)),
        (Sprt(0, 30), Setting(2, 16, draws=0.6)),
        (Sprt(0, 30), Setting(2, 16, bias=0.9)),
        (Sprt(0, 100), Setting(2, 2)),
    ]:
        alpha, beta, games = sprt_errors(rng, sprt, setting, trials)
        print(
            f"| {sprt.elo0}, {sprt.elo1} | {setting.draws} | {setting.bias} "
            f"| {alpha:.1%} | {beta:.1%} | {games:.0f} |"
        )
    print(
        "\n| Players | Late | Sides | Games a pair | Lasting luck | Elo | Return | Copies apart |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for table in TABLES:
        shares = [f"{share:.1%}" for share in table_coverage(rng, *table, trials)]
        print(f"| {' | '.join(map(str, [*table, *shares]))} |")


if __name__ == "__main__":
    main()
