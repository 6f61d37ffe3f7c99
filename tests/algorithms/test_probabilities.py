"""Default probabilities are honest on new rows, at any size, depth and balance of the classes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from adaboost_cpp import AdaBoostClassifier, Tree
from adaboost_cpp.testing import assert_parity

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def loss_over_the_best_scales(model, X, y):
    logs = model.predict_log_proba(X)

    def loss(log_scale):
        return -log_softmax(np.exp(log_scale) * logs, axis=1)[np.arange(len(y)), y].mean()

    return loss(0) / minimize_scalar(loss, bounds=(-5, 5)).fun


@pytest.mark.parametrize("algorithm", ["samme", "real", "logit"])
@pytest.mark.parametrize("depth", [1, 3, 8])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rows", [200, 1000, 6000])
def test_the_scale_is_nearly_the_best_for_new_rows(rows, classes, depth, algorithm):
    options = {"n_informative": 6, "n_classes": classes, "flip_y": 0.1, "random_state": 0}
    X, y = make_classification(rows + 5000, 12, **options)
    model = AdaBoostClassifier(Tree(depth), algorithm=algorithm).fit(X[:rows], y[:rows])
    assert loss_over_the_best_scales(model, X[rows:], y[rows:]) < 1.12


@pytest.mark.parametrize("repeats", ["none", "rows", "weights"])
def test_noise_gives_no_confident_answer_even_if_it_is_repeated(rng, repeats):
    X, y, counts = rng.normal(size=(100, 40)), rng.integers(2, size=100), rng.integers(1, 6, 100)
    arguments = {
        "none": (X, y),
        "rows": (X.repeat(counts, axis=0), y.repeat(counts)),
        "weights": (X, y, counts),
    }[repeats]
    p = AdaBoostClassifier().fit(*arguments).predict_proba(rng.normal(size=(1000, 40)))
    assert np.abs(p - 0.5).mean() < 0.1


def test_a_row_that_is_much_of_the_table_is_not_held_out(rng, backend):
    X = rng.normal(size=(4000, 4))
    y = X[:, 0] + 0.3 * rng.logistic(size=4000) > 0
    X[::2], y[::2] = [2, 0, 0, 0], False  # where all other rows are positive
    model = AdaBoostClassifier(Tree(3), algorithm="real", n_estimators=20, backend=backend)
    assert loss_over_the_best_scales(model.fit(X[:1000], y[:1000]), X[1000:], 1 * y[1000:]) < 1.1


def test_the_few_rows_that_a_discrete_table_can_have_keep_their_shares(rng, backend):
    X, shares = np.arange(600)[:, None] % 6, np.array([0.9, 0.1, 0.9, 0.1, 0.9, 0.1])
    y = rng.random(600) < shares[X[:, 0]]
    model = AdaBoostClassifier(Tree(3), algorithm="logit", backend=backend).fit(X, y)
    assert_allclose(model.predict_proba(X[:6])[:, 1], shares, atol=0.08)


@pytest.mark.parametrize("algorithm", ["samme", "real", "logit"])
@pytest.mark.parametrize("depth", [1, 3, 8])
def test_one_row_in_a_thousand_gets_about_that_mean_probability(rng, algorithm, depth):
    X = rng.normal(size=(100_000, 4))
    y = rng.random(60_000) < expit(1.5 * X[:60_000, 0] - 8)
    model = AdaBoostClassifier(Tree(depth), algorithm=algorithm).fit(X[:60_000], y)
    assert model.predict_proba(X[60_000:])[:, 1].mean() == pytest.approx(y.mean(), rel=0.25)


def test_probabilities_do_not_depend_on_the_order_or_the_form_of_the_table(rng, two_classes):
    X, y = two_classes
    X = X.astype(np.float32) * (rng.random(X.shape) < 0.7)
    expected, order = AdaBoostClassifier().fit(X, y).predict_proba(X), rng.permutation(len(y))
    for form in (
        lambda X: X.astype(np.float64),
        sparse.csr_array,
        lambda X: np.column_stack([np.ones(len(X)), X]),
    ):
        model = AdaBoostClassifier().fit(form(X[order]), y[order])
        assert_allclose(model.predict_proba(form(X)), expected)


class Watched(GaussianNB):
    """Notes how many rows it is given, and raises `error` if they are not all."""

    sizes, error = None, None

    def fit(self, X, y, sample_weight=None):
        self.sizes.append(len(y))
        if self.error and len(y) < self.sizes[0]:
            raise self.error
        return super().fit(X, y, sample_weight)


@pytest.fixture
def watched(monkeypatch):
    monkeypatch.setattr(Watched, "sizes", [])
    return Watched


def test_trial_fits_are_made_only_where_a_model_can_have_overfitted(rng, watched):
    X = rng.normal(size=(10_000, 3))
    y = X[:, 0] + rng.normal(size=10_000) > 0

    def makes_trials(rows, fit=None, **options):
        watched.sizes.clear()
        AdaBoostClassifier(watched(), n_estimators=3, **options).fit(
            X[:rows], y[:rows], **fit or {}
        )
        return min(watched.sizes) < rows

    assert makes_trials(100)
    assert not makes_trials(10_000)
    assert not makes_trials(100, probability="sklearn")
    assert not makes_trials(100, {"X_val": X[100:], "y_val": y[100:]})


def test_a_learner_may_refuse_the_rows_of_a_trial_but_other_errors_pass(
    two_classes, backend, watched, monkeypatch
):
    model = AdaBoostClassifier(watched(), n_estimators=3, backend=backend)
    monkeypatch.setattr(watched, "error", ValueError("too few rows"))
    assert np.isfinite(model.fit(*two_classes).predict_proba(two_classes[0])).all()
    monkeypatch.setattr(watched, "error", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        model.fit(*two_classes)


@pytest.mark.parametrize("rows", ["many", "a rare class"])
def test_both_backends_calibrate_alike(rows):
    weights = [0.993] if rows == "a rare class" else None
    X, y = make_classification(4400, 4, weights=weights, flip_y=0, class_sep=0.7, random_state=0)
    assert_parity(AdaBoostClassifier(Tree(4), algorithm="gentle", n_estimators=30), X, y)
