"""A large block of binned features keeps its codes as bytes, which changes no model."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaboost_cpp import AdaBoostClassifier, AutoBoostClassifier, Tree


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (AdaBoostClassifier(Tree(9), n_estimators=2, max_bins=255, probability="sklearn"), 2),
        (AutoBoostClassifier(n_estimators=2, n_bags=1, max_bins=255, random_state=0), 2),
        (AutoBoostClassifier(n_estimators=2, n_bags=1, min_samples_leaf=9, random_state=0), 2),
        (AutoBoostClassifier(n_estimators=2, n_bags=1, random_state=0), 3),
    ],
)
def test_one_wide_block_gives_the_model_of_three_narrow_ones(model, classes):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((145_000, 29), np.float32)
    y = np.digitize(X[:, 0] * X[:, 28] + X[:, 13] + rng.normal(size=len(X)), [0, 1][: classes - 1])
    X[::7, 28] = np.nan
    # Each thread has a block, and one of ten features is too narrow for bytes.
    one, three = (model.set_params(n_jobs=n).fit(X, y).predict_proba(X[:5000]) for n in (1, 3))
    assert_array_equal(one, three)
