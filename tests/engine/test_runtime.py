"""Progress, Ctrl-C, threads, forks and memory."""

import _thread
import gc
import itertools
import os
import re
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_hastie_10_2
from threadpoolctl import threadpool_info, threadpool_limits

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    AutoBoostClassifier,
    AutoBoostRegressor,
    Perceptron,
    RandomForestClassifier,
    Tree,
)
from adaboost_cpp._engine.threads import thread_count


@pytest.fixture(scope="module")
def large():
    """Enough rows that threads are used."""
    return make_hastie_10_2(40_000, random_state=0)


@pytest.mark.parametrize("kind", [AdaBoostClassifier, RandomForestClassifier])
def test_a_progress_bar_is_shown_only_when_asked_for(backend, two_classes, capsys, kind):
    kind(n_estimators=3, backend=backend).fit(*two_classes)
    assert capsys.readouterr() == ("", "")
    kind(n_estimators=3, backend=backend, verbose=1).fit(*two_classes)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "endless"),
    [
        (AdaBoostClassifier(), {"n_estimators": 10**7, "learning_rate": 0.01}),
        (AdaBoostClassifier(Perceptron()), {"estimator__max_iter": 10**9}),
        (AdaBoostRegressor(), {"n_estimators": 10**7, "learning_rate": 1e-6}),
        (RandomForestClassifier(max_depth=3), {"n_estimators": 10**6}),
    ],
    ids=["stumps", "perceptron", "regressor", "forest"],
)
def test_ctrl_c_ends_a_fit_and_leaves_the_earlier_model(large, model, endless):
    X, y = large
    model = clone(model).set_params(n_estimators=1, random_state=0).fit(X, y)
    expected = model.predict(X)
    model.set_params(**endless)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_progress_bar_counts_the_trees_of_all_boosters(backend, two_classes, capsys, n_jobs):
    model = AutoBoostClassifier(n_estimators=3, n_bags=4, backend=backend, n_jobs=n_jobs)
    model.fit(*two_classes)
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=1).fit(*two_classes)
    assert re.findall(r"(\d+) learners \[", capsys.readouterr().err)[-1] == "12"


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_ctrl_c_ends_every_booster_and_leaves_the_earlier_model(large, n_jobs):
    X, y = large
    model = AutoBoostRegressor(n_estimators=1, n_jobs=n_jobs).fit(X, y)
    expected, before = model.predict(X), set(threading.enumerate())
    model.set_params(n_estimators=10**6, learning_rate=1e-4)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert set(threading.enumerate()) <= before | {timer}
    assert_array_equal(model.predict(X), expected)


def test_the_failure_of_one_booster_ends_the_others(quantities):
    calls = itertools.count()

    def fails_once(y, predictions):
        return 1 / (next(calls) - 20)

    before = set(threading.enumerate())
    model = AutoBoostRegressor(n_estimators=10**6, n_bags=5, scoring=fails_once, n_jobs=3)
    with pytest.raises(ZeroDivisionError):
        model.fit(*quantities)
    assert next(calls) < 10**5
    assert set(threading.enumerate()) <= before


def test_ctrl_c_ends_a_search_of_many_categories_among_many_classes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2000, size=(20_000, 4)), rng.integers(300, size=20_000)
    X[:, 0] = 6 * y + X[:, 0] % 6
    model = AdaBoostClassifier(n_estimators=10**6, categorical_features=[0, 1, 2, 3])
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)


def test_many_threads_predict_while_another_fits_again(large):
    X, y = large
    model = AdaBoostClassifier(Tree(2), n_estimators=10)
    expected = clone(model).fit(X, y).predict_proba(X)
    model.fit(X, y)

    def work(task):
        rows = slice(task, task + 1) if task % 2 else slice(None)
        answers = (model if task % 8 else model.fit(X, y)).predict_proba(X[rows])
        return np.array_equal(answers, expected[rows])

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(1, 33)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_in_the_middle_of_a_fit_can_fit(large):
    X, y = large
    model = AdaBoostClassifier(n_estimators=10, n_jobs=2)
    expected = model.fit(X, y).decision_function(X)
    busy = threading.Thread(target=clone(model).set_params(n_estimators=300).fit, args=large)
    busy.start()
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if np.array_equal(model.fit(X, y).decision_function(X), expected) else 1)
        finally:
            os._exit(2)
    busy.join()
    assert os.waitpid(child, 0)[1] == 0


def test_threads_follow_n_jobs_and_the_limit_that_joblib_sets(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = thread_count(None)
    assert [thread_count(n) for n in (3, -1, -cores, -99_999)] == [3, cores, 1, 1]
    for limit, threads in [("1", 1), ("1,4", 1), ("9999", cores), ("", cores), ("many", cores)]:
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
        assert (thread_count(None), thread_count(2)) == (threads, 2)


@pytest.fixture
def cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if (cores := thread_count(None)) < 2:
        pytest.skip("One core cannot be limited.")
    return cores


def test_the_default_threads_follow_the_limit_that_threadpoolctl_sets(cores):
    with threadpool_limits(1):
        assert (thread_count(None), thread_count(2)) == (1, 2)
        with threadpool_limits(9999):
            assert thread_count(None) == cores
        assert thread_count(None) == 1
    with threadpool_limits(1, user_api="blas"):
        assert thread_count(None) == cores
    ours = [pool for pool in threadpool_info() if pool["user_api"] == "adaboost_cpp"]
    assert [pool["num_threads"] for pool in ours] == [cores]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="This system has no affinity.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_default_threads_follow_the_affinity_of_a_forked_child(cores):
    if (child := os.fork()) == 0:
        try:
            allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, [min(allowed)])
            counts = [thread_count(None), thread_count(-1)]
            threadpool_limits(1).restore_original_limits()
            os.sched_setaffinity(0, allowed)
            os._exit(0 if [*counts, thread_count(None)] == [1, 1, cores] else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


FRESH_INTERPRETER = """
import resource, sys
import numpy as np
import sklearn.tree

before = set(sys.modules)
from adaboost_cpp import AdaBoostClassifier, RandomForestClassifier

X = np.random.default_rng(0).random((500, 4))
y = X.sum(axis=1) > 2
models = [kind(n_estimators=5).fit(X, y) for kind in (AdaBoostClassifier, RandomForestClassifier)]
added = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(added & {"matplotlib", "onnx", "dask", "polars", "tqdm"}))

huge = np.broadcast_to(X[:, :1], (500, 4_000_000))
with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, -1))
for model in models:
    expected = model.predict(X)
    try:
        model.fit(huge, y)
    except MemoryError:
        print(np.array_equal(model.predict(X), expected))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to a limit on memory.")
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="A sanitizer cannot run under the limit.")
def test_a_fresh_interpreter_imports_no_extra_and_survives_running_out_of_memory():
    command = [sys.executable, "-c", FRESH_INTERPRETER]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.stdout.split(), result.stderr) == (["[]", "True", "True"], "")


@pytest.mark.parametrize("kind", [AdaBoostClassifier, RandomForestClassifier])
def test_a_model_keeps_no_data_and_needs_no_collector(two_classes, kind):
    X, y = two_classes[0].copy(), two_classes[1]
    gc.disable()
    try:
        model = kind(n_estimators=3).fit(X, y)
        assert model[0].score(X, y) > 0.5
        data, fitted = weakref.ref(X), weakref.ref(model._fitted)
        del X
        assert data() is None
        del model
        assert fitted() is None
    finally:
        gc.enable()
