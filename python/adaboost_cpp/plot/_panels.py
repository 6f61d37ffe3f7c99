"""The kinds of panel that show one feature. Their effects have a last axis of classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._data.columns import Kind
from .._engine.arrays import Floats, Integers
from ._feature_axis import FeatureAxis
from ._style import GREY, LIGHT_GREY, colours, literal, shortened

ERRORS = 2  # A band reaches so many standard errors to each side: about 95%.
_MOST_BARS = 16  # lines of bars that fit a panel


@dataclass(frozen=True)
class Scale:
    """What the panels of one picture share."""

    low: float
    high: float
    quantity: str  # what an effect changes, such as "the log-odds"
    classes: Sequence[int]  # those that are drawn, as positions along the effects' last axis
    class_names: Sequence[str]  # by those positions; empty if the score is of no class

    def coloured(self) -> Iterator[tuple[int, Any]]:
        return zip(self.classes, colours(len(self.classes)), strict=True)

    def label(self, classes: Sequence[int], has_errors: bool = False) -> str:
        """For an axis on which the effects on these classes are drawn."""
        is_of_one = self.class_names and len(classes) == 1
        owner = f"of {shortened(self.class_names[classes[0]], 16)}" if is_of_one else ""
        errors = f"± {ERRORS} s.e." if has_errors else ""
        return f"effect on {self.quantity}\n{joined([owner, errors])}".strip()


def joined(notes: Sequence[str]) -> str:
    return "; ".join(filter(None, notes))


@dataclass(frozen=True, kw_only=True)
class Panel:
    """The effects of one feature or pair, ready to draw."""

    title: str
    effects: Floats
    errors: Floats | None = None

    def shown(self, classes: Sequence[int]) -> tuple[Floats, Floats]:
        """The effects that will be drawn for these classes, and their errors."""
        lines = self._lines(classes)
        errors = np.zeros_like(self.effects) if self.errors is None else self.errors
        return self.effects[lines][:, classes], errors[lines][:, classes]

    def _lines(self, classes: Sequence[int]) -> Any:
        """An index for the entries of ``effects`` that will be drawn."""
        return slice(None)

    def draw(self, ax: Axes, scale: Scale) -> None:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class _Numeric(Panel):
    """A feature along the horizontal axis."""

    kind: Kind
    note: str = ""

    def _frame(self, ax: Axes, scale: Scale, axis: FeatureAxis, density: str) -> None:
        axis.apply(ax)
        ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        ax.set_ylim(scale.low, scale.high)
        ax.set_ylabel(scale.label(scale.classes, self.errors is not None), **literal())
        ax.set_xlabel(
            joined([*axis.notes, self.note, density and f"grey: {density}"]), fontsize="small"
        )

    def _mark_gaps(self, ax: Axes, scale: Scale, effects: Floats, count: int) -> None:
        """A dot at the right of the panel, as a missing value has no place on its axis."""
        beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "clip_on": False}
        for k, colour in scale.coloured():
            ax.plot(1.04, effects[k], "o", color=colour, markersize=5, label="_missing", **beside)
            if self.errors is not None:
                ends = effects[k] + ERRORS * self.errors[-1, k] * np.array([-1, 1])
                ax.plot([1.04] * 2, ends.clip(scale.low, scale.high), color=colour, lw=1, **beside)
        words = f"missing: {count:,} row{'s' * (count != 1)}"
        ax.text(1.08, 0.5, words, transform=ax.transAxes, rotation=90, va="center", size="small")


@dataclass(frozen=True, kw_only=True)
class Curve(_Numeric):
    """A step function. The effects are for the ranges between the cuts, and then for gaps."""

    cuts: Floats
    training_rows: Integers | None  # by the effects, if they are known
    values: Floats | None  # of the user's rows, which come before the training rows

    @property
    def _gaps(self) -> int:
        if self.values is not None:
            return int(np.isnan(self.values).sum())
        return 0 if self.training_rows is None else int(self.training_rows[-1])

    def _lines(self, classes: Sequence[int]) -> Any:
        return slice(None if self._gaps else -1)

    def _axis(self) -> FeatureAxis:
        cuts, rows = self.cuts, self.training_rows
        if self.values is not None:
            counts = np.r_[np.zeros(len(cuts)), np.ones(len(self.values))]
            return FeatureAxis.around(self.kind, np.r_[cuts, self.values], counts)
        counts = np.ones(len(cuts)) if rows is None else (rows[:-2] + rows[1:-1]) / 2
        # The outer ranges have no known end. They are drawn about as wide as the others.
        return FeatureAxis.around(self.kind, cuts, counts, 1 / max(len(cuts), 2))

    def draw(self, ax: Axes, scale: Scale) -> None:
        axis, has_counts = self._axis(), self.training_rows is not None and len(self.cuts) > 0
        self._frame(
            ax, scale, axis, "training rows" * has_counts if self.values is None else "rows"
        )
        edges = axis.positions(axis.edges(self.cuts))
        for k, colour in scale.coloured():
            ax.stairs(self.effects[:-1, k], edges, baseline=None, color=colour, linewidth=1.8)
        if self.errors is not None:
            for k, colour in scale.coloured():
                steps, reach = self.effects[:-1, k], ERRORS * self.errors[:-1, k]
                look = {"color": colour, "alpha": 0.22, "linewidth": 0, "zorder": 0.5}
                ax.stairs(steps + reach, edges, baseline=steps - reach, fill=True, **look)
        if self.values is not None:
            axis.draw_values(ax, self.values)
        else:
            axis.tick_cuts(ax, self.cuts)
            if self.training_rows is not None and has_counts:
                axis.draw_ranges(ax, self.cuts, self.training_rows[:-1])
        if self._gaps:
            self._mark_gaps(ax, scale, self.effects[-1], self._gaps)


@dataclass(frozen=True, kw_only=True)
class Cloud(_Numeric):
    """A dot per row."""

    values: Floats

    def draw(self, ax: Axes, scale: Scale) -> None:
        axis = FeatureAxis.around(self.kind, self.values, np.ones(len(self.values)))
        self._frame(ax, scale, axis, "rows")
        positions, gaps = axis.positions(axis.inside(self.values)), np.isnan(self.values)
        for k, colour in scale.coloured():
            effects = self.effects[:, k]
            ax.scatter(positions, effects, 8, color=colour, alpha=0.5, lw=0, rasterized=True)
        axis.draw_values(ax, self.values)
        if gaps.any():
            self._mark_gaps(ax, scale, self.effects[gaps].mean(axis=0), int(gaps.sum()))


@dataclass(frozen=True, kw_only=True)
class Bars(Panel):
    """A line of bars for each category, or group of them. Of many, the largest are shown."""

    names: Sequence[str]
    rows: Integers | None

    def _lines(self, classes: Sequence[int]) -> Integers:
        effects = self.effects[:, classes]
        largest = np.argsort(-np.abs(effects).max(axis=1), kind="stable")[:_MOST_BARS]
        return largest[np.argsort(effects[largest, 0], kind="stable")]

    def draw(self, ax: Axes, scale: Scale) -> None:
        shown, height = self._lines(scale.classes), 0.8 / len(scale.classes)
        lines = np.arange(len(shown))
        for at, (k, colour) in enumerate(scale.coloured()):
            middles, effects = lines + 0.4 - (at + 0.5) * height, self.effects[shown, k]
            ax.barh(middles, effects, height, color=colour)
            if self.errors is not None:
                reach = ERRORS * self.errors[shown, k]
                ax.hlines(middles, effects - reach, effects + reach, "k", lw=min(2.5 * height, 1))
        ax.set_yticks(lines, [self.names[line] for line in shown], size="small", **literal())
        ax.axvline(0, color=GREY, linewidth=0.8)
        if len(scale.classes) > 1:
            ax.hlines(lines[1:] - 0.5, scale.low, scale.high, LIGHT_GREY, lw=0.6)
        spare = max(4 - len(shown), 0) / 2 + 0.6  # Two bars need not fill the panel.
        ax.set(xlim=(scale.low, scale.high), ylim=(-spare, len(shown) - 1 + spare))
        if self.rows is not None:
            ax.text(1.02, 1, "rows", transform=ax.transAxes, va="bottom", size="small", color=GREY)
            beside = ax.get_yaxis_transform()
            for line, count in enumerate(self.rows[shown].tolist()):
                ax.text(
                    1.02, line, f"{count:,}", transform=beside, va="center", size="small", c=GREY
                )
        label = scale.label(scale.classes, self.errors is not None)
        omitted = f"largest {len(shown)} of {len(self.names):,}" * (len(shown) < len(self.names))
        ax.set_xlabel(label, **literal())
        ax.set_ylabel(omitted, fontsize="small")
