"""All that a fit leaves behind, as one immutable object.

An estimator swaps it in whole, so an interrupted fit leaves the earlier model as it was and a
prediction in another thread never sees half of a new one.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np

from .._backends import get_backend
from .._data.parameters import BACKEND
from .._data.schema import Schema
from .._data.targets import Classes
from .._engine import model_edits as member_arrays
from .._engine.arrays import Floats, Integers, distinct
from .._engine.backend import BagOptions, Predictor, Table
from .._engine.model import PYTHON, TREE, Model
from .._engine.threads import members_keep_to
from .link import Link

# One of our learners: the name of its class, and its parameters.
Recipe: TypeAlias = tuple[str, dict[str, Any]]
BAGGING = ("soft", "hard", "mean")
_LARGE = 2**20  # A pass over so many values takes longer than making a predictor.


@dataclass(frozen=True, eq=False)
class Rounds:
    """What a booster records of its training."""

    history: dict[str, Floats]
    stop_reason: str
    asked: int  # n_estimators at the time
    importances_by_loss: bool  # see _importances
    # What it takes to repeat the rows' weights, whatever the parameters have since become.
    loss: Any  # as BoostOptions.loss
    class_weights: tuple[Any, ...]  # values of class_weight, applied one after another


@dataclass(frozen=True, eq=False)
class Batch:
    """The members that one call of ``fit`` added, which follow those of the batch before."""

    end: int
    seed: int
    first_learner: int  # where its list of learners begins in Fitted.learners


@dataclass(frozen=True, eq=False)
class Draws:
    """Enough to repeat the draws of the members ``first:end`` of a bag."""

    first: int
    end: int
    options: BagOptions
    seed: int
    rows: int | None  # None in a file, which leaves out the weights
    weights: Floats | None  # None if they are all equal
    fingerprint: int | None  # of the training data, if known: see _out_of_bag


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, and what it takes to feed it and to read its scores."""

    schema: Schema
    model: Model
    algorithm: str  # a booster's; "soft" or "hard" for other classifiers; or "mean"
    classes: Classes | None = None
    scale: float | None = None  # as Link.fitted_scale
    cut: float | None = None
    seed: int = 0
    learners: tuple[Recipe | None, ...] = ()  # by Model.source; None for a Python learner
    estimator: Any = None  # an ensemble's copy of the weak learner, or list, of its last fit
    batches: tuple[Batch, ...] = ()
    rounds: Rounds | None = None
    draws: tuple[Draws, ...] = ()
    out_of_bag: tuple[float, Floats] | None = None  # the score and the predictions
    cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def total(self) -> float:
        return float(self.model.weight.sum())

    @cached_property
    def link(self) -> Link | None:
        if (classes := self.classes) is None:
            return None
        return Link(
            classes.names,
            classes.active,
            classes.multilabel,
            classes.outputs,
            self.algorithm,
            self.total,
            self.scale,
            self.cut,
        )

    @cached_property
    def places(self) -> Integers:
        """Each member's position among the members of its kind."""
        places = np.zeros(len(self.model.kind), np.intp)
        for kind in distinct(self.model.kind):
            chosen = self.model.kind == kind
            places[chosen] = np.arange(np.count_nonzero(chosen))
        return places

    def used_columns(self) -> Container[int]:
        """The columns whose coded values some member reads. Pipelines and rules read X itself."""
        model = self.model
        if len(model.linears.coef) or not all(member.original for member in model.python_members):
            return range(self.schema.n_features)
        return set(distinct(model.trees.feature).tolist())

    def predictor(self, backend: str) -> Predictor:
        predictor: Predictor | None = self.cache.get(backend)
        if predictor is None:
            if not BACKEND.test(backend):
                raise ValueError(f"backend must be one of {BACKEND.words}, not {backend!r}.")
            predictor = self.cache[backend] = get_backend(backend).predictor(self.model)
        return predictor

    def scores(self, table: Table, backend: str, threads: int) -> Floats:
        """Rows x outputs: the intercept plus the weighted votes of all members."""
        scores = self.predictor(backend).scores(table.values, threads)
        if self.model.python_members:
            in_python = np.flatnonzero(self.model.kind == PYTHON).tolist()
            scores += sum(self.member_scores(table, backend, threads, index) for index in in_python)
        return scores

    def member_scores(self, table: Table, backend: str, threads: int, index: int) -> Floats:
        """Rows x outputs: the weighted votes of one member. A predictor adds the intercept to
        those of member 0, unless that is a Python one."""
        if self.model.kind[index] != PYTHON:
            return self.predictor(backend).scores(table.values, threads, index, index + 1)
        with members_keep_to(threads):
            return self._python_votes(table, backend, index) * float(self.model.weight[index])

    def _scores_in_turn(self, table: Table, backend: str, threads: int) -> Iterator[Floats]:
        """`member_scores` of all in turn. A stump is spared a pass over a large array."""
        values, model = table.values, self.model
        is_large = isinstance(values, np.ndarray) and values.size > _LARGE
        column = lru_cache(None)(lambda feature: np.ascontiguousarray(values[:, feature])[:, None])
        for index, place in enumerate(self.places.tolist()):
            root = model.trees.start[place] if is_large and model.kind[index] == TREE else None
            if root is None or model.trees.start[place + 1] - root != 3:
                yield self.member_scores(table, backend, threads, index)
                continue
            feature = model.trees.feature[root : root + 1]
            stump = member_arrays.narrow(member_arrays.member(model, index, place), feature)
            intercept = stump.intercept if index else model.intercept
            stump = replace(stump, weight=model.weight[index : index + 1], intercept=intercept)
            yield get_backend(backend).predictor(stump).scores(column(int(feature[0])), threads)

    def stages(self, table: Table, backend: str, threads: int) -> Iterator[Floats]:
        """The scores after each member, which the next overwrite. The last are `scores`, to the
        bit, although a predictor sums in its own order."""
        whole = self.predictor(backend).scores(table.values, threads)
        native, in_python = np.zeros(whole.shape), np.zeros(whole.shape)
        if self.model.kind[0] == PYTHON:
            native += self.model.intercept
        members = zip(self.model.kind, self._scores_in_turn(table, backend, threads), strict=True)
        for index, (kind, scores) in enumerate(members):
            sums = in_python if kind == PYTHON else native
            sums += scores
            if index + 1 == len(self.model.kind):
                native = whole
            yield native + in_python if self.model.python_members else native

    def _python_votes(self, table: Table, backend: str, index: int) -> Floats:
        member, outputs = self.model.python_members[self.places[index]], self.model.outputs
        if self.classes is None:
            return np.asarray(member.outputs(table))[:, None]
        if self.algorithm == "samme.r":
            return get_backend(backend).share_votes(member.shares(table))
        shares: Floats = member.shares(table, hard=self.algorithm != "soft")
        return shares if outputs > 1 else shares[:, 1:] - shares[:, :1]
