"""Python exits cleanly while daemon threads are in the core."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys, threading, time
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
import adaboost_cpp as ab

X = np.random.default_rng(0).normal(size=(20_000, 10))
y = X[:, 0] * X[:, 1] + X[:, 2] > 0
by_rows, infinite = sparse.csr_array(X), np.vstack([X, X[:1] * np.inf])
trees = ab.AdaBoostClassifier(ab.Tree(3), n_estimators=20).fit(X, y.astype(str).astype(object))
regressor = ab.AdaBoostRegressor(n_estimators=20).fit(X, X[:, 0])
perceptrons = ab.AdaBoostClassifier(ab.Perceptron(), n_estimators=2).fit(X, y)


class Sleepy(ClassifierMixin, BaseEstimator):
    def __init__(self, nap=None):
        self.nap = nap

    def rest(self, where, sleep=time.sleep):
        if where == self.nap and hasattr(self, "classes_"):
            sleep(0.02)

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        self.rest("fit")
        return self

    def predict(self, X):
        self.rest("predict")
        return X[:, 2] > 0

    def __del__(self):
        self.rest("del")


class SlowStream:
    def write(self, text, sleep=time.sleep):
        sleep(0.02)

    def flush(self):
        pass


class SlowExit:
    # Late in the exit, this frees the GIL for long enough that every thread asks for it.
    def __del__(self, sleep=time.sleep):
        sleep(0.3)


def refused():
    try:
        perceptrons.predict(infinite)
    except ValueError:
        pass


def with_progress():
    sys.stderr = SlowStream()
    ab.RandomForestClassifier(100_000, max_depth=1, n_jobs=2, verbose=1).fit(X, y)


def forever(call):
    while True:
        call()


for call in [{calls}]:
    threading.Thread(target=forever, args=[call], daemon=True).start()
time.sleep(0.4)
sys.slow_exit = SlowExit()
print(threading.active_count() > len([{calls}]))
"""

CALLS = {
    "fit": """
        lambda: ab.AdaBoostClassifier(n_estimators=100_000).fit(X, y),
        lambda: ab.AdaBoostClassifier(n_estimators=1).fit(X[:50], y[:50]),
        lambda: list(trees.staged_sample_weights(X, y.astype(str))),
    """,
    "small fits": """
        *[lambda: ab.AdaBoostClassifier(n_estimators=1).fit(X[:50], y[:50]).predict(X[:1])] * 4,
        *[lambda: ab.AdaBoostClassifier(n_estimators=1).fit(X[:50], y[:50].astype(str))] * 4,
        *[lambda: ab.RandomForestRegressor(2).fit(X[:50], X[:50, 0]).predict(X[:1])] * 4,
        *[lambda: next(trees.staged_sample_weights(X[:50], y[:50].astype(str)))] * 4,
    """,
    "boosters side by side": """
        lambda: ab.AutoBoostClassifier(n_estimators=10**6, n_jobs=2).fit(X, y),
        lambda: ab.AutoBoostRegressor(n_estimators=1, n_jobs=2).fit(X[:50], X[:50, 0]),
    """,
    "predict": """
        lambda: trees.predict(X),
        lambda: trees.predict(by_rows),
        lambda: trees.explain(X),
        lambda: list(regressor.staged_predict(X)),
    """,
    "python learners": """
        lambda: ab.AdaBoostClassifier(Sleepy("fit")).fit(X, y),
        lambda: ab.AdaBoostClassifier(Sleepy("predict")).fit(X, y),
        lambda: ab.AdaBoostClassifier([ab.Tree(6), Sleepy("del")]).fit(X[:500], y[:500]),
    """,
    "progress": "with_progress",
    "errors": "refused",
}


@pytest.mark.parametrize("name", CALLS)
def test_python_exits_cleanly_while_daemon_threads_are_in_a_call(name):
    command = [sys.executable, "-W", "ignore", "-c", PROGRAM.format(calls=CALLS[name])]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")
