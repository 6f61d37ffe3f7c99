"""What all ensembles share, whatever their members are and however they are trained."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from .._data.fit_arguments import Training, read_training, require_label_matrices
from .._data.types import CategoricalFeatures, RandomStateLike
from .._engine.algorithms import Algorithm
from .._engine.arrays import Floats
from .._engine.backend import RunOptions
from .._engine.threads import members_keep_to
from .._inspect.importances import importances
from .._io.files import only_pickle, write_file
from .._io.state import pack
from .base import Estimator
from .stored_parameters import describe_learner, describe_parameters


class Ensemble(Estimator):
    """An estimator of many members.

    A subclass states `_allowed`, `_stored_name`, `_algorithm` and `_can_hold`. Its ``fit`` calls
    `_read_training`, trains within `_running`, and sets `_fitted`. To be read from files, it joins
    `loading.SavedModel`.
    """

    _stored_name: ClassVar[str]  # of its class in a model file, where a user's subclass shares it
    categorical_features: CategoricalFeatures
    random_state: RandomStateLike
    verbose: int

    def _algorithm(self) -> Algorithm:
        """The algorithm that the parameters ask for. They have been checked."""
        raise NotImplementedError

    def _read_training(self, X: Any, y: Any, weights: Any, flatten: bool = False) -> Training:
        """The data of a first fit. ``flatten`` admits an X of more than two axes."""
        training = read_training(
            X,
            y,
            weights,
            classify=self._is_classifier,
            class_weights=self._class_weights(),
            categorical_features=self.categorical_features,
            flatten=flatten,
        )
        if training.classes and training.classes.multilabel:
            require_label_matrices(
                self._algorithm(),
                f"y should be a 1d array, but it has shape {training.problem.target.shape}. For "
                "several targets, wrap the model in sklearn.multioutput.MultiOutputClassifier, or "
                "use AdaBoostClassifier with {}.",
            )
        return training

    @contextmanager
    def _running(self, run: RunOptions) -> Iterator[RunOptions]:
        """The same options, with a progress bar that lasts as long as the run."""
        with members_keep_to(run.threads):
            if not self.verbose:
                yield run
                return
            from tqdm.auto import tqdm  # It is slow to import.

            with tqdm(total=run.n_estimators, desc=type(self).__name__, unit=" learners") as bar:

                def progress(members: int) -> None:
                    bar.update(max(members - bar.n, 0))

                yield replace(run, progress=progress)

    @property
    def n_estimators_(self) -> int:
        """How many members there are."""
        return len(self._require_fit().model.kind)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in impurity, averaged over the members by weight.

        Under "samme.r", "real", "gentle" and "logit", and in AutoBoost, its share of the fall in
        the training loss.
        """
        return importances(self._require_fit())

    @property
    def history_(self) -> dict[str, Floats]:
        """Per round of a booster: "error", "alpha", "z" and perhaps "validation_loss"."""
        history = self._require_fit().require_rounds().history
        return {name: values.copy() for name, values in history.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `adaboost_cpp.load` reads.

        It is JSON, but a large model's arrays follow the JSON as bytes.
        A file that is already at ``path`` is replaced only once the new one is complete.

        Parameters
        ----------
        path : str or path-like
            Where to write.

        Raises
        ------
        TypeError
            If the model has Python learners. Pickle it instead.
        """
        fitted = self._require_fit()
        self._check_parameters()
        if fitted.model.python_members:
            raise only_pickle(f"the weak learner {fitted.model.python_members[0].estimator!r}")
        state = pack(fitted) | {"estimator": describe_learner(fitted.estimator)}
        for draws in state["draws"]:  # A file that is passed around should say nothing of any row.
            draws.update(rows=None, weights=None)
        parameters = describe_parameters({name: getattr(self, name) for name in self._allowed})
        write_file({"class": self._stored_name, "parameters": parameters, "fitted": state}, path)
