"""Pictures of the trials themselves: their success, their steps, and how they change with size."""
import warnings

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..errors import InputError
from ..extrapolation import extrapolate
from ..results import Results
from . import notation
from .meaning import warn_if_meaningless
from .slices import (along_key, choose_axis, grid_axes, group_of, one_slice, over, representatives, series, slice_title,
                     varied_axes)
from .style import (GREY, INK, THRESHOLD_LINES, add_legend, canvas, colours, draw_means, markers, set_error_axis,
                    set_key_axis)
from .transitions import thresholds_of

_MOST_TRACED_POINTS = 4
_MOST_TRACED_TRIALS = 12
_LONG_TRACE = 200  # steps from which their axis is logarithmic
_TICK_GAP = 0.1  # of the axis, between two labelled sizes
_PREDICTION = {"linewidth": 1.6, "linestyle": (0, (4, 1.6)), "zorder": 4}


def success(results: Results, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The share of trials that succeed, with Wilson's 95% interval, against a key, for each algorithm and size."""
    x = choose_axis(results, "summary", x)
    results = one_slice(results, "summary", (x,))
    ax = canvas(ax)
    for (label, part), colour, marker in zip(series(results.summary, "success"), colours(), markers()):
        share, low, high = (over(part[name], x) for name in ("success", "success_low", "success_high"))
        xs, tried = part[x].values, np.isfinite(share)
        ax.fill_between(xs[tried], low[tried], high[tried], color=colour, alpha=0.12, linewidth=0)
        ax.plot(xs[tried], share[tried], color=colour, marker=marker, markersize=5, linewidth=1.3, label=label)
    if x == along_key(results):
        for kind, label, threshold in thresholds_of(results):
            if kind in ("amp", "it"):
                ax.axvline(threshold.item(), label=label, **{**THRESHOLD_LINES[kind], "zorder": 1})
    set_key_axis(ax, "x", x, results.summary[x].values)
    ax.set(ylim=(-0.04, 1.04), ylabel="share of trials that succeed", title=slice_title(results.summary, (x,)))
    add_legend(ax)
    return ax


def _only_traced(results: Results) -> Results:
    """Without the values of each axis at which no trial has a trace."""
    group = group_of(results, "traces")
    begun = group["mse_z"].isel(step=0).notnull() | group["mse_x"].isel(step=0).notnull()
    if not begun.any():
        raise InputError("no trial in this slice has a trace yet")
    return results.select(**{key: begun[key].values[begun.any([axis for axis in begun.dims if axis != key]).values]
                             for key in [*grid_axes(group), "atoms"]})


def _draw_trace(ax: Axes, part: xr.Dataset, error: str, colour: str, label: str) -> None:
    steps, measured = part["step"].values, over(part[error], "step", "trial")
    taken = np.isfinite(measured).any(axis=1)
    if np.isfinite(measured[:, _MOST_TRACED_TRIALS:]).any():
        warnings.warn(f"only the first {_MOST_TRACED_TRIALS} traces of a point are drawn")
    ax.plot(steps[taken], measured[taken, :_MOST_TRACED_TRIALS], color=colour, linewidth=0.8, alpha=0.5)
    ax.plot([], [], color=colour, label=label)
    if f"predicted_{error}" in part:
        predicted = part[f"predicted_{error}"]
        predicted = predicted.max("trial") if "trial" in predicted.dims else predicted
        ax.plot(steps[taken], over(predicted, "step")[taken], color=colour, **_PREDICTION)


def traces(results: Results, ax: Axes | None = None, *, error: str = "mse_x") -> Axes:
    """The error of each trial of the largest size at each step, beside state evolution, at a few points of the grid."""
    results = _only_traced(results)
    results = _only_traced(results.select(atoms=results.traces["atoms"].values.max()))
    hue = next(iter(varied_axes(results, "traces", with_infinity=True)), None)
    results = one_slice(results, "traces", (hue,))
    warn_if_meaningless(results.traces, error)
    points = {"": results.traces} if hue is None else {
        f", {notation.assignment(hue, value)}": results.traces.sel({hue: value})
        for value in representatives(results, "traces", hue, _MOST_TRACED_POINTS)}
    ax = canvas(ax)
    palette = colours()
    for where, point in points.items():
        for label, part in series(point, error):
            _draw_trace(ax, part, error, next(palette), label + where)
    ax.plot([], [], color=INK, label="state evolution", **_PREDICTION)
    if ax.dataLim.xmax > _LONG_TRACE:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set_xlim(left=0)
    ax.set(xlabel="step", title=slice_title(results.traces, (hue,)))
    set_error_axis(ax, error)
    add_legend(ax)
    return ax


def size_dependence(results: Results, ax: Axes | None = None, *, error: str = "mse_x") -> Axes:
    """The mean error at one point against 1/R, the fitted line, its limit and the prediction."""
    results = one_slice(results, "summary", ())
    warn_if_meaningless(results.summary, error)
    fits = extrapolate(results)
    ax = canvas(ax)
    drawn = zip(series(results.summary, f"{error}_mean", ["algorithm", "start"]), colours(), markers())
    for (label, part), colour, marker in drawn:
        inverse = 1 / part["atoms"].values
        draw_means(ax, inverse, over(part[f"{error}_mean"], "atoms"), over(part[f"{error}_sem"], "atoms"),
                   color=colour, marker=marker, markersize=5, linestyle="none")
        ax.plot([], [], color=colour, marker=marker, markersize=5, linewidth=1, label=label)
        fit = fits.sel(algorithm=part["algorithm"], start=part["start"])
        limit, sem, slope, predicted = (fit[f"{error}_{name}"].item()
                                        for name in ("limit", "limit_sem", "slope", "predicted"))
        ax.axhline(predicted, color=INK, label="prediction", **_PREDICTION)
        ax.plot([0, inverse.max()], [limit, limit + slope * inverse.max()], color=colour, linewidth=1)
        draw_means(ax, np.zeros(1), np.array([limit]), np.array([sem]), color=colour, marker="*", markersize=9)
    ax.plot([], [], color=GREY, marker="*", markersize=9, linestyle="none", label=r"limit at $R = \infty$")
    sizes = results.summary["atoms"].values
    spaced = sizes[np.diff(1 / sizes, append=0) < -_TICK_GAP / sizes[0]]
    ax.set_xticks([0, *1 / spaced], ["0", *(rf"$\frac{{1}}{{{size}}}$" for size in spaced)], fontsize="large")
    ax.set(xlabel="inverse size  $1/R$", ylabel=f"error  {notation.error_symbol(error)}",
           title=slice_title(results.summary, ()))
    add_legend(ax)
    return ax
