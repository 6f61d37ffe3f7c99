"""Models that scikit-learn trained, beside the same models after ``from_sklearn``."""

import multiprocessing
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
from sklearn import ensemble
from sklearn.utils import shuffle

from adaboost_cpp import from_sklearn, load

from ..contenders import THREADS, US
from ..datasets import REGRESSION
from ..report import Cell, Table, speedup
from ..session import ROUNDS, Session
from ..timing import Time, once, timed

PEER = "scikit-learn"
TRAINING_ROWS, BATCH_ROWS, TREES = 30_000, 30_000, 100
PROCESSES = 3  # A first use is timed in so many new processes, and the best counts.


def _cells(ours: Time, theirs: Time) -> dict[str, Cell]:
    return {US: ours, PEER: theirs, f"vs {PEER}": speedup(ours, [theirs])}


def _trained(name: str, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    if name in REGRESSION:
        booster = ensemble.AdaBoostRegressor()
        forest = ensemble.RandomForestRegressor(TREES, max_features="sqrt")
    else:
        booster = ensemble.AdaBoostClassifier(n_estimators=ROUNDS)
        forest = ensemble.RandomForestClassifier(TREES)
    # The booster's size does not depend on the rows, so fewer will do.
    booster.set_params(random_state=0).fit(X[: TRAINING_ROWS // 10], y[: TRAINING_ROWS // 10])
    forest.set_params(n_jobs=THREADS, random_state=0).fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    return {"AdaBoost": booster, "forest": forest}


def _peer_time(model: Any, rows: np.ndarray) -> Time:
    """The better of one thread and all: starting threads costs a single row more than it saves."""
    if "n_jobs" not in model.get_params():
        return timed(partial(model.predict, rows))[0]
    times = [timed(partial(model.set_params(n_jobs=n).predict, rows))[0] for n in (1, THREADS)]
    return min(times, key=lambda time: time.seconds)


def _first_uses(is_ours: bool, path: Path, row: np.ndarray) -> dict[str, float]:
    """What a new process pays, where no freed memory is at hand and nothing is compiled yet."""
    seconds = {}

    def clock(use: str, call: Callable[[], Any]) -> Any:
        results = []
        seconds[use] = once(lambda: results.append(call())).seconds
        return results[0]

    model = clock("load", partial(load if is_ours else joblib.load, path))
    clock("first predict", partial(model.predict, row))
    seconds["load and first predict"] = seconds["load"] + seconds["first predict"]
    with TemporaryDirectory() as folder:
        save = model.save if is_ours else partial(joblib.dump, model)
        clock("save", partial(save, Path(folder, "model")))
    pickled = clock("pickle", partial(pickle.dumps, model))
    clock("unpickle", partial(pickle.loads, pickled))
    return seconds


def _best_first_uses(is_ours: bool, path: Path, row: np.ndarray) -> dict[str, Time]:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        runs = [pool.submit(_first_uses, is_ours, path, row).result() for _ in range(PROCESSES)]
    return {use: Time(min(run[use] for run in runs)) for use in runs[0]}


def _add_storage(table: Table, name: str, forest: Any, row: np.ndarray) -> None:
    time, ours = timed(partial(from_sklearn, forest.set_params(n_jobs=1)))
    with TemporaryDirectory() as folder:
        paths = Path(folder, "ours"), Path(folder, "theirs")
        ours.save(paths[0])
        joblib.dump(forest, paths[1])
        own, peer = _best_first_uses(True, paths[0], row), _best_first_uses(False, paths[1], row)
        sizes = [f"{path.stat().st_size / 1e6:,.0f} MB" for path in paths]
    for use in own:
        table.add(f"{name}, {use}", _cells(own[use], peer[use]))
    table.add(f"{name}, file", dict(zip((US, PEER), sizes, strict=True)))
    table.add(f"{name}, from_sklearn", {US: time})


def imported(session: Session) -> Iterator[Table]:
    """Models from scikit-learn: predicting, saving and loading, beside scikit-learn and joblib."""
    predicting = Table(
        "Predicting with an imported model",
        f"AdaBoost of {ROUNDS} stumps or, in regression, of up to 50 trees of depth 3, and a "
        f"forest of {TREES} full trees on up to {TRAINING_ROWS:,} rows. scikit-learn's forest gets "
        "the better of one thread and all; its AdaBoost has only one, and so has ours.",
    )
    forests = {}
    for name in session.workloads(["c100k", "r100k", "magic04", "letter"]):
        X, y = shuffle(*session.load(name), random_state=0)  # Some files are sorted by class.
        for kind, theirs in _trained(name, X, y).items():
            ours = from_sklearn(theirs).set_params(n_jobs=THREADS if kind == "forest" else 1)
            for label, rows in (("one row", X[-1:]), ("batch", X[-BATCH_ROWS:])):
                time, predicted = timed(partial(ours.predict, rows))
                np.testing.assert_allclose(predicted, theirs.predict(rows), rtol=1e-12)
                predicting.add(f"{name}, {kind}, {label}", _cells(time, _peer_time(theirs, rows)))
        forests[name] = theirs, X[-1:]
    yield predicting
    storing = Table(
        "Storing a large forest",
        "The forests above, each in a new process. scikit-learn uses joblib's dump and load, and "
        "does not wait for the disk, as our save does. The first predict is of one row.",
    )
    for name, (forest, row) in forests.items():
        _add_storage(storing, name, forest, row)
    yield storing
