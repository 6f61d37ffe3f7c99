"""Names, text and numbers, written so that an SQL engine reads exactly what was meant."""

from collections import Counter
from decimal import Decimal
from functools import reduce
from typing import Any

try:
    from sqlglot import Dialect, ErrorLevel, exp
    from sqlglot.dialects import TSQL, DuckDB, Oracle, Postgres, SQLite
    from sqlglot.dialects.dialect import NormalizationStrategy
    from sqlglot.errors import SqlglotError
except ImportError as error:
    raise ImportError('to_sql needs sqlglot: pip install "adaboost_cpp[sql]".') from error

__all__ = ["Expression", "Writer", "cast", "exp"]

Expression = Any  # The name of the base of sqlglot's nodes depends on its version.
_LARGEST_POWER = 2**62  # of two, among SQLite's integers
_EXACT_DIGITS = 15  # So many make an integer that a double holds.
_WHITESPACE = "\t\n\r"


def cast(value: Expression, kind: str) -> Expression:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type[kind.upper()]))


def _as_ratio(value: float) -> Expression:
    """An integer times or over powers of two, in which no step rounds."""
    top, bottom = value.as_integer_ratio()
    twos = top & -top
    operator, power = (exp.Div, bottom) if bottom > 1 else (exp.Mul, twos)
    result = cast(exp.Literal.number(top // twos), "double")
    while power > 1:
        factor = min(power, _LARGEST_POWER)
        result = operator(this=result, expression=exp.Literal.number(factor))
        power //= factor
    return exp.Paren(this=result)


class Writer:
    """One dialect, and what its engine needs beyond sqlglot's spelling."""

    def __init__(self, dialect: str) -> None:
        if not isinstance(dialect, str):
            raise TypeError(f"dialect must be a name such as 'postgres', but it is {dialect!r}.")
        self._name, self._dialect = dialect, Dialect.get_or_raise(dialect)
        self._generator = self._dialect.generator(unsupported_level=ErrorLevel.RAISE)
        self.is_sqlite = isinstance(self._dialect, SQLite)

    def sql(self, expression: Expression) -> str:
        return self._generator.generate(expression, copy=False)

    def written(self, expression: Expression) -> Expression:
        """One node with the text of many, which is cheap to repeat."""
        return exp.Var(this=self.sql(expression.copy()))

    def _checked(self, expression: Expression, text: str) -> Expression:
        """Some dialects cannot escape every character. Text must read back as one token."""
        try:
            tokens = [token.text for token in self._dialect.tokenize(self.sql(expression.copy()))]
        except SqlglotError:
            tokens = []
        if tokens != [text] or "\0" in text:
            raise ValueError(f"{text!r} cannot be written in the dialect {self._name!r}.")
        return expression

    def columns(self, names: list[str], used: list[int]) -> dict[int, Expression]:
        """Some of a table's columns, by position."""
        is_caseless = self._dialect.normalization_strategy is NormalizationStrategy.CASE_INSENSITIVE
        # Engines fold the case of ASCII letters alone.
        keys = [name.encode().lower() if is_caseless else name for name in names]
        counts = Counter(keys)
        for at in used:
            if counts[keys[at]] > 1:
                raise ValueError(
                    f"The dialect {self._name!r} cannot tell the column {names[at]!r} from "
                    "another, as their names differ in case at most. Rename one and fit again."
                )
        return {at: self._column(names[at]) for at in used}

    def _column(self, name: str) -> Expression:
        column = exp.Column(this=exp.to_identifier(name, quoted=True))
        # If a table lacks the column, SQLite takes a name in double quotes for a string, and
        # scores that. A name in MySQL's backticks is an error, as it should be.
        return self._checked(exp.Var(this=column.sql("mysql")) if self.is_sqlite else column, name)

    def string(self, text: str) -> Expression:
        is_national = isinstance(self._dialect, TSQL) and not text.isascii()
        literal = exp.National(this=text) if is_national else exp.Literal.string(text)
        return self._checked(literal, text)

    def number(self, value: float) -> Expression:
        """An int, or a float that becomes the same double."""
        text = repr(value)
        if isinstance(value, float):
            is_exact = Decimal(text) == Decimal(value) and len(text) <= _EXACT_DIGITS
            if self.is_sqlite and not is_exact:  # SQLite's parser can miss the nearest double.
                return _as_ratio(value)
            text += "" if "e" in text else "e0"  # Without an exponent it would be a DECIMAL.
        return exp.Literal(this=text, is_string=False)

    def trimmed(self, column: Expression) -> Expression:
        """A column as text, without the whitespace around it."""
        # These two convert unasked, and their types for long text lose accents or cannot compare.
        text = column if isinstance(self._dialect, TSQL | Oracle) else cast(column, "text")
        if type(self._dialect) not in (SQLite, DuckDB, Postgres):  # Not all trim a set.
            return exp.Trim(this=text)
        codes = (exp.Chr(expressions=[exp.Literal.number(ord(space))]) for space in _WHITESPACE)
        spaces = reduce(lambda a, b: exp.DPipe(this=a, expression=b), codes, self.string(" "))
        return exp.Trim(this=text, expression=spaces)
