"""The accuracy of predicted labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .targets import read_labels, read_weights


def accuracy(y: Any, rows: int, sample_weight: Any) -> Callable[[NDArray[Any]], float]:
    """scikit-learn's accuracy of any predictions of y, also for labels that it refuses."""
    names, codes = read_labels(y, rows)
    truth = codes if codes.ndim == 2 else names.take(codes)
    weights = None if sample_weight is None else read_weights(sample_weight, rows)

    def of(predicted: NDArray[Any]) -> float:
        if truth.shape != predicted.shape:
            raise ValueError(f"y has shape {truth.shape}, but predictions have {predicted.shape}.")
        if isinstance(truth.flat[0], str) != isinstance(predicted.flat[0], str) and (
            truth.dtype.kind in "biuf" or predicted.dtype.kind in "biuf"
        ):
            raise ValueError("Mix of label types: one of y and classes_ is text, one numbers.")
        if truth.dtype.kind == "U" and predicted.dtype == object:  # y was a mixed list.
            predicted = predicted.astype(str)
        right = truth == predicted if truth.ndim == 1 else (truth == predicted).all(axis=1)
        if weights is None:
            return float(np.count_nonzero(right) / rows)
        return float(np.average(right, weights=weights))

    return of
