"""A fitted model as one C file: constant tables, which the functions of `c_source` read."""

import re
from collections.abc import Iterable, Sequence
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.schema import UNKNOWN, Schema
from .._engine.algorithms import Aggregation, LinkFunction
from .._engine.arrays import Floats
from .._engine.model import LINEAR, TREE, Model
from .._engine.model_edits import input_starts, weighted_votes
from .._engine.ragged import owners, starts
from .._fitted.link import MOST_EXPONENT, Link
from .._fitted.record import Fitted
from . import c_source as source
from .preparation import category_keys, exported_model, listed_keys, text_columns

# Octal escapes end after three digits whatever follows, and "?" could begin a trigraph.
ESCAPES = [chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in range(256)]


def _literal(value: float) -> str:
    """A double in C, which has no name for infinity or NaN without a header."""
    if np.isnan(value):
        return "1e300 * 1e300 * 0"
    return repr(float(value)).replace("inf", "1e300 * 1e300")


class _File:
    """The text so far. The user's words enter only through `texts`, as string literals."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.parts: list[str] = []

    def code(self, *templates: str) -> None:
        names = {"p": self.prefix, "P": self.prefix.upper()}
        self.parts += [Template(template).substitute(names) for template in templates]

    def define(self, **counts: int) -> None:
        self.code("".join(f"#define ${{P}}_{name} {count}\n" for name, count in counts.items()))

    def _array(self, kind: str, name: str, items: Sequence[str], per_line: int) -> None:
        items = items or ["0"]  # C has no empty arrays
        lines = (", ".join(items[i : i + per_line]) for i in range(0, len(items), per_line))
        body = ",\n  ".join(lines)
        self.parts.append(f"{kind} {self.prefix}_{name}[] = {{\n  {body}\n}};\n")

    def integers(self, **arrays: ArrayLike) -> None:
        """Each in the narrowest type that C promises to hold it."""
        for name, values in arrays.items():
            largest = np.abs(values).max(initial=0)
            kind = "signed char" if largest < 2**7 else "short" if largest < 2**15 else "long"
            self._array(f"static const {kind}", name, list(map(str, np.ravel(values).tolist())), 16)

    def doubles(self, **arrays: Floats) -> None:
        for name, values in arrays.items():
            literals = list(map(_literal, values.ravel().tolist()))
            self._array("static const double", name, literals, 4)

    def double(self, name: str, value: float) -> None:
        self.code(f"static const double ${{p}}_{name} = {_literal(value)};\n")

    def texts(self, name: str, texts: Iterable[Any], storage: str = "") -> None:
        literals = []
        for text in map(str, texts):
            if "\0" in text:
                raise ValueError(f"to_c cannot write {text!r}: a NUL would end the C string.")
            literals.append(f'"{"".join(ESCAPES[byte] for byte in text.encode())}"')
        self._array(f"{storage}const char *const", name, literals, 1)


def _write_categories(file: _File, schema: Schema) -> None:
    columns = text_columns(schema)
    if not columns:
        return
    entries = sorted((j, text, code) for j in columns for code, text in enumerate(columns[j]))
    file.texts("texts", (text for _, text, _ in entries), "static ")
    file.integers(
        text_code=[code for _, _, code in entries],
        first_text=np.searchsorted([j for j, _, _ in entries], np.arange(schema.n_features + 1)),
    )
    file.code(source.CATEGORY)


def _write_orders(file: _File, schema: Schema) -> None:
    keys = category_keys(schema, ordered=True)
    file.define(ORDERED=len(keys))
    file.integers(
        ordered=list(keys),
        first_key=starts([len(column) for column in keys.values()]),
        key_code=np.concatenate([np.argsort(column) for column in keys.values()]),
    )
    file.doubles(key=np.concatenate([np.sort(column) for column in keys.values()]))
    file.double("unknown", UNKNOWN if schema.unknown_apart else np.nan)
    file.code(source.ENCODE)


def _write_trees(file: _File, model: Model, schema: Schema, votes: Floats) -> None:
    trees = model.trees
    value = trees.threshold.copy()
    if model.outputs == 1:
        value[owners(trees.votes.start)] = votes
    else:
        file.integers(first_vote=trees.votes.start, vote_output=trees.votes.index)
        file.doubles(vote=votes)
    file.doubles(value=value)
    file.integers(
        feature=trees.feature,
        missing_left=trees.missing_left,
        right=np.where(trees.feature < 0, 0, trees.right + trees.start[owners(trees.start)]),
    )
    if len(trees.categories):
        file.integers(first_listed=trees.category_start)
        file.doubles(listed=listed_keys(model, schema))
    file.code(source.LEAF % (source.BY_CATEGORY if len(trees.categories) else ""))


def _write_perceptrons(file: _File, model: Model, schema: Schema) -> None:
    linears, first = model.linears, input_starts(model.levels)[:-1]
    # The coefficients of each column's categories are put in the order of their keys.
    key, order = np.zeros(linears.coef.shape[2]), np.arange(linears.coef.shape[2])
    for column, keys in category_keys(schema).items():
        inputs = first[column] + np.arange(len(keys))
        key[inputs], order[inputs] = np.sort(keys), inputs[np.argsort(keys)]
    file.define(INPUTS=len(key))
    file.integers(levels=model.levels, first_input=first)
    file.doubles(input_key=key, coef=linears.coef[:, :, order], intercept=linears.intercept)
    file.doubles(fill=linears.fill, weight=model.weight[model.kind == LINEAR])
    file.code(source.PERCEPTRON)


def _write_scores(file: _File, model: Model, schema: Schema) -> None:
    steps = ""
    if schema.ordered:
        _write_orders(file, schema)
    if (model.kind == LINEAR).any():
        _write_perceptrons(file, model, schema)
        steps += source.ADD_PERCEPTRON
    if (model.kind == TREE).any():
        _write_trees(file, model, schema, weighted_votes(model))
        steps += source.ADD_VOTE if model.outputs == 1 else source.ADD_VOTES
    file.doubles(base_score=model.intercept)
    file.code(source.SCORES % (source.ENCODE_ROW if schema.ordered else "", steps))


def _write_probabilities(file: _File, fitted: Fitted, link: Link) -> None:
    one_output = fitted.model.outputs == 1
    if len(link.active) == 1 and not link.multilabel:
        steps = source.ONE_CLASS
    elif link.averaged:
        file.double("total", fitted.total)
        steps = source.TWO_SHARES if one_output else source.SHARES
    else:
        file.double("scale", link.scale)
        file.code(source.EXP)
        steps = source.SOFTMAX
        if one_output or link.multilabel:
            file.code(source.LOGISTIC)
            steps = source.LOGISTICS if link.multilabel else source.TWO_LOGISTICS
    file.code(source.PREDICT_PROBA % steps)


def _write_classes(file: _File, fitted: Fitted, link: Link) -> None:
    file.define(CLASSES=len(link.classes))
    file.texts("class_names", link.classes)
    if link.multilabel:
        file.code(source.PREDICT_LABELS)
    else:
        file.integers(**{"class": link.active})
        if len(link.active) == 2:
            file.double("cut", link.cut)
        file.code(source.PREDICT % (source.BY_CUT if len(link.active) == 2 else source.BY_LARGEST))
    _write_probabilities(file, fitted, link)


def to_c(fitted: Fitted, prefix: str = "model") -> str:
    """The text of a C99 file, every name in which begins with ``prefix``."""
    model, schema = exported_model(fitted, "to_c"), fitted.schema
    if not isinstance(prefix, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(f"prefix must be a letter, then letters, digits or '_', not {prefix!r}.")

    file = _File(prefix)
    file.code(source.HEADER)
    file.define(FEATURES=schema.n_features, OUTPUTS=model.outputs, MEMBERS=len(model.kind))
    file.texts("feature_names", schema.display_names)
    _write_categories(file, schema)
    # A tree starts at its root, and the n-th perceptron at -n.
    perceptrons = np.arange(len(model.linears.coef))
    file.integers(start=np.append(model.trees.start[:-1], -1 - perceptrons))
    if len(model.trees.categories) or schema.ordered or (model.kind == LINEAR).any():
        file.code(source.FIND)
    if fitted.algorithm.aggregation is Aggregation.MEDIAN:
        _write_trees(file, model, schema, model.trees.votes.value)
        file.doubles(weight=model.weight)
        file.code(source.MEDIAN)
    else:
        _write_scores(file, model, schema)
        if fitted.link is not None:
            _write_classes(file, fitted, fitted.link)
        elif fitted.algorithm.link is LinkFunction.LOG:
            file.double("most_exponent", MOST_EXPONENT)
            file.code(source.EXP, source.EXP_OF_SCORE)
        else:
            file.double("total", fitted.divisor)
            file.code(source.DIVIDED_SCORE)
    return "\n".join(file.parts)
