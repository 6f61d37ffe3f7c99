"""Bagging in regression."""

import pickle

import numpy as np
import pytest
from exported import assert_exports_agree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

from adaboost_cpp import BaggingRegressor, RegressionTree, load
from adaboost_cpp.testing import assert_parity

X, y = make_friedman1(200, 6, noise=0.5, random_state=0)


def member_predictions(bag):
    members = zip(bag.estimators_, bag.estimators_features_, strict=True)
    return np.array([member.predict(X[:, used]) for member, used in members])


@pytest.mark.parametrize(
    "learner", [None, Ridge(), KNeighborsRegressor(), [RegressionTree(2), Ridge()]], ids=repr
)
def test_it_averages_its_members_each_on_its_own_features(learner):
    bag = BaggingRegressor(learner, 4, max_features=4, random_state=0).fit(X, y)
    assert {len(used) for used in bag.estimators_features_} == {4}
    assert_allclose(bag.predict(X), member_predictions(bag).mean(axis=0))
    assert_array_equal(pickle.loads(pickle.dumps(bag)).predict(X), bag.predict(X))


@pytest.mark.parametrize("learner", [None, Ridge()], ids=repr)
def test_a_row_out_of_the_bag_is_predicted_by_the_members_that_did_not_draw_it(learner):
    bag = BaggingRegressor(learner, 25, max_features=5, oob_score=True, random_state=0).fit(X, y)
    is_out = [np.bincount(rows, minlength=len(X)) == 0 for rows in bag.estimators_samples_]
    expected = np.average(member_predictions(bag), axis=0, weights=is_out)
    assert_allclose(bag.oob_prediction_, expected)
    assert bag.oob_score_ == pytest.approx(r2_score(y, expected))


def test_a_warm_start_after_loading_gives_the_model_of_one_fit(tmp_path):
    bag = BaggingRegressor(n_estimators=3, max_features=0.5, warm_start=True, random_state=0)
    bag.fit(X, y).save(tmp_path / "bag.json")
    grown = load(tmp_path / "bag.json").set_params(n_estimators=6).fit(X, y)
    whole = BaggingRegressor(n_estimators=6, max_features=0.5, random_state=0).fit(X, y)
    assert type(grown) is BaggingRegressor
    assert_array_equal(grown.predict(X), whole.predict(X))


def test_its_explanation_adds_up_to_its_prediction():
    bag = BaggingRegressor(RegressionTree(4), max_features=3, random_state=0).fit(X, y)
    explanation = bag.explain(X)
    assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, bag.predict(X))


def test_its_exports_agree():
    assert_exports_agree(
        BaggingRegressor(n_estimators=3, max_features=3, random_state=0).fit(X, y), X
    )


def test_both_backends_give_the_same_bag():
    bag = BaggingRegressor(RegressionTree(3), 3, bootstrap_features=True, random_state=0)
    assert_parity(bag, X, y)


def test_it_has_scikit_learns_parameters_and_quality():
    ours, theirs = (
        kind(n_estimators=40, random_state=0).fit(X, y)
        for kind in (BaggingRegressor, ensemble.BaggingRegressor)
    )
    assert ours.get_params().keys() >= theirs.get_params().keys()
    new = make_friedman1(1000, 6, noise=0.5, random_state=1)
    assert ours.score(*new) == pytest.approx(theirs.score(*new), abs=0.03)


def test_a_classifier_is_refused_as_its_learner():
    with pytest.raises(ValueError, match="must be a regressor"):
        BaggingRegressor(GaussianNB()).fit(X, y)
