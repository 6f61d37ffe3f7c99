"""A scorecard as one SQL expression: the base plus a CASE for each feature or pair.

The ELSE of a CASE is for missing values. NULL fails every test before it, and so does NaN.
"""

import math
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._data.categories import Category, Codebook
from .._data.columns import EXACT_INTEGERS
from .._data.schema import Schema
from .._inspect.card.tables import MISSING, OTHER, Card, Side, add_up, line_numbers
from .sql_dialect import Expression, Writer, cast, exp

# A test, and the group of the values that pass it but no earlier one.
_Branch: TypeAlias = tuple[Expression, int]
_TIMES = {"date": "dates", "zoned_date": "dates", "duration": "durations", "time": "times of day"}


def _above(writer: Writer, number: Expression, cut: float) -> Expression:
    """``number > cut``, but false for NaN, which some engines take for the largest number. Its
    negative is NaN again. No test for NaN is common to all engines."""
    return exp.LT(this=exp.Neg(this=number), expression=writer.number(0.0 - cut))


def _is_number(writer: Writer, number: Expression) -> Expression:
    is_low = exp.LTE(this=number, expression=writer.number(0.0))
    return exp.Or(this=is_low, expression=_above(writer, number, 0.0))


def _is_blank(writer: Writer, column: Expression) -> Expression:
    return exp.EQ(this=writer.trimmed(column), expression=writer.string(""))


def _text_gaps(writer: Writer, column: Expression, side: Side, kind: str) -> Iterator[_Branch]:
    """Text that stands for a gap among numbers."""
    if writer.is_sqlite:
        # Any column may hold text, which a cast would make 0. Text sorts above infinity, unless it
        # spells a number.
        infinity = cast(exp.Literal(this="9e999", is_string=False), "double")
        yield exp.GT(this=column, expression=infinity), side.groups[MISSING]
    elif kind == "number_text":
        yield _is_blank(writer, column), side.groups[MISSING]


def _ranges(writer: Writer, column: Expression, cuts: list[float], kind: str) -> Iterator[_Branch]:
    """The cast makes a column of any type compare as a double, as it does in ``predict``."""
    number = writer.written(cast(column, "int" if kind == "boolean" else "double"))
    for group, cut in enumerate(cuts):
        if cut > -math.inf:
            yield exp.LTE(this=number, expression=writer.number(cut)), group
        else:  # SQL has no literal for it.
            yield exp.LT(this=number, expression=writer.number(-sys.float_info.max)), group
    last = max(cuts, default=-math.inf)
    yield (
        _above(writer, number, last) if last > -math.inf else _is_number(writer, number),
        len(cuts),
    )


def _listed(key: Expression, values: dict[int, list[Expression]]) -> Iterator[_Branch]:
    for group in sorted(values):
        yield exp.In(this=key, expressions=values[group]), group


def _flag(writer: Writer, column: Expression) -> Expression:
    """A column that may be boolean or numeric, as a double. Only text takes a cast from both."""
    words = [
        exp.If(this=writer.string(word), true=writer.number(value))
        for value, word in enumerate(("false", "true"))
    ]
    word = exp.Lower(this=writer.trimmed(column))
    return exp.Case(this=word, ifs=words, default=cast(writer.trimmed(column), "double"))


def _numeric_categories(
    writer: Writer, column: Expression, side: Side, categories: Sequence[Any]
) -> Iterator[_Branch]:
    number = _flag(writer, column) if set(categories) <= {0, 1} else cast(column, "double")
    needs_every_digit = any(abs(category) >= EXACT_INTEGERS for category in categories)
    codebook = Codebook(categories)
    values: dict[int, list[Expression]] = defaultdict(list)
    for code, category in enumerate(categories):
        spellings = [category if isinstance(category, float) else int(category)]
        if isinstance(category, float):  # A fraction is also itself in the other precision.
            single = np.float32(category)
            near = sorted({float(single), float(str(single))} - {category})
            spellings += [value for value in near if codebook.find(value)[0] == code]
        values[side.groups[code]] += map(writer.number, spellings)
    yield from _listed(column if needs_every_digit else number, values)
    yield _is_number(writer, number), side.groups[OTHER]


def _text_categories(
    writer: Writer, column: Expression, side: Side, categories: Sequence[Category]
) -> Iterator[_Branch]:
    """As in ``predict``, case matters only where it tells two categories apart. Engines differ on
    the case of other letters than ASCII's, so text with such letters must match exactly."""
    texts = [str(category) for category in categories]
    if len(set(texts)) < len(texts):
        raise ValueError("it has different categories that read the same, such as 1 and '1'.")
    alike = Counter(text.casefold() for text in texts)
    exact: dict[int, list[Expression]] = defaultdict(list)
    caseless: dict[int, list[Expression]] = defaultdict(list)
    for text, group in zip(texts, side.groups[:OTHER], strict=True):
        if text.isascii() and alike[text.casefold()] == 1:
            caseless[group].append(writer.string(text.lower()))
        else:
            spellings = dict.fromkeys([text, unicodedata.normalize("NFD", text)])
            exact[group] += map(writer.string, spellings)
    trimmed = writer.trimmed(column)
    yield from _listed(trimmed, exact)
    yield from _listed(exp.Lower(this=trimmed), caseless)
    # Oracle's empty text is NULL, so the test is for a length and not against ''.
    yield exp.GT(this=exp.Length(this=trimmed), expression=writer.number(0)), side.groups[OTHER]


def _branches(writer: Writer, side: Side, schema: Schema, column: Expression) -> list[_Branch]:
    kind, categories = schema.kinds[side.feature], schema.categories.get(side.feature, ())
    if kind in _TIMES:
        raise ValueError(
            f"it holds {_TIMES[kind]}, which each engine stores and rounds in its own way. Fit on "
            "a number instead, such as an age in days."
        )
    if any(isinstance(category, str) for category in categories):
        branches = list(_text_categories(writer, column, side, categories))
    else:
        branches = list(_text_gaps(writer, column, side, kind))
        if side.cuts is None:
            branches += _numeric_categories(writer, column, side, categories)
        else:
            branches += _ranges(writer, column, side.cuts.tolist(), kind)
    return [(writer.written(test), group) for test, group in branches]


def _case(writer: Writer, sides: list[tuple[list[_Branch], int]], points: Any) -> Expression:
    """``sides`` are the branches and the group of gaps, for each axis of ``points``."""
    if not sides or points.min() == points.max():
        return writer.number(points.item(0))
    (branches, gaps), *inner = sides
    ifs = [
        exp.If(this=exp.Var(this=test.name), true=_case(writer, inner, points[group]))
        for test, group in branches
    ]
    return exp.Case(ifs=ifs, default=_case(writer, inner, points[gaps]))


def _add(left: Expression, right: Expression) -> Expression:
    is_sum = isinstance(right, exp.Add)
    return exp.Add(this=left, expression=exp.Paren(this=right) if is_sum else right)


def _output_position(card: Card, output: Any) -> int:
    if card.output_names:
        return card.class_position(output, "Each class has its own points, so output")
    if output is not None:
        raise ValueError("output chooses among columns of points, but this card has only one.")
    return 0


def to_sql(card: Card, dialect: str, output: Any) -> str:
    """The expression, in brackets, so that it can stand wherever a column can."""
    writer, names = Writer(dialect), card.schema.display_names
    position = _output_position(card, output)
    columns = writer.columns(names, card.features())

    def term(at: int) -> Expression:
        table, sides = card.tables[at], []
        for side in table.sides:
            try:
                branches = _branches(writer, side, card.schema, columns[side.feature])
            except ValueError as error:
                raise ValueError(f"to_sql cannot read {names[side.feature]!r}: {error}") from None
            sides.append((branches, side.groups[MISSING]))
        points = table.points.reshape(len(table.points), -1)[:, position]
        # A line for UNSEEN is numbered even if the table has none. No branch leads there.
        case = _case(writer, sides, points.take(line_numbers(table.sides), mode="clip"))
        # PostgreSQL would add decimals, and so round in another way.
        return exp.Var(this=writer.sql(case if card.is_scaled else cast(case, "double")))

    return writer.sql(exp.Paren(this=add_up(range(len(card.tables)), term, _add)))
