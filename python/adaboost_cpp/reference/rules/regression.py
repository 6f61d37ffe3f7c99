"""Newton boosting of the regression losses. The files of src/boosting/rules explain the figures."""

from abc import abstractmethod

import numpy as np

from ..._engine.arrays import Floats, Integers, distinct
from ..impurity import TIE
from ..members import Hypothesis, TreeMember, paths
from .newton import LEAST_ODDS, NewtonRule

WIDEST_RATIO, ONLY_ROUNDING, LARGEST_INTERCEPT = 26, 1e-14, 708.0
EQUAL_RESIDUALS, LEAST_TIED = 1e-9, 1.5


def weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    """The least value at or below which lies the share. If exactly so, halfway to the next."""
    order = np.argsort(values)
    shares = weights[order].cumsum() / weights.sum()
    places = np.minimum(np.searchsorted(shares, [share - TIE, share + TIE]), len(order) - 1)
    return float((values[order[places]] / 2).sum())


def pinball(residuals: Floats, quantile: float) -> Floats:
    return np.maximum(quantile * residuals, (quantile - 1) * residuals)


class Regression(NewtonRule):
    """A node's impurity is the fall in the mean loss that the splits from there down promise."""

    @abstractmethod
    def loss_per_gain(self, tree: TreeMember) -> float:
        """What turns a tree's gains in the gradients into falls of the mean loss."""

    def mean_target(self) -> float:
        y = self.data.y
        return float(y.min() + np.average(y - y.min(), weights=self.data.weights))

    def is_chance(self, error: float, votes: Floats) -> bool:
        return bool(np.ptp(self.data.y) == 0) or super().is_chance(error, votes)

    def finish(self, hypothesis: Hypothesis) -> None:
        assert isinstance(hypothesis, TreeMember)
        factor = self.loss_per_gain(hypothesis)
        for node in hypothesis.nodes:
            node.impurity *= factor
        for leaf, _ in paths(hypothesis):
            leaf.sums = leaf.sums.sum() * np.append(1, leaf.votes)


class SquaredError(Regression):
    """Gradients are measured in a power of two near the residuals' geometric mean."""

    trusted_step = np.inf

    def best_constant(self) -> Floats:
        return np.array([self.mean_target()])

    def restart(self) -> None:
        self.residuals = self.data.y[:, None] - self.intercept
        self.move(np.zeros(1), 0)

    def move(self, votes: Floats, weight: float) -> None:
        self.residuals = self.residuals - weight * votes
        exponents = np.frexp(self.residuals[self.residuals != 0])[1] - 1
        if len(exponents):
            self.vote_unit = 2.0 ** max(np.floor(exponents.mean()), exponents.max() - WIDEST_RATIO)
        self.set_derivatives(np.ones(1), self.residuals / self.vote_unit)

    def votes_of_steps(self, steps: Floats) -> Floats:
        return steps * self.vote_unit

    def is_chance(self, error: float, votes: Floats) -> bool:
        is_fitted = np.abs(self.residuals).max() <= ONLY_ROUNDING * np.ptp(self.data.y)
        return bool(is_fitted) or super().is_chance(error, votes)

    def loss_per_gain(self, tree: TreeMember) -> float:
        return self.vote_unit**2


class LogLink(Regression):
    """Targets and means are measured in the mean that the intercept predicts."""

    def best_constant(self) -> Floats:
        return np.log([max(self.mean_target(), np.exp(-LARGEST_INTERCEPT))])

    def restart(self) -> None:
        self.targets = self.data.y[:, None] / np.exp(self.intercept)
        self.logs = np.zeros((self.data.n, 1))
        self.move(np.zeros(1), 0)

    def means(self, change: Floats) -> Floats:
        """Add to the scores, and return the means."""
        self.logs = np.clip(self.logs + change, np.log(LEAST_ODDS), -np.log(LEAST_ODDS))
        return np.asarray(np.exp(self.logs))

    def votes_of_steps(self, steps: Floats) -> Floats:
        return self.bounded(steps)


class Poisson(LogLink):
    def move(self, votes: Floats, weight: float) -> None:
        means = self.means(weight * votes)
        self.set_derivatives(means, self.targets - means)

    def loss_per_gain(self, tree: TreeMember) -> float:
        return float(self.hessians.sum() * np.exp(self.intercept[0]))


class Gamma(LogLink):
    def move(self, votes: Floats, weight: float) -> None:
        ratios = self.targets / self.means(weight * votes)
        self.set_derivatives(ratios, ratios - 1)

    def loss_per_gain(self, tree: TreeMember) -> float:
        return float(self.hessians.sum())


class Quantile(Regression):
    """The tree is grown on the slopes of the loss, and a leaf votes its residuals' quantile."""

    trusted_step = np.inf
    loss_per_pinball = 1.0

    @property
    def quantile(self) -> float:
        return self.options.quantile

    def best_constant(self) -> Floats:
        return np.array([weighted_quantile(self.data.y, self.data.weights, self.quantile)])

    def restart(self) -> None:
        self.residuals = self.data.y - self.intercept[0]
        missed = self.residuals != 0
        sizes, weights = np.abs(self.residuals[missed]), self.data.weights[missed]
        self.tolerance = (
            EQUAL_RESIDUALS * weighted_quantile(sizes, weights, 0.5) if len(sizes) else 0
        )
        self.slopes, self.leaves = np.zeros(self.data.n), np.zeros(self.data.n, np.int32)
        self.move(np.zeros((self.data.n, 1)), 0)

    def move(self, votes: Floats, weight: float) -> None:
        """Rows that are tied at a leaf's quantile take the slope that balances the leaf."""
        q, shares = self.quantile, self.data.weights / self.data.weights.sum()
        gaps = self.residuals - votes[:, 0]
        self.residuals = self.residuals - weight * votes[:, 0]
        at_vote = np.where(np.abs(gaps) > self.tolerance, q - (gaps < 0), self.slopes)
        slopes = np.where(
            np.abs(self.residuals) > self.tolerance, q - (self.residuals < 0), self.slopes
        )
        for leaf in distinct(self.leaves):
            rows = np.flatnonzero(self.leaves == leaf)
            tied = rows[np.abs(gaps[rows]) <= self.tolerance]
            if shares[tied].sum() > LEAST_TIED * self.data.copy_share:
                rate = 1 if abs(votes[rows[0], 0]) <= self.tolerance else min(weight, 1)
                shift = rate * (shares[rows] @ at_vote[rows]) / shares[tied].sum()
                slopes[tied] = np.clip(self.slopes[tied] - shift, q - 1, q)
        self.slopes = slopes
        self.set_derivatives(np.ones(1), slopes[:, None])

    def votes_of_steps(self, steps: Floats) -> Floats:
        return steps

    def leaf_votes(self, rows: Integers) -> Floats:
        return np.array(
            [weighted_quantile(self.residuals[rows], self.data.weights[rows], self.quantile)]
        )

    def finish(self, hypothesis: Hypothesis) -> None:
        assert isinstance(hypothesis, TreeMember)
        self.fit_leaves(hypothesis)
        super().finish(hypothesis)

    def loss_per_gain(self, tree: TreeMember) -> float:
        after = self.residuals - tree.votes(self.data.columns)[:, 0]
        falls = pinball(self.residuals, self.quantile) - pinball(after, self.quantile)
        fall, gain = np.average(falls, weights=self.data.weights), tree.nodes[0].impurity
        return self.loss_per_pinball * max(float(fall), 0) / gain if gain > TIE else 0.0


class AbsoluteError(Quantile):
    loss_per_pinball = 2.0

    @property
    def quantile(self) -> float:
        return 0.5
