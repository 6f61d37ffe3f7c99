"""From a model file to an estimator."""

import os
from typing import Any, TypeAlias, get_args

from .._io.files import read_file
from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .bagging import BaggingClassifier
from .forests import RandomForestClassifier, RandomForestRegressor
from .stored_parameters import restore_learner

SavedModel: TypeAlias = (
    AdaBoostClassifier
    | AdaBoostRegressor
    | BaggingClassifier
    | RandomForestClassifier
    | RandomForestRegressor
)
_CLASSES = {kind._stored_name: kind for kind in get_args(SavedModel)}


def _build(content: dict[str, Any], version: int) -> SavedModel:
    for owner in (content["parameters"], content["fitted"]):
        if "estimator" in owner:
            owner["estimator"] = restore_learner(owner["estimator"])
    estimator: SavedModel = _CLASSES[content["class"]](**content["parameters"])
    estimator._check_parameters()
    estimator._adopt(content["fitted"], version)
    return estimator


def load(path: str | os.PathLike[str]) -> SavedModel:
    """Read the ensemble that ``save`` wrote to ``path``.

    No code in the file is run. A file that is damaged, too large, or from a newer release is a
    ``ValueError``.
    """
    return read_file(path, _build)
