"""Pictures over two keys: the phase diagram, and maps of an error."""
from typing import Any

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, minimum_filter

from ..results import Results
from . import notation
from .meaning import warn_if_meaningless
from .slices import choose_axis, one_slice, over, predicted_name, series, slice_title
from .style import BLUE, GREY, INK, Floats, add_legend, add_swatch, canvas, error_range, set_key_axis
from .transitions import draw_transitions

# By the code in `phase`, from -1: name, fill, and the colour of the name.
_PHASES = [("not computed", "#ffffff", GREY), ("undetectable", "#e6e8ec", "#52606d"), ("partial", "#fbe9c3", "#8a6500"),
           ("hard", "#f2ad85", "#8f3000"), ("recovered", "#bfdff2", "#005a8e")]

_PIXELS = 200  # along each side, when looking for room for a region's name
_LETTER = (0.024, 0.07)  # a letter's share of the picture's width and height
_DISC = 9  # points across the disc of a trial


class _Plane:
    """A slice of the results in which two keys vary, and the picture that has them as its sides."""

    def __init__(self, results: Results, ax: Axes | None, x: str | None, y: str | None) -> None:
        self.x = choose_axis(results, "theory", x, taken=y)
        self.y = choose_axis(results, "theory", y, taken=self.x)
        self.results = one_slice(results, "theory", (self.x, self.y))
        theory = self.results.theory
        self.theory = theory.isel({key: np.isfinite(theory[key].values) for key in (self.x, self.y)})
        self.ax = canvas(ax)
        self.ax.set_title(slice_title(theory, (self.x, self.y)))
        for side, key in (("x", self.x), ("y", self.y)):
            set_key_axis(self.ax, side, key, theory[key].values)
            self.ax.set(**{f"{side}lim": self.theory[key].values[[0, -1]]})

    def _edges(self, side: Any, key: str) -> Floats:
        """Of the grid's cells: halfway between the values, as the picture shows them."""
        scale = side.get_transform()
        centres = scale.transform(self.theory[key].values)
        return np.asarray(scale.inverted().transform(np.r_[centres[0], (centres[1:] + centres[:-1]) / 2, centres[-1]]))

    def fill(self, values: Floats, **options: Any) -> Any:
        return self.ax.pcolormesh(self._edges(self.ax.xaxis, self.x), self._edges(self.ax.yaxis, self.y), values,
                                  rasterized=True, **options)

    def values(self, variable: str) -> Floats:
        return over(self.theory[variable], self.y, self.x)

    def shares(self, xs: Floats, ys: Floats) -> Floats:
        """Points as shares of the picture's width and height."""
        return np.asarray((self.ax.transScale + self.ax.transLimits).transform(np.column_stack([xs, ys])))

    def pixels(self, values: Floats) -> Floats:
        """Values of the grid's cells, on evenly spaced pixels."""
        xs, ys = self._edges(self.ax.xaxis, self.x), self._edges(self.ax.yaxis, self.y)
        centres = (np.arange(_PIXELS) + 0.5) / _PIXELS
        columns = np.searchsorted(self.shares(xs, np.full_like(xs, ys[0]))[:, 0], centres) - 1
        rows = np.searchsorted(self.shares(np.full_like(ys, xs[0]), ys)[:, 1], centres) - 1
        return values.take(rows, axis=0).take(columns, axis=1)


def _ink(plane: _Plane) -> NDArray[np.bool_]:
    """The pixels that have a line or a marker on them."""
    inked = np.zeros((_PIXELS, _PIXELS), dtype=bool)
    for line in plane.ax.lines:
        points = plane.shares(*line.get_data())
        if line.get_linestyle() != "None":
            points = np.linspace(points[:-1].clip(-1, 2), points[1:].clip(-1, 2), _PIXELS).reshape(-1, 2)
        columns, rows = (points[((0 <= points) & (points <= 1)).all(axis=1)] * (_PIXELS - 1)).round().astype(int).T
        inked[rows, columns] = True
    return inked


def _name_regions(plane: _Plane, phase: Floats) -> None:
    """Writes each region's name where it has the most room, or in the legend if it has too little."""
    pixels, is_free = plane.pixels(phase), ~_ink(plane)
    for code, (name, fill, ink) in enumerate(_PHASES, start=-1):
        if not (phase == code).any():
            continue
        box = (round(_LETTER[1] * _PIXELS), round(_LETTER[0] * _PIXELS * len(name)))
        room = distance_transform_edt(minimum_filter((pixels == code) & is_free, box, mode="constant"))
        if room.any():
            row, column = np.unravel_index(room.argmax(), room.shape)
            plane.ax.text((column + 0.5) / _PIXELS, (row + 0.5) / _PIXELS, name, transform=plane.ax.transAxes,
                          color=ink, fontsize="large", style="italic", ha="center", va="center", zorder=4)
        else:
            add_swatch(plane.ax, name, facecolor=fill)


def _pie(share: float) -> MarkerStyle:
    return MarkerStyle("o" if share == 1 else Path.wedge(90 - 360 * share, 90))


def _draw_pies(ax: Axes, xs: Floats, ys: Floats, share: float) -> None:
    """Discs that are filled by the given share."""
    disc = {"linestyle": "none", "markersize": _DISC, "clip_on": False, "zorder": 5, "scalex": False, "scaley": False}
    ax.plot(xs, ys, marker="o", markerfacecolor="white", markeredgewidth=0, **disc)
    if share > 0:
        ax.plot(xs, ys, marker=_pie(share), markerfacecolor=BLUE, markeredgewidth=0, **disc)
    ax.plot(xs, ys, marker="o", markerfacecolor="none", markeredgecolor=INK, markeredgewidth=0.7, **disc)


def _main_series(summary: xr.Dataset) -> tuple[str, xr.Dataset] | None:
    """The trials with the most points; among equals the blind ones, then the largest, then the first."""
    def rank(entry: tuple[str, xr.Dataset]) -> tuple[int, bool, int]:
        part = entry[1]
        return int(part["success"].notnull().sum()), part["start"].item() == "blind", part["atoms"].item()

    found = list(series(summary, "success"))
    return max(found, key=rank) if found else None


def _draw_trials(plane: _Plane) -> None:
    """Draws the share of successes at each point with trials."""
    found = _main_series(plane.results.summary) if "summary" in plane.results else None
    if found is None:
        return
    label, trials = found
    success = over(trials["success"], plane.y, plane.x)
    xs, ys = np.meshgrid(trials[plane.x].values, trials[plane.y].values)
    (left, right), (bottom, top) = plane.ax.get_xlim(), plane.ax.get_ylim()
    shown = np.isfinite(success) & (left <= xs) & (xs <= right) & (bottom <= ys) & (ys <= top)
    for share in np.unique(success[shown]):
        _draw_pies(plane.ax, xs[shown & (success == share)], ys[shown & (success == share)], share)
    key = {"linestyle": "none", "marker": "o", "markersize": _DISC, "markeredgecolor": INK, "markeredgewidth": 0.7,
           "markerfacecolor": BLUE, "markerfacecoloralt": "white"}
    if shown.any():
        plane.ax.plot([], [], linestyle="none", label=f"trials of {label}")
        for fill, words in (("full", "all succeed"), ("right", "some succeed"), ("none", "none succeeds")):
            plane.ax.plot([], [], fillstyle=fill, label=words, **key)


def _hatch_refuted(plane: _Plane) -> None:
    if "formula_refuted" not in plane.theory or not (refuted := plane.values("formula_refuted")).any():
        return
    with matplotlib.rc_context({"hatch.color": GREY}):
        plane.ax.contourf(plane.theory[plane.x], plane.theory[plane.y], refuted, [0.5, 1.5], colors="none",
                          hatches=["//"])
    add_swatch(plane.ax, notation.REFUTED, facecolor="none", hatch="////")


def phase_diagram(results: Results, ax: Axes | None = None, *, x: str | None = None, y: str | None = None) -> Axes:
    """The phases over two keys, the transition lines, and a disc for each point with trials, filled by their success.

    Of several algorithms, starts and sizes it shows one; `Results.select` chooses another.
    """
    plane = _Plane(results, ax, x, y)
    phase = np.where(plane.values("status") == 0, plane.values("phase"), -1)
    plane.fill(phase, cmap=ListedColormap([fill for _, fill, _ in _PHASES]), vmin=-1.5, vmax=len(_PHASES) - 1.5)
    draw_transitions(plane.ax, plane.results, plane.x, plane.y)
    _hatch_refuted(plane)
    _draw_trials(plane)
    _name_regions(plane, phase)
    add_legend(plane.ax)
    return plane.ax


def error_map(results: Results, ax: Axes | None = None, *, error: str = "mse_x", fixed_point: str = "amp",
              x: str | None = None, y: str | None = None) -> Axes:
    """A predicted error over two keys, in colour. `fixed_point` is "amp", "mmse" or "informed".

    All fixed points share one colour scale. An error of 0 has the colour past the scale's end, and NaN is grey.
    """
    plane = _Plane(results, ax, x, y)
    warn_if_meaningless(plane.theory, error)
    low, high = error_range(np.stack([plane.values(predicted_name(kind, error)) for kind in notation.FIXED_POINTS]))
    values = plane.values(predicted_name(fixed_point, error))
    shades = matplotlib.colormaps["YlOrBr"](np.linspace(0.08, 0.85, 256))
    colours = ListedColormap(shades).with_extremes(under="white", bad="#cccccc")
    mesh = plane.fill(np.maximum(values, low / 100), cmap=colours, norm=LogNorm(min(low, high / 10), high))
    plane.ax.figure.colorbar(mesh, ax=plane.ax, extend="min" if (values < low).any() else "neither",
                             label=f"{notation.FIXED_POINTS[fixed_point]}  {notation.error_symbol(error)}")
    draw_transitions(plane.ax, plane.results, plane.x, plane.y)
    add_legend(plane.ax)
    return plane.ax
