"""The panel of a pair of features.

Each cell of the pair's table is drawn the same size. The cuts follow the rows, so a long tail takes
no more room than the bulk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from .._data.columns import Kind
from .._engine.arrays import Floats, Integers
from ._feature_axis import unit, value_texts
from ._panels import Panel, Scale, joined
from ._style import GREY, LABEL_WIDTH, literal, shortened

_MOST_NAMES = 16  # of categories, along one side
_SOME = 5  # So many of the cuts are labelled, or of the categories if they have no room.
_EMPTY = (0.72, 0.72, 0.72)  # a grey that the colour map does not have


def _evenly(count: int, most: int) -> Integers:
    """The middles of equal stretches, which leaves room at the end for the label of the gaps."""
    stretches = min(count, most)
    return (2 * np.arange(stretches) + 1) * count // max(2 * stretches, 1)


@dataclass(frozen=True)
class Side:
    """One feature of a pair, without the ranges in which training had no rows."""

    name: str
    kind: Kind
    cuts: Floats  # the upper ends of the ranges but the last
    names: Sequence[str] | None  # of the ranges, if they hold categories
    has_gaps: bool  # They come last.

    def _ticks(self, is_upright: bool) -> tuple[list[float], list[str], str]:
        """Their places, their labels, and a note on them."""
        if self.names is not None:
            count = len(self.names)
            at = _evenly(count, count if count <= _MOST_NAMES else _SOME)
            note = f"{len(at)} of {count} named" * (len(at) < count)
            return (at + 0.5).tolist(), [self.names[one] for one in at], note
        at = _evenly(len(self.cuts), _SOME if is_upright else _SOME - 1)
        return (at + 1.0).tolist(), value_texts(self.cuts[at], self.kind), unit(self.kind)

    def label(self, axis: Axis, size: int, is_upright: bool) -> None:
        places, texts, note = self._ticks(is_upright)
        if self.has_gaps:
            places, texts = [*places, size - 0.5], [*texts, "(missing)"]
        look = {"size": "small", **literal()}
        is_crowded = self.has_gaps or len(texts) * max(map(len, texts), default=0) > LABEL_WIDTH
        if is_crowded and not is_upright:
            look |= {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axis.set_ticks(places, texts, **look)
        axis.set_label_text(joined([shortened(self.name), note]), size="small", **literal())


@dataclass(frozen=True, kw_only=True)
class HeatMap(Panel):
    """The effects have an axis for the upright side, and one for the other."""

    up: Side
    across: Side
    rows: Integers

    def _lines(self, classes: Sequence[int]) -> Any:
        return self.rows > 0

    def draw(self, ax: Axes, scale: Scale) -> None:
        sizes = np.tensordot(self.rows, np.abs(self.effects[..., scale.classes]), 2)
        k = scale.classes[int(np.argmax(sizes))]
        effects = np.ma.masked_where(self.rows == 0, self.effects[..., k])
        reach = max(-scale.low, scale.high)
        mesh = ax.pcolormesh(effects, cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=True)
        ax.set_facecolor(_EMPTY)
        height, width = effects.shape
        self.up.label(ax.yaxis, height, is_upright=True)
        self.across.label(ax.xaxis, width, is_upright=False)
        if self.up.has_gaps:
            ax.axhline(height - 1, color=GREY, linewidth=0.8)
        if self.across.has_gaps:
            ax.axvline(width - 1, color=GREY, linewidth=0.8)
        # On the scale of the curves most pairs are pale, so their size is given in figures too.
        notes = [f"{effects.min():+.2g} to {effects.max():+.2g}"]
        notes += ["grey: no training rows"] * (not self.rows.all())
        words = "; ".join(notes).replace("-", "\N{MINUS SIGN}")
        ax.xaxis.label.set_text(f"{ax.get_xlabel()}\n{words}")
        bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
        bar.ax.set_ylim(scale.low, scale.high)
        bar.set_label(scale.label([k]), **literal())
