"""The schema that a local fit would learn, from what each worker sees in its columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._coding import as_coded, as_numbers_if_meant, categories_of, quantities
from .._columns import Coded, Column, Kind, Numbers
from .._inputs import Name, Source, float_type
from .._parameters import MAX_LEVELS
from .._schema import Schema, listed_columns, naming


@dataclass
class _Sighting:
    """Enough of one column to tell what it is. Its size does not grow with the rows."""

    values: dict[Any, None] = field(default_factory=dict)  # distinct, and not known to be numbers
    categorical: bool = False  # its type or the user says so
    quantity: Kind | None = None  # of the values that were numbers, if any were
    single: bool = True  # float32 holds those

    def see(self, column: Column) -> None:
        if isinstance(column, Coded):
            occurs = np.bincount(column.codes.astype(np.intp) + 1)[1:]
            self.values |= dict.fromkeys(column.distinct[at] for at in np.flatnonzero(occurs))
            return
        self.single &= float_type(column.values.dtype) is np.float32
        values = column.values
        if self.quantity is None and not (np.isnan(values[0]) and np.isnan(values).all()):
            self.quantity = column.kind

    def absorb(self, other: "_Sighting") -> None:
        self.values |= other.values
        self.categorical |= other.categorical
        self.quantity = self.quantity or other.quantity
        self.single &= other.single

    def column(self) -> Coded:
        return Coded(np.arange(len(self.values)), list(self.values))

    def schema(self, name: Name) -> Schema:
        """That of a table with only this column, each value once."""
        source = Source(None, (len(self.values), 1), lambda _: self.column(), names=(name,))
        return Schema.learn(source, [0] if self.categorical else None)[0]

    def shorten(self, name: str) -> None:
        """More values than there may be categories are dates or numbers as text, or an error."""
        if len(self.values) < MAX_LEVELS:
            return
        column = self.column() if self.categorical else as_numbers_if_meant(self.column(), name)
        if isinstance(column, Coded):
            categories_of(column, False)
        else:
            self.values = {}
            self.see(column)


@dataclass
class Sightings:
    """What some rows show of all columns."""

    categorical_features: Any
    names: tuple[Name, ...] | None = None
    count: int = 0
    columns: dict[int, _Sighting] = field(default_factory=lambda: defaultdict(_Sighting))

    def see(self, source: Source) -> None:
        self.names, self.count = source.names, source.shape[1]
        listed = listed_columns(self.categorical_features, source)
        is_double = source.matrix is not None and source.matrix.dtype == np.float64
        for index in range(self.count):
            sighting = self.columns[index]
            is_plain = source.matrix is not None and index not in listed
            if is_plain and (sighting.quantity or not source.names):
                sighting.quantity = sighting.quantity or "number"
                sighting.single &= not is_double
                continue
            with naming(source, index) as name:
                column = source.column(index)
                is_declared = isinstance(column, Coded) and column.declared
                if index in listed or (is_declared and self.categorical_features is not None):
                    sighting.categorical = True
                    column = as_coded(column) if isinstance(column, Numbers) else column
                sighting.see(column)
                sighting.shorten(name)

    def are_all_quantities(self) -> bool:
        return all(sighting.quantity for sighting in self.columns.values())

    @classmethod
    def merge(cls, parts: Sequence["Sightings"]) -> "Sightings":
        first = max(parts, key=lambda part: part.count)  # A part may have seen no rows.
        whole = cls(first.categorical_features, first.names, first.count)
        named = Source(None, (0, whole.count), lambda at: Numbers(np.zeros(0)), names=whole.names)
        for part in parts:
            for index, sighting in part.columns.items():
                whole.columns[index].absorb(sighting)
                with naming(named, index) as name:
                    whole.columns[index].shorten(name)
        return whole

    def mixed(self) -> list[int]:
        """The columns with numbers in some partitions and words in others.

        Their numbers are categories too, so they need another look, as listed columns.
        """
        found = []
        for index, sighting in self.columns.items():
            if sighting.quantity and sighting.values:
                try:
                    quantities(sighting.column(), sighting.quantity)
                except ValueError:
                    found.append(index)
        return found

    def amend(self, closer: "Sightings", columns: Iterable[int]) -> None:
        """Take those of these columns that have values from a look that had them listed."""
        for index in columns:
            if closer.columns[index].values:
                self.columns[index] = closer.columns[index]
                self.columns[index].categorical = True

    def schema(self) -> Schema:
        kinds: list[Kind] = []
        categories, single = {}, True
        for index in range(self.count):
            sighting = self.columns[index]
            if sighting.quantity or not sighting.values:
                kinds.append(sighting.quantity or "empty")
                single &= sighting.single and not sighting.values
                continue
            own = sighting.schema(self.names[index] if self.names else index)
            kinds.append(own.kinds[0])
            single &= own.single
            if own.categories:
                categories[index] = own.categories[0]
        return Schema(self.names, tuple(kinds), categories, single=single)
