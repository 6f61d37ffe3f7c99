"""What our weak learners share. Each is also an estimator that works on its own."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from .._data.fit_arguments import read_training
from .._data.monotonic import as_plain
from .._data.parameters import draw_seed
from .._data.schema import Schema
from .._data.targets import Classes
from .._data.types import MatrixLike, RandomStateLike, TargetLike, WeightsLike
from .._docstrings import fill_docstrings
from .._engine.algorithms import algorithm_named
from .._engine.backend import (
    BagOptions,
    PerceptronOptions,
    RunOptions,
    TreeOptions,
)
from .._fitted.record import Fitted, Recipe
from .._io.upgrade import defaults
from .bagged_members import train_members
from .base import Estimator


@fill_docstrings
class NativeLearner(Estimator):
    """A learner that the backends train themselves."""

    _minds_names = False  # A member of an ensemble is given frames and arrays alike.
    _uses_seed: ClassVar[bool] = True
    _fit_source: Callable[[], Fitted] | None = None
    random_state: RandomStateLike = None

    @cached_property
    def _fitted(self) -> Fitted | None:  # type: ignore[override]
        """A member of an ensemble cuts its fit out of the ensemble's when it is first used."""
        return self._fit_source() if self._fit_source else None

    def _options(self, rows: int, features: int) -> TreeOptions | PerceptronOptions:
        raise NotImplementedError

    def _options_for(
        self, rows: int, schema: Schema, classes: Classes | None
    ) -> TreeOptions | PerceptronOptions:
        """`_options`, and those that depend on what the columns and the classes are."""
        return self._options(rows, schema.n_features)

    def _can_hold(self, fitted: Fitted) -> bool:
        (recipe,) = fitted.learners
        if recipe is None or not all(self._allowed[k].test(v) for k, v in recipe[1].items()):
            return False
        return len(fitted.model.kind) == 1 and not fitted.model.python_members

    def _recipe(self) -> Recipe:
        """What a fit keeps of the parameters."""
        names = (name for name in self._allowed if name not in ("backend", "random_state"))
        parameters = {name: copy.copy(getattr(self, name)) for name in names}
        if "monotonic_cst" in parameters:
            parameters["monotonic_cst"] = as_plain(parameters["monotonic_cst"])
        return type(self).__name__, parameters

    def _parameter_of_fit(self, name: str) -> Any:
        """What a parameter was during the fit, whatever ``set_params`` has done since."""
        recipe = self._require_fit().learners[0]
        assert recipe is not None
        return (defaults(type(self)) | recipe[1]).get(name)

    def fit(self, X: MatrixLike, y: TargetLike, sample_weight: WeightsLike | None = None) -> Self:
        """Train on the rows of X.

        Parameters
        ----------
        $X $y $sample_weight

        Returns
        -------
        $self
        """
        self._check_parameters()
        training = read_training(
            X,
            y,
            sample_weight,
            classify=self._is_classifier,
            class_weights=self._class_weights(),
        )
        problem, classes = training.problem, training.classes
        if classes and classes.multilabel:
            raise ValueError(
                f"y should be a 1d array: {type(self).__name__} takes one label. For several "
                "targets, use sklearn.multioutput.MultiOutputClassifier."
            )
        rows = int(np.count_nonzero(problem.weights))
        options = self._options_for(rows, training.schema, classes)
        seed = draw_seed(self.random_state) if self._uses_seed else 0
        run = RunOptions(1, seed=seed, threads=self._threads())
        model = train_members(self.backend, problem, lambda: [options], BagOptions(), run)
        algorithm, learners = algorithm_named("soft" if classes else "mean"), (self._recipe(),)
        self._fitted = Fitted(training.schema, model, algorithm, classes, learners=learners)
        return self
