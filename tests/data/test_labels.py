"""Labels and sample weights, in any type or container."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import (
    AdaBoostClassifier,
    RandomForestClassifier,
    Tree,
)


def booster(**parameters):
    return AdaBoostClassifier(n_estimators=20, **parameters)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-1, 1], np.int8),
        np.array([-(2**60), 7, 2**60]),
        np.array([0.5, 1.5, 2.5]),
        np.array(["", "nan", "北京"]),
        np.array([b"a", b"b"]),
        np.array(["no", "yes"], object),
        np.array([1, "one"], object)[::-1],
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
    ],
    ids=str,
)
def test_labels_of_any_type_come_back_as_they_were(classes):
    X = np.arange(30.0)[:, None]
    y = classes[np.arange(30) * len(classes) // 30]
    model = booster().fit(X, y)
    assert model.classes_.dtype == model.predict(X).dtype == classes.dtype
    assert_array_equal(model.classes_, classes)
    assert_array_equal(model.predict(X), y)
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    "holder",
    [
        list,
        pd.Series,
        pd.Categorical,
        lambda y: pd.Series(y, dtype="category"),
        pl.Series,
        lambda y: pl.Series(y, dtype=pl.Categorical),
        pa.array,
        lambda y: pa.chunked_array([y]).dictionary_encode(),
    ],
)
def test_any_holder_of_labels_gives_the_same_model(customers, holder):
    frame, y = pd.concat([customers[0]] * 2), np.tile(customers[1], 2)
    model = booster().fit(frame, holder(y.tolist()))
    assert_array_equal(model.predict(frame), booster().fit(frame, y).predict(frame))
    assert model.score(frame, holder(y.tolist())) == np.mean(model.predict(frame) == y)


def test_a_list_of_mixed_labels_is_read_as_numpy_reads_it():
    X, y = np.arange(6.0)[:, None], ["none"] * 3 + [1] * 3
    model = AdaBoostClassifier(GaussianNB(), n_estimators=1).fit(X, y)
    assert_array_equal(model.predict(X), np.array(y), strict=True)
    assert model.score(X, y) == 1
    assert booster().fit(X, np.array(y, object), X_val=X, y_val=y).classes_.tolist() == ["none", 1]


@pytest.mark.parametrize("gap", [np.nan, np.float32("nan"), None, pd.NA])
def test_a_gap_in_a_list_of_text_labels_is_refused(gap):
    X = np.arange(3.0)[:, None]
    assert Tree().fit(X, ["a", "nan", "b"]).classes_.tolist() == ["a", "b", "nan"]
    with pytest.raises(ValueError, match="y contains NaN"):
        Tree().fit(X, ["a", gap, "b"])


@pytest.mark.parametrize("holder", [np.array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_weights_may_be_one_column(two_classes, holder):
    X, y = two_classes
    weights = np.arange(len(y)) % 4
    model, plain = booster().fit(X, y, holder(weights[:, None])), booster().fit(X, y, weights)
    assert model.score(X, y, holder(weights[:, None])) == plain.score(X, y, weights)
    assert_array_equal(model.estimator_errors_, plain.estimator_errors_)


@pytest.mark.parametrize("targets", [[[0, 2], [1, 3]], [["a", "b"], ["c", "d"]]])
def test_a_forest_given_several_targets_names_the_remedy(targets):
    with pytest.raises(ValueError, match="MultiOutputClassifier"):
        RandomForestClassifier().fit([[0], [1]], targets)
