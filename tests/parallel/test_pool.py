from threading import Event
from unittest.mock import Mock, call

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague import GameError
from gymleague.parallel.jobs import SharedJobs
from gymleague.parallel.object_cache import ObjectCache
from gymleague.parallel.pool import WORKER_DIED, ProcessPool


@given(st.lists(st.sets(st.integers(0, 9), max_size=6)))
def test_a_worker_has_what_is_needed_stays_small_and_gets_nothing_twice(needs):
    cache, held = ObjectCache(lambda key: f"player {key}", room=4), {}
    for needed in needs:
        update = cache.update_for(0, needed)
        assert not update.new.keys() & held.keys()
        update.apply(held)
        assert all(held[key] == f"player {key}" for key in needed)
        assert len(held) <= max(4, len(needed))


def test_a_lost_job_is_done_again_and_results_keep_their_order():
    jobs = SharedJobs(pool := Mock(), "abc", lambda worker, job: f"{job}{worker}")
    assert jobs.offer(0) and jobs.offer(1)
    jobs.hear(1, None)
    jobs.hear(1, "B")
    jobs.hear(0, WORKER_DIED)
    assert list(jobs.results()) == []
    assert [jobs.offer(worker) for worker in (1, 0, 2)] == [True, True, False]
    assert pool.send.call_args_list == [
        call(0, "work", "a", "a0"),
        call(1, "work", "b", "b1"),
        call(1, "work"),
        call(1, "work", "a", "a1"),
        call(0, "work", "c", "c0"),
    ]
    jobs.hear(0, "C")
    jobs.hear(1, "A")
    assert (list(jobs.results()), bool(jobs)) == (["A", "B", "C"], False)


def test_a_job_that_kills_every_worker_is_given_up():
    jobs = SharedJobs(Mock(), "a", lambda *_: None)
    with pytest.raises(GameError, match="4 workers died"):
        for _ in range(4):
            jobs.offer(0)
            jobs.hear(0, WORKER_DIED)


def test_a_pool_hears_whoever_answers_first_and_notices_one_that_never_does():
    with ProcessPool([Event] * 2, timeout=1) as pool:
        for worker in pool.workers:
            worker.settle()
        pool.send(0, "wait")
        pool.send(1, "is_set")
        assert (pool.receive(), pool.idle(), pool.answered()) == ((1, False), [1], False)
        with pytest.raises(GameError, match="hangs"):
            pool.receive()
