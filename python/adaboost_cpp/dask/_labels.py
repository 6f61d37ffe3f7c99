"""Classes and weights: what each segment holds, and how all are then coded alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.fit_arguments import (
    NOTHING_TO_HOLD_OUT,
    combined_factors,
    held_count,
    held_places,
    refuse_late_classes,
)
from .._data.targets import Classes, check_weights, read_labels
from .._engine.arrays import Floats, Integers
from ._partitions import Segment, rows_of

_FEW_ROWS = 40


def padded(data: Any) -> Any:
    """Few rows twice over: on their own, labels such as 0.5, 1.5 and 2.5 would seem continuous."""
    rows = len(data)
    return data if rows >= _FEW_ROWS else rows_of(data, np.arange(2 * rows) % rows)


def _read(segment: Segment, suffix: str) -> tuple[NDArray[Any], NDArray[Any], Floats | None]:
    """A segment's own classes, each row's position in them, and its weights as they were given."""
    rows, y = len(segment.y), padded(segment.y)
    names, codes = read_labels(y, len(y), f"y{suffix}")
    if segment.weights is None:
        return names, codes[:rows], None
    return names, codes[:rows], check_weights(segment.weights, rows, f"sample_weight{suffix}")[0]


class Tally(NamedTuple):
    """The rows of a segment that have weight, by class. A matrix of labels is a single class."""

    names: NDArray[Any]
    multilabel: bool
    counts: Integers
    totals: Floats  # in units of the segment's largest weight
    largest: Floats

    @classmethod
    def of(cls, segment: Segment, suffix: str) -> "Tally":
        names, codes, weights = _read(segment, suffix)
        groups, size = (codes, len(names)) if codes.ndim == 1 else (_zeros(codes), 1)
        if weights is None:
            counts = np.bincount(groups, minlength=size)
            return cls(names, codes.ndim == 2, counts, counts.astype(np.float64), np.ones(size))
        largest = np.zeros(size)
        np.maximum.at(largest, groups, weights)
        counts = np.bincount(groups[weights > 0], minlength=size)
        totals = np.bincount(groups, weights / (largest.max() or 1), size).astype(np.float64)
        return cls(names, codes.ndim == 2, counts, totals, largest)


def _zeros(codes: NDArray[Any]) -> Integers:
    return np.zeros(len(codes), np.int32)


class Held(NamedTuple):
    """Where a segment stands in the rows that early stopping draws from."""

    fraction: float
    seed: int
    before: Integers  # per active class, its rows in earlier segments
    sizes: Integers  # and in all


class Coding(NamedTuple):
    """How to turn one segment's labels and weights into a backend's."""

    codes: Integers  # per class of the segment
    factors: Floats  # the same; 0 if the model lacks the class
    largest: tuple[float, float]  # of all weights, before and after the factors
    suffix: str
    held: Held | None = None

    def apply(self, segment: Segment) -> tuple[NDArray[Any], Floats]:
        _, own, given = _read(segment, self.suffix)
        weights = np.ones(len(own)) if given is None else given / self.largest[0]
        if own.ndim == 2:
            return own, weights
        if (self.factors != 1).any() or self.largest[1] != 1:
            weights = weights * self.factors.take(own) / self.largest[1]
        is_same = np.array_equal(self.codes, np.arange(len(self.codes)))
        return own if is_same else self.codes.take(own), weights

    def held_rows(self, target: NDArray[Any], weights: Floats) -> Integers:
        """The rows of the segment that a local fit on all rows would hold out."""
        assert self.held is not None
        fraction, seed, before, sizes = self.held
        rows = np.flatnonzero(weights)
        groups = target[rows] if target.ndim == 1 else _zeros(rows)
        rows = rows[np.argsort(groups.astype(np.min_scalar_type(len(sizes))), kind="stable")]
        held, first = [rows[:0]], 0
        for code, count in enumerate(np.bincount(groups).tolist()):
            begin = int(before[code])
            places = held_places(int(sizes[code]), fraction, (seed, code), begin, begin + count)
            held.append(rows[places - begin + first])
            first += count
        return np.sort(np.concatenate(held))


@dataclass(frozen=True)
class Census:
    """The tallies of all segments, in the terms of one list of classes."""

    names: NDArray[Any]
    multilabel: bool
    positions: list[Integers]  # per segment, those of its classes in ``names``
    counts: Integers  # segments x classes
    totals: Floats  # per class
    largest: Floats  # per class, in units of ``unit``
    unit: float
    suffix: str

    @classmethod
    def of(cls, tallies: Sequence[Tally], known: Classes | None, suffix: str) -> "Census":
        """``known`` are the classes of an earlier fit, or of the training rows."""
        argument, multilabel = f"y{suffix}", tallies[0].multilabel
        sizes = [len(tally.counts) for tally in tallies]
        if multilabel:
            labels = np.zeros((2, len(tallies[0].names)), np.uint8)
        else:
            labels = padded(np.concatenate([tally.names for tally in tallies]))
        if known is None:
            names, codes = read_labels(labels, len(labels), argument)
        else:
            everyone = replace(known, active=np.arange(len(known.names)))
            names, codes = known.names, everyone.encode(labels, len(labels), argument)
        codes = np.zeros(len(sizes), np.int32) if multilabel else codes[: sum(sizes)]
        positions = np.split(codes, np.cumsum(sizes)[:-1])
        unit = max(float(tally.largest.max()) for tally in tallies)
        if unit == 0:
            raise ValueError(f"Every weight in sample_weight{suffix} is zero.")
        counts = np.zeros((len(tallies), 1 if multilabel else len(names)), np.int64)
        totals, largest = np.zeros((2, counts.shape[1]))
        for own, at, tally in zip(counts, positions, tallies, strict=True):
            own[at] = tally.counts
            totals[at] += tally.totals * (tally.largest.max() / unit)
            largest[at] = np.maximum(largest[at], tally.largest / unit)
        return cls(names, multilabel, positions, counts, totals, largest, unit, suffix)

    def weigh(self, class_weights: Sequence[Any], known: Classes | None) -> tuple[Classes, Floats]:
        """The classes of a fit on these rows, and the factor of each name."""
        rows = np.arange(len(self.totals))
        target = rows[:, None] if self.multilabel else rows
        factors = combined_factors(class_weights, self.names, target, self.totals)
        factors = np.ones(len(rows)) if factors is None else factors
        if self.multilabel:
            return known or Classes(self.names, np.arange(len(self.names)), True), factors
        active = np.flatnonzero(self.largest * factors)
        if not len(active):
            raise ValueError("Every weight in sample_weight times class_weight is zero.")
        if known is None:
            return Classes(self.names, active), factors
        refuse_late_classes(known, active)
        return known, factors

    def active_counts(self, classes: Classes, factors: Floats) -> Integers:
        """Segments x active classes: the rows that have weight."""
        return self.counts if self.multilabel else (self.counts * (factors > 0))[:, classes.active]

    def codings(self, classes: Classes, factors: Floats) -> list[Coding]:
        """One for each segment."""
        codes, own = np.zeros(len(factors), np.int32), factors
        if not self.multilabel:
            own = np.zeros(len(factors))
            own[classes.active] = factors[classes.active]
            codes[classes.active] = np.arange(len(classes.active))
        top = float((self.largest * own).max())
        if not top:
            raise ValueError(f"No row of y{self.suffix} with weight has a class that is learned.")
        return [Coding(codes[at], own[at], (self.unit, top), self.suffix) for at in self.positions]


def hold_out(
    codings: Sequence[Coding], counts: Integers, fraction: float, seed: int
) -> tuple[list[Coding], Integers]:
    """Codings that hold a share of each class out, and the rows per class that then remain."""
    sizes = counts.sum(axis=0)
    if sizes.max() < 2:
        raise ValueError(NOTHING_TO_HOLD_OUT)
    starts = counts.cumsum(axis=0) - counts
    marked = [
        coding._replace(held=Held(fraction, seed, before, sizes))
        for coding, before in zip(codings, starts, strict=True)
    ]
    return marked, sizes - [held_count(size, fraction) for size in sizes.tolist()]
