"""Fit, use and drop many models, and report whether memory or references stay behind.

    python tools/leaks.py --fits 10000

It asks glibc for the heap in use and /proc for the resident size, so it needs Linux.
"""

import argparse
import ctypes
import gc
import itertools
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import clone

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    Rule,
    Stump,
    Tree,
)

WARM_UP_FITS = 1000
HEAP_PER_FIT = 4  # bytes; the smallest allocation takes 32
RESIDENT_SLACK = 2**21  # The resident size wanders by half a megabyte.
MODELS = [
    AdaBoostClassifier(n_estimators=10),
    AdaBoostClassifier(Tree(3), n_estimators=4, algorithm="mh", early_stopping=True),
    AdaBoostClassifier(Perceptron(1), n_estimators=2, categorical_features=[3]),
    AdaBoostClassifier([Stump(), Rule(lambda X: np.ones(X.shape[0], int))], n_estimators=4),
    AdaBoostClassifier(Rule(lambda X: 1 / 0)),
    AdaBoostRegressor(n_estimators=3, learning_rate=0.1),
    RandomForestClassifier(3),
    BaggingClassifier(n_estimators=2, max_features=0.5),
]


def cycle(model, X, y) -> None:
    with suppress(ZeroDivisionError, ValueError):
        # Unseeded models vary in size, and so slowly fill the allocators' caches.
        model = clone(model).set_params(random_state=0).fit(X, y)
        model.predict(X)
        if hasattr(model, "staged_sample_weights"):
            next(model.staged_sample_weights(X, y))
        if not isinstance(model.estimator_, list):
            pickle.loads(pickle.dumps(model)).estimators_[0].get_params()


class HeapStatistics(ctypes.Structure):
    """glibc's ``struct mallinfo2``."""

    _fields_ = (("sizes", ctypes.c_size_t * 10),)


def usage(watched) -> dict[str, int]:
    gc.collect()
    statistics = ctypes.CDLL(None).mallinfo2
    statistics.restype = HeapStatistics
    sizes = list(statistics().sizes)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "heap bytes": sizes[4] + sizes[7],  # hblkhd and uordblks
        "resident bytes": pages * os.sysconf("SC_PAGESIZE"),
        "objects": sys.getallocatedblocks(),
        "threads": len(os.listdir("/proc/self/task")),
        "references to the data": sum(map(sys.getrefcount, watched)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fits", type=int, default=10_000)
    fits = parser.parse_args().fits
    X = np.random.default_rng(0).normal(size=(300, 4)).round(1)
    y = (X[:, 0] > 0) + (X[:, 1] + X[:, 2] > 0).astype(int)
    tables = [X, X.astype(np.float32), sparse.csr_array(X), np.where(X > 3, np.inf, X)]
    cases = itertools.cycle(itertools.product(MODELS, tables))
    readings = []
    for count in WARM_UP_FITS, fits:
        for _ in range(count):
            cycle(*next(cases), y)
        readings.append(usage([*tables, y]))
    added = {name: readings[1][name] - before for name, before in readings[0].items()}
    print(f"{fits} fits added: {added}")
    slack = {"heap bytes": HEAP_PER_FIT * fits, "resident bytes": RESIDENT_SLACK, "objects": 200}
    return int(any(amount > slack.get(name, 0) for name, amount in added.items()))


if __name__ == "__main__":
    sys.exit(main())
