"""The shares of a blend are those that do best on the held-out rows."""

import numpy as np
import pytest
from newton_problems import problem_of

from adaboost_cpp._auto.blending import HeldOutScores
from adaboost_cpp._engine import native
from adaboost_cpp._engine.backend import BoostOptions


def best_blend(errors):
    """Of shapes that miss a target of 0 by these errors."""
    rows = problem_of(np.zeros((len(errors[0]), 1)), np.zeros(len(errors[0])))
    options = BoostOptions("newton", loss="squared_error")
    held_out = HeldOutScores(
        rows,
        lambda problem, scores: native.mean_loss(problem, options, scores),
        lambda problem: np.count_nonzero(problem.weights),
        len(errors),
    )
    for shape, error in enumerate(errors):
        held_out.add(shape, rows, error[:, None])
    return held_out.best_blend(list(range(len(errors))))


def test_independent_errors_are_weighed_by_their_inverse_variance():
    noise = np.random.default_rng(0).normal(size=(3, 20_000))
    best = best_blend(noise * np.sqrt([[1], [3], [1000]]))
    assert best.shares == {0: 0.75, 1: 0.25, 2: 0}
    assert best.loss == pytest.approx(0.75, rel=0.03)


@pytest.mark.parametrize(("rows", "share"), [(100, 0.5), (20_000, 1)])
def test_a_small_lead_counts_only_on_many_rows(rows, share):
    assert best_blend([np.ones(rows), np.full(rows, 1.01)]).shares[0] == share
