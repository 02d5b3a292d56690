"""Measurements of trained players, each kept in a file."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import gymleague
from benchmarks import strength
from benchmarks.board_games.games import GAMES, HERE, TWO_PLIES
from benchmarks.board_games.peers import AlphaZero, GnuGo, TimedMCTS, conversation
from benchmarks.board_games.runs import ALPHAZERO, Run

RANDOM, SCRIPT, MCTS, GNU_GO, POSITIONS = "random", "two-plies", "mcts", "gnugo", "positions"


class Trial(NamedTuple):
    """A run's player against a rival, from both sides of the same openings."""

    run: Run
    rival: Run | str
    """Another run, a peer's name, or `POSITIONS` for the solved positions of Connect Four."""
    searches: bool = False

    def __str__(self):
        return f"{self.run}{' with search' * self.searches} against {self.rival}"

    @property
    def game(self):
        return self.run.game

    @property
    def runs(self):
        return [one for one in (self.run, self.rival) if isinstance(one, Run)]

    def file(self, options):
        games, clock = self._games(options), f"; {options.move_time:g}s" * self._timed
        return self.run.folder(options).with_name(f"{self}; {games} games{clock}.json")

    def make(self, options):
        player = str(self.run.folder(options))
        if self.searches:
            player = f"search:{options.move_time:g}s:{player}"
        result = _positions(player) if self.rival == POSITIONS else self._duel(player, options)
        partial = self.file(options).with_suffix(".partial")
        partial.write_text(json.dumps(result))
        partial.rename(self.file(options))

    @property
    def _timed(self):
        """Whether either side thinks over its moves."""
        slow_run = any(run.tool == ALPHAZERO for run in self.runs)
        return self.searches or slow_run or self.rival in (MCTS, GNU_GO)

    def _games(self, options):
        return options.timed_games if self._timed else options.quick_games

    def _duel(self, player, options):
        with ExitStack() as programs:
            rival = self._rival(options, programs)
            ours, theirs = _play(self.game, player, rival, self._games(options), self.run.seed)
        seconds = [ours.seconds_per_move, theirs.seconds_per_move]
        return {"score": ours.score, "games": ours.games, "seconds_per_move": seconds}

    def _rival(self, options, programs):
        entry, rival = GAMES[self.game], self.rival
        if isinstance(rival, Run) and rival.tool != ALPHAZERO:
            return str(rival.folder(options))
        if rival in (RANDOM, SCRIPT):
            return TWO_PLIES if rival == SCRIPT else rival
        if rival == MCTS and not entry.openspiel:
            return _sized_mcts(self.game, options.move_time)
        spec = gymleague.find_game(entry.game).spec
        if rival == MCTS:
            return TimedMCTS(spec, options.move_time)
        if rival == GNU_GO:
            return GnuGo(spec, programs.enter_context(conversation(options.gnugo, *GnuGo.FLAGS)))
        script = options.alphazero, "-P", HERE / "alphazero.py"
        arguments = "play", entry.openspiel, rival.folder(options), options.move_time
        return AlphaZero(spec, programs.enter_context(conversation(*script, *arguments)))


def _play(game, player, rival, games, seed):
    """Return the standing of the player, and that of its rival."""
    players = {"player": player, "rival": rival}
    standings = gymleague.tournament(GAMES[game].game, players, games, seed=seed).players
    if any(one.forfeits for one in standings):
        raise RuntimeError("a player forfeited, so the score would not measure its play")
    return sorted(standings, key=lambda one: one.name)


def _sized_mcts(game, seconds):
    """Return the `mcts:N` whose mean move takes so many seconds, in games against itself."""
    simulations = 10
    for _ in range(2):  # The first estimate counts each move's fixed cost as simulations.
        player = f"mcts:{simulations}"
        taken = sum(one.seconds_per_move for one in _play(game, player, player, 2, 0)) / 2
        simulations = max(1, round(simulations * seconds / taken))
    return f"mcts:{simulations}"


def _positions(player):
    lines = Path(strength.__file__).with_name("connect_four_positions.csv").read_text().splitlines()
    return {"score": strength.accuracy(player), "games": len(lines) - 1}
