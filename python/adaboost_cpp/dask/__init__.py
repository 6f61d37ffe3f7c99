"""Training and prediction on a Dask cluster. See docs/dask.md."""

from ._classifier import AdaBoostClassifier

__all__ = ["AdaBoostClassifier"]

# A pickle names the module of a class. Only this one is sure to exist in later releases.
AdaBoostClassifier.__module__ = __name__
