"""From a model file to an estimator."""

import os
from typing import Any, TypeAlias, get_args

from .._io.files import read_file
from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .additive import AdditiveClassifier, AdditiveRegressor
from .autoboost import AutoBoostClassifier, AutoBoostRegressor
from .bagging import BaggingClassifier, BaggingRegressor
from .forests import RandomForestClassifier, RandomForestRegressor
from .stored_parameters import restore_learner

SavedModel: TypeAlias = (
    AdaBoostClassifier
    | AdaBoostRegressor
    | AdditiveClassifier
    | AdditiveRegressor
    | AutoBoostClassifier
    | AutoBoostRegressor
    | BaggingClassifier
    | BaggingRegressor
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
    """Read the ensemble that ``save`` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    estimator
        The fitted ensemble, of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, too large, or from a newer release.

    Examples
    --------
    >>> from adaboost_cpp import AdaBoostClassifier, load
    >>> AdaBoostClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).save("model.json")
    >>> load("model.json").predict([[1], [4]])
    array([0, 1])
    """
    return read_file(path, _build)
