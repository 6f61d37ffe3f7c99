"""The types of the arguments that users pass."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Shaped(Protocol):
    """A sparse matrix, or a frame or series of any library."""

    @property
    def shape(self) -> tuple[int | float, ...]: ...


class WeakLearner(Protocol):
    """An estimator in the manner of scikit-learn."""

    @property
    def fit(self) -> Callable[..., object]: ...
    @property
    def predict(self) -> Callable[..., object]: ...
    def get_params(self, deep: bool = ...) -> dict[str, Any]: ...


RecordsLike: TypeAlias = Mapping[Any, object] | Sequence[Mapping[Any, object]]
MatrixLike: TypeAlias = ArrayLike | Shaped | Sequence[Sequence[object]] | RecordsLike
TargetLike: TypeAlias = ArrayLike | Shaped | Sequence[object]
WeightsLike: TypeAlias = ArrayLike | Shaped
WeakLearners: TypeAlias = WeakLearner | Sequence[WeakLearner]
RandomStateLike: TypeAlias = int | np.random.RandomState | None
ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None
CategoricalFeatures: TypeAlias = Literal["from_dtype"] | Iterable[str | int | bool] | None
# Whether to score out of the bag, or a function of the true and the predicted values to do it by.
OutOfBagScore: TypeAlias = bool | Callable[[NDArray[Any], NDArray[Any]], float]
# A scorer's name, or a function of the true values and the scores. Higher is better.
Scoring: TypeAlias = str | Callable[..., float] | None
# A metric's name, or the costs of a false positive and a false negative.
ThresholdMetric: TypeAlias = Literal["youden", "f1"] | Mapping[str, float] | Sequence[float]
