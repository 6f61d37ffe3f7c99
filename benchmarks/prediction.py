"""The peers of the prediction suites, and the timing of a batch and of single rows.

Besides the gradient boosters' own calls, two libraries score those boosters' models: oneDAL, by its
model builders, and tl2cgen, which compiles them to C. Both take two classes and float32 rows here.
"""

import ctypes
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np

from .contenders import THREADS, US
from .report import Cell, Table, speedup
from .timing import Run, Time, timed

Predict: TypeAlias = Callable[[Any], Any]
# Per library, its ways to predict. The fastest counts.
Ways: TypeAlias = dict[str, list[Predict]]

# A row that is scored again and again would find its branches predicted and its nodes in the cache.
SINGLE_ROWS = 300
_ONE_ROW_NOTE = (
    f"The mean over {SINGLE_ROWS} different rows. oneDAL scores whichever booster's model it is "
    "fastest with. tl2cgen compiles XGBoost's; its C function is called through ctypes, unchecked."
)
# tl2cgen takes up to a minute for a model, so its libraries are kept from run to run.
_COMPILED = Path(__file__).parents[1] / "build" / "tl2cgen"
_ANNOTATED_ROWS = 20_000


def _onedal(booster: Any) -> Predict:
    """Without the model's wrapper, which makes a new algorithm object in every call."""
    import daal4py

    daal4py.daalinit(THREADS)
    model = daal4py.mb.convert_model(booster).daal_model_

    @cache
    def algorithm(rows: int) -> Any:  # It keeps its result's memory, so it serves one shape.
        return daal4py.gbt_classification_prediction(
            nClasses=2, fptype="float", resultsToEvaluate="computeClassLabels"
        )

    return lambda X: algorithm(len(X)).compute(X, model).prediction


def _compile(booster: Any, X: np.ndarray) -> Path:
    """XGBoost's model as a shared library, its branches annotated by how often X takes them."""
    import tl2cgen
    import treelite

    library = _COMPILED / f"{hashlib.sha256(booster.save_raw()).hexdigest()[:16]}.so"
    if not library.exists():
        _COMPILED.mkdir(parents=True, exist_ok=True)
        model = treelite.frontend.from_xgboost(booster)
        with TemporaryDirectory(dir=_COMPILED) as folder:
            branches, built = Path(folder, "branches.json"), Path(folder, library.name)
            rows = tl2cgen.DMatrix(X[:_ANNOTATED_ROWS])
            tl2cgen.annotate_branch(model, rows, branches, nthread=THREADS)
            parameters = {"parallel_comp": 32, "annotate_in": str(branches)}
            tl2cgen.export_lib(model, "gcc", built, parameters, nthread=THREADS)
            built.replace(library)
    return library


def _tl2cgen(library: Path) -> Predict:
    import tl2cgen

    predictor = tl2cgen.Predictor(library, nthread=THREADS)
    return lambda X: predictor.predict(tl2cgen.DMatrix(X), pred_margin=True)


def _tl2cgen_function(library: Path) -> Predict:
    """For one row without missing values, whose bytes are what the compiled function reads."""
    function = ctypes.CDLL(str(library)).predict
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p], None
    margin = (ctypes.c_float * 1)()

    def predict(row: np.ndarray) -> float:
        margin[0] = 0
        function(row.tobytes(), 1, margin)
        return margin[0]

    return predict


def _compare(times: dict[str, Time]) -> dict[str, Cell]:
    peers = [time for name, time in times.items() if name != US]
    return {**times, "vs fastest": speedup(times[US], peers)}


def _fastest(ways: Ways, call: Callable[[Predict], Any], calls: int = 1) -> dict[str, Time]:
    def seconds(predict: Predict) -> float:
        return timed(lambda: call(predict))[0].seconds / calls

    return {name: Time(min(map(seconds, some))) for name, some in ways.items()}


def compare_prediction(
    ours: Run, boosters: dict[str, Run], X: np.ndarray
) -> tuple[dict[str, Cell], dict[str, Cell]]:
    """A table's cells for all of X as a batch, and for one row of it."""
    runs = {US: ours, **boosters}
    library = _compile(boosters["XGBoost"].fitted.model, X)
    converted: Ways = {
        "oneDAL": [_onedal(run.fitted.model) for run in boosters.values()],
        "tl2cgen": [_tl2cgen(library)],
    }
    batch = {name: run.predict_time(X) for name, run in runs.items()}
    batch |= _fastest(converted, lambda predict: predict(X))

    rows = [X[at : at + 1] for at in np.random.default_rng(0).choice(len(X), SINGLE_ROWS)]
    ways = {name: [run.fitted.predict] for name, run in runs.items()} | converted
    ways["tl2cgen, C function"] = [_tl2cgen_function(library)]
    single = _fastest(ways, lambda predict: [predict(row) for row in rows], SINGLE_ROWS)
    return _compare(batch), _compare(single)


def one_row_table(title: str, rows: dict[str, dict[str, Cell]]) -> Table:
    """From the cells that `compare_prediction` gave for one row."""
    table = Table(title, _ONE_ROW_NOTE)
    for label, cells in rows.items():
        table.add(label, cells)
    table.add_means()
    return table
