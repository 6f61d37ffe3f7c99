"""What a tree sums over its rows, and how impure such a sum is.

Impurities are weighted: a node's is its weight times the usual figure, so a split's gain is the
parent's less the two children's. Every function takes sums along the last axis.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import xlogy

from .._model import Floats

TIE = 1e-12  # relative to a node's weight, figures closer than this count as equal


def ratio(part: Floats, whole: Floats) -> Floats:
    """``part / whole``, and 0 where the whole is 0."""
    return part / np.where(whole > 0, whole, 1.0)


def class_impurity(weights: Floats, criterion: str) -> Floats:
    """The impurity of a weight per class."""
    total = weights.sum(axis=-1, keepdims=True)
    shares = ratio(weights, total)
    if criterion == "gini":
        impurity = (weights * (1 - shares)).sum(axis=-1)
    elif criterion == "entropy":
        impurity = -total[..., 0] * xlogy(shares, shares).sum(axis=-1) / np.log(2)
    elif criterion == "error":
        impurity = total[..., 0] - weights.max(axis=-1)
    else:  # Schapire and Singer's Z
        impurity = 2 * np.sqrt(weights[..., 0]) * np.sqrt(weights[..., 1])
    return np.asarray(impurity)


def by_label(sums: Floats) -> Floats:
    """Sums of the ``labels`` kind as labels x (W-, W+)."""
    return sums.reshape(*sums.shape[:-1], sums.shape[-1] // 2, 2)


@dataclass(frozen=True)
class Statistics:
    """A vector per training row. A row whose vector is zero is absent from the tree.

    ``classes``: the row's weight, in the column of its class.
    ``labels``: W- and W+ for the first label, then for the second, and so on.
    ``targets``: w, w z and w z^2, where z is the target less ``centre``.
    """

    kind: Literal["classes", "labels", "targets"]
    values: Floats
    centre: float = 0.0

    @classmethod
    def of_classes(cls, y: Floats, n_classes: int, weights: Floats) -> "Statistics":
        return cls("classes", (y[:, None] == np.arange(n_classes)) * weights[:, None])

    @classmethod
    def of_labels(cls, negative: Floats, positive: Floats) -> "Statistics":
        return cls("labels", np.stack([negative, positive], axis=-1).reshape(len(negative), -1))

    @classmethod
    def of_targets(cls, y: Floats, centre: float, weights: Floats) -> "Statistics":
        z = y - centre
        return cls("targets", np.column_stack([weights, weights * z, weights * z * z]), centre)

    def weight(self, sums: Floats) -> Floats:
        return np.asarray(sums[..., 0] if self.kind == "targets" else sums.sum(axis=-1))

    def tolerance(self, sums: Floats) -> float:
        """Impurities within a node that differ by no more than this are tied."""
        return TIE * float(sums[2] if self.kind == "targets" else sums.sum())

    def impurity(self, sums: Floats, criterion: str) -> Floats:
        if self.kind == "targets":
            return np.asarray(sums[..., 2] - sums[..., 1] * ratio(sums[..., 1], sums[..., 0]))
        if self.kind == "labels":
            return np.asarray(class_impurity(by_label(sums), criterion).sum(axis=-1))
        return class_impurity(sums, criterion)

    def means(self, sums: Floats) -> Floats:
        """Per output: the mean target, or the share of the weight that is the class or label."""
        if self.kind == "targets":
            return ratio(sums[..., 1:2], sums[..., :1])
        if self.kind == "labels" or sums.shape[-1] == 2:
            return ratio(by_label(sums)[..., 1], by_label(sums).sum(axis=-1))
        return ratio(sums, sums.sum(axis=-1, keepdims=True))
