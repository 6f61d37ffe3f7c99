"""The lines of `plot.learning_curve`."""

import textwrap
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from .._data.accuracy import accuracy
from .._engine.arrays import Floats
from .._fitted.link import targets
from .._fitted.record import BlendedBooster, Fitted
from ._style import colours, legend

_MOST_MARKED_ROUNDS = 20  # A curve of no more has a marker on each.
_LEGEND_WIDTH = 40  # in characters
_WIDEST_LINEAR_RANGE = 10  # A greater ratio of losses would flatten the ends of the curves.


def _staged_blend(model: Any, X: Any) -> Iterator[NDArray[Any]]:
    """A blend's predictions when each booster has had one round, then two, and so on."""
    fitted: Fitted = model._require_fit()
    assert fitted.blend is not None
    predictor, table, threads = fitted.predictor(model.backend), model._table(X), model._threads()
    scores = np.zeros((table.values.shape[0], fitted.model.outputs))
    for members in list(zip_longest(*fitted.blend.members())) or [(0,)]:
        for member in members:
            if member is not None:
                scores += predictor.member_scores(table, threads, member)
        yield fitted.link.labels(scores) if fitted.link else targets(fitted.algorithm, scores, 1.0)


def errors(model: Any, X: Any, y: Any) -> list[float]:
    """One less the model's ``score`` on these rows, after each round."""
    if model._require_fit().blend is None:
        return [1 - score for score in model.staged_score(X, y)]
    stages = _staged_blend(model, X)
    if model._is_classifier:
        first = next(stages)
        score = accuracy(y, len(first), None)
        return [1 - score(labels) for labels in chain([first], stages)]
    return [1 - r2_score(y, predicted) for predicted in stages]


def _count_rounds(ax: Axes, name: str = "round") -> None:
    ax.set_xlabel(name)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def draw_errors(ax: Axes, curves: dict[str, list[float]], is_classifier: bool) -> Axes:
    for name, curve in curves.items():
        marker = "o" * (len(curve) <= _MOST_MARKED_ROUNDS)
        ax.plot(range(1, len(curve) + 1), curve, label=name, marker=marker)
    _count_rounds(ax)
    ax.set_ylabel("error" if is_classifier else "unexplained variance")
    ax.update_datalim([(1, 0)])
    ax.autoscale_view()
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper right")
    return ax


def validated_boosters(fitted: Fitted) -> list[BlendedBooster]:
    """The boosters that have a validation curve. AdaBoost counts as a blend of one."""
    if fitted.blend is not None:
        boosters = fitted.blend.boosters
    else:
        curve: Floats = fitted.require_rounds().history.get("validation_loss", np.empty(0))
        boosters = (BlendedBooster({"n_estimators": len(fitted.model.kind)}, 1.0, curve),)
    return [booster for booster in boosters if len(booster.validation_curve)]


def _descriptions(boosters: list[BlendedBooster]) -> list[str]:
    """Each booster by the settings in which they differ. The bags of one kind read the same."""
    names = [
        name
        for name in boosters[0].settings
        if name != "n_estimators" and len({b.settings.get(name) for b in boosters}) > 1
    ]

    def text(value: object) -> str:
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    return [", ".join(f"{n}={text(b.settings.get(n))}" for n in names) for b in boosters]


def draw_validation(ax: Axes, boosters: list[BlendedBooster]) -> Axes:
    """A line per booster, in the colour of its kind, and a dot on the last round that it kept."""
    descriptions = _descriptions(boosters)
    kinds = list(dict.fromkeys(descriptions))
    palette, lines, dots = dict(zip(kinds, colours(len(kinds)), strict=True)), {}, []
    for booster, kind in zip(boosters, descriptions, strict=True):
        curve, kept = booster.validation_curve, booster.kept_rounds
        [lines[kind]] = ax.plot(range(1, len(curve) + 1), curve, color=palette[kind], linewidth=1.2)
        if 1 <= kept <= len(curve):
            dots.append((kept, curve[kept - 1], palette[kind]))
    handles: dict[str, Any] = {
        textwrap.fill(kind, _LEGEND_WIDTH): line for kind, line in lines.items() if kind
    }
    if dots:
        rounds, losses, fills = zip(*dots, strict=True)
        handles["last round kept"] = ax.scatter(rounds, losses, 36, fills, edgecolors="k", zorder=3)
    _count_rounds(ax)
    _scale_losses(ax, np.concatenate([booster.validation_curve for booster in boosters]))
    if handles:
        legend(ax, list(handles.values()), handles, loc="upper right", fontsize="small")
    return ax


def draw_cycles(ax: Axes, losses: Floats) -> Axes:
    """An additive model's validation loss."""
    ax.plot(range(1, len(losses) + 1), losses, marker="o" * (len(losses) <= _MOST_MARKED_ROUNDS))
    _count_rounds(ax, "cycle through the terms")
    _scale_losses(ax, losses)
    return ax


def _scale_losses(ax: Axes, losses: Floats) -> None:
    ax.set_ylabel("validation loss")
    if 0 < losses.min() < losses.max() / _WIDEST_LINEAR_RANGE:
        ax.set_yscale("log")
