"""The native scale of the probabilities and its loss, on enough rows to be sampled and shared."""

import numpy as np
import pytest
from instruction_sets import instruction_sets

from adaboost_cpp._engine import native
from adaboost_cpp._engine.backend import BoostOptions, Problem, RunOptions, Table, TreeOptions
from adaboost_cpp.reference.calibration import LogLoss
from adaboost_cpp.reference.data import Rows


def problem_of(kind, weighted):
    rng, rows = np.random.default_rng(0), 66_001 if kind == "two classes" else 22_001
    X = rng.normal(size=(rows, 3))
    noisy = X + rng.normal(size=X.shape)
    target, classes = {
        "two classes": ((noisy[:, 0] > 1).astype(np.int32), 2),
        "three classes": (noisy.argmax(axis=1).astype(np.int32), 3),
        "labels": ((noisy > 1).astype(np.uint8), 3),
    }[kind]
    weights = rng.integers(5, size=rows) / 4 if weighted else np.ones(rows)
    return Problem(Table(X, np.zeros(3, np.int32)), target, classes, weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["two classes", "three classes", "labels"])
def test_the_scale_is_where_the_plain_loss_is_least(kind, weighted):
    problem = problem_of(kind, weighted)
    arguments = problem, [TreeOptions(max_depth=2)], BoostOptions("mh")
    fits = [
        native.boost(*arguments, RunOptions(1, threads=threads), validation=problem)
        for threads, _ in enumerate(instruction_sets(), 1)
    ]
    assert len({(fit.scale, *fit.validation_loss) for fit in fits}) == 1
    rows, scale = Rows(problem), fits[0].scale
    scores = native.predictor(fits[0].model).scores(problem.table.values, 1)[rows.order]
    loss = LogLoss(rows)
    least = loss.derivatives(scores, loss.best_scale(scores))[0]
    assert fits[0].validation_loss[0] == pytest.approx(least, rel=1e-12)
    loss.smooth(0, 2 / (rows.effective_rows + 2))
    _, slope, curvature = loss.derivatives(scores, scale)
    assert abs(slope / curvature) < 1e-10 * scale
