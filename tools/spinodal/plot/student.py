"""A mismatched student beside the Bayes-optimal one. Hatching marks where its solution is unstable."""
from typing import Any

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from ..keys import value_of
from ..results import Results
from . import notation
from .curves import draw_trials
from .planes import Plane, error_colours
from .sheet import Layer, Several, labelled, sheet_on
from .slices import choose_axis, group_of, over, predicted_name, series
from .style import BLUE, GREY, INK, THRESHOLD_LINES, Floats, add_swatch, error_range, set_error_axis
from .transitions import draw_transitions

UNSTABLE = "unstable solution"
_HATCH = "////"
_DISC = 1.0  # the disc of a trial, over the size of a letter


def _solution(student: xr.Dataset, error: str) -> xr.Dataset:
    """The blind start's, or where that has no fixed point the informed one's. Errors are as scoring measures them."""
    def of(name: str) -> xr.DataArray:
        return student[name].where(student["absent"] == 0, student[f"informed_{name}"])

    scored = of(error)
    if f"rescaled_{error}" in student:
        scored = of(f"rescaled_{error}").where(np.isinf(value_of(student, "eta")), scored)
    return xr.Dataset({"error": scored, "replicon": of("replicon"), "unstable": of("unstable")})


def _draw_discs(plane: Plane, error: str, **colours: Any) -> None:
    """The trials' mean error, on the scale of the map. Of several series, the largest with a student's prediction."""
    summary = plane.results.get("summary")
    if summary is None or f"student_{error}" not in summary:
        return
    measured = summary.assign(measured=summary[f"{error}_mean"].where(summary[f"student_{error}"].notnull()))
    found = list(series(measured, "measured"))
    if not found:
        return
    label, trials = max(found, key=lambda entry: (int(entry[1]["measured"].count()), entry[1]["atoms"].item()))
    means, at_rest = (over(trials[name], plane.y, plane.x) for name in ("measured", "at_rest_mean"))
    xs, ys = np.meshgrid(trials[plane.x].values, trials[plane.y].values)
    size = _DISC * matplotlib.rcParams["font.size"]
    for marker, shown, words in (("o", at_rest > 0.5, "most at rest"), ("X", at_rest <= 0.5, "not at rest")):
        if (shown := shown & np.isfinite(means)).any():
            plane.ax.scatter(xs[shown], ys[shown], size ** 2, means[shown], marker, edgecolors=INK, linewidths=0.8,
                             zorder=5, **colours)
            plane.ax.plot([], [], marker, markersize=0.8 * size, color="white", markeredgecolor=INK,
                          markeredgewidth=0.8, label=f"{label}: {words}")


def _hatch_plane(plane: Plane, solution: xr.Dataset) -> None:
    ax, xs, ys = plane.ax, plane.theory[plane.x], plane.theory[plane.y]
    unstable, replicon = (over(solution[name], plane.y, plane.x) for name in ("unstable", "replicon"))
    if not unstable.any():
        return
    # Positive just where the solution is unstable, and 0 between two points where the replicon is 1.
    excess = np.nan_to_num(np.arctan(replicon - 1), nan=-1)
    excess = np.where((excess > 0) == (unstable == 1), excess, unstable - 0.5)
    with matplotlib.rc_context({"hatch.color": INK, "hatch.linewidth": 0.4}):
        ax.contourf(xs, ys, excess, [0, np.inf], colors="none", hatches=[_HATCH[:3]])
    add_swatch(ax, UNSTABLE, facecolor="none", hatch=_HATCH)
    if (replicon > 1).any() and (replicon < 1).any():
        line = THRESHOLD_LINES["rsb"]
        ax.contour(xs, ys, np.arctan(replicon - 1), [0], colors=line["color"], linewidths=line["linewidth"])
        ax.plot([], [], label="replicon $= 1$", **line)


def student_map(results: Results, ax: Axes | None = None, *, error: str = "mse_x", x: str | None = None,
                y: str | None = None, **look: Any) -> Axes:
    """The student's error over two keys, in colour, with the trials' as discs. Grey has no fixed point.

    The colour bar marks the MMSE, or the range that it has over the picture.
    """
    group_of(results, "student")
    with sheet_on(ax, look) as sheet:
        plane = Plane(results, sheet, x, y)
        solution = _solution(plane.results.student, error).sel({key: plane.theory[key] for key in (plane.x, plane.y)})
        values, mmse = over(solution["error"], plane.y, plane.x), plane.values(predicted_name("mmse", error))
        low, high = error_range(np.stack([values, mmse]))
        colours = {"cmap": error_colours(), "norm": LogNorm(low / 1.1, high * 1.1)}
        bar = plane.ax.figure.colorbar(plane.fill(np.maximum(values, low / 100), **colours), ax=plane.ax,
                                       label=f"student's error  {notation.error_symbol(error)}",
                                       extend="min" if (values < low).any() else "neither")
        if np.isfinite(mmse).any():
            bar.ax.plot([0.5, 0.5], np.maximum([np.nanmin(mmse), np.nanmax(mmse)], low), "_-", color=BLUE,
                        markersize=14, markeredgewidth=2, scalex=False, scaley=False)
            plane.ax.plot([], [], "_", color=BLUE, markersize=14, markeredgewidth=2, label="MMSE, on the colour bar")
        _hatch_plane(plane, solution)
        draw_transitions(plane.ax, plane.results, plane.x, plane.y, kinds=("student_amp", "zero_entropy"))
        _draw_discs(plane, error, **colours)
    return plane.ax


def _hatch_spans(ax: Axes, xs: Floats, unstable: Floats, colour: str) -> None:
    """Each reaches halfway to the stable points beside it."""
    edges = np.r_[xs[0], (xs[1:] + xs[:-1]) / 2, xs[-1]]
    for first, past in np.flatnonzero(np.diff(unstable, prepend=False, append=False)).reshape(-1, 2):
        ax.axvspan(edges[first], edges[past], facecolor="none", edgecolor=colour, linewidth=0, hatch=_HATCH[:2],
                   alpha=0.5, zorder=0)
    if unstable.any():
        add_swatch(ax, UNSTABLE, facecolor="none", hatch=_HATCH)


def _draw_student(layer: Layer, error: str, x: str) -> None:
    ax, results, colour = layer.sheet.ax, layer.results, layer.theory_colour
    finite = {x: np.isfinite(results.student[x].values)}
    solution = _solution(results.student.isel(finite), error)
    xs, values, unstable = solution[x].values, over(solution["error"], x), over(solution["unstable"], x) == 1
    ax.plot(xs, over(results.theory[predicted_name("mmse", error)].isel(finite), x), color=colour or GREY,
            linewidth=1.3, linestyle=(0, (4, 1.6)))
    ax.plot([], [], color=GREY, linewidth=1.3, linestyle=(0, (4, 1.6)), label="MMSE")
    ax.plot(xs, values, color=colour or INK, linewidth=1.0, linestyle=(0, (1, 1.5)))
    ax.plot(xs, np.where(unstable, np.nan, values), color=colour or INK, linewidth=1.7)
    ax.plot([], [], color=INK, linewidth=1.7, label="student")
    _hatch_spans(ax, xs, unstable, colour or GREY)


def student_curves(results: Several, ax: Axes | None = None, *, error: str = "mse_x", x: str | None = None,
                   hue: str | None = None, **look: Any) -> Axes:
    """The student's error and the MMSE against a key, with the trials' means. An unstable solution is dotted."""
    with sheet_on(ax, look) as sheet:
        files = [(each, label, "student") for each, label in labelled(results, sheet.look.label)]
        x = choose_axis(files[0][0], "student", x, taken=hue)
        layers = sheet.add_slices(files, x, hue)
        for layer in layers:
            layer.error = error
            if not layer.repeats_theory:
                _draw_student(layer, error, x)
            if "summary" in layer.results:
                draw_trials(layer, error, x)
        sheet.set_key_axis(x, [layer.results.student[x].values for layer in layers])
        set_error_axis(sheet.ax, error, sheet.scale_of("y"))
    return sheet.ax
