"""A fit on a cluster survives lost workers, and leaves nothing running when it is given up."""

import os
import time

import dask
import dask.array as da
import psutil
import pytest
from dask_clusters import assert_same_model, cluster, local_twin, spread
from distributed import get_worker

from adaboost_cpp import Tree
from adaboost_cpp.dask import (
    AdaBoostClassifier,
    AutoBoostClassifier,
    AutoBoostRegressor,
    _boosting,
    _cluster,
    _fit,
    _survey,
)

PAUSE = 6


def pause_after_some_rounds(patch=setattr):
    """Make each worker wait in round PAUSE until its first attempt is cancelled."""
    progress, waited = _boosting.Shard.progress, set()

    def waiting(shard, members):
        progress(shard, members)
        if members == PAUSE and (worker := get_worker().address) not in waited:
            waited.add(worker)
            while True:
                time.sleep(0.01)
                progress(shard, members)

    patch(_boosting.Shard, "progress", waiting)
    patch(_boosting, "TICK", 0)


@pytest.fixture
def strike(monkeypatch):
    """Call a function once, when the client hears of the pause. Returns each attempt's job."""
    jobs, submit = [], _fit.submit

    def noting_jobs(client, task, arguments):
        if task is _boosting.boost:
            jobs.append(next(iter(arguments.values()))[1])
        return submit(client, task, arguments)

    def arm(action):
        pending = [action]

        def report(fit, members):
            if members == PAUSE and pending:
                pending.pop()(jobs[0])

        monkeypatch.setattr(_fit.Fit, "_report", report)
        return jobs

    monkeypatch.setattr(_fit, "submit", noting_jobs)
    monkeypatch.setattr(_cluster, "TICK", 0.02)
    return arm


def lazy(client, data):
    """Partitions that Dask can compute again, dealt to the workers in turn while they live."""
    workers, parts = sorted(client.nthreads()), []
    for at, begin in enumerate(range(0, len(data), 40)):
        part = data[begin : begin + 40]
        home = [workers[at % len(workers)]]
        future = client.submit(part.copy, workers=home, allow_other_workers=True, pure=False)
        parts.append(da.from_delayed(future, part.shape, part.dtype))
    return da.concatenate(parts)


def close(client, address):
    worker = next(each for each in client.cluster.workers.values() if each.address == address)
    client.sync(worker.close, executor_wait=False)


def test_killing_a_worker_process_mid_fit_costs_time_but_not_the_result(three_classes, strike):
    X, y = three_classes
    model = AdaBoostClassifier(Tree(max_depth=2), n_estimators=15, max_bins=16)
    with cluster(2, processes=True) as client:
        client.run(pause_after_some_rounds)
        processes = client.run(os.getpid)
        jobs = strike(lambda job: psutil.Process(processes[job.attempt.addresses[1]]).kill())
        model.fit(lazy(client, X), lazy(client, y))
    assert len(jobs[0].attempt.addresses) == 2
    assert len(jobs[-1].earlier.kind) == PAUSE - 1
    assert_same_model(model, local_twin(model).fit(X, y))


def test_early_stopping_and_a_warm_start_survive_the_first_worker(two_classes, strike, monkeypatch):
    X, y = two_classes
    model = AdaBoostClassifier(algorithm="real", n_estimators=2, warm_start=True, random_state=0)
    model._fitted = local_twin(model).fit(X, y)._fitted
    model.set_params(n_estimators=40, early_stopping=True, n_iter_no_change=8, learning_rate=0.3)
    local = model.to_local().fit(X, y)
    with cluster(4) as client:
        pause_after_some_rounds(monkeypatch.setattr)
        jobs = strike(lambda job: close(client, job.attempt.addresses[0]))
        model.fit(lazy(client, X), y)
    assert [len(jobs[0].attempt.addresses), len(jobs[0].earlier.kind)] == [4, 2]
    assert 2 < len(jobs[-1].earlier.kind) < PAUSE
    assert_same_model(model, local)


def test_autoboost_starts_again_after_a_lost_worker(two_classes, strike, monkeypatch):
    X, y = two_classes[0], two_classes[0].sum(axis=1)
    model = AutoBoostRegressor(learning_rate=0.8, max_leaf_nodes=3, random_state=0)
    with cluster(2) as client:
        pause_after_some_rounds(monkeypatch.setattr)
        jobs = strike(lambda job: close(client, job.attempt.addresses[0]))
        model.fit(lazy(client, X), y)
    assert [len(job.attempt.addresses) for job in (jobs[0], jobs[-1])] == [2, 1]
    assert_same_model(model, local_twin(model).fit(X, y))


def test_rows_that_cannot_be_computed_again_are_an_error(two_classes, strike, monkeypatch):
    X, y = two_classes
    with cluster(2) as client:
        pause_after_some_rounds(monkeypatch.setattr)
        strike(lambda job: close(client, job.attempt.addresses[0]))
        with pytest.raises(RuntimeError, match="cannot compute them again"):
            AdaBoostClassifier().fit(spread(client, X, [100]), y)


def test_a_fit_gives_up_on_workers_that_never_reach_each_other(two_classes, monkeypatch):
    X, y = two_classes
    monkeypatch.setattr(_survey, "listen", lambda: None)
    with (
        cluster(2) as client,
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        pytest.raises(RuntimeError, match="2 times without progress"),
    ):
        AdaBoostClassifier().fit(spread(client, X, [100]), y)


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AutoBoostClassifier])
def test_an_interrupt_stops_the_workers_and_frees_their_memory(
    kind, two_classes, strike, monkeypatch
):
    def interrupt(job):
        raise KeyboardInterrupt

    X, y = two_classes
    with cluster(2) as client:
        rows = spread(client, X, [100])
        pause_after_some_rounds(monkeypatch.setattr)
        strike(interrupt)
        with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps the traceback
            kind().fit(rows, y)

        def leftovers():
            keys = (key for w in client.cluster.workers.values() for key in list(w.state.tasks))
            return [key for key in keys if str(key).startswith(("assemble", "boost"))]

        deadline = time.monotonic() + 30
        while leftovers() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert kept.traceback
        assert not leftovers()


def test_lazy_partitions_are_dropped_while_the_rounds_run(two_classes, strike, monkeypatch):
    def look_and_interrupt(job):
        held.extend(key for w in client.cluster.workers.values() for key in list(w.data))
        raise KeyboardInterrupt

    held = []
    with cluster(1) as client:
        pause_after_some_rounds(monkeypatch.setattr)
        strike(look_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            AdaBoostClassifier().fit(*(da.from_array(data, 50) + 0 for data in two_classes))
    assert {dask.utils.key_split(key) for key in held} - {"news"} == {"assemble"}


def test_a_fit_without_a_client_says_how_to_make_one(two_classes):
    with pytest.raises(RuntimeError, match=r"distributed.Client\(\)"):
        AdaBoostClassifier().fit(*map(da.from_array, two_classes))
