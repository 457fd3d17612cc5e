"""An error against one key: the predictions as lines, and the trials as points."""
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..results import Results
from . import notation
from .jumps import cut_at_jumps, find_jumps
from .meaning import warn_if_meaningless
from .slices import (along_key, choose_axis, one_slice, over, predicted_name, representatives, series, slice_title,
                     varied_axes)
from .style import (GREY, INK, Floats, add_legend, add_swatch, canvas, colours, draw_means, markers, set_error_axis,
                    set_key_axis)

_MOST_CURVES = 6
_REFUTED = "#eceef1"

# For each fixed point: the threshold at which it jumps, and its line.
_LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "amp": ("amp", {"linewidth": 1.7}),
    "mmse": ("it", {"linewidth": 1.3, "linestyle": (0, (4, 1.6))}),
    "informed": ("informed", {"linewidth": 1.0, "linestyle": (0, (5, 1.5, 1, 1.5))}),
}
_RIE_LINE = {"linewidth": 2.2, "linestyle": (0, (0.1, 1.7)), "dash_capstyle": "round"}


def curve_source(results: Results, x: str | None) -> str:
    """The group whose grid the figure follows: the theory's, unless only the trials vary."""
    axes = varied_axes(results, "theory") if "theory" in results else []
    return "theory" if x in axes or (axes and x is None) or "summary" not in results else "summary"


def hue_axis(results: Results, source: str, x: str) -> str | None:
    """The key whose values get a colour each: of the others that vary, that with the fewest."""
    others = [axis for axis in varied_axes(results, source, with_infinity=True) if axis != x]
    return others[-1] if others else None


def _excess(results: Results, x: str, kind: str) -> Floats:
    """A threshold less the value of its key, at each x."""
    along, xs = along_key(results), results.theory[x]
    if along is None:
        return np.full(xs.size, np.nan)
    return over((results.transitions[f"{along}_{kind}"] - results.theory[along]).broadcast_like(xs), x)


def _has_branches(results: Results) -> bool:
    """Without a turning point or a second fixed point, a threshold is a continuous transition."""
    turns = "transitions" in results and results.transitions["spinodals"].notnull().any()
    return bool(turns or (results.theory["informed_mse_x"] < 0.999 * results.theory["amp_mse_x"]).any())


def _fixed_points(results: Results) -> dict[str, str]:
    """The label of each fixed point that gets a line. One that would lie hidden under the AMP-MSE gets none."""
    def differs(fixed_point: str) -> bool:
        errors = results.theory[predicted_name(fixed_point, "mse_x")]
        return not np.allclose(errors, results.theory["amp_mse_x"], rtol=1e-6, atol=0, equal_nan=True)

    labels = dict(notation.FIXED_POINTS)
    if not (differs("informed") and "informed" in results.axis("start").tolist()):
        del labels["informed"]
    if not differs("mmse"):
        labels["amp"] += " = " + labels.pop("mmse")
    return labels


def _draw_theory(ax: Axes, results: Results, error: str, x: str, colour: str, labels: dict[str, str]) -> None:
    theory, xs = results.theory, results.theory[x].values
    for fixed_point, label in labels.items():
        name, (threshold, line) = predicted_name(fixed_point, error), _LINES[fixed_point]
        if name not in theory:
            continue
        errors = over(theory[name], x)
        jumps = find_jumps(xs, errors, _excess(results, x, threshold)) if _has_branches(results) else {}
        branches, guides = cut_at_jumps(xs, errors, jumps)
        ax.plot(*branches, color=colour, **line)
        ax.plot(*guides, color=colour, linewidth=0.7, linestyle=(0, (1, 2)))
        ax.plot([], [], color=INK, label=label, **line)
    if f"rie_{error}" in theory:
        ax.plot(xs, over(theory[f"rie_{error}"], x), color=colour, **_RIE_LINE)
        ax.plot([], [], color=INK, label="RIE at infinite size", **_RIE_LINE)


def _shade_refuted(ax: Axes, theory: xr.Dataset, x: str) -> None:
    if "formula_refuted" in theory and (refuted := over(theory["formula_refuted"], x) == 1).any():
        changes = np.flatnonzero(np.diff(refuted, prepend=False, append=False))
        for first, past in changes.reshape(-1, 2):
            ax.axvspan(*theory[x].values[[first, past - 1]], color=_REFUTED, zorder=0)
        add_swatch(ax, notation.REFUTED, facecolor=_REFUTED)


def _draw_trials(ax: Axes, summary: xr.Dataset, error: str, x: str, looks: dict[str, dict[str, Any]],
                 colour: str | None) -> None:
    for label, part in series(summary, f"{error}_mean"):
        look = {**looks[label], **({"color": colour} if colour else {})}
        draw_means(ax, part[x].values, over(part[f"{error}_mean"], x), over(part[f"{error}_sem"], x), **look)
        ax.plot([], [], label=label, **looks[label])


def _looks(summary: xr.Dataset, in_colour: bool) -> dict[str, dict[str, Any]]:
    """The marker of each series of trials, open for an informed start. It is the same for every error."""
    tried = summary.assign(count=summary["count"].where(summary["count"] > 0))
    return {label: {"marker": marker, "color": colour if in_colour else GREY, "linestyle": "none", "markersize": 5,
                    "markerfacecolor": "none" if part["start"] == "informed" else None}
            for (label, part), marker, colour in zip(series(tried, "count"), markers(), colours())}


def error_curves(results: Results, ax: Axes | None = None, *, error: str = "mse_x", x: str | None = None,
                 hue: str | None = None) -> Axes:
    """The AMP-MSE and the MMSE against a key, with the trials' means and their standard errors.

    A few values of a second key, `hue`, get a colour each; by default that is the varied key with the fewest values.
    """
    source = curve_source(results, x)
    x = choose_axis(results, source, x)
    hue = choose_axis(results, source, hue, taken=x, with_infinity=True) if hue else hue_axis(results, source, x)
    results = one_slice(results, source, (x, hue))
    warn_if_meaningless(results[source], error)
    ax = canvas(ax)
    ax.set_title(slice_title(results[source], (x, hue)))
    looks = _looks(results.summary, in_colour=hue is None) if "summary" in results else {}
    parts: list[tuple[Results, str | None]] = [(results, None)]
    if hue is not None:
        parts = []
        for value, shade in zip(representatives(results, source, hue, _MOST_CURVES), colours()):
            parts.append((results.select(**{hue: value}), shade))
            ax.plot([], [], color=shade, linewidth=5, solid_capstyle="butt", label=notation.assignment(hue, value))
    for part, colour in parts:
        if source == "theory":
            _draw_theory(ax, part, error, x, colour or INK, _fixed_points(results))
        elif f"predicted_{error}" in part.summary:
            for _, trials in series(part.summary, f"predicted_{error}"):
                ax.plot(trials[x].values, over(trials[f"predicted_{error}"], x), "_", color=colour or INK,
                        markersize=14)
            ax.plot([], [], "_", color=INK, markersize=14, label="prediction")
    for part, colour in parts:
        if "summary" in part:
            _draw_trials(ax, part.summary, error, x, looks, colour)
    if source == "theory" and hue is None and error == "mse_z":
        _shade_refuted(ax, results.theory, x)
    set_key_axis(ax, "x", x, results[source][x].values)
    set_error_axis(ax, error)
    add_legend(ax)
    return ax


def denoising(results: Results, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The error of Z as a share of the noise, which shows how far the formula, the RIE and the trials lie apart."""
    def per_noise(group: xr.Dataset) -> xr.Dataset:
        noise = group["delta"].where(group["delta"] > 0)
        return group.assign({name: group[name] / noise for name in group if "mse_z" in str(name)})

    groups = {name: per_noise(group) if name in ("theory", "summary") else group for name, group in results.items()}
    ax = error_curves(Results(groups, results.attrs), ax, error="mse_z", x=x)
    ax.set_ylabel(r"error over noise  $E_Z / \Delta$")
    return ax
