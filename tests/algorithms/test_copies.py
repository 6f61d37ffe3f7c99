"""Whole weights count as copies wherever a rule asks how much evidence there is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from adaboost_cpp import AdaBoostClassifier, Stump


@pytest.fixture
def counted():
    """For each of 40 shops, a row of its kept orders and one of its returned ones."""
    rng = np.random.default_rng(0)
    returned = rng.integers(20, 100, 40)
    X = pd.DataFrame({"shop": np.tile([f"shop {number}" for number in range(40)], 2)})
    return X, np.repeat([0, 1], 40), np.append(120 - returned, returned)


@pytest.mark.parametrize("algorithm", ["samme", "samme.r", "real", "gentle", "logit"])
def test_a_table_of_counts_gives_the_model_of_its_rows(counted, algorithm, backend):
    X, y, counts = counted
    model = AdaBoostClassifier(algorithm=algorithm, n_estimators=4, backend=backend)
    expected = model.fit(X.loc[X.index.repeat(counts)], y.repeat(counts)).predict_proba(X)
    assert np.ptp(expected[:, 1]) > 0.3
    assert_allclose(model.fit(X, y, counts).predict_proba(X), expected)


@pytest.mark.filterwarnings("ignore:Column 'shop'")
def test_only_the_ratios_of_counts_matter(counted, backend):
    X, y, counts = counted
    model = AdaBoostClassifier(algorithm="logit", n_estimators=4, backend=backend)
    expected = model.fit(X, y, counts).predict_proba(X)
    assert_allclose(model.fit(X, y, counts / counts.sum()).predict_proba(X), expected)


@pytest.mark.parametrize("weights", ["fractional", "of a class"])
def test_other_weights_do_not_make_noise_look_like_evidence(weights, backend):
    rng = np.random.default_rng(0)
    X, y = (
        pd.DataFrame({"id": pd.Categorical(rng.integers(100, size=4000))}),
        rng.random(4000) < 0.1,
    )
    given = rng.uniform(1, 50, 4000) if weights == "fractional" else np.where(y, 50, 1)
    assert Stump(backend=backend).fit(X, y, given).feature_ == -2
