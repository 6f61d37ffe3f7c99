"""Colours, and text that matplotlib shows as it was written."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._engine.arrays import Floats

GREY = (0.5, 0.5, 0.5, 1.0)
# matplotlib's own font has no Chinese. These come with Linux distributions, macOS and Windows.
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Hiragino Sans GB",
    "Microsoft YaHei",
)


def literal() -> dict[str, Any]:
    """The properties of a user's text, in which dollar signs do not mark a formula."""
    installed = set(font_manager.get_font_names())
    fonts = [*rcParams["font.family"], *(font for font in _CHINESE_FONTS if font in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def colours(count: int) -> list[Any]:
    """As many colours as there are classes."""
    if count <= 10:
        return list(colormaps["tab10"](np.arange(count)))
    return list(colormaps["turbo"](np.linspace(0.03, 0.97, count)))


def legend(ax: Axes, classes: Iterable[Any]) -> None:
    """Name the `colours` of the classes, beside the axes."""
    names = [str(name) for name in classes]
    dots = [Line2D([], [], color=c, marker="o", linestyle="") for c in colours(len(names))]
    # The names are set afterwards, as a legend may drop one that begins with an underscore.
    box = ax.legend(
        dots,
        ["class"] * len(names),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + (len(names) - 1) // 10,
        frameon=False,
        handletextpad=0,
        columnspacing=0.5,
    )
    properties = literal()
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **properties)


def limits(values: Floats, share: float) -> tuple[float, float]:
    """The ends of an axis: the range of the values that can be drawn, and a share of it more.

    Infinity cannot be, nor the thresholds next to it, on which matplotlib's arithmetic overflows.
    """
    drawn = values[np.abs(values, dtype=np.float64) < 1e300]
    low, high = (float(drawn.min()), float(drawn.max())) if len(drawn) else (0.0, 0.0)
    margin = share * (high - low) or share * abs(high) or 1.0
    return low - margin, high + margin
