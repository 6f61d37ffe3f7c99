"""What the exports share: the model that they write, and how it reads categories.

A column whose categories are numbers is given as those numbers. Any other categorical column is
given as text, which the exported model turns into its position among the categories.
"""

from typing import Any

import numpy as np

from ._fitted import Fitted
from ._merging import merged
from ._model import Floats, Model
from ._schema import Schema
from ._structure import are_stumps, owners, require_native


def exported_model(fitted: Fitted, purpose: str) -> Model:
    """A model with the same scores as the fitted one, and as little work per row as can be."""
    model = fitted.model
    require_native(model, purpose)
    return merged(model) if are_stumps(model) and fitted.algorithm != "r2" else model


def _is_exact_number(category: Any) -> bool:
    return isinstance(category, float) or (isinstance(category, int) and abs(category) <= 2**53)


def text_columns(schema: Schema) -> dict[int, list[str]]:
    """The categories of each column that is given as text."""
    columns = {}
    for column, categories in sorted(schema.categories.items()):
        if not all(map(_is_exact_number, categories)):
            texts = columns[column] = [str(category) for category in categories]
            if len(set(texts)) < len(texts):
                raise ValueError(
                    f"Column {schema.display_names[column]!r} has different categories that read "
                    "the same as text, such as 1 and '1', so an export cannot tell them apart."
                )
    return columns


def category_keys(schema: Schema) -> dict[int, Floats]:
    """Per categorical column, the number that stands for each category inside an export."""
    texts = text_columns(schema)
    return {
        column: np.array(range(len(categories)) if column in texts else categories, np.float64)
        for column, categories in schema.categories.items()
    }


def listed_keys(model: Model, schema: Schema) -> Floats:
    """``trees.categories`` as keys, increasing within a node."""
    trees, keys = model.trees, category_keys(schema)
    node = owners(trees.category_start)
    every_key = np.concatenate([[], *(keys[column] for column in sorted(keys))])
    first_key = np.cumsum(model.levels) - model.levels
    listed = every_key[first_key[trees.feature[node]] + trees.categories]
    return listed[np.lexsort((listed, node))]
