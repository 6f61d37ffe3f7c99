"""The engine skips bins by bounds and updates its sums in place. Neither may cost it a split."""

import numpy as np
import pytest
from hard_data import SEEDS
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy

from adaboost_cpp import AdaBoostClassifier, RegressionTree, Stump, Tree

ROWS = st.sampled_from([300, 3000, 20_000])
IMPURITY = {
    "gini": lambda w: w.sum(-1) - (w**2).sum(-1) / w.sum(-1),
    "entropy": lambda w: xlogy(w.sum(-1), w.sum(-1)) - xlogy(w, w).sum(-1),
    "error": lambda w: w.sum(-1) - w.max(-1),
    "z": lambda w: np.sqrt(w.prod(-1)),
    "squared": lambda sums: -(sums[..., 1] ** 2) / sums[..., 0],
}


def needles(rows, classes, seed):
    """Noise, with short runs of heavy rows of one class, which hide the best cut inside a bin."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=rows), rng.standard_cauchy(rows), rng.random(rows)])
    X[:, 2] = X[:, 2].round(3)
    y, weights = rng.integers(0, classes, rows), np.ones(rows)
    for x in X.T:
        for start in rng.integers(0, rows - 6, 3):
            run = np.argsort(x)[start : start + 6]
            y[run], weights[run] = np.repeat(rng.integers(0, classes, 2), 3), rows**0.5
    return X, y, weights / weights.sum()


def assert_best(X, sums, criterion, feature, threshold):
    """No cut is purer than this one. ``sums`` is rows x questions x what each side adds up."""

    def impurity(left, right):
        return (IMPURITY[criterion](left) + IMPURITY[criterion](right)).sum(-1)

    least = np.inf
    for x in X.T:
        order = np.argsort(x)
        cuts = np.flatnonzero(np.diff(x[order]))
        left, right = sums[order].cumsum(0), sums[order[::-1]].cumsum(0)[::-1]
        least = impurity(left[cuts], right[cuts + 1]).min(initial=least)
    left = X[:, feature] <= threshold
    assert impurity(sums[left].sum(0), sums[~left].sum(0)) <= least + 1e-11


def assert_every_node_best(tree, X, sums, criterion, node=0):
    if tree.children_left[node] >= 0:
        assert_best(X, sums, criterion, tree.feature[node], tree.threshold[node])
        left = X[:, tree.feature[node]] <= tree.threshold[node]
        for child, side in (tree.children_left[node], left), (tree.children_right[node], ~left):
            assert_every_node_best(tree, X[side], sums[side], criterion, child)


def class_sums(y, weights):
    return (np.eye(y.max() + 1)[y] * weights[:, None])[:, None, :]


@settings(max_examples=25)
@given(ROWS, st.sampled_from([2, 3, 9]), st.sampled_from(["gini", "entropy", "error"]), SEEDS)
def test_every_node_of_a_tree_has_the_best_split(rows, classes, criterion, seed):
    X, y, weights = needles(rows, classes, seed)
    tree = Tree(3, criterion=criterion).fit(X, y, weights).tree_
    assert tree.node_count > 1
    assert_every_node_best(tree, X, class_sums(y, weights), criterion)


@settings(max_examples=15)
@given(ROWS, SEEDS)
def test_every_node_of_a_regression_tree_has_the_best_split(rows, seed):
    X, y, weights = needles(rows, 5, seed)
    y = (y - 2.0) ** 3
    tree = RegressionTree(3).fit(X, y, weights).tree_
    assert tree.node_count > 1
    assert_every_node_best(tree, X, np.column_stack([weights, weights * y])[:, None], "squared")


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_stumps_are_still_the_best_after_many_updates(criterion, classes):
    X, y, weights = needles(3000, classes, seed=0)
    model = AdaBoostClassifier(Stump(criterion), n_estimators=600).fit(X, y, weights)
    rounds = list(zip(model.estimators_[1:], model.staged_sample_weights(X, y, weights)))  # noqa: B905
    assert len(rounds) == 599
    for stump, before in rounds[::13]:
        assert_best(X, class_sums(y, before), criterion, stump.feature_, stump.threshold_)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("algorithm", "criterion"), [("mh", "z"), ("gentle", "gini")])
def test_stumps_of_label_weights_are_still_the_best_after_many_updates(
    algorithm, criterion, classes
):
    X, y, weights = needles(3000, classes, seed=1)
    model = AdaBoostClassifier(n_estimators=300, algorithm=algorithm).fit(X, y, weights)
    own = y[:, None] == (np.arange(classes) if classes > 2 else 1)
    start = weights[:, None] * np.where(own, classes - 1, 1)
    for rounds in range(1, 300, 13):
        scores = model._fitted.predictor(model.backend).backend_predictor.scores(X, 1, 0, rounds)
        before = start * np.exp(np.where(own, -scores, scores))
        sums = np.stack([before * ~own, before * own], axis=-1) / before.sum()
        stump = model.estimators_[rounds]
        assert_best(X, sums, criterion, stump.feature_, stump.threshold_)
