"""The regressor's weighted medians, without ever holding a vote for every row and member.

A stage's medians need all earlier votes. So stages are made in blocks, and for each block the
members vote again, on some rows at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import issparse

from .._data.inputs import take
from .._engine.arrays import Floats
from .._engine.backend import Backend, Predictor, Table
from .._engine.model import PYTHON, Model
from .._engine.threads import members_keep_to

# A block holds this many medians at least, 16 MB: less would cost time and spare little.
FEW_VALUES = 2**21
# A block of medians is this many times as large as the votes that are held beside it.
_BLOCK_TO_VOTES = 3


@dataclass(frozen=True)
class Medians:
    """The weighted medians of a regressor's members on a table."""

    model: Model
    backend: Backend
    predictor: Predictor  # the backend's, for the model
    table: Table
    threads: int

    @property
    def _rows(self) -> int:
        return int(self.table.values.shape[0])

    @property
    def _stages_at_once(self) -> int:
        """Memory grows with this number, and repeated voting with the rounds divided by it. Near
        the square root of the rounds, both stay small."""
        return max(
            FEW_VALUES // max(self._rows, 1), _BLOCK_TO_VOTES * math.isqrt(len(self.model.kind))
        )

    def _some_rows(self, rows: slice) -> Table:
        table = self.table
        if rows == slice(0, self._rows):
            return table
        original = None
        if self.model.python_members:
            original = table.original
            if issparse(original) and original.format != "csc":
                original = original.tocsr()  # Not every format can be indexed.
            original = take(original, np.arange(rows.start, rows.stop))
        return replace(table, values=table.values[rows], original=original)

    def _votes(self, end: int) -> Iterator[tuple[slice, Floats]]:
        """Some rows at a time, and what each of the first ``end`` members predicts for them.

        The rows are split alike whatever ``end`` is, as a Python learner's last bits may depend on
        the rows that it is given together.
        """
        model, predictor = self.model, self.predictor
        in_python = np.flatnonzero(model.kind[:end] == PYTHON)
        step = max(self._stages_at_once * self._rows // (_BLOCK_TO_VOTES * len(model.kind)), 1)
        for begin in range(0, self._rows, step):
            rows = slice(begin, min(begin + step, self._rows))
            table = self._some_rows(rows)
            votes = predictor.votes(table.values, self.threads, end)
            for index, member in zip(in_python, model.python_members, strict=False):
                with members_keep_to(self.threads):
                    votes[:, index] = member.outputs(table)
            yield rows, votes

    def final(self) -> Floats:
        """The medians of all members."""
        backend, weights = self.backend, self.model.weight
        medians = np.empty(self._rows)
        for rows, votes in self._votes(len(weights)):
            medians[rows] = backend.weighted_medians(votes, weights)
        return medians

    def stages(self) -> Iterator[Floats]:
        """The medians of the first member, of the first two, and so on up to `final`."""
        backend, weights = self.backend, self.model.weight
        block = np.empty((min(self._stages_at_once, len(weights)), self._rows))
        for first in range(0, len(weights), len(block)):
            end = min(first + len(block), len(weights))
            stages = block[: end - first]
            for rows, votes in self._votes(end):
                stages[:, rows] = backend.staged_medians(votes, weights[:end], self.threads, first)
                if end == len(weights):  # Only weights summed in the same order give the same bits.
                    stages[-1, rows] = backend.weighted_medians(votes, weights)
            yield from (stage.copy() for stage in stages)
