"""Regression targets and their weights: what each segment holds, and how all are scaled alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.fit_arguments import read_training
from .._data.targets import check_weights, read_targets
from .._engine.arrays import Floats
from ._partitions import Segment


def _read(segment: Segment, suffix: str) -> tuple[Floats, Floats]:
    """A segment's targets, and its weights as they were given."""
    rows, given = len(segment.y), 1 if segment.weights is None else segment.weights
    targets = read_targets(segment.y, rows, f"y{suffix}")
    return targets, check_weights(given, rows, f"sample_weight{suffix}")[0]


class TargetTally(NamedTuple):
    """The ends of a segment's targets, its largest weight, and how many rows have weight."""

    least: float
    greatest: float
    largest_weight: float
    rows: int

    @classmethod
    def of(cls, segment: Segment, suffix: str) -> "TargetTally":
        targets, weights = _read(segment, suffix)
        return cls(targets.min(), targets.max(), weights.max(), int(np.count_nonzero(weights)))


class TargetCoding(NamedTuple):
    """How to turn one segment's targets and weights into a backend's."""

    largest_weight: float  # of all segments
    suffix: str

    def apply(self, segment: Segment) -> tuple[Floats, Floats]:
        targets, weights = _read(segment, self.suffix)
        return targets, weights / self.largest_weight


def check_spread(tallies: Sequence[TargetTally]) -> None:
    """What a local fit asks of all targets together depends only on their two ends."""
    ends = [min(tally.least for tally in tallies), max(tally.greatest for tally in tallies)]
    read_training(np.zeros((2, 1)), ends, None, classify=False)


def target_codings(tallies: Sequence[TargetTally], suffix: str) -> list[TargetCoding]:
    """One for each segment."""
    largest = max(tally.largest_weight for tally in tallies)
    if largest == 0:
        raise ValueError(f"Every weight in sample_weight{suffix} is zero.")
    return [TargetCoding(largest, suffix)] * len(tallies)
