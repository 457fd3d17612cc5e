"""Transition lines, on a picture whose sides are two keys."""
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..results import Results
from . import notation
from .jumps import stand_out
from .slices import along_key, over
from .style import THRESHOLD_LINES, Floats

# A threshold is the last of perhaps several jumps, so it leaps where that one ends. This is the least leap, in its log.
_SMALLEST_LEAP = 0.03


def thresholds_of(results: Results) -> Iterator[tuple[str, str, xr.DataArray]]:
    """The kind, label and values of each threshold that exists somewhere, and is not the same as an earlier one."""
    along = along_key(results)
    if along is None:
        return
    found: dict[str, tuple[str, xr.DataArray]] = {}
    for kind in THRESHOLD_LINES:
        values = results.transitions.get(f"{along}_{kind}")
        if values is None or not (np.isfinite(values.values) & (values.values != 0)).any():
            continue
        label = notation.threshold_label(along, kind)
        twins = [other for other in found if np.allclose(values, found[other][1], rtol=1e-9, equal_nan=True)]
        if not twins:
            found[kind] = label, values
        elif kind == "counting":
            found[twins[0]] = f"{found[twins[0]][0]}\n= {label}", values
    yield from ((kind, label, values) for kind, (label, values) in found.items())


def _draw_line(ax: Axes, threshold: Floats, other: Floats, upright: bool, **look: Any) -> None:
    """A threshold against another key, if it is in view. It runs along the bottom if the line is `upright`.

    The pen lifts where the threshold leaps, and a value without neighbours gets a dot. Infinity becomes a place far
    outside the picture, so that the line is seen to leave it.
    """
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    leaps = np.flatnonzero(stand_out(other, threshold, _SMALLEST_LEAP)) + 1
    threshold = np.where(threshold == 0, np.nan, np.minimum(threshold, 1e3 * abs(right if upright else top)))
    xs, ys = np.insert([threshold, other] if upright else [other, threshold], leaps, np.nan, axis=1)
    if not ((left <= xs) & (xs <= right) & (bottom <= ys) & (ys <= top)).any():
        return
    ax.plot(xs, ys, scalex=False, scaley=False, **look)
    known = np.pad(~np.isnan(xs + ys), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        ax.plot(xs[alone], ys[alone], "D", markersize=3.5, color=look["color"], scalex=False, scaley=False)


def draw_transitions(ax: Axes, results: Results, x: str, y: str) -> None:
    """Draws, within the present limits, the lines of results in which only x and y vary."""
    along = along_key(results)
    for kind, label, threshold in thresholds_of(results):
        look = {"label": label, **THRESHOLD_LINES[kind]}
        if along == x:
            _draw_line(ax, over(threshold, y), threshold[y].values, True, **look)
        elif along == y and x in threshold.dims and threshold.sizes[x] > 1:
            _draw_line(ax, over(threshold, x), threshold[x].values, False, **look)
        elif along == y:
            _draw_line(ax, np.repeat(threshold.item(), 2), np.array(ax.get_xlim()), False, **look)
        else:
            _draw_crossing(ax, over(threshold, y, x), results.theory[along].item(), threshold[x].values,
                           threshold[y].values, kind, label)


def _draw_crossing(ax: Axes, threshold: Floats, value: float, xs: Floats, ys: Floats, kind: str, label: str) -> None:
    """The line on which a threshold along a third key equals that key's value."""
    excess = np.arctan(threshold - value)[np.ix_(np.isfinite(ys), np.isfinite(xs))]
    if (excess < 0).any() and (excess > 0).any():
        style = THRESHOLD_LINES[kind]
        ax.contour(xs[np.isfinite(xs)], ys[np.isfinite(ys)], excess, [0], colors=style["color"],
                   linewidths=style["linewidth"], linestyles=[style.get("linestyle", "solid")])
        ax.plot([], [], label=label, **style)
