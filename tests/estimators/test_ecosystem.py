"""The estimators inside scikit-learn's tools."""

import inspect

import joblib
import numpy as np
import pytest
import sklearn
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text, plot_tree

import adaboost_cpp
from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    AutoBoostClassifier,
    AutoBoostRegressor,
    RandomForestClassifier,
    RegressionTree,
    Stump,
)


def both(**parameters):
    ours = AdaBoostClassifier(n_estimators=5, probability="sklearn", **parameters)
    return ours, ensemble.AdaBoostClassifier(n_estimators=5, random_state=0, **parameters)


@pytest.mark.parametrize("name", ["AdaBoostClassifier", "AdaBoostRegressor", "BaggingClassifier"])
def test_every_parameter_and_public_name_of_scikit_learns_is_there(name, two_classes):
    X, y = two_classes
    ours, theirs = (
        getattr(package, name)(n_estimators=2).fit(X, y) for package in (adaboost_cpp, ensemble)
    )
    assert inspect.signature(type(theirs)).parameters.keys() <= ours.get_params().keys()
    names = {name for name in dir(theirs) if not name.startswith("_") and hasattr(theirs, name)}
    assert {name for name in names if not hasattr(ours, name)} <= {"estimator_params"}


@pytest.mark.parametrize(
    ("wrap", "method"),
    [
        (lambda model: make_pipeline(StandardScaler(), model), "predict_proba"),
        (OneVsRestClassifier, "predict_proba"),
        (OneVsOneClassifier, "decision_function"),
        (lambda model: CalibratedClassifierCV(model, cv=2), "predict_proba"),
        (SelectFromModel, "transform"),
        (RFE, "transform"),
        (lambda model: ensemble.VotingClassifier([("a", model)], voting="soft"), "predict_proba"),
        (lambda model: ensemble.StackingClassifier([("a", model)], cv=2), "predict_proba"),
    ],
)
def test_a_wrapper_gives_what_it_gives_around_scikit_learns(three_classes, wrap, method):
    X, y = three_classes[0].astype(np.float32), three_classes[1]
    ours, theirs = (getattr(wrap(model).fit(X, y), method)(X) for model in both())
    assert_allclose(ours, theirs, atol=1e-6)


def test_tools_that_split_a_raw_table_work(customers):
    frame, y = customers
    model = AdaBoostClassifier(n_estimators=20)
    assert cross_val_score(model, frame, y, cv=3, scoring="roc_auc").min() > 0.85
    assert CalibratedClassifierCV(model, cv=2).fit(frame, y).score(frame, y) > 0.8
    selector = SelectFromModel(model, threshold=-np.inf, max_features=2).fit(frame, y)
    assert set(selector.get_feature_names_out()) < set(frame.columns)
    losses = permutation_importance(model.fit(frame, y), frame, y, n_repeats=1, random_state=0)
    assert losses.importances_mean.min() > 0


# Python warns of any fork in a process with threads, which polars and Arrow have started.
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("workers", ["multiprocessing", "loky"], ids=["forked", "spawned"])
def test_a_parallel_grid_search_finds_what_a_serial_one_finds(customers, workers):
    model = AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=10, n_jobs=2)
    search = GridSearchCV(model, {"estimator__max_depth": [1, 2]}, cv=2, error_score="raise")
    expected = search.fit(*customers).cv_results_["mean_test_score"]
    with joblib.parallel_config(workers):
        search.set_params(n_jobs=2).fit(*customers)
    assert_array_equal(search.cv_results_["mean_test_score"], expected)
    assert search.best_estimator_[0].get_depth() == search.best_params_["estimator__max_depth"]


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AutoBoostClassifier, RandomForestClassifier])
def test_weights_are_routed(two_classes, kind):
    X, y = two_classes
    weights, train, test = np.where(y, 5.0, 1.0), np.arange(150), np.arange(150, 200)
    model = kind(n_estimators=5, random_state=0)
    expected = model.fit(X[train], y[train], weights[train]).score(X[test], y[test], weights[test])
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        result = cross_validate(model, X, y, cv=[(train, test)], params={"sample_weight": weights})
    assert result["test_score"] == [expected]


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AutoBoostClassifier])
def test_a_pipeline_transforms_and_routes_validation_rows(two_classes, kind):
    X, y = two_classes
    rows = {"X": X[:150], "y": y[:150], "X_val": X[150:], "y_val": y[150:]}
    with sklearn.config_context(enable_metadata_routing=True):
        model = kind(n_estimators=9, random_state=0).set_fit_request(X_val=True, y_val=True)
        make_pipeline(StandardScaler(), model, transform_input=["X_val"]).fit(**rows)
    expected = kind(n_estimators=9, random_state=0).fit(**rows).history_["validation_loss"]
    assert_allclose(model.history_["validation_loss"], expected)


def test_a_grid_search_sets_the_knobs_of_autoboost_in_a_pipeline(quantities):
    pipeline = make_pipeline(StandardScaler(), AutoBoostRegressor(effort="fast", random_state=0))
    grid = {"autoboostregressor__n_estimators": [1, "auto"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*quantities)
    assert search.best_estimator_[-1].n_estimators == "auto"
    assert search.best_score_ > 0.5


def drawn(tree):
    axes = FigureCanvasAgg(Figure()).figure.subplots()
    return [text.get_text() for text in plot_tree(tree, filled=True, ax=axes)]


def test_a_member_is_drawn_and_printed_as_scikit_learns_is(three_classes):
    X, y = three_classes[0].astype(np.float32), three_classes[1]
    tree = DecisionTreeClassifier(max_depth=2, min_samples_leaf=20)
    for models in both(), both(estimator=tree):
        ours, theirs = (model.fit(X, y).estimators_[1] for model in models)
        assert drawn(ours) == drawn(theirs)
        assert export_text(ours) == export_text(theirs)


def test_members_of_every_kind_can_be_drawn(customers):
    frame, y = customers
    assert "squared_error" in drawn(AdaBoostRegressor().fit(frame, frame.income.fillna(0))[0])[0]
    assert "samples = 300" in drawn(AdaBoostClassifier(algorithm="gentle").fit(frame, y)[0])[0]


def test_partial_dependence_is_that_of_scikit_learns_tree(quantities):
    X, y = quantities[0].astype(np.float32), quantities[1]
    ours, theirs = (
        partial_dependence(kind(max_depth=3, min_samples_leaf=9).fit(X, y), X, [0, 3]).average
        for kind in (RegressionTree, DecisionTreeRegressor)
    )
    assert_allclose(ours, theirs)


def test_our_stump_serves_scikit_learns_booster(two_classes):
    theirs = ensemble.AdaBoostClassifier(Stump(), n_estimators=5).fit(*two_classes)
    ours = AdaBoostClassifier(n_estimators=5).fit(*two_classes)
    assert_allclose(theirs.estimator_weights_, ours.estimator_weights_)


def test_a_notebook_can_show_a_model(customers):
    model = AdaBoostClassifier([Stump(), Stump("error")], n_estimators=3)
    assert "Not fitted" in sklearn.utils.estimator_html_repr(model)
    assert "Not fitted" not in sklearn.utils.estimator_html_repr(model.fit(*customers))
