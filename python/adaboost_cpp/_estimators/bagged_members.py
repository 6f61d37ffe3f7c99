"""Members that learn apart: those of a bag, or a learner on its own."""

from collections.abc import Callable, Sequence

import numpy as np

from .._backends import get_backend
from .._engine.backend import BagOptions, Learner, Problem, RunOptions
from .._engine.model import Model
from .._engine.single_class import single_class_model


def train_members(
    backend: str,
    problem: Problem,
    make_learners: Callable[[], Sequence[Learner]],
    options: BagOptions,
    run: RunOptions,
    first: int = 0,
) -> Model:
    """The members from number ``first`` on. A single class needs no learner, so none is made."""
    if problem.n_classes == 1:
        rows = int(np.count_nonzero(problem.weights))
        return single_class_model(problem.table.levels, rows, run.n_estimators - first)
    return get_backend(backend).bag(problem, make_learners(), options, run, first)
