"""Training and prediction on a Dask cluster. See docs/dask.md."""

from .. import _pickle_by_public_name
from ._adaboost import AdaBoostClassifier

__all__ = ["AdaBoostClassifier"]

_pickle_by_public_name(AdaBoostClassifier, "dask.AdaBoostClassifier")
