"""Training and prediction on a Dask cluster. See docs/dask.md."""

from .. import _pickle_by_public_name
from ._adaboost import AdaBoostClassifier
from ._autoboost import AutoBoostClassifier, AutoBoostRegressor

__all__ = ["AdaBoostClassifier", "AutoBoostClassifier", "AutoBoostRegressor"]

for _name in __all__:
    _pickle_by_public_name(globals()[_name], f"dask.{_name}")
