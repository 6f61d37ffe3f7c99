"""On a cluster the model is the local one, however the rows are spread."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_clusters import ENDS, assert_same_model, check, cluster, local_twin, spread, untouchable
from monotone import assert_monotone, wavy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import adaboost_cpp
from adaboost_cpp import Perceptron, Stump, Tree
from adaboost_cpp.dask import AdaBoostClassifier


@pytest.fixture(scope="module")
def client():
    with cluster(3) as client:
        yield client


def sorted_by_class(X, y):
    order = np.argsort(y, kind="stable")
    return X[order], y[order]


@pytest.mark.parametrize(
    "algorithm", ["samme", "m1", "m2", "samme.r", "real", "mr", "gentle", "logit"]
)
@pytest.mark.parametrize(("data", "depth"), [("two_classes", 1), ("three_classes", 3)])
def test_each_algorithm_gives_the_local_model(client, request, algorithm, data, depth):
    X, y = sorted_by_class(*request.getfixturevalue(data))
    rng = np.random.default_rng(0)
    X[rng.random(X.shape) < 0.1] = np.nan
    model = AdaBoostClassifier(Tree(max_depth=depth), n_estimators=4, algorithm=algorithm)
    check(client, model, X, y, rng.integers(0, 4, len(y)) * 0.3)


@pytest.mark.parametrize(
    "parameters",
    [
        {"estimator": DecisionTreeClassifier(max_depth=3, min_samples_leaf=0.05)},
        {"estimator": Tree(max_depth=None, max_leaf_nodes=5, class_weight="balanced")},
        {"estimator": [Stump(criterion="error"), Tree(max_depth=2, criterion="entropy")]},
        {"class_weight": "balanced", "n_jobs": 2},
        {"class_weight": {0: 0, 1: 2, 2: 1}},
        {"estimator": Tree(), "target_train_error": 0.15},
        {"learning_rate": 0.1, "max_bins": 4},
    ],
    ids=str,
)
def test_the_controls_give_the_local_model(client, three_classes, parameters):
    check(client, AdaBoostClassifier(n_estimators=5, **parameters), *three_classes)


def test_more_values_than_bins_and_than_the_sample_give_the_local_model(client):
    X, y = make_classification(6000, 5, n_informative=3, n_classes=3, random_state=0)
    X[:, 1] = 0
    X[[11, 4001], 1] = 1, 2  # values that the sample misses
    X[np.arange(6000) % 1500 != 7, 2] = np.nan  # all of them
    model = AdaBoostClassifier(Tree(), n_estimators=5, max_bins=16)
    check(client, model, X.astype(np.float32), y, ends=[500, 2500, 2600, 5000])


def test_features_that_are_mostly_zero_give_the_local_model(client):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 12)) * (rng.random((400, 12)) < 0.1)
    check(client, AdaBoostClassifier(Tree(), n_estimators=6), X, X.sum(axis=1) > 0)


@pytest.mark.parametrize("algorithm", ["samme", "gentle"])
def test_weights_far_apart_reach_the_floor_as_they_do_locally(client, two_classes, algorithm):
    weights = 10.0 ** np.linspace(300, 260, 200)
    weights[::2] = 1e300
    model = AdaBoostClassifier(Tree(max_depth=2), n_estimators=8, algorithm=algorithm)
    check(client, model, *sorted_by_class(*two_classes), weights)


def test_a_matrix_of_labels_gives_the_local_model(client):
    X, y = make_multilabel_classification(200, 6, n_classes=3, random_state=0)
    parameters = {"early_stopping": True, "random_state": 0}
    check(client, AdaBoostClassifier(n_estimators=6, algorithm="mh", **parameters), X, y)
    with pytest.raises(ValueError, match="algorithm='mh'"):
        AdaBoostClassifier().fit(da.from_array(X), da.from_array(y))


@pytest.mark.parametrize(
    "labels", [[0.5, 1.5, 2.5], ["ant", "蜂", "cat"], [7, 7, 7]], ids=["halves", "text", "one"]
)
def test_labels_of_any_type_give_the_local_model(client, three_classes, labels):
    X, y = three_classes
    model = check(client, AdaBoostClassifier(n_estimators=3), X, np.take(labels, y), ends=[4, 9])
    rows = spread(client, X, [4, 9])
    assert model.score(rows, np.take(labels, y)) == pytest.approx(
        model.score(X, np.take(labels, y))
    )


def test_a_frame_whose_partitions_lack_categories_gives_the_local_model(client, customers):
    frame, labels = customers
    frame["shop"] = [f"shop {row % 45 * (row % 7 > 0)}" for row in range(300)]
    frame["rank"] = pd.Categorical(np.arange(300) % 5)
    frame["zone"] = np.arange(300) // 60
    frame["late"] = np.where(np.arange(300) > 200, frame.income, np.nan)
    frame["never"] = np.nan
    order = frame.sort_values("city").index
    frame, labels = frame.loc[order], pd.Series(labels)[order]
    weights = (frame.city != "Lima") * 1.0
    model = AdaBoostClassifier(Tree(), n_estimators=6, categorical_features=["zone", "shop"])
    check(client, model, frame, labels, weights)
    assert "Lima" not in model.categories_[1]


def test_a_column_means_what_all_of_its_partitions_say(client):
    rows = np.arange(200)
    X = np.empty((200, 3), object)
    X[:, 0] = [str(row % 9) if row < 150 else str(row / 8) for row in rows]
    X[:, 1] = [row % 3 if row < 150 else "other" for row in rows.tolist()]
    X[:, 2] = [None if row < 100 else f"2024-01-{row % 28 + 1:02}" for row in rows]
    model = check(client, AdaBoostClassifier(n_estimators=4), X, rows % 3 == 0)
    assert model._fitted.schema.kinds == ("number_text", "category", "date")


def test_a_category_is_one_however_the_partitions_hold_it(client):
    rows = np.arange(200)
    X = np.empty((200, 4), object)
    X[:, 0] = [row % 3 if row < 95 else ["0", " 1", "2 ", "X"][row % 4] for row in rows.tolist()]
    X[:, 1] = ["1.10" if row < 40 else "1.1" if row > 95 else "1.2" for row in rows]
    X[:, 2] = [2**62 + row % 3 for row in rows.tolist()]
    X[:, 3] = [row / 8 if row < 95 else str(row / 8) for row in rows]
    model = AdaBoostClassifier(n_estimators=4, categorical_features=[2])
    check(client, model, X, rows % 3 == rows % 2)
    assert [found is not None and len(found) for found in model.categories_] == [4, 3, 3, False]


def test_the_client_gives_the_one_warning_that_a_local_fit_does(client):
    rows = np.arange(200)
    frame = pd.DataFrame({"id": [f"u{row}" for row in rows], "x": rows % 7})
    frame["shop"] = [f"s{row % 40}" for row in rows]  # rare in each partition, but not in all
    labels, weights = pd.Series(np.where(rows % 7 > 3, "yes", "Yes")), np.ones((200, 1))
    model = AdaBoostClassifier(n_estimators=1)
    with pytest.warns(UserWarning, match="(?s)y has labels.*'id' of X has 200 of 200") as caught:
        check(client, model, frame, labels, weights)
    local, ours = (str(warning.message) for warning in caught)
    assert ours == local


@pytest.mark.parametrize("is_warm", [False, True])
def test_the_client_warns_of_unknown_values_on_the_workers(client, customers, is_warm):
    frame, y = customers
    X, other = (spread(client, data, ENDS) for data in (frame, frame.assign(city="Paris")))
    model = AdaBoostClassifier(n_estimators=1, warm_start=is_warm).fit(X, y)
    arguments = {"X": other} if is_warm else {"X": X, "X_val": other, "y_val": y}
    with pytest.warns(UserWarning, match="'city' of X .* 'Paris'") as caught:
        model.set_params(n_estimators=2).fit(y=y, **arguments)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_list_of_mixed_labels_gives_the_local_model(client, two_classes):
    X, y = two_classes[0], [["none", 1][label] for label in two_classes[1]]
    model = AdaBoostClassifier(n_estimators=2)
    assert_same_model(model.fit(da.from_array(X, 50), y), local_twin(model).fit(X, y))


def test_text_with_more_values_than_a_category_may_have_is_numbers_or_an_error(client):
    values = np.arange(66_000)
    frame = pd.DataFrame({"price": (values / 4).astype(str)})
    labels = pd.Series(values > 999)
    check(client, AdaBoostClassifier(n_estimators=1), frame, labels, ends=[30_000])
    with pytest.raises(ValueError, match=r"Column 'price' of X: it has 6.,... categories"):
        AdaBoostClassifier().fit(spread(client, frame.astype("category"), [9]), labels)


@pytest.mark.parametrize("algorithm", ["samme", "real"])
def test_early_stopping_holds_out_the_rows_that_a_local_fit_does(client, three_classes, algorithm):
    model = AdaBoostClassifier(Tree(), algorithm=algorithm, early_stopping=True, random_state=3)
    model.set_params(n_iter_no_change=3, validation_fraction=0.3)
    check(client, model, *three_classes, np.arange(240) % 5 * 1.0)
    assert model.stop_reason_.startswith("Early stopping")


@pytest.mark.parametrize("algorithm", ["samme", "real", "logit"])
def test_a_worker_may_hold_validation_rows_only(client, three_classes, algorithm):
    X, y = three_classes
    model = AdaBoostClassifier(Tree(), algorithm=algorithm, class_weight="balanced")
    model.set_params(early_stopping=True, n_iter_no_change=3)
    held = {"X_val": X[180:], "y_val": y[180:], "sample_weight_val": np.arange(60.0)}
    check(client, model, X[:180], y[:180], ends=[], **held)
    assert model.stop_reason_.startswith("Early stopping")


def test_a_warm_start_adds_the_rounds_that_a_local_one_does(client, three_classes):
    X, y = three_classes
    model = AdaBoostClassifier(n_estimators=4, warm_start=True).fit(da.from_array(X, 100), y)
    local = model.to_local().set_params(n_estimators=8).fit(X[y > 0], y[y > 0])
    model.set_params(n_estimators=8).fit(spread(client, X[y > 0], [50, 60]), y[y > 0])
    assert_same_model(model, local)


def test_labels_are_matched_by_position_whatever_the_chunks(client, two_classes):
    X, y = two_classes
    model = AdaBoostClassifier(n_estimators=4)
    local = local_twin(model).fit(X, y, np.arange(200))
    unknown = dd.from_array(y, 77).values
    assert_same_model(model.fit(da.from_array(X, (30, 4)), unknown, list(range(200))), local)


def test_a_partition_of_doubles_after_one_of_singles_is_not_rounded(client):
    frame = pd.DataFrame({"time": np.r_[np.arange(50.0), 1.7e9 + np.arange(50)]})
    parts = [frame[:50].astype(np.float32), frame[50:]]
    futures = client.scatter(parts, workers=min(client.nthreads()))
    X, y = dd.from_delayed(futures, meta=frame[:0], verify_meta=False), np.arange(100) > 74
    assert AdaBoostClassifier(n_estimators=1).fit(X, y).score(frame, y) == 1


def test_rows_and_labels_that_follow_one_random_step_stay_together(client, two_classes):
    def shuffled(part):
        return part.sample(frac=1)

    frame = pd.DataFrame(two_classes[0]).add_prefix("x").assign(label=two_classes[1])
    lazy = dd.from_pandas(frame, 4).map_partitions(shuffled).shuffle("x0")
    model = AdaBoostClassifier(n_estimators=4).fit(lazy.drop(columns="label"), lazy.label)
    assert_same_model(model, local_twin(model).fit(frame.drop(columns="label"), frame.label))


def test_a_folder_of_parquet_files_is_fitted_and_predicted(client, customers, tmp_path):
    frame, labels = customers[0], customers[1].astype(object)
    dd.from_pandas(frame.assign(label=labels), 5).to_parquet(tmp_path)
    files = dd.read_parquet(tmp_path)
    X = files.drop(columns="label")
    model = AdaBoostClassifier(n_estimators=6).fit(X, files.label)
    assert_same_model(model, local_twin(model).fit(frame, labels))
    predicted, shares = model.predict(X), model.predict_proba(X[X.income > 72])
    assert_array_equal(files.assign(answer=predicted).compute().answer, model.predict(frame))
    assert list(shares.columns) == ["leaves", "stays"]
    assert_array_equal(shares.compute().index, frame.index[frame.income > 72])
    assert_array_equal(shares.compute(), model.predict_proba(frame[frame.income > 72]))
    assert model.score(X, files.label) == pytest.approx(model.score(frame, labels))
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[list(X.columns[::-1])])


@pytest.mark.parametrize("data", ["two_classes", "three_classes"])
def test_predictions_of_an_array_are_a_lazy_array(client, request, data):
    X, y = request.getfixturevalue(data)
    rows = da.from_array(X, ((50, 0, len(X) - 50), (4, 2)))
    model = AdaBoostClassifier(n_estimators=4).fit(rows, y)
    methods = ("predict", "predict_proba", "predict_log_proba", "decision_function")
    lazy, eager = ([getattr(model, name)(given) for name in methods] for given in (rows, X))
    weights = np.arange(len(X)) // 60
    assert_allclose(model.score(rows, y, weights), model.score(X, y, weights))
    model.fit(rows, y[::-1])
    for promised, computed, expected in zip(lazy, dask.compute(*lazy), eager, strict=True):
        assert (promised.shape, promised.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(computed, expected, strict=True)
    with pytest.raises(TypeError, match="map_blocks"):
        model.margins(rows, y)


def test_the_model_is_an_ordinary_one_that_needs_no_dask(client, two_classes, tmp_path):
    X, y = two_classes
    model = AdaBoostClassifier(n_estimators=4).fit(da.from_array(X, 50), y)
    model.save(tmp_path / "model.json")
    loaded = adaboost_cpp.load(tmp_path / "model.json")
    assert type(loaded) is type(model.to_local()) is adaboost_cpp.AdaBoostClassifier
    assert_same_model(loaded, model)
    assert_array_equal(model.explain(X).values, loaded.explain(X).values)
    program = (
        "import pickle, sys; sys.modules['dask'] = None; "
        "print(pickle.load(sys.stdin.buffer).predict([[0] * 6]))"
    )
    said = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert said.decode().strip() == str(model.predict([[0] * 6]))


def test_the_parameters_are_the_local_ones_with_bins():
    local = adaboost_cpp.AdaBoostClassifier(Tree(), max_bins=255, learning_rate=0.5)
    ours = clone(AdaBoostClassifier(Tree(), learning_rate=0.5))
    assert repr(ours.get_params()) == repr(local.get_params())


def test_fits_may_run_at_once_and_inside_a_task(client, two_classes):
    X, y = two_classes
    rows, model = spread(client, X, [60, 130]), AdaBoostClassifier(n_estimators=5)

    def fit_in_a_task():
        return clone(model).fit(da.from_array(X, 50), y)

    with ThreadPoolExecutor(2) as pool:
        fits = [pool.submit(clone(model).fit, rows, y) for _ in range(2)]
        for fit in [*fits, client.submit(fit_in_a_task)]:
            assert_same_model(fit.result(), local_twin(model).fit(X, y))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_bins": None}, "max_bins=None"),
        ({"subsample": 0.5}, "subsample=0.5"),
        ({"subsample": "balanced"}, "subsample='balanced'"),
        ({"backend": "reference"}, "backend='reference'"),
        ({"estimator": Perceptron()}, "Perceptron"),
        ({"estimator": [Stump(), GaussianNB()]}, "GaussianNB"),
        ({"estimator": DecisionTreeClassifier(ccp_alpha=0.1)}, "ccp_alpha"),
        ({"estimator": Tree(max_features=1)}, "max_features"),
        ({"estimator": Stump(n_steps=10)}, "n_steps"),
        ({"n_estimators": 0}, "n_estimators"),
    ],
)
def test_what_is_not_supported_is_refused_before_work_starts(client, parameters, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier(**parameters).fit(untouchable(), np.zeros(10))


def test_other_kinds_of_input_are_refused_before_work_starts(client):
    model, y = AdaBoostClassifier(), np.zeros(10)
    with pytest.raises(TypeError, match="For data in memory"):
        model.fit(np.ones((10, 2)), y)
    with pytest.raises(TypeError, match="sparse"):
        model.fit(untouchable().map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0))), y)
    with pytest.raises(ValueError, match="1 dimension"):
        model.fit(untouchable()[:, 0], y)
    with pytest.raises(ValueError, match="together"):
        model.fit(untouchable(), y, X_val=untouchable())
    with pytest.raises(NotFittedError):
        model.predict(untouchable())


def _with(values, at, value):
    values = np.array(values, float)
    values[at] = value
    return values


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, _with(y, 150, np.nan)), "y contains NaN"),
        (lambda X, y: (X, y[:-1]), "X has 200 rows, y has 199"),
        (lambda X, y: (X, X[:, 0]), "continuous"),
        (lambda X, y: (X, y, _with(y, 150, -1)), "Negative values in sample_weight"),
        (lambda X, y: (X, y, y * 0), "Every weight in sample_weight is zero"),
        (lambda X, y: (X * 0, np.arange(200) % 2), "no better than chance"),
        (lambda X, y: (X[:0], y[:0]), "0 samples"),
    ],
)
def test_bad_data_on_one_worker_is_named_and_keeps_the_earlier_fit(
    client, two_classes, spoil, message
):
    model = AdaBoostClassifier(n_estimators=2)
    fitted = model._fitted = local_twin(model).fit(*two_classes)._fitted
    with pytest.raises(ValueError, match=message):
        model.fit(*(spread(client, data, [60, 130]) for data in spoil(*two_classes)))
    assert model._fitted is fitted


def test_constrained_trees_give_the_local_model(client):
    X, y = wavy(200)
    tree = Tree(3, monotonic_cst={0: 1, 1: -1})
    model = check(client, AdaBoostClassifier(tree, n_estimators=3, algorithm="real"), X, y > 0)
    assert_monotone(model, X, tree.monotonic_cst)
