"""Which figures a results file supports, and how their panels are laid out."""
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..extrapolation import FEWEST_SIZES
from ..results import Results
from .complexity import sample_complexity, thresholds
from .curves import curve_source, denoising, error_curves, hue_axis
from .meaning import is_meaningless
from .planes import error_map, phase_diagram
from .slices import choose_axis, error_names, one_slice, representatives, varied_axes
from .transitions import thresholds_of
from .trials import size_dependence, success, traces

Panel = Callable[[Axes], object]

_MOST_SLICES = 6
_LONE_PANEL = (6.4, 4.8)  # inches
_SHARED_PANEL = (4.5, 3.7)


@dataclass(frozen=True)
class Wishes:
    """What a user may choose. Whatever is left open follows from the results."""

    x: str | None = None
    y: str | None = None
    errors: Sequence[str] = ()

    def errors_among(self, errors: list[str], shown: xr.Dataset) -> list[str]:
        """Those that were asked for, or else those that mean something in the part of the grid that is shown."""
        wanted = self.errors or [error for error in errors if not is_meaningless(shown, error).all()]
        return [error for error in wanted if error in errors]


def _slices(results: Results, shown: Sequence[str]) -> list[Results]:
    """One for each of a few values of the first varied key that a panel does not show."""
    key = next((axis for axis in varied_axes(results, "theory", with_infinity=True) if axis not in shown), None)
    if key is None:
        return [results]
    return [results.select(**{key: value}) for value in representatives(results, "theory", key, _MOST_SLICES)]


def _plane_figures(results: Results, wishes: Wishes) -> dict[str, list[Panel]]:
    if "theory" not in results or (len(varied_axes(results, "theory")) < 2 and wishes.y is None):
        return {}
    x = choose_axis(results, "theory", wishes.x, taken=wishes.y)
    y = choose_axis(results, "theory", wishes.y, taken=x)
    errors = wishes.errors_among(error_names(results.theory, "amp_"), one_slice(results, "theory", (x, y)).theory)
    return {"phase-diagram": [partial(phase_diagram, part, x=x, y=y) for part in _slices(results, (x, y))],
            "error-maps": [partial(error_map, results, error=error, fixed_point=fixed_point, x=x, y=y)
                           for fixed_point in ("amp", "mmse") for error in errors]}


def _curve_figures(results: Results, wishes: Wishes) -> dict[str, list[Panel]]:
    source = curve_source(results, wishes.x)
    if source not in results or not (wishes.x or varied_axes(results, source)):
        return {}
    x = choose_axis(results, source, wishes.x)
    errors = error_names(results.theory, "amp_") if source == "theory" else error_names(results.summary, "", "_mean")
    errors = wishes.errors_among(errors, one_slice(results, source, (x, hue_axis(results, source, x)))[source])
    figures: dict[str, list[Panel]] = {"errors": [partial(error_curves, results, error=error, x=x) for error in errors]}
    if source == "theory" and error_names(results.theory, "rie_"):
        x = wishes.x or ("delta" if "delta" in varied_axes(results, source) else x)
        figures["denoising"] = [partial(denoising, part, x=x) for part in _slices(results, (x,))]
    return figures


def _threshold_figures(results: Results, wishes: Wishes) -> dict[str, list[Panel]]:
    axes = varied_axes(results, "transitions") if any(thresholds_of(results)) else []
    x = next((key for key in (wishes.x, wishes.y, *axes) if key in axes), None)
    return {"thresholds": [partial(thresholds, results, x=x)] if x else []}


def _trial_figures(results: Results, wishes: Wishes) -> dict[str, list[Panel]]:
    if "summary" not in results:
        return {}
    figures: dict[str, list[Panel]] = {}
    axes = varied_axes(results, "summary")
    if axes and results.summary["success"].notnull().any():
        figures["success"] = [partial(success, results, x=wishes.x if wishes.x in axes else None)]
    if results.summary.sizes["atoms"] >= FEWEST_SIZES:
        point = one_slice(results, "summary", ()).summary
        figures["sizes"] = [partial(size_dependence, results, error=error)
                            for error in wishes.errors_among(error_names(results.summary, "", "_sem"), point)]
    if "traces" in results:
        figures["traces"] = [partial(traces, results, error=error)
                             for error in wishes.errors_among(error_names(results.traces), results.traces)]
    return figures


def _complexity_figures(results: Results, wishes: Wishes) -> dict[str, list[Panel]]:
    if "sample_complexity" not in results:
        return {}
    measured, axes = results.sample_complexity, varied_axes(results, "sample_complexity")
    # Of the size and the longest key, the one with more values runs along the bottom, and the other over the panels.
    key = next((key for key in (wishes.x, *axes) if key in axes), None)
    if key is None:
        return {"sample-complexity": [partial(sample_complexity, results)]}
    by_size = wishes.x != key and measured.sizes["atoms"] >= measured.sizes[key]
    x, apart = ("atoms", key) if by_size else (key, "atoms")
    return {"sample-complexity": [partial(sample_complexity, results.select(**{apart: value}), x=x)
                                  for value in representatives(results, "sample_complexity", apart, _MOST_SLICES)]}


def supported_figures(results: Results, wishes: Wishes = Wishes()) -> dict[str, list[Panel]]:
    """The panels of each figure that has something to show, by the figure's name."""
    kinds = (_plane_figures, _curve_figures, _threshold_figures, _trial_figures, _complexity_figures)
    return {name: panels for kind in kinds for name, panels in kind(results, wishes).items() if panels}


def lay_out(panels: Sequence[Panel], size: tuple[float, float] | None = None) -> Figure:
    """Draws the panels, each of this size in inches, in rows of up to three, with one legend beside them all."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    width, height = size or (_LONE_PANEL if len(panels) == 1 else _SHARED_PANEL)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    axes = [figure.add_subplot(rows, columns, k + 1) for k in range(len(panels))]
    entries: dict[str, Artist] = {}
    for panel, ax in zip(panels, axes):
        panel(ax)
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles))
        if ax.get_legend():
            ax.get_legend().remove()
    if len(axes) > 1 and len({ax.get_title() for ax in axes}) == 1:
        figure.suptitle(axes[0].get_title(), fontsize="medium")
        for ax in axes:
            ax.set_title("")
    if entries:
        labels = sorted(entries, key=lambda label: isinstance(entries[label], Patch))
        figure.legend([entries[label] for label in labels], labels, loc="center left", bbox_to_anchor=(1, 0.53),
                      borderaxespad=0.2)
    return figure
