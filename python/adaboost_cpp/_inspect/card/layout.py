"""A card as columns, as a table for a terminal, and as HTML."""

import html
import math
import unicodedata
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..text import printable
from .conditions import Condition
from .rows import ScorecardRow, figures, rows_by_table
from .tables import Card

_SIGNIFICANT_DIGITS = 5  # of the largest printed points, or mean target
_WIDEST_ALIGNED_CONDITION = 60  # one long list of categories should not widen every line
_HEADINGS = {"standard_error": "std. error", "event_rate": "rate", "mean_target": "mean target"}


def _figures(card: Card) -> dict[str, NDArray[Any]]:
    """Of all lines, from the base on."""
    tables = [figures(card, table) for table in card.tables]
    return {name: np.concatenate([known[name] for known in tables]) for name in tables[0]}


def _by_class(card: Card, name: str, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    if values.ndim == 1:
        return {name: values}
    labels = card.output_names or ()
    return {f"{name}: {label}": column for label, column in zip(labels, values.T, strict=True)}


def _value_columns(rows: Sequence[ScorecardRow | Condition], suffix: str = "") -> dict[str, Any]:
    return {
        f"lower{suffix}": [row.lower for row in rows],
        f"upper{suffix}": [row.upper for row in rows],
        f"categories{suffix}": [[str(category) for category in row.categories] for row in rows],
        f"missing{suffix}": [row.missing for row in rows],
        f"other{suffix}": [row.other for row in rows],
    }


def frame_columns(card: Card, rows: list[ScorecardRow]) -> dict[str, Any]:
    """``rows`` are all lines of the card, with the base."""
    known = _figures(card)
    columns = {
        "feature": [row.feature for row in rows],
        "condition": [row.condition for row in rows],
        **_by_class(card, "points", known.pop("points")),
        **_value_columns(rows),
    }
    for name, values in known.items():
        columns |= _by_class(card, name, values)
    if any(len(table.sides) == 2 for table in card.tables):
        nothing = Condition("", "")
        for at in range(2):
            parts = [row.parts[at] if at < len(row.parts) else nothing for row in rows]
            columns[f"feature_{at + 1}"] = [part.feature for part in parts]
            columns |= _value_columns(parts, f"_{at + 1}")
    return columns


def _decimals(values: NDArray[Any]) -> int:
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    return max(_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)), 0)


def _number_columns(card: Card, shown: int) -> list[list[str]]:
    """Each is a heading, and the text of the first ``shown`` lines. NaN is left blank."""
    known = _figures(card)
    decimals = _decimals(known["points"][1:])
    formats = {
        "points": "+d" if card.is_scaled else f"+z.{decimals}f",
        "standard_error": ".1f" if card.is_scaled else f".{decimals}f",
        "count": ",d",
        "event_rate": ".1%",
    }
    columns = []
    for name, values in known.items():
        heading, form = _HEADINGS.get(name, name), formats.get(name) or f"z.{_decimals(values)}f"
        if name == "event_rate" and values.ndim == 1 and card.classes is not None:
            heading = f"{heading}: {card.classes[card.event]}"
        for title, column in _by_class(card, heading, values[:shown]).items():
            texts = ("" if math.isnan(value) else format(value, form) for value in column.tolist())
            columns.append([title, *texts])
    return columns


def _cells(card: Card, most_lines: int | None) -> tuple[list[list[str]], str]:
    """The printed table, headings first, and a note on what it leaves out or "".

    A feature is named on its first line only.
    """
    words = chain.from_iterable(
        ((row.feature if row is rows[0] else "", row.condition) for row in rows)
        for rows in rows_by_table(card)
    )
    shown = list(islice(words, most_lines and most_lines + 1))
    numbers = zip(*_number_columns(card, len(shown)), strict=True)
    lines = zip([("feature", "condition"), *shown], numbers, strict=True)
    left_out = sum(len(table.points) for table in card.tables) - len(shown)
    note = f"... and {left_out:,} more lines: see to_text() or to_frame()." if left_out else ""
    return [[*map(printable, (*texts, *values))] for texts, values in lines], note


def as_text(card: Card, most_lines: int | None) -> str:
    cells, note = _cells(card, most_lines)
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    widths[1] = min(widths[1], _WIDEST_ALIGNED_CONDITION)
    cells.insert(1, ["-" * width for width in widths])
    lines = []
    for name, condition, *values in cells:
        *above, condition = _wrap(condition, widths[1])
        for part in above:
            lines.append(f"{name}{_gap(name, widths[0])}  {part}")
            name = ""
        texts = [name + _gap(name, widths[0]), condition + _gap(condition, widths[1])]
        texts += [_gap(text, width) + text for text, width in zip(values, widths[2:], strict=True)]
        lines.append("  ".join(texts).rstrip())
    return "\n".join([*lines, note] if note else lines)


def as_html(card: Card, most_lines: int | None) -> str:
    def line(cells: list[str], tag: str) -> str:
        sides = ["left", "left", *["right"] * (len(cells) - 2)]
        inner = "".join(
            f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{inner}</tr>\n"

    (headings, *body), note = _cells(card, most_lines)
    foot = f'<tfoot><tr><td colspan="{len(headings)}">{note}</td></tr></tfoot>\n' if note else ""
    # The classes keep a notebook's MathJax from reading text between dollar signs as a formula.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">\n'
        f"<thead>{line(headings, 'th')}</thead>\n"
        f"<tbody>{''.join(line(cells, 'td') for cells in body)}</tbody>\n{foot}</table>"
    )


def _width(text: str) -> int:
    """Columns in a terminal: two for a Chinese character, none for a combining accent."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _gap(text: str, width: int) -> str:
    return " " * (width - _width(text))


def _wrap(condition: str, width: int) -> list[str]:
    """Break a list of categories after its commas."""
    if _width(condition) <= width:
        return [condition]
    first, *items = condition.split(", ")
    lines = [first]
    for item in items:
        if _width(f"{lines[-1]}, {item},") <= width:
            lines[-1] += f", {item}"
        else:
            lines[-1] += ","
            lines.append(item)
    return lines
