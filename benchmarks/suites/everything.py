"""Every public call on tiny and large data, in each kind of container: a hunt for slow paths."""

import os
import pickle
import subprocess
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import adaboost_cpp

from ..contenders import THREADS, US, our_booster, sklearn_booster
from ..report import Cell, Ratio, Table, speedup
from ..session import Session
from ..timing import Time, extend, timed, train
from .shapes import noisy_sphere, shapes

TINY, MEDIUM, LARGE = 150, 100_000, 1_000_000
PEER_ROWS = 10_000
ROUNDS = 50
PATIENCE = 0.05

ROW_CALLS = ["predict", "predict_proba", "predict_log_proba", "decision_function", "apply"]
ROW_CALLS += ["staged_predict", "staged_predict_proba", "staged_decision_function", "explain"]
LABEL_CALLS = ["score", "staged_score", "staged_sample_weights", "margins", "tune_threshold"]


def _models(library: Any) -> dict[str, Any]:
    threads = {"n_jobs": THREADS} if library is adaboost_cpp else {}
    models = {
        "stumps": library.AdaBoostClassifier(**threads),
        "trees": library.AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), **threads),
        "regressor": library.AdaBoostRegressor(**threads),
        "forest": library.RandomForestClassifier(10, max_depth=8, n_jobs=THREADS),
        "bagging": library.BaggingClassifier(DecisionTreeClassifier(max_depth=8), n_jobs=THREADS),
    }
    return {name: model.set_params(random_state=0) for name, model in models.items()}


def _call_time(model: Any, name: str, X: np.ndarray, y: np.ndarray) -> Time:
    def call() -> None:
        result = getattr(model, name)(*((X,) if name in ROW_CALLS else (X, y)))
        if isinstance(result, Iterator):
            deque(result, maxlen=0)

    return timed(call, PATIENCE)[0]


def _call_names(model: Any) -> list[str]:
    names = [name for name in ["fit", *ROW_CALLS, *LABEL_CALLS] if hasattr(model, name)]
    return [name for name in names if name != "explain" or not is_regressor(model)]


def _our_times(model: Any, X: np.ndarray, y: np.ndarray) -> dict[str, dict[int, Time]]:
    times: dict[str, dict[int, Time]] = {name: {} for name in _call_names(model)}
    for n, name in product((TINY, MEDIUM, LARGE), times):
        times[name][n] = _call_time(model, name, X[:n], y[:n])
    return times


def _peer_times(model: Any, X: np.ndarray, y: np.ndarray) -> dict[str, dict[int, Time]]:
    times = {
        name: {TINY: _call_time(model, name, X[:TINY], y[:TINY])} for name in _call_names(model)
    }
    for name, each in times.items():
        for n in (PEER_ROWS, MEDIUM):
            time = _call_time(model, name, X[:n], y[:n])
            if time.seconds > 4 * each[TINY].seconds:  # it is clear of the fixed cost of a call
                break
        each[LARGE] = extend(time, n, LARGE, each[TINY], TINY)
    return times


def _across_sizes(ours: dict[int, Time], theirs: dict[int, Time] | None) -> dict[str, Cell]:
    """The cells of one call: ours at every size, and scikit-learn's if it has the call."""
    return {
        "150 rows": ours[TINY],
        "vs scikit-learn": speedup(ours[TINY], [theirs[TINY]]) if theirs else "",
        "1M rows": ours[LARGE],
        "vs scikit-learn, scaled": speedup(ours[LARGE], [theirs[LARGE]]) if theirs else "",
        "growth from 100k": Ratio(ours[LARGE].seconds / ours[MEDIUM].seconds),
    }


SIZES_NOTE = "20 features. scikit-learn's time for 1M rows is scaled from 10,000 or 100,000."


def _calls(session: Session) -> Table:
    table = Table("Every call on rows", SIZES_NOTE, "Call")
    X, labels = noisy_sphere(LARGE, 20)
    for name in filter(session.wants, _models(ensemble)):
        y = X[:, :5].sum(axis=1) + labels if name == "regressor" else labels
        ours = _our_times(_models(adaboost_cpp)[name], X, y)
        # Threads spare scikit-learn's bagging the copies that its processes would need.
        with parallel_config("threading"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "divide by zero")
            theirs = _peer_times(_models(ensemble)[name], X, y)
        for call, times in ours.items():
            table.add(f"{name}: `{call}`", _across_sizes(times, theirs.get(call)))
    return table


def _first_use(pickled: bytes, use: Callable[[Any], Any]) -> Time:
    """The time of a call on a fresh copy of a model, which has nothing cached."""
    seconds = []
    for _ in range(3):
        model = pickle.loads(pickled)
        start = perf_counter()
        use(model)
        seconds.append(perf_counter() - start)
    return Time(min(seconds))


def _model_times(estimator: Any, rounds: int, X: np.ndarray, y: np.ndarray) -> dict[str, Time]:
    model = clone(estimator).set_params(n_estimators=rounds).fit(X, y)
    pickled = pickle.dumps(model)
    uses: dict[str, Callable[[Any], Any]] = {
        "pickle": pickle.dumps,
        "unpickle and predict a row": lambda _: pickle.loads(pickled).predict(X[:1]),
        # Ours are made when asked for, and scikit-learn's when unpickled.
        "unpickle and list estimators_": lambda _: list(pickle.loads(pickled).estimators_),
    }
    if hasattr(model, "feature_importances_"):
        uses["feature_importances_"] = lambda fresh: fresh.feature_importances_
    with TemporaryDirectory() as folder:
        if hasattr(model, "save"):
            path = Path(folder) / "model.json"
            uses["save"] = lambda fresh: fresh.save(path)
            uses["load"] = lambda _: adaboost_cpp.load(path)
            uses["to_onnx"] = lambda fresh: fresh.to_onnx()
            uses["to_c"] = lambda fresh: fresh.to_c()
            if isinstance(model.estimator_, adaboost_cpp.Stump):
                uses["scorecard"] = lambda fresh: str(fresh.scorecard())
        return {name: _first_use(pickled, use) for name, use in uses.items()}


def _whole_models(session: Session) -> Table:
    table = Table(
        "Every call on a whole model", "The first call, after training on 2,000 rows.", "Call"
    )
    X, y = noisy_sphere(2000, 20)
    for name in filter(session.wants, ["stumps", "trees", "forest"]):
        small, large = (_model_times(_models(adaboost_cpp)[name], n, X, y) for n in (100, 1000))
        theirs = _model_times(_models(ensemble)[name], 100, X, y)
        for call, time in small.items():
            cells = {
                "100 members": time,
                "vs scikit-learn": speedup(time, [theirs[call]]) if call in theirs else "",
                "1,000 members": large[call],
                "growth": Ratio(large[call].seconds / time.seconds),
            }
            table.add(f"{name}: {call}", cells)
    return table


def _polars(X: np.ndarray) -> Any:
    import polars

    return polars.DataFrame(X, orient="row")


CONTAINERS: dict[str, Callable[[np.ndarray], Any]] = {
    "float32": np.asarray,
    "float32-by-column": np.asfortranarray,
    "float64": partial(np.asarray, dtype=np.float64),
    "float64-by-column": partial(np.asfortranarray, dtype=np.float64),
    "int64": lambda X: (100 * X).astype(np.int64),
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": _polars,
    "csr": lambda X: sparse.csr_array(X * (np.abs(X) > 1.6)),
    "csc": lambda X: sparse.csc_array(X * (np.abs(X) > 1.6)),
}


def _containers(session: Session) -> Table:
    table = Table("Every kind of input", f"{ROUNDS} stumps on {SIZES_NOTE}", "Input")
    X, y = noisy_sphere(LARGE, 20)
    for name in filter(session.wants, CONTAINERS):
        fits: list[dict[int, Time]] = [{}, {}]
        predictions: list[dict[int, Time]] = [{}, {}]
        for side, sizes in enumerate([(TINY, MEDIUM, LARGE), (TINY, PEER_ROWS)]):
            for n in sizes:
                rows = CONTAINERS[name](X[:n])
                run = train((our_booster, sklearn_booster)[side](), rows, y[:n], ROUNDS)
                fits[side][n], predictions[side][n] = run.time, run.predict_time(rows, PATIENCE)
        for call, (ours, theirs) in (("fit", fits), ("predict", predictions)):
            theirs[LARGE] = extend(theirs[PEER_ROWS], PEER_ROWS, LARGE, theirs[TINY], TINY)
            table.add(f"{name}: `{call}`", _across_sizes(ours, theirs))
    return table


def _import_time(module: str) -> Time:
    command = [sys.executable, "-c", f"from {module} import AdaBoostClassifier"]
    return timed(partial(subprocess.run, command, check=True), 4.0)[0]


def _grid_search_time(threads: int | None) -> Time:
    booster = adaboost_cpp.AdaBoostClassifier(n_estimators=200, n_jobs=threads)
    search = GridSearchCV(booster, {"learning_rate": [0.25, 0.5, 0.75, 1]}, n_jobs=2, refit=False)
    X, y = noisy_sphere(MEDIUM, 20)
    # As a user runs it. The workers would inherit the benchmark's own limit in place of joblib's.
    with patch.dict(os.environ):
        os.environ.pop("OMP_NUM_THREADS", None)
        search.fit(X, y)  # starts the worker processes
        return timed(partial(search.fit, X, y), 4.0)[0]


def _processes(session: Session) -> Table:
    table = Table("Whole processes", "Each beside what it must not be slower than.", "Job")
    for name, label, measure, ours, baseline in (
        (
            "import",
            "Import, beside scikit-learn's",
            _import_time,
            "adaboost_cpp",
            "sklearn.ensemble",
        ),
        (
            "grid",
            "Grid search in two processes, beside one thread each",
            _grid_search_time,
            None,
            1,
        ),
    ):
        if session.wants(name):
            # In turns, since whichever goes first finds the processes and files cold.
            turns = [(measure(ours).seconds, measure(baseline).seconds) for _ in range(2)]
            time, peer = (Time(min(each)) for each in zip(*turns, strict=True))
            table.add(label, {US: time, "baseline": peer, "vs baseline": speedup(time, [peer])})
    return table


def everything(session: Session) -> Iterator[Table]:
    """Every public call, kind of input and untuned shape. Its workloads are its row names."""
    for part in (_calls, _whole_models, _containers, shapes, _processes):
        yield part(session)
