"""Colours, and text that matplotlib shows as it was written."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray

from .._engine.arrays import Floats

GREY = (0.5, 0.5, 0.5, 1.0)
LIGHT_GREY = (0.85, 0.85, 0.85, 1.0)
# In characters: what fits beside a panel, and across one.
LABEL_WIDTH, _TITLE_WIDTH = 24, 30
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


def shortened(text: str, width: int = LABEL_WIDTH) -> str:
    """A long text loses its middle, as names that are alike tend to differ at an end."""
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}\N{HORIZONTAL ELLIPSIS}{text[-((width - 1) // 2) :]}"


def short_names(names: Sequence[str]) -> list[str]:
    """`shortened`, but up to twice as long if two names would read the same."""
    for width in range(LABEL_WIDTH, 2 * LABEL_WIDTH + 1, 4):
        labels = [shortened(name, width) for name in names]
        if len(set(labels)) == len(set(names)):
            break
    return labels


def wrapped(text: str) -> str:
    """A long text on about three lines at most."""
    if len(text) <= _TITLE_WIDTH:
        return text
    return textwrap.fill(shortened(text, 3 * _TITLE_WIDTH), _TITLE_WIDTH)


def colours(count: int) -> list[Any]:
    """As many colours as there are classes."""
    if count <= 10:
        return list(colormaps["tab10"](np.arange(count)))
    return list(colormaps["turbo"](np.linspace(0.03, 0.97, count)))


def legend(
    owner: Axes | Figure, handles: Sequence[Artist], names: Iterable[str], **options: Any
) -> None:
    """A legend whose names are shown as they were written."""
    # The names are set afterwards, as a legend may drop one that begins with an underscore.
    box, properties = owner.legend(handles, ["name"] * len(handles), **options), literal()
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **properties)


def class_legend(
    owner: Axes | Figure, classes: Iterable[Any], title: str | None = None, inches: float = 0
) -> None:
    """Name the `colours` of the classes, at the right of a figure or so far right of some axes."""
    names = [wrapped(str(name)) for name in classes]
    dots = [Line2D([], [], color=c, marker="o", linestyle="") for c in colours(len(names))]
    place: dict[str, Any] = {"loc": "outside right upper"}
    if isinstance(owner, Axes):
        shifted = owner.transAxes + ScaledTranslation(inches, 0, owner.figure.dpi_scale_trans)
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "bbox_transform": shifted}
    legend(
        owner,
        dots,
        names,
        title=title,
        ncols=1 + (len(names) - 1) // 10,
        frameon=False,
        handletextpad=0,
        columnspacing=0.5,
        **place,
    )


def is_drawable(values: Floats) -> NDArray[np.bool_]:
    """Infinity is not, nor the thresholds next to it, on which matplotlib overflows."""
    return np.abs(values, dtype=np.float64) < 1e300


def limits(values: Floats, share: float) -> tuple[float, float]:
    """The ends of an axis: the range of the values that can be drawn, and a share of it more."""
    drawn = values[is_drawable(values)]
    low, high = (float(drawn.min()), float(drawn.max())) if len(drawn) else (0.0, 0.0)
    margin = share * (high - low) or share * abs(high) or 1.0
    return low - margin, high + margin
