"""What AdaBoost and the bags share: a choice of weak learners, warm starts and ``estimators_``."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
from sklearn.base import MetaEstimatorMixin

from .._data.fit_arguments import Training, read_more_training
from .._data.parameters import draw_seed, is_integer
from .._data.schema import Schema
from .._data.targets import Classes
from .._data.types import WeakLearner, WeakLearners
from .._data.warnings import warn
from .._engine.arrays import Integers
from .._engine.backend import RunOptions
from .._engine.model import LINEAR, PYTHON, TREE, Model
from .._engine.model_edits import join_models
from .._fitted.record import Batch, Fitted
from . import weak_learners
from .ensemble import Ensemble
from .member_list import MemberList


class MetaEnsemble(MetaEstimatorMixin, Ensemble):
    """An `Ensemble` of whichever weak learners its parameters describe."""

    n_estimators: int
    warm_start: bool
    max_bins: int | None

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
                if learner._is_classifier != self._is_classifier:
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
        if earlier.imported:
            raise ValueError(
                "warm_start cannot continue a model that scikit-learn trained. Add members there "
                "and call from_sklearn again, or set warm_start=False to start anew."
            )
        if earlier.algorithm is not self._algorithm():
            raise ValueError(
                f"warm_start cannot continue a {earlier.algorithm.name!r} model as "
                f"{self._algorithm().name!r}. Set warm_start=False to start anew."
            )
        self._refuse_new_constraints(earlier)
        count = len(earlier.model.kind)
        if self.n_estimators < count:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={count} when warm_start is True."
            )
        if self.n_estimators == count:
            warn("Warm-start fitting without increasing n_estimators does not fit new trees.")
        return earlier

    def _refuse_new_constraints(self, earlier: Fitted) -> None:
        schema, classes = earlier.schema, earlier.classes
        wanted = weak_learners.shared_signs(self._weak_learner(), schema, classes)
        if not wanted.any():
            return
        kept = weak_learners.shared_signs(earlier.estimator, schema, classes)
        new = np.flatnonzero((wanted != 0) & (wanted != kept))
        if len(new):
            raise ValueError(
                f"warm_start cannot make the model monotone in {schema.display_names[new[0]]!r}, "
                "as its earlier members were fitted without that monotonic_cst. Set "
                "warm_start=False to start anew."
            )

    def _seed(self, earlier: Fitted | None) -> int:
        if earlier is None or is_integer(self.random_state):
            return draw_seed(self.random_state)
        return earlier.seed

    def _run_options(self, seed: int) -> RunOptions:
        bins = self.max_bins and int(self.max_bins)
        return RunOptions(int(self.n_estimators), bins, seed, self._threads())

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
        flatten = not any(map(weak_learners.is_native, learners))
        return self._read_training(X, y, sample_weight, flatten)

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
        if before[-len(offered) :] == offered:  # The last fit had the same, so list them once.
            before = before[: -len(offered)]
        adds_members = len(model.kind) > 0
        if earlier is not None:
            model = replace(model, source=model.source + np.int32(len(before)))
            model = join_models([earlier.model, model])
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

    @property
    def estimator_(self) -> WeakLearners:
        """The weak learner, or the list of them, as it was in the last fit."""
        learners: WeakLearners = self._require_fit().estimator
        return learners

    @property
    def estimators_(self) -> MemberList:
        """The fitted members, in order."""
        fitted = self._require_fit()
        key = f"estimators_ on {self.backend} with {self.n_jobs} jobs"
        if key not in fitted.cache:
            features = self._member_features(fitted)
            fitted.cache[key] = MemberList(fitted, features, self.backend, self.n_jobs)
        members: MemberList = fitted.cache[key]
        return members

    def _member_features(self, fitted: Fitted) -> Sequence[Integers] | None:
        """The columns that each member takes, if not all."""
        return None

    def __len__(self) -> int:
        return self.n_estimators_

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self, index: int) -> WeakLearner: ...
    @overload
    def __getitem__(self, index: slice) -> list[WeakLearner]: ...
    def __getitem__(self, index: int | slice) -> WeakLearner | list[WeakLearner]:
        members: WeakLearner | list[WeakLearner] = self.estimators_[index]
        return members

    def __iter__(self) -> Iterator[WeakLearner]:
        return iter(self.estimators_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        for learner in weak_learners.listed(self._weak_learner()):
            if hasattr(learner, "__sklearn_tags__") and not isinstance(learner, type):
                theirs = learner.__sklearn_tags__().input_tags
                tags.input_tags.allow_nan &= theirs.allow_nan
                tags.input_tags.sparse &= theirs.sparse
        return tags
