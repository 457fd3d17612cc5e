"""Transition lines, on a picture whose sides are two keys."""
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from contourpy import contour_generator
from matplotlib.axes import Axes
from scipy.ndimage import distance_transform_edt

from ..keys import value_of
from ..results import Results
from . import notation
from .jumps import link, stand_out
from .slices import along_key, over
from .style import INK, THRESHOLD_LINES, Floats

# Where only the last of several jumps is known, it leaps where that one ends. This is the least leap, in its log.
_SMALLEST_LEAP = 0.03
_FAR = 1e3  # times the picture's limit


@dataclass(frozen=True)
class Threshold:
    """One kind, on each line of the grid."""

    kind: str
    label: str
    last: xr.DataArray
    jumps: xr.DataArray | None  # all of them, if the file has them
    line: dict[str, Any]
    earlier: xr.DataArray | None = None  # those before the last, where they follow from the turning points

    def places(self, *axes: str) -> Floats:
        """The threshold and the jumps before it, ascending along one more axis and padded with NaN."""
        last, others = over(self.last, *axes)[..., None], self.earlier if self.jumps is None else self.jumps
        if others is None:
            return last
        jumps = over(others, *axes, str(others.dims[-1]))
        is_listed = np.isclose(jumps, last, rtol=1e-6, atol=0).any(-1, keepdims=True) | (last == 0)
        return np.sort(np.concatenate([jumps, np.where(is_listed, np.nan, last)], -1))

    def lies_on(self, other: "Threshold") -> bool:
        pairs: list[Any] = [(self.last, other.last), (self.jumps, other.jumps)]
        return all(np.allclose(mine, theirs, rtol=1e-9, atol=0, equal_nan=True)
                   for mine, theirs in pairs if mine is not None and theirs is not None)


def _earlier_informed_jumps(spinodals: xr.DataArray, last: xr.DataArray) -> xr.DataArray:
    """Coming down the curve of fixed points, the informed error jumps at each turning point that is the lowest yet."""
    backwards = spinodals.rename(turning_point="jump").transpose(..., "jump")[..., ::-1]
    lowest = backwards.copy(data=np.fmin.accumulate(backwards.values, axis=-1))
    return backwards.where((backwards == lowest) & (backwards < last) & np.isfinite(last)).drop_vars("jump")


def threshold_of(results: Results, kind: str) -> Threshold | None:
    along, lines = along_key(results), results.get("transitions")
    if along is None or lines is None or f"{along}_{kind}" not in lines:
        return None
    listed = lines.get(f"{kind}_jumps", lines.get(f"{kind}_crossings"))
    last, has_curve = lines[f"{along}_{kind}"], along in ("pi", "alpha") and "spinodals" in lines
    earlier = _earlier_informed_jumps(lines["spinodals"], last) if kind == "informed" and has_curve else None
    return Threshold(kind, notation.threshold_label(along, kind), last, listed, THRESHOLD_LINES[kind], earlier)


def thresholds_of(results: Results, kinds: Collection[str] = tuple(THRESHOLD_LINES)) -> list[Threshold]:
    """Those that exist somewhere, and are not the same as an earlier one."""
    found: list[Threshold] = []
    for new in filter(None, (threshold_of(results, kind) for kind in kinds)):
        places = new.places(*map(str, new.last.dims))
        if not (np.isfinite(places) & (places != 0)).any():
            continue
        if (jump := new.kind.removesuffix("_recovery")) not in kinds:  # whose line is then free, and plainer
            new = replace(new, line=THRESHOLD_LINES[jump])
        twins = [k for k, old in enumerate(found) if new.lies_on(old)]
        if not twins:
            found.append(new)
        elif new.kind in ("counting", "it_recovery"):
            found[twins[0]] = replace(found[twins[0]], label=f"{found[twins[0]].label}\n= {new.label}")
    return found


def measurable_kinds(results: Results) -> tuple[str, ...]:
    """Of the thresholds at which trials should begin to succeed. Older files have only the jumps."""
    return ("amp_recovery", "it_recovery") if threshold_of(results, "amp_recovery") else ("amp", "it")


def _joined(pieces: list[Floats]) -> Floats:
    """Rows of x and y, with NaN where the pen lifts between two pieces."""
    gap = np.full((2, 1), np.nan)
    return np.hstack([np.empty((2, 0)), *(part for piece in pieces for part in (gap, piece))])[:, 1:]


def _against(threshold: Threshold, key: str, side: Any, limits: tuple[float, float]) -> Floats:
    """Rows of a key and the threshold. Infinity, or recovery at 0, lies far outside, so the line is seen to leave."""
    is_recovery, (low, high) = threshold.kind.endswith("_recovery"), limits
    below, above = low / _FAR if is_recovery and low >= 0 else np.nan, _FAR * abs(high)
    if threshold.last.sizes.get(key, 1) == 1:
        others, curves = side.get_view_interval(), threshold.places()[:, None].repeat(2, 1)
    else:
        others, curves = threshold.last[key].values, link(threshold.places(key))
    pieces = [np.array([others, np.where(curve == 0, below, np.minimum(curve, above))]) for curve in curves]
    if threshold.jumps is None and threshold.earlier is None and not is_recovery:
        pieces = [np.insert(piece, np.flatnonzero(stand_out(others, curve, _SMALLEST_LEAP)) + 1, np.nan, axis=1)
                  for piece, curve in zip(pieces, curves)]
    return _joined(pieces)


def _sheets(places: Floats) -> Iterator[Floats]:
    """Over a plane, the k-th of n jumps where there are n, and one point further on the nearest of more."""
    counts = (~np.isnan(places)).sum(-1)
    for count in np.unique(counts[counts > 0]):
        distance, nearest = distance_transform_edt(counts != count, return_indices=True)
        for k in range(count):
            gaps = np.nan_to_num(np.abs(np.arctan(places) - np.arctan(places[(*nearest, k)])[..., None]), nan=np.inf)
            sheet = np.take_along_axis(places, gaps.argmin(-1)[..., None], -1)[..., 0]
            yield np.where((distance < 2) & (counts >= count), sheet, np.nan)


def _crossing(ax: Axes, threshold: Threshold, value: xr.DataArray, x: str, y: str) -> Floats:
    """Rows of x and y on which a threshold along a third key equals that key's value."""
    xs, ys = (threshold.last[key].values for key in (x, y))
    finite = np.ix_(np.isfinite(ys), np.isfinite(xs))
    values = over(value.broadcast_like(threshold.last), y, x)[finite]
    xs, ys = (side.get_transform().transform(at[np.isfinite(at)]) for side, at in ((ax.xaxis, xs), (ax.yaxis, ys)))
    pieces = []
    for sheet in _sheets(threshold.places(y, x)[finite]):
        excess = np.arctan((sheet - values) / np.where(values == 0, 1, np.abs(values)))
        pieces += contour_generator(xs, ys, excess, line_type="Separate").lines(0)
    return _joined([ax.transScale.inverted().transform(piece).T for piece in pieces])


def _draw_line(ax: Axes, xs: Floats, ys: Floats, **look: Any) -> bool:
    """Returns whether it is in view. A value without neighbours gets a dot."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    if not ((left <= xs) & (xs <= right) & (bottom <= ys) & (ys <= top)).any():
        return False
    ax.plot(xs, ys, scalex=False, scaley=False, **look)
    known = np.pad(~np.isnan(xs + ys), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        ax.plot(xs[alone], ys[alone], "D", markersize=3.5, color=look["color"], scalex=False, scaley=False)
    return True


def threshold_look(threshold: Threshold, colour: str | None) -> dict[str, Any]:
    """A line in the colour of a layer leaves its label to `add_threshold_key`."""
    own = {"color": colour} if colour else {"label": threshold.label}
    return {**threshold.line, "gid": threshold.kind, **own}


def add_threshold_key(ax: Axes, threshold: Threshold) -> None:
    ax.plot([], [], label=threshold.label, **{**threshold.line, "color": INK})


def draw_transitions(ax: Axes, results: Results, x: str, y: str, colour: str | None = None,
                     kinds: Collection[str] = tuple(THRESHOLD_LINES)) -> None:
    """Draws, within the present limits, the lines of results in which only x and y vary."""
    along = str(along_key(results))
    for threshold in thresholds_of(results, kinds):
        if along == x:
            ys, xs = _against(threshold, y, ax.yaxis, ax.get_xlim())
        elif along == y:
            xs, ys = _against(threshold, x, ax.xaxis, ax.get_ylim())
        else:
            xs, ys = _crossing(ax, threshold, value_of(results.theory, along, 1.0), x, y)
        if _draw_line(ax, xs, ys, **threshold_look(threshold, colour)) and colour:
            add_threshold_key(ax, threshold)
