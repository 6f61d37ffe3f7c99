"""The card of a model of stumps, or of an additive model."""

from dataclasses import replace

import numpy as np

from ..._data.schema import UNKNOWN, Schema
from ..._engine.arrays import Floats, Integers
from ..._fitted.record import Fitted
from ..._fitted.terms import Term, cell_weights
from ..explain import (
    Units,
    as_decision_changes,
    as_decisions,
    check_units,
    class_names,
    has_log_odds,
    require_sum_of_trees,
)
from ..stumps import Steps, are_stumps, step_functions
from .counts import weighted_means
from .tables import MISSING, UNSEEN, Card, LineTable, Side, line_numbers


def _stump_table(steps: Steps, points: Floats, schema: Schema) -> LineTable:
    """Stumps keep no count that fits a line: their sides mix the gaps with the values, and may
    have seen a sample of the rows. So it is not known whether the last line held any row."""
    if steps.feature not in schema.categories:
        lines = np.arange(len(points))
        return LineTable((Side(steps.feature, steps.cuts, lines),), points, lines < lines[-1])
    order = np.argsort(points.reshape(len(points), -1)[:-1, 0], kind="stable")
    listed = _equal_groups(points[order])
    last = listed.max(initial=-1) + 1
    groups = np.full(len(schema.categories[steps.feature]) + 2, last)
    groups[steps.cuts[order].astype(np.intp)] = listed
    merged = np.empty((last + 1, *points.shape[1:]))
    merged[listed], merged[last] = points[order], points[MISSING]
    attainable = np.bincount(groups[:-2], minlength=last + 1) > 0
    return LineTable((Side(steps.feature, None, groups),), merged, attainable)


def _stump_tables(fitted: Fitted, units: Units) -> list[LineTable]:
    if not are_stumps(fitted.model):
        raise ValueError(
            "scorecard needs a model of stumps, but this one has deeper trees, in which a "
            "feature's points depend on other features. Use explain(X) instead, or fit an "
            "AdditiveClassifier or AdditiveRegressor."
        )
    mean_votes, functions = step_functions(fitted.model, fitted.schema)
    return [_base_table(fitted, mean_votes + fitted.model.intercept, units)] + [
        _stump_table(steps, as_decision_changes(fitted, steps.scores, units), fitted.schema)
        for steps in sorted(functions, key=lambda steps: -steps.reach)
    ]


def _base_table(fitted: Fitted, scores: Floats, units: Units) -> LineTable:
    return LineTable((), as_decisions(fitted, scores[None], units), np.ones(1, bool))


def _equal_groups(slices: Floats) -> Integers:
    """Numbers the different slices in the order in which they first come."""
    numbers: dict[bytes, int] = {}
    keys = (one.tobytes() for one in slices + 0.0)  # The sum turns -0.0 into 0.0.
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _merged_side(term: Term, axis: int, schema: Schema) -> tuple[Side, Integers]:
    """One side of a term, and the group of each of the term's cells along it.

    Cells that score alike are merged. `_additive.lines` counts on that to keep to ``max_lines``.
    """
    feature, cuts = term.features[axis], term.cuts[axis]
    slices = term.scores.swapaxes(0, axis).reshape(len(cuts) + 2, -1)
    rows = term.rows.swapaxes(0, axis).reshape(len(slices), -1)
    is_seen = np.count_nonzero(rows, axis=1) + np.count_nonzero(slices, axis=1) > 0
    groups = np.full(len(slices), UNSEEN)
    if feature in schema.categories:
        is_seen[1:MISSING] = True
        groups[is_seen] = _equal_groups(slices[is_seen])
        cells = cuts.searchsorted(np.append(np.arange(len(schema.categories[feature])), UNKNOWN))
        return Side(feature, None, groups[np.append(cells, MISSING)]), groups
    ranges = slices[:MISSING]
    changes = (ranges[1:] != ranges[:-1]).any(axis=1)
    groups[:MISSING] = np.append(0, changes.cumsum())
    count = groups[MISSING - 1] + 1
    if is_seen[MISSING]:
        alike = np.flatnonzero((ranges == slices[MISSING]).all(axis=1))
        groups[MISSING] = groups[alike[0]] if len(alike) else count
    return Side(feature, cuts[changes], np.append(np.arange(count), groups[MISSING])), groups


def _term_means(fitted: Fitted, sums: Floats) -> Floats:
    """`LineTable.means`, from sums as a term has them."""
    weights = cell_weights(sums, fitted.classes is None)
    if fitted.classes is None:
        return weighted_means(sums[:, 1:], weights)
    by_class = np.zeros((len(sums), len(fitted.classes.names)))
    by_class[:, fitted.classes.active] = sums
    return weighted_means(by_class, weights)


def _term_table(fitted: Fitted, term: Term, units: Units) -> LineTable:
    merged = [_merged_side(term, axis, fitted.schema) for axis in range(len(term.features))]
    sides, groups = zip(*merged, strict=True)
    lines = line_numbers(sides)[np.ix_(*groups)].ravel()
    counts = np.bincount(lines, term.rows.ravel()).astype(np.int64)
    channels = term.sums.reshape(len(lines), -1).T
    sums = np.array([np.bincount(lines, channel) for channel in channels], np.float64).T
    scores, errors = np.zeros((2, len(counts), fitted.model.outputs))
    scores[lines] = term.scores.reshape(len(lines), -1)
    # Cells that score alike on average can still differ from bag to bag.
    np.maximum.at(errors, lines, term.errors.reshape(len(lines), -1))
    if any(UNSEEN in side.groups for side in sides):
        errors[-1] = np.nan  # Its 0 is a convention, and no estimate.
    points = as_decision_changes(fitted, scores, units)
    errors = np.abs(as_decision_changes(fitted, errors, units))
    return LineTable(sides, points, counts > 0, errors, counts, _term_means(fitted, sums))


def _term_tables(fitted: Fitted, units: Units) -> list[LineTable]:
    base = _base_table(fitted, fitted.model.intercept, units)
    if not fitted.terms:
        return [base]
    first = fitted.terms[0]
    sums = first.sums.reshape(first.rows.size, -1).sum(axis=0, keepdims=True)
    base = replace(
        base,
        errors=np.full(base.points.shape, np.nan),
        counts=first.rows.sum().reshape(1),
        means=_term_means(fitted, sums),
    )
    tables = [_term_table(fitted, term, units) for term in fitted.terms]
    tables.sort(key=lambda table: (len(table.sides), -np.ptp(table.points, axis=0).max()))
    return [base, *tables]


def card_of(fitted: Fitted, units: Units) -> Card:
    """Merge the stumps on each feature, or the cells of each term, into lines."""
    require_sum_of_trees(fitted, "scorecard")
    check_units(fitted, units)
    tables = _term_tables(fitted, units) if fitted.additive else _stump_tables(fitted, units)
    link, log_odds = fitted.link, None
    if link and has_log_odds(link):
        log_odds = 1.0 if units else link.scale / link.gain
    classes, names = link.classes if link else None, class_names(fitted, tables[0].points)
    return Card(fitted.schema, tuple(tables), classes, names, log_odds)
