"""Runs a model's exports as their users would: ONNX in onnxruntime, and C through a compiler."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd

COMPILER = os.environ.get("CC", "cc")
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
AS_C = [COMPILER, *STRICT, "-Wdouble-promotion"]
LIBRARY = ["-shared", "-fPIC", "-nostdinc"]


def _columns(X):
    return [column for _, column in pd.DataFrame(X).items()]


def _numbers(column):
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0)).dt.total_seconds()
    return column.to_numpy(np.float64, na_value=np.nan)


def _is_text(column):
    return any(isinstance(value, str) for value in column.dropna()[:1])


def onnx_session(proto):
    onnx.checker.check_model(proto)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), settings)


def run_onnx(model, X, **options):
    """The graph's outputs: labels and probabilities, or predictions."""
    with np.errstate(all="raise"):
        proto = model.to_onnx(**options)
    session = onnx_session(proto)
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64}
    inputs, columns = session.get_inputs(), _columns(X)
    if all(each.type in types for each in inputs):
        rows = np.column_stack([_numbers(column) for column in columns])
        return session.run(None, {"X": rows.astype(types[inputs[0].type])})
    feed = {}
    for each, column in zip(inputs, columns, strict=True):
        if each.type in types:
            feed[each.name] = _numbers(column).astype(types[each.type])[:, None]
        else:
            feed[each.name] = column.to_numpy(object, na_value="")[:, None]
    return session.run(None, feed)


class Compiled:
    """The C export as a shared library."""

    def __init__(self, model, prefix="model", more_code="", dtype=np.float64, command=AS_C):
        self.model, self.prefix, self.dtype = model, prefix, dtype
        self.real = np.ctypeslib.as_ctypes_type(dtype)
        with np.errstate(all="raise"):
            self.text = model.to_c(prefix, dtype)
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(folder, "model.c"), Path(folder, "model.so")
            source.write_text(self.text + more_code, "ascii")
            subprocess.run([*command, *LIBRARY, source, "-o", library], check=True)
            self.library = ctypes.CDLL(str(library))

    def function(self, name, returns=None):
        function = self.library[f"{self.prefix}_{name}"]
        function.restype = returns
        return function

    def texts(self, name, count):
        array = (ctypes.c_char_p * count).in_dll(self.library, f"{self.prefix}_{name}")
        return [text.decode() for text in array]

    def rows(self, X):
        columns = []
        for index, column in enumerate(_columns(X)):
            if _is_text(column):
                code = self.function("category", self.real)
                texts = [None if pd.isna(text) else text.encode() for text in column]
                columns.append([code(index, text) for text in texts])
            else:
                columns.append(_numbers(column))
        return np.ascontiguousarray(np.column_stack(columns), self.dtype)

    def _fill(self, name, rows, dtype):
        function = self.function(name)
        result = np.empty((len(rows), len(self.model.classes_)), dtype)
        for row, out in zip(rows, result, strict=True):
            function(row.ctypes, out.ctypes)
        return result

    def labels(self, X):
        predict = self.function("predict", ctypes.c_int)
        return self.model.classes_[[predict(row.ctypes) for row in self.rows(X)]]

    def run(self, X, multilabel=False):
        """As `run_onnx`."""
        rows = self.rows(X)
        if not hasattr(self.model, "classes_"):
            predict = self.function("predict", self.real)
            return [np.array([predict(row.ctypes) for row in rows])]
        labels = self._fill("predict", rows, np.intc) if multilabel else self.labels(X)
        return [labels, self._fill("predict_proba", rows, self.dtype)]


def assert_exports_agree(model, X):
    expected = model.predict(X)
    for outputs in (run_onnx(model, X), Compiled(model).run(X, expected.ndim == 2)):
        if not hasattr(model, "classes_"):
            np.testing.assert_allclose(outputs[0], expected, rtol=1e-11)
            continue
        np.testing.assert_array_equal(outputs[0], expected)
        if hasattr(model, "predict_proba"):
            tolerance = 1e-6 if outputs[1].dtype == np.float32 else 1e-12
            np.testing.assert_allclose(outputs[1], model.predict_proba(X), rtol=0, atol=tolerance)


def around_thresholds(model, X):
    """Rows of the array X with one value moved onto a threshold, or just beside it."""
    rows = []
    for index, member in enumerate(model.estimators_):
        tree = member.tree_
        splits = (tree.feature >= 0) & np.isfinite(tree.threshold)
        for feature, cut in zip(tree.feature[splits], tree.threshold[splits], strict=True):
            at = X.dtype.type(cut)
            for value in (np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf)):
                rows.append(X[(index + len(rows) // 3) % len(X)].copy())
                rows[-1][feature] = value
    return np.array(rows)
