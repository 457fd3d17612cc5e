"""Which figures a results file supports, and how their panels are laid out."""
import math
from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..extrapolation import FEWEST_SIZES
from ..results import Results
from .complexity import sample_complexity, thresholds
from .curves import curve_source, error_curves
from .planes import error_map, phase_diagram
from .slices import choose_axis, error_names, representatives, varied_axes
from .transitions import thresholds_of
from .trials import size_dependence, success, traces

Panel = Callable[[Axes], object]

_MOST_SLICES = 6
_LONE_PANEL = (6.4, 4.8)  # inches
_SHARED_PANEL = (4.5, 3.7)


def _plane_figures(results: Results, x: str | None, y: str | None) -> dict[str, list[Panel]]:
    axes = varied_axes(results, "theory")
    if len(axes) < 2 and y is None:
        return {}
    x = choose_axis(results, "theory", x, taken=y)
    y = choose_axis(results, "theory", y, taken=x)
    slices = [results]
    if third := next((axis for axis in axes if axis not in (x, y)), None):
        slices = [results.select(**{third: value}) for value in representatives(results, "theory", third, _MOST_SLICES)]
    return {"phase-diagram": [partial(phase_diagram, part, x=x, y=y) for part in slices],
            "error-maps": [partial(error_map, results, error=error, fixed_point=fixed_point, x=x, y=y)
                           for fixed_point in ("amp", "mmse") for error in error_names(results.theory, "amp_")]}


def _curve_figures(results: Results, x: str | None) -> dict[str, list[Panel]]:
    source = curve_source(results, x)
    if source not in results or not (x or varied_axes(results, source)):
        return {}
    x = choose_axis(results, source, x)
    errors = error_names(results.theory, "amp_") if source == "theory" else error_names(results.summary, "", "_mean")
    return {"errors": [partial(error_curves, results, error=error, x=x) for error in errors]}


def _trial_figures(results: Results, x: str | None) -> dict[str, list[Panel]]:
    figures: dict[str, list[Panel]] = {}
    axes = varied_axes(results, "summary")
    if axes and results.summary["success"].notnull().any():
        figures["success"] = [partial(success, results, x=x if x in axes else None)]
    if results.summary.sizes["atoms"] >= FEWEST_SIZES:
        figures["sizes"] = [partial(size_dependence, results, error=error)
                            for error in error_names(results.summary, "", "_sem")]
    if "traces" in results:
        figures["traces"] = [partial(traces, results, error=error) for error in error_names(results.traces)]
    return figures


def supported_figures(results: Results, x: str | None = None, y: str | None = None) -> dict[str, list[Panel]]:
    """The panels of each figure that has something to show, by the figure's name."""
    figures = _curve_figures(results, x)
    if "theory" in results:
        figures = {**_plane_figures(results, x, y), **figures}
    if any(thresholds_of(results)) and (axes := varied_axes(results, "transitions")):
        figures["thresholds"] = [partial(thresholds, results, x=next((key for key in (x, y) if key in axes), None))]
    if "summary" in results:
        figures |= _trial_figures(results, x)
    if "sample_complexity" in results:
        figures["sample-complexity"] = [partial(sample_complexity, results)]
        if results.sample_complexity.sizes["atoms"] > 1 and varied_axes(results, "sample_complexity"):
            figures["sample-complexity"].append(partial(sample_complexity, results, x="atoms"))
    return {name: panels for name, panels in figures.items() if panels}


def lay_out(panels: Sequence[Panel], size: tuple[float, float] | None = None) -> Figure:
    """Draws the panels, each of this size in inches, in rows of up to three, with one legend beside them all."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    width, height = size or (_LONE_PANEL if len(panels) == 1 else _SHARED_PANEL)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    axes = [figure.add_subplot(rows, columns, k + 1) for k in range(len(panels))]
    entries = {}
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
        figure.legend(entries.values(), entries.keys(), loc="center left", bbox_to_anchor=(1, 0.53), borderaxespad=0.2)
    return figure
