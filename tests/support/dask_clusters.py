"""Clusters on loopback, and collections whose partitions lie where a test puts them."""

import logging
from contextlib import contextmanager
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

ENDS = [0, 1, 40, 95]  # an empty partition, and one of a single row


@contextmanager
def cluster(workers, processes=False, **options):
    """Workers in this process start at once, and still talk over TCP."""
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=processes,
            protocol=options.pop("protocol", "tcp://"),
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            **options,
        ) as local,
        Client(local) as client,
    ):
        yield client


def spread(client, data, ends):
    """A collection cut at ``ends``, with its partitions dealt to the workers in turn."""
    workers, edges = sorted(client.nthreads()), [0, *ends, len(data)]
    is_array = isinstance(data, np.ndarray)
    parts = [(data if is_array else data.iloc)[a:b] for a, b in pairwise(edges)]
    futures = [
        client.scatter([part], workers=[workers[at % len(workers)]], hash=False)[0]
        for at, part in enumerate(parts)
    ]
    if not is_array:
        return dd.from_delayed(futures, meta=data.iloc[:0], verify_meta=False)
    blocks = [da.from_delayed(f, p.shape, p.dtype) for f, p in zip(futures, parts, strict=True)]
    return da.concatenate(blocks)


def local_twin(model):
    return clone(model).to_local()


def assert_same_model(ours, local):
    a, b = ours._fitted, local._fitted
    assert (a.schema.names, a.schema.kinds) == (b.schema.names, b.schema.kinds)
    assert (a.schema.categories, a.schema.single) == (b.schema.categories, b.schema.single)
    if is_classifier(local):
        assert_array_equal(ours.classes_, local.classes_, strict=True)
    for name in ("feature", "threshold", "right", "missing_left", "rows", "categories"):
        assert_array_equal(getattr(a.model.trees, name), getattr(b.model.trees, name), name)
    assert ours.history_.keys() == local.history_.keys()
    (_assert_same_blend if b.blend else _assert_same_rounds)(ours, local)


def _assert_same_rounds(ours, local):
    a, b = ours._fitted, local._fitted
    assert ours.stop_reason_ == local.stop_reason_
    assert_allclose(a.model.trees.votes.value, b.model.trees.votes.value, 1e-8, 1e-10)
    assert_allclose(a.model.weight, b.model.weight, 1e-8)
    for name, values in ours.history_.items():
        assert_allclose(values, local.history_[name], 1e-7, 1e-12, err_msg=name)
    assert_allclose(a.scale, b.scale, 1e-6)


def _assert_same_blend(ours, local):
    a, b = ours._fitted, local._fitted
    assert (a.schema.ordered, ours.boosters_) == (b.schema.ordered, local.boosters_)
    loss = local.validation_loss_
    assert ours.validation_loss_ == (None if loss is None else pytest.approx(loss, rel=1e-9))
    assert_allclose(a.model.trees.votes.value, b.model.trees.votes.value, 1e-9, 1e-10)
    assert_allclose(a.model.weight, b.model.weight, 1e-9)
    assert_allclose(a.model.intercept, b.model.intercept, 1e-9, 1e-10)
    assert_allclose(ours.history_["validation_loss"], local.history_["validation_loss"], 1e-9)


def check(client, model, X, y, weights=None, ends=ENDS, **validation):
    """Fit on the cluster and locally, and require one model."""
    local = local_twin(model).fit(X, y, weights, **validation)
    arguments = [None if data is None else spread(client, data, ends) for data in (X, y, weights)]
    model.fit(*arguments, **{k: spread(client, v, [7]) for k, v in validation.items()})
    assert_same_model(model, local)
    return model


def untouchable():
    """Ten rows that fail the test if they are computed."""

    def fail():
        raise AssertionError("Work was started.")

    return da.from_delayed(dask.delayed(fail)(), (10, 2), float)
