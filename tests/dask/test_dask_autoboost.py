"""On a cluster AutoBoost gives the local model of effort="fast", however the rows are spread."""

import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from dask_clusters import ENDS, assert_same_model, check, cluster, local_twin, spread, untouchable
from monotone import assert_monotone, wavy
from numpy.testing import assert_array_equal
from sklearn.base import clone

import adaboost_cpp
from adaboost_cpp.dask import AutoBoostClassifier, AutoBoostRegressor

KINDS = [AutoBoostClassifier, AutoBoostRegressor]
# Few small trees, since every node costs a sum across the workers.
QUICK = {"learning_rate": 0.9, "max_leaf_nodes": 3, "random_state": 0}
WEIGHTS = np.arange(200) % 4 * 0.3


@pytest.fixture(scope="module")
def client():
    with cluster(3) as client:
        yield client


@pytest.fixture
def amounts():
    """Positive targets in increasing order, so that no worker sees their whole range."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = np.exp(X[:, 0] / 2 + rng.normal(size=200))
    X[rng.random(X.shape) < 0.1] = np.nan
    return X[np.argsort(y)], np.sort(y)


def target_for(kind, y):
    return y > 1 if kind is AutoBoostClassifier else y


@pytest.mark.parametrize(
    ("data", "class_weight"), [("two_classes", {0: 3, 1: 1}), ("three_classes", "balanced")]
)
def test_classes_give_the_local_model(client, request, data, class_weight):
    X, y = request.getfixturevalue(data)
    order, weights = np.argsort(y, kind="stable"), np.arange(len(y)) % 4
    check(
        client, AutoBoostClassifier(class_weight=class_weight, **QUICK), X[order], y[order], weights
    )


@pytest.mark.parametrize(
    "loss", ["squared_error", "absolute_error", "quantile", "poisson", "gamma"]
)
def test_each_loss_gives_the_local_model(client, amounts, loss):
    model = AutoBoostRegressor(loss=loss, quantile=0.8 if loss == "quantile" else None, **QUICK)
    check(client, model, *amounts, WEIGHTS)


@pytest.mark.parametrize("kind", KINDS)
def test_columns_of_many_categories_give_the_local_model(client, amounts, kind):
    X, y = amounts
    shops = [f"shop {row // 10 * 2 + row % 2}" if row % 17 else None for row in range(200)]
    frame = pd.DataFrame({"x": X[:, 0], "shop": shops, "day": list("abcd") * 50})
    model = kind(**QUICK, n_estimators=3, n_jobs=2)
    check(client, model, frame, pd.Series(target_for(kind, y)), np.arange(200) % 9 + 1)
    assert model._fitted.schema.ordered == {1}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ends", [[], ENDS], ids=["without training rows", "without validation"])
def test_a_worker_may_lack_training_or_validation_rows(client, amounts, kind, ends):
    X, y = np.c_[amounts[0], np.arange(200) // 5], target_for(kind, amounts[1])
    held = {"X_val": X[::4], "y_val": y[::4], "sample_weight_val": np.arange(50.0)}
    model = kind(**QUICK, n_estimators=3, categorical_features=[3])
    check(client, model, X, y, None, ends, **held)
    assert model.validation_loss_ > 0


@pytest.mark.parametrize("kind", KINDS)
def test_one_class_or_one_target_gives_the_local_model(client, amounts, kind):
    model = check(client, kind(**QUICK), amounts[0], np.full(200, 7))
    rows = spread(client, amounts[0], ENDS)
    assert [model.score(rows, np.full(200, value)) for value in (7, 8)] == [1, 0]


def test_a_regressor_predicts_lazily_and_scores_on_the_cluster(client, amounts):
    frame, y = pd.DataFrame(amounts[0], np.arange(200) + 9).add_prefix("x"), amounts[1] + 1e6
    rows = spread(client, frame, ENDS)
    model = AutoBoostRegressor(**QUICK, n_estimators=2).fit(rows, y)
    expected = pd.Series(model.predict(frame), frame.index)
    pd.testing.assert_series_equal(model.predict(rows).compute(), expected)
    assert model.score(rows, y, WEIGHTS) == pytest.approx(model.score(frame, y, WEIGHTS))


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_is_an_ordinary_one_that_needs_no_dask(client, amounts, kind, tmp_path):
    X, y, local = amounts[0], target_for(kind, amounts[1]), getattr(adaboost_cpp, kind.__name__)
    assert clone(kind()).get_params() == local(effort="fast").get_params()
    model = kind(**QUICK, n_estimators=2).fit(da.from_array(X, 100), y)
    assert_array_equal(model.predict(da.from_array(X, 70)).compute(), model.predict(X), strict=True)
    model.save(tmp_path / "model.json")
    loaded = adaboost_cpp.load(tmp_path / "model.json")
    assert type(loaded) is type(model.to_local()) is local
    assert_same_model(loaded, model)


def test_a_pickle_opens_without_dask(amounts):
    model = AutoBoostRegressor(**QUICK)
    model._fitted = local_twin(model).fit(*amounts)._fitted
    program = (
        "import pickle, sys; sys.modules['dask'] = None; "
        "print(pickle.load(sys.stdin.buffer).predict([[0] * 3]))"
    )
    said = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert said.decode().strip() == str(model.predict([[0] * 3]))


def test_the_progress_bar_counts_every_tree(client, amounts, capsys):
    model = AutoBoostRegressor(**QUICK, verbose=1).fit(da.from_array(amounts[0]), amounts[1])
    last = capsys.readouterr().err.split("\r")[-1]
    assert f"AutoBoostRegressor: {len(model.history_['validation_loss'])} learners" in last


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "parameters",
    [
        {"effort": "default"},
        {"n_bags": 2},
        {"subsample": 0.5},
        {"scoring": "r2"},
        {"backend": "reference"},
    ],
    ids=str,
)
def test_what_is_not_supported_is_refused_before_work_starts(client, kind, parameters):
    ((name, value),) = parameters.items()
    with pytest.raises(ValueError, match=f"does not support {name}={value!r}"):
        kind(**parameters).fit(untouchable(), np.zeros(10))


def _last(values, value):
    return np.append(values[:-1], value)


@pytest.mark.parametrize(
    ("loss", "spoil", "message"),
    [
        ("squared_error", lambda y: [_last(y, np.nan)], "y contains NaN"),
        ("squared_error", lambda y: [_last(y, 1e308)], "the limit is"),
        ("squared_error", lambda y: [_last(y.astype(object), "many")], "numbers only"),
        ("squared_error", lambda y: [np.c_[y, y]], "y should be a 1d array"),
        ("squared_error", lambda y: [(np.arange(200) >= 130) * 1e-300], "varies by less"),
        ("squared_error", lambda y: [y, y * 0], "Every weight in sample_weight is zero"),
        ("poisson", lambda y: [_last(y, -1)], "not negative"),
        ("gamma", lambda y: [_last(y, 0)], "above 0"),
        ("quantile", lambda y: [y], "go together"),
    ],
)
def test_bad_targets_are_refused_as_by_a_local_fit(client, amounts, loss, spoil, message):
    model, arguments = AutoBoostRegressor(loss=loss), [amounts[0], *spoil(amounts[1])]
    with pytest.raises(ValueError, match=message):
        local_twin(model).fit(*arguments)
    with pytest.raises(ValueError, match=message):
        model.fit(*(spread(client, data, [60, 130]) for data in arguments))


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_monotonic_constraints_give_the_local_model(client, loss):
    X, y = wavy(200)
    model = AutoBoostRegressor(loss=loss, monotonic_cst={0: 1, 1: -1}, **QUICK)
    check(client, model.set_params(max_leaf_nodes=6), X, y, WEIGHTS)
    assert_monotone(model, X, {0: 1, 1: -1})
