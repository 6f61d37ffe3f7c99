"""Counting given rows, and their classes or targets, on the lines of a card."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.targets import Classes, read_targets, read_weights
from ..._engine.arrays import Floats
from ..._engine.backend import Values
from ..._fitted.record import Fitted
from .tables import Card, lines_met


def weighted_means(sums: Floats, weights: Floats) -> Floats:
    """Rows of sums over their weights; NaN where there is no weight."""
    means = np.full(sums.shape, np.nan)
    np.divide(sums, weights[:, None], means, where=weights[:, None] > 0)
    return means


def _outcomes(y: Any, rows: int, classes: Classes | None) -> Floats:
    """Rows x what is averaged: 0 or 1 for each class or label, or else the target."""
    if y is None:
        return np.zeros((rows, 0))
    if classes is None:
        return read_targets(y, rows)[:, None]
    every = np.arange(len(classes.names))
    codes = replace(classes, active=every).encode(y, rows)
    return codes if classes.multilabel else codes[:, None] == every


def counted(card: Card, fitted: Fitted, values: Values, y: Any, sample_weight: Any) -> Card:
    """The card with the counts and means of these coded rows. Those of weight 0 are absent.

    Stumps do not know which lines training met, so for them these rows are the evidence.
    """
    weights = read_weights(sample_weight, values.shape[0])
    outcomes = _outcomes(y, len(weights), fitted.classes)
    totals = [np.zeros((2 + outcomes.shape[1], len(table.points))) for table in card.tables]
    for block, met in lines_met(card, values):
        own = weights[block]
        channels = [own > 0, own, *(own * outcomes[block].T)]
        for total, lines in zip(totals, met, strict=True):
            total += [np.bincount(lines, channel, total.shape[1]) for channel in channels]
    tables = (
        replace(
            table,
            attainable=table.attainable if fitted.additive else table.attainable | (total[0] > 0),
            counts=total[0].astype(np.int64),
            means=None if y is None else weighted_means(total[2:].T, total[1]),
        )
        for table, total in zip(card.tables, totals, strict=True)
    )
    return replace(card, tables=tuple(tables))
