"""One small model of each kind, and the folders in which releases left them.

A release that brings a new file format adds a folder, and changes none that is there:

    python tests/saved_models.py tests/format_2
"""

import json
import pickle
import sys
import warnings
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    AdditiveClassifier,
    AdditiveRegressor,
    AutoBoostClassifier,
    AutoBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    RegressionTree,
    Rule,
    Stump,
    Tree,
)

FEATURES = ["size", "colour", "ripe", "picked"]
METHODS = ("predict", "predict_proba", "decision_function")
ATTRIBUTES = (
    *("classes_", "feature_names_in_", "feature_importances_", "threshold_", "oob_score_"),
    *("estimator_weights_", "estimator_errors_", "estimators_features_", "coef_"),
    *("settings_", "validation_loss_"),
)
# Each model, and the column or columns that it predicts.
MODELS = {
    "stumps": (AdaBoostClassifier(n_estimators=6, early_stopping=True), "sold"),
    "tuned": (AdaBoostClassifier(n_estimators=6, class_weight={True: 2}, max_bins=8), "sold"),
    "grid": (AdaBoostClassifier(Stump("error", 5), n_estimators=4, probability="sklearn"), "grade"),
    **{
        algorithm: (AdaBoostClassifier(Tree(2), n_estimators=3, algorithm=algorithm), "grade")
        for algorithm in ("m1", "m2", "samme.r", "mh", "mr", "gentle", "logit")
    },
    "labels": (AdaBoostClassifier(n_estimators=4, algorithm="mh"), ["sold", "ripe"]),
    "one_class": (AdaBoostClassifier(), "farm"),
    "perceptrons": (AdaBoostClassifier([Perceptron(), Stump()], n_estimators=4), "grade"),
    "regressor": (AdaBoostRegressor(n_estimators=3), "price"),
    "bag": (BaggingClassifier(Tree(2), 3, max_features=3, voting="hard"), "sold"),
    "forest": (RandomForestClassifier(12, max_depth=2, max_samples=0.3, oob_score=True), "grade"),
    "regression_forest": (RandomForestRegressor(3, max_depth=3), "price"),
}
# Format 1 has none of the rest. As categories, the sizes are so many that they are put in order.
BLENDS = {
    "blend": (AutoBoostClassifier(n_estimators=2, categorical_features=["size"]), "sold"),
    "blend_of_stumps": (AutoBoostClassifier(n_estimators=3, max_leaf_nodes=2, n_bags=2), "grade"),
    "blend_of_one_class": (AutoBoostClassifier(), "farm"),
    "constant_blend": (AutoBoostRegressor(effort="fast"), "farm"),
    "gamma_blend": (
        AutoBoostRegressor(
            effort="fast", loss="gamma", max_leaf_nodes=2, categorical_features=["size"]
        ),
        "price",
    ),
}
LATER = {
    "additive": (AdditiveClassifier(interactions=[(0, 1)]), "grade"),
    "card": (AdditiveClassifier(max_lines=12, monotonic_cst="auto"), "sold"),
    "additive_of_one_class": (AdditiveClassifier(), "farm"),
    "additive_gamma": (AdditiveRegressor(interactions=0, loss="gamma"), "price"),
    "regression_bag": (BaggingRegressor(RegressionTree(2), 3, max_features=3), "price"),
}
SAVABLE = MODELS | BLENDS | LATER
ONLY_PICKLED = {
    "rules": (AdaBoostClassifier([Rule(itemgetter("ripe")), Stump()], n_estimators=6), "sold"),
    "stump": (Stump(), "sold"),
    "tree": (Tree(2), "grade"),
    "regression_tree": (RegressionTree(2), "price"),
    "perceptron": (Perceptron(), "grade"),
}


def read_table():
    return pd.read_csv(Path(__file__).with_suffix(".csv"), parse_dates=["picked"], encoding="utf-8")


def train(name, table):
    model, target = (SAVABLE | ONLY_PICKLED)[name]
    model = clone(model)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Column 'size' of X has .* in categories of fewer")
        model.fit(table[FEATURES], table[target])
    return (
        model.tune_threshold(table[FEATURES], table[target], (4, 1)) if name == "tuned" else model
    )


def answers(model, table):
    """What a model says of the first rows, in plain lists."""
    rows = table[FEATURES][:16]
    found = {name: getattr(model, name)(rows) for name in METHODS if hasattr(model, name)}
    for name in ATTRIBUTES:
        if hasattr(model, name):
            found[name] = getattr(model, name)
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def write(folder):
    table, lines = read_table(), []
    folder.mkdir()
    for name in SAVABLE | ONLY_PICKLED:
        model = train(name, table)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        if name in SAVABLE:
            model.save(folder / f"{name}.json")
        lines.append(json.dumps([name, answers(model, table)]) + "\n")
    (folder / "answers.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
