"""Newton boosting, refitting and metrics, through the backends' own interface."""

from dataclasses import replace

import numpy as np
import pytest
from instruction_sets import instruction_sets
from newton_problems import REGRESSION, make, problem_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from adaboost_cpp import reference
from adaboost_cpp._engine import native
from adaboost_cpp._engine.backend import BoostOptions, RunOptions, TreeOptions

# A number of classes stands for their log loss.
TASKS = [2, 4, *REGRESSION]
QUANTILE = 0.7312  # No small number of rows has exactly this share, so its quantile is one value.
TREE = TreeOptions(max_depth=None, max_leaf_nodes=6, min_samples_leaf=3)
both_backends = pytest.mark.parametrize("backend", [native, reference], ids=["native", "reference"])


def options_of(task, **changes):
    loss = task if task in REGRESSION else "log_loss"
    return replace(BoostOptions("newton", 0.3, loss, quantile=QUANTILE), **changes)


def split(problem):
    """Training and validation rows that share one matrix."""
    is_held = np.arange(len(problem.weights)) % 4 == 3
    return [replace(problem, weights=problem.weights * part) for part in (~is_held, is_held)]


def with_values(problem, values):
    return replace(problem, table=replace(problem.table, values=values))


def fit(problem, options, rounds=8, held=None, backend=native, tree=TREE, **run):
    return backend.boost(problem, [tree], options, RunOptions(rounds, **run), validation=held)


def scores_of(model, problem, end=-1):
    return native.predictor(model).scores(problem.table.values, 1, 0, end)


def dense(ragged, width):
    table = np.zeros((len(ragged.start) - 1, width))
    table[np.repeat(np.arange(len(table)), np.diff(ragged.start)), ragged.index] = ragged.value
    return table


def assert_close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def assert_same_splits(ours, theirs):
    for name in ("feature", "threshold", "right", "missing_left", "categories", "rows"):
        assert_array_equal(getattr(ours.trees, name), getattr(theirs.trees, name), name)


def assert_same_model(ours, theirs):
    assert_same_splits(ours, theirs)
    assert_close(ours.intercept, theirs.intercept)
    assert_close(ours.weight, theirs.weight)
    assert_close(ours.trees.impurity, theirs.trees.impurity)
    for name in ("votes", "sums"):
        assert_close(*(dense(getattr(m.trees, name), 2 * m.outputs) for m in (ours, theirs)))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("rows", "messy", "max_bins", "changes"),
    [
        (300, False, None, {"l2": 0.0}),
        (300, True, 16, {"patience": 2, "tolerance": 0.05}),
        (200, True, None, {"subsample": 0.7, "l2": 3.0}),
        (20, True, 16, {"learning_rate": 1.0}),
    ],
)
def test_the_backends_agree_on_boosting_and_refitting(task, rows, messy, max_bins, changes):
    whole, options = make(task, rows, messy), options_of(task, **changes)
    training, held = split(whole)
    ours, theirs = (
        fit(training, options, 8, held, b, max_bins=max_bins) for b in (native, reference)
    )
    assert_same_model(ours.model, theirs.model)
    assert ours.stop == theirs.stop
    for name in ("error", "alpha", "z", "validation_loss", "validation_scores"):
        assert_close(getattr(ours, name), getattr(theirs, name))
    for part in (whole, replace(whole, weights=whole.weights * (np.arange(rows) < 15))):
        assert_same_model(*(b.refit(part, options, ours.model, 1) for b in (native, reference)))


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "quantile"])
def test_the_model_is_that_of_scikit_learns_gradient_boosting(loss):
    problem = make(loss, 401)
    X, y = problem.table.values.astype(np.float32), problem.target
    weights = np.random.default_rng(0).uniform(0.9, 1, len(y))  # so that no two gains are tied
    problem = problem_of(X, y, weights=weights)
    # Both start from 0, where no residual is: its slope would be a matter of convention.
    options = options_of(loss, l2=0.0)
    tree = TreeOptions(max_depth=2, min_samples_leaf=10)
    first = fit(problem, options, 1, tree=tree).model
    start = replace(first, weight=np.zeros(1), intercept=np.zeros(1))
    centred = replace(problem, target=y - 1)
    ours = native.boost(centred, [tree], options, RunOptions(6), start).model
    theirs = GradientBoostingRegressor(
        loss=loss, alpha=QUANTILE, n_estimators=5, learning_rate=0.3, max_depth=2,
        min_samples_leaf=10, init="zero",
    ).fit(X, y - 1, weights)  # fmt: skip
    assert_close(scores_of(ours, problem)[:, 0], theirs.predict(X))


@pytest.mark.parametrize("task", [2, "squared_error", "poisson", "gamma"])
def test_the_model_is_that_of_scikit_learns_histogram_boosting(task):
    problem = make(task, 250)
    X, y = problem.table.values, problem.target
    if task == "poisson":  # Our lambda counts in rows of the mean target.
        problem = replace(problem, target=(y := y / y.mean()))
    settings = {"max_iter": 5, "learning_rate": 0.3, "max_leaf_nodes": 4, "l2_regularization": 2}
    tree = TreeOptions(max_depth=None, max_leaf_nodes=4, min_samples_leaf=20)
    ours = scores_of(fit(problem, options_of(task, l2=2.0), 5, tree=tree).model, problem)[:, 0]
    if task == 2:
        theirs = HistGradientBoostingClassifier(**settings).fit(X, y).decision_function(X)
    else:
        theirs = HistGradientBoostingRegressor(task, **settings).fit(X, y).predict(X)
        theirs = theirs if task == "squared_error" else np.log(theirs)
    assert_allclose(ours, theirs, atol=1e-5)  # Its gradients are in single precision.


def test_a_leaf_of_many_classes_takes_the_whole_centred_step():
    X, y = np.repeat([[0.0], [1.0]], 6, axis=0), np.array([0, 0, 0, 1, 1, 2, 0, 1, 1, 2, 2, 2])
    model = fit(problem_of(X, y, 3), options_of(3, l2=0.5), 1).model
    assert_close(dense(model.trees.votes, 3)[1], np.array([1, 0, -1]) / (6 * 2 / 9 + 0.5))


@both_backends
@pytest.mark.parametrize("copies", [1, 40])  # searched from a row list, and by histogram
def test_a_random_cut_is_drawn_evenly_from_the_gaps_between_the_values(backend, copies):
    x = np.repeat([0.0, 1, 2, 10, 1000], copies * np.array([1, 1, 6, 1, 1]))
    problem, stump = problem_of(x[:, None], x), TreeOptions(random_cuts=True)
    options = options_of("squared_error", learning_rate=1e-6)
    trees = fit(problem, options, 400, None, backend, stump, max_bins=255).model.trees
    cuts, counts = np.unique(trees.threshold[trees.feature == 0], return_counts=True)
    assert cuts.tolist() == [0.5, 1.5, 6, 505]
    assert_allclose(counts, 100, atol=30)  # 3.5 standard deviations


SCIKIT_LEARN_LOSSES = {
    2: lambda y, f, **w: metrics.log_loss(y, expit(f), **w),
    4: lambda y, f, **w: metrics.log_loss(y, softmax(f, axis=1), labels=range(4), **w),
    "squared_error": metrics.mean_squared_error,
    "absolute_error": metrics.mean_absolute_error,
    "quantile": lambda y, f, **w: metrics.mean_pinball_loss(y, f, alpha=QUANTILE, **w),
    "poisson": lambda y, f, **w: metrics.mean_poisson_deviance(y, np.exp(f), **w),
    "gamma": lambda y, f, **w: metrics.mean_gamma_deviance(y, np.exp(f), **w),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("layout", [np.asfortranarray, np.float32, sparse.csr_array])
def test_the_validation_curve_is_scikit_learns_metric_of_the_predictions(task, layout):
    whole = make(task, 9000, messy=True)
    training, held = split(with_values(whole, layout(whole.table.values)))
    result, rows = fit(training, options_of(task), 5, held), held.weights > 0
    for end, loss in enumerate(result.validation_loss, 1):
        scores = scores_of(result.model, held, end)[rows]
        y, weights = held.target[rows], held.weights[rows]
        assert_close(loss, SCIKIT_LEARN_LOSSES[task](y, scores, sample_weight=weights))
    assert_close(result.validation_scores, scores)
    expected = SCIKIT_LEARN_LOSSES[task](y, scores, sample_weight=weights)
    assert_close(native.mean_loss(held, options_of(task), scores), expected)


def test_held_out_rows_reach_the_predictors_leaves_whatever_their_values():
    rng = np.random.default_rng(0)
    pool = [0.0, -0.0, 1e-300, -1e-300, 1, 1 + 1e-15, 1e9, 1e9 + 1, 1e300, np.inf, -np.inf, np.nan]
    X, new = rng.choice(pool, (2, 3000, 3))
    X[:, 2] = rng.integers(4, size=3000)
    training, held = (problem_of(x, rng.normal(size=3000), levels=[0, 0, 4]) for x in (X, new))
    for leaves in (40, 400):
        tree = TreeOptions(max_depth=None, max_leaf_nodes=leaves)
        result = fit(training, options_of("squared_error", l2=0.0), 3, held, tree=tree)
        assert_close(result.validation_scores, scores_of(result.model, held))


@pytest.mark.parametrize("loss", REGRESSION)
@pytest.mark.parametrize("messy", [False, True])
def test_the_scale_and_offset_of_the_targets_change_no_split(loss, messy):
    problem, options = make(loss, 500, messy), options_of(loss)
    problem = replace(problem, target=np.round(problem.target * 2**20) / 2**20)  # exact beside 1e9
    plain, is_log = fit(problem, options, 20).model, loss in ("poisson", "gamma")
    for scale, offset in [(1e-12, 0), (1e12, 0), (1, 0 if is_log else 1e9)]:
        model = fit(replace(problem, target=problem.target * scale + offset), options, 20).model
        assert_same_splits(model, plain)
        scores = scores_of(model, problem)
        scores = scores - np.log(scale) if is_log else (scores - offset) / scale
        assert_allclose(scores, scores_of(plain, problem), atol=1e-6 if offset else 1e-9)


def test_a_few_huge_targets_do_not_hide_the_others_from_the_squared_error():
    problem = make("squared_error", 1000)
    X, y = problem.table.values, problem.target
    X[:5, 2], y[:5] = 100, 1e11
    model = fit(problem, options_of("squared_error", l2=0.0, learning_rate=0.5), 100).model
    assert metrics.r2_score(y[5:], scores_of(model, problem)[5:, 0]) > 0.7


def test_the_size_of_a_few_huge_targets_is_nothing_to_the_absolute_error():
    problem, tree = make("absolute_error", 1000), replace(TREE, min_samples_leaf=20)
    scores = []
    for size in (1e3, 1e300):
        problem.target[:5] = size
        model = fit(problem, options_of("absolute_error"), 30, tree=tree).model
        scores.append(scores_of(model, problem))
    assert_close(*scores)


def test_the_median_of_counts_that_are_mostly_zero_is_found():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 2))
    # The best split of the slopes is on the first feature, and leaves both medians at 0.
    is_high = X[:, 1] > 0.93
    y = rng.random(4000) < np.where(is_high, 0.65, 0.45 * (X[:, 0] > 0.5))
    problem, stump = problem_of(X, y), TreeOptions(min_samples_leaf=50)
    model = fit(problem, options_of("absolute_error"), 60, tree=stump).model
    assert np.abs(scores_of(model, problem)[:, 0] - is_high).mean() < 0.01


@pytest.mark.parametrize("task", TASKS)
def test_no_bit_depends_on_the_threads_or_the_instruction_set(task):
    whole, options = make(task, 30_000, messy=True), options_of(task)
    training, held = split(whole)
    results = set()
    for threads, _ in enumerate(instruction_sets(), 1):
        result = fit(training, options, 4, held, max_bins=32, threads=threads)
        refitted = native.refit(whole, options, result.model, threads)
        arrays = result.validation_loss, result.model.trees.impurity, refitted.trees.votes.value
        results.add(np.concatenate(arrays).tobytes())
    assert len(results) == 1


@both_backends
@pytest.mark.parametrize("loss", REGRESSION)
def test_with_nothing_to_learn_the_model_is_the_best_constant(backend, loss):
    X, link = make(loss, 7).table.values, np.log if loss in ("poisson", "gamma") else float
    y = np.arange(1.0, 8)
    best = 6 if loss == "quantile" else 4
    for problem, constant in [(problem_of(X, 0 * y + 0.1), 0.1), (problem_of(0 * X, y), best)]:
        result = fit(problem, options_of(loss, l2=0.0), backend=backend)
        assert (len(result.model.weight), result.stop) == (0, "chance")
        assert result.model.intercept[0] == pytest.approx(link(constant), rel=1e-14)


@both_backends
def test_counts_that_are_all_zero_give_a_finite_intercept(backend):
    problem = problem_of(np.arange(9.0)[:, None], np.zeros(9))
    model = fit(problem, options_of("poisson", l2=0.0), backend=backend).model
    assert len(model.weight) == 0
    assert 0 < np.exp(model.intercept[0]) < 1e-300


@pytest.mark.parametrize("task", [2, 4, "poisson", "gamma"])
def test_long_steps_without_lambda_stay_finite(task):
    problem = make(task, 60)
    if task in REGRESSION:
        problem = replace(problem, target=problem.target**40)
    options = options_of(task, l2=0.0, learning_rate=5.0)
    result = fit(problem, options, 300, problem, tree=TreeOptions(max_depth=4))
    assert np.isfinite(result.validation_loss).all()
    assert np.isfinite(scores_of(result.model, problem)).all()


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "quantile"])
def test_the_impurity_of_a_root_is_the_fall_in_loss(loss):
    problem = make(loss)
    y = problem.target**5
    options = options_of(loss, l2=0.0, learning_rate=1.0)
    model = fit(replace(problem, target=y), options, 1).model
    before, after = (SCIKIT_LEARN_LOSSES[loss](y, scores_of(model, problem, n)) for n in (0, 1))
    assert model.trees.impurity[0] == pytest.approx(before - after)


@pytest.mark.parametrize("task", TASKS)
def test_refitting_or_resuming_on_the_training_rows_gives_the_same_model(task):
    problem, options = make(task, messy=True), options_of(task)
    model = fit(problem, options).model
    assert_same_model(native.refit(problem, options, model, 1), model)
    rest = native.boost(problem, [TREE], options, RunOptions(8), fit(problem, options, 5).model)
    votes = rest.model.trees.votes.value
    assert_array_equal(votes, model.trees.votes.value[-len(votes) :])


@both_backends
def test_the_intercept_alone_can_be_the_best_round(backend):
    problem = make("squared_error")
    held = replace(problem, target=-problem.target)
    result = fit(problem, options_of("squared_error", patience=3), 20, held, backend)
    assert (len(result.model.weight), len(result.validation_loss), result.stop) == (0, 3, "early")
    assert_close(result.validation_scores, np.full((300, 1), problem.target.mean()))


@both_backends
@pytest.mark.parametrize(("tolerance", "run", "kept"), [(0.0, 8, 5), (0.1, 4, 4)])
def test_patience_counts_from_the_last_gain_beyond_the_tolerance(backend, tolerance, run, kept):
    curve = [-1, -2, -2.1, -2.05, -2.15, -3, 0, 0, 0, 0]
    losses, options = iter(curve), options_of(2, patience=3, tolerance=tolerance)
    result = fit(make(2), options, 20, make(2), backend, metric=lambda scores: next(losses))
    assert result.validation_loss.tolist() == curve[1 : run + 1]
    assert (len(result.model.weight), result.stop) == (kept, "early")


@pytest.mark.parametrize(
    ("task", "options"),
    [
        (4, options_of(4)),
        (2, BoostOptions("samme")),
        (4, BoostOptions("mh")),
        ("gamma", BoostOptions("r2")),
    ],
)
def test_the_backends_give_a_metric_the_same_predictions(task, options):
    training, held = split(make(task))
    seen = {native: [], reference: []}
    for backend, arrays in seen.items():
        metric = lambda scores, arrays=arrays: arrays.append(scores) or -len(arrays)  # noqa: E731
        result = fit(training, options, 3, held, backend, metric=metric)
        assert result.validation_loss.tolist() == [-1, -2, -3]
    assert_allclose(seen[native], seen[reference], rtol=1e-7)
    predictor, X = native.predictor(result.model), held.table.values[held.weights > 0]
    if options.algorithm == "r2":
        assert_close(seen[native][-1][:, 0], predictor.medians(X, 1))
    else:
        assert np.corrcoef(seen[native][-1].flat, predictor.scores(X, 1).flat)[0, 1] > 1 - 1e-9


@both_backends
@pytest.mark.parametrize(
    ("metric", "error"),
    [
        (lambda s: np.nan, ValueError),
        (lambda s: 1 / 0, ZeroDivisionError),
        (lambda s: None, TypeError),
    ],
)
def test_a_metric_that_fails_ends_the_fit(backend, metric, error):
    with pytest.raises(error):
        fit(make(2), options_of(2), 3, make(2), backend, metric=metric)


@both_backends
@pytest.mark.parametrize(
    ("options", "shift", "cause"),
    [
        (options_of(2), 0, "log_loss for classes"),
        (BoostOptions("newton"), 0, "log_loss for classes"),
        (BoostOptions("r2", loss="poisson"), 0, "linear, square or exponential"),
        (options_of("quantile", quantile=1.0), 0, "between 0 and 1"),
        (options_of("gamma", l2=-1.0), 0, "l2"),
        (options_of("gamma"), -1, "above 0"),
        (options_of("poisson"), -2, "not negative"),
    ],
)
def test_a_loss_that_does_not_suit_is_refused(backend, options, shift, cause):
    problem = problem_of(np.arange(9.0)[:, None], np.arange(1.0, 10) + shift)
    with pytest.raises(ValueError, match=cause):
        fit(problem, options, backend=backend)


@both_backends
def test_only_newton_steps_can_be_refitted(backend):
    with pytest.raises(ValueError, match="Newton steps"):
        backend.refit(make(2), BoostOptions(), fit(make(2), BoostOptions()).model, 1)
