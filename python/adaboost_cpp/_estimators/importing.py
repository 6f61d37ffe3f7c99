"""From a fitted scikit-learn estimator to one of ours."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._data.columns import Kind
from .._data.parameters import MAX_TARGET
from .._data.schema import Schema
from .._data.targets import Classes
from .._engine.algorithms import algorithm_named
from .._engine.arrays import Floats, Integers, distinct
from .._fitted.imported import Imported
from .._fitted.record import Batch, Fitted, Rounds
from .._io.sklearn_trees import SourceTree, convert_trees
from . import weak_learners
from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .bagging import BaggingClassifier, BaggingRegressor
from .forests import RandomForestClassifier, RandomForestRegressor
from .importable import TREES, checked_kind, checked_trees
from .trees import RegressionTree, Tree


def _counterparts() -> dict[type, Any]:
    from sklearn import ensemble  # It is slow to import.

    return {
        ensemble.AdaBoostClassifier: AdaBoostClassifier,
        ensemble.AdaBoostRegressor: AdaBoostRegressor,
        ensemble.BaggingClassifier: BaggingClassifier,
        ensemble.BaggingRegressor: BaggingRegressor,
        ensemble.RandomForestClassifier: RandomForestClassifier,
        ensemble.RandomForestRegressor: RandomForestRegressor,
        ensemble.ExtraTreesClassifier: RandomForestClassifier,
        ensemble.ExtraTreesRegressor: RandomForestRegressor,
        DecisionTreeClassifier: Tree,
        DecisionTreeRegressor: RegressionTree,
    }


def _with_parameters(kind: Any, source: Any) -> Any:
    """One of our estimators, with each parameter of the source that it has and can take."""
    # There, categorical_features=None is a default. Here it would change how a table is read.
    names = kind._allowed.keys() - {"estimator", "categorical_features"}
    given = {name: getattr(source, name) for name in names if hasattr(source, name)}
    return kind(**copy.deepcopy({k: v for k, v in given.items() if kind._allowed[k].test(v)}))


def _plain_tree(source: Any, tree_kind: type) -> Any:
    """The weak learner of a booster or a bag, in a class that a model file can name."""
    template = source.estimator_
    names = [name for name in tree_kind().get_params() if hasattr(template, name)]
    tree = tree_kind(**copy.deepcopy({name: getattr(template, name) for name in names}))
    if isinstance(tree.class_weight, Mapping) and hasattr(source, "estimators_features_"):
        labels = enumerate(source.classes_.tolist())  # A bag's trees knew only the positions.
        tree.class_weight = {label: tree.class_weight.get(at, 1.0) for at, label in labels}
    return tree


def _unfitted(source: Any, kind: type, ours: Any, tree_kind: type) -> Any:
    """Our estimator, with the parameters that make a new fit most like the source's."""
    estimator = _with_parameters(ours, source)
    if "estimator" in ours._allowed and source.estimator is not None:
        estimator.estimator = _plain_tree(source, tree_kind)
    if ours is AdaBoostClassifier:
        estimator.probability = "sklearn"
    if kind.__name__.startswith("ExtraTrees"):
        estimator.bootstrap = True  # Without random thresholds, its trees would be much alike.
    return estimator


def _schema(source: Any) -> Schema:
    names = getattr(source, "feature_names_in_", None)
    names = None if names is None else tuple(map(str, names))
    number: Kind = "number"
    return Schema(names, (number,) * int(source.n_features_in_), {}, single=True)


def _source_trees(source: Any, trees: list[Any]) -> list[SourceTree]:
    """The trees of a bag know their own features and, by position, only the classes they saw."""
    if not hasattr(source, "estimators_features_"):
        return [SourceTree(tree.tree_) for tree in trees]
    return [
        SourceTree(tree.tree_, np.asarray(features), getattr(tree, "classes_", None))
        for tree, features in zip(trees, source.estimators_features_, strict=True)
    ]


def _drawn_features(source: Any) -> tuple[Integers, ...] | None:
    drawn = tuple(distinct(own) for own in getattr(source, "estimators_features_", ()))
    return drawn if any(len(own) < source.n_features_in_ for own in drawn) else None


def _out_of_bag(source: Any) -> tuple[float, Floats] | None:
    for name in ("oob_decision_function_", "oob_prediction_"):
        if hasattr(source, name):
            return float(source.oob_score_), np.array(getattr(source, name), np.float64)
    return None


def _boosted(fitted: Fitted, source: Any) -> Fitted:
    """The fit with a booster's weights, and with what is known of its rounds."""
    kept, asked = len(fitted.model.kind), len(source.estimator_weights_)
    weight = np.array(source.estimator_weights_[:kept], np.float64)
    divisor = float(np.sum(source.estimator_weights_))
    # The regressor keeps a useless first member at weight 0, and predicts by it.
    if kept == 1 and divisor == 0:
        weight, divisor = np.ones(1), 1.0
    if not (weight.min() >= 0 and 1 / MAX_TARGET < weight.max() < MAX_TARGET):
        raise ValueError(
            "from_sklearn cannot take estimator_weights_ that are negative, not finite or extreme."
        )
    errors = np.array(source.estimator_errors_[:kept], np.float64)
    rounds = Rounds(
        history={"error": errors, "alpha": weight / 2},
        stop_reason=f"scikit-learn trained the model, and kept {kept} of {asked} rounds.",
        asked=asked,
        importances_by_loss=False,
        loss=str(getattr(source, "loss", "linear")),
        class_weights=(),
    )
    model = replace(fitted.model, weight=weight)
    return replace(fitted, model=model, rounds=rounds, imported=Imported(divisor))


def _fitted(source: Any, trees: list[Any], estimator: Any) -> Fitted:
    classes, is_tree = None, isinstance(estimator, TREES)
    if estimator._is_classifier:
        classes = Classes(np.array(source.classes_), np.arange(len(source.classes_)))
    algorithm = (
        algorithm_named("soft" if classes else "mean") if is_tree else estimator._algorithm()
    )
    schema, n_classes = _schema(source), len(classes.names) if classes else 0
    model, two_shares = convert_trees(
        _source_trees(source, trees), schema.n_features, n_classes, algorithm.vote
    )
    imported = Imported(float(len(trees)), _drawn_features(source), two_shares)
    fitted = Fitted(schema, model, algorithm, classes, imported=imported)
    if is_tree:
        return replace(fitted, learners=(estimator._recipe(),))
    learner = estimator._weak_learner()
    member = learner
    if not weak_learners.is_native(learner):
        member = _with_parameters(Tree if classes else RegressionTree, learner)
    fitted = replace(
        fitted,
        learners=(member._recipe(),),
        estimator=weak_learners.snapshot(learner),
        batches=(Batch(len(trees), 0, 0),),
        out_of_bag=_out_of_bag(source),
    )
    return _boosted(fitted, source) if algorithm.rule else fitted


def from_sklearn(estimator: Any) -> Any:
    """Convert a fitted scikit-learn model of trees to one of ours that predicts the same.

    Nothing is trained, and the two models share no memory.

    Parameters
    ----------
    estimator : estimator
        A fitted AdaBoost or bag of trees, random forest, extra-trees ensemble or single tree, for
        classes or for numbers, with one target.

    Returns
    -------
    estimator
        Our fitted estimator of the same name. An extra-trees ensemble becomes a random forest,
        and a single tree a `Tree` or a `RegressionTree`.

    Raises
    ------
    TypeError
        If the estimator or a member is of another kind, or overrides how it predicts.
    ValueError
        If it is not fitted, has several targets, or splits categories.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from adaboost_cpp import from_sklearn
    >>> X, y = load_iris(return_X_y=True)
    >>> model = from_sklearn(RandomForestClassifier(10, random_state=0).fit(X, y))
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """
    counterparts = _counterparts()
    kind = checked_kind(estimator, counterparts)
    tree_kind = (
        DecisionTreeClassifier if counterparts[kind]._is_classifier else DecisionTreeRegressor
    )
    trees = checked_trees(estimator, kind, tree_kind)
    ours = _unfitted(estimator, kind, counterparts[kind], tree_kind)
    fitted = _fitted(estimator, trees, ours)
    fitted.predictor(ours.backend)  # This checks the trees.
    ours._fitted = fitted
    return ours
