"""Small data sets full of ties, duplicates, gaps and extreme weights, and learners to fit them."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from adaboost_cpp import RegressionTree, Stump, Tree

ALGORITHMS = ["samme", "m1", "m2", "samme.r", "mh", "mr", "gentle", "logit"]
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "rounded": lambda rng, n: rng.normal(size=n).round(1),
    "few values": lambda rng, n: rng.integers(-2, 3, n),
    "binary": lambda rng, n: rng.integers(0, 2, n),
    "constant": lambda rng, n: np.full(n, 3),
    "mostly zero": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.15),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "ratios": lambda rng, n: rng.normal(size=n) * rng.choice([1, 1, 1, np.inf], n),
    "sorted": lambda rng, n: np.arange(n),
    "neighbours": lambda rng, n: 1 + rng.integers(0, 6, n) * np.finfo(float).eps,
    "timestamps": lambda rng, n: 1.7e9 + rng.integers(0, n, n),
    "few categories": lambda rng, n: rng.integers(0, 5, n),
    "many categories": lambda rng, n: (rng.random(n) ** 3 * 60).astype(int),
}
WEIGHTS = {
    "none": lambda rng, n: None,
    "counts": lambda rng, n: np.append(1, rng.integers(0, 4, n - 1)),
    "smooth": lambda rng, n: rng.exponential(size=n),
    "extreme": lambda rng, n: 10.0 ** (rng.uniform(-3, 3, n) + rng.choice([-300, 0, 300])),
    "one heavy": lambda rng, n: np.append(1e7, np.ones(n - 1)),
}
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_matrix,
}


@dataclass(frozen=True)
class Recipe:
    """Says how to make a data set, so that a failing example prints in a line."""

    rows: int
    columns: tuple
    target: object = 2  # a number of classes, "labels" or "numbers"
    weights: str = "none"
    layout: str = "rows"
    gaps: float = 0.0
    copies: bool = False  # a column twice, and rows twice
    noise: float = 0.5
    seed: int = 0
    spread: int = 0  # orders of magnitude between the weights within a class, if not as above

    @property
    def categorical(self):
        return [at for at, kind in enumerate(self.columns) if "categories" in kind] or None

    def make(self):
        rng, n = np.random.default_rng(self.seed), self.rows
        X = np.column_stack([COLUMNS[kind](rng, n) for kind in self.columns]).astype(float)
        if self.copies:
            X = np.column_stack([X, -X[:, 0]])[rng.integers(0, n, n)]
        ranks = np.column_stack([np.unique(x, return_inverse=True)[1] for x in X.T])
        angles = 5 * ranks / (1 + ranks.max(axis=0))
        outputs = {"labels": 3, "numbers": 1}.get(self.target, self.target)
        scores = np.sin(angles[..., None] + rng.uniform(0, 6, (X.shape[1], outputs))).sum(axis=1)
        scores += self.noise * rng.normal(size=scores.shape)
        scores -= np.median(scores, axis=0)
        if self.target == "labels":
            y = (scores > 0).astype(int)
        elif self.target == "numbers":
            y = scores[:, 0].round(rng.choice([0, 6]))
        else:
            y = scores.argmax(axis=1)
        X[rng.random(X.shape) < self.gaps * (rng.random(X.shape[1]) < 0.7)] = np.nan
        weights = WEIGHTS[self.weights](rng, n)
        if self.spread:
            weights = 10.0 ** rng.uniform(0, self.spread, n)
            weights /= np.bincount(y, weights)[y]
        return LAYOUTS[self.layout](X), y, weights


CLASSES = st.sampled_from([2, 2, 3, 5])
SEEDS = st.integers(0, 2**31)
MAX_BINS = st.sampled_from([None, None, None, 2, 7, 255])


def recipes(target=CLASSES, rows=(4, 12, 40, 150, 400), columns=tuple(COLUMNS)):
    return st.builds(
        Recipe,
        rows=st.sampled_from(rows),
        columns=st.lists(st.sampled_from(columns), min_size=1, max_size=5).map(tuple),
        target=target,
        weights=st.sampled_from(list(WEIGHTS)),
        layout=st.sampled_from(list(LAYOUTS)),
        gaps=st.sampled_from([0.0, 0.0, 0.1, 0.6]),
        copies=st.booleans(),
        noise=st.sampled_from([0.0, 0.5, 5.0]),
        seed=SEEDS,
    )


CRITERIA = st.sampled_from(["auto", "auto", "gini", "entropy", "error"])
GROWTH = {
    "max_depth": st.sampled_from([1, 2, 3, 5, None]),
    "max_leaf_nodes": st.sampled_from([None, None, None, 2, 6]),
    "min_samples_split": st.sampled_from([2, 2, 9]),
    "min_samples_leaf": st.sampled_from([1, 1, 1, 4]),
    "min_weight_fraction_leaf": st.sampled_from([0.0, 0.0, 0.0, 0.1]),
    "min_impurity_decrease": st.sampled_from([0.0, 0.0, 0.0, 0.01]),
    "max_features": st.sampled_from([None, None, 1, 0.6]),
}
STUMPS = st.builds(Stump, criterion=CRITERIA, n_steps=st.sampled_from([None, None, None, 1, 10]))
TREES = st.builds(Tree, criterion=CRITERIA, **GROWTH)
REGRESSION_TREES = st.builds(RegressionTree, **GROWTH)
