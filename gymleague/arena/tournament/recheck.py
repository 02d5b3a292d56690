"""Notices a changed bot by asking it again for the moves of its first stored games.

A bot may play at random, so one other move shows nothing. But if it has not changed, its stored
answer is one more draw beside `RUNS` new ones, and is no likelier than any of them to be the odd
one out. Each game gives one such trial, at the first decision where the answers differ.
"""

import copy
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc

from gymleague.arena.game_log import read_log
from gymleague.arena.replay import Replayer
from gymleague.arena.tournament.entrants import EntrantFacts, Entrants
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.bots.process import BotProcess
from gymleague.players.contract import Fault, Turn

GAMES, STEPS, RUNS = 16, 100, 10
FALSE_ALARM = 0.001
"""The most probability with which a bot that has not changed is said to have."""
FORFEIT = "forfeit"


class Decision(NamedTuple):
    """What a seat was shown in a stored game, and its `answer`: an action's text or `FORFEIT`."""

    seat: int
    view: tuple[Any, dict[str, Any]]
    answer: str


def rechecked(
    folder: Path, earlier: dict[str, Any], entrants: Entrants, facts: list[EntrantFacts], game: Game
) -> list[EntrantFacts]:
    """Return the entrants' facts, with `acts_differently` set for the bots that have changed."""
    facts, log = list(facts), read_log(folder)
    if not (log and entrants.has_bots):
        return facts
    played: dict[int, list[int]] = {}
    for number, record in log:
        for player in {*record.players}:
            played.setdefault(player, []).append(number)
    with game.open(1) as batch:
        for player, numbers in played.items():
            (name, _, bot), now = entrants.entries[player], facts[player]
            if not bot or earlier["code"].get(name) not in (None, now.checksum):
                continue
            games = _stored(Replayer(log, game, batch), numbers, player)
            if now.failure:
                changed = any(one.answer != FORFEIT for stored in games for one in stored)
            else:
                # One process is quicker, but a bot may draw its style once, as it starts.
                trial = partial(entrants.on_trial, bot, game)
                differ = (_answers_differ(games, trial, anew) for anew in (False, True))
                changed = name in earlier["failed"] or all(differ)
            facts[player] = now._replace(acts_differently=changed)
    return facts


def _stored(replayer: Replayer, numbers: list[int], player: int) -> list[list[Decision]]:
    """Return a player's decisions in its first games, or none if those do not replay exactly."""
    try:
        twice = [[_decisions(replayer, n, player) for n in numbers[:GAMES]] for _ in range(2)]
    except InputError:  # The game is to blame, which its own check reports.
        return []
    encode = replayer.game.spec.encode
    seen = [[encode(d.seat, *d.view)[0].tobytes() for g in games for d in g] for games in twice]
    return twice[0] if seen[0] == seen[1] else []


def _decisions(replayer: Replayer, number: int, player: int) -> list[Decision]:
    spec, games, record = replayer.game.spec, replayer.games, replayer.record(number)
    decisions: list[Decision] = []
    views: dict[int, Any] = {}
    for step, position in enumerate(replayer.positions(number)):
        for seat, action, _, opening in position.moves:
            if seat in views and not opening:
                actions = spec.groups[spec.group_of[seat]].actions
                decisions.append(Decision(seat, views[seat], _text(actions.encode(action))))
        own = [s for s in np.flatnonzero(games.acting[0]).tolist() if record.players[s] == player]
        views = {seat: copy.deepcopy(games.view(0, seat)) for seat in own if step < STEPS}
    lost = [seat for seat, reason, _ in record.forfeits if seat in views and reason != "time"]
    return decisions + [Decision(seat, views[seat], FORFEIT) for seat in lost[:1]]


def _answers_differ(
    games: list[list[Decision]], trial: Callable[[], AbstractContextManager[BotProcess]], anew: bool
) -> bool:
    """Return whether a bot's stored moves differ from its new ones by more than chance allows.

    The bot is asked for its moves `RUNS` times, and with `anew` in a new process each time.
    """
    answers = [[[decision.answer for decision in stored]] for stored in games]
    rng = np.random.default_rng(int(anew))
    with ExitStack() as stack:
        for run in range(RUNS):
            if anew or not run:
                stack.close()
                try:
                    bot = stack.enter_context(trial())
                except InputError:  # It is an object that cannot be copied to another process.
                    return False
                if bot.start():
                    return False
            # In a new order each time, so that what a bot learns between games looks like chance.
            for index in rng.permutation(len(games)).tolist():
                answers[index].append(_ask(bot, games[index], rng))
            if all(runs[0] == runs[-1] for runs in answers):
                return False
    trials = []
    for runs in answers:
        first = next((given for given in zip(*runs, strict=False) if len({*given}) > 1), ())
        if len(odd := [answer for answer, count in Counter(first).items() if count == 1]) == 1:
            trials.append(odd[0] == first[0])
    return bool(any(trials) and bdtrc(sum(trials) - 1, len(trials), 1 / (RUNS + 1)) < FALSE_ALARM)


def _ask(bot: BotProcess, stored: list[Decision], rng: np.random.Generator) -> list[str]:
    """Return a bot's answers in one game, until one is late or differs from the stored one."""
    bot.begin(np.unique([seat for seat, _, _ in stored]).astype(np.int64), rng)
    answers: list[str] = []
    faults: dict[int, Fault] = {}
    for seat, view, answer in stored:
        row, mask = bot.spec.encode(seat, *view)
        seats, shown = np.array([seat]), [copy.deepcopy(view)].__getitem__
        arrays = seats, seats, row[None], mask[None]
        turn = Turn(bot.spec.group_of[seat], *arrays, rng, shown, lambda: None, faults.__setitem__)
        action = bot.choose(turn)[0]
        if faults and faults[0].reason == "time":
            break
        answers.append(FORFEIT if faults else _text(action))
        if answers[-1] != answer:
            break
    return answers


def _text(action: Any) -> str:
    """Return an encoded action as text, without the last digits, in which machines differ."""
    return str((np.asarray(action, np.float64).round(3) + 0.0).tolist())
