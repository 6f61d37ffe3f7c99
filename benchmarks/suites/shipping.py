"""Exported models and explanations."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from adaboost_cpp import AdaBoostClassifier, Perceptron, RandomForestClassifier, Tree

from .. import datasets
from ..contenders import THREADS, US, lightgbm, our_booster, sklearn_booster, xgboost
from ..report import Table, speedup
from ..session import ROUNDS, Session
from ..timing import Time, timed


def _onnx_time(proto: Any, X: np.ndarray) -> Time:
    """The better of one thread and two: a second one can cost a single row more than it saves."""
    import onnxruntime

    times = []
    for threads in (1, THREADS):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        runtime = onnxruntime.InferenceSession(proto.SerializeToString(), options)
        feed = {runtime.get_inputs()[0].name: X}
        outputs = [output.name for output in runtime.get_outputs()]
        times.append(timed(partial(runtime.run, outputs, feed), 0.2)[0])
    return min(times, key=lambda time: time.seconds)


def onnx(session: Session) -> Iterator[Table]:
    """Our ONNX export, beside skl2onnx's export of scikit-learn's model."""
    import skl2onnx

    table = Table(
        "Predicting through ONNX",
        f"{ROUNDS} stumps in onnxruntime, labels and probabilities; skl2onnx without its ZipMap.",
    )
    for name in session.workloads(["h10k", "magic04"]):
        X, y = session.load(name)
        ours = our_booster().fit(X, y, ROUNDS).model.to_onnx()
        theirs = sklearn_booster().fit(X, y, ROUNDS).model
        theirs = skl2onnx.to_onnx(theirs, X[:1], options={"zipmap": False})
        for label, rows in (("one row", 1), ("10,000 rows", 10_000)):
            time, peer = (_onnx_time(proto, X[:rows]) for proto in (ours, theirs))
            cells = {US: time, "skl2onnx": peer, "vs skl2onnx": speedup(time, [peer])}
            table.add(f"{name}, {label}", cells)
    yield table


def _differing(model: Any, X: Any) -> str:
    from tests.support.exported import Compiled, run_onnx

    expected = model.predict(X)
    labels = run_onnx(model, X)[0], Compiled(model).labels(X)
    return " and ".join(str(np.count_nonzero(each != expected)) for each in labels)


def agreement(session: Session) -> Iterator[Table]:
    """Whether the exports give our labels, on real rows and around each threshold."""
    from tests.support.exported import around_thresholds

    table = Table(
        "Labels that the exports change",
        "In ONNX and in C. The models are trained on the raw frame's training rows, and then, to "
        "move values onto and beside each of their thresholds, on those rows as float32.",
    )
    models = {
        "stumps": AdaBoostClassifier(n_estimators=ROUNDS),
        "trees": AdaBoostClassifier(Tree(max_depth=4), algorithm="gentle"),
        "forest": RandomForestClassifier(10),
        "perceptrons": AdaBoostClassifier(Perceptron(), n_estimators=20),
    }
    for name in session.workloads(["adult", "letter", "magic04"]):
        frame, labels = datasets.read(name, session.folder)
        rows, _, y, _ = datasets.split(name, session.folder)
        train = datasets.split(name, session.folder, raw=True)[0]
        for kind, model in models.items():
            model.set_params(n_jobs=THREADS, random_state=0).fit(train, labels[train.index])
            cells = {"rows": f"{len(frame):,}", "changed": _differing(model, frame)}
            if kind != "perceptrons":
                near = around_thresholds(model.fit(rows, y), rows)
                cells |= {
                    "near thresholds": f"{len(near):,}",
                    "changed there": _differing(model, near),
                }
            table.add(f"{name}, {kind}", cells)
    yield table


def explain(session: Session) -> Iterator[Table]:
    """Shapley values, beside XGBoost's and LightGBM's contributions."""
    from xgboost import DMatrix

    table = Table("Explaining", f"Shapley values of 2,000 rows under {ROUNDS} trees.")
    for name in session.workloads(["c30k", "magic04", "adult"]):
        X, y = session.load(name)
        rows = X[:2000]
        for depth in (1, 3, 6):
            ours, light, extreme = (
                make(depth).fit(X, y, ROUNDS).model for make in (our_booster, lightgbm, xgboost)
            )
            time = timed(partial(ours.explain, rows))[0]
            calls = {
                "LightGBM": partial(light.predict, rows, pred_contrib=True, num_threads=THREADS),
                "XGBoost": partial(extreme.predict, DMatrix(rows), pred_contribs=True),
            }
            peers = {who: timed(call)[0] for who, call in calls.items()}
            cells = {US: time, **peers, "vs fastest": speedup(time, peers.values())}
            table.add(f"{name}, depth {depth}", cells)
    table.add_means()
    yield table
