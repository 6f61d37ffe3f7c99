"""AutoBoost finds what was planted in the data, and nothing where nothing was."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, r2_score, roc_auc_score

from adaboost_cpp import AutoBoostClassifier, AutoBoostRegressor

pytestmark = pytest.mark.parametrize("effort", ["fast", "default"])
X, NEW = np.random.default_rng(0).uniform(-2, 2, (2, 5000, 4))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def planted(X):
    return np.sin(2 * X[:, 0]) + X[:, 1] * (X[:, 2] > 0)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_a_function_is_found_under_noise(effort, rng, loss):
    noise = rng.normal(size=5000) if loss == "squared_error" else rng.standard_cauchy(5000) / 2
    model = AutoBoostRegressor(effort=effort, loss=loss, random_state=0).fit(X, planted(X) + noise)
    assert r2_score(planted(NEW), model.predict(NEW)) > 0.88


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_calibrated_and_the_validation_loss_is_honest(effort, rng, classes):
    def draw(X):
        scores = planted(X)[:, None] * np.arange(classes)
        return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1), softmax(scores, axis=1)

    (y, _), (new_y, truth) = draw(X), draw(NEW)
    model = AutoBoostClassifier(effort=effort, random_state=0).fit(X, y)
    shares = model.predict_proba(NEW)
    for fifth in np.split(np.argsort(shares[:, 0]), 5):
        assert_allclose(shares[fifth].mean(axis=0), truth[fifth].mean(axis=0), atol=0.05)
    assert log_loss(new_y, shares) < 1.05 * log_loss(new_y, truth)
    assert model.validation_loss_ == pytest.approx(log_loss(new_y, shares), rel=0.08)


def test_pure_noise_gives_nearly_the_base_rate(effort, rng):
    y = rng.random(5000) < 0.3
    model = AutoBoostClassifier(effort=effort, random_state=0).fit(X, y)
    assert np.abs(model.predict_proba(NEW)[:, 1] - 0.3).mean() < 0.04
    assert model.validation_loss_ == pytest.approx(log_loss(y, np.full(5000, 0.3)), rel=0.05)


@pytest.mark.parametrize("quantile", [0.1, 0.9])
def test_a_quantile_covers_its_share_of_new_rows(effort, rng, quantile):
    y, new_y = (planted(Z) + (1 + (Z[:, 3] > 0)) * rng.normal(size=5000) for Z in (X, NEW))
    model = AutoBoostRegressor(effort=effort, loss="quantile", quantile=quantile, random_state=0)
    assert np.mean(new_y <= model.fit(X, y).predict(NEW)) == pytest.approx(quantile, abs=0.03)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_counts_and_amounts_get_their_means(effort, rng, loss):
    mean, truth = np.exp(planted(X) / 2), np.exp(planted(NEW) / 2)
    y = rng.poisson(mean) if loss == "poisson" else rng.gamma(2, mean / 2)
    predicted = AutoBoostRegressor(effort=effort, loss=loss, random_state=0).fit(X, y).predict(NEW)
    # Boosting the gamma loss falls short of the mean by about 5%, in scikit-learn too.
    assert predicted.mean() == pytest.approx(truth.mean(), rel=0.1 if loss == "gamma" else 0.05)
    assert r2_score(truth, predicted) > 0.8


def test_a_class_of_one_row_in_a_thousand_is_ranked_first(effort, rng):
    X, new = rng.normal(size=(2, 20_000, 3))
    y, new_y = (rng.random(20_000) < expit(4 * Z[:, 0] - 13.5) for Z in (X, new))
    shares = AutoBoostClassifier(effort=effort, random_state=0).fit(X, y).predict_proba(new)[:, 1]
    assert roc_auc_score(new_y, shares) > 0.9
    assert 0.5 < shares.mean() / y.mean() < 2


def test_copies_of_an_oversampled_class_do_not_flatter_the_validation_loss(effort, rng):
    rows = np.append(np.arange(900), rng.integers(900, 1000, 900))
    model = AutoBoostClassifier(effort=effort, random_state=0).fit(X[rows], rows >= 900)
    assert model.validation_loss_ > 0.85 * np.log(2)
