"""Plays the blocks of a tournament in this process, in workers, or on a Ray cluster."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice

from gymleague.arena.tournament.entrants import BOT_BLOCK, Entrants
from gymleague.arena.tournament.plan import PLAYERS_IN_MEMORY, Block
from gymleague.arena.tournament.referee import BlockResult, Referee
from gymleague.games.contract import Game
from gymleague.games.teams import Sides
from gymleague.parallel.jobs import SharedJobs
from gymleague.parallel.object_cache import ObjectCache
from gymleague.parallel.pool import WORKER_DIED, ProcessPool, WorkerPool
from gymleague.parallel.ray_cluster import ray_cluster


def play_blocks(
    game: Game,
    entrants: Entrants,
    sides: Sides,
    blocks: Iterator[Block],
    recording: bool,
    workers: int,
    ray: str | None,
) -> Generator[BlockResult, None, None]:
    """Play `blocks`, and yield their results in order, wherever they are played."""
    referee = partial(Referee, game, sides=sides, recording=recording)
    timeout = entrants.terms.timeout
    if entrants.has_bots and (workers or ray is not None):
        # A referee times each bot itself, so its own limit must cover all the calls of one step.
        referee = partial(referee, timeout=timeout)
        calls = (BOT_BLOCK + 2) * len(game.spec.agents)
        timeout = calls * (timeout + (entrants.terms.move_time or 0))
    if ray is not None:
        with ray_cluster(ray) as cpus:
            from gymleague.parallel.ray_pool import RayPool  # Ray is optional.

            first = list(islice(blocks, workers or max(cpus, 1)))
            sent = ObjectCache(partial(entrants.portable, game=game), PLAYERS_IN_MEMORY)
            with RayPool(partial(referee, None), len(first), timeout) as actors:
                yield from _distribute(chain(first, blocks), actors, sent)
    elif workers:
        first = list(islice(blocks, workers))
        with ProcessPool([partial(referee, entrants)] * len(first), timeout) as processes:
            yield from _distribute(chain(first, blocks), processes, None)
    else:
        with closing(referee(entrants)) as here:
            for block in blocks:
                played = here.work(block)
                while played is None:
                    played = here.work()
                yield played


def _distribute(
    blocks: Iterator[Block], pool: WorkerPool, sent: ObjectCache | None
) -> Iterator[BlockResult]:
    jobs = SharedJobs(pool, blocks, lambda to, block: sent and sent.update_for(to, block.players))
    while jobs:
        for worker in pool.idle():
            jobs.offer(worker)
        if message := pool.receive():
            if sent and message[1] is WORKER_DIED:
                sent.forget(message[0])
            jobs.hear(*message)
            yield from jobs.results()
