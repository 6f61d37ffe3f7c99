"""However a matrix of numbers is held, dense or sparse, it gives the same model."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from adaboost_cpp import (
    AdaBoostClassifier,
    Perceptron,
    Stump,
)


def booster(**parameters):
    return AdaBoostClassifier(n_estimators=20, **parameters)


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


def with_repeated_entries(X):
    halves = sparse.csr_array(X / 2)
    parts = halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr
    return sparse.csr_array(parts, X.shape)


def with_long_indices(X):
    matrix = sparse.csc_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


MATRICES = [
    *(lambda X, t=t: X.astype(t) for t in ("f2", "f4", "g", ">f8", "i1", "i8", "O")),
    np.asfortranarray,
    lambda X: np.flip(np.flip(X).repeat(2, axis=1)[:, ::2]),
    unaligned,
    np.ndarray.tolist,
    np.ma.array,
    pd.DataFrame,
    lambda X: pl.DataFrame(X),
    lambda X: pl.DataFrame(X).to_arrow(),
    lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    sparse.lil_matrix,
    sparse.dok_array,
    sparse.bsr_array,
    with_repeated_entries,
    with_long_indices,
]


@pytest.mark.parametrize("convert", MATRICES)
def test_any_matrix_of_the_same_numbers_gives_the_same_model(two_classes, convert):
    X, y = np.round(two_classes[0]), two_classes[1]
    model = booster().fit(convert(X), y)
    assert_array_equal(
        model.decision_function(convert(X)), booster().fit(X, y).decision_function(X)
    )


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_a_frame_of_plain_numbers_keeps_their_precision(library):
    columns = {"small": np.zeros(10, np.float32), "large": 2**40 + np.arange(10)}
    y = np.arange(10) > 4
    assert Stump().fit(library(columns), y).threshold_ == 2**40 + 4.5


def test_masked_cells_are_missing(two_classes):
    X, y = two_classes
    masked = np.ma.masked_greater(X, 1)
    expected = booster().fit(masked.filled(np.nan), y).estimator_errors_
    assert_array_equal(booster().fit(masked, y).estimator_errors_, expected)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_declared_categories_leave_the_users_matrix_alone(two_classes, layout):
    X, y = np.round(two_classes[0]), two_classes[1]
    given = layout(X)
    model = booster(categorical_features=[0, 3]).fit(given, y)
    assert_array_equal(
        model.predict(given), booster(categorical_features=[0, 3]).fit(X, y).predict(X)
    )
    assert_array_equal(sparse.csr_array(given).toarray(), X)


@pytest.mark.parametrize("learner", [Stump(), Perceptron()], ids=repr)
def test_a_sparse_matrix_too_large_to_be_dense_is_learned(learner):
    rows = np.arange(50_000)
    y = rows % 2
    X = sparse.csr_array((np.ones(len(rows)), (rows, y * 199_999)), (len(rows), 200_000))
    assert AdaBoostClassifier(learner, random_state=0).fit(X, y).score(X, y) == 1


def spoiled(matrix, name, at, value):
    """The matrix with one entry of an array overwritten, or with the array replaced."""
    if at is None:
        setattr(matrix, name, value)
    else:
        getattr(matrix, name)[at] = value
    return matrix


@pytest.mark.parametrize(
    ("layout", "name", "at", "value"),
    [
        *(
            (layout, *damage)
            for layout in ("csr", "csc", "bsr")
            for damage in [
                ("indices", 1, 10**9),
                ("indices", 1, -1),
                ("indices", None, np.zeros(1, np.int32)),
                ("indptr", 0, 1),
                ("indptr", 1, 10**9),
                ("indptr", 1, -(10**9)),
                ("indptr", -1, 10**9),
                ("indptr", -1, 0),
                ("indptr", None, np.zeros(2, np.int32)),
                ("indptr", None, np.zeros(5)),
                ("data", None, np.ones(1)),
            ]
        ),
        ("coo", "row", 1, 10**9),
        ("coo", "col", 1, -1),
        ("coo", "data", None, np.ones(1)),
        ("lil", "rows", 1, [10**9]),
        ("lil", "rows", 1, [10**20]),
        ("lil", "data", 1, [1.0] * 1000),
        ("dia", "offsets", None, np.arange(3)),
    ],
)
def test_a_damaged_sparse_matrix_is_refused(layout, name, at, value):
    X, y = sparse.csr_array(np.eye(4)), [0, 1, 0, 1]
    model = booster(categorical_features=[0]).fit(X, y)
    damaged = spoiled(X.asformat(layout, copy=True), name, at, value)
    for call in (lambda: model.fit(damaged, y), lambda: model.predict(damaged)):
        with pytest.raises(ValueError, match="X is a damaged sparse matrix"):
            call()
    with pytest.raises(ValueError, match="y is a damaged sparse matrix"):
        booster(algorithm="mh").fit(X, damaged)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_of_floats_are_read_in_place(order, dtype):
    X = np.random.default_rng(0).random((4000, 100)).astype(dtype, order=order)
    X.flags.writeable = False
    tracemalloc.start()
    booster().fit(X, X[:, 0] + X[:, 1] > 1).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
