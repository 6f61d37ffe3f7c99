"""The step of one term of an additive model: every stump is written out, and they are averaged.

Gradients, hessians, values and steps are cells x outputs x bags, and gains outputs x bags.
"""

from itertools import product

import numpy as np

from .._engine.arrays import Floats
from .._engine.terms import Axis

TINY, ROUNDING = 1e-300, 1e-9


def _leaves(
    inside: Floats, gradients: Floats, hessians: Floats, l2: Floats
) -> tuple[Floats, Floats]:
    """Given cuts x cells, 1 in a leaf of the cut: that leaf's Newton step and its gradient."""
    gradient = np.tensordot(inside, gradients, 1)
    return gradient / (np.tensordot(inside, hessians, 1) + l2), gradient


def single_step(
    axis: Axis,
    gradients: Floats,
    hessians: Floats,
    values: Floats,
    l2: Floats,
    unordered_l2: Floats,
    rate: float,
) -> tuple[Floats, Floats]:
    """The step of a single feature, and its gain."""
    first = axis.unordered
    own = gradients[:first] / (hessians[:first] + unordered_l2)
    own_gain = (own * gradients[:first]).sum(axis=0) / np.sqrt(max(first - 1, 1))
    gradients, hessians, count = gradients[first:], hessians[first:], axis.size - first
    is_low = np.tri(count)[:-1]
    low, low_gradient = _leaves(is_low, gradients, hessians, l2)
    high, high_gradient = _leaves(1 - is_low, gradients, hessians, l2)
    uncut = (1 + ROUNDING) * gradients.sum(axis=0) ** 2 / (hessians.sum(axis=0) + l2)
    gains = np.maximum(low * low_gradient + high * high_gradient - uncut, 0)
    # In a monotone term, a stump in the wrong direction may only take back the jump at its cut.
    against = axis.direction * (low - high)
    jumps = np.maximum(axis.direction * np.diff(values[first:], axis=0), 0)
    if axis.direction:
        gains *= jumps > ROUNDING * against
    weights = gains**2 / ((gains**2).sum(axis=0) + TINY)
    np.divide(jumps, rate * against, out=weights, where=weights * rate * against > jumps)
    mean = np.tensordot(is_low.T, weights * low, 1) + np.tensordot(1 - is_low.T, weights * high, 1)
    return np.concatenate([own / 2, mean]), own_gain + gains.max(axis=0, initial=0)


def pair_step(
    down: Axis, across: Axis, gradients: Floats, hessians: Floats, l2: Floats
) -> tuple[Floats, Floats]:
    """The step of a pair, whose stumps cut both features and have four leaves, and its gain."""
    leaves, gains = [], np.zeros(1)
    for sides in product((-1, 1), repeat=2):
        halves = [np.tri(axis.size)[:-1] for axis in (down, across)]
        halves = [half if side < 0 else 1 - half for half, side in zip(halves, sides, strict=True)]
        inside = np.asarray(np.kron(*halves), float)
        value, gradient = _leaves(inside, gradients, hessians, l2)
        # A leaf on the high side of a constrained feature may not fall, nor one on the low rise.
        for axis, side in zip((down, across), sides, strict=True):
            value = np.where(axis.direction * side * value < 0, 0, value)
        leaves.append((inside, value))
        gains = gains + value * gradient
    weights = gains**2 / ((gains**2).sum(axis=0) + TINY)
    steps = [np.tensordot(inside.T, weights * value, 1) for inside, value in leaves]
    return np.sum(steps, axis=0), gains.max(axis=0, initial=0)
