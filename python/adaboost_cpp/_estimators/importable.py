"""Which of scikit-learn's estimators `from_sklearn` takes, and why it refuses the others."""

from collections.abc import Iterable
from inspect import getattr_static
from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted

from .base import Estimator

TREES = (DecisionTreeClassifier, DecisionTreeRegressor)  # The extra trees derive from these.
# A subclass that replaces one of these may predict anything, whatever its trees say.
_PREDICTING = (
    "predict",
    "predict_proba",
    "predict_log_proba",
    "decision_function",
    "staged_predict",
    "staged_predict_proba",
    "staged_decision_function",
    "_check_X",
    "_compute_proba_from_decision",
    "_get_median_predict",
    "_validate_X_predict",
)
_TAKES = "an AdaBoost, a bag of trees, a random forest, an extra-trees ensemble or a tree"


def _base(estimator: Any, kinds: Iterable[type]) -> type | None:
    # Not isinstance: our own trees are registered as scikit-learn's.
    return next((kind for kind in kinds if kind in type(estimator).__mro__), None)


def _unknown_kind(estimator: Any) -> str:
    if isinstance(estimator, type):
        return f"it needs a fitted instance, not the class {estimator.__name__}"
    name = type(estimator).__name__
    if isinstance(estimator, Estimator):
        return f"this {name} is already one of adaboost_cpp"
    if hasattr(estimator, "steps"):
        return (
            f"a {name} also transforms X. Convert its last step, and put that back: "
            "Pipeline([*pipeline.steps[:-1], ('model', from_sklearn(pipeline[-1]))])"
        )
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return f"{name} is a search. Convert its best_estimator_"
    if "GradientBoosting" in name:
        return f"{name} is gradient boosting, and it takes only {_TAKES}"
    return f"it takes {_TAKES} of scikit-learn, and {name} is none of them"


def _check_own_predictions(estimator: Any, base: type) -> None:
    for method in _PREDICTING:
        original = getattr_static(base, method, None)
        if original is not None and getattr_static(estimator, method) is not original:
            raise TypeError(
                f"from_sklearn cannot take this {type(estimator).__name__}: it overrides {method} "
                f"of {base.__name__}, so its trees may not tell what it predicts."
            )


def checked_kind(estimator: Any, kinds: Iterable[type]) -> type:
    """Which of scikit-learn's classes a fitted estimator predicts as."""
    base = _base(estimator, kinds)
    if base is None:
        raise TypeError(f"from_sklearn cannot take this: {_unknown_kind(estimator)}.")
    _check_own_predictions(estimator, base)
    check_is_fitted(estimator, "tree_" if base in TREES else "estimators_")
    return base


def _obstacle(estimator: Any, trees: list[Any]) -> str | None:
    if not trees:
        return "it has no members, as its fit did not finish"
    if getattr(estimator, "algorithm", None) == "SAMME.R":
        return (
            "it was fitted with algorithm='SAMME.R', which scikit-learn 1.6 dropped and now reads "
            "as SAMME. Fit adaboost_cpp.AdaBoostClassifier(algorithm='samme.r') instead"
        )
    if any(tree.n_outputs_ != 1 for tree in trees):
        return "it is a multi-output model. Fit and convert one model per target"
    if any(getattr(part, "is_categorical_", None) is not None for part in (estimator, *trees)):
        return (
            "it was fitted with categorical_features, and scikit-learn does not make public which "
            "category a code stands for. Fit one of our estimators on the same table instead"
        )
    names = list(getattr(estimator, "feature_names_in_", ()))
    if len(set(names)) < len(names):
        return "two of its columns have the same name"
    # scikit-learn would divide by members that are not there.
    is_bag = hasattr(estimator, "estimators_features_")
    if is_bag and not len(trees) == len(estimator.estimators_features_) == estimator.n_estimators:
        return "its n_estimators or its members were changed after the fit"
    weights = getattr(estimator, "estimator_weights_", None)
    if weights is not None and (len(weights) < len(trees) or any(weights[len(trees) :])):
        return "its members were changed after the fit, and do not match estimator_weights_"
    return None


def checked_trees(estimator: Any, kind: type, tree_kind: type) -> list[Any]:
    """The fitted trees of an estimator of this kind, which are of ``tree_kind``."""
    trees = [estimator] if kind in TREES else list(estimator.estimators_)
    refusal = f"from_sklearn cannot take this {type(estimator).__name__}"
    for tree in {type(tree): tree for tree in trees}.values():
        if _base(tree, [tree_kind]) is None:
            raise TypeError(
                f"{refusal}: its members must be scikit-learn's {tree_kind.__name__} or extra "
                f"tree, and one is a {type(tree).__module__}.{type(tree).__name__}."
            )
        _check_own_predictions(tree, tree_kind)
    if obstacle := _obstacle(estimator, trees):
        raise ValueError(f"{refusal}: {obstacle}.")
    return trees
