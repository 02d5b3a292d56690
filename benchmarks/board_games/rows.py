"""What the suite measures. Each row takes a `Bench` and some games, and returns a table."""

import math
from collections.abc import Callable, Collection
from statistics import median
from typing import NamedTuple

from benchmarks.board_games.games import SUITE
from benchmarks.board_games.runs import ALPHAZERO, RELEASE, Run
from benchmarks.board_games.tables import FAILED, by_game, median_score, move_times, score
from benchmarks.board_games.trials import GNU_GO, MCTS, POSITIONS, RANDOM, SCRIPT, Trial

LONG, ALPHAZEROS, HOUR = 5, 10, 30
"""Multiples of `--time`. Runs of these lengths have one seed."""
SHARES = (1 / 20, 1 / 10, 1 / 5, 1 / 2, 1)
"""The shares of the release's time in which a run tries to match it."""


def script(bench, games):
    return _alone_and_searching(bench, games, "Against two plies", 1, SCRIPT)


def release(bench, games):
    trials = {
        game: [Trial(run, run._replace(tool=RELEASE)) for run in _ours(bench, game)]
        for game in games
    }
    found = _results(bench, trials)

    def summary(part):
        if any(None in found[game] for game in part):
            return FAILED
        scores = [median_score(found[game]) for game in part]
        return f"{median(scores):.3f}; lowest {min(scores):.3f}"

    lines = {game: [score(found[game])] for game in games}
    return by_game(f"Against the release, {bench.options.time:g} s each", ["Score"], lines, summary)


def speed(bench, games):
    """A run's schedules follow its budget, so its snapshots would understate a shorter run."""
    waiting, needed = [run for game in games for run in _ours(bench, game)], {}
    for share in SHARES:
        trials = {
            run: Trial(run._replace(seconds=share * run.seconds), run._replace(tool=RELEASE))
            for run in waiting
        }
        found = bench.measure(trials.values())
        for run, trial in trials.items():
            if found[trial] is None or found[trial]["score"] >= 0.5:
                needed[run] = found[trial] and share
        waiting = [run for run in waiting if run not in needed]
    shares = {game: [needed.get(run, math.inf) for run in _ours(bench, game)] for game in games}

    def written(share):
        return FAILED if share is None else "over 1" if share > 1 else f"1/{1 / share:.3g}"

    def summary(part):
        if any(None in shares[game] for game in part):
            return FAILED
        return written(median(median(shares[game]) for game in part))

    lines = {game: [summary([game]), ", ".join(map(written, shares[game]))] for game in games}
    title = (
        f"Time to the release's strength at {bench.options.time:g} s: the shortest of separate "
        f"runs, of {', '.join(map(written, SHARES))} of that time, that scores 0.5"
    )
    return by_game(title, ["Share of the time", "Seeds"], lines, summary)


def mcts(bench, games):
    title = "against MCTS: OpenSpiel's in its games, and `mcts:N` in the others"
    return _searching(bench, games, title, LONG, lambda _: MCTS)


def alphazero(bench, games):
    seconds = ALPHAZEROS * bench.options.time
    title = f"against OpenSpiel's AlphaZero after {seconds:g} s, which gets 40 simulations at least"
    return _searching(bench, games, title, 1, lambda game: Run(game, ALPHAZERO, seconds))


def longer(bench, games):
    trials = {
        game: [Trial(_ours(bench, game, LONG)[0], short) for short in _ours(bench, game)]
        for game in games
    }
    lines = {game: [score(results)] for game, results in _results(bench, trials).items()}
    seconds = bench.options.time
    return by_game(f"{LONG * seconds:g} s against {seconds:g} s", ["Score"], lines)


def positions(bench, games):
    return _alone_and_searching(bench, games, "Solved positions kept", LONG, POSITIONS)


def large(bench, games):
    return _alone_and_searching(bench, games, "Against random moves", LONG, RANDOM)


def gnugo(bench, games):
    return _alone_and_searching(bench, games, "Against GNU Go at level 10", HOUR, GNU_GO)


def costs(bench):
    """Return a table of the most that our runs took, of memory and of time beyond their budget."""
    ours = {run: cost for run, cost in bench.runs.items() if run.tool == bench.options.name}
    lines = {}
    for game in dict.fromkeys(run.game for run in ours):
        peak = max(cost["peak_bytes"] for run, cost in ours.items() if run.game == game)
        over = max(cost["seconds"] - run.seconds for run, cost in ours.items() if run.game == game)
        lines[game] = [f"{peak / 1e9:.2f}", f"{over:.1f}"]
    headings = ["Resident memory of all processes, GB", "Seconds beyond the budget, with start-up"]
    return by_game("The most that a run took", headings, lines)


class Row(NamedTuple):
    measure: Callable
    games: Collection[str]
    needs: str | None = None
    """The option that says where its peer is."""


ROWS = {
    "script": Row(script, ["ramparts"]),
    "release": Row(release, SUITE, "release"),
    "speed": Row(speed, SUITE, "release"),
    "mcts": Row(mcts, [name for name, one in SUITE.items() if one.seats == 2 and not one.dice]),
    # It learns the first seat's value, which is hard to read from Othello's planes for the mover.
    "alphazero": Row(alphazero, ["breakthrough", "go9"], "alphazero"),
    "longer": Row(longer, ["ramparts", "othello", "go9"]),
    "positions": Row(positions, ["connect4"]),
    "large": Row(large, ["chess", "go19"]),
    "gnugo": Row(gnugo, ["go9"], "gnugo"),
}


def _ours(bench, game, length=1):
    options = bench.options
    seeds = range(options.seeds if length == 1 else 1)
    return [Run(game, options.name, length * options.time, seed) for seed in seeds]


def _results(bench, trials):
    """Return the results of a mapping's lists of trials, in the same form."""
    found = bench.measure([trial for own in trials.values() for trial in own])
    return {key: [found[trial] for trial in own] for key, own in trials.items()}


def _alone_and_searching(bench, games, title, length, rival):
    trials = {
        (game, searches): [Trial(run, rival, searches) for run in _ours(bench, game, length)]
        for game in games
        for searches in (False, True)
    }
    found, options = _results(bench, trials), bench.options
    lines = {game: [score(found[game, False]), score(found[game, True])] for game in games}
    headings = ["The network", f"With {options.move_time:g} s of search"]
    return by_game(f"{title}, after {length * options.time:g} s", headings, lines)


def _searching(bench, games, title, length, rival_in):
    trials = {
        game: [Trial(run, rival_in(game), True) for run in _ours(bench, game, length)]
        for game in games
    }
    found, options = _results(bench, trials), bench.options
    lines = {game: [score(results), move_times(results)] for game, results in found.items()}
    title = f"After {length * options.time:g} s, at {options.move_time:g} s a move, {title}"
    return by_game(title, ["Score", "Seconds a move, ours / theirs"], lines)
