"""What every estimator that holds a `Model` shares: its attributes, prediction and pickling."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from .._data import parameters
from .._data.parameters import Allowed
from .._data.targets import read_labels, read_weights
from .._engine.arrays import Floats
from .._engine.backend import Predictor, Table
from .._engine.threads import thread_count
from .._fitted.link import Link
from .._fitted.record import Fitted
from .._inspect.importances import importances
from .._io import state as states
from .._io.upgrade import defaults, upgrade

if TYPE_CHECKING:
    from onnx import ModelProto

    from .._inspect.explain import Explanation
    from .._inspect.scorecard import Scorecard

# Fewer rows than this are predicted sooner than the cores are counted.
_FEW_ROWS = 16


class Estimator(BaseEstimator):
    """An estimator whose fitted attributes are all read from one `Fitted`."""

    _allowed: ClassVar[Mapping[str, Allowed]]
    _minds_names: ClassVar[bool] = True
    _reads_tables: ClassVar[bool] = True
    _fitted: Fitted | None = None
    backend: str
    n_jobs: int | None = None

    def _check_parameters(self) -> None:
        parameters.check(self, self._allowed)

    def _require_fit(self) -> Fitted:
        if self._fitted is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self._fitted

    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    def _predictor(self) -> Predictor:
        return self._require_fit().predictor(self.backend)

    def _table(self, X: Any, fitted: Fitted | None = None) -> Table:
        fitted = fitted or self._require_fit()
        name, quiet = type(self).__name__, not self._minds_names
        return fitted.schema.table(X, name, quiet, fitted.used_columns)

    def _values(self, X: Any, fitted: Fitted) -> tuple[Any, int]:
        """The arguments of a `Predictor`'s methods."""
        if not (rows := fitted.schema.ready_rows(X)):
            X = self._table(X, fitted).values
            rows = X.shape[0]
        return X, 1 if rows < _FEW_ROWS else self._threads()

    def _scores(self, X: Any, fitted: Fitted | None = None) -> Floats:
        fitted = fitted or self._require_fit()
        if fitted.model.python_members:
            return fitted.scores(self._table(X, fitted), self.backend, self._threads())
        return fitted.predictor(self.backend).scores(*self._values(X, fitted))

    def _importances(self) -> Floats:
        return importances(self._require_fit())

    @property
    def n_features_in_(self) -> int:
        """How many columns X had."""
        return self._require_fit().schema.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns, if X had names and all were text."""
        schema = self._require_fit().schema
        if not schema.has_text_names:
            raise AttributeError("feature_names_in_ needs a fit on columns with text names.")
        return np.array(schema.names, dtype=object)

    @property
    def categories_(self) -> list[NDArray[np.object_] | None]:
        """Per column, its categories in the order of their codes, or None if it is numeric."""
        schema = self._require_fit().schema
        found = (schema.categories.get(index) for index in range(schema.n_features))
        return [np.array(levels, dtype=object) if levels else None for levels in found]

    def scorecard(self) -> "Scorecard":
        """A model of stumps as one table of ranges and points per feature."""
        from .._inspect.scorecard import scorecard

        return scorecard(self)

    def explain(self, X: Any) -> "Explanation":
        """Exact Shapley values of each row's score: ``.values`` and ``.base_values``."""
        from .._inspect.explain import explain

        return explain(self, X)

    def to_onnx(self, dtype: Any = None) -> "ModelProto":
        """The model as an ONNX graph whose input is ``dtype``, by default that of training."""
        from .._export.onnx import to_onnx

        return to_onnx(self, dtype)

    def to_c(self, prefix: str = "model") -> str:
        """The model as one C99 file without dependencies, whose names begin with ``prefix``."""
        from .._export.c import to_c

        return to_c(self, prefix)

    def _can_hold(self, fitted: Fitted) -> bool:
        """Whether a fit that was read back is one that this class makes."""
        raise NotImplementedError

    def _adopt(self, state: states.State, version: int) -> None:
        """Take the fit that a file or a pickle holds. The parameters are already in place."""
        fitted = states.unpack(upgrade(state, version, self))
        suits = isinstance(self, Classifier) == (fitted.classes is not None)
        states.require(suits and self._can_hold(fitted), "it is another kind of model")
        fitted.predictor(self.backend)  # This checks the trees.
        self._fitted = fitted

    def __getstate__(self) -> dict[str, Any]:
        attributes = {k: v for k, v in vars(self).items() if k not in ("_fitted", "_fit_source")}
        fitted = self._fitted and states.pack(self._fitted)
        return {"version": states.VERSION, "attributes": attributes, "fitted": fitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with states.reading("The pickled model"):
            states.check_version(state["version"])
            attributes = defaults(type(self)) | dict(state["attributes"])
            states.require(attributes.keys() >= self._allowed.keys(), "a parameter is missing")
            self.__dict__.update(attributes)
            if state["fitted"] is not None:
                self._adopt(state["fitted"], state["version"])

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def link_of(fitted: Fitted) -> Link:
    assert fitted.link is not None
    return fitted.link


class Classifier(ClassifierMixin, Estimator):
    """An `Estimator` of classes."""

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted; for a matrix of labels, the numbers of its columns."""
        return link_of(self._require_fit()).classes

    @property
    def n_classes_(self) -> int:
        """How many classes or labels there are."""
        return len(self.classes_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row of X."""
        fitted = self._fitted or self._require_fit()
        link = fitted.link or link_of(fitted)
        if fitted.model.python_members or link.multilabel:
            return link.labels(self._scores(X, fitted))
        values, threads = self._values(X, fitted)
        return fitted.predictor(self.backend).labels(values, threads, link.cut, link.active_classes)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that are predicted exactly right."""
        predicted = self.predict(X)
        return accuracy(y, len(predicted), sample_weight)(predicted)


def accuracy(y: Any, rows: int, sample_weight: Any) -> Callable[[NDArray[Any]], float]:
    """scikit-learn's accuracy of any predictions of y, also for labels that it refuses."""
    names, codes = read_labels(y, rows)
    truth = codes if codes.ndim == 2 else names.take(codes)
    weights = None if sample_weight is None else read_weights(sample_weight, rows)

    def of(predicted: NDArray[Any]) -> float:
        if truth.shape != predicted.shape:
            raise ValueError(f"y has shape {truth.shape}, but predictions have {predicted.shape}.")
        if isinstance(truth.flat[0], str) != isinstance(predicted.flat[0], str) and (
            truth.dtype.kind in "biuf" or predicted.dtype.kind in "biuf"
        ):
            raise ValueError("Mix of label types: one of y and classes_ is text, one numbers.")
        if truth.dtype.kind == "U" and predicted.dtype == object:  # A list made text of them.
            predicted = predicted.astype(str)
        right = truth == predicted if truth.ndim == 1 else (truth == predicted).all(axis=1)
        if weights is None:
            return float(np.count_nonzero(right) / rows)
        return float(np.average(right, weights=weights))

    return of
