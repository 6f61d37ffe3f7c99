"""Rows as a service gets them: dicts, and frames of one row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from adaboost_cpp import AdaBoostClassifier, AutoBoostClassifier

from .. import datasets
from ..contenders import THREADS, US, lightgbm
from ..report import Ratio, Table, speedup
from ..session import ROUNDS, Session
from ..timing import Time, timed

_METHODS = ("predict", "predict_proba")
_ROWS = 200  # Each is predicted alone, so that the clock's own time does not count.


def _per_row(method: Callable[[Any], Any], rows: list[Any]) -> Time:
    return Time(timed(lambda: list(map(method, rows)))[0].seconds / len(rows))


def _as_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON gives them, with None for a gap."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _one_row_frames(raw: pd.DataFrame) -> dict[str, list[Any]]:
    import polars as pl
    import pyarrow as pa

    text = raw.select_dtypes(exclude="number").columns
    frames: dict[str, list[Any]] = {}
    for dtype in ("category", "str", "object"):
        whole = raw.astype(dict.fromkeys(text, dtype))
        frames[f"pandas, {dtype}, by iloc"] = [whole.iloc[at : at + 1] for at in range(_ROWS)]
    built = [pd.DataFrame([record]) for record in _as_records(raw[:_ROWS])]
    frames["pandas, from a dict"] = built
    frames["pandas, from a dict, category"] = list(map(datasets.with_categories, built))
    arrow = pa.Table.from_pandas(raw)
    for name, whole in (("polars", pl.from_arrow(arrow)), ("pyarrow", arrow)):
        frames[name] = [whole[at : at + 1] for at in range(_ROWS)]
    return frames


def _dicts(models: dict[str, Any], raw: pd.DataFrame, coded: np.ndarray, y: np.ndarray) -> Table:
    table = Table(
        "Predicting a dict",
        "One record with text and gaps, beside one NumPy row under the same estimator fitted on "
        "the coded array.",
    )
    dicts, rows = _as_records(raw[:_ROWS]), list(coded[:_ROWS, None])
    for label, model in models.items():
        on_codes = clone(model).fit(coded, y)
        for method in _METHODS:
            ours = _per_row(getattr(model, method), dicts)
            bare = _per_row(getattr(on_codes, method), rows)
            cells = {
                "dict": ours,
                "NumPy row": bare,
                "over NumPy": Ratio(ours.seconds / bare.seconds),
            }
            table.add(f"{label}, {method}", cells)
    return table


def _frames(models: dict[str, Any], raw: pd.DataFrame, y: np.ndarray) -> Table:
    table = Table(
        "Predicting a frame of one row",
        f"The frame is made before the clock starts. LightGBM has {ROUNDS} stumps, and a pandas "
        "frame with category columns, on the better of one thread and two. The ratio is that of "
        "our slowest call.",
    )
    frames = _one_row_frames(raw)
    booster = lightgbm().fit(datasets.with_categories(raw), y, ROUNDS).model
    calls = (partial(booster.predict, num_threads=threads) for threads in (1, THREADS))
    times = [_per_row(call, frames["pandas, category, by iloc"]) for call in calls]
    peer = min(times, key=lambda time: time.seconds)
    for kind, rows in frames.items():
        ours = {
            f"{label}, {method}": _per_row(getattr(model, method), rows)
            for label, model in models.items()
            for method in _METHODS
        }
        slowest = max(ours.values(), key=lambda time: time.seconds)
        table.add(kind, {**ours, "LightGBM": peer, "vs LightGBM": speedup(slowest, [peer])})
    return table


def _lists(model: Any, raw: pd.DataFrame) -> Table:
    table = Table(
        "Predicting a list of dicts",
        f"{ROUNDS} stumps, beside only building a pandas frame of the same list.",
    )
    everything = _as_records(raw)
    for dicts in (everything[:100], everything):
        ours, frame = (timed(partial(call, dicts))[0] for call in (model.predict, pd.DataFrame))
        cells = {US: ours, "DataFrame": frame, "vs DataFrame": speedup(ours, [frame])}
        table.add(f"{len(dicts):,} records", cells)
    return table


def records(session: Session) -> Iterator[Table]:
    """Dicts beside NumPy rows, and one-row frames beside LightGBM."""
    for name in session.workloads(["adult"]):
        raw, (coded, y) = datasets.read(name, session.folder)[0], session.load(name)
        models = {
            "stumps": AdaBoostClassifier(n_estimators=ROUNDS),
            "AutoBoost": AutoBoostClassifier(effort="fast"),
        }
        for model in models.values():
            model.set_params(n_jobs=THREADS, random_state=0).fit(raw, y)
        yield _dicts(models, raw, coded, y)
        yield _frames(models, raw, y)
        yield _lists(models["stumps"], raw)
