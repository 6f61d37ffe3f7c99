"""A fit of AdaBoost. After a lost worker, the next attempt goes on from the rounds so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from distributed import Client

from .._data.schema import Schema
from .._engine import native
from .._engine.backend import Boosted, BoostOptions, Learner, RunOptions
from .._engine.model import Model
from .._engine.model_edits import join_models
from .._engine.single_class import single_class_rounds
from .._estimators import weak_learners
from .._estimators.adaboost import AdaBoostClassifier
from .._fitted.record import Fitted
from ._boosting import Attempt, Job, Shard
from ._fit import Codings, Fit
from ._labels import Coding, hold_out
from ._partitions import Collections
from ._rows import Rows


@dataclass(frozen=True)
class _BoostJob(Job):
    learners: Sequence[Learner]
    options: BoostOptions
    earlier: Model | None
    size: int  # the training rows of all workers that have weight

    def train(self, rows: Rows, run: RunOptions, shard: Shard) -> Boosted:
        problem = rows.training
        if problem.n_classes == 1:
            return single_class_rounds(problem.table.levels, self.size, self.earlier is not None)
        return native.boost(
            problem, self.learners, self.options, run, self.earlier, rows.validation, shard
        )


class AdaBoostFit(Fit[Boosted]):
    _estimator: AdaBoostClassifier

    def __init__(
        self,
        estimator: AdaBoostClassifier,
        learners: Sequence[Any],
        run: RunOptions,
        earlier: Fitted | None,
    ) -> None:
        super().__init__(estimator, run, earlier)
        self._learners = learners

    def _attempt(self, client: Client, datasets: Sequence[Collections]) -> Boosted:
        before = list(self._settled)
        whole = _join([*before, super()._attempt(client, datasets)])
        self._report(len(whole.error) + (len(self._earlier.model.kind) if self._earlier else 0))
        return whole

    def _job(self, attempt: Attempt, schema: Schema, codings: Codings) -> tuple[Job, Codings]:
        estimator, classes, sizes = self._estimator, self._classes, codings.counts.sum(axis=0)
        assert classes is not None
        if estimator.early_stopping and not codings.validation and len(classes.active) > 1:
            own = cast(Sequence[Coding], codings.training)
            own, sizes = hold_out(
                own, codings.counts, estimator.validation_fraction, self._run.seed
            )
            codings = codings._replace(training=own, holds_out=True)
        rows = int(sizes.sum())
        learners = [
            weak_learners.native_options(learner, rows, schema, classes, lambda: sizes)
            for learner in self._learners
        ]
        models = [part.model for part in (self._earlier, *self._settled) if part]
        earlier = join_models(models) if models else None
        return _BoostJob(attempt, learners, estimator._boost_options(), earlier, rows), codings


def _join(parts: Sequence[Boosted]) -> Boosted:
    """Consecutive rounds as one result. The last part knows how it all ended."""
    history: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("error", "alpha", "z")
    }
    return replace(parts[-1], model=join_models([part.model for part in parts]), **history)
