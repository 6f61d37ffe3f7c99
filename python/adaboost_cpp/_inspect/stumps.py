"""Views of a model's arrays that the scorecard, the plots and the exports share."""

from dataclasses import dataclass

import numpy as np

from .._engine.arrays import Floats, Integers, distinct
from .._engine.model import PYTHON, TREE, Model, Trees


def require_native(model: Model, purpose: str) -> None:
    """Refuse a model that has members written in Python."""
    if (model.kind == PYTHON).any():
        raise ValueError(
            f"{purpose} needs a model of trees, stumps or perceptrons from this package, but this "
            "one holds Python learners, such as a Rule or a scikit-learn estimator."
        )


def require_sum_of_trees(model: Model, algorithm: str, purpose: str) -> None:
    """Refuse a model whose score is not a sum over its trees."""
    if algorithm == "r2":
        raise ValueError(
            f"{purpose} needs a model whose score is a sum over trees, but AdaBoostRegressor "
            "predicts their weighted median. Try sklearn.inspection.permutation_importance."
        )
    if (model.kind != TREE).any():
        raise ValueError(
            f"{purpose} needs a model whose score is a sum over trees, but this one holds "
            "perceptrons or Python learners. Try sklearn.inspection.permutation_importance."
        )


def starts(lengths: list[int] | Integers) -> Integers:
    """Where each list of a ragged array begins, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def owners(start: Integers) -> Integers:
    """For each entry of a ragged array, the list that it belongs to."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def spans(start: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """The entries of some lists of a ragged array: which choice owns each, and where it is."""
    counts = start[chosen + 1] - start[chosen]
    owner = np.repeat(np.arange(len(chosen)), counts)
    return owner, np.arange(len(owner)) + (start[chosen] - np.cumsum(counts) + counts)[owner]


def weighted_votes(model: Model) -> Floats:
    """Each entry of ``trees.votes`` times the weight of its tree."""
    trees = model.trees
    weight = model.weight[model.kind == TREE][owners(trees.start)]
    votes: Floats = trees.votes.value * weight[owners(trees.votes.start)]
    return votes


@dataclass(frozen=True)
class Steps:
    """All the stumps on one feature, as one function of it.

    Row ``i`` of ``scores`` is for the category ``cuts[i]``, or for numbers above ``cuts[i - 1]``
    and up to ``cuts[i]``; numbers have one more row for those above every cut. The last row is for
    missing values, and for the categories that are not among the cuts.
    """

    feature: int
    cuts: Floats
    scores: Floats

    @property
    def reach(self) -> float:
        """The most by which the feature can move a score."""
        return float(np.ptp(self.scores, axis=0).max())


def _scores_by_category(trees: Trees, roots: Integers, left: Floats, right: Floats) -> Steps:
    listed_less_rest = np.where(trees.missing_left[roots, None], right - left, left - right)
    owner, entries = spans(trees.category_start, roots)
    codes, row = np.unique(trees.categories[entries], return_inverse=True)
    scores = np.zeros((len(codes) + 1, left.shape[1]))
    np.add.at(scores, row, listed_less_rest[owner])
    scores += np.where(trees.missing_left[roots, None], left, right).sum(axis=0)
    return Steps(int(trees.feature[roots[0]]), codes.astype(np.float64), scores)


def _scores_by_range(trees: Trees, roots: Integers, left: Floats, right: Floats) -> Steps:
    thresholds = trees.threshold[roots]
    cuts = distinct(thresholds[thresholds < np.inf])
    jumps = np.zeros((len(cuts) + 2, left.shape[1]))
    np.add.at(jumps, np.searchsorted(cuts, thresholds) + 1, right - left)
    scores = left.sum(axis=0) + np.cumsum(jumps, axis=0)
    scores[-1] = np.where(trees.missing_left[roots, None], left, right).sum(axis=0)
    return Steps(int(trees.feature[roots[0]]), cuts, scores)


def are_stumps(model: Model) -> bool:
    return bool((model.kind == TREE).all() and (np.diff(model.trees.start) <= 3).all())


def merge_stumps(model: Model, centred: bool = True) -> tuple[Floats, list[Steps]]:
    """The votes of a model of stumps as their mean, and a function per feature that moves it.

    Means are over the training rows, so each function gives its feature's Shapley values. If not
    ``centred``, the left leaves stand in for the means, which takes no multiplication. The
    model's intercept is no part of either.
    """
    trees = model.trees
    scores = np.zeros((len(trees.feature), model.outputs))
    scores[owners(trees.votes.start), trees.votes.index] = weighted_votes(model)
    roots = trees.start[:-1]
    splits = trees.feature[roots] >= 0
    base = scores[roots[~splits]].sum(axis=0)
    roots = roots[splits]
    left, right = scores[roots + 1], scores[roots + 2]
    mean = left + (right - left) * (centred * trees.rows[roots + 2] / trees.rows[roots])[:, None]
    left, right = left - mean, right - mean

    acting = np.flatnonzero((left != right).any(axis=1))
    acting = acting[np.argsort(trees.feature[roots[acting]], kind="stable")]
    features, firsts = np.unique(trees.feature[roots[acting]], return_index=True)
    steps = []
    for feature, group in zip(features, np.split(acting, firsts)[1:], strict=True):
        merge = _scores_by_category if model.levels[feature] else _scores_by_range
        steps.append(merge(trees, roots[group], left[group], right[group]))
    return base + mean.sum(axis=0), steps
