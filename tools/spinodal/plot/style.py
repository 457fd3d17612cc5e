"""Colours, line styles and scales. The colours are Okabe and Ito's, or tints of them, and so safe for colour-blind
readers, up to seven curves."""
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.patches import Patch, Rectangle
from numpy.typing import NDArray

from . import notation

Floats = NDArray[np.float64]

INK = "#1f2933"
GREY = "#7b8794"
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"

_MORE_COLOURS = ["#882255", "#999933", "#332288", "#8c564b", "#44aa99", "#aa4499", "#117733"]

LAYER_KEY = "layer"  # the gid of a legend's entry that says what a colour stands for

THRESHOLD_LINES: dict[str, dict[str, Any]] = {
    "amp": {"color": INK, "linewidth": 1.8, "zorder": 2.5},
    "it": {"color": "#9c3400", "linewidth": 1.5, "linestyle": (0, (4, 1.6))},
    "informed": {"color": "#8a6500", "linewidth": 1.0, "linestyle": (0, (5, 1.5, 1, 1.5))},
    "counting": {"color": INK, "linewidth": 1.2, "linestyle": (0, (1, 1.8))},
    "detect": {"color": GREY, "linewidth": 0.9},
    "amp_recovery": {"color": "#005a8e", "linewidth": 1.2},
    "it_recovery": {"color": "#005a8e", "linewidth": 1.0, "linestyle": (0, (6, 2.4)), "zorder": 1.9},
    "student_amp": {"color": PURPLE, "linewidth": 1.8},
    "rsb": {"color": "#332288", "linewidth": 1.5},
    "zero_entropy": {"color": "#332288", "linewidth": 1.2, "linestyle": (0, (4, 1.6))},
}

# What spinodal-plot uses. For the same look in your own figures: matplotlib.style.use(spinodal.plot.STYLE).
STYLE: dict[str, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"], "mathtext.fontset": "stix", "font.size": 12,
    "axes.titlesize": 12, "axes.titlepad": 9,
    "axes.labelsize": 13, "legend.fontsize": 11, "legend.frameon": False,
    "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": INK, "xtick.color": INK, "ytick.color": INK,
    "axes.linewidth": 0.7, "xtick.major.width": 0.7, "ytick.major.width": 0.7, "legend.handlelength": 2.2,
    "pdf.fonttype": 42, "savefig.bbox": "tight", "savefig.pad_inches": 0.12,
}

_WIDE_RANGE = 30  # a ratio of largest to smallest value from which a logarithmic scale reads better
_GOLDEN = (math.sqrt(5) - 1) / 2
_MOST_DECADES = 12
_MOST_TICKS = {"x": 5, "y": 8}  # on a logarithmic scale that has a place for 0
_AS_GOOD_AS_ZERO = 0.1  # of the least predicted error above 0


def colours() -> Iterator[str]:
    yield from (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, *_MORE_COLOURS)
    for k in itertools.count():  # steps of the golden angle never come back
        yield to_hex(hsv_to_rgb((k * _GOLDEN % 1, 0.7, 0.75)))


def markers() -> Iterator[str]:
    return itertools.cycle("osD^vP<>X")


def positive(values: Floats) -> Floats:
    return values[np.isfinite(values) & (values > 0)]


def is_geometric(values: Floats) -> bool:
    """Whether the sorted values of an axis are spaced more evenly on a logarithmic scale than on a linear one."""
    values = positive(values)
    if values.size < 3:
        return values.size == 2 and bool(values[1] > _WIDE_RANGE * values[0])
    steps, log_steps = np.diff(values), np.diff(np.log(values))
    return bool(log_steps.std() / log_steps.mean() < 0.7 * steps.std() / steps.mean())


def set_log_scale(ax: Axes, side: str, low: float, high: float) -> None:
    """A logarithmic scale, with plain numbers as its labels if there are few decades."""
    ax.set(**{f"{side}scale": "log"})
    if high < 300 * low and low >= 1e-2:
        axis = getattr(ax, f"{side}axis")
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high > 12 * low else (1, 1.5, 2, 3, 4, 6, 8)))
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(ticker.NullFormatter())


def _set_log_scale_with_zero(ax: Axes, side: str, low: float, high: float) -> None:
    """The place of 0 and the labelled decades keep their share of the side, however many decades there are."""
    first, last, ticks = math.floor(math.log10(low)), math.floor(math.log10(high)), _MOST_TICKS[side]
    getattr(ax, f"set_{side}scale")("symlog", linthresh=10.0 ** first, linscale=max(0.5, (last - first) / ticks))
    decades = np.arange(first, last + 1, math.ceil((last - first + 1) / ticks))
    getattr(ax, f"{side}axis").set_major_locator(ticker.FixedLocator([0, *10.0 ** decades]))


def set_key_axis(ax: Axes, side: str, key: str, values: Floats) -> None:
    """Labels the "x" or "y" side, with the scale on which the grid's values are evenly spaced."""
    ax.set(**{f"{side}label": notation.axis_label(key)})
    if np.isinf(values).any():
        warnings.warn(f"{key} = inf has no place on a side of a figure, and is left out there; draw it with "
                      f"--select {key}=inf")
    if not is_geometric(values) or values.min() < 0:
        return
    low, high = positive(values)[[0, -1]]
    if values.min() == 0:
        _set_log_scale_with_zero(ax, side, low, high)
    else:
        set_log_scale(ax, side, low, high)


def error_range(errors: Floats) -> tuple[float, float]:
    """The part of the errors that a logarithmic scale can show."""
    errors = positive(errors)
    return (max(errors.min(), errors.max() * 10.0 ** -_MOST_DECADES), errors.max()) if errors.size else (1, 1)


def set_error_axis(ax: Axes, error: str, scale: str | None = None) -> None:
    """Scales the y side to what has been drawn: logarithmic for a wide range, and with a place for an error of 0."""
    ax.set_ylabel(f"error  {notation.error_symbol(error)}")

    def heights(lines: Iterable[Any]) -> Floats:
        return np.concatenate([np.empty(0), *(np.asarray(line.get_ydata(), dtype=float) for line in lines)])

    drawn, curves = heights(ax.lines), heights(line for line in ax.lines if line.get_linestyle() != "None")
    # Where the prediction is exactly 0, a trial's tiny error says only when its algorithm stopped.
    negligible = _AS_GOOD_AS_ZERO * error_range(curves)[0] if (curves == 0).any() else 0
    low, high = error_range(drawn[drawn > negligible])
    if scale == "linear" or high < _WIDE_RANGE * low:
        return
    if np.nanmin(drawn) < low and scale is None:
        _set_log_scale_with_zero(ax, "y", low, 2 * high)
        ax.set_ylim(-0.25 * ax.yaxis.get_transform().linthresh, 2 * high)
    else:
        ax.set(yscale="log", ylim=(low / 1.8, high * 1.8))


def draw_means(ax: Axes, xs: Floats, means: Floats, sems: Floats, **look: Any) -> None:
    """Points with their standard errors; a mean of one trial has none."""
    known = np.isfinite(means)
    if known.any():
        ax.errorbar(xs[known], means[known], np.nan_to_num(sems[known]), elinewidth=0.9, zorder=4, **look)


def add_swatch(ax: Axes, label: str, **look: Any) -> None:
    """An entry of the legend for a region."""
    ax.add_artist(Rectangle((0, 0), 0, 0, edgecolor=GREY, linewidth=0.5, label=label, in_layout=False, **look))


def legend_entries(axes: Iterable[Axes]) -> dict[str, Artist]:
    """Each label of these panels once: the colours first, and the regions last."""
    entries = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels())}
    return dict(sorted(entries.items(), key=lambda entry: (not _is_layer_key(entry[1]), isinstance(entry[1], Patch))))


def _is_layer_key(handle: Any) -> bool:
    return isinstance(handle, Artist) and handle.get_gid() == LAYER_KEY


def add_legend(ax: Axes) -> None:
    if entries := legend_entries([ax]):
        ax.legend(entries.values(), entries.keys())
