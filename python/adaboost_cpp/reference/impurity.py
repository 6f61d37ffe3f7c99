"""What a tree sums over its rows, and how impure such a sum is.

Impurities are weighted: a node's is its weight times the usual figure, so a split's gain is the
parent's less the two children's. That of gradients is -G^2 / (H + lambda). Every function takes
sums along the last axis.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import xlogy

from .._engine.arrays import Floats, Integers

TIE = 1e-12  # relative to a node's weight, figures closer than this count as equal
LARGEST_STEP, SAFE_STEP = 4.0, 2.0  # see src/learners/statistic/newton_step.hpp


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
    ``targets``: w, w z and w z^2, where z is the target less a centre.
    ``gradients``: the hessian and the negative gradient of the first output, and so on.
    """

    kind: Literal["classes", "labels", "targets", "gradients"]
    values: Floats
    targets: Floats | None = None
    l2: float = 0.0  # lambda, which is added to every sum of hessians
    trusted_step: float = SAFE_STEP  # the largest Newton step that a node's gain counts on
    centre: float = 0.0

    @classmethod
    def of_classes(cls, y: Floats, n_classes: int, weights: Floats) -> "Statistics":
        return cls("classes", (y[:, None] == np.arange(n_classes)) * weights[:, None])

    @classmethod
    def of_labels(cls, negative: Floats, positive: Floats) -> "Statistics":
        return cls("labels", np.stack([negative, positive], axis=-1).reshape(len(negative), -1))

    @classmethod
    def of_targets(cls, y: Floats, weights: Floats, centre: float = 0.0) -> "Statistics":
        z = y - centre
        return cls(
            "targets", np.column_stack([weights, weights * z, weights * z * z]), y, centre=centre
        )

    @classmethod
    def of_gradients(
        cls, hessians: Floats, gradients: Floats, l2: float, trusted_step: float
    ) -> "Statistics":
        values = cls.of_labels(hessians, gradients).values
        return cls("gradients", values, l2=l2, trusted_step=trusted_step)

    def of_node(self, rows: Integers) -> "Statistics":
        """Targets are measured from the node's median, so a far group keeps its digits."""
        if self.targets is None or not len(rows):
            return self
        weights, ordered = self.values[:, 0], rows[np.argsort(self.targets[rows])]
        middle = np.searchsorted(weights[ordered].cumsum(), weights[rows].sum() / 2)
        return self.of_targets(self.targets, weights, float(self.targets[ordered[middle]]))

    def weight(self, sums: Floats) -> Floats:
        if self.kind == "gradients":
            return np.asarray(sums[..., ::2].sum(axis=-1))
        return np.asarray(sums[..., 0] if self.kind == "targets" else sums.sum(axis=-1))

    def tolerance(self, sums: Floats) -> float:
        """Impurities within a node that differ by no more than this are tied."""
        if self.kind == "targets":
            return TIE * float(sums[2])
        return TIE * (float(self.weight(sums)) + self.l2 * len(sums) / 2)

    def impurity(self, sums: Floats, criterion: str) -> Floats:
        if self.kind == "targets":
            return np.asarray(sums[..., 2] - sums[..., 1] * ratio(sums[..., 1], sums[..., 0]))
        if self.kind == "gradients":
            return np.asarray(-(sums[..., 1::2] ** 2 / (sums[..., ::2] + self.l2)).sum(axis=-1))
        if self.kind == "labels":
            return np.asarray(class_impurity(by_label(sums), criterion).sum(axis=-1))
        return class_impurity(sums, criterion)

    def means(self, sums: Floats) -> tuple[Floats, Floats]:
        """Per output: what orders categories, and the weight that it is a mean over. That is the
        mean target, the share that is the class or label, or a figure in the order of G / H."""
        if self.kind == "targets":
            own, weights = sums[..., 1:2], sums[..., :1]
        elif self.kind != "classes" or sums.shape[-1] == 2:
            own, weights = sums[..., 1::2], sums[..., ::2] + np.abs(sums[..., 1::2])
        else:
            own, weights = sums, np.broadcast_to(sums.sum(axis=-1, keepdims=True), sums.shape)
        return ratio(own, weights), weights
