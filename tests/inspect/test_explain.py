"""Shapley values, against their definition."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
import shap
from matplotlib import pyplot as plt
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    Tree,
)


def expected_vote(tree, training, row, known, node=0):
    """A tree's vote of -1 or 1. An unknown feature goes both ways, as the training rows do."""
    feature = tree.feature[node]
    if feature < 0:
        return 2.0 * tree.value[node, 0].argmax() - 1
    goes_left = training[:, feature] <= tree.threshold[node]
    share = float(row[feature] <= tree.threshold[node]) if feature in known else goes_left.mean()
    left = expected_vote(tree, training[goes_left], row, known, tree.children_left[node])
    right = expected_vote(tree, training[~goes_left], row, known, tree.children_right[node])
    return share * left + (1 - share) * right


def brute_force(model, training, row):
    count, weights = len(row), model.estimator_weights_
    worth = {}
    for size in range(count + 1):
        for known in combinations(range(count), size):
            votes = [expected_vote(member.tree_, training, row, known) for member in model]
            worth[frozenset(known)] = 2 * np.average(votes, weights=weights)
    return worth[frozenset()], [
        sum(
            (worth[known | {j}] - worth[known]) / count / comb(count - 1, len(known))
            for known in worth
            if j not in known
        )
        for j in range(count)
    ]


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_values_are_the_mean_gain_over_all_subsets_by_row_counts(depth, backend, two_classes):
    X, y = two_classes[0][:, :4], two_classes[1]
    weights = np.random.default_rng(0).uniform(0.2, 5, len(y))
    model = AdaBoostClassifier(Tree(depth), n_estimators=4, backend=backend).fit(X, y, weights)
    explanation = model.explain(X[:3])
    for index in range(3):
        base, values = brute_force(model, X, X[index])
        np.testing.assert_allclose(explanation.values[index], values, atol=1e-12)
        assert explanation.base_values[index] == pytest.approx(base)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["samme", "m2", "samme.r", "mh", "mr", "gentle", "logit"])
def test_values_add_up_to_the_decision_function(algorithm, classes, customers):
    X, y = customers
    if classes == 3:
        y = np.where(X.income > 58, "rich", y)
    model = AdaBoostClassifier(Tree(3), n_estimators=6, algorithm=algorithm).fit(X, y)
    explanation = model.explain(X)
    assert explanation.values.shape == (*X.shape, 3)[:classes]
    assert explanation.feature_names == list(X.columns)
    assert explanation.output_names == (list(model.classes_) if classes == 3 else None)
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, model.decision_function(X), atol=1e-12)
    np.testing.assert_allclose(explanation.base_values[0], total.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize("absent", [[], [0], [0, 1]])
@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(n_estimators=9),
        RandomForestClassifier(4, random_state=0),
        BaggingClassifier(Tree(3), 4, max_features=3, voting="hard", random_state=0),
    ],
)
def test_values_add_up_when_classes_have_no_weight(model, absent, three_classes):
    X, y = three_classes
    model = clone(model).fit(X, y, ~np.isin(y, absent))
    explanation = model.explain(X)
    score = model.decision_function if hasattr(model, "margins") else model.predict_proba
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, score(X), atol=1e-12)


def test_a_forest_explains_its_prediction_or_its_second_probability(quantities):
    X, y = quantities
    regressor = RandomForestRegressor(4, random_state=0).fit(X, y)
    classifier = RandomForestClassifier(4, random_state=0).fit(X, y > 14)
    for model, expected in (
        (regressor, regressor.predict(X)),
        (classifier, classifier.predict_proba(X)[:, 1]),
    ):
        explanation = model.explain(X)
        total = explanation.values.sum(axis=1) + explanation.base_values
        np.testing.assert_allclose(total, expected, atol=1e-11)


def test_sparse_rows_are_explained_as_dense_ones(two_classes):
    X, y = two_classes
    X = X * (X > 0)
    model = AdaBoostClassifier(Tree(2), n_estimators=5).fit(X, y)
    np.testing.assert_allclose(model.explain(sparse.csr_array(X)).values, model.explain(X).values)


def test_models_that_are_not_sums_of_trees_say_so(two_classes):
    X, y = two_classes
    with pytest.raises(ValueError, match="weighted median"):
        AdaBoostRegressor(n_estimators=2).fit(X, X[:, 0]).explain(X)
    for learner in (Perceptron(), GaussianNB()):
        with pytest.raises(ValueError, match="perceptrons or Python learners"):
            AdaBoostClassifier(learner, n_estimators=1).fit(X, y).explain(X)


def test_shap_plots_them_under_the_users_names_and_values(customers):
    X, y = customers
    explanation = AdaBoostClassifier(n_estimators=20).fit(X, y).explain(X).to_shap()
    row = int(np.flatnonzero(X.city == "Oslo")[0])
    ax = shap.plots.waterfall(explanation[row], show=False)
    assert "Oslo = city" in [label.get_text() for label in ax.figure.axes[0].get_yticklabels()]
    plt.close("all")
    ax = shap.plots.beeswarm(explanation, show=False)
    assert {label.get_text() for label in ax.get_yticklabels()} == set(X.columns)
    plt.close("all")
