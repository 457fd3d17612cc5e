"""Thresholds against a key, and the measured sample complexity beside them."""
import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..results import Results
from . import notation
from .slices import along_key, choose_axis, group_of, one_slice, over, series, slice_title, varied_axes
from .style import (GREY, Floats, add_legend, canvas, colours, is_geometric, markers, positive, set_key_axis,
                    set_log_scale)
from .transitions import draw_transitions, thresholds_of

# Thresholds diverge, so the picture ends at this many times their median.
_HEADROOM = 12


def _threshold_values(results: Results, x: str, xs: Floats) -> Floats:
    """Those that lie within the range of xs."""
    found = [values.sel({x: slice(xs[0], xs[-1])}) if x in values.dims else values
             for _, _, values in thresholds_of(results)]
    return positive(np.concatenate([np.empty(0), *(values.values.ravel() for values in found)]))


def _set_sides(ax: Axes, x: str, xs: Floats, y: str, low: float, high: float) -> None:
    set_key_axis(ax, "x", x, xs)
    ax.plot(xs, np.full(xs.size, low), linestyle="none")
    ax.set(xlim=ax.get_xlim(), ylabel=notation.axis_label(y))
    if high > 8 * low:
        set_log_scale(ax, "y", low, high)
        ax.set_ylim(low / 1.15, high * 1.15)
    else:
        ax.set_ylim(0, high * 1.08)


def thresholds(results: Results, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Each predicted threshold against another key."""
    x = choose_axis(results, "transitions", x)
    results = one_slice(results, "transitions", (x,))
    along, values = str(along_key(results)), _threshold_values(results, x, results.transitions[x].values)
    ax = canvas(ax)
    low, high = (values.min(), min(values.max(), _HEADROOM * np.median(values))) if values.size else (1, 1)
    if values.size and is_geometric(results.axis(along)):
        high = max(high, min(values.max(), results.axis(along).max()))
    _set_sides(ax, x, results.transitions[x].values, along, low, high)
    draw_transitions(ax, results, x, along)
    ax.set_title(slice_title(results.transitions, (x, along)))
    add_legend(ax)
    return ax


def _draw_measured(ax: Axes, measured: xr.Dataset, x: str) -> None:
    top = ax.get_ylim()[1]
    apart = ["algorithm"] if x == "atoms" else ["algorithm", "atoms"]
    for (label, part), colour, marker in zip(series(measured, "count", apart), colours(), markers()):
        if part["pi_median"].isnull().all():
            continue  # having taken its colour, which is then the same in every slice
        xs = part[x].values
        median, low, high = (over(part[name], x) for name in ("pi_median", "pi_median_low", "pi_median_high"))
        found = np.isfinite(median)
        ax.plot(xs, np.where(found, median, np.nan), color=colour, marker=marker, markersize=5, linewidth=1.1,
                label=label, zorder=4)
        ax.vlines(xs[found], low[found], np.minimum(high[found], top), color=colour, linewidth=0.9)
        if np.isinf(median).any():
            # Each series has its own height, so that its arrows do not hide another's.
            height = 0.97 - 0.045 * sum(line.get_marker() == r"$\uparrow$" for line in ax.lines)
            ax.plot(xs[np.isinf(median)], np.full(np.isinf(median).sum(), height), linestyle="none", color=colour,
                    marker=r"$\uparrow$", markersize=8, transform=ax.get_xaxis_transform(), zorder=4)
    if np.isinf(measured["pi_median"].values).any():
        ax.plot([], [], linestyle="none", marker=r"$\uparrow$", color=GREY, label="above the range searched")


def sample_complexity(results: Results, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The median pi that each algorithm needs, with its interval, against a key or "atoms", beside the thresholds."""
    group_of(results, "sample_complexity")
    if x != "atoms" and (x or varied_axes(results, "sample_complexity")):
        x = choose_axis(results, "sample_complexity", x)
    else:
        x = "atoms"
    results = one_slice(results, "sample_complexity", (x,))
    measured = results.sample_complexity
    has_lines = along_key(results) == "pi"
    xs = measured[x].values.astype(float)
    predicted = _threshold_values(results, x, xs) if has_lines else np.empty(0)
    needed = positive(measured["pi_needed"].values)
    anchors = np.r_[needed, np.percentile(predicted, [0, 90]) if predicted.size else []]
    low, high = (anchors.min(), 1.5 * anchors.max()) if anchors.size else (1, 10)
    ax = canvas(ax)
    _set_sides(ax, x, xs, "pi", low, high)
    if x == "atoms":
        ax.set_xticks(xs, [f"{size:g}" for size in xs])
        ax.set_xticks([], minor=True)
    if has_lines:
        draw_transitions(ax, results, x, "pi")
    _draw_measured(ax, measured, x)
    ax.set_title(slice_title(measured, (x, "pi")))
    add_legend(ax)
    return ax
