"""Run folders whose true strengths are known, written without any training."""

import numpy as np

from gymleague.league.manager import LeagueManager
from gymleague.training.monitoring.status import Moment
from gymleague.training.run_folder import RunFolder, RunRecord
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config

PHASE = 10_000


def true_elo(snapshot, snapshots):
    return 600 * np.sqrt((snapshot + 1) / snapshots)


def started_run(path, game="planted", sides=2, **changes):
    folder = RunFolder(path)
    path.mkdir(parents=True, exist_ok=True)
    record = RunRecord(
        game=game,
        source=game,
        game_args={"note": game},
        compiled=True,
        network=None,
        sensor=None,
        seed=0,
        budget=Budget(moves=10**9),
        spec={"agents": [f"seat_{side}" for side in range(sides)]},
        sides=[[side] for side in range(sides)],
        value_scale=1,
        custom_network=False,
        algorithm="dqn",
        algorithm_source=None,
        mean_steps=1,
        mean_moves=1,
        opening=0,
        variety=None,
        config=Config(),
    )
    folder.write_record(record.model_copy(update=changes))
    return folder


def record_games(league, player, opponent, side, wins, draws, losses):
    own = np.repeat([1.0, 0.0, -1.0], [wins, draws, losses])
    returns = np.stack([own, -own], axis=1) * (1, -1)[side]
    league.record(player, opponent, np.full(len(own), side), returns)


def planted_run(path, snapshots, baseline="random", game="planted", mixed=False):
    """Each snapshot meets the four before it and the baseline, whose true rating is 0."""
    folder, rng = started_run(path, game), np.random.default_rng(0)
    league = LeagueManager("pfsp")
    elo = {league.add(baseline, kind="baseline"): 0.0}
    for index in range(snapshots):
        earlier, moves = league.ids("snapshot"), (index + 1) * PHASE
        elo[new := league.snapshot(0, moves)] = true_elo(index, snapshots)
        for opponent in [1, *earlier[-4:]]:
            for side in (0, 1):
                wins = rng.binomial(200, 1 / (1 + 10 ** ((elo[opponent] - elo[new]) / 400)))
                record_games(league, new, opponent, side, wins, 0, 200 - wins)
        alarm = {"epoch": index, "series": "loss", "message": f"Alarm in {game}.", "stop": False}
        met = {league.members[i].name: 4 + rank for rank, i in enumerate(earlier[-40:])}
        line = {
            "epoch": index,
            "moves": moves,
            "games": moves // 20,
            "elapsed": index * 1.5,
            "loss": 0.1 + 1 / (index + 1),
            "valid_loss": 0.2 + 1 / (index + 1) if index else np.nan,
            "q_value": 0.1,
            "score": 0.6,
            "alarms": [alarm] * (index == snapshots // 2),
            "opponents": {"main": sum(met.values()) or 1, **met},
        }
        folder.append_metrics(line)
    moment = Moment(moves, line["games"], line["elapsed"], 1.0, "finished")
    mixture = [(0.75, [new, new - 1]), (0.25, [new, new])]
    folder.write_league(league, mixture if mixed else [(1.0, [new, new])], moment)
    return path


def scoring_run(path, scores, seed=0, settings=None, seconds=10.0, state="finished", **changes):
    """A run whose snapshots, a phase apart, have exactly these `scores` against random.

    The `settings` are a league's, and count as given.
    """
    settings = settings or {}
    record = {
        "seed": seed,
        "config": Config(league=settings),
        "given": [f"league.{key}" for key in settings],
    }
    folder, league = started_run(path, **record | changes), LeagueManager("pfsp")
    baseline = league.add("random", kind="baseline")
    for phase, score in enumerate(scores, start=1):
        new, wins = league.snapshot(0, phase * PHASE), round(1000 * score)
        for side in (0, 1):
            record_games(league, new, baseline, side, wins, 0, 1000 - wins)
        line = {"moves": phase * PHASE, "elapsed": phase * seconds, "loss": 1 / phase}
        folder.append_metrics(line | {"alarms": [], "opponents": {}})
    moment = Moment(phase * PHASE, 100, phase * seconds, 1.0, state)
    folder.write_league(league, [(1.0, [new, new])], moment)
    return path
