"""Checks that a user's algorithm keeps the contract that the trainer relies on."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.arena.schedule import Schedule, play_out
from gymleague.errors import GameError
from gymleague.games.contract import Game
from gymleague.games.options import GameOptions
from gymleague.parallel.calls import packed
from gymleague.players.contract import Player, by_value
from gymleague.players.lookup import load, snapshot_names
from gymleague.players.network import NetworkPlayer
from gymleague.players.user_code import Code
from gymleague.training.api import Training
from gymleague.training.monitoring.reporter import Metric
from gymleague.training.run_folder import RunFolder
from gymleague.training.setup.config_input import ALGORITHM_KEY, read_config

GAMES = 16
ADVISED_STEPS = 20


def check_algorithm(
    algorithm: Code,
    game: Any = "tictactoe_v3",
    moves: int = 4000,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Train your algorithm briefly on a `game`, and raise `GameError` with each fault it shows.

    It must change its policies, give the same weights for the same seed and after a resume, load
    as it was saved, reach a worker, keep to the masks, and report its true probabilities.
    `moves` must be enough for several updates. How well it learns is not tested.
    """
    config = read_config(None, {**(settings or {}), ALGORITHM_KEY: algorithm}).config
    found = GameOptions().with_settings(config.game).find(game)
    options: dict[str, Any] = {"algorithm": algorithm, "workers": 0, "device": "cpu"}
    seen: list[Any] = []

    def note_live_player(player: Player) -> float:
        seen.append(player)
        return 0

    def start(run: Path, metric: Metric | None = None) -> Training:
        return Training(
            found, run, moves=moves, seed=0, settings=settings, metric=metric, **options
        )

    with TemporaryDirectory() as folder:
        whole, again, broken = (Path(folder, name) for name in ("whole", "again", "broken"))
        result = start(whole, note_live_player).finish()
        if result.stopped:
            raise GameError(f"the run stopped on an alarm: {result.stopped}")
        start(again).finish()
        with closing(cast(Generator, iter(start(broken)))) as statuses:
            next(status for status in statuses if status.progress > 0.55)
        half_way = _weights(broken)
        Training.resume(broken, game=found, **options).finish()
        faults = list(_training_faults(half_way, *map(_weights, (whole, again, broken))))
        last: Any = load(f"{whole}@{snapshot_names(whole)[-1]}", algorithm=algorithm)
    faults += _playing_faults(found, seen[-1], last)
    if faults:
        raise GameError("\n".join(faults))


def _weights(run: Path) -> bytes:
    checkpoint = RunFolder(run).checkpoint()
    assert checkpoint is not None
    policies = checkpoint["trainer"]["learners"][0]["policies"]
    return b"".join(array.tobytes() for weights in policies for array in weights.values())


def _training_faults(half_way: bytes, whole: bytes, again: bytes, resumed: bytes) -> Iterator[str]:
    if half_way == resumed:
        yield "The weights did not change: `updates` must train the policies, or `sync` pass it on."
    if whole != again:
        yield "One seed gave two results: draw only from the `seed` and `rng` that you are given."
    elif whole != resumed:
        yield "A resumed run went another way: `state` and `restore` must cover all of the learner."


def _playing_faults(game: Game, live: NetworkPlayer, saved: NetworkPlayer) -> Iterator[str]:
    packed(live.policies, "your policy")
    pairs = zip(saved.policies, live.policies, strict=True)
    sparring = NetworkPlayer(game.spec, [own.sparring(other) for own, other in pairs])
    if _games_of(game, live, 0) != _games_of(game, sparring, 0):
        yield (
            "A saved policy plays unlike the live one: all that it acts by must be in its "
            "`state_dict` or its `architecture`."
        )
    if saved.deterministic and _games_of(game, saved, 0) != _games_of(game, saved, 1):
        yield "The policy uses chance as a player: set `deterministic = False`."
    if not _advice_holds(game, saved):
        yield "`advice` must give the probabilities that `act` plays by: 0 for an illegal action."


def _games_of(game: Game, player: Player, stream: int) -> list[bytes]:
    seating = np.zeros((GAMES, len(game.spec.agents)), np.int64)
    schedule = Schedule(seating, np.arange(GAMES), opening=1, stream=(stream,), recorded=True)
    with game.open(GAMES) as games:
        return [one.tobytes() for one in play_out(games, lambda _: player, schedule).histories]


def _advice_holds(game: Game, player: Player) -> bool:
    with game.open(GAMES) as games:
        loop, every = PlayLoop(games, lambda _: player, np.random.default_rng(0)), np.arange(GAMES)
        loop.start(every, np.zeros_like(loop.seating), every)
        for _ in range(ADVISED_STEPS):
            loop.decide(among=np.zeros(GAMES, np.bool_))  # Clears the last step's actions.
            acting = np.flatnonzero(games.acting)
            for group, rows in by_value(np.tile(game.spec.group_of, GAMES)[acting]):
                turn = loop.turn(group, acting[rows])
                advice, actions = player.advice(turn), player.choose(turn)
                loop.submit(turn.slots, actions)
                if advice and (probs := advice.probabilities) is not None:
                    played = probs[np.arange(len(actions)), actions]
                    legal = (probs * turn.masks).sum(axis=1)
                    if not (played.all() and np.allclose([legal, probs.sum(axis=1)], 1)):
                        return False
            loop.advance()
    return True
