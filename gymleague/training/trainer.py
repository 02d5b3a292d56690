"""A league in training: one step at a time, with a state that can be saved between any two."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from gymleague.arena.loop import PlayLoop
from gymleague.arena.worker_games import open_games
from gymleague.dqn.networks import ModuleFactory, QNetwork
from gymleague.games.contract import Game, Games
from gymleague.league.contest import Verdict
from gymleague.league.manager import LeagueManager
from gymleague.players.contract import Player
from gymleague.players.lookup import snapshot_path
from gymleague.players.saved import save_player
from gymleague.replay.mixin import MultiAgentMixInReplayBuffer
from gymleague.training.evaluator import Evaluator
from gymleague.training.machine import Machine
from gymleague.training.matchmaker import Matchmaker, side_of_seats
from gymleague.training.pool import Guests, Pool
from gymleague.training.run_folder import RunFolder, RunRecord
from gymleague.training.schedules import epsilon_at, learning_rate_at
from gymleague.training.tally import Tally
from gymleague.training.trainee import Trainee


@dataclass(frozen=True)
class Setup:
    """All that a run is made of, checked and ready."""

    folder: RunFolder
    record: RunRecord
    game: Game
    machine: Machine
    league: LeagueManager
    networks: list[list[QNetwork]]
    """Each learner's first network for each group."""
    module: ModuleFactory | None
    guests: Guests


class Trainer:
    """Games → explorers → mix-in buffer → Double DQN → snapshots → the league → games."""

    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        self._setup, self._resources = setup, resources
        record, spec, config = setup.record, setup.game.spec, setup.record.config
        self.league, self.tally = setup.league, Tally()
        self.games = self._ungranted_moves = self._phase_began = 0
        self.phase_moves = config.league.phase_moves
        self._value_scale = record.value_scale
        self._recent_steps = record.mean_steps
        self._sides = tuple(map(tuple, record.sides))
        replay, batch = config.replay, config.learner.batch_size
        self._buffers = [
            MultiAgentMixInReplayBuffer(
                capacity, "timesteps", replay.replay_ratio, starts, record.seed, order=replay.order
            )
            for capacity, starts in ((replay.capacity, replay.learning_starts), (2 * batch, 0))
        ]
        self.trainees = [
            Trainee(member.name, spec, networks, config, *self._buffers)
            for member, networks in zip(self.league.members, setup.networks, strict=False)
        ]
        overlap = setup.machine.overlap
        self._learner_thread = resources.enter_context(ThreadPoolExecutor(1)) if overlap else None
        self._pool = Pool(
            setup.folder.path, spec, self.league, setup.guests, setup.module, setup.networks[0]
        )
        self._opponents = self._pool.players(bf16=config.learner.precision == "bf16")
        self.loop = PlayLoop(self._open(), self._player, np.random.default_rng([record.seed, 1]))
        self._matchmaker = Matchmaker(
            self.league, self.loop, self._sides, config.training.opening, config.league.lineup
        )
        # Evidence is gathered in full precision, in which the delivered player will play.
        self.evaluator = Evaluator(
            self.league, record, cache(self._open), self._pool.players(False)
        )

    def step(self, progress: float) -> None:
        """Play one step of every game, and learn while the games move."""
        config, loop, moves_before = self._setup.record.config, self.loop, self.loop.moves
        phase = (loop.moves - self._phase_began) / self.phase_moves
        rate = learning_rate_at(config.learner, progress, phase if self.evaluator.steers else None)
        for trainee in self.trainees:
            trainee.explorer.epsilon = epsilon_at(config.learner, progress)
        with self._learning(rate):
            self._matchmaker.fill()
            loop.decide()
            ended = loop.advance()
            self._observe()
        self._store(loop.moves - moves_before)
        if len(ended):
            self.games += len(ended)
            weight = min(len(ended) / loop.games.size, 1)
            self._recent_steps += weight * (float(loop.steps[ended].mean()) - self._recent_steps)
            self.tally.lengths.append(loop.steps[ended])
            self.tally.results.append(self._matchmaker.settle(ended))
        if loop.moves - self._phase_began >= self.phase_moves and self.is_finite():
            self._matchmaker.report()
            self.end_phase(self.league.end_phase(), rounds=1 + self.evaluator.steers)

    def end_phase(self, learners: list[int], rounds: int, extra_moves: float = 0) -> None:
        """Snapshot these learners, reset those that are due, and queue evaluation."""
        snapshots = []
        for learner in sorted(learners, reverse=True):  # The first learner's is the newest.
            snapshots.append(snapshot := self.league.snapshot(learner, self.loop.moves))
            name = self.league.members[snapshot].name
            path = snapshot_path(self._setup.folder.path, name)
            save_player(path, self._setup.game.spec, {name: self.trainees[learner].networks})
            if self.league.resets(learner):
                self.trainees[learner].reset()
        share = self._setup.record.config.league.evaluation
        earned = share * (self.loop.moves - self._phase_began) + extra_moves
        self._phase_began = self.loop.moves
        record = self._setup.record
        game_moves = self._recent_steps * record.mean_moves / record.mean_steps
        self.evaluator.enter(snapshots, earned, game_moves, rounds)

    def evaluate(self, stop: Callable[[], bool]) -> None:
        """Play the evaluation that is queued, and let the next games follow from it."""
        if self.evaluator.work(stop):
            self._matchmaker.redraw()

    def is_finite(self) -> bool:
        """Whether every learner's weights are still numbers."""
        networks = (network for trainee in self.trainees for network in trainee.networks)
        return all(bool(weights.isfinite().all()) for n in networks for weights in n.parameters())

    def publish(self) -> Verdict:
        """Write the player that the evidence supports, and the league for readers."""
        folder, spec, members = self._setup.folder, self._setup.game.spec, self.league.members
        verdict = self.verdict()
        recipe = [
            (weight, [members[ids[side]].name for side in side_of_seats(self._sides)])
            for weight, ids in verdict
        ]
        snapshots = {name: self._pool.networks(name) for _, names in recipe for name in names}
        if snapshots or self.is_finite():
            live = {members[0].name: self.trainees[0].networks}
            save_player(folder.player_file, spec, snapshots or live, recipe)
        folder.write_league(self.league, verdict)
        return verdict

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, with the league that it was given."""
        return {
            "loop": self.loop.state(),
            "trainees": [trainee.state() for trainee in self.trainees],
            "buffers": [buffer.state() for buffer in self._buffers],
            "matchmaker": self._matchmaker.state(),
            "evaluator": self.evaluator.state(),
            "games": self.games,
            "ungranted_moves": self._ungranted_moves,
            "phase_moves": self.phase_moves,
            "phase_began": self._phase_began,
            "value_scale": self._value_scale,
            "recent_steps": self._recent_steps,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`."""
        self.loop.restore(state["loop"])
        parts: list[Any] = [*self.trainees, *self._buffers, self._matchmaker, self.evaluator]
        saved = [*state["trainees"], *state["buffers"], state["matchmaker"], state["evaluator"]]
        for part, part_state in zip(parts, saved, strict=True):
            part.restore(part_state)
        self.games, self._ungranted_moves = state["games"], state["ungranted_moves"]
        self._phase_began, self._value_scale = state["phase_began"], state["value_scale"]
        self._recent_steps, self.phase_moves = state["recent_steps"], state["phase_moves"]

    def verdict(self) -> Verdict:
        """The evaluator's, unless that is about snapshots far older than the newest."""
        league, judged = self.league, self.evaluator.contenders
        mains = [id for id in league.ids("snapshot") if league.role_of(id).main]
        if judged and league.members[judged[-1]].moves >= 0.7 * league.members[-1].moves:
            return self.evaluator.verdict()
        return [(1.0, [mains[-1]] * len(self._sides))] if mains else []

    @contextmanager
    def _learning(self, rate: float) -> Iterator[None]:
        """Learn from earlier steps during the block, on another core if that can be done.

        The block plays with copies of the networks, so the result is the same either way.
        """
        updates = (update for trainee in self.trainees for update in trainee.due_updates(rate))
        if self._learner_thread is None:
            losses = [update() for update in updates]
            yield
        else:
            running = [self._learner_thread.submit(update) for update in updates]
            try:
                yield
            finally:
                losses = [update.result() for update in running]
        if losses:
            self.tally.loss += torch.stack(losses).tolist()
            for trainee in self.trainees:
                trainee.share_weights()

    def _observe(self) -> None:
        games = self.loop.games
        sizes = np.abs(games.reward)
        self.tally.reward.append(float(sizes.sum()) / sizes.size)
        if not self._value_scale:  # Random play found no reward to scale by.
            self._value_scale = float(sizes.max())
        for trainee in self.trainees:
            trainee.explorer.observe(games, self._value_scale or 1.0)
            self.tally.q_value += trainee.explorer.values
            trainee.explorer.values = []

    def _store(self, moves: int) -> None:
        """Take the step's experience into replay."""
        held_out = self._matchmaker.held_out.ravel()
        rows = [trainee.store(held_out, self._value_scale or 1.0) for trainee in self.trainees]
        self._ungranted_moves += moves
        per_move = self._setup.record.config.learner.samples_per_move
        if per_move and (total := np.sum(rows)):
            for trainee, share in zip(self.trainees, rows, strict=True):
                trainee.grant(per_move * self._ungranted_moves * share / total)
            self._ungranted_moves = 0

    def _player(self, member: int) -> Player:
        learning = member < len(self.trainees)
        return self.trainees[member].explorer if learning else self._opponents(member)

    def _open(self) -> Games:
        setup, config = self._setup, self._setup.record.config
        size = config.training.games_at_once
        games = open_games(setup.game, size, setup.machine.workers, config.game.timeout)
        return self._resources.enter_context(games)
