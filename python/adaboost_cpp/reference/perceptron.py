"""The weighted perceptron: Rosenblatt's rule, with each update scaled by the row's weight."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .._model import Floats, Integers
from .data import Rows
from .draws import derive, take
from .impurity import TIE
from .members import LinearMember, input_starts, linear_inputs

BLOCK = 8  # rows are dealt into blocks of this many once; each pass shuffles the blocks
MARGIN = 1e-9  # scores closer than this count as equal, so that rounding decides nothing


class Inputs:
    """Standardised numeric features, a 0/1 input per category, and last a constant 1."""

    def __init__(self, data: Rows, features: Integers) -> None:
        levels = data.table.levels
        starts = input_starts(levels)
        self.fill = np.zeros(len(levels))
        self.mean = np.zeros(starts[-1] + 1)
        self.scale = np.zeros(starts[-1] + 1)  # stays 0 for inputs that are not to be used
        self.scale[-1] = 1
        pieces = []
        for feature, n_levels in enumerate(levels):
            x, own = data.columns[feature], slice(*starts[feature : feature + 2])
            present = x[~np.isnan(x)]
            if not n_levels and len(present):
                self.fill[feature] = present[0] + (present - present[0]).mean()
            offset, value = linear_inputs(x, n_levels, self.fill[feature])
            shape = data.n, max(n_levels, 1)
            pieces.append(sparse.csr_array((value, (np.arange(data.n), offset)), shape=shape))
            pieces[-1].eliminate_zeros()
            self.mean[own] = self.fill[feature]
            if feature in features:
                self.scale[own] = 1 if n_levels else _inverse_spread(value - self.fill[feature])
        self.raw = sparse.hstack([*pieces, np.ones((data.n, 1))], format="csr")

    def __getitem__(self, rows: Integers) -> Floats:
        return np.asarray((self.raw[rows].toarray() - self.mean) * self.scale)

    def scores(self, vectors: Floats) -> Floats:
        """Rows x vectors, made a few rows at a time so that sparse input stays sparse."""
        rows = np.arange(self.raw.shape[0])
        return np.vstack([self[rows[i : i + 256]] @ vectors.T for i in rows[::256]])


def _inverse_spread(deviations: Floats) -> float:
    """One over the standard deviation, or 0 if there is none to speak of."""
    largest = np.abs(deviations).max()
    if largest < 1e-290:
        return 0.0
    return float(1 / (largest * np.sqrt(np.mean((deviations / largest) ** 2))))


def passes(data: Rows, inputs: Inputs, weights: Floats, count: int, key: int) -> Iterator[Floats]:
    """After each pass, the current vectors (outputs x inputs) and then their mean over the pass."""
    dealt = take(0, data.n, data.n)
    blocks = [dealt[begin : begin + BLOCK] for begin in range(0, data.n, BLOCK)]
    vectors = np.zeros((data.outputs, len(inputs.mean)))
    vectors[:, -1] = -MARGIN * np.arange(data.outputs)  # ties go to the lowest class
    for number in range(count):
        total = np.zeros_like(vectors)
        for block in take(derive(key, number), len(blocks), len(blocks)):
            rows = blocks[block]
            for x, y, weight in zip(inputs[rows], data.y[rows], weights[rows], strict=True):
                scores = vectors @ x
                if data.binary:
                    sign = 2 * y - 1
                    if sign * scores[0] <= MARGIN:
                        vectors[0] += sign * weight * x
                elif scores.argmax() != y:
                    vectors[y] += weight * x
                    vectors[scores.argmax()] -= weight * x
                total += vectors
        yield vectors.copy()
        yield total / data.n


def cuts(scores: Floats, y: Integers, weights: Floats) -> tuple[Floats, Floats]:
    """Each threshold along the scores, and the error of answering class 1 above it."""
    order = np.flatnonzero(weights > 0)
    order = order[np.argsort(scores[order], kind="stable")]
    scores, y, weights = scores[order], y[order], weights[order]
    errors = np.cumsum(weights * (y == 1))[:-1] + np.cumsum((weights * (y == 0))[::-1])[-2::-1]
    apart = np.diff(scores) > MARGIN
    return (scores[:-1] / 2 + scores[1:] / 2)[apart], errors[: len(apart)][apart]


def train_perceptron(
    data: Rows, weights: Floats, features: Integers, max_iter: int, key: int
) -> LinearMember:
    """The first of the vectors on offer whose weighted error ties the least."""
    weights = weights / weights.max()
    weights = weights / weights[weights > 0].mean()
    inputs = Inputs(data, features)
    offers: list[tuple[Floats, Floats, Floats]] = []  # vectors, thresholds and their errors
    if data.binary:  # the two constant answers
        errors = np.array([weights[data.y == 1].sum(), weights[data.y == 0].sum()])
        offers.append((np.zeros((1, len(inputs.mean))), np.array([1.0, -1.0]), errors))
    for vectors in passes(data, inputs, weights, max_iter, key):
        scores = inputs.scores(vectors)
        if data.binary:
            offers.append((vectors, *cuts(scores[:, 0], data.y, weights)))
        else:
            error = weights[scores.argmax(axis=1) != data.y].sum()
            offers.append((vectors, np.zeros(1), np.array([error])))

    enough = min(errors.min(initial=np.inf) for *_, errors in offers) + TIE * weights.sum()
    vectors, thresholds, errors = next(offer for offer in offers if (offer[2] <= enough).any())
    coef = vectors * inputs.scale
    intercept = coef[:, -1] - thresholds[np.argmax(errors <= enough)] - coef @ inputs.mean
    return LinearMember(data.table.levels, coef[:, :-1], intercept, inputs.fill)
