"""`plot.feature_effects`: which panels and classes it draws, their one scale, and the figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from numpy.typing import NDArray

from .._data.parameters import is_integer
from .._data.schema import Schema
from .._engine.algorithms import LinkFunction
from .._estimators.base import Estimator
from .._fitted.record import Fitted
from ._panels import ERRORS, Panel, Scale
from ._sources import Features, source_of
from ._style import class_legend, limits, literal, wrapped

_FEATURES, _TERMS = 6, 12  # how many panels there are, unless the user says
_MOST_CLASSES = 5  # whose bands can be told apart
_BAND_ROOM = 0.25  # Bands may widen the scale by this share of the effects' range on each side.
_PANEL_INCHES = 4.6, 3.4
_BESIDE_PANEL = 0.8  # the inches that counts of rows or a colour bar take
_QUANTITIES = {
    LinkFunction.VOTES: "the score",
    LinkFunction.LOGIT: "the log-odds",
    LinkFunction.IDENTITY: "the prediction",
    LinkFunction.LOG: "log(prediction)",
}


def _listed(value: Any) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_list else [value]


def _position(feature: Any, schema: Schema, is_in_term: bool) -> int:
    """A number is a position, except that in a term it is first a name, as ``terms_`` has them."""
    if isinstance(feature, str) and feature in schema.display_names:
        return schema.display_names.index(feature)
    if is_in_term and (position := schema.position(feature)) is not None:
        return position
    if is_integer(feature) and 0 <= feature < schema.n_features:
        return int(feature)
    raise ValueError(f"features names {feature!r}, which is no column of the model.")


def _named(entry: Any, fitted: Fitted) -> Features:
    names = _listed(entry)
    if len(names) == 2 and fitted.additive is None:
        raise ValueError(f"features names the pair {entry!r}, but only additive models have pairs.")
    if len(names) not in (1, 2):
        raise ValueError(f"features names {entry!r}, which is neither a column nor a pair.")
    return tuple(sorted(_position(name, fitted.schema, not is_integer(entry)) for name in names))


def _class_names(fitted: Fitted, columns: int) -> list[str]:
    """The class that each column of the effects is for, where the scale's label needs it."""
    if fitted.link is None or (columns == 1 and fitted.algorithm.link is LinkFunction.VOTES):
        return []
    return [str(name) for name in fitted.link.classes[-columns:]]


def _chosen_classes(fitted: Fitted, panels: Sequence[Panel], classes: Any) -> list[int]:
    every = list(range(panels[0].effects.shape[-1]))
    if classes is None:
        if fitted.additive is None:
            return every
        sizes = sum(np.abs(panel.shown(every)[0]).mean(axis=0) for panel in panels)
        return sorted(np.argsort(-np.asarray(sizes), kind="stable")[:_MOST_CLASSES].tolist())
    if len(every) == 1:
        raise ValueError("classes needs a model of more than two classes: this has one score.")
    known, wanted = list(fitted.require_link().classes), _listed(classes)
    if not wanted:
        raise ValueError("classes is empty.")
    for name in wanted:
        if name not in known:
            raise ValueError(f"classes names {name!r}, which is no class of the model.")
    return list(dict.fromkeys(map(known.index, wanted)))


def _shared_scale(fitted: Fitted, panels: Sequence[Panel], classes: Sequence[int]) -> Scale:
    """It holds 0 and every effect. The wide band of a rare value may be cut off."""
    shown = (panel.shown(classes) for panel in panels)
    effects, errors = (np.concatenate(parts).ravel() for parts in zip(*shown, strict=True))
    bands = np.r_[0, effects - ERRORS * errors, effects + ERRORS * errors]
    low, high = limits(bands.clip(*limits(np.r_[0, effects], _BAND_ROOM)), 0.05)
    columns, link = panels[0].effects.shape[-1], fitted.algorithm.link
    # The softmax's inputs are not the log-odds of one class against the rest.
    quantity = "the logit" if link is LinkFunction.LOGIT and columns > 1 else _QUANTITIES[link]
    return Scale(low, high, quantity, classes, _class_names(fitted, columns))


def _heading(sizes: dict[Features, float], chosen: Sequence[Features]) -> str:
    """How much of an additive model the picture shows."""
    if not sizes:
        return "The model has no terms: every row gets the same score"
    shown = sizes.keys() & chosen
    if len(shown) == len(sizes):
        return "All terms of the model"
    share = sum(sizes[term] for term in shown) / (sum(sizes.values()) or 1)
    return f"{len(shown)} of {len(sizes):,} terms, with {share:.0%} of the importance"


def _new_axes(count: int) -> NDArray[np.object_]:
    columns = min(count, 2 if count == 4 else 3)
    lines, (width, height) = math.ceil(count / columns), _PANEL_INCHES
    # The spare inches are for a legend and a heading.
    figure = plt.figure(figsize=(width * columns + 1, height * lines + 0.5), layout="constrained")
    return np.array([figure.add_subplot(lines, columns, at + 1) for at in range(count)])


def draw_effects(
    estimator: Estimator, X: Any, features: Any, classes: Any, given: NDArray[np.object_] | None
) -> NDArray[np.object_]:
    """Draw on the ``given`` axes, or else on a new figure, and return those that were used."""
    fitted, source = estimator._require_fit(), source_of(estimator, X)
    if features is None:
        most = _FEATURES if fitted.additive is None else _TERMS
        ranked = sorted(source.sizes, key=lambda term: -source.sizes[term])
        chosen = ranked[: most if given is None else len(given)] or [(0,)]
    else:
        chosen = [_named(entry, fitted) for entry in _listed(features)]
    if not chosen:
        raise ValueError("features is empty.")
    if given is not None and len(given) < len(chosen):
        raise ValueError(f"There are {len(chosen)} features to draw, but {len(given)} axes.")
    panels = [source.panel(term) for term in chosen]
    scale = _shared_scale(fitted, panels, _chosen_classes(fitted, panels, classes))

    axes = _new_axes(len(panels)) if given is None else given[: len(panels)]
    for ax, panel in zip(axes, panels, strict=True):
        ax.set_title(wrapped(panel.title), loc="left", **literal())
        panel.draw(ax, scale)
    if given is None and fitted.additive is not None:
        axes[0].figure.suptitle(_heading(source.sizes, chosen))
    drawn, known = len(scale.classes), len(scale.class_names)
    if drawn > 1 and any(len(term) == 1 for term in chosen):
        class_legend(
            axes[0].figure if given is None else axes[-1],
            [scale.class_names[k] for k in scale.classes],
            f"{drawn} of {known}\nclasses" if drawn < known else None,
            _BESIDE_PANEL,
        )
    return axes
