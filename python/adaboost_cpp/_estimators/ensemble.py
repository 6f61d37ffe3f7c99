"""What boosters and bags share: their members, warm starts, progress, files and exports."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin

from .._data.fit_arguments import Training, read_more_training, read_problem, read_training
from .._data.parameters import draw_seed, is_integer
from .._data.schema import Schema
from .._data.targets import Classes
from .._data.warnings import warn
from .._engine import model_edits as member_arrays
from .._engine.arrays import Floats, Integers
from .._engine.backend import RunOptions
from .._engine.model import LINEAR, PYTHON, TREE, Model
from .._engine.threads import members_keep_to
from .._fitted.record import Batch, Fitted
from . import weak_learners
from .base import Classifier, Estimator, link_of
from .member_list import Members


class Ensemble(MetaEstimatorMixin, Estimator):
    """An estimator made of weak learners."""

    n_estimators: int
    warm_start: bool
    max_bins: int | None
    categorical_features: Any
    random_state: Any
    verbose: int

    def _algorithm(self) -> str:
        """The name that `Fitted` gives to this way of combining members."""
        raise NotImplementedError

    def _weak_learner(self) -> Any:
        raise NotImplementedError

    def _can_hold(self, fitted: Fitted) -> bool:
        model = fitted.model
        if model.source.min() < 0 or model.source.max() >= len(fitted.learners):
            return False
        if not fitted.batches or fitted.batches[-1].end != len(model.kind):
            return False
        for recipe in fitted.learners:
            if recipe is not None:
                learner = weak_learners.NATIVE[recipe[0]](**recipe[1], backend="native")
                learner._check_parameters()
                if isinstance(learner, Classifier) != isinstance(self, Classifier):
                    return False
        if fitted.classes and len(fitted.classes.active) == 1:  # No learner was trained.
            return bool((model.kind == TREE).all())
        kinds = [
            PYTHON if r is None else LINEAR if r[0] == "Perceptron" else TREE
            for r in fitted.learners
        ]
        return np.array_equal(np.take(kinds, model.source), model.kind)

    def _resolve_learners(self) -> list[Any]:
        """Check all parameters, and return the learners on offer."""
        self._check_parameters()
        return weak_learners.resolve(self._weak_learner(), self._algorithm())

    def _earlier(self) -> Fitted | None:
        """The fit that a warm start continues."""
        earlier = self._fitted if self.warm_start else None
        if earlier is None:
            return None
        if earlier.algorithm != self._algorithm():
            raise ValueError(
                f"warm_start cannot continue a {earlier.algorithm!r} model as "
                f"{self._algorithm()!r}. Set warm_start=False to start anew."
            )
        count = len(earlier.model.kind)
        if self.n_estimators < count:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={count} when warm_start is True."
            )
        if self.n_estimators == count:
            warn("Warm-start fitting without increasing n_estimators does not fit new trees.")
        return earlier

    def _seed(self, earlier: Fitted | None) -> int:
        if earlier is None or is_integer(self.random_state):
            return draw_seed(self.random_state)
        return earlier.seed

    def _read(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        learners: Sequence[Any],
        earlier: Fitted | None,
    ) -> Training:
        if earlier is not None:
            table = earlier.schema.table(X, type(self).__name__)  # New members may use any column.
            return read_more_training(
                earlier.schema, earlier.classes, table, y, sample_weight, self._class_weights()
            )
        training = read_training(
            X,
            y,
            sample_weight,
            classify=isinstance(self, Classifier),
            class_weights=self._class_weights(),
            categorical_features=self.categorical_features,
            flatten=not any(map(weak_learners.is_native, learners)),
        )
        if training.classes and training.classes.multilabel and not self._takes_label_matrices():
            raise ValueError(
                f"y should be a 1d array, but it has shape {training.problem.target.shape}. For "
                "several targets, wrap the model in sklearn.multioutput.MultiOutputClassifier, or "
                "use AdaBoostClassifier with algorithm='mh' or 'mr'."
            )
        return training

    def _grown(
        self,
        earlier: Fitted | None,
        model: Model,
        schema: Schema,
        classes: Classes | None,
        learners: Sequence[Any],
        seed: int,
    ) -> Fitted:
        """The fit in which new members follow the earlier ones."""
        offered = tuple(map(weak_learners.recipe, learners))
        before, batches = (earlier.learners, earlier.batches) if earlier else ((), ())
        if before[-len(offered) :] == offered:
            before = before[: -len(offered)]
        adds_members = len(model.kind) > 0
        if earlier is not None:
            model = replace(model, source=model.source + np.int32(len(before)))
            model = member_arrays.join(earlier.model, model)
        if adds_members:
            batches += (Batch(len(model.kind), seed, len(before)),)
        return Fitted(
            schema,
            model,
            self._algorithm(),
            classes,
            seed=seed,
            learners=before + offered,
            estimator=weak_learners.snapshot(self._weak_learner()),
            batches=batches,
        )

    def _class_weights(self) -> list[Any]:
        """Values of ``class_weight`` to apply to the rows, one after another."""
        return []

    def _takes_label_matrices(self) -> bool:
        return False

    @contextmanager
    def _running(self, seed: int) -> Iterator[RunOptions]:
        """The options of a run, with a progress bar that lasts as long as the run."""
        bins = self.max_bins and int(self.max_bins)
        run = RunOptions(int(self.n_estimators), bins, seed, self._threads())
        with members_keep_to(run.threads):
            if not self.verbose:
                yield run
                return
            from tqdm.auto import tqdm

            with tqdm(total=run.n_estimators, desc=type(self).__name__, unit=" learners") as bar:

                def progress(members: int) -> None:
                    bar.update(max(members - bar.n, 0))

                yield replace(run, progress=progress)

    @property
    def estimator_(self) -> Any:
        """The weak learner, or the list of them, as it was in the last fit."""
        return self._require_fit().estimator

    @property
    def estimators_(self) -> Members:
        """The fitted members, in order."""
        fitted = self._require_fit()
        key = f"estimators_ on {self.backend} with {self.n_jobs} jobs"
        if key not in fitted.cache:
            features = self._member_features(fitted)
            fitted.cache[key] = Members(fitted, features, self.backend, self.n_jobs)
        members: Members = fitted.cache[key]
        return members

    def _member_features(self, fitted: Fitted) -> Sequence[Integers] | None:
        """The columns that each member takes, if not all."""
        return None

    @property
    def n_estimators_(self) -> int:
        """How many members there are."""
        return len(self._require_fit().model.kind)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in impurity, averaged over the members by weight.

        Under "samme.r", "real", "gentle" and "logit", its share of the fall in the training loss.
        """
        return self._importances()

    def __len__(self) -> int:
        return self.n_estimators_

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        for learner in weak_learners.listed(self._weak_learner()):
            if hasattr(learner, "__sklearn_tags__") and not isinstance(learner, type):
                theirs = learner.__sklearn_tags__().input_tags
                tags.input_tags.allow_nan &= theirs.allow_nan
                tags.input_tags.sparse &= theirs.sparse
        return tags

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `adaboost_cpp.load` reads.

        A file that is already at ``path`` is replaced only once the new one is complete.
        """
        from .._io.files import save

        save(self, path)


class ClassifyingEnsemble(Classifier, Ensemble):
    """An `Ensemble` with probabilities."""

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of ``classes_``."""
        fitted = self._require_fit()
        return link_of(fitted).probabilities(self._scores(X, fitted))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def tune_threshold(
        self,
        X: Any,
        y: Any,
        metric: Any = "youden",
        sample_weight: Any = None,
        pos_label: Any = None,
    ) -> Self:
        """Choose the probability above which `predict` answers the second of two classes.

        Parameters
        ----------
        X, y, sample_weight
            Rows that the model was not trained on.
        metric : "youden", "f1" or costs, default="youden"
            "youden" maximises the true positive rate less the false positive rate. Costs are
            ``{"false_positive": 1, "false_negative": 5}``, or the pair ``(1, 5)``.
        pos_label : label, optional
            The positive class. "f1" and costs need it, unless the labels are 0 and 1, -1 and 1,
            or booleans. Whichever it is, ``threshold_`` is a probability of ``classes_[1]``.
        """
        from .._inspect.threshold import best_cut

        fitted = self._require_fit()
        classes = fitted.classes
        if not classes or classes.multilabel or not len(classes.names) == len(classes.active) == 2:
            raise ValueError("tune_threshold needs a model of two classes.")
        problem = read_problem(self._table(X, fitted), y, sample_weight, classes)
        scores = fitted.scores(problem.table, self.backend, self._threads())[:, 0]
        self._fitted = replace(fitted, cut=best_cut(scores, problem, classes, metric, pos_label))
        return self

    @property
    def threshold_(self) -> float:
        """The probability of ``classes_[1]`` that `tune_threshold` chose. A new fit removes it."""
        fitted = self._require_fit()
        if fitted.cut is None:
            raise AttributeError("threshold_ is set by tune_threshold.")
        return float(link_of(fitted).probabilities(np.array([[fitted.cut]]))[0, 1])
